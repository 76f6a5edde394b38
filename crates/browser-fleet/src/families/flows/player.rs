//! Runs a flow's steps once, in one session.

use std::sync::Arc;

use async_trait::async_trait;
use browser_driver::{CallNumber, Control, Error as DriverError, FrameId, Page, SignsWanted};
use forge_primitives::{
    Arguments,
    catalogue::{Role, StepKind, Tool, ToolId},
};
use futures_util::future::BoxFuture;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::{
    findings::Findings,
    outcome::OutcomeCheck,
    plan::{Plan, is_press, kind_of},
    run_tabs::{RunTabs, Wait},
    verdict::{Evidence, Verdict},
    writes::RowWrites,
};
use crate::{
    Error,
    answer::{Answer, Title},
    caller::Caller,
    engine::Landing,
    error::Result,
    families::{
        browser::BrowserFamily,
        script,
        steps::{self, Ended, Need, Steps},
    },
    flow::{ElementDescription, EnteredValues, Given, Input, ScriptCall, Step, Values, inputs_of, opens_by_value},
    handoff::Subject,
    session::{Session, Turn},
    tools::{self, Call, Origin, TabObservation, aim_of},
};

/// A page that draws an element anew this often between our finding it and our using it is not waited for.
const MAX_REFINDS: usize = 5;

pub(super) struct Player<'a> {
    plan: &'a Plan,
    browser: BrowserFamily<'a>,
    session: &'a Arc<Session>,
    steps: Vec<Step>,
    /// The index of the first step that is run.
    first: usize,
    params: Values,
    /// The values of the parameters, and all that the flow types.
    values: Vec<String>,
    /// Work that is awaited before the first step that may write.
    pub before_acting: Option<BoxFuture<'a, Result<()>>>,
    /// Ends the run at its next step, unless it has written already.
    pub dismissed: CancellationToken,
    /// True if the session is the row's own, and ends with a stop.
    pub is_fork: bool,
    run_tabs: Option<RunTabs>,
    /// The tab as the last step left it.
    observation: Option<TabObservation>,
    entered: EnteredValues,
    writes: RowWrites,
    /// The call that is under way, if it may write.
    acting: Option<CallNumber>,
    has_pressed: bool,
    /// True if something has run whose requests the log need not have.
    is_blind: bool,
    /// The calls by which the last script has acted.
    script_calls: Vec<ScriptCall>,
    findings: Findings,
}

/// How a run has ended. The session's turn is still held.
pub(super) struct Played<'a> {
    pub verdict: Verdict,
    pub _ended: Ended<'a>,
}

/// The arguments of a call with a ref for each description, and the last element that they name.
struct Resolved {
    arguments: Arguments,
    element: Option<(ElementDescription, Control)>,
}

/// A call that has been made.
struct Made {
    before: TabObservation,
    frame: Option<FrameId>,
}

impl<'a> Player<'a> {
    pub fn new(
        plan: &'a Plan,
        browser: BrowserFamily<'a>,
        session: &'a Arc<Session>,
        values: &Values,
        first: usize,
    ) -> Result<Self> {
        let mut steps =
            plan.steps(values).map_err(|fault| Error::Refused(format!("The flow was not run: {fault}.")))?;
        steps.truncate(plan.rehearsed.map_or(usize::MAX, |index| index + 1));
        let params = values.clone();
        let mut values = Vec::from_iter(values.values().cloned());
        values.extend(steps.iter_mut().flat_map(Step::typed).map(|text| text.clone()));
        values.retain(|value| !value.is_empty());
        values.sort();
        values.dedup();
        Ok(Self {
            plan,
            browser,
            session,
            writes: RowWrites::new(session.retained.requests.clone(), &steps),
            steps,
            first,
            params,
            values,
            before_acting: None,
            dismissed: CancellationToken::new(),
            is_fork: false,
            run_tabs: None,
            observation: None,
            entered: EnteredValues::default(),
            acting: None,
            has_pressed: false,
            is_blind: false,
            script_calls: Vec::new(),
            findings: Findings::default(),
        })
    }

    /// `turn` is the session's.
    pub async fn play(mut self, turn: Turn<'a>) -> Played<'a> {
        let caller = self.browser.caller;
        let mut ended = steps::run_in(turn, self.browser, self.session, &mut self).await;
        let halt = ended.halt.take().map(|(index, error)| (self.first + index + 1, error));
        let evidence = Evidence {
            plan: self.plan,
            session: self.session,
            writes: &self.writes,
            run_tabs: self.run_tabs.as_mut(),
            is_fork: self.is_fork,
            acting: self.acting,
            has_pressed: self.has_pressed,
            is_blind: self.is_blind,
        };
        let mut verdict = evidence.verdict(halt, caller).await;
        verdict.is_signed_out |=
            self.plan.flow.signed_in && self.observation.as_ref().is_some_and(TabObservation::asks_to_sign_in);
        self.findings.add_to(&mut verdict.report, caller);
        Played { verdict, _ended: ended }
    }

    async fn run_tabs(&mut self, step: &Step) -> Result<&mut RunTabs> {
        let run_tabs = match self.run_tabs.take() {
            Some(run_tabs) => run_tabs,
            None => {
                let BrowserFamily { sessions, caller, .. } = self.browser;
                let landing =
                    step.definition().map_or(Landing::AsBefore, |tool| tools::landing(tool, &step.arguments, caller));
                sessions.open(self.session, caller, landing).await?;
                RunTabs::new(self.session.engine().ok_or(DriverError::Disconnected)?)?
            }
        };
        Ok(self.run_tabs.insert(run_tabs))
    }

    fn is_rehearsed(&self, number: usize) -> bool {
        self.plan.rehearsed == Some(number - 1)
    }

    async fn step(&mut self, number: usize, step: &Step) -> Result<()> {
        let caller = self.browser.caller;
        let run_tabs = self.run_tabs(step).await?;
        if step.after.is_some() && !step.is_void || kind_of(step) == Some(StepKind::Reads) {
            run_tabs.until_ready(step.after.as_deref(), caller).await?;
            self.observation = None;
        }
        let Some(tool) = step.definition() else {
            return if self.is_rehearsed(number) { Ok(()) } else { self.hand_off(step).await };
        };
        self.entered.forget(&step.then.rewrites);
        let page = self.run_tabs(step).await?.page()?;
        let cause = self.writes.next_call();
        let mut made: Option<Made> = None;
        if !step.is_void && !self.is_dismissed_already(number, step).await? {
            for arguments in calls_of(step) {
                let Some(call) = self.call(number, step, tool, arguments).await? else { continue };
                made = Some(match made {
                    Some(earlier) => Made { before: earlier.before, frame: call.frame.or(earlier.frame) },
                    None => call,
                });
            }
        }
        self.entered.forget(&step.then.rewrites);
        let stays = (tool.may_send() || tool.only_looks()) && step.script().is_none();
        let run_tabs = self.run_tabs(step).await?;
        if !stays {
            run_tabs.follow_current_tab();
        }
        let page = page.filter(|_| stays).or(run_tabs.page()?);
        let is_last = number == self.steps.len();
        match (made, page) {
            (_, Some(page)) if self.is_rehearsed(number) => self.entered.check(&page).await,
            (Some(made), Some(page)) => {
                let script_step = step.script().map(|_| step.after_calls(&self.script_calls));
                let step = script_step.as_ref().unwrap_or(step);
                self.writes.expect(step, cause);
                self.check_outcome(number, step, &page, made).await
            }
            // Writes of earlier steps may still be under way.
            (None, Some(page)) if is_last => {
                let made = Made { before: TabObservation::outside(&page), frame: None };
                self.check_outcome(number, &Step::default(), &page, made).await
            }
            _ => Ok(()),
        }
    }

    async fn check_outcome(&mut self, number: usize, step: &Step, page: &Page, made: Made) -> Result<()> {
        let has_writes = step.then.has_required_writes();
        let is_last = number == self.steps.len();
        let check = OutcomeCheck {
            expected: &step.then,
            page,
            frame: made.frame.as_ref(),
            before: &made.before,
            gave_input: step.definition().is_some_and(Tool::may_send),
            needs_login: self.plan.flow.signed_in,
            is_last,
            lists_lines: self.steps.get(number).is_some_and(|next| next.then.has_required_writes()),
            values: &self.values,
            oversight: &self.session.retained.oversight,
        };
        // A page that saves what is typed has to have taken it whole, and is not waited for if it has not.
        if has_writes && !step.is_press() {
            self.entered.check(page).await?;
        }
        let writes = Some(&mut self.writes).filter(|_| !self.plan.is_dry);
        let (observation, otherwise) = check.run(writes, self.browser.caller).await?;
        if step.then.checked.is_some() && (has_writes || is_last) {
            self.entered.check(page).await?;
        }
        if has_writes && step.is_press() || step.definition().is_some_and(Tool::navigates) {
            self.entered.clear();
        }
        self.observation = Some(observation).filter(|observation| !observation.is_closed);
        self.findings.note_otherwise(number, otherwise.as_slice());
        Ok(())
    }

    /// True if the step only closes a notice, and the page has none.
    async fn is_dismissed_already(&mut self, number: usize, step: &Step) -> Result<bool> {
        let target = step.argument(Role::Target).filter(|_| step.then.dismisses).cloned();
        let Some(description) = target.and_then(|it| serde_json::from_value::<ElementDescription>(it).ok()) else {
            return Ok(false);
        };
        let caller = self.browser.caller;
        let is_absent = self.run_tabs(step).await?.lacks(&description, caller).await?;
        if is_absent {
            self.findings.note(format!(
                "Step {number} was skipped. It only closes a notice, and the {description} is not there."
            ));
        }
        Ok(is_absent)
    }

    /// Makes one call, once its elements are found. Gives nothing if the call is not needed or not to be made.
    async fn call(
        &mut self,
        number: usize,
        step: &Step,
        tool: &'static Tool,
        described: Arguments,
    ) -> Result<Option<Made>> {
        let caller = self.browser.caller;
        let mut wait = Wait::new(caller);
        let mut refinds = 0;
        loop {
            let Resolved { mut arguments, element } = self.resolve(number, step, tool, described.clone()).await?;
            let input = inputs_of(tool.roles, &arguments).pop().map(|(_, input)| input);
            let input = input.or(step.then.checked.map(Input::Checked));
            let given = element
                .clone()
                .zip(input)
                .and_then(|((description, control), it)| Given::new(control, description, it, caller));
            if let Some((given, obstacle)) = given.as_ref().and_then(|given| Some((given, given.obstacle()?))) {
                // A list may still be loading its options.
                if matches!(given.input, Input::Options(_)) && wait.goes_on(false).await? {
                    continue;
                }
                return Err(Error::Refused(obstacle));
            }
            // A dry run types the text of its last step, and does not submit it.
            let is_rehearsed = self.is_rehearsed(number);
            let submit = tool.roles.get_mut(Role::Submit, &mut arguments).filter(|_| is_rehearsed);
            let is_held_back = is_rehearsed && submit.map(Value::take).is_none() && step.is_press();
            self.check_fields(step, given.clone().filter(|_| !is_held_back)).await?;
            // A page that saves each change sends nothing for a text that is there already.
            let saves_changes = step.then.has_required_writes() && !step.is_press();
            let is_needless =
                (saves_changes || step.then.checked.is_some()) && given.as_ref().is_some_and(Given::is_there);
            if is_held_back || is_needless {
                return Ok(None);
            }
            let before = self.observe_before(step, tool).await?;
            self.admit(number, step, tool).await?;
            let outcome = self.make(step, tool, arguments).await;
            self.acting = self.acting.filter(|_| outcome.is_err());
            match outcome {
                Ok(answer) => {
                    self.findings.keep(answer, kind_of(step) == Some(StepKind::Reads), caller)?;
                    return Ok(Some(Made { before, frame: element.map(|(_, control)| control.frame) }));
                }
                // A tool looks its element up before it does anything.
                Err(Error::Browser(DriverError::UnknownRef(_))) if refinds < MAX_REFINDS => refinds += 1,
                Err(Error::Reported(_)) if kind_of(step) == Some(StepKind::Checks) && wait.goes_on(false).await? => {}
                Err(error) => return Err(naming_field(error, given)),
            }
        }
    }

    /// Checks the fields before a step that may send them, and takes note of the input that the step is about to give.
    async fn check_fields(&mut self, step: &Step, given: Option<Given>) -> Result<()> {
        let Some(page) = self.run_tabs(step).await?.page()? else { return Ok(()) };
        given.iter().for_each(|given| self.entered.forget_control(&given.control));
        if is_press(step) || step.then.has_required_writes() {
            self.entered.check(&page).await?;
        }
        given.into_iter().for_each(|given| self.entered.add(&page, given));
        Ok(())
    }

    async fn make(&mut self, step: &Step, tool: &'static Tool, arguments: Arguments) -> Result<Answer> {
        if step.script().is_some() {
            return self.run_script(arguments).await;
        }
        let leaves = tool.navigates() && step.then.dialog.is_none();
        if leaves {
            // A run that stopped may have left the prompt open.
            self.answer_leaving_prompt(step, false).await?;
        }
        let call =
            Call { origin: Origin::Step, entered: Some(&self.entered), ..self.browser.call_of(self.session, tool.id) };
        let answer = self.browser.run_in_turn(self.session, call, arguments).await.and_then(Answer::into_result)?;
        if leaves {
            self.answer_leaving_prompt(step, true).await?;
        }
        Ok(answer)
    }

    async fn run_script(&mut self, arguments: Arguments) -> Result<Answer> {
        let rebase = self.plan.recorded_origin().zip(self.plan.origin.clone());
        let setting = script::Setting { callable: &self.plan.callable, params: &self.params, rebase };
        let outcome = Box::pin(script::run_in_turn(self.browser, self.session, arguments, setting)).await?;
        self.script_calls = outcome.calls;
        self.entered.clear();
        outcome.interruption.map_or_else(|| outcome.answer.into_result(), Err)
    }

    /// Answers the page's `beforeunload` prompt, if it is open.
    async fn answer_leaving_prompt(&mut self, step: &Step, accept: bool) -> Result<()> {
        if !self.run_tabs(step).await?.page()?.is_some_and(|page| TabObservation::outside(&page).asks_to_leave) {
            return Ok(());
        }
        let caller = Caller { records_steps: false, ..self.browser.caller.clone() };
        let browser = BrowserFamily { caller: &caller, ..self.browser };
        let call = Call { origin: Origin::Step, ..browser.call_of(self.session, ToolId::HandleDialog) };
        let arguments = Arguments::from_iter([("accept".into(), accept.into())]);
        browser.run_in_turn(self.session, call, arguments).await.and_then(Answer::into_result).map(drop)
    }

    /// Finds the elements, and the index that a tab has now.
    async fn resolve(&mut self, number: usize, step: &Step, tool: &Tool, mut arguments: Arguments) -> Result<Resolved> {
        let caller = self.browser.caller;
        let reads = kind_of(step) != Some(StepKind::Does);
        let mut last = None;
        if let Some((description, aim)) = step.on.as_ref().zip(aim_of(tool, &arguments)) {
            let found = self.run_tabs(step).await?.find(description, false, Some(aim), caller).await?;
            last = found.control.map(|control| (description.clone(), control));
        }
        for element in tool.roles.all_mut(Role::Target, &mut arguments) {
            let Ok(description) = serde_json::from_value::<ElementDescription>(element.clone()) else { continue };
            let found = self.run_tabs(step).await?.find(&description, reads, None, caller).await?;
            self.findings.note_otherwise(number, &found.otherwise);
            // The call is recorded too, and has to keep its selector if that counts.
            *element = description
                .selector
                .clone()
                .filter(|_| description.by_position == Some(true))
                .unwrap_or(found.target)
                .into();
            last = found.control.map(|control| (description, control));
        }
        if let Some((pattern, index)) = step.tab.as_ref().zip(tool.roles.get_mut(Role::TabIndex, &mut arguments)) {
            let recorded = index.as_f64().map(|index| index as usize);
            *index = self.run_tabs(step).await?.find_tab(pattern, recorded, caller).await?.into();
        }
        Ok(Resolved { arguments, element: last })
    }

    async fn observe_before(&mut self, step: &Step, tool: &Tool) -> Result<TabObservation> {
        let Some(page) = self.run_tabs(step).await?.page()? else { return Ok(TabObservation::default()) };
        let now = TabObservation::outside(&page);
        let lists_lines = step.then.has_required_writes();
        let last =
            self.observation.as_ref().filter(|last| last.address == now.address).and_then(|last| last.signs.as_ref());
        Ok(match last.filter(|signs| !lists_lines || signs.lines.is_some()) {
            Some(signs) => TabObservation { signs: Some(signs.clone()), ..now },
            None if tool.may_send() && page.dialogs.modals().is_empty() => {
                TabObservation::read(
                    &page,
                    SignsWanted { values: &self.values, lists_lines, ..SignsWanted::default() },
                    None,
                )
                .await
            }
            None => now,
        })
    }

    /// The last moment at which a run can be called off with nothing done.
    async fn admit(&mut self, number: usize, step: &Step, tool: &Tool) -> Result<()> {
        let may_have_written = self.has_pressed && !self.plan.flow.has_writes() || self.is_blind;
        if self.dismissed.is_cancelled() && !may_have_written && !self.writes.has_written() {
            return Err(Error::Cancelled);
        }
        let has_writes = step.then.has_required_writes();
        if tool.may_send() || has_writes || opens_by_value(&self.plan.flow.steps[number - 1]) {
            self.begin_acting().await?;
        }
        self.is_blind |= tool.runs_code;
        self.has_pressed |= is_press(step);
        self.acting = (has_writes || is_press(step)).then(|| self.writes.next_call());
        Ok(())
    }

    async fn begin_acting(&mut self) -> Result<()> {
        if let Some(journaling) = self.before_acting.take() {
            journaling.await?;
        }
        self.writes.begin();
        Ok(())
    }

    async fn hand_off(&mut self, step: &Step) -> Result<()> {
        let page = self.run_tabs(step).await?.page()?.ok_or_else(|| Error::refused("No tab is open."))?;
        let tab = page.id().parse().map_err(|rule| Error::Refused(format!("{rule}")))?;
        let reason = step.arguments.get("reason").and_then(Value::as_str).unwrap_or_default().to_owned();
        self.begin_acting().await?;
        self.has_pressed = true;
        self.observation = None;
        // The person may change any field, and may try more than once.
        self.entered.clear();
        let asking = self.browser.ask_person(self.session, Subject::Work { reason, tab }, self.plan.patience);
        let answer = asking.await.and_then(Answer::into_result)?;
        self.writes.accept_all();
        answer.standing.map_or(Ok(()), |_| Err(Error::Reported(answer.text(Title::Result).unwrap_or_default())))
    }
}

#[async_trait]
impl Steps for Player<'_> {
    fn need(&self, index: usize) -> Option<Need> {
        Some(match self.steps.get(self.first + index)?.definition() {
            Some(tool) if tool.only_looks() => Need::Look,
            Some(_) => Need::Act,
            None => Need::Person,
        })
    }

    fn outlasts_pauses(&self) -> bool {
        true
    }

    async fn perform(&mut self, index: usize) -> Result<()> {
        let number = self.first + index + 1;
        let step = self.steps[number - 1].clone();
        self.step(number, &step).await?;
        if number < self.steps.len() {
            return Ok(());
        }
        if let Some(reason) = self.writes.unsettled().filter(|_| !self.plan.is_dry) {
            return Err(Error::Refused(reason));
        }
        let Some(run_tabs) = &self.run_tabs else { return Ok(()) };
        self.findings.finish_downloads(run_tabs, self.browser.caller).await
    }
}

/// A form is filled a field at a time, since one may show only when another is filled.
fn calls_of(step: &Step) -> Vec<Arguments> {
    let mut lists = step.arguments.iter().filter(|(name, _)| matches!(step.roles().of(name), Some(Role::Fields(_))));
    match lists.next() {
        Some((name, Value::Array(fields))) if !fields.is_empty() => {
            fields.iter().map(|field| Arguments::from_iter([(name.clone(), json!([field]))])).collect()
        }
        _ => vec![step.arguments.clone()],
    }
}

/// A tool's own error speaks of refs, and a person needs the field and the value.
fn naming_field(error: Error, given: Option<Given>) -> Error {
    let Some(refusal) = given.and_then(|given| given.refusal()).filter(|_| !error.is_crash()) else { return error };
    match error {
        Error::Browser(_) | Error::Reported(_) => Error::Refused(format!("{refusal} {error}")),
        other => other,
    }
}

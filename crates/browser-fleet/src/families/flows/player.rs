//! Runs a flow's steps once, in one session.

use std::{path::PathBuf, sync::Arc};

use async_trait::async_trait;
use browser_driver::{Error as DriverError, FrameId, SignsWanted};
use forge_primitives::Arguments;
use futures_util::future::BoxFuture;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::{
    plan::{Plan, kind_of, tool_of},
    risk::Risk,
    sequel::Aftermath,
    stage::{Stage, Wait},
};
use crate::{
    Error,
    answer::{Answer, Title},
    engine::Landing,
    error::Result,
    families::{
        browser::BrowserFamily,
        steps::{self, Ended, Need, Steps},
    },
    flow::{Portrait, RowReport, RowStatus, Step, Values, elements_in},
    handoff::Subject,
    session::Session,
    tools::{Call, Scene, StepKind, Tool, aim_of},
};

const MAX_OUTPUT_BYTES: usize = 4 << 20;
const MAX_REASON_CHARS: usize = 3000;
/// A page that draws an element anew this often between our finding it and our using it is not waited for.
const MAX_REFINDS: usize = 5;

pub(super) struct Player<'a> {
    plan: &'a Plan,
    browser: BrowserFamily<'a>,
    session: &'a Arc<Session>,
    steps: Vec<Step>,
    /// The index of the first that is run.
    first: usize,
    values: Vec<String>,
    /// It is awaited before the first step that may write.
    pub before_acting: Option<BoxFuture<'a, Result<()>>>,
    /// Ends the run at its next step, unless it has written already.
    pub dismissed: CancellationToken,
    stage: Option<Stage>,
    /// As the last step left it.
    scene: Option<Scene>,
    risk: Risk,
    outputs: Vec<Value>,
    notes: Vec<String>,
    files: Vec<PathBuf>,
}

/// How a run has ended. The session's turn is still held.
pub(super) struct Played<'a> {
    pub report: RowReport,
    /// Whether its browser, its tab or its call ended under it.
    pub was_interrupted: bool,
    pub _ended: Ended<'a>,
}

impl<'a> Player<'a> {
    pub fn new(
        plan: &'a Plan,
        browser: BrowserFamily<'a>,
        session: &'a Arc<Session>,
        values: &Values,
        first: usize,
    ) -> Result<Self> {
        let steps = plan.steps(values).map_err(|fault| Error::Refused(format!("The flow was not run: {fault}.")))?;
        Ok(Self {
            plan,
            browser,
            session,
            steps,
            first,
            values: values.values().filter(|value| !value.is_empty()).cloned().collect(),
            before_acting: None,
            dismissed: CancellationToken::new(),
            stage: None,
            scene: None,
            risk: Risk::default(),
            outputs: Vec::new(),
            notes: Vec::new(),
            files: Vec::new(),
        })
    }

    pub async fn play(mut self) -> Result<Played<'a>> {
        let caller = self.browser.caller;
        let mut ended = steps::run(self.browser, self.session, &mut self).await?;
        let halt = ended.halt.take();
        let was_interrupted = matches!(halt, Some((_, Error::Interrupted(_) | Error::Cancelled | Error::InputLost)));
        let wrote = self.risk.has_written() || was_interrupted && self.risk.is_acting;
        let status = match &halt {
            None => RowStatus::Done,
            Some(_) if was_interrupted && wrote => RowStatus::Unknown,
            Some((_, Error::Cancelled)) => RowStatus::NotStarted,
            Some(_) => RowStatus::Stopped,
        };
        let (step, reason) = halt.map(|(index, error)| (self.first + index + 1, wording(&error, status))).unzip();
        let report = RowReport {
            status,
            step,
            reason: reason.map(|reason| format!("{:.MAX_REASON_CHARS$}", caller.redact(reason))),
            outputs: self.outputs,
            wrote,
            earlier: false,
            notes: self.notes.into_iter().map(|note| caller.redact(note)).collect(),
            files: self.files.iter().map(|path| caller.files.show(path)).collect(),
        };
        Ok(Played { report, was_interrupted, _ended: ended })
    }

    async fn stage(&mut self, step: &Step) -> Result<&mut Stage> {
        let stage = match self.stage.take() {
            Some(stage) => stage,
            None => {
                let BrowserFamily { sessions, caller, .. } = self.browser;
                let landing = tool_of(step).map_or(Landing::AsBefore, |tool| tool.landing(&step.arguments, caller));
                sessions.open(self.session, caller, landing).await?;
                Stage::new(self.session.engine().ok_or(DriverError::Disconnected)?)?
            }
        };
        Ok(self.stage.insert(stage))
    }

    async fn step(&mut self, number: usize, step: &Step) -> Result<()> {
        let caller = self.browser.caller;
        let kind = kind_of(step);
        let stage = self.stage(step).await?;
        if step.after.is_some() || kind == Some(StepKind::Reads) {
            stage.until_ready(step.after.as_deref(), caller).await?;
            self.scene = None;
        }
        let Some(tool) = tool_of(step) else { return self.hand_off(step).await };
        let mut before = None;
        let mut frame = None;
        for arguments in calls_of(step) {
            let stage = self.stage(step).await?;
            let page = stage.page()?;
            let (scene, acted_in) = self.call(number, step, tool, arguments).await?;
            frame = acted_in.or(frame);
            before = before.or(Some((page, scene)));
        }
        let stays = tool.may_send() || tool.only_looks();
        let stage = self.stage(step).await?;
        if !stays {
            stage.follow_current_tab();
        }
        let (page, before) = before.unwrap_or_default();
        let Some(page) = page.filter(|_| stays).or(stage.page()?) else { return Ok(()) };
        let aftermath = Aftermath {
            expected: &step.then,
            page: &page,
            frame: frame.as_ref(),
            before: &before,
            gave_input: tool.may_send(),
            values: &self.values,
        };
        let (scene, otherwise) = aftermath.check(caller).await?;
        self.scene = Some(scene).filter(|scene| !scene.is_closed);
        self.note(number, Vec::from_iter(otherwise));
        Ok(())
    }

    /// Makes one call, once its elements are found. Gives the scene before it, and the frame that it acted in.
    async fn call(
        &mut self,
        number: usize,
        step: &Step,
        tool: &'static Tool,
        described: Arguments,
    ) -> Result<(Scene, Option<FrameId>)> {
        let caller = self.browser.caller;
        let call = Call { is_step: true, ..self.browser.call(self.session, tool.name)? };
        let mut wait = Wait::new(caller);
        let mut refinds = 0;
        loop {
            let (arguments, frame) = self.resolve(number, step, tool, described.clone()).await?;
            let before = self.scene_before(step, tool).await?;
            self.admit(step, tool).await?;
            let outcome = self.browser.run_in_turn(self.session, call, arguments).await.and_then(as_outcome);
            self.risk.is_acting &= outcome.is_err();
            match outcome {
                Ok(answer) => return self.keep(step, answer).map(|()| (before, frame)),
                // A tool looks its element up before it does anything.
                Err(Error::Browser(DriverError::UnknownRef(_))) if refinds < MAX_REFINDS => refinds += 1,
                Err(Error::Reported(_)) if kind_of(step) == Some(StepKind::Checks) && wait.goes_on(false).await? => {}
                Err(error) => return Err(error),
            }
        }
    }

    /// The arguments with a ref for each portrait, and with the index that a tab has now.
    async fn resolve(
        &mut self,
        number: usize,
        step: &Step,
        tool: &Tool,
        mut arguments: Arguments,
    ) -> Result<(Arguments, Option<FrameId>)> {
        let caller = self.browser.caller;
        let reads = kind_of(step) != Some(StepKind::Does);
        let mut frame = None;
        if let Some((portrait, aim)) = step.on.as_ref().zip(aim_of(tool, &arguments)) {
            frame = self.stage(step).await?.find(portrait, false, Some(aim), caller).await?.frame;
        }
        for element in elements_in(&mut arguments) {
            let Ok(portrait) = serde_json::from_value::<Portrait>(element.clone()) else { continue };
            let found = self.stage(step).await?.find(&portrait, reads, None, caller).await?;
            self.note(number, found.otherwise);
            *element = found.target.into();
            frame = found.frame;
        }
        if let Some(pattern) = &step.tab {
            let recorded = arguments.get("index").and_then(Value::as_f64).map(|index| index as usize);
            arguments.insert("index".into(), self.stage(step).await?.find_tab(pattern, recorded, caller).await?.into());
        }
        Ok((arguments, frame))
    }

    async fn scene_before(&mut self, step: &Step, tool: &Tool) -> Result<Scene> {
        let Some(page) = self.stage(step).await?.page()? else { return Ok(Scene::default()) };
        let now = Scene::outside(&page);
        Ok(match self.scene.as_ref().filter(|last| last.address == now.address && last.signs.is_some()) {
            Some(last) => Scene { signs: last.signs.clone(), ..now },
            None if tool.may_send() && page.modals().is_empty() => {
                Scene::read(&page, SignsWanted { values: &self.values, ..SignsWanted::default() }, None).await
            }
            None => now,
        })
    }

    /// The last moment at which a run can be called off with nothing done.
    async fn admit(&mut self, step: &Step, tool: &Tool) -> Result<()> {
        if self.dismissed.is_cancelled() && !self.risk.has_written() {
            return Err(Error::Cancelled);
        }
        if !tool.may_send() {
            return Ok(());
        }
        if let Some(journaling) = self.before_acting.take() {
            journaling.await?;
        }
        let group = self.stage(step).await?.native().current_group();
        let is_link = step.portraits().iter().any(|portrait| portrait.role.as_deref() == Some("link"));
        self.risk.is_blind |= tool.runs_code;
        self.risk.begin_acting(&group, !is_link && step.is_press() && kind_of(step) == Some(StepKind::Does));
        Ok(())
    }

    fn keep(&mut self, step: &Step, answer: Answer) -> Result<()> {
        self.files.extend(answer.files);
        if kind_of(step) != Some(StepKind::Reads) {
            return Ok(());
        }
        let json = answer.value.unwrap_or_else(|| "null".into());
        if json.len() > MAX_OUTPUT_BYTES {
            return Err(Error::Refused(format!(
                "It read more than the {} MiB that an output may have.",
                MAX_OUTPUT_BYTES >> 20
            )));
        }
        // Text that is nested too deeply, or is not well-formed Unicode, stays text.
        let value = serde_json::from_str(&json).unwrap_or(Value::String(json));
        self.outputs.push(self.browser.caller.redactor.redact_json(value));
        Ok(())
    }

    fn note(&mut self, number: usize, otherwise: Vec<String>) {
        let note =
            format!("Step {number} was found another way: {}. flow_save can keep it so.", otherwise.join(", and "));
        if !otherwise.is_empty() && !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    async fn hand_off(&mut self, step: &Step) -> Result<()> {
        let page = self.stage(step).await?.page()?.ok_or_else(|| Error::refused("No tab is open."))?;
        let tab = page.id().parse().map_err(|rule| Error::Refused(format!("{rule}")))?;
        let reason = step.arguments.get("reason").and_then(Value::as_str).unwrap_or_default().to_owned();
        if let Some(journaling) = self.before_acting.take() {
            journaling.await?;
        }
        self.risk.is_blind = true;
        self.scene = None;
        let answer = self
            .browser
            .ask_person(self.session, Subject::Work { reason, tab }, self.plan.patience)
            .await
            .and_then(as_outcome)?;
        answer.standing.map_or(Ok(()), |_| Err(Error::Reported(answer.text(Title::Result).unwrap_or_default())))
    }

    /// A session that is closed would cut its downloads off.
    async fn finish_downloads(&mut self) -> Result<()> {
        let Some(stage) = &self.stage else { return Ok(()) };
        let downloads = stage.native().downloads.clone();
        let mut wait = Wait::new(self.browser.caller);
        while let [name, ..] = &downloads.running()[..] {
            if !wait.goes_on(true).await? {
                return Err(Error::Refused(format!("The download of {name} has not ended.")));
            }
        }
        self.files.extend(downloads.take_events().into_iter().filter_map(|(_, file)| file));
        Ok(())
    }
}

#[async_trait]
impl Steps for Player<'_> {
    fn need(&self, index: usize) -> Option<Need> {
        Some(match tool_of(self.steps.get(self.first + index)?) {
            Some(tool) if tool.only_looks() => Need::Look,
            Some(_) => Need::Act,
            None => Need::Person,
        })
    }

    async fn perform(&mut self, index: usize) -> Result<()> {
        let number = self.first + index + 1;
        let step = self.steps[number - 1].clone();
        self.step(number, &step).await?;
        if number == self.steps.len() { self.finish_downloads().await } else { Ok(()) }
    }
}

/// A form is filled a field at a time, since one may show only when another is filled.
fn calls_of(step: &Step) -> Vec<Arguments> {
    match step.arguments.get("fields").and_then(Value::as_array).filter(|fields| !fields.is_empty()) {
        Some(fields) => fields.iter().map(|field| Arguments::from_iter([("fields".into(), json!([field]))])).collect(),
        None => vec![step.arguments.clone()],
    }
}

fn as_outcome(answer: Answer) -> Result<Answer> {
    if answer.is_error { Err(Error::Reported(answer.text(Title::Error).unwrap_or_default())) } else { Ok(answer) }
}

fn wording(error: &Error, status: RowStatus) -> String {
    let cause = match error {
        Error::Interrupted(cause) => format!("{cause}."),
        Error::InputLost => "The tab was loaded anew, and lost what had been typed.".to_owned(),
        other => other.to_string(),
    };
    if status == RowStatus::Unknown {
        format!("{cause} Look in the application whether it took effect.")
    } else {
        cause
    }
}

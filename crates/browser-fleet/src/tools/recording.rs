//! Keeps a call as a step of its session: with its elements described, and with what followed.

use std::{collections::HashMap, sync::LazyLock, time::Duration};

use browser_driver::{CallNumber, Control, ElementQuery, Page, SignsWanted, Target, is_ref};
use fancy_regex::Regex;
use forge_primitives::{
    Arguments,
    catalogue::{Role, StepKind},
};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::time::Instant;

use super::{Call, Context, TabObservation, aim_of};
use crate::{
    caller::{Caller, Redactor, Syntax},
    engine::Engine,
    flow::{
        ElementDescription, ExpectedOutcome, Given, Hidden, Input, Recorded, ScriptCall, Span, Step, hide_credentials,
        inputs_of,
    },
    session::Session,
    url_pattern::recorded::address_pattern,
    view::FoldId,
};

/// A call is not held up for longer by describing one element.
const DESCRIBING_LIMIT: Duration = Duration::from_secs(5);
const MAX_SCRIPT_CALLS: usize = 5000;
static SECRET_MARK: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("<secret>.*?</secret>").expect("the expression is valid"));

pub(super) struct Recording {
    recorded: Recorded,
    page: Option<Page>,
    before: TabObservation,
    /// What has been typed into the page, by this call too.
    typed: Vec<String>,
    /// The number that the call's requests will have, if it causes any.
    cause: Option<CallNumber>,
    began: Instant,
}

/// The elements of a call, described as its tool finds them: a form may show a field only once another is filled.
pub(super) struct Descriptions {
    reads: bool,
    by_target: Mutex<HashMap<String, Described>>,
}

struct Described {
    description: ElementDescription,
    is_password: bool,
    is_in_notice: bool,
    control: Control,
}

async fn describe(page: &Page, at: ElementQuery<'_>, reads: bool) -> Option<Described> {
    let found = tokio::time::timeout(DESCRIBING_LIMIT, page.dialogs.unless_modal(page.recogniser.describe(at, reads)))
        .await
        .ok()??
        .ok()??;
    Some(Described {
        description: serde_json::from_value(found.description).ok()?,
        is_password: found.is_password,
        is_in_notice: found.is_in_notice,
        control: found.control,
    })
}

impl Descriptions {
    pub async fn describe(&self, page: &Page, text: &str, target: &Target) {
        let Some(mut described) = describe(page, ElementQuery::Target(target), self.reads).await else { return };
        let wording =
            tokio::time::timeout(DESCRIBING_LIMIT, page.dialogs.unless_modal(page.locator.target(text, "javascript")));
        described.description.locator = wording.await.ok().flatten().and_then(Result::ok).map(|worded| worded.locator);
        if !names_ref(text) {
            described.description.select_by(text);
        }
        self.by_target.lock().insert(text.to_owned(), described);
    }
}

fn names_ref(target: &str) -> bool {
    is_ref(target) || target.contains("aria-ref=")
}

impl Recording {
    /// Begins to record a call. Returns `None` unless the caller records steps and the call is a step.
    pub async fn begin(cx: &mut Context<'_>, arguments: &Arguments) -> Option<Self> {
        let kind = (cx.tool.step_kind)(arguments).filter(|_| cx.caller.records_steps)?;
        let roles = cx.tool.roles;
        // A fold is a part of one answer, and means nothing in a later page.
        if kind == StepKind::Reads && roles.text(Role::Target, arguments).is_some_and(|it| it.parse::<FoldId>().is_ok())
        {
            return None;
        }
        let steps = &cx.session.steps;
        let (tabs, current) = cx.live.tabs();
        let page = tabs.get(current).map(|tab| tab.page.clone());
        // Whether a page asks before it is left depends on what was done before the flow, and a run says yes by itself.
        if page.as_ref().is_some_and(|page| TabObservation::outside(page).asks_to_leave) && steps.ends_with_navigation()
        {
            return None;
        }
        // Code may do anything to the element that it is given, but its words are most often what is wanted.
        let reads = kind != StepKind::Does;
        cx.descriptions = Some(Descriptions { reads, by_target: Mutex::default() });
        let gives_input = cx.tool.may_send();
        let step = Step { tool: cx.tool.name.to_owned(), arguments: arguments.clone(), ..Step::default() };
        let mut recorded = Recorded { step, navigates: cx.tool.navigates(), reads, gives_input, ..Recorded::default() };
        let step = &mut recorded.step;
        let mut typed = steps.entered.lock().texts();
        typed.extend(step.typed().into_iter().filter(|text| !text.is_empty()).map(|text| text.clone()));
        let mut before = TabObservation::default();
        if let Some(page) = &page {
            before = if recorded.navigates {
                TabObservation::outside(page)
            } else {
                TabObservation::read(page, SignsWanted { may_recall: true, ..signs_of_step(gives_input, &typed) }, None)
                    .await
            };
            note_arrival(cx, page, &before);
            step.after = before.signs.as_ref().and_then(|signs| signs.fresh_text.clone());
            if let Some(aimed_at) = aim_of(cx.tool, arguments).map(|aim| describe(page, aim, false)) {
                let aimed_at = aimed_at.await;
                let is_character = roles.text(Role::Key, arguments).is_some_and(|it| it.chars().count() == 1);
                if is_character && aimed_at.as_ref().is_some_and(|it| it.is_password) {
                    recorded.flaw = Some("it types a password key by key, which would stand in the file");
                }
                step.on = aimed_at.map(|it| it.description);
            }
            if gives_input && step.is_press() {
                step.then.rewrites = take_rewritten(cx, page).await;
            }
        }
        let meant =
            roles.get(Role::TabIndex, arguments).and_then(Value::as_f64).and_then(|index| tabs.get(index as usize));
        step.tab = meant.map(|tab| address_pattern(&tab.page.url(), ""));
        let cause = cx.tool.causes_requests(arguments).then(|| cx.session.retained.requests.cause().next());
        Some(Self { recorded, page, before, typed, cause, began: Instant::now() })
    }

    pub async fn end(self, cx: &mut Context<'_>) {
        let Self { mut recorded, page, before, typed, cause, began } = self;
        let described = cx.descriptions.take().map(|it| it.by_target.into_inner()).unwrap_or_default();
        let current = cx.live.current_tab().map(|tab| tab.page);
        recorded.span = cause.map(|cause| Span { cause, began, ended: Instant::now() });
        recorded.is_in_notice = described.values().any(|it| it.is_in_notice);
        // A call on tabs ends in the one that it has chosen, and any other in its own.
        let stays = cx.tool.may_send() || cx.tool.only_looks();
        if let Some(page) = page.filter(|_| stays).or(current) {
            let writes = cause.map(|cause| cx.session.retained.requests.writes_since(cause)).unwrap_or_default();
            let wanted =
                SignsWanted { may_recall: cx.tool.only_looks(), ..signs_of_step(recorded.gives_input, &typed) };
            let after =
                TabObservation::read(&page, wanted, described.values().next().map(|it| &it.control.frame)).await;
            let arguments = &recorded.step.arguments;
            if stays || recorded.step.url().is_some() || arguments.is_empty() && !cx.tool.closes_tab {
                let rewrites = std::mem::take(&mut recorded.step.then.rewrites);
                let has_written = recorded.gives_input && recorded.step.is_press() && !writes.is_empty();
                recorded.step.then =
                    ExpectedOutcome { rewrites, ..outcome(&recorded, &before, &after, !stays, has_written) };
            }
            if recorded.navigates || !writes.is_empty() && after.address != before.address {
                cx.session.steps.entered.lock().clear();
            } else if recorded.gives_input && !recorded.reads {
                follow_controls(cx, &page, &mut recorded.step, &described).await;
            }
            recorded.shows_answer =
                !after.is_busy(&page) && writes.iter().all(|it| it.status().is_some() || it.is_beacon());
            recorded.asks_to_sign_in = before.asks_to_sign_in() || after.asks_to_sign_in();
            recorded.ended_on = Some((page.id().to_owned(), after.complaints().to_vec()));
            recorded.address = if stays { before.address } else { after.address };
        }
        name_secrets(&mut recorded.step, cx.caller);
        let mut known = cx.session.steps.hidden();
        recorded.hidden = hide_credentials(&mut recorded.step, |target, text| {
            let is_known = || known.iter().any(|it| it.is_distinctive() && it.value == text);
            !cx.caller.has_secret(text) && (described.get(target).is_some_and(|it| it.is_password) || is_known())
        });
        known.extend(recorded.hidden.clone());
        put_descriptions(&mut recorded, &described, cx.tool.only_looks());
        hide_secrets(&mut recorded, &Concealer::new(cx.caller, known));
        cx.session.steps.add(recorded);
    }
}

/// A session as it was when a script began.
pub(crate) struct ScriptStart {
    cause: CallNumber,
    began: Instant,
}

impl ScriptStart {
    pub fn now(session: &Session) -> Self {
        Self { cause: session.retained.requests.cause().next(), began: Instant::now() }
    }
}

/// Keeps a script that has run to its end as one step. Where it ends may differ from row to row, and is not recorded.
pub(crate) async fn record_script(
    engine: &dyn Engine,
    call: Call<'_>,
    arguments: Arguments,
    ScriptStart { cause, began }: ScriptStart,
    mut calls: Vec<ScriptCall>,
) {
    let Ok(cx) = Context::of(call, engine) else { return };
    let after = match cx.live.current_tab() {
        Some(tab) => TabObservation::read(&tab.page, signs_of_step(false, &[]), None).await,
        None => TabObservation::default(),
    };
    let then = ExpectedOutcome {
        errors: after.complaints().to_vec(),
        fails: after.error_status.is_some(),
        dialog: after.dialog.clone(),
        ..ExpectedOutcome::default()
    };
    let step = Step { tool: call.tool.name.to_owned(), arguments, then, ..Step::default() };
    let code = step.script().unwrap_or_default();
    let passwords = cx.session.retained.requests.passwords();
    let is_password = |_: &str, text: &str| passwords.iter().any(|it| it == text);
    let mut credentials = calls.iter_mut().flat_map(|call| hide_credentials(&mut call.recorded.step, is_password));
    let has_credential = credentials.any(|it| code.contains(&it.value));
    let flaw = if has_credential {
        Some("a password or another credential stands in its code. Type it in a step of its own, or as a secret's name")
    } else if calls.len() > MAX_SCRIPT_CALLS {
        Some("it acts more than 5,000 times")
    } else {
        code.contains("aria-ref=").then_some("it uses a ref, which means nothing in a later page")
    };
    let step = if has_credential { Step { tool: step.tool, ..Step::default() } } else { step };
    calls.truncate(MAX_SCRIPT_CALLS);
    cx.session.steps.entered.lock().clear();
    let mut recorded = Recorded {
        navigates: calls.first().is_some_and(|first| first.recorded.navigates),
        reads: true,
        asks_to_sign_in: after.asks_to_sign_in(),
        span: Some(Span { cause, began, ended: Instant::now() }),
        address: after.address,
        step,
        calls,
        flaw,
        ..Recorded::default()
    };
    hide_secrets(&mut recorded, &Concealer::new(cx.caller, cx.session.steps.hidden()));
    cx.session.steps.add(recorded);
}

fn signs_of_step(lists_lines: bool, typed: &[String]) -> SignsWanted<'_> {
    SignsWanted { follows_text: true, lists_lines, values: typed, ..SignsWanted::default() }
}

fn note_arrival(cx: &Context<'_>, page: &Page, observation: &TabObservation) {
    let concealer = Concealer::new(cx.caller, cx.session.steps.hidden());
    let heading = observation.heading().filter(|heading| !concealer.finds(heading));
    let mut late = ExpectedOutcome { errors: observation.complaints().to_vec(), ..ExpectedOutcome::default() };
    concealer.clean(&mut late);
    if !concealer.finds(&address_pattern(&observation.address, "")) {
        cx.session.steps.note_arrival(page.id(), &observation.address, heading, &late.errors);
    }
}

/// The labels of the controls whose values the page has changed. They are not followed any further.
async fn take_rewritten(cx: &Context<'_>, page: &Page) -> Vec<String> {
    let entered = cx.session.steps.entered.lock().clone();
    let differences = tokio::time::timeout(DESCRIBING_LIMIT, entered.differences(page)).await.unwrap_or_default();
    let labels = Vec::from_iter(differences.into_iter().map(|difference| difference.label));
    cx.session.steps.entered.lock().forget(&labels);
    labels
}

/// Records what a step has done to its own controls.
async fn follow_controls(cx: &Context<'_>, page: &Page, step: &mut Step, described: &HashMap<String, Described>) {
    let described_at = |target: &Value| described.get(target.as_str()?);
    let inputs = inputs_of(step.roles(), &step.arguments).into_iter();
    let mut inputs = Vec::from_iter(inputs.filter_map(|(target, input)| Some((described_at(target)?, input))));
    if let Some(clicked) = step.argument(Role::Target).and_then(described_at).filter(|_| inputs.is_empty()) {
        follow_click(page, &mut step.then, clicked).await;
        inputs.extend(step.then.checked.map(|checked| (clicked, Input::Checked(checked))));
    }
    let has_inputs = !inputs.is_empty();
    for (Described { description, control, .. }, input) in inputs {
        let given = Given::new(control.clone(), description.clone(), input, cx.caller);
        given.into_iter().for_each(|given| cx.session.steps.entered.lock().add(page, given));
    }
    if has_inputs {
        step.then.rewrites.extend(take_rewritten(cx, page).await);
    }
}

/// Records whether a click has set a toggle or closed a notice.
async fn follow_click(page: &Page, then: &mut ExpectedOutcome, clicked: &Described) {
    let Described { description, control, is_in_notice, .. } = clicked;
    if control.state.checked.is_none() && !is_in_notice {
        return;
    }
    let json = description.to_json();
    let reading =
        tokio::time::timeout(DESCRIBING_LIMIT, page.dialogs.unless_modal(page.recogniser.state_of(control, &json)));
    let Ok(Some(Ok(state))) = reading.await else { return };
    let is_radio = description.role.as_deref() == Some("radio");
    let checked = state.as_ref().and_then(|state| state.checked);
    then.checked = checked.filter(|is| checked != control.state.checked || *is && is_radio);
    let has_stayed = then.address.is_none() && !then.closes && !then.download;
    then.dismisses = *is_in_notice && has_stayed && then.checked.is_none() && state.is_none_or(|it| !it.is_shown);
}

fn outcome(
    recorded: &Recorded,
    before: &TabObservation,
    after: &TabObservation,
    navigates: bool,
    has_written: bool,
) -> ExpectedOutcome {
    if navigates && after.asks_to_leave {
        return ExpectedOutcome::default();
    }
    let has_moved = navigates || address_pattern(&after.address, "") != address_pattern(&before.address, "");
    let is_there = !after.is_closed && after.dialog.is_none() && after.downloads == before.downloads;
    let errors = Vec::from_iter(after.complaints_since(before).filter(|_| recorded.gives_input).cloned());
    let message = after.message_since(before).filter(|_| recorded.gives_input);
    ExpectedOutcome {
        address: (is_there && (has_moved || has_written))
            .then(|| address_pattern(&after.address, if navigates { "" } else { &before.address })),
        heading: after
            .heading()
            .filter(|heading| navigates || before.signs.is_some() && Some(heading) != before.heading().as_ref()),
        silent: message.as_ref().is_some_and(Vec::is_empty),
        says: message.unwrap_or_default(),
        clears: !before.held_values().is_empty() && after.signs.is_some() && after.held_values().is_empty(),
        errors,
        fails: after.error_status_since(before).is_some(),
        dialog: after.dialog.clone(),
        file_chooser: after.has_file_chooser,
        download: after.downloads > before.downloads,
        closes: after.is_closed,
        ..ExpectedOutcome::default()
    }
}

fn put_descriptions(recorded: &mut Recorded, described: &HashMap<String, Described>, only_looks: bool) {
    for element in recorded.step.targets() {
        let target = element.as_str().unwrap_or_default();
        match described.get(target) {
            Some(found) => *element = found.description.to_json(),
            None if target.is_empty() || only_looks && !recorded.reads && names_ref(target) => *element = Value::Null,
            None if names_ref(target) => recorded.flaw = Some("the page did not let its element be described"),
            None => {}
        }
    }
    let (roles, controls) = recorded.step.roles().controls_mut(&mut recorded.step.arguments);
    for control in controls {
        control.retain(|name, value| match roles.of(name) {
            Some(Role::Description | Role::Unrecorded) => false,
            Some(Role::Target) => !value.is_null(),
            _ => true,
        });
    }
}

/// A secret that was typed as its value is typed by its name from now on.
fn name_secrets(step: &mut Step, caller: &Caller) {
    for text in step.typed() {
        if let Some((name, _)) = caller.secret_values().iter().find(|(_, value)| !value.is_empty() && *value == text) {
            name.clone_into(text);
        }
    }
}

/// Finds the caller's secrets and the session's credentials in what a page has said.
struct Concealer {
    /// Hides all but the credentials that are ordinary words, since pages contain those words by chance.
    redactor: Redactor,
    credentials: Vec<Hidden>,
}

impl Concealer {
    fn new(caller: &Caller, credentials: Vec<Hidden>) -> Self {
        let distinctive = credentials.iter().filter(|it| it.is_distinctive()).map(|it| (&*it.name, &*it.value));
        Self { redactor: caller.redactor.also_hiding(distinctive), credentials }
    }

    fn finds(&self, text: &str) -> bool {
        let mut words = text.split(|it: char| !it.is_alphanumeric());
        words.any(|word| self.credentials.iter().any(|it| it.value == word))
            || self
                .credentials
                .iter()
                .any(|it| !it.value.chars().all(char::is_alphanumeric) && text.contains(&it.value))
            || self.redactor.redact(text.to_owned(), Syntax::Prose) != text
    }

    fn clean(&self, then: &mut ExpectedOutcome) {
        for message in then.errors.iter_mut().chain(&mut then.dialog) {
            *message = SECRET_MARK.replace_all(&self.redactor.redact(message.clone(), Syntax::Prose), "*").into_owned();
        }
        then.drop_words(|text| self.finds(text));
        then.address.take_if(|address| self.redactor.redact(address.clone(), Syntax::Prose) != *address);
    }
}

fn hide_secrets(recorded: &mut Recorded, concealer: &Concealer) {
    let step = &mut recorded.step;
    step.after.take_if(|text| concealer.finds(text));
    concealer.clean(&mut step.then);
    if !concealer.redactor.is_active() {
        return;
    }
    let mut json = json!(step);
    concealer.redactor.redact_strings(&mut json);
    match serde_json::from_value(json) {
        Ok(redacted) => *step = redacted,
        Err(_) => {
            *step = Step { tool: step.tool.clone(), ..Step::default() };
            recorded.flaw = Some("a secret could not be taken out of it");
        }
    }
    let mut rest = step.clone();
    rest.targets().into_iter().for_each(|element| *element = Value::Null);
    if SECRET_MARK.is_match(&json!(rest.arguments).to_string()).unwrap_or(true) {
        recorded.flaw = Some("a secret or a password stands in its arguments, and a flow can only type one");
    }
}

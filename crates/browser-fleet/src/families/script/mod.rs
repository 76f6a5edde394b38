//! `browser_script`: runs each call that a script makes as a step, in one turn of the session.

mod calls;
mod report;

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use async_trait::async_trait;
use forge_primitives::{
    Arguments,
    catalogue::{self, ToolId},
};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep, timeout};

use self::report::Report;
use super::{
    browser::BrowserFamily,
    steps::{self, Need, Steps},
};
use crate::{
    Error,
    answer::{Answer, Title},
    caller::Caller,
    config::EngineName,
    engine::Landing,
    error::Result,
    flow::{ScriptCall, Values, check_results_name},
    script::{self, Sandbox, Step, Yielded},
    session::{Opened, Session},
    tools,
};

const MAX_CALLS: usize = 100_000;
/// The time for which a person holds the session does not count.
const MAX_TIME: Duration = Duration::from_secs(600);

/// The tools that a caller may call, each with the names of its arguments.
pub(crate) type Callable = BTreeMap<String, Vec<String>>;

/// What a script is given besides its code.
pub(super) struct Setting<'a> {
    pub callable: &'a Callable,
    /// The values of a flow's parameters.
    pub params: &'a Values,
    /// The origin that a flow was recorded on, and the one that replaces it.
    pub rebase: Option<(String, String)>,
}

/// A script that is under way.
struct Running<'a> {
    browser: BrowserFamily<'a>,
    session: &'a Arc<Session>,
    setting: Setting<'a>,
    sandbox: Sandbox,
    /// What the script does next. There is none before it has begun.
    step: Option<Step>,
    time_left: Duration,
    report: Report,
}

/// How a script has ended.
pub(super) struct Outcome {
    /// Its result or its failure, its log, and its files.
    pub answer: Answer,
    /// The calls by which it acted.
    pub calls: Vec<ScriptCall>,
    /// Set if the script was ended from outside, as by a crash.
    pub interruption: Option<Error>,
}

impl Running<'_> {
    async fn advance(&mut self) -> Result<()> {
        let caller = self.browser.caller;
        let mut reply = match self.step.take() {
            None => {
                let timeouts = &caller.config().timeouts;
                let [action, navigation] = [timeouts.action(), timeouts.navigation()].map(|it| it.as_millis() as u64);
                let params = self.setting.params.iter().map(|(name, value)| (name, caller.redact(value.clone())));
                json!({ "params": Value::from_iter(params), "timeouts": { "action": action, "navigation": navigation } })
            }
            Some(Step::Call(call)) => {
                self.report.begin_call(&call)?;
                calls::make(self, call).await?
            }
            Some(Step::Sleep(milliseconds)) => {
                sleep(Duration::from_millis(milliseconds)).await;
                json!({})
            }
            Some(Step::Return(_) | Step::Throw { .. }) => return Ok(()),
        };
        crate::json::extend(&mut reply, calls::tab_state(self.session, caller));
        let Yielded { step, log } = self.sandbox.resume(&reply).await?;
        self.report.log(log);
        self.step = Some(step);
        Ok(())
    }
}

#[async_trait]
impl Steps for Running<'_> {
    fn need(&self, _: usize) -> Option<Need> {
        (!matches!(self.step, Some(Step::Return(_) | Step::Throw { .. }))).then_some(Need::Act)
    }

    fn outlasts_pauses(&self) -> bool {
        true
    }

    async fn perform(&mut self, _: usize) -> Result<()> {
        let cancelled = self.browser.caller.cancelled.clone();
        let began = Instant::now();
        let outcome = cancelled.run_until_cancelled(timeout(self.time_left, self.advance())).await;
        self.time_left = self.time_left.saturating_sub(began.elapsed());
        let overdue = |_| Error::Refused(format!("It has run for its {} minutes.", MAX_TIME.as_secs() / 60));
        outcome.ok_or(Error::Cancelled)?.map_err(overdue)?
    }
}

/// Runs a script for a caller that has the session's turn. Fails only if the script was not begun.
pub(super) async fn run_in_turn<'a>(
    browser: BrowserFamily<'a>,
    session: &'a Arc<Session>,
    arguments: Arguments,
    setting: Setting<'a>,
) -> Result<Outcome> {
    let catalogue::Script { code, filename } = tools::parse(arguments.clone())?;
    let filename = filename.filter(|name| !name.is_empty());
    if session.engine_for(browser.caller) != EngineName::Native {
        return Err(Error::refused("browser_script needs the native engine."));
    }
    let sandbox = Sandbox::new(code)?;
    // The script may change things, so a file that cannot be written has to show before it runs.
    if let Some(name) = &filename {
        check_results_name(browser.caller.resolve(name).await?)?;
    }
    browser.open(session, Landing::AsBefore).await?;
    let began = tools::ScriptStart::now(session);
    // The script is one step of a flow, and its calls are none.
    let part_of = browser.caller.part_of.clone().or(Some("a script".into()));
    let notes_passwords = browser.caller.records_steps;
    let caller = Caller { records_steps: false, notes_passwords, part_of, ..browser.caller.clone() };
    let inner = BrowserFamily { caller: &caller, ..browser };
    let report = Report::default();
    let mut running = Running { browser: inner, session, setting, sandbox, step: None, time_left: MAX_TIME, report };
    let halt = steps::run_within(inner, session, &mut running).await.map(|(_, error)| error);
    let Running { step, report, .. } = running;
    let outcome = report.conclude(step, halt, filename, browser.caller).await;
    if let Some(opened) = Opened::now(session).filter(|_| browser.caller.records_steps && !outcome.answer.is_error) {
        let call = browser.call_of(session, ToolId::Script);
        tools::record_script(opened.engine(), call, arguments, began, outcome.calls.clone()).await;
    }
    Ok(outcome)
}

pub(crate) async fn run<'a>(
    browser: BrowserFamily<'a>,
    session: &'a Arc<Session>,
    mut arguments: Arguments,
) -> Result<Answer> {
    let callable =
        arguments.shift_remove("callable").and_then(|it| serde_json::from_value(it).ok()).unwrap_or_default();
    browser.check(browser.call_of(session, ToolId::Script), &arguments)?;
    script::check_code(arguments.get("code").and_then(Value::as_str).unwrap_or_default())?;
    let turn = browser.sessions.take_turn(session, browser.caller).await?;
    let setting = Setting { callable: &callable, params: &Values::new(), rebase: None };
    let begun = async {
        turn.brake.may_act(browser.caller).await?;
        run_in_turn(browser, session, arguments, setting).await
    };
    let Outcome { mut answer, interruption, .. } = match begun.await {
        Ok(outcome) => outcome,
        Err(error) => return Ok(browser.conclude(session, Err(error))),
    };
    if browser.caller.cancelled.is_cancelled() {
        // Nobody reads this answer.
        session.note(answer.text(Title::Error).unwrap_or("A cancelled script ran to its end.".into()));
    } else if interruption.is_none() || session.engine().is_some() {
        let has_read = !answer.is_error && answer.value.is_some();
        browser.add_last_look(session, &mut answer, has_read).await;
    } else {
        answer.add(Title::Events, tools::new_writes(session, "", browser.caller));
    }
    Ok(browser.conclude(session, Ok(answer)))
}

//! The `actions` family: a list of steps in one call. Its sessions are ordinary ones, with a little more on record.

mod start;
mod summary;
mod translation;

use std::sync::Arc;

use async_trait::async_trait;
use forge_primitives::{ActionRequest, ActionType, BrowserAnswer, RunOptions};
use serde_json::{Value, json};

use self::{
    summary::{Outcome, describe},
    translation::{Step, translate},
};
use super::{
    browser::BrowserFamily,
    sessions::{controlled, may_control},
    steps::{self, Need, Steps},
};
use crate::{
    Error,
    answer::{Answer, Title},
    error::Result,
    hosts::relay::Relay,
    json::{extend, remove},
    session::Session,
    store::Kind,
    tools::{Call, Origin},
};

pub(crate) async fn serve(browser: BrowserFamily<'_>, relay: &Relay, request: ActionRequest) -> Result<BrowserAnswer> {
    let BrowserFamily { sessions, caller, .. } = browser;
    match request {
        ActionRequest::Start(options) => {
            let (session, outcome) = start_run(browser, None, options).await?;
            Ok(outcome.answer(describe(&session), &session, caller))
        }
        ActionRequest::Control(options) => {
            let (session, outcome) = start_run(browser, Some(relay), options).await?;
            let mut summary = describe(&session);
            remove(&mut summary, &["session_id", "status"]);
            end_run(browser, &session, outcome, summary).await
        }
        ActionRequest::Action(run) => {
            let session = find_run(browser, &run.session_id)?;
            session.record().check_reach(caller)?;
            let timeout_ms = run.timeout_ms.or(session.record().run.and_then(|run| run.timeout_ms));
            let outcome = run_steps(browser, &session, &translate(None, run.actions, timeout_ms, caller)?, 0).await?;
            Ok(outcome.answer(describe(&session), &session, caller))
        }
        ActionRequest::Close(which) => {
            let session = controlled(find_run(browser, &which.session_id)?, caller)?;
            let mut summary = describe(&session);
            summary["status"] = "closed".into();
            end_run(browser, &session, Outcome::default(), summary).await
        }
        ActionRequest::List(_) => {
            let runs = sessions.registry.select(|record| record.kind == Kind::Run && may_control(record, caller));
            Ok(BrowserAnswer::text(format!(
                "{:#}",
                json!({ "sessions": runs.iter().map(|run| describe(run)).collect::<Vec<_>>() })
            )))
        }
        _ => Err(Error::refused("This daemon does not know that request.")),
    }
}

fn find_run(browser: BrowserFamily<'_>, id: &str) -> Result<Arc<Session>> {
    let BrowserFamily { sessions, caller, .. } = browser;
    let is_ours = |session: &Arc<Session>| {
        let record = session.record();
        record.kind == Kind::Run && record.project == caller.slot.project
    };
    sessions.registry.get(id).filter(is_ours).ok_or_else(|| {
        Error::Refused(format!(
            "There is no session \"{id:.80}\". browser_session_list shows yours, and browser_session_start makes one."
        ))
    })
}

async fn start_run(
    browser: BrowserFamily<'_>,
    relay: Option<&Relay>,
    mut options: RunOptions,
) -> Result<(Arc<Session>, Outcome)> {
    let BrowserFamily { sessions, caller, .. } = browser;
    let actions = options.actions.take().unwrap_or_default();
    let listed = actions.len();
    let steps = translate(options.url.take(), actions, options.timeout_ms, caller)?;
    let session = start::open_run(browser, relay, &options).await?;
    let outcome = run_steps(browser, &session, &steps, steps.len() - listed).await;
    // Nobody has heard of this session, so nobody else could close it.
    if outcome.is_err() || caller.cancelled.is_cancelled() {
        sessions.discard(&session).await?;
    }
    Ok((session, outcome?))
}

/// Runs the steps in one turn of the session. The first `unlisted` are not among the caller's actions.
async fn run_steps(
    browser: BrowserFamily<'_>,
    session: &Arc<Session>,
    steps: &[Step],
    unlisted: usize,
) -> Result<Outcome> {
    for (tool, arguments) in steps.iter().flat_map(|step| &step.calls) {
        browser.check(Call::new(session, browser.caller, tool.tool()), arguments)?;
    }
    let mut actions = Actions { browser, session, steps, unlisted, outcome: Outcome::default() };
    let mut ended = steps::run(browser, session, &mut actions).await?;
    if let Some((number, error)) = ended.halt.take() {
        let mut failure = json!({ "ok": false });
        if matches!(error, Error::InputLost) {
            failure["snapshot"] = json!(browser.snapshot(session).await.ok().and_then(|it| it.text(Title::Snapshot)));
        }
        let error = error.to_string().trim_start_matches("Error: ").to_owned();
        failure["error"] = error.as_str().into();
        let place = number.checked_sub(unlisted).map_or("url".to_owned(), |index| format!("actions[{index}]"));
        actions.outcome.error = Some(format!("{place}: {error}"));
        actions.add(number, failure);
    }
    let mut outcome = actions.outcome;
    if let Some(engine) = session.engine() {
        (outcome.final_url, outcome.title) = engine.current_page(browser.caller).await.unzip();
    }
    Ok(outcome)
}

struct Actions<'a> {
    browser: BrowserFamily<'a>,
    session: &'a Arc<Session>,
    steps: &'a [Step],
    unlisted: usize,
    outcome: Outcome,
}

#[async_trait]
impl Steps for Actions<'_> {
    fn need(&self, number: usize) -> Option<Need> {
        self.steps.get(number).map(|_| Need::Act)
    }

    async fn perform(&mut self, number: usize) -> Result<()> {
        let step = &self.steps[number];
        let caller = step.caller(self.browser.caller);
        let browser = BrowserFamily { caller: &caller, ..self.browser };
        let mut answer = Answer::default();
        let mut dialogs = Vec::new();
        for (tool, arguments) in &step.calls {
            let call = Call { origin: Origin::Action, ..Call::new(self.session, &caller, tool.tool()) };
            answer = browser.run_in_turn(self.session, call, arguments.clone()).await?.into_result()?;
            dialogs.append(&mut answer.dismissed_dialogs);
        }
        let mut result = self.result_of(step, answer);
        if !dialogs.is_empty() {
            result["dismissedDialogs"] = json!(dialogs);
        }
        self.add(number, result);
        Ok(())
    }
}

impl Actions<'_> {
    /// What the answer to a step's last call adds to its result.
    fn result_of(&mut self, step: &Step, answer: Answer) -> Value {
        let caller = self.browser.caller;
        // Text that is nested too deeply, or is not well-formed Unicode, stays text.
        let value = answer.value.map(|json| serde_json::from_str(&json).unwrap_or(Value::String(json)));
        let value = value.unwrap_or_default();
        match step.kind {
            ActionType::ExtractText => {
                // Redacted first, or the cut could leave the start of a secret.
                let text = caller.redact(value.as_str().unwrap_or_default().to_owned());
                let kept = String::from_iter(text.chars().take(step.max_chars));
                json!({ "text": kept, "truncated": kept.len() < text.len() })
            }
            ActionType::Evaluate => json!({ "value": caller.redactor.redact_json(value) }),
            ActionType::Screenshot => {
                self.outcome.screenshots.extend(answer.files.first().cloned());
                json!({ "path": answer.files.first() })
            }
            _ => json!({}),
        }
    }

    fn add(&mut self, number: usize, added: Value) {
        let Some(index) = number.checked_sub(self.unlisted) else { return };
        let mut result = json!({ "index": index, "type": self.steps[number].kind, "ok": true });
        extend(&mut result, added);
        self.outcome.results.push(result);
    }
}

/// Finishes the video, discards the session, and answers.
async fn end_run(
    browser: BrowserFamily<'_>,
    session: &Arc<Session>,
    mut outcome: Outcome,
    summary: Value,
) -> Result<BrowserAnswer> {
    let BrowserFamily { sessions, caller, .. } = browser;
    let mut videos = session.retained.recorder.finish().await;
    if let Some(file) = session.record().run.and_then(|run| run.video?.child_file) {
        if let Some(engine) = session.engine() {
            engine.finish_video(caller).await;
        }
        videos.push(file.metadata().map(|_| file.clone()).map_err(Error::file("find", file)));
    }
    let saved = videos
        .into_iter()
        .filter_map(|video| video.inspect_err(|error| session.note(format!("A video was not saved. {error}"))).ok());
    outcome.videos = Some(saved.collect());
    sessions.discard(session).await?;
    Ok(outcome.answer(summary, session, caller))
}

//! The `actions` family: a list of steps in one call. Its sessions are ordinary ones, with a little more on record.

mod child;
mod native;
mod start;
mod step;
mod summary;

use std::sync::Arc;

use async_trait::async_trait;
use forge_primitives::{ActionRequest, BrowserAnswer, RunOptions};
use serde_json::{Value, json};

use self::{
    step::Step,
    summary::{Outcome, describe},
};
use super::{
    browser::BrowserFamily,
    sessions::{controlled, may_control},
    steps::{self, Need, Steps},
};
use crate::{
    Error,
    answer::Title,
    engine::Landing,
    error::Result,
    fence::Event,
    hosts::relay::Relay,
    json::{extend, remove},
    session::Session,
    store::Kind,
    tools::Concrete,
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
            let outcome = run_steps(browser, &session, &step::check(None, run.actions, timeout_ms, caller)?, 0).await?;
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
    let steps = step::check(options.url.take(), actions, options.timeout_ms, caller)?;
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
    let policies = session.policies(browser.caller);
    steps.iter().try_for_each(|step| match &step.kind {
        step::Kind::Evaluate { .. } => policies.check_code("the evaluate action"),
        step::Kind::Navigate { url } => policies.check_scheme(url),
        _ => Ok(()),
    })?;
    let mut actions = Actions { browser, session, steps, unlisted, outcome: Outcome::default() };
    let mut ended = steps::run(browser, session, &mut actions).await?;
    if let Some((number, error)) = ended.halt.take() {
        let mut failure = json!({ "ok": false });
        if matches!(error, Error::InputLost) {
            failure["snapshot"] = json!(browser.snapshot(session).await.ok().and_then(|it| it.text(Title::Snapshot)));
        }
        failure["error"] = error.to_string().into();
        let place = number.checked_sub(unlisted).map_or("url".to_owned(), |index| format!("actions[{index}]"));
        actions.outcome.error = Some(format!("{place}: {error}"));
        actions.add(number, failure);
    }
    let mut outcome = actions.outcome;
    (outcome.final_url, outcome.title) = current_page(browser, session).await.unzip();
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
        let added = run_step(self.browser, self.session, step).await;
        let tool = format!("action {}", json!(step.kind)["type"].as_str().unwrap_or_default());
        self.session.audit(
            self.browser.caller,
            Event::Call { tool: &tool, outcome: if added.is_ok() { "ok" } else { "error" } },
        );
        self.add(number, added?);
        Ok(())
    }
}

impl Actions<'_> {
    fn add(&mut self, number: usize, added: Value) {
        let caller = self.browser.caller;
        let kind = &self.steps[number].kind;
        let index = number.checked_sub(self.unlisted);
        let mut result = json!({ "index": index, "type": json!(kind)["type"], "ok": true });
        extend(&mut result, added);
        if let (step::Kind::ExtractText { max_chars, .. }, Some(text)) = (kind, result["text"].as_str()) {
            // Redacted first, or the cut could leave the start of a secret.
            let text = caller.redact(text.to_owned());
            result["truncated"] = (text.chars().count() > *max_chars).into();
            result["text"] = text.chars().take(*max_chars).collect::<String>().into();
        }
        if let Some(value) = result.get_mut("value") {
            *value = caller.redactor.redact_json(value.take());
        }
        self.outcome.screenshots.extend(result["path"].as_str().map(Into::into));
        self.outcome.results.extend(index.map(|_| result));
    }
}

async fn run_step(browser: BrowserFamily<'_>, session: &Arc<Session>, step: &Step) -> Result<Value> {
    let caller = browser.caller;
    let landing = if matches!(step.kind, step::Kind::Navigate { .. }) { Landing::Blank } else { Landing::AsBefore };
    let opened = browser.sessions.open(session, caller, landing).await?;
    let running = async {
        match Concrete::of(opened.engine()) {
            Concrete::Native(engine) => native::run(engine, step, session, caller).await,
            Concrete::Child(engine) => child::run(engine, step, caller).await,
        }
    };
    opened.run(caller, step.effect(), running).await
}

/// The address and title of the session's current tab, as they are now.
async fn current_page(browser: BrowserFamily<'_>, session: &Session) -> Option<(String, String)> {
    match Concrete::of(&*session.engine()?) {
        Concrete::Native(engine) => {
            let page = engine.current_tab()?.page;
            Some((page.url(), page.title().await))
        }
        Concrete::Child(engine) => {
            let page = child::call(engine, json!({ "type": "describe" }), browser.caller).await.ok()?;
            Some((page["url"].as_str()?.to_owned(), page["title"].as_str()?.to_owned()))
        }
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
        if let Some(engine) = session.engine()
            && let Concrete::Child(engine) = Concrete::of(&*engine)
        {
            // A video that is missing is reported below.
            let _ = child::call(engine, json!({ "type": "stop_video" }), caller).await;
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

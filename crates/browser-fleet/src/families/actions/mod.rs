//! The `actions` family: a list of steps in one call. Its sessions are ordinary ones, with a little more on record.

mod child;
mod native;
mod start;
mod step;
mod summary;

use std::sync::Arc;

use forge_primitives::{ActionRequest, BrowserAnswer, RunOptions};
use serde_json::{Value, json};
pub(crate) use start::RunInfo;

use self::{
    step::Step,
    summary::{Outcome, describe},
};
use crate::{
    Error, Fleet,
    caller::Caller,
    error::Result,
    families::browser::interruptible,
    families::sessions::{controlled, may_control},
    json::{extend, remove},
    session::{Kind, Landing, Session},
    tools::Context,
};

impl Fleet {
    pub(crate) async fn act(&self, request: ActionRequest, caller: &Caller) -> Result<BrowserAnswer> {
        match request {
            ActionRequest::Start(options) => {
                let (session, outcome) = self.start_run(options, false, caller).await?;
                Ok(outcome.answer(describe(&session), &session, caller))
            }
            ActionRequest::Control(options) => {
                let (session, outcome) = self.start_run(options, true, caller).await?;
                let mut summary = describe(&session);
                remove(&mut summary, &["session_id", "status"]);
                self.end_run(&session, outcome, summary, caller).await
            }
            ActionRequest::Action(run) => {
                let session = self.find_run(&run.session_id, caller)?;
                session.record().check_reach(caller)?;
                let timeout_ms = run.timeout_ms.or(session.record().run.and_then(|run| run.timeout_ms));
                let outcome =
                    self.run_steps(&session, &step::check(None, run.actions, timeout_ms, caller)?, 0, caller).await?;
                Ok(outcome.answer(describe(&session), &session, caller))
            }
            ActionRequest::Close(which) => {
                let session = controlled(self.find_run(&which.session_id, caller)?, caller)?;
                let mut summary = describe(&session);
                summary["status"] = "closed".into();
                self.end_run(&session, Outcome::default(), summary, caller).await
            }
            ActionRequest::List(_) => {
                let runs = self.sessions().select(|record| record.kind == Kind::Run && may_control(record, caller));
                Ok(BrowserAnswer::text(format!(
                    "{:#}",
                    json!({ "sessions": runs.iter().map(|run| describe(run)).collect::<Vec<_>>() })
                )))
            }
            _ => Err(Error::refused("This daemon does not know that request.")),
        }
    }

    fn find_run(&self, id: &str, caller: &Caller) -> Result<Arc<Session>> {
        let is_ours = |session: &Arc<Session>| {
            let record = &session.state().record;
            record.kind == Kind::Run && record.project == caller.slot.project
        };
        self.sessions().get(id).filter(is_ours).ok_or_else(|| {
            Error::Refused(format!("There is no session \"{id:.80}\". browser_session_list shows yours, and browser_session_start makes one."))
        })
    }

    async fn start_run(&self, mut options: RunOptions, once: bool, caller: &Caller) -> Result<(Arc<Session>, Outcome)> {
        let actions = options.actions.take().unwrap_or_default();
        let listed = actions.len();
        let steps = step::check(options.url.take(), actions, options.timeout_ms, caller)?;
        let session = self.open_run(&options, once, caller).await?;
        let outcome = self.run_steps(&session, &steps, steps.len() - listed, caller).await;
        // Nobody has heard of this session, so nobody else could close it.
        if outcome.is_err() || caller.cancelled.is_cancelled() {
            session.discard(self).await?;
        }
        Ok((session, outcome?))
    }

    /// Runs the steps in one turn of the session. The first `unlisted` are not among the caller's actions.
    async fn run_steps(
        &self,
        session: &Arc<Session>,
        steps: &[Step],
        unlisted: usize,
        caller: &Caller,
    ) -> Result<Outcome> {
        let _turn = self.take_turn(session, caller).await?;
        let mut outcome = Outcome::default();
        for (number, step) in steps.iter().enumerate() {
            let (index, name) = (number.checked_sub(unlisted), json!(step.kind)["type"].take());
            let mut result = json!({ "index": index, "type": name, "ok": true });
            match self.run_step(session, step, caller).await {
                Ok(added) => extend(&mut result, added),
                Err(error) => {
                    let cause = error.once_concluded().to_string();
                    outcome.error = Some(format!(
                        "{}: {cause}",
                        index.map_or("url".to_owned(), |index| format!("actions[{index}]"))
                    ));
                    (result["ok"], result["error"]) = (false.into(), cause.into());
                }
            }
            if let (step::Kind::ExtractText { max_chars, .. }, Some(text)) = (&step.kind, result["text"].as_str()) {
                // Redacted first, or the cut could leave the start of a secret.
                let text = caller.redact(text.to_owned());
                result["truncated"] = (text.chars().count() > *max_chars).into();
                result["text"] = text.chars().take(*max_chars).collect::<String>().into();
            }
            if let Some(value) = result.get_mut("value") {
                *value = caller.redactor.redact_json(value.take());
            }
            outcome.screenshots.extend(result["path"].as_str().map(Into::into));
            outcome.results.extend(index.map(|_| result));
            if outcome.error.is_some() {
                break;
            }
        }
        session.touch(outcome.error.is_none());
        if let Some(tab) = session.live().and_then(|live| live.current_tab()) {
            (outcome.final_url, outcome.title) = (Some(tab.page.url()), Some(tab.page.title().await));
        } else if session.child().is_some()
            && let Ok(page) = child::call(self, session, json!({ "type": "describe" }), caller).await
        {
            (outcome.final_url, outcome.title) =
                (page["url"].as_str().map(Into::into), page["title"].as_str().map(Into::into));
        }
        Ok(outcome)
    }

    async fn run_step(&self, session: &Arc<Session>, step: &Step, caller: &Caller) -> Result<Value> {
        if session.uses_child() {
            return child::run(self, session, step, caller).await;
        }
        let landing = if matches!(step.kind, step::Kind::Navigate { .. }) { Landing::Blank } else { Landing::AsBefore };
        let live = session.open(self, caller, landing).await?;
        let page = Context::new(self, session, &live, caller).tab().await?.page;
        let result = interruptible(session, caller, native::run(&page, step, caller)).await?;
        // A wait or a settle ends quietly when its page dies, and the next step must not run on a restored one.
        match page.failure() {
            Some(browser_driver::Error::PageClosed) | None => Ok(result),
            Some(crash) => Err(crash.into()),
        }
    }

    /// Finishes the video, discards the session, and answers.
    async fn end_run(
        &self,
        session: &Arc<Session>,
        mut outcome: Outcome,
        summary: Value,
        caller: &Caller,
    ) -> Result<BrowserAnswer> {
        let mut videos = session.recorder.finish().await;
        if let Some(file) = session.record().run.and_then(|run| run.video?.child_file) {
            if session.child().is_some() {
                let _ = child::call(self, session, json!({ "type": "stop_video" }), caller).await;
            }
            videos.push(file.metadata().map(|_| file.clone()).map_err(Error::file("find", file)));
        }
        let saved = videos.into_iter().filter_map(|video| {
            video.inspect_err(|error| session.note(format!("A video was not saved. {error}"))).ok()
        });
        outcome.videos = Some(saved.collect());
        session.discard(self).await?;
        Ok(outcome.answer(summary, session, caller))
    }
}

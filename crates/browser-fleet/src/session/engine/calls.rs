//! Hands a call to a session's child, and words what comes back.

use std::sync::Arc;

use forge_primitives::{Arguments, is_repeatable};
use serde_json::{Value, json};

use super::{Child, launch::Storage};
use crate::{
    Error, Fleet,
    answer::{Answer, ChildCall, Line, Section, Title, code::fence},
    caller::Caller,
    caller::check_url,
    config::Language,
    error::Result,
    families::browser::interruptible,
    fs::off_thread,
    node::{Failure, call_limit},
    session::{Kind, Landing, Session},
    tools,
};

impl Session {
    /// Moves a default session to the engine that its caller now asks for. It is the caller's turn.
    pub async fn follow_callers_engine(&self, caller: &Caller) -> Result<()> {
        let (record, config) = (self.record(), &caller.config().browser);
        if record.kind == Kind::Default
            && (record.engine, record.browser_name) != (config.engine(), config.browser_name)
        {
            let _lifecycle = self.lifecycle.lock().await;
            if self.is_open() {
                self.put_away_locked(Some("The browser settings changed".into())).await?;
            }
            self.state().record.follow_engine(config);
        }
        Ok(())
    }

    /// Runs a tool in the session's child, with the one retry of a call that changes nothing. It is the caller's turn.
    pub async fn run_in_child(
        self: &Arc<Self>,
        fleet: &Fleet,
        caller: &Caller,
        name: &str,
        mut arguments: Arguments,
    ) -> Result<Answer> {
        if name.starts_with("browser_run_code") {
            caller.check_may_run_code()?;
        }
        // The child would take another workspace from it.
        arguments.remove("_meta");
        if name == "browser_close" {
            return self.close_tab_of_child(fleet, caller).await;
        }
        match self.attempt_in_child(fleet, caller, name, &arguments).await {
            Err(error) if error.is_crash() && is_repeatable(name) => {
                self.attempt_in_child(fleet, caller, name, &arguments).await
            }
            outcome => outcome,
        }
    }

    /// Opens the session's child, and goes to `url` if one is given.
    pub async fn resume_child(self: &Arc<Self>, fleet: &Fleet, caller: &Caller, url: Option<String>) -> Result<()> {
        let Some(url) = url else { return self.open_child(fleet, caller, Landing::AsBefore).await.map(drop) };
        let arguments = Arguments::from_iter([("url".to_owned(), check_url(&url, &caller.files)?.into())]);
        let answer = self.run_in_child(fleet, caller, "browser_navigate", arguments).await?;
        self.touch(!answer.is_error);
        if answer.is_error { Err(Error::Reported(answer.text(Title::Error).unwrap_or_default())) } else { Ok(()) }
    }

    async fn attempt_in_child(
        self: &Arc<Self>,
        fleet: &Fleet,
        caller: &Caller,
        name: &str,
        arguments: &Arguments,
    ) -> Result<Answer> {
        let landing = tools::find(name).map_or(Landing::AsBefore, |tool| tool.landing(arguments, caller));
        let child = self.open_child(fleet, caller, landing).await?;
        let mut answer = interruptible(self, caller, child.honour(caller, name, arguments.clone())).await?;
        // A tool that forge-mcp does not list has no `sessionId`, so it can only be the default session's.
        if self.record().kind == Kind::Default {
            answer.offered_tools = child.tools().await.ok();
        }
        Ok(answer)
    }

    /// The child's `browser_close` closes every tab. Ours closes the current one, and the child goes with the last.
    async fn close_tab_of_child(self: &Arc<Self>, fleet: &Fleet, caller: &Caller) -> Result<Answer> {
        let is_default = self.record().kind == Kind::Default;
        if is_default {
            self.reset();
        }
        let child = self.open_child(fleet, caller, Landing::Blank).await?;
        if child.storage == Storage::Attached || child.read(false).await.forge.tabs.list.len() > 1 {
            return interruptible(self, caller, child.answer(caller, "browser_tabs", json!({ "action": "close" })))
                .await;
        }
        if is_default {
            self.wipe().await?;
        } else {
            let _lifecycle = self.lifecycle.lock().await;
            self.put_away_locked(None).await?;
            if let Some(mut saved) = self.read_state().await? {
                saved.forge.tabs = Default::default();
                self.write_state(saved).await?;
            }
        }
        let mut answer = Answer::result(Line::own("No open tabs. Navigate to a URL to create one."));
        if caller.config().codegen != Language::None {
            let code = vec![Line::own("await page.close()")];
            answer.sections.push(Section::fenced(Title::Code, fence(caller.config().codegen), code));
        }
        Ok(answer)
    }
}

impl Child {
    pub(super) async fn answer(&self, caller: &Caller, tool: &str, arguments: Value) -> Result<Answer> {
        let filename = arguments["filename"].as_str().map(str::to_owned);
        let result = self.call(tool, arguments, call_limit(&caller.config().timeouts)).await;
        self.call_ended.notify_one();
        let result = match result {
            Ok(result) if result["isError"] != true || !self.is_lost() => result,
            Ok(_) | Err(Failure::Gone) => return Err(browser_driver::Error::Disconnected.into()),
            Err(Failure::Thrown(text)) => return Err(Error::Refused(text)),
            Err(Failure::TimedOut(limit)) => {
                self.process.kill();
                return Err(Error::Interrupted(format!("The child was ended after {}ms", limit.as_millis())));
            }
        };
        let call = ChildCall { caller: caller.clone(), tool: tool.to_owned(), filename, child_started: self.started };
        off_thread(move || call.read(&result)).await
    }
}

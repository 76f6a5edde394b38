//! What wraps every page call: the session's queue, healing, the one retry, and the notes.

use std::sync::Arc;

use forge_primitives::{Arguments, PageId, is_repeatable};
use tokio::sync::SemaphorePermit;

use crate::{
    Error, Fleet,
    answer::Answer,
    caller::{Caller, check_address, check_url},
    error::Result,
    handoff::own_page,
    session::{Kind, Landing, Session},
    tools::{self, Context, Tool},
};

const MAX_QUEUED_CALLS: usize = 100;

/// A session's turn. Its end may free a desk.
pub(crate) struct Turn<'a> {
    fleet: &'a Fleet,
    _permit: SemaphorePermit<'a>,
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.fleet.desks().changed.notify_waiters();
    }
}

impl Fleet {
    pub(crate) async fn take_turn<'a>(&'a self, session: &'a Session, caller: &Caller) -> Result<Turn<'a>> {
        if session.state().queued >= MAX_QUEUED_CALLS {
            return Err(Error::Refused(format!(
                "The {} already has {MAX_QUEUED_CALLS} calls waiting.",
                session.label()
            )));
        }
        session.state().queued += 1;
        let permit = caller.cancelled.run_until_cancelled(session.turn.acquire()).await;
        session.state().queued -= 1;
        Ok(Turn { fleet: self, _permit: permit.and_then(Result::ok).ok_or(Error::Cancelled)? })
    }

    pub(crate) async fn run_tool(
        &self,
        session: &Arc<Session>,
        caller: &Caller,
        name: &str,
        arguments: Arguments,
    ) -> Result<Answer> {
        if matches!(name, "browser_navigate" | "browser_tabs") {
            arguments.get("url").and_then(|url| url.as_str()).map(check_address).transpose()?;
        }
        let _turn = self.take_turn(session, caller).await?;
        session.follow_callers_engine(caller).await?;
        if session.uses_child() {
            return Ok(conclude(session, caller, session.run_in_child(self, caller, name, arguments).await));
        }
        let (name, arguments) = tools::webmcp::route(name, arguments);
        let tool = tools::find(name).ok_or_else(|| Error::Refused(format!("Tool \"{name}\" not found")))?;
        let closes_default = name == "browser_close" && session.record().kind == Kind::Default;
        if closes_default && caller.config().shared_browser_context {
            return Err(Error::refused("The browser context is shared between clients and cannot be closed."));
        }
        if closes_default {
            session.reset();
        }
        let mut outcome = self.attempt(session, caller, tool, arguments.clone()).await;
        if is_repeatable(name) && outcome.as_ref().is_err_and(Error::is_crash) {
            outcome = self.attempt(session, caller, tool, arguments).await;
        }
        // With its last tab a default session gives up its desk, and an isolated one its state, as upstream's does.
        if closes_default && session.live().is_some_and(|live| live.pages().is_empty()) {
            session.wipe().await?;
        }
        Ok(conclude(session, caller, outcome))
    }

    async fn attempt(
        &self,
        session: &Arc<Session>,
        caller: &Caller,
        tool: &Tool,
        arguments: Arguments,
    ) -> Result<Answer> {
        let live = session.open(self, caller, tool.landing(&arguments, caller)).await?;
        let answer = tool.run(Context::new(self, session, &live, caller), arguments);
        let answer = interruptible(session, caller, answer).await;
        if live.host.browser.is_closed() && !matches!(answer, Err(Error::Interrupted(_) | Error::Cancelled)) {
            return Err(browser_driver::Error::Disconnected.into());
        }
        if answer.is_ok() {
            session.catch_up(&live).await;
        }
        answer
    }

    pub(crate) async fn run_hand_off(
        &self,
        session: &Arc<Session>,
        caller: &Caller,
        reason: String,
        tab: PageId,
    ) -> Result<Answer> {
        if session.uses_child() {
            return Err(Error::refused(
                "A hand-off needs the native engine, and this session is on the playwright engine.",
            ));
        }
        own_page(session, &tab)?;
        let _turn = self.take_turn(session, caller).await?;
        let outcome = match interruptible(session, caller, self.hand_off(session, caller, reason, tab)).await {
            Err(Error::Interrupted(_)) => {
                Err(Error::refused("The hand-off was abandoned: its session closed before the person answered."))
            }
            outcome => outcome,
        };
        Ok(conclude(session, caller, outcome))
    }

    /// Opens a session in its turn, and goes to `url` if one is given.
    pub(crate) async fn resume(&self, session: &Arc<Session>, caller: &Caller, url: Option<String>) -> Result<()> {
        let _turn = self.take_turn(session, caller).await?;
        session.follow_callers_engine(caller).await?;
        if session.uses_child() {
            return session.resume_child(self, caller, url).await;
        }
        let url = url.map(|url| check_url(&url, &caller.files)).transpose()?;
        let live = session.open(self, caller, if url.is_some() { Landing::Blank } else { Landing::AsBefore }).await?;
        let outcome = match url {
            Some(url) => interruptible(session, caller, Context::new(self, session, &live, caller).go_to(&url)).await,
            None => Ok(()),
        };
        session.touch(outcome.is_ok());
        outcome
    }
}

pub(crate) async fn interruptible<T>(
    session: &Session,
    caller: &Caller,
    work: impl Future<Output = Result<T>>,
) -> Result<T> {
    let interruption = session.interruption();
    tokio::select! {
        biased;
        () = interruption.cancelled() => Err(Error::Interrupted("The session was closed".into())),
        () = caller.cancelled.cancelled() => Err(Error::Cancelled),
        outcome = work => outcome,
    }
}

/// Words a failure, and adds what the session has to tell.
fn conclude(session: &Session, caller: &Caller, outcome: Result<Answer>) -> Answer {
    session.touch(outcome.is_ok());
    let cancelled = caller.cancelled.is_cancelled();
    let mut answer = outcome.unwrap_or_else(|error| Answer::error(error.once_concluded().for_agent()));
    if let Some(live) = session.live().filter(|_| cancelled) {
        // The next changes must not build on a snapshot that nobody has read.
        live.tabs().0.iter().for_each(|tab| tab.log.lock().seen = None);
    }
    // Nobody reads the answer to a cancelled call, so its notes wait for the next.
    answer.add_notes(if cancelled { Vec::new() } else { session.take_notes() });
    answer
}

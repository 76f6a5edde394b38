//! The `browser` family. What wraps every page call: the session's queue, healing, the one retry, and the notes.

use std::sync::Arc;

use forge_primitives::{
    Arguments,
    catalogue::{Group, ToolId},
};
use futures_util::TryFutureExt;

use super::entries::{self, CallEntry};
use crate::{
    Error,
    answer::{Answer, Line, Section, Title},
    caller::{Caller, check_url},
    config::EngineName,
    engine::{Effect, Landing},
    error::Result,
    handoff::Links,
    session::{Opened, Session, Sessions},
    store::Kind,
    tools::{self, Call, Origin},
};

#[derive(Clone, Copy)]
pub(crate) struct BrowserFamily<'a> {
    pub sessions: &'a Sessions,
    pub links: &'a Links,
    pub caller: &'a Caller,
}

impl<'a> BrowserFamily<'a> {
    /// A call of the tool with this name, on the engine that the session will have for this caller.
    pub fn call(self, session: &'a Session, name: &'a str) -> Result<Call<'a>> {
        let tool = tools::definition(name, session.engine_for(self.caller))?;
        Ok(Call { name, ..Call::new(session, self.caller, tool) })
    }

    /// A call that the fleet makes by itself.
    pub fn call_of(self, session: &'a Session, tool: ToolId) -> Call<'a> {
        Call::new(session, self.caller, tool.tool())
    }

    pub async fn run_tool(self, session: &'a Arc<Session>, name: &'a str, arguments: Arguments) -> Result<Answer> {
        let call = self.call(session, name)?;
        self.check(call, &arguments)?;
        let turn = self.sessions.take_turn(session, self.caller).await?;
        if !call.tool.only_looks()
            && let Err(refusal) = turn.brake.may_act(self.caller).await
        {
            entries::note_refusal(session, self.caller, name, &refusal);
            return Ok(self.conclude(session, Err(refusal)));
        }
        let outcome = match self.run_in_turn(session, call, arguments).await {
            Err(Error::InputLost) => Ok(self.show_page_that_lost_input(session).await),
            outcome => outcome,
        };
        Ok(self.conclude(session, outcome))
    }

    /// Refuses what can be told to be wrong before the call has its turn.
    pub(super) fn check(self, call: Call<'_>, arguments: &Arguments) -> Result<()> {
        let session = call.session;
        session.retained.trail.hide_typed(call.tool, call.name, arguments);
        if call.tool.is_in(Group::Lean) && !self.caller.config().lean && call.origin == Origin::Agent {
            return Err(Error::Refused(format!("{} needs --lean.", call.name)));
        }
        tools::check_call(call.tool, arguments, self.caller)?;
        tools::check_policies(call.tool, arguments, &session.policies(self.caller), self.caller)?;
        if session.engine_for(self.caller) != EngineName::Native {
            if call.tool.is_in(Group::Debug) {
                return Err(Error::Refused(format!("{} needs the native engine.", call.name)));
            }
            tools::refuse_stored_secrets(call.tool, arguments, self.caller)?;
        }
        if call.tool.closes_tab && session.kind() == Kind::Default && self.caller.config().shared_browser_context {
            return Err(Error::refused("The browser context is shared between clients and cannot be closed."));
        }
        Ok(())
    }

    pub(super) async fn run_in_turn(
        self,
        session: &Arc<Session>,
        call: Call<'_>,
        arguments: Arguments,
    ) -> Result<Answer> {
        // A default session may have been narrowed while the call waited for its turn.
        tools::check_policies(call.tool, &arguments, &session.policies(self.caller), self.caller)
            .inspect_err(|error| entries::note_refusal(session, self.caller, call.name, error))?;
        let closes_default = call.tool.closes_tab && session.kind() == Kind::Default;
        if closes_default {
            session.reset();
        }
        let entry = CallEntry::begin(call, &arguments);
        let outcome = entries::around(entry, Box::pin(self.run_with_retry(session, call, arguments))).await;
        if call.tool.closes_tab && session.engine().is_some_and(|engine| engine.describe().is_spent) {
            if closes_default {
                self.sessions.wipe(session).await?
            } else {
                self.sessions.suspend(session, None).await?
            }
        }
        outcome
    }

    /// Runs a call that gets no entry in the activity record, unless its caller makes one.
    pub(super) async fn run_with_retry(
        self,
        session: &Arc<Session>,
        call: Call<'_>,
        arguments: Arguments,
    ) -> Result<Answer> {
        if !call.tool.is_repeatable || call.origin != Origin::Agent {
            return self.attempt(session, call, arguments).await;
        }
        match self.attempt(session, call, arguments.clone()).await {
            Err(error) if error.is_crash() => self.attempt(session, call, arguments).await,
            outcome => outcome,
        }
    }

    pub(super) async fn open(self, session: &Arc<Session>, landing: Landing) -> Result<Opened> {
        if self.caller.keeps_requests {
            session.retained.requests.keep_bodies();
        }
        // Each future that awaits this one would otherwise be as large, and an embedder's stack may be small.
        Box::pin(self.sessions.open(session, self.caller, landing)).await
    }

    async fn attempt(self, session: &Arc<Session>, call: Call<'_>, arguments: Arguments) -> Result<Answer> {
        let opened = self.open(session, tools::landing(call.tool, &arguments, self.caller)).await?;
        let effect = tools::effect(call.tool, &arguments, self.caller);
        opened.run(self.caller, effect, Box::pin(tools::run(opened.engine(), call, arguments))).await
    }

    /// The page's snapshot, in the caller's turn.
    pub async fn snapshot(self, session: &'a Arc<Session>) -> Result<Answer> {
        self.run_with_retry(session, self.call_of(session, ToolId::Snapshot), Arguments::new()).await
    }

    async fn show_page_that_lost_input(self, session: &'a Arc<Session>) -> Answer {
        // The refusal stands even if the page cannot be shown.
        let mut answer = self.snapshot(session).await.unwrap_or_default();
        answer.sections.retain(|section| section.title != Title::Error);
        answer.sections.insert(0, Section::new(Title::Error, vec![Line::own(Error::InputLost.for_agent())]));
        answer.is_error = true;
        answer
    }

    /// Opens a session in its turn, and goes to `url` if one is given.
    pub async fn resume(self, session: &'a Arc<Session>, url: Option<String>) -> Result<()> {
        let url = url.map(|url| check_url(&url, &self.caller.files)).transpose()?;
        url.iter().try_for_each(|url| session.policies(self.caller).check_scheme(url))?;
        let turn = self.sessions.take_turn(session, self.caller).await?;
        if url.is_some() {
            turn.brake.may_act(self.caller).await?;
        }
        let landing = if url.is_some() { Landing::Blank } else { Landing::AsBefore };
        let opened = self.open(session, landing).await?;
        let outcome = match url {
            Some(url) => {
                let call = self.call_of(session, ToolId::Navigate);
                let entry = CallEntry::begin(call, &Arguments::from_iter([("url".to_owned(), url.as_str().into())]));
                session.retained.requests.begin_call();
                let going = opened.run(self.caller, Effect::Leaves, tools::go_to(opened.engine(), call, &url));
                entries::around(entry, going.map_ok(|()| Answer::default())).await.map(drop)
            }
            None => Ok(()),
        };
        session.touch(outcome.is_ok());
        outcome
    }

    /// `browser_end_host`.
    pub async fn end_host(self, session: &Arc<Session>) -> Result<Answer> {
        if let Some(refusal) = self.caller.slot.refuse_unless_lead("end the host") {
            return Err(Error::Refused(refusal));
        }
        let Some(affected) = self.sessions.end_host(session, self.caller).await? else {
            return Ok(Answer::result("No host was running for this profile."));
        };
        let count = affected.len();
        let mut answer = Answer::result(format!(
            "The host has ended. Sessions affected: {count}. Each comes back on its next call."
        ));
        let lines = affected.into_iter().map(|(session, outcome)| match outcome {
            Ok(()) => format!("- {}", session.label()),
            Err(error) => format!("- {} (kept in memory only: {error})", session.label()),
        });
        answer.add(Title::Result, lines);
        Ok(answer)
    }

    /// Words a failure, and adds what the session has to tell.
    pub(super) fn conclude(self, session: &Session, outcome: Result<Answer>) -> Answer {
        session.touch(outcome.is_ok());
        let mut answer = outcome.unwrap_or_else(|error| Answer::error(error.once_concluded().for_agent()));
        if self.caller.cancelled.is_cancelled() {
            // Nobody reads this answer, so its notes wait for the next.
            session.engine().inspect(|engine| engine.forget_shown());
        } else {
            answer.add_notes(session.take_notes());
        }
        answer
    }
}

//! Where a session stands. The phase owns what is running, and the status that users see is derived from it.

use std::{sync::Arc, time::Duration};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;

use crate::{
    caller::Caller,
    config::BrowserConfig,
    desks::DeskPermit,
    engine::{Engine, Health, Revision},
};

/// After this many crashes or failed launches with no successful call between them, a session is broken.
pub(super) const MAX_FAILURES: u32 = 5;

/// Where a session stands, as users see it.
#[derive(Clone, Copy, Debug, Deserialize, Eq, Hash, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// Never opened yet.
    Idle,
    /// Being opened.
    Launching,
    /// Live.
    Ready,
    /// The session's browser or page died. The next call restores it.
    Recovering,
    /// Being saved and closed.
    Closing,
    /// Saved. It reopens on its next use.
    Closed,
    /// The session failed to open. Its next use retries.
    Error,
    /// The session kept failing, and refuses calls until it is restarted.
    Broken,
    /// Another program holds its profile, which its next use checks again.
    ProfileLocked,
}

impl std::fmt::Display for Status {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(out)
    }
}

/// Why a session has no engine.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(super) enum Inactive {
    New,
    Closed,
    Lost,
    Failed,
    ProfileLocked,
    Broken,
    /// The session has been discarded, and never opens again.
    Ended,
}

enum Phase {
    Inactive(Inactive),
    Opening { heals: bool },
    Open(Arc<Running>, DeskPermit),
    Closing,
}

/// An engine, with what the lifecycle knows of it.
pub(super) struct Running {
    pub engine: Arc<dyn Engine>,
    /// The settings that it was started with.
    pub config: BrowserConfig,
    /// Fires when the session is closed under a call.
    pub interrupted: CancellationToken,
    /// The revision that the session's file holds.
    pub written: Mutex<Option<Revision>>,
    idle_timeout: Mutex<Option<Duration>>,
}

impl Running {
    pub fn new(engine: Arc<dyn Engine>, config: BrowserConfig) -> Self {
        let interrupted = CancellationToken::new();
        Self { engine, config, interrupted, written: Mutex::default(), idle_timeout: Mutex::default() }
    }

    /// Takes on the settings of the caller whose call is about to run.
    pub async fn serve(&self, caller: &Caller) {
        *self.idle_timeout.lock() = caller.idle_timeout(self.config.is_headless());
        self.engine.serve(caller).await;
    }

    pub fn idle_timeout(&self) -> Option<Duration> {
        *self.idle_timeout.lock()
    }
}

pub(super) struct Lifecycle {
    gate: tokio::sync::Mutex<()>,
    state: Mutex<State>,
}

struct State {
    phase: Phase,
    /// Why the session was last closed, which its next answer reports.
    closed_reason: Option<String>,
    /// Crashes and failed launches since its last successful call.
    failures: u32,
    last_error: Option<String>,
    /// Fires when somebody asks to close it, so that an opening stops waiting for a desk.
    close_requested: CancellationToken,
    /// The session does not open until this token fires, because its host is being ended.
    hold: Option<CancellationToken>,
}

/// The right to open, close or write a session, which one task has at a time. Only it can change the phase.
pub(super) struct Gate<'a> {
    state: &'a Mutex<State>,
    _guard: tokio::sync::MutexGuard<'a, ()>,
}

impl Lifecycle {
    pub fn new(inactive: Inactive, closed_reason: Option<String>) -> Self {
        let state = State {
            phase: Phase::Inactive(inactive),
            closed_reason,
            failures: 0,
            last_error: None,
            close_requested: CancellationToken::new(),
            hold: None,
        };
        Self { gate: Default::default(), state: Mutex::new(state) }
    }

    pub async fn gate(&self) -> Gate<'_> {
        Gate { state: &self.state, _guard: self.gate.lock().await }
    }

    /// The gate, for closing. An opening that holds it while it waits for a desk gives up.
    pub async fn gate_to_close(&self) -> Gate<'_> {
        std::mem::take(&mut self.state.lock().close_requested).cancel();
        self.gate().await
    }

    pub fn close_requested(&self) -> CancellationToken {
        self.state.lock().close_requested.clone()
    }

    pub fn running(&self) -> Option<Arc<Running>> {
        running_in(&self.state)
    }

    pub fn is_running(&self, running: &Arc<Running>) -> bool {
        self.running().is_some_and(|current| Arc::ptr_eq(&current, running))
    }

    pub fn status(&self) -> Status {
        let running = match &self.state.lock().phase {
            Phase::Inactive(Inactive::New) => return Status::Idle,
            Phase::Inactive(Inactive::Closed | Inactive::Ended) => return Status::Closed,
            Phase::Inactive(Inactive::Lost) | Phase::Opening { heals: true } => return Status::Recovering,
            Phase::Inactive(Inactive::Failed) => return Status::Error,
            Phase::Inactive(Inactive::ProfileLocked) => return Status::ProfileLocked,
            Phase::Inactive(Inactive::Broken) => return Status::Broken,
            Phase::Opening { heals: false } => return Status::Launching,
            Phase::Closing => return Status::Closing,
            Phase::Open(running, _) => running.clone(),
        };
        if running.engine.health() == Health::Sound { Status::Ready } else { Status::Recovering }
    }

    pub fn last_error(&self) -> Option<String> {
        self.state.lock().last_error.clone()
    }

    pub fn forget_failures(&self) {
        self.state.lock().failures = 0;
    }

    /// A broken session has no engine and none is starting, so this needs no gate.
    pub fn reset(&self) {
        let mut state = self.state.lock();
        state.failures = 0;
        if matches!(state.phase, Phase::Inactive(Inactive::Broken)) {
            state.phase = Phase::Inactive(Inactive::Closed);
        }
    }
}

fn running_in(state: &Mutex<State>) -> Option<Arc<Running>> {
    match &state.lock().phase {
        Phase::Open(running, _) => Some(running.clone()),
        _ => None,
    }
}

impl Gate<'_> {
    pub fn running(&self) -> Option<Arc<Running>> {
        running_in(self.state)
    }

    pub fn inactive(&self) -> Option<Inactive> {
        match self.state.lock().phase {
            Phase::Inactive(inactive) => Some(inactive),
            _ => None,
        }
    }

    pub fn begin_opening(&self) {
        self.enter(Phase::Opening { heals: self.inactive() == Some(Inactive::Lost) });
    }

    pub fn finish_opening(&self, running: Arc<Running>, desk: DeskPermit) {
        self.enter(Phase::Open(running, desk));
        self.state.lock().last_error = None;
    }

    /// Takes what is running out of the session. The caller closes the engine, and then drops the desk.
    pub fn begin_closing(&self) -> Option<(Arc<Running>, DeskPermit)> {
        self.running()?;
        match self.enter(Phase::Closing) {
            Phase::Open(running, desk) => Some((running, desk)),
            _ => None,
        }
    }

    pub fn become_inactive(&self, inactive: Inactive) {
        self.enter(Phase::Inactive(inactive));
    }

    /// Gives the phase that it leaves. An illegal move is a bug, and fails the call that made it.
    fn enter(&self, next: Phase) -> Phase {
        let mut state = self.state.lock();
        let is_legal = match (&state.phase, &next) {
            (Phase::Inactive(Inactive::Ended), _) => false,
            (Phase::Inactive(_), Phase::Opening { .. } | Phase::Inactive(_)) => true,
            (Phase::Opening { .. }, Phase::Open(..) | Phase::Inactive(_)) => true,
            (Phase::Open(..), Phase::Closing) | (Phase::Closing, Phase::Inactive(_)) => true,
            _ => false,
        };
        assert!(is_legal, "a session made an illegal move in its lifecycle");
        std::mem::replace(&mut state.phase, next)
    }

    pub fn failures(&self) -> u32 {
        self.state.lock().failures
    }

    pub fn count_failure(&self) {
        self.state.lock().failures += 1;
    }

    pub fn set_last_error(&self, cause: String) {
        self.state.lock().last_error = Some(cause);
    }

    /// Gives the reason that it had.
    pub fn replace_closed_reason(&self, reason: Option<String>) -> Option<String> {
        std::mem::replace(&mut self.state.lock().closed_reason, reason)
    }

    pub fn hold_until(&self, released: CancellationToken) {
        self.state.lock().hold = Some(released);
    }

    /// What has to fire before the session may open.
    pub fn hold(&self) -> Option<CancellationToken> {
        self.state.lock().hold.clone().filter(|released| !released.is_cancelled())
    }
}

impl Drop for Gate<'_> {
    /// Only a panic leaves the gate halfway through a move. The next call then starts afresh.
    fn drop(&mut self) {
        let mut state = self.state.lock();
        if matches!(state.phase, Phase::Opening { .. } | Phase::Closing) {
            state.phase = Phase::Inactive(Inactive::Failed);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    #[should_panic(expected = "illegal move")]
    async fn a_discarded_session_cannot_begin_to_open() {
        Lifecycle::new(Inactive::Ended, None).gate().await.begin_opening();
    }
}

//! A session that is open for a call, and what surrounds the call's work on its engine.

use std::{sync::Arc, time::Duration};

use super::{Session, checkpoints, phase::Running};
use crate::{
    Error,
    caller::Caller,
    engine::{Admission, Effect, Engine, Health, Loss},
    error::Result,
};

const CATCH_UP_LIMIT: Duration = Duration::from_secs(10);

pub(crate) struct Opened {
    pub(super) session: Arc<Session>,
    pub(super) running: Arc<Running>,
}

impl Opened {
    /// The session as it is, if it is live. Nothing is healed.
    pub fn now(session: &Arc<Session>) -> Option<Self> {
        Some(Self { session: session.clone(), running: session.lifecycle.running()? })
    }

    pub fn engine(&self) -> &dyn Engine {
        &*self.running.engine
    }

    /// Does `work`, unless it would act on a tab that lost its input. It stops if the session closes or the caller
    /// cancels. A success is given only once what it did to the login and the tabs would survive a crash.
    pub async fn run<T>(&self, caller: &Caller, effect: Effect, work: impl Future<Output = Result<T>>) -> Result<T> {
        let admitted = async {
            match self.engine().admit(effect).await {
                Admission::Granted => work.await,
                Admission::InputLost => Err(Error::InputLost),
            }
        };
        let outcome = self.interruptible(caller, admitted).await?;
        // A failed call may have done part of its work.
        let is_saved = self.catch_up(effect).await;
        if outcome.is_err() || !is_saved {
            // A frozen browser looks like a page that hangs.
            self.interruptible(caller, self.engine().probe()).await?;
        }
        match self.engine().health() {
            _ if self.running.interrupted.is_cancelled() && !is_saved => Err(closed()),
            Health::Lost(Loss::Frozen) => Err(Error::Frozen),
            Health::Lost(_) if !self.running.interrupted.is_cancelled() => {
                Err(browser_driver::Error::Disconnected.into())
            }
            _ if is_saved => outcome,
            _ => {
                self.session
                    .note("The session's latest changes could not be read yet. A crash would lose them.".into());
                outcome
            }
        }
    }

    async fn interruptible<T>(&self, caller: &Caller, work: impl Future<Output = T>) -> Result<T> {
        tokio::select! {
            biased;
            () = self.running.interrupted.cancelled() => Err(closed()),
            () = caller.cancelled.cancelled() => Err(Error::Cancelled),
            outcome = work => Ok(outcome),
        }
    }

    /// Tells whether it finished.
    async fn catch_up(&self, effect: Effect) -> bool {
        let session = self.session.clone();
        let running = self.running.clone();
        // A task of its own, so that giving up on it does not cut a write in half.
        let checkpoint = tokio::spawn(async move {
            let read = running.engine.catch_up(effect).await;
            if checkpoints::is_urgent(&session, &running) {
                checkpoints::write_changes(&session, &running).await;
            }
            read
        });
        matches!(tokio::time::timeout(CATCH_UP_LIMIT, checkpoint).await, Ok(Ok(Ok(()))))
    }
}

fn closed() -> Error {
    Error::Interrupted("The session was closed".into())
}

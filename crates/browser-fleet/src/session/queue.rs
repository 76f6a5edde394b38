//! A session's queue of page calls: one at a time, in order.

use std::sync::atomic::{AtomicUsize, Ordering};

use tokio::sync::{Notify, Semaphore, SemaphorePermit};

use crate::{Error, caller::Caller, error::Result};

const MAX_WAITING: usize = 100;

pub(super) struct Queue {
    turn: Semaphore,
    waiting: AtomicUsize,
}

/// The right to run a page call.
pub(crate) struct Turn<'a> {
    _permit: SemaphorePermit<'a>,
    ended: &'a Notify,
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.ended.notify_waiters();
    }
}

impl Default for Queue {
    fn default() -> Self {
        Self { turn: Semaphore::new(1), waiting: AtomicUsize::new(0) }
    }
}

impl Queue {
    /// Waits for the caller's turn. `ended` is signalled when that is over.
    pub async fn take_turn<'a>(&'a self, caller: &Caller, ended: &'a Notify) -> Result<Turn<'a>> {
        if self.waiting() >= MAX_WAITING {
            return Err(Error::Refused(format!("The session already has {MAX_WAITING} calls waiting.")));
        }
        self.waiting.fetch_add(1, Ordering::Relaxed);
        let permit = caller.cancelled.run_until_cancelled(self.turn.acquire()).await;
        self.waiting.fetch_sub(1, Ordering::Relaxed);
        Ok(Turn { _permit: permit.and_then(Result::ok).ok_or(Error::Cancelled)?, ended })
    }

    /// The turn, if nobody has it or waits for it.
    pub fn try_turn(&self) -> Option<SemaphorePermit<'_>> {
        self.turn.try_acquire().ok()
    }

    pub fn waiting(&self) -> usize {
        self.waiting.load(Ordering::Relaxed)
    }

    pub fn is_busy(&self) -> bool {
        self.turn.available_permits() == 0
    }
}

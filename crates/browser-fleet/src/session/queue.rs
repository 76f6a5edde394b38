//! A session's queue of page calls: one at a time, in order.

use std::sync::atomic::{AtomicUsize, Ordering};

use tokio::sync::{Notify, Semaphore, SemaphorePermit};

use crate::{Error, caller::Caller, error::Result, handoff::Attendance};

const MAX_WAITING: usize = 100;

pub(super) struct Queue {
    turn: Semaphore,
    waiting: AtomicUsize,
}

/// The right to run a page call.
pub(crate) struct Turn<'a> {
    _permit: SemaphorePermit<'a>,
    ended: &'a Notify,
    pub brake: Brake<'a>,
}

/// Holds a call's steps while a person has the session.
#[derive(Clone, Copy)]
pub(crate) struct Brake<'a> {
    attendance: &'a Attendance,
    known_takeovers: u64,
}

/// Counts a call among the waiting ones, until it is dropped.
struct Waiting<'a>(&'a AtomicUsize);

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Ordering::Relaxed);
    }
}

impl<'a> Brake<'a> {
    /// For a call that knows what the agent knows now.
    pub fn new(attendance: &'a Attendance) -> Self {
        Self { attendance, known_takeovers: attendance.known_takeovers() }
    }

    /// Comes before each step that acts. It waits out a pause, and refuses the step if a person took over meanwhile.
    pub async fn may_act(&self, caller: &Caller) -> Result<()> {
        caller.cancelled.run_until_cancelled(self.attendance.admit(async {})).await.ok_or(Error::Cancelled)??;
        self.attendance.check_informed(self.known_takeovers)
    }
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
    /// Waits for the caller's turn, and until no person has the session. `ended` is signalled when the turn is over.
    pub async fn take_turn<'a>(
        &'a self,
        caller: &Caller,
        attendance: &'a Attendance,
        ended: &'a Notify,
    ) -> Result<Turn<'a>> {
        if self.waiting() >= MAX_WAITING {
            return Err(Error::Refused(format!("The session already has {MAX_WAITING} calls waiting.")));
        }
        self.waiting.fetch_add(1, Ordering::Relaxed);
        let _waiting = Waiting(&self.waiting);
        let brake = Brake::new(attendance);
        let permit = caller.cancelled.run_until_cancelled(attendance.admit(self.turn.acquire())).await;
        let permit = permit.transpose()?.and_then(Result::ok).ok_or(Error::Cancelled)?;
        Ok(Turn { _permit: permit, ended, brake })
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

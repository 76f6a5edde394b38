//! State that a task can wait on until its tab ends.

use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};
use tokio::sync::Notify;

use crate::{Error, Result};

/// Wakes the tasks that wait on any state of one tab.
pub(super) struct Signal {
    /// Why the tab can no longer be used.
    pub end: Mutex<Option<Error>>,
    pub changed: Notify,
    /// Fires when the group's request log changes without an event of this tab.
    pub log_changed: Arc<Notify>,
}

impl Signal {
    pub async fn until<T>(&self, mut condition: impl FnMut() -> Option<T>) -> Result<T> {
        let end = loop {
            let changed = self.changed.notified();
            let log_changed = self.log_changed.notified();
            if let Some(end) = self.end.lock().clone() {
                break end;
            }
            if let Some(value) = condition() {
                return Ok(value);
            }
            tokio::select! {
                () = changed => {}
                () = log_changed => {}
            }
        };
        // All sessions share a thread. A loop that overlooks the end must still yield, to them and to its own deadline.
        tokio::task::coop::consume_budget().await;
        Err(end)
    }
}

/// The state of one part of a tab. All parts share one signal, so a condition may read other parts too.
pub(crate) struct Watched<S> {
    pub(super) state: Mutex<S>,
    pub(super) signal: Arc<Signal>,
}

impl<S> Watched<S> {
    /// Locks the state. Changes made through the guard wake nobody.
    pub fn lock(&self) -> MutexGuard<'_, S> {
        self.state.lock()
    }

    /// Changes the state, and wakes the tab's waiting tasks.
    pub fn update<T>(&self, change: impl FnOnce(&mut S) -> T) -> T {
        let result = change(&mut self.lock());
        self.signal.changed.notify_waiters();
        result
    }

    /// Waits until `condition` returns a value, or the tab ends. The caller sets the timeout.
    pub async fn until<T>(&self, mut condition: impl FnMut(&mut S) -> Option<T>) -> Result<T> {
        self.signal.until(|| condition(&mut self.lock())).await
    }
}

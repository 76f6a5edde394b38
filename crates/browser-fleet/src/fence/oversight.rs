//! What a fenced session keeps from one browser to the next.

use std::{collections::HashSet, path::PathBuf, sync::Arc};

use parking_lot::Mutex;

use super::audit::{AuditLog, Event};
use crate::handoff::{Ending, Request};

const MAX_APPROVED: usize = 1000;

/// A cheap handle to a session's approvals and its audit log.
#[derive(Clone, Default)]
pub(crate) struct Oversight(Arc<Mutex<Own>>);

#[derive(Default)]
struct Own {
    waiting: Vec<Request>,
    shared: Arc<Mutex<Shared>>,
}

/// What the forks that run a flow's rows have in common with their source.
#[derive(Default)]
struct Shared {
    log: AuditLog,
    /// The method and the address, without its query, of the writes whose like a person has approved.
    approved: HashSet<String>,
}

impl Oversight {
    fn shared(&self) -> Arc<Mutex<Shared>> {
        self.0.lock().shared.clone()
    }

    /// Has it use the log and the standing approvals of another session.
    pub fn work_for(&self, source: &Self) {
        self.0.lock().shared = source.shared();
    }

    /// The file is made with its first entry.
    pub fn keep_log_in(&self, path: PathBuf) {
        self.shared().lock().log.path = Some(path);
    }

    pub fn log_file(&self) -> Option<PathBuf> {
        self.shared().lock().log.path.clone()
    }

    pub fn log(&self, slot: &str, event: Event<'_>) {
        self.shared().lock().log.add(slot, event);
    }

    /// The writes that wait for a person, oldest first.
    pub fn waiting(&self) -> Vec<Request> {
        let waiting = &mut self.0.lock().waiting;
        waiting.retain(Request::is_open);
        waiting.clone()
    }

    pub(super) fn add_waiting(&self, request: Request) {
        self.0.lock().waiting.push(request);
    }

    pub fn abandon_waiting(&self) {
        // Only one that has just been answered is refused this.
        self.waiting().iter().for_each(|request| drop(request.end(Ending::Abandoned)));
    }

    pub(super) fn is_approved(&self, like: &str) -> bool {
        self.shared().lock().approved.contains(like)
    }

    pub(super) fn approve(&self, like: String) {
        let shared = self.shared();
        let approved = &mut shared.lock().approved;
        approved.extend((approved.len() < MAX_APPROVED).then_some(like));
    }

    pub fn forget_approved(&self) {
        let shared = self.shared();
        // A fork's end must not take its source's approvals along. This and the session's own handle are two.
        if Arc::strong_count(&shared) <= 2 {
            shared.lock().approved.clear();
        }
    }
}

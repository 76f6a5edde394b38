//! A fenced session's approvals and audit log, which outlast its browser.

use std::{collections::HashSet, path::PathBuf, sync::Arc};

use futures_util::future::OptionFuture;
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
    /// The writes that a person answered with `always`, each as its method and its URL without the query.
    approved: HashSet<String>,
}

impl Oversight {
    fn shared(&self) -> Arc<Mutex<Shared>> {
        self.0.lock().shared.clone()
    }

    /// Makes this session share the audit log and the standing approvals of `source`.
    pub fn work_for(&self, source: &Self) {
        self.0.lock().shared = source.shared();
    }

    /// Sets the path of the audit log. The file is created with its first entry.
    pub fn keep_log_in(&self, path: PathBuf) {
        self.shared().lock().log.path = Some(path);
    }

    pub fn log_file(&self) -> Option<PathBuf> {
        self.shared().lock().log.path.clone()
    }

    pub fn log(&self, slot: &str, event: Event<'_>) {
        self.shared().lock().log.add(slot, event);
    }

    /// Waits until all that has been logged is in the file.
    pub async fn flush_log(&self) {
        let writing = self.shared().lock().log.start_writing();
        OptionFuture::from(writing).await;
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
        // Ending fails only for a request that has just been answered.
        self.waiting().iter().for_each(|request| drop(request.end(Ending::Abandoned)));
    }

    pub(super) fn is_approved(&self, endpoint: &str) -> bool {
        self.shared().lock().approved.contains(endpoint)
    }

    pub(super) fn approve(&self, endpoint: String) {
        let shared = self.shared();
        let approved = &mut shared.lock().approved;
        approved.extend((approved.len() < MAX_APPROVED).then_some(endpoint));
    }

    pub fn forget_approved(&self) {
        let shared = self.shared();
        // A fork that ends must not clear its source's approvals. With no fork, the only handles are ours and `shared`.
        if Arc::strong_count(&shared) <= 2 {
            shared.lock().approved.clear();
        }
    }
}

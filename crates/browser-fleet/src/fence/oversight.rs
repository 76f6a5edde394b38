//! A fenced session's approvals, which outlast its browser.

use std::{collections::HashSet, sync::Arc};

use parking_lot::Mutex;
use tokio::sync::watch;

use crate::handoff::{Ending, Request};

const MAX_APPROVED: usize = 1000;

/// A cheap handle to a session's approvals.
#[derive(Clone, Default)]
pub(crate) struct Oversight(Arc<Mutex<Own>>);

#[derive(Default)]
struct Own {
    waiting: Vec<Request>,
    /// The writes that a person answered with `always`, each as its method and its URL without the query. The forks that
    /// run a flow's rows share them with their source.
    approved: watch::Sender<HashSet<String>>,
}

impl Oversight {
    /// Makes this session share the standing approvals of `source`.
    pub fn work_for(&self, source: &Self) {
        let approved = source.0.lock().approved.clone();
        self.0.lock().approved = approved;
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
        self.0.lock().approved.borrow().contains(endpoint)
    }

    pub(super) async fn until_approved(&self, endpoint: &str) {
        let mut changes = self.0.lock().approved.subscribe();
        if changes.wait_for(|approved| approved.contains(endpoint)).await.is_err() {
            std::future::pending().await
        }
    }

    pub(super) fn approve(&self, endpoint: String) {
        let add = |approved: &mut HashSet<_>| approved.extend((approved.len() < MAX_APPROVED).then_some(endpoint));
        self.0.lock().approved.send_modify(add);
    }

    pub fn forget_approved(&self) {
        let approved = &self.0.lock().approved;
        // A fork that ends must not clear its source's approvals.
        if approved.sender_count() == 1 {
            approved.send_modify(HashSet::clear);
        }
    }
}

//! Sessions: each a set of tabs with its login, live in an engine or saved.

mod checkpoints;
mod closing;
#[cfg(test)]
mod interleavings;
mod loans;
mod opened;
mod opening;
mod pauses;
mod phase;
mod queue;
mod registry;
mod saved_state;
mod sessions;

use std::{path::PathBuf, sync::Arc};

use forge_primitives::ProfileMode;
use jiff::Timestamp;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

pub(crate) use self::{
    opened::Opened,
    queue::{Brake, Turn},
    registry::DEFAULT,
    sessions::Sessions,
};
use self::{pauses::Pauses, phase::Lifecycle, queue::Queue, saved_state::SavedState};
pub use phase::Status;

use crate::{
    activity::{Doer, Trail, Writer},
    caller::Caller,
    config::{EngineName, Policies},
    engine::{Engine, Retained},
    flow::{Runs, StepLog},
    handoff::{Attendance, Request},
    hosts::Member,
    store::{Kind, Record, Store},
};

pub(crate) struct Session {
    pub id: String,
    pub retained: Retained,
    pub attendance: Attendance,
    pub steps: StepLog,
    pub runs: Runs,
    record: Mutex<Record>,
    queue: Queue,
    lifecycle: Lifecycle,
    saved: SavedState,
    pauses: Pauses,
    activity: Writer,
    /// The failure of the activity record that the agent was last told of.
    told_failure: Mutex<Option<String>>,
}

/// A session, as lists show it.
#[derive(Debug, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
#[expect(missing_docs, reason = "the names say it")]
pub struct SessionStatus {
    pub id: String,
    pub name: String,
    pub status: Status,
    pub profile_mode: ProfileMode,
    pub created_at: Timestamp,
    pub last_used_at: Timestamp,
    pub kind: Kind,
    pub project: String,
    pub created_by: String,
    pub profile: Option<PathBuf>,
    pub engine: EngineName,
    /// The process of its runner, or of its `@playwright/mcp` child.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub node_pid: Option<u32>,
    /// The address of its browser, if that is on another machine.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remote: Option<String>,
    /// The heaps of its pages, or the processes of its child, where that was measured.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memory_bytes: Option<u64>,
    pub tabs: usize,
    pub queued_calls: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_error: Option<String>,
    #[serde(default, skip_serializing_if = "Policies::is_empty")]
    pub policies: Policies,
}

impl Session {
    fn new(record: Record, lifecycle: Lifecycle, store: Arc<dyn Store>, activity: Writer) -> Self {
        let requests = browser_driver::RequestLog::default();
        Self {
            id: record.id.clone(),
            retained: Retained { trail: Trail::of(requests.clone()), requests, ..Retained::default() },
            attendance: Attendance::default(),
            steps: StepLog::default(),
            runs: Runs::default(),
            record: Mutex::new(record),
            queue: Queue::default(),
            lifecycle,
            saved: SavedState::new(store),
            pauses: Pauses::default(),
            activity,
            told_failure: Mutex::default(),
        }
    }

    pub fn record(&self) -> Record {
        self.record.lock().clone()
    }

    pub fn kind(&self) -> Kind {
        self.record.lock().kind
    }

    /// The engine that it runs on for this caller.
    pub fn engine_for(&self, caller: &Caller) -> EngineName {
        let record = self.record.lock();
        if record.kind == Kind::Default { caller.config().browser.engine() } else { record.engine }
    }

    /// All policies that apply to this caller's calls in the session.
    pub fn policies(&self, caller: &Caller) -> Policies {
        self.record.lock().policies.and(&caller.policies)
    }

    /// The session's part of the activity record, whose next entries are this caller's.
    pub fn trail(&self, caller: &Caller) -> &Trail {
        let is_kept = caller.settings.records_calls_of(&caller.slot) || !self.policies(caller).is_empty();
        let source = self.source();
        let named = (source.record.lock().name.clone(), source.id.clone());
        self.retained.trail.attribute_to(is_kept.then(|| Doer::new(&self.activity, caller, Some(named))));
        &self.retained.trail
    }

    /// The session's latest hand-off, and its writes that wait for approval.
    pub fn requests(&self) -> Vec<Request> {
        self.attendance.request().into_iter().chain(self.retained.oversight.waiting()).collect()
    }

    /// Changes the record in memory. The next checkpoint or closing writes it.
    pub fn edit_record(&self, edit: impl FnOnce(&mut Record)) {
        edit(&mut self.record.lock());
    }

    /// The session's engine, while the session is live.
    pub fn engine(&self) -> Option<Arc<dyn Engine>> {
        self.lifecycle.running().map(|running| running.engine.clone())
    }

    /// The session's tabs that a person can be shown.
    pub fn visible_pages(&self) -> Vec<browser_driver::Page> {
        self.engine().map(|engine| engine.visible_tabs().0).unwrap_or_default()
    }

    /// The session's name in messages.
    pub fn label(&self) -> String {
        let record = self.record.lock();
        match record.kind {
            Kind::Default => format!("slot \"{}\"", record.creator),
            Kind::Named | Kind::Run => format!("session \"{}\"", record.name),
            Kind::Instance => format!("instance \"{}\" of \"{}\"", record.name, record.creator),
        }
    }

    fn as_member(&self) -> Member {
        Member { id: self.id.clone(), label: self.label() }
    }

    pub fn status(&self) -> SessionStatus {
        let record = self.record();
        let described = self.engine().map(|engine| engine.describe()).unwrap_or_default();
        SessionStatus {
            id: record.id,
            name: record.name,
            status: self.lifecycle.status(),
            profile_mode: record.profile_mode,
            created_at: record.created_at,
            last_used_at: record.last_used_at,
            kind: record.kind,
            project: record.project,
            created_by: record.creator,
            profile: record.profile,
            engine: record.engine,
            node_pid: described.node_pid,
            tabs: described.tabs,
            remote: described.remote,
            memory_bytes: None,
            queued_calls: self.queued_calls(),
            last_error: self.lifecycle.last_error(),
            policies: record.policies,
        }
    }

    /// The address and title of its current tab, or of the one that it will come back on.
    pub async fn page(&self) -> Option<(String, String)> {
        match self.engine() {
            Some(engine) => engine.describe().page,
            None => self.saved.page(&self.record()).await,
        }
    }

    pub fn queued_calls(&self) -> usize {
        self.queue.waiting()
    }

    /// Leaves something for the next answer to tell, once.
    pub fn note(&self, note: String) {
        self.retained.notes.add(note);
    }

    /// What an answer has to tell now.
    pub fn take_notes(&self) -> Vec<String> {
        let mut notes = self.retained.notes.take();
        notes.extend(self.attendance.take_notes());
        notes.extend(self.saved.failure().map(|cause| {
            format!(
                "The session's state is not being saved. It is kept in memory, and its last good file stays. {cause}"
            )
        }));
        let failure = self.retained.trail.failure();
        let told = std::mem::replace(&mut *self.told_failure.lock(), failure.clone());
        notes.extend(failure.filter(|_| told.is_none()).map(|failure| format!("{failure}. Tell the user.")));
        notes
    }

    /// Records that a call has just ended.
    pub fn touch(&self, succeeded: bool) {
        self.record.lock().last_used_at = Timestamp::now();
        if succeeded {
            self.lifecycle.forget_failures();
        }
    }

    pub fn last_used_at(&self) -> Timestamp {
        self.record.lock().last_used_at
    }

    /// How long ago its last call ended.
    pub fn idle_time(&self) -> std::time::Duration {
        Timestamp::now().duration_since(self.last_used_at()).unsigned_abs()
    }

    /// True if the session has been idle for longer than its last caller allows.
    pub fn has_timed_out(&self) -> bool {
        self.lifecycle
            .running()
            .and_then(|running| running.idle_timeout())
            .is_some_and(|limit| self.idle_time() > limit)
    }

    /// Whether a call, dialog, download, hand-off or pause is in progress.
    pub fn is_busy(&self) -> bool {
        let awaits_person = self.attendance.is_held() || !self.retained.oversight.waiting().is_empty();
        self.queue.is_busy() || awaits_person || self.engine().is_some_and(|engine| engine.is_busy())
    }

    /// True if the session holds state that could not be written to its file.
    pub fn has_unsaved_state(&self) -> bool {
        self.saved.failure().is_some()
    }

    /// Lets a broken session be opened again.
    pub fn reset(&self) {
        self.lifecycle.reset();
    }
}

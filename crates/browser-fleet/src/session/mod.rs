//! Sessions: each a set of tabs with its login, live in a browser or put away.

mod checkpoint;
mod closing;
mod downloads;
mod engine;
mod history;
mod isolated;
mod live;
mod opening;
mod placing;
mod record;
mod registry;
mod restoring;
mod status;

use std::{path::PathBuf, sync::Arc};

use forge_primitives::ProfileMode;
pub(crate) use isolated::isolated_name;
use jiff::Timestamp;
pub(crate) use live::{Live, Tab};
pub(crate) use opening::Landing;
use parking_lot::{Mutex, MutexGuard};
pub use record::Kind;
pub(crate) use record::Record;
pub(crate) use registry::{DEFAULT, Registry};
use serde::{Deserialize, Serialize};
pub use status::Status;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use self::{history::History, status::Event};
use crate::{
    Error, config::Engine, error::Result, fs::off_thread, hosts::Member, network::Routes, store::Saved,
    video::Recorder, write_private,
};

pub(crate) struct Session {
    pub id: String,
    /// Where its record is kept, if it has a state file.
    record_file: PathBuf,
    /// The queue of page calls: one at a time, in order.
    pub turn: Semaphore,
    /// Held while it opens, closes or is written down, so that those never overlap.
    lifecycle: tokio::sync::Mutex<()>,
    state: Mutex<State>,
    pub recorder: Recorder,
    pub history: History,
}

pub(crate) struct State {
    pub record: Record,
    status: Status,
    live: Option<Arc<Live>>,
    /// What stands in for `live` on the `playwright` engine.
    child: Option<Arc<engine::Child>>,
    /// Its state while it is not live, if there is no file for it or the file could not be written.
    unwritten: Option<Saved>,
    /// Why it was last put away, which its next answer tells.
    absence: Option<String>,
    /// What its next answer tells.
    notes: Vec<String>,
    /// Crashes and failed launches since its last successful call.
    failures: u32,
    last_error: Option<String>,
    /// Fires when the running call has to stop.
    interrupt: CancellationToken,
    pub queued: usize,
    discarded: bool,
    /// Mocked requests and the offline switch, which outlast a browser.
    pub routes: Routes,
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
    pub engine: Engine,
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
}

impl Session {
    fn new(record: Record, record_file: PathBuf, status: Status) -> Self {
        let state = State {
            absence: record.live.then(|| "The forge-mcp daemon ended unexpectedly".to_owned()),
            record,
            status,
            live: None,
            child: None,
            unwritten: None,
            notes: Vec::new(),
            failures: 0,
            last_error: None,
            interrupt: CancellationToken::new(),
            queued: 0,
            discarded: false,
            routes: Routes::default(),
        };
        Self {
            id: state.record.id.clone(),
            record_file,
            turn: Semaphore::new(1),
            lifecycle: Default::default(),
            state: Mutex::new(state),
            recorder: Recorder::default(),
            history: History::default(),
        }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }

    pub fn record(&self) -> Record {
        self.state().record.clone()
    }

    pub fn live(&self) -> Option<Arc<Live>> {
        self.state().live.clone()
    }

    /// How messages name it.
    pub fn label(&self) -> String {
        let record = &self.state().record;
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
        let state = self.state();
        let (record, child) = (state.record.clone(), state.child.as_deref());
        let runner = state.live.as_ref().and_then(|live| live.runner.running());
        SessionStatus {
            id: record.id,
            name: record.name,
            status: state.status,
            profile_mode: record.profile_mode,
            created_at: record.created_at,
            last_used_at: record.last_used_at,
            kind: record.kind,
            project: record.project,
            created_by: record.creator,
            profile: record.profile,
            engine: record.engine,
            node_pid: child.map(engine::Child::pid).or(runner.map(|runner| runner.pid())),
            tabs: state.live.as_ref().map_or(child.map_or(0, engine::Child::tab_count), |live| live.pages().len()),
            remote: state.live.as_ref().filter(|live| live.host.is_remote()).map(|live| live.host.describe()),
            memory_bytes: None,
            queued_calls: state.queued,
            last_error: state.last_error.clone(),
        }
    }

    fn apply(&self, event: Event) {
        let mut state = self.state();
        state.status = state.status.after(event).unwrap_or(state.status);
    }

    /// Leaves something for the next answer to tell, once.
    pub fn note(&self, note: String) {
        let notes = &mut self.state().notes;
        if !notes.contains(&note) && notes.len() < 32 {
            notes.push(note);
        }
    }

    fn note_unsaved(&self, error: &Error) {
        self.note(format!("The session's state is not being saved, and its last good state stays. {error}"));
    }

    fn note_kept_in_memory(&self, error: &Error) {
        self.note(format!("The session's state could only be kept in memory. {error}"));
    }

    pub fn take_notes(&self) -> Vec<String> {
        std::mem::take(&mut self.state().notes)
    }

    /// Records that a call has just ended.
    pub fn touch(&self, succeeded: bool) {
        let mut state = self.state();
        state.record.last_used_at = Timestamp::now();
        if succeeded {
            state.failures = 0;
        }
    }

    /// Fires when the call that is about to run has to stop.
    pub fn interruption(&self) -> CancellationToken {
        self.state().interrupt.clone()
    }

    /// Whether a call, dialog, download or hand-off is in progress.
    pub fn is_busy(&self) -> bool {
        self.turn.available_permits() == 0 || self.live().is_some_and(|live| live.is_busy())
    }

    /// Whether it holds state that its file could not take.
    pub fn has_unsaved_state(&self) -> bool {
        let state = self.state();
        state.unwritten.is_some() && state.record.state_file.is_some()
    }

    pub async fn write_record(&self) -> Result<()> {
        let (record, path) = (self.record(), self.record_file.clone());
        if record.state_file.is_none() || self.state().discarded {
            return Ok(());
        }
        off_thread(move || write_private(&path, &serde_json::to_vec_pretty(&record).expect("a record serializes")))
            .await
    }

    /// Its state while it is not live.
    pub async fn read_state(&self) -> Result<Option<Saved>> {
        let (unwritten, file) = {
            let state = self.state();
            (state.unwritten.clone(), state.record.state_file.clone())
        };
        match (unwritten, file) {
            (None, Some(file)) => Saved::load(file).await,
            (unwritten, _) => Ok(unwritten),
        }
    }

    /// Keeps its state. If the disk will not take it, memory does, and the last good file stays.
    pub async fn write_state(&self, saved: Saved) -> Result<()> {
        let Some(file) = self.record().state_file else {
            self.state().unwritten = Some(saved);
            return Ok(());
        };
        let written = saved.clone().store(file).await;
        self.state().unwritten = written.is_err().then_some(saved);
        written
    }
}

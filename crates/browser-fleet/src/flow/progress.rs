//! How far a session's latest runs have come, for the caller and the dashboard, and the person's way to stop one.

use std::{
    collections::{BTreeMap, VecDeque},
    path::PathBuf,
    sync::Arc,
};

use forge_primitives::{Update, random_id};
use jiff::Timestamp;
use parking_lot::Mutex;
use serde::Serialize;
use tokio_util::sync::CancellationToken;

use super::{RowReport, RowStatus, Values};
use crate::caller::Caller;

const MAX_RUNS: usize = 3;
/// A run lists its running rows, this many of the latest that are done, and this many of the first that are not.
const MAX_LISTED_ROWS: usize = 50;
const MAX_LISTED_VALUES: usize = 20;
const MAX_VALUE_CHARS: usize = 100;
const MAX_REASON_CHARS: usize = 500;

#[derive(Default)]
pub(crate) struct Runs(Mutex<VecDeque<Arc<Mutex<RunProgress>>>>);

#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct RunProgress {
    id: String,
    flow: String,
    slot: String,
    session_id: String,
    pub since: Timestamp,
    rows: usize,
    done: usize,
    stopped: usize,
    unknown: usize,
    /// By their numbers, from 1.
    listed: BTreeMap<usize, ListedRow>,
    pub is_over: bool,
    /// True if a person has stopped the run.
    pub is_called_off: bool,
    /// Fires when a person stops the run, or its call is cancelled.
    #[serde(skip)]
    pub ending: CancellationToken,
}

#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
struct ListedRow {
    /// Each as `name: value`, without secrets.
    values: Vec<String>,
    /// There is none while the row runs.
    status: Option<RowStatus>,
    reason: Option<String>,
    has_picture: bool,
    #[serde(skip)]
    picture: Option<PathBuf>,
}

impl Runs {
    pub fn begin(&self, flow: &str, session_id: &str, rows: usize, caller: &Caller) -> Arc<Mutex<RunProgress>> {
        let run = Arc::new(Mutex::new(RunProgress {
            id: random_id(),
            flow: flow.to_owned(),
            slot: caller.slot.name.clone(),
            session_id: session_id.to_owned(),
            since: Timestamp::now(),
            rows,
            done: 0,
            stopped: 0,
            unknown: 0,
            listed: BTreeMap::new(),
            is_over: false,
            is_called_off: false,
            ending: caller.cancelled.child_token(),
        }));
        let mut runs = self.0.lock();
        runs.push_front(run.clone());
        let mut finished = 0;
        runs.retain(|run| {
            finished += usize::from(run.lock().is_over);
            finished <= MAX_RUNS || !run.lock().is_over
        });
        run
    }

    pub fn all(&self) -> Vec<RunProgress> {
        self.0.lock().iter().map(|run| run.lock().clone()).collect()
    }

    pub fn call_off_all(&self) {
        self.0.lock().iter().for_each(|run| run.lock().call_off());
    }

    pub fn find(&self, id: &str) -> Option<Arc<Mutex<RunProgress>>> {
        self.0.lock().iter().find(|run| run.lock().id == id).cloned()
    }
}

impl RunProgress {
    pub fn call_off(&mut self) {
        self.is_called_off |= !self.is_over;
        self.ending.cancel();
    }

    /// Lists a row as running. `caller` hides its credentials.
    pub fn begin_row(&mut self, row: usize, values: &Values, caller: &Caller) {
        let shown = |(name, value): (&String, &String)| match caller.redact(value.clone()) {
            value if value.chars().count() > MAX_VALUE_CHARS => format!("{name}: {value:.MAX_VALUE_CHARS$}…"),
            value => format!("{name}: {value}"),
        };
        let values = values.iter().take(MAX_LISTED_VALUES).map(shown).collect();
        self.listed
            .insert(row + 1, ListedRow { values, status: None, reason: None, has_picture: false, picture: None });
    }

    /// Counts a row. `picture` is where the picture of its stop is kept, if it has one.
    pub fn end_row(&mut self, row: usize, report: &RowReport, picture: Option<PathBuf>) {
        match report.status {
            RowStatus::Done | RowStatus::Ready => self.done += 1,
            RowStatus::Stopped => self.stopped += 1,
            RowStatus::Unknown => self.unknown += 1,
            RowStatus::NotStarted => {}
        }
        let Some(listed) = self.listed.get_mut(&(row + 1)) else { return };
        let step = report.step.map(|step| format!("Step {step}: ")).unwrap_or_default();
        listed.status = Some(report.status);
        listed.reason = report.reason.as_ref().map(|reason| match report.status {
            RowStatus::NotStarted => "The run ended before this row sent anything.".to_owned(),
            _ => format!("{step}{reason:.MAX_REASON_CHARS$}"),
        });
        listed.has_picture = picture.is_some();
        listed.picture = picture;
        let has_reason = listed.reason.is_some();
        let like = self.listed.iter().filter(|(_, it)| it.status.is_some() && it.reason.is_some() == has_reason);
        let like = Vec::from_iter(like.map(|(number, _)| *number));
        if like.len() > MAX_LISTED_ROWS {
            self.listed.remove(&like[if has_reason { MAX_LISTED_ROWS } else { 0 }]);
        }
    }

    pub fn end(&mut self) {
        self.is_over = true;
        self.listed.retain(|_, row| row.status.is_some());
    }

    /// The file with the picture of the row that has this number.
    pub fn picture_of(&self, number: usize) -> Option<PathBuf> {
        self.listed.get(&number)?.picture.clone()
    }

    pub fn update(&self) -> Update {
        let Self { rows, done, stopped, unknown, .. } = *self;
        let mut update = Update::new(format!("{done} of {rows} rows done, {stopped} stopped, {unknown} unknown"), None);
        update.count = Some((done + stopped + unknown, rows));
        update
    }
}

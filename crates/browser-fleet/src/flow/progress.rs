//! How far a session's latest runs over rows have come, for the caller and the dashboard.

use std::{collections::VecDeque, sync::Arc};

use forge_primitives::{Update, random_id};
use jiff::Timestamp;
use parking_lot::Mutex;
use serde::Serialize;

use super::RowStatus;

const MAX_RUNS: usize = 3;

#[derive(Default)]
pub(crate) struct Runs(Mutex<VecDeque<Arc<Mutex<RunProgress>>>>);

#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct RunProgress {
    id: String,
    flow: String,
    slot: String,
    pub since: Timestamp,
    rows: usize,
    done: usize,
    stopped: usize,
    unknown: usize,
    pub is_over: bool,
}

impl Runs {
    pub fn begin(&self, flow: &str, slot: &str, rows: usize) -> Arc<Mutex<RunProgress>> {
        let run = Arc::new(Mutex::new(RunProgress {
            id: random_id(),
            flow: flow.to_owned(),
            slot: slot.to_owned(),
            since: Timestamp::now(),
            rows,
            done: 0,
            stopped: 0,
            unknown: 0,
            is_over: false,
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
}

impl RunProgress {
    pub fn count(&mut self, status: RowStatus) {
        match status {
            RowStatus::Done | RowStatus::Ready => self.done += 1,
            RowStatus::Stopped => self.stopped += 1,
            RowStatus::Unknown => self.unknown += 1,
            RowStatus::NotStarted => {}
        }
    }

    pub fn update(&self) -> Update {
        let Self { rows, done, stopped, unknown, .. } = *self;
        let mut update = Update::new(format!("{done} of {rows} rows done, {stopped} stopped, {unknown} unknown"), None);
        update.count = Some((done + stopped + unknown, rows));
        update
    }
}

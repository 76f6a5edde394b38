//! A session's recent calls, for the dashboard. No argument and no answer is kept.

use std::{collections::VecDeque, time::Instant};

use jiff::Timestamp;
use parking_lot::Mutex;
use serde::Serialize;

use crate::{answer::Answer, error::Result};

const MAX_CALLS: usize = 20;
/// A page chooses the names of its own tools.
const MAX_NAME_CHARS: usize = 80;

#[derive(Default)]
pub(crate) struct History(Mutex<VecDeque<Call>>);

#[derive(Clone, Serialize)]
pub(crate) struct Call {
    /// Counts up within the session.
    id: u64,
    tool: String,
    outcome: Outcome,
    at: Timestamp,
    /// With the time in the session's queue.
    milliseconds: Option<u64>,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
enum Outcome {
    Running,
    Ok,
    Error,
}

impl History {
    /// Runs a call, and notes its start and its end.
    pub async fn track(&self, tool: &str, call: impl Future<Output = Result<Answer>>) -> Result<Answer> {
        let (id, started) = (self.begin(tool), Instant::now());
        let answer = call.await;
        if let Some(entry) = self.0.lock().iter_mut().find(|entry| entry.id == id) {
            entry.outcome = if answer.as_ref().is_ok_and(|it| !it.is_error) { Outcome::Ok } else { Outcome::Error };
            entry.milliseconds = started.elapsed().as_millis().try_into().ok();
        }
        answer
    }

    fn begin(&self, tool: &str) -> u64 {
        let mut calls = self.0.lock();
        let (id, tool) = (calls.front().map_or(0, |last| last.id + 1), tool.chars().take(MAX_NAME_CHARS).collect());
        calls.push_front(Call { id, tool, outcome: Outcome::Running, at: Timestamp::now(), milliseconds: None });
        calls.truncate(MAX_CALLS);
        id
    }

    /// Newest first.
    pub fn calls(&self) -> Vec<Call> {
        self.0.lock().iter().cloned().collect()
    }
}

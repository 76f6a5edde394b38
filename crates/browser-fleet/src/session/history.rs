//! Recent calls, for the dashboard. Of a failed one it keeps the reason and what was acted on, less secrets and typed text.

use std::{collections::VecDeque, time::Instant};

use jiff::Timestamp;
use parking_lot::Mutex;
use serde::Serialize;

use super::gist::{Gist, Typed};
use crate::{
    answer::{Answer, Standing, Title},
    caller::{Caller, Syntax},
    error::Result,
};

const MAX_CALLS: usize = 20;
/// A page chooses the names of its own tools, and a client can send any.
const MAX_NAME_CHARS: usize = 80;
const MAX_REASON_CHARS: usize = 300;

#[derive(Default)]
pub(crate) struct History(Mutex<VecDeque<Call>>);

#[derive(Clone, Serialize)]
pub(crate) struct Call {
    /// Counts up within the history.
    id: u64,
    slot: String,
    tool: String,
    outcome: Outcome,
    at: Timestamp,
    /// How long the call took, including its time in the session's queue.
    milliseconds: Option<u64>,
    subject: Option<String>,
    reason: Option<String>,
    #[serde(skip)]
    typed: Typed,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
enum Outcome {
    Running,
    Ok,
    Error,
    /// The call was not carried out.
    Refused,
    Cancelled,
    #[serde(untagged)]
    OfHandOff(Standing),
}

impl History {
    /// Runs a call, and notes its start and its end.
    pub async fn track(
        &self,
        tool: &str,
        Gist { subject, typed }: Gist,
        caller: &Caller,
        call: impl Future<Output = Result<Answer>>,
    ) -> Result<Answer> {
        let id = self.begin(&caller.slot.name, tool, typed);
        let started = Instant::now();
        let answer = call.await;
        let milliseconds = started.elapsed().as_millis().try_into().ok();
        let (outcome, failure) = match &answer {
            Ok(Answer { standing: Some(standing), .. }) => (Outcome::OfHandOff(*standing), None),
            Ok(answer) if !answer.is_error => (Outcome::Ok, None),
            _ if caller.cancelled.is_cancelled() => (Outcome::Cancelled, None),
            Ok(answer) => (Outcome::Error, answer.text(Title::Error)),
            Err(error) => (Outcome::Refused, Some(error.to_string())),
        };
        let subject = self.fit_to_show(subject.filter(|_| failure.is_some()), caller).await;
        let reason = self.fit_to_show(failure, caller).await;
        self.edit(id, |call| {
            call.outcome = outcome;
            call.milliseconds = milliseconds;
            call.subject = subject;
            call.reason = reason;
        });
        answer
    }

    /// Notes a call that was turned down before it reached a session. The reason has no secret in it.
    pub fn add_refusal(&self, slot: &str, tool: &str, reason: &str) {
        let id = self.begin(slot, tool, Typed::default());
        self.edit(id, |call| {
            call.outcome = Outcome::Refused;
            call.reason = Some(digest(reason));
        });
    }

    /// Newest first.
    pub fn calls(&self) -> Vec<Call> {
        self.0.lock().iter().cloned().collect()
    }

    fn begin(&self, slot: &str, tool: &str, typed: Typed) -> u64 {
        let mut calls = self.0.lock();
        let id = calls.front().map_or(0, |last| last.id + 1);
        calls.push_front(Call {
            id,
            slot: slot.to_owned(),
            tool: tool.chars().take(MAX_NAME_CHARS).collect(),
            outcome: Outcome::Running,
            at: Timestamp::now(),
            milliseconds: None,
            subject: None,
            reason: None,
            typed,
        });
        calls.truncate(MAX_CALLS);
        id
    }

    fn edit(&self, id: u64, edit: impl FnOnce(&mut Call)) {
        self.0.lock().iter_mut().find(|call| call.id == id).map(edit);
    }

    /// A page may quote what an earlier call typed, so that is kept out too.
    async fn fit_to_show(&self, text: Option<String>, caller: &Caller) -> Option<String> {
        let text = digest(&caller.redact_long(text?, Syntax::Prose).await.ok()?);
        Some(self.0.lock().iter().fold(text, |text, call| call.typed.cut_from(text)))
    }
}

/// The first lines of a failure, and the last of a call log, which says what stood in the way.
fn digest(text: &str) -> String {
    let (cause, log) = text.split_once("\nCall log:").unwrap_or((text, ""));
    let cause = cause.lines().take_while(|line| !line.starts_with("    at ")).take(3);
    let lines: Vec<_> = cause.chain(log.lines().last()).map(|line| line.trim_start_matches([' ', '-'])).collect();
    let line = lines.join(" ").replacen("browserBackend.callTool: ", "", 1);
    format!("{:.MAX_REASON_CHARS$}", line.trim_start_matches("Error: "))
}

//! Runs a caller's script in an embedded JavaScript engine, on a thread of its own.
//!
//! The engine has no files, sockets, processes or modules. A script can only yield a [`Step`] and take its reply, so all
//! that it does is decided by whoever drives it. The API that scripts see is in `api/`.

mod engine;
mod url;

use std::{sync::mpsc, thread, time::Duration};

use forge_primitives::Arguments;
use serde::Deserialize;
use serde_json::Value;
use tokio::{sync::mpsc::UnboundedReceiver, time::timeout};
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::{Error, error::Result};

const MAX_CODE_BYTES: usize = 200 << 10;
const MAX_MEMORY_BYTES: usize = 256 << 20;
const MAX_COMPUTING_TIME: Duration = Duration::from_secs(10);
/// A few built-in functions cannot be interrupted. A script that is in one for this much longer is left to end alone.
const OVERRUN_GRACE: Duration = Duration::from_secs(2);
/// The engine's own limit is a quarter of this, so that deep recursion is an exception.
const THREAD_STACK_BYTES: usize = 16 << 20;

/// What a script does next.
#[derive(Debug, Deserialize, PartialEq)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Step {
    Call(ToolCall),
    /// The script has nothing to do for this many milliseconds.
    Sleep(u64),
    /// The script has returned this JSON, or `undefined`.
    Return(Option<String>),
    Throw {
        message: String,
        place: Option<Place>,
    },
}

#[derive(Debug, Deserialize, PartialEq)]
pub(crate) struct ToolCall {
    pub tool: String,
    pub arguments: Arguments,
    /// Replaces the caller's timeouts, in milliseconds.
    pub timeout: Option<u64>,
    pub place: Option<Place>,
}

/// A line and a column of a script, counted from 1.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
pub(crate) struct Place(pub u32, pub u32);

/// A step, with the lines that the script has logged since the last one.
#[derive(Debug, Deserialize)]
pub(crate) struct Yielded {
    pub step: Step,
    pub log: Vec<String>,
}

/// A running script. Dropping it ends the script.
pub(crate) struct Sandbox {
    replies: mpsc::Sender<String>,
    steps: UnboundedReceiver<Result<Yielded>>,
    _stop: DropGuard,
}

pub(crate) fn check_code(code: &str) -> Result<()> {
    match code.trim().len() {
        0 => Err(Error::Argument("code: give a function, such as async page => page.title()".into())),
        1..=MAX_CODE_BYTES => Ok(()),
        _ => Err(Error::Argument(format!("code: it has at most {} KiB", MAX_CODE_BYTES >> 10))),
    }
}

fn out_of_time() -> Error {
    let seconds = MAX_COMPUTING_TIME.as_secs();
    Error::Refused(format!("It used its {seconds} s of processor time. Look for a loop that never ends."))
}

impl Sandbox {
    /// The script begins with the first [`resume`](Self::resume).
    pub fn new(code: String) -> Result<Self> {
        check_code(&code)?;
        let (replies, inbox) = mpsc::channel();
        let (outbox, steps) = tokio::sync::mpsc::unbounded_channel();
        let stop = CancellationToken::new();
        let stopped = stop.clone();
        let run = move || {
            let outcome = engine::run(&code, stopped, inbox, |yielded| drop(outbox.send(Ok(yielded))));
            outcome.unwrap_or_else(|error| drop(outbox.send(Err(error))));
        };
        let spawned = thread::Builder::new().name("script".into()).stack_size(THREAD_STACK_BYTES).spawn(run);
        spawned.map_err(|error| Error::Refused(format!("The script's thread could not be started: {error}")))?;
        Ok(Self { replies, steps, _stop: stop.drop_guard() })
    }

    /// Gives the script the reply to its last step, and waits for its next. `api/runtime.js` has the reply's type.
    pub async fn resume(&mut self, reply: &Value) -> Result<Yielded> {
        let _ = self.replies.send(reply.to_string());
        let next = timeout(MAX_COMPUTING_TIME + OVERRUN_GRACE, self.steps.recv()).await.map_err(|_| out_of_time())?;
        next.ok_or_else(|| Error::refused("Its engine has failed."))?
    }
}

#[cfg(test)]
mod tests;

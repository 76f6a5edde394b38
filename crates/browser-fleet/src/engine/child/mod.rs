//! The `playwright` engine: a session that is live in an `@playwright/mcp` child, not in a browser of ours.

mod launch;
mod operations;
mod process;
mod profile;
mod seam;
mod starting;

use std::{fs::File, sync::atomic::AtomicBool};

use parking_lot::Mutex;
use serde_json::{Value, json};
pub(super) use starting::start;
use tokio::sync::Notify;

use self::{launch::Storage, process::ChildProcess};
use super::Loss;
use crate::{
    Error,
    answer::{Answer, ChildCall, Output},
    caller::Caller,
    config::BrowserConfig,
    error::Result,
    fs::off_thread,
    node::{Failure, call_limit},
    store::{Kind, Saved},
};

pub(crate) struct Child {
    process: ChildProcess,
    config: BrowserConfig,
    kind: Kind,
    /// Whoever called last.
    caller: Mutex<Caller>,
    /// The lock on its profile, given up as soon as it closes.
    claim: Mutex<Option<File>>,
    /// The login of a profile that another session has open, until it is put in place.
    copied_login: Mutex<Option<Saved>>,
    known: Mutex<Known>,
    call_ended: Notify,
    /// A loss of the child that its connections do not show.
    loss: Mutex<Option<Loss>>,
    was_restored: AtomicBool,
    is_closing: AtomicBool,
}

/// A child's state, as last read.
#[derive(Default)]
struct Known {
    state: Saved,
    revision: u64,
    /// Counts the changes that an answer waits to see written.
    urgent_changes: u64,
    /// Whether the caller has closed the last tab, which the child itself is not told.
    is_spent: bool,
}

impl Known {
    /// Takes a new reading, and notes the cookies that it lacks.
    fn update(&mut self, mut state: Saved) {
        if self.is_spent {
            state.forge.tabs = Default::default();
        }
        let old = &self.state;
        let is_gone = |old: &&browser_driver::Cookie| !state.cookies.iter().any(|new| new.is_same_as(old));
        let deleted = old.forge.deleted_cookies.iter().chain(&old.cookies).filter(is_gone);
        let mut deleted: Vec<_> = deleted.map(browser_driver::Cookie::deletion).collect();
        deleted.drain(..deleted.len().saturating_sub(profile::MAX_DELETED_COOKIES));
        state.forge.deleted_cookies = deleted;
        if state != *old {
            let inputs = |state: &Saved| Vec::from_iter(state.forge.tabs.list.iter().map(|tab| tab.had_input));
            self.urgent_changes += u64::from(state.cookies != old.cookies || inputs(&state) != inputs(old));
            self.revision += 1;
            self.state = state;
        }
    }

    fn edit(&mut self, edit: impl FnOnce(&mut Saved)) {
        let mut state = self.state.clone();
        edit(&mut state);
        self.update(state);
    }
}

impl Child {
    /// Calls one of its tools for the fleet's own purposes.
    pub async fn answer(&self, caller: &Caller, tool: &str, arguments: Value) -> Result<Answer> {
        self.answer_with(Output::Ordinary, caller, tool, arguments).await
    }

    /// Calls one of its tools, which gives this kind of output.
    pub async fn answer_with(&self, output: Output, caller: &Caller, tool: &str, arguments: Value) -> Result<Answer> {
        let filename = arguments["filename"].as_str().map(str::to_owned);
        let result = self.process.call(tool, arguments, call_limit(&caller.config().timeouts)).await;
        self.call_ended.notify_one();
        let result = match result {
            Ok(result) if result["isError"] != true || !self.process.is_lost() => result,
            Ok(_) | Err(Failure::Gone) => return Err(browser_driver::Error::Disconnected.into()),
            Err(Failure::Thrown(text)) => return Err(Error::Refused(text)),
            Err(Failure::TimedOut(limit)) => {
                self.process.kill();
                return Err(Error::Interrupted(format!("The child was ended after {}ms", limit.as_millis())));
            }
        };
        let child_started = self.process.started;
        let call = ChildCall { caller: caller.clone(), output, filename, child_started };
        off_thread(move || call.read(&result)).await
    }

    /// The definitions of its tools.
    pub async fn tools(&self) -> Option<Vec<Value>> {
        self.process.tools().await.ok()
    }

    /// Closes the current tab. Gives no answer if that is the last, with which the child itself is to end.
    pub async fn close_tab(&self, caller: &Caller) -> Result<Option<Answer>> {
        // If that fails, the tabs are as last read.
        let _ = self.read(Reading::OpenTabs).await;
        if self.process.storage == Storage::Attached || self.known.lock().state.forge.tabs.list.len() > 1 {
            return self.answer(caller, "browser_tabs", json!({ "action": "close" })).await.map(Some);
        }
        let mut known = self.known.lock();
        known.is_spent = true;
        known.edit(|_| {});
        Ok(None)
    }

    /// Brings what is known of its state up to date.
    async fn read(&self, reading: Reading) -> Result<()> {
        let Some(read) = self.process.ask_keeper("capture", json!({ "whole": reading == Reading::Whole })).await?
        else {
            return Ok(());
        };
        let state = serde_json::from_value(read)
            .map_err(|error| Error::Refused(format!("The child's state is not understood: {error}")))?;
        self.known.lock().update(state);
        Ok(())
    }
}

#[derive(Clone, Copy, Eq, PartialEq)]
enum Reading {
    /// Cookies, and the storage of the origins that tabs show.
    OpenTabs,
    /// The capture includes databases and other origins, for which Playwright may open a window.
    Whole,
}

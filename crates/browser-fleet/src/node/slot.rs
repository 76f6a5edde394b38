//! When a live session's runner starts and ends.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use browser_driver::PageGroup;
use parking_lot::Mutex;

use super::Runner;
use crate::{Error, caller::Caller, config::BrowserConfig, error::Result};

const WHAT_IS_LOST: &str = "The routes, listeners and scripts that Playwright code set up are gone, and so is any \
    trace or recording in progress.";

/// The place of the runner of one group of a session's tabs, which starts when it is first needed and again after it has ended.
pub(crate) struct RunnerSlot {
    scratch: PathBuf,
    group: PageGroup,
    starting: tokio::sync::Mutex<()>,
    state: Mutex<SlotState>,
}

#[derive(Default)]
struct SlotState {
    runner: Option<Arc<Runner>>,
    /// What there is to tell of a runner that has ended.
    loss: Option<String>,
    closed: bool,
}

impl RunnerSlot {
    pub fn new(scratch: PathBuf, group: &PageGroup) -> Arc<Self> {
        Arc::new(Self { scratch, group: group.clone(), starting: Default::default(), state: Mutex::default() })
    }

    /// The folder for its runner's temporary files.
    pub fn scratch(&self) -> &Path {
        &self.scratch
    }

    /// The runner, started if need be.
    pub async fn start(&self, config: &BrowserConfig, caller: &Caller) -> Result<Arc<Runner>> {
        if config.relay.is_some() {
            // Playwright needs a CDP session of its own on each tab, and an extension gets only one.
            return Err(Error::refused("The relay cannot run Playwright code: it works in the person's own browser."));
        }
        let _starting = self.starting.lock().await;
        if let Some(runner) = self.running() {
            return Ok(runner);
        }
        let runner = Arc::new(Runner::start(config, &self.group, caller, &self.scratch).await?);
        tokio::spawn(runner.clone().watch());
        let mut state = self.state.lock();
        if state.closed {
            runner.stop("its session's tabs were closed");
        }
        Ok(state.runner.insert(runner).clone())
    }

    /// The runner, if one is working.
    pub fn running(&self) -> Option<Arc<Runner>> {
        let mut state = self.state.lock();
        if let Some(why) = state.runner.as_ref().and_then(|runner| runner.why_ended()) {
            state.runner.take().inspect(|runner| runner.stop(&why));
            state.loss = Some(format!("The session's Playwright process has ended: {why}. {WHAT_IS_LOST}"));
        }
        state.runner.clone()
    }

    /// What there is to tell of a runner that has ended, once.
    pub fn take_loss(&self) -> Option<String> {
        self.running();
        self.state.lock().loss.take()
    }

    /// Whether a person may be showing the recorder something.
    pub fn is_recording(&self) -> bool {
        self.running().is_some_and(|runner| runner.state().is_recording)
    }

    /// Ends the runner for good, and returns the note for the agent, if any.
    pub fn close(&self) -> Option<String> {
        self.state.lock().closed = true;
        self.running().inspect(|runner| runner.stop("its session's tabs were closed"));
        self.take_loss()
    }
}

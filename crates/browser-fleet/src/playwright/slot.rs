//! When a live session's runner starts and ends.

use std::{path::PathBuf, sync::Arc};

use browser_driver::Page;
use parking_lot::Mutex;
use serde_json::json;

use super::Runner;
use crate::{error::Result, session::Live};

const WHAT_IS_LOST: &str = "The routes, listeners and scripts that Playwright code set up are gone, and so is any \
    trace or recording in progress.";

/// The place of a live session's runner, which starts when it is first needed and again after it has ended.
pub(crate) struct RunnerSlot {
    scratch: PathBuf,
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
    pub fn new(scratch: PathBuf) -> Self {
        Self { scratch, starting: Default::default(), state: Mutex::default() }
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

    /// Ends the runner for good, and gives what there is to tell of that.
    pub fn close(&self) -> Option<String> {
        self.state.lock().closed = true;
        self.running().inspect(|runner| runner.stop("its session's tabs were closed"));
        self.take_loss()
    }
}

impl Live {
    /// The session's runner, started if need be.
    pub async fn runner(&self) -> Result<Arc<Runner>> {
        let _starting = self.runner.starting.lock().await;
        if let Some(runner) = self.runner.running() {
            return Ok(runner);
        }
        let caller = self.caller.lock().clone();
        let runner = Arc::new(Runner::start(self, &caller, &self.runner.scratch).await?);
        tokio::spawn(runner.clone().watch());
        let mut slot = self.runner.state.lock();
        if slot.closed {
            runner.stop("its session's tabs were closed");
        }
        Ok(slot.runner.insert(runner).clone())
    }

    /// Waits until the `--init-page` modules have run on a tab. One that is behind a dialog has to wait for later.
    pub async fn run_init_pages(&self, page: &Page) -> Result<()> {
        let is_done = || self.runner.running().is_some_and(|runner| runner.state().prepared.contains(page.id()));
        if self.config.init_page.is_empty() || is_done() {
            return Ok(());
        }
        let (runner, caller) = (self.runner().await?, self.caller.lock().clone());
        if let Some(outcome) = page.unless_modal(runner.on_page(self, page, "prepare", json!({}), &caller)).await {
            outcome?;
            let (open, prepared) = (self.group.pages(), &mut runner.state().prepared);
            prepared.retain(|id| open.iter().any(|page| page.id() == id));
            prepared.insert(page.id().to_owned());
        }
        Ok(())
    }
}

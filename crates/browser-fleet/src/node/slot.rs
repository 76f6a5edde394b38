//! When a live session's runner starts and ends.

use std::{path::PathBuf, sync::Arc};

use browser_driver::{Page, PageGroup};
use parking_lot::Mutex;
use serde_json::json;

use super::Runner;
use crate::{Error, error::Result, session::Live};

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

    /// An empty slot like this one, for another group.
    pub fn for_group(&self, group: &PageGroup) -> Arc<Self> {
        Self::new(self.scratch.clone(), group)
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
    /// The slot of each group. A runner sees one browser context only.
    pub fn runner_slots(&self) -> Vec<Arc<RunnerSlot>> {
        let isolated = self.isolated_contexts().into_iter().map(|context| context.runner);
        [self.runner.clone()].into_iter().chain(isolated).collect()
    }

    /// The runners that are working.
    pub fn runners(&self) -> Vec<Arc<Runner>> {
        self.runner_slots().iter().filter_map(|slot| slot.running()).collect()
    }

    /// Ends the runners for good, and gives what there is to tell of that.
    pub fn close_runners(&self) -> Vec<String> {
        self.runner_slots().iter().filter_map(|slot| slot.close()).collect()
    }

    fn runner_slot(&self, page: &Page) -> Arc<RunnerSlot> {
        self.context_of(page).map_or_else(|| self.runner.clone(), |context| context.runner)
    }

    /// The runner that sees `page`, started if need be.
    pub async fn runner(&self, page: &Page) -> Result<Arc<Runner>> {
        if self.config.relay.is_some() {
            // Playwright needs a CDP session of its own on each tab, and an extension gets only one.
            return Err(Error::refused("The relay cannot run Playwright code: it works in the person's own browser."));
        }
        let slot = self.runner_slot(page);
        let _starting = slot.starting.lock().await;
        if let Some(runner) = slot.running() {
            return Ok(runner);
        }
        let caller = self.caller.lock().clone();
        let runner = Arc::new(Runner::start(self, &slot.group, &caller, &slot.scratch).await?);
        tokio::spawn(runner.clone().watch());
        let mut state = slot.state.lock();
        if state.closed {
            runner.stop("its session's tabs were closed");
        }
        Ok(state.runner.insert(runner).clone())
    }

    /// Waits until the `--init-page` modules have run on a tab. One that is behind a dialog has to wait for later.
    pub async fn run_init_pages(&self, page: &Page) -> Result<()> {
        let is_done =
            || self.runner_slot(page).running().is_some_and(|runner| runner.state().prepared.contains(page.id()));
        if self.config.init_page.is_empty() || is_done() {
            return Ok(());
        }
        let (runner, caller) = (self.runner(page).await?, self.caller.lock().clone());
        if let Some(outcome) = page.unless_modal(runner.on_page(self, page, "prepare", json!({}), &caller)).await {
            outcome?;
            let (open, prepared) = (page.group().pages(), &mut runner.state().prepared);
            prepared.retain(|id| open.iter().any(|page| page.id() == id));
            prepared.insert(page.id().to_owned());
        }
        Ok(())
    }
}

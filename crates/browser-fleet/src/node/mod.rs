//! Real Playwright, in Node processes: the runner beside a native session, and what the `playwright` engine shares
//! with it. The JavaScript side is in `node/`.

mod peer;
mod process;
mod runner;
mod slot;

use std::{path::PathBuf, time::Duration};

pub(crate) use peer::{Failure, Peer};
pub(crate) use process::{Process, ScratchFolder};
pub(crate) use runner::Runner;
pub(crate) use slot::RunnerSlot;

use crate::{Error, Settings, config::Timeouts, error::Result};

const SET_UP: &str = "`forge-mcp setup playwright`";

/// The folder of an npm package.
pub(crate) fn find_package(settings: &Settings, name: &str) -> Result<PathBuf> {
    let mut places = settings.node.module_folders.iter().map(|folder| folder.join(name));
    places.find(|place| place.join("package.json").is_file()).ok_or_else(|| {
        Error::Refused(format!("This needs {name}, which is not installed. Run {SET_UP}, and call again."))
    })
}

/// How long a call that runs inside Playwright may take. A snippet can hold many navigations.
pub(crate) fn call_limit(timeouts: &Timeouts) -> Duration {
    timeouts.navigation().max(timeouts.action()) * 10
}

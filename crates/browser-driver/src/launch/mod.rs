//! Finds a browser and starts it.

mod ending;
mod find;
mod lock;
mod output;
mod process;
mod scratch;
mod switches;

use std::{collections::BTreeMap, path::PathBuf, time::Duration};

pub(crate) use ending::Ending;
pub use find::{find_browser, find_download};
pub use lock::profile_holder;
pub(crate) use process::Process;
pub use scratch::clear_scratch;
pub(crate) use switches::portable_switches;

use crate::{Confinement, Proxy};

/// Everything that is fixed when a browser process starts.
#[derive(Clone, Debug, Default, Eq, Hash, PartialEq)]
pub struct LaunchOptions {
    /// The program to run.
    pub executable: PathBuf,
    /// The channel that messages call it by.
    pub channel: String,
    /// Whether it shows no window.
    pub headless: bool,
    /// Whether Chromium's sandbox is on.
    pub sandbox: bool,
    /// The profile folder. Without one, a temporary folder is used.
    pub user_data_dir: Option<PathBuf>,
    /// The proxy of the default context.
    pub proxy: Option<Proxy>,
    /// What it takes to hold fenced groups.
    pub confinement: Confinement,
    /// Unpacked extensions to load: their folders, by id.
    pub extensions: BTreeMap<String, PathBuf>,
    /// Further switches.
    pub args: Vec<String>,
    /// Switches of ours to leave out.
    pub ignored_args: Vec<String>,
    /// Whether to leave out all of ours that the driver can work without.
    pub ignore_default_args: bool,
    /// The process's whole environment.
    pub env: BTreeMap<String, String>,
    /// Where its temporary folder goes.
    pub scratch_root: PathBuf,
    /// How long it may take to answer.
    pub timeout: Duration,
}

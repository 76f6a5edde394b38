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

use crate::Proxy;

/// How strictly a browser's network access is restricted.
#[derive(Clone, Copy, Debug, Default, Eq, Hash, PartialEq)]
pub enum Confinement {
    /// The browser has full network access.
    #[default]
    None,
    /// The browser does no DNS lookup, sends no datagram, and reaches only the gates of its groups.
    Network,
    /// The browser also pauses each write until the fence of its group allows it.
    Writes,
}

/// Everything that is fixed when a browser process starts.
#[derive(Clone, Debug, Default, Eq, Hash, PartialEq)]
pub struct LaunchOptions {
    /// The program to run.
    pub executable: PathBuf,
    /// The channel name that error messages use.
    pub channel: String,
    /// True to run without windows.
    pub headless: bool,
    /// Whether Chromium's sandbox is on.
    pub sandbox: bool,
    /// The profile folder. Without one, a temporary folder is used.
    pub user_data_dir: Option<PathBuf>,
    /// The proxy of the default context.
    pub proxy: Option<Proxy>,
    /// The restrictions that fenced groups need.
    pub confinement: Confinement,
    /// Unpacked extensions to load: their folders, by id.
    pub extensions: BTreeMap<String, PathBuf>,
    /// Further switches.
    pub args: Vec<String>,
    /// Default switches to leave out.
    pub ignored_args: Vec<String>,
    /// True to leave out every default switch that the driver can work without.
    pub ignore_default_args: bool,
    /// The process's whole environment.
    pub env: BTreeMap<String, String>,
    /// The parent of the browser's temporary folder.
    pub scratch_root: PathBuf,
    /// The timeout of the launch.
    pub timeout: Duration,
}

//! A caller's resolved settings. [`Config`] has the keys of upstream's configuration file.
#![expect(missing_docs, reason = "fields are upstream's keys, which docs/configuration.md describes")]

mod browser;
mod playwright;
mod policy;
mod remote;

use std::{collections::BTreeMap, path::PathBuf, time::Duration};

pub use browser::{BrowserConfig, BrowserName, ContextConfig, LaunchConfig, RelayChoice};
pub(crate) use browser::{IgnoredArgs, ServiceWorkers};
use browser_driver::{ConsoleLevel, Trust};
use forge_primitives::{ProfileName, SessionSlot, Upstream};
pub use playwright::{EngineName, NodeSettings, PLAYWRIGHT_CORE_VERSION, PLAYWRIGHT_MCP_VERSION};
pub use policy::{Policies, Policy, Writes};
pub use remote::{Remote, RemoteEndpoint, When};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Error;

/// Everything that a caller's process knows and the fleet needs.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Settings {
    pub config: Config,
    /// The merged configuration as the user wrote it, which `browser_get_config` shows.
    pub written: Value,
    /// Whose meaning holds where upstream's versions differ.
    pub upstream: Upstream,
    pub workspace: PathBuf,
    /// The variables that a browser is started with.
    pub environment: BTreeMap<String, String>,
    /// The certificate authorities that are trusted for CDP endpoints and Grids.
    pub trust: Trust,
    pub node: NodeSettings,
    pub profile: ProfileName,
    /// The folder of the named profiles.
    pub profile_root: PathBuf,
    /// From `config.toml`: the folders of unpacked extensions, by profile name and id.
    pub extensions: BTreeMap<String, BTreeMap<String, PathBuf>>,
    /// The limits for the whole fleet, from `config.toml`.
    pub fleet: Limits,
    /// The remote browsers, from `config.toml` and `SELENIUM_REMOTE_*`.
    pub remote: Option<Remote>,
    /// The limits for this project, from the workspace's pool file.
    pub project: Limits,
    /// Whether an action's snapshot stands in its answer, for a reader at a shell.
    pub inline_snapshots: bool,
    /// The policy from `--policy` and its file, which no tool may then touch.
    pub policy: Option<(Policy, PathBuf)>,
    pub vault: VaultSettings,
    /// From `config.toml`.
    pub activity: ActivitySettings,
    /// The files that a person named on the command line, which may lie outside the workspace.
    pub named_files: Vec<PathBuf>,
    /// Random, and the same for as long as the client lives. Empty for a client that has the fleet to itself.
    pub client_id: String,
    /// How many daemons each of this process's slots has lost, by slot name.
    pub lost_daemons: BTreeMap<String, u32>,
}

/// Where stored secrets and their key are, from `config.toml`.
#[derive(Clone, Debug, Default, Deserialize, Eq, PartialEq, Serialize)]
pub struct VaultSettings {
    /// `FORGE_HOME`. If it is `None`, there is no vault.
    pub home: Option<PathBuf>,
    /// The file that holds the key. If it is `None`, the key is in the system's keyring.
    pub key_file: Option<PathBuf>,
    pub encrypts_state: bool,
}

impl Settings {
    /// True if the activity record has this slot's calls, whichever session they are for.
    pub fn records_calls_of(&self, slot: &SessionSlot) -> bool {
        !self.activity.is_only_for_fences || self.policy.is_some() || slot.policy.is_some()
    }
}

/// Whose calls the activity record has, and how much of them.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
pub struct ActivitySettings {
    /// True if only the calls of fenced sessions are recorded.
    pub is_only_for_fences: bool,
    pub bounds: ActivityBounds,
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct ActivityBounds {
    pub days: u32,
    pub mebibytes: u32,
}

impl Default for ActivityBounds {
    fn default() -> Self {
        Self { days: 30, mebibytes: 256 }
    }
}

/// How many sessions are live at once and for how long, and where the others are kept.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Limits {
    pub desks: Option<usize>,
    pub idle_timeout_seconds: Option<u64>,
    pub state_dir: Option<PathBuf>,
}

/// Declares sections of the configuration: every key is optional, and an unknown one is an error.
macro_rules! sections {
    ($(pub struct $name:ident { $($fields:tt)* })*) => {$(
        #[derive(Clone, Debug, Default, serde::Deserialize, PartialEq, serde::Serialize)]
        #[serde(default, deny_unknown_fields, rename_all = "camelCase")]
        pub struct $name { $($fields)* }
    )*};
}
use sections;

macro_rules! choices {
    ($($name:ident { $default:ident, $($other:ident),* })*) => {$(
        #[derive(Clone, Copy, Debug, Default, serde::Deserialize, Eq, PartialEq, serde::Serialize)]
        #[serde(rename_all = "lowercase")]
        pub enum $name { #[default] $default, $($other),* }
    )*};
}
use choices;

choices! {
    Language { Typescript, Python, Java, Csharp, None }
    ImageResponses { Allow, Omit, Only }
    FilePaths { Relative, Absolute }
    SnapshotMode { Full, Diff, None }
    SessionColor { Blue, Red, Yellow, Green, Pink, Purple, Cyan, Orange }
}

sections! {
    pub struct Config {
        pub browser: BrowserConfig,
        pub extension: bool,
        pub profile_dir_name: Option<String>,
        pub tab_group: Option<bool>,
        pub session_name: Option<String>,
        pub session_color: Option<SessionColor>,
        pub background: bool,
        pub resume_session: bool,
        pub close_tabs_on_disconnect: bool,
        pub server: ServerConfig,
        pub capabilities: Vec<String>,
        pub save_session: bool,
        pub webmcp: Option<bool>,
        pub shared_browser_context: bool,
        pub secrets: BTreeMap<String, String>,
        pub redact_url_params: Vec<String>,
        pub output_dir: Option<PathBuf>,
        pub output_max_size: Option<u64>,
        /// Upstream has neither this setting nor the next four.
        pub hand_off_wait: Option<u64>,
        pub activity_pictures: bool,
        pub max_answer_chars: Option<usize>,
        pub lean: bool,
        pub view_chars: Option<usize>,
        pub console: ConsoleConfig,
        pub network: NetworkConfig,
        pub test_id_attribute: Option<String>,
        pub timeouts: Timeouts,
        pub image_responses: ImageResponses,
        pub file_paths: FilePaths,
        pub snapshot: SnapshotConfig,
        pub allow_unrestricted_file_access: bool,
        pub ignore_roots: bool,
        pub codegen: Language,
    }

    pub struct ServerConfig {
        pub port: Option<u16>,
        pub host: Option<String>,
        pub allowed_hosts: Option<Vec<String>>,
    }

    pub struct ConsoleConfig {
        pub level: ConsoleLevel,
    }

    pub struct NetworkConfig {
        pub allowed_origins: Vec<String>,
        pub blocked_origins: Vec<String>,
    }

    pub struct SnapshotConfig {
        pub mode: SnapshotMode,
        pub boxes: bool,
    }

    pub struct Timeouts {
        pub action: Option<u64>,
        pub navigation: Option<u64>,
        pub expect: Option<u64>,
        pub settle: Option<u64>,
        pub idle: Option<u64>,
    }
}

/// A timeout in milliseconds, where 0 is upstream's "none". Every wait has a deadline here, so that becomes a day.
pub(crate) fn deadline(milliseconds: Option<u64>, default: u64) -> Duration {
    const DAY: u64 = 86_400_000;
    Duration::from_millis(Some(milliseconds.unwrap_or(default)).filter(|given| (1..DAY).contains(given)).unwrap_or(DAY))
}

impl Config {
    pub fn answer_limit(&self) -> Option<usize> {
        self.max_answer_chars.filter(|limit| *limit > 0)
    }

    /// By default a view leaves room for the rest of an answer that has a limit.
    pub fn view_chars(&self) -> usize {
        self.view_chars.unwrap_or_else(|| self.answer_limit().map_or(6000, |limit| (limit * 4 / 5).clamp(1000, 6000)))
    }

    /// Refuses the keys that the `playwright` engine's child is too old to know, and would pass over.
    pub fn check_for_child(&self) -> Result<(), Error> {
        let keys = [
            ("lean", self.lean),
            ("redactUrlParams", !self.redact_url_params.is_empty()),
            ("tabGroup", self.extension && self.tab_group == Some(false)),
            ("sessionName", self.extension && self.session_name.is_some()),
            ("sessionColor", self.extension && self.session_color.is_some()),
            ("background", self.extension && self.background),
        ];
        match keys.into_iter().find(|(_, is_set)| *is_set) {
            Some((key, _)) => Err(Error::Refused(format!(
                "{key} needs the native engine, and these settings choose the playwright engine."
            ))),
            None => Ok(()),
        }
    }
}

impl Timeouts {
    pub fn action(&self) -> Duration {
        deadline(self.action, 5000)
    }

    pub fn navigation(&self) -> Duration {
        deadline(self.navigation, 60_000)
    }

    pub fn expect(&self) -> Duration {
        deadline(self.expect, 5000)
    }

    pub fn settle(&self) -> Duration {
        if self.settle == Some(0) { Duration::ZERO } else { deadline(self.settle, 500) }
    }
}

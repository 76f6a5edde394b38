//! A session's identity and settings, without its login and tabs: the file `sessions/<id>.json`.

use std::path::{Path, PathBuf};

use browser_driver::Size;
use forge_primitives::{BrowserType, ProfileMode, RunTransport, SessionSlot, random_id};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{
    Error,
    caller::{Caller, reach},
    config::{BrowserConfig, BrowserName, EngineName, Policies},
    error::Result,
    fs::format::{Format, decode, set_aside_if_damaged},
};

/// The [`Record::attached`] of a session that works through the relay.
pub(crate) const RELAY: &str = "relay";

/// How a session is addressed.
#[derive(Clone, Copy, Debug, Deserialize, Eq, Hash, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// The session that a slot's calls go to when they name no session.
    Default,
    /// A session with a name that the whole project can use.
    Named,
    /// A session with a name that only the slot that created it can use.
    Instance,
    /// A session of the `actions` family, which has only an id.
    Run,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Record {
    pub id: String,
    pub kind: Kind,
    pub name: String,
    pub project: String,
    /// The name of the slot that created the session.
    pub creator: String,
    /// If the slot was generated, the id of its client. The session ends when that client does.
    #[serde(rename = "endsWithClient")]
    pub ends_with: Option<String>,
    /// Only in a record of version 1: the process id of the client that the session ended with.
    #[serde(rename = "endsWith", skip_serializing)]
    pub ends_with_process: Option<u32>,
    pub profile_mode: ProfileMode,
    /// The profile's folder. An isolated session has none.
    pub profile: Option<PathBuf>,
    /// Set if the session uses an attached browser's profile. It is a digest of the browser's URL, which may hold a key.
    pub attached: Option<String>,
    /// True if the profile was created for this session, and so is deleted when the session is discarded.
    pub owns_profile: bool,
    #[serde(default)]
    pub engine: EngineName,
    #[serde(default)]
    pub browser_name: BrowserName,
    pub browser_type: Option<BrowserType>,
    pub headless: Option<bool>,
    pub executable_path: Option<PathBuf>,
    /// A session with no state file is kept in memory only, and this record is not written either.
    pub state_file: Option<PathBuf>,
    /// Whether the state file holds a login that the profile has yet to be given.
    pub seed_pending: bool,
    /// Whether the state file is that of a fresh context, used while the profile was locked.
    pub fell_back: bool,
    /// True while the session is live. If a record is loaded with this set, the last daemon died.
    pub live: bool,
    pub run: Option<RunInfo>,
    #[serde(default)]
    pub policies: Policies,
    /// For a fenced session, the profile whose login it copies instead of sharing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub copied_profile: Option<PathBuf>,
    /// True until the login of `copied_profile` has been copied.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub copy_pending: bool,
    /// Set if the session holds a login that a person has lent, or a copy of one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub loan: Option<Loan>,
    pub created_at: Timestamp,
    pub last_used_at: Timestamp,
}

/// A login that a person has lent.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct Loan {
    /// It stays the same when the login is lent again under its name.
    pub id: String,
    /// The name of the session that it was lent as.
    pub name: String,
    pub project: String,
    pub origins: Vec<String>,
    pub since: Timestamp,
}

/// The fields of an action list's summary that other sessions do not have.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct RunInfo {
    pub requested: RunTransport,
    pub fallback_reason: Option<String>,
    pub timeout_ms: Option<u64>,
    pub video: Option<Video>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Video {
    pub folder: PathBuf,
    pub size: Option<Size>,
    /// The file that Playwright records to, if the run uses the playwright engine.
    pub child_file: Option<PathBuf>,
}

impl Record {
    /// An isolated session that is kept in memory only.
    pub fn new(kind: Kind, name: &str, creator: &SessionSlot, client_id: &str) -> Self {
        Self {
            id: random_id(),
            kind,
            name: name.to_owned(),
            project: creator.project.clone(),
            creator: creator.name.clone(),
            ends_with: (creator.generated && kind != Kind::Named).then(|| client_id.to_owned()),
            ends_with_process: None,
            profile_mode: ProfileMode::Isolated,
            profile: None,
            attached: None,
            owns_profile: false,
            engine: EngineName::Native,
            browser_name: BrowserName::Chromium,
            browser_type: None,
            headless: None,
            executable_path: None,
            state_file: None,
            seed_pending: false,
            fell_back: false,
            live: false,
            run: None,
            policies: Policies::default(),
            copied_profile: None,
            copy_pending: false,
            loan: None,
            created_at: Timestamp::now(),
            last_used_at: Timestamp::now(),
        }
    }

    /// A missing file is `None`, and a damaged one is set aside.
    pub fn load(path: &Path) -> Result<Option<Self>> {
        set_aside_if_damaged(Format::SESSION_RECORD.read(path).and_then(|json: serde_json::Value| {
            // A fenced session must not come back unfenced.
            if json["version"] != 1 && !json["policies"].is_array() {
                return Err(Error::damaged(path, "its policies are missing"));
            }
            decode(path, json)
        }))
    }

    /// Adds policies. A shared profile cannot be fenced, so the session moves to its own context with a copy of the login.
    pub fn narrow(&mut self, more: &Policies) {
        self.policies = self.policies.and(more);
        if self.policies.is_empty() {
            return;
        }
        if let Some(profile) = self.profile.take() {
            self.copied_profile = Some(profile);
            self.copy_pending = !std::mem::take(&mut self.seed_pending);
            self.profile_mode = ProfileMode::Isolated;
            self.owns_profile = false;
            self.fell_back = false;
        }
    }

    /// Removes the policies of a default session that has been wiped. Its next caller starts afresh, with its own policies.
    pub fn forget_policies(&mut self) {
        self.policies = Policies::default();
        self.copy_pending = false;
        if let Some(profile) = self.copied_profile.take() {
            self.profile = Some(profile);
            self.profile_mode = ProfileMode::Persistent;
        }
    }

    /// Fails if the session allows more than the caller's policies do, or runs where no policy can be enforced.
    pub fn check_fence(&self, caller: &Caller) -> Result<()> {
        if self.policies.is_empty() && caller.policies.is_empty() {
            return Ok(());
        }
        self.policies.check_count()?;
        let config = self.browser_config(&caller.config().browser);
        let obstacle = match () {
            () if self.attached.as_deref() == Some(RELAY) => "through the relay, in a person's own browser",
            () if self.engine != EngineName::Native => "on the playwright engine",
            () if self.attached.is_some() || config.is_attached() => "in a browser that forge-mcp has not started",
            () if caller.settings.remote.as_ref().is_some_and(|it| it.when == Some(crate::config::When::Always)) => {
                "in a remote browser"
            }
            () if self.policies.keep_to(&caller.policies) => return Ok(()),
            () => {
                return Err(Error::Refused(format!(
                    "The session \"{}\" may do more than your policy allows. Fork it: a fork has its login, and your policy.",
                    self.name
                )));
            }
        };
        Err(Error::Refused(format!("A policy cannot be held {obstacle}, so nothing was done.")))
    }

    /// Switches the session to the engine and the kind of browser that `config` asks for.
    pub fn follow_engine(&mut self, config: &BrowserConfig) {
        self.engine = config.engine();
        self.browser_name = config.browser_name;
    }

    /// The record as it stands for this caller. A default session takes on its caller's engine and policies.
    pub fn for_caller(mut self, caller: &Caller) -> Self {
        if self.kind == Kind::Default {
            self.follow_engine(&caller.config().browser);
            self.narrow(&caller.policies);
        }
        self
    }

    /// True if the session uses no profile, neither ours nor an attached browser's.
    pub fn is_isolated(&self) -> bool {
        self.profile.is_none() && self.attached.is_none()
    }

    /// Fails if the caller may not use the session's login. A named session is open to its whole project.
    pub fn check_reach(&self, caller: &Caller) -> Result<()> {
        let has_borrowed_login = !self.is_isolated() || self.copied_profile.is_some();
        if self.kind != Kind::Named && has_borrowed_login && self.creator != caller.slot.name {
            reach::check_may_borrow(caller, self.profile.as_deref().or(self.copied_profile.as_deref()))?;
        }
        let is_in_pool = |file: &&PathBuf| self.creator.is_empty() || file.starts_with(&caller.files.workspace);
        let file = self.state_file.as_ref().filter(|file| !file.ends_with(format!("{}.json", self.id)));
        file.filter(is_in_pool).map_or(Ok(()), |file| reach::check_pool_state(caller, file))
    }

    /// The caller's browser settings, overridden by the options that the session was created with.
    pub fn browser_config(&self, callers: &BrowserConfig) -> BrowserConfig {
        let mut config = callers.clone();
        config.isolated = self.is_isolated();
        config.policies = self.policies.clone();
        if self.profile.is_some() || self.copied_profile.is_some() {
            config.cdp_endpoint = None;
        }
        let launch = &mut config.launch_options;
        if config.browser_name != self.browser_name {
            config.browser_name = self.browser_name;
            launch.channel = None;
            launch.executable_path = None;
        }
        if let Some(browser) = self.browser_type {
            launch.channel = serde_json::json!(browser).as_str().map(str::to_owned);
            launch.executable_path = None;
        }
        launch.executable_path = self.executable_path.clone().or(launch.executable_path.take());
        launch.headless = self.headless.or(launch.headless);
        config
    }
}

//! Who makes a call, and with which settings.

mod address;
mod files;
pub(crate) mod reach;
mod url_params;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use forge_primitives::{Progress, SessionSlot, Upstream};
use tokio_util::sync::CancellationToken;

pub(crate) use self::{
    address::{check_url, refuse_number},
    files::Files,
};
use crate::{Error, Settings, config::Config, error::Result};

const DEFAULT_IDLE_TIMEOUT: Duration = Duration::from_secs(1800);

#[derive(Clone)]
pub(crate) struct Caller {
    pub slot: SessionSlot,
    pub settings: Arc<Settings>,
    pub files: Files,
    pub progress: Progress,
    /// Fires when nobody waits for the answer any more.
    pub cancelled: CancellationToken,
}

impl Caller {
    pub fn new(slot: SessionSlot, settings: Arc<Settings>, workspace: Option<PathBuf>, progress: Progress) -> Self {
        let files = Files::new(&settings, workspace, slot.grants);
        Self { slot, settings, files, progress, cancelled: CancellationToken::new() }
    }

    pub fn config(&self) -> &Config {
        &self.settings.config
    }

    pub fn check_may_name_executable(&self, named: Option<&Path>) -> Result<()> {
        let is_allowed = named.is_none() || self.slot.grants.name_executable;
        is_allowed.then_some(()).ok_or_else(|| Error::refused("Your token may not name an executable."))
    }

    pub fn check_may_run_code(&self) -> Result<()> {
        let refusal = "Your token may not run Playwright code. browser_evaluate runs JavaScript in the page.";
        self.slot.grants.run_code.then_some(()).ok_or_else(|| Error::refused(refusal))
    }

    pub fn lost_daemons(&self) -> u32 {
        self.settings.lost_daemons.get(&self.slot.name).copied().unwrap_or_default()
    }

    /// How long a session may go unused before it is put away. A window that a person may be using stays by default.
    pub fn idle_timeout(&self, headless: bool) -> Option<Duration> {
        let seconds = self.settings.project.idle_timeout_seconds.or(self.settings.fleet.idle_timeout_seconds);
        let chosen = self.config().timeouts.idle.map(Duration::from_millis).or(seconds.map(Duration::from_secs));
        chosen.or(headless.then_some(DEFAULT_IDLE_TIMEOUT)).filter(|limit| !limit.is_zero())
    }

    /// Whether the caller expects what upstream does from `version` on.
    pub fn follows(&self, version: Upstream) -> bool {
        self.settings.upstream >= version
    }

    /// Whether [`redact`](Self::redact) has anything to look for.
    pub fn redacts(&self) -> bool {
        !self.config().secrets.is_empty() || !self.config().redact_url_params.is_empty()
    }

    /// Replaces each secret's value with its name, and hides the values of the URL parameters that are to be hidden.
    pub fn redact(&self, mut text: String) -> String {
        let mut secrets: Vec<_> = self.config().secrets.iter().filter(|(_, value)| !value.is_empty()).collect();
        // The longest first, or a secret that contains another would show in part.
        secrets.sort_by_key(|(_, value)| std::cmp::Reverse(value.len()));
        for (name, value) in secrets {
            let quoted = serde_json::Value::from(value.as_str()).to_string();
            let in_form: String = url::form_urlencoded::byte_serialize(value.as_bytes()).collect();
            // As it is, and as JSON, a submitted form and a URL write it.
            for form in [value, &quoted[1..quoted.len() - 1], &in_form, &in_form.replace('+', "%20")] {
                if text.contains(form) {
                    text = text.replace(form, &format!("<secret>{name}</secret>"));
                }
            }
        }
        url_params::redact(text, &self.config().redact_url_params)
    }
}

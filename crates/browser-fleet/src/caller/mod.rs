//! Who makes a call, and with which settings.

mod address;
mod credentials;
mod escapes;
mod files;
mod ledger;
pub(crate) mod reach;
mod redactor;
mod secret;
mod typed;
mod url_params;

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use forge_primitives::{Progress, SessionSlot, Upstream};
use tokio_util::sync::CancellationToken;

pub(crate) use self::{
    address::{check_address, check_url},
    credentials::{names_credential, names_secret},
    files::{Files, is_stamped},
    redactor::{Redactor, Syntax, rewrite_text},
    typed::TypedSecrets,
};
use crate::{
    Error, Settings,
    config::{Config, Policies, Policy},
    error::Result,
    fs::off_thread,
    vault::{StoredSecret, Vault},
};

const DEFAULT_IDLE_TIMEOUT: Duration = Duration::from_secs(1800);

#[derive(Clone)]
pub(crate) struct Caller {
    pub slot: SessionSlot,
    pub settings: Arc<Settings>,
    pub files: Files,
    pub redactor: Arc<Redactor>,
    /// The policies of the caller's server and of its token.
    pub policies: Policies,
    pub vault: Vault,
    /// The stored secrets that this caller may use.
    pub stored_secrets: Arc<[Arc<StoredSecret>]>,
    pub typed_secrets: TypedSecrets,
    pub progress: Progress,
    /// Fires when nobody waits for the answer any more.
    pub cancelled: CancellationToken,
    /// True if the session records this call as a step for a flow.
    pub records_steps: bool,
    /// True if the request log is told of each password that this call types, so that a recording can leave it out.
    pub notes_passwords: bool,
    /// True if the session keeps requests with their bodies.
    pub keeps_requests: bool,
    /// The flow or script that this call is a step of, in words.
    pub part_of: Option<Arc<str>>,
}

impl Caller {
    pub fn new(slot: SessionSlot, settings: Arc<Settings>, workspace: Option<PathBuf>, progress: Progress) -> Self {
        let files = Files::new(&settings, workspace, slot.grants);
        let redactor = Arc::new(Redactor::new(&settings.config));
        let of_token =
            slot.policy.as_ref().map(|json| Policy::parse(&json.to_string()).unwrap_or_else(|_| Policy::closed()));
        let policies = settings.policy.iter().map(|(policy, _)| policy.clone()).chain(of_token).collect();
        Self {
            slot,
            settings,
            files,
            redactor,
            policies,
            vault: Vault::default(),
            stored_secrets: Arc::default(),
            typed_secrets: TypedSecrets::default(),
            progress,
            cancelled: CancellationToken::new(),
            records_steps: false,
            notes_passwords: false,
            keeps_requests: false,
            part_of: None,
        }
    }

    /// Lets the caller type the stored secrets that its slot may use, and hides their values from it.
    pub async fn use_vault(&mut self, vault: &Vault, typed: &TypedSecrets) {
        vault.follow(&self.settings.vault);
        self.vault = vault.clone();
        self.typed_secrets = typed.clone();
        let stored = vault.secrets().await;
        self.stored_secrets = stored.iter().filter(|it| self.slot.may_use_secret(&it.terms.name)).cloned().collect();
        let typed = typed::TypedFilter::new(typed.clone(), self.slot.clone());
        self.redactor = Arc::new(Redactor::new(self.config()).with(&self.stored_secrets, typed));
    }

    pub fn stored_secrets(&self) -> &[Arc<StoredSecret>] {
        &self.stored_secrets
    }

    /// The stored secret of this name. It overrides a secret from `--secrets`, which could be typed on any origin.
    pub fn stored_secret(&self, name: &str) -> Option<&Arc<StoredSecret>> {
        self.stored_secrets.iter().find(|secret| secret.terms.name == name)
    }

    /// The values of the caller's secrets, by name. A secret that has not been decrypted is left out.
    pub fn secret_values(&self) -> BTreeMap<String, String> {
        let stored = self.stored_secrets.iter().filter_map(|it| Some((it.terms.name.clone(), it.value()?.to_owned())));
        self.config().secrets.clone().into_iter().chain(stored).collect()
    }

    /// The same caller, for work that goes on after its call has ended.
    pub fn detached(&self) -> Self {
        Self { progress: Progress::default(), cancelled: CancellationToken::new(), ..self.clone() }
    }

    /// The same caller with other settings.
    pub fn with_config(&self, change: impl FnOnce(&mut Config)) -> Self {
        let mut settings = Settings::clone(&self.settings);
        change(&mut settings.config);
        Self { settings: Arc::new(settings), ..self.clone() }
    }

    pub fn config(&self) -> &Config {
        &self.settings.config
    }

    pub fn check_may_name_executable(&self, named: Option<&Path>) -> Result<()> {
        if named.is_some() && !self.policies.is_empty() {
            return Err(Error::refused("Under a policy no executable can be named: it would not be held to it."));
        }
        let is_allowed = named.is_none() || self.slot.grants.name_executable;
        is_allowed.then_some(()).ok_or_else(|| Error::refused("Your token may not name an executable."))
    }

    pub fn check_may_run_code(&self) -> Result<()> {
        let refusal = "Your token may not run Playwright code. browser_evaluate runs JavaScript in the page.";
        self.slot.grants.run_code.then_some(()).ok_or_else(|| Error::refused(refusal))
    }

    /// Whether typing this text types a secret.
    pub fn has_secret(&self, name: &str) -> bool {
        self.config().secrets.get(name).is_some_and(|value| !value.is_empty()) || self.stored_secret(name).is_some()
    }

    pub fn lost_daemons(&self) -> u32 {
        self.settings.lost_daemons.get(&self.slot.name).copied().unwrap_or_default()
    }

    /// How long a session may go unused before it is saved and closed. By default a visible window has no limit.
    pub fn idle_timeout(&self, headless: bool) -> Option<Duration> {
        let seconds = self.settings.project.idle_timeout_seconds.or(self.settings.fleet.idle_timeout_seconds);
        let chosen = self.config().timeouts.idle.map(Duration::from_millis).or(seconds.map(Duration::from_secs));
        chosen.or(headless.then_some(DEFAULT_IDLE_TIMEOUT)).filter(|limit| !limit.is_zero())
    }

    /// Whether the caller expects what upstream does from `version` on.
    pub fn follows(&self, version: Upstream) -> bool {
        self.settings.upstream >= version
    }

    /// Hides secrets in a short text.
    pub fn redact(&self, text: String) -> String {
        self.redactor.redact(text, Syntax::Prose)
    }

    /// Hides secrets in a text of any length, on the blocking pool.
    pub async fn redact_long(&self, text: String, syntax: Syntax) -> Result<String> {
        if !self.redactor.is_active() {
            return Ok(text);
        }
        self.off_thread(move |caller| Ok(caller.redactor.redact(text, syntax))).await
    }

    /// Works with the caller's files or secrets on the blocking pool, so that other calls go on meanwhile.
    pub async fn off_thread<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Self) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let caller = self.clone();
        off_thread(move || work(&caller)).await
    }

    /// [`Files::resolve`] on the blocking pool.
    pub async fn resolve(&self, name: &str) -> Result<PathBuf> {
        let name = name.to_owned();
        self.off_thread(move |caller| caller.files.resolve(name)).await
    }
}

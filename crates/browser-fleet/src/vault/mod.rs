//! Encrypts stored secrets, and state files if `encrypt_state` is set. Every function that is not `async` blocks.

mod cache;
mod key;
mod keyring;
mod secrets;
mod totp;

use std::{path::Path, sync::Arc, time::Duration};

use parking_lot::Mutex;

use self::{
    cache::Cache,
    key::{Key, KeyStore},
    keyring::KeyringClient,
};
pub(crate) use self::{cache::StoredSecret, key::Sealed};
pub use self::{secrets::SecretTerms, totp::TotpParameters};
use crate::{Error, config::VaultSettings, error::Result};

/// How long a call that needs the key waits for the keyring.
const KEYRING_TIMEOUT: Duration = Duration::from_secs(20);
/// How long a command waits for the keyring, since its user may be typing the keyring's password.
const KEYRING_TIMEOUT_AT_SHELL: Duration = Duration::from_secs(600);

/// A cheap handle to the key and the secrets of a home.
#[derive(Clone)]
pub struct Vault(Arc<Shared>);

struct Shared {
    settings: Mutex<VaultSettings>,
    keyring: Arc<KeyringClient>,
    /// Calls pass this lock in order, and so reach their session's queue in order.
    cache: tokio::sync::Mutex<Cache>,
}

impl Default for Vault {
    fn default() -> Self {
        Self::with_timeout(KEYRING_TIMEOUT)
    }
}

impl Vault {
    /// A vault for a command. Nothing is read yet.
    pub fn new(settings: &VaultSettings) -> Self {
        let vault = Self::with_timeout(KEYRING_TIMEOUT_AT_SHELL);
        vault.follow(settings);
        vault
    }

    fn with_timeout(timeout: Duration) -> Self {
        let keyring = KeyringClient::new(timeout);
        Self(Arc::new(Shared { settings: Mutex::default(), keyring, cache: Default::default() }))
    }

    /// Adopts a caller's settings. Nothing is ever turned off, since the caller may have read an older `config.toml`.
    pub(crate) fn follow(&self, wanted: &VaultSettings) {
        let mut settings = self.0.settings.lock();
        settings.home = wanted.home.clone().or(settings.home.take());
        settings.key_file = wanted.key_file.clone().or(settings.key_file.take());
        settings.encrypts_state |= wanted.encrypts_state;
    }

    pub(crate) fn settings(&self) -> VaultSettings {
        self.0.settings.lock().clone()
    }

    /// Makes sure that there is a key to seal with.
    pub fn check_key(&self) -> Result<()> {
        self.key(None).map(drop)
    }

    fn key(&self, sealed: Option<&Sealed>) -> Result<Key> {
        let settings = self.settings();
        let is_in_file = settings.key_file.is_some();
        let wanted = sealed.cloned();
        let fetch = move || {
            let store = KeyStore::of(&settings)?;
            wanted.map_or_else(|| store.key(), |sealed| store.key_for(&sealed))
        };
        if is_in_file { fetch() } else { self.0.keyring.key(sealed, fetch) }
    }

    pub(crate) fn seal(&self, bytes: &[u8], context: &str) -> Result<Sealed> {
        Ok(self.key(None)?.seal(bytes, context))
    }

    /// Decrypts `sealed`. Errors name `file`, which it was read from.
    pub(crate) fn open(&self, sealed: &Sealed, context: &str, file: &Path) -> Result<Vec<u8>> {
        let key = self
            .key(Some(sealed))
            .map_err(|error| Error::Refused(format!("{} is encrypted. {error}", file.display())))?;
        key.open(sealed, context).ok_or_else(|| Error::damaged(file, "it was changed after it was encrypted"))
    }
}

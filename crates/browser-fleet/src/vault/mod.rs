//! What is kept encrypted: stored secrets, and state files where that is asked for. All but [`Vault::secrets`] blocks.

mod key;
mod secrets;

use std::{
    path::Path,
    sync::Arc,
    time::{Duration, Instant, SystemTime},
};

use parking_lot::Mutex;

use self::key::{Keeper, Key};
pub use self::secrets::SecretTerms;
pub(crate) use self::{key::Sealed, secrets::StoredSecret};
use crate::{Error, config::VaultSettings, error::Result};

/// A keyring that has refused may ask its person each time, so it is left alone for a while.
const KEYRING_REST: Duration = Duration::from_secs(30);
/// Calls go on without their secrets if the keyring takes longer.
const KEYRING_LIMIT: Duration = Duration::from_secs(20);

/// A cheap handle to the key and the secrets of a home.
#[derive(Clone, Default)]
pub struct Vault(Arc<Shared>);

#[derive(Default)]
struct Shared {
    settings: Mutex<VaultSettings>,
    /// The keyring's key, once it has given it. A file is read each time.
    key: Mutex<Option<Key>>,
    refusal: Mutex<Option<(Instant, String)>>,
    /// The secrets, and when their folder had last changed then. Calls pass this lock in order.
    secrets: tokio::sync::Mutex<(Option<SystemTime>, Arc<[StoredSecret]>)>,
}

impl Vault {
    /// Nothing is read yet.
    pub fn new(settings: &VaultSettings) -> Self {
        let vault = Self::default();
        vault.follow(settings);
        vault
    }

    /// Takes on a caller's settings. One that has read `config.toml` before it was changed turns nothing off.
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
        let keeper = Keeper::of(&settings)?;
        let fetch = || sealed.map_or_else(|| keeper.key(), |sealed| keeper.key_for(sealed));
        if settings.key_file.is_some() {
            return fetch();
        }
        if let Some(key) = self.0.key.lock().clone().filter(|key| sealed.is_none_or(|it| key.has_sealed(it))) {
            return Ok(key);
        }
        if let Some((_, refusal)) = self.0.refusal.lock().clone().filter(|(at, _)| at.elapsed() < KEYRING_REST) {
            return Err(Error::Refused(refusal));
        }
        let fetched =
            fetch().inspect_err(|error| *self.0.refusal.lock() = Some((Instant::now(), error.to_string())))?;
        Ok(self.0.key.lock().insert(fetched).clone())
    }

    pub(crate) fn seal(&self, bytes: &[u8], context: &str) -> Result<Sealed> {
        Ok(self.key(None)?.seal(bytes, context))
    }

    /// `file` is where it is from.
    pub(crate) fn open(&self, sealed: &Sealed, context: &str, file: &Path) -> Result<Vec<u8>> {
        let key = self
            .key(Some(sealed))
            .map_err(|error| Error::Refused(format!("{} is encrypted. {error}", file.display())))?;
        key.open(sealed, context).ok_or_else(|| Error::Damaged {
            path: file.to_owned(),
            cause: "it was changed after it was encrypted".into(),
        })
    }

    /// The stored secrets as they are now.
    pub(crate) async fn secrets(&self) -> Arc<[StoredSecret]> {
        let (read_at, secrets) = &mut *self.0.secrets.lock().await;
        let changed_at = self.secrets_folder().and_then(|folder| folder.metadata().ok()?.modified().ok());
        if changed_at == *read_at && secrets.iter().all(|secret| secret.value.is_ok()) {
            return secrets.clone();
        }
        let load = || {
            let vault = self.clone();
            tokio::time::timeout(KEYRING_LIMIT, tokio::task::spawn_blocking(move || vault.open_secrets()))
        };
        let mut loaded = load().await;
        if loaded.is_err() {
            *self.0.refusal.lock() = Some((Instant::now(), "The system's keyring does not answer. Unlock it.".into()));
            loaded = load().await;
        }
        if let Ok(Ok(loaded)) = loaded {
            *secrets = loaded.into();
            *read_at = changed_at;
        }
        secrets.clone()
    }
}

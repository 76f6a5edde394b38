//! The stored secrets in the fleet's memory. They are read when their folder changes, and each is decrypted once.

use std::{
    path::{Path, PathBuf},
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant, SystemTime},
};

use super::{Sealed, SecretTerms, Vault, keyring::RETRY_AFTER, secrets::File};
use crate::{Error, error::Result, fs::off_thread};

/// How long calls wait for the keyring after the secrets were read. An unlocked keyring answers well within it.
const KEYRING_GRACE: Duration = Duration::from_millis(500);

#[derive(Default)]
pub(super) struct Cache {
    /// When the folder had last changed, at the time that it was read.
    folder_changed_at: Option<SystemTime>,
    secrets: Arc<[Arc<StoredSecret>]>,
    decryption_began_at: Option<Instant>,
}

pub(crate) struct StoredSecret {
    pub terms: SecretTerms,
    path: PathBuf,
    file_changed_at: Option<SystemTime>,
    /// The encrypted value, or why the file cannot be read.
    sealed: Result<Sealed, String>,
    value: OnceLock<String>,
    /// True if the file cannot be read or has been tampered with. A missing key is not damage.
    is_damaged: AtomicBool,
}

fn changed_at(path: &Path) -> Option<SystemTime> {
    path.metadata().ok()?.modified().ok()
}

impl StoredSecret {
    fn new(name: String, path: PathBuf, file: Result<File>) -> Self {
        let (terms, sealed) = match file {
            Ok(File { terms, sealed, .. }) => (terms, Ok(sealed)),
            // A damaged secret stays in the list, or its name would be typed as plain text.
            Err(error) => (SecretTerms::new(name, Vec::new(), false), Err(error.to_string())),
        };
        let is_damaged = AtomicBool::new(sealed.is_err());
        Self { terms, file_changed_at: changed_at(&path), path, sealed, value: OnceLock::new(), is_damaged }
    }

    /// The stored value, if it has been decrypted.
    pub fn value(&self) -> Option<&str> {
        self.value.get().map(String::as_str)
    }

    /// For a one-time code, the codes that a site may accept now, the newest first.
    pub fn codes(&self) -> Vec<String> {
        let now = jiff::Timestamp::now().as_second().unsigned_abs();
        let key = self.value().filter(|_| self.terms.totp);
        key.map(|key| self.terms.totp_parameters.codes(key, now)).unwrap_or_default()
    }

    fn is_damaged(&self) -> bool {
        self.is_damaged.load(Ordering::Relaxed)
    }

    fn awaits_key(&self) -> bool {
        self.value().is_none() && !self.is_damaged()
    }

    /// This blocks, for as long as the keyring does.
    fn decrypt(&self, vault: &Vault) -> Result<&str, String> {
        if let Some(value) = self.value() {
            return Ok(value);
        }
        let bytes = vault.open(self.sealed.as_ref()?, &self.terms.context(), &self.path).map_err(|error| {
            if matches!(error, Error::Damaged { .. }) {
                self.is_damaged.store(true, Ordering::Relaxed);
            }
            error.to_string()
        })?;
        Ok(self.value.get_or_init(|| String::from_utf8_lossy(&bytes).into_owned()))
    }
}

impl Cache {
    /// A damaged file may be repaired in place, which does not change its folder.
    fn is_stale(&self, folder_changed_at: Option<SystemTime>) -> bool {
        let was_repaired = |it: &Arc<StoredSecret>| it.is_damaged() && changed_at(&it.path) != it.file_changed_at;
        folder_changed_at != self.folder_changed_at || self.secrets.iter().any(was_repaired)
    }

    fn should_retry(&self) -> bool {
        self.decryption_began_at.is_some_and(|at| at.elapsed() >= RETRY_AFTER)
            && self.secrets.iter().any(|secret| secret.awaits_key())
    }

    /// Decrypts what awaits the key, on the blocking pool.
    fn begin_decryption(&mut self, vault: &Vault) -> tokio::task::JoinHandle<()> {
        self.decryption_began_at = Some(Instant::now());
        let secrets = self.secrets.clone();
        let vault = vault.clone();
        tokio::task::spawn_blocking(move || {
            // A failure is reported to the call that types the secret.
            secrets.iter().filter(|secret| secret.awaits_key()).for_each(|secret| drop(secret.decrypt(&vault)));
        })
    }
}

impl Vault {
    /// The stored secrets as they are now. While the keyring is locked they have no values.
    pub(crate) async fn secrets(&self) -> Arc<[Arc<StoredSecret>]> {
        let mut cache = self.0.cache.lock().await;
        let folder_changed_at = self.secrets_folder().and_then(|folder| changed_at(&folder));
        if cache.is_stale(folder_changed_at) {
            let vault = self.clone();
            let load = |(name, path, file)| Arc::new(StoredSecret::new(name, path, file));
            if let Ok(secrets) = off_thread(move || Ok(vault.secret_files().into_iter().map(load).collect())).await {
                cache.secrets = secrets;
                cache.folder_changed_at = folder_changed_at;
                let limit = if self.settings().key_file.is_some() { super::KEYRING_TIMEOUT } else { KEYRING_GRACE };
                let _ = tokio::time::timeout(limit, cache.begin_decryption(self)).await;
            }
        } else if cache.should_retry() {
            drop(cache.begin_decryption(self));
        }
        cache.secrets.clone()
    }

    /// What is typed for a secret now. If it still needs the key, only this call waits for the keyring.
    pub(crate) async fn text_of(&self, secret: &Arc<StoredSecret>) -> Result<String> {
        let text = |secret: &StoredSecret, value: &str| secret.codes().into_iter().next().unwrap_or(value.to_owned());
        if let Some(value) = secret.value() {
            return Ok(text(secret, value));
        }
        let secret = secret.clone();
        let vault = self.clone();
        off_thread(move || match secret.decrypt(&vault) {
            Ok(value) => Ok(text(&secret, value)),
            Err(cause) => Err(Error::Refused(format!("The secret {} cannot be read. {cause}", secret.terms.name))),
        })
        .await
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::VaultSettings;

    #[tokio::test]
    async fn a_damaged_secret_is_read_again_only_when_its_file_changes() {
        let home = tempfile::tempdir().unwrap();
        let key_file = Some(home.path().join("key"));
        let vault = Vault::new(&VaultSettings { home: Some(home.path().into()), key_file, encrypts_state: false });
        for name in ["BAD", "GOOD"] {
            let terms = SecretTerms::new(name.into(), vec!["https://shop.test".parse().unwrap()], false);
            vault.set_secret(terms, "tulip").unwrap();
        }
        let path = home.path().join("secrets/BAD.json");
        let whole = std::fs::read_to_string(&path).unwrap();
        let rewrite = |text: &str, seconds| {
            std::fs::write(&path, text).unwrap();
            let file = std::fs::File::options().write(true).open(&path).unwrap();
            file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(seconds)).unwrap();
        };
        for (damaged, seconds) in [("{".to_owned(), 1), (whole.replace("shop.test", "other.test"), 2)] {
            rewrite(&damaged, seconds);
            let secrets = vault.secrets().await;
            assert_eq!([secrets[0].value(), secrets[1].value()], [None, Some("tulip")]);
            assert!(Arc::ptr_eq(&secrets, &vault.secrets().await));
        }
        rewrite(&whole, 3);
        assert_eq!(vault.secrets().await[0].value(), Some("tulip"));
    }
}

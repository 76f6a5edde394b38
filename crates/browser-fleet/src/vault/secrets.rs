//! Stored secrets: the files `secrets/NAME.json`, each with a value that only its origins may be given.

use std::{
    fs, io,
    path::{Path, PathBuf},
    time::Duration,
};

use forge_system::SYSTEM;
use serde::{Deserialize, Serialize};

use super::{Sealed, TotpParameters, Vault, totp};
use crate::{
    Error,
    error::Result,
    fs::{Format, check_size, files_in, format::prepare_to_replace},
    url_pattern::{OriginPattern, destination_of},
};

const MAX_SECRETS: usize = 1000;
const MAX_ORIGINS: usize = 100;
const MAX_VALUE_BYTES: usize = 64 << 10;

/// What is known of a stored secret without the key. It is sealed in with the value, so it cannot be changed.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct SecretTerms {
    /// The name that an agent types in place of the value.
    pub name: String,
    /// The origins that this secret may be typed into.
    pub origins: Vec<OriginPattern>,
    /// True if the value is a TOTP key, so that the current one-time code is typed instead of it.
    pub totp: bool,
    /// How the one-time code is computed.
    #[serde(default, rename = "totpParameters", skip_serializing_if = "TotpParameters::is_default")]
    pub totp_parameters: TotpParameters,
}

#[derive(Deserialize, Serialize)]
pub(super) struct File {
    #[serde(flatten)]
    pub terms: SecretTerms,
    pub sealed: Sealed,
}

impl SecretTerms {
    /// Terms with the default parameters for one-time codes.
    pub fn new(name: String, origins: Vec<OriginPattern>, totp: bool) -> Self {
        Self { name, origins, totp, totp_parameters: TotpParameters::default() }
    }

    /// How long a typed value stays valid, if it is a one-time code.
    pub(crate) fn lifetime(&self) -> Option<Duration> {
        self.totp.then(|| self.totp_parameters.lifetime())
    }

    pub(super) fn context(&self) -> String {
        serde_json::json!(self).to_string()
    }

    pub(crate) fn allows(&self, origin: &str) -> bool {
        destination_of(origin).is_some_and(|to| self.origins.iter().any(|pattern| pattern.admits(&to)))
    }

    /// The origins, separated by commas.
    pub fn origin_list(&self) -> String {
        Vec::from_iter(self.origins.iter().map(ToString::to_string)).join(", ")
    }
}

fn read(path: &Path) -> Result<File> {
    check_size(path, 1 << 20)?;
    Format::SECRET.read(path)
}

impl Vault {
    pub(super) fn secrets_folder(&self) -> Option<PathBuf> {
        Some(self.settings().home?.join("secrets"))
    }

    fn secret_file(&self, name: &str) -> Result<PathBuf> {
        let is_name =
            (1..=64).contains(&name.len()) && name.chars().all(|it| it.is_ascii_alphanumeric() || "_-".contains(it));
        let folder = self.secrets_folder().filter(|_| is_name);
        let folder = folder.ok_or_else(|| Error::refused("A secret's name has 1 to 64 letters, digits, _ or -."))?;
        Ok(folder.join(format!("{}.json", SYSTEM.folder_name(name))))
    }

    /// Each secret's name, and its file or why that cannot be read.
    pub(super) fn secret_files(&self) -> Vec<(String, PathBuf, Result<File>)> {
        let paths = self.secrets_folder().into_iter().flat_map(|folder| files_in(&folder));
        let named = paths.filter_map(|path| {
            Some((SYSTEM.profile_in(path.file_name()?.to_str()?.strip_suffix(".json")?).to_owned(), path))
        });
        let mut all = Vec::from_iter(named.map(|(name, path)| (name, path.clone(), read(&path))));
        all.sort_by(|one, other| one.0.cmp(&other.0));
        all
    }

    /// Each secret's name, and its terms or why they cannot be read. It needs no key.
    pub fn list_secrets(&self) -> Vec<(String, Result<SecretTerms>)> {
        self.secret_files().into_iter().map(|(name, _, file)| (name, file.map(|file| file.terms))).collect()
    }

    /// Stores a secret, replacing any of the same name.
    ///
    /// Returns its terms, which an `otpauth://` link adds to, and a warning if a damaged file had to be set aside.
    pub fn set_secret(&self, mut terms: SecretTerms, value: &str) -> Result<(SecretTerms, Option<String>)> {
        let path = self.secret_file(&terms.name)?;
        let fault = match () {
            () if value.trim().is_empty() => "The value is empty.".to_owned(),
            () if value.len() > MAX_VALUE_BYTES => format!("A value has at most {} KiB.", MAX_VALUE_BYTES >> 10),
            () if !(1..=MAX_ORIGINS).contains(&terms.origins.len()) => {
                format!("A secret has 1 to {MAX_ORIGINS} origins.")
            }
            () if !path.exists() && self.secret_files().len() >= MAX_SECRETS => {
                format!("At most {MAX_SECRETS} secrets are stored.")
            }
            () => String::new(),
        };
        if !fault.is_empty() {
            return Err(Error::Refused(fault));
        }
        let mut value = value.to_owned();
        // A link is never typed as it is, since that would give its key away.
        if terms.totp || totp::is_link(&value) {
            terms.totp = true;
            (value, terms.totp_parameters) = totp::parse(&value)?;
        }
        let sealed = self.seal(value.as_bytes(), &terms.context())?;
        let decrypt = |old: File| self.open(&old.sealed, &old.terms.context(), &path);
        let damage = match read(&path).and_then(decrypt) {
            // The old value was encrypted with a key that has been lost. Setting the secret again is the cure.
            Err(Error::Refused(_)) => None,
            old => prepare_to_replace(old)?,
        };
        let file = File { terms, sealed };
        Format::SECRET.write(&path, &file)?;
        Ok((file.terms, damage))
    }

    /// Deletes a secret.
    pub fn remove_secret(&self, name: &str) -> Result<()> {
        let path = self.secret_file(name)?;
        match fs::remove_file(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                Err(Error::Refused(format!("There is no secret {name}.")))
            }
            removed => removed.map_err(Error::file("delete", path)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::VaultSettings;

    fn vault_in(home: &Path) -> Vault {
        Vault::new(&VaultSettings { home: Some(home.into()), key_file: Some(home.join("key")), encrypts_state: false })
    }

    /// Stores the secret `WORD`, and returns the warning.
    fn set(vault: &Vault) -> Result<Option<String>> {
        let terms = SecretTerms::new("WORD".into(), vec!["https://shop.test".parse().unwrap()], false);
        vault.set_secret(terms, "tulip").map(|(_, warning)| warning)
    }

    #[test]
    fn a_damaged_secret_is_set_aside_when_it_is_set_again() {
        let damages: [fn(String) -> String; 2] =
            [|text| text[..40].to_owned(), |text| text.replace("shop.test", "other.test")];
        for damage in damages {
            let home = tempfile::tempdir().unwrap();
            let vault = vault_in(home.path());
            assert_eq!([set(&vault).unwrap(), set(&vault).unwrap()], [None, None]);
            let path = home.path().join("secrets/WORD.json");
            let damaged = damage(fs::read_to_string(&path).unwrap());
            fs::write(&path, &damaged).unwrap();
            let warning = set(&vault).unwrap().unwrap();
            let (_, aside) = warning.split_once("set aside as ").unwrap();
            assert_eq!(fs::read_to_string(aside).unwrap(), damaged);
            assert!(matches!(&vault.list_secrets()[..], [(_, Ok(_))]));
        }
    }

    #[tokio::test]
    async fn a_newer_secret_or_key_marker_is_refused_and_left_alone() {
        for file in ["secrets/WORD.json", "key.json"] {
            let home = tempfile::tempdir().unwrap();
            let vault = vault_in(home.path());
            set(&vault).unwrap();
            let path = home.path().join(file);
            let mut newer: serde_json::Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
            newer["version"] = 9.into();
            fs::write(&path, newer.to_string()).unwrap();
            assert!(matches!(set(&vault), Err(Error::Newer { found: 9, .. })), "{file}");
            let refusal = vault.text_of(&vault.secrets().await[0]).await.unwrap_err().to_string();
            assert!(refusal.contains("format version 9"), "{refusal}");
            assert_eq!(fs::read_to_string(&path).unwrap(), newer.to_string());
        }
    }
}

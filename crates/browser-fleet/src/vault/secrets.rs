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
    config::{OriginPattern, destination_of},
    error::Result,
    fs::{check_size, files_in, read_text, write_private},
};

/// Format 2 added the parameters of one-time codes. A secret without any is written in format 1.
const FORMAT_VERSION: u64 = 2;
const MAX_SECRETS: usize = 1000;
const MAX_ORIGINS: usize = 100;
const MAX_VALUE_BYTES: usize = 64 << 10;

/// What is known of a stored secret without the key. It is sealed in with the value, so it cannot be changed.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct SecretTerms {
    /// What an agent types.
    pub name: String,
    /// The origins that this secret may be typed into.
    pub origins: Vec<OriginPattern>,
    /// Whether the value is a key, of which the current code is typed.
    pub totp: bool,
    /// How that code is made.
    #[serde(default, rename = "totpParameters", skip_serializing_if = "TotpParameters::is_default")]
    pub totp_parameters: TotpParameters,
}

#[derive(Deserialize, Serialize)]
pub(super) struct File {
    version: u64,
    #[serde(flatten)]
    pub terms: SecretTerms,
    pub sealed: Sealed,
}

impl SecretTerms {
    /// Terms whose one-time codes, if it has any, are of the usual kind.
    pub fn new(name: String, origins: Vec<OriginPattern>, totp: bool) -> Self {
        Self { name, origins, totp, totp_parameters: TotpParameters::default() }
    }

    /// How long a typed value is of use, if it is a one-time code.
    pub(crate) fn lifetime(&self) -> Option<Duration> {
        self.totp.then(|| self.totp_parameters.lifetime())
    }

    pub(super) fn context(&self) -> String {
        serde_json::json!(self).to_string()
    }

    pub(crate) fn allows(&self, origin: &str) -> bool {
        destination_of(origin).is_some_and(|to| self.origins.iter().any(|pattern| pattern.admits(&to)))
    }

    /// Its origins, in words.
    pub fn origin_list(&self) -> String {
        Vec::from_iter(self.origins.iter().map(ToString::to_string)).join(", ")
    }
}

fn read(path: &Path) -> Result<File> {
    check_size(path, 1 << 20)?;
    let damaged = |error: serde_json::Error| Error::Damaged { path: path.to_owned(), cause: error.to_string() };
    let json: serde_json::Value = serde_json::from_str(&read_text(path)?).map_err(damaged)?;
    match json["version"].as_u64() {
        Some(found) if found > FORMAT_VERSION => Err(Error::Newer { path: path.to_owned(), found }),
        _ => serde_json::from_value(json).map_err(damaged),
    }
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

    /// Stores a secret, in place of one of that name. Gives its terms, to which an `otpauth://` link adds.
    pub fn set_secret(&self, mut terms: SecretTerms, value: &str) -> Result<SecretTerms> {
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
        if let Err(newer @ Error::Newer { .. }) = read(&path) {
            return Err(newer);
        }
        let mut value = value.to_owned();
        // A link is never typed as it is, since that would give its key away.
        if terms.totp || totp::is_link(&value) {
            terms.totp = true;
            (value, terms.totp_parameters) = totp::parse(&value)?;
        }
        let sealed = self.seal(value.as_bytes(), &terms.context())?;
        let version = if terms.totp_parameters.is_default() { 1 } else { FORMAT_VERSION };
        let file = File { version, terms, sealed };
        write_private(&path, &serde_json::to_vec_pretty(&file).expect("it serializes"))?;
        Ok(file.terms)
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

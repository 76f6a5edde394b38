//! Stored secrets: the files `secrets/NAME.json`, each with a value that only its origins may be given.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use forge_system::SYSTEM;
use serde::{Deserialize, Serialize};
use totp_rs::{Algorithm, TOTP};

use super::{Sealed, Vault};
use crate::{
    Error,
    config::{OriginPattern, destination_of},
    error::Result,
    fs::{check_size, files_in, read_text, write_private},
};

const FORMAT_VERSION: u64 = 1;
const MAX_SECRETS: usize = 1000;
const MAX_ORIGINS: usize = 100;
const MAX_VALUE_BYTES: usize = 64 << 10;
const CODE_SECONDS: u64 = 30;

/// What is known of a stored secret without the key. It is sealed in with the value, so it cannot be changed.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct SecretTerms {
    /// What an agent types.
    pub name: String,
    /// Where it may.
    pub origins: Vec<OriginPattern>,
    /// Whether the value is a key, of which the current code is typed.
    pub totp: bool,
}

#[derive(Deserialize, Serialize)]
struct File {
    version: u64,
    #[serde(flatten)]
    terms: SecretTerms,
    sealed: Sealed,
}

pub(crate) struct StoredSecret {
    pub terms: SecretTerms,
    /// Or why it cannot be had.
    pub value: Result<String, String>,
}

impl SecretTerms {
    fn context(&self) -> String {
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

fn generator(key: &str) -> Option<TOTP> {
    let bytes = totp_rs::Secret::Encoded(key.to_owned()).to_bytes().ok().filter(|bytes| bytes.len() >= 5)?;
    // Many sites give out keys that are shorter than the RFC asks for.
    Some(TOTP::new_unchecked(Algorithm::SHA1, 6, 1, CODE_SECONDS, bytes))
}

impl StoredSecret {
    /// What is typed now.
    pub fn text(&self) -> Result<String> {
        let value = self
            .value
            .as_ref()
            .map_err(|cause| Error::Refused(format!("The secret {} cannot be read. {cause}", self.terms.name)))?;
        Ok(self.codes().next().unwrap_or_else(|| value.clone()))
    }

    /// The current code of a key and the two before it, which a site may still take.
    pub fn codes(&self) -> impl Iterator<Item = String> + use<> {
        let generator = self.value.as_deref().ok().filter(|_| self.terms.totp).and_then(generator);
        let now = jiff::Timestamp::now().as_second().unsigned_abs();
        (0..3).filter_map(move |back| Some(generator.as_ref()?.generate(now.saturating_sub(back * CODE_SECONDS))))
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
    fn secret_files(&self) -> Vec<(String, PathBuf, Result<File>)> {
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

    pub(super) fn open_secrets(&self) -> Vec<StoredSecret> {
        let open = |(name, path, file): (String, PathBuf, Result<File>)| match file {
            Ok(File { terms, sealed, .. }) => {
                let value = self
                    .open(&sealed, &terms.context(), &path)
                    .map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
                StoredSecret { terms, value: value.map_err(|error| error.to_string()) }
            }
            // Its name must not come to be typed as text.
            Err(error) => StoredSecret {
                terms: SecretTerms { name, origins: Vec::new(), totp: false },
                value: Err(error.to_string()),
            },
        };
        self.secret_files().into_iter().map(open).collect()
    }

    /// Stores a secret, in place of one of that name.
    pub fn set_secret(&self, terms: SecretTerms, value: &str) -> Result<()> {
        let path = self.secret_file(&terms.name)?;
        // Sites show a key in small letters, and in groups.
        let value = if terms.totp {
            value.replace(|it: char| it.is_whitespace() || "=-".contains(it), "").to_uppercase()
        } else {
            value.to_owned()
        };
        let fault = match () {
            () if value.trim().is_empty() => "The value is empty.".to_owned(),
            () if value.len() > MAX_VALUE_BYTES => format!("A value has at most {} KiB.", MAX_VALUE_BYTES >> 10),
            () if terms.totp && generator(&value).is_none() => {
                "With --totp the value is a base32 key: letters, and the digits 2 to 7.".to_owned()
            }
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
        let sealed = self.seal(value.as_bytes(), &terms.context())?;
        write_private(
            &path,
            &serde_json::to_vec_pretty(&File { version: FORMAT_VERSION, terms, sealed }).expect("it serializes"),
        )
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

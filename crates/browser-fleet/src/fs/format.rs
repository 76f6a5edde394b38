//! The formats of the files that we store. Each has a version of its own.
//!
//! A file of a newer version is refused, and a damaged file is set aside. Neither is ever overwritten. Everything here
//! blocks.

use std::{io, path::Path};

use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

use super::{read_text, write_private};
use crate::{Error, error::Result};

/// One kind of stored file.
#[derive(Clone, Copy)]
pub struct Format {
    /// The version that this release writes. It reads every version from 1 up to this one.
    pub version: u64,
}

impl Format {
    /// `config.toml`.
    pub const CONFIG: Self = Self { version: 1 };
    /// A project's `.claude/playwright-pool.json`.
    pub const POOL: Self = Self { version: 1 };
    /// `tokens/ID.json`. Version 2 added the policy, and version 3 the stored secrets.
    pub const TOKEN: Self = Self { version: 3 };
    /// The file that `--policy` names.
    pub(crate) const POLICY: Self = Self { version: 1 };
    /// `sessions/ID.json`. Version 2 added the policies, and version 3 the loan.
    pub(crate) const SESSION_RECORD: Self = Self { version: 3 };
    /// The state file of a session or a profile.
    pub(crate) const STATE: Self = Self { version: 1 };
    /// An encrypted state file. Its version has the same key as that of a plain one, so the two must differ.
    pub(crate) const ENCRYPTED_STATE: Self = Self { version: 2 };
    /// `activity/TIME-ID.jsonl`.
    pub(crate) const ACTIVITY: Self = Self { version: 1 };
    /// `sessions/audit/ID.jsonl`, which is only read.
    pub(crate) const AUDIT_LOG: Self = Self { version: 1 };
    /// `sessions/grid/ID.json`.
    pub(crate) const GRID_SESSION: Self = Self { version: 1 };
    /// `relay.json`.
    pub(crate) const PAIRING: Self = Self { version: 1 };
    /// `key.json`.
    pub(crate) const KEY_MARKER: Self = Self { version: 1 };
    /// `secrets/NAME.json`. Version 2 added the parameters of one-time codes.
    pub(crate) const SECRET: Self = Self { version: 2 };
    /// The list of our files in an output folder.
    pub(crate) const OUTPUT_LEDGER: Self = Self { version: 1 };
    /// `.forge/flows/NAME.json`. Version 2 records all of a step's writes, with their statuses.
    pub(crate) const FLOW: Self = Self { version: 2 };
    /// `.forge/runs/NAME/journal.jsonl`. Version 2 has one journal for a flow, where version 1 had one for each table.
    pub(crate) const JOURNAL: Self = Self { version: 2 };

    /// Refuses the file at `path` if its version, `found`, is newer than this release reads.
    pub(crate) fn check(self, path: &Path, found: u64) -> Result<()> {
        if found > self.version { Err(Error::Newer { path: path.to_owned(), found }) } else { Ok(()) }
    }

    /// Reads a JSON object that has its version under `version`. The file is not changed.
    pub fn read<T: DeserializeOwned>(self, path: &Path) -> Result<T> {
        let json = parse_object(path, &read_text(path)?)?;
        let version = json["version"].as_u64().filter(|version| *version > 0);
        self.check(path, version.ok_or_else(|| Error::damaged(path, "it has no version from 1 on"))?)?;
        decode(path, json)
    }

    /// The JSON object `content`, with this format's version as its first key.
    pub(crate) fn stamp(self, content: impl Serialize) -> impl Serialize {
        #[derive(Serialize)]
        struct Stamped<T> {
            version: u64,
            #[serde(flatten)]
            content: T,
        }
        Stamped { version: self.version, content }
    }

    /// Replaces the file atomically. Only the user can read the new one.
    pub fn write(self, path: &Path, content: &impl Serialize) -> Result<()> {
        let encoding = serde_json::to_vec_pretty(&self.stamp(content)).map_err(io::Error::from);
        write_private(path, &encoding.map_err(Error::file("write", path))?)
    }
}

/// Parses the text of the file at `path`, which must be a JSON object.
pub(crate) fn parse_object(path: &Path, text: &str) -> Result<Value> {
    let json: Value = serde_json::from_str(text).map_err(|error| Error::damaged(path, error))?;
    if json.is_object() { Ok(json) } else { Err(Error::damaged(path, "it is not a JSON object")) }
}

/// Converts JSON from the file at `path`. An error names the key that is at fault.
pub(crate) fn decode<T: DeserializeOwned>(path: &Path, json: Value) -> Result<T> {
    serde_path_to_error::deserialize(json).map_err(|error| Error::damaged(path, error))
}

/// Takes the result of reading a stored file. A missing file gives `None`. A damaged file is renamed to
/// `NAME.damaged-TIME`, and the error says so.
pub(crate) fn set_aside_if_damaged<T>(read: Result<T>) -> Result<Option<T>> {
    let (path, cause) = match read {
        Err(error) if error.is_not_found() => return Ok(None),
        Err(Error::Encoding { path }) => (path, "it is not text".into()),
        Err(Error::TooLarge { path, .. }) => (path, "it is too large".into()),
        Err(Error::Damaged { path, cause }) => (path, cause),
        other => return other.map(Some),
    };
    let mut aside = path.clone().into_os_string();
    aside.push(format!(".damaged-{}", jiff::Timestamp::now().as_millisecond()));
    forge_system::rename(&path, &aside).map_err(Error::file("set aside", &path))?;
    Err(Error::Damaged { path, cause: format!("{cause}. It was set aside as {}", aside.display()) })
}

/// Takes the result of reading a file that is about to be replaced, and fails if it must not be. If the file was
/// damaged, it is set aside, and the sentence that says so is returned.
pub(crate) fn prepare_to_replace<T>(read: Result<T>) -> Result<Option<String>> {
    match set_aside_if_damaged(read) {
        Err(damage @ Error::Damaged { .. }) => Ok(Some(damage.to_string())),
        other => other.map(|_| None),
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use serde_json::json;

    use super::*;
    use crate::fs::files_in;

    const THIRD: Format = Format { version: 3 };

    #[test]
    fn a_file_is_written_in_the_newest_version_and_read_in_any_up_to_that() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.json");
        for version in 1..=3 {
            Format { version }.write(&path, &json!({ "name": "ada" })).unwrap();
            assert_eq!(THIRD.read::<Value>(&path).unwrap(), json!({ "version": version, "name": "ada" }));
        }
    }

    #[test]
    fn a_newer_file_is_refused_and_stays_in_place() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.json");
        fs::write(&path, r#"{"version": 4}"#).unwrap();
        assert!(matches!(prepare_to_replace(THIRD.read::<Value>(&path)), Err(Error::Newer { found: 4, .. })));
        assert!(path.exists());
    }

    #[test]
    fn a_damaged_file_is_set_aside_whole_before_it_is_replaced() {
        for bytes in [&b"{\"version\": 1"[..], b"[]", b"{}", b"{\"version\": 0}", b"{\"version\": \"1\"}", b"\xff"] {
            let folder = tempfile::tempdir().unwrap();
            let path = folder.path().join("a.json");
            assert_eq!(prepare_to_replace(THIRD.read::<Value>(&path)).unwrap(), None);
            fs::write(&path, bytes).unwrap();
            let note = prepare_to_replace(THIRD.read::<Value>(&path)).unwrap().unwrap();
            let aside = files_in(folder.path()).next().unwrap();
            assert!(!path.exists() && note.ends_with(aside.to_str().unwrap()), "{note}");
            assert_eq!(fs::read(aside).unwrap(), bytes);
        }
    }
}

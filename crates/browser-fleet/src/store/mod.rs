//! Files that outlast the daemon. Each carries a format version, is private to the user, and is replaced atomically.

mod disk;
mod record;
mod saved;
mod tabs;

use std::{
    io,
    path::{Path, PathBuf},
};

pub(crate) use disk::{Disk, Store};
pub use record::Kind;
pub(crate) use record::{RELAY, Record, RunInfo, Video};
pub(crate) use saved::Saved;
pub use saved::read_storage_state;
use serde::de::DeserializeOwned;
use serde_json::Value;
pub(crate) use tabs::Tabs;

use crate::{
    Error,
    error::Result,
    fs::{files_in, read_text},
};

/// The version of every format under this module.
pub(crate) const FORMAT_VERSION: u64 = 1;
/// That of a record with policies and of an encrypted state. An earlier release must refuse those, and not misread them.
const GUARDED_VERSION: u64 = 2;

/// The JSON files in a folder of ours, if it exists.
pub(crate) fn json_files(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    files_in(folder).filter(|path| path.extension().is_some_and(|extension| extension == "json"))
}

/// Reads a JSON file whose format version, if it has one, is at the JSON pointer `version`.
pub(crate) fn read_json<T: DeserializeOwned>(path: &Path, version: &str) -> Result<T> {
    read_json_up_to(path, version, FORMAT_VERSION)
}

/// The same for a format that has a version of its own.
pub(crate) fn read_json_up_to<T: DeserializeOwned>(path: &Path, version: &str, newest: u64) -> Result<T> {
    from_json(parse_json(path, &read_text(path)?)?, path, version, newest)
}

fn parse_json(path: &Path, text: &str) -> Result<Value> {
    serde_json::from_str(text).map_err(|error| Error::Damaged { path: path.to_owned(), cause: error.to_string() })
}

fn from_json<T: DeserializeOwned>(json: Value, path: &Path, version: &str, newest: u64) -> Result<T> {
    let damaged = |cause: String| Error::Damaged { path: path.to_owned(), cause };
    match json.pointer(version).and_then(Value::as_u64) {
        Some(found) if found > newest => Err(Error::Newer { path: path.to_owned(), found }),
        _ if !json.is_object() => Err(damaged("it is not a JSON object".into())),
        _ => serde_path_to_error::deserialize(json).map_err(|error| damaged(error.to_string())),
    }
}

/// Takes the reading of a file of our own: a missing one is `None`, and a damaged one is moved out of harm's way.
fn loaded<T>(read: Result<T>) -> Result<Option<T>> {
    match read {
        Err(Error::File { source, .. }) if source.kind() == io::ErrorKind::NotFound => Ok(None),
        // We wrote the file as UTF-8.
        Err(Error::Encoding { path }) => loaded(Err(Error::Damaged { path, cause: "it is not text".into() })),
        Err(Error::Damaged { path, cause }) => {
            let mut aside = path.clone().into_os_string();
            aside.push(format!(".damaged-{}", jiff::Timestamp::now().as_millisecond()));
            forge_system::rename(&path, &aside).map_err(Error::file("set aside", &path))?;
            Err(Error::Damaged { path, cause: format!("{cause}. It was set aside as {}", aside.display()) })
        }
        other => other.map(Some),
    }
}

/// Reads a file of our own that has only ever had one format.
pub(crate) fn load<T: DeserializeOwned>(path: &Path, version: &str) -> Result<Option<T>> {
    loaded(read_json(path, version))
}

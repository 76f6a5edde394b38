//! Files that outlast the daemon. Each carries a format version, is private to the user, and is replaced atomically.

mod saved;
mod tabs;
mod text;

use std::{
    fs::{self, DirBuilder},
    io::{self, Write},
    os::unix::fs::DirBuilderExt,
    path::{Path, PathBuf},
};

pub(crate) use saved::Saved;
pub use saved::read_storage_state;
use serde::de::DeserializeOwned;
use serde_json::Value;
pub(crate) use tabs::Tabs;
pub use text::read_text;

use crate::{Error, error::Result};

/// The version of every format under this module.
pub(crate) const FORMAT_VERSION: u64 = 1;
const WRITING: &str = ".writing-";

/// Replaces `path` with `bytes`, readable by the user alone. After a failure the old file is still there, whole.
pub fn write_private(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || -> io::Result<()> {
        let folder = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
        DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
        let mut file = tempfile::Builder::new().prefix(WRITING).tempfile_in(folder)?;
        file.write_all(bytes)?;
        file.as_file().sync_data()?;
        file.persist(path).map(drop).map_err(|failure| failure.error)
    };
    write().map_err(Error::file("write", path))
}

/// The JSON files in a folder of ours, if it exists.
pub(crate) fn json_files(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    files_in(folder).filter(|path| path.extension().is_some_and(|extension| extension == "json"))
}

fn files_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// Deletes what a killed process had half written in a folder that no other is writing to.
pub(crate) fn clear_unfinished(folder: &Path) {
    let is_unfinished =
        |path: &PathBuf| path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(WRITING));
    files_in(folder).filter(is_unfinished).for_each(|path| drop(fs::remove_file(path)));
}

/// Reads a JSON file whose format version, if it has one, is at the JSON pointer `version`.
pub(crate) fn read_json<T: DeserializeOwned>(path: &Path, version: &str) -> Result<T> {
    let damaged = |cause: String| Error::Damaged { path: path.to_owned(), cause };
    let json: Value = serde_json::from_str(&read_text(path)?).map_err(|error| damaged(error.to_string()))?;
    match json.pointer(version).and_then(Value::as_u64) {
        Some(found) if found > FORMAT_VERSION => Err(Error::Newer { path: path.to_owned(), found }),
        _ if !json.is_object() => Err(damaged("it is not a JSON object".into())),
        _ => serde_path_to_error::deserialize(json).map_err(|error| damaged(error.to_string())),
    }
}

/// Like [`read_json`] for a file of our own: a missing one is `None`, and a damaged one is moved out of harm's way.
pub(crate) fn load<T: DeserializeOwned>(path: &Path, version: &str) -> Result<Option<T>> {
    match read_json(path, version) {
        Err(Error::File { source, .. }) if source.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(Error::Damaged { path, cause }) => {
            let mut aside = path.clone().into_os_string();
            aside.push(format!(".damaged-{}", jiff::Timestamp::now().as_millisecond()));
            fs::rename(&path, &aside).map_err(Error::file("set aside", &path))?;
            Err(Error::Damaged { path, cause: format!("{cause}. It was set aside as {}", aside.display()) })
        }
        other => other.map(Some),
    }
}

/// Runs file work off the thread that serves calls.
pub(crate) async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(|error| Error::Refused(format!("File work failed: {error}")))?
}

//! File operations that every layer needs.

pub(crate) mod errno;
mod text;

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

pub use text::read_text;

use crate::{Error, error::Result};

const WRITING: &str = ".writing-";

/// Replaces `path` with `bytes`, readable by the user alone. After a failure the old file is still there, whole.
pub fn write_private(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || -> io::Result<()> {
        let folder = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
        forge_system::create_private_folder(folder)?;
        let mut file = tempfile::Builder::new().prefix(WRITING).tempfile_in(folder)?;
        file.write_all(bytes)?;
        file.as_file().sync_data()?;
        forge_system::persist(file, path).map(drop)
    };
    write().map_err(Error::file("write", path))
}

/// Replaces a file of the user's work. After a failure the old file is still there, whole.
pub(crate) fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    replace_with(path, |out| out.write_all(bytes))
}

/// The same for content that is written piece by piece.
pub(crate) fn replace_with(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let write = || -> io::Result<()> {
        let folder = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
        fs::create_dir_all(folder)?;
        let file = tempfile::Builder::new().prefix(WRITING).make_in(folder, |path| fs::File::create_new(path))?;
        let mut out = io::BufWriter::new(file);
        fill(&mut out)?;
        forge_system::persist(out.into_inner()?, path).map(drop)
    };
    write().map_err(Error::file("write", path))
}

/// Refuses a file of more than `limit` bytes.
pub(crate) fn check_size(path: &Path, limit: u64) -> Result<()> {
    if fs::metadata(path).map_err(Error::file("read", path))?.len() > limit {
        return Err(Error::Refused(format!(
            "{} is larger than {} MiB, which is the most that is read.",
            path.display(),
            limit >> 20
        )));
    }
    Ok(())
}

/// What a folder holds, if it can be read.
pub(crate) fn files_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// Deletes what a killed process had half written in a folder that no other is writing to.
pub(crate) fn clear_unfinished(folder: &Path) {
    let is_unfinished =
        |path: &PathBuf| path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(WRITING));
    files_in(folder).filter(is_unfinished).for_each(|path| drop(fs::remove_file(path)));
}

/// Runs file work off the thread that serves calls.
pub(crate) async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(|error| Error::Refused(format!("File work failed: {error}")))?
}

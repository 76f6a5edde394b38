//! File operations that every layer needs.

pub(crate) mod errno;
pub(crate) mod format;
mod text;

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

pub use format::Format;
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

/// Like [`replace`], for content that is written piece by piece.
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
        return Err(Error::TooLarge { path: path.to_owned(), limit });
    }
    Ok(())
}

/// The entries of a folder. A folder that cannot be read has none.
pub(crate) fn files_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// The JSON files in a folder, if it exists.
pub(crate) fn json_files(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    files_in(folder).filter(|path| path.extension().is_some_and(|extension| extension == "json"))
}

/// Deletes the temporary files that a killed process left half written. No other process may be writing in the folder.
pub(crate) fn clear_unfinished(folder: &Path) {
    let is_unfinished =
        |path: &PathBuf| path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(WRITING));
    files_in(folder).filter(is_unfinished).for_each(|path| drop(fs::remove_file(path)));
}

/// Runs file work or a long computation on the blocking pool, so that the thread that serves calls stays free.
pub(crate) async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await?
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_panic_on_the_blocking_pool_is_reported_as_a_bug() {
        let message = off_thread::<()>(|| panic!("out of bounds")).await.unwrap_err().to_string();
        assert!(message.starts_with("forge-mcp has a bug") && message.contains("out of bounds"), "{message}");
    }
}

//! The list of the files that we wrote in an output folder. `--output-max-size` counts and deletes only these.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use crate::{
    Error,
    error::Result,
    fs::format::{Format, set_aside_if_damaged},
};

const FILE: &str = ".forge-mcp-output.json";
const LOCK_FILE: &str = ".forge-mcp-output.lock";

/// Identifies a file as we wrote it. A file that was edited or replaced later is no longer ours. The oldest sorts first.
#[derive(Clone, Copy, Debug, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
struct Identity {
    /// Seconds and nanoseconds.
    modified: (i64, i64),
    inode: u64,
    size: u64,
}

impl Identity {
    fn of(path: &Path) -> Option<Self> {
        let file = fs::symlink_metadata(path).ok().filter(fs::Metadata::is_file)?;
        let (modified, inode) = forge_system::stamp_of(&file);
        Some(Self { modified, inode, size: file.len() })
    }
}

#[derive(Deserialize, Serialize)]
struct Stored {
    /// The keys are paths relative to the folder.
    files: BTreeMap<PathBuf, Identity>,
}

/// A folder's ledger, locked against other threads and processes. All of its methods block.
pub(super) struct Ledger<'a> {
    folder: &'a Path,
    files: BTreeMap<PathBuf, Identity>,
    _lock: File,
}

impl<'a> Ledger<'a> {
    pub fn open(folder: &'a Path) -> Result<Self> {
        let lock = forge_system::open_folder_lock(folder, LOCK_FILE).map_err(Error::file("open", folder))?;
        // Some network file systems have no locks. A race there only loses an entry, whose file then stays.
        let _ = lock.lock();
        Ok(Self { folder, files: read(&folder.join(FILE))?, _lock: lock })
    }

    /// Lists a file as it is now, if it lies in the folder.
    pub fn add(&mut self, path: &Path) {
        let name = path.strip_prefix(self.folder).ok().filter(|name| name.to_str().is_some());
        self.files.extend(name.map(Path::to_owned).zip(Identity::of(path)));
    }

    /// Deletes the oldest files until the rest have at most `limit` bytes, sparing `keep`.
    pub fn trim(&mut self, limit: u64, keep: &[PathBuf]) {
        self.files.retain(|name, identity| Identity::of(&self.folder.join(name)) == Some(*identity));
        let mut total: u64 = self.files.values().map(|identity| identity.size).sum();
        let mut by_age: Vec<_> = self.files.iter().map(|(name, identity)| (*identity, name.clone())).collect();
        by_age.sort();
        for (identity, name) in by_age {
            let path = self.folder.join(&name);
            if total > limit && !keep.contains(&path) && fs::remove_file(path).is_ok() {
                total -= identity.size;
                self.files.remove(&name);
            }
        }
    }

    pub fn save(self) -> Result<()> {
        let path = self.folder.join(FILE);
        let write = || -> io::Result<()> {
            let mut file = tempfile::Builder::new().prefix(FILE).tempfile_in(self.folder)?;
            file.write_all(&serde_json::to_vec(&Format::OUTPUT_LEDGER.stamp(Stored { files: self.files }))?)?;
            forge_system::persist(file, &path).map(drop)
        };
        write().map_err(Error::file("write", &path))
    }
}

fn read(path: &Path) -> Result<BTreeMap<PathBuf, Identity>> {
    match set_aside_if_damaged(Format::OUTPUT_LEDGER.read::<Stored>(path)) {
        Ok(Some(stored)) => Ok(stored.files),
        Ok(None) | Err(Error::Damaged { .. }) => Ok(BTreeMap::new()),
        Err(error) => Err(error),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn version_1_opens_and_a_newer_one_is_left_alone() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join(FILE);
        fs::write(&path, r#"{"version":1,"files":{"a.yml":{"modified":[7,8],"inode":9,"size":10}}}"#).unwrap();
        assert_eq!(read(&path).unwrap()[Path::new("a.yml")], Identity { modified: (7, 8), inode: 9, size: 10 });
        fs::write(&path, r#"{"version":2}"#).unwrap();
        assert!(matches!(read(&path), Err(Error::Newer { found: 2, .. })) && path.exists());
    }
}

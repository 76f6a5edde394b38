//! `FORGE_HOME`, and where things are in it.

use std::{
    fs::{self, DirBuilder, File, TryLockError},
    os::unix::fs::DirBuilderExt,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use etcetera::BaseStrategy;

use crate::options::variable;

/// The folder of one fleet: the daemon's, or a standalone server's below it.
#[derive(Clone)]
pub struct Home(PathBuf);

impl Home {
    /// The user's home for forge-mcp. Nothing is created yet.
    pub fn locate() -> Result<Self> {
        let folder = match variable("FORGE_HOME") {
            Some(folder) => std::path::absolute(folder)?,
            None => etcetera::base_strategy::choose_native_strategy()
                .context("set FORGE_HOME")?
                .data_dir()
                .join("forge-mcp"),
        };
        Ok(Self(folder))
    }

    pub fn at(folder: PathBuf) -> Self {
        Self(folder)
    }

    pub fn folder(&self) -> &Path {
        &self.0
    }

    pub fn join(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }

    pub fn create(&self) -> Result<()> {
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(&self.0)
            .with_context(|| format!("cannot create {}", self.0.display()))
    }

    /// Takes the lock that makes this process the only fleet here, unless another has it. It lasts as long as the file.
    pub fn try_lock(&self) -> Result<Option<File>> {
        self.create()?;
        let path = self.join("daemon.lock");
        let file = File::options()
            .create(true)
            .append(true)
            .open(&path)
            .with_context(|| format!("cannot open {}", path.display()))?;
        match file.try_lock() {
            Ok(()) => Ok(Some(file)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error).with_context(|| format!("cannot lock {}", path.display())),
        }
    }

    /// The home of the standalone server with this number.
    pub fn standalone(&self, number: usize) -> Self {
        Self(self.join("standalone").join(number.to_string()))
    }

    /// This home and those of standalone servers.
    pub fn with_standalones(&self) -> Vec<Self> {
        let below =
            fs::read_dir(self.join("standalone")).into_iter().flatten().flatten().map(|entry| Self(entry.path()));
        [self.clone()].into_iter().chain(below).collect()
    }

    /// Calls `open` with a path of the socket that is short enough for the system, however long the folder's is.
    pub fn with_socket<T>(&self, open: impl FnOnce(&Path) -> std::io::Result<T>) -> std::io::Result<T> {
        const LONGEST: usize = 100;
        let path = self.join("daemon.sock");
        if path.as_os_str().len() <= LONGEST || !cfg!(target_os = "linux") {
            return open(&path);
        }
        let folder = File::open(&self.0)?;
        open(Path::new(&format!("/proc/self/fd/{}/daemon.sock", std::os::fd::AsRawFd::as_raw_fd(&folder))))
    }
}

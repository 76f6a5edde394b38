//! `FORGE_HOME`, and where things are in it.

use std::{
    fs::{self, File, TryLockError},
    io,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use forge_system::{SYSTEM, Stream};

use crate::options::variable;

/// Whoever holds the lock on this file runs the folder's fleet.
pub(crate) const LOCK_FILE: &str = "daemon.lock";
/// The process id of the last daemon that held it. On Windows a locked file cannot be read.
pub(crate) const PID_FILE: &str = "daemon.pid";

/// The folder of one fleet: the daemon's, or a standalone server's below it.
#[derive(Clone)]
pub struct Home(PathBuf);

impl Home {
    /// `FORGE_HOME`, or the platform's folder for our data. Nothing is created yet.
    pub fn locate() -> Result<Self> {
        let folder = match variable("FORGE_HOME") {
            Some(folder) => std::path::absolute(folder)?,
            None => SYSTEM.data_folder(&forge_system::own_environment()).context("set FORGE_HOME")?.join("forge-mcp"),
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
        forge_system::create_private_folder(&self.0).with_context(|| format!("cannot create {}", self.0.display()))
    }

    /// Takes the lock that makes this process the only fleet here, unless another has it. Closing the file unlocks it.
    pub fn try_lock(&self) -> Result<Option<File>> {
        self.create()?;
        let path = self.join(LOCK_FILE);
        let file = File::options()
            .create(true)
            .write(true)
            .truncate(false)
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

    /// The socket on which this home's fleet listens.
    pub(crate) fn socket(&self) -> PathBuf {
        self.join("daemon.sock")
    }

    pub(crate) async fn connect(&self) -> io::Result<Stream> {
        forge_system::connect(&self.socket()).await
    }
}

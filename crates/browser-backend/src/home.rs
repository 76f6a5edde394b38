//! `FORGE_HOME`, and where things are in it.

use std::{
    fs::{self, DirBuilder, File, TryLockError},
    io,
    os::{fd::AsRawFd, unix::fs::DirBuilderExt},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use etcetera::BaseStrategy;
use tokio::net::{UnixListener, UnixStream};

use crate::options::variable;

/// Whoever holds the lock on this file runs the folder's fleet.
pub(crate) const LOCK_FILE: &str = "daemon.lock";

/// The folder of one fleet: the daemon's, or a standalone server's below it.
#[derive(Clone)]
pub struct Home(PathBuf);

impl Home {
    /// `FORGE_HOME`, or the platform's folder for our data. Nothing is created yet.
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

    /// Takes the lock that makes this process the only fleet here, unless another has it. Closing the file unlocks it.
    pub fn try_lock(&self) -> Result<Option<File>> {
        self.create()?;
        let path = self.join(LOCK_FILE);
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

    /// Connects to the socket. Unlike a blocking connect, this fails if a frozen daemon has let the backlog fill.
    pub(crate) async fn connect(&self) -> io::Result<UnixStream> {
        let (path, _folder) = self.socket_path()?;
        UnixStream::connect(path).await
    }

    pub(crate) fn listen(&self) -> io::Result<UnixListener> {
        let (path, _folder) = self.socket_path()?;
        UnixListener::bind(path)
    }

    /// A path of the socket that is short enough for the system. It is valid while the folder that comes with it is open.
    fn socket_path(&self) -> io::Result<(PathBuf, Option<File>)> {
        const LONGEST: usize = 100;
        let path = self.join("daemon.sock");
        if path.as_os_str().len() <= LONGEST || !cfg!(target_os = "linux") {
            return Ok((path, None));
        }
        let folder = File::open(&self.0)?;
        Ok((format!("/proc/self/fd/{}/daemon.sock", folder.as_raw_fd()).into(), Some(folder)))
    }
}

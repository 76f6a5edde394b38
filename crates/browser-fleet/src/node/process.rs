//! A Node process of a session's, which ends when it is dropped.

use std::{
    ffi::OsStr,
    fs, io,
    path::{Path, PathBuf},
    process::Stdio,
    sync::Arc,
    time::Duration,
};

use parking_lot::Mutex;
use serde_json::Value;
use tempfile::TempDir;
use tokio::{io::AsyncReadExt, process::Command};
use tokio_util::sync::CancellationToken;

use super::{Peer, SET_UP};
use crate::{Error, caller::Caller, error::Result};

const KEPT_ERROR_BYTES: usize = 2000;
const EXIT_LIMIT: Duration = Duration::from_secs(5);

macro_rules! sources {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("../../node/", $name)))),*] };
}

const SOURCES: &[(&str, &str)] = sources![
    "confine.mjs",
    "devtools.mjs",
    "keeper.cjs",
    "keeper.mjs",
    "modules.mjs",
    "peer.mjs",
    "refs.mjs",
    "runner.mjs",
    "snippets.mjs",
    "tabs.mjs",
    "watchdog.mjs"
];

/// A private folder with our JavaScript in it, which lasts as long as one process.
pub(crate) struct ScratchFolder(TempDir);

impl ScratchFolder {
    pub fn new(scratch: &Path) -> Result<Self> {
        let create = || {
            forge_system::create_private_folder(scratch)?;
            let folder = tempfile::Builder::new().prefix("node-").tempdir_in(scratch)?;
            SOURCES.iter().try_for_each(|(name, source)| fs::write(folder.path().join(name), source))?;
            Ok(Self(folder))
        };
        create().map_err(Error::file("write to", scratch))
    }

    pub fn join(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }
}

pub(crate) struct Process {
    pub pid: u32,
    /// On its standard input and output.
    pub peer: Peer,
    /// The end of what it wrote to standard error.
    errors: Arc<Mutex<Vec<u8>>>,
    kill: CancellationToken,
    exited: CancellationToken,
}

impl Process {
    /// A command that runs in the caller's workspace, with the caller's variables.
    pub fn command(program: impl AsRef<OsStr>, caller: &Caller) -> Command {
        let settings = &caller.settings;
        // On Windows `npx` is a script, which only a search with `PATHEXT` finds.
        let found = forge_system::find_program(program.as_ref(), &settings.environment, &caller.files.workspace);
        let mut command = Command::new(found.as_ref().map_or(program.as_ref(), AsRef::as_ref));
        command.env_clear().envs(&settings.environment).envs(&settings.node.environment);
        command.current_dir(&caller.files.workspace);
        command
    }

    pub fn start(
        mut command: Command,
        scratch_folder: ScratchFolder,
        peer: Peer,
        handle: impl Fn(&Peer, Value) + Send + Sync + 'static,
    ) -> Result<Self> {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
        let started = forge_system::spawn_tree(&mut command);
        let (mut child, tree) = started.map_err(|error| match command.as_std().get_program() {
            program if program == "node" && error.kind() == io::ErrorKind::NotFound => Error::Refused(format!(
                "This needs Node.js, and there is no `node` on the PATH. Install Node 20 or later, then run {SET_UP}."
            )),
            program => Error::file("run", program)(error),
        })?;
        let pipes = (child.stdin.take(), child.stdout.take(), child.stderr.take(), child.id());
        let (Some(input), Some(output), Some(mut errors), Some(pid)) = pipes else { unreachable!("it just started") };
        peer.serve(output, input, handle);
        let kill = CancellationToken::new();
        let exited = CancellationToken::new();
        let process = Self { pid, peer, errors: Arc::default(), kill: kill.clone(), exited: exited.clone() };

        let kept = process.errors.clone();
        let reading = tokio::spawn(async move {
            let mut buffer = [0; 4096];
            while let Ok(count @ 1..) = errors.read(&mut buffer).await {
                let mut kept = kept.lock();
                kept.extend_from_slice(&buffer[..count]);
                let excess = kept.len().saturating_sub(KEPT_ERROR_BYTES);
                kept.drain(..excess);
            }
        });
        let peer = process.peer.clone();
        tokio::spawn(async move {
            if kill.run_until_cancelled(child.wait()).await.is_none() {
                // With what it started: a wrapper such as npx has the real process below it.
                tree.kill();
                let _ = child.wait().await;
            }
            let _ = tokio::time::timeout(EXIT_LIMIT / 10, reading).await;
            peer.close();
            drop(scratch_folder);
            exited.cancel();
        });
        Ok(process)
    }

    /// Kills it, without waiting.
    pub fn kill(&self) {
        self.peer.close();
        self.kill.cancel();
    }

    /// Gives it `grace` to leave at the end of its input, then kills it, and waits until it is gone.
    pub async fn end(&self, grace: Duration) {
        self.peer.close();
        let _ = tokio::time::timeout(grace, self.exited.cancelled()).await;
        self.kill();
        let _ = tokio::time::timeout(EXIT_LIMIT, self.exited.cancelled()).await;
    }

    /// Ends it, and gives the last that it wrote to standard error.
    pub async fn last_words(&self) -> String {
        self.end(EXIT_LIMIT / 10).await;
        String::from_utf8_lossy(&self.errors.lock()).trim().to_owned()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}

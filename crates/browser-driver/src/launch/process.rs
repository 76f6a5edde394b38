//! A browser process of our own, from start to reaping.

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    process::Stdio,
    time::Duration,
};

use tokio::{process::Command, sync::watch};

use super::{
    Ending, LaunchOptions,
    lock::until_released,
    output::Output,
    profile_holder,
    switches::{check_switches, switches},
};
use crate::{
    Error, Result, StartError,
    cdp::{Connection, error_code, pipe},
};

/// How long a browser gets to write out its profile once its pipe has closed.
pub(super) const EXIT_GRACE: Duration = Duration::from_secs(5);
/// How long output is read after the browser exits. A process that left its group may keep the streams open.
const LAST_OUTPUT_LIMIT: Duration = Duration::from_millis(100);

pub(crate) struct Process {
    pub pid: u32,
    /// Where downloads wait for their owner.
    pub downloads: PathBuf,
    /// Set once the process and its temporary folder are gone.
    ending: watch::Receiver<Option<Ending>>,
}

impl Process {
    pub async fn start(options: &LaunchOptions) -> Result<(Self, Connection)> {
        check_switches(&options.args)?;
        if let Some(profile) = &options.user_data_dir
            && let Some(holder) = until_released(profile).await
        {
            return Err(Error::ProfileLocked { profile: profile.clone(), holder });
        }
        let executable = options.executable.clone();
        if !executable.exists() {
            return Err(StartError::NoExecutable(executable).into());
        }
        Self::spawn(options).await.map_err(|error| StartError::Spawn { executable, cause: error_code(&error) }.into())
    }

    async fn spawn(options: &LaunchOptions) -> io::Result<(Self, Connection)> {
        let in_folder = |folder: &Path| {
            let folder = folder.display().to_string();
            move |error: io::Error| io::Error::other(format!("{}\nCould not write to {folder}.", error_code(&error)))
        };
        fs::create_dir_all(&options.scratch_root).map_err(in_folder(&options.scratch_root))?;
        let scratch = tempfile::Builder::new().prefix("browser-").tempdir_in(&options.scratch_root)?;
        let profile = options.user_data_dir.clone().unwrap_or_else(|| scratch.path().join("profile"));
        fs::create_dir_all(&profile).map_err(in_folder(&profile))?;
        // Marks the folder as set up, which spares first-run work that `--no-first-run` still does.
        File::create(profile.join("First Run")).map_err(in_folder(&profile))?;

        let mut command = Command::new(&options.executable);
        command.args(switches(options, &profile)).env_clear().envs(&options.env);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let (mut child, tree, pipes) = forge_system::spawn_with_pipes(command).await?;
        let connection = pipe::connect(pipes);

        let (ended, ending) = watch::channel(None);
        let process = Self { pid: child.id().unwrap_or_default(), downloads: scratch.path().join("downloads"), ending };
        let pid = process.pid;
        let mut output = Output::of(&mut child);
        let mut log = vec![format!("<launching> {}", options.executable.display()), format!("<launched> pid={pid}")];
        let watched = connection.clone();
        let temporary = options.user_data_dir.is_none();
        tokio::spawn(async move {
            let drain = async {
                output.read().await;
                std::future::pending().await
            };
            let overdue = async {
                watched.closed().await;
                tokio::time::sleep(if temporary { EXIT_GRACE / 10 } else { EXIT_GRACE }).await;
            };
            tokio::select! {
                biased;
                () = drain => {}
                _ = child.wait() => {}
                () = overdue => {}
            }
            tree.kill();
            let status = child.wait().await.unwrap_or_default();
            watched.close();
            let _ = tokio::task::spawn_blocking(move || {
                // Clears the lock that a killed browser leaves.
                profile_holder(&profile);
                drop(scratch);
            })
            .await;
            // What has been read by the deadline is kept.
            let _ = tokio::time::timeout(LAST_OUTPUT_LIMIT, output.read()).await;
            log.extend(output.lines(pid));
            ended.send_replace(Some(Ending { status, log }));
        });
        Ok((process, connection))
    }

    /// Waits until the process is gone, and tells how it ended.
    pub async fn ended(&self) -> Option<Ending> {
        self.ending.clone().wait_for(Option::is_some).await.ok()?.clone()
    }
}

//! The daemon: one fleet per home folder, which servers reach through a socket there.

mod clients;
pub(crate) mod lease;
pub mod link;
mod listener;
mod log;
mod watchdog;
pub mod wire;

use std::{
    path::{Path, PathBuf},
    process::{Command, Stdio},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use browser_fleet::Fleet;
use forge_system::SYSTEM;
pub use forge_system::termination;
pub(crate) use listener::Listener;

use crate::{
    home::Home,
    options::{relay::PAIRING_FILE, variable},
};

const IDLE_EXIT: Duration = Duration::from_secs(30);
/// The only variables that a daemon inherits from the process that starts it. Two of them lead to the keyring.
const KEPT_VARIABLES: [&str; 6] =
    ["DBUS_SESSION_BUS_ADDRESS", "FORGE_LOG", "HOME", "PSMCP_LOG_LEVEL", "TMPDIR", "XDG_RUNTIME_DIR"];

/// A step of the double fork that leaves the starting process behind.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Detach {
    /// Starts the child, and ends.
    Parent,
    /// Is the daemon.
    Child,
}

/// The `forge-mcp` binary that becomes the daemon.
pub enum Program {
    /// The one that is running.
    This,
    /// The one at this path, for an embedder.
    At(PathBuf),
}

impl Program {
    fn path(&self) -> PathBuf {
        match self {
            Self::This => forge_system::own_executable(),
            Self::At(path) => path.clone(),
        }
    }
}

/// Starts this program as one step of detaching a daemon.
pub fn spawn(home: &Home, step: Detach) -> Result<std::process::Child> {
    spawn_program(&Program::This.path(), home, step)
}

fn spawn_program(program: &Path, home: &Home, step: Detach) -> Result<std::process::Child> {
    home.create()?;
    let log = log::open(home)?;
    let mut command = Command::new(program);
    command
        .args(["serve", "--detach", if step == Detach::Parent { "parent" } else { "child" }])
        .current_dir(home.folder().ancestors().last().unwrap_or(home.folder()));
    let kept = KEPT_VARIABLES.iter().chain(SYSTEM.essential_variables());
    command.env_clear().env("FORGE_HOME", home.folder()).envs(kept.filter_map(|name| Some((name, variable(name)?))));
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(log);
    forge_system::spawn_detached(&mut command)
        .with_context(|| format!("cannot start {} as the daemon", program.display()))
}

/// Opens the fleet of a home whose lock this process holds.
pub fn open_fleet(home: &Home) -> Fleet {
    Fleet::open(home.join("sessions"), home.join("tmp"))
}

/// Runs the daemon until it is told to stop or, if it is detached, has nothing left to do.
pub async fn run(home: &Home, detach: Option<Detach>) -> Result<()> {
    if detach == Some(Detach::Parent) {
        return spawn(home, Detach::Child).map(drop);
    }
    if detach.is_some() {
        forge_system::leave_session()?;
    }
    let Some(lock) = home.try_lock()? else {
        return detach.map(drop).with_context(|| format!("a daemon is already running in {}", home.folder().display()));
    };
    watchdog::start_heartbeat(home, lock.try_clone()?);
    forge_system::prepare_daemon()?;
    let fleet = open_fleet(home);
    fleet.use_relay(home.join(PAIRING_FILE));
    fleet.keep_activity_in(home.folder().to_owned());
    tokio::spawn(fleet.clone().keep_relay_open());
    let own = home.clone();
    tokio::spawn(
        fleet.clone().accept_logins(move || crate::options::without_flags(&own).map_err(|error| format!("{error:#}"))),
    );
    let listener = Listener::bind(home, fleet.clone())?;
    tracing::info!(pid = std::process::id(), version = env!("CARGO_PKG_VERSION"), "daemon started");
    let idle = async {
        let mut since = Instant::now();
        // Exit if the socket has been deleted, since nobody could reach or stop this daemon any more.
        while since.elapsed() < IDLE_EXIT && home.socket().exists() {
            if detach.is_some() {
                log::rotate(home).unwrap_or_else(|error| tracing::warn!("the log was not rotated: {error:#}"));
            }
            tokio::time::sleep(Duration::from_secs(1)).await;
            if detach.is_none() || listener.has_clients() || !fleet.is_idle() || fleet.awaits_pairing() {
                since = Instant::now();
            }
        }
    };
    tokio::select! {
        () = listener.until_stopped() => {}
        () = idle => {}
        () = termination() => {}
    }
    let unsaved = listener.stop().await;
    tracing::info!("daemon stopped");
    ensure_saved(&unsaved)
}

/// Fails if a fleet has stopped with sessions unsaved. `unsaved` has a sentence for each.
pub fn ensure_saved(unsaved: &[String]) -> Result<()> {
    ensure!(unsaved.is_empty(), "changes since these sessions were last saved are lost:\n{}", unsaved.join("\n"));
    Ok(())
}

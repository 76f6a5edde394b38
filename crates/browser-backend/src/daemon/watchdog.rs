//! Notices a daemon that has frozen while a client waits for it, and heals it.
//!
//! How long a call takes says nothing, so only two signs of life count, and either is enough. The daemon's thread touches
//! its lock file every second, which works even with no file descriptor to spare. It also answers a new connection, which
//! works even where the file cannot be touched.

use std::{
    fs::{self, File},
    io::Write,
    time::{Duration, SystemTime},
};

use serde::de::IgnoredAny;

use super::{
    log,
    wire::{self, Greeting, Inbox},
};
use crate::home::{Home, LOCK_FILE, PID_FILE};

const TICK: Duration = Duration::from_secs(1);
/// Seconds of silence after which the daemon is probed, then sent SIGCONT, and then killed.
const PROBE_AFTER: u32 = 3;
const RESUME_AFTER: u32 = 8;
const KILL_AFTER: u32 = 40;

/// A daemon that gave no sign of life.
#[derive(Debug, thiserror::Error)]
pub enum Frozen {
    #[error("The forge-mcp daemon was frozen for {KILL_AFTER} s, so it was ended")]
    Ended,
    #[error(
        "The forge-mcp daemon has been frozen for {KILL_AFTER} s. It was left alone, since the process on {0} is not \
         provably a daemon that can be ended from here. End that process"
    )]
    LeftAlone(String),
}

/// Marks this process as the daemon, which clients may end if it freezes, and starts the heartbeat that shows it has not.
///
/// A standalone server does not do this, since it is some agent's own process.
pub fn start_heartbeat(home: &Home, lock: File) {
    if let Err(error) = fs::write(home.join(PID_FILE), std::process::id().to_string()) {
        tracing::warn!(%error, "the daemon's process id was not recorded, so clients cannot end it if it freezes");
    }
    tokio::spawn(async move {
        loop {
            // Clients fall back on the socket if this fails.
            let _ = lock.set_modified(SystemTime::now());
            tokio::time::sleep(TICK).await;
        }
    });
}

/// Runs `work` for as long as the daemon shows life. `peer` is the process that the kernel names for its socket.
///
/// A silence that the daemon came back from is added to `notes`.
pub async fn guard<T>(
    home: &Home,
    peer: Option<u32>,
    notes: &mut Vec<String>,
    work: impl Future<Output = T>,
) -> Result<T, Frozen> {
    let mut was_silent = false;
    let watching = async {
        // Most calls are over by then, and cost nothing.
        tokio::time::sleep(TICK).await;
        loop {
            tokio::select! {
                biased;
                () = next_heartbeat(home) => {}
                () = answered_probe(home) => {}
                frozen = heal(home, peer, &mut was_silent) => return frozen,
            }
        }
    };
    let outcome = tokio::select! {
        biased;
        outcome = work => outcome,
        frozen = watching => return Err(frozen),
    };
    if was_silent {
        notes.push(format!("The forge-mcp daemon was frozen for {RESUME_AFTER} s or more, which held this up."));
    }
    Ok(outcome)
}

/// Counts ticks rather than time, so that a suspended or overloaded machine, which holds us up too, is not held against it.
async fn ticks(count: u32) {
    for _ in 0..count {
        tokio::time::sleep(TICK).await;
    }
}

async fn next_heartbeat(home: &Home) {
    let touched = || fs::metadata(home.join(LOCK_FILE)).and_then(|file| file.modified()).ok();
    let before = touched();
    while touched() == before {
        ticks(1).await;
    }
}

async fn answered_probe(home: &Home) {
    let probe = async || {
        let mut stream = home.connect().await?;
        wire::send(&mut stream.writer, &Greeting::Ping).await?;
        Inbox::new(stream.reader).next::<IgnoredAny>().await
    };
    ticks(PROBE_AFTER).await;
    while probe().await.is_err() {
        ticks(PROBE_AFTER).await;
    }
}

async fn heal(home: &Home, peer: Option<u32>, was_silent: &mut bool) -> Frozen {
    ticks(RESUME_AFTER).await;
    *was_silent = true;
    // A daemon that was only stopped goes on with nothing lost, and any other does not notice.
    signal_daemon(home, peer, forge_system::resume, &format!("was silent for {RESUME_AFTER} s, and was sent SIGCONT"));
    ticks(KILL_AFTER - RESUME_AFTER).await;
    if signal_daemon(home, peer, forge_system::kill, &format!("was frozen for {KILL_AFTER} s, and was killed")) {
        Frozen::Ended
    } else {
        Frozen::LeftAlone(home.socket().display().to_string())
    }
}

/// Signals the process on the socket if it is also the one that holds the home's lock as a daemon. Tells whether it did.
fn signal_daemon(home: &Home, peer: Option<u32>, signal: fn(u32) -> bool, event: &str) -> bool {
    let recorded = fs::read_to_string(home.join(PID_FILE)).ok().and_then(|text| text.parse().ok());
    let Some(pid) = peer.filter(|pid| recorded == Some(*pid) && matches!(home.try_lock(), Ok(None))) else {
        return false;
    };
    let is_sent = signal(pid);
    if is_sent && let Ok(mut log) = log::open(home) {
        // The caller is told as well, so a log that cannot be written loses nothing.
        let _ = writeln!(log, "{}  WARN the daemon (pid {pid}) {event}", jiff::Timestamp::now());
    }
    is_sent
}

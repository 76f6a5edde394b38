//! This process.

use std::{fs::File, io, path::PathBuf};

use rustix::process::{Resource, Rlimit, Signal, getrlimit, setrlimit};
use tokio::signal::unix::{SignalKind, signal};

/// The most that macOS grants whatever its hard limit says.
const MOST_OPEN_FILES: u64 = 10_240;

/// True if this process runs as root, whom Chromium's sandbox refuses.
pub fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

/// The path of this process's program, even after an upgrade has removed that file.
pub fn own_executable() -> PathBuf {
    std::env::current_exe().ok().filter(|path| path.exists()).unwrap_or_else(|| "/proc/self/exe".into())
}

/// Leaves the process group and terminal of whoever started it, so that their signals do not reach it.
pub fn leave_session() -> io::Result<()> {
    Ok(rustix::process::setsid().map(drop)?)
}

/// Makes room for many connections.
pub fn raise_open_file_limit() {
    // macOS starts programs with room for 256 open files. A limit that cannot be raised shows when it is reached.
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let wanted = maximum.unwrap_or(u64::MAX).min(MOST_OPEN_FILES);
    if current.is_some_and(|current| current < wanted) {
        let _ = setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), maximum });
    }
}

/// Readies it for holding a fleet.
pub fn prepare_daemon() -> io::Result<()> {
    raise_open_file_limit();
    // Once this is caught, which lasts, a limit on file size fails one write instead of ending every session.
    signal(SignalKind::from_raw(Signal::XFSZ.as_raw())).map(drop)
}

/// Makes `file` its standard error.
pub fn redirect_stderr(file: File) -> io::Result<()> {
    Ok(rustix::stdio::dup2_stderr(file)?)
}

/// Waits until it is asked to end.
pub async fn termination() {
    let kinds = [SignalKind::terminate(), SignalKind::interrupt(), SignalKind::hangup()];
    let [mut terminate, mut interrupt, mut hangup] =
        kinds.map(|kind| signal(kind).expect("these signals can be caught"));
    tokio::select! {
        _ = terminate.recv() => {}
        _ = interrupt.recv() => {}
        _ = hangup.recv() => {}
    }
}

//! Chromium's lock on a profile folder: a link named `SingletonLock` to `HOST-PID`.

use std::{
    fs,
    path::Path,
    time::{Duration, Instant},
};

use rustix::process::{Pid, test_kill_process};

use super::process::EXIT_GRACE;

/// Describes the live process that holds `profile`. A lock whose process is gone is cleared.
pub fn profile_holder(profile: &Path) -> Option<String> {
    let target = fs::read_link(profile.join("SingletonLock")).ok()?;
    let holder = target.to_str().and_then(|target| target.rsplit_once('-')).and_then(|(host, pid)| {
        // A lock from another host name is what a rebuilt container leaves behind.
        let here = rustix::system::uname().nodename().to_string_lossy() == host;
        pid.parse().ok().filter(|_| here).and_then(describe)
    });
    if holder.is_none() {
        // The socket lives in a temporary folder of its own, which the profile links to.
        let socket = fs::read_link(profile.join("SingletonSocket")).ok();
        let temporary = socket.as_deref().and_then(Path::parent);
        for folder in temporary.into_iter().chain([profile]) {
            for name in ["SingletonLock", "SingletonSocket", "SingletonCookie"] {
                let _ = fs::remove_file(folder.join(name));
            }
        }
        let _ = temporary.map(fs::remove_dir);
    }
    holder
}

/// Gives the holder of `profile` a moment to exit, if it is a browser whose driver may just have died.
pub(super) async fn until_released(profile: &Path) -> Option<String> {
    let deadline = Instant::now() + EXIT_GRACE;
    loop {
        let holder = profile_holder(profile)?;
        let pid = fs::read_link(profile.join("SingletonLock")).ok()?.to_str()?.rsplit('-').next()?.to_owned();
        let is_driven = fs::read_to_string(format!("/proc/{pid}/cmdline"))
            .map_or(true, |line| line.is_empty() || line.contains("--remote-debugging-pipe"));
        if !is_driven || Instant::now() > deadline {
            return Some(holder);
        }
        tokio::time::sleep(Duration::from_millis(25)).await;
    }
}

fn describe(pid: i32) -> Option<String> {
    if test_kill_process(Pid::from_raw(pid.max(0))?) == Err(rustix::io::Errno::SRCH) {
        return None;
    }
    let Ok(stat) = fs::read_to_string(format!("/proc/{pid}/stat")) else { return Some(format!("process {pid}")) };
    let (name, rest) = stat.split_once('(')?.1.rsplit_once(") ")?;
    (!rest.starts_with('Z')).then(|| format!("process {pid} ({name})"))
}

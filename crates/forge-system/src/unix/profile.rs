//! Chromium's lock on a profile folder: a link named `SingletonLock` to `HOST-PID`.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
};

use rustix::{
    io::Errno,
    net::{AddressFamily, SocketAddrUnix, SocketType},
    process::{FlockType, Pid, fcntl_getlk},
};

use super::{process::is_running, table::name_and_death};
use crate::ProfileHolder;

const SINGLETON_FILES: [&str; 3] = ["SingletonLock", "SingletonSocket", "SingletonCookie"];
/// Files that a running browser holds a lock on, in `Default` and each other folder of a profile.
const LOCKED_DATABASES: [&str; 4] = ["LOCK", "Local Storage/leveldb/LOCK", "shared_proto_db/LOCK", "History"];

/// What `SingletonLock` says.
struct Claim {
    host: String,
    pid: u32,
}

impl Claim {
    fn parse(target: &Path) -> Option<Self> {
        let (host, pid) = target.to_str()?.rsplit_once('-')?;
        Some(Self { host: host.to_owned(), pid: pid.parse().ok()? })
    }

    /// Describes the process that made the claim, if it still runs.
    fn holder(&self, profile: &Path) -> Option<String> {
        let Self { host, pid } = self;
        let is_this_host = rustix::system::uname().nodename().to_string_lossy() == *host;
        if is_this_host && let Some(holder) = describe(*pid) {
            return Some(holder);
        }
        // The id may be one of another machine or container, so only the profile can tell whether that browser runs.
        // A holder that we can see under this host's name is a helper of the dead browser, and is about to exit.
        let is_locked = database_lockers(profile).any(|locker| !is_this_host || locker.is_none());
        (is_locked || is_listening(profile)).then(|| format!("process {pid} on {host}"))
    }
}

/// The live browser that has `profile`. A lock whose process is gone is cleared.
pub fn profile_holder(profile: &Path) -> Option<ProfileHolder> {
    let target = fs::read_link(profile.join("SingletonLock")).ok()?;
    let holder = Claim::parse(&target)
        .and_then(|claim| Some(ProfileHolder { description: claim.holder(profile)?, pid: Some(claim.pid) }));
    if holder.is_none() {
        clear(profile);
    }
    holder
}

fn clear(profile: &Path) {
    // The socket lives in a temporary folder of its own, which the profile links to.
    let socket = fs::read_link(profile.join("SingletonSocket")).ok();
    let temporary = socket.as_deref().and_then(Path::parent);
    // Any of these may be gone already, and a lock that stays makes the launch fail with its own error.
    for folder in temporary.into_iter().chain([profile]) {
        for name in SINGLETON_FILES {
            let _ = fs::remove_file(folder.join(name));
        }
    }
    let _ = temporary.map(fs::remove_dir);
}

fn describe(pid: u32) -> Option<String> {
    match is_running(pid).then(|| name_and_death(pid))? {
        Some((_, true)) => None,
        Some((name, false)) => Some(format!("process {pid} ({name})")),
        None => Some(format!("process {pid}")),
    }
}

/// The holder of each locked database in the profile, or `None` for one that cannot be seen from here. These locks
/// hold across containers and network file systems, and end with their process.
fn database_lockers(profile: &Path) -> impl Iterator<Item = Option<Pid>> {
    let folders = fs::read_dir(profile).into_iter().flatten().flatten().map(|entry| entry.path());
    let locker = |file: PathBuf| fcntl_getlk(File::open(file).ok()?, &FlockType::WriteLock.into()).ok()?;
    folders.flat_map(|folder| LOCKED_DATABASES.map(|name| folder.join(name))).filter_map(locker).map(|lock| lock.pid)
}

/// Whether a browser listens on the profile's socket, which it does before it opens any database.
fn is_listening(profile: &Path) -> bool {
    let Ok(path) = fs::read_link(profile.join("SingletonSocket")) else { return false };
    let connect = || {
        let socket = rustix::net::socket(AddressFamily::UNIX, SocketType::STREAM, None)?;
        // A frozen browser accepts nothing, and a blocking connect would then wait for good.
        rustix::io::ioctl_fionbio(&socket, true)?;
        rustix::net::connect(&socket, &SocketAddrUnix::new(profile.join(path))?)
    };
    matches!(connect(), Ok(()) | Err(Errno::AGAIN))
}

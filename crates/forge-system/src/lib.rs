//! All that differs between Linux, macOS and Windows. No other crate knows the system. This one is internal to forge-mcp.
//!
//! `unix/` and `windows/` have the same functions, and the former documents them. What is only a matter of names and
//! places is data in `names.rs`, `places.rs` and `desktop.rs`, which every system compiles and tests.

mod desktop;
mod lineage;
mod names;
mod places;
#[cfg_attr(unix, path = "unix/mod.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
mod platform;
mod replace;

use std::{
    collections::BTreeMap,
    io,
    net::SocketAddr,
    path::{Path, PathBuf},
};

pub use platform::{
    files::{create_private_folder, error_name, is_writable, link_program, open_folder_lock, stamp_of},
    ipc::{Listener, Reader, Writer, connect, standard_streams},
    own::{
        is_root, leave_session, own_executable, prepare_daemon, raise_open_file_limit, redirect_stderr, termination,
    },
    process::{ProcessTree, is_running, kill, resume, set_apart, spawn_detached, spawn_tree, spawn_with_pipes},
    profile::profile_holder,
    table::{command_line, memory_of_trees, own_memory, total_memory},
};
pub use replace::{persist, rename};

/// A process's variables.
pub type Environment = BTreeMap<String, String>;

/// A system that forge-mcp runs on.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
#[expect(missing_docs, reason = "the names say it")]
pub enum System {
    Linux,
    MacOs,
    Windows,
}

/// The one that this program was built for.
pub const SYSTEM: System = if cfg!(windows) {
    System::Windows
} else if cfg!(target_os = "macos") {
    System::MacOs
} else {
    System::Linux
};

/// A connection between two processes of this user.
pub struct Stream {
    /// What the other one sends.
    pub reader: Reader,
    /// The stream to the other process.
    pub writer: Writer,
    /// The other process's id, unless it is in a container that we cannot see into.
    pub peer: Option<u32>,
}

/// Who is at the far end of a loopback connection.
pub struct Caller {
    /// Whose it is.
    pub user: User,
    holder: platform::peers::Holder,
}

/// Whose a connection is.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
#[expect(missing_docs, reason = "the names say it")]
pub enum User {
    This,
    Root,
    Other,
}

impl Caller {
    /// Who has connected from `theirs` to `ours`, if the system shows that socket. This blocks.
    pub fn of(theirs: SocketAddr, ours: SocketAddr) -> io::Result<Option<Self>> {
        Ok(platform::peers::socket_of(theirs, ours)?.map(|(user, holder)| Self { user, holder }))
    }

    /// The caller's process id, if that can be seen from here. This function blocks.
    pub fn process(&self) -> Option<u32> {
        self.holder.process()
    }

    /// True if the caller is in the process tree of one of `leaders`, which [`spawn_tree`] started. This blocks.
    pub fn is_under(&self, leaders: &[u32]) -> bool {
        self.holder.is_under(leaders)
    }
}

/// The live browser that has a profile.
pub struct ProfileHolder {
    /// The holder in words, for a person.
    pub description: String,
    /// The holder's process id on its own machine, if known.
    pub pid: Option<u32>,
}

/// This process's variables, as [`System::environment`] has them.
pub fn own_environment() -> Environment {
    SYSTEM.environment(
        std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok())),
    )
}

/// The program that `name` means to a process with these variables. A path that is relative starts at `folder`.
pub fn find_program(name: impl AsRef<Path>, environment: &Environment, folder: &Path) -> Option<PathBuf> {
    // `which` reads `PATHEXT` from this process's own variables, which a client may have left it out of.
    let spellings = SYSTEM.program_spellings(name.as_ref(), environment);
    spellings.into_iter().find_map(|name| which::which_in(name, environment.get("PATH"), folder).ok())
}

/// The bytes that this user can still write to the disk of `path`.
pub fn free_space(path: &Path) -> io::Result<u64> {
    fs4::available_space(path)
}

#[cfg(test)]
mod tests {
    use std::net::{TcpListener, TcpStream};

    use super::*;

    #[test]
    fn this_process_has_a_size() {
        let own = std::process::id();
        for bytes in [own_memory().unwrap(), memory_of_trees(&[own])[&own]] {
            assert!((1 << 16..total_memory().unwrap()).contains(&bytes), "{bytes}");
        }
    }

    #[test]
    fn a_caller_is_known_by_both_addresses_until_it_hangs_up() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let stream = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
        let theirs = stream.local_addr().unwrap();
        let ours = stream.peer_addr().unwrap();
        let caller = Caller::of(theirs, ours).unwrap().unwrap();
        assert_eq!((caller.user, caller.process()), (User::This, Some(std::process::id())));
        assert!(!caller.is_under(&[]));
        assert!(Caller::of(theirs, SocketAddr::new(ours.ip(), 1)).unwrap().is_none());
        drop(stream);
        // A process that another test is starting has a copy of the socket for a moment.
        assert!((0..10_000).any(|_| Caller::of(theirs, ours).unwrap().is_none()));
    }
}

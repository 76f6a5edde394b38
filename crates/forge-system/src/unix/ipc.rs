//! Connections between this user's processes, over Unix sockets.

use std::{
    any::Any,
    ffi::OsStr,
    fs::{self, File, Permissions},
    io,
    os::{
        fd::{AsFd, AsRawFd, BorrowedFd},
        unix::{
            fs::{PermissionsExt, symlink},
            net,
        },
    },
    path::{Path, PathBuf},
};

use tokio::net::{UnixListener, UnixStream, unix};

use crate::{SYSTEM, Stream, System, User};

/// A socket's address holds 104 bytes on macOS, and 108 on Linux.
const LONGEST_PATH: usize = 100;

/// The receiving half of a [`Stream`].
pub type Reader = unix::OwnedReadHalf;
/// The sending half of a [`Stream`].
pub type Writer = unix::OwnedWriteHalf;

/// Takes connections from this user's processes. It leaves its file behind.
pub struct Listener {
    socket: UnixListener,
    address: Address,
}

/// A path of a socket that is short enough for the system, and what keeps that path valid.
struct Address {
    path: PathBuf,
    _support: Box<dyn Any + Send + Sync>,
}

impl Address {
    fn of(path: &Path, system: System) -> io::Result<Self> {
        let Some((folder, name)) =
            path.parent().zip(path.file_name()).filter(|_| path.as_os_str().len() > LONGEST_PATH)
        else {
            return Ok(Self { path: path.to_owned(), _support: Box::new(()) });
        };
        if system == System::Linux {
            let open = File::open(folder)?;
            let path = Path::new(&format!("/proc/{}/fd/{}", own_name(), open.as_raw_fd())).join(name);
            return Ok(Self { path, _support: Box::new(open) });
        }
        let private = Permissions::from_mode(0o700);
        let detour = tempfile::Builder::new().prefix("forge-").permissions(private).tempdir_in("/tmp")?;
        symlink(folder, detour.path().join("to"))?;
        Ok(Self { path: detour.path().join("to").join(name), _support: Box::new(detour) })
    }
}

/// What `/proc` calls this process. Its id may be another in a namespace, and `self` would mean a child to a child.
fn own_name() -> String {
    fs::read_link("/proc/self").map_or_else(|_| "self".to_owned(), |name| name.display().to_string())
}

impl Listener {
    /// Listens at `path`, in place of whatever is there. It has to be in a private folder.
    pub fn bind(path: &Path) -> io::Result<Self> {
        // If it stays, binding fails and says so.
        let _ = fs::remove_file(path);
        let address = Address::of(path, SYSTEM)?;
        let socket = UnixListener::bind(&address.path)?;
        fs::set_permissions(path, Permissions::from_mode(0o600))?;
        Ok(Self { socket, address })
    }

    /// What a child that is no program of ours connects to.
    pub fn address(&self) -> &OsStr {
        self.address.path.as_os_str()
    }

    /// The next connection. Those of other users are closed.
    pub async fn accept(&mut self) -> io::Result<Stream> {
        loop {
            let (stream, _) = self.socket.accept().await?;
            if stream.peer_cred().is_ok_and(|peer| super::user_of(peer.uid()) == User::This) {
                return Ok(split(stream));
            }
        }
    }
}

/// Connects to the listener at `path`. Unlike a blocking connect, this fails if a frozen one has let its backlog fill.
pub async fn connect(path: &Path) -> io::Result<Stream> {
    let address = Address::of(path, SYSTEM)?;
    UnixStream::connect(&address.path).await.map(split)
}

pub(super) fn split(stream: UnixStream) -> Stream {
    let peer = stream.peer_cred().ok().and_then(|peer| u32::try_from(peer.pid()?).ok()).filter(|pid| *pid > 0);
    let (reader, writer) = stream.into_split();
    Stream { reader, writer, peer }
}

/// Standard input and output, if both are sockets, as a Node client makes them. Tokio's own handles would pass every
/// message through another thread.
pub fn standard_streams() -> io::Result<Option<(Reader, Writer)>> {
    let (Some(input), Some(output)) = (as_socket(io::stdin().as_fd()), as_socket(io::stdout().as_fd())) else {
        return Ok(None);
    };
    let (reader, unused) = register(input)?.into_split();
    // Dropping it would shut the socket for writing, and the two may be one.
    unused.forget();
    Ok(Some((reader, register(output)?.into_split().1)))
}

pub(super) fn register(socket: net::UnixStream) -> io::Result<UnixStream> {
    socket.set_nonblocking(true)?;
    UnixStream::from_std(socket)
}

fn as_socket(stream: BorrowedFd) -> Option<net::UnixStream> {
    let socket = net::UnixStream::from(stream.try_clone_to_owned().ok()?);
    // Only a Unix socket has such an address.
    socket.local_addr().is_ok().then_some(socket)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_path_is_reached_without_proc() {
        let root = tempfile::tempdir().unwrap();
        let folder = root.path().join("long".repeat(40));
        fs::create_dir(&folder).unwrap();
        let path = folder.join("daemon.sock");
        let _listener = net::UnixListener::bind(&Address::of(&path, System::MacOs).unwrap().path).unwrap();
        net::UnixStream::connect(&Address::of(&path, System::MacOs).unwrap().path).unwrap();
        assert!(path.exists());
    }
}

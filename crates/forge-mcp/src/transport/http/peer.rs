//! Who is at the other end of a loopback connection. TCP does not say, so the system's table of sockets is asked.

use std::{io, net::SocketAddr, sync::Arc, time::Duration};

use forge_system::TcpSocket;
use rustix::process::{Pid, geteuid, test_kill_process};
use tokio::{net::TcpStream, process::Command, sync::OnceCell, task::spawn_blocking};

const LSOF_LIMIT: Duration = Duration::from_secs(10);
/// The table is read in pieces, and a row can slip between two while other sockets come and go.
const TABLE_READS: usize = 3;

/// The far end of one TCP connection.
#[derive(Clone)]
pub(super) struct Peer {
    /// Its address, and ours.
    ends: Option<(SocketAddr, SocketAddr)>,
    socket: Arc<OnceCell<Option<Socket>>>,
    process: Arc<OnceCell<Option<Process>>>,
}

/// A socket that belongs to this user.
#[derive(Clone, Copy)]
enum Socket {
    Inode(u64),
    Of(Process),
}

/// A process of this user.
#[derive(Clone, Copy, Eq, Hash, PartialEq)]
pub(super) struct Process(Pid);

impl Process {
    fn parse(id: &str) -> Option<Self> {
        Pid::from_raw(id.parse::<u32>().ok()?.try_into().ok()?).map(Self)
    }

    pub fn is_running(self) -> bool {
        test_kill_process(self.0).is_ok()
    }
}

impl Peer {
    pub fn of(stream: &TcpStream) -> Self {
        let ends = stream.peer_addr().ok().zip(stream.local_addr().ok());
        Self { ends, socket: Arc::default(), process: Arc::default() }
    }

    pub async fn is_this_user(&self) -> io::Result<bool> {
        Ok(self.socket().await?.is_some())
    }

    /// The process that holds the far end, if it is this user's and can be seen from here.
    pub async fn process(&self) -> Option<Process> {
        let find = || async {
            match self.socket().await.ok()?? {
                Socket::Inode(inode) => spawn_blocking(move || holder_of(inode)).await.ok()?,
                Socket::Of(process) => Some(process),
            }
        };
        *self.process.get_or_init(find).await
    }

    /// A failure to look, as when files run out, is not remembered.
    async fn socket(&self) -> io::Result<Option<Socket>> {
        let Some((theirs, ours)) = self.ends.filter(|(theirs, _)| theirs.ip().is_loopback()) else { return Ok(None) };
        let find = || async move {
            if !cfg!(target_os = "linux") {
                return Ok(ask_lsof(theirs, ours).await.map(Socket::Of));
            }
            Ok(spawn_blocking(move || own_inode(theirs, ours)).await??.map(Socket::Inode))
        };
        self.socket.get_or_try_init(find).await.copied()
    }
}

fn own_inode(theirs: SocketAddr, ours: SocketAddr) -> io::Result<Option<u64>> {
    for _ in 0..TABLE_READS {
        if let Some(inode) = inode_in(forge_system::tcp_sockets()?, theirs, ours, geteuid().as_raw()) {
            return Ok(Some(inode));
        }
    }
    Ok(None)
}

/// The inode of the socket from `theirs` to `ours`, if `user` owns it.
fn inode_in(
    sockets: impl IntoIterator<Item = TcpSocket>,
    theirs: SocketAddr,
    ours: SocketAddr,
    user: u32,
) -> Option<u64> {
    let is_it = |socket: &TcpSocket| socket.local == theirs && socket.remote == ours && socket.user == user;
    sockets.into_iter().find(is_it).map(|socket| socket.inode)
}

fn holder_of(inode: u64) -> Option<Process> {
    let holder = forge_system::processes().find(|process| forge_system::holds_socket(process.id, inode))?;
    Pid::from_raw(holder.id.cast_signed()).map(Process)
}

/// Where there is no `/proc`. The listing has a line `pID` for each process, and then `nFROM->TO` for its sockets.
async fn ask_lsof(theirs: SocketAddr, ours: SocketAddr) -> Option<Process> {
    let filters = [format!("-u{}", geteuid().as_raw()), format!("-iTCP:{}", theirs.port())];
    let listing = Command::new("lsof").args(["-nP", "-Fpn", "-a"]).args(filters).kill_on_drop(true).output();
    let listing = String::from_utf8(tokio::time::timeout(LSOF_LIMIT, listing).await.ok()?.ok()?.stdout).ok()?;
    let (before, _) = listing.split_once(&format!("\nn{theirs}->{ours}\n"))?;
    Process::parse(before.lines().rev().find_map(|line| line.strip_prefix('p'))?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_socket_of_the_user_with_both_addresses_counts() {
        let at = |port| SocketAddr::from(([127, 0, 0, 1], port));
        let socket = |from, to, user, inode| TcpSocket { local: at(from), remote: at(to), user, inode };
        let our_own_end = socket(8931, 50000, 1000, 6);
        let find = |theirs| inode_in([our_own_end, theirs], at(50000), at(8931), 1000);
        assert_eq!(find(socket(50000, 8931, 1000, 7)), Some(7));
        assert_eq!(find(socket(50000, 8931, 1001, 7)), None);
        assert_eq!(find(socket(50000, 80, 1000, 7)), None);
    }
}

//! Who is at the other end of a loopback connection. TCP does not say, so the system's table of sockets is asked.

use std::{
    fs,
    net::{IpAddr, SocketAddr},
    path::Path,
    sync::Arc,
    time::Duration,
};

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

    pub async fn is_this_user(&self) -> bool {
        self.socket().await.is_some()
    }

    /// The process that holds the far end, if it is this user's and can be seen from here.
    pub async fn process(&self) -> Option<Process> {
        let find = || async {
            match self.socket().await? {
                Socket::Inode(inode) => spawn_blocking(move || holder_of(inode)).await.ok()?,
                Socket::Of(process) => Some(process),
            }
        };
        *self.process.get_or_init(find).await
    }

    async fn socket(&self) -> Option<Socket> {
        let (theirs, ours) = self.ends.filter(|(theirs, _)| theirs.ip().is_loopback())?;
        let find = || async move {
            if !cfg!(target_os = "linux") {
                return ask_lsof(theirs, ours).await.map(Socket::Of);
            }
            let search = move |file| inode_in(&fs::read_to_string(file).ok()?, theirs, ours, geteuid().as_raw());
            let mut files = ["/proc/net/tcp", "/proc/net/tcp6"].into_iter().cycle().take(2 * TABLE_READS);
            spawn_blocking(move || files.find_map(search)).await.ok()?.map(Socket::Inode)
        };
        *self.socket.get_or_init(find).await
    }
}

/// The inode of the socket from `theirs` to `ours` in one of Linux's tables, if `user` owns it.
fn inode_in(table: &str, theirs: SocketAddr, ours: SocketAddr, user: u32) -> Option<u64> {
    table.lines().find_map(|row| {
        let [_, from, to, _, _, _, _, owner, _, inode, ..] = row.split_whitespace().collect::<Vec<_>>()[..] else {
            return None;
        };
        let is_it = address(from)? == theirs && address(to)? == ours && owner.parse() == Ok(user);
        // A socket that its owner has closed has no inode, and is shown as root's.
        inode.parse().ok().filter(|inode| is_it && *inode != 0)
    })
}

/// Addresses are written as 32-bit words in the machine's byte order.
fn address(text: &str) -> Option<SocketAddr> {
    let (words, port) = text.split_once(':')?;
    let word = |at| Some(u32::from_str_radix(words.get(at..at + 8)?, 16).ok()?.to_ne_bytes());
    let bytes = (0..words.len()).step_by(8).map(word).collect::<Option<Vec<_>>>()?.concat();
    let ip = match <[u8; 4]>::try_from(&bytes[..]) {
        Ok(four) => IpAddr::from(four),
        Err(_) => IpAddr::from(<[u8; 16]>::try_from(bytes).ok()?).to_canonical(),
    };
    Some(SocketAddr::new(ip, u16::from_str_radix(port, 16).ok()?))
}

fn holder_of(inode: u64) -> Option<Process> {
    let socket = format!("socket:[{inode}]");
    fs::read_dir("/proc").ok()?.flatten().find_map(|entry| {
        let process = Process::parse(entry.file_name().to_str()?)?;
        let mut files = fs::read_dir(entry.path().join("fd")).ok()?.flatten();
        files.any(|file| fs::read_link(file.path()).is_ok_and(|target| target == Path::new(&socket))).then_some(process)
    })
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
    use super::inode_in;

    #[test]
    fn only_an_open_socket_of_the_user_with_both_addresses_counts() {
        let home = format!("{:08X}", u32::from_ne_bytes([127, 0, 0, 1]));
        let mapped = format!("{:016}{:08X}{home}", 0, u32::from_ne_bytes([0, 0, 255, 255]));
        let row = |ip: &str, from: u16, to: u16, user: u32, inode: u64| {
            format!("  0: {ip}:{from:04X} {ip}:{to:04X} 01 00000000:00000000 00:00000000 00000000 {user} 0 {inode} 1\n")
        };
        let find = |table: String, user| {
            inode_in(&table, "127.0.0.1:50000".parse().unwrap(), "127.0.0.1:8931".parse().unwrap(), user)
        };
        let our_own_end = row(&home, 8931, 50000, 1000, 6);
        assert_eq!(find(our_own_end.clone() + &row(&home, 50000, 8931, 1000, 7), 1000), Some(7));
        assert_eq!(find(row(&mapped, 50000, 8931, 1000, 8), 1000), Some(8));
        assert_eq!(find(our_own_end + &row(&home, 50000, 8931, 1001, 7), 1000), None);
        assert_eq!(find(row(&home, 50000, 80, 1000, 7), 1000), None);
        assert_eq!(find(row(&home, 50000, 8931, 0, 0), 0), None);
    }
}

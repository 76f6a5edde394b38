//! What the operating system says of processes, memory and sockets. This crate is internal to forge-mcp.
//!
//! Only Linux is asked so far. Elsewhere every answer is `None` or empty, and callers do without.

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "unsupported.rs")]
mod platform;

use std::net::SocketAddr;

pub use platform::{command_line, holds_socket, memory_of, process, processes, tcp_sockets, total_memory};

/// One process, as it was when it was looked up.
#[derive(Clone, Debug)]
pub struct Process {
    /// Its id.
    pub id: u32,
    /// Its parent's id.
    pub parent: u32,
    /// The id of its process group.
    pub group: u32,
    /// The name of its program, which the system may cut short.
    pub name: String,
    /// Whether it has exited, and waits for its parent to collect it.
    pub is_zombie: bool,
}

/// One end of an open TCP connection on this machine. IPv4 addresses are never in their IPv6 form.
#[derive(Clone, Copy, Debug)]
pub struct TcpSocket {
    /// The address of this end.
    pub local: SocketAddr,
    /// The address of the other end.
    pub remote: SocketAddr,
    /// The id of the user who owns it.
    pub user: u32,
    /// What identifies it to [`holds_socket`].
    pub inode: u64,
}

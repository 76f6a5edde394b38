//! The functions of `linux.rs`, for a system that is not asked yet.
#![expect(missing_docs, reason = "linux.rs documents them")]

use crate::{Process, TcpSocket};

pub fn total_memory() -> Option<u64> {
    None
}

pub fn memory_of(_pid: u32) -> Option<u64> {
    None
}

pub fn process(_pid: u32) -> Option<Process> {
    None
}

pub fn processes() -> impl Iterator<Item = Process> {
    std::iter::empty()
}

pub fn command_line(_pid: u32) -> Option<String> {
    None
}

pub fn tcp_sockets() -> std::io::Result<Vec<TcpSocket>> {
    Ok(Vec::new())
}

pub fn holds_socket(_pid: u32, _inode: u64) -> bool {
    false
}

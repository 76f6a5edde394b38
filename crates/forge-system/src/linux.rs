//! The answers of Linux, from `/proc`.

use std::{fs, io, net::SocketAddr};

use procfs::{
    Current, Meminfo, ProcError,
    process::{self, FDTarget},
};

use crate::{Process, TcpSocket};

/// The bytes of the machine, or of the container if that has fewer.
pub fn total_memory() -> Option<u64> {
    let machine = Meminfo::current().ok().map(|memory| memory.mem_total);
    let container = fs::read_to_string("/sys/fs/cgroup/memory.max").ok().and_then(|text| text.trim().parse().ok());
    machine.into_iter().chain(container).min()
}

/// The bytes that a process takes. A page that it shares with others counts in part.
pub fn memory_of(pid: u32) -> Option<u64> {
    let rollup = open(pid)?.smaps_rollup().ok()?.memory_map_rollup;
    rollup.iter().find_map(|map| map.extension.map.get("Pss").copied())
}

/// The process with this id, if it can be seen from here.
pub fn process(pid: u32) -> Option<Process> {
    describe(&open(pid)?)
}

/// Every process that can be seen from here.
pub fn processes() -> impl Iterator<Item = Process> {
    process::all_processes().into_iter().flatten().filter_map(|found| describe(&found.ok()?))
}

/// A process's program and arguments, joined by spaces. It is empty while the process exits.
pub fn command_line(pid: u32) -> Option<String> {
    Some(open(pid)?.cmdline().ok()?.join(" "))
}

/// The open TCP sockets of every user. The system's table is read in pieces, so a row can be missed while others change.
pub fn tcp_sockets() -> io::Result<Vec<TcpSocket>> {
    let mut rows = Vec::new();
    for read in [procfs::net::tcp, procfs::net::tcp6] {
        match read() {
            Ok(table) => rows.extend(table),
            // A system without IPv6 has no table for it.
            Err(ProcError::NotFound(_)) => {}
            Err(error) => return Err(io::Error::other(error)),
        }
    }
    let canonical = |address: SocketAddr| SocketAddr::new(address.ip().to_canonical(), address.port());
    // A socket that its owner has closed has no inode, and is shown as root's.
    let sockets = rows.into_iter().filter(|row| row.inode != 0).map(|row| TcpSocket {
        local: canonical(row.local_address),
        remote: canonical(row.remote_address),
        user: row.uid,
        inode: row.inode,
    });
    Ok(sockets.collect())
}

/// Whether a process has this socket open. Another user's process is never seen to.
pub fn holds_socket(pid: u32, inode: u64) -> bool {
    let mut files = open(pid).and_then(|process| process.fd().ok()).into_iter().flatten().flatten();
    files.any(|file| matches!(file.target, FDTarget::Socket(held) if held == inode))
}

fn open(pid: u32) -> Option<process::Process> {
    process::Process::new(pid.try_into().ok()?).ok()
}

fn describe(process: &process::Process) -> Option<Process> {
    let stat = process.stat().ok()?;
    Some(Process {
        id: stat.pid.cast_unsigned(),
        parent: stat.ppid.cast_unsigned(),
        group: stat.pgrp.cast_unsigned(),
        is_zombie: stat.state == 'Z',
        name: stat.comm,
    })
}

#[cfg(test)]
mod tests {
    use std::net::{TcpListener, TcpStream};

    use super::*;

    #[test]
    fn this_process_is_found_with_its_parent_and_memory() {
        let own = processes().find(|process| process.id == std::process::id()).unwrap();
        assert_eq!(own.parent, std::os::unix::process::parent_id());
        assert!(command_line(own.id).unwrap().contains(&own.name));
        assert!((1 << 16..total_memory().unwrap()).contains(&memory_of(own.id).unwrap()));
    }

    #[test]
    fn a_socket_is_found_with_its_holder_until_it_is_closed() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let stream = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
        let ends = (stream.local_addr().unwrap(), stream.peer_addr().unwrap());
        let find = || (0..3).flat_map(|_| tcp_sockets().unwrap()).find(|socket| (socket.local, socket.remote) == ends);
        let inode = find().unwrap().inode;
        assert!(holds_socket(std::process::id(), inode));
        assert!(!holds_socket(std::os::unix::process::parent_id(), inode));
        drop(stream);
        assert!(find().is_none());
    }
}

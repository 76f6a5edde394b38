//! Processes, memory and sockets, from Linux's `/proc`.

use std::{collections::HashMap, fs, io, net::SocketAddr};

use procfs::{
    Current, Meminfo, ProcError,
    net::TcpNetEntry,
    process::{FDTarget, Process, Stat},
};

use crate::{User, lineage::sum_over_trees};

/// The table of sockets is read in pieces, and a row can slip between two while other sockets come and go.
const TABLE_READS: usize = 3;

/// The bytes of the machine, or of the container if that has fewer.
pub fn total_memory() -> Option<u64> {
    let machine = Meminfo::current().ok().map(|memory| memory.mem_total);
    let container = fs::read_to_string("/sys/fs/cgroup/memory.max").ok().and_then(|text| text.trim().parse().ok());
    machine.into_iter().chain(container).min()
}

/// The bytes that this process takes. A page that it shares with others counts in part.
pub fn own_memory() -> Option<u64> {
    memory_of(std::process::id())
}

/// The same for each of these processes, together with its descendants. This blocks.
pub fn memory_of_trees(roots: &[u32]) -> HashMap<u32, u64> {
    let parents = processes().map(|stat| (stat.pid.cast_unsigned(), stat.ppid.cast_unsigned())).collect();
    sum_over_trees(roots, &parents, memory_of)
}

/// A process's program and arguments, joined by spaces. It is empty while the process exits.
pub fn command_line(pid: u32) -> Option<String> {
    Some(open(pid)?.cmdline().ok()?.join(" "))
}

/// The name of a process's program, and whether it has exited and waits for its parent to collect it.
pub(super) fn name_and_death(pid: u32) -> Option<(String, bool)> {
    let stat = open(pid)?.stat().ok()?;
    Some((stat.comm, stat.state == 'Z'))
}

/// Who has connected from `theirs` to `ours`, if the system shows that socket. This blocks.
pub(crate) fn socket_of(theirs: SocketAddr, ours: SocketAddr) -> io::Result<Option<(User, Holder)>> {
    let canonical = |address: SocketAddr| SocketAddr::new(address.ip().to_canonical(), address.port());
    // A socket that its owner has closed has no inode, and is shown as root's.
    let is_it = |row: &TcpNetEntry| {
        row.inode != 0 && [row.local_address, row.remote_address].map(canonical) == [theirs, ours].map(canonical)
    };
    for read in [procfs::net::tcp, procfs::net::tcp6].repeat(TABLE_READS) {
        match read().map(|table| table.into_iter().find(is_it)) {
            Ok(Some(row)) => return Ok(Some((super::user_of(row.uid), Holder(row.inode)))),
            // A system without IPv6 has no table for it.
            Ok(None) | Err(ProcError::NotFound(_)) => {}
            Err(error) => return Err(io::Error::other(error)),
        }
    }
    Ok(None)
}

/// The inode of a socket. Another user's process is never seen to hold one.
pub(crate) struct Holder(u64);

impl Holder {
    pub fn process(&self) -> Option<u32> {
        processes().map(|stat| stat.pid.cast_unsigned()).find(|pid| self.is(*pid))
    }

    pub fn is_under(&self, leaders: &[u32]) -> bool {
        processes().any(|stat| leaders.contains(&stat.pgrp.cast_unsigned()) && self.is(stat.pid.cast_unsigned()))
    }

    fn is(&self, pid: u32) -> bool {
        let mut files = open(pid).and_then(|process| process.fd().ok()).into_iter().flatten().flatten();
        files.any(|file| matches!(file.target, FDTarget::Socket(held) if held == self.0))
    }
}

fn memory_of(pid: u32) -> Option<u64> {
    let rollup = open(pid)?.smaps_rollup().ok()?.memory_map_rollup;
    rollup.iter().find_map(|map| map.extension.map.get("Pss").copied())
}

fn processes() -> impl Iterator<Item = Stat> {
    procfs::process::all_processes().into_iter().flatten().filter_map(|found| found.ok()?.stat().ok())
}

fn open(pid: u32) -> Option<Process> {
    Process::new(pid.try_into().ok()?).ok()
}

//! The functions of `procfs.rs` where there is no `/proc`, from `ps`, `lsof` and `sysctl`. Linux tests them too.

use std::{collections::HashMap, io, net::SocketAddr, process::Command};

use crate::{User, lineage::sum_over_trees};

/// A desktop client's `PATH` may lack any of these.
const PATH: &str = "/usr/bin:/bin:/usr/sbin:/sbin";

fn ask(program: &str, arguments: &[&str]) -> io::Result<String> {
    let output = Command::new(program).args(arguments).env_clear().env("PATH", PATH).output()?;
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

fn column(name: &str, pid: u32) -> Option<String> {
    let text = ask("ps", &["-ww", "-o", &format!("{name}="), "-p", &pid.to_string()]).ok()?;
    Some(text.trim().to_owned()).filter(|text| !text.is_empty())
}

/// The bytes of the machine.
#[cfg(not(target_os = "linux"))]
pub fn total_memory() -> Option<u64> {
    ask("sysctl", &["-n", "hw.memsize"]).ok()?.trim().parse().ok()
}

/// The resident bytes of this process.
pub fn own_memory() -> Option<u64> {
    Some(column("rss", std::process::id())?.parse::<u64>().ok()? << 10)
}

/// The same for each of these processes, together with its descendants. This blocks.
pub fn memory_of_trees(roots: &[u32]) -> HashMap<u32, u64> {
    let table = ask("ps", &["-A", "-o", "pid=", "-o", "ppid=", "-o", "rss="]).unwrap_or_default();
    let numbers = |line: &str| line.split_whitespace().filter_map(|word| word.parse().ok()).collect::<Vec<u32>>();
    let rows: Vec<[u32; 3]> = table.lines().filter_map(|line| numbers(line).try_into().ok()).collect();
    let parents = rows.iter().map(|[pid, parent, _]| (*pid, *parent)).collect();
    let sizes: HashMap<u32, u64> = rows.iter().map(|[pid, _, size]| (*pid, u64::from(*size) << 10)).collect();
    sum_over_trees(roots, &parents, |pid| sizes.get(&pid).copied())
}

/// A process's program and arguments, joined by spaces.
pub fn command_line(pid: u32) -> Option<String> {
    column("args", pid)
}

pub(super) fn name_and_death(pid: u32) -> Option<(String, bool)> {
    Some((column("ucomm", pid)?, column("stat", pid)?.starts_with('Z')))
}

/// Who has connected from `theirs` to `ours`. Only root is shown the sockets of other users. This blocks.
pub(crate) fn socket_of(theirs: SocketAddr, ours: SocketAddr) -> io::Result<Option<(User, Holder)>> {
    // `-b` keeps it from the calls that a dead network disk would block.
    let listing = ask("lsof", &["-bnPw", "-Fpgun", &format!("-iTCP:{}", theirs.port())])?;
    // Each process has a line for its id, its group and its user, and then `nFROM->TO` for each of its sockets.
    let Some((before, _)) = listing.split_once(&format!("\nn{theirs}->{ours}\n")) else { return Ok(None) };
    let field = |letter| before.lines().rev().find_map(|line| line.strip_prefix(letter))?.parse::<u32>().ok();
    let [Some(pid), Some(group), Some(user)] = ['p', 'g', 'u'].map(field) else { return Ok(None) };
    Ok(Some((super::user_of(user), Holder { pid, group })))
}

pub(crate) struct Holder {
    pid: u32,
    group: u32,
}

impl Holder {
    pub fn process(&self) -> Option<u32> {
        Some(self.pid)
    }

    pub fn is_under(&self, leaders: &[u32]) -> bool {
        leaders.contains(&self.group)
    }
}

#[cfg(test)]
mod tests {
    use std::net::{TcpListener, TcpStream};

    use super::*;

    #[test]
    fn this_process_and_its_socket_are_found() {
        let own = std::process::id();
        let (name, is_dead) = name_and_death(own).unwrap();
        assert!(command_line(own).unwrap().contains(&name) && !is_dead);
        assert!(own_memory().unwrap() > 1 << 16 && memory_of_trees(&[own])[&own] > 1 << 16);
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let stream = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
        let (user, holder) = socket_of(stream.local_addr().unwrap(), stream.peer_addr().unwrap()).unwrap().unwrap();
        assert_eq!((user, holder.process()), (User::This, Some(own)));
        assert!(holder.is_under(&[rustix::process::getpgrp().as_raw_nonzero().get().cast_unsigned()]));
    }
}

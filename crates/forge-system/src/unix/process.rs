//! Starting and ending other processes.

use std::{
    io,
    os::{
        fd::OwnedFd,
        unix::{net::UnixStream, process::CommandExt},
    },
};

use command_fds::{CommandFdExt, FdMapping};
use rustix::{
    io::Errno,
    process::{Pid, Signal, kill_process, kill_process_group, test_kill_process},
};
use tokio::process::{Child, Command};

use super::ipc;
use crate::Stream;

/// A child and all that it starts.
pub struct ProcessTree(Option<Pid>);

impl ProcessTree {
    /// Kills the processes that are left in the tree.
    pub fn kill(&self) {
        // It fails if nothing is.
        let _ = self.0.map(|group| kill_process_group(group, Signal::KILL));
    }
}

/// Keeps our terminal's signals from a command.
pub fn set_apart(command: &mut std::process::Command) {
    command.process_group(0);
}

/// Starts a command that is to outlast this process and its client.
pub fn spawn_detached(command: &mut std::process::Command) -> io::Result<std::process::Child> {
    command.spawn()
}

/// Starts a command, apart from us.
pub fn spawn_tree(command: &mut Command) -> io::Result<(Child, ProcessTree)> {
    let child = command.process_group(0).spawn()?;
    let tree = ProcessTree(child.id().and_then(pid_of));
    Ok((child, tree))
}

/// The same for a browser, with the pipes of `--remote-debugging-pipe`.
pub async fn spawn_with_pipes(mut command: Command) -> io::Result<(Child, ProcessTree, Stream)> {
    let (ours, theirs) = UnixStream::pair()?;
    let theirs = OwnedFd::from(theirs);
    let pipes =
        vec![FdMapping { parent_fd: theirs.try_clone()?, child_fd: 3 }, FdMapping { parent_fd: theirs, child_fd: 4 }];
    // Our copies of the browser's end go with the command, or its exit would not close the pipe.
    let (child, tree) = spawn_tree(command.fd_mappings(pipes).map_err(io::Error::other)?)?;
    Ok((child, tree, ipc::split(ipc::register(ours)?)))
}

/// Whether there is a process with this id, whoever's it is.
pub fn is_running(pid: u32) -> bool {
    pid_of(pid).is_some_and(|pid| test_kill_process(pid) != Err(Errno::SRCH))
}

/// Kills one process. Tells whether it could.
pub fn kill(pid: u32) -> bool {
    pid_of(pid).is_some_and(|pid| kill_process(pid, Signal::KILL).is_ok())
}

/// Lets a stopped process go on. Tells whether it could be told to.
pub fn resume(pid: u32) -> bool {
    pid_of(pid).is_some_and(|pid| kill_process(pid, Signal::CONT).is_ok())
}

fn pid_of(id: u32) -> Option<Pid> {
    Pid::from_raw(id.try_into().ok()?)
}

//! Starting and ending other processes. A job object stands for a process group.

use std::{
    fs::File,
    io,
    os::windows::{
        io::{AsRawHandle, OwnedHandle, RawHandle},
        process::CommandExt,
    },
    ptr,
};

use tokio::{
    net::windows::named_pipe::NamedPipeServer,
    process::{Child, Command},
};
use windows_sys::Win32::{
    Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation, WAIT_TIMEOUT},
    System::{
        JobObjects::{
            AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_BREAKAWAY_OK,
            JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectExtendedLimitInformation, SetInformationJobObject,
            TerminateJobObject,
        },
        Threading::{
            CREATE_BREAKAWAY_FROM_JOB, CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW, OpenProcess, PROCESS_SYNCHRONIZE,
            PROCESS_TERMINATE, TerminateProcess, WaitForSingleObject,
        },
    },
};

use super::{check, ipc::new_pipe, owned};
use crate::Stream;

const APART: u32 = CREATE_NEW_PROCESS_GROUP | CREATE_NO_WINDOW;

/// A job object. Its processes outlast us, as a process group's do, so that a browser can save its profile.
pub struct ProcessTree(OwnedHandle);

impl ProcessTree {
    fn new() -> io::Result<Self> {
        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        // A browser that restarts or updates itself asks for this.
        limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_BREAKAWAY_OK;
        // SAFETY: the job is new and ours, and `limits` has that size.
        unsafe {
            let job = owned(CreateJobObjectW(ptr::null(), ptr::null()))?;
            let given = (&raw const limits).cast();
            let size = size_of_val(&limits) as u32;
            check(SetInformationJobObject(job.as_raw_handle(), JobObjectExtendedLimitInformation, given, size))?;
            Ok(Self(job))
        }
    }

    pub fn kill(&self) {
        // SAFETY: the job is open.
        unsafe { TerminateJobObject(self.0.as_raw_handle(), 1) };
    }
}

pub fn set_apart(command: &mut std::process::Command) {
    keep_standard_streams();
    command.creation_flags(APART);
}

/// A client's job ends its processes with it, and need not let any leave.
pub fn spawn_detached(command: &mut std::process::Command) -> io::Result<std::process::Child> {
    keep_standard_streams();
    command.creation_flags(APART | CREATE_BREAKAWAY_FROM_JOB).spawn().or_else(|_| command.creation_flags(APART).spawn())
}

pub fn spawn_tree(command: &mut Command) -> io::Result<(Child, ProcessTree)> {
    set_apart(command.as_std_mut());
    let tree = ProcessTree::new()?;
    let child = command.spawn()?;
    if let Some(process) = child.raw_handle() {
        // SAFETY: both handles are open. It fails for a child that has exited already, which its owner finds out.
        unsafe { AssignProcessToJobObject(tree.0.as_raw_handle(), process) };
    }
    Ok((child, tree))
}

pub async fn spawn_with_pipes(mut command: Command) -> io::Result<(Child, ProcessTree, Stream)> {
    // Two pipes, since the browser's handles block, and a read on one would hold up its writes.
    let (writer, their_input) = pipe_for_child().await?;
    let (reader, their_output) = pipe_for_child().await?;
    let handles = [&their_input, &their_output].map(AsRawHandle::as_raw_handle);
    handles.into_iter().try_for_each(|handle| set_inherited(handle, true))?;
    let [input, output] = handles.map(|handle| handle.addr());
    let (child, tree) = spawn_tree(command.arg(format!("--remote-debugging-io-pipes={input},{output}")))?;
    let peer = child.id();
    Ok((child, tree, Stream { reader: Box::new(reader), writer: Box::new(writer), peer }))
}

async fn pipe_for_child() -> io::Result<(NamedPipeServer, File)> {
    let (name, ours) = new_pipe()?;
    // This fails if anybody else has connected first.
    let theirs = File::options().read(true).write(true).open(name)?;
    ours.connect().await?;
    Ok((ours, theirs))
}

/// A child gets every handle that can be inherited. With our client's pipes it would keep them open after our end.
fn keep_standard_streams() {
    for handle in [io::stdin().as_raw_handle(), io::stdout().as_raw_handle(), io::stderr().as_raw_handle()] {
        // A stream that is missing cannot leak.
        let _ = set_inherited(handle, false);
    }
}

fn set_inherited(handle: RawHandle, is_inherited: bool) -> io::Result<()> {
    // SAFETY: the call only fails for a handle that is not open.
    check(unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, is_inherited.into()) })
}

pub(super) fn open(pid: u32, rights: u32) -> io::Result<OwnedHandle> {
    // SAFETY: the handle is new and ours.
    unsafe { owned(OpenProcess(rights, 0, pid)) }
}

pub fn is_running(pid: u32) -> bool {
    match open(pid, PROCESS_SYNCHRONIZE) {
        // SAFETY: the handle is open.
        Ok(process) => unsafe { WaitForSingleObject(process.as_raw_handle(), 0) == WAIT_TIMEOUT },
        Err(error) => error.kind() == io::ErrorKind::PermissionDenied,
    }
}

pub fn kill(pid: u32) -> bool {
    // SAFETY: the handle is open.
    open(pid, PROCESS_TERMINATE).is_ok_and(|process| unsafe { TerminateProcess(process.as_raw_handle(), 1) != 0 })
}

/// Nothing stops a process here as a signal does.
pub fn resume(_pid: u32) -> bool {
    false
}

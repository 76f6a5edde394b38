//! Connections between this user's processes, over named pipes.
//!
//! A pipe has no place among files, so a listener writes its pipe's name where a Unix socket would be. The name is
//! random, and each side checks whose process the other is.

use std::{
    ffi::OsStr,
    fs, io,
    os::windows::io::AsRawHandle,
    path::Path,
    time::{Duration, Instant},
};

use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::windows::named_pipe::{ClientOptions, NamedPipeServer, ServerOptions},
};
use windows_sys::{
    Win32::{
        Foundation::{ERROR_PIPE_BUSY, HANDLE},
        System::Pipes::{GetNamedPipeClientProcessId, GetNamedPipeServerProcessId},
    },
    core::BOOL,
};

use super::{access::ThisUserOnly, check, peers::is_this_users};
use crate::Stream;

const PREFIX: &str = r"\\.\pipe\forge-mcp-";
/// A listener takes one connection at a time, and needs a moment to be ready for the next.
const BUSY_LIMIT: Duration = Duration::from_secs(5);
const BUSY_PAUSE: Duration = Duration::from_millis(5);

pub type Reader = Box<dyn AsyncRead + Send + Sync + Unpin>;
pub type Writer = Box<dyn AsyncWrite + Send + Sync + Unpin>;

pub struct Listener {
    name: String,
    next: NamedPipeServer,
}

/// A pipe under a name that nobody can have taken.
pub(super) fn new_pipe() -> io::Result<(String, NamedPipeServer)> {
    let name = format!("{PREFIX}{:016x}", getrandom::u64().map_err(io::Error::other)?);
    let pipe = create(ServerOptions::new().first_pipe_instance(true), &name)?;
    Ok((name, pipe))
}

fn create(options: &ServerOptions, name: &str) -> io::Result<NamedPipeServer> {
    let access = ThisUserOnly::new()?;
    let mut attributes = access.attributes();
    // SAFETY: the attributes and their descriptor outlive the call.
    unsafe { options.create_with_security_attributes_raw(name, (&raw mut attributes).cast()) }
}

impl Listener {
    pub fn bind(path: &Path) -> io::Result<Self> {
        let (name, next) = new_pipe()?;
        fs::write(path, &name)?;
        Ok(Self { name, next })
    }

    pub fn address(&self) -> &OsStr {
        self.name.as_ref()
    }

    pub async fn accept(&mut self) -> io::Result<Stream> {
        loop {
            let connected = self.next.connect().await;
            let pipe = std::mem::replace(&mut self.next, create(&ServerOptions::new(), &self.name)?);
            if let Ok(stream) = connected.and_then(|()| of_this_user(pipe, GetNamedPipeClientProcessId)) {
                return Ok(stream);
            }
        }
    }
}

pub async fn connect(path: &Path) -> io::Result<Stream> {
    let name = fs::read_to_string(path)?;
    if !name.starts_with(PREFIX) {
        // The listener is still writing it.
        return Err(io::ErrorKind::NotFound.into());
    }
    let started = Instant::now();
    loop {
        match ClientOptions::new().open(&name) {
            Err(error) if error.raw_os_error() != Some(ERROR_PIPE_BUSY.cast_signed()) => return Err(error),
            Err(_) if started.elapsed() > BUSY_LIMIT => return Err(io::ErrorKind::WouldBlock.into()),
            Err(_) => tokio::time::sleep(BUSY_PAUSE).await,
            Ok(pipe) => return of_this_user(pipe, GetNamedPipeServerProcessId),
        }
    }
}

fn of_this_user(
    pipe: impl AsRawHandle + AsyncRead + AsyncWrite + Send + Sync + 'static,
    ask_for_peer: unsafe extern "system" fn(HANDLE, *mut u32) -> BOOL,
) -> io::Result<Stream> {
    let mut peer = 0;
    // SAFETY: the pipe is open, and `peer` outlives the call.
    check(unsafe { ask_for_peer(pipe.as_raw_handle(), &raw mut peer) })?;
    if !is_this_users(peer) {
        // To a client this is a listener that has gone, and whose name somebody else has taken.
        return Err(io::ErrorKind::ConnectionRefused.into());
    }
    let (reader, writer) = tokio::io::split(pipe);
    Ok(Stream { reader: Box::new(reader), writer: Box::new(writer), peer: Some(peer) })
}

pub fn standard_streams() -> io::Result<Option<(Reader, Writer)>> {
    Ok(None)
}

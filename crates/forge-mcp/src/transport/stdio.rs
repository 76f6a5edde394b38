//! Standard input and output as the sockets that a Node client makes them. Tokio's own handles would pass every message
//! through another thread.

use std::{
    io,
    os::{
        fd::{AsFd, BorrowedFd},
        unix::net,
    },
};

use tokio::net::UnixStream;

/// Standard input and output, if both are Unix sockets.
pub(super) fn sockets() -> io::Result<Option<(UnixStream, UnixStream)>> {
    let (Some(input), Some(output)) = (as_socket(io::stdin().as_fd()), as_socket(io::stdout().as_fd())) else {
        return Ok(None);
    };
    let register = |socket: net::UnixStream| {
        socket.set_nonblocking(true)?;
        UnixStream::from_std(socket)
    };
    Ok(Some((register(input)?, register(output)?)))
}

fn as_socket(stream: BorrowedFd) -> Option<net::UnixStream> {
    let socket = net::UnixStream::from(stream.try_clone_to_owned().ok()?);
    // Only a Unix socket has such an address.
    socket.local_addr().is_ok().then_some(socket)
}

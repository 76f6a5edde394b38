//! This process.

use std::{
    fs::File,
    io,
    os::windows::io::{AsRawHandle, IntoRawHandle},
    path::PathBuf,
};

use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_close};
use windows_sys::Win32::System::Console::{STD_ERROR_HANDLE, SetStdHandle};

use super::{check, owned};

pub fn is_root() -> bool {
    false
}

pub fn own_executable() -> PathBuf {
    std::env::current_exe().unwrap_or_else(|_| "forge-mcp.exe".into())
}

/// Does nothing, since `spawn_detached` has already detached the process.
pub fn leave_session() -> io::Result<()> {
    Ok(())
}

/// Handles have no such limit.
pub fn raise_open_file_limit() {}

pub fn prepare_daemon() -> io::Result<()> {
    Ok(())
}

pub fn redirect_stderr(file: File) -> io::Result<()> {
    let earlier = io::stderr().lock();
    let handle = earlier.as_raw_handle();
    // SAFETY: the new handle stays open for good. Nobody writes to the earlier one while we hold its lock, or afterwards.
    unsafe {
        check(SetStdHandle(STD_ERROR_HANDLE, file.into_raw_handle()))?;
        owned(handle).map(drop)
    }
}

pub async fn termination() {
    let (Ok(mut interrupt), Ok(mut pause), Ok(mut close)) = (ctrl_c(), ctrl_break(), ctrl_close()) else {
        return std::future::pending().await;
    };
    tokio::select! {
        _ = interrupt.recv() => {}
        _ = pause.recv() => {}
        _ = close.recv() => {}
    }
}

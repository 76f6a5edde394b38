//! Windows.
#![expect(missing_docs, reason = "unix/ documents the same functions")]
#![expect(unsafe_code, reason = "no crate that we know wraps these calls")]

mod access;
pub(crate) mod files;
pub(crate) mod ipc;
pub(crate) mod own;
pub(crate) mod peers;
pub(crate) mod process;
pub(crate) mod profile;
pub(crate) mod table;

use std::{
    io,
    os::windows::io::{FromRawHandle, OwnedHandle},
};

use windows_sys::{Win32::Foundation::HANDLE, core::BOOL};

fn check(succeeded: BOOL) -> io::Result<()> {
    if succeeded == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// # Safety
///
/// `handle` is null, or open and nobody else's to close.
unsafe fn owned(handle: HANDLE) -> io::Result<OwnedHandle> {
    check((!handle.is_null()).into())?;
    // SAFETY: as the caller promises.
    Ok(unsafe { OwnedHandle::from_raw_handle(handle) })
}

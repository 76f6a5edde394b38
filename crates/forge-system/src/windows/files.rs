//! Files and folders.

use std::{
    fs::{self, File, Metadata},
    io::{self, ErrorKind},
    os::windows::fs::MetadataExt,
    path::Path,
};

use windows_sys::Win32::Foundation::{ERROR_ACCESS_DENIED, ERROR_LOCK_VIOLATION, ERROR_SHARING_VIOLATION};

/// File times count in these from 1601.
const TICKS_PER_SECOND: u64 = 10_000_000;

/// A folder inherits its rights, and those of the user's profile keep other users out.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path)
}

pub fn is_writable(folder: &Path) -> bool {
    tempfile::tempfile_in(folder).is_ok()
}

pub fn stamp_of(file: &Metadata) -> ((i64, i64), u64) {
    let ticks = file.last_write_time();
    (((ticks / TICKS_PER_SECOND).cast_signed(), (ticks % TICKS_PER_SECOND * 100).cast_signed()), file.creation_time())
}

pub fn open_folder_lock(folder: &Path, name: &str) -> io::Result<File> {
    File::options().write(true).create(true).truncate(false).open(folder.join(name))
}

/// An open target gives "access denied", and an open source a sharing violation.
pub(crate) fn is_held_open(error: &io::Error) -> bool {
    let code = error.raw_os_error().map(i32::cast_unsigned);
    matches!(code, Some(ERROR_ACCESS_DENIED | ERROR_LOCK_VIOLATION | ERROR_SHARING_VIOLATION))
}

/// A symbolic link takes a privilege, and a hard link the same disk.
pub fn link_program(program: &Path, link: &Path) -> io::Result<()> {
    fs::hard_link(program, link).or_else(|_| fs::copy(program, link).map(drop))
}

pub fn error_name(error: &io::Error) -> Option<&'static str> {
    Some(match error.kind() {
        ErrorKind::AlreadyExists => "EEXIST: file already exists",
        ErrorKind::NotADirectory => "ENOTDIR: not a directory",
        ErrorKind::NotFound => "ENOENT: no such file or directory",
        ErrorKind::PermissionDenied => "EPERM: operation not permitted",
        ErrorKind::StorageFull => "ENOSPC: no space left on device",
        _ => return None,
    })
}

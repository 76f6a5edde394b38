//! Files and folders.

use std::{
    fs::{DirBuilder, File, Metadata},
    io,
    os::unix::fs::{DirBuilderExt, MetadataExt, symlink},
    path::Path,
};

use rustix::io::Errno;

const NAMES: [(Errno, &str); 10] = [
    (Errno::ACCESS, "EACCES: permission denied"),
    (Errno::EXIST, "EEXIST: file already exists"),
    (Errno::ISDIR, "EISDIR: illegal operation on a directory"),
    (Errno::LOOP, "ELOOP: too many symbolic links encountered"),
    (Errno::NAMETOOLONG, "ENAMETOOLONG: name too long"),
    (Errno::NOENT, "ENOENT: no such file or directory"),
    (Errno::NOSPC, "ENOSPC: no space left on device"),
    (Errno::NOTDIR, "ENOTDIR: not a directory"),
    (Errno::PERM, "EPERM: operation not permitted"),
    (Errno::ROFS, "EROFS: read-only file system"),
];

/// Creates a folder and those above it, for this user alone. One that is there stays as it is.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// Whether this user may create files in a folder.
pub fn is_writable(folder: &Path) -> bool {
    rustix::fs::access(folder, rustix::fs::Access::WRITE_OK).is_ok()
}

/// When a file was last changed, in seconds and nanoseconds, and a number that tells it from one that replaces it.
pub fn stamp_of(file: &Metadata) -> ((i64, i64), u64) {
    ((file.mtime(), file.mtime_nsec()), file.ino())
}

/// Opens the file whose lock stands for a whole folder. Where a folder cannot be locked, `name` is created in it.
pub fn open_folder_lock(folder: &Path, _name: &str) -> io::Result<File> {
    File::open(folder)
}

/// Whether a rename may have failed only because another program has the file open.
pub(crate) fn is_held_open(_error: &io::Error) -> bool {
    false
}

/// Makes a program reachable under a second name.
pub fn link_program(program: &Path, link: &Path) -> io::Result<()> {
    symlink(program, link)
}

/// What Node calls a failure on a file.
pub fn error_name(error: &io::Error) -> Option<&'static str> {
    NAMES.iter().find(|(number, _)| Errno::from_io_error(error) == Some(*number)).map(|(_, name)| *name)
}

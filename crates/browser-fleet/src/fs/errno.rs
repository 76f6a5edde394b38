//! Failures on the caller's files, in the words of Node, which upstream's first lines have.

use std::{io, path::Path};

use rustix::io::Errno;

use crate::Error;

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

fn name_of(error: &io::Error) -> String {
    let known = NAMES.iter().find(|(number, _)| Errno::from_io_error(error) == Some(*number));
    known.map_or_else(|| error.to_string(), |(_, name)| (*name).to_owned())
}

/// For `map_err` on an operation whose system call is `call`.
pub(crate) fn failed(call: &str, path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |error| Error::Refused(format!("{}, {call} '{}'", name_of(&error), path.display()))
}

/// For `map_err` on the reading of a whole file. A folder opens, and fails only when it is read.
pub(crate) fn unread(error: Error) -> Error {
    match error {
        Error::File { source, .. } if source.kind() == io::ErrorKind::IsADirectory => {
            Error::Refused(format!("{}, read", name_of(&source)))
        }
        Error::File { source, path, .. } => failed("open", &path)(source),
        other => other,
    }
}

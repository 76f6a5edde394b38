//! Words failures on the caller's files as Node does, because clients match the first line of upstream's errors.

use std::{io, path::Path};

use crate::Error;

fn name_of(error: &io::Error) -> String {
    forge_system::error_name(error).map_or_else(|| error.to_string(), str::to_owned)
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

//! Chromium's lock on a profile folder: a file that it keeps open, and that goes with its process.

use std::{fs::File, path::Path};

use windows_sys::Win32::Foundation::ERROR_SHARING_VIOLATION;

use crate::ProfileHolder;

pub fn profile_holder(profile: &Path) -> Option<ProfileHolder> {
    let refusal = File::options().write(true).open(profile.join("lockfile")).err()?;
    let is_held = refusal.raw_os_error() == Some(ERROR_SHARING_VIOLATION.cast_signed());
    is_held.then(|| ProfileHolder { description: "another browser".to_owned(), pid: None })
}

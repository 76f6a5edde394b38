//! The activity record: who did what on which page, and what was sent. It outlasts sessions and daemons.
//!
//! A session's [`Trail`] makes entries of its calls and its request log. The fleet's [`Writer`] appends them to files,
//! and [`read`] finds them again. `docs/activity.md` has the format.

mod audit_log;
mod entry;
mod masking;
mod reading;
mod report;
mod sentence;
mod trail;
mod writer;

use std::path::{Path, PathBuf};

pub use self::{
    entry::{Entry, Outcome, Write, WriteOutcome},
    reading::{Found, Query, read},
    report::write_report,
};
pub(crate) use self::{
    masking::without_quotations,
    trail::{Doer, OpenEntry, Trail},
    writer::Writer,
};

fn folder_in(home: &Path) -> PathBuf {
    home.join("activity")
}

/// Where the picture of the entry with this id is, unless that is no id.
pub(crate) fn picture_file(home: &Path, id: &str) -> Option<PathBuf> {
    let is_id = !id.is_empty() && id.chars().all(|it| it.is_ascii_alphanumeric() || it == '-');
    is_id.then(|| folder_in(home).join(format!("{id}.jpg")))
}

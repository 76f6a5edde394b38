//! The files in which sessions outlast the daemon: a record and a state for each.

mod disk;
mod record;
mod saved;
mod tabs;

pub(crate) use disk::{Disk, Store};
pub use record::Kind;
pub(crate) use record::{Loan, RELAY, Record, RunInfo, Video};
pub(crate) use saved::Saved;
pub use saved::read_storage_state;
pub(crate) use tabs::Tabs;

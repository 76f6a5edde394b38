//! A session's stored state: cookies, localStorage, IndexedDB and each tab's sessionStorage, read from and put into a
//! browser.
//!
//! Web storage is mirrored from events as it changes, so most of it is known without asking and outlives a crash.
//! The rest is read from a frame that is on the origin, or else from a hidden tab whose requests we answer ourselves.

mod cookies;
mod jar;
mod state;
mod tab;
mod transfer;

pub use jar::Jar;
pub use state::{Cookie, Item, OriginState, StorageState, TabState};
pub use tab::TabRevision;
pub(crate) use tab::TabStorage;
pub use transfer::Capture;

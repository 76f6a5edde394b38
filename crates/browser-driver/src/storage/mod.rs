//! A session's stored state: cookies, localStorage, IndexedDB and each tab's sessionStorage, read from and put into a
//! browser.
//!
//! Web storage is mirrored from events as it changes, so most of it is known without asking and outlives a crash.
//! The rest is read from a frame that is on the origin, or else from a hidden tab whose requests we answer ourselves.

mod jar;
mod state;

pub use jar::Jar;
pub(crate) use jar::Origin;
pub(crate) use state::{Area, area_of, items_of, origin_of};
pub use state::{Cookie, Item, OriginState, StorageState, TabState};

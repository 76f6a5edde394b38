//! Lean answers: a tab's lines, and the views, changes, folds, searches and Markdown that are made of them.
//!
//! Nothing here waits or talks to a browser. Its work grows with the page, so it belongs on the blocking pool.
//! docs/lean.md describes what comes out.

mod changes;
mod cost;
mod folds;
mod layout;
mod markdown;
mod menus;
mod mirror;
mod moves;
mod node;
mod paging;
mod patch;
mod priority;
mod reading;
mod search;
mod sheet;
#[cfg(test)]
mod tests;
mod viewer;
mod wording;

pub(crate) use folds::{FoldCount, FoldId};
pub(crate) use reading::{DocumentPart, Passage, Stop};
pub(crate) use search::Query;
pub(crate) use viewer::{Block, Detail, Opened, Viewer};

/// The sizes that a view may have. With less, its folds would leave no room for what is in them.
pub const VIEW_CHARS: std::ops::RangeInclusive<usize> = 1000..=1_000_000;

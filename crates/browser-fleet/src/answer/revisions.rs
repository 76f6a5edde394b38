//! Numbers a session's snapshots, as upstream does from 0.0.88 on, so that an answer can show a small change inline.

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering},
};

use super::Reader;

/// A longer diff is left out, and the agent reads the linked snapshot.
pub(crate) const MAX_INLINE_DIFF_CHARS: usize = 4000;

/// How many revisions the tabs of a session have had.
#[derive(Clone, Default)]
pub(crate) struct RevisionCount(Arc<AtomicU64>);

/// A whole snapshot of a tab, and who was given it.
#[derive(Clone)]
pub(crate) struct Revision {
    pub number: u64,
    pub snapshot: Arc<str>,
    pub reader: Reader,
}

impl RevisionCount {
    /// The revision that follows `last`. A snapshot that has not changed keeps its number.
    pub fn next(&self, last: Option<&Revision>, snapshot: &str, reader: Reader) -> Revision {
        match last.filter(|last| *last.snapshot == *snapshot) {
            Some(last) => Revision { reader, ..last.clone() },
            None => Revision { number: self.0.fetch_add(1, Ordering::Relaxed) + 1, snapshot: snapshot.into(), reader },
        }
    }
}

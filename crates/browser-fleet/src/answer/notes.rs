//! What a session's next answer tells under `### Notes`.

use std::sync::Arc;

use parking_lot::Mutex;

const MAX_NOTES: usize = 32;

/// A cheap handle to a session's pending notes.
#[derive(Clone, Default)]
pub(crate) struct Notes(Arc<Mutex<Pending>>);

#[derive(Default)]
struct Pending {
    list: Vec<String>,
    overflow: usize,
}

impl Notes {
    /// Adds a note, unless the same one is pending.
    pub fn add(&self, note: String) {
        let mut pending = self.0.lock();
        if pending.list.contains(&note) {
            return;
        }
        if pending.list.len() < MAX_NOTES {
            pending.list.push(note);
        } else {
            pending.overflow += 1;
        }
    }

    /// Adds a note for each thing that a restored session lacks.
    pub fn add_missing(&self, missing: impl IntoIterator<Item = String>) {
        missing.into_iter().for_each(|what| self.add(format!("Not restored: {what}.")));
    }

    /// The pending notes, which stay for the next answer of the session itself.
    pub fn peek(&self) -> Vec<String> {
        self.0.lock().list.clone()
    }

    pub fn take(&self) -> Vec<String> {
        let Pending { mut list, overflow } = std::mem::take(&mut *self.0.lock());
        list.extend((overflow > 0).then(|| format!("{overflow} more notes are left out.")));
        list
    }
}

//! A list that forgets its oldest entries to stay within a size.

use std::collections::VecDeque;

/// Entries keep their numbers, counted from 0, when older ones go.
pub(super) struct History<T, const MAX_BYTES: usize> {
    entries: VecDeque<(T, usize)>,
    first: usize,
    bytes: usize,
}

impl<T, const MAX_BYTES: usize> Default for History<T, MAX_BYTES> {
    fn default() -> Self {
        Self { entries: VecDeque::new(), first: 0, bytes: 0 }
    }
}

impl<T, const MAX_BYTES: usize> History<T, MAX_BYTES> {
    /// Adds an entry that owns `bytes` on the heap.
    pub fn push(&mut self, entry: T, bytes: usize) {
        let size = bytes + size_of::<T>();
        self.entries.push_back((entry, size));
        self.bytes += size;
        while self.bytes > MAX_BYTES && self.entries.len() > 1 {
            self.bytes -= self.entries.pop_front().map_or(0, |(_, size)| size);
            self.first += 1;
        }
    }

    /// The number that the next entry will get.
    pub fn end(&self) -> usize {
        self.first + self.entries.len()
    }

    /// The entries from number `start` on that are still held, with their numbers.
    pub fn since(&self, start: usize) -> impl DoubleEndedIterator<Item = (usize, &T)> {
        let entries = self.entries.iter().enumerate().skip(start.saturating_sub(self.first));
        entries.map(|(index, (entry, _))| (self.first + index, entry))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn old_entries_go_and_the_rest_keep_their_numbers() {
        let mut history = History::<u8, 25>::default();
        for entry in 0..5 {
            history.push(entry, 9);
        }
        assert_eq!(history.since(0).collect::<Vec<_>>(), [(3, &3), (4, &4)]);
    }
}

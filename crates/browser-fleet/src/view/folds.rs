//! The folds that a tab's answers have named, and what each means once the page has changed.

use std::{
    collections::{BTreeMap, HashMap},
    fmt,
    ops::Range,
    str::FromStr,
    sync::{
        Arc, Weak,
        atomic::{AtomicU64, Ordering},
    },
};

use super::{
    node::{Key, Node},
    reading::Passage,
    sheet::{Sheet, SheetKind, Sign},
};
use crate::{Error, error::Result};

/// Beyond these, the oldest folds are forgotten.
const MOST_FOLDS: usize = 20_000;
const MOST_ROWS_HELD: usize = 500_000;
/// A number of sheets and of rows. Once the folds hold more of both, the oldest go, so a large page is not kept many times.
const LARGE_SHEETS_HELD: (usize, usize) = (6, 20_000);
const MOST_PASSAGES: usize = 100;

/// The id of a fold, such as `m12`.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub(crate) struct FoldId(u64);

impl FromStr for FoldId {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let text = text.trim();
        let id = text.strip_prefix("[more=").and_then(|rest| rest.strip_suffix(']')).unwrap_or(text);
        let digits = id.strip_prefix('m').filter(|digits| digits.bytes().all(|byte| byte.is_ascii_digit()));
        digits.and_then(|digits| digits.parse().ok()).map(Self).ok_or(())
    }
}

impl fmt::Display for FoldId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "m{}", self.0)
    }
}

impl FoldId {
    pub(super) fn stale(self) -> Error {
        Error::Refused(format!(
            "The fold {self} is stale: it is not of this tab, or what it held has left the page. Take a new snapshot."
        ))
    }
}

/// Numbers a session's folds, so that an id is never reused in another tab or after a restart of the browser.
#[derive(Clone, Default)]
pub(crate) struct FoldCount(Arc<AtomicU64>);

/// The rows of a sheet that a fold stands for.
#[derive(Clone)]
pub(super) struct FoldedRows {
    pub sheet: Arc<Sheet>,
    pub range: Range<usize>,
    /// The page that the sheet was made of.
    pub page: Weak<Node>,
    /// True if this fold was listed inside another fold that the agent opened.
    pub is_inner: bool,
}

#[derive(Clone)]
pub(super) enum Fold {
    Lines(FoldedRows),
    Passage(Passage),
}

#[derive(Default)]
pub(super) struct Folds {
    by_id: BTreeMap<FoldId, Fold>,
}

impl Folds {
    pub fn clear(&mut self) {
        self.by_id.clear();
    }

    pub fn get(&self, id: FoldId) -> Result<Fold> {
        self.by_id.get(&id).cloned().ok_or_else(|| id.stale())
    }

    pub fn add(&mut self, fold: Fold, count: &FoldCount) -> FoldId {
        let is_same = |known: &Fold| match (known, &fold) {
            (Fold::Lines(a), Fold::Lines(b)) => {
                Arc::ptr_eq(&a.sheet, &b.sheet) && a.range == b.range && a.is_inner == b.is_inner
            }
            _ => false,
        };
        if let Some((id, _)) = self.by_id.iter().find(|(_, known)| is_same(known)) {
            return *id;
        }
        let id = FoldId(count.0.fetch_add(1, Ordering::Relaxed) + 1);
        self.by_id.insert(id, fold);
        id
    }

    /// Forgets the oldest folds until the limits are met. The folds of the newest sheet are kept.
    pub fn trim(&mut self) {
        let mut sheets = HashMap::new();
        let mut rows = 0;
        let mut passages = 0;
        let first_unheld = self.by_id.iter().rev().enumerate().find(|(count, (_, fold))| {
            match fold {
                Fold::Lines(FoldedRows { sheet, .. }) if sheets.insert(Arc::as_ptr(sheet), ()).is_none() => {
                    rows += sheet.rows.len()
                }
                Fold::Lines(_) => {}
                Fold::Passage(_) => passages += 1,
            }
            let is_over = |(most_sheets, most_rows)| sheets.len() > most_sheets && rows > most_rows;
            *count >= MOST_FOLDS
                || is_over((1, MOST_ROWS_HELD))
                || is_over(LARGE_SHEETS_HELD)
                || passages > MOST_PASSAGES
        });
        if let Some(newest_dropped) = first_unheld.map(|(_, (id, _))| *id) {
            self.by_id.retain(|id, _| *id > newest_dropped);
        }
    }
}

impl FoldedRows {
    /// Finds these rows on the page as it is `now`. The flag is true if lines have been added, removed or moved.
    pub fn carried_over(&self, now: &Arc<Sheet>, page: &Arc<Node>) -> Option<(Self, bool)> {
        let mut indexes: HashMap<Key, usize> = HashMap::new();
        for (index, row) in now.rows.iter().enumerate() {
            indexes.entry(row.node.key).or_insert(index);
        }
        let (sheet, range) = match self.sheet.kind {
            SheetKind::Whole => (now.clone(), self.range_in(now, &indexes)?),
            _ => self.refreshed(now, &indexes)?,
        };
        let keys = |sheet: &Sheet, range: &Range<usize>| {
            sheet.rows[range.clone()].iter().map(|row| row.node.key).collect::<Vec<_>>()
        };
        let differs = keys(&self.sheet, &self.range) != keys(&sheet, &range);
        Some((Self { sheet, range, page: Arc::downgrade(page), is_inner: self.is_inner }, differs))
    }

    /// The new range between the rows' old neighbours, so that lines added at either end are included.
    fn range_in(&self, now: &Sheet, indexes: &HashMap<Key, usize>) -> Option<Range<usize>> {
        let old = &self.sheet;
        let moved = |index: usize| {
            let row = old.rows.get(index)?;
            let offset = row.parent.filter(|_| old.is_part(index)).map_or(0, |line| index - line);
            Some(indexes.get(&row.node.key)? + offset)
                .filter(|index| now.rows.get(*index).is_some_and(|it| it.node.key == row.node.key))
        };
        let Range { start, end } = self.range;
        let after_previous =
            start.checked_sub(1).map_or(old.rows.len().eq(&end).then_some(0), |before| Some(moved(before)? + 1));
        let new_start = after_previous.or_else(|| moved(start))?;
        let holder_end = || {
            old.rows[start]
                .parent
                .filter(|parent| old.rows[*parent].end == end)
                .and_then(moved)
                .map(|it| now.rows[it].end)
        };
        let page_end = (start == 0 && end == old.rows.len()).then_some(now.rows.len());
        let new_end = holder_end().or_else(|| moved(end)).or(page_end).or_else(|| Some(moved(end - 1)? + 1))?;
        (new_start < new_end).then_some(new_start..new_end)
    }

    /// The lines of a diff or a search that are still there, as they now read.
    fn refreshed(&self, now: &Sheet, indexes: &HashMap<Key, usize>) -> Option<(Arc<Sheet>, Range<usize>)> {
        let mut sheet = Sheet::new(self.sheet.kind);
        let mut copies = HashMap::new();
        for index in self.range.clone().filter(|index| !self.sheet.is_part(*index)) {
            let row = &self.sheet.rows[index];
            let parent = row.parent.and_then(|parent| copies.get(&parent).copied());
            if row.sign == Sign::Removed || row.sign == Sign::Context && self.sheet.kind == SheetKind::Changes {
                copies.insert(index, sheet.push(&row.node, row.sign, parent, Some(row.text().to_owned())));
            } else if let Some(node) = indexes.get(&row.node.key).map(|index| &now.rows[*index].node) {
                let copy = sheet.push(node, row.sign, parent, None);
                node.parts.iter().for_each(|part| _ = sheet.push(part, row.sign, Some(copy), None));
                copies.insert(index, copy);
            }
        }
        let range = sheet.all();
        (!range.is_empty()).then(|| (Arc::new(sheet), range))
    }
}

//! What an opened fold shows: its first lines, and folds for the rest, few enough that every line is soon reached.
//!
//! The rest is cut into pages that each fit a view. A view's fold holds groups of pages, and each of those holds pages,
//! so that no line is more than three folds away until a page has more groups than a view has room for.

use std::ops::Range;

use super::{
    layout::{Entry, FOLD_COST, cost_of},
    sheet::{DEEPEST_INDENT, Sheet},
};

/// With no more pages than this, a view's fold has no need of groups.
const FEW_PAGES: usize = 6;

/// The lines that say where a range is: its ancestors, and the headers of its table.
fn context(sheet: &Sheet, start: usize, room: usize) -> Vec<Entry> {
    let mut rows: Vec<usize> = sheet.ancestors(start).take(DEEPEST_INDENT).collect();
    rows.reverse();
    let mut whole: Vec<usize> = rows.iter().copied().chain(sheet.header_of(start)).collect();
    whole.sort_unstable();
    let whole: Vec<Entry> = whole.into_iter().map(Entry::Line).collect();
    if cost_of(sheet, &whole) <= room / 4 {
        whole
    } else {
        rows.last().copied().map(Entry::Holder).into_iter().collect()
    }
}

/// The longest start of `range` that fits, with its context.
fn first_page(sheet: &Sheet, range: &Range<usize>, room: usize, reserved: usize) -> Range<usize> {
    let left = room.saturating_sub(reserved + cost_of(sheet, &context(sheet, range.start, room)));
    let fitting = range.clone().take_while(|last| sheet.cost(&(range.start..last + 1)) <= left).count();
    range.start..range.start + fitting
}

fn pages(sheet: &Sheet, mut range: Range<usize>, room: usize) -> Vec<Range<usize>> {
    let mut pages = Vec::new();
    while !range.is_empty() {
        let end = first_page(sheet, &range, room, 0).end.max(range.start + 1);
        pages.push(range.start..end);
        range.start = end;
    }
    pages
}

/// The entries of an opened fold. `is_inner` is true if the fold was itself listed in an opened fold.
pub(super) fn open(sheet: &Sheet, range: Range<usize>, is_inner: bool, room: usize) -> Vec<Entry> {
    let mut entries = context(sheet, range.start, room);
    let count = pages(sheet, range.clone(), room).len();
    if count == 1 {
        entries.extend(range.map(Entry::Line));
        return entries;
    }
    let most_folds = ((room - cost_of(sheet, &entries)) / FOLD_COST).max(2);
    let has_groups = count > if is_inner { most_folds } else { FEW_PAGES.min(most_folds) };
    let group = if has_groups { (count.isqrt() + 1).max(count.div_ceil(most_folds)) } else { 1 };
    let shown = first_page(sheet, &range, room, count.div_ceil(group) * FOLD_COST);
    let rest = pages(sheet, shown.end..range.end, room);
    entries.extend(shown.map(Entry::Line));
    let group = group.max(rest.len().div_ceil(count.div_ceil(group)));
    for pages in rest.chunks(group) {
        let range = pages[0].start..pages[pages.len() - 1].end;
        let fold = [Entry::Fold(range.clone())];
        // Rows that take less room than their fold are shown.
        if sheet.cost(&range) <= cost_of(sheet, &fold) {
            entries.extend(range.map(Entry::Line))
        } else {
            entries.extend(fold)
        }
    }
    entries
}

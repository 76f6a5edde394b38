//! Chooses which rows of a sheet are shown, folds the others, and prints the result.

use std::{collections::BTreeSet, ops::Range};

use super::{
    cost::cost,
    node::Mark,
    sheet::{DEEPEST_INDENT, SUMMARY_COST, Sheet, SheetKind, Sign},
    wording::excerpt,
};

/// What a fold's line takes besides its summary: the dash, the id, and the line break.
const FOLD_EXTRA: usize = 26;
/// The most that a fold's line can cost.
pub(super) const FOLD_COST: usize = SUMMARY_COST + FOLD_EXTRA + 2 * DEEPEST_INDENT;
/// No line costs less.
const LEAST_ROW_COST: usize = 12;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Entry {
    Line(usize),
    /// A line that is only there to hold others, with nothing but its role.
    Holder(usize),
    Fold(Range<usize>),
    /// A fold of the lines of a menu that the agent has seen.
    Known(Range<usize>),
    /// A fold at the top level, with our words in place of a summary.
    Named(Range<usize>, &'static str),
}

/// Rows chosen for a view, with all of their ancestors.
#[derive(Clone)]
pub(super) struct Selection<'a> {
    sheet: &'a Sheet,
    range: Range<usize>,
    chosen: BTreeSet<usize>,
    /// The content of the menus that take one line.
    known: Vec<Range<usize>>,
}

impl<'a> Selection<'a> {
    /// An empty selection from `range`, which must consist of whole sibling trees.
    pub fn new(sheet: &'a Sheet, range: Range<usize>) -> Self {
        Self { sheet, range, chosen: BTreeSet::new(), known: Vec::new() }
    }

    /// Gives one line to each of these menus, unless a row of it has been chosen. No further row of them can be.
    pub fn fold_known(&mut self, menus: &[usize]) {
        for &menu in menus {
            let content = menu + 1..self.sheet.rows[menu].end;
            if self.range.contains(&menu) && self.chosen.range(content.clone()).next().is_none() {
                self.add(menu);
                self.known.push(content);
            }
        }
    }

    pub fn has(&self, index: usize) -> bool {
        self.chosen.contains(&index)
    }

    fn add(&mut self, index: usize) {
        for shown in [index].into_iter().chain(self.sheet.header_of(index)) {
            let lineage = [shown].into_iter().chain(self.sheet.ancestors(shown));
            self.chosen.extend(lineage.take_while(|row| self.range.contains(row)));
        }
    }

    /// Adds rows from the start of `wanted` for as long as the whole selection fits in `room`.
    pub fn spend(&mut self, wanted: impl Iterator<Item = usize>, room: usize) {
        let is_open = |index: &usize| {
            self.range.contains(index)
                && !self.chosen.contains(index)
                && !self.known.iter().any(|it| it.contains(index))
        };
        let mut spent = 0;
        let could_fit = |index: &usize| {
            spent += self.sheet.rows[*index].cost().max(LEAST_ROW_COST);
            spent <= room
        };
        let wanted: Vec<usize> = wanted.filter(is_open).take_while(could_fit).collect();
        let with_first = |count: usize| {
            let mut more = self.clone();
            wanted[..count].iter().for_each(|index| more.add(*index));
            more
        };
        let counts: Vec<usize> = (1..=wanted.len()).collect();
        let count = counts.partition_point(|count| cost_of(self.sheet, &with_first(*count).entries()) <= room);
        *self = with_first(count);
    }

    /// The chosen rows, with a fold for each run of others under one parent.
    pub fn entries(&self) -> Vec<Entry> {
        let mut entries = Vec::new();
        let mut start = self.range.start;
        for next in self.chosen.iter().copied().chain([self.range.end]) {
            while start < next {
                let end = self.sheet.rows[start].parent.map_or(next, |parent| self.sheet.rows[parent].end.min(next));
                let fold = Entry::Fold(start..end);
                // Rows that cost little more than their fold would are shown instead.
                let own = self.sheet.cost(&(start..end));
                if self.known.contains(&(start..end)) {
                    entries.push(Entry::Known(start..end));
                } else if own < 2 * FOLD_COST && own * 2 <= 3 * cost_of(self.sheet, std::slice::from_ref(&fold)) {
                    entries.extend((start..end).map(Entry::Line));
                } else {
                    entries.push(fold);
                }
                start = end;
            }
            entries.extend((next < self.range.end).then_some(Entry::Line(next)));
            start = next + 1;
        }
        entries
    }
}

pub(super) fn cost_of(sheet: &Sheet, entries: &[Entry]) -> usize {
    let each = entries.iter().map(|entry| match entry {
        Entry::Line(index) => sheet.rows[*index].cost(),
        Entry::Holder(index) => sheet.rows[*index].indent() + sheet.rows[*index].node.head.role.len() + LEAST_ROW_COST,
        Entry::Fold(range) => sheet.rows[range.start].indent() + cost(&sheet.summary(range)) + FOLD_EXTRA,
        Entry::Known(range) => cost(&known_summary(sheet, range)) + FOLD_EXTRA,
        Entry::Named(_, words) => cost(words) + FOLD_EXTRA,
    });
    each.sum()
}

/// Prints entries. `name_fold` gives each fold its id.
pub(super) fn print(sheet: &Sheet, entries: &[Entry], mut name_fold: impl FnMut(&Entry) -> String) -> String {
    let first_row = |entry: &Entry| match entry {
        Entry::Line(index) | Entry::Holder(index) => Some(*index),
        Entry::Fold(range) | Entry::Known(range) => Some(range.start),
        Entry::Named(..) => None,
    };
    // A line is indented by the number of its ancestors that are printed.
    let mut open: Vec<usize> = Vec::new();
    let mut lines: Vec<String> = Vec::new();
    let mut last_holder = None;
    for (at, entry) in entries.iter().enumerate() {
        let index = first_row(entry);
        open.retain(|holder| index.is_some_and(|index| *holder < index && index < sheet.rows[*holder].end));
        let is_first_child = last_holder.is_some() && open.last() == last_holder.as_ref();
        let text = match entry {
            Entry::Line(index) => sheet.rows[*index].text().to_owned(),
            Entry::Holder(index) => sheet.rows[*index].node.head.role.clone(),
            Entry::Fold(range) => format!("{} [more={}]", sheet.summary(range), name_fold(entry)),
            Entry::Known(range) => format!("{} [more={}]", known_summary(sheet, range), name_fold(entry)),
            Entry::Named(_, words) => format!("{words} [more={}]", name_fold(entry)),
        };
        if let Some((line, holder)) = lines.last_mut().zip(last_holder.filter(|_| is_first_child)) {
            // In a diff, lines that are gone may stand under a block of text.
            line.extend((!line.contains('\n')).then_some(':'));
            let is_only =
                entries.get(at + 1).and_then(first_row).is_none_or(|next| !sheet.tree(holder).contains(&next));
            if is_only && matches!(entry, Entry::Fold(_) | Entry::Known(_)) {
                line.extend([" ", &text]);
                last_holder = None;
                continue;
            }
        }
        let indent = "  ".repeat(open.len().min(DEEPEST_INDENT));
        let start = match (sheet.kind, entry, index.map(|index| sheet.rows[index].sign)) {
            (SheetKind::Changes, Entry::Line(_), Some(Sign::Added)) => format!("+ {indent}"),
            (SheetKind::Changes, Entry::Line(_), Some(Sign::Removed)) => format!("- {indent}"),
            (SheetKind::Changes, Entry::Line(_), Some(Sign::Changed)) => format!("~ {indent}"),
            (SheetKind::Changes, Entry::Fold(range), _) => format!("{} {indent}", sign_of_fold(sheet, range)),
            (SheetKind::Changes, ..) => format!("  {indent}"),
            _ => format!("{indent}- "),
        };
        let lead = if sheet.kind == SheetKind::Changes { &start[..1] } else { " " };
        lines.push(start.clone() + &text.replace('\n', &format!("\n{lead}{indent}   ")));
        last_holder = index.filter(|_| !matches!(entry, Entry::Fold(_) | Entry::Known(_)));
        open.extend(last_holder);
    }
    lines.join("\n")
}

/// The words for a menu that the agent has seen. Only its current item may be another one by now.
fn known_summary(sheet: &Sheet, range: &Range<usize>) -> String {
    let mut heads = sheet.rows[range.clone()].iter().flat_map(|row| row.node.head.controls().chain([&row.node.head]));
    let current = heads.find(|head| head.marks.iter().any(Mark::is_current));
    current.map_or("as before".into(), |head| format!("as before, at \"{}\"", excerpt(&head.words(), 30)))
}

fn sign_of_fold(sheet: &Sheet, range: &Range<usize>) -> char {
    let mut signs = sheet.rows[range.clone()].iter().map(|row| row.sign).filter(|sign| *sign != Sign::Context);
    match signs.next().filter(|first| signs.all(|sign| sign == *first)) {
        Some(Sign::Added) => '+',
        Some(Sign::Removed) => '-',
        _ => '~',
    }
}

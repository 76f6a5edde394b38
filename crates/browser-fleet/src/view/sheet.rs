//! Lines in the order in which they are printed, so that any stretch of them is a range with a known cost.

use std::{ops::Range, sync::Arc};

use super::{
    node::Node,
    wording::{self, excerpt},
};

/// Deeper lines are indented no further.
pub(super) const DEEPEST_INDENT: usize = 10;
/// What a fold's summary may cost at most.
pub(super) const SUMMARY_COST: usize = 100;
const SAMPLE_COST: usize = 30;

/// How a line of a diff has changed.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(super) enum Sign {
    Context,
    Added,
    Removed,
    Changed,
}

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(super) enum SheetKind {
    /// Every line of a page or an element.
    Whole,
    /// The lines that a search found, under their ancestors.
    Matches,
    Changes,
}

pub(super) struct Row {
    pub node: Arc<Node>,
    pub sign: Sign,
    pub depth: usize,
    pub parent: Option<usize>,
    /// The index after this row's last descendant.
    pub end: usize,
    pub is_leaf: bool,
    /// The text to print instead of the node's own.
    text: Option<String>,
    before: Tally,
}

/// Running totals over all rows before a given row.
#[derive(Clone, Copy, Default)]
struct Tally {
    cost: usize,
    leaves: u32,
    headings: u32,
    by_noun: [u32; NOUNS.len()],
}

/// The roles by which a fold counts what it holds.
const NOUNS: [(&str, &str); 5] =
    [("row", "rows"), ("link", "links"), ("button", "buttons"), ("option", "options"), ("listitem", "items")];

pub(super) struct Sheet {
    pub kind: SheetKind,
    pub rows: Vec<Row>,
    all: Tally,
}

impl Row {
    pub fn text(&self) -> &str {
        self.text.as_deref().unwrap_or(&self.node.text)
    }

    pub fn indent(&self) -> usize {
        2 * self.depth.min(DEEPEST_INDENT)
    }

    pub fn cost(&self) -> usize {
        let own = self.text.as_deref().map_or(self.node.cost, wording::line_cost);
        let further_lines =
            if self.node.head.unwrapped().is_preformatted { self.text().matches('\n').count() } else { 0 };
        own + self.indent() + further_lines * (self.indent() + 4)
    }
}

impl Sheet {
    pub fn new(kind: SheetKind) -> Self {
        Self { kind, rows: Vec::new(), all: Tally::default() }
    }

    /// All lines under `root`.
    pub fn whole(root: &Node, focus: Option<&str>) -> Self {
        let mut sheet = Self::new(SheetKind::Whole);
        root.inner().for_each(|node| sheet.push_tree(node, Sign::Context, None, focus));
        sheet
    }

    /// Adds a row under `parent`, which is the last row or one of its ancestors.
    pub fn push(&mut self, node: &Arc<Node>, sign: Sign, parent: Option<usize>, text: Option<String>) -> usize {
        let index = self.rows.len();
        let depth = parent.map_or(0, |parent| self.rows[parent].depth + 1);
        let is_leaf = node.children.is_empty();
        // A diff or a search lasts as long as its folds, and must not keep all of the page that it was made of.
        let is_shared = is_leaf || self.kind == SheetKind::Whole || node.head.first_number.is_some();
        let held = if is_shared { node.clone() } else { node.with_children(Vec::new()) };
        let row = Row { node: held, sign, depth, parent, end: index + 1, is_leaf, text, before: self.all };
        let role = &node.head.unwrapped().role;
        self.all.cost += row.cost();
        self.all.leaves += u32::from(node.children.is_empty() && node.parts.is_empty());
        self.all.headings += u32::from(role == "heading");
        if let Some(noun) = NOUNS.iter().position(|(counted, _)| counted == role) {
            self.all.by_noun[noun] += 1;
        }
        self.rows.push(row);
        let mut above = parent;
        while let Some(ancestor) = above {
            self.rows[ancestor].end = index + 1;
            above = self.rows[ancestor].parent;
        }
        index
    }

    /// Adds a line, with `[active]` if it has the focus.
    pub fn push_line(&mut self, node: &Arc<Node>, sign: Sign, parent: Option<usize>, focus: Option<&str>) -> usize {
        let text = focus.filter(|focus| node.head.has_ref(focus)).map(|focus| wording::with_focus(&node.text, focus));
        self.push(node, sign, parent, text)
    }

    pub fn push_tree(&mut self, node: &Arc<Node>, sign: Sign, parent: Option<usize>, focus: Option<&str>) {
        let index = self.push_line(node, sign, parent, focus);
        node.inner().for_each(|inner| self.push_tree(inner, sign, Some(index), focus));
    }

    pub fn all(&self) -> Range<usize> {
        0..self.rows.len()
    }

    fn before(&self, index: usize) -> &Tally {
        self.rows.get(index).map_or(&self.all, |row| &row.before)
    }

    pub fn cost(&self, range: &Range<usize>) -> usize {
        self.before(range.end).cost - self.before(range.start).cost
    }

    /// The indices of a row and its descendants.
    pub fn tree(&self, index: usize) -> Range<usize> {
        index..self.rows[index].end
    }

    /// The indexes of a row's ancestors, innermost first.
    pub fn ancestors(&self, index: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.rows[index].parent, |index| self.rows[*index].parent)
    }

    /// Whether the row is a piece of a long line.
    pub fn is_part(&self, index: usize) -> bool {
        self.rows[index].parent.is_some_and(|parent| self.rows[parent].node.key == self.rows[index].node.key)
    }

    /// The row of column headers that a table's row stands under.
    pub fn header_of(&self, index: usize) -> Option<usize> {
        let table =
            self.ancestors(index).find(|above| self.rows[*above].node.head.is_one_of(&["table", "grid", "treegrid"]));
        let first_rows = table.filter(|_| self.rows[index].node.head.role == "row")? + 1..index;
        first_rows.take(3).find(|row| self.rows[*row].node.head.is_header_row)
    }

    /// The rows whose line has one of these roles.
    pub fn with_role<'a>(&'a self, roles: &'a [&str]) -> impl Iterator<Item = usize> + 'a {
        self.all().filter(|index| self.rows[*index].node.head.is_one_of(roles))
    }

    /// The text of a fold for a range, such as `12 rows, "Apple" to "Plum"`.
    pub fn summary(&self, range: &Range<usize>) -> String {
        let start = self.before(range.start);
        let end = self.before(range.end);
        let leaves = (end.leaves - start.leaves).max(1);
        let counts = NOUNS.iter().enumerate().map(|(at, (_, noun))| (end.by_noun[at] - start.by_noun[at], *noun));
        let (count, noun) = counts.max().filter(|(count, _)| count * 4 >= leaves * 3).unwrap_or((leaves, "lines"));
        let amount = format!("{count} {}", if count == 1 { noun.trim_end_matches('s') } else { noun });

        let sample = |index: usize| {
            let head = &self.rows[index].node.head;
            let link = head.controls().find(|control| control.role == "link").filter(|_| head.role == "row");
            Some(excerpt(&link.unwrap_or(head).words(), SAMPLE_COST)).filter(|words| !words.is_empty())
        };
        let nth_heading = |count| self.rows.partition_point(|row| row.before.headings < count) - 1;
        let (first, last) = if end.headings > start.headings {
            (sample(nth_heading(start.headings + 1)), sample(nth_heading(end.headings)))
        } else {
            let last = range.clone().rev().take(5).find_map(sample).filter(|_| noun != "lines");
            (range.clone().take(5).find_map(sample), last)
        };
        match (first, last) {
            (Some(first), Some(last)) if first != last => format!("{amount}, \"{first}\" to \"{last}\""),
            (Some(first), _) => format!("{amount}, \"{first}\""),
            _ => amount,
        }
    }
}

//! What changed between two states of a page, as a sheet. Its cost follows the change, since equal trees are shared.

use std::{
    collections::HashSet,
    hash::Hash,
    iter::successors,
    ops::Range,
    sync::Arc,
    time::{Duration, Instant},
};

use browser_driver::Aspect;
use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

use super::{
    moves,
    node::{Key, Node},
    sheet::{Sheet, SheetKind, Sign},
    wording,
};

/// After this long the search for the shortest diff settles for a longer one.
const SEARCH_LIMIT: Duration = Duration::from_millis(200);
/// If more consecutive lines than this are removed, only the first few and the last are named.
const MOST_REMOVED: usize = 4;
/// Among lines of these roles, the order matters.
const ORDERED_ROLES: &[&str] = &["article", "listitem", "option", "row", "tab", "treeitem"];
/// When ordered lines change in several places, as in sorting, unchanged runs of up to this length are shown too.
const MOST_KEPT: usize = 3;
/// A diff names at most this many lines that are only drawn differently.
const MOST_RESTYLED: usize = 3;
/// Longer runs of added or removed lines are not searched for items that have moved.
const LONGEST_MOVED_RUN: usize = 4;
/// A longer line is named in short where only its look has changed.
const LONGEST_RESTYLED: usize = 120;
/// A line with one of these roles tells where a change is, even if it has no name.
const LOCATING_ROLES: &[&str] =
    &["alert", "alertdialog", "dialog", "grid", "iframe", "listbox", "menu", "status", "table"];

type Nodes<'a> = &'a [Arc<Node>];

enum Change<'a> {
    Added(Nodes<'a>),
    Removed(Nodes<'a>),
    /// An unchanged line that an addition follows, or that shows the new order.
    Kept(&'a Arc<Node>),
    /// A line with changes under it.
    Within(&'a Arc<Node>, Sign, Vec<Change<'a>>),
}

/// `focus` is the ref that has the focus. With `focus_is_news`, its line is included even if it has not changed.
pub(super) fn between(old: &Node, new: &Arc<Node>, focus: Option<&str>, focus_is_news: bool) -> Sheet {
    let comparison = Comparison { deadline: Instant::now() + SEARCH_LIMIT };
    let mut sheet = Sheet::new(SheetKind::Changes);
    let changes = comparison.siblings(&old.children, &new.children);
    write(&mut sheet, &changes, None, focus);
    let (removed, added) = small_runs(&changes);
    for remark in moves::remarks(old, new, &removed, &added) {
        sheet.push(&remark, Sign::Context, None, None);
    }
    if let Some(focus) = focus.filter(|_| focus_is_news)
        && !sheet.rows.iter().any(|row| row.sign != Sign::Context && row.node.head.has_ref(focus))
        && let Some(focused) = holder_of(new, focus)
    {
        sheet.push_line(focused, Sign::Changed, None, Some(focus));
    }
    sheet
}

/// False if two trees read the same, as after a redraw that has changed nothing.
pub(super) fn differ(old: &Arc<Node>, new: &Arc<Node>) -> bool {
    let are_alike = || old.text == new.text && old.total == new.total && old.inner().count() == new.inner().count();
    !Arc::ptr_eq(old, new) && (!are_alike() || old.inner().zip(new.inner()).any(|(old, new)| differ(old, new)))
}

/// The sheet for a page whose lines are as they were, and which is drawn differently.
pub(super) fn restyled(root: &Arc<Node>, restyled: &[(Option<Key>, Aspect)]) -> Sheet {
    let mut sheet = Sheet::new(SheetKind::Changes);
    let mut told = HashSet::new();
    for (key, aspect) in restyled.iter().filter(|(key, _)| told.insert(*key)).take(MOST_RESTYLED) {
        let node = key.and_then(|key| line_with_key(root, key));
        let subject = match node {
            Some(node) if node.cost <= LONGEST_RESTYLED && !node.text.contains('\n') => node.text.clone(),
            Some(node) => in_short(node),
            None => "the page".to_owned(),
        };
        let what = match aspect {
            Aspect::Look => "looks different",
            Aspect::Place => "moved or resized",
            Aspect::Picture => "shows another picture",
            Aspect::Selection => "other text is selected",
            Aspect::Scroll => "scrolled",
        };
        sheet.push(&Node::remark(key.unwrap_or(root.key), format!("{subject} ({what})")), Sign::Changed, None, None);
    }
    sheet
}

fn line_with_key(node: &Arc<Node>, key: Key) -> Option<&Arc<Node>> {
    if node.key == key { Some(node) } else { node.children.iter().find_map(|child| line_with_key(child, key)) }
}

/// The lines that are removed, and those that are added, a few at a time.
fn small_runs<'a>(changes: &[Change<'a>]) -> (Vec<&'a Arc<Node>>, Vec<&'a Arc<Node>>) {
    let (mut removed, mut added) = (Vec::new(), Vec::new());
    let mut pending = Vec::from_iter(changes);
    while let Some(change) = pending.pop() {
        match change {
            Change::Within(.., inner) => pending.extend(inner),
            Change::Removed(nodes) if nodes.len() <= LONGEST_MOVED_RUN => removed.extend(*nodes),
            Change::Added(nodes) if nodes.len() <= LONGEST_MOVED_RUN => added.extend(*nodes),
            _ => {}
        }
    }
    (removed, added)
}

fn holder_of<'a>(node: &'a Arc<Node>, reference: &str) -> Option<&'a Arc<Node>> {
    let inner = || node.children.iter().find_map(|child| holder_of(child, reference));
    if node.head.has_ref(reference) { Some(node) } else { inner() }
}

struct Comparison {
    deadline: Instant,
}

impl Comparison {
    /// Splits two lists into runs. Each run has a flag for whether its items are equal, and its range in each list.
    fn align<T: Hash + Ord>(&self, old: &[T], new: &[T]) -> Vec<(bool, Range<usize>, Range<usize>)> {
        let edits = capture_diff_slices_deadline(Algorithm::Myers, old, new, Some(self.deadline));
        let lengths =
            edits.iter().map(|edit| (edit.tag() == DiffTag::Equal, edit.old_range().len(), edit.new_range().len()));
        let mut runs: Vec<(bool, Range<usize>, Range<usize>)> = Vec::new();
        for (is_equal, old_length, new_length) in lengths {
            let (old, new) = runs.last().map_or((0, 0), |(_, old, new)| (old.end, new.end));
            match runs.last_mut().filter(|(was_equal, ..)| *was_equal == is_equal) {
                Some((_, old, new)) => {
                    old.end += old_length;
                    new.end += new_length;
                }
                None => runs.push((is_equal, old..old + old_length, new..new + new_length)),
            }
        }
        runs
    }

    /// Compares two lists of siblings. Lines are paired by their element, or failing that by their text.
    fn siblings<'a>(&self, old: Nodes<'a>, new: Nodes<'a>) -> Vec<Change<'a>> {
        let is_shared = |(a, b): &(&Arc<Node>, &Arc<Node>)| Arc::ptr_eq(a, b);
        let start = old.iter().zip(new).take_while(is_shared).count();
        let end = old[start..].iter().rev().zip(new[start..].iter().rev()).take_while(is_shared).count();
        // Keep the line before the first difference, which may show where an addition is.
        let start = start.saturating_sub(1);
        let old = &old[start..old.len() - end];
        let new = &new[start..new.len() - end];

        let keys = |nodes: Nodes<'_>| nodes.iter().map(|node| node.key).collect::<Vec<_>>();
        let mut changes = Vec::new();
        let runs = self.align(&keys(old), &keys(new));
        let is_reordered = runs.iter().filter(|(is_equal, ..)| !is_equal).count() > 1;
        for (is_equal, gone, come) in runs {
            if is_equal {
                let shows_order = is_reordered && come.len() <= MOST_KEPT;
                let kept = |node: &'a Arc<Node>| {
                    (shows_order && node.head.is_one_of(ORDERED_ROLES)).then_some(Change::Kept(node))
                };
                let pairs = old[gone].iter().zip(&new[come]);
                changes.extend(pairs.filter_map(|(old, new)| self.pair(old, new).or_else(|| kept(new))));
                continue;
            }
            let neighbour = come.start.checked_sub(1).map(|before| &new[before]);
            let replaced = self.replaced(&old[gone], &new[come]);
            let is_told = |node| matches!(changes.last(), Some(Change::Within(last, ..) | Change::Kept(last)) if Arc::ptr_eq(last, node));
            if let Some(neighbour) = neighbour.filter(|node| !is_told(node) && locates_addition(node, &replaced)) {
                changes.push(Change::Kept(neighbour));
            }
            changes.extend(replaced);
        }
        changes
    }

    fn pair<'a>(&self, old: &'a Arc<Node>, new: &'a Arc<Node>) -> Option<Change<'a>> {
        if Arc::ptr_eq(old, new) {
            return None;
        }
        let mut inner = self.alike(&old.parts, &new.parts);
        inner.extend(self.siblings(&old.children, &new.children));
        let sign = if old.text == new.text { Sign::Context } else { Sign::Changed };
        (sign == Sign::Changed || !inner.is_empty()).then_some(Change::Within(new, sign, inner))
    }

    /// Compares lines of different elements. If only a wrapper was added or removed, its content counts as unchanged.
    fn replaced<'a>(&self, old: Nodes<'a>, new: Nodes<'a>) -> Vec<Change<'a>> {
        let wraps = |wrapper: &Node, others: Nodes<'_>| {
            let keys: HashSet<_> = others.iter().map(|node| node.key).collect();
            wrapper.children.iter().any(|child| keys.contains(&child.key))
        };
        match (old, new) {
            (_, [wrapper]) if wraps(wrapper, old) => {
                vec![Change::Within(wrapper, Sign::Added, self.siblings(old, &wrapper.children))]
            }
            ([wrapper], _) if wraps(wrapper, new) => self.siblings(&wrapper.children, new),
            _ => self.alike(old, new),
        }
    }

    fn alike<'a>(&self, old: Nodes<'a>, new: Nodes<'a>) -> Vec<Change<'a>> {
        let texts = |nodes: Nodes<'a>| nodes.iter().map(|node| node.text.as_str()).collect::<Vec<_>>();
        let mut changes = Vec::new();
        for (is_equal, gone, come) in self.align(&texts(old), &texts(new)) {
            let gone = &old[gone];
            let come = &new[come];
            if is_equal {
                changes.extend(gone.iter().zip(come).filter_map(|(old, new)| self.pair(old, new)));
            } else {
                changes.extend((!gone.is_empty()).then_some(Change::Removed(gone)));
                changes.extend((!come.is_empty()).then_some(Change::Added(come)));
            }
        }
        changes
    }
}

/// True if `neighbour` shows where an addition is, as a row does for the next row, or a field for its error message.
fn locates_addition(neighbour: &Node, changes: &[Change<'_>]) -> bool {
    let Some(first) =
        changes.iter().find_map(|change| if let Change::Added(nodes) = change { nodes.first() } else { None })
    else {
        return false;
    };
    let is_text = first.head.is_bare() && first.children.is_empty() && first.head.controls().next().is_none();
    let is_field = neighbour.head.is_one_of(&["checkbox", "combobox", "radio", "searchbox", "spinbutton", "textbox"]);
    is_text && is_field || neighbour.head.role == first.head.role && first.head.is_one_of(ORDERED_ROLES)
}

/// True if an unchanged ancestor is worth showing above its changes. It is left out if a nearer one locates them all.
fn is_needed(node: &Node, inner: &[Change<'_>]) -> bool {
    let has_nearer = |change: &Change<'_>| matches!(change, Change::Within(node, Sign::Context, inner) if !node.head.name.is_empty() || is_needed(node, inner) && node.head.role != "generic");
    let says_where = !node.head.name.is_empty() || !node.parts.is_empty() || node.head.is_one_of(LOCATING_ROLES);
    says_where && (node.head.is_one_of(&["alertdialog", "dialog", "iframe"]) || !inner.iter().all(has_nearer))
}

fn write(sheet: &mut Sheet, changes: &[Change<'_>], parent: Option<usize>, focus: Option<&str>) {
    for change in changes {
        match change {
            Change::Added(nodes) => nodes.iter().for_each(|node| sheet.push_tree(node, Sign::Added, parent, focus)),
            Change::Removed(nodes) => write_removed(sheet, nodes, parent),
            Change::Kept(node) => _ = sheet.push(node, Sign::Context, parent, Some(in_short(node))),
            Change::Within(node, Sign::Context, inner) if !is_needed(node, inner) => write(sheet, inner, parent, focus),
            Change::Within(node, sign, inner) => {
                let index = sheet.push_line(node, *sign, parent, focus.filter(|_| *sign != Sign::Context));
                write(sheet, inner, Some(index), focus);
            }
        }
    }
}

fn write_removed(sheet: &mut Sheet, nodes: Nodes<'_>, parent: Option<usize>) {
    let named = if nodes.len() > MOST_REMOVED { MOST_REMOVED / 2 } else { nodes.len() };
    for node in &nodes[..named] {
        sheet.push(node, Sign::Removed, parent, Some(in_short(node)));
    }
    if let Some(last) = nodes[named..].last() {
        let text = format!("{} more, up to {}", nodes.len() - named, in_short(last));
        sheet.push(last, Sign::Removed, parent, Some(text));
    }
}

/// A short form, without refs, of a line that the agent has seen. A wrapper is described by its first text.
fn in_short(node: &Node) -> String {
    let first_words =
        successors(Some(node), |node| node.inner().next().map(|inner| &**inner)).map(|node| node.head.words());
    match first_words.enumerate().find(|(_, words)| !words.is_empty()) {
        Some((1.., words)) => format!("{}: {} …", node.head.role, wording::excerpt(&words, 50)),
        _ if node.children.is_empty() => wording::in_short(&node.head),
        _ => wording::in_short(&node.head) + " …",
    }
}

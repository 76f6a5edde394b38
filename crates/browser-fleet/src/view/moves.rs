//! Says where an item has landed that a diff removes in one place and adds in another.

use std::sync::Arc;

use super::{node::Node, wording::excerpt};

const LONGEST_NAME: usize = 40;
/// If more lines than this are added, the page has sorted or replaced them, and the diff shows their order.
const MOST_ADDED: usize = 8;
const MOST_MOVED: usize = 2;

/// A line for each item of `added` that is in `removed` too, and now has other neighbours or another title.
pub(super) fn remarks(old: &Node, new: &Node, removed: &[&Arc<Node>], added: &[&Arc<Node>]) -> Vec<Arc<Node>> {
    let moved = added.iter().filter(|_| added.len() <= MOST_ADDED).filter_map(|item| {
        let words = Some(first_words(item)).filter(|words| !words.is_empty())?;
        let is_like = |other: &Node| other.head.role == item.head.role && first_words(other) == words;
        let gone = removed.iter().find(|gone| gone.key == item.key || is_like(gone) && count(old, &is_like) == 1)?;
        let place = place_of(new, item).filter(|place| Some(place) != place_of(old, gone).as_ref())?;
        Some(Node::remark(item.key, format!("(\"{}\" is now {place})", excerpt(&words, LONGEST_NAME))))
    });
    Some(Vec::from_iter(moved)).filter(|moved| moved.len() <= MOST_MOVED).unwrap_or_default()
}

fn count(node: &Node, is_wanted: &impl Fn(&Node) -> bool) -> usize {
    node.children.iter().map(|child| usize::from(is_wanted(child)) + count(child, is_wanted)).sum()
}

/// The first words in a line or under it.
fn first_words(node: &Node) -> String {
    let own = node.head.words();
    if own.is_empty() {
        node.children.iter().map(|child| first_words(child)).find(|it| !it.is_empty()).unwrap_or(own)
    } else {
        own
    }
}

/// The ancestors of `item`, innermost first, each with the index of the child that leads to `item`.
fn path_to<'a>(node: &'a Node, item: &Arc<Node>) -> Option<Vec<(&'a Node, usize)>> {
    node.children.iter().enumerate().find_map(|(index, child)| {
        let mut path = if Arc::ptr_eq(child, item) { Vec::new() } else { path_to(child, item)? };
        path.push((node, index));
        Some(path)
    })
}

/// Where an item is, such as `after "Oars", under "Done"`.
fn place_of(root: &Node, item: &Arc<Node>) -> Option<String> {
    let path = path_to(root, item)?;
    let quoted = |node: &Node| format!("\"{}\"", excerpt(&first_words(node), LONGEST_NAME));
    let (parent, index) = path[0];
    let is_like = |other: &&Arc<Node>| other.head.role == item.head.role;
    let previous = index.checked_sub(1).map(|before| &parent.children[before]).filter(is_like);
    let next = parent.children.get(index + 1).filter(is_like);
    let neighbour = match (previous, next) {
        (Some(previous), _) => Some(format!("after {}", quoted(previous))),
        (None, Some(next)) => Some(format!("before {}", quoted(next))),
        (None, None) => None,
    };
    // A column's title is its name, or else the nearest heading or text before its items.
    let title = path.iter().find_map(|(holder, index)| {
        let is_title = |it: &&Arc<Node>| it.head.is_one_of(&["heading", "text"]) && it.head.role != item.head.role;
        let earlier = holder.children[..*index].iter().rfind(is_title).map(|title| &**title);
        if holder.head.name.is_empty() { earlier } else { Some(*holder) }
    });
    let words = Vec::from_iter(neighbour.into_iter().chain(title.map(|title| format!("under {}", quoted(title)))));
    (!words.is_empty()).then(|| words.join(", "))
}

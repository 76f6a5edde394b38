//! Finds whole lines by what a person reads in them, or by how a view words them.

use std::collections::{BTreeSet, HashMap};

use super::sheet::{Sheet, SheetKind, Sign};
use crate::error::Result;

/// How many lines after a match that has no control are shown with it, for the controls of a card.
const FOLLOWERS: usize = 3;

/// Tells whether a text matches.
pub(crate) type Query = Box<dyn Fn(&str) -> Result<bool> + Send>;

/// The indices of the lines that match.
pub(super) fn matches(page: &Sheet, query: &Query) -> Result<Vec<usize>> {
    let mut matches = Vec::new();
    for index in page.all().filter(|index| !page.is_part(*index)) {
        let node = &page.rows[index].node;
        if query(&node.head.words())?
            || query(&node.text)?
            || node.parts.iter().any(|part| matches!(query(&part.text), Ok(true)))
        {
            matches.push(index);
        }
    }
    Ok(matches)
}

/// The number of matching lines, and a sheet of the first `most` under their ancestors.
pub(super) fn search(page: &Sheet, query: &Query, most: usize, focus: Option<&str>) -> Result<(usize, Sheet)> {
    let matches = matches(page, query)?;
    let mut shown = BTreeSet::new();
    for &index in matches.iter().take(most) {
        let own = [index].into_iter().chain(page.header_of(index)).chain(companions(page, index, query)?);
        for row in own {
            shown.extend([row].into_iter().chain(page.ancestors(row).filter(|above| says_where(page, *above))));
        }
    }
    let mut sheet = Sheet::new(SheetKind::Matches);
    let mut copies = HashMap::new();
    for index in shown {
        let parent = page.ancestors(index).find_map(|above| copies.get(&above).copied());
        copies.insert(index, sheet.push_line(&page.rows[index].node, Sign::Context, parent, focus));
    }
    Ok((matches.len(), sheet))
}

fn says_where(page: &Sheet, index: usize) -> bool {
    let head = &page.rows[index].node.head;
    !head.is_bare() || !head.is_one_of(&["list", "main"])
}

/// The lines to show with a match: the rest of its row, list item or card, or the matching parts of a long line.
fn companions(page: &Sheet, index: usize, query: &Query) -> Result<Vec<usize>> {
    let row = &page.rows[index];
    if !row.node.parts.is_empty() {
        let parts = index + 1..index + 1 + row.node.parts.len();
        let words = |part: usize| page.rows[part].node.head.words();
        let mut found = Vec::new();
        for part in parts.clone() {
            if query(&words(part))? {
                found.push(part);
            } else if parts.contains(&(part + 1))
                && !query(&words(part + 1))?
                && query(&(words(part) + &words(part + 1)))?
            {
                found.extend([part, part + 1]);
            }
        }
        return Ok(if found.is_empty() || row.node.head.role == "row" { parts.collect() } else { found });
    }
    let is_item = |above: &usize| page.rows[*above].node.head.is_one_of(&["article", "listitem", "row"]);
    let item = [index].into_iter().chain(page.ancestors(index).take(2)).find(is_item);
    if let Some(item) = item.filter(|item| page.tree(*item).len() <= 12) {
        return Ok(page.tree(item).collect());
    }
    if row.end > index + 1 {
        return Ok((index + 1..row.end).take(FOLLOWERS).collect());
    }
    if !row.node.head.reference.is_empty() || row.node.head.controls().next().is_some() || row.node.cost > 120 {
        return Ok(Vec::new());
    }
    let is_sibling =
        |next: &usize| page.rows[*next].parent == row.parent && page.rows[*next].node.head.role != row.node.head.role;
    let followers: Vec<usize> = (index + 1..page.rows.len()).take(FOLLOWERS).take_while(is_sibling).collect();
    let last_control = followers.iter().rposition(|next| !page.rows[*next].node.head.unwrapped().reference.is_empty());
    Ok(followers[..last_control.map_or(0, |last| last + 1)].to_vec())
}

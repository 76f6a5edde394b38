//! Takes the menus out of a snapshot that is too long, so that the main content is the last to be cut.

use std::{cmp::Reverse, ops::Range};

use super::changes::indent_of;

const MENUS: [&str; 5] = ["banner", "complementary", "contentinfo", "menubar", "navigation"];
/// The roles that count as content wherever they stand, and are never left out.
const CONTENT: [&str; 5] = ["alert", "alertdialog", "dialog", "main", "menu"];
/// A menu that is shorter is not worth losing.
const SHORT_MENU: usize = 200;

fn role_of(line: &str) -> &str {
    let node = line.trim_start().trim_start_matches("- ").trim_start_matches('\'');
    node.split([' ', ':']).next().unwrap_or_default()
}

/// The snapshot with its longest menus emptied until it has at most `most` characters, and those menus.
pub(super) fn set_aside(snapshot: &str, most: usize) -> (String, String) {
    let lines: Vec<&str> = snapshot.split('\n').collect();
    let size = |range: &Range<usize>| lines[range.clone()].iter().map(|line| line.chars().count() + 1).sum::<usize>();
    let mut excess = size(&(0..lines.len())).saturating_sub(most.saturating_add(1));
    let mut menus = if excess > 0 { menus_in(&lines) } else { Vec::new() };
    menus.retain(|menu| size(menu) > SHORT_MENU);
    menus.sort_by_cached_key(|menu| Reverse(size(menu)));
    menus.retain(|menu| {
        let is_needed = excess > 0;
        excess = excess.saturating_sub(size(&(menu.start + 1..menu.end)));
        is_needed
    });
    menus.sort_by_key(|menu| menu.start);

    let mut kept = Vec::new();
    let mut at = 0;
    for menu in &menus {
        kept.extend(&lines[at..menu.start]);
        kept.push(lines[menu.start].trim_end_matches(':'));
        at = menu.end;
    }
    kept.extend(&lines[at..]);
    (kept.join("\n"), menus.into_iter().flat_map(|menu| &lines[menu]).copied().collect::<Vec<_>>().join("\n"))
}

/// The nodes that are menus by their role, and on a page that has a `main`, all others outside that.
fn menus_in(lines: &[&str]) -> Vec<Range<usize>> {
    let content: Vec<usize> = (0..lines.len()).filter(|at| CONTENT.contains(&role_of(lines[*at]))).collect();
    let has_main = content.iter().any(|at| role_of(lines[*at]) == "main");
    let mut menus = Vec::new();
    let mut content_end = 0;
    let mut at = 0;
    while at < lines.len() {
        let role = role_of(lines[at]);
        let end = || at + 1 + lines[at + 1..].iter().take_while(|line| indent_of(line) > indent_of(lines[at])).count();
        if CONTENT.contains(&role) {
            content_end = content_end.max(end());
        } else if MENUS.contains(&role) || has_main && at >= content_end {
            let node = at..end();
            if !content.get(content.partition_point(|line| *line < at)).is_some_and(|next| node.contains(next)) {
                at = node.end;
                menus.extend((node.len() > 1).then_some(node));
                continue;
            }
        }
        at += 1;
    }
    menus
}

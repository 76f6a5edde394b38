//! What changed between two snapshots, for `--snapshot-mode diff`. docs/lean.md#diffs-and-cut-answers describes the format.

use std::{
    collections::HashMap,
    ops::Range,
    time::{Duration, Instant},
};

use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

pub(crate) const LEGEND: &str =
    "Changes since your last snapshot: + added, - removed (… with its children), ~ changed. Other refs still hold.";
/// After this long the search for the shortest diff settles for a longer one.
const SEARCH_LIMIT: Duration = Duration::from_millis(200);
const WITH_CHILDREN: &str = " …";

/// The changes from `old` to `new`, unless `new` itself is shorter.
pub(crate) fn between(old: &str, new: &str) -> Option<String> {
    let mut writer = Writer { old: old.split('\n').collect(), new: new.split('\n').collect(), ..Writer::default() };
    let deadline = Some(Instant::now() + SEARCH_LIMIT);
    for edit in
        capture_diff_slices_deadline(Algorithm::Patience, &identities(&writer.old), &identities(&writer.new), deadline)
    {
        writer.follow(edit.tag(), edit.old_range().len(), edit.new_range().len());
    }
    writer.text.pop();
    (writer.text.len() < new.len() || old == new).then_some(writer.text)
}

/// Each line with the nearest ref at or above it. The same text under another element is not the same line.
fn identities<'a>(lines: &[&'a str]) -> Vec<(&'a str, &'a str)> {
    let mut owners: Vec<(usize, &str)> = Vec::new();
    let identify = |&line: &&'a str| {
        while owners.pop_if(|(indent, _)| *indent >= indent_of(line)).is_some() {}
        owners.extend(ref_of(line).map(|name| (indent_of(line), name)));
        (owners.last().map_or("", |(_, name)| name), line)
    };
    lines.iter().map(identify).collect()
}

pub(super) fn indent_of(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

pub(super) fn ref_of(line: &str) -> Option<&str> {
    Some(line.split_once("[ref=")?.1.split_once(']')?.0)
}

#[derive(Default)]
struct Writer<'a> {
    old: Vec<&'a str>,
    new: Vec<&'a str>,
    /// How many lines of each have been dealt with.
    at: (usize, usize),
    /// The new line at which the last hunk ended. The ancestors before it have been shown.
    shown: usize,
    text: String,
}

impl Writer<'_> {
    fn follow(&mut self, kind: DiffTag, old_lines: usize, new_lines: usize) {
        let old = self.at.0..self.at.0 + old_lines;
        let new = self.at.1..self.at.1 + new_lines;
        self.at = (old.end, new.end);
        if kind != DiffTag::Equal {
            self.text += &format!("@@ {}\n", old.start + 1);
            let first = if new.is_empty() { self.old[old.start] } else { self.new[new.start] };
            self.place(new.start, indent_of(first), old.is_empty());
            self.shown = new.end;
            self.edit(old, new);
        }
    }

    /// Shows what a hunk is in: its parent, the ancestors that say something, and for an addition the node before it.
    fn place(&mut self, start: usize, indent: usize, with_sibling: bool) {
        let mut context = Vec::new();
        let mut bound = indent + usize::from(with_sibling);
        for line in self.new[self.shown..start].iter().rev() {
            if indent_of(line) < bound {
                let is_wrapper = bound < indent && line.trim_start().starts_with("- generic [");
                context.extend((!is_wrapper).then_some(*line));
                bound = indent_of(line);
            }
        }
        context.iter().rev().for_each(|line| self.text.extend([" ", line, "\n"]));
    }

    fn edit(&mut self, mut old: Range<usize>, mut new: Range<usize>) {
        let node = |line| Some((indent_of(line), ref_of(line)?));
        let successors: HashMap<_, _> = new.clone().filter_map(|at| Some((node(self.new[at])?, at))).collect();
        while let Some(at) = old.next() {
            let line = self.old[at];
            match node(line).and_then(|node| successors.get(&node)).filter(|at| new.contains(at)) {
                Some(&successor) => {
                    self.new[new.start..successor].iter().for_each(|line| self.text.extend(["+", line, "\n"]));
                    self.text.extend(["~", self.new[successor], "\n"]);
                    new.start = successor + 1;
                }
                None => {
                    let below = self.old[at + 1..].iter().take_while(|other| indent_of(other) > indent_of(line));
                    let children = below.take(old.len() + 1).count();
                    let goes_whole = (1..=old.len()).contains(&children);
                    self.text.extend(["-", line, if goes_whole { WITH_CHILDREN } else { "" }, "\n"]);
                    old.start += if goes_whole { children } else { 0 };
                }
            }
        }
        self.new[new].iter().for_each(|line| self.text.extend(["+", line, "\n"]));
    }
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use super::*;

    /// Follows the rules in the docs.
    fn apply(old: &str, changes: &str) -> String {
        let old = old.split('\n').collect::<Vec<_>>();
        let mut at = 0;
        let mut new = Vec::new();
        for (mark, line) in changes.split_terminator('\n').map(|line| line.split_at(1)) {
            match mark {
                "@" => {
                    let start = line["@ ".len()..].parse::<usize>().unwrap() - 1;
                    new.extend(&old[std::mem::replace(&mut at, start)..start]);
                }
                "+" | "~" => {
                    new.push(line);
                    at += usize::from(mark == "~");
                }
                "-" if line == old[at] => at += 1,
                "-" => {
                    assert_eq!(line.strip_suffix(WITH_CHILDREN), Some(old[at]));
                    at += 1 + old[at + 1..].iter().take_while(|other| indent_of(other) > indent_of(line)).count();
                }
                _ => assert_eq!(mark, " "),
            }
        }
        new.extend(&old[at..]);
        new.join("\n")
    }

    #[test]
    fn changes_stand_under_their_ancestors() {
        let page = |items: &str, count: u8| {
            let filler = "\n  - paragraph: The same on both pages".repeat(5);
            format!(
                "- main [ref=e1]:{filler}\n  - generic [ref=e2]:\n    - list [ref=e3]:{items}\n  - status [ref=e4]: {count}"
            )
        };
        let item = |number: u8| format!("\n      - listitem [ref=e{number}]:\n        - text: Item {number}");
        let old = page(&(item(5) + &item(6) + &item(7)), 3);
        let new = page(&(item(6) + &item(7)), 2);
        let expected = [
            "@@ 9",
            " - main [ref=e1]:",
            "     - list [ref=e3]:",
            "-      - listitem [ref=e5]: …",
            "@@ 15",
            "~  - status [ref=e4]: 2",
        ];
        assert_eq!(between(&old, &new).unwrap(), expected.join("\n"));
        assert_eq!(between(&new, &new).unwrap(), "");
        assert_eq!(between(&old, "- heading \"Elsewhere\""), None);
    }

    #[test]
    fn a_node_that_is_made_anew_goes_whole() {
        let page = |number| format!("- text: {}\n- row [ref=e{number}]:\n  - text: ✖", "x".repeat(99));
        let expected = "@@ 2\n-- row [ref=e1]: …\n+- row [ref=e2]:\n+  - text: ✖";
        assert_eq!(between(&page(1), &page(2)).unwrap(), expected);
    }

    fn line() -> impl Strategy<Value = String> {
        let roles = prop::sample::select(vec!["generic", "listitem", "text: …", "@@ 3", "link \"[ref=\""]);
        (0..4usize, roles, prop::option::of(0..12u8), prop::sample::select(vec!["", ":", ": …", " [active]"])).prop_map(
            |(depth, role, number, tail)| {
                let reference = number.map(|number| format!(" [ref=e{number}]")).unwrap_or_default();
                format!("{}- {role}{reference}{tail}", "  ".repeat(depth))
            },
        )
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn the_old_snapshot_with_the_changes_is_the_new_one(
            old in vec(line(), 0..60),
            edits in vec((any::<prop::sample::Index>(), 0..6usize, vec(line(), 0..4)), 0..5),
        ) {
            let mut new = old.clone();
            for (at, removed, added) in edits {
                let start = at.index(new.len() + 1);
                new.splice(start..(start + removed).min(new.len()), added);
            }
            // An unchanged tail, so that the changes are always the shorter.
            let [old, new] = [old, new].map(|lines| format!("{}\n- text: {}", lines.join("\n"), "x".repeat(5000)));
            prop_assert_eq!(apply(&old, &between(&old, &new).unwrap()), new);
        }
    }
}

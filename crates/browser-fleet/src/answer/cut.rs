//! Fits an answer into `--max-answer-chars`. The longest sections are cut, each at a line, and the rest is saved.

use forge_primitives::{BrowserAnswer, BrowserPart};

use super::{
    changes::{indent_of, ref_of},
    link_to,
};
use crate::caller::Caller;

/// With less, the note about the cut would leave no room for the answer.
pub const LEAST_ANSWER_CHARS: usize = 1000;
const NOTES: &str = "### Notes";
/// A page's text can hold any line, so only these start a section, and each at most once.
const HEADINGS: [&str; 10] = [
    "### Error",
    "### Result",
    "### Ran Playwright code",
    "### Open tabs",
    "### Page",
    "### Modal state",
    "### Snapshot",
    "### Events",
    "### Page ids",
    NOTES,
];
const FENCE: &str = "```";

struct Section<'a> {
    heading: &'a str,
    /// From its heading to the next.
    text: &'a str,
}

/// An answer that was too long.
struct Cut {
    kept: String,
    rest: String,
    /// What is missing, by section.
    losses: Vec<String>,
}

/// Cuts the answer's text if the caller has set a limit and it is over that.
pub(crate) fn fit(answer: &mut BrowserAnswer, caller: &Caller) {
    let (Some(limit), Some(BrowserPart::Text(text))) = (caller.config().answer_limit(), answer.parts.first_mut())
    else {
        return;
    };
    if length(text) <= limit {
        return;
    }
    let file = caller.files.create_stamped("rest", "md", jiff::Timestamp::now()).map(|(path, _)| path);
    let place = match &file {
        Ok(path) => format!("The rest is in {}.", caller.files.show(path)),
        Err(error) => format!("The rest was not saved. {error}."),
    };
    let (mut cut, mut note) = cut_with_note(text, limit, &place);
    if let Ok(path) = &file
        && let Err(error) = std::fs::write(path, &cut.rest)
    {
        (cut, note) = cut_with_note(text, limit, &format!("The rest was not saved: {error}."));
    }
    *text = cut.kept + &note;
    answer.parts.extend(file.ok().filter(|_| caller.slot.remote).as_deref().and_then(link_to));
}

/// The note takes room too, and its length depends on the cut.
fn cut_with_note(text: &str, limit: usize, place: &str) -> (Cut, String) {
    let sections = sections(text);
    let has_notes = sections.last().is_some_and(|section| section.heading == NOTES);
    let mut room = limit;
    loop {
        let cut = cut_to(&sections, room);
        let heading = if has_notes { String::new() } else { format!("\n{NOTES}") };
        let mut note = format!("{heading}\n- Cut to fit --max-answer-chars: {}. {place}", cut.losses.join("; "));
        if cut.losses.iter().any(|loss| loss.ends_with("Snapshot") || loss.contains("Snapshot,")) {
            note += " Its refs work. browser_find searches the whole page, and browser_snapshot with target or depth shows a part.";
        }
        match (length(&cut.kept) + length(&note)).saturating_sub(limit) {
            excess if excess > 0 && room > 0 => room = room.saturating_sub(excess),
            _ => return (cut, note),
        }
    }
}

fn length(text: &str) -> usize {
    text.chars().count()
}

fn sections(text: &str) -> Vec<Section<'_>> {
    let (mut starts, mut at) = (vec![("", 0)], 0);
    for line in text.split('\n') {
        if HEADINGS.contains(&line) && starts.iter().all(|(heading, _)| *heading != line) {
            starts.push((line, at));
        }
        at += line.len() + 1;
    }
    let ends = starts.iter().skip(1).map(|(_, start)| start.saturating_sub(1)).chain([text.len()]);
    let all = starts.iter().zip(ends).map(|(&(heading, start), end)| Section { heading, text: &text[start..end] });
    all.filter(|section| !section.text.is_empty()).collect()
}

/// Short sections stay whole, and the long ones share what is left of `room` evenly.
fn cut_to(sections: &[Section<'_>], mut room: usize) -> Cut {
    let mut lengths: Vec<usize> = sections.iter().map(|section| length(section.text)).collect();
    lengths.sort();
    let mut share = 0;
    for (index, length) in lengths.iter().enumerate() {
        share = room / (lengths.len() - index);
        room -= share.min(*length);
        if *length > share {
            break;
        }
    }
    let (mut kept, mut rest, mut losses) = (Vec::new(), Vec::new(), Vec::new());
    for section in sections {
        let (head, tail) = section.split(share);
        if tail.is_empty() {
            kept.push(head.to_owned());
            continue;
        }
        let is_fenced = head.lines().nth(1).is_some_and(|line| line.starts_with(FENCE));
        kept.push(if is_fenced { format!("{head}\n{FENCE}") } else { head.to_owned() });
        let tail = tail.strip_suffix("\n```").filter(|_| is_fenced).unwrap_or(tail);
        rest.push(format!("{}\n{tail}", section.heading));
        let name = section.heading.strip_prefix("### ").unwrap_or("the text");
        let first_ref = tail.lines().find_map(ref_of).filter(|_| name == "Snapshot");
        let from = first_ref.map(|name| format!(", from ref {name} on")).unwrap_or_default();
        losses.push(format!("the last {} characters of {name}{from}", length(tail)));
    }
    Cut { kept: kept.join("\n"), rest: rest.join("\n"), losses }
}

impl Section<'_> {
    /// Splits within the first `most` characters: before a node or line, or inside a line that is most of them.
    fn split(&self, most: usize) -> (&str, &str) {
        let Some((end, _)) = self.text.char_indices().nth(most.max(self.heading.len())) else { return (self.text, "") };
        // A node's properties, such as a link's URL, stay with it.
        let starts_node = |at: &usize| {
            let line = self.text[at + 1..].trim_start_matches(['+', '~']);
            !line[indent_of(line)..].starts_with("- /")
        };
        let breaks = self.text.as_bytes()[..=end].iter().enumerate().rev().filter(|(_, byte)| **byte == b'\n');
        match breaks.map(|(at, _)| at).find(starts_node).filter(|at| self.heading == "### Snapshot" || *at > end / 2) {
            Some(at) => (&self.text[..at], &self.text[at + 1..]),
            None => self.text.split_at(end),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn a_snapshot_is_cut_before_a_node_and_short_sections_stay() {
        let links: String = (1..100).map(|n| format!("- link \"Page {n}\" [ref=e{n}]:\n  - /url: /{n}\n")).collect();
        let text = format!("### Page\n- Page URL: /\n### Snapshot\n```yaml\n{links}```\n### Events\n- Downloaded");
        for limit in 1000..1050 {
            let (Cut { kept, rest, .. }, note) = cut_with_note(&text, limit, "The rest is in rest.md.");
            let (shown, after) = kept.split_once("\n```\n").unwrap();
            assert_eq!(after, "### Events\n- Downloaded");
            let missing = rest.strip_prefix("### Snapshot\n").filter(|it| it.starts_with("- link")).unwrap();
            assert!(text.starts_with(&format!("{shown}\n{missing}\n```")));
            assert!(
                note.contains(&format!("of Snapshot, from ref {} on. The rest", ref_of(missing).unwrap())),
                "{note}"
            );
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn any_answer_fits(lines in vec(prop_oneof![prop::sample::select(&HEADINGS[..]).prop_map(str::to_owned), "(```|- /|é| ){0,300}"], 0..40), limit in LEAST_ANSWER_CHARS..3000) {
            let text = lines.join("\n");
            let (cut, note) = cut_with_note(&text, limit, "The rest is in rest.md.");
            prop_assert!(length(&cut.kept) + length(&note) <= limit);
            let letters = |text: &str| text.matches('é').count();
            prop_assert_eq!(letters(&cut.kept) + letters(&cut.rest), letters(&text));
        }
    }
}

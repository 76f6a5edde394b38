//! Fits an answer into `--max-answer-chars`, and into one message. The longest sections are cut, each at a line, and the
//! rest is saved.

use std::path::PathBuf;

use forge_primitives::BrowserPart;

use super::{
    Section, Title,
    changes::{indent_of, ref_of},
    menus,
    sections::{add_note, render},
    size,
};
use crate::caller::Caller;

/// The smallest limit on an answer. Below it, the note about the cut would leave no room for the answer.
pub const LEAST_ANSWER_CHARS: usize = 1000;

/// An answer that was too long.
struct Cut {
    kept: Vec<Section<String>>,
    rest: String,
}

/// The limit that an answer is over.
#[derive(Clone, Copy)]
enum Limit {
    /// `--max-answer-chars`.
    Chosen(usize),
    /// The size of a message.
    Message,
}

impl Limit {
    fn exceeded_by(text: &str, attachments: &[BrowserPart], caller: &Caller) -> Option<Self> {
        match caller.config().answer_limit().filter(|limit| length(text) > *limit) {
            Some(chosen) if chosen <= size::CHARS_AFTER_CUT => Some(Self::Chosen(chosen)),
            _ if !size::fits(text, attachments) => Some(Self::Message),
            chosen => chosen.map(Self::Chosen),
        }
    }

    fn characters(self) -> usize {
        match self {
            Self::Chosen(characters) => characters,
            Self::Message => size::CHARS_AFTER_CUT,
        }
    }

    fn reason(self) -> String {
        match self {
            Self::Chosen(_) => "Cut to fit --max-answer-chars".into(),
            Self::Message => format!("Cut because the answer was over {} MiB", size::MAX_ANSWER_BYTES >> 20),
        }
    }
}

/// Cuts redacted sections if they are over a limit. Gives the file that holds the rest.
pub(super) fn fit(
    sections: &mut Vec<Section<String>>,
    attachments: &[BrowserPart],
    caller: &Caller,
) -> Option<PathBuf> {
    let limit = Limit::exceeded_by(&render(sections), attachments, caller)?;
    let saved = caller.files.create_stamped("rest", "md", jiff::Timestamp::now()).and_then(|(path, _)| {
        let cut = cut_with_note(sections, limit, &format!("The rest is in {}.", caller.files.show(&path)));
        std::fs::write(&path, &cut.rest).map_err(crate::Error::file("write", &path))?;
        caller.files.record(std::slice::from_ref(&path));
        Ok((cut, Some(path)))
    });
    let (cut, file) = saved
        .unwrap_or_else(|error| (cut_with_note(sections, limit, &format!("The rest was not saved. {error}.")), None));
    *sections = cut.kept;
    file
}

/// The note takes room too, and its length depends on the cut.
fn cut_with_note(sections: &[Section<String>], limit: Limit, place: &str) -> Cut {
    let mut room = limit.characters();
    loop {
        let cut = cut_to(sections, room, &limit.reason(), place);
        match length(&render(&cut.kept)).saturating_sub(limit.characters()) {
            excess if excess > 0 && room > 0 => room = room.saturating_sub(excess),
            _ => return cut,
        }
    }
}

fn length(text: &str) -> usize {
    text.chars().count()
}

/// The most characters that one body may have: short ones stay whole, and the long ones share what is left evenly.
fn share(sections: &[Section<String>], mut room: usize) -> usize {
    let mut lengths: Vec<usize> = sections.iter().map(|section| length(&section.body)).collect();
    lengths.sort();
    for (index, length) in lengths.iter().enumerate() {
        let share = room / (lengths.len() - index);
        if *length > share {
            return share;
        }
        room -= length;
    }
    usize::MAX
}

fn cut_to(sections: &[Section<String>], room: usize, reason: &str, place: &str) -> Cut {
    let most = share(sections, room);
    let mut kept = Vec::new();
    let mut rest = Vec::new();
    let mut losses = Vec::new();
    let mut advice = "";
    for section in sections {
        let is_snapshot = section.title == Title::Snapshot;
        let is_yaml = is_snapshot && section.fence.as_deref() == Some("yaml");
        let (body, menus) =
            if is_yaml { menus::set_aside(&section.body, most) } else { (section.body.clone(), String::new()) };
        let (head, tail) = split(&body, most, is_snapshot);
        kept.push(Section {
            body: head.to_owned(),
            fence: section.fence.clone(),
            linked: section.linked.clone(),
            ..*section
        });
        if !tail.is_empty() {
            rest.push(Section::new(section.title, tail.to_owned()));
            let first_ref = tail.lines().find_map(ref_of).filter(|_| is_snapshot);
            let from = first_ref.map(|name| format!(", from ref {name} on")).unwrap_or_default();
            losses.push(format!("the last {} characters of {}{from}", length(tail), section.title.name()));
        }
        if !menus.is_empty() {
            losses.push(format!("{} characters of menus around the main content", length(&menus)));
            rest.push(Section::new(section.title, menus));
        }
        if is_snapshot && head.len() < section.body.len() {
            advice = " Its refs work. browser_find searches the whole page, and browser_snapshot with target or depth shows a part.";
        }
    }
    add_note(&mut kept, &format!("{reason}: {}. {place}{advice}", losses.join("; ")));
    Cut { kept, rest: render(&rest) }
}

/// Splits within the first `most` characters: before a node or line, or inside a line that is most of them.
fn split(body: &str, most: usize, is_snapshot: bool) -> (&str, &str) {
    let Some((end, _)) = body.char_indices().nth(most) else { return (body, "") };
    // A node's properties, such as a link's URL, stay with it.
    let starts_node = |at: &usize| {
        let line = body[at + 1..].trim_start_matches(['+', '~']);
        !line[indent_of(line)..].starts_with("- /")
    };
    let breaks = body.as_bytes()[..=end].iter().enumerate().rev().filter(|(_, byte)| **byte == b'\n');
    match breaks.map(|(at, _)| at).find(starts_node) {
        Some(at) if is_snapshot || at > end / 2 => (&body[..at], &body[at + 1..]),
        None if is_snapshot => ("", body),
        _ => body.split_at(end),
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, sample::subsequence, test_runner::RngSeed};

    use super::*;

    const PLACE: &str = "The rest is in rest.md.";

    #[test]
    fn a_snapshot_is_cut_before_a_node_and_short_sections_stay() {
        let links: Vec<_> = (1..100).map(|n| format!("- link \"Page {n}\" [ref=e{n}]:\n  - /url: /{n}")).collect();
        let sections = [
            Section::fenced(Title::Snapshot, "yaml", links.join("\n")),
            Section::new(Title::Events, "- Downloaded".to_owned()),
        ];
        for limit in 1000..1050 {
            let Cut { kept, rest } = cut_with_note(&sections, Limit::Chosen(limit), PLACE);
            let [snapshot, events, notes] = &kept[..] else { panic!("{kept:?}") };
            assert_eq!(events.body, "- Downloaded");
            let missing = rest.strip_prefix("### Snapshot\n").filter(|it| it.starts_with("- link")).unwrap();
            assert_eq!(format!("{}\n{missing}", snapshot.body), sections[0].body);
            let expected = format!("of Snapshot, from ref {} on. The rest", ref_of(missing).unwrap());
            assert!(notes.body.contains(&expected), "{}", notes.body);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn any_answer_fits(
            titles in subsequence(vec![Title::Error, Title::Result, Title::Code, Title::OpenTabs, Title::Page, Title::ModalState, Title::Snapshot, Title::Events, Title::PageIds, Title::Notes], 1..=10),
            bodies in prop::collection::vec("(```|- /|é| |\n|### Page){0,500}", 10),
            limit in LEAST_ANSWER_CHARS..3000,
        ) {
            let sections: Vec<_> = titles.into_iter().zip(bodies).map(|(title, body)| Section::new(title, body)).collect();
            let cut = cut_with_note(&sections, Limit::Chosen(limit), PLACE);
            let kept = render(&cut.kept);
            prop_assert!(length(&kept) <= limit);
            let letters = |text: &str| text.matches('é').count();
            prop_assert_eq!(letters(&kept) + letters(&cut.rest), letters(&render(&sections)));
        }
    }
}

//! Prints a line in upstream's grammar, as YAML that a page's text cannot break out of.

use serde_json::Value;

use super::{
    cost::cost,
    node::{Head, Mark, Piece},
};

/// What a line takes besides its text: the dash, a colon, and the line break.
const LINE_COST: usize = 8;
/// The most that indentation adds to each further line of preformatted text.
pub(super) const INDENT_COST: usize = 26;

pub(super) fn line_cost(text: &str) -> usize {
    cost(text) + LINE_COST
}

/// Escapes a page's text so that it cannot pass for a ref or a fold, and replaces the characters that YAML forbids.
fn escaped(text: &str, keeps_lines: bool) -> String {
    let is_kept = |c: char| keeps_lines && matches!(c, '\n' | '\t');
    let is_unfit = |c: char| (c.is_control() || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}')) && !is_kept(c);
    text.replace(is_unfit, " ").replace("[ref=", "[ref\\=").replace("[more=", "[more\\=")
}

fn quoted(text: &str) -> String {
    Value::from(escaped(text, true)).to_string()
}

fn is_unsafe_within(text: &str) -> bool {
    text.contains(": ") || text.contains(" #") || text.ends_with(':')
}

fn single_quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

fn scalar(text: &str) -> String {
    let starts_oddly = text.starts_with(|c| " -?:,[]{}#&*!|>'\"%@`".contains(c));
    match is_unsafe_within(text) || starts_oddly || text.ends_with(' ') {
        false => text.to_owned(),
        true if text.contains(['"', '\\']) => single_quoted(text),
        true => format!("\"{text}\""),
    }
}

/// `role "name" [marks] [ref=e5] (note)`.
fn label(head: &Head) -> String {
    let mut label = head.role.clone();
    if !head.name.is_empty() {
        label.extend([" ", &quoted(&head.name)]);
    }
    for Mark { name, value, is_guess } in &head.marks {
        let doubt = if *is_guess { "?" } else { "" };
        label += &value.as_ref().map_or_else(|| format!(" [{name}{doubt}]"), |value| format!(" [{name}={value}]"));
    }
    if !head.reference.is_empty() {
        label.extend([" [ref=", &head.reference, "]"]);
    }
    if !head.note.is_empty() {
        label.extend([" (", &escaped(&head.note, false), ")"]);
    }
    label
}

fn key(head: &Head) -> String {
    let label = label(head);
    if is_unsafe_within(&label) { single_quoted(&label) } else { label }
}

/// Appends a line's content to `all` as tokens that should not be split: controls, and words with their trailing space.
fn tokens(head: &Head, longest: usize, all: &mut Vec<String>) {
    for piece in &head.pieces {
        match piece {
            Piece::Text(text) => {
                let text = escaped(text, head.is_preformatted);
                let text = if head.role == "row" { text.replace('|', "\\|") } else { text };
                let separator = if head.is_preformatted { '\n' } else { ' ' };
                all.extend(text.split_inclusive(separator).map(str::to_owned));
            }
            Piece::Border => {
                all.push(if all.last().is_none_or(|last| last.ends_with(' ')) { "| " } else { " | " }.into())
            }
            Piece::Control(control) => {
                let value = Head { name: String::new(), ..(**control).clone() }.words();
                let is_plain = control.controls().next().is_none() && cost(&value) < longest / 2;
                match (label(control), &control.pieces[..]) {
                    (label, []) => all.push(label),
                    (label, _) if is_plain => all.push(format!("{label}: {}", quoted(&value))),
                    (label, _) => {
                        all.push(format!("{label}: "));
                        tokens(&Head { is_preformatted: head.is_preformatted, ..(**control).clone() }, longest, all);
                    }
                }
            }
        }
    }
}

fn with_content(head: &Head, content: &str) -> String {
    match content.trim_end() {
        "" => key(head),
        // The digit says where the text begins, which YAML otherwise takes from its first line.
        lines if head.is_preformatted && lines.starts_with([' ', '\n', '\t']) => format!("{}: |2\n{lines}", key(head)),
        lines if head.is_preformatted => format!("{}: |\n{lines}", key(head)),
        text => format!("{}: {}", key(head), scalar(text)),
    }
}

/// The cost of a text if each of its lines has the deepest indentation.
fn worst_cost(text: &str) -> usize {
    cost(text) + INDENT_COST * text.matches('\n').count()
}

/// Splits a token that is too long by itself: at spaces, or else anywhere.
fn pieces_of(token: String, longest: usize) -> Vec<String> {
    if worst_cost(&token) <= longest {
        return vec![token];
    }
    let fitting = |word: &str| {
        let characters: Vec<char> = word.chars().collect();
        // No character costs more than seven.
        let size = if worst_cost(word) <= longest { characters.len() } else { longest / 8 };
        characters.chunks(size.max(1)).map(String::from_iter).collect::<Vec<_>>()
    };
    token.split_inclusive(' ').flat_map(fitting).collect()
}

/// Prints a line. If it costs more than `longest`, its content is moved into parts, which are printed under it.
pub(super) fn line_and_parts(head: &Head, longest: usize) -> (String, Vec<(Head, String)>) {
    let head = head.unwrapped();
    let mut content = Vec::new();
    tokens(head, longest, &mut content);
    let whole = with_content(head, &content.concat());
    if worst_cost(&whole) <= longest {
        return (whole, Vec::new());
    }
    let mut short = Head { pieces: Vec::new(), ..head.clone() };
    if cost(&key(&short)) > longest {
        let said = [std::mem::take(&mut short.name), std::mem::take(&mut short.note)].join(" ");
        content.insert(0, escaped(&said, false) + " ");
    }
    // Quoting may double a part's length.
    let room = longest / 2;
    let mut chunks = vec![(String::new(), 0)];
    for piece in content.into_iter().flat_map(|token| pieces_of(token, longest * 3 / 4)) {
        let added = worst_cost(&piece);
        match chunks.last_mut() {
            Some((chunk, used)) if *used == 0 || *used + added <= room => {
                *chunk += &piece;
                *used += added;
            }
            _ => chunks.push((piece, added)),
        }
    }
    let part = |(chunk, _): (String, usize)| {
        let mut part = Head { is_preformatted: head.is_preformatted, ..Head::of_role("text") };
        let text = with_content(&part, &chunk);
        part.pieces.push(Piece::Text(chunk));
        (part, text)
    };
    (key(&short), chunks.into_iter().filter(|(chunk, _)| !chunk.trim().is_empty()).map(part).collect())
}

/// The line with `[active]` before the ref of the focused control.
pub(super) fn with_focus(text: &str, reference: &str) -> String {
    text.replacen(&format!("[ref={reference}]"), &format!("[active] [ref={reference}]"), 1)
}

/// The start of a text, at a cost of at most `most`. The result needs no quoting in YAML.
pub(super) fn excerpt(text: &str, most: usize) -> String {
    let start: String = text.chars().take(8 * most).collect();
    let plain = escaped(&start, false).split_whitespace().collect::<Vec<_>>().join(" ");
    let plain = plain.replace(": ", " ").replace(" #", " ").replace('"', "'");
    let ends = plain.char_indices().map(|(at, c)| at + c.len_utf8());
    match ends.take_while(|end| cost(&plain[..*end]) <= most).last() {
        Some(end) if end < plain.len() => format!("{}…", plain[..end].trim_end()),
        _ => plain,
    }
}

/// A short form of a line, without refs.
pub(super) fn in_short(head: &Head) -> String {
    let head = head.unwrapped();
    match excerpt(&head.words(), 70) {
        words if words.is_empty() => head.role.clone(),
        words if head.name.is_empty() => format!("{}: {words}", head.role),
        _ => format!("{} \"{}\"", head.role, excerpt(&head.name, 70)),
    }
}

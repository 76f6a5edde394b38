//! Finds one secret in a text: whole, escaped in any part, or cut short.

use std::{collections::BTreeSet, ops::Range};

use super::escapes::{ANY_SYMBOL, may_start_escape, readings};

const ELLIPSES: [&str; 2] = ["…", "..."];
/// The fewest characters of a secret's start or end that count beside an ellipsis, where they are a word of their own.
const LEAST_WORD: usize = 4;
/// The fewest characters that count within a word, or between two ellipses.
const LEAST_PIECE: usize = 8;
/// The fewest characters of its start, as spelled, that count before a closing quote, where a locator may have cut it.
const LEAST_QUOTED_START: usize = 12;
/// The fewest that count with no sign of a cut.
const LEAST_START: usize = 24;
/// A cut can leave this many bytes of an escape behind.
const BROKEN_ESCAPE: usize = 5;

/// One step in matching a secret.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Unit {
    Character(char),
    /// A run of white space. Pages collapse it, and a field of one line drops a line break.
    Space {
        may_vanish: bool,
    },
    /// A character that snapshots drop.
    Invisible(char),
}

#[derive(Debug)]
pub(super) struct Secret {
    pub name: String,
    pub value: String,
    units: Vec<Unit>,
}

impl Secret {
    /// `value` is not empty.
    pub fn new(name: &str, value: &str) -> Self {
        let mut units = Vec::new();
        for character in value.trim().chars() {
            let is_break = matches!(character, '\n' | '\r');
            match (character, units.last_mut()) {
                (_, Some(Unit::Space { may_vanish })) if character.is_whitespace() => *may_vanish |= is_break,
                _ if character.is_whitespace() => units.push(Unit::Space { may_vanish: is_break }),
                ('\u{200b}' | '\u{ad}', _) => units.push(Unit::Invisible(character)),
                _ => units.push(Unit::Character(character)),
            }
        }
        Self { name: name.to_owned(), value: value.to_owned(), units }
    }

    /// The places in `text` that show the secret or a piece of it. They may overlap.
    pub fn find(&self, text: &str) -> Vec<Range<usize>> {
        let mut found: Vec<_> = text.match_indices(&self.value).map(|(at, value)| at..at + value.len()).collect();
        let Some(&(Unit::Character(first) | Unit::Invisible(first))) = self.units.first() else { return found };
        let first = first.encode_utf8(&mut [0; 4]).as_bytes()[0];
        let mut covered = 0;
        for (start, byte) in text.bytes().enumerate() {
            if start >= covered
                && (byte == first || may_start_escape(byte))
                && let Some(end) = self.end_of_match(text, start, 0)
            {
                found.push(start..end);
                covered = end;
            }
        }
        for start in starts_after_cuts(text) {
            let here = readings(text, start);
            let may_start = |unit: &usize| here.iter().any(|(character, _)| self.units[*unit].accepts(*character));
            let ends = (1..self.units.len()).filter(may_start).filter_map(|unit| self.end_of_match(text, start, unit));
            found.extend(ends.max().map(|end| start..end));
        }
        found
    }

    /// The end of the longest text from `start` on that spells enough of the secret from `first_unit` on.
    fn end_of_match(&self, text: &str, start: usize, first_unit: usize) -> Option<usize> {
        // Every step moves forward in the text or the secret, so taking the least state first visits each once.
        let mut states = BTreeSet::from([(start, first_unit)]);
        let mut longest = None;
        while let Some((at, index)) = states.pop_first() {
            if at > start && self.is_enough(text, start..at, first_unit..index) {
                longest = Some(at);
            }
            let Some(&unit) = self.units.get(index) else { continue };
            if matches!(unit, Unit::Space { may_vanish: true } | Unit::Invisible(_)) {
                states.insert((at, index + 1));
            }
            for (_, end) in readings(text, at).into_iter().filter(|(character, _)| unit.accepts(*character)) {
                states.insert((end, index + 1));
                // A piece that began with any amount of space would be sought anew for each run in the secret.
                if matches!(unit, Unit::Space { .. }) && index > first_unit {
                    states.insert((end, index));
                }
            }
        }
        longest
    }

    /// Whether `place`, which spells these `units`, is the secret and not a coincidence.
    fn is_enough(&self, text: &str, place: Range<usize>, units: Range<usize>) -> bool {
        let before = &text[..place.start];
        let after = &text[place.end..];
        let least = |is_in_word: bool| if is_in_word { LEAST_PIECE } else { LEAST_WORD };
        match (units.start == 0, units.end == self.units.len()) {
            (true, true) => true,
            (false, true) => units.len() >= least(after.starts_with(char::is_alphanumeric)),
            (false, false) => units.len() >= LEAST_PIECE && starts_with_cut(after),
            (true, false) if units.len() < LEAST_WORD => false,
            (true, false) if starts_with_cut(after) => units.len() >= least(before.ends_with(char::is_alphanumeric)),
            // Many URLs start alike, so the start of a URL gives nothing away.
            (true, false) if self.value.contains("://") => false,
            (true, false) if past_broken_escape(after).starts_with(['\'', '"']) => {
                text[place].chars().count() >= LEAST_QUOTED_START
            }
            (true, false) => units.len() >= LEAST_START,
        }
    }
}

impl Unit {
    fn accepts(self, read: char) -> bool {
        match self {
            Self::Character(own) | Self::Invisible(own) => {
                read == own || read == ANY_SYMBOL && !own.is_ascii_alphanumeric()
            }
            Self::Space { .. } => read.is_whitespace(),
        }
    }
}

/// Whether `text` starts with an ellipsis, perhaps after half of an escape, or the quote of V8's `"abc"...`.
fn starts_with_cut(text: &str) -> bool {
    let rest = past_broken_escape(text);
    ELLIPSES.iter().any(|ellipsis| rest.strip_prefix('"').unwrap_or(rest).starts_with(ellipsis))
}

/// `text` without the first half of an escape, if it starts with one.
fn past_broken_escape(text: &str) -> &str {
    let Some(rest) = text.strip_prefix(['%', '\\', '&']) else { return text };
    let is_debris = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'#';
    &rest[rest.bytes().take(BROKEN_ESCAPE).take_while(is_debris).count()..]
}

/// Where a text may go on after an ellipsis: at once, or after a quote or the rest of a percent escape.
fn starts_after_cuts(text: &str) -> impl Iterator<Item = usize> {
    let ends = ELLIPSES.into_iter().flat_map(|ellipsis| text.match_indices(ellipsis)).map(|(at, it)| at + it.len());
    ends.flat_map(|end| {
        let is_debris = |byte: &u8| byte.is_ascii_hexdigit() || matches!(byte, b'"' | b'\\');
        end..=end + text[end..].bytes().take(2).take_while(is_debris).count()
    })
}

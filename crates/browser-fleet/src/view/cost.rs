//! How much of a view's room a text takes.

/// Ordinary prose has about 4.5 characters to a token. At this rate 6,000 characters of anything stay under 2,000 tokens.
const CHARS_PER_TOKEN: f32 = 3.4;

#[derive(Clone, Copy, Eq, PartialEq)]
enum Class {
    Lower,
    Upper,
    Digit,
    Space,
    Sign,
}

/// The length of a text, or more if it is dense in tokens, as numbers, punctuation, ids and many scripts are.
pub(super) fn cost(text: &str) -> usize {
    let mut length = 0;
    let mut tokens = 0.0;
    let mut last = Class::Space;
    let mut run = 0;
    for c in text.chars() {
        let class = match c {
            'A'..='Z' => Class::Upper,
            '0'..='9' => Class::Digit,
            ' ' | '\n' => Class::Space,
            _ if c.is_ascii_lowercase() || !c.is_ascii() => Class::Lower,
            _ => Class::Sign,
        };
        run = if class == last || (last, class) == (Class::Upper, Class::Lower) { run + 1 } else { 0 };
        tokens += match (class, c.len_utf8()) {
            (_, 2) => 0.5,
            (_, 3) => 1.0,
            (_, 4) => 2.0,
            // A space joins the word after it, and not a number.
            (Class::Digit, _) if last == Class::Space => 2.0,
            (Class::Space, _) => f32::from(c == '\n'),
            (Class::Digit, _) => f32::from(run % 3 == 0),
            (Class::Sign | Class::Upper, _) => f32::from(run % 2 == 0),
            (Class::Lower, _) if run == 0 => 1.0,
            (Class::Lower, _) => 0.3 * f32::from(run > 7),
        };
        length += c.len_utf16();
        last = class;
    }
    length.max((tokens * CHARS_PER_TOKEN) as usize)
}

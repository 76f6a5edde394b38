//! Reads one character of a text that may be escaped for a URL, a form, JSON, JavaScript, CSS, HTML or YAML.
//!
//! An escape may stand for the first character of another, as in `%2540`, `\\\"` or `&amp;lt;`. So escapes nest and mix.

/// The reading of a named HTML entity that is not in [`ENTITIES`]. It may be any character but an ASCII letter or digit.
pub(super) const ANY_SYMBOL: char = '\u{fffc}';
const ENTITIES: [(&str, char); 6] =
    [("amp", '&'), ("lt", '<'), ("gt", '>'), ("quot", '"'), ("apos", '\''), ("nbsp", ' ')];
const LONGEST_ENTITY: usize = 24;
/// This bounds the work on a long run of backslashes, and allows for four levels of JSON.
const MAX_READINGS: usize = 24;

/// A character, and the offset at which its spelling ends.
type Reading = (char, usize);

/// Whether a character that starts with `byte` may have a reading other than itself.
pub(super) fn may_start_escape(byte: u8) -> bool {
    matches!(byte, b'%' | b'\\' | b'&' | b'+' | 0xE2)
}

/// Every character that `text` may spell from `start` on, the literal one first.
pub(super) fn readings(text: &str, start: usize) -> Vec<Reading> {
    let mut found = Vec::from_iter(literal(text, start));
    found.extend(doubled_apostrophe(&text[start..]).map(|(character, length)| (character, start + length)));
    let mut next = 0;
    while let Some(&(first, end)) = found.get(next).filter(|_| found.len() < MAX_READINGS) {
        let rest = &text[end..];
        let escapes = match first {
            '%' => [percent_utf8(rest), hex_char(rest, "", 2), utf16(rest)],
            '\\' => [backslash(rest), css(rest), doubled_apostrophe(rest)],
            '&' => [entity(rest), None, None],
            // A form's space, and what the preview of an element shows for a line break and a tab.
            '+' | '↵' | '⇆' => [Some((' ', 0)), None, None],
            _ => [None; 3],
        };
        for reading in escapes.into_iter().flatten().map(|(character, length)| (character, end + length)) {
            if !found.contains(&reading) {
                found.push(reading);
            }
        }
        next += 1;
    }
    found
}

fn literal(text: &str, start: usize) -> Option<Reading> {
    text[start..].chars().next().map(|character| (character, start + character.len_utf8()))
}

/// YAML doubles an apostrophe, also one that is already escaped.
fn doubled_apostrophe(text: &str) -> Option<Reading> {
    text.starts_with("''").then_some(('\'', 2))
}

fn hex(text: &str, digits: usize) -> Option<u32> {
    let digits = text.get(..digits).filter(|digits| digits.bytes().all(|digit| digit.is_ascii_hexdigit()))?;
    u32::from_str_radix(digits, 16).ok()
}

fn hex_char(text: &str, prefix: &str, digits: usize) -> Option<Reading> {
    Some((char::from_u32(hex(text.strip_prefix(prefix)?, digits)?)?, prefix.len() + digits))
}

/// A character of several bytes, from after its first `%`.
fn percent_utf8(text: &str) -> Option<Reading> {
    let mut bytes = vec![hex(text, 2)? as u8];
    let mut rest = &text[2..];
    for _ in 1..bytes[0].leading_ones().min(4) {
        // No later byte is 0x25, so a `25` here is a percent sign that was escaped again.
        rest = rest.strip_prefix('%')?.trim_start_matches("25");
        bytes.push(hex(rest, 2)? as u8);
        rest = &rest[2..];
    }
    Some((str::from_utf8(&bytes).ok()?.chars().next()?, text.len() - rest.len()))
}

/// `uXXXX`, or a surrogate pair of two such escapes.
fn utf16(text: &str) -> Option<Reading> {
    hex_char(text, "u", 4).or_else(|| {
        let high = hex(text.strip_prefix('u')?, 4)?;
        let rest = text[5..].trim_start_matches("%5C").trim_start_matches(['\\', '%']).strip_prefix('u')?;
        let pair = [high as u16, hex(rest, 4)? as u16];
        Some((char::decode_utf16(pair).next()?.ok()?, text.len() - rest.len() + 4))
    })
}

fn hex_digits(text: &str) -> usize {
    text.bytes().take(6).take_while(u8::is_ascii_hexdigit).count()
}

fn backslash(text: &str) -> Option<Reading> {
    match literal(text, 0)? {
        ('n' | 'r' | 't' | 'f' | 'v', _) => Some((' ', 1)),
        ('b', _) => Some(('\u{8}', 1)),
        ('x', _) => hex_char(text, "x", 2),
        ('U', _) => hex_char(text, "U", 8),
        ('u', _) if text.starts_with("u{") => {
            let (character, length) = hex_char(text, "u{", hex_digits(&text[2..]))?;
            text[length..].starts_with('}').then_some((character, length + 1))
        }
        ('u', _) => utf16(text),
        (symbol, length) => (!symbol.is_ascii_alphanumeric()).then_some((symbol, length)),
    }
}

fn css(text: &str) -> Option<Reading> {
    let (character, length) = hex_char(text, "", hex_digits(text))?;
    text[length..].starts_with(' ').then_some((character, length + 1))
}

fn entity(text: &str) -> Option<Reading> {
    let numbered = text.strip_prefix('#').or(text.strip_prefix("%23"));
    let body = numbered.unwrap_or(text);
    let (name, rest) = body.split_at(body.bytes().take(LONGEST_ENTITY).take_while(u8::is_ascii_alphanumeric).count());
    let rest = [";", "%3B", "%3b"].iter().find_map(|end| rest.strip_prefix(end)).filter(|_| !name.is_empty())?;
    let character = match (numbered, name.strip_prefix(['x', 'X'])) {
        (Some(_), Some(digits)) => char::from_u32(u32::from_str_radix(digits, 16).ok()?)?,
        (Some(_), None) => char::from_u32(name.parse().ok()?)?,
        (None, _) => ENTITIES.iter().find(|(known, _)| *known == name).map_or(ANY_SYMBOL, |(_, character)| *character),
    };
    Some((character, text.len() - rest.len()))
}

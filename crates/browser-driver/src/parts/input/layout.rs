//! A US keyboard, by the names of the UI Events specification and the virtual key codes of Windows.

pub(super) const ALT: u8 = 1;
pub(super) const CONTROL: u8 = 2;
pub(crate) const META: u8 = 4;
pub(super) const SHIFT: u8 = 8;

/// One key, as events describe it.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Key {
    pub key: String,
    pub code: String,
    pub virtual_code: u32,
    /// The text that the key types, if any.
    pub text: String,
    pub location: u8,
    /// The key's bit in the modifier mask, if it is a modifier.
    pub modifier: u8,
}

const MODIFIERS: [(&str, u32, u8); 4] =
    [("Alt", 18, ALT), ("Control", 17, CONTROL), ("Meta", 91, META), ("Shift", 16, SHIFT)];

#[rustfmt::skip]
const NAMED: &[(&str, u32)] = &[
    ("Backspace", 8), ("Tab", 9), ("Enter", 13), ("Pause", 19), ("CapsLock", 20), ("Escape", 27), ("PageUp", 33),
    ("PageDown", 34), ("End", 35), ("Home", 36), ("ArrowLeft", 37), ("ArrowUp", 38), ("ArrowRight", 39),
    ("ArrowDown", 40), ("PrintScreen", 44), ("Insert", 45), ("Delete", 46), ("ContextMenu", 93), ("NumLock", 144),
    ("ScrollLock", 145), ("AudioVolumeMute", 173), ("AudioVolumeDown", 174), ("AudioVolumeUp", 175),
    ("MediaTrackNext", 176), ("MediaTrackPrevious", 177), ("MediaPlayPause", 179), ("AltGraph", 225),
];

/// Code, virtual code, and the characters without and with Shift.
#[rustfmt::skip]
const PUNCTUATION: &[(&str, u32, char, char)] = &[
    ("Space", 32, ' ', ' '), ("Semicolon", 186, ';', ':'), ("Equal", 187, '=', '+'), ("Comma", 188, ',', '<'),
    ("Minus", 189, '-', '_'), ("Period", 190, '.', '>'), ("Slash", 191, '/', '?'), ("Backquote", 192, '`', '~'),
    ("BracketLeft", 219, '[', '{'), ("Backslash", 220, '\\', '|'), ("BracketRight", 221, ']', '}'),
    ("Quote", 222, '\'', '"'),
];

#[rustfmt::skip]
const NUMPAD: &[(&str, u32, &str)] = &[
    ("Multiply", 106, "*"), ("Add", 107, "+"), ("Subtract", 109, "-"), ("Decimal", 110, "."), ("Divide", 111, "/"),
];

fn printing_keys() -> impl Iterator<Item = (String, u32, char, char)> {
    let letters =
        ('A'..='Z').map(|letter| (format!("Key{letter}"), letter as u32, letter.to_ascii_lowercase(), letter));
    let digits =
        ('0'..='9').zip(")!@#$%^&*(".chars()).map(|(digit, sign)| (format!("Digit{digit}"), digit as u32, digit, sign));
    letters
        .chain(digits)
        .chain(PUNCTUATION.iter().map(|&(code, number, plain, shifted)| (code.to_owned(), number, plain, shifted)))
}

/// The key that `name` means: a character, a key value such as `Enter`, or a code such as `KeyA`.
pub(super) fn key(name: &str, shift: bool) -> Option<Key> {
    let name = match name {
        "\n" | "\r" => "Enter",
        other => other,
    };
    let silent = |virtual_code| Key { key: name.to_owned(), code: name.to_owned(), virtual_code, ..Key::default() };
    let typing = |text: &str, code: &str, virtual_code| Key {
        key: text.into(),
        code: code.into(),
        text: text.into(),
        ..silent(virtual_code)
    };
    for (base, virtual_code, modifier) in MODIFIERS {
        if let Some(side @ ("" | "Left" | "Right")) = name.strip_prefix(base) {
            let (side, location) = if side == "Right" { (side, 2) } else { ("Left", 1) };
            return Some(Key {
                key: base.into(),
                code: format!("{base}{side}"),
                location,
                modifier,
                ..silent(virtual_code)
            });
        }
    }
    if let Some(&(_, virtual_code)) = NAMED.iter().find(|(known, _)| *known == name) {
        return Some(Key { text: if name == "Enter" { "\r".into() } else { String::new() }, ..silent(virtual_code) });
    }
    if let Some(number @ 1..=24) = name.strip_prefix('F').and_then(|number| number.parse::<u32>().ok()) {
        return Some(silent(111 + number));
    }
    if let Some(rest) = name.strip_prefix("Numpad") {
        let key = match (rest, rest.parse::<u32>()) {
            ("Enter", _) => Key { code: name.into(), ..key("Enter", false)? },
            (_, Ok(digit @ 0..=9)) => typing(rest, name, 96 + digit),
            _ => {
                NUMPAD.iter().find(|(known, ..)| *known == rest).map(|&(_, number, text)| typing(text, name, number))?
            }
        };
        return Some(Key { location: 3, ..key });
    }
    let character = name.parse::<char>().ok();
    printing_keys().find_map(|(code, virtual_code, plain, shifted)| {
        let typed = if code == name {
            Some(if shift { shifted } else { plain })
        } else {
            character.filter(|it| [plain, shifted].contains(it))
        };
        Some(typing(&typed?.to_string(), &code, virtual_code))
    })
}

#[cfg(test)]
mod tests {
    use super::key;

    #[test]
    fn characters_names_and_codes_find_their_key() {
        let check = |name, shift, expected: (&str, &str, u32, &str)| {
            let key = key(name, shift).unwrap();
            assert_eq!((&*key.key, &*key.code, key.virtual_code, &*key.text), expected);
        };
        check("a", false, ("a", "KeyA", 65, "a"));
        check("KeyA", true, ("A", "KeyA", 65, "A"));
        check("?", false, ("?", "Slash", 191, "?"));
        check("Space", false, (" ", "Space", 32, " "));
        check("\n", false, ("Enter", "Enter", 13, "\r"));
        check("F5", false, ("F5", "F5", 116, ""));
        check("Shift", false, ("Shift", "ShiftLeft", 16, ""));
        assert_eq!([key("é", false), key("NoSuchKey", false), key("", false)], [None, None, None]);
    }
}

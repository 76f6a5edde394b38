//! Key presses and typing.

use super::{
    Input, editing,
    layout::{Key, SHIFT, key},
};
use crate::{
    Error, Result,
    cdp::{self, AnyCommand, KeyEventType},
};

impl Input {
    /// Presses a key, or a chord such as `Control+Shift+k`.
    pub async fn press(&self, chord: &str) -> Result<()> {
        let (down, _, up) = hold(&split_chord(chord), Release::LastFirst, self.tab.context().browser().is_on_macos())?;
        self.dispatch([down, up].concat()).await
    }

    /// Types key by key. A character that the keyboard lacks is inserted as an input method would.
    pub async fn type_text(&self, text: &str) -> Result<()> {
        for character in text.chars().map(String::from) {
            match key(&character, false) {
                Some(_) => self.press(&character).await?,
                None => self.insert_text(&character).await?,
            }
        }
        Ok(())
    }

    /// Inserts text at the caret, with no key events.
    pub async fn insert_text(&self, text: &str) -> Result<()> {
        self.dispatch(vec![cdp::InsertText { text: text.into() }.into()]).await
    }
}

/// Splits at each `+` that follows a name, so that `Control++` ends in the plus key.
fn split_chord(chord: &str) -> Vec<&str> {
    let mut names = Vec::new();
    let mut start = 0;
    for (at, _) in chord.match_indices('+') {
        if at > start {
            names.push(&chord[start..at]);
            start = at + 1;
        }
    }
    names.push(&chord[start..]);
    names
}

/// The order in which held keys come up again.
pub(crate) enum Release {
    InOrder,
    LastFirst,
}

/// Returns the key-down events for these keys, the modifiers that are then held, and the key-up events.
pub(crate) fn hold(
    names: &[impl AsRef<str>],
    release: Release,
    is_on_macos: bool,
) -> Result<(Vec<AnyCommand>, u8, Vec<AnyCommand>)> {
    let mut down = Vec::new();
    let mut modifiers = 0;
    let mut keys = Vec::new();
    for name in names.iter().map(AsRef::as_ref) {
        let name = match name {
            "ControlOrMeta" if is_on_macos => "Meta",
            "ControlOrMeta" => "Control",
            other => other,
        };
        let key =
            key(name, modifiers & SHIFT != 0).ok_or_else(|| Error::Refused(format!("Unknown key: \"{name}\"")))?;
        modifiers |= key.modifier;
        // A shortcut types nothing.
        let text = if modifiers & !SHIFT == 0 { key.text.as_str() } else { "" };
        let pressed = cdp::DispatchKeyEvent {
            text: text.into(),
            unmodified_text: text.into(),
            commands: commands(&key.code, modifiers, is_on_macos),
            ..event(if text.is_empty() { KeyEventType::RawKeyDown } else { KeyEventType::KeyDown }, &key, modifiers)
        };
        down.push(pressed.into());
        keys.push(key);
    }
    if let Release::LastFirst = release {
        keys.reverse();
    }
    let up = keys.iter().scan(modifiers, |left, key| {
        *left &= !key.modifier;
        Some(event(KeyEventType::KeyUp, key, *left).into())
    });
    Ok((down, modifiers, up.collect()))
}

fn event(kind: KeyEventType, key: &Key, modifiers: u8) -> cdp::DispatchKeyEvent {
    cdp::DispatchKeyEvent {
        kind,
        key: key.key.clone(),
        code: key.code.clone(),
        windows_virtual_key_code: key.virtual_code,
        location: key.location,
        is_keypad: key.location == 3,
        modifiers,
        ..Default::default()
    }
}

/// The editing commands that go with a key.
pub(crate) fn commands(code: &str, modifiers: u8, is_on_macos: bool) -> Vec<String> {
    is_on_macos.then(|| editing::command_of(code, modifiers)).flatten().into_iter().collect()
}

#[cfg(test)]
mod tests {
    use super::split_chord;

    #[test]
    fn a_chord_can_end_in_the_plus_key() {
        assert_eq!(split_chord("Control+Shift+k"), ["Control", "Shift", "k"]);
        assert_eq!(split_chord("Control++"), ["Control", "+"]);
        assert_eq!(split_chord("+"), ["+"]);
    }
}

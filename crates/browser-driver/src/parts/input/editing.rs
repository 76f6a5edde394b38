//! On macOS editing keys belong to the system's text views and menus, which synthetic keys do not reach. So the command
//! of each goes along with it. The keys are those of Apple's list of shortcuts.

use super::layout::{ALT, CONTROL, META, SHIFT};

/// With Shift, each of these extends the selection.
const MOVES: [(u8, &str, &str); 20] = [
    (META, "ArrowLeft", "moveToLeftEndOfLine"),
    (META, "ArrowRight", "moveToRightEndOfLine"),
    (META, "ArrowUp", "moveToBeginningOfDocument"),
    (META, "ArrowDown", "moveToEndOfDocument"),
    (ALT, "ArrowLeft", "moveWordLeft"),
    (ALT, "ArrowRight", "moveWordRight"),
    (ALT, "ArrowUp", "moveToBeginningOfParagraph"),
    (ALT, "ArrowDown", "moveToEndOfParagraph"),
    (CONTROL, "KeyA", "moveToBeginningOfParagraph"),
    (CONTROL, "KeyE", "moveToEndOfParagraph"),
    (CONTROL, "KeyB", "moveBackward"),
    (CONTROL, "KeyF", "moveForward"),
    (CONTROL, "KeyP", "moveUp"),
    (CONTROL, "KeyN", "moveDown"),
    (CONTROL | ALT, "KeyB", "moveWordBackward"),
    (CONTROL | ALT, "KeyF", "moveWordForward"),
    (0, "ArrowLeft", "moveLeft"),
    (0, "ArrowRight", "moveRight"),
    (0, "ArrowUp", "moveUp"),
    (0, "ArrowDown", "moveDown"),
];

const EDITS: [(u8, &str, &str); 20] = [
    (0, "Backspace", "deleteBackward"),
    (0, "Delete", "deleteForward"),
    (META, "KeyA", "selectAll"),
    (META, "KeyC", "copy"),
    (META, "KeyV", "paste"),
    (META, "KeyX", "cut"),
    (META, "KeyZ", "undo"),
    (META | SHIFT, "KeyZ", "redo"),
    (META, "Backspace", "deleteToBeginningOfLine"),
    (META, "Delete", "deleteToEndOfLine"),
    (ALT, "Backspace", "deleteWordBackward"),
    (ALT, "Delete", "deleteWordForward"),
    (CONTROL, "KeyD", "deleteForward"),
    (CONTROL, "KeyH", "deleteBackward"),
    (CONTROL, "KeyK", "deleteToEndOfParagraph"),
    (CONTROL, "KeyT", "transpose"),
    (CONTROL, "KeyY", "yank"),
    (META | SHIFT | ALT, "KeyV", "pasteAndMatchStyle"),
    (SHIFT, "Home", "moveToBeginningOfDocumentAndModifySelection"),
    (SHIFT, "End", "moveToEndOfDocumentAndModifySelection"),
];

/// What a key of this code does on macOS, beyond what the browser knows by itself.
pub(super) fn command_of(code: &str, modifiers: u8) -> Option<String> {
    let find = |table: &[(u8, &str, &'static str)], held| {
        table.iter().find(|(wanted, key, _)| *wanted == held && *key == code).map(|(.., command)| *command)
    };
    let ending = if modifiers & SHIFT == 0 { "" } else { "AndModifySelection" };
    let moved = find(&MOVES, modifiers & !SHIFT).map(|command| format!("{command}{ending}"));
    moved.or(find(&EDITS, modifiers).map(str::to_owned))
}

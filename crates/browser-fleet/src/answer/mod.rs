//! Answers and their parts: sections, code, changes, cuts, and what has been told of each tab.

pub(crate) mod changes;
pub(crate) mod code;
mod cut;
mod from_child;
mod menus;
mod notes;
mod revisions;
mod sections;
mod size;
mod tab_log;
mod transcript;

pub use cut::LEAST_ANSWER_CHARS;
use forge_primitives::BrowserPart;
pub(crate) use from_child::{ChildCall, Output};
pub(crate) use notes::Notes;
pub(crate) use revisions::{MAX_INLINE_DIFF_CHARS, Revision, RevisionCount};
pub(crate) use sections::{Answer, DismissedDialog, Line, Section, Standing, Title};
pub(crate) use size::{MAX_IMAGE_BYTES, bound};
pub(crate) use tab_log::{Header, Reader, TabLog, console_line, tab_rows};
pub use transcript::Transcript;

use crate::caller::Redactor;

/// A storage state is saved whole, since it would not sign in otherwise. This says so if it holds secrets.
pub(crate) fn note_on_secrets_in_state(state: &str, redactor: &Redactor) -> Option<String> {
    let names = redactor.names_in(state).join(", ");
    (!names.is_empty()).then(|| {
        format!("The saved state holds secrets in the clear, since it could not sign in without them: {names}. Do not read or share the file.")
    })
}

/// The block that stands for a saved file.
pub(crate) fn link_to(path: &std::path::Path) -> Option<BrowserPart> {
    Some(BrowserPart::Link {
        uri: url::Url::from_file_path(path).ok()?.into(),
        name: path.file_name()?.display().to_string(),
        mime_type: mime_guess::from_path(path).first_or_octet_stream().to_string(),
    })
}

/// A number with its noun, such as `2 tabs`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

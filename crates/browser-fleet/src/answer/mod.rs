//! The parts that answers are made of: code, changes, cuts, and what has been told of each tab.

pub(crate) mod changes;
pub(crate) mod code;
mod cut;
mod tab_log;
mod transcript;

pub use cut::LEAST_ANSWER_CHARS;
pub(crate) use cut::fit;
use forge_primitives::BrowserPart;
pub(crate) use tab_log::{Header, TabLog, console_line, tab_rows};
pub use transcript::Transcript;

/// The block that stands for a saved file.
pub(crate) fn link_to(path: &std::path::Path) -> Option<BrowserPart> {
    Some(BrowserPart::Link {
        uri: url::Url::from_file_path(path).ok()?.into(),
        name: path.file_name()?.display().to_string(),
        mime_type: mime_guess::from_path(path).first_or_octet_stream().to_string(),
    })
}

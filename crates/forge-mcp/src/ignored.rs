//! Tells a caller which of its arguments no tool has read.

use forge_primitives::{BrowserAnswer, BrowserPart};

const MAX_NAMES: usize = 10;
const MAX_NAME_CHARS: usize = 64;
const HEADING: &str = "### Notes\n";

/// Adds a note that names the `unknown` arguments of `tool`, if there are any.
pub(crate) fn note(answer: &mut BrowserAnswer, tool: &str, unknown: &[String]) {
    if unknown.is_empty() {
        return;
    }
    let quoted = |name: &String| format!("{:?}", name.chars().take(MAX_NAME_CHARS).collect::<String>());
    let mut names = unknown.iter().take(MAX_NAMES).map(quoted).collect::<Vec<_>>().join(", ");
    if unknown.len() > MAX_NAMES {
        names += &format!(" and {} more", unknown.len() - MAX_NAMES);
    }
    let line = format!("- Ignored, because {tool} has no such argument: {names}.");
    match answer.parts.first_mut() {
        Some(BrowserPart::Text(text)) if text.is_empty() => *text = format!("{HEADING}{line}"),
        Some(BrowserPart::Text(text)) if text.starts_with("### ") => {
            let last_section = &text[text.rfind("\n### ").map_or(0, |at| at + 1)..];
            let heading = if last_section.starts_with(HEADING) { "" } else { HEADING };
            text.extend(["\n", heading, &line]);
        }
        // Such as JSON, which has to stay whole.
        _ => answer.parts.push(BrowserPart::Text(format!("{HEADING}{line}"))),
    }
}

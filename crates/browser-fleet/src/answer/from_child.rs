//! Reads an answer of `@playwright/mcp` into sections, and takes over the files that it wrote.

use std::{
    path::{Path, PathBuf},
    time::SystemTime,
};

use forge_primitives::BrowserPart;
use serde_json::Value;

use super::{Answer, Line, Section, Title};
use crate::{
    caller::{Caller, Syntax, is_stamped, rewrite_text},
    error::Result,
    fs::{read_text, write_private},
};

/// A page's text can hold any line, so only these start a section, and each at most once.
const TITLES: [Title; 8] = [
    Title::Error,
    Title::Result,
    Title::Code,
    Title::OpenTabs,
    Title::Page,
    Title::ModalState,
    Title::Snapshot,
    Title::Events,
];

/// What a tool gives back, where that needs treatment of its own.
#[derive(Clone, Copy, Eq, PartialEq)]
pub(crate) enum Output {
    Ordinary,
    /// The result of the caller's code, which has a size limit.
    Computed,
    /// A file that has to keep its secrets to be of use.
    StorageState,
    Trace,
}

/// A call that a child has answered.
pub(crate) struct ChildCall {
    pub caller: Caller,
    pub output: Output,
    /// The file that the caller named for the result.
    pub filename: Option<String>,
    /// No file from before this time is the child's.
    pub child_started: SystemTime,
}

impl ChildCall {
    /// The answer in an MCP tool result. This blocks.
    pub fn read(&self, result: &Value) -> Result<Answer> {
        let mut answer = Answer { is_error: result["isError"] == true, ..Answer::default() };
        for block in result["content"].as_array().into_iter().flatten() {
            let text = |key: &str| block[key].as_str().unwrap_or_default().to_owned();
            answer.attachments.push(match block["type"].as_str() {
                Some("text") if answer.sections.is_empty() => {
                    answer.sections = sections(&self.caller.redactor.reveal(text("text")));
                    continue;
                }
                Some("text") => BrowserPart::Text(self.caller.redact(text("text"))),
                Some("image") => BrowserPart::Image { data: text("data"), mime_type: text("mimeType") },
                Some("resource_link") => {
                    BrowserPart::Link { uri: text("uri"), name: text("name"), mime_type: text("mimeType") }
                }
                _ => BrowserPart::Text(self.caller.redact(block.to_string())),
            });
        }
        if self.output == Output::Computed {
            browser_driver::check_result_size(answer.text(Title::Result).map_or(0, |text| text.len()))?;
        }
        for title in [Title::Result, Title::Snapshot, Title::Events] {
            for line in answer.text(title).unwrap_or_default().lines() {
                if let Err(error) = self.take_file(&mut answer, title, line) {
                    answer.add_notes(vec![format!("A file that this answer names may be incomplete. {error}")]);
                }
            }
        }
        Ok(answer)
    }

    /// If `line` names a file that the child wrote, redacts that as our own files are, and adds it to the answer.
    fn take_file(&self, answer: &mut Answer, title: Title, line: &str) -> Result<()> {
        let files = &self.caller.files;
        let redactor = &self.caller.redactor;
        if let Some(download) = self.download_in(line).filter(|_| title == Title::Events) {
            answer.files.push(download);
            return Ok(());
        }
        let Some(path) = self.written_file_in(line) else { return Ok(()) };
        match self.output {
            Output::StorageState if title == Title::Result => {
                let state = redactor.reveal(read_text(&path)?);
                write_private(&path, state.as_bytes())?;
                answer.add_notes(Vec::from_iter(super::note_on_secrets_in_state(&state, redactor)));
            }
            Output::Trace if path.extension().is_some_and(|extension| extension == "trace") => {
                files.finish_trace(&path, self.child_started, redactor)?;
            }
            Output::Trace if title == Title::Result => {}
            _ if redactor.is_active() => {
                let syntax = if title == Title::Snapshot { Syntax::Snapshot } else { Syntax::Prose };
                rewrite_text(&path, |text| redactor.redact(redactor.reveal(text), syntax))?;
            }
            _ => {}
        }
        if let Some(section) = answer.sections.iter_mut().find(|it| it.title == title && title == Title::Snapshot) {
            // A remote caller cannot follow a link to a file here.
            if self.filename.is_none() && (self.caller.slot.remote || self.caller.settings.inline_snapshots) {
                *section = Section::fenced(title, "yaml", vec![Line::own(read_text(&path)?)]);
            } else {
                section.linked = Some(path.clone());
            }
        }
        answer.files.push(path);
        Ok(())
    }

    /// A page can put any line into an answer, so a file counts only if it is new, and has a name that the child gives.
    fn written_file_in(&self, line: &str) -> Option<PathBuf> {
        let files = &self.caller.files;
        let name = match line.strip_prefix("- New console entries: ") {
            Some(entries) => entries.rsplit_once("#L")?.0,
            None => line.strip_prefix("- [")?.strip_suffix(')')?.split_once("](")?.1,
        };
        let path = files.resolve(name).ok()?;
        let is_named = self.filename.as_ref().is_some_and(|name| files.resolve(name).is_ok_and(|it| it == path));
        let is_output = is_stamped(&path) && path.parent() == Some(&files.output);
        let is_trace = self.output == Output::Trace;
        let is_new = path.metadata().ok().filter(|it| it.is_file())?.modified().ok()? >= self.child_started;
        (is_new && (is_named || is_output || is_trace)).then_some(path)
    }

    fn download_in(&self, line: &str) -> Option<PathBuf> {
        let name = line.strip_prefix("- Downloaded file ")?.strip_suffix('"')?.rsplit_once(" to \"")?.1;
        let path = self.caller.files.resolve(Path::new(name)).ok()?;
        let is_new = path.metadata().ok()?.created().ok()? >= self.child_started;
        (is_new && path.parent() == Some(&self.caller.files.output)).then_some(path)
    }
}

fn sections(text: &str) -> Vec<Section> {
    let mut found: Vec<(Title, Vec<&str>)> = vec![(Title::None, Vec::new())];
    for line in text.split('\n') {
        let title = TITLES.into_iter().find(|title| line.strip_prefix("### ") == Some(title.name()));
        match title.filter(|title| found.iter().all(|(seen, _)| seen != title)) {
            Some(title) => found.push((title, Vec::new())),
            None => found.last_mut().expect("it starts with one").1.push(line),
        }
    }
    found.into_iter().filter(|(_, lines)| !lines.is_empty()).map(|(title, lines)| section(title, &lines)).collect()
}

fn section(title: Title, lines: &[&str]) -> Section {
    match (title, lines) {
        (Title::Code | Title::Snapshot, [opening, body @ .., "```"]) if opening.starts_with("```") => {
            let syntax = if title == Title::Code { Syntax::Code } else { Syntax::Snapshot };
            Section::fenced(title, &opening["```".len()..], vec![Line::in_syntax(syntax, body.join("\n"))])
        }
        (Title::Page | Title::OpenTabs, _) => Section::new(title, lines.iter().map(|line| fact(line)).collect()),
        _ => Section::new(title, vec![lines.join("\n").into()]),
    }
}

/// A line about a tab, whose label or index is not the page's text.
fn fact(line: &str) -> Line {
    let is_label = |label: &str| {
        matches!(label, "Page URL" | "Page Title" | "HTTP status" | "Console") || label.parse::<u8>().is_ok()
    };
    match line.strip_prefix("- ").and_then(|rest| rest.split_once(':')).filter(|(label, _)| is_label(label)) {
        Some((label, text)) => Line::labelled(format!("- {label}:"), text),
        None => line.into(),
    }
}

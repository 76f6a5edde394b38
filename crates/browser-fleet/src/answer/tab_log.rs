//! What answers have told of a tab so far, so that the next tells only what is new.

use std::{fs::File, io::Write, path::PathBuf, sync::Arc, time::SystemTime};

use browser_driver::{ConsoleCounts, ConsoleMessage, Page};
use forge_primitives::Upstream;

use crate::{Error, caller::Caller, error::Result};

/// The facts about a tab that head an answer.
#[derive(Clone, PartialEq)]
pub(crate) struct Header {
    title: String,
    url: String,
    isolated_context: Option<String>,
    is_current: bool,
    is_crashed: bool,
    status: Option<(u16, String)>,
    console: ConsoleCounts,
    tools: usize,
}

impl Header {
    pub fn of(page: &Page, isolated_context: Option<String>, title: String, is_current: bool) -> Self {
        let is_crashed = matches!(page.failure(), Some(browser_driver::Error::PageCrashed));
        Self {
            title,
            url: page.url(),
            isolated_context,
            is_current,
            is_crashed,
            status: page.document_status(),
            console: page.console_counts(),
            tools: page.tools().len(),
        }
    }

    /// The `Page` section.
    pub fn lines(&self) -> Vec<String> {
        let ConsoleCounts { errors, warnings, .. } = self.console;
        let status = self.status.as_ref().filter(|(code, _)| !(200..300).contains(code));
        [
            Some(format!("- Page URL: {}", self.url)),
            (!self.title.is_empty()).then(|| format!("- Page Title: {}", self.title)),
            self.isolated_context.as_ref().map(|name| format!("- Isolated context: {name}")),
            self.is_crashed.then(|| "- Page status: crashed".to_owned()),
            status.map(|(code, text)| format!("- HTTP status: {code} {text}").trim_end().to_owned()),
            (self.tools > 0).then(|| {
                format!("- {} webmcp tool{} available on the page", self.tools, if self.tools == 1 { "" } else { "s" })
            }),
            (errors + warnings > 0).then(|| format!("- Console: {errors} errors, {warnings} warnings")),
        ]
        .into_iter()
        .flatten()
        .collect()
    }
}

/// The list of tabs, a row each.
pub(crate) fn tab_rows(headers: &[(Header, bool)]) -> Vec<String> {
    if headers.is_empty() {
        return vec!["No open tabs. Navigate to a URL to create one.".to_owned()];
    }
    let row = |(index, (tab, _)): (usize, &(Header, bool))| {
        let (current, crashed) =
            (if tab.is_current { " (current)" } else { "" }, if tab.is_crashed { " [crashed]" } else { "" });
        let context =
            tab.isolated_context.as_ref().map(|name| format!(" [isolatedContext: {name}]")).unwrap_or_default();
        format!("- {index}:{current} [{}]({}){crashed}{context}", tab.title, tab.url)
    };
    headers.iter().enumerate().map(row).collect()
}

/// A console entry as the caller's version of upstream writes it: 0.0.83 counts a script's lines from 0, later ones from 1.
pub(crate) fn console_line(message: &ConsoleMessage, caller: &Caller) -> String {
    let from_one = || {
        let (entry, line) = message.line.rsplit_once(':')?;
        Some(format!("{entry}:{}", line.parse::<u64>().ok()?.saturating_add(1)))
    };
    let counts_from_one = caller.follows(Upstream::V0_0_86) && !message.uncaught;
    counts_from_one.then(from_one).flatten().unwrap_or_else(|| message.line.clone())
}

/// A slot, and the id of the client that it calls from where that matters.
type Reader = (String, Option<String>);

pub(crate) struct TabLog {
    /// With `--snapshot-mode diff`: the last whole snapshot and who knows it, and who has been told how changes read.
    pub seen: Option<(Reader, Arc<str>)>,
    pub explained_to: Option<Reader>,
    /// Whether its requests have been listed from before its last navigation, so that their numbers count on.
    pub listed_all_requests: bool,
    shown: Option<Header>,
    /// The number of the first console entry that no answer has linked to.
    console_cursor: usize,
    /// When the console log began, and its file with the number of lines in it.
    console_start: SystemTime,
    console_file: Option<(PathBuf, usize)>,
}

impl Default for TabLog {
    fn default() -> Self {
        Self {
            seen: None,
            explained_to: None,
            listed_all_requests: false,
            shown: None,
            console_cursor: 0,
            console_start: SystemTime::now(),
            console_file: None,
        }
    }
}

impl TabLog {
    /// Records that `header` is being shown, and tells whether it is news.
    pub fn show(&mut self, header: &Header) -> bool {
        self.shown.replace(header.clone()).as_ref() != Some(header)
    }

    /// Starts a new console log, for the page that is about to be opened.
    pub fn restart_console(&mut self, page: &Page) {
        page.console_messages_from(&mut self.console_cursor);
        (self.console_start, self.console_file) = (SystemTime::now(), None);
    }

    /// Appends the new console entries to the log file, and gives the line that points to them.
    pub fn write_console(&mut self, page: &Page, caller: &Caller) -> Result<Option<(String, PathBuf)>> {
        let messages = page.console_messages_from(&mut self.console_cursor);
        let entries = messages.iter().filter(|message| message.level <= caller.config().console.level).map(|message| {
            format!(
                "[{:8}ms] {}\n",
                message.at.duration_since(self.console_start).unwrap_or_default().as_millis(),
                console_line(message, caller)
            )
        });
        let text = caller.redact(entries.collect());
        if text.is_empty() {
            return Ok(None);
        }
        let (path, before) = match self.console_file.take().filter(|(path, _)| path.is_file()) {
            Some(file) => file,
            None => {
                (caller.files.create_stamped("console", "log", self.console_start.try_into().unwrap_or_default())?.0, 0)
            }
        };
        File::options()
            .append(true)
            .open(&path)
            .and_then(|mut file| file.write_all(text.as_bytes()))
            .map_err(Error::file("write", &path))?;
        let (first, last) = (before + 1, before + text.matches('\n').count());
        self.console_file = Some((path.clone(), last));
        let range = if first == last { format!("L{first}") } else { format!("L{first}-L{last}") };
        Ok(Some((format!("- New console entries: {}#{range}", caller.files.show_bare(&path)), path)))
    }
}

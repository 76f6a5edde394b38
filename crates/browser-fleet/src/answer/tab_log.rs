//! What answers have told of a tab so far, so that the next tells only what is new.

use std::{fs::File, io::Write, path::PathBuf, sync::Arc, time::SystemTime};

use browser_driver::{ConsoleCounts, ConsoleMessage, Page, Request};
use forge_primitives::Upstream;

use super::Line;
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
    pub fn of(page: &Page, isolated_context: Option<String>, title: String, is_current: bool, caller: &Caller) -> Self {
        let is_crashed = matches!(page.failure(), Some(browser_driver::Error::PageCrashed));
        Self {
            title,
            url: page.url(),
            isolated_context,
            is_current,
            is_crashed,
            status: page.network.document_status(),
            // A lean answer tells the errors themselves.
            console: if caller.config().lean { ConsoleCounts::default() } else { page.console.counts() },
            tools: page.webmcp.tools().len(),
        }
    }

    /// The `Page` section.
    pub fn lines(&self) -> Vec<Line> {
        let ConsoleCounts { errors, warnings, .. } = self.console;
        let status = self.status.as_ref().filter(|(code, _)| !(200..300).contains(code));
        [
            Some(Line::labelled("- Page URL: ", &self.url)),
            (!self.title.is_empty()).then(|| Line::labelled("- Page Title: ", &self.title)),
            self.isolated_context.as_ref().map(|name| Line::labelled("- Isolated context: ", name)),
            self.is_crashed.then(|| Line::own("- Page status: crashed")),
            status.map(|(code, text)| Line::labelled(format!("- HTTP status: {code}"), format!(" {text}").trim_end())),
            (self.tools > 0).then(|| {
                let plural = if self.tools == 1 { "" } else { "s" };
                Line::own(format!("- {} webmcp tool{plural} available on the page", self.tools))
            }),
            (errors + warnings > 0).then(|| Line::own(format!("- Console: {errors} errors, {warnings} warnings"))),
        ]
        .into_iter()
        .flatten()
        .collect()
    }
}

/// The list of tabs, a row each.
pub(crate) fn tab_rows(headers: &[(Header, bool)]) -> Vec<Line> {
    if headers.is_empty() {
        return vec![Line::own("No open tabs. Navigate to a URL to create one.")];
    }
    let row = |(index, (tab, _)): (usize, &(Header, bool))| {
        let current = if tab.is_current { " (current)" } else { "" };
        let crashed = if tab.is_crashed { " [crashed]" } else { "" };
        let context =
            tab.isolated_context.as_ref().map(|name| format!(" [isolatedContext: {name}]")).unwrap_or_default();
        Line::labelled(format!("- {index}:{current} "), format!("[{}]({}){crashed}{context}", tab.title, tab.url))
    };
    headers.iter().enumerate().map(row).collect()
}

/// A console entry as the caller's version of upstream writes it: 0.0.83 counts a script's lines from 0, later ones from 1.
pub(crate) fn console_line(message: &ConsoleMessage, caller: &Caller) -> String {
    let from_one = || {
        let (entry, line) = message.line.rsplit_once(':')?;
        Some(format!("{entry}:{}", line.parse::<u64>().ok()?.saturating_add(1)))
    };
    let counts_from_one = caller.follows(Upstream::V0_0_86) && !message.uncaught && !message.is_source_mapped;
    counts_from_one.then(from_one).flatten().unwrap_or_else(|| message.line.clone())
}

/// A slot, and the id of the client that it calls from where that matters.
pub(crate) type Reader = (String, Option<String>);

pub(crate) struct TabLog {
    /// With `--snapshot-mode diff`: the last whole snapshot and who knows it, and who has been told how changes read.
    pub seen: Option<(Reader, Arc<str>)>,
    pub explained_to: Option<Reader>,
    /// With `--upstream 0.0.88`: the last whole snapshot.
    pub revision: Option<super::Revision>,
    /// With `--lean`: who has had the last view or changes, and the tab's address then.
    pub viewed: Option<(Reader, String)>,
    /// The numbers of the first console entry and the first failed request that no lean answer has looked at.
    trouble_cursors: (usize, usize),
    /// True if the tab's requests from before its last navigation have been listed, so that numbering continues.
    pub listed_all_requests: bool,
    shown: Option<Header>,
    /// The number of the first console entry that no answer has linked to.
    console_cursor: usize,
    pub console_file: ConsoleFile,
}

impl Default for TabLog {
    fn default() -> Self {
        Self {
            seen: None,
            explained_to: None,
            revision: None,
            viewed: None,
            trouble_cursors: (0, 0),
            listed_all_requests: false,
            shown: None,
            console_cursor: 0,
            console_file: ConsoleFile::new(),
        }
    }
}

impl TabLog {
    /// Records that `header` is being shown, and tells whether it differs from the last one shown.
    pub fn show(&mut self, header: &Header) -> bool {
        self.shown.replace(header.clone()).as_ref() != Some(header)
    }

    /// Has the next answer show the page whole.
    pub fn forget_shown(&mut self) {
        self.seen = None;
        self.revision = None;
        self.viewed = None;
    }

    /// The console entries and the failed requests since the last lean answer.
    pub fn take_trouble(&mut self, page: &Page) -> (Vec<ConsoleMessage>, Vec<Request>) {
        let (console, failures) = &mut self.trouble_cursors;
        (page.console.messages_from(console), page.network.failed_requests_from(failures))
    }

    /// Starts a new console log, for the page that is about to be opened.
    pub fn restart_console(&mut self, page: &Page) {
        page.console.messages_from(&mut self.console_cursor);
        self.console_file = ConsoleFile::new();
    }

    /// The console entries that no answer has linked to, down to the caller's level.
    pub fn take_console(&mut self, page: &Page, caller: &Caller) -> Vec<ConsoleMessage> {
        let mut messages = page.console.messages_from(&mut self.console_cursor);
        messages.retain(|message| message.level <= caller.config().console.level);
        messages
    }
}

/// The file that holds the console entries of one page.
#[derive(Clone)]
pub(crate) struct ConsoleFile {
    start: SystemTime,
    /// The path of the log file, which is created with the first entry.
    pub path: Option<PathBuf>,
    lines: usize,
}

impl ConsoleFile {
    fn new() -> Self {
        Self { start: SystemTime::now(), path: None, lines: 0 }
    }

    /// Appends entries, and gives the line that points to them. This blocks.
    pub fn append(&mut self, messages: &[ConsoleMessage], caller: &Caller) -> Result<Line> {
        let entry = |message: &ConsoleMessage| {
            let milliseconds = message.at.duration_since(self.start).unwrap_or_default().as_millis();
            format!("[{milliseconds:8}ms] {}\n", caller.redact(console_line(message, caller)))
        };
        let text: String = messages.iter().map(entry).collect();
        let path = match self.path.take().filter(|path| path.is_file()) {
            Some(path) => path,
            None => {
                self.lines = 0;
                caller.files.create_stamped("console", "log", self.start.try_into().unwrap_or_default())?.0
            }
        };
        let path = self.path.insert(path);
        let file = File::options().append(true).open(&path);
        file.and_then(|mut file| file.write_all(text.as_bytes())).map_err(Error::file("write", &*path))?;
        let first = self.lines + 1;
        self.lines += text.matches('\n').count();
        let range = if first == self.lines { format!("L{first}") } else { format!("L{first}-L{}", self.lines) };
        Ok(Line::own(format!("- New console entries: {}#{range}", caller.files.show_bare(path))))
    }
}

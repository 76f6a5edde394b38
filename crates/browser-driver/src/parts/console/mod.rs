//! What a tab has logged and thrown.

mod history;

use std::time::{Duration, SystemTime};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use self::history::History;
use crate::{
    SourceLocation,
    cdp::{self, CdpSession, Event},
    remote_object::{preview, thrown},
    scripts::{OWN_SOURCE, TRACKER},
};

const MAX_BYTES: usize = 1 << 20;
const MAX_MESSAGE_BYTES: usize = 128 << 10;
/// All tabs of a browser share one pipe, so a page that logs this many entries within this time is muted for a while.
const FLOOD_ENTRIES: usize = 10_000;
const FLOOD_MS: f64 = 5000.0;
const MUTED_MS: f64 = 10_000.0;

/// How severe a message is. As a filter, each level includes the more severe levels.
#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "the names say it")]
pub enum ConsoleLevel {
    Error,
    Warning,
    #[default]
    Info,
    Debug,
}

/// One entry of the console.
#[derive(Clone, Debug)]
pub struct ConsoleMessage {
    /// The severity of the entry.
    pub level: ConsoleLevel,
    /// True for an uncaught exception.
    pub uncaught: bool,
    /// The entry as an agent reads it.
    pub line: String,
    /// The source position where the entry was logged or thrown.
    pub place: Option<SourceLocation>,
    /// True if `line` has been rewritten to end with a source-mapped position, which counts from 1.
    pub is_source_mapped: bool,
    /// The time when the entry was logged.
    pub at: SystemTime,
}

/// How many entries the current document has caused, including those that are no longer held.
#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
#[expect(missing_docs, reason = "the names say it")]
pub struct ConsoleCounts {
    pub total: usize,
    pub errors: usize,
    pub warnings: usize,
}

#[derive(Default)]
struct Log {
    history: History<ConsoleMessage, MAX_BYTES>,
    /// The number of the current document's first entry.
    navigation: usize,
    counts: ConsoleCounts,
    /// The start of the current burst of entries, by the page's clock, and the number of entries in it.
    burst: (f64, usize),
}

/// The console of a tab.
#[derive(Default)]
pub struct Console(Mutex<Log>);

impl Console {
    /// The entries of the current document, or with `whole_life` all entries that the tab still holds.
    pub fn messages(&self, whole_life: bool) -> Vec<ConsoleMessage> {
        let mut start = if whole_life { 0 } else { self.0.lock().navigation };
        self.messages_from(&mut start)
    }

    /// The entries from number `cursor` on. The cursor moves past them.
    pub fn messages_from(&self, cursor: &mut usize) -> Vec<ConsoleMessage> {
        let history = &self.0.lock().history;
        history.since(std::mem::replace(cursor, history.end())).map(|(_, message)| message.clone()).collect()
    }

    /// The counts for the current document.
    pub fn counts(&self) -> ConsoleCounts {
        self.0.lock().counts
    }

    pub(crate) fn mark_navigation(&self) {
        let mut log = self.0.lock();
        log.navigation = log.history.end();
        log.counts = ConsoleCounts::default();
    }

    pub(crate) fn on_event(&self, session: &CdpSession, event: &Event) {
        let mut log = self.0.lock();
        match event {
            // Context 0 marks the replay of entries whose document is gone.
            Event::ConsoleApiCalled(event) if event.execution_context_id != Some(0) => {
                log.log_call(session, event);
                log.mute_if_flooding(session, event);
            }
            // A worker's entries also come from its own session.
            Event::LogEntryAdded(cdp::LogEntryAdded { entry }) if entry.source != "worker" => {
                let own = cdp::CallFrame { url: entry.url.clone(), line_number: entry.line_number, column_number: 0.0 };
                let origin = if entry.url == OWN_SOURCE { caller(&entry.stack_trace) } else { own };
                log.add(&entry.level, &entry.text, &origin, entry.timestamp);
            }
            Event::ExceptionThrown(cdp::ExceptionThrown { timestamp, exception_details: details }) => {
                log.counts.errors += 1;
                let own = || SourceLocation::from_cdp(&details.url, details.line_number, details.column_number);
                let place = SourceLocation::of_call_frame(&caller(&details.stack_trace)).or_else(own);
                log.push(ConsoleLevel::Error, true, uncaught(details), place, *timestamp);
            }
            _ => {}
        }
    }

    /// Adds what a service worker of the tab has logged.
    pub(crate) fn log_for_service_worker(&self, worker: &CdpSession, event: &cdp::ConsoleApiCalled) {
        let mut console = self.0.lock();
        console.log_call(worker, event);
        if console.has_just_flooded(event) {
            // A worker has no tracker that could mute it for a while.
            worker.post(cdp::DisableRuntime {});
            let line = "[forge-mcp] A service worker floods the console, and is no longer listened to.";
            console.push(ConsoleLevel::Error, false, line.into(), None, event.timestamp);
        }
    }
}

impl Log {
    fn log_call(&mut self, session: &CdpSession, event: &cdp::ConsoleApiCalled) {
        let text = event.args.iter().map(preview).collect::<Vec<_>>().join(" ");
        // Playwright's `setContent` signals to itself through the console.
        if !text.starts_with("--playwright--set--content--") {
            self.add(&event.kind, &text, &caller(&event.stack_trace), event.timestamp);
        }
        if self.history.end().is_multiple_of(64) {
            // Chromium keeps every logged object alive until its object group is released.
            session.post(cdp::ReleaseObjectGroup { object_group: "console".into() });
        }
    }

    /// Counts an entry, and returns true if this entry reaches the flood limit.
    fn has_just_flooded(&mut self, event: &cdp::ConsoleApiCalled) -> bool {
        let now = event.timestamp;
        let (since, count) = self.burst;
        self.burst = if now - since > FLOOD_MS { (now, 1) } else { (since, count + 1) };
        self.burst.1 == FLOOD_ENTRIES
    }

    fn mute_if_flooding(&mut self, session: &CdpSession, event: &cdp::ConsoleApiCalled) {
        if self.has_just_flooded(event) {
            let mute = format!("{TRACKER}?.mute({MUTED_MS})");
            session.post(cdp::Evaluate { context_id: event.execution_context_id, ..cdp::Evaluate::of(mute) });
            let line = format!("[forge-mcp] The page floods its console, which is muted for {} s.", MUTED_MS / 1000.0);
            self.push(ConsoleLevel::Error, false, line, None, event.timestamp);
        }
    }

    fn add(&mut self, kind: &str, text: &str, origin: &cdp::CallFrame, timestamp: f64) {
        self.counts.errors += usize::from(kind == "error");
        self.counts.warnings += usize::from(kind == "warning");
        let level = match kind {
            "error" | "assert" => ConsoleLevel::Error,
            "warning" => ConsoleLevel::Warning,
            "debug" | "trace" | "clear" | "profile" | "profileEnd" => ConsoleLevel::Debug,
            _ if kind.contains("Group") => ConsoleLevel::Debug,
            _ => ConsoleLevel::Info,
        };
        let line = format!("[{}] {text} @ {}:{}", kind.to_uppercase(), origin.url, origin.line_number);
        self.push(level, false, line, SourceLocation::of_call_frame(origin), timestamp);
    }

    fn push(
        &mut self,
        level: ConsoleLevel,
        uncaught: bool,
        mut line: String,
        place: Option<SourceLocation>,
        timestamp: f64,
    ) {
        if line.len() > MAX_MESSAGE_BYTES {
            let end = (0..=MAX_MESSAGE_BYTES).rfind(|at| line.is_char_boundary(*at)).unwrap_or_default();
            line = format!("{}… ({} more bytes)", &line[..end], line.len() - end);
        }
        let at = SystemTime::UNIX_EPOCH + Duration::try_from_secs_f64(timestamp / 1000.0).unwrap_or_default();
        self.counts.total += 1;
        let bytes = line.len() + place.as_ref().map_or(0, |place| place.url.len());
        self.history.push(ConsoleMessage { level, uncaught, line, place, is_source_mapped: false, at }, bytes);
    }
}

/// The innermost frame of a stack that is the page's own.
fn caller(stack: &cdp::StackTrace) -> cdp::CallFrame {
    stack.call_frames.iter().find(|frame| frame.url != OWN_SOURCE).cloned().unwrap_or_default()
}

fn uncaught(details: &cdp::ExceptionDetails) -> String {
    let text = thrown(details);
    match text.split_once(": ") {
        // Upstream shows only the message of an error that has no stack.
        Some((_, message)) if !text.contains("\n    at") => message.to_owned(),
        _ => text,
    }
}

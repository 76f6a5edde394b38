//! What a tab has logged and thrown.

mod history;

use std::time::{Duration, SystemTime};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use self::history::History;
use crate::{
    SourceLocation,
    cdp::{CdpSession, Fields},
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

    pub(crate) fn on_event(&self, session: &CdpSession, method: &str, event: &Value) {
        let mut log = self.0.lock();
        match method {
            // Context 0 marks the replay of entries whose document is gone.
            "Runtime.consoleAPICalled" if event["executionContextId"] != 0 => {
                log.log_call(session, event);
                log.mute_if_flooding(session, event);
            }
            // A worker's entries also come from its own session.
            "Log.entryAdded" if event["entry"].text("source") != "worker" => {
                let entry = &event["entry"];
                log.add(
                    entry.text("level"),
                    entry.text("text"),
                    if entry.text("url") == OWN_SOURCE { caller(entry) } else { entry },
                    entry,
                );
            }
            "Runtime.exceptionThrown" => {
                log.counts.errors += 1;
                let details = &event["exceptionDetails"];
                let place =
                    SourceLocation::of_call_frame(caller(details)).or_else(|| SourceLocation::of_call_frame(details));
                log.push(ConsoleLevel::Error, true, uncaught(details), place, event);
            }
            _ => {}
        }
    }

    /// Adds what a service worker of the tab has logged.
    pub(crate) fn log_for_service_worker(&self, worker: &CdpSession, event: &Value) {
        let mut console = self.0.lock();
        console.log_call(worker, event);
        if console.has_just_flooded(event) {
            // A worker has no tracker that could mute it for a while.
            worker.post("Runtime.disable", json!({}));
            let line = "[forge-mcp] A service worker floods the console, and is no longer listened to.";
            console.push(ConsoleLevel::Error, false, line.into(), None, event);
        }
    }
}

impl Log {
    fn log_call(&mut self, session: &CdpSession, event: &Value) {
        let text = event.list("args").iter().map(preview).collect::<Vec<_>>().join(" ");
        // Playwright's `setContent` signals to itself through the console.
        if !text.starts_with("--playwright--set--content--") {
            self.add(event.text("type"), &text, caller(event), event);
        }
        if self.history.end().is_multiple_of(64) {
            // Chromium keeps every logged object alive until its object group is released.
            session.post("Runtime.releaseObjectGroup", json!({ "objectGroup": "console" }));
        }
    }

    /// Counts an entry, and returns true if this entry reaches the flood limit.
    fn has_just_flooded(&mut self, event: &Value) -> bool {
        let now = event.number("timestamp");
        let (since, count) = self.burst;
        self.burst = if now - since > FLOOD_MS { (now, 1) } else { (since, count + 1) };
        self.burst.1 == FLOOD_ENTRIES
    }

    fn mute_if_flooding(&mut self, session: &CdpSession, event: &Value) {
        if self.has_just_flooded(event) {
            let mute = format!("{TRACKER}?.mute({MUTED_MS})");
            session.post("Runtime.evaluate", json!({ "expression": mute, "contextId": event["executionContextId"] }));
            let line = format!("[forge-mcp] The page floods its console, which is muted for {} s.", MUTED_MS / 1000.0);
            self.push(ConsoleLevel::Error, false, line, None, event);
        }
    }

    fn add(&mut self, kind: &str, text: &str, origin: &Value, event: &Value) {
        self.counts.errors += usize::from(kind == "error");
        self.counts.warnings += usize::from(kind == "warning");
        let level = match kind {
            "error" | "assert" => ConsoleLevel::Error,
            "warning" => ConsoleLevel::Warning,
            "debug" | "trace" | "clear" | "profile" | "profileEnd" => ConsoleLevel::Debug,
            _ if kind.contains("Group") => ConsoleLevel::Debug,
            _ => ConsoleLevel::Info,
        };
        let line = format!("[{}] {text} @ {}:{}", kind.to_uppercase(), origin.text("url"), origin.number("lineNumber"));
        self.push(level, false, line, SourceLocation::of_call_frame(origin), event);
    }

    fn push(
        &mut self,
        level: ConsoleLevel,
        uncaught: bool,
        mut line: String,
        place: Option<SourceLocation>,
        event: &Value,
    ) {
        if line.len() > MAX_MESSAGE_BYTES {
            let end = (0..=MAX_MESSAGE_BYTES).rfind(|at| line.is_char_boundary(*at)).unwrap_or_default();
            line = format!("{}… ({} more bytes)", &line[..end], line.len() - end);
        }
        let at = SystemTime::UNIX_EPOCH
            + Duration::try_from_secs_f64(event.number("timestamp") / 1000.0).unwrap_or_default();
        self.counts.total += 1;
        let bytes = line.len() + place.as_ref().map_or(0, |place| place.url.len());
        self.history.push(ConsoleMessage { level, uncaught, line, place, is_source_mapped: false, at }, bytes);
    }
}

/// The innermost frame of an event's stack that is the page's own.
fn caller(event: &Value) -> &Value {
    event["stackTrace"].list("callFrames").iter().find(|frame| frame.text("url") != OWN_SOURCE).unwrap_or(&Value::Null)
}

fn uncaught(details: &Value) -> String {
    let text = thrown(details);
    match text.split_once(": ") {
        // Upstream shows only the message of an error that has no stack.
        Some((_, message)) if !text.contains("\n    at") => message.to_owned(),
        _ => text,
    }
}

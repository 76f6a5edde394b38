//! Reads the audit logs that earlier releases kept of fenced sessions, `sessions/audit/ID.jsonl`.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::Deserialize;

use super::{Entry, Outcome};
use crate::{
    fs::{Format, files_in},
    store::Record,
};

/// Those of the daemon, and of standalone servers.
pub(super) fn files(home: &Path) -> Vec<PathBuf> {
    let homes = files_in(&home.join("standalone")).chain([home.to_owned()]);
    homes.flat_map(|home| files_in(&home.join("sessions").join("audit"))).collect()
}

/// Whose a log is. The name and the project are known as long as the session's record is there.
pub(super) struct Session {
    file: String,
    blank: Entry,
}

#[derive(Deserialize)]
struct Line {
    at: Timestamp,
    slot: String,
    #[serde(flatten)]
    event: Event,
}

#[derive(Deserialize)]
#[serde(tag = "event", rename_all = "lowercase")]
enum Event {
    Call { tool: String, outcome: String },
    Blocked { request: String, by: String },
    Approval { request: String, answer: String },
    Secret { name: String, origin: Option<String>, typed: bool },
}

impl Session {
    pub fn of(log: &Path) -> Self {
        let file = log.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let id = file.trim_end_matches(".older");
        let path = log.ancestors().nth(2).map(|sessions| sessions.join(format!("{id}.json")));
        let record = path.and_then(|path| Format::SESSION_RECORD.read::<Record>(&path).ok());
        let (name, project) = record.map_or((id.to_owned(), String::new()), |record| (record.name, record.project));
        let blank = Entry { session: Some(name), session_id: Some(id.to_owned()), project, ..Entry::default() };
        Self { file, blank }
    }

    /// The entry of the line that starts at `offset`.
    pub fn entry(&self, line: &[u8], offset: usize) -> Option<Entry> {
        let Line { at, slot, event } = serde_json::from_slice(line).ok()?;
        let of = |tool: &str, outcome| Entry { tool: tool.to_owned(), outcome, ..self.blank.clone() };
        let entry = match event {
            Event::Call { tool, outcome } => {
                // A call's requests were not logged, and a hand-off was logged only when it was asked for.
                let outcome = serde_json::from_value(outcome.into()).unwrap_or_default();
                of(&tool, outcome)
            }
            Event::Blocked { request, by } => {
                of(Entry::BLOCKED, Outcome::Refused).on(request).because(format!("By the key {by}."))
            }
            Event::Approval { request, answer } => {
                let outcome = match answer.split(' ').next() {
                    Some("approved") => Outcome::Ok,
                    Some("declined") => Outcome::Declined,
                    Some("abandoned") => Outcome::Cancelled,
                    _ => Outcome::Unfinished,
                };
                of(Entry::APPROVAL, outcome).on(request).because(answer)
            }
            Event::Secret { name, origin, typed } => {
                Entry { page: origin, ..of(Entry::SECRET, if typed { Outcome::Ok } else { Outcome::Refused }).on(name) }
            }
        };
        Some(Entry { id: format!("{}-{offset:08}", self.file), at, slot, ..entry })
    }
}

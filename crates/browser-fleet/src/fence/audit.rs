//! The audit log of a fenced session. It has names, origins and paths, and never a value, a query or a body.

use std::{
    collections::HashSet,
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use serde::Serialize;
use serde_json::json;

use crate::{fs::files_in, json::extend, store::FORMAT_VERSION};

/// A log that has reached this size becomes the older of two.
const MAX_BYTES: u64 = 1 << 20;
/// The oldest logs go when a folder has more.
const MAX_FILES: usize = 1000;
/// So many different requests are logged as blocked between two calls. A page must not flush the log with them.
const MAX_BLOCKED: usize = 100;

#[derive(Serialize)]
#[serde(tag = "event", rename_all = "lowercase")]
pub(crate) enum Event<'a> {
    Call {
        tool: &'a str,
        outcome: &'a str,
    },
    /// `by` is the key of the policy.
    Blocked {
        request: &'a str,
        by: &'a str,
    },
    Approval {
        request: &'a str,
        answer: &'a str,
    },
    /// One of `--secrets` has no origin.
    Secret {
        name: &'a str,
        origin: Option<&'a str>,
        typed: bool,
    },
}

#[derive(Default)]
pub(super) struct AuditLog {
    pub path: Option<PathBuf>,
    blocked: HashSet<String>,
}

impl AuditLog {
    pub fn add(&mut self, slot: &str, event: Event<'_>) {
        let event = match event {
            Event::Call { .. } => {
                self.blocked.clear();
                event
            }
            Event::Blocked { request, .. }
                if self.blocked.len() > MAX_BLOCKED || !self.blocked.insert(request.to_owned()) =>
            {
                return;
            }
            Event::Blocked { by, .. } if self.blocked.len() > MAX_BLOCKED => {
                Event::Blocked { request: "more, which are left out", by }
            }
            other => other,
        };
        let mut line = json!({ "at": jiff::Timestamp::now(), "slot": slot });
        extend(&mut line, json!(event));
        if let Some(Err(error)) = self.path.as_ref().map(|path| append(path, &format!("{line}\n"))) {
            tracing::warn!(%error, "an audit log was not written");
        }
    }
}

fn append(path: &Path, line: &str) -> io::Result<()> {
    let size = path.metadata().map(|file| file.len()).ok();
    if size.is_some_and(|size| size >= MAX_BYTES) {
        forge_system::rename(path, path.with_extension("older.jsonl"))?;
    }
    let mut header = String::new();
    if size.is_none_or(|size| size >= MAX_BYTES) {
        make_room(path.parent().ok_or(io::ErrorKind::InvalidInput)?)?;
        header = format!("{}\n", json!({ "version": FORMAT_VERSION }));
    }
    fs::File::options().append(true).create(true).open(path)?.write_all((header + line).as_bytes())
}

fn make_room(folder: &Path) -> io::Result<()> {
    forge_system::create_private_folder(folder)?;
    let mut logs = Vec::from_iter(files_in(folder).filter(|path| path.extension().is_some_and(|it| it == "jsonl")));
    if logs.len() < MAX_FILES {
        return Ok(());
    }
    logs.sort_by_cached_key(|path| path.metadata().and_then(|file| file.modified()).ok());
    logs[..=logs.len() - MAX_FILES].iter().try_for_each(fs::remove_file)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_log_is_bounded_and_a_flood_leaves_its_calls_in_it() {
        let folder = tempfile::tempdir().unwrap();
        let mut log = AuditLog { path: Some(folder.path().join("a.jsonl")), ..AuditLog::default() };
        for number in 0..10_000 {
            log.add("w", Event::Blocked { request: &format!("POST /{number}"), by: "writes" });
        }
        assert_eq!(fs::read_to_string(folder.path().join("a.jsonl")).unwrap().lines().count(), MAX_BLOCKED + 2);
        for _ in 0..3000 {
            log.add(&"w".repeat(1000), Event::Call { tool: "browser_click", outcome: "ok" });
        }
        let sizes = Vec::from_iter(files_in(folder.path()).map(|file| file.metadata().unwrap().len()));
        assert!(sizes.len() == 2 && sizes.iter().all(|size| *size < MAX_BYTES + 2000), "{sizes:?}");
    }
}

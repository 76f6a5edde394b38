//! The audit log of a fenced session. It has names, origins and paths, and never a value, a query or a body.

use std::{
    collections::HashSet,
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
    sync::Arc,
};

use parking_lot::Mutex;
use serde::Serialize;
use serde_json::json;
use tokio::{runtime::Handle, task::JoinHandle};

use crate::{
    fs::{Format, files_in},
    json::extend,
};

/// A log that reaches this size is renamed to `ID.older.jsonl`, and a new one is started.
const MAX_BYTES: u64 = 1 << 20;
/// The oldest logs are deleted when the folder has more files than this.
const MAX_FILES: usize = 1000;
/// The most blocked requests that are logged between two calls, so that a page cannot push the calls out of the log.
const MAX_BLOCKED: usize = 100;

#[derive(Serialize)]
#[serde(tag = "event", rename_all = "lowercase")]
pub(crate) enum Event<'a> {
    Call {
        tool: &'a str,
        outcome: &'a str,
    },
    /// `by` is the policy's key that blocked the request: `allow` or `writes`.
    Blocked {
        request: &'a str,
        by: &'a str,
    },
    Approval {
        request: &'a str,
        answer: &'a str,
    },
    /// `origin` is `None` for a secret from `--secrets`.
    Secret {
        name: &'a str,
        origin: Option<&'a str>,
        typed: bool,
    },
}

#[derive(Default)]
pub(super) struct AuditLog {
    pub path: Option<PathBuf>,
    /// The requests that have been logged as blocked since the last call.
    blocked: HashSet<String>,
    queue: Arc<Queue>,
}

/// The lines that wait to be written on the blocking pool.
#[derive(Default)]
struct Queue {
    lines: Mutex<Vec<String>>,
    /// Held from taking lines until they are written, so that they reach the file in order.
    writing: Mutex<()>,
}

impl Queue {
    /// Appends all waiting lines to the file. This blocks.
    fn write_to(&self, path: &Path) {
        let _writing = self.writing.lock();
        let lines = std::mem::take(&mut *self.lines.lock());
        if let Err(error) = lines.iter().try_for_each(|line| append(path, line)) {
            tracing::warn!(%error, "an audit log was not written");
        }
    }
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
        let mut lines = self.queue.lines.lock();
        lines.push(format!("{line}\n"));
        // If other lines are waiting, a job for them has been started, and will take this line too.
        if lines.len() == 1 {
            self.start_writing();
        }
    }

    /// Starts a job that ends when every line added so far is in the file.
    pub fn start_writing(&self) -> Option<JoinHandle<()>> {
        let path = self.path.clone()?;
        let queue = self.queue.clone();
        // A held write logs its end when it is dropped, which may be after the runtime has ended.
        Some(Handle::try_current().ok()?.spawn_blocking(move || queue.write_to(&path)))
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
        header = format!("{}\n", json!({ "version": Format::AUDIT_LOG.version }));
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

    #[tokio::test]
    async fn adding_does_not_wait_for_the_disk_and_keeps_the_order() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.jsonl");
        let mut log = AuditLog { path: Some(path.clone()), ..AuditLog::default() };
        let queue = log.queue.clone();
        {
            let _stalled_disk = queue.writing.lock();
            (0..50).for_each(|slot| log.add(&slot.to_string(), Event::Call { tool: "browser_click", outcome: "ok" }));
            assert!(!path.exists());
        }
        log.start_writing().unwrap().await.unwrap();
        let text = fs::read_to_string(path).unwrap();
        let slots = text.lines().skip(1).map(|line| line.parse::<serde_json::Value>().unwrap()["slot"].take());
        assert_eq!(Vec::from_iter(slots), Vec::from_iter((0..50).map(|slot| slot.to_string())));
    }

    #[tokio::test]
    async fn a_log_is_bounded_and_a_flood_leaves_its_calls_in_it() {
        let folder = tempfile::tempdir().unwrap();
        let mut log = AuditLog { path: Some(folder.path().join("a.jsonl")), ..AuditLog::default() };
        for number in 0..10_000 {
            log.add("w", Event::Blocked { request: &format!("POST /{number}"), by: "writes" });
        }
        log.start_writing().unwrap().await.unwrap();
        assert_eq!(fs::read_to_string(folder.path().join("a.jsonl")).unwrap().lines().count(), MAX_BLOCKED + 2);
        for _ in 0..3000 {
            log.add(&"w".repeat(1000), Event::Call { tool: "browser_click", outcome: "ok" });
        }
        log.start_writing().unwrap().await.unwrap();
        let sizes = Vec::from_iter(files_in(folder.path()).map(|file| file.metadata().unwrap().len()));
        assert!(sizes.len() == 2 && sizes.iter().all(|size| *size < MAX_BYTES + 2000), "{sizes:?}");
    }
}

//! Finds entries in the record. The newest files are read first, and no more of them than the query needs.

use std::{
    collections::{HashMap, hash_map},
    fs,
    path::{Path, PathBuf},
};

use jiff::{SignedDuration, Timestamp};
use memchr::memmem::Finder;
use serde::Deserialize;
use serde_json::json;

use super::{Entry, audit_log, folder_in};
use crate::{
    Error,
    error::Result,
    fs::{Format, check_size, files_in},
};

/// No file of ours comes near this.
const MAX_FILE_BYTES: u64 = 64 << 20;
/// A file system may round the time of a file's last change down by this much.
const COARSEST_FILE_TIME: SignedDuration = SignedDuration::from_secs(2);

/// Which entries are wanted.
#[derive(Clone, Debug, Default, Deserialize, PartialEq)]
#[serde(default)]
pub struct Query {
    /// Only those of this project.
    pub project: Option<String>,
    /// Only those of this agent.
    pub slot: Option<String>,
    /// Only those of the sessions with this name or id.
    pub session: Option<String>,
    /// Only those with writes.
    pub writes: bool,
    /// Only those from this time on.
    pub since: Option<Timestamp>,
    /// Only the newest, and this many of them.
    pub limit: Option<usize>,
}

/// What a query has found.
#[derive(Debug, Default)]
pub struct Found {
    /// Oldest first.
    pub entries: Vec<Entry>,
    /// True if the limit has left out older entries.
    pub has_more: bool,
    /// A sentence for each file that could not be read whole.
    pub problems: Vec<String>,
}

impl Query {
    fn admits(&self, entry: &Entry) -> bool {
        let is_session = |wanted: &String| {
            entry.session.as_ref().is_some_and(|name| name.eq_ignore_ascii_case(wanted))
                || entry.session_id.as_ref() == Some(wanted)
        };
        let is_wanted = self.project.as_ref().is_none_or(|project| *project == entry.project)
            && self.slot.as_ref().is_none_or(|slot| *slot == entry.slot)
            && self.session.as_ref().is_none_or(is_session)
            && (!self.writes || entry.has_writes());
        // What was lost may have been anybody's.
        (is_wanted || entry.tool == Entry::GAP && self.project.is_none()) && self.since.is_none_or(|it| entry.at >= it)
    }

    /// Texts that a wanted line has, in lower case. Looking for them is much quicker than parsing.
    fn marks(&self) -> Vec<String> {
        let names = [&self.project, &self.slot, &self.session].into_iter().flatten();
        let marks = names.map(|name| json!(name).to_string().to_ascii_lowercase());
        marks.chain(self.writes.then(|| "\"writes".to_owned())).collect()
    }
}

/// Reads the record of a home, and the audit logs that earlier releases left there. This blocks.
pub fn read(home: &Path, query: &Query) -> Found {
    let is_log = |path: &PathBuf| path.extension().is_some_and(|extension| extension == "jsonl");
    let own = files_in(&folder_in(home)).filter(is_log).map(|path| (path, false));
    let earlier = audit_log::files(home).into_iter().filter(is_log).map(|path| (path, true));
    let dated = |(path, is_audit_log): (PathBuf, bool)| {
        let changed = Timestamp::try_from(path.metadata().ok()?.modified().ok()?).ok()?;
        Some((changed.checked_add(COARSEST_FILE_TIME).ok()?, path, is_audit_log))
    };
    let mut files = Vec::from_iter(own.chain(earlier).filter_map(dated));
    files.sort();
    let mut found = Found::default();
    let mut latest = HashMap::<String, Entry>::new();
    let limit = query.limit.unwrap_or(usize::MAX);
    for (changed, path, is_audit_log) in files.into_iter().rev() {
        let is_full = latest.len() > limit && latest.values().filter(|entry| entry.at > changed).count() > limit;
        if is_full || query.since.is_some_and(|since| changed < since) {
            break;
        }
        let mut keep = |entry: Entry| match latest.entry(entry.id.clone()) {
            hash_map::Entry::Occupied(known) if known.get().revision > entry.revision => {}
            place => drop(place.insert_entry(entry)),
        };
        let outcome = read_file(&path, is_audit_log, query, &mut keep);
        found.problems.extend(outcome.err().filter(|error| !error.is_not_found()).map(|error| error.to_string()));
    }
    found.entries.extend(latest.into_values());
    found.entries.sort_by(|one, other| (one.at, &one.id).cmp(&(other.at, &other.id)));
    found.has_more = found.entries.len() > limit;
    found.entries.drain(..found.entries.len().saturating_sub(limit));
    found
}

/// Fails if a line could not be read, after it has given all the others.
fn read_file(path: &Path, is_audit_log: bool, query: &Query, keep: &mut dyn FnMut(Entry)) -> Result<()> {
    #[derive(Deserialize)]
    struct Header {
        version: u64,
    }
    check_size(path, MAX_FILE_BYTES)?;
    let bytes = fs::read(path).map_err(Error::file("read", path))?;
    let lower = bytes.to_ascii_lowercase();
    let marks = if is_audit_log { Vec::new() } else { query.marks() };
    let (marks, gap) = (Vec::from_iter(marks.iter().map(Finder::new)), Finder::new("\"tool\":\"gap\""));
    let session = is_audit_log.then(|| audit_log::Session::of(path));
    let (mut start, mut damaged) = (0, 0);
    for end in memchr::memchr_iter(b'\n', &bytes).chain([bytes.len()]) {
        let (at, range) = (start, start..end);
        start = end + 1;
        let line = bytes[range.clone()].trim_ascii();
        if let Some(Header { version }) = (at == 0).then(|| serde_json::from_slice(line).ok()).flatten() {
            (if is_audit_log { Format::AUDIT_LOG } else { Format::ACTIVITY }).check(path, version)?;
            continue;
        }
        let has = |mark: &Finder<'_>| mark.find(&lower[range.clone()]).is_some();
        if line.is_empty() || end < bytes.len() && !marks.iter().all(has) && !has(&gap) {
            continue;
        }
        let entry = match &session {
            Some(session) => session.entry(line, at),
            None => serde_json::from_slice::<Entry>(line).ok().filter(|entry| !entry.id.is_empty()),
        };
        damaged += usize::from(entry.is_none());
        entry.into_iter().filter(|entry| query.admits(entry)).for_each(&mut *keep);
    }
    if damaged > 0 {
        return Err(Error::damaged(path, format!("{damaged} of its lines cannot be read, and the others are shown")));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn home_with(files: &[&str]) -> tempfile::TempDir {
        let home = tempfile::tempdir().unwrap();
        fs::create_dir(folder_in(home.path())).unwrap();
        for (number, text) in files.iter().enumerate() {
            fs::write(folder_in(home.path()).join(format!("{number}.jsonl")), text).unwrap();
        }
        home
    }

    const CLICK: &str = r#"{"id":"a","at":"2026-01-01T10:00:00Z","session":"Shop","tool":"browser_click"}"#;
    const WROTE: &str = r#"{"id":"a","at":"2026-01-01T10:00:00Z","session":"Shop","writesLeftOut":1,"revision":1}"#;
    const LATER: &str = r#"{"id":"b","at":"2026-01-01T11:00:00Z","session":"other","tool":"browser_type"}"#;

    #[test]
    fn the_last_revision_holds_whichever_file_has_it() {
        for files in [[CLICK, WROTE], [WROTE, CLICK]] {
            let home = home_with(&[files[0], LATER, files[1]]);
            let ids =
                |query| Vec::from_iter(read(home.path(), &query).entries.into_iter().map(|it| (it.id, it.revision)));
            assert_eq!(ids(Query::default()), [("a".into(), 1), ("b".into(), 0)]);
            assert_eq!(
                ids(Query { writes: true, session: Some("shop".into()), ..Query::default() }),
                [("a".into(), 1)]
            );
            assert_eq!(ids(Query { limit: Some(1), ..Query::default() }), [("b".into(), 0)]);
        }
    }

    #[test]
    fn a_line_that_is_cut_off_and_a_newer_file_are_named() {
        let home = home_with(&[&format!("{{\"version\":1}}\r\n{CLICK}\r\n{}", &LATER[..30]), "{\"version\":2}\n"]);
        let found = read(home.path(), &Query { session: Some("shop".into()), ..Query::default() });
        assert_eq!((found.entries.len(), found.problems.len()), (1, 2));
        assert!(found.problems.iter().any(|it| it.contains("1 of its lines cannot be read")), "{:?}", found.problems);
    }
}

//! The journal of a flow: a line before a row may write, and a line when it has ended.
//!
//! All tables and all runs of a flow share it, so a table may be copied, sorted or added to, and two runs may overlap.

mod format1;
mod identity;
mod lines;
#[cfg(test)]
mod tests;

use std::{
    collections::{HashMap, HashSet},
    fs::{self, File},
    ops::Not,
    path::Path,
};

use serde::{Deserialize, Serialize};

pub(crate) use self::identity::RowSource;
use self::{
    identity::{Identity, digest},
    lines::Lines,
};
use super::{RowReport, RowStatus, folders::SCRATCH};
use crate::{Error, error::Result, fs::Format};

const NAME: &str = "journal.jsonl";

#[derive(Deserialize, Serialize)]
struct Header {
    version: u64,
    /// The parameters' names, which only format 1 stores.
    #[serde(default, skip_serializing)]
    parameters: Vec<String>,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
struct Entry {
    #[serde(flatten)]
    row: Identity,
    /// True if the row must not run again.
    #[serde(skip_serializing_if = "Not::not")]
    spent: bool,
    /// The digest of the writes that the flow made.
    flow: String,
    /// The entry of format 1 that this one continues.
    #[serde(skip_serializing_if = "Option::is_none")]
    adopts: Option<String>,
    #[serde(flatten)]
    report: RowReport,
}

/// A row's last entry. Reports stay on disk, so that memory does not grow with what rows read.
#[derive(Clone, Copy)]
struct Mark {
    offset: u64,
    is_spent: bool,
    /// True if the row had this entry from this run.
    is_own: bool,
    is_of_other_flow: bool,
}

/// What the caller of a run has said about the journal. Rows count from 0.
#[derive(Default)]
pub(crate) struct Directions {
    /// The column that identifies a row.
    pub key: Option<String>,
    /// The origin that the run goes to, if that is not the recorded one. It has a journal of its own.
    pub origin: Option<String>,
    pub fresh: bool,
    pub resume: bool,
    pub retry: Vec<usize>,
    pub mark_done: Vec<usize>,
}

pub(crate) struct Journal {
    lines: Lines,
    /// The file that is locked while the journal is read or written, or `None` for a scratch journal.
    lock: Option<File>,
    /// The key of each row of the run.
    keys: Vec<String>,
    /// What stands for each row in the key column, if there is one.
    key_cells: Vec<Option<String>>,
    index: Index,
}

/// What is known of the entries that have been read.
#[derive(Default)]
struct Index {
    flow: String,
    key_column: Option<String>,
    marks: HashMap<String, Mark>,
    /// The keys of the rows that had each value in the key column.
    keys_by_cell: HashMap<String, Vec<String>>,
    adopted: HashSet<String>,
    /// True if the latest row that was used up was run by a flow with other writes.
    was_other_flow: bool,
}

impl Header {
    fn checked(self, path: &Path) -> Result<Self> {
        Format::JOURNAL.check(path, self.version).map(|()| self)
    }
}

impl Index {
    fn add(&mut self, entry: Entry, offset: u64, is_own: bool) {
        let is_of_other_flow = entry.flow != self.flow;
        if let Some(cell) = self.key_column.as_ref().and_then(|column| entry.row.by_column(column)) {
            let keys = self.keys_by_cell.entry(cell).or_default();
            keys.extend((!keys.contains(&entry.row.key)).then(|| entry.row.key.clone()));
        }
        self.was_other_flow = is_of_other_flow && (entry.spent || self.was_other_flow);
        self.adopted.extend(entry.adopts);
        self.marks.insert(entry.row.key, Mark { offset, is_spent: entry.spent, is_own, is_of_other_flow });
    }
}

impl Journal {
    /// Opens the journal beside a run's `folder`, and carries out the directions. `writes` tells the flow from others.
    pub fn open(folder: &Path, rows: &RowSource<'_>, writes: &[String], directions: &Directions) -> Result<Self> {
        let name = directions.origin.as_ref().map_or(NAME.into(), |it| format!("journal-{}.jsonl", digest(it, 6)));
        let index = Index { flow: digest(&writes, 6), key_column: directions.key.clone(), ..Index::default() };
        let path = folder.with_file_name(name);
        // On Windows, a lock on the journal itself would keep people from reading it.
        let lock = File::create(path.with_extension("lock")).map_err(Error::file("lock", &path))?;
        let mut journal = Self { lock: Some(lock), ..Self::at(&path, rows, index)? };
        let is_decided = directions.fresh || directions.resume;
        journal.exclusively(|journal| {
            if directions.origin.is_none() {
                journal.adopt(format1::old_rows(folder, rows, is_decided)?, rows)?;
            }
            if !is_decided {
                journal.check_flow()?;
            }
            journal.follow(directions, rows)?;
            journal.lines.sync()
        })?;
        Ok(journal)
    }

    /// A journal that knows of no earlier run, and that no later run reads. The run has its folder's lock.
    pub fn scratch(folder: &Path, rows: &RowSource<'_>) -> Result<Self> {
        let path = folder.join(SCRATCH);
        fs::write(&path, "").map_err(Error::file("write", &path))?;
        let mut journal = Self::at(&path, rows, Index::default())?;
        journal.exclusively(|_| Ok(())).map(|()| journal)
    }

    fn at(path: &Path, rows: &RowSource<'_>, index: Index) -> Result<Self> {
        let keys = rows.keys();
        let key_cells = index.key_column.iter().flat_map(|column| {
            keys.iter().enumerate().map(move |(row, key)| rows.identity(row, key).by_column(column))
        });
        let key_cells = key_cells.collect();
        Ok(Self { lines: Lines::open(path)?, lock: None, keys, key_cells, index })
    }

    /// Does `work` on a journal that has all entries of other runs, and gets no more meanwhile.
    fn exclusively<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.lock.iter().try_for_each(File::lock).map_err(Error::file("lock", &self.lines.path))?;
        let outcome = self.catch_up().and_then(|()| work(self));
        self.lock.iter().try_for_each(File::unlock).map_err(Error::file("unlock", &self.lines.path))?;
        outcome
    }

    fn catch_up(&mut self) -> Result<()> {
        let index = &mut self.index;
        self.lines.read_on(|path, line| match line.number {
            1 => line.parse::<Header>(path)?.checked(path).map(drop),
            _ => line.parse(path).map(|entry| index.add(entry, line.offset, false)),
        })?;
        if self.lines.is_empty() {
            self.lines.append(&Header { version: Format::JOURNAL.version, parameters: Vec::new() })?;
        }
        Ok(())
    }

    fn add(&mut self, entry: Entry, is_own: bool) -> Result<()> {
        let entry = Entry { flow: self.index.flow.clone(), ..entry };
        let offset = self.lines.append(&entry)?;
        self.index.add(entry, offset, is_own);
        Ok(())
    }

    fn entry(&self, row: usize, rows: &RowSource<'_>, report: RowReport, spent: bool) -> Entry {
        Entry { row: rows.identity(row, &self.keys[row]), spent, report, ..Entry::default() }
    }

    fn adopt(&mut self, old_rows: Vec<format1::OldRow>, rows: &RowSource<'_>) -> Result<()> {
        for format1::OldRow { row, source, report } in old_rows {
            if !self.index.adopted.contains(&source) && self.marks(row).next().is_none() {
                self.add(Entry { adopts: Some(source), ..self.entry(row, rows, report, true) }, false)?;
            }
        }
        Ok(())
    }

    fn check_flow(&self) -> Result<()> {
        let is_of_other_flow = |row| self.spent_mark(row).is_some_and(|mark| mark.is_of_other_flow);
        if !self.index.was_other_flow && !(0..self.keys.len()).any(is_of_other_flow) {
            return Ok(());
        }
        Err(Error::refused(
            "The flow now makes other writes than when it last ran, so its journal may not apply. No row was run. \
            Give resume to skip the rows that have written, or fresh to run every row.",
        ))
    }

    fn follow(&mut self, directions: &Directions, rows: &RowSource<'_>) -> Result<()> {
        let retried = HashSet::<&usize>::from_iter(&directions.retry);
        for row in 0..self.keys.len() {
            let is_released = directions.fresh || retried.contains(&row);
            let spent = self.marks(row).filter(|mark| mark.is_spent && (is_released || mark.is_of_other_flow));
            for mark in Vec::from_iter(spent) {
                let known: Entry = self.lines.line_at(mark.offset)?;
                let report = if is_released { RowReport::default() } else { known.report };
                self.add(Entry { spent: !is_released, report, adopts: None, ..known }, false)?;
            }
        }
        for &row in &directions.mark_done {
            let notes = vec!["A person has marked this row as done.".to_owned()];
            let report =
                RowReport { status: RowStatus::Done, wrote: self.report(row)?.wrote, notes, ..RowReport::default() };
            self.add(self.entry(row, rows, report, true), false)?;
        }
        Ok(())
    }

    /// The last entry of the row, and with a key column those of the rows that it was before it was corrected.
    fn marks(&self, row: usize) -> impl Iterator<Item = Mark> {
        let cell = self.key_cells.get(row).and_then(Option::as_ref);
        let others = cell.and_then(|cell| self.index.keys_by_cell.get(cell)).into_iter().flatten();
        let keys = others.filter(move |key| **key != self.keys[row]).chain([&self.keys[row]]);
        keys.filter_map(|key| self.index.marks.get(key).copied())
    }

    fn spent_mark(&self, row: usize) -> Option<Mark> {
        self.marks(row).filter(|mark| mark.is_spent).max_by_key(|mark| mark.offset)
    }

    /// True unless another run has used the row up.
    pub fn may_run(&self, row: usize) -> bool {
        self.spent_mark(row).is_none_or(|mark| mark.is_own)
    }

    /// Records for good that a row is about to act. If nothing follows, its outcome is unknown.
    ///
    /// Returns false if another run has taken the row meanwhile.
    pub fn begin(&mut self, row: usize, rows: &RowSource<'_>) -> Result<bool> {
        let reason = Some("forge-mcp ended while this row ran. Look in the application whether it took effect.".into());
        let report = RowReport { status: RowStatus::Unknown, reason, wrote: true, ..RowReport::default() };
        let is_ours = self.end(row, rows, report, true)?;
        self.lines.sync().map(|()| is_ours)
    }

    /// Records how a row has ended, and whether that has used it up. Returns false if another run has the row.
    pub fn end(&mut self, row: usize, rows: &RowSource<'_>, report: RowReport, is_spent: bool) -> Result<bool> {
        self.exclusively(|journal| {
            let is_ours = journal.may_run(row);
            if is_ours {
                journal.add(journal.entry(row, rows, report, is_spent), true)?;
            }
            Ok(is_ours)
        })
    }

    /// How a row stands. What an earlier run did without using the row up counts for nothing.
    pub fn report(&self, row: usize) -> Result<RowReport> {
        let Some(mark) = self.spent_mark(row).or_else(|| self.marks(row).find(|mark| mark.is_own)) else {
            return Ok(RowReport::default());
        };
        Ok(RowReport { earlier: !mark.is_own, ..self.lines.line_at::<Entry>(mark.offset)?.report })
    }

    /// Reads what other runs have added.
    pub fn refresh(&mut self) -> Result<()> {
        self.exclusively(|_| Ok(()))
    }
}

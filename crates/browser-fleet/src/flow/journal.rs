//! The journal of a run over rows: a line before a row may write, and a line when it has ended.
//!
//! A row is known by its values and by how many like it came before, so a table may be sorted or added to between runs.

use std::{
    collections::HashMap,
    fs::{self, File, TryLockError},
    io::{BufRead, BufReader, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use serde_json::json;
use sha2::{Digest, Sha256};

use super::{RowReport, RowStatus, Values};
use crate::{Error, error::Result, store::FORMAT_VERSION};

const NAME: &str = "journal.jsonl";

#[derive(Deserialize, Serialize)]
struct Header {
    version: u64,
    #[serde(default)]
    parameters: Vec<String>,
}

#[derive(Deserialize, Serialize)]
struct Entry {
    key: String,
    #[serde(flatten)]
    report: RowReport,
}

/// Where a row's last entry is. Reports stay on disk, so that memory does not grow with what rows read.
#[derive(Clone, Copy)]
struct Mark {
    offset: u64,
    wrote: bool,
}

pub(crate) struct Journal {
    path: PathBuf,
    file: File,
    /// It is held for as long as the run lasts.
    _lock: File,
    /// By row.
    keys: Vec<String>,
    marks: HashMap<String, Mark>,
    /// Where this run's entries begin.
    start: u64,
}

impl Journal {
    /// Gives `None` while another run has it. With `fresh`, the journal of earlier runs is set aside.
    pub fn open(
        folder: &Path,
        names: Vec<String>,
        rows: impl Iterator<Item = Values>,
        fresh: bool,
    ) -> Result<Option<Self>> {
        let path = folder.join(NAME);
        let lock = File::create(folder.join("lock")).map_err(Error::file("lock", &path))?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => return Ok(None),
            other => other.map_err(|error| Error::file("lock", &path)(error.into()))?,
        }
        if fresh && path.exists() {
            let aside = folder.join(format!("journal-until-{}.jsonl", jiff::Timestamp::now().as_millisecond()));
            fs::rename(&path, aside).map_err(Error::file("set aside", &path))?;
        }
        let file =
            File::options().read(true).append(true).create(true).open(&path).map_err(Error::file("open", &path))?;
        let mut journal = Self { path, file, _lock: lock, keys: keys_of(rows), marks: HashMap::new(), start: 0 };
        journal.load(&names)?;
        if journal.start == 0 {
            journal.append(&Header { version: FORMAT_VERSION, parameters: names })?;
        }
        Ok(Some(journal))
    }

    fn load(&mut self, names: &[String]) -> Result<()> {
        let damaged = |number, cause| Error::Damaged {
            path: self.path.clone(),
            cause: format!(
                "line {number}: {cause}. It says which rows have written, so mend it, or give fresh to run all rows again"
            ),
        };
        let mut reader = BufReader::new(&self.file);
        let mut line = Vec::new();
        for number in 1.. {
            line.clear();
            let length = reader.read_until(b'\n', &mut line).map_err(Error::file("read", &self.path))?;
            let text = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
            let is_cut_off = !line.ends_with(b"\n") && serde_json::from_slice::<serde::de::IgnoredAny>(text).is_err();
            if is_cut_off {
                // A row does not go on before its entry is whole, so nothing is lost with half of one.
                let cutting = File::options().write(true).open(&self.path).and_then(|file| file.set_len(self.start));
                return cutting.map_err(Error::file("write", &self.path));
            }
            if number == 1 {
                self.check(serde_json::from_slice(text).map_err(|error| damaged(number, error))?, names)?;
            } else if !text.is_empty() {
                let Entry { key, report } = serde_json::from_slice(text).map_err(|error| damaged(number, error))?;
                self.marks.insert(key, Mark { offset: self.start, wrote: report.wrote });
            }
            self.start += length as u64;
            if !line.ends_with(b"\n") {
                return (&self.file).write_all(b"\n").map_err(Error::file("write", &self.path));
            }
        }
        Ok(())
    }

    fn check(&self, Header { version, parameters }: Header, names: &[String]) -> Result<()> {
        if version > FORMAT_VERSION {
            return Err(Error::Newer { path: self.path.clone(), found: version });
        }
        if parameters != names {
            return Err(Error::Refused(format!(
                "The flow had other parameters when it last ran over this file, so {} cannot say which rows have written. \
                Give fresh to run all rows again, after taking out those that are done.",
                self.path.display()
            )));
        }
        Ok(())
    }

    fn append(&mut self, line: &impl Serialize) -> Result<u64> {
        let mut write = || {
            let offset = self.file.seek(SeekFrom::End(0))?;
            self.file.write_all(format!("{}\n", json!(line)).as_bytes()).map(|()| offset)
        };
        write().map_err(Error::file("write", &self.path))
    }

    /// Whether a row has written nothing so far.
    pub fn may_run(&self, row: usize) -> bool {
        self.marks.get(&self.keys[row]).is_none_or(|mark| !mark.wrote)
    }

    /// Records for good that a row is about to act. If nothing follows, its outcome is unknown.
    pub fn begin(&mut self, row: usize) -> Result<()> {
        let reason = Some("forge-mcp ended while this row ran. Look in the application whether it took effect.".into());
        self.end(row, RowReport { status: RowStatus::Unknown, reason, wrote: true, ..RowReport::default() })?;
        self.file.sync_data().map_err(Error::file("write", &self.path))
    }

    pub fn end(&mut self, row: usize, report: RowReport) -> Result<()> {
        let key = self.keys[row].clone();
        let wrote = report.wrote;
        let offset = self.append(&Entry { key: key.clone(), report })?;
        self.marks.insert(key, Mark { offset, wrote });
        Ok(())
    }

    /// How a row stands. What an earlier run did without writing counts for nothing.
    pub fn report(&self, row: usize) -> Result<RowReport> {
        let mark = self.marks.get(&self.keys[row]).filter(|mark| mark.wrote || mark.offset >= self.start);
        let Some(&Mark { offset, .. }) = mark else { return Ok(RowReport::default()) };
        let read = || -> std::io::Result<Entry> {
            let mut reader = BufReader::new(&self.file);
            let mut line = String::new();
            reader.seek(SeekFrom::Start(offset))?;
            reader.read_line(&mut line)?;
            Ok(serde_json::from_str(&line)?)
        };
        Ok(RowReport { earlier: offset < self.start, ..read().map_err(Error::file("read", &self.path))?.report })
    }
}

fn keys_of(rows: impl Iterator<Item = Values>) -> Vec<String> {
    let mut seen = HashMap::<String, usize>::new();
    let key = |values| {
        let digest = hex::encode(&Sha256::digest(json!(values).to_string())[..12]);
        let count = seen.entry(digest.clone()).or_default();
        *count += 1;
        format!("{digest}-{count}")
    };
    rows.map(key).collect()
}

//! Reads the journals of format 1. Each lay in the folder of its table, and knew a row by its parameters alone.

use std::{collections::HashMap, path::Path};

use serde::Deserialize;

use super::{
    Header, NAME,
    identity::{RowSource, digest, numbered},
    lines::Lines,
};
use crate::{
    Error,
    error::Result,
    flow::{RowReport, RowStatus},
    fs::files_in,
};

#[derive(Deserialize)]
struct Entry {
    key: String,
    #[serde(flatten)]
    report: RowReport,
}

/// A row that a journal of format 1 holds as written or done.
pub(super) struct OldRow {
    pub row: usize,
    /// Names the journal and the entry.
    pub source: String,
    pub report: RowReport,
}

/// The rows of this table that old journals hold.
///
/// A journal in another folder than `own` counts only if the table has all of its rows, as a copy has. `is_decided` says
/// that the caller has chosen `fresh` or `resume`.
pub(super) fn old_rows(own: &Path, rows: &RowSource<'_>, is_decided: bool) -> Result<Vec<OldRow>> {
    let folders = own.parent().into_iter().flat_map(files_in).filter(|folder| folder.join(NAME).is_file());
    let folders = Vec::from_iter(folders);
    if folders.is_empty() {
        return Ok(Vec::new());
    }
    let values = |row| rows.table.values(row, rows.shared);
    let keys = numbered((0..rows.table.len()).map(|row| digest(&values(row), 12)));
    let row_of: HashMap<_, _> = keys.into_iter().zip(0..).collect();
    let mut found = Vec::new();
    for folder in folders {
        let (parameters, reports) = match read(&folder.join(NAME)) {
            Ok(journal) => journal,
            Err(error) if folder == own && !is_decided => return Err(error),
            Err(_) => continue,
        };
        if folder == own && !is_decided && !parameters.iter().eq(values(0).keys()) && !reports.is_empty() {
            return Err(Error::Refused(format!(
                "The flow had other parameters when it last ran over this file, so {} cannot say which rows have written. \
                Take out the rows that are done, and give fresh.",
                folder.join(NAME).display()
            )));
        }
        if folder == own || reports.keys().all(|key| row_of.contains_key(key)) {
            let name = folder.file_name().unwrap_or_default().to_string_lossy();
            let held = reports.into_iter().filter(|(_, report)| report.wrote || report.status == RowStatus::Done);
            found.extend(held.filter_map(|(key, report)| {
                Some(OldRow { row: *row_of.get(&key)?, source: format!("{name}/{key}"), report })
            }));
        }
    }
    Ok(found)
}

/// The parameters of a journal's flow, and the last report of each of its rows.
fn read(path: &Path) -> Result<(Vec<String>, HashMap<String, RowReport>)> {
    let mut parameters = Vec::new();
    let mut reports = HashMap::new();
    Lines::open(path)?.read_on(|path, line| {
        if line.number == 1 {
            parameters = line.parse::<Header>(path)?.checked(path)?.parameters;
        } else {
            let Entry { key, report } = line.parse(path)?;
            reports.insert(key, report);
        }
        Ok(())
    })?;
    Ok((parameters, reports))
}

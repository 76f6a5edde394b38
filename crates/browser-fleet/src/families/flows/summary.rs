//! What a run reports: its result files, and the first block of its answer.

use std::{collections::BTreeMap, path::PathBuf};

use serde_json::{Value, json};

use super::request::Run;
use crate::{
    caller::{Syntax, names_credential},
    error::Result,
    flow::{ResultRow, Results, RowReport, RowStatus, Table, other_columns},
    json::without_nulls,
};

/// The rest of a run's rows are in its results.
const MAX_LISTED_ROWS: usize = 1000;
const MAX_LISTED_BYTES: usize = 8 << 20;
const MASK: &str = "••••••";

pub(super) struct Summary {
    pub json: Value,
    /// The index and the report of the first row that is stopped or unknown.
    pub first_fault: Option<(usize, RowReport)>,
    /// What was left out of the table, and why a file could not be written.
    pub notes: Vec<String>,
    pub is_whole: bool,
}

/// Writes the files that were asked for, and `own` besides. This blocks.
pub(super) fn summarise(
    run: &Run,
    own: Option<PathBuf>,
    report: &dyn Fn(usize) -> Result<RowReport>,
) -> Result<Summary> {
    let count = run.table.as_ref().map_or(1, Table::len);
    let columns = run.table.as_ref().map(|table| other_columns(table, &run.plan.flow.parameters)).unwrap_or_default();
    let row = |index| Ok(result_row(run, index, &columns, report(index)?));
    let results = Results { flow: run.plan.name.as_str(), count, outputs: run.plan.outputs(), row: &row };
    let written = own.iter().chain(&run.results_file).map(|file| results.write(file));
    let written = written.chain(run.junit_file.iter().map(|file| results.write_junit(file)));
    let mut notes = Vec::from_iter(run.table.iter().flat_map(Table::notes).cloned());
    // The rows have run, and must not look as if they had failed.
    notes.extend(written.filter_map(Result::err).map(|error| error.to_string()));

    let mut counts = BTreeMap::<RowStatus, usize>::new();
    let mut earlier = 0;
    let mut wrote = 0;
    let mut rows = Vec::new();
    let mut bytes = 0;
    let mut first_fault = None;
    for index in 0..count {
        let report = report(index)?;
        *counts.entry(report.status).or_default() += 1;
        earlier += usize::from(report.earlier);
        wrote += usize::from(report.wrote && !report.earlier);
        if rows.len() < MAX_LISTED_ROWS && bytes < MAX_LISTED_BYTES {
            let listed = json!(report);
            bytes += listed.to_string().len();
            rows.push(listed);
        }
        if matches!(report.status, RowStatus::Stopped | RowStatus::Unknown) {
            first_fault.get_or_insert((index, report));
        }
    }
    let goal = if run.plan.is_dry { RowStatus::Ready } else { RowStatus::Done };
    let is_whole = counts.get(&goal) == Some(&count);
    let mut json = json!({ "status": if is_whole { goal } else { RowStatus::Stopped } });
    if run.table.is_some() {
        json["counts"] = json!(counts);
        json["wrote"] = json!(wrote);
        json["earlier"] = json!((earlier > 0).then_some(earlier));
        json["firstStoppedRow"] = json!(first_fault.as_ref().map(|(index, _)| index + 1));
        json["unlistedRows"] = json!(Some(count - rows.len()).filter(|rest| *rest > 0));
    }
    let results_file = run.results_file.as_ref().or(own.as_ref());
    json["resultsFile"] = json!(results_file.map(|file| run.plan.caller.files.show(file)));
    let mut json = without_nulls(json);
    json["rows"] = rows.into();
    Ok(Summary { json, first_fault, notes, is_whole })
}

/// A row with no credential in it.
fn result_row(run: &Run, index: usize, columns: &[(usize, String)], report: RowReport) -> ResultRow {
    let caller = &run.plan.caller;
    let values = run.values(index);
    let credentials = BTreeMap::from_iter(run.plan.flow.credentials(&values, caller));
    let redactor = caller.redactor.also_hiding(credentials.clone().into_iter().filter(|(_, it)| it.len() >= 8));
    let shown = |is_credential: bool, text: &str| {
        if is_credential && !text.is_empty() {
            MASK.to_owned()
        } else {
            redactor.redact(text.to_owned(), Syntax::Prose)
        }
    };
    let cells = run.table.as_ref().map_or(&[][..], |table| table.cells(index));
    ResultRow {
        parameters: values
            .iter()
            .map(|(name, it)| (name.clone(), shown(credentials.contains_key(&**name), it)))
            .collect(),
        columns: columns.iter().map(|(at, name)| (name.clone(), shown(names_credential(name), &cells[*at]))).collect(),
        report,
    }
}

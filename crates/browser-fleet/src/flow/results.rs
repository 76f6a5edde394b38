//! The files in which a run reports its rows: JSON Lines, CSV and JUnit.

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
};

use quick_xml::escape::escape;
use serde_json::{Value, json};

use super::{RowReport, RowStatus, Values};
use crate::{Error, error::Result, fs::replace_with, json::extend};

/// The rows of a run, which are read once for each file.
pub(crate) struct Results<'a> {
    pub flow: &'a str,
    pub count: usize,
    /// How many reading steps the flow has.
    pub outputs: usize,
    pub row: &'a dyn Fn(usize) -> Result<(Values, RowReport)>,
}

fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}

impl Results<'_> {
    pub fn check_name(path: PathBuf) -> Result<PathBuf> {
        if ["jsonl", "ndjson", "json", "csv"].iter().any(|known| has_extension(&path, known)) {
            return Ok(path);
        }
        Err(Error::Refused(format!("Results go to a .jsonl, .json or .csv file, and {} is none.", path.display())))
    }

    fn rows(&self) -> impl Iterator<Item = io::Result<(usize, Values, RowReport)>> {
        (0..self.count).map(|index| {
            let (values, report) = (self.row)(index).map_err(|error| io::Error::other(error.to_string()))?;
            Ok((index + 1, values, report))
        })
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        replace_with(path, |out| {
            if has_extension(path, "csv") { self.csv(out) } else { self.json(out, has_extension(path, "json")) }
        })
    }

    fn json(&self, out: &mut dyn Write, is_array: bool) -> io::Result<()> {
        for row in self.rows() {
            let (number, values, report) = row?;
            let mut line = json!({ "row": number, "parameters": values });
            extend(&mut line, json!(report));
            let before = if is_array && number == 1 { "[" } else { "" };
            let after = [(is_array && number < self.count).then_some(","), is_array.then_some("]")];
            writeln!(out, "{before}{line}{}", after.into_iter().flatten().next().unwrap_or_default())?;
        }
        Ok(())
    }

    fn csv(&self, out: &mut dyn Write) -> io::Result<()> {
        // Without the mark, Excel reads the file in the system's old encoding.
        out.write_all("\u{feff}".as_bytes())?;
        let mut table = csv::WriterBuilder::new().quote_style(csv::QuoteStyle::Always).from_writer(out);
        for row in self.rows() {
            let (number, values, RowReport { status, step, reason, outputs, .. }) = row?;
            if number == 1 {
                let own = ["row", "status", "step", "reason"].map(str::to_owned).into_iter();
                let outputs = (1..=self.outputs).map(|number| format!("output {number}"));
                table.write_record(own.chain(values.keys().cloned()).chain(outputs).map(as_text))?;
            }
            let step = step.map(|step| step.to_string()).unwrap_or_default();
            let own = [number.to_string(), status.name().to_owned(), step, reason.unwrap_or_default()];
            let outputs = (0..self.outputs).map(|index| match outputs.get(index) {
                None | Some(Value::Null) => String::new(),
                Some(Value::String(text)) => text.clone(),
                Some(other) => other.to_string(),
            });
            table.write_record(own.into_iter().chain(values.into_values()).chain(outputs).map(as_text))?;
        }
        table.flush()
    }

    pub fn write_junit(&self, path: &Path) -> Result<()> {
        replace_with(path, |out| {
            let statuses = self.rows().map(|row| Ok(row?.2.status)).collect::<io::Result<Vec<_>>>()?;
            let [failures, errors, skipped] = [RowStatus::Stopped, RowStatus::Unknown, RowStatus::NotStarted]
                .map(|wanted| statuses.iter().filter(|status| **status == wanted).count());
            let flow = as_xml(self.flow);
            writeln!(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>")?;
            writeln!(
                out,
                r#"<testsuite name="{flow}" tests="{}" failures="{failures}" errors="{errors}" skipped="{skipped}">"#,
                self.count
            )?;
            for row in self.rows() {
                let (number, values, RowReport { status, reason, files, .. }) = row?;
                let name = as_xml(&format!("row {number} {:.200}", Vec::from_iter(values.into_values()).join(", ")));
                let message = as_xml(&reason.unwrap_or_default());
                let files = as_xml(&files.join("\n"));
                let outcome = match status {
                    RowStatus::Done => String::new(),
                    RowStatus::Stopped => format!(r#"<failure message="{message}">{files}</failure>"#),
                    RowStatus::Unknown => format!(r#"<error message="{message}">{files}</error>"#),
                    RowStatus::NotStarted => "<skipped/>".to_owned(),
                };
                writeln!(out, r#"<testcase classname="{flow}" name="{}">{outcome}</testcase>"#, name.trim_end())?;
            }
            writeln!(out, "</testsuite>\n</testsuites>")
        })
    }
}

/// A cell that a spreadsheet would take for a formula gets the quote that marks it as text.
fn as_text(cell: String) -> String {
    let starts_formula =
        cell.starts_with(['\t', '\r']) || cell.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    if starts_formula && cell.parse::<serde_json::Number>().is_err() { format!("'{cell}") } else { cell }
}

/// XML cannot hold most control characters in any form.
fn as_xml(text: &str) -> String {
    let is_barred = |it: char| it.is_control() && !matches!(it, '\n' | '\t') || matches!(it, '\u{fffe}' | '\u{ffff}');
    escape(text.replace(is_barred, "\u{fffd}")).into_owned()
}

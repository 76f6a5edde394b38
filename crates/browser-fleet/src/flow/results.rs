//! The files in which a run reports its rows, and a script its records: JSON Lines, CSV and JUnit.

use std::{
    collections::HashSet,
    io::{self, Write},
    path::{Path, PathBuf},
};

use csv::QuoteStyle;
use quick_xml::escape::escape;
use serde_json::{Value, json};

use super::{RowReport, RowStatus, Table, Values, table::column_key};
use crate::{Error, error::Result, fs::replace_with, json::extend};

/// The columns of a CSV file before the parameters, and after the outputs.
const FIRST_COLUMNS: [&str; 4] = ["row", "status", "step", "reason"];
const LAST_COLUMNS: [&str; 2] = ["wrote", "earlier"];
const MAX_KEYS: usize = 1000;

/// The rows of a run, which are read once for each file.
pub(crate) struct Results<'a> {
    pub flow: &'a str,
    pub count: usize,
    /// For each reading step of the flow, whether it is a script.
    pub outputs: Vec<bool>,
    pub row: &'a dyn Fn(usize) -> Result<ResultRow>,
}

pub(crate) struct ResultRow {
    pub parameters: Values,
    /// The name and the cell of each column of the table that is no parameter.
    pub columns: Vec<(String, String)>,
    pub report: RowReport,
}

/// The index of each column that is no parameter, with a name that no other column of the results has.
pub(crate) fn other_columns(table: &Table, parameters: &Values) -> Vec<(usize, String)> {
    let is_parameter = |name: &str| parameters.keys().any(|it| column_key(it) == column_key(name));
    let mut columns = Vec::<(usize, String)>::new();
    for (index, name) in table.header().iter().enumerate().filter(|(_, name)| !is_parameter(name)) {
        let is_ours = FIRST_COLUMNS.iter().chain(&LAST_COLUMNS).any(|it| name.eq_ignore_ascii_case(it));
        let is_taken =
            name.is_empty() || is_ours || name.starts_with("output ") || columns.iter().any(|it| it.1 == *name);
        let unique = format!("{name} (column {})", index + 1).trim_start().to_owned();
        columns.push((index, if is_taken { unique } else { name.clone() }));
    }
    columns
}

fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}

/// Refuses a file whose extension names no format of results.
pub(crate) fn check_results_name(path: PathBuf) -> Result<PathBuf> {
    if ["jsonl", "ndjson", "json", "csv"].iter().any(|known| has_extension(&path, known)) {
        return Ok(path);
    }
    Err(Error::Refused(format!("Results go to a .jsonl, .json or .csv file, and {} is none.", path.display())))
}

/// A script's records, in the format that the file's name gives. A record that is no object is the column `value`.
pub(crate) fn write_records(path: &Path, records: &[Value]) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut write = || {
        if !has_extension(path, "csv") {
            return write_json(&mut bytes, records.iter().cloned().map(Ok), has_extension(path, "json"));
        }
        let mut keys = Keys::default();
        records.iter().try_for_each(|record| keys.add(record))?;
        let mut cells = keys.names.iter().cloned().chain(records.iter().flat_map(|record| keys.cells(record)));
        let has_separators = cells.any(|cell| cell.contains([';', '\t']));
        let mut table =
            csv_writer(&mut bytes, if has_separators { QuoteStyle::Always } else { QuoteStyle::Necessary })?;
        if !records.is_empty() {
            table.write_record(keys.names.iter().cloned().map(as_text))?;
        }
        records.iter().try_for_each(|record| table.write_record(keys.cells(record).map(as_text)))?;
        table.flush()
    };
    write().map_err(Error::file("write", path))?;
    Ok(bytes)
}

/// The keys of records, in the order in which they first occur.
#[derive(Default)]
struct Keys {
    names: Vec<String>,
    known: HashSet<String>,
}

impl Keys {
    fn add(&mut self, record: &Value) -> io::Result<()> {
        let own = record.as_object().map_or(vec!["value"], |fields| fields.keys().map(String::as_str).collect());
        self.names.extend(own.into_iter().filter(|key| self.known.insert(key.to_string())).map(str::to_owned));
        let too_many = || io::Error::other(format!("its records have more than {MAX_KEYS} different keys"));
        (self.names.len() <= MAX_KEYS).then_some(()).ok_or_else(too_many)
    }

    fn cells(&self, record: &Value) -> impl Iterator<Item = String> {
        self.names
            .iter()
            .map(|key| cell_of(if record.is_object() || key != "value" { record.get(key) } else { Some(record) }))
    }
}

fn cell_of(value: Option<&Value>) -> String {
    match value {
        None | Some(Value::Null) => String::new(),
        Some(Value::String(text)) => text.clone(),
        Some(other) => other.to_string(),
    }
}

/// In many countries a spreadsheet splits at `;`. Quotes keep a formula that follows one within its cell.
fn csv_writer(out: &mut dyn Write, quotes: QuoteStyle) -> io::Result<csv::Writer<&mut dyn Write>> {
    // Without the mark, Excel reads the file in the system's old encoding.
    out.write_all("\u{feff}".as_bytes())?;
    Ok(csv::WriterBuilder::new().quote_style(quotes).from_writer(out))
}

fn write_json(out: &mut dyn Write, values: impl Iterator<Item = io::Result<Value>>, is_array: bool) -> io::Result<()> {
    let [opening, between, closing] = if is_array { ["[", ",\n", "]\n"] } else { ["", "\n", "\n"] };
    write!(out, "{opening}")?;
    for (index, value) in values.enumerate() {
        write!(out, "{}{}", if index == 0 { "" } else { between }, value?)?;
    }
    write!(out, "{closing}")
}

impl Results<'_> {
    /// Takes the arrays of objects that a row's scripts have returned out of its outputs.
    fn take_records(&self, report: &mut RowReport) -> Vec<Value> {
        let outputs = report.outputs.iter_mut().zip(&self.outputs).filter(|(_, is_script)| **is_script);
        let lists = outputs.filter(|(output, _)| output.as_array().is_some_and(|all| all.iter().all(Value::is_object)));
        lists.flat_map(|(output, _)| serde_json::from_value::<Vec<Value>>(output.take()).unwrap_or_default()).collect()
    }

    fn rows(&self) -> impl Iterator<Item = io::Result<(usize, ResultRow)>> {
        (0..self.count).map(|index| Ok((index + 1, (self.row)(index).map_err(|it| io::Error::other(it.to_string()))?)))
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        replace_with(path, |out| {
            if has_extension(path, "csv") { self.csv(out) } else { self.json(out, has_extension(path, "json")) }
        })
    }

    fn json(&self, out: &mut dyn Write, is_array: bool) -> io::Result<()> {
        let lines_of = |(number, ResultRow { parameters, columns, mut report })| {
            let records = self.take_records(&mut report);
            let mut line = json!({ "row": number, "parameters": parameters });
            if !columns.is_empty() {
                line["columns"] = columns.into_iter().collect();
            }
            extend(&mut line, json!(report));
            let with_record = |record| {
                let mut line = line.clone();
                line["record"] = record;
                Ok(line)
            };
            if records.is_empty() { vec![Ok(line)] } else { records.into_iter().map(with_record).collect() }
        };
        write_json(out, self.rows().flat_map(|row| row.map_or_else(|error| vec![Err(error)], lines_of)), is_array)
    }

    fn csv(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut keys = Keys::default();
        for row in self.rows().take(if self.outputs.contains(&true) { self.count } else { 0 }) {
            self.take_records(&mut row?.1.report).iter().try_for_each(|record| keys.add(record))?;
        }
        let mut table = csv_writer(out, QuoteStyle::Always)?;
        for row in self.rows() {
            let (number, ResultRow { parameters, columns, mut report }) = row?;
            let mut records = self.take_records(&mut report);
            records.resize(records.len().max(1), json!({}));
            let RowReport { status, step, reason, outputs, wrote, earlier, .. } = report;
            let (names, cells): (Vec<_>, Vec<_>) = columns.into_iter().unzip();
            if number == 1 {
                let mut header = Vec::from_iter(FIRST_COLUMNS.map(str::to_owned));
                header.extend(parameters.keys().cloned());
                header.extend((1..=self.outputs.len()).map(|number| format!("output {number}")));
                header.extend(LAST_COLUMNS.map(str::to_owned).into_iter().chain(names));
                let unique = |key: &String| if header.contains(key) { format!("{key} (record)") } else { key.clone() };
                table.write_record(header.iter().cloned().chain(keys.names.iter().map(unique)).map(as_text))?;
            }
            let step = step.map(|step| step.to_string()).unwrap_or_default();
            let mut line = vec![number.to_string(), status.name().to_owned(), step, reason.unwrap_or_default()];
            line.extend(parameters.into_values());
            line.extend((0..self.outputs.len()).map(|index| cell_of(outputs.get(index))));
            line.extend([wrote, earlier].map(|it| it.to_string()).into_iter().chain(cells));
            for record in &records {
                table.write_record(line.iter().cloned().chain(keys.cells(record)).map(as_text))?;
            }
        }
        table.flush()
    }

    pub fn write_junit(&self, path: &Path) -> Result<()> {
        replace_with(path, |out| {
            let kinds = self.rows().map(|row| Ok(junit_element(&row?.1.report))).collect::<io::Result<Vec<_>>>()?;
            let [failures, errors, skipped] = ["failure", "error", "skipped"]
                .map(|wanted| kinds.iter().filter(|kind| **kind == Some(wanted)).count());
            let flow = as_xml(self.flow);
            writeln!(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>")?;
            writeln!(
                out,
                r#"<testsuite name="{flow}" tests="{}" failures="{failures}" errors="{errors}" skipped="{skipped}">"#,
                self.count
            )?;
            for row in self.rows() {
                let (number, ResultRow { parameters, columns, report }) = row?;
                let name =
                    as_xml(&format!("row {number} {:.200}", Vec::from_iter(parameters.into_values()).join(", ")));
                let earlier = report.earlier.then(|| format!("It is {} from an earlier run.", report.status.name()));
                let message = as_xml(&Vec::from_iter(earlier.into_iter().chain(report.reason.clone())).join(" "));
                let files = as_xml(&report.files.join("\n"));
                let outcome =
                    junit_element(&report).map(|tag| format!(r#"<{tag} message="{message}">{files}</{tag}>"#));
                let own = LAST_COLUMNS.into_iter().zip([report.wrote, report.earlier]);
                let properties = own.map(|(name, value)| (name.to_owned(), value.to_string())).chain(columns);
                let properties = String::from_iter(properties.map(|(name, value)| {
                    format!(r#"<property name="{}" value="{}"/>"#, as_xml(&name), as_xml(&format!("{value:.200}")))
                }));
                writeln!(
                    out,
                    r#"<testcase classname="{flow}" name="{}">{}<properties>{properties}</properties></testcase>"#,
                    name.trim_end(),
                    outcome.unwrap_or_default()
                )?;
            }
            writeln!(out, "</testsuite>\n</testsuites>")
        })
    }
}

/// The element that marks a test case as not passed.
fn junit_element(report: &RowReport) -> Option<&'static str> {
    match report.status {
        _ if report.earlier => Some("skipped"),
        RowStatus::Done | RowStatus::Ready => None,
        RowStatus::Stopped => Some("failure"),
        RowStatus::Unknown => Some("error"),
        RowStatus::NotStarted => Some("skipped"),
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

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    /// The file `name` for three rows: one done, one stopped, and one that an earlier run did.
    fn written(name: &str) -> String {
        let rows = [
            ("=1+1", json!({ "status": "done", "outputs": [{ "no": 7 }], "wrote": true })),
            ("<b>", json!({ "status": "stopped", "step": 3, "reason": "The site says \u{7}no." })),
            ("-4", json!({ "status": "done", "outputs": ["@home"], "wrote": true, "earlier": true })),
        ];
        let row = |index: usize| {
            let (customer, report) = rows[index].clone();
            Ok(ResultRow {
                parameters: Values::from([("customer".into(), customer.into())]),
                columns: vec![("Ticket".into(), format!("A-{index}"))],
                report: serde_json::from_value(report).unwrap(),
            })
        };
        let results = Results { flow: "order", count: rows.len(), outputs: vec![false], row: &row };
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join(name);
        if has_extension(&path, "xml") { results.write_junit(&path) } else { results.write(&path) }.unwrap();
        fs::read_to_string(path).unwrap()
    }

    #[test]
    fn no_cell_of_a_csv_file_is_a_formula() {
        let expected = [
            "\u{feff}\"row\",\"status\",\"step\",\"reason\",\"customer\",\"output 1\",\"wrote\",\"earlier\",\"Ticket\"",
            r#""1","done","","","'=1+1","{""no"":7}","true","false","A-0""#,
            "\"2\",\"stopped\",\"3\",\"The site says \u{7}no.\",\"<b>\",\"\",\"false\",\"false\",\"A-1\"",
            r#""3","done","","","-4","'@home","true","true","A-2""#,
        ];
        assert_eq!(Vec::from_iter(written("out.csv").lines()), expected);
    }

    #[test]
    fn json_has_the_rows_of_json_lines_in_an_array() {
        let lines = Vec::from_iter(written("out.jsonl").lines().map(|it| serde_json::from_str::<Value>(it).unwrap()));
        let last = json!({
            "row": 3, "parameters": { "customer": "-4" }, "columns": { "Ticket": "A-2" },
            "status": "done", "outputs": ["@home"], "wrote": true, "earlier": true,
        });
        assert_eq!(lines[2], last);
        assert_eq!(serde_json::from_str::<Value>(&written("out.json")).unwrap(), json!(lines));
    }

    #[test]
    fn junit_fails_a_stopped_row_and_skips_one_that_an_earlier_run_did() {
        let report = written("junit.xml");
        for part in [
            r#"tests="3" failures="1" errors="0" skipped="1""#,
            "name=\"row 2 &lt;b&gt;\"><failure message=\"The site says \u{fffd}no.\">",
            r#"<skipped message="It is done from an earlier run."></skipped><properties><property name="wrote" value="true"/>"#,
            r#"<property name="Ticket" value="A-2"/>"#,
        ] {
            assert!(report.contains(part), "no {part} in {report}");
        }
    }

    #[test]
    fn the_other_columns_of_a_table_get_names_of_their_own() {
        let row = json!({ "Ticket": "A-17", "Status": "new", "Customer": "Ash", "output 1": "" });
        let table =
            Table::inline(&[row.as_object().unwrap().clone()], vec!["customer".into()], &Values::new()).unwrap();
        let columns = other_columns(&table, &table.values(0, &Values::new()));
        let names = Vec::from_iter(columns.iter().map(|(index, name)| (*index, name.as_str())));
        assert_eq!(names, [(0, "Ticket"), (1, "Status (column 2)"), (3, "output 1 (column 4)")]);
    }
}

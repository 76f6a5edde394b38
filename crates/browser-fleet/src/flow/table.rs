//! The rows that a flow runs over, from CSV or JSON. A table that could be read in two ways is refused whole.

use std::{collections::BTreeMap, path::Path};

use csv::{ReaderBuilder, StringRecord, Trim};
use forge_primitives::Arguments;
use serde_json::{Value, value::RawValue};

use super::{
    Values,
    parameters::{MAX_VALUE_BYTES, text_of},
};
use crate::{
    Error,
    error::Result,
    fs::{check_size, read_text},
};

const MAX_ROWS: usize = 100_000;
const MAX_BYTES: u64 = 64 << 20;
const SEPARATORS: [u8; 4] = *b",;\t|";
/// The header is among this many lines that are not empty.
const HEADER_REACH: usize = 20;
/// A last line of ours. If it is not read as one, a quote was left open.
const END: &str = "\u{1}";

pub(crate) struct Table {
    columns: Vec<String>,
    rows: Vec<Box<[String]>>,
}

/// A name without what people vary in a header: letter case, spaces and punctuation.
pub(super) fn column_key(name: &str) -> String {
    name.chars().filter(|it| it.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// What a table has to have, and must not have because the call gives it.
#[derive(Clone, Copy)]
struct Wanted<'a> {
    columns: &'a [String],
    given: &'a Values,
}

impl Table {
    pub fn read(path: &Path, columns: Vec<String>, given: &Values) -> Result<Self> {
        check_size(path, MAX_BYTES)?;
        let text = read_text(path)?;
        let wanted = Wanted { columns: &columns, given };
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let rows = if ["json", "jsonl", "ndjson"].contains(&&*extension) {
            read_json(&text, wanted)
        } else {
            read_csv(&text, wanted)
        };
        Self::new(rows, columns, &path.display().to_string())
    }

    pub fn inline(rows: &[Arguments], columns: Vec<String>, given: &Values) -> Result<Self> {
        let rows = read_json(&serde_json::json!(rows).to_string(), Wanted { columns: &columns, given });
        Self::new(rows, columns, "rows")
    }

    fn new(rows: Result<Vec<Box<[String]>>, String>, columns: Vec<String>, source: &str) -> Result<Self> {
        let rows = rows.and_then(|rows| match rows.len() {
            0 => Err("it has no rows".into()),
            1..=MAX_ROWS => Ok(rows),
            count => Err(format!("it has {count} rows, and a run takes at most {MAX_ROWS}")),
        });
        Ok(Self { rows: rows.map_err(|fault| Error::Refused(format!("{source}: {fault}. No row was run.")))?, columns })
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// The values of a row, after those that all rows share.
    pub fn values(&self, index: usize, shared: &Values) -> Values {
        shared.clone().into_iter().chain(self.columns.iter().cloned().zip(self.rows[index].iter().cloned())).collect()
    }
}

impl Wanted<'_> {
    /// Where each wanted column is among these names.
    fn places<'n>(self, names: impl Iterator<Item = &'n str>) -> Result<Vec<usize>, String> {
        let keys: Vec<_> = names.map(column_key).collect();
        if let Some(name) = self.given.keys().find(|name| keys.contains(&column_key(name))) {
            return Err(format!("has {name}, which the call gives as a parameter too"));
        }
        let place = |name: &String| match Vec::from_iter((0..keys.len()).filter(|at| keys[*at] == column_key(name)))[..]
        {
            [at] => Ok(at),
            [] => Err(format!("lacks the parameter {name}")),
            _ => Err(format!("has {name} more than once")),
        };
        self.columns.iter().map(place).collect()
    }
}

fn read_json(text: &str, wanted: Wanted<'_>) -> Result<Vec<Box<[String]>>, String> {
    let mut rows = Vec::new();
    for value in serde_json::Deserializer::from_str(text).into_iter::<&RawValue>() {
        let value = value.map_err(|error| format!("it is not JSON: {error}"))?;
        for object in serde_json::from_str::<Vec<&RawValue>>(value.get()).unwrap_or_else(|_| vec![value]) {
            rows.push(json_row(object, wanted).map_err(|fault| format!("row {} {fault}", rows.len() + 1))?);
        }
    }
    Ok(rows)
}

fn json_row(object: &RawValue, wanted: Wanted<'_>) -> Result<Box<[String]>, String> {
    let members: BTreeMap<String, &RawValue> = serde_json::from_str(object.get()).map_err(|_| "is not an object")?;
    let members = Vec::from_iter(members);
    let cell = |at: usize| {
        let (name, raw) = &members[at];
        match serde_json::from_str::<Value>(raw.get()) {
            // As it is written: a long account number is no float.
            Ok(Value::Number(_)) => Ok(raw.get().to_owned()),
            Ok(value) => text_of(&value).map_err(|fault| format!("has a {name} that {fault}")),
            Err(error) => Err(format!("has a {name} that cannot be read: {error}")),
        }
    };
    wanted.places(members.iter().map(|(name, _)| name.as_str()))?.into_iter().map(cell).collect()
}

fn filled_cells(record: &StringRecord) -> usize {
    record.iter().filter(|cell| !cell.is_empty()).count()
}

fn records(text: &str, separator: u8) -> impl Iterator<Item = StringRecord> {
    let mut builder = ReaderBuilder::new();
    builder.delimiter(separator).has_headers(false).flexible(true).trim(Trim::All);
    // Text that is UTF-8 already, read with rows of any length, has no error to give.
    builder.from_reader(text.as_bytes()).into_records().flatten().filter(|record| filled_cells(record) > 0)
}

fn read_csv(text: &str, wanted: Wanted<'_>) -> Result<Vec<Box<[String]>>, String> {
    if wanted.columns.is_empty() {
        return Err("the flow takes no parameter from it".into());
    }
    let text = format!("{text}\n{END}");
    // The header is the widest line with every parameter in it. A title may happen to be one, but is narrower.
    let mut headers = Vec::new();
    let mut nearest = (0, String::new());
    for separator in SEPARATORS {
        for (index, record) in records(&text, separator).take(HEADER_REACH).enumerate() {
            let has = |name: &&String| record.iter().any(|cell| column_key(cell) == column_key(name));
            let found = wanted.columns.iter().filter(has).count();
            if found == wanted.columns.len() {
                headers.push((filled_cells(&record), index, separator));
            } else if found >= nearest.0 + usize::from(!nearest.1.is_empty()) {
                nearest = (found, wanted.columns.iter().find(|name| !has(name)).cloned().unwrap_or_default());
            }
        }
    }
    let widest = headers.iter().map(|(width, ..)| *width).max();
    let widest =
        widest.ok_or_else(|| format!("no header in its first {HEADER_REACH} lines has the column {}", nearest.1))?;
    let mut separators = Vec::new();
    headers.retain(|(width, _, separator)| {
        *width == widest && !separators.contains(separator) && {
            separators.push(*separator);
            true
        }
    });
    // A single column has no separator, so any that its cells do not hold will do.
    let mut readings =
        headers.into_iter().map(|(_, index, separator)| csv_rows(records(&text, separator).skip(index), wanted));
    let first = readings.next().expect("the widest is among them");
    first.or_else(|fault| readings.find(Result::is_ok).unwrap_or(Err(fault)))
}

fn csv_rows(mut records: impl Iterator<Item = StringRecord>, wanted: Wanted<'_>) -> Result<Vec<Box<[String]>>, String> {
    let header = records.next().unwrap_or_default();
    let places = wanted.places(header.iter()).map_err(|fault| format!("its header {fault}"))?;
    let is_wide = filled_cells(&header) > 1;
    let mut rows = Vec::new();
    for record in records.filter(|record| !is_wide || *record != header) {
        let fault = |what: &str| format!("line {} {what}", record.position().map_or(0, csv::Position::line));
        let cells: Option<Box<[String]>> = places.iter().map(|at| record.get(*at).map(str::to_owned)).collect();
        match cells {
            _ if record.len() == 1 && &record[0] == END => return Ok(rows),
            _ if record.iter().next_back().is_some_and(|last| last.ends_with(END)) => {
                return Err(fault("opens a quote that is never closed"));
            }
            _ if record.iter().skip(header.len()).any(|cell| !cell.is_empty()) => {
                return Err(fault(
                    "has more cells than the header. Put quotes around a value that holds the separator",
                ));
            }
            Some(cells) if cells.iter().all(String::is_empty) => {
                return Err(fault("has no value for any parameter. Remove it if it is no row"));
            }
            Some(cells) if cells.iter().any(|cell| cell.len() > MAX_VALUE_BYTES) => {
                return Err(fault("has a value of over 1 MiB"));
            }
            Some(cells) if record.len() > 1 || !is_wide => rows.push(cells),
            _ => return Err(fault("has fewer cells than the header. Fill it up, or remove it if it is no row")),
        }
    }
    Err("its header opens a quote that is never closed".into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(text: &str, columns: &[&str], expected: Result<&[&[&str]], &str>) {
        let columns = Vec::from_iter(columns.iter().map(ToString::to_string));
        let wanted = Wanted { columns: &columns, given: &Values::new() };
        match (if text.starts_with(['[', '{']) { read_json(text, wanted) } else { read_csv(text, wanted) }, expected) {
            (Ok(rows), Ok(expected)) => assert_eq!(Vec::from_iter(rows.iter().map(|row| row.to_vec())), expected),
            (Err(fault), Err(part)) => assert!(fault.contains(part), "{fault}"),
            (outcome, _) => panic!("{outcome:?}"),
        }
    }

    #[test]
    fn a_table_reads_the_same_however_it_was_saved() {
        for text in [
            "name,dueDate\n\"Ash, Elm\",1\nZoë,2",
            "sep=;\r\nOrders, March\r\n\r\nNote;NAME;Due date;\r\n;Ash, Elm;1;\r\n;;;\r\nx; Zoë ;2;\r\n",
            "Name\t\t\nName\tdue_date\nAsh, Elm\t1\nName\tdue_date\nZoë\t2\n",
            r#"[{"name":"Ash, Elm","dueDate":1},{"Name":"Zoë","due date":"2","x":[]}]"#,
            "{\"name\":\"Ash, Elm\",\"dueDate\":1}\r\n\r\n{\"name\":\"Zoë\",\"dueDate\":2}\r\n",
        ] {
            check(text, &["name", "dueDate"], Ok(&[&["Ash, Elm", "1"], &["Zoë", "2"]]));
        }
        check("Name\nAsh, Elm\n", &["name"], Ok(&[&["Ash, Elm"]]));
        check(r#"[{"n":12345678901234567890123},{"n":1.50}]"#, &["n"], Ok(&[&["12345678901234567890123"], &["1.50"]]));
    }

    #[test]
    fn a_doubt_is_named_with_its_line() {
        check("a,b\n1,2\n1,5,2\n", &["a"], Err("line 3 has more cells"));
        check("a,b\n1,\"2\n3,4\n", &["a"], Err("line 2 opens a quote"));
        check("a,b\n1,2\nTotal\n", &["a"], Err("line 3 has fewer cells"));
        check("a,A\n1,2\n", &["a"], Err("a more than once"));
        check("a;c\n1;2\n", &["a", "b"], Err("the column b"));
        check(r#"[{"a":1},{"b":2}]"#, &["a"], Err("row 2 lacks the parameter a"));
    }
}

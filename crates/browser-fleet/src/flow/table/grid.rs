//! Turns the lines under a header into rows. CSV files and spreadsheets share these rules.

use super::{
    Contents, Wanted,
    sums::{self, LastRow},
};
use crate::flow::parameters::MAX_VALUE_BYTES;

/// Where the lines come from.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Source {
    /// CSV, where a line of another length than the header points to a misplaced separator.
    Text,
    /// A spreadsheet, where every cell has its column.
    Sheet,
}

/// A record of a CSV file or a row of a sheet, with at least one cell that is not empty.
#[derive(Default)]
pub(super) struct Line {
    /// The number that an editor shows, from 1.
    pub number: u64,
    /// Trimmed.
    pub cells: Vec<String>,
    /// The cells that have no usable value, each with its index and the reason.
    pub faults: Vec<(usize, String)>,
}

impl Line {
    /// How many cells are not empty.
    pub fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }

    /// How many cells there are, up to the last that is not empty.
    pub fn extent(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }
}

struct Builder<'a> {
    header: &'a Line,
    source: Source,
    contents: Contents,
}

/// Reads the lines that follow `header`. It stops at the first fault, so a table over a limit is never held whole.
pub(super) fn read(
    header: &Line,
    lines: impl Iterator<Item = Result<Line, String>>,
    source: Source,
    wanted: Wanted<'_>,
) -> Result<Contents, String> {
    let names = header.cells.iter().map(String::as_str);
    let parameter_columns = wanted.indices(names).map_err(|fault| format!("its header {fault}"))?;
    let contents =
        Contents { header: header.cells[..header.extent()].to_vec(), parameter_columns, ..Contents::default() };
    let mut builder = Builder { header, source, contents };
    // In a table of one column, a line that equals the header may well be a value.
    let repeats_header = |line: &Line| header.extent() > 1 && line.cells == header.cells;
    let mut lines = lines.filter(|line| !line.as_ref().is_ok_and(repeats_header)).peekable();
    while let Some(line) = lines.next().transpose()? {
        match lines.peek() {
            Some(_) => builder.add(line)?,
            None => builder.add_last(line)?,
        }
    }
    Ok(builder.contents)
}

impl Builder<'_> {
    fn name_of(&self, line: &Line) -> String {
        match self.source {
            Source::Text => format!("line {}", line.number),
            Source::Sheet => format!("row {}", line.number),
        }
    }

    fn add_last(&mut self, line: Line) -> Result<(), String> {
        let name = self.name_of(&line);
        match sums::classify(&line.cells, &self.contents.header, &self.contents.rows) {
            LastRow::Sums => {
                self.contents.notes.push(format!("The table's {name} only sums the rows above it, and was left out."));
                return Ok(());
            }
            LastRow::LabelOnly(label) => self.contents.notes.push(format!(
                "The table's {name} says \"{label}\", but its numbers are not the sums of the rows above it, so it \
                counts as a row. Remove it if it is none."
            )),
            LastRow::Data => {}
        }
        self.add(line)
    }

    fn add(&mut self, mut line: Line) -> Result<(), String> {
        self.check(&line).map_err(|fault| format!("{} {fault}", self.name_of(&line)))?;
        line.cells.truncate(line.extent());
        line.cells.shrink_to_fit();
        let width = self.contents.header.len().max(line.cells.len());
        self.contents.header.resize(width, String::new());
        self.contents.push(line.cells)
    }

    fn check(&self, line: &Line) -> Result<(), String> {
        const TOO_SHORT: &str = "has fewer cells than the header. Fill it up, or remove it if it is no row";
        let columns = &self.contents.parameter_columns;
        let is_text = self.source == Source::Text;
        let mut values = columns.iter().filter_map(|column| line.cells.get(*column));
        if let Some((column, fault)) = line.faults.iter().find(|(column, _)| columns.contains(column)) {
            Err(format!("has no value for {}: {fault}", self.header.cells[*column]))
        } else if is_text && line.extent() > self.header.cells.len() {
            Err("has more cells than the header. Put quotes around a value that holds the separator".into())
        } else if is_text && values.clone().count() < columns.len() {
            Err(TOO_SHORT.into())
        } else if values.clone().all(String::is_empty) {
            Err("has no value for any parameter. Remove it if it is no row".into())
        } else if values.any(|value| value.len() > MAX_VALUE_BYTES) {
            Err("has a value of over 1 MiB".into())
        } else if is_text && line.cells.len() == 1 && self.header.filled() > 1 {
            Err(TOO_SHORT.into())
        } else {
            Ok(())
        }
    }
}

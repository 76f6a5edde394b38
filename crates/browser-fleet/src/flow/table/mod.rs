//! The rows that a flow runs over, from CSV, JSON or a spreadsheet. A table that could be read in two ways is refused
//! whole.

mod delimited;
mod grid;
mod header;
mod json;
mod sheet;
mod sums;
#[cfg(test)]
mod tests;

use std::{fs, path::Path};

use forge_primitives::Arguments;

pub(crate) use self::{
    delimited::grid_of_csv,
    sheet::{grids_of_ods, grids_of_xlsx},
};
use super::Values;
use crate::{
    Error,
    error::Result,
    fs::{check_size, read_text},
};

const MAX_ROWS: usize = 100_000;
/// As many columns as Excel and LibreOffice have.
const MAX_COLUMNS: usize = 16_384;
const MAX_CELLS: usize = 5_000_000;
/// The limit on a file, and on the text of a spreadsheet's cells.
const MAX_BYTES: u64 = 64 << 20;

pub(crate) struct Table {
    /// The parameters that the table supplies.
    parameters: Vec<String>,
    contents: Contents,
}

/// All that a sheet or a CSV file shows, with no header sought and no row left out but empty ones.
pub(crate) struct Grid {
    /// The sheet's name.
    pub name: Option<String>,
    pub rows: Vec<Vec<String>>,
    /// Says why some cells have no value, or that the sheet is hidden.
    pub note: Option<String>,
}

impl Grid {
    fn of(name: Option<String>, lines: impl Iterator<Item = Result<grid::Line, String>>) -> Result<Self, String> {
        let mut grid = Self { name, rows: Vec::new(), note: None };
        let mut width = 0;
        for line in lines {
            let mut line = line?;
            line.cells.truncate(line.extent());
            width = width.max(line.cells.len());
            if (grid.rows.len() + 1) * width > MAX_CELLS {
                return Err(format!("it has more than {MAX_CELLS} cells"));
            }
            let fault =
                line.faults.first().map(|(_, fault)| format!("(A cell of row {} has no value: {fault}.)", line.number));
            grid.note = grid.note.or(fault);
            grid.rows.push(line.cells);
        }
        Ok(grid)
    }
}

/// What a reader makes of a file.
#[derive(Default)]
struct Contents {
    header: Vec<String>,
    /// The index in `header` of each parameter's column.
    parameter_columns: Vec<usize>,
    /// A reader may leave out the empty cells at the end of a row.
    rows: Vec<Vec<String>>,
    notes: Vec<String>,
}

/// A name without what people vary in a header: letter case, spaces and punctuation.
pub(super) fn column_key(name: &str) -> String {
    name.chars().filter(|it| it.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// The columns that a table must have, and those that it must not have because the call gives their values.
#[derive(Clone, Copy)]
struct Wanted<'a> {
    columns: &'a [String],
    given: &'a Values,
}

impl Table {
    /// Reads the file in the format that its extension names. `columns` are the parameters that it has to supply.
    pub fn read(path: &Path, columns: Vec<String>, given: &Values) -> Result<Self> {
        check_size(path, MAX_BYTES)?;
        let wanted = Wanted { columns: &columns, given };
        let bytes = || fs::read(path).map_err(Error::file("read", path));
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let contents = match &*extension {
            "json" | "jsonl" | "ndjson" => json::read(&read_text(path)?, wanted),
            _ if columns.is_empty() => Err("the flow takes no parameter from it".into()),
            "xlsx" | "xlsm" => sheet::read_xlsx(&bytes()?, wanted),
            "ods" => sheet::read_ods(&bytes()?, wanted),
            "xls" | "xlsb" | "fods" | "numbers" => {
                Err(format!(".{extension} files are not read. Save it as .xlsx, .ods or CSV"))
            }
            _ => delimited::read(&read_text(path)?, wanted),
        };
        Self::new(contents, columns, &path.display().to_string())
    }

    pub fn inline(rows: &[Arguments], columns: Vec<String>, given: &Values) -> Result<Self> {
        let contents = json::read(&serde_json::json!(rows).to_string(), Wanted { columns: &columns, given });
        Self::new(contents, columns, "rows")
    }

    fn new(contents: Result<Contents, String>, parameters: Vec<String>, source: &str) -> Result<Self> {
        let refusal = |fault: &str| Error::Refused(format!("{source}: {fault}. No row was run."));
        let mut contents = contents.map_err(|fault| refusal(&fault))?;
        if contents.rows.is_empty() {
            return Err(refusal("it has no rows"));
        }
        let width = contents.header.len();
        for row in &mut contents.rows {
            row.resize(width, String::new());
            row.shrink_to_fit();
        }
        Ok(Self { parameters, contents })
    }

    pub fn len(&self) -> usize {
        self.contents.rows.len()
    }

    /// The values of a row, after those that all rows share.
    pub fn values(&self, index: usize, shared: &Values) -> Values {
        let cells = self.contents.parameter_columns.iter().map(|column| self.contents.rows[index][*column].clone());
        shared.clone().into_iter().chain(self.parameters.iter().cloned().zip(cells)).collect()
    }

    /// The names of all columns as they are written, with `""` for an unnamed one. Columns at the right that have
    /// neither a name nor a value are padding, and are left out.
    pub fn header(&self) -> &[String] {
        &self.contents.header
    }

    /// All cells of a row, one for each name in [`Self::header`].
    pub fn cells(&self, row: usize) -> &[String] {
        &self.contents.rows[row]
    }

    /// Sentences that tell the caller how the table was read, such as that a sum row was left out.
    pub fn notes(&self) -> &[String] {
        &self.contents.notes
    }
}

impl Contents {
    /// Adds a row, unless the table would then be over a limit.
    fn push(&mut self, row: Vec<String>) -> Result<(), String> {
        if self.rows.len() == MAX_ROWS {
            return Err(format!("it has more than {MAX_ROWS} rows, which is the most that a run takes. Split it"));
        }
        if self.header.len() > MAX_COLUMNS {
            return Err(format!("it has more than {MAX_COLUMNS} columns"));
        }
        if (self.rows.len() + 1) * self.header.len() > MAX_CELLS {
            return Err(format!("it has more than {MAX_CELLS} cells. Split it, or remove columns"));
        }
        self.rows.push(row);
        Ok(())
    }
}

impl Wanted<'_> {
    /// The index of each wanted column among these names.
    fn indices<'n>(self, names: impl Iterator<Item = &'n str>) -> Result<Vec<usize>, String> {
        let keys: Vec<_> = names.map(column_key).collect();
        if let Some(name) = self.given.keys().find(|name| keys.contains(&column_key(name))) {
            return Err(format!("has {name}, which the call gives as a parameter too"));
        }
        let index = |name: &String| {
            let key = column_key(name);
            match Vec::from_iter((0..keys.len()).filter(|at| keys[*at] == key))[..] {
                [at] => Ok(at),
                [] => Err(format!("lacks the parameter {name}")),
                _ => Err(format!("has {name} more than once")),
            }
        };
        self.columns.iter().map(index).collect()
    }
}

//! Reads a workbook, with each cell as its sheet shows it: all sheets, or the one visible sheet with the wanted columns.

mod ods;
mod ods_survey;
mod xlsx;

use std::{
    fmt::Display,
    io::{self, Cursor, Read},
};

use calamine::{Sheet, SheetType, SheetVisible};
use zip::ZipArchive;

use super::{
    Contents, Grid, MAX_BYTES, MAX_COLUMNS, Wanted,
    grid::{self, Line, Source},
    header::{self, NoHeader},
};

/// The limit on all parts of a workbook together, once unpacked.
const MAX_UNPACKED_BYTES: u64 = 256 << 20;
const MAX_SHEETS: usize = 256;

/// A cell of a sheet. Rows and columns count from 0.
struct Cell {
    row: u32,
    column: usize,
    text: String,
    /// Why `text` must not be used as a parameter's value.
    fault: Option<String>,
}

/// A sheet's table or the fault in it, unless the sheet has no header.
type SheetOutcome = Result<Result<Contents, String>, NoHeader>;

type Cells<'a> = &'a mut dyn Iterator<Item = Result<Cell, String>>;

/// An open workbook of either format.
trait Workbook {
    fn sheets(&self) -> Vec<Sheet>;

    /// Gives `read` the cells of a sheet, row by row.
    fn with_cells<T>(&mut self, name: &str, read: impl FnOnce(Cells<'_>) -> T) -> Result<T, String>;
}

pub(super) fn read_xlsx(bytes: &[u8], wanted: Wanted<'_>) -> Result<Contents, String> {
    choose(xlsx::open(bytes)?, wanted)
}

pub(super) fn read_ods(bytes: &[u8], wanted: Wanted<'_>) -> Result<Contents, String> {
    choose(ods::open(bytes)?, wanted)
}

pub(crate) fn grids_of_xlsx(bytes: &[u8]) -> Result<Vec<Grid>, String> {
    grids_of(xlsx::open(bytes)?)
}

pub(crate) fn grids_of_ods(bytes: &[u8]) -> Result<Vec<Grid>, String> {
    grids_of(ods::open(bytes)?)
}

fn grids_of(mut workbook: impl Workbook) -> Result<Vec<Grid>, String> {
    let sheets = Vec::from_iter(workbook.sheets().into_iter().filter(|sheet| sheet.typ == SheetType::WorkSheet));
    if sheets.len() > MAX_SHEETS {
        return Err(format!("it has more than {MAX_SHEETS} sheets"));
    }
    let mut bytes = 0;
    let mut read = |Sheet { name, visible, .. }| {
        if visible != SheetVisible::Visible {
            return Ok(Grid { name: Some(name), rows: Vec::new(), note: Some("(This sheet is hidden.)".into()) });
        }
        let grid = workbook.with_cells(&name, |cells| Grid::of(Some(name.clone()), lines(cells)))??;
        bytes += grid.rows.iter().flatten().map(|cell| (cell.len() + size_of::<String>()) as u64).sum::<u64>();
        if bytes > MAX_UNPACKED_BYTES {
            Err("its sheets together are too large to be read".to_owned())
        } else {
            Ok(grid)
        }
    };
    sheets.into_iter().map(&mut read).collect()
}

fn unreadable(error: impl Display) -> String {
    format!("it cannot be read as a spreadsheet ({error}). Save it again with no password, as .xlsx, .ods or CSV")
}

/// Opens the archive, if its parts are within the limits. They are unpacked to be measured, as a stated size may be wrong.
fn open_archive(bytes: &[u8]) -> Result<ZipArchive<Cursor<&[u8]>>, String> {
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(unreadable)?;
    let mut room = MAX_UNPACKED_BYTES;
    for index in 0..archive.len() {
        let part = archive.by_index(index).map_err(unreadable)?;
        let name = part.name().map_err(unreadable)?.into_owned();
        // Cells are streamed, but other parts, such as the shared strings, are held in memory whole.
        let holds_cells = name == "content.xml" || name.contains("worksheets/");
        let limit = if holds_cells { room } else { room.min(MAX_BYTES) };
        let size = io::copy(&mut part.take(limit + 1), &mut io::sink()).map_err(unreadable)?;
        if size > limit {
            let (what, limit) = if size > room { ("it", MAX_UNPACKED_BYTES) } else { (&*name, MAX_BYTES) };
            return Err(format!("{what} unpacks to more than {} MiB. Save the sheet as CSV, or split it", limit >> 20));
        }
        room -= size;
    }
    Ok(archive)
}

/// Reads each visible sheet, and returns the table of the only one that has any rows for the flow.
fn choose(mut workbook: impl Workbook, wanted: Wanted<'_>) -> Result<Contents, String> {
    let sheets = workbook.sheets();
    let is_shown = |sheet: &&Sheet| sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible;
    let names = Vec::from_iter(sheets.iter().filter(is_shown).map(|sheet| &sheet.name));
    if names.len() > MAX_SHEETS {
        return Err(format!("it has more than {MAX_SHEETS} sheets. Save the one to run as a file of its own"));
    }
    let mut chosen = None;
    let mut failures = Vec::new();
    let mut has_header = false;
    for name in &names {
        match (workbook.with_cells(name, |cells| read_cells(cells, wanted))?, &chosen) {
            (Err(failure), _) => failures.push(failure),
            (Ok(Ok(contents)), _) if contents.rows.is_empty() => has_header = true,
            (Ok(table), None) => chosen = Some((name, table)),
            (Ok(_), Some((first, _))) => {
                return Err(format!(
                    "its sheets \"{first}\" and \"{name}\" both have the flow's columns. Hide one, or save the one to \
                    run as a file of its own"
                ));
            }
        }
    }
    let Some((name, table)) = chosen else {
        return if has_header { Ok(Contents::default()) } else { Err(header::explain(failures)) };
    };
    let mut contents = table.map_err(|fault| format!("in the sheet \"{name}\", {fault}"))?;
    if names.len() > 1 {
        contents.notes.insert(0, format!("The rows are those of the sheet \"{name}\"."));
    }
    Ok(contents)
}

/// Reads a table from cells that come row by row.
fn read_cells(cells: impl Iterator<Item = Result<Cell, String>>, wanted: Wanted<'_>) -> SheetOutcome {
    let (header, lines) = header::find(lines(cells), wanted)?;
    Ok(grid::read(&header, lines, Source::Sheet, wanted))
}

fn lines(cells: impl Iterator<Item = Result<Cell, String>>) -> impl Iterator<Item = Result<Line, String>> {
    let mut bytes = 0;
    let checked = cells.map(move |cell| {
        let cell = cell?;
        // A text is stored once however many cells show it, so the size of the file does not bound this.
        bytes += cell.text.len() as u64;
        if bytes > MAX_BYTES {
            Err(format!("its cells hold more than {} MiB of text", MAX_BYTES >> 20))
        } else if cell.column >= MAX_COLUMNS {
            Err(format!("it has more than {MAX_COLUMNS} columns"))
        } else {
            Ok(cell)
        }
    });
    let is_blank = |cell: &Cell| cell.text.trim().is_empty() && cell.fault.is_none();
    let mut cells = checked.filter(move |cell| !cell.as_ref().is_ok_and(is_blank)).peekable();
    std::iter::from_fn(move || {
        let first = match cells.next()? {
            Ok(cell) => cell,
            Err(fault) => return Some(Err(fault)),
        };
        let row = first.row;
        let mut line = Line { number: u64::from(row) + 1, ..Line::default() };
        let others = std::iter::from_fn(|| cells.next_if(|cell| cell.as_ref().is_ok_and(|cell| cell.row == row))?.ok());
        for cell in std::iter::once(first).chain(others) {
            line.cells.resize(line.cells.len().max(cell.column + 1), String::new());
            line.cells[cell.column] = cell.text.trim().to_owned();
            line.faults.extend(cell.fault.map(|fault| (cell.column, fault)));
        }
        // A row that a fault cut short would be blamed for its missing cells.
        Some(cells.next_if(Result::is_err).and_then(Result::err).map_or(Ok(line), Err))
    })
}

/// A number that has no format of its own: all of a spreadsheet's 15 digits, and no exponent.
fn plain_number(number: f64) -> String {
    format!("{number:.14e}").parse().unwrap_or(number).to_string()
}

fn truth_value(value: bool) -> String {
    if value { "TRUE" } else { "FALSE" }.into()
}

fn error_fault(error: &str) -> Option<String> {
    Some(format!("the cell shows the error {error}"))
}

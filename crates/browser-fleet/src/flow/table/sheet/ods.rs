//! Reads the cells of an `.ods` workbook.

use std::{
    collections::HashMap,
    io::{BufReader, Cursor},
};

use calamine::{Data, Ods, Reader, Sheet};

use super::{
    Cell, Cells, Workbook, error_fault,
    ods_survey::{FormattedCells, survey},
    open_archive, plain_number, truth_value, unreadable,
};

pub(super) struct OpenOds<'a> {
    workbook: Ods<Cursor<&'a [u8]>>,
    formatted: HashMap<String, FormattedCells>,
}

pub(super) fn open(bytes: &[u8]) -> Result<OpenOds<'_>, String> {
    let mut archive = open_archive(bytes)?;
    let formatted = survey(BufReader::new(archive.by_name("content.xml").map_err(unreadable)?))?;
    Ok(OpenOds { workbook: Ods::new(Cursor::new(bytes)).map_err(unreadable)?, formatted })
}

impl Workbook for OpenOds<'_> {
    fn sheets(&self) -> Vec<Sheet> {
        self.workbook.sheets_metadata().to_vec()
    }

    fn with_cells<T>(&mut self, name: &str, read: impl FnOnce(Cells<'_>) -> T) -> Result<T, String> {
        let range = self.workbook.worksheet_range(name).map_err(unreadable)?;
        let mut formatted = self.formatted.remove(name).unwrap_or_default();
        let (top, left) = range.start().unwrap_or_default();
        let mut cells = range.used_cells().map(|(row, column, value)| {
            let (row, column) = (top + row as u32, left as usize + column);
            let text = formatted.remove(&(row as usize, column)).unwrap_or_else(|| unformatted(value));
            let fault = if matches!(value, Data::Error(_)) { error_fault(&text) } else { None };
            Ok(Cell { row, column, text, fault })
        });
        Ok(read(&mut cells))
    }
}

fn unformatted(value: &Data) -> String {
    match value {
        Data::Float(number) => plain_number(*number),
        Data::Bool(value) => truth_value(*value),
        other => other.to_string(),
    }
}

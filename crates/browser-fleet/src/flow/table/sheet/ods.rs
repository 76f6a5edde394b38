//! Reads the cells of an `.ods` workbook.

use std::io::{BufReader, Cursor};

use calamine::{Data, Ods, Reader};

use super::{
    Cell, choose, error_fault, ods_survey::survey, open_archive, plain_number, read_cells, truth_value, unreadable,
};
use crate::flow::table::{Contents, Wanted};

pub(in crate::flow::table) fn read(bytes: &[u8], wanted: Wanted<'_>) -> Result<Contents, String> {
    let mut archive = open_archive(bytes)?;
    let mut formatted = survey(BufReader::new(archive.by_name("content.xml").map_err(unreadable)?))?;
    let mut workbook = Ods::new(Cursor::new(bytes)).map_err(unreadable)?;
    let sheets = workbook.sheets_metadata().to_vec();
    choose(&sheets, |name| {
        let range = workbook.worksheet_range(name).map_err(unreadable)?;
        let mut formatted = formatted.remove(name).unwrap_or_default();
        let (top, left) = range.start().unwrap_or_default();
        let cells = range.used_cells().map(|(row, column, value)| {
            let (row, column) = (top + row as u32, left as usize + column);
            let text = formatted.remove(&(row as usize, column)).unwrap_or_else(|| unformatted(value));
            let fault = if matches!(value, Data::Error(_)) { error_fault(&text) } else { None };
            Ok(Cell { row, column, text, fault })
        });
        Ok(read_cells(cells, wanted))
    })
}

fn unformatted(value: &Data) -> String {
    match value {
        Data::Float(number) => plain_number(*number),
        Data::Bool(value) => truth_value(*value),
        other => other.to_string(),
    }
}

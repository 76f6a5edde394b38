//! A pass over the XML of an `.ods` file, before calamine loads it, for two things that calamine does not do.
//!
//! Calamine expands repeated rows and cells of all sheets in memory, so a file of 1 KB can take gigabytes: the pass
//! refuses such a file first. And calamine returns `0.25` for `25%` and `1234` for `01234`: the pass collects the text
//! that the file stores beside each number and date.

use std::{collections::HashMap, io::BufRead};

use quick_xml::{
    Reader,
    escape::unescape,
    events::{BytesStart, Event},
};

use super::unreadable;
use crate::flow::table::{MAX_BYTES, MAX_CELLS};

/// The text of each cell that holds a number, a date or a truth value, by row and column.
pub(super) type FormattedCells = HashMap<(usize, usize), String>;

/// Returns the formatted cells of each sheet, by its name.
pub(super) fn survey(xml: impl BufRead) -> Result<HashMap<String, FormattedCells>, String> {
    let mut reader = Reader::from_reader(xml);
    reader.config_mut().expand_empty_elements = true;
    let mut survey = Survey::default();
    let (mut buffer, mut skipped) = (Vec::new(), Vec::new());
    loop {
        buffer.clear();
        match reader.read_event_into(&mut buffer).map_err(unreadable)? {
            Event::Start(element) if element.name().as_ref() == b"office:annotation" => {
                reader.read_to_end_into(element.name(), &mut skipped).map_err(unreadable)?;
            }
            Event::Start(element) => survey.start(&element)?,
            Event::End(element) => survey.end(element.name().as_ref())?,
            Event::Text(text) => survey.add_text(&text.decode().map_err(unreadable)?),
            Event::GeneralRef(name) => {
                let reference = format!("&{};", name.decode().map_err(unreadable)?);
                survey.add_text(&unescape(&reference).map_err(unreadable)?);
            }
            Event::Eof => return Ok(survey.sheets),
            _ => {}
        }
    }
}

#[derive(Default)]
struct Survey {
    sheets: HashMap<String, FormattedCells>,
    sheet: OpenSheet,
    cell: OpenCell,
    /// The cells that calamine will hold for the sheets before this one.
    earlier_cells: usize,
    text_bytes: usize,
}

#[derive(Default)]
struct OpenSheet {
    name: String,
    formatted: FormattedCells,
    row: usize,
    row_repeats: usize,
    column: usize,
    /// The rows and columns up to the last that has a value.
    used: (usize, usize),
    /// The cells before the last one of each row, which calamine holds for a while even if they are empty.
    passed_cells: usize,
}

#[derive(Default)]
struct OpenCell {
    repeats: usize,
    is_used: bool,
    is_formatted: bool,
    text: String,
    /// The length of the text and of the formula.
    bytes: usize,
}

impl OpenSheet {
    fn cells(&self) -> usize {
        self.used.0.saturating_mul(self.used.1).max(self.passed_cells)
    }
}

impl Survey {
    fn start(&mut self, element: &BytesStart<'_>) -> Result<(), String> {
        match element.name().as_ref() {
            b"table:table" => {
                let name = attribute(element, "table:name")?.unwrap_or_default();
                self.sheet = OpenSheet { name, ..OpenSheet::default() };
            }
            b"table:table-row" => {
                self.sheet.row_repeats = count(element, "table:number-rows-repeated")?;
                self.sheet.column = 0;
                self.cell = OpenCell::default();
            }
            b"table:table-cell" | b"table:covered-table-cell" => {
                self.sheet.passed_cells = self.sheet.passed_cells.saturating_add(self.cell.repeats);
                self.cell = open_cell(element)?;
            }
            b"text:s" => {
                self.cell.bytes = self.cell.bytes.saturating_add(count(element, "text:c")?);
                self.add_text(" ");
            }
            _ => {}
        }
        Ok(())
    }

    fn add_text(&mut self, text: &str) {
        self.cell.bytes = self.cell.bytes.saturating_add(text.len());
        if self.cell.is_formatted {
            self.cell.text.push_str(text);
        }
    }

    fn end(&mut self, name: &[u8]) -> Result<(), String> {
        match name {
            b"table:table" => {
                self.earlier_cells += self.sheet.cells();
                let sheet = std::mem::take(&mut self.sheet);
                self.sheets.insert(sheet.name, sheet.formatted);
            }
            b"table:table-row" => self.sheet.row = self.sheet.row.saturating_add(self.sheet.row_repeats),
            b"table:table-cell" | b"table:covered-table-cell" => self.end_cell()?,
            _ => {}
        }
        Ok(())
    }

    fn end_cell(&mut self) -> Result<(), String> {
        let Self { sheet, cell, .. } = self;
        let rows = sheet.row..sheet.row.saturating_add(sheet.row_repeats);
        let columns = sheet.column..sheet.column.saturating_add(cell.repeats);
        sheet.column = columns.end;
        if cell.is_used {
            sheet.used = (rows.end, sheet.used.1.max(columns.end));
            let bytes = cell.bytes.saturating_mul(rows.len()).saturating_mul(columns.len());
            self.text_bytes = self.text_bytes.saturating_add(bytes);
        }
        if self.earlier_cells.saturating_add(sheet.cells()) > MAX_CELLS {
            return Err(format!("its sheets span more than {MAX_CELLS} cells. Save the sheet as CSV, or split it"));
        }
        if self.text_bytes as u64 > MAX_BYTES {
            return Err(format!("its cells hold more than {} MiB of text", MAX_BYTES >> 20));
        }
        if cell.is_formatted && !cell.text.trim().is_empty() {
            for row in rows {
                sheet.formatted.extend(columns.clone().map(|column| ((row, column), cell.text.clone())));
            }
        }
        Ok(())
    }
}

fn open_cell(element: &BytesStart<'_>) -> Result<OpenCell, String> {
    let mut cell = OpenCell { repeats: count(element, "table:number-columns-repeated")?, ..OpenCell::default() };
    for attribute in element.attributes().with_checks(false) {
        let attribute = attribute.map_err(unreadable)?;
        match attribute.key.as_ref() {
            b"office:value-type" => cell.is_formatted = *attribute.value != *b"string",
            b"office:value" | b"office:boolean-value" => {}
            b"office:string-value" | b"office:date-value" | b"office:time-value" | b"table:formula" => {
                cell.bytes += attribute.value.len();
            }
            _ => continue,
        }
        cell.is_used = true;
    }
    Ok(cell)
}

fn attribute(element: &BytesStart<'_>, name: &str) -> Result<Option<String>, String> {
    let Some(attribute) = element.try_get_attribute(name).map_err(unreadable)? else { return Ok(None) };
    let escaped = String::from_utf8_lossy(&attribute.value);
    Ok(Some(unescape(&escaped).map_err(unreadable)?.into_owned()))
}

/// How often an element repeats. A count of 0 is taken as 1, since calamine expands a row's cells either way.
fn count(element: &BytesStart<'_>, name: &str) -> Result<usize, String> {
    let stated = attribute(element, name)?.map(|text| text.parse::<usize>()).transpose().map_err(unreadable)?;
    Ok(stated.unwrap_or(1).max(1))
}

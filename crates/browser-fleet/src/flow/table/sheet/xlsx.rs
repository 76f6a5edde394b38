//! Streams the cells of an `.xlsx` workbook. The file holds numbers and format codes, which `ssfmt` turns into text.

use std::{
    collections::{HashMap, HashSet},
    io::Cursor,
};

use calamine::{DataRef, Reader, Sheet, Style, Xlsx, XlsxError};
use ssfmt::{DateSystem, FormatOptions, NumberFormat};

use super::{Cell, Cells, error_fault, open_archive, plain_number, truth_value, unreadable};

type Workbook<'a> = Xlsx<Cursor<&'a [u8]>>;

/// The longest format code that Excel accepts.
const MAX_FORMAT_CHARACTERS: usize = 255;

pub(super) fn open(bytes: &[u8]) -> Result<Workbook<'_>, String> {
    Xlsx::new(open_archive(bytes).map(|_| Cursor::new(bytes))?).map_err(unreadable)
}

impl super::Workbook for Workbook<'_> {
    fn sheets(&self) -> Vec<Sheet> {
        self.sheets_metadata().to_vec()
    }

    fn with_cells<T>(&mut self, name: &str, read: impl FnOnce(Cells<'_>) -> T) -> Result<T, String> {
        read_sheet(self, name, read).map_err(unreadable)
    }
}

fn read_sheet<T>(workbook: &mut Workbook<'_>, name: &str, read: impl FnOnce(Cells<'_>) -> T) -> Result<T, XlsxError> {
    let uncalculated = uncalculated_cells(workbook, name)?;
    let date_system = if workbook.has_1904_epoch() { DateSystem::Date1904 } else { DateSystem::Date1900 };
    let options = FormatOptions { date_system, ..FormatOptions::default() };
    let mut formats = HashMap::new();
    let mut reader = workbook.worksheet_cells_reader(name)?;
    let cells = std::iter::from_fn(|| {
        let (cell, style) = match reader.next_cell_with_style_id() {
            Ok(next) => next?,
            Err(error) => return Some(Err(unreadable(error))),
        };
        let (row, column) = cell.get_position();
        let (text, fault) = if uncalculated.contains(&(row, column)) {
            let fault = "its formula was never calculated. Open the file in a spreadsheet program and save it";
            (String::new(), Some(fault.into()))
        } else {
            let format = formats.entry(style).or_insert_with(|| Format::of(reader.styles().get(style)));
            shown(cell.get_value(), format, &options)
        };
        Some(Ok(Cell { row, column: column as usize, text, fault }))
    });
    // The reader fails if it is asked again after its last cell.
    Ok(read(&mut cells.fuse()))
}

/// The formulas that have no stored result, as libraries such as openpyxl write them. They would pass for empty cells.
fn uncalculated_cells(workbook: &mut Workbook<'_>, name: &str) -> Result<HashSet<(u32, u32)>, XlsxError> {
    let mut reader = workbook.worksheet_cells_reader(name)?;
    let mut positions = HashSet::new();
    while let Some(cell) = reader.next_cell_with_formula_metadata()? {
        if cell.formula.is_some() && cell.value == DataRef::Empty {
            positions.insert(cell.pos);
        }
    }
    Ok(positions)
}

/// The text of a cell, and the reason if it is not a usable value.
fn shown(value: &DataRef<'_>, format: &Format, options: &FormatOptions) -> (String, Option<String>) {
    match value {
        DataRef::Empty => (String::new(), None),
        DataRef::String(text) | DataRef::DurationIso(text) => (text.clone(), None),
        DataRef::DateTimeIso(text) => (text.trim_end_matches("T00:00:00").replace('T', " "), None),
        DataRef::SharedString(text) => ((*text).to_owned(), None),
        DataRef::Bool(value) => (truth_value(*value), None),
        DataRef::Error(error) => (error.to_string(), error_fault(&error.to_string())),
        DataRef::Int(number) => format.apply(*number as f64, options),
        DataRef::Float(number) => format.apply(*number, options),
        DataRef::DateTime(date) => format.apply(date.as_f64(), options),
    }
}

/// How a cell shows its number.
enum Format {
    General,
    Code(NumberFormat),
    Unknown(String),
}

impl Format {
    fn of(style: Option<&Style>) -> Self {
        let Some(format) = style.and_then(|style| style.number_format.as_ref()) else { return Self::General };
        let lowercase = format.format_code.to_lowercase();
        let starts_with = |tags: [&str; 2]| tags.iter().any(|tag| lowercase.starts_with(tag));
        // Some formats follow the settings of the computer that opens the file. ISO 8601 is unambiguous in their place.
        let code = match format.format_id {
            Some(14 | 27..=31 | 36 | 50..=54 | 57 | 58) => "yyyy-mm-dd",
            Some(22) => "yyyy-mm-dd hh:mm",
            Some(32..=35 | 55 | 56) => "hh:mm:ss",
            _ if starts_with(["[$-f800]", "[$-x-sysdate]"]) => "yyyy-mm-dd",
            _ if starts_with(["[$-f400]", "[$-x-systime]"]) => "hh:mm:ss",
            _ if ["general", "@", ""].contains(&&*lowercase) => return Self::General,
            _ => &format.format_code,
        };
        let parsed = (code.chars().count() <= MAX_FORMAT_CHARACTERS).then(|| NumberFormat::parse(code).ok()).flatten();
        parsed.map_or_else(|| Self::Unknown(format!("{code:.40}")), Self::Code)
    }

    fn apply(&self, number: f64, options: &FormatOptions) -> (String, Option<String>) {
        let fault = match self {
            Self::General => None,
            Self::Code(format) => match format.try_format(number, options) {
                Ok(text) if !text.is_empty() || !format.is_date_format() => return (text, None),
                _ => Some(format!("its format cannot show the number {}", plain_number(number))),
            },
            Self::Unknown(code) => Some(format!("its number format {code} is not understood. Save the sheet as CSV")),
        };
        (plain_number(number), fault)
    }
}

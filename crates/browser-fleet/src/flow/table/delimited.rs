//! Reads CSV, with whichever of four separators gives the best header.

use std::io::{self, Read};

use csv::{ReaderBuilder, StringRecord};

use super::{
    Contents, Grid, MAX_COLUMNS, Wanted,
    grid::{self, Line, Source},
    header,
};

const SEPARATORS: [u8; 4] = *b",;\t|";
const SAMPLED_LINES: usize = 50;

pub(super) fn read(text: &str, wanted: Wanted<'_>) -> Result<Contents, String> {
    let mut readings = Vec::new();
    let mut failures = Vec::new();
    for separator in SEPARATORS {
        match header::find(lines(text, separator), wanted) {
            Ok(reading) => readings.push(reading),
            Err(failure) => failures.push(failure),
        }
    }
    let width = |header: &Line| (header.filled(), header.cells.len());
    let widest = readings.iter().map(|(header, _)| width(header)).max();
    readings.retain(|(header, _)| Some(width(header)) == widest);
    // A single column has no separator, so any that its cells do not hold will do.
    let mut tables = readings.into_iter().map(|(header, lines)| grid::read(&header, lines, Source::Text, wanted));
    let first = tables.next().ok_or_else(|| header::explain(failures))?;
    first.or_else(|fault| tables.find(Result::is_ok).unwrap_or(Err(fault)))
}

/// Splits at the separator that gives the most of the first lines one width, of two cells or more.
pub(crate) fn grid_of_csv(text: &str) -> Result<Grid, String> {
    let evenness = |separator: &&u8| {
        let widths =
            Vec::from_iter(lines(text, **separator).take(SAMPLED_LINES).flatten().map(|line| line.cells.len()));
        let count = |width: &usize| (widths.iter().filter(|other| *other == width).count(), *width);
        widths.iter().filter(|width| **width > 1).map(count).max()
    };
    let separator = SEPARATORS.iter().rev().max_by_key(evenness).copied().unwrap_or(b',');
    Grid::of(None, lines(text, separator))
}

/// The records that are not empty.
fn lines(text: &str, separator: u8) -> impl Iterator<Item = Result<Line, String>> {
    // A stray quote on the last line hides no cell.
    let text = text.trim_end().strip_suffix("\n\"").filter(|rest| !rest.contains('"')).unwrap_or(text);
    let input = Tidied { ready: b"", rest: text.as_bytes(), separator, line: 1, column: 0 };
    let mut reader = ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(input);
    let mut record = StringRecord::new();
    let records = std::iter::from_fn(move || match reader.read_record(&mut record) {
        Ok(false) => None,
        Ok(true) => {
            // Counted from the record's end, because its own position lies before any empty lines above it.
            let line_ends = record.as_slice().matches('\n').count() as u64 + 1;
            let number = reader.position().line().saturating_sub(line_ends);
            Some(Ok(Line { number, cells: record.iter().map(|cell| cell.trim().to_owned()).collect(), faults: vec![] }))
        }
        Err(error) => Some(Err(error.to_string())),
    });
    records.filter(|line| !line.as_ref().is_ok_and(|line| line.filled() == 0))
}

/// The text as the `csv` crate needs it: with no spaces before a quoted cell, and with `\n` after every record.
///
/// It also fails on two things that the crate accepts: a quote that is never closed, and a record of any width.
struct Tidied<'a> {
    /// What has been checked and not yet handed over.
    ready: &'a [u8],
    rest: &'a [u8],
    separator: u8,
    line: usize,
    /// How many cells of the current record have been taken.
    column: usize,
}

impl Read for Tidied<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.ready.is_empty() && (self.column > 0 || !self.rest.is_empty()) {
            self.ready = self.next_piece().map_err(|fault| io::Error::other(format!("line {} {fault}", self.line)))?;
        }
        self.ready.read(buffer)
    }
}

impl<'a> Tidied<'a> {
    /// Takes a line end, or a cell with the separator after it.
    fn next_piece(&mut self) -> Result<&'a [u8], String> {
        if let [b'\r', b'\n', rest @ ..] | [b'\r' | b'\n', rest @ ..] | rest @ [] = self.rest {
            self.rest = rest;
            self.line += 1;
            self.column = 0;
            return Ok(b"\n");
        }
        self.column += 1;
        if self.column > MAX_COLUMNS {
            return Err(format!("has more than {MAX_COLUMNS} columns"));
        }
        let unpadded = self.without_padding(self.rest);
        let cell = if self.is_wholly_quoted(unpadded) { unpadded } else { self.rest };
        let quoted = match cell {
            [b'"', ..] => quoted_length(cell).ok_or("opens a quote that is never closed")?,
            _ => 0,
        };
        let end = quoted + cell[quoted..].iter().take_while(|byte| !self.ends_cell(**byte)).count();
        let (piece, rest) = cell.split_at(end + usize::from(cell.get(end) == Some(&self.separator)));
        self.rest = rest;
        self.line += piece.iter().filter(|byte| **byte == b'\n').count();
        Ok(piece)
    }

    fn ends_cell(&self, byte: u8) -> bool {
        [self.separator, b'\r', b'\n'].contains(&byte)
    }

    fn without_padding(&self, text: &'a [u8]) -> &'a [u8] {
        &text[text.iter().take_while(|byte| b" \t".contains(byte) && **byte != self.separator).count()..]
    }

    /// True for `"Ash"`, and false for `"Big" Joe`, whose quotes belong to the value.
    fn is_wholly_quoted(&self, text: &'a [u8]) -> bool {
        let is_last =
            |length: usize| self.without_padding(&text[length..]).first().is_none_or(|it| self.ends_cell(*it));
        text.starts_with(b"\"") && quoted_length(text).is_some_and(is_last)
    }
}

/// The length of the quoted text at the start of `text`, with both of its quotes.
fn quoted_length(text: &[u8]) -> Option<usize> {
    let mut length = 0;
    // A doubled quote reads as one quoted text that directly follows another.
    while text.get(length) == Some(&b'"') {
        length += text[length + 1..].iter().position(|byte| *byte == b'"')? + 2;
    }
    Some(length)
}

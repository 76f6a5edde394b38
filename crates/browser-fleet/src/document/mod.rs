//! Files as `browser_read` gives them: PDFs, workbooks, CSV and text. The work here blocks.

mod pdf;
mod word_gaps;

use std::{fs, io::Read, path::Path};

pub(crate) use self::pdf::read as read_pdf;
use crate::{
    Error,
    error::Result,
    flow::{Grid, grid_of_csv, grids_of_ods, grids_of_xlsx},
    fs::{check_size, read_text},
    view::DocumentPart,
};

pub(crate) const MAX_BYTES: u64 = 64 << 20;
const ZIP_MARK: &[u8] = b"PK\x03\x04";
/// This many bytes tell a file's format.
const HEAD_BYTES: u64 = 1024;

/// Reads a file by its content where that tells, since a download's name often does not. `name` is for messages.
pub(crate) fn read_file(path: &Path, name: &str) -> Result<Vec<DocumentPart>> {
    let refusal = |fault: String| Error::Refused(format!("{name}: {fault}."));
    if !fs::metadata(path).map_err(Error::file("read", path))?.is_file() {
        return Err(refusal("it is no file".into()));
    }
    check_size(path, MAX_BYTES)?;
    let mut head = Vec::new();
    fs::File::open(path)
        .and_then(|file| file.take(HEAD_BYTES).read_to_end(&mut head))
        .map_err(Error::file("read", path))?;
    let bytes = || fs::read(path).map_err(Error::file("read", path));
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_zip = head.starts_with(ZIP_MARK);
    let parts = match &*extension {
        _ if head.starts_with(b"%PDF-") || extension == "pdf" => read_pdf(&bytes()?),
        _ if is_zip && holds(&head, b"opendocument.spreadsheet") || extension == "ods" => {
            grids_of_ods(&bytes()?).map(tables)
        }
        "xls" | "xlsb" | "doc" | "docx" | "odt" | "ppt" | "pptx" | "numbers" | "zip" | "png" | "jpg" | "jpeg" => {
            Err(format!(".{extension} files are not read. PDF, .xlsx, .ods, CSV and text are"))
        }
        _ if is_zip || extension == "xlsx" || extension == "xlsm" => grids_of_xlsx(&bytes()?).map(tables),
        "csv" | "tsv" => grid_of_csv(&read_text(path)?).map(|grid| tables(vec![grid])),
        _ => Ok(vec![DocumentPart::Text(read_text(path)?)]),
    };
    parts.map_err(refusal)
}

fn holds(bytes: &[u8], mark: &[u8]) -> bool {
    bytes.windows(mark.len()).any(|part| part == mark)
}

fn tables(grids: Vec<Grid>) -> Vec<DocumentPart> {
    let parts = grids.into_iter().flat_map(|Grid { name, rows, note }| {
        let heading = name.map(|name| DocumentPart::Text(format!("## {name}")));
        heading.into_iter().chain([DocumentPart::Table(rows)]).chain(note.map(DocumentPart::Text))
    });
    parts.collect()
}

//! A file of JSON lines that several runs append to. A line that a kill cut off is dropped.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
};

use serde::{
    Serialize,
    de::{DeserializeOwned, IgnoredAny},
};
use serde_json::json;

use crate::{Error, error::Result};

pub(super) struct Lines {
    pub path: PathBuf,
    file: File,
    /// How far it has been read, in bytes and in lines.
    end: u64,
    count: usize,
}

/// A line as it was read.
pub(super) struct Line {
    pub offset: u64,
    /// The row's number, from 1.
    pub number: usize,
    text: Vec<u8>,
}

impl Lines {
    pub fn open(path: &Path) -> Result<Self> {
        let file = File::options().read(true).append(true).create(true).open(path);
        Ok(Self { path: path.to_owned(), file: file.map_err(Error::file("open", path))?, end: 0, count: 0 })
    }

    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    /// Gives each line that has been added since the last call to `take`. Nobody else may be writing.
    pub fn read_on(&mut self, mut take: impl FnMut(&Path, Line) -> Result<()>) -> Result<()> {
        let mut reader = BufReader::new(&self.file);
        reader.seek(SeekFrom::Start(self.end)).map_err(Error::file("read", &self.path))?;
        loop {
            let mut bytes = Vec::new();
            let length = reader.read_until(b'\n', &mut bytes).map_err(Error::file("read", &self.path))?;
            if length == 0 {
                return Ok(());
            }
            let is_ended = bytes.ends_with(b"\n");
            let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).trim_ascii().to_vec();
            if !is_ended && serde_json::from_slice::<IgnoredAny>(&text).is_err() {
                // A row does not go on before its entry is whole, so nothing is lost with half of one.
                let cutting = File::options().write(true).open(&self.path).and_then(|file| file.set_len(self.end));
                return cutting.map_err(Error::file("write", &self.path));
            }
            if !text.is_empty() {
                take(&self.path, Line { offset: self.end, number: self.count + 1, text })?;
            }
            self.count += 1;
            self.end += length as u64;
            if !is_ended {
                self.end += 1;
                return (&self.file).write_all(b"\n").map_err(Error::file("write", &self.path));
            }
        }
    }

    /// Adds a line to a file that has been read to its end. Returns where the line begins.
    pub fn append(&mut self, line: &impl Serialize) -> Result<u64> {
        let text = format!("{}\n", json!(line));
        self.file.write_all(text.as_bytes()).map_err(Error::file("write", &self.path))?;
        self.count += 1;
        self.end += text.len() as u64;
        Ok(self.end - text.len() as u64)
    }

    pub fn sync(&self) -> Result<()> {
        self.file.sync_data().map_err(Error::file("write", &self.path))
    }

    pub fn line_at<T: DeserializeOwned>(&self, offset: u64) -> Result<T> {
        let read = || -> io::Result<T> {
            let mut reader = BufReader::new(&self.file);
            let mut line = String::new();
            reader.seek(SeekFrom::Start(offset))?;
            reader.read_line(&mut line)?;
            Ok(serde_json::from_str(&line)?)
        };
        read().map_err(Error::file("read", &self.path))
    }
}

impl Line {
    pub fn parse<T: DeserializeOwned>(&self, path: &Path) -> Result<T> {
        serde_json::from_slice(&self.text).map_err(|cause| Error::Damaged {
            path: path.to_owned(),
            cause: format!(
                "line {}: {cause}. It says which rows have written, so mend it, or move it away to run all rows again",
                self.number
            ),
        })
    }
}

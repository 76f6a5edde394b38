//! Text files as people save them.

use std::{fs, path::Path};

use crate::{Error, error::Result};

/// Reads UTF-8, or UTF-16 with a byte-order mark.
pub fn read_text(path: &Path) -> Result<String> {
    let bytes = fs::read(path).map_err(Error::file("read", path))?;
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    // UTF-16 without its mark can be valid UTF-8, in which every other character is NUL.
    if is_malformed || text.chars().take(2).any(|character| character == '\0') {
        return Err(Error::Encoding { path: path.to_owned() });
    }
    Ok(text.into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(bytes: impl IntoIterator<Item = u8>) -> Result<String> {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, Vec::from_iter(bytes)).unwrap();
        read_text(file.path())
    }

    #[test]
    fn every_encoding_that_editors_use_reads_the_same() {
        let text = "{\"é\": \"😀\"}";
        let marked = format!("\u{feff}{text}");
        assert_eq!(read(text.bytes()).unwrap(), text);
        assert_eq!(read(marked.bytes()).unwrap(), text);
        assert_eq!(read(marked.encode_utf16().flat_map(u16::to_le_bytes)).unwrap(), text);
        assert_eq!(read(marked.encode_utf16().flat_map(u16::to_be_bytes)).unwrap(), text);
    }

    #[test]
    fn another_encoding_gets_told_how_to_save_the_file() {
        for bytes in [&b"caf\xe9"[..], b"a\0b\0", b"\0a\0b"] {
            let message = read(bytes.iter().copied()).unwrap_err().to_string();
            assert!(message.contains("Save it as UTF-8") && !message.contains("damaged"), "{message}");
        }
    }
}

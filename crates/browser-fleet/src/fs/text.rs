//! Text files as people save them.

use std::{fs, path::Path};

use crate::{Error, error::Result};

/// Reads UTF-8 or UTF-16, with or without a byte-order mark.
pub fn read_text(path: &Path) -> Result<String> {
    let bytes = fs::read(path).map_err(Error::file("read", path))?;
    decode(bytes)
        .ok_or_else(|| Error::Damaged { path: path.to_owned(), cause: "it is neither UTF-8 nor UTF-16 text".into() })
}

fn decode(bytes: Vec<u8>) -> Option<String> {
    let utf16 = |unit: fn([u8; 2]) -> u16| {
        let (pairs, rest) = bytes.as_chunks();
        String::from_utf16(&pairs.iter().copied().map(unit).collect::<Vec<_>>()).ok().filter(|_| rest.is_empty())
    };
    // Without a mark, UTF-16 shows by the zero half of a first character that is ASCII in all our formats.
    let mut text = match bytes[..] {
        [0xFF, 0xFE, ..] | [1..=0x7F, 0, ..] => utf16(u16::from_le_bytes)?,
        [0xFE, 0xFF, ..] | [0, 1..=0x7F, ..] => utf16(u16::from_be_bytes)?,
        _ => String::from_utf8(bytes).ok()?,
    };
    text.drain(..text.len() - text.trim_start_matches('\u{feff}').len());
    Some(text)
}

#[cfg(test)]
mod tests {
    use super::decode;

    #[test]
    fn every_encoding_that_editors_use_reads_the_same() {
        for text in ["{\"é\": \"😀\"}", "\u{feff}{\"é\": \"😀\"}"] {
            let little = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
            let big = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
            for bytes in [text.as_bytes().to_vec(), little, big] {
                assert_eq!(decode(bytes).as_deref(), Some("{\"é\": \"😀\"}"));
            }
        }
        assert_eq!(decode(b"caf\xe9".to_vec()), None);
    }
}

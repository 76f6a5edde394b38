//! Turns the bytes of Chromium's pipe into messages that serde_json accepts.

/// Splits a stream at its NUL bytes.
#[derive(Default)]
pub(crate) struct Framer {
    partial: Vec<u8>,
}

impl Framer {
    /// Passes each message that `chunk` completes to `deliver`.
    pub fn feed(&mut self, mut chunk: &mut [u8], mut deliver: impl FnMut(&mut [u8])) {
        while let Some(end) = memchr::memchr(0, chunk) {
            let (message, rest) = chunk.split_at_mut(end);
            if self.partial.is_empty() {
                deliver(message);
            } else {
                self.partial.extend_from_slice(message);
                deliver(&mut std::mem::take(&mut self.partial));
            }
            chunk = &mut rest[1..];
        }
        self.partial.extend_from_slice(chunk);
    }
}

/// Rewrites each `\uXXXX` escape that is half of a surrogate pair to U+FFFD, in place.
pub(crate) fn repair_surrogates(json: &mut [u8]) {
    if memchr::memmem::find(json, b"\\ud").is_none() && memchr::memmem::find(json, b"\\uD").is_none() {
        return;
    }
    let mut at = 0;
    while let Some(offset) = json.get(at..).and_then(|rest| memchr::memchr(b'\\', rest)) {
        at += offset;
        at += match (escape_at(json, at), escape_at(json, at + 6)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => 12,
            (Some(0xD800..=0xDFFF), _) => {
                json[at + 2..at + 6].copy_from_slice(b"fffd");
                6
            }
            _ => 2,
        };
    }
}

fn escape_at(json: &[u8], at: usize) -> Option<u16> {
    let digits = json.get(at..at + 6)?.strip_prefix(b"\\u")?;
    u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn unit() -> impl Strategy<Value = u16> {
        prop_oneof![
            0xD800..0xE000u16,
            Just(u16::from(b'\\')),
            Just(u16::from(b'u')),
            Just(u16::from(b'd')),
            any::<u16>()
        ]
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn messages_survive_any_chunking(
            messages in prop::collection::vec(prop::collection::vec(1..=255u8, 0..40), 0..10),
            size in 1..50usize,
        ) {
            let mut stream: Vec<u8> = messages.iter().flat_map(|message| message.iter().copied().chain([0])).collect();
            let mut framer = Framer::default();
            let mut seen = Vec::new();
            for chunk in stream.chunks_mut(size) {
                framer.feed(chunk, |message| seen.push(message.to_vec()));
            }
            prop_assert_eq!(seen, messages);
        }

        #[test]
        fn any_utf16_text_decodes_as_its_lossy_form(units in prop::collection::vec(unit(), 0..20)) {
            let escape = |unit: &u16| match u8::try_from(*unit) {
                Ok(b'\\') => "\\\\".to_owned(),
                Ok(byte) if byte.is_ascii_alphanumeric() => char::from(byte).to_string(),
                _ => format!("\\u{unit:04x}"),
            };
            let mut json = format!("\"{}\"", units.iter().map(escape).collect::<String>()).into_bytes();
            repair_surrogates(&mut json);
            prop_assert_eq!(serde_json::from_slice::<String>(&json).unwrap(), String::from_utf16_lossy(&units));
        }
    }
}

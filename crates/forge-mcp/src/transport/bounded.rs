//! Collects one message up to the size limit. Of a larger one it keeps just enough to refuse it by its id.

use serde_json::{Value, json};

use super::MAX_MESSAGE_BYTES;

pub(super) const INVALID_REQUEST: i32 = -32600;
const MAX_OUTLINE_BYTES: usize = 64 << 10;
const MAX_KEPT_STRING_BYTES: usize = 4 << 10;

/// A message that arrives in pieces.
pub(super) enum BoundedMessage {
    Whole(Vec<u8>),
    TooLarge(Outline),
}

impl Default for BoundedMessage {
    fn default() -> Self {
        Self::Whole(Vec::new())
    }
}

impl BoundedMessage {
    pub fn push(&mut self, piece: &[u8]) {
        match self {
            Self::Whole(bytes) if bytes.len() + piece.len() <= MAX_MESSAGE_BYTES => bytes.extend_from_slice(piece),
            Self::Whole(bytes) => {
                let mut outline = Outline::default();
                bytes.iter().chain(piece).for_each(|byte| outline.push(*byte));
                *self = Self::TooLarge(outline);
            }
            Self::TooLarge(outline) => piece.iter().for_each(|byte| outline.push(*byte)),
        }
    }
}

/// The top level of a JSON object, with `null` for each nested value and long string. Clients may put the id last.
#[derive(Default)]
pub(super) struct Outline {
    kept: Vec<u8>,
    depth: usize,
    /// The start of the string that is being read, with its quote.
    string: Option<Vec<u8>>,
    is_escaped: bool,
}

impl Outline {
    fn push(&mut self, byte: u8) {
        if let Some(string) = &mut self.string {
            if string.len() <= MAX_KEPT_STRING_BYTES {
                string.push(byte);
            }
            let is_end = byte == b'"' && !self.is_escaped;
            self.is_escaped = byte == b'\\' && !self.is_escaped;
            if let Some(string) = self.string.take_if(|_| is_end) {
                self.keep(if string.len() <= MAX_KEPT_STRING_BYTES { &string } else { b"null" });
            }
            return;
        }
        match byte {
            b'"' => self.string = Some(vec![byte]),
            b'{' | b'[' => {
                self.keep(if self.depth == 0 { std::slice::from_ref(&byte) } else { b"null" });
                self.depth += 1;
            }
            b'}' | b']' => {
                self.keep(&[byte]);
                self.depth = self.depth.saturating_sub(1);
            }
            _ if byte.is_ascii_whitespace() => {}
            _ => self.keep(&[byte]),
        }
    }

    fn keep(&mut self, bytes: &[u8]) {
        if self.depth <= 1 && self.kept.len() < MAX_OUTLINE_BYTES {
            self.kept.extend_from_slice(bytes);
        }
    }

    /// The error response. Only a request's id is repeated, since that of a response is one of our own.
    pub fn refusal(&self) -> Value {
        let kept = self.kept.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&self.kept);
        let outline: Value = serde_json::from_slice(kept).unwrap_or_default();
        let id = if outline.get("method").is_some() { &outline["id"] } else { &Value::Null };
        error_response(id, INVALID_REQUEST, format!("A message is at most {} MiB.", MAX_MESSAGE_BYTES >> 20))
    }
}

pub(super) fn error_response(id: &Value, code: i32, message: String) -> Value {
    json!({ "jsonrpc": "2.0", "id": id, "error": { "code": code, "message": message } })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_id_of_the_request_itself_is_repeated() {
        let long = "x".repeat(MAX_OUTLINE_BYTES);
        for (message, id) in [
            (json!({ "id": 1, "method": "m", "params": { "id": 2 } }), json!(1)),
            (json!({ "method": "m", "params": [{ "id": 2, "text": "}]\"\\" }], "id": "a\"b" }), json!("a\"b")),
            (json!({ "method": "m", "pad": long, "id": -3 }), json!(-3)),
            (json!({ "method": "m", "params": { "id": 2 } }), Value::Null),
            (json!({ "id": 4, "result": {} }), Value::Null),
        ] {
            let mut outline = Outline::default();
            format!("{message:#}").bytes().for_each(|byte| outline.push(byte));
            assert_eq!(outline.refusal()["id"], id);
        }
    }
}

//! Reads the bytes that the browser sends as text, in one message or as a stream.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::{
    Error, Result,
    cdp::{CdpSession, Fields},
};

/// All tabs of a browser share one pipe, so a stream crosses it in pieces of this size.
const CHUNK_BYTES: usize = 512 << 10;

pub(crate) fn bytes_of(reply: &Value, key: &str) -> Vec<u8> {
    let text = reply.text(key);
    if reply["base64Encoded"] == true { BASE64_STANDARD.decode(text).unwrap_or_default() } else { text.into() }
}

/// Reads a stream to its end, and closes it. `what` names it in an error.
pub(crate) async fn read_stream(session: &CdpSession, handle: &Value, what: &str, limit: usize) -> Result<Vec<u8>> {
    let reading = async {
        let mut bytes = Vec::new();
        while bytes.len() <= limit {
            let chunk = session.send("IO.read", json!({ "handle": handle, "size": CHUNK_BYTES })).await?;
            bytes.extend(bytes_of(&chunk, "data"));
            if chunk["eof"] == true {
                return Ok(bytes);
            }
        }
        Err(Error::Refused(format!("{what} is over the limit of {} MiB.", limit >> 20)))
    };
    let bytes = reading.await;
    session.post("IO.close", json!({ "handle": handle }));
    bytes
}

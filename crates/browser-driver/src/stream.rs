//! Reads the bytes that the browser sends as text, in one message or as a stream.

use crate::{
    Error, Result,
    cdp::{self, CdpSession},
};

/// All tabs of a browser share one pipe, so a stream crosses it in pieces of this size.
pub(crate) const CHUNK_BYTES: usize = 512 << 10;

/// Reads a stream to its end, and closes it. `what` names it in an error.
pub(crate) async fn read_stream(session: &CdpSession, handle: &str, what: &str, limit: usize) -> Result<Vec<u8>> {
    let reading = async {
        let mut bytes = Vec::new();
        while bytes.len() <= limit {
            let chunk = session.send(cdp::ReadStream { handle: handle.into(), size: CHUNK_BYTES }).await?;
            bytes.extend(cdp::bytes_of(chunk.data, chunk.base64_encoded));
            if chunk.eof {
                return Ok(bytes);
            }
        }
        Err(Error::Refused(format!("{what} is over the limit of {} MiB.", limit >> 20)))
    };
    let bytes = reading.await;
    session.post(cdp::CloseStream { handle: handle.into() });
    bytes
}

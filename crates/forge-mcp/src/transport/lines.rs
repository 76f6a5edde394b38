//! JSON-RPC, a message to a line. Unlike rmcp's own transport, it tells the client what is wrong with a bad line.

use std::{io, sync::Arc};

use futures_util::StreamExt;
use rmcp::{
    RoleServer,
    service::{RxJsonRpcMessage, TxJsonRpcMessage},
    transport::Transport,
};
use serde::Serialize;
use serde_json::{Value, json};
use tokio::{
    io::{AsyncRead, AsyncWrite, AsyncWriteExt},
    sync::Mutex,
};
use tokio_util::{
    bytes::{Bytes, BytesMut},
    codec::{AnyDelimiterCodec, Decoder, FramedRead},
};

use super::MAX_MESSAGE_BYTES;

const PARSE_ERROR: i32 = -32700;
const INVALID_REQUEST: i32 = -32600;

pub(super) struct Lines<R, W> {
    input: FramedRead<R, BoundedLines>,
    output: Arc<Mutex<W>>,
}

/// Gives `None` for a line that is too long. As an error, that would end the stream.
struct BoundedLines(AnyDelimiterCodec);

impl Decoder for BoundedLines {
    type Item = Option<Bytes>;
    type Error = io::Error;

    fn decode(&mut self, buffer: &mut BytesMut) -> io::Result<Option<Self::Item>> {
        Ok(self.0.decode(buffer).map_or(Some(None), |line| line.map(Some)))
    }

    fn decode_eof(&mut self, buffer: &mut BytesMut) -> io::Result<Option<Self::Item>> {
        Ok(self.0.decode_eof(buffer).map_or(Some(None), |line| line.map(Some)))
    }
}

impl<R: AsyncRead, W: AsyncWrite + Send + Unpin + 'static> Lines<R, W> {
    pub fn new(input: R, output: W) -> Self {
        let codec = BoundedLines(AnyDelimiterCodec::new_with_max_length(b"\n".to_vec(), Vec::new(), MAX_MESSAGE_BYTES));
        Self { input: FramedRead::new(input, codec), output: Arc::new(Mutex::new(output)) }
    }
}

fn write<W: AsyncWrite + Send + Unpin, M: Serialize>(
    output: &Arc<Mutex<W>>,
    message: &M,
) -> impl Future<Output = io::Result<()>> + Send + use<W, M> {
    let (output, line) = (output.clone(), serde_json::to_vec(message));
    async move {
        let mut line = line?;
        line.push(b'\n');
        let mut output = output.lock().await;
        output.write_all(&line).await?;
        output.flush().await
    }
}

/// The message on a line, or the error response that it gets, if it is one that can have a response.
fn parse(line: Option<&[u8]>) -> Result<RxJsonRpcMessage<RoleServer>, Option<Value>> {
    let refusal = |id: &Value, code, message: String| {
        Some(json!({ "jsonrpc": "2.0", "id": id, "error": { "code": code, "message": message } }))
    };
    let line = line.ok_or_else(|| {
        refusal(&Value::Null, INVALID_REQUEST, format!("A message is at most {} MiB.", MAX_MESSAGE_BYTES >> 20))
    })?;
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii();
    serde_json::from_slice(line).map_err(|error| match serde_json::from_slice::<Value>(line) {
        _ if line.is_empty() => None,
        Err(error) => refusal(&Value::Null, PARSE_ERROR, format!("The line is not JSON: {error}")),
        // Answering a notification or a response could start an exchange of errors without end.
        Ok(json)
            if json["method"].is_string() && json["id"].is_null()
                || json.get("error").or(json.get("result")).is_some() =>
        {
            None
        }
        Ok(json) => refusal(&json["id"], INVALID_REQUEST, format!("The line is not a JSON-RPC request: {error}")),
    })
}

impl<R: AsyncRead + Send + Unpin, W: AsyncWrite + Send + Unpin + 'static> Transport<RoleServer> for Lines<R, W> {
    type Error = io::Error;

    fn send(&mut self, message: TxJsonRpcMessage<RoleServer>) -> impl Future<Output = io::Result<()>> + Send + 'static {
        write(&self.output, &message)
    }

    async fn receive(&mut self) -> Option<RxJsonRpcMessage<RoleServer>> {
        loop {
            match parse(self.input.next().await?.ok()?.as_deref()) {
                Ok(message) => return Some(message),
                // A task of its own, since this future is dropped whenever there is something to send.
                Err(refusal) => drop(refusal.map(|refusal| tokio::spawn(write(&self.output, &refusal)))),
            }
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        self.output.lock().await.flush().await
    }
}

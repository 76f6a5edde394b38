//! JSON-RPC, a message to a line. Unlike rmcp's own transport, it tells the client what is wrong with a bad line.

use std::{io, sync::Arc};

use rmcp::{
    RoleServer,
    service::{RxJsonRpcMessage, TxJsonRpcMessage},
    transport::Transport,
};
use serde::Serialize;
use serde_json::Value;
use tokio::{
    io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader},
    sync::Mutex,
};

use super::bounded::{BoundedMessage, INVALID_REQUEST, error_response};
use crate::order::CallOrder;

const PARSE_ERROR: i32 = -32700;

pub(super) struct Lines<R, W> {
    input: BufReader<R>,
    /// The line so far. It is kept here because rmcp drops a read whenever there is something to send.
    line: Option<BoundedMessage>,
    order: CallOrder,
    output: Arc<Mutex<W>>,
}

impl<R: AsyncRead + Unpin, W> Lines<R, W> {
    pub fn new(input: R, output: W) -> Self {
        let input = BufReader::with_capacity(64 << 10, input);
        Self { input, line: None, order: CallOrder::default(), output: Arc::new(Mutex::new(output)) }
    }

    /// Gives `None` at the end of the input.
    async fn next_line(&mut self) -> Option<BoundedMessage> {
        loop {
            let buffered = self.input.fill_buf().await.ok()?;
            let end = buffered.iter().position(|byte| *byte == b'\n');
            if buffered.is_empty() {
                return self.line.take();
            }
            let length = end.unwrap_or(buffered.len());
            self.line.get_or_insert_default().push(&buffered[..length]);
            self.input.consume(length + usize::from(end.is_some()));
            if end.is_some() {
                return self.line.take();
            }
        }
    }
}

fn write<W: AsyncWrite + Send + Unpin, M: Serialize>(
    output: &Arc<Mutex<W>>,
    message: &M,
) -> impl Future<Output = io::Result<()>> + Send + use<W, M> {
    let output = output.clone();
    let line = serde_json::to_vec(message);
    async move {
        let mut line = line?;
        line.push(b'\n');
        let mut output = output.lock().await;
        output.write_all(&line).await?;
        output.flush().await
    }
}

/// The message on a line, or the error response that it gets, if it is one that can have a response.
fn parse(line: BoundedMessage) -> Result<RxJsonRpcMessage<RoleServer>, Option<Value>> {
    let refusal = |id: &Value, code, message| Some(error_response(id, code, message));
    let line = match &line {
        BoundedMessage::Whole(bytes) => bytes.as_slice(),
        BoundedMessage::TooLarge(outline) => return Err(Some(outline.refusal())),
    };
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
            match parse(self.next_line().await?) {
                Ok(message) => return Some(self.order.stamp(message)),
                // The write gets its own task, since rmcp drops this future whenever there is something to send.
                Err(refusal) => drop(refusal.map(|refusal| tokio::spawn(write(&self.output, &refusal)))),
            }
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        self.output.lock().await.flush().await
    }
}

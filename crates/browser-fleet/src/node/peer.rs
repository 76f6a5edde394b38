//! JSON-RPC with a Node process, one message a line.

use std::{collections::HashMap, sync::Arc, time::Duration};

use browser_driver::decode_javascript_json;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader},
    sync::{mpsc, oneshot},
};
use tokio_util::sync::CancellationToken;

const MAX_LINE_BYTES: u64 = 256 << 20;
const PING_INTERVAL: Duration = Duration::from_secs(2);
/// A process that does not get to a ping in this time is taken to be in an endless loop.
const PING_LIMIT: Duration = Duration::from_secs(15);

/// Why a request has no result.
#[derive(Debug)]
pub(crate) enum Failure {
    /// The other side's own words.
    Thrown(String),
    Gone,
    TimedOut(Duration),
}

/// A cheap handle to our end.
#[derive(Clone)]
pub(crate) struct Peer(Arc<Shared>);

struct Shared {
    outgoing: mpsc::UnboundedSender<Value>,
    /// The other end of `outgoing`, until it is served.
    queue: Mutex<Option<mpsc::UnboundedReceiver<Value>>>,
    requests: Mutex<Requests>,
    closed: CancellationToken,
}

#[derive(Default)]
struct Requests {
    last_id: u64,
    waiting: HashMap<u64, oneshot::Sender<Value>>,
}

/// A request on its way. If it is given up, the other side is told, in MCP's words.
struct Request {
    peer: Peer,
    id: u64,
}

impl Drop for Request {
    fn drop(&mut self) {
        if self.peer.0.requests.lock().waiting.remove(&self.id).is_some() {
            self.peer.notify("notifications/cancelled", json!({ "requestId": self.id }));
        }
    }
}

impl Peer {
    /// What is sent waits until [`serve`](Self::serve).
    pub fn new() -> Self {
        let (outgoing, queue) = mpsc::unbounded_channel();
        let queue = Mutex::new(Some(queue));
        let closed = CancellationToken::new();
        Self(Arc::new(Shared { outgoing, queue, requests: Mutex::default(), closed }))
    }

    /// Carries messages until either side closes. `handle` gets the other side's requests and notifications, in order.
    pub fn serve(
        &self,
        reader: impl AsyncRead + Send + Unpin + 'static,
        mut writer: impl AsyncWrite + Send + Unpin + 'static,
        handle: impl Fn(&Peer, Value) + Send + Sync + 'static,
    ) {
        let peer = self.clone();
        let mut queue = self.0.queue.lock().take().expect("a peer is served once");
        tokio::spawn(async move {
            let write = async {
                while let Some(message) = queue.recv().await
                    && writer.write_all(format!("{message}\n").as_bytes()).await.is_ok()
                {}
            };
            let read = async {
                let mut reader = BufReader::new(reader);
                loop {
                    let mut line = Vec::new();
                    let read = (&mut reader).take(MAX_LINE_BYTES).read_until(b'\n', &mut line).await;
                    if read.is_err() || !line.ends_with(b"\n") {
                        return;
                    }
                    // Anything else is what a module printed.
                    match decode_javascript_json(&mut line) {
                        Ok(message) if message["method"].is_string() => handle(&peer, message),
                        Ok(message) => peer.settle(message),
                        Err(_) => {}
                    }
                }
            };
            tokio::select! {
                () = write => {}
                () = read => {}
                () = peer.closed() => {}
            }
            peer.close();
        });
    }

    fn settle(&self, response: Value) {
        if let Some(waiting) = response["id"].as_u64().and_then(|id| self.0.requests.lock().waiting.remove(&id)) {
            let _ = waiting.send(response);
        }
    }

    /// Sends a request at once.
    pub fn request(
        &self,
        method: &str,
        params: Value,
        limit: Duration,
    ) -> impl Future<Output = Result<Value, Failure>> + Send + use<> {
        let (sender, response) = oneshot::channel();
        let id = {
            let mut requests = self.0.requests.lock();
            requests.last_id += 1;
            let id = requests.last_id;
            requests.waiting.insert(id, sender);
            id
        };
        self.send(json!({ "id": id, "method": method, "params": params }));
        let request = Request { peer: self.clone(), id };
        async move {
            let request = request;
            let mut response = tokio::select! {
                biased;
                Ok(response) = response => response,
                () = request.peer.closed() => return Err(Failure::Gone),
                () = tokio::time::sleep(limit) => return Err(Failure::TimedOut(limit)),
            };
            match response.get("error") {
                Some(error) => Err(Failure::Thrown(error["message"].as_str().unwrap_or("Error").to_owned())),
                None => Ok(response["result"].take()),
            }
        }
    }

    pub fn notify(&self, method: &str, params: Value) {
        let mut message = json!({ "method": method });
        message["params"] = params;
        self.send(message);
    }

    pub fn send(&self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        let _ = self.0.outgoing.send(message);
    }

    /// Waits until the other side has gone or stopped answering. Gives how long it was silent, if that was it.
    pub async fn until_unresponsive(&self) -> Option<Duration> {
        loop {
            self.0.closed.run_until_cancelled(tokio::time::sleep(PING_INTERVAL)).await?;
            if let Err(Failure::TimedOut(limit)) = self.request("ping", json!({}), PING_LIMIT).await {
                return Some(limit);
            }
        }
    }

    /// Fails every request, and gives the other side the end of its input.
    pub fn close(&self) {
        self.0.closed.cancel();
    }

    pub fn is_closed(&self) -> bool {
        self.0.closed.is_cancelled()
    }

    pub async fn closed(&self) {
        self.0.closed.cancelled().await;
    }
}

//! A facade that records, and a client on a pair of pipes.

use std::{sync::Arc, time::Duration};

use forge_mcp::{
    BrowserAnswer, BrowserCall, BrowserFacade, McpServer, McpServerBuilder, Progress, Role, SessionSlot, async_trait,
};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, DuplexStream, Lines, duplex};

/// Generous, since it only ends a test that has failed.
pub const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Default)]
pub struct Fake {
    pub calls: Mutex<Vec<BrowserCall>>,
    /// The next answer. Without one it is `done`.
    pub answer: Mutex<Option<BrowserAnswer>>,
}

#[async_trait]
impl BrowserFacade for Fake {
    async fn call(&self, call: BrowserCall, _: Progress) -> BrowserAnswer {
        self.calls.lock().push(call);
        self.answer.lock().take().unwrap_or_else(|| BrowserAnswer::text("done"))
    }
}

pub fn with_fake(builder: McpServerBuilder) -> (McpServer, Arc<Fake>) {
    let fake = Arc::new(Fake::default());
    (builder.facade(fake.clone()).build().unwrap(), fake)
}

pub fn worker() -> SessionSlot {
    SessionSlot::named("shop", "ada", Role::Worker)
}

pub struct Client {
    input: DuplexStream,
    output: Lines<BufReader<DuplexStream>>,
    last_id: u64,
    /// What came while a response was awaited.
    pub unasked: Vec<Value>,
    /// What it answers to `roots/list`.
    pub roots: Value,
}

impl Client {
    /// A client that has said nothing yet.
    pub fn connect(server: &McpServer, slot: SessionSlot) -> Self {
        let (input, its_input) = duplex(1 << 16);
        let (output, its_output) = duplex(1 << 16);
        let server = server.clone();
        tokio::spawn(async move { server.serve(slot, its_input, its_output).await.unwrap() });
        Self { input, output: BufReader::new(output).lines(), last_id: 0, unasked: Vec::new(), roots: json!([]) }
    }

    pub async fn start(server: &McpServer, slot: SessionSlot) -> Self {
        let mut client = Self::connect(server, slot);
        client.initialize("2025-06-18", json!({})).await;
        client
    }

    pub async fn initialize(&mut self, version: &str, capabilities: Value) -> Value {
        let client = json!({ "name": "tests", "version": "1" });
        let params = json!({ "protocolVersion": version, "capabilities": capabilities, "clientInfo": client });
        let result = self.request("initialize", params).await["result"].take();
        self.notify("notifications/initialized", json!({})).await;
        result
    }

    pub async fn send(&mut self, line: impl std::fmt::Display) {
        self.input.write_all(format!("{line}\n").as_bytes()).await.unwrap();
    }

    pub async fn notify(&mut self, method: &str, params: Value) {
        self.send(json!({ "jsonrpc": "2.0", "method": method, "params": params })).await;
    }

    pub async fn next(&mut self) -> Value {
        let line = tokio::time::timeout(PATIENCE, self.output.next_line()).await.expect("a message");
        serde_json::from_str(&line.unwrap().expect("the server goes on")).unwrap()
    }

    /// Sends a request, and gives its id.
    pub async fn begin(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.send(json!({ "jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params })).await;
        self.last_id
    }

    pub async fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.begin(method, params).await;
        loop {
            let message = self.next().await;
            if message["method"] == "roots/list" {
                self.send(json!({ "jsonrpc": "2.0", "id": message["id"], "result": { "roots": self.roots } })).await;
            } else if message["id"] == id {
                return message;
            }
            self.unasked.push(message);
        }
    }

    pub async fn tools(&mut self) -> Vec<Value> {
        serde_json::from_value(self.request("tools/list", json!({})).await["result"]["tools"].take()).unwrap()
    }

    pub async fn call(&mut self, tool: &str, arguments: Value) -> Value {
        self.request("tools/call", json!({ "name": tool, "arguments": arguments })).await["result"].take()
    }

    /// Calls a tool that has to fail, and gives its text.
    pub async fn refused(&mut self, tool: &str, arguments: Value) -> String {
        let result = self.call(tool, arguments).await;
        assert_eq!(result["isError"], true, "{result}");
        result["content"][0]["text"].as_str().unwrap().to_owned()
    }
}

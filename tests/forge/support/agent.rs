use std::{
    collections::HashMap,
    fs,
    io::{BufRead, BufReader, Write},
    path::PathBuf,
    process::{Child, Command, Stdio},
    sync::{Arc, mpsc},
    thread,
};

use parking_lot::Mutex;
use serde_json::{Value, json};

use super::PATIENCE;

/// An MCP client and its server process. Several threads can call through one.
pub struct Agent {
    server: Mutex<Child>,
    workspace: PathBuf,
    inbox: Arc<Mutex<Inbox>>,
}

#[derive(Default)]
struct Inbox {
    last_id: u64,
    waiting: HashMap<u64, mpsc::Sender<Value>>,
    unasked: Vec<Value>,
}

/// A request that has been sent.
pub struct Pending {
    pub id: u64,
    response: mpsc::Receiver<Value>,
    workspace: PathBuf,
}

/// A tool's result. In `text`, a linked snapshot file is replaced by its content.
#[derive(Debug)]
pub struct Answer {
    pub text: String,
    pub is_error: bool,
    pub blocks: Vec<Value>,
}

impl Agent {
    /// Starts a server and initializes it.
    pub fn start(command: Command) -> Self {
        let agent = Self::spawn(command);
        agent.initialize(json!({}));
        agent
    }

    /// Starts a server, and says nothing to it yet.
    pub fn spawn(mut command: Command) -> Self {
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(server.stdout.take().unwrap()).lines();
        let inbox = Arc::<Mutex<Inbox>>::default();
        let filled = inbox.clone();
        thread::spawn(move || {
            for line in lines.map_while(Result::ok) {
                let message: Value = serde_json::from_str(&line).expect("only JSON-RPC is on stdout");
                let mut inbox = filled.lock();
                match message["id"]
                    .as_u64()
                    .filter(|_| message["method"].is_null())
                    .and_then(|id| inbox.waiting.remove(&id))
                {
                    Some(waiter) => drop(waiter.send(message)),
                    None => inbox.unasked.push(message),
                }
            }
            filled.lock().waiting.clear();
        });
        Self { server: Mutex::new(server), workspace: command.get_current_dir().unwrap().to_owned(), inbox }
    }

    pub fn initialize(&self, capabilities: Value) {
        let client = json!({ "name": "tests", "version": "1" });
        self.request(
            "initialize",
            json!({ "protocolVersion": "2025-06-18", "capabilities": capabilities, "clientInfo": client }),
        )
        .response();
        self.send_line(json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }));
    }

    pub fn send_line(&self, line: impl std::fmt::Display) {
        self.server.lock().stdin.as_mut().unwrap().write_all(format!("{line}\n").as_bytes()).unwrap();
    }

    pub fn request(&self, method: &str, params: Value) -> Pending {
        let (sender, response) = mpsc::channel();
        let id = {
            let mut inbox = self.inbox.lock();
            inbox.last_id += 1;
            let id = inbox.last_id;
            inbox.waiting.insert(id, sender);
            id
        };
        self.send_line(json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params }));
        Pending { id, response, workspace: self.workspace.clone() }
    }

    /// Notifications, the server's own requests, and responses without an id, so far.
    pub fn unasked(&self) -> Vec<Value> {
        self.inbox.lock().unasked.clone()
    }

    /// Sends a call, with a progress token, and does not wait.
    pub fn begin(&self, tool: &str, arguments: Value) -> Pending {
        self.request("tools/call", json!({ "name": tool, "arguments": arguments, "_meta": { "progressToken": tool } }))
    }

    /// Calls a tool that has to succeed.
    #[track_caller]
    pub fn call(&self, tool: &str, arguments: Value) -> Answer {
        let answer = self.begin(tool, arguments).answer();
        assert!(!answer.is_error, "{tool} failed: {}", answer.text);
        answer
    }

    /// Calls a tool that has to fail, and gives its text.
    #[track_caller]
    pub fn refused(&self, tool: &str, arguments: Value) -> String {
        let answer = self.begin(tool, arguments).answer();
        assert!(answer.is_error, "{tool} was not refused: {}", answer.text);
        answer.text
    }

    #[track_caller]
    pub fn open(&self, url: &str) -> Answer {
        self.call("browser_navigate", json!({ "url": url }))
    }

    /// Creates a named session, for a server with that family.
    #[track_caller]
    pub fn create(&self, name: &str, mode: &str) -> Value {
        self.call("create_session", json!({ "name": name, "profileMode": mode })).json()
    }

    /// A session's row in `list_sessions`.
    #[track_caller]
    pub fn listed(&self, name: &str) -> Value {
        let rows = self.call("list_sessions", json!({})).json();
        rows.as_array().unwrap().iter().find(|row| row["name"] == name).cloned().unwrap_or_default()
    }

    /// The page id of the first tab.
    #[track_caller]
    pub fn page_id(&self) -> String {
        self.call("browser_tabs", json!({ "action": "list" })).section("Page ids")["- 0: ".len()..][..32].to_owned()
    }

    #[track_caller]
    pub fn evaluate(&self, function: &str) -> Value {
        self.call("browser_evaluate", json!({ "function": function })).json()
    }
}

impl Drop for Agent {
    fn drop(&mut self) {
        let server = self.server.get_mut();
        drop(server.stdin.take());
        let _ = server.wait();
    }
}

impl Pending {
    #[track_caller]
    pub fn response(self) -> Value {
        self.response.recv_timeout(PATIENCE).expect("a response")
    }

    #[track_caller]
    pub fn answer(self) -> Answer {
        let workspace = self.workspace.clone();
        let response = self.response();
        let blocks =
            response["result"]["content"].as_array().unwrap_or_else(|| panic!("no result: {response}")).clone();
        let lines =
            blocks.iter().filter_map(|block| block["text"].as_str()).flat_map(str::lines).map(|line| {
                match line.strip_prefix("- [Snapshot](").and_then(|rest| rest.strip_suffix(')')) {
                    Some(file) => fs::read_to_string(workspace.join(file)).unwrap_or_else(|_| line.to_owned()),
                    None => line.to_owned(),
                }
            });
        Answer { text: lines.collect::<Vec<_>>().join("\n"), is_error: response["result"]["isError"] == true, blocks }
    }
}

impl Answer {
    /// The body of the section `### title`, or nothing.
    pub fn section(&self, title: &str) -> &str {
        self.text.split_once(&format!("### {title}\n")).map_or("", |(_, rest)| rest.split("\n### ").next().unwrap())
    }

    /// The JSON that is the whole text, or else its `Result` section.
    #[track_caller]
    pub fn json(&self) -> Value {
        match self.section("Result") {
            "undefined" => Value::Null,
            result => serde_json::from_str(if result.is_empty() { &self.text } else { result })
                .unwrap_or_else(|_| panic!("not JSON: {}", self.text)),
        }
    }

    /// The ref on the first line of the snapshot that contains `text`.
    #[track_caller]
    pub fn reference(&self, text: &str) -> String {
        let found = self
            .text
            .lines()
            .filter(|line| line.contains(text))
            .find_map(|line| line.split_once("[ref=")?.1.split_once(']'));
        found.unwrap_or_else(|| panic!("no ref for {text} in {}", self.text)).0.to_owned()
    }

    #[track_caller]
    pub fn assert_has(&self, text: &str) -> &Self {
        assert!(self.text.contains(text), "no {text:?} in:\n{}", self.text);
        self
    }
}

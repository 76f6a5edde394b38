//! A server on a free port, and just enough of a client. HTTP/1.0 keeps bodies unchunked.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
    process::{Child, Command, Stdio},
};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::support::{Answer, PATIENCE, World};

pub const STATELESS: &str = "2026-07-28";

pub struct Server {
    process: Child,
    pub port: u16,
    /// What it printed on starting.
    pub greeting: String,
}

impl Server {
    pub fn new(world: &World, flags: &[&str]) -> Self {
        Self::start(world.command(&[&["--port", "0"], flags].concat()))
    }

    pub fn start(mut command: Command) -> Self {
        let mut process = command.stderr(Stdio::piped()).spawn().unwrap();
        let mut errors = BufReader::new(process.stderr.take().unwrap());
        let mut greeting = String::new();
        while !greeting.contains("/sse") {
            assert_ne!(errors.read_line(&mut greeting).unwrap(), 0, "the server ended: {greeting}");
        }
        std::thread::spawn(move || std::io::copy(&mut errors, &mut std::io::stderr()));
        let port = greeting.lines().next().unwrap().rsplit(':').next().unwrap().parse().unwrap();
        Self { process, port, greeting }
    }

    pub fn pid(&self) -> Pid {
        Pid::from_child(&self.process)
    }

    /// A caller that has said nothing yet.
    pub fn client(&self, token: Option<&str>) -> Client {
        let client = Client { port: self.port, headers: Vec::new(), is_stateless: false }
            .with("host", &format!("localhost:{}", self.port))
            .with("accept", "application/json, text/event-stream")
            .with("content-type", "application/json");
        token.into_iter().fold(client, |client, token| client.with("authorization", &format!("Bearer {token}")))
    }

    /// A caller with a session of the older lifecycle.
    pub fn session(&self, token: Option<&str>) -> Client {
        self.client(token).initialize(json!({}))
    }

    pub fn stateless(&self, token: Option<&str>) -> Client {
        Client { is_stateless: true, ..self.client(token).with("mcp-protocol-version", STATELESS) }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = kill_process(self.pid(), Signal::TERM);
        let _ = self.process.wait();
    }
}

#[derive(Clone)]
pub struct Client {
    port: u16,
    headers: Vec<(String, String)>,
    is_stateless: bool,
}

pub fn initialize(capabilities: Value) -> Value {
    json!({ "protocolVersion": "2025-06-18", "capabilities": capabilities, "clientInfo": { "name": "tests", "version": "1" } })
}

impl Client {
    pub fn with(&self, name: &str, value: &str) -> Self {
        let mut client = self.without(name);
        client.headers.push((name.to_owned(), value.to_owned()));
        client
    }

    pub fn without(&self, name: &str) -> Self {
        let mut client = self.clone();
        client.headers.retain(|(known, _)| known != name);
        client
    }

    pub fn initialize(&self, capabilities: Value) -> Self {
        let mut reply = self.begin("initialize", initialize(capabilities));
        assert_eq!(reply.message()["result"]["serverInfo"]["name"], "forge");
        let client = self.with("mcp-session-id", reply.header("mcp-session-id"));
        assert_eq!(client.post("/mcp", json!({ "method": "notifications/initialized" })).status, 202);
        client
    }

    fn text_of(&self, method: &str, path: &str, body: &str) -> String {
        let headers: String = self.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        format!("{method} {path} HTTP/1.0\r\n{headers}content-length: {}\r\n\r\n{body}", body.len())
    }

    /// The whole HTTP request for an MCP request.
    pub fn request_text(&self, method: &str, mut params: Value) -> String {
        let mut client = self.clone();
        if self.is_stateless {
            params["_meta"] = json!({
                "io.modelcontextprotocol/protocolVersion": STATELESS,
                "io.modelcontextprotocol/clientInfo": { "name": "tests", "version": "1" },
                "io.modelcontextprotocol/clientCapabilities": {},
            });
            let name = params["name"].as_str().or(params["uri"].as_str());
            client =
                name.into_iter().fold(self.with("mcp-method", method), |client, name| client.with("mcp-name", name));
        }
        let message =
            json!({ "jsonrpc": "2.0", "id": forge_primitives::random_id(), "method": method, "params": params });
        client.text_of("POST", "/mcp", &message.to_string())
    }

    pub fn send(&self, method: &str, path: &str, body: &str) -> Reply {
        Reply::to(self.port, &self.text_of(method, path, body))
    }

    pub fn get(&self, path: &str) -> Reply {
        self.send("GET", path, "")
    }

    pub fn post(&self, path: &str, mut message: Value) -> Reply {
        message["jsonrpc"] = "2.0".into();
        self.send("POST", path, &message.to_string())
    }

    pub fn begin(&self, method: &str, params: Value) -> Reply {
        Reply::to(self.port, &self.request_text(method, params))
    }

    #[track_caller]
    pub fn request(&self, method: &str, params: Value) -> Value {
        self.begin(method, params).message()
    }

    #[track_caller]
    pub fn attempt(&self, tool: &str, arguments: Value) -> Answer {
        let response = self.request("tools/call", json!({ "name": tool, "arguments": arguments }));
        let blocks =
            response["result"]["content"].as_array().unwrap_or_else(|| panic!("no result: {response}")).clone();
        let text = blocks.iter().filter_map(|block| block["text"].as_str()).collect();
        Answer { text, is_error: response["result"]["isError"] == true, blocks }
    }

    #[track_caller]
    pub fn call(&self, tool: &str, arguments: Value) -> Answer {
        let answer = self.attempt(tool, arguments);
        assert!(!answer.is_error, "{tool} failed: {}", answer.text);
        answer
    }

    #[track_caller]
    pub fn open(&self, url: &str) -> Answer {
        self.call("browser_navigate", json!({ "url": url }))
    }

    #[track_caller]
    pub fn title(&self) -> Value {
        self.call("browser_evaluate", json!({ "function": "() => document.title" })).json()
    }
}

/// A response whose head has come.
pub struct Reply {
    pub status: u16,
    head: String,
    body: BufReader<TcpStream>,
}

impl Reply {
    fn to(port: u16, request: &str) -> Self {
        let mut stream = TcpStream::connect(("127.0.0.1", port)).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream.write_all(request.as_bytes()).unwrap();
        let mut body = BufReader::new(stream);
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            assert_ne!(body.read_line(&mut head).unwrap(), 0, "no response");
        }
        Self { status: head.split(' ').nth(1).unwrap().parse().unwrap(), head, body }
    }

    pub fn header(&self, name: &str) -> &str {
        self.head.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": ")).unwrap_or_default()
    }

    /// The status, and the rest of the body.
    pub fn whole(mut self) -> (u16, String) {
        let mut text = String::new();
        self.body.read_to_string(&mut text).unwrap();
        (self.status, text)
    }

    /// The data of the next event, or a body that is JSON. `None` once the body has ended.
    pub fn event(&mut self) -> Option<String> {
        let data =
            |line: String| line.strip_prefix("data: ").or(line.starts_with('{').then_some(&line)).map(str::to_owned);
        (&mut self.body).lines().map(Result::unwrap).find_map(data)
    }

    #[track_caller]
    pub fn message(&mut self) -> Value {
        let event = self.event().unwrap_or_else(|| panic!("no message after {}", self.head));
        serde_json::from_str(&event).unwrap()
    }
}

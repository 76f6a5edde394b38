//! The sessions of local callers that have no token.

use std::{
    io::{BufRead, BufReader, Write},
    process::{Command, Stdio},
};

use serde_json::json;

use super::{
    client::{Server, initialize},
    session_count, until_sessions,
};
use crate::support::{Site, World};

#[test]
fn each_connection_is_a_worker_whose_session_ends_with_it() {
    let world = World::new();
    let site = Site::new();
    let server = Server::new(&world, &["--isolated"]);
    let first = server.session(None);
    let second = server.session(None);
    let answer = first.open(&site.url("/titled?first"));
    assert_eq!(answer.assert_has("- [Snapshot](.playwright-mcp/page-").blocks.len(), 1);
    second.open(&site.url("/titled?second"));
    assert_eq!([first.title(), second.title()], ["first", "second"]);
    first.attempt("browser_end_host", json!({})).assert_has("Only a lead");

    assert_eq!(first.send("DELETE", "/mcp", "").status, 202);
    until_sessions(&world, 1);
    assert_eq!(first.begin("ping", json!({})).status, 404);
    assert_eq!(second.title(), "second");
}

#[test]
fn a_local_clients_root_is_its_workspace() {
    let world = World::new();
    let site = Site::new();
    let root = world.write("../root/file", "").parent().unwrap().canonicalize().unwrap();
    let server = Server::new(&world, &["--isolated"]);
    let client = server.client(None).initialize(json!({ "roots": {} }));
    let mut call = client
        .begin("tools/call", json!({ "name": "browser_navigate", "arguments": { "url": site.url("/titled?a") } }));
    let asked = call.message();
    assert_eq!(asked["method"], "roots/list");
    client.post(
        "/mcp",
        json!({ "id": asked["id"], "result": { "roots": [{ "uri": format!("file://{}", root.display()) }] } }),
    );
    assert!(call.message()["result"]["isError"].is_null());
    assert!(root.join(".playwright-mcp").is_dir());
}

#[test]
fn a_session_lasts_while_pings_are_answered_and_ends_when_one_is_not() {
    let world = World::new();
    let mut command = world.command(&["--port", "0", "--isolated"]);
    command.env("PLAYWRIGHT_MCP_PING_TIMEOUT_MS", "2000");
    let server = Server::start(command);
    let client = server.session(None);
    client.title();
    let mut stream = client.get("/mcp");
    let ping = stream.message();
    assert_eq!(ping["method"], "ping");
    client.post("/mcp", json!({ "id": ping["id"], "result": {} }));
    assert_eq!(stream.message()["method"], "ping");
    stream.whole();
    until_sessions(&world, 0);
    assert_eq!(client.begin("ping", json!({})).status, 404);
}

#[test]
fn a_stateless_caller_has_a_session_for_as_long_as_its_process_runs() {
    let world = World::new();
    let site = Site::new();
    let server = Server::new(&world, &["--isolated"]);
    let client = server.stateless(None);
    assert!(client.request("server/discover", json!({}))["result"]["capabilities"]["tools"].is_object());
    client.open(&site.url("/titled?ours"));

    let call = json!({ "name": "browser_navigate", "arguments": { "url": site.url("/titled?theirs") } });
    let script = r#"exec 3<>"/dev/tcp/127.0.0.1/$0"; printf %s "$1" >&3; cat <&3; read -r"#;
    let mut other = Command::new("bash");
    other.args(["-c", script, &server.port.to_string(), &client.request_text("tools/call", call)]);
    let mut other = other.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(other.stdout.take().unwrap()).lines();
    assert!(lines.find(|line| line.as_ref().unwrap().starts_with("data:")).unwrap().unwrap().contains("Title: theirs"));
    assert_eq!(session_count(&world), 2);

    writeln!(other.stdin.take().unwrap()).unwrap();
    other.wait().unwrap();
    until_sessions(&world, 1);
    assert_eq!(client.title(), "ours");
}

#[test]
fn an_sse_session_lasts_as_long_as_its_stream() {
    let world = World::new();
    let site = Site::new();
    let server = Server::new(&world, &["--isolated"]);
    let client = server.client(None);
    let mut stream = client.get("/sse");
    let endpoint = stream.event().unwrap();
    assert_eq!(
        client.post(&endpoint, json!({ "id": 1, "method": "initialize", "params": initialize(json!({})) })).status,
        202
    );
    assert_eq!(stream.message()["result"]["serverInfo"]["name"], "forge");
    client.post(&endpoint, json!({ "method": "notifications/initialized" }));
    assert_eq!(client.send("POST", &endpoint, "[").status, 400);
    let params = json!({ "name": "browser_navigate", "arguments": { "url": site.url("/titled?old") } });
    client.post(&endpoint, json!({ "id": 2, "method": "tools/call", "params": params }));
    let answer = std::iter::repeat_with(|| stream.message()).find(|message| message["result"].is_object()).unwrap();
    assert!(answer.to_string().contains("Page Title: old"), "{answer}");
    assert_eq!(session_count(&world), 1);
    drop(stream);
    until_sessions(&world, 0);
}

#[test]
fn a_shared_context_outlasts_a_client_and_cannot_be_closed() {
    let world = World::new();
    let site = Site::new();
    let server = Server::new(&world, &["--shared-browser-context"]);
    let first = server.session(None);
    let second = server.session(None);
    first.open(&site.url("/titled?shared"));
    first.send("DELETE", "/mcp", "");
    let refusal = second.attempt("browser_close", json!({}));
    assert_eq!(refusal.text, "### Error\nError: The browser context is shared between clients and cannot be closed.");
    assert_eq!(second.title(), "shared");
    drop(server);
    until_sessions(&world, 0);
}

//! The lifecycles, bad lines, roots and prompts.

use std::path::PathBuf;

use forge_mcp::{BrowserAnswer, Family, McpServerBuilder};
use serde_json::{Value, json};

use crate::support::{Client, with_fake, worker};

fn stateless() -> Value {
    json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientInfo": { "name": "tests", "version": "1" },
        "io.modelcontextprotocol/clientCapabilities": {},
    })
}

#[tokio::test]
async fn each_revision_with_initialize_is_served() {
    let (server, _) = with_fake(McpServerBuilder::new());
    for version in ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"] {
        let mut client = Client::connect(&server, worker());
        let result = client.initialize(version, json!({})).await;
        assert_eq!([&result["protocolVersion"], &result["serverInfo"]["name"]], [version, "forge"]);
        assert_eq!(client.call("browser_snapshot", json!({})).await["content"][0]["text"], "done");
    }
}

#[tokio::test]
async fn the_stateless_revision_needs_no_initialize() {
    let (server, fake) = with_fake(McpServerBuilder::new());
    let meta = stateless();
    let discovered = Client::connect(&server, worker()).request("server/discover", json!({ "_meta": meta })).await;
    assert!(discovered["result"]["supportedVersions"].as_array().unwrap().contains(&"2026-07-28".into()));
    let mut client = Client::connect(&server, worker());
    let response = client.request("tools/call", json!({ "name": "browser_snapshot", "_meta": meta })).await;
    assert_eq!(response["result"]["content"][0]["text"], "done");
    assert!(client.unasked.is_empty());
    assert_eq!(fake.calls.lock()[0].slot, worker());
}

#[tokio::test]
async fn a_stateless_client_hears_of_offered_tools_on_its_subscription() {
    let (server, fake) = with_fake(McpServerBuilder::new());
    let mut listener = Client::connect(&server, worker());
    let mut caller = Client::connect(&server, worker());
    listener.request("tools/list", json!({ "_meta": stateless() })).await;
    listener
        .begin("subscriptions/listen", json!({ "notifications": { "toolsListChanged": true }, "_meta": stateless() }))
        .await;
    assert_eq!(listener.next().await["method"], "notifications/subscriptions/acknowledged");
    let mut answer = BrowserAnswer::text("done");
    answer.offered_tools = Some(vec![json!({ "name": "add_to_cart", "inputSchema": { "type": "object" } })]);
    *fake.answer.lock() = Some(answer);
    caller.request("tools/call", json!({ "name": "browser_snapshot", "_meta": stateless() })).await;
    assert_eq!(listener.next().await["method"], "notifications/tools/list_changed");
    assert!(caller.unasked.is_empty());
}

#[tokio::test]
async fn a_malformed_line_is_told_why_and_the_session_goes_on() {
    let (server, _) = with_fake(McpServerBuilder::new());
    let mut client = Client::start(&server, worker()).await;
    let too_long = "x".repeat(17 << 20);
    let id_last = json!({ "method": "ping", "params": { "id": 1, "pad": too_long }, "id": "last" }).to_string();
    for (line, id, code, cause) in [
        ("{ not JSON", json!(null), -32700, "not JSON"),
        (r#"{"id": 70}"#, json!(70), -32600, "not a JSON-RPC request"),
        (&too_long, json!(null), -32600, "at most 16 MiB"),
        (&id_last, json!("last"), -32600, "at most 16 MiB"),
    ] {
        client.send(format!("\r\n{line}")).await;
        let response = client.next().await;
        assert_eq!((&response["id"], &response["error"]["code"]), (&id, &json!(code)));
        assert!(response["error"]["message"].as_str().unwrap().contains(cause), "{response}");
    }
    assert_eq!(client.call("browser_snapshot", json!({})).await["content"][0]["text"], "done");
}

#[tokio::test]
async fn the_first_file_root_is_the_workspace_until_the_roots_change() {
    let (server, fake) = with_fake(McpServerBuilder::new());
    let mut client = Client::connect(&server, worker());
    client.initialize("2025-06-18", json!({ "roots": { "listChanged": true } })).await;
    client.roots = json!([{ "uri": "https://example.test/" }, { "uri": "file:///my%20shop" }, { "uri": "file:///b" }]);
    client.call("browser_snapshot", json!({})).await;
    client.roots = json!([{ "uri": "file:///moved" }]);
    client.call("browser_snapshot", json!({})).await;
    client.notify("notifications/roots/list_changed", json!({})).await;
    client.request("ping", json!({})).await;
    client.call("browser_snapshot", json!({})).await;
    let workspaces: Vec<_> = fake.calls.lock().iter().map(|call| call.workspace.clone().unwrap()).collect();
    assert_eq!(workspaces, ["/my shop", "/my shop", "/moved"].map(PathBuf::from));
}

#[tokio::test]
async fn prompts_come_with_the_sessions_family() {
    let mut plain = Client::start(&McpServerBuilder::new().build().unwrap(), worker()).await;
    assert_eq!(plain.request("prompts/list", json!({})).await["result"]["prompts"], json!([]));

    let mut client = Client::start(&McpServerBuilder::new().family(Family::Sessions).build().unwrap(), worker()).await;
    let prompts = client.request("prompts/list", json!({})).await["result"]["prompts"].take();
    assert_eq!([&prompts[0]["name"], &prompts[1]["name"]], ["browser-session", "browser-help"]);
    for (name, arguments, expected) in [
        ("browser-help", json!({}), "session"),
        ("browser-session", json!({}), "Call list_sessions"),
        ("browser-session", json!({ "action": "Create", "name": "a" }), "name is \"a\". Call create_session"),
        ("browser-session", json!({ "action": "save" }), "Ask me for the session's name"),
    ] {
        let response = client.request("prompts/get", json!({ "name": name, "arguments": arguments })).await;
        assert!(
            response["result"]["messages"][0]["content"]["text"].as_str().unwrap().contains(expected),
            "{response}"
        );
    }
    let wrong =
        client.request("prompts/get", json!({ "name": "browser-session", "arguments": { "action": "fly" } })).await;
    assert!(wrong["error"]["message"].as_str().unwrap().contains("not one of create, resume"));
}

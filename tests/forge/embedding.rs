//! The example crate, and so the public crates, on a runtime with several threads.

use forge_browser::{BrowserOptions, Browsers};
use forge_mcp::{BrowserAnswer, McpServer, Progress, Role, SessionSlot};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, duplex};

use crate::support::{SESSIONS, Site, World, everywhere, is_running, until};

fn options(world: &World) -> BrowserOptions {
    let options = BrowserOptions::new().flags(["--headless", "--isolated"]);
    options.home(&world.home).workspace(&world.workspace).program(env!("CARGO_BIN_EXE_forge-mcp"))
}

fn slot(world: &World) -> SessionSlot {
    SessionSlot::generated(world.workspace.display().to_string(), Role::Worker)
}

async fn attempt(server: &McpServer, slot: &SessionSlot, tool: &str, arguments: Value) -> BrowserAnswer {
    server.call(slot.clone(), tool, serde_json::from_value(arguments).unwrap(), Progress::new(drop)).await
}

async fn call(server: &McpServer, slot: &SessionSlot, tool: &str, arguments: Value) -> String {
    let answer = attempt(server, slot, tool, arguments).await;
    assert!(!answer.is_error, "{answer:?}");
    format!("{:?}", answer.parts)
}

/// Sends many calls at once, and checks that the page sees them in that order.
async fn assert_keeps_order(server: &McpServer, slot: SessionSlot) {
    const CALLS: usize = 40;
    let (mut input, its_input) = duplex(1 << 20);
    let (output, its_output) = duplex(1 << 20);
    let serving = server.clone();
    tokio::spawn(async move { serving.serve(slot, its_input, its_output).await });
    let client = json!({ "name": "tests", "version": "1" });
    let hello = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client });
    let mut messages = vec![
        json!({ "jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello }),
        json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }),
    ];
    messages.extend((1..=CALLS).map(|id| {
        let arguments = json!({ "function": "() => window.count = (window.count ?? 0) + 1" });
        let params = json!({ "name": "browser_evaluate", "arguments": arguments });
        json!({ "jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params })
    }));
    input
        .write_all(messages.iter().map(|message| format!("{message}\n")).collect::<String>().as_bytes())
        .await
        .unwrap();
    let mut lines = BufReader::new(output).lines();
    let mut answered = 0;
    while answered < CALLS {
        let response: Value = serde_json::from_str(&lines.next_line().await.unwrap().unwrap()).unwrap();
        if let Some(text) = response["result"]["content"][0]["text"].as_str() {
            assert!(text.contains(&format!("### Result\n{}\n", response["id"])), "{response}");
            answered += 1;
        }
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn the_example_shares_a_session_with_the_binary_beside_its_own_family() {
    let world = World::new();
    let site = Site::new();
    let browsers = Browsers::shared(options(&world)).await.unwrap();
    let server = team_notes::server(&browsers).unwrap();
    let slot = slot(&world);
    call(&server, &slot, "notes_add", json!({ "text": "Ada signs in" })).await;
    assert!(call(&server, &slot, "notes_list", json!({})).await.contains("Ada signs in"));
    assert_eq!(world.status()["running"], false);

    call(&server, &slot, "create_session", json!({ "name": "shop", "profileMode": "isolated" })).await;
    call(&server, &slot, "browser_navigate", json!({ "url": site.url("/login?ada"), "sessionId": "shop" })).await;
    call(&server, &slot, "browser_wait_for", json!({ "text": "Account", "sessionId": "shop" })).await;
    let agent = world.agent(SESSIONS);
    assert_eq!(site.who_is(&agent, "shop"), everywhere("ada"));

    assert_keeps_order(&server, slot).await;
    browsers.close().await.unwrap();
    until("only the named session", || (world.status()["sessions"].as_array().unwrap().len() == 1).then_some(()));
}

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn a_fleet_in_the_process_keeps_order_and_leaves_no_browser() {
    let world = World::new();
    let browsers = Browsers::in_process(options(&world)).await.unwrap();
    let server = team_notes::server(&browsers).unwrap();
    assert_keeps_order(&server, slot(&world)).await;
    assert_eq!(world.status()["running"], false);
    let status = world.command(&["status", "--json"]).env("FORGE_HOME", world.home.join("standalone/0")).output();
    let host = serde_json::from_slice::<Value>(&status.unwrap().stdout).unwrap()["hosts"][0]["pid"].take();
    assert!(is_running(&host));
    browsers.close().await.unwrap();
    assert!(!is_running(&host));
    let late = attempt(&server, &slot(&world), "browser_snapshot", json!({})).await;
    assert!(format!("{late:?}").contains("has closed its browsers"));
}

#[test]
fn wrong_options_name_their_cause_even_on_a_runtime_without_drivers() {
    let world = World::new();
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
        for (flags, cause) in
            [(["--port", "1"], "HttpOptions"), (["--caps", "sight"], "sight"), (["--slot", "a"], "--slot")]
        {
            let refusal = Browsers::shared(options(&world).flags(flags)).await.err().unwrap().to_string();
            assert!(refusal.contains(cause), "{refusal}");
        }
        let browsers = Browsers::shared(options(&world).program(world.workspace.join("absent"))).await.unwrap();
        let answer = attempt(&team_notes::server(&browsers).unwrap(), &slot(&world), "list_sessions", json!({})).await;
        assert!(format!("{answer:?}").contains("needs the forge-mcp binary"), "{answer:?}");
    });
}

#[tokio::test]
async fn a_server_may_have_no_browser_family() {
    let server = forge_mcp::McpServerBuilder::empty().attach(team_notes::Notes).build().unwrap();
    let slot = SessionSlot::generated("shop", Role::Worker);
    assert!(call(&server, &slot, "notes_list", json!({})).await.contains("No notes yet"));
    assert!(format!("{:?}", attempt(&server, &slot, "browser_snapshot", json!({})).await).contains("not found"));
}

//! Bad input and awkward pages. Each gets an answer that names the cause, and the session goes on.

use std::fs;

use serde_json::json;
use tiny_http::{Header, Response};

use crate::support::{Site, World, until};

#[test]
fn bad_calls_name_their_cause_and_the_session_goes_on() {
    let world = World::shared();
    let site = Site::new();
    let agent = world.agent(&["--isolated"]);
    let stale = agent.open(&site.url("/me")).reference("button");
    agent.open(&site.url("/links"));
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    for (tool, arguments, cause) in [
        ("browser_click", json!({ "target": stale }), "not found in the current page snapshot"),
        ("browser_resize", json!({ "width": "wide", "height": 1 }), "at width"),
        ("browser_teleport", json!({}), "\"browser_teleport\" not found"),
        ("browser_snapshot", json!({ "sessionId": "other" }), "--families sessions"),
        ("browser_snapshot", json!({ "filename": "../outside.yml" }), "outside allowed roots"),
        ("browser_find", json!({ "regex": "(" }), "Invalid regular expression"),
        ("browser_navigate", json!({ "url": "file:///etc/hostname" }), "\"file:\" protocol is blocked"),
        ("browser_navigate", json!({ "url": format!("http://{closed}/") }), "ERR_CONNECTION_REFUSED"),
    ] {
        let refusal = agent.refused(tool, arguments);
        assert!(refusal.contains(cause), "{tool}: {refusal}");
    }
    agent.open(&site.url("/me")).assert_has("heading \"Account\"");
}

#[test]
fn a_cancelled_call_frees_its_session() {
    let world = World::shared();
    let site = Site::new();
    let agent = world.agent(&["--isolated", "--timeout-navigation", "0"]);
    agent.open(&site.url("/me"));
    let call = agent
        .begin("browser_evaluate", json!({ "function": "() => fetch('/begun').then(() => new Promise(() => {}))" }));
    until("the call to begin", || site.visits("/begun").pop());
    agent.send_line(
        json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": call.id } }),
    );
    assert_eq!(agent.evaluate("document.title"), "Account");
}

#[test]
fn a_ref_of_a_frames_earlier_document_names_nothing_in_the_next() {
    let world = World::shared();
    let site = Site::new();
    let agent = world.agent(&["--isolated"]);
    let page = agent.open(&site.url("/framed"));
    agent.call("browser_click", json!({ "target": page.reference("link \"Plain\"") })).assert_has("heading \"plain\"");
    assert!(
        agent.refused("browser_click", json!({ "target": page.reference("link \"Popup\"") })).contains("not found")
    );
}

#[test]
fn awkward_pages_give_answers_that_a_model_can_take() {
    let world = World::shared();
    let site = Site::new();
    let agent = world.agent(&["--isolated"]);
    agent.open(&site.url("/awkward")).assert_has("\"alert\" dialog with message \"Notice\"");
    agent.call("browser_handle_dialog", json!({ "accept": true }));
    let snapshot = agent.call("browser_snapshot", json!({}));
    assert!(!snapshot.assert_has("😀\u{fffd}").text.contains("opensesame"));
    agent.call("browser_console_messages", json!({})).assert_has("😀\u{fffd}");
    let shot = agent.call("browser_take_screenshot", json!({ "fullPage": true }));
    let file = shot.assert_has("reduced to 2000 px").section("Result").split(['(', ')']).nth(1).unwrap();
    let height = u32::from_be_bytes(fs::read(world.workspace.join(file)).unwrap()[20..24].try_into().unwrap());
    assert!(height > 5000, "the file has the full size, not {height}");
}

#[test]
fn two_downloads_of_one_name_are_both_kept() {
    let attachment = "Content-Disposition: attachment; filename=report.csv".parse::<Header>().unwrap();
    let site = Site::with(move |visit| {
        (visit.path == "/report").then(|| Response::from_string(&visit.query).with_header(attachment.clone()))
    });
    let world = World::new();
    let agent = world.agent(&["--output-dir", "out", "--timeout-settle", "20000"]);
    agent.open(&site.url("/links"));
    agent
        .call("browser_click", json!({ "target": "text=January" }))
        .assert_has("Downloaded file report.csv to \"out/report.csv\"");
    agent.call("browser_click", json!({ "target": "text=February" })).assert_has("to \"out/report-1.csv\"");
    assert_eq!(
        ["report.csv", "report-1.csv"].map(|name| fs::read_to_string(world.workspace.join("out").join(name)).unwrap()),
        ["1", "2"]
    );
}

#[test]
fn a_console_flood_is_counted_but_not_kept() {
    let world = World::new();
    let agent = world.agent(&["--isolated"]);
    agent.evaluate("() => { for (let n = 0; n < 3000; n++) console.log(n, 'x'.repeat(2000)) }");
    let listed = agent.call("browser_console_messages", json!({}));
    assert!(listed.assert_has("Total messages: 3000").assert_has("[LOG] 2999 x").text.len() < 1 << 21);
}

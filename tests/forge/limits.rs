//! Each limit in docs/limits.md gives a refusal that states it, and the session goes on.

use std::fs::{self, File};

use serde_json::{Value, json};

use crate::support::{SESSIONS, Site, World, until};

#[test]
fn calls_over_a_limit_are_refused() {
    let world = World::shared();
    let agent = world.agent(&["--isolated", "--families", "sessions,actions", "--caps", "storage"]);
    agent.evaluate("() => { document.body.style.cssText = 'width: 20000px; height: 20000px'; document.body.append('a'.repeat(60)) }");
    let mut large = File::create(world.workspace.join("large.json")).unwrap();
    std::io::Write::write_all(&mut large, b"{}").and_then(|()| large.set_len(129 << 20)).unwrap();
    for (tool, arguments, limit) in [
        ("create_session", json!({ "name": "n".repeat(65) }), "64"),
        ("browser_session_start", json!({ "actions": vec![json!({ "type": "press", "key": "a" }); 201] }), "200"),
        ("browser_set_storage_state", json!({ "filename": "large.json" }), "at most 128 MiB"),
        ("browser_take_screenshot", json!({ "fullPage": true }), "250 megapixels"),
        ("browser_find", json!({ "regex": "(a+)+\\1b" }), "takes too long"),
        ("browser_find", json!({ "regex": "(\\w{500}){500}" }), "too large"),
    ] {
        let refusal = agent.refused(tool, arguments);
        assert!(refusal.contains(limit), "{tool}: {refusal}");
    }
    agent.send_line(json!({ "jsonrpc": "2.0", "id": 0, "method": "ping", "params": { "pad": "x".repeat(16 << 20) } }));
    let refusal =
        until("the refusal", || agent.unasked().into_iter().find(|it| it.to_string().contains("at most 16 MiB")));
    assert_eq!(refusal["id"], 0);
    assert_eq!(agent.evaluate("1 + 1"), 2);
}

#[test]
fn a_full_queue_refuses_the_next_call_and_shows_in_status() {
    let world = World::new();
    let site = Site::new();
    let agent = world.agent(&["--isolated"]);
    agent.open(&site.url("/me"));
    let held = agent
        .begin("browser_evaluate", json!({ "function": "() => fetch('/begun').then(() => new Promise(() => {}))" }));
    until("the first call to begin", || site.visits("/begun").pop());
    let queued: Vec<_> = (0..100).map(|_| agent.begin("browser_evaluate", json!({ "function": "1" }))).collect();
    assert!(agent.refused("browser_snapshot", json!({})).contains("already has 100 calls waiting"));

    let status = until("a measure", || Some(world.status()).filter(|it| it["sessions"][0]["memoryBytes"].is_u64()));
    let [daemon, host, session] = [&status, &status["hosts"][0], &status["sessions"][0]];
    assert_eq!([&host["queuedCalls"], &session["queuedCalls"]], [100, 100]);
    let bytes = |part: &Value| part["memoryBytes"].as_u64().unwrap();
    assert!(0 < bytes(session) && bytes(session) < bytes(host) && bytes(daemon) > 0, "{status}");
    assert_eq!(world.output(&["status"]).matches("100 queued").count(), 2);

    agent.send_line(
        json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": held.id } }),
    );
    assert!(queued.into_iter().all(|call| call.answer().json() == 1));
}

#[test]
fn a_fleet_with_ten_thousand_sessions_takes_another_once_one_is_discarded() {
    let world = World::new();
    world.write(".claude/playwright-pool.json", r#"{ "state_dir": "states" }"#);
    (0..10_000).for_each(|number| drop(world.write(format!("states/s{number}.json"), "{}")));
    let agent = world.agent(&[SESSIONS, &["--role", "lead"]].concat());
    assert!(agent.refused("create_session", json!({ "name": "more" })).contains("at most 10000 sessions"));
    agent.call("close_session", json!({ "sessionId": "s0", "discard": true }));
    agent.create("more", "isolated");
}

#[test]
fn a_full_log_is_rotated() {
    let world = World::new();
    let log = world.write(world.home.join("daemon.log"), "old\n".repeat(2 << 20));
    world.output(&["session", "list"]);
    until("the rotation", || world.home.join("daemon.log.1").exists().then_some(()));
    world.output(&["stop"]);
    let text = fs::read_to_string(log).unwrap();
    assert!(text.contains("daemon stopped") && !text.contains("old\n"), "{}", text.len());
}

#[test]
fn an_idle_session_gives_its_garbage_back() {
    let world = World::new();
    let agent = world.agent(&["--isolated"]);
    let heap_mib = || world.status()["sessions"][0]["memoryBytes"].as_u64().map(|bytes| bytes >> 20);
    agent.evaluate("() => { window.junk = Array.from({ length: 4e6 }, (_, index) => ({ index })) }");
    until("a large heap", || heap_mib().filter(|mib| *mib > 50));
    agent.evaluate("() => { delete window.junk }");
    until("a small heap", || heap_mib().filter(|mib| *mib < 20));
}

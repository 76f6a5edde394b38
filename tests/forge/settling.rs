//! An answer waits for as long as more can come, and no longer. `tests/upstream/scenarios/waiting.mjs` has more cases.
//!
//! The settle window is mostly an hour here, so a wait for the wrong thing ends in the harness giving up, not in a slow
//! test.

use std::{io::Write, net::TcpListener, thread, time::Duration};

use serde_json::json;
use tiny_http::{Header, Response};
use tokio_tungstenite::tungstenite;

use crate::support::{Site, World, until};

const PATIENT: &[&str] = &["--isolated", "--timeout-settle", "3600000", "--timeout-action", "30000"];

fn site() -> Site {
    Site::with(|visit| match visit.path.as_str() {
        "/slow" => {
            thread::sleep(Duration::from_millis(300));
            Some(Response::from_string("say('script')"))
        }
        "/empty" => Some(Response::from_string("").with_status_code(204)),
        "/strict-frame" => Some(
            Response::from_string("<details><summary>More</summary>Shown</details>")
                .with_header("Content-Type: text/html".parse::<Header>().unwrap())
                .with_header("Set-Cookie: visited=strict-frame-seen".parse::<Header>().unwrap())
                .with_header("Content-Security-Policy: sandbox".parse::<Header>().unwrap()),
        ),
        "/unread" => {
            Some(Response::from_string("ok").with_header("Cache-Control: no-store".parse::<Header>().unwrap()))
        }
        _ => None,
    })
}

/// A socket server that answers each message with each of `replies`, 300 ms apart. Gives its port.
fn socket_server(replies: &'static [&str]) -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    thread::spawn(move || {
        let mut socket = tungstenite::accept(listener.accept().unwrap().0).unwrap();
        while socket.read().is_ok_and(|message| message.is_text()) {
            for reply in replies {
                thread::sleep(Duration::from_millis(300));
                socket.send((*reply).into()).unwrap();
            }
        }
    });
    port
}

#[test]
fn a_socket_is_heard_out_until_it_is_quiet() {
    let world = World::shared();
    let site = site();
    let agent = world.agent(&["--isolated", "--timeout-settle", "1000"]);
    agent.open(&site.url(&format!("/socket?{}", socket_server(&["1", "2", "3", "4", "5", "finished"]))));
    agent.call("browser_wait_for", json!({ "text": "open" }));
    agent.call("browser_click", json!({ "target": "#send" })).assert_has("finished");
}

#[test]
fn an_open_socket_holds_up_no_action_that_sends_nothing() {
    let world = World::shared();
    let site = site();
    let agent = world.agent(PATIENT);
    let port = socket_server(&[]);
    agent.open(&site.url(&format!("/socket?{port}")));
    agent.call("browser_wait_for", json!({ "text": "open" }));
    agent.call("browser_click", json!({ "target": "#local" })).assert_has("local only");
}

#[test]
fn a_reply_that_a_page_asks_for_as_it_loads_is_in_the_answer() {
    let site = Site::with(|visit| (visit.path == "/reply").then(|| Response::from_string("replied")));
    World::shared().agent(&["--isolated"]).open(&site.url("/after-load")).assert_has("replied");
}

#[test]
fn documents_that_cannot_run_scripts_hold_nothing_up() {
    let world = World::new();
    let site = site();
    // On a profile, since an isolated session's state is not written to a file.
    let agent = world.agent(&PATIENT[1..]);
    let checkbox = agent.open(&site.url("/sandboxed")).reference("checkbox");
    agent.call("browser_click", json!({ "target": checkbox })).assert_has("[checked]").assert_has("Faded in");
    agent.open(&site.url("/strict-frame"));
    // Such a document refuses to have its storage read. Saving the session's state must not log an error there.
    world.until_saved("strict-frame-seen");
    agent.call("browser_console_messages", json!({})).assert_has("Total messages: 0");
    agent.call("browser_click", json!({ "target": "summary" })).assert_has("Shown");
    assert_eq!(agent.evaluate("() => 1 + 1"), 2);

    world.write("off.json", r#"{ "browser": { "contextOptions": { "javaScriptEnabled": false } } }"#);
    let agent = world.agent(&[PATIENT, &["--config", "off.json"]].concat());
    let checkbox = agent.open(&site.url("/sandboxed")).reference("checkbox");
    agent.call("browser_click", json!({ "target": checkbox })).assert_has("[checked]");
}

#[test]
fn a_body_that_is_still_arriving_is_waited_for() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/body", listener.local_addr().unwrap());
    let world = World::new();
    let site = site();
    let agent = world.agent(&["--isolated", "--timeout-action", "30000"]);
    agent.open(&site.url("/titled"));
    let fetching =
        agent.begin("browser_evaluate", json!({ "function": format!("() => fetch('{url}').then(() => 1)") }));
    let (mut stream, _) = listener.accept().unwrap();
    let head =
        "HTTP/1.1 200 OK\r\nAccess-Control-Allow-Origin: *\r\nContent-Type: text/plain\r\nContent-Length: 5\r\n\r\n";
    stream.write_all(head.as_bytes()).unwrap();
    fetching.answer();
    let asking = agent.begin("browser_network_request", json!({ "index": 2, "part": "response-body" }));
    // Only a body that comes after the question shows the fault. The question is running once a later call has to queue.
    let _later = agent.begin("browser_tabs", json!({ "action": "list" }));
    until("a call to queue", || (world.status()["sessions"][0]["queuedCalls"] == 1).then_some(()));
    stream.write_all(b"whole").unwrap();
    assert_eq!(asking.answer().section("Result"), "whole");
}

#[test]
fn the_answer_shows_what_the_click_led_to() {
    let world = World::shared();
    let site = site();
    let agent = world.agent(PATIENT);
    agent.open(&site.url("/effects"));
    for effect in [
        "timer",
        "fetch",
        "request",
        "empty",
        "script",
        "database",
        "transition",
        "observer",
        "channel",
        "hash",
        "late",
        "unread",
    ] {
        agent.call("browser_click", json!({ "target": format!("#{effect}") })).assert_has(&format!("done {effect}"));
    }
    agent.call("browser_click", json!({ "target": "#leave" })).assert_has("heading \"left\"");
}

#[test]
fn a_transition_as_long_as_the_settle_time_is_seen_to_its_end() {
    let world = World::shared();
    let site = site();
    let agent = world.agent(&["--isolated", "--timeout-settle", "300"]);
    for effect in ["transition", "hover"] {
        agent.open(&site.url("/effects"));
        agent.call("browser_click", json!({ "target": format!("#{effect}") })).assert_has(&format!("done {effect}"));
    }
}

#[test]
fn observers_catch_up_with_a_change_in_a_shadow_tree() {
    let world = World::shared();
    let site = site();
    let agent = world.agent(PATIENT);
    agent.open(&site.url("/effects?shadow"));
    agent.call("browser_click", json!({ "target": "#shadow" })).assert_has("done shadow");
}

#[test]
fn what_moves_under_the_pointer_shows_as_hovered() {
    let world = World::shared();
    let site = site();
    let agent = world.agent(PATIENT);
    agent.open(&site.url("/rows"));
    for row in 1..6 {
        agent.call("browser_click", json!({ "target": "button >> nth=0" })).assert_has(&format!("Row {row} hovered"));
    }
}

#[test]
fn loops_that_change_nothing_hold_nothing_up() {
    let world = World::shared();
    let site = site();
    let agent = world.agent(PATIENT);
    agent.open(&site.url("/effects?busy"));
    for effect in ["timer", "fetch", "hash"] {
        agent.call("browser_click", json!({ "target": format!("#{effect}") })).assert_has(&format!("done {effect}"));
    }
}

#[test]
fn the_page_cannot_tell_that_its_built_ins_are_watched() {
    let world = World::shared();
    let site = site();
    let agent = world.agent(&["--isolated"]);
    agent.open(&site.url("/effects"));
    let probe = "async () => [setTimeout.name, /native code/.test(fetch), new WebSocket('ws://' + location.host).constructor === WebSocket,
        await new Promise(done => setTimeout((a, b) => done(a + b), 0, 1, 2))]";
    assert_eq!(agent.evaluate(probe), json!(["setTimeout", true, true, 3]));
    agent.evaluate("() => { setTimeout(fail) }");
    assert!(!agent.call("browser_console_messages", json!({})).assert_has("Error: late").text.contains("forge-mcp:"));
}

#[test]
fn an_answer_without_a_snapshot_has_the_title_that_the_page_ended_on() {
    let site = site();
    let world = World::shared();
    let agent = world.agent(PATIENT);
    agent.open(&site.url("/titled?Before"));
    for (script, title) in [
        ("document.title = 'At once'", "At once"),
        ("setTimeout(() => document.title = 'After a timer', 200)", "After a timer"),
        ("fetch('/slow').then(() => document.title = 'After a request')", "After a request"),
        ("document.title = 'Shadowed'; document.body.innerHTML = '<img name=title>'", "Shadowed"),
        ("location = '/titled?Elsewhere'", "Elsewhere"),
    ] {
        let answer = agent.call("browser_evaluate", json!({ "function": format!("() => {{ {script} }}") }));
        answer.assert_has(&format!("- Page Title: {title}"));
    }
}

#[test]
fn a_screenshot_tells_a_title_that_changed_between_calls() {
    let site = site();
    let world = World::shared();
    let agent = world.agent(&["--isolated", "--timeout-settle", "0"]);
    agent.open(&site.url("/titled?Before"));
    agent.evaluate("() => void setTimeout(() => { document.title = 'Later'; fetch('/empty') }, 1000)");
    until("the title to change", || site.visits("/empty").pop());
    agent.call("browser_take_screenshot", json!({})).assert_has("- Page Title: Later");
}

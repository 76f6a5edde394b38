//! What a session loses is told in its next answer, and logged.

use std::{
    fs,
    io::{Read, Write},
    net::TcpListener,
    thread,
};

use rustix::process::Signal;
use serde_json::json;

use crate::{
    healing::kill_browser,
    support::{SESSIONS, Site, World, is_running, signal, until},
};

#[test]
fn a_popup_is_told_that_it_has_lost_its_opener() {
    let world = World::new();
    let site = Site::new();
    let agent = world.agent(&["--isolated"]);
    agent.open(&site.url("/titled?first"));
    agent.evaluate("() => { onclick = () => open('/titled?popup') }");
    agent.call("browser_click", json!({ "target": "h1" })).assert_has("?popup");
    kill_browser(&world);
    agent.call("browser_snapshot", json!({})).assert_has("Tab 1 is a popup that has lost its opener");
}

#[test]
fn a_frozen_browser_is_named_and_replaced() {
    let world = World::new();
    let site = Site::new();
    let agent = world.agent(&["--isolated"]);
    agent.open(&site.url("/titled?kept"));
    let host = world.hosts().remove(0);
    signal(&host, Signal::STOP);
    let answer = agent.call("browser_snapshot", json!({}));
    answer.assert_has("heading \"kept\"").assert_has("The browser stopped answering");
    until("the frozen browser to be gone", || (!is_running(&host)).then_some(()));
}

#[test]
fn a_download_that_a_close_cuts_off_is_named() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/report.csv", listener.local_addr().unwrap());
    thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        let head = "HTTP/1.1 200 OK\r\nContent-Disposition: attachment\r\nContent-Length: 9999999\r\n\r\n";
        assert!(stream.read(&mut [0; 4096]).unwrap() > 0);
        stream.write_all(format!("{head}{}", "x".repeat(5000)).as_bytes()).unwrap();
        let _ = stream.read_to_end(&mut Vec::new());
    });
    let world = World::new();
    let site = Site::new();
    let agent = world.agent(SESSIONS);
    agent.open(&site.url("/titled?first"));
    agent.evaluate(&format!("() => {{ onclick = () => location.assign('{url}') }}"));
    agent.call("browser_click", json!({ "target": "h1" })).assert_has("Downloading file report.csv");
    let cut_off = "The download of report.csv was cut off";
    agent.call("close_session", json!({ "sessionId": "default" })).assert_has(cut_off);
    world.output(&["stop"]);
    agent.call("browser_snapshot", json!({})).assert_has(cut_off);
}

#[test]
fn a_last_capture_that_times_out_is_named() {
    let world = World::new();
    let site = Site::new();
    let agent = world.agent(SESSIONS);
    let route = json!({ "sessionId": "shop" });
    agent.create("shop", "isolated");
    site.sign_in(&agent, "shop", "ada");
    // A transaction that never ends keeps every reader of the database waiting.
    let blocking = "() => { const store = opening.result.transaction('auth', 'readwrite').objectStore('auth'); \
                    (function again() { store.put('bob', 'token').onsuccess = again })() }";
    agent.call("browser_evaluate", json!({ "function": blocking, "sessionId": "shop" }));
    agent.call("close_session", route.clone());
    agent.call("browser_snapshot", route).assert_has("Not restored: ");
}

#[test]
fn crashes_healing_and_lost_desks_are_logged() {
    let world = World::new();
    let site = Site::new();
    world.configure("desks = 1");
    let first = world.agent(&["--isolated"]);
    let second = world.agent(&["--isolated"]);
    first.open(&site.url("/titled?first"));
    kill_browser(&world);
    first.call("browser_snapshot", json!({}));
    second.open(&site.url("/titled?second"));
    world.output(&["stop"]);
    let log = fs::read_to_string(world.home.join("daemon.log")).unwrap();
    for event in ["The browser exited unexpectedly", "restored", "to make room for another"] {
        assert!(log.contains(event), "no {event:?} in {log}");
    }
}

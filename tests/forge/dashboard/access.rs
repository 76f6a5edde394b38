//! Who gets into the dashboard, and how far.

use std::{
    io::{BufRead, BufReader, Write},
    net::TcpStream,
};

use serde_json::{Value, json};

use super::{Person, hand_off, link_of, listed, page_id, whole_dashboard};
use crate::support::{PATIENCE, Site, World};

/// The status code for a request to open a socket at `path`.
fn status(address: &str, path: &str, host: &str, origin: Option<&str>) -> String {
    let mut stream = TcpStream::connect(address).unwrap();
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    let origin = origin.map(|origin| format!("Origin: {origin}\r\n")).unwrap_or_default();
    let upgrade = "Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==";
    write!(stream, "GET /{path} HTTP/1.1\r\nHost: {host}\r\n{origin}{upgrade}\r\n\r\n").unwrap();
    BufReader::new(stream).lines().next().unwrap().unwrap().split(' ').nth(1).unwrap().to_owned()
}

#[test]
fn the_page_and_its_socket_need_the_secret_the_host_and_the_origin() {
    let world = World::new();
    let link = whole_dashboard(&world);
    let (address, page) = link.strip_prefix("http://").unwrap().split_once('/').unwrap();
    let socket = format!("{page}socket");
    let own = format!("http://{address}");
    let socket = socket.as_str();
    let own = own.as_str();
    for (path, host, origin, expected) in [
        (page, address, None, "200"),
        (socket, address, Some(own), "101"),
        (socket, "localhost:9", Some("http://localhost:9"), "101"),
        ("", address, None, "404"),
        (&socket[1..], address, Some(own), "404"),
        (page, "other.test", None, "403"),
        (socket, "other.test", Some("http://other.test"), "403"),
        (socket, address, Some("http://127.0.0.1:9"), "403"),
        (socket, address, None, "403"),
    ] {
        assert_eq!(status(address, path, host, origin), expected, "{path} as {host} from {origin:?}");
    }
}

#[test]
fn a_page_in_the_fleet_cannot_use_a_link_that_its_agent_has_learnt() {
    let world = World::new();
    let site = Site::new();
    let asking = world.agent(&["--isolated"]);
    let other = world.agent(&["--isolated", "--caps", "network"]);
    asking.open(&site.url("/gate"));
    let waiting = hand_off(&asking, "Approve");
    let id = listed(&world, "Approve")["id"].clone();
    let link = link_of(&world, "Approve");
    other.open(&link).assert_has("does not open in a browser that agents drive");

    // A mocked page has the dashboard's origin without having been served by it.
    other.call("browser_route", json!({ "pattern": link, "body": "Mocked", "contentType": "text/html" }));
    other.open(&link).assert_has("Mocked");
    let answers = json!([{ "type": "answer", "handOff": id, "ending": "done" }, {}]);
    assert_eq!(other.evaluate(&through_socket(&answers)), json!([]));

    let person = Person::opening(&link);
    person.clicks("#not-now");
    waiting.answer().assert_has("not now");
    other.call("browser_snapshot", json!({})).assert_has("about:blank").assert_has("taken off the dashboard");
}

#[test]
fn a_hand_offs_link_opens_no_other_session_and_takes_one_answer() {
    let world = World::new();
    let site = Site::new();
    let asking = world.agent(&["--isolated"]);
    let other = world.agent(&["--isolated", "--slot", "bystander"]);
    asking.open(&site.url("/gate"));
    other.open(&site.url("/paint?red"));
    other.evaluate("() => document.querySelector('button').focus()");
    let tab = page_id(&other);
    let waiting = hand_off(&asking, "Mine");
    let waiting_too = hand_off(&other, "Theirs");
    let mine = listed(&world, "Mine")["id"].clone();
    let theirs = listed(&world, "Theirs")["id"].clone();
    let person = Person::opening(&link_of(&world, "Mine"));

    let enter = json!({ "kind": "key", "down": true, "key": "Enter", "code": "Enter", "keyCode": 13, "text": "\r", "modifiers": 0 });
    let told = person.browser.evaluate(&through_socket(&json!([
        { "type": "input", "handOff": mine, "tab": tab, "input": enter },
        { "type": "input", "handOff": theirs, "tab": tab, "input": enter },
        { "type": "answer", "handOff": theirs, "ending": "done" },
    ])));
    assert_eq!(told[0]["sessions"].as_array().unwrap().len(), 1);
    assert!(told[0]["hosts"].is_null() && !told.to_string().contains("bystander"), "{told}");

    let answer = json!({ "type": "answer", "handOff": mine, "ending": "done" });
    let told = person.browser.evaluate(&through_socket(&json!([answer, answer])));
    let refusal = told.as_array().unwrap().iter().find(|message| message["type"] == "refused").unwrap();
    assert!(refusal["message"].as_str().unwrap().contains("It may have been answered"), "{told}");
    assert!(!waiting.answer().is_error);

    world.output(&["handoff", "answer", theirs.as_str().unwrap(), "not-now"]);
    waiting_too.answer().assert_has("not now");
    assert_eq!(other.evaluate("() => document.documentElement.style.background"), "red");
}

fn through_socket(requests: &Value) -> String {
    format!("() => ({}({requests}))", include_str!("socket.js").trim().trim_end_matches(';'))
}

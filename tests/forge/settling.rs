//! An answer waits for what its action started, and for nothing else.
//!
//! The settle window is mostly an hour here, so a wait for the wrong thing ends in the harness giving up, not in a slow
//! test.

use std::time::Duration;

use serde_json::json;
use tiny_http::Response;

use crate::support::{Site, World};

const PATIENT: &[&str] = &["--isolated", "--timeout-settle", "3600000", "--timeout-action", "30000"];

fn site() -> Site {
    Site::with(|visit| match visit.path.as_str() {
        "/slow" => {
            std::thread::sleep(Duration::from_millis(300));
            Some(Response::from_string("say('script')"))
        }
        "/empty" => Some(Response::from_string("").with_status_code(204)),
        _ => None,
    })
}

#[test]
fn the_answer_shows_what_the_click_led_to() {
    let (world, site) = (World::new(), site());
    let agent = world.agent(PATIENT);
    agent.open(&site.url("/effects"));
    for effect in [
        "timer",
        "fetch",
        "request",
        "empty",
        "script",
        "worker",
        "database",
        "transition",
        "observer",
        "channel",
        "hash",
        "late",
    ] {
        agent.call("browser_click", json!({ "target": format!("#{effect}") })).assert_has(&format!("done {effect}"));
    }
    agent.call("browser_click", json!({ "target": "#leave" })).assert_has("heading \"left\"");
}

#[test]
fn a_transition_as_long_as_the_settle_time_is_seen_to_its_end() {
    let (world, site) = (World::new(), site());
    let agent = world.agent(&["--isolated", "--timeout-settle", "300"]);
    for effect in ["transition", "hover"] {
        agent.open(&site.url("/effects"));
        agent.call("browser_click", json!({ "target": format!("#{effect}") })).assert_has(&format!("done {effect}"));
    }
}

#[test]
fn observers_catch_up_with_a_change_in_a_shadow_tree() {
    let (world, site) = (World::new(), site());
    let agent = world.agent(PATIENT);
    agent.open(&site.url("/effects?shadow"));
    agent.call("browser_click", json!({ "target": "#shadow" })).assert_has("done shadow");
}

#[test]
fn what_moves_under_the_pointer_shows_as_hovered() {
    let (world, site) = (World::new(), site());
    let agent = world.agent(PATIENT);
    agent.open(&site.url("/rows"));
    for row in 1..6 {
        agent.call("browser_click", json!({ "target": "button >> nth=0" })).assert_has(&format!("Row {row} hovered"));
    }
}

#[test]
fn clocks_and_polls_that_were_running_hold_nothing_up() {
    let (world, site) = (World::new(), site());
    let agent = world.agent(PATIENT);
    agent.open(&site.url("/effects?busy"));
    for effect in ["timer", "fetch", "hash"] {
        agent.call("browser_click", json!({ "target": format!("#{effect}") })).assert_has(&format!("done {effect}"));
    }
}

#[test]
fn the_page_cannot_tell_that_its_built_ins_are_watched() {
    let (world, site) = (World::new(), site());
    let agent = world.agent(&["--isolated"]);
    agent.open(&site.url("/effects"));
    let probe = "async () => [setTimeout.name, /native code/.test(fetch), new WebSocket('ws://' + location.host).constructor === WebSocket,
        await new Promise(done => setTimeout((a, b) => done(a + b), 0, 1, 2))]";
    assert_eq!(agent.evaluate(probe), json!(["setTimeout", true, true, 3]));
    agent.evaluate("() => { setTimeout(fail) }");
    assert!(!agent.call("browser_console_messages", json!({})).assert_has("Error: late").text.contains("forge-mcp:"));
}

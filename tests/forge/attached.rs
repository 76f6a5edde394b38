//! `--cdp-endpoint`: working in a browser that somebody else started.

use parking_lot::Mutex;
use serde_json::json;
use tiny_http::Response;

use crate::support::{Site, Theirs, World, everywhere, until};

#[test]
fn their_tab_is_borrowed_found_again_after_a_break_and_left_open() {
    let world = World::new();
    let site = Site::new();
    let theirs = Theirs::start(&world, &site.url("/titled?theirs"));
    let flags = ["--cdp-endpoint", &theirs.endpoint, "--role", "lead"];
    let first = world.agent(&flags);
    let second = world.agent(&flags);
    first.call("browser_wait_for", json!({ "text": "theirs" })).assert_has("heading \"theirs\"");
    first.evaluate("window.mark = 'same document'");
    second.open(&site.url("/titled?second"));

    theirs.cut_connections();
    until("the break to show", || world.hosts().is_empty().then_some(()));
    let tabs = second.call("browser_tabs", json!({ "action": "list" }));
    assert!(!tabs.assert_has("[second]").assert_has("connection to the browser broke").text.contains("theirs"));
    assert_eq!(first.evaluate("mark"), "same document");

    first.call("browser_end_host", json!({}));
    assert_eq!(first.evaluate("mark"), "same document");
}

#[test]
fn an_isolated_session_there_has_a_context_of_its_own() {
    let world = World::new();
    let site = Site::new();
    let theirs = Theirs::start(&world, &site.url("/login?ada"));
    let agent = world.agent(&["--cdp-endpoint", &theirs.endpoint, "--isolated"]);
    until("their login", || site.visits("/me").pop());
    assert_eq!(site.who_is(&agent, "default"), everywhere(""));
}

#[test]
fn headers_are_sent_and_a_failure_names_the_address_without_its_key() {
    let (release, held) = std::sync::mpsc::channel::<()>();
    let held = Mutex::new(held);
    let site = Site::with(move |visit| {
        visit.path.starts_with("/slow").then(|| Response::from_string(format!("{:?}", held.lock().recv())))
    });
    let world = World::new();
    let agent = world.agent(&["--cdp-endpoint", &site.url("/?key=hunter2"), "--cdp-header", "X-Team: shop"]);
    let refusal = agent.refused("browser_snapshot", json!({}));
    assert!(refusal.contains(&site.url("")) && refusal.contains("404") && !refusal.contains("hunter2"), "{refusal}");
    assert_eq!(site.visits("/json/version/")[0].header("x-team"), "shop");
    let impatient = world.agent(&["--cdp-endpoint", &site.url("/slow"), "--cdp-timeout", "200"]);
    assert!(impatient.refused("browser_snapshot", json!({})).to_lowercase().contains("timeout"));
    drop(release);
}

#[test]
fn attaching_leaves_the_media_that_another_client_emulates() {
    let world = World::new();
    let other_world = World::new();
    let site = Site::new();
    let theirs = Theirs::start(&world, &site.url("/titled?theirs"));
    let owner = world.agent(&["--cdp-endpoint", &theirs.endpoint]);
    owner.call("browser_wait_for", json!({ "text": "theirs" }));
    owner.call("browser_emulate_media", json!({ "colorScheme": "dark" }));
    let guest = other_world.agent(&["--cdp-endpoint", &theirs.endpoint]);
    assert_eq!(guest.evaluate("matchMedia('(prefers-color-scheme: dark)').matches"), true);
}

//! Input arrives where it was aimed, and once.

use serde_json::json;

use crate::support::{Site, World, until};

#[test]
fn clicks_and_text_arrive_in_nested_scaled_and_scrolled_frames() {
    let world = World::shared();
    let site = Site::new();
    let desktop = (&[][..], &["", "p", "s", "z", "pp", "szp"][..]);
    let phone = (&["--device", "Pixel 7"][..], &["", "p", "s"][..]);
    for (device, layouts) in [desktop, phone] {
        let agent = world.agent(&[&["--isolated", "--timeout-action", "30000"], device].concat());
        for frames in layouts {
            let page = agent.open(&site.url(&format!("/till?{frames}")));
            agent.call("browser_click", json!({ "target": page.reference("Paid 0") })).assert_has("button \"Paid 1\"");
            agent.call("browser_type", json!({ "target": page.reference("textbox"), "text": "typed" }));
            agent.call("browser_snapshot", json!({})).assert_has(": typed");
        }
    }
}

#[test]
fn a_click_that_the_page_hides_from_us_is_neither_refused_nor_repeated() {
    let world = World::shared();
    let site = Site::new();
    let agent = world.agent(&["--isolated"]);
    agent.open(&site.url("/hiding"));
    agent.call("browser_click", json!({ "target": "#stopped" })).assert_has("Stopped 1");
    agent.call("browser_click", json!({ "target": "audio" }));
    agent.call("browser_click", json!({ "target": "#host" }));
    until("the click in the hidden frame", || site.visits("/clicked").pop());
    assert_eq!(site.visits("/clicked").len(), 1);
}

#[test]
fn a_dialog_in_a_popup_is_shown_and_answered_in_the_opener_that_it_stops() {
    let world = World::shared();
    let site = Site::new();
    let agent = world.agent(&["--isolated"]);
    agent.open(&site.url("/opener"));
    agent.call("browser_click", json!({ "target": "#blank" })).assert_has("\"confirm\" dialog with message \"Sure?\"");
    agent.refused("browser_snapshot", json!({}));
    agent.call("browser_handle_dialog", json!({ "accept": true }));
    agent.call("browser_wait_for", json!({ "text": "true" }));

    agent.call("browser_click", json!({ "target": "#loaded" }));
    until("the alert", || agent.begin("browser_snapshot", json!({})).answer().text.contains("Welcome").then_some(()));
    agent.call("browser_tabs", json!({ "action": "select", "index": 2 }));
    agent.call("browser_handle_dialog", json!({ "accept": true }));
    agent.call("browser_tabs", json!({ "action": "select", "index": 0 }));
    agent.call("browser_snapshot", json!({})).assert_has("heading \"Opener\"");
}

#[test]
fn a_move_within_the_document_lets_a_busy_script_finish() {
    let world = World::shared();
    let site = Site::new();
    let agent = world.agent(&["--isolated", "--timeout-settle", "0"]);
    agent.open(&site.url("/saving"));
    let moves =
        [("browser_navigate", json!({ "url": site.url("/saving#next") })), ("browser_navigate_back", json!({}))];
    for (count, (tool, arguments)) in (1..).zip(moves) {
        agent.evaluate("() => { setTimeout(work, 300) }");
        until("the work to start", || (site.visits("/started").len() == count).then_some(()));
        agent.call(tool, arguments).assert_has(&format!("saved {count}"));
    }
}

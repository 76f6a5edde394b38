//! The dashboard, hand-offs and annotation, with a second browser as the person.

mod access;
mod person;

use std::fs;

use serde_json::{Value, json};

use self::person::Person;
use crate::{
    support::{Agent, Pending, Site, World, everywhere, until},
    video::colours,
};

fn page_id(agent: &Agent) -> String {
    let tabs = agent.call("browser_tabs", json!({ "action": "list" }));
    tabs.section("Page ids").lines().next().unwrap().trim_start_matches("- 0: ").to_owned()
}

fn hand_off(agent: &Agent, reason: &str) -> Pending {
    agent.begin("browser_hand_off", json!({ "reason": reason, "tab": page_id(agent) }))
}

/// The hand-off with this reason, once it is listed.
fn listed(world: &World, reason: &str) -> Value {
    until("the hand-off to be listed", || {
        let waiting: Vec<Value> = serde_json::from_str(&world.output(&["handoff", "list", "--json"])).unwrap();
        waiting.into_iter().find(|hand_off| hand_off["reason"] == reason)
    })
}

fn link_of(world: &World, reason: &str) -> String {
    listed(world, reason)["link"].as_str().unwrap().to_owned()
}

fn whole_dashboard(world: &World) -> String {
    world.output(&["dashboard"]).trim().to_owned()
}

#[test]
fn a_person_signs_in_through_the_live_view_and_the_agent_goes_on_signed_in() {
    let world = World::new();
    let site = Site::new();
    let agent = world.agent(&["--isolated"]);
    agent.open(&site.url("/gate"));
    let waiting = hand_off(&agent, "Sign in");
    listed(&world, "Sign in");
    let queued = agent.begin("browser_evaluate", json!({ "function": "() => who" }));

    let person = Person::opening(&whole_dashboard(&world));
    person.clicks("role=link[name='Open: Sign in']");
    person.sees("#view", "yellow");
    person.clicks_in_view((0.25, 0.05));
    person.presses(&["x", "ControlOrMeta+a", "a", "d", "a", "x", "Backspace", "Tab"]);
    person.pastes("pässword 1");
    person.browser.call("browser_mouse_wheel", json!({ "deltaX": 0, "deltaY": 50 }));
    until("the page to scroll", || site.visits("/seen").into_iter().find(|visit| visit.query == "scrolled-50"));
    person.presses(&["Enter"]);
    person.reads("Your code?");
    person.presses(&["4", "2", "Enter"]);
    person.reads("/me");
    person.presses(&["F6", "Enter"]);
    person.reads("The agent has your answer.");

    assert!(!waiting.answer().assert_has("The person is done").is_error);
    assert_eq!(queued.answer().json(), everywhere("ada"), "the session's next call waited for the person");
}

#[test]
fn the_link_in_the_progress_message_follows_a_login_popup_of_a_standalone_server() {
    let world = World::new();
    let site = Site::new();
    let agent = world.agent(&["--isolated", "--standalone"]);
    agent.open(&site.url("/gate"));
    let waiting = hand_off(&agent, "Sign in");
    let link = until("a progress message with a link", || {
        let messages = agent.unasked();
        let mut words = messages.iter().filter_map(|it| it["params"]["message"].as_str()).flat_map(|it| it.split(' '));
        words.find(|word| word.starts_with("http://")).map(str::to_owned)
    });
    assert!(world.output(&["handoff", "list"]).contains(&link));

    let person = Person::opening(&link);
    person.sees("#view", "yellow");
    person.clicks_in_view((0.25, 0.35));
    person.sees("#view", "blue");
    person.clicks_in_view((0.5, 0.5));
    person.reads("/me");
    person.sees("#view", "white");
    person.clicks("#done");
    assert!(!waiting.answer().is_error);
    assert_eq!(agent.evaluate("() => who"), everywhere("grace"));
}

#[test]
fn clicks_land_where_the_person_aims_on_a_page_that_a_phone_zooms_out() {
    let world = World::new();
    let site = Site::new();
    let agent = world.agent(&["--isolated", "--mobile"]);
    agent.open(&site.url("/gate"));
    let waiting = hand_off(&agent, "Choose the password field");
    let person = Person::opening(&link_of(&world, "Choose the password field"));
    person.sees("#view", "yellow");
    person.clicks_in_view((0.25, 0.15));
    person.presses(&["a", "Tab", "Tab", "Enter"]);
    person.sees("#view", "blue");
    person.clicks("#done");
    assert!(!waiting.answer().is_error);
    assert_eq!(agent.evaluate("() => password.value"), "a");
}

#[test]
fn a_hand_off_outlasts_a_closed_dashboard_and_takes_one_answer() {
    let world = World::new();
    let site = Site::new();
    let agent = world.agent(&["--isolated"]);
    agent.open(&site.url("/gate"));
    let waiting = hand_off(&agent, "First");
    let first = listed(&world, "First");
    let link = link_of(&world, "First");
    let person = Person::opening(&link);
    person.sees("#view", "yellow");
    person.browser.call("browser_close", json!({}));
    person.browser.open(&link);
    person.browser.call("browser_type", json!({ "target": "#words", "text": "Use the \"test\" account" }));
    person.clicks("#send-words");
    assert!(waiting.answer().assert_has(r#""Use the \"test\" account""#).is_error);

    let second_answer = world.run(&["handoff", "answer", first["id"].as_str().unwrap(), "done"]);
    assert!(!second_answer.status.success());
    assert!(String::from_utf8_lossy(&second_answer.stderr).contains("may have been answered"));
    person.browser.open(&link).assert_has("This link opens nothing");

    let waiting = hand_off(&agent, "Second");
    person.browser.open(&link_of(&world, "Second"));
    person.clicks("#not-now");
    assert!(waiting.answer().assert_has("not now").is_error);

    let waiting = hand_off(&agent, "Third");
    person.browser.open(&link_of(&world, "Third"));
    person.reads("Third");
    world.output(&["handoff", "answer", listed(&world, "Third")["id"].as_str().unwrap(), "done"]);
    person.reads("This hand-off is no longer waiting");
    assert!(!waiting.answer().is_error);
}

#[test]
fn the_dashboard_shows_sessions_as_text_and_shares_a_screencast_with_a_recording() {
    let world = World::new();
    let site = Site::new();
    let person = Person::opening(&whole_dashboard(&world));
    person.reads("No sessions yet");
    let painter = world.agent(&["--isolated", "--slot", "painter", "--caps", "devtools"]);
    painter.open(&site.url("/paint?red"));
    person.sees(".tabs canvas", "red");
    painter.call("browser_start_video", json!({ "filename": "clip.webm" }));
    person.reads("recording");
    painter.call("browser_click", json!({ "target": "button" }));
    person.sees(".tabs canvas", "blue");
    painter.call("browser_stop_video", json!({}));
    assert_eq!(colours(&world.workspace.join("clip.webm"), (0.5, 0.5)).last(), Some(&"blue"));
    for _ in 0..25 {
        painter.evaluate("() => paint('lime') && 'an argument'");
    }
    painter.refused("browser_hover", json!({ "target": "e99" }));
    person.sees(".tabs canvas", "green");
    let shown = person.reads("browser_hover\terror");
    assert_eq!(shown.matches("browser_").count(), 20, "{shown}");
    assert!(!shown.contains("an argument") && shown.contains("painter") && shown.contains("1 of "), "{shown}");
    assert!(shown.contains(&format!("pid {}", world.hosts()[0])), "{shown}");

    painter.open(&site.url("/gate"));
    let _waiting = hand_off(&painter, "<b>Look</b>");
    person.reads("<b>Look</b>");
    person.reads("Gate <img src=x>");
    assert_eq!(person.browser.evaluate("() => document.querySelectorAll('main :is(b, img)').length"), 0);

    world.output(&["stop"]);
    person.reads("There is no connection to forge-mcp");
}

#[test]
fn annotations_come_back_with_a_picture_and_a_snapshot() {
    let world = World::new();
    let site = Site::new();
    let agent = world.agent(&["--isolated", "--slot", "designer", "--caps", "devtools"]);
    agent.open(&site.url("/paint?blue"));
    let waiting = agent.begin("browser_annotate", json!({}));
    let person = Person::opening(&link_of(&world, "Mark up this page"));
    person.sees("#view", "blue");
    let from = person.point((0.5, 0.5));
    let to = person.point((0.75, 0.75));
    let drag = json!({ "startX": from["x"], "startY": from["y"], "endX": to["x"], "endY": to["y"] });
    person.browser.call("browser_mouse_drag_xy", drag);
    person.presses(&["h", "m"]);
    person.clicks("#add-note");
    person.presses(&["ArrowRight", "Shift+ArrowDown", "Enter", "o", "k"]);
    person.browser.call("browser_type", json!({ "target": "#words", "text": "Too blue" }));
    person.clicks("#done");

    let answer = waiting.answer();
    let lines: Vec<_> = answer.section("Result").lines().collect();
    assert_eq!(lines[..2], ["Too blue", &format!("designer / Paint @ {} (1280x720)", site.url("/paint?blue"))]);
    assert_eq!(lines[2], "  { x: 640, y: 360, width: 320, height: 180 }: hm");
    assert_eq!(lines[3], "  { x: 70, y: 60, width: 200, height: 110 }: ok");
    let file =
        |line: &str, title: &str| world.workspace.join(line.strip_prefix(title).unwrap().trim_matches(['(', ')']));
    assert_eq!(colours(&file(lines[4], "- [Annotation image]"), (0.6, 0.502)), ["red"]);
    assert!(fs::read_to_string(file(lines[5], "- [Annotation snapshot]")).unwrap().contains("button \"Paint\""));

    let waiting = agent.begin("browser_annotate", json!({}));
    world.output(&["handoff", "answer", listed(&world, "Mark up this page")["id"].as_str().unwrap(), "not-now"]);
    assert_eq!(waiting.answer().section("Result"), "No annotations were submitted.");
}

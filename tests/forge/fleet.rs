//! Many agents on one fleet.

use serde_json::json;

use crate::support::{Site, World, everywhere, is_running, until};

#[test]
fn agents_on_a_profile_share_its_login_but_not_their_tabs() {
    let world = World::new();
    let site = Site::new();
    let first = world.agent(&[]);
    let second = world.agent(&[]);
    site.sign_in(&first, "default", "ada");
    let mut expected = everywhere("ada");
    expected["session"] = "".into();
    assert_eq!(site.who_is(&second, "default"), expected);
    second.open(&site.url("/titled?second"));
    assert!(!first.call("browser_tabs", json!({ "action": "list" })).text.contains("second"));
    assert_eq!(world.hosts().len(), 1);
}

#[test]
fn profiles_and_isolated_agents_see_nothing_of_each_other() {
    let world = World::new();
    let site = Site::new();
    let flags: [&[&str]; 3] = [&["--profile", "a"], &["--isolated"], &["--isolated"]];
    let agents = flags.map(|flags| world.agent(flags));
    for (number, agent) in agents.iter().enumerate() {
        assert_eq!(site.who_is(agent, "default"), everywhere(""));
        site.sign_in(agent, "default", &format!("user{number}"));
    }
    for (number, agent) in agents.iter().enumerate() {
        assert_eq!(site.who_is(agent, "default"), everywhere(&format!("user{number}")));
    }
    assert_eq!(world.hosts().len(), 2, "isolated agents share one browser");
}

#[test]
fn nothing_starts_before_the_first_browser_call() {
    let world = World::new();
    let tools = world.agent(&[]).request("tools/list", json!({})).response();
    assert_eq!(tools["result"]["tools"].as_array().unwrap().len(), 27);
    assert_eq!(world.status()["running"], false);
}

#[test]
fn two_sessions_on_one_profile_take_screenshots_at_once() {
    let world = World::new();
    let site = Site::new();
    let agents = ["red", "blue"].map(|name| (world.agent(&["--timeout-action", "30000"]), name));
    for (agent, name) in &agents {
        agent.open(&site.url(&format!("/titled?{name}")));
    }
    let take = || {
        agents
            .each_ref()
            .map(|(agent, _)| agent.begin("browser_take_screenshot", json!({})))
            .map(|shot| shot.answer().blocks[1]["data"].clone())
    };
    let first = take();
    assert!(first[0].is_string() && first[0] != first[1]);
    assert_eq!(take(), first);
}

#[test]
fn popups_on_a_shared_profile_belong_to_their_opener() {
    let world = World::new();
    let site = Site::new();
    let opener = world.agent(&["--timeout-settle", "10000"]);
    let other = world.agent(&[]);
    other.open(&site.url("/titled?other"));
    opener.open(&site.url("/links"));
    opener.call("browser_click", json!({ "target": "text=Popup" })).assert_has("- 1: [popup]");
    opener
        .call("browser_click", json!({ "target": "text=Plain", "modifiers": ["Control"] }))
        .assert_has("- 2: [plain]");
    assert_eq!(other.call("browser_tabs", json!({ "action": "list" })).section("Result").lines().count(), 1);
}

#[test]
fn calls_of_one_session_run_in_the_order_sent() {
    let world = World::shared();
    let agent = world.agent(&["--isolated"]);
    let push = |number| json!({ "function": format!("() => (window.seen ??= []).push({number})") });
    let calls: Vec<_> = (0..20).map(|number| agent.begin("browser_evaluate", push(number))).collect();
    calls.into_iter().for_each(|call| assert!(!call.answer().is_error));
    assert_eq!(agent.evaluate("seen"), json!(Vec::from_iter(0..20)));
}

#[test]
fn a_generated_slot_ends_with_its_process_and_a_named_one_is_rejoined() {
    let world = World::new();
    let site = Site::new();
    world.agent(&["--slot", "scout"]).open(&site.url("/titled?kept"));
    world.agent(&[]).open(&site.url("/titled?dropped"));
    until("the generated slot to end", || (world.status()["sessions"].as_array().unwrap().len() == 1).then_some(()));
    assert_eq!(world.agent(&["--slot", "scout"]).evaluate("document.title"), "kept");
}

#[test]
fn close_ends_the_current_tab_and_with_the_last_an_isolated_login() {
    let world = World::shared();
    let site = Site::new();
    let agent = world.agent(&["--isolated"]);
    site.sign_in(&agent, "default", "ada");
    agent.call("browser_tabs", json!({ "action": "new", "url": site.url("/titled?dropped") }));
    agent.call("browser_close", json!({}));
    assert_eq!(agent.evaluate("who"), everywhere("ada"));
    agent.call("browser_close", json!({})).assert_has("No open tabs");
    assert_eq!(site.who_is(&agent, "default"), everywhere(""));
}

#[test]
fn only_a_lead_ends_the_host_and_everyone_is_told() {
    let world = World::new();
    let site = Site::new();
    let lead = world.agent(&["--role", "lead", "--slot", "boss"]);
    let worker = world.agent(&["--slot", "scout"]);
    site.sign_in(&worker, "default", "ada");
    let refusal = worker.refused("browser_end_host", json!({}));
    assert!(refusal.contains("\"scout\" is a worker") && refusal.contains("Ask your lead"), "{refusal}");
    let host = world.hosts().remove(0);
    lead.call("browser_end_host", json!({})).assert_has("slot \"scout\"");
    assert!(!is_running(&host));
    worker
        .call("browser_snapshot", json!({}))
        .assert_has("heading \"Account\"")
        .assert_has("The lead \"boss\" ended the browser");
    assert_eq!(worker.evaluate("who"), everywhere("ada"));
}

#[test]
fn an_idle_session_is_put_away_and_its_host_stops() {
    let world = World::new();
    let site = Site::new();
    let agent = world.agent(&["--idle-timeout", "1500"]);
    site.sign_in(&agent, "default", "ada");
    until("the host to stop", || world.hosts().is_empty().then_some(()));
    agent.call("browser_snapshot", json!({})).assert_has("heading \"Account\"").assert_has("while it was idle");
    assert_eq!(site.who_is(&agent, "default"), everywhere("ada"));
}

#[test]
fn a_spare_context_has_nothing_of_the_agent_before_and_all_the_settings_of_the_next() {
    let world = World::new();
    let site = Site::new();
    // An init script runs in a spare's blank tab too, which shows that it is there.
    let beacon = format!("if (location.href === 'about:blank') new Image().src = '{}'", site.url("/blank"));
    let script = world.write("beacon.js", beacon);
    let flags = ["--isolated", "--init-script", script.to_str().unwrap()];
    let first = world.agent(&flags);
    // A navigation could cancel the first tab's own request.
    first.evaluate("1");
    until("the first tab", || (!site.visits("/blank").is_empty()).then_some(()));
    site.sign_in(&first, "default", "ada");
    until("the spare", || (site.visits("/blank").len() == 2).then_some(()));
    assert_eq!(world.status()["sessions"].as_array().unwrap().len(), 1);

    let second = world.agent(&[&flags[..], &["--blocked-origins", &site.other("")]].concat());
    assert!(second.refused("browser_navigate", json!({ "url": site.other("/me") })).contains("ERR_BLOCKED_BY_CLIENT"));
    assert_eq!(site.who_is(&second, "default"), everywhere(""));
    until("the next spare", || (site.visits("/blank").len() == 3).then_some(()));
    let third = world.agent(&[&flags[..], &["--viewport-size", "500x400"]].concat());
    assert_eq!(third.evaluate("innerWidth"), 500);
}

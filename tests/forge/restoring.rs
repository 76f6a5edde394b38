//! A restored session never writes wrong data: lost input is not sent, and a logout is not undone.

use std::fs;

use serde_json::json;
use tiny_http::{Header, Response};

use crate::{
    healing::{kill_browser, kill_renderers},
    playwright::{node_process, wait_for_exit},
    support::{Agent, SESSIONS, Site, World, everywhere, is_running, kill, until},
};

type Loss = fn(&World, &Agent);

fn crash_browser(world: &World, _: &Agent) {
    kill_browser(world);
}

fn crash_renderers(world: &World, _: &Agent) {
    kill_renderers(world);
    world.until_recovering();
}

fn crash_daemon(world: &World, _: &Agent) {
    let hosts = world.hosts();
    kill(&world.status()["pid"]);
    until("the browsers to follow", || (!hosts.iter().any(is_running)).then_some(()));
}

fn crash_child(world: &World, _: &Agent) {
    let child = node_process(world);
    kill(&child);
    wait_for_exit(&child);
    world.until_recovering();
}

fn lose_desk(_: &World, agent: &Agent) {
    agent.create("other", "isolated");
    agent.call("browser_snapshot", json!({ "sessionId": "other" }));
}

fn restart(_: &World, agent: &Agent) {
    agent.call("restart_session", json!({ "sessionId": "default" }));
}

fn assert_lost_input_is_not_sent(engine: &str, lose: Loss) {
    let world = World::new();
    let site = Site::new();
    world.configure("desks = 1");
    let agent = world.agent(&[SESSIONS, &["--engine", engine]].concat());
    let typing = json!({ "target": "input", "text": "12.50" });
    let saving = json!({ "target": "button" });
    agent.open(&site.url("/price"));
    agent.call("browser_type", typing.clone());
    lose(&world, &agent);

    let refusal = agent.refused("browser_click", saving.clone());
    assert!(refusal.contains("was not carried out") && refusal.contains("button \"Save\""), "{refusal}");
    agent.call("browser_type", typing);
    agent.call("browser_click", saving).assert_has("heading \"saved\"");
    assert_eq!(site.visits("/titled").iter().map(|visit| &visit.body).collect::<Vec<_>>(), ["price=12.50"]);
}

#[test]
fn a_form_that_lost_its_input_is_not_sent() {
    for lose in [crash_browser, crash_renderers, crash_daemon, lose_desk, restart] {
        assert_lost_input_is_not_sent("native", lose);
    }
}

#[test]
fn a_form_that_lost_its_input_is_not_sent_by_a_child() {
    for lose in [crash_child, lose_desk] {
        assert_lost_input_is_not_sent("playwright", lose);
    }
}

#[test]
fn lost_input_is_remembered_through_a_look_a_second_loss_and_another_tab() {
    let world = World::new();
    let site = Site::new();
    let agent = world.agent(&["--isolated"]);
    agent.open(&site.url("/price"));
    agent.call("browser_type", json!({ "target": "input", "text": "12.50" }));
    agent.call("browser_tabs", json!({ "action": "new", "url": site.url("/me") }));
    kill_browser(&world);
    agent.call("browser_snapshot", json!({}));
    kill_browser(&world);
    agent.call("browser_click", json!({ "target": "button" }));
    assert_eq!(site.visits("/pay").len(), 1, "a tab that had no input is not held up");
    agent.call("browser_tabs", json!({ "action": "select", "index": 0 }));
    assert!(agent.refused("browser_press_key", json!({ "key": "Enter" })).contains("was not carried out"));
}

#[test]
fn a_logout_survives_a_crash() {
    let site = Site::with(|visit| {
        let header = match visit.path.as_str() {
            "/remember" => "Set-Cookie: sid=ada; Max-Age=86400; HttpOnly; Path=/",
            "/expire" => "Set-Cookie: sid=; Max-Age=0; Path=/",
            "/clear" => "Clear-Site-Data: \"cookies\", \"storage\"",
            _ => return None,
        };
        Some(Response::from_string("done").with_header(header.parse::<Header>().unwrap()))
    });
    let mut without_cookie = everywhere("ada");
    without_cookie["cookie"] = "".into();
    for (mode, logout, left) in [
        ("persistent", "/expire", &without_cookie),
        ("persistent", "/clear", &everywhere("")),
        ("isolated", "/expire", &without_cookie),
        ("isolated", "/clear", &everywhere("")),
    ] {
        let world = World::new();
        let agent = world.agent(SESSIONS);
        let open = |path| agent.call("browser_navigate", json!({ "url": site.url(path), "sessionId": "shop" }));
        agent.create("shop", mode);
        site.sign_in(&agent, "shop", "ada");
        open("/remember");
        // A clean stop puts the login into the profile's own files.
        world.output(&["stop"]);
        assert_eq!(site.who_is(&agent, "shop"), everywhere("ada"));
        open(logout);
        crash_daemon(&world, &agent);
        assert_eq!(&site.who_is(&agent, "shop"), left, "{mode} {logout}");
    }
}

#[test]
fn storage_that_a_request_or_a_redirect_clears_has_left_the_state_file_by_the_answer() {
    let site = Site::with(|visit| {
        let header = |text: &str| text.parse::<Header>().unwrap();
        let response = Response::from_string("done").with_header(header("Clear-Site-Data: \"storage\""));
        match visit.path.as_str() {
            "/clear" => Some(response),
            "/leave" => Some(response.with_status_code(302).with_header(header("Location: /titled?Goodbye"))),
            _ => None,
        }
    });
    let world = World::new();
    let agent = world.agent(SESSIONS);
    agent.create("shop", "isolated");
    for logout in ["fetch('/clear')", "fetch('/leave')", "location = '/leave'"] {
        site.sign_in(&agent, "shop", "ada");
        let file = agent.call("save_session", json!({ "sessionId": "shop" })).json()["stateFile"].clone();
        let state = || std::fs::read_to_string(file.as_str().unwrap()).unwrap();
        assert!(state().contains("indexedDB"));
        agent.call(
            "browser_evaluate",
            json!({ "function": format!("async () => {{ await ({logout}) }}"), "sessionId": "shop" }),
        );
        assert!(!state().contains("token"), "{logout}: {}", state());
    }
}

#[test]
fn ending_a_host_under_queued_calls_keeps_the_tabs() {
    let world = World::new();
    let (site, _release) = Site::holding(|visit| visit.path == "/pay");
    let busy = world.agent(&[]);
    let lead = world.agent(&["--role", "lead"]);
    busy.open(&site.url("/titled?kept"));
    let host = world.hosts().remove(0);
    let running = busy.begin("browser_evaluate", json!({ "function": "() => fetch('/pay')" }));
    let queued = busy.begin("browser_snapshot", json!({}));
    until("the queue", || {
        (site.visits("/pay").len() == 1 && world.status()["sessions"][0]["queuedCalls"] == 1).then_some(())
    });
    lead.call("browser_end_host", json!({}));
    running.answer().assert_has("outcome is unknown");
    queued.answer().assert_has("heading \"kept\"").assert_has("ended the browser");
    assert!(!world.hosts().contains(&host));
}

#[test]
fn a_slot_that_rejoins_is_held_to_its_new_origin_lists() {
    let world = World::new();
    let site = Site::new();
    world.agent(&["--slot", "scout"]).open(&site.url("/titled?kept"));
    let agent = world.agent(&["--slot", "scout", "--blocked-origins", &site.other("")]);
    assert_eq!(agent.evaluate("document.title"), "kept");
    assert!(agent.refused("browser_navigate", json!({ "url": site.other("/titled") })).contains("BLOCKED"));
}

#[test]
fn a_profile_forgets_the_origins_that_it_framed_and_that_stored_nothing() {
    let world = World::new();
    let site = Site::new();
    let framed = Site::new();
    let agent = world.agent(SESSIONS);
    site.sign_in(&agent, "default", "ada");
    let frame = format!("frame.src = '{}'", framed.url("/titled"));
    agent.evaluate(&format!(
        "() => new Promise(done => {{ const frame = document.createElement('iframe'); {frame}; frame.onload = () => done(1); document.body.append(frame) }})"
    ));
    agent.open(&site.other("/titled"));
    agent.call("fork_session", json!({ "sourceSessionId": "default", "name": "copy", "profileMode": "isolated" }));
    world.output(&["stop"]);
    let kept = fs::read_to_string(world.home.join("profiles/default/forge-state.json")).unwrap();
    assert!(kept.contains(&site.url("")) && !kept.contains(&framed.url("")), "{kept}");
}

#[test]
fn a_child_leaves_a_profiles_newer_file_alone() {
    let world = World::new();
    let newer = r#"{"forge": {"version": 99}}"#;
    let file = world.write(world.home.join("profiles/default/forge-state.json"), newer);
    let refusal = world.agent(&["--engine", "playwright"]).refused("browser_snapshot", json!({}));
    assert!(refusal.contains("newer forge-mcp"), "{refusal}");
    world.output(&["stop"]);
    assert_eq!(fs::read_to_string(file).unwrap(), newer);
}

#[test]
fn neither_engine_closes_a_shared_context() {
    for engine in ["native", "playwright"] {
        let world = World::new();
        let agent = world.agent(&["--engine", engine, "--isolated", "--shared-browser-context"]);
        agent.evaluate("() => { window.draft = 'kept' }");
        assert!(agent.refused("browser_close", json!({})).contains("shared between clients"));
        assert_eq!(agent.evaluate("window.draft"), "kept");
    }
}

#[test]
fn a_session_is_listed_with_its_page_whether_live_or_closed() {
    let world = World::new();
    let site = Site::new();
    let agent = world.agent(SESSIONS);
    agent.create("shop", "isolated");
    let page = || ["url", "title"].map(|key| agent.listed("shop")[key].clone());
    assert_eq!(page(), [json!(null), json!(null)]);
    agent.call("browser_navigate", json!({ "url": site.url("/titled?Basket"), "sessionId": "shop" }));
    let expected = [site.url("/titled?Basket"), "Basket".into()];
    assert_eq!(page(), expected);
    world.output(&["stop"]);
    assert_eq!(page(), expected);
    assert_eq!(agent.listed("shop")["status"], "closed");
}

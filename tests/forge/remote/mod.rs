//! Browsers on other machines: from a Selenium Grid, and from a list of CDP endpoints.

mod grid;

use std::fs;

use serde_json::{Value, json};
use tiny_http::Response;

use self::grid::{Grid, SESSION_TIMEOUT_SECONDS};
use crate::support::{Agent, SESSIONS, Site, Theirs, World, everywhere, kill, until};

/// How many WebDriver sessions have yet to be deleted.
fn tickets(world: &World) -> usize {
    fs::read_dir(world.home.join("sessions/grid")).unwrap().count()
}

/// One test, since a Grid takes long to start.
#[test]
fn a_session_on_a_grid_forks_to_another_node_heals_and_is_deleted() {
    let world = World::new();
    let site = Site::new();
    let mut grid = Grid::start(&world);
    let mut command = world.command(SESSIONS);
    command.env("SELENIUM_REMOTE_URL", &grid.url);
    let agent = Agent::start(command);

    agent.create("shop", "isolated");
    site.sign_in(&agent, "shop", "ada");
    let (first_node, _) = grid.sessions().remove(0);
    agent.call("fork_session", json!({ "sourceSessionId": "shop", "name": "fork", "profileMode": "isolated" }));
    assert_eq!(site.who_is(&agent, "fork"), everywhere("ada"));
    let before = grid.sessions();
    assert_ne!(before[0].0, before[1].0);
    assert_eq!(world.hosts(), [Value::Null, Value::Null], "no browser runs here");

    // The nodes would have timed out both sessions twice over.
    let idle = agent.call("browser_wait_for", json!({ "time": SESSION_TIMEOUT_SECONDS * 2 + 5, "sessionId": "fork" }));
    assert_eq!((idle.section("Notes"), grid.sessions()), ("", before));

    let paying = "() => fetch('/pay', { method: 'POST' }).then(() => new Promise(() => {}))";
    let interrupted = agent.begin("browser_evaluate", json!({ "function": paying, "sessionId": "shop" }));
    until("the payment", || site.visits("/pay").pop());
    grid.kill(&first_node);
    interrupted.answer().assert_has("outcome is unknown");
    agent
        .call("browser_snapshot", json!({ "sessionId": "shop" }))
        .assert_has("heading \"Account\"")
        .assert_has("is back");
    assert_eq!(site.who_is(&agent, "shop"), everywhere("ada"));
    assert_eq!((grid.sessions().len(), site.visits("/pay").len()), (2, 1));

    agent.call("close_session", json!({ "sessionId": "fork" }));
    let left = until("the fork's browser to go", || Some(grid.sessions()).filter(|left| left.len() == 1));
    kill(&world.status()["pid"]);
    assert_eq!(site.who_is(&agent, "shop"), everywhere("ada"));
    until("the dead daemon's browser to go", || (!grid.sessions().contains(&left[0])).then_some(()));
    world.output(&["stop"]);
    assert_eq!(tickets(&world), 0);
    until("the hub to hear of it", || grid.sessions().is_empty().then_some(()));
}

#[test]
fn a_grid_gets_capabilities_and_headers_and_what_a_dead_daemon_left_is_deleted() {
    let world = World::new();
    let theirs = Theirs::start(&world, "about:blank");
    let created = json!({ "value": { "sessionId": "s1", "capabilities": { "se:cdp": theirs.endpoint } } });
    let hub = Site::with(move |_| Some(Response::from_string(created.to_string())));
    world.configure(format!(
        "[remote]\ngrid = '{}'\nwhen = 'always'\nheaders = {{ X-Team = 'shop' }}",
        hub.url("/wd/hub/").replace("//", "//ada:p%40ss@")
    ));
    let mut command = world.command(&["--isolated"]);
    command.env("SELENIUM_REMOTE_HEADERS", r#"{"X-Run": "7"}"#);
    command.env("SELENIUM_REMOTE_CAPABILITIES", r#"{"se:name": "nightly"}"#);
    let agent = Agent::start(command);
    assert_eq!(agent.evaluate("1 + 1"), 2);
    let asked = hub.visits("/wd/hub/session").remove(0);
    assert_eq!(
        ["x-team", "x-run", "authorization"].map(|name| asked.header(name)),
        ["shop", "7", "Basic YWRhOnBAc3M="]
    );
    assert!(asked.body.contains(r#""se:name":"nightly""#) && asked.body.contains("--headless"), "{}", asked.body);

    kill(&world.status()["pid"]);
    world.output(&["session", "list"]);
    let deleted = until("the deletion", || hub.visits("/wd/hub/session/s1").pop());
    assert_eq!((deleted.method.as_str(), deleted.header("x-run")), ("DELETE", "7"));
    until("its ticket to go", || (tickets(&world) == 0).then_some(()));
}

#[test]
fn sessions_beyond_the_local_desks_go_to_endpoints_and_heal_onto_the_next() {
    let world = World::new();
    let site = Site::new();
    let [first, second] = [(); 2].map(|()| Theirs::start(&world, "about:blank"));
    world.configure(format!(
        "desks = 1\n[remote]\nendpoints = ['{}', {{ url = '{}' }}]",
        first.endpoint, second.endpoint
    ));
    let agent = world.agent(SESSIONS);
    for name in ["ada", "bob"] {
        agent.create(name, "isolated");
        site.sign_in(&agent, name, name);
    }
    let ada = agent.listed("ada");
    let bob = agent.listed("bob");
    assert_eq!(
        (&ada["status"], &ada["remote"], &bob["remote"]),
        (&json!("ready"), &Value::Null, &json!(first.endpoint))
    );

    agent.call("save_session", json!({ "sessionId": "bob" }));
    drop(first);
    assert_eq!(site.who_is(&agent, "bob"), everywhere("bob"));
    assert_eq!(agent.listed("bob")["remote"], second.endpoint);

    drop(second);
    agent
        .call("browser_snapshot", json!({ "sessionId": "bob" }))
        .assert_has("takes a local desk")
        .assert_has("Account");
    assert_eq!(agent.listed("ada")["status"], "closed");
}

#[test]
fn an_upload_crosses_to_a_remote_browser_and_a_download_is_refused_by_name() {
    let world = World::new();
    let site = Site::new();
    let theirs = Theirs::start(&world, "about:blank");
    world.configure(format!("[remote]\nwhen = 'always'\nendpoints = ['{}']", theirs.endpoint));
    let agent = world.agent(&["--isolated", "--timeout-settle", "20000"]);
    agent.open(&site.url("/relayed"));
    agent.evaluate("() => { file.onchange = () => window.chosen = file.files[0] }");
    agent.call("browser_click", json!({ "target": "#file" }));
    let large = world.write("large.bin", vec![0; 51 << 20]);
    assert!(
        agent.refused("browser_file_upload", json!({ "paths": [large] })).contains("50 MiB can be sent to a remote")
    );
    agent.call("browser_file_upload", json!({ "paths": [world.write("note.txt", "hello")] }));
    let chosen = agent.evaluate("async () => [chosen.name, chosen.type, await chosen.text()]");
    assert_eq!(chosen, json!(["note.txt", "text/plain", "hello"]));
    agent
        .call("browser_click", json!({ "target": "#save" }))
        .assert_has("downloads do not cross from a remote browser");
}

#[test]
fn a_grid_that_refuses_is_quoted_and_a_wrong_setting_stops_start_up() {
    let world = World::new();
    let said = json!({ "value": { "error": "session not created", "message": "No nodes support it\nBuild info" } });
    let hub = Site::with(move |_| Some(Response::from_string(said.to_string()).with_status_code(500)));
    world.configure(format!("[remote]\nwhen = 'always'\ngrid = '{}'", hub.url("/hunter2")));
    let refusal = world.agent(&["--isolated"]).refused("browser_snapshot", json!({}));
    assert!(
        refusal.contains(": No nodes support it\nThe Grid gave no browser (HTTP 500)") && !refusal.contains("hunter2"),
        "{refusal}"
    );

    for (setting, cause) in [
        ("grid = 'hub:4444'", "remote.grid: it is not a URL"),
        ("endpoints = ['wss://a.example', 'b']", "remote.endpoints[1]"),
        ("grid = 'http://a.example'\nendpoints = ['wss://a.example']", "not both"),
        ("when = 'often'", "expected `full` or `always`"),
        ("desks = 0", "remote.desks"),
    ] {
        world.configure(format!("[remote]\n{setting}"));
        let refusal = world.refusal(&[]);
        assert!(refusal.contains("config.toml") && refusal.contains(cause), "{refusal}");
    }
}

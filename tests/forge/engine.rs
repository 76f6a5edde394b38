//! Sessions that are handed to an `@playwright/mcp` child.

use std::{
    fs,
    io::{BufRead, BufReader},
    process::{Command, Stdio},
};

use serde_json::{Value, json};

use crate::{
    playwright::{node_process, wait_for_exit},
    support::{Agent, Site, World, everywhere, kill, until},
};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn on_child(world: &World, flags: &[&str]) -> Agent {
    world.agent(&[&["--engine", "playwright", "--families", "sessions,instances"], flags].concat())
}

/// Who the page in a session's current tab found its visitor to be.
#[track_caller]
fn who(agent: &Agent, session: &str) -> Value {
    agent.call("browser_evaluate", json!({ "function": "() => who", "sessionId": session })).json()
}

#[test]
fn a_child_that_dies_is_replaced_with_its_login_and_tabs() {
    let world = World::new();
    let site = Site::new();
    let agent = on_child(&world, &["--isolated"]);
    agent.open(&site.url("/titled?first"));
    agent.call("browser_tabs", json!({ "action": "new" }));
    site.sign_in(&agent, "default", "ada");
    assert_eq!((world.hosts().len(), &world.status()["sessions"][0]["engine"]), (0, &json!("playwright")));
    // Saving reads the state now, as a checkpoint does a moment after each call.
    agent.call("save_session", json!({ "sessionId": "default" }));

    let paying = "async () => { await fetch('/pay', { method: 'POST' }); await new Promise(() => {}) }";
    let interrupted = agent.begin("browser_evaluate", json!({ "function": paying }));
    until("the payment", || site.visits("/pay").pop());
    kill(&node_process(&world));
    interrupted.answer().assert_has("it was not repeated");
    let tabs = agent.call("browser_tabs", json!({ "action": "list" }));
    tabs.assert_has("?first").assert_has("1: (current) [Account]").assert_has("ended unexpectedly");
    assert_eq!((who(&agent, "default"), site.visits("/pay").len()), (everywhere("ada"), 1));

    agent.call("browser_close", json!({})).assert_has("?first");
    let child = node_process(&world);
    agent.call("browser_close", json!({})).assert_has("No open tabs");
    wait_for_exit(&child);
    assert_eq!(site.who_is(&agent, "default"), everywhere(""));
}

#[test]
fn named_sessions_fork_share_one_desk_and_outlive_the_daemon() {
    let world = World::new();
    let site = Site::new();
    world.write("../home/config.toml", "desks = 1");
    let agent = on_child(&world, &[]);
    agent.call("create_session", json!({ "name": "shop" }));
    site.sign_in(&agent, "shop", "ada");
    let first = node_process(&world);
    agent.call("fork_session", json!({ "sourceSessionId": "shop", "name": "copy", "profileMode": "isolated" }));
    assert_eq!(who(&agent, "copy"), everywhere("ada"));
    wait_for_exit(&first);

    site.sign_in(&agent, "copy", "grace");
    until("a checkpoint", || {
        let states = fs::read_dir(world.home.join("sessions")).ok()?.flatten().map(|entry| entry.path());
        let files = states.flat_map(|path| fs::read_dir(path).into_iter().flatten().flatten());
        let mut states = files.filter_map(|file| fs::read_to_string(file.path()).ok());
        states.find(|state| state.matches("grace").count() >= 4 && state.contains("/me"))
    });
    let second = node_process(&world);
    kill(&world.status()["pid"]);
    wait_for_exit(&second);
    // The engine is the session's, whatever its next caller was started with.
    let native = world.agent(&["--families", "sessions"]);
    assert_eq!([who(&native, "copy"), who(&native, "shop")], [everywhere("grace"), everywhere("ada")]);
    assert!(world.hosts().is_empty());
}

#[test]
fn a_profile_serves_both_engines_and_a_second_child_gets_a_copy() {
    let world = World::new();
    let site = Site::new();
    let lead = on_child(&world, &["--role", "lead"]);
    site.sign_in(&lead, "default", "ada");
    let mut expected = everywhere("ada");
    expected["session"] = "".into();
    let second = on_child(&world, &[]);
    second.open(&site.url("/me")).assert_has("with a copy of its login");
    assert_eq!(who(&second, "default"), expected);

    lead.call("browser_end_host", json!({})).assert_has("Sessions affected: 1");
    assert_eq!(who(&lead, "default"), everywhere("ada"));
    let native = world.agent(&[]);
    assert_eq!(site.who_is(&native, "default"), expected);
    lead.call("browser_snapshot", json!({})).assert_has("another needed its profile").assert_has("a copy of its login");
    assert_eq!(who(&lead, "default"), everywhere("ada"));
}

#[test]
fn a_native_login_forks_into_a_child_and_outlives_its_browser() {
    let world = World::new();
    let site = Site::new();
    let native = world.agent(&["--families", "sessions"]);
    let agent = on_child(&world, &[]);
    native.call("create_session", json!({ "name": "source", "profileMode": "isolated" }));
    site.sign_in(&native, "source", "ada");
    agent.call("fork_session", json!({ "sourceSessionId": "source", "name": "copy", "profileMode": "isolated" }));
    assert_eq!(who(&agent, "copy"), everywhere("ada"));

    // Reading the state leaves a dialog open.
    agent.call("browser_evaluate", json!({ "function": "() => alert('wait')", "sessionId": "copy" }));
    agent.call("save_session", json!({ "sessionId": "copy" }));
    agent.call("browser_handle_dialog", json!({ "accept": true, "sessionId": "copy" }));

    let child = node_process(&world);
    let browser = Command::new("pgrep").args(["-P", &child.to_string()]).output().unwrap();
    kill(&serde_json::from_slice(&browser.stdout).unwrap());
    wait_for_exit(&child);
    // The answer to a dialog counts as input.
    assert!(agent.refused("browser_evaluate", json!({ "function": "1", "sessionId": "copy" })).contains("loaded anew"));
    assert_eq!(who(&agent, "copy"), everywhere("ada"));
}

#[test]
fn an_instance_has_a_child_of_its_own_until_it_is_idle() {
    let world = World::new();
    let site = Site::new();
    let agent = on_child(&world, &["--idle-timeout", "500"]);
    agent.call("browser_instance_create", json!({ "instanceId": "extra" }));
    agent.call("browser_navigate", json!({ "url": site.url("/titled?extra"), "instanceId": "extra" }));
    let is_closed = || agent.call("browser_instance_list", json!({})).json()[1]["status"] == "closed";
    until("the instance to be put away", || is_closed().then_some(()));
    agent
        .call("browser_snapshot", json!({ "instanceId": "extra" }))
        .assert_has("?extra")
        .assert_has("while it was idle");
}

#[test]
fn keys_that_only_playwright_honours_imply_its_engine() {
    let world = World::new();
    let site = Site::new();
    let certificates = json!([{ "origin": "https://localhost:1", "noCertificate": true }]);
    let keys = [
        ("launchOptions", "artifactsDir", json!("a")),
        ("launchOptions", "downloadsPath", json!("d")),
        ("contextOptions", "clientCertificates", certificates),
        ("contextOptions", "recordVideo", json!({ "dir": "videos" })),
        ("contextOptions", "recordHar", json!({ "path": "all.har" })),
    ];
    for (section, key, value) in keys {
        world.write("config.json", json!({ "browser": { section: { key: value } } }).to_string());
        let refusal = world.refusal(&["--config", "config.json", "--engine", "native"]);
        assert!(refusal.contains(&format!("{section}.{key}")) && refusal.contains("--engine playwright"), "{refusal}");

        let agent = world.agent(&["--config", "config.json"]);
        agent.open(&site.url("/titled?recorded"));
        assert_eq!(world.status()["sessions"][0]["engine"], "playwright", "{key}");
        agent.call("browser_close", json!({})).assert_has("await page.close()");
    }
    assert!(world.refusal(&["--engine", "native", "--browser", "firefox"]).contains("--engine playwright"));
    assert!(fs::read_to_string(world.workspace.join("all.har")).unwrap().contains("/titled?recorded"));
    let videos = fs::read_dir(world.workspace.join("videos")).unwrap().map(|file| fs::read(file.unwrap().path()));
    let starts: Vec<Vec<u8>> = videos.map(|video| video.unwrap()[..4].to_vec()).collect();
    assert_eq!(starts, [b"\x1a\x45\xdf\xa3"], "one WebM file");
    let shown =
        world.output(&["call", "browser_navigate", &format!("url={}", site.url("/me")), "--engine", "playwright"]);
    assert!(shown.contains("heading \"Account\""), "{shown}");
}

#[test]
fn an_endpoint_implies_the_engine() {
    let world = World::new();
    let site = Site::new();
    let browser = browser_driver::find_browser(None, &forge_system::own_environment(), false).unwrap();
    let mut server = Command::new("node");
    server.arg(format!("{ROOT}/tests/forge/programs/browser-server.mjs")).arg(browser);
    let mut server = server.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let address = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let agent = world.agent(&["--endpoint", &address, "--families", "sessions"]);
    site.sign_in(&agent, "default", "ada");
    agent.call("restart_session", json!({ "sessionId": "default" }));
    assert_eq!(who(&agent, "default"), everywhere("ada"));
    assert_eq!(agent.evaluate("() => navigator.userAgent"), "served");
    assert!(server.wait().unwrap().success());
}

#[test]
fn another_child_can_be_named_and_its_tools_are_discovered() {
    let world = World::new();
    let with_child = |command: &str, arguments: Value| {
        let mut server = world.command(&["--browser", "firefox", "--isolated", "--families", "sessions"]);
        server.env("PSMCP_PLAYWRIGHT_MCP_COMMAND", command).env("PSMCP_PLAYWRIGHT_MCP_ARGS", arguments.to_string());
        Agent::start(server)
    };
    let agent = with_child("node", json!([format!("{ROOT}/tests/forge/programs/other-child.mjs"), "two words"]));
    assert_eq!(agent.call("browser_snapshot", json!({})).json()["browserName"], "firefox");
    assert!(agent.request("tools/list", json!({})).response().to_string().contains("browser_novelty"));
    let echo = agent.call("browser_novelty", json!({ "depth": 3 })).json();
    assert_eq!((&echo["arguments"], &echo["flag"]), (&json!({ "depth": 3 }), &json!("two words")));
    agent.call("restart_session", json!({ "sessionId": "default" })).assert_has("so neither is restored");

    assert!(
        with_child("no-such-program", json!([])).refused("browser_snapshot", json!({})).contains("no-such-program")
    );
    let failing = with_child("sh", json!(["-c", "echo out of order >&2"]));
    let refusals: Vec<String> = (0..6).map(|_| failing.refused("browser_snapshot", json!({}))).collect();
    assert!(refusals[0].contains("out of order") && refusals[5].contains("is broken"), "{refusals:?}");
}

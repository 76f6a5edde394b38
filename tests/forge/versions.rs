//! What newer versions of upstream add holds under every version, and what they change only under theirs.

use std::{fs, path::Path};

use serde_json::{Value, json};

use crate::support::{Agent, Site, World};

const ENGINES: [&str; 2] = ["native", "playwright"];

/// The options of each captured version.
fn captured_options() -> Vec<Value> {
    let files = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("specs")).unwrap().flatten();
    let options = files.filter(|file| file.file_name().to_string_lossy().starts_with("playwright-mcp-options-"));
    options.map(|file| serde_json::from_slice(&fs::read(file.path()).unwrap()).unwrap()).collect()
}

#[test]
fn every_captured_version_flag_and_key_is_known() {
    let world = World::new();
    let captures = captured_options();
    assert!(captures.len() >= 2);
    for capture in captures {
        let help = world.output(&["--upstream", capture["version"].as_str().unwrap(), "--help"]);
        for flag in capture["flags"].as_object().unwrap().keys() {
            assert!(help.split_whitespace().any(|word| word == flag), "{flag}");
        }
        // A logger is a function, which no file can hold.
        for key in capture["keys"].as_object().unwrap().keys().filter(|key| !key.ends_with(".logger")) {
            let file = key.rsplit('.').fold(Value::Null, |value, name| json!({ name: value }));
            world.write("config.json", file.to_string());
            let complaint = world.run(&["--config", "config.json"]).stderr;
            assert!(!String::from_utf8_lossy(&complaint).contains("unknown field"), "{key}");
        }
    }
    assert!(world.refusal(&["--upstream", "0.0.1"]).contains("0.0.86"));
}

#[test]
fn a_cookie_is_deleted_on_its_own_domain_only_on_both_engines() {
    for engine in ENGINES {
        let world = World::new();
        let site = Site::new();
        let agent = world.agent(&["--isolated", "--engine", engine, "--caps", "storage"]);
        agent.open(&site.url("/titled?shop"));
        for (domain, path) in [("a.test", "/"), ("a.test", "/api"), ("b.test", "/")] {
            agent.call("browser_cookie_set", json!({ "name": "id", "value": "1", "domain": domain, "path": path }));
        }
        let deleted = agent.call("browser_cookie_delete", json!({ "name": "id", "domain": "a.test", "path": "/" }));
        deleted
            .assert_has("```js\nawait page.context().clearCookies({ name: 'id', domain: 'a.test', path: '/' });\n```");
        let left = agent.call("browser_cookie_list", json!({}));
        let mut left: Vec<_> = left.section("Result").lines().collect();
        left.sort();
        assert_eq!(left, ["id=1 (domain: a.test, path: /api)", "id=1 (domain: b.test, path: /)"], "{engine}");
    }
}

#[test]
fn time_limits_a_wait_for_text_only_under_0_0_86_on_both_engines() {
    for engine in ENGINES {
        let world = World::new();
        let site = Site::new();
        let start = |version| {
            let agent = world.agent(&["--isolated", "--engine", engine, "--upstream", version]);
            agent.open(&site.url("/titled?shop"));
            agent
        };
        let sleeps = |agent: &Agent| {
            agent.call("browser_wait_for", json!({ "text": "shop", "time": 2 })).text.contains("setTimeout")
        };
        let newer = start("0.0.86");
        assert_eq!((sleeps(&start("0.0.83")), sleeps(&newer)), (true, false), "{engine}");
        assert!(newer.refused("browser_wait_for", json!({ "text": "absent", "time": 0.2 })).contains("Timeout 200ms"));
        newer.call("browser_wait_for", json!({ "text": "absent", "textGone": "gone" })).assert_has("Waited for gone");
    }
}

#[test]
fn earlier_requests_can_be_listed_and_read_under_the_default_version() {
    let world = World::shared();
    let site = Site::new();
    let agent = world.agent(&["--isolated"]);
    let first = site.url("/titled?first");
    let second = site.url("/titled?second");
    agent.open(&first);
    agent.open(&second);
    let list = |all: bool| agent.call("browser_network_requests", json!({ "static": true, "all": all }));
    list(false).assert_has(&format!("1. [GET] {second}"));
    list(true).assert_has(&format!("1. [GET] {first}")).assert_has("numbered from its first");
    assert_eq!(list(false).section("Result"), format!("2. [GET] {second} => [200] OK"));
    agent.call("browser_network_request", json!({ "index": 1 })).assert_has(&first);
}

#[test]
fn what_cannot_be_honoured_is_refused_by_name() {
    let world = World::new();
    let agent = world.agent(&["--isolated", "--engine", "playwright"]);
    assert!(agent.refused("browser_find", json!({ "text": "a", "maxResults": 1 })).contains("argument maxResults"));
    assert!(agent.refused("browser_network_requests", json!({ "all": true })).contains("argument all"));
    agent.call("browser_network_requests", json!({ "all": false }));
    assert!(world.refusal(&["--engine", "playwright", "--redact-url-params", "code"]).contains("redactUrlParams"));
    world.write("config.json", r#"{"browser": {"contextOptions": {"locateOnlyVisible": true}}}"#);
    assert!(world.refusal(&["--config", "config.json"]).contains("locateOnlyVisible: neither engine"));
    for flags in [
        &["--bind"][..],
        &["--bind", "shop"],
        &["--resume-session"],
        &["--close-tabs-on-disconnect"],
        &["--cdp-endpoint", "extension://chrome/Default"],
    ] {
        let refusal = world.refusal(flags);
        assert!(refusal.contains(flags[0]) && refusal.contains("neither engine"), "{refusal}");
    }
    assert!(
        agent.refused("browser_evaluate", json!({ "function": "1", "format": "string" })).contains("argument format")
    );
    let native = world.agent(&["--isolated", "--caps", "network"]);
    for argument in ["upstream", "allowOrigin"] {
        let refusal = native.refused("browser_route", json!({ "pattern": "**", argument: "https://shop.test" }));
        assert!(refusal.contains(&format!("argument {argument}")), "{refusal}");
    }
}

#[test]
fn a_small_change_is_shown_inline_only_under_0_0_88() {
    let world = World::shared();
    let site = Site::new();
    let [older, newer] = ["0.0.86", "0.0.88"].map(|version| {
        let agent = world.agent(&["--isolated", "--upstream", version]);
        agent.open(&site.url("/titled?shop"));
        agent.evaluate("() => { document.body.innerHTML = '<input>' + '<p>Row'.repeat(20) }");
        agent.call("browser_click", json!({ "target": "input" }));
        agent.call("browser_type", json!({ "target": "input", "text": "tulip", "slowly": true }))
    });
    assert!(older.text.contains("### Snapshot\n") && !older.text.contains("```diff"), "{}", older.text);
    newer.assert_has("### Snapshot r3\n").assert_has("Other refs still hold");
    let diff = newer.section("Snapshot changes since r2");
    assert!(diff.lines().any(|line| line.starts_with('~') && line.ends_with(": tulip")), "{diff}");
    assert!(!diff.contains("Row"), "{diff}");
}

#[test]
fn a_screenshot_without_the_background_is_transparent_and_the_next_is_not() {
    let world = World::shared();
    let site = Site::new();
    let agent = world.agent(&["--isolated", "--caps", "network"]);
    agent.open(&site.url("/titled?shop"));
    agent.call("browser_route", json!({ "pattern": "**/shot", "bodyFile": "shot.png" }));
    let alpha_of_corner = "async () => {
        const pen = new OffscreenCanvas(1, 1).getContext('2d');
        pen.drawImage(await createImageBitmap(await (await fetch('/shot')).blob()), 0, 0);
        return pen.getImageData(0, 0, 1, 1).data[3];
    }";
    // The second is tall enough to be taken in strips.
    for (height, omits, alpha) in [(100, true, 0), (7000, true, 0), (100, false, 255)] {
        agent.evaluate(&format!("() => {{ document.body.style.height = '{height}px' }}"));
        agent.call(
            "browser_take_screenshot",
            json!({ "filename": "shot.png", "fullPage": true, "omitBackground": omits }),
        );
        assert_eq!(agent.evaluate(alpha_of_corner), alpha, "{height} {omits}");
    }
}

#[test]
fn a_routes_file_that_becomes_a_link_out_of_the_workspace_is_not_served() {
    let world = World::shared();
    let site = Site::new();
    let agent = world.agent(&["--isolated", "--caps", "network"]);
    agent.open(&site.url("/titled?shop"));
    agent.call("browser_route", json!({ "pattern": "**/file", "bodyFile": "reply.txt" }));
    std::os::unix::fs::symlink(world.write("../outside.txt", "private"), world.workspace.join("reply.txt")).unwrap();
    assert_eq!(agent.evaluate("() => fetch('/file').then(reply => reply.text(), () => 'failed')"), "failed");
    agent.call("browser_route_list", json!({})).assert_has("lastError=File access denied");
}

#[test]
fn a_number_written_as_text_is_no_address() {
    let world = World::new();
    // There is no such browser, so none can get the address.
    let agent = world.agent(&["--isolated", "--executable-path", "absent", "--families", "actions"]);
    for (tool, arguments) in [
        ("browser_navigate", json!({ "url": "123" })),
        ("browser_tabs", json!({ "action": "new", "url": "123" })),
        ("browser_control", json!({ "actions": [{ "type": "navigate", "url": "123" }] })),
    ] {
        let refusal = agent.refused(tool, arguments);
        assert!(refusal.contains("123 is a number, not an address"), "{refusal}");
    }
}

#[test]
fn a_password_shows_as_the_name_of_its_secret_or_else_as_a_mask() {
    let world = World::shared();
    let site = Site::new();
    world.write(".env", "KEY=tulip-field\nSPACED='tulip  field'\nQUOTED='\"tulip\\field'");
    let agent = world.agent(&["--isolated", "--secrets", ".env"]);
    agent.open(&site.url("/password"));
    for (typed, shown) in [
        ("KEY", "<secret>KEY</secret>"),
        ("SPACED", "<secret>SPACED</secret>"),
        ("QUOTED", "<secret>QUOTED</secret>"),
        ("tulip-fields", "********"),
        ("other", "********"),
    ] {
        agent.call("browser_type", json!({ "target": "input", "text": typed }));
        let snapshot = agent.call("browser_snapshot", json!({}));
        assert!(snapshot.text.contains(shown) && !snapshot.text.contains("tulip"), "{}", snapshot.text);
    }
}

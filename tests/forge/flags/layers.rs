//! How the sources of settings combine, and what a wrong one is told.

use std::process::Command;

use serde_json::json;

use super::facts;
use crate::support::{Agent, Site, World};

#[test]
fn a_flag_beats_a_variable_which_beats_the_file_key_by_key() {
    let world = World::shared();
    let site = Site::new();
    let options = json!({ "locale": "fr-FR", "userAgent": "file", "viewport": { "width": 100.0, "height": 100 } });
    world.write("forge.json", json!({ "browser": { "isolated": true, "contextOptions": options } }).to_string());
    let mut command =
        world.command(&["--viewport-size=300x300", "--viewport-size=400x400", "--headless", "--headless", "--device="]);
    command.env("PLAYWRIGHT_MCP_CONFIG", "forge.json");
    command.env("PLAYWRIGHT_MCP_USER_AGENT", "variable").env("PLAYWRIGHT_MCP_VIEWPORT_SIZE", "200x200");
    let facts = facts(&Agent::start(command), &site);
    assert_eq!(
        json!([facts["locale"], facts["userAgent"], facts["viewport"]]),
        json!(["fr-FR", "variable", [400, 400]])
    );
}

#[test]
fn repeated_scripts_run_in_order_and_those_of_a_file_are_found_beside_it() {
    let world = World::shared();
    let site = Site::new();
    for name in ["a", "b", "conf/a"] {
        world.write(format!("{name}.js"), format!("(window.marks ??= []).push('{name}')"));
    }
    world.write("conf/forge", "[browser]\ninitScript[] = a.js\n");
    let marks = |flags: &[&str]| facts(&world.agent(&[&["--isolated"], flags].concat()), &site)["marks"].take();
    assert_eq!(marks(&["--init-script", "b.js", "a.js", "--init-script=b.js"]), json!(["b", "a", "b"]));
    assert_eq!(marks(&["--config", "conf/forge"]), json!(["conf/a"]));
}

#[test]
fn files_read_the_same_however_an_editor_saved_them() {
    let world = World::shared();
    let site = Site::new();
    let state = json!({ "cookies": [], "origins": [{ "origin": site.url(""), "localStorage": [{ "name": "user", "value": "zoë" }] }] });
    let files = [
        ("state.json", format!("{state:#}")),
        ("secrets.env", "[prod]\nsource ./common\n NAME = zoë \n".to_owned()),
        ("forge.json", format!(" {:#} ", json!({ "browser": { "contextOptions": { "storageState": "state.json" } } }))),
        ("forge.ini", " [browser.contextOptions] \n storageState = state.json \n".to_owned()),
    ];
    let encodings: [fn(String) -> Vec<u8>; 2] =
        [String::into_bytes, |text| text.encode_utf16().flat_map(u16::to_le_bytes).collect()];
    for encode in encodings {
        for (name, text) in &files {
            world.write(name, encode(format!("\u{feff}{}", text.replace('\n', "\r\n"))));
        }
        for config in ["forge.json", "forge.ini"] {
            let agent = world.agent(&["--isolated", "--secrets=secrets.env", "--config", config]);
            assert_eq!(facts(&agent, &site)["stored"], "<secret>NAME</secret>");
        }
    }
}

#[test]
fn the_log_level_falls_back_to_psmcp() {
    let world = World::new();
    let logs_the_call = |variables: &[(&str, &str)]| {
        let output = world.command(&["call", "nothing"]).envs(variables.iter().copied()).output().unwrap();
        String::from_utf8(output.stderr).unwrap().contains("refused")
    };
    assert!(logs_the_call(&[("PSMCP_LOG_LEVEL", "info")]));
    assert!(!logs_the_call(&[]) && !logs_the_call(&[("PSMCP_LOG_LEVEL", "info"), ("FORGE_LOG", "error")]));
}

#[track_caller]
fn stops_with(command: &mut Command, words: &[&str]) {
    let output = command.output().unwrap();
    let error = String::from_utf8(output.stderr).unwrap();
    assert!(!output.status.success() && output.stdout.is_empty(), "{command:?} went on");
    assert!(words.iter().all(|word| error.contains(word)), "{command:?} did not say {words:?}: {error}");
}

#[test]
fn a_wrong_flag_stops_start_up_with_the_cause() {
    let world = World::new();
    for (flags, words) in [
        ("--headles", &["--headles"][..]),
        ("--viewport-size=big", &["--viewport-size", "800x600"]),
        ("--timeout-action=soon", &["--timeout-action", "\"soon\""]),
        ("--port=70000", &["port", "70000"]),
        ("--codegen=ruby", &["--codegen", "python"]),
        ("--caps=pfd", &["capabilities", "pfd", "pdf"]),
        ("--browser=lynx", &["--browser", "msedge"]),
        ("--device=iPhone", &["--device", "iPhone 15"]),
        ("--mobile --device=iPhone", &["Cannot use --mobile together with --device"]),
        ("--isolated --user-data-dir=a", &["not supported in isolated mode"]),
        ("--proxy-bypass=a", &["needs --proxy-server"]),
        ("--proxy-server=ftp://a", &["--proxy-server", "socks5"]),
        ("--cdp-header=a=b", &["--cdp-header", "Name: value"]),
        ("--output-dir=/", &["system directory"]),
        ("--without-tools=browser_fly", &["browser_fly"]),
        ("--require-token", &["needs --port"]),
        ("--port=0 --role=lead", &["--role", "token"]),
        ("--init-script=absent", &["absent", "does not exist"]),
        ("--config=absent", &["absent", "No such file"]),
        ("--secrets=absent", &["--secrets", "absent"]),
        ("--storage-state=absent", &["--storage-state", "absent"]),
    ] {
        stops_with(&mut world.command(&flags.split(' ').collect::<Vec<_>>()), words);
    }
}

#[test]
fn a_wrong_variable_stops_start_up_with_its_name() {
    let world = World::new();
    let upstreams =
        ["HEADLESS", "PORT", "IMAGE_RESPONSES", "PING_TIMEOUT_MS"].map(|name| format!("PLAYWRIGHT_MCP_{name}"));
    for name in upstreams.iter().map(String::as_str).chain([
        "PSMCP_DEFAULT_BROWSER",
        "PSMCP_HEADLESS_DEFAULT",
        "PSMCP_LOG_LEVEL",
    ]) {
        stops_with(world.command(&["--port=0"]).env(name, "perhaps"), &[name, "perhaps"]);
    }
}

#[test]
fn a_wrong_file_stops_start_up_with_the_file_key_and_cause() {
    let world = World::new();
    for (flag, file, content, words) in [
        ("--config", "a.json", r#"{"browser": {"headless": true}}"#, &["browser.headless", "unknown field"][..]),
        ("--config", "a.json", r#"{"timeouts": {"action": "5s"}}"#, &["timeouts.action", "5s"]),
        ("--config", "a.json", r#"{"capabilities": ["pfd"]}"#, &["capabilities", "pfd"]),
        ("--config", "a.json", "{\n\"webmcp\": true,\n}", &["line 3"]),
        ("--config", "a.json", "// Ours\n{}", &["line 1", "no comments"]),
        ("--config", "a.ini", "\ntimeouts.action = 5s", &["line 2", "timeouts.action", "5s"]),
        ("--config", "a.ini", "browser.contextOptions.colorScheme = black", &["colorScheme", "dark"]),
        (
            "--config",
            "a.ini",
            "[browser.contextOptions.geolocation]\nlatitude = 91\nlongitude = 0",
            &["latitude", "91"],
        ),
        ("--storage-state", "a.json", r#"{"cookies": [{"name": 1}]}"#, &["cookies[0].name"]),
        ("--headless", "../home/config.toml", "desk = 2", &["desk", "unknown field"]),
        ("--headless", ".claude/playwright-pool.json", r#"{"desks": 2}"#, &["desks"]),
    ] {
        let path = world.write(file, content);
        let flags = if flag == "--headless" { vec![] } else { vec![flag, file] };
        stops_with(&mut world.command(&flags), &[words, &[file.trim_start_matches("..")]].concat());
        std::fs::remove_file(path).unwrap();
    }
}

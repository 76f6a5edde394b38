//! Settings that choose and start the browser.

use std::{fs, os::unix::fs::PermissionsExt, path::PathBuf};

use serde_json::json;

use super::{facts, from_every_source, with_browser};
use crate::support::{Agent, Site, World};

/// A program that writes down how it was started, and exits.
fn recorder(world: &World, name: &str) -> PathBuf {
    let path = world.write(name, "#!/bin/sh\nprintf '%s\\n' \"$@\" \"MARK=$MARK\" >\"$0.started\"\n");
    fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
    path
}

/// The arguments with which the agent's first call starts the recorder of this name.
#[track_caller]
fn started(world: &World, agent: &Agent, name: &str) -> Vec<String> {
    let refusal = agent.refused("browser_snapshot", json!({}));
    let record = world.workspace.join(format!("{name}.started"));
    let text = fs::read_to_string(&record).unwrap_or_else(|_| panic!("{name} was not started: {refusal}"));
    fs::remove_file(record).unwrap();
    text.lines().map(str::to_owned).collect()
}

fn has(arguments: &[String], start: &str) -> bool {
    arguments.iter().any(|argument| argument.starts_with(start))
}

#[test]
fn the_executable_is_started_with_or_without_a_sandbox() {
    let world = World::new();
    recorder(&world, "browser");
    for (flag, sandbox) in [("--sandbox", true), ("--no-sandbox", false)] {
        let settings = [
            ("--executable-path=browser", "browser.launchOptions.executablePath", json!("browser")),
            (flag, "browser.launchOptions.chromiumSandbox", json!(sandbox)),
        ];
        from_every_source(&world, &settings, |agent| {
            assert_eq!(has(&started(&world, agent, "browser"), "--no-sandbox"), !sandbox)
        });
    }
    let later_wins = world.agent(&["--executable-path=browser", "--no-sandbox", "--sandbox"]);
    assert!(!has(&started(&world, &later_wins, "browser"), "--no-sandbox"));
}

#[test]
fn with_a_display_the_browser_is_headed_unless_something_says_headless() {
    let world = World::new();
    recorder(&world, "browser");
    world.write("forge.ini", "browser.launchOptions.headless = true");
    let is_headless = |flags: &[&str], variables: &[(&str, &str)]| {
        let mut command = world.command(&[flags, &["--isolated", "--executable-path=browser"]].concat());
        command.env("DISPLAY", "unused").envs(variables.iter().copied());
        has(&started(&world, &Agent::start(command), "browser"), "--headless")
    };
    assert!(!is_headless(&[], &[]));
    assert!(is_headless(&["--headless"], &[]) && is_headless(&["--config=forge.ini"], &[]));
    assert!(
        is_headless(&[], &[("PLAYWRIGHT_MCP_HEADLESS", "1")])
            && is_headless(&[], &[("PSMCP_HEADLESS_DEFAULT", "true")])
    );
    assert!(!is_headless(&[], &[("PSMCP_HEADLESS_DEFAULT", "true"), ("PLAYWRIGHT_MCP_HEADLESS", "false")]));
}

#[test]
fn a_browser_is_chosen_by_name_and_the_psmcp_variables_are_fall_backs() {
    let world = World::new();
    let edge = recorder(&world, "microsoft-edge");
    let _ = recorder(&world, "own");
    recorder(&world, "other");
    world.write("forge.ini", "browser.launchOptions.channel = msedge");
    let starts = |flags: &[&str], variables: &[(&str, &str)], name| {
        let mut command = world.command(&[flags, &["--isolated"]].concat());
        command.env("PATH", edge.parent().unwrap()).envs(variables.iter().copied());
        assert!(has(&started(&world, &Agent::start(command), name), "--remote-debugging-pipe"));
    };
    starts(&["--browser", "msedge"], &[("PSMCP_DEFAULT_BROWSER", "chrome")], "microsoft-edge");
    starts(&["--config", "forge.ini"], &[], "microsoft-edge");
    starts(&[], &[("PLAYWRIGHT_MCP_BROWSER", "msedge")], "microsoft-edge");
    starts(&[], &[("PSMCP_DEFAULT_BROWSER", "msedge")], "microsoft-edge");
    starts(&[], &[("PSMCP_BROWSER_EXECUTABLE", "own")], "own");
    starts(&["--executable-path=other"], &[("PSMCP_BROWSER_EXECUTABLE", "own")], "other");
}

#[test]
fn launch_options_reach_the_process() {
    let world = World::new();
    let site = Site::new();
    let agent = with_browser(&world, json!({ "launchOptions": { "args": ["--js-flags=--expose-gc"] } }));
    assert_eq!(facts(&agent, &site)["hasGc"], true);

    let options = json!({ "executablePath": recorder(&world, "browser"), "env": { "MARK": 7 }, "ignoreDefaultArgs": ["--no-first-run"] });
    let arguments = started(&world, &with_browser(&world, json!({ "launchOptions": options })), "browser");
    assert!(has(&arguments, "MARK=7") && has(&arguments, "--disable-") && !has(&arguments, "--no-first-run"));

    fs::write(recorder(&world, "mute"), "#!/bin/sh\nexec cat <&3 >/dev/null\n").unwrap();
    let agent = with_browser(&world, json!({ "launchOptions": { "executablePath": "mute", "timeout": 303 } }));
    let refusal = agent.refused("browser_snapshot", json!({}));
    assert!(refusal.contains("303"), "{refusal}");
}

#[test]
fn a_profile_is_where_the_settings_say_and_isolated_has_none() {
    let world = World::new();
    world.write("folder.ini", "browser.userDataDir = from-file");
    world.write("isolated.ini", "browser.isolated = true");
    let profile_of = |flags: &[&str], variables: &[(&str, &str)]| {
        let mut command = world.command(flags);
        command.envs(variables.iter().copied());
        let agent = Agent::start(command);
        agent.call("browser_snapshot", json!({}));
        let profile = world.status()["hosts"][0]["profile"].as_str().map(PathBuf::from);
        world.output(&["stop"]);
        assert!(profile.iter().all(|folder| folder.join("Default").is_dir()));
        profile
    };
    let at = |path| Some(world.workspace.join(path));
    assert_eq!(profile_of(&["--user-data-dir", "from-flag"], &[]), at("from-flag"));
    assert_eq!(profile_of(&["--config=folder.ini"], &[]), at("from-file"));
    assert_eq!(profile_of(&[], &[("PLAYWRIGHT_MCP_USER_DATA_DIR", "from-variable")]), at("from-variable"));
    assert_eq!(profile_of(&["--profile", "shop"], &[("PSMCP_PROFILE_ROOT", "old")]), at("old/shop"));
    assert_eq!(profile_of(&[], &[("PSMCP_PROFILE_ROOT", "old"), ("FORGE_PROFILE_ROOT", "new")]), at("new/default"));
    assert_eq!(profile_of(&["--config=isolated.ini"], &[]), None);
    assert_eq!(profile_of(&[], &[("PLAYWRIGHT_MCP_ISOLATED", "true")]), None);
}

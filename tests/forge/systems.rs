//! What other systems, and Linux as people have it, ask of us.

use std::{fs, os::unix::fs::PermissionsExt, path::PathBuf};

use serde_json::{Value, json};

use crate::support::{Agent, Site, World};

/// A program that notes its arguments in `arguments`, and then runs the real browser, headless.
fn wrapped_browser(world: &World, comment: &str) -> PathBuf {
    let real = browser_driver::find_browser(None, &forge_system::own_environment(), false).unwrap();
    let notes = world.workspace.join("arguments");
    let script = format!(
        "#!/bin/sh\n# {comment}\necho \"$@\" > '{}'\nexec '{}' \"$@\" --headless --ozone-platform=headless\n",
        notes.display(),
        real.display()
    );
    let program = world.write("browser", script);
    fs::set_permissions(&program, fs::Permissions::from_mode(0o755)).unwrap();
    program
}

#[test]
fn a_server_whose_daemon_cannot_start_goes_on_standalone_and_says_so_once() {
    let world = World::new();
    let site = Site::new();
    fs::create_dir_all(world.home.join("daemon.log")).unwrap();
    let agent = world.agent(&["--isolated"]);
    agent.open(&site.url("/titled?alone")).assert_has("goes on standalone").assert_has("daemon.log");
    assert!(!agent.call("browser_snapshot", json!({})).assert_has("alone").text.contains("standalone"));
    assert_eq!(world.status()["running"], false);
}

#[test]
fn editing_keys_are_those_of_the_browsers_system() {
    let world = World::shared();
    let site = Site::new();
    let launch = json!({ "args": ["--user-agent=Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7)"] });
    let config = world.write("config.json", json!({ "browser": { "launchOptions": launch } }).to_string());
    let agent = world.agent(&["--isolated", "--config", config.to_str().unwrap()]);
    agent.open(&site.url("/intruded"));
    agent.call("browser_type", json!({ "target": "input", "text": "one two three" }));
    for (keys, expected) in [
        (&["Alt+Backspace"][..], "one two "),
        (&["Meta+ArrowLeft", "x"], "xone two "),
        (&["Meta+Shift+ArrowRight", "Backspace"], "x"),
        (&["Meta+z", "Meta+Shift+z"], "x"),
        (&["Meta+Backspace"], ""),
        (&["a", "b", "ControlOrMeta+a", "c"], "c"),
    ] {
        keys.iter().for_each(|key| drop(agent.call("browser_press_key", json!({ "key": key }))));
        assert_eq!(agent.evaluate("document.querySelector('input').value"), expected, "{keys:?}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_snap_gets_folders_that_it_can_write_to_and_doctor_tries_them() {
    let world = World::new();
    let site = Site::new();
    let program = wrapped_browser(&world, "/snap/bin/chromium");
    let command = |words: &[&str]| {
        let mut command = world.command(&[words, &["--executable-path", program.to_str().unwrap()]].concat());
        command.env("HOME", &world.workspace);
        command
    };
    let common = world.workspace.join("snap/chromium/common/forge-mcp");
    let was_given = |folder: &str| {
        let given = fs::read_to_string(world.workspace.join("arguments")).unwrap();
        assert!(given.contains(&format!("--user-data-dir={}", common.join(folder).display())), "{given}");
    };
    assert!(command(&["doctor"]).output().unwrap().status.success());
    was_given("profiles");
    for (flags, folder) in [(&[][..], "profiles/default"), (&["--isolated"], "tmp")] {
        Agent::start(command(flags)).open(&site.url("/me"));
        was_given(folder);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_desktop_with_only_wayland_gets_a_wayland_window() {
    let world = World::new();
    let site = Site::new();
    let program = wrapped_browser(&world, "");
    let mut command = world.command(&["--isolated", "--executable-path", program.to_str().unwrap()]);
    command.env("WAYLAND_DISPLAY", world.workspace.join("no-display"));
    Agent::start(command).open(&site.url("/me"));
    assert!(fs::read_to_string(world.workspace.join("arguments")).unwrap().contains("--ozone-platform=wayland"));
}

#[cfg(target_os = "linux")]
#[test]
fn config_carries_the_home_and_the_desktop_past_clients_that_strip_them() {
    let world = World::new();
    let printed = |client| {
        let output = world.command(&["config", client]).env("DISPLAY", ":7").env("XAUTHORITY", "/run/x").output();
        String::from_utf8(output.unwrap().stdout).unwrap()
    };
    let codex = json!(toml::from_str::<toml::Table>(&printed("codex")).unwrap())["mcp_servers"]["playwright"].take();
    assert_eq!(codex["env"], json!({ "FORGE_HOME": world.home }));
    assert!(["DISPLAY", "XAUTHORITY", "XDG_RUNTIME_DIR"].iter().all(|it| codex["env_vars"].to_string().contains(it)));
    let env =
        |client| serde_json::from_str::<Value>(&printed(client)).unwrap()["mcpServers"]["playwright"]["env"].take();
    assert_eq!(env("gemini"), json!({ "FORGE_HOME": world.home, "DISPLAY": "$DISPLAY", "XAUTHORITY": "$XAUTHORITY" }));
    assert_eq!(env("claude-desktop"), json!({ "FORGE_HOME": world.home, "DISPLAY": ":7" }));
}

#[test]
fn the_skill_is_installed_and_its_commands_work() {
    let world = World::new();
    let site = Site::new();
    assert_eq!(world.output(&["skill", "install"]).lines().count(), 2);
    let file = world.workspace.join(".claude/skills/forge-mcp/SKILL.md");
    let skill = fs::read_to_string(&file).unwrap();
    world.output(&["call", "--lean", "navigate", &site.url("/intruded?a=1")]);
    assert!(world.output(&["call", "--lean", "type", "input", "-1"]).contains("-1"));
    for tool in skill.lines().filter_map(|line| line.strip_prefix("forge-mcp call --lean ")?.split(' ').next()) {
        let output = world.run(&["call", "--lean", tool]);
        let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert!(said.contains("###") && !said.contains(&format!("\"{tool}\" not found")), "{tool}: {said}");
    }

    world.write(&file, skill.replace('\n', "\r\n"));
    world.output(&["skill", "install"]);
    world.write(&file, "My own");
    assert!(world.refusal(&["skill", "install"]).contains("--force"));
    assert_eq!(fs::read_to_string(&file).unwrap(), "My own");
    world.output(&["skill", "install", "--force"]);
    assert_eq!(fs::read_to_string(&file).unwrap(), skill);
}

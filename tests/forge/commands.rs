//! The command line.

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    os::unix::{fs::PermissionsExt, net::UnixStream},
};

use serde_json::{Value, json};

use crate::support::{Agent, Site, World, everywhere, is_running, until};

#[test]
fn call_keeps_its_page_between_commands_and_across_a_stop() {
    let world = World::new();
    let site = Site::new();
    let opened = world.output(&["call", "browser_navigate", &format!("url={}", site.url("/titled?kept"))]);
    assert!(opened.contains("- heading \"kept\" [level=1] [ref=e2]"), "{opened}");
    assert_eq!(fs::metadata(&world.home).unwrap().permissions().mode() & 0o777, 0o700);
    let daemon = world.status()["pid"].clone();
    let host = world.hosts().remove(0);
    assert!(world.output(&["status"]).contains("shell"));
    world.output(&["stop"]);
    assert!(!is_running(&host));
    until("the daemon to end", || (!is_running(&daemon)).then_some(()));
    assert!(world.output(&["call", "browser_snapshot", "depth=2"]).contains("heading \"kept\""));
    assert!(!world.run(&["call", "browser_click", "target=#absent"]).status.success());
}

#[test]
fn commands_that_only_look_start_no_daemon() {
    let world = World::new();
    assert_eq!(world.output(&["handoff", "list", "--json"]).trim(), "[]");
    assert!(world.output(&["stop"]).contains("No daemon"));
    assert_eq!(world.status()["running"], false);
}

#[test]
fn doctor_tries_a_launch_and_names_what_is_wrong() {
    let world = World::new();
    assert!(world.output(&["doctor"]).contains("ok    launch: "));
    let missing = world.run(&["doctor", "--executable-path", "absent"]);
    assert!(!missing.status.success() && String::from_utf8_lossy(&missing.stdout).contains("executable doesn't exist"));
}

#[test]
fn session_commands_do_what_the_tools_do() {
    let world = World::new();
    let site = Site::new();
    let json =
        |arguments: &[&str]| serde_json::from_str::<Value>(&world.output(&[&["session"], arguments].concat())).unwrap();
    assert_eq!(json(&["create", "shop", "--isolated"])["profileMode"], "isolated");
    assert_eq!(json(&["resume", "shop", &site.url("/login?ada")])["status"], "ready");
    world.output(&["call", "browser_wait_for", "text=Account", "sessionId=shop"]);
    assert_eq!(json(&["pool"])["seated"][0]["name"], "shop");
    assert!(fs::read_to_string(json(&["save", "shop"])["stateFile"].as_str().unwrap()).unwrap().contains("ada"));
    assert_eq!(json(&["cleanup", "--idle-seconds", "0"])[0]["status"], "closed");
    json(&["close", "shop", "--discard"]);
    assert_eq!(json(&["list"]), json!([]));
}

#[test]
fn a_standalone_server_needs_no_daemon_and_leaves_no_browser() {
    let world = World::new();
    let site = Site::new();
    let agent = world.agent(&["--standalone"]);
    site.sign_in(&agent, "default", "ada");
    assert_eq!(world.status()["running"], false);
    let call = agent.begin("browser_hand_off", json!({ "reason": "Look", "tab": agent.page_id() }));
    let waiting = until("the hand-off", || {
        serde_json::from_str::<Vec<Value>>(&world.output(&["handoff", "list", "--json"])).unwrap().pop()
    });
    world.output(&["handoff", "answer", waiting["id"].as_str().unwrap(), "done"]);
    assert!(!call.answer().is_error);
    drop(agent);
    assert_eq!(
        site.who_is(&world.agent(&[]), "default")["cookie"],
        everywhere("ada")["cookie"],
        "the profile is free, with its login"
    );
}

#[test]
fn serve_runs_the_one_daemon_in_the_foreground() {
    let world = World::new();
    let mut daemon = world.command(&["serve"]).spawn().unwrap();
    until("the daemon", || (world.status()["pid"] == daemon.id()).then_some(()));
    assert!(String::from_utf8_lossy(&world.run(&["serve"]).stderr).contains("already running"));
    world.output(&["stop"]);
    assert!(daemon.wait().unwrap().success());
}

#[test]
fn the_first_clients_environment_stays_out_of_the_daemon_and_the_browser() {
    let world = World::new();
    let site = Site::new();
    let mut command = world.command(&[]);
    command.env("API_KEY", "hunter2");
    let agent = Agent::start(command);
    agent.open(&site.url("/me"));
    for pid in [&world.status()["pid"], &world.hosts()[0]] {
        assert!(!String::from_utf8_lossy(&fs::read(format!("/proc/{pid}/environ")).unwrap()).contains("hunter2"));
    }
}

#[test]
fn a_daemon_makes_way_for_another_version_only_when_it_is_not_busy() {
    let world = World::new();
    let site = Site::new();
    let greet = || {
        let mut socket = UnixStream::connect(world.home.join("daemon.sock")).unwrap();
        writeln!(socket, "{}", json!({ "calls": { "wire": "99", "settings": null } })).unwrap();
        BufReader::new(socket).lines().next().unwrap().unwrap()
    };
    let agent = world.agent(&["--isolated"]);
    agent.open(&site.url("/me"));
    assert!(greet().contains("live sessions"));
    assert_eq!(agent.evaluate("document.title"), "Account");
    agent.call("browser_close", json!({}));
    assert!(greet().contains("retiring"));
    until("the daemon to end", || (world.status()["running"] == false).then_some(()));
}

#[test]
fn config_prints_paths_that_work_from_any_folder() {
    let world = World::new();
    world.write("s.env", "KEY=tulip-field");
    world.write("a.js", "");
    world.write("config.json", r#"{ "outputDir": "out", "browser": { "userDataDir": "unused" } }"#);
    let flags = ["--secrets", "s.env", "--config", "./config.json", "--user-data-dir", "p", "--init-script", "a.js"];
    let printed = world.output(&[&["config", "cursor", "--caps", "config"][..], &flags].concat());
    let printed = serde_json::from_str::<Value>(&printed).unwrap()["mcpServers"]["playwright"]["args"].take();
    let flags: Vec<&str> = printed.as_array().unwrap().iter().filter_map(Value::as_str).collect();
    let mut command = world.command(&flags);
    command.current_dir(world.write("elsewhere/file", "").parent().unwrap());
    let config = crate::support::Agent::start(command).call("browser_get_config", json!({})).json();
    assert_eq!(config["outputDir"], json!(world.workspace.join("out")));
    assert_eq!(config["browser"]["userDataDir"], json!(world.workspace.join("p")));
    assert_eq!(config["browser"]["initScript"], json!([world.workspace.join("a.js")]));
}

#[test]
fn config_prints_what_starts_this_binary_with_the_given_flags() {
    let world = World::new();
    let printed = |client| world.output(&["--isolated", "config", client, "--caps", "config", "--slot", "a \"b\""]);
    let flags = |wait: u32| json!(["--isolated", "--caps=config", "--slot=a \"b\"", format!("--hand-off-wait={wait}")]);
    let codex = json!(toml::from_str::<toml::Table>(&printed("codex")).unwrap());
    let [cursor, vscode] = ["cursor", "vscode"].map(|client| serde_json::from_str::<Value>(&printed(client)).unwrap());
    for (all, wait) in [(&codex["mcp_servers"], 50), (&cursor["mcpServers"], 50), (&vscode["servers"], 240)] {
        let server = &all["playwright"];
        assert_eq!((&server["command"], &server["args"]), (&json!(env!("CARGO_BIN_EXE_forge-mcp")), &flags(wait)));
    }
    assert_eq!(codex["mcp_servers"]["playwright"]["tool_timeout_sec"], 300);
    let gemini: Value = serde_json::from_str(&world.output(&["config", "gemini", "--hand-off-wait", "900"])).unwrap();
    let server = &gemini["mcpServers"]["playwright"];
    assert_eq!((&server["args"], &server["timeout"]), (&json!(["--hand-off-wait=900"]), &json!(960_000)));
    let flags = flags(50);
    let flags: Vec<&str> = flags.as_array().unwrap().iter().filter_map(Value::as_str).collect();
    assert_eq!(world.agent(&flags).call("browser_get_config", json!({})).json()["browser"]["isolated"], true);
    assert!(world.refusal(&["config", "emacs"]).contains("claude-code"));
    assert!(world.refusal(&["config", "cursor", "--caps", "sight"]).contains("sight"));
}

#[test]
fn bash_completes_commands_and_flags() {
    let world = World::new();
    let script = world.write("forge.bash", world.output(&["completions", "bash"]));
    let complete = |word: &str| {
        let line = r#"source "$0"; read -ra spec < <(complete -p forge-mcp); COMP_WORDS=(forge-mcp "$1") COMP_CWORD=1
            "${spec[-2]}" forge-mcp "$1" forge-mcp; echo "${COMPREPLY[*]}""#;
        let output = std::process::Command::new("bash").args(["-c", line]).arg(&script).arg(word).output().unwrap();
        String::from_utf8(output.stdout).unwrap()
    };
    assert_eq!([complete("doc"), complete("--max-")], ["doctor\n", "--max-answer-chars\n"]);
}

#[test]
fn the_help_of_a_command_lists_only_the_options_that_it_reads() {
    let world = World::new();
    let help = |words: &[&str]| world.output(&[words, &["--help"]].concat());
    let token = help(&["token", "create"]);
    assert!(token.contains("--policy") && token.contains("--role") && !token.contains("--headless"), "{token}");
    let flow = help(&["flow", "run"]);
    assert!(flow.contains("--rows") && flow.contains("`forge-mcp --help`") && !flow.contains("--caps"), "{flow}");
    assert!(help(&[]).contains("--caps"));
    // Scripts that give every command the same flags go on working.
    assert_eq!(world.output(&["token", "list", "--json", "--headless"]).trim(), "[]");
}

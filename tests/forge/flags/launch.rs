//! What a browser that does not start is reported with.

use std::{fs, os::unix::fs::PermissionsExt};

use serde_json::{Value, json};

use super::with_browser;
use crate::support::World;

const AT_START: &str = "async initializeServer";

fn script(world: &World, name: &str, body: &str) {
    let path = world.write(name, format!("#!/bin/sh\n{body}\n"));
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}

#[track_caller]
fn refusal(world: &World, options: Value) -> String {
    let refusal = with_browser(world, json!({ "launchOptions": options })).refused("browser_snapshot", json!({}));
    refusal.trim_start_matches("### Error\n").to_owned()
}

#[test]
fn a_launch_that_fails_or_times_out_quotes_both_streams() {
    let world = World::new();
    let talk = "seq 100000; echo seat lapsed; echo no licence >&2";
    script(&world, "failing", &format!("{talk}; exit 3"));
    script(&world, "mute", "echo seat lapsed; echo no licence >&2; exec cat <&3 >/dev/null");
    let failed = refusal(&world, json!({ "executablePath": "failing" }));
    let late = refusal(&world, json!({ "executablePath": "mute", "timeout": 1000 }));
    assert!(failed.starts_with(&format!("Error: {AT_START}: Target page, context or browser has been closed\n")));
    assert!(failed.contains("exit status: 3") && failed.len() < 30_000, "{failed}");
    assert!(late.starts_with(&format!("TimeoutError: {AT_START}: Timeout 1000ms exceeded.\n")), "{late}");
    for text in [failed, late] {
        assert!(text.contains("[out] seat lapsed") && text.contains("[err] no licence"), "{text}");
    }
}

#[test]
fn each_reason_has_upstreams_first_line() {
    let world = World::new();
    script(&world, "bare", "echo 'libnss3.so: cannot open shared object file: No such file or directory' >&2");
    let folder = world.workspace.display();
    world.write("text", "");
    for (options, start) in [
        (json!({ "executablePath": "absent" }), "Failed to launch chromium because executable doesn't exist at".into()),
        (json!({ "executablePath": "text" }), format!("Failed to launch: Error: spawn {folder}/text EACCES")),
        (json!({ "channel": "msedge-dev" }), "Chromium distribution 'msedge-dev' is not found at /".into()),
        (json!({ "args": ["--user-data-dir=a"] }), "Pass userDataDir parameter".into()),
        (json!({ "args": ["about:blank"] }), "Arguments can not specify page to be opened".into()),
    ] {
        let refusal = refusal(&world, options);
        assert!(refusal.starts_with(&format!("Error: {AT_START}: {start}")), "{refusal}");
    }
    let bare = refusal(&world, json!({ "executablePath": "bare" }));
    assert!(bare.starts_with("Error: Missing system dependencies required to run browser chrome."), "{bare}");

    script(&world, "second", "exit 21");
    let held =
        world.agent(&["--executable-path=second", "--user-data-dir=held"]).refused("browser_snapshot", json!({}));
    let words = format!("Error: Browser is already in use for {folder}/held, use --isolated to run multiple instances");
    assert!(held.contains(&words), "{held}");
}

//! The `actions` family.

use std::{fs, os::unix::fs::PermissionsExt, process::Command};

use serde_json::{Value, json};

use crate::{
    person::Person,
    support::{Agent, Site, World, kill, until},
};

const ACTIONS: &[&str] = &["--families", "actions", "--timeout-action", "30000"];

fn start(agent: &Agent, options: Value) -> Value {
    agent.call("browser_session_start", options).json()
}

/// The codec and size that ffprobe finds in a video that plays to its end.
fn probe(path: &Value) -> Option<String> {
    let shown = ["-v", "error", "-show_entries", "stream=codec_name,width,height:format=duration", "-of", "csv=p=0"];
    let output =
        String::from_utf8(Command::new("ffprobe").args(shown).arg(path.as_str()?).output().unwrap().stdout).unwrap();
    let (stream, duration) = output.trim().split_once('\n')?;
    (duration.parse::<f64>().ok()? > 0.0).then(|| stream.to_owned())
}

#[test]
fn all_nine_actions_run_under_their_aliases_on_both_engines() {
    let world = World::new();
    let site = Site::new();
    let agent = world.agent(ACTIONS);
    for (transport, browser) in [("auto", "chrome-cdp"), ("playwright", "chrome-playwright")] {
        let id = start(&agent, json!({ "url": site.url("/me"), "transport": transport }))["session_id"].clone();
        let actions = json!([
            { "type": "goto", "url": site.url("/search") },
            { "type": "click", "selector": "button" },
            { "type": "type", "selector": "input", "text": "it's \"tea\"" },
            { "type": "press", "key": "Enter" },
            { "type": "sleep", "ms": 1 },
            { "type": "wait_until", "url": "/titled", "load": "networkidle", "selector": "h1" },
            { "type": "getContent", "selector": "h1", "maxChars": 4 },
            { "type": "js", "expression": "new URLSearchParams(location.search).get('q')" },
            { "type": "capture", "path": format!("shots/{transport}.png") },
        ]);
        let answer = agent.call("browser_session_action", json!({ "session_id": id, "actions": actions }));
        let run = answer.json();
        let results = answer.json()["actionResults"].take();
        assert_eq!(
            (&run["browser"], &run["mode"], &run["finalUrl"]),
            (&json!(browser), &json!("headless"), &json!(site.url("/titled?q=it%27s+%22tea%22")))
        );
        assert_eq!(results[1]["dismissedDialogs"], json!([{ "type": "confirm", "message": "Sure?" }]));
        assert_eq!((&results[6]["text"], &results[7]["value"]), (&json!("q=it"), &json!("it's \"tea\"")));
        assert!(fs::read(world.workspace.join(format!("shots/{transport}.png"))).unwrap().starts_with(b"\x89PNG"));
        assert_eq!(
            (&answer.blocks[1]["type"], &answer.blocks[1]["uri"]),
            (&json!("resource_link"), &run["media"][0]["url"])
        );
        assert_eq!(agent.call("browser_session_list", json!({})).json()["sessions"][0]["session_id"], id);
        agent.call("browser_session_close", json!({ "session_id": id }));
        assert!(
            agent
                .refused("browser_session_action", json!({ "session_id": id, "actions": [] }))
                .contains("There is no session")
        );
    }
}

#[test]
fn a_list_is_checked_whole_and_a_run_stops_at_its_first_failure() {
    let world = World::new();
    let site = Site::new();
    let agent = world.agent(ACTIONS);
    let open = json!({ "type": "navigate", "url": site.url("/me") });
    for (bad, named) in [
        (json!({ "type": "teleport" }), "actions[1].type"),
        (json!({ "type": "click" }), "actions[1].selector"),
        (json!({ "type": "screenshot", "path": "../outside.png" }), "actions[1].path"),
    ] {
        assert!(agent.refused("browser_control", json!({ "actions": [open, bad] })).contains(named));
    }
    assert!(site.visits("/me").is_empty() && world.hosts().is_empty());

    let actions = json!([open, { "type": "click", "selector": "#absent", "timeoutMs": 200 }, { "type": "click", "selector": "button" }]);
    let run: Value = serde_json::from_str(&agent.refused("browser_control", json!({ "actions": actions }))).unwrap();
    assert_eq!(
        run["actionResults"].as_array().unwrap().iter().map(|result| &result["ok"]).collect::<Vec<_>>(),
        [true, false]
    );
    assert!(
        run["error"].as_str().unwrap().starts_with("actions[1]: Timeout 200ms") && run["title"] == "Account",
        "{run}"
    );
    assert!(site.visits("/pay").is_empty());
    assert_eq!(world.status()["sessions"], json!([]));
}

#[test]
fn a_browser_profile_keeps_its_login_between_runs() {
    let world = World::new();
    let site = Site::new();
    let agent = world.agent(ACTIONS);
    let run = |path: &str, action: Value| {
        agent
            .call("browser_control", json!({ "url": site.url(path), "browserProfile": "shop", "actions": [action] }))
            .json()
    };
    run("/login?ada", json!({ "type": "wait", "url": "**/me" }));
    let later = run("/me", json!({ "type": "evaluate", "expression": "who" }));
    assert_eq!(
        (&later["persistentProfile"], &later["profileId"], &later["actionResults"][0]["value"]["cookie"]),
        (&json!(true), &json!("shop"), &json!("ada"))
    );
}

#[test]
fn auto_falls_back_to_playwright_when_the_native_launch_fails() {
    let world = World::new();
    let site = Site::new();
    let real = browser_driver::find_browser(None, &forge_system::own_environment(), false).unwrap();
    let picky = format!(
        "#!/bin/sh\ncase \"$*\" in *hide-crash-restore*) echo 'unknown switch' >&2; exit 2;; esac\nexec '{}' \"$@\"\n",
        real.display()
    );
    fs::set_permissions(world.write("browser", picky), fs::Permissions::from_mode(0o755)).unwrap();
    let run = start(&world.agent(ACTIONS), json!({ "url": site.url("/me"), "executablePath": "browser" }));
    assert_eq!([&run["transportRequested"], &run["transportUsed"], &run["title"]], ["auto", "playwright", "Account"]);
    assert!(run["fallbackReason"].as_str().unwrap().contains("unknown switch"));
}

#[test]
fn a_video_plays_after_a_close_an_idle_stop_and_a_crash() {
    for ending in ["close", "idle", "crash"] {
        let world = World::new();
        let site = Site::new();
        let agent = world.agent(&[ACTIONS, &["--idle-timeout", if ending == "idle" { "500" } else { "0" }]].concat());
        let video = json!({ "size": { "width": 320, "height": 180 } });
        let run = start(
            &agent,
            json!({ "url": site.url("/me"), "recordVideo": video, "actions": [{ "type": "wait", "ms": 500 }] }),
        );
        assert_eq!(
            run["video_recording"],
            json!({ "status": "recording", "dir": world.workspace.join(".playwright-mcp"), "size": video["size"], "count": 1 })
        );
        if ending == "crash" {
            kill(&world.hosts()[0]);
        }
        if ending != "close" {
            let files = || fs::read_dir(world.workspace.join(".playwright-mcp")).unwrap().flatten();
            until("the file to be finished", || files().find_map(|file| probe(&json!(file.path()))));
        }
        let closed = agent.call("browser_session_close", json!({ "session_id": run["session_id"] }));
        assert_eq!(probe(&closed.json()["media"][0]["path"]).as_deref(), Some("vp8,320,180"), "{ending}");
        assert_eq!(closed.blocks[1]["mimeType"], "video/webm");
    }
}

#[test]
fn control_takes_a_paired_relay_first_and_leaves_the_persons_tab_open() {
    let world = World::new();
    let site = Site::new();
    let person = Person::paired(&world, "Default");
    let lent = site.url("/titled?lent");
    person.open(&lent);
    person.lend("lent");
    let agent = world.agent(ACTIONS);
    let actions = json!([{ "type": "extract_text", "selector": "h1" }, { "type": "wait", "ms": 300 }]);
    let run = agent.call("browser_control", json!({ "actions": actions, "recordVideo": true })).json();
    assert_eq!(
        [&run["browser"], &run["transport"], &run["actionResults"][0]["text"]],
        ["chrome-relay", "relay-cdp", "lent"]
    );
    assert!(probe(&run["media"][0]["path"]).is_some(), "{run}");
    assert!(person.target(&lent).is_some());
    assert_eq!(start(&agent, json!({}))["browser"], "chrome-cdp");
    assert!(
        agent
            .refused("browser_control", json!({ "transport": "relay", "browserProfile": "shop" }))
            .contains("takes no browserProfile")
    );
}

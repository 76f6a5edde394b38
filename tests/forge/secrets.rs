//! `--secrets`: no spelling or piece of a secret is shown, and nothing else is harmed.

use std::{fs, os::unix::fs::PermissionsExt, path::Path};

use serde_json::json;

use crate::support::{Agent, Site, World};

const ENGINES: [&str; 2] = ["native", "playwright"];

fn with_secret(world: &World, value: &str, flags: &[&str]) -> Agent {
    let config = world.write("../config.json", json!({ "secrets": { "KEY": value } }).to_string());
    world.agent(&[&["--isolated", "--config", config.to_str().unwrap()], flags].concat())
}

/// The text of every file under a folder.
fn texts_under(folder: &Path) -> String {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.map(|path| if path.is_dir() { texts_under(&path) } else { fs::read_to_string(path).unwrap() }).collect()
}

/// All that answers and files show once the page has spread the secret about.
fn everything_shown(engine: &str, secret: &str) -> String {
    let world = World::new();
    let site = Site::new();
    let agent = with_secret(&world, secret, &["--engine", engine, "--save-session", "--caps", "testing"]);
    agent.open(&site.url("/echo"));
    let mut shown = String::new();
    let mut call = |tool: &str, arguments| {
        let answer = agent.begin(tool, arguments).answer();
        shown += &answer.text;
        answer
    };
    assert!(!call("browser_type", json!({ "target": "input", "text": "KEY" })).is_error);
    let spellings = call("browser_evaluate", json!({ "function": "spread" })).json();
    assert_eq!(spellings, json!(vec!["<secret>KEY</secret>"; 14]));
    let link = call("browser_snapshot", json!({})).reference("link");
    for (tool, arguments) in [
        ("browser_hover", json!({ "target": link })),
        ("browser_generate_locator", json!({ "target": link })),
        ("browser_console_messages", json!({})),
        ("browser_console_messages", json!({ "filename": "console.txt" })),
        ("browser_network_requests", json!({})),
        ("browser_evaluate", json!({ "function": "document.body.innerHTML", "filename": "body.json" })),
        ("browser_evaluate", json!({ "function": format!("field.value === {}", json!(secret)) })),
        ("browser_type", json!({ "target": "input", "text": secret })),
    ] {
        assert!(!call(tool, arguments).is_error, "{tool}");
    }
    call("browser_click", json!({ "target": "p" })).assert_has("strict mode violation");
    call("browser_click", json!({ "target": "a" })).assert_has("strict mode violation");
    shown + &texts_under(&world.workspace)
}

#[track_caller]
fn assert_hidden(shown: &str, pieces: &[&str]) {
    let leaks: Vec<_> = shown.lines().filter(|line| pieces.iter().any(|piece| line.contains(piece))).collect();
    assert!(leaks.is_empty(), "{}", leaks.join("\n"));
}

#[test]
fn a_secret_is_hidden_however_it_is_escaped() {
    for engine in ENGINES {
        assert_hidden(&everything_shown(engine, "Tulip@it's \"<a&b>\"\\é+Quokka!"), &["Tulip", "Quokka"]);
    }
}

#[test]
fn a_long_secret_is_hidden_where_previews_errors_and_locators_cut_it() {
    let secret = format!("sk-live-Tulip-{}-Quokka", "0123456789wxyz".repeat(8));
    for engine in ENGINES {
        assert_hidden(&everything_shown(engine, &secret), &["sk-live", "Tulip", "789wxyz", "Quokka"]);
    }
}

#[test]
fn a_short_secret_leaves_refs_links_and_labels_usable() {
    let site = Site::new();
    for engine in ENGINES {
        let world = World::shared();
        let agent = with_secret(&world, "2", &["--engine", engine, "--families", "sessions"]);
        agent.open(&site.url("/echo"));
        agent.evaluate("() => { echo.innerHTML = '<button>Pay</button>'.repeat(20) + `<h2>${1 + 1}</h2>` }");
        // This answer links to a file whose name has the year.
        let page = agent.call("browser_click", json!({ "target": "input" }));
        page.assert_has("- heading \"<secret>KEY</secret>\" [level=2]").assert_has("[ref=e12]");
        agent.call("browser_click", json!({ "target": "e12" }));
        agent.call("browser_find", json!({ "text": "Pay" })).assert_has("[ref=e12]");
        assert!(agent.refused("browser_click", json!({ "target": "e222" })).contains("Ref e222 not found"));
        assert!(agent.create("shop", "isolated").is_object());
        assert_eq!(agent.listed("shop")["name"], "shop");
    }
    let world = World::shared();
    let agent = with_secret(&world, "Page", &[]);
    agent.open(&site.url("/titled?Page")).assert_has("### Page\n- Page URL").assert_has("- Page Title: <secret>KEY");
}

#[test]
fn a_storage_state_signs_in_and_its_answer_says_what_it_holds() {
    let site = Site::new();
    for engine in ENGINES {
        let world = World::shared();
        let agent = with_secret(&world, "adalovelace", &["--engine", engine, "--caps", "storage"]);
        agent.open(&site.url("/login?adalovelace"));
        agent.call("browser_wait_for", json!({ "text": "Account" }));
        let saved = agent.call("browser_storage_state", json!({ "filename": "state.json" }));
        assert!(saved.section("Notes").contains("secrets in the clear") && saved.section("Notes").contains("KEY"));
        assert_eq!(fs::metadata(world.workspace.join("state.json")).unwrap().permissions().mode() & 0o777, 0o600);

        let next = world.agent(&["--isolated", "--storage-state", "state.json"]);
        let who = site.who_is(&next, "default");
        assert_eq!([&who["cookie"], &who["local"]], ["adalovelace"; 2]);
    }
}

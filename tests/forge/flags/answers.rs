//! Settings that shape tools, answers, files and waits.

use std::fs;

use serde_json::json;

use super::from_every_source;
use crate::support::{Agent, Site, World, until};

fn has_tool(agent: &Agent, name: &str) -> bool {
    let list = agent.request("tools/list", json!({})).response();
    list["result"]["tools"].as_array().unwrap().iter().any(|tool| tool["name"] == name)
}

#[test]
fn code_paths_boxes_console_images_test_ids_and_secrets_shape_the_answers() {
    let world = World::shared();
    let site = Site::new();
    world.write("secrets.env", "CODE=open-sesame\n");
    let settings = [
        ("--codegen=python", "codegen", json!("python")),
        ("--output-dir=out", "outputDir", json!("out")),
        ("--file-paths=absolute", "filePaths", json!("absolute")),
        ("--snapshot-boxes", "snapshot.boxes", json!(true)),
        ("--console-level=debug", "console.level", json!("debug")),
        ("--image-responses=omit", "imageResponses", json!("omit")),
        ("--test-id-attribute=data-qa", "testIdAttribute", json!("data-qa")),
        ("--secrets=secrets.env", "secrets", json!({ "CODE": "open-sesame" })),
    ];
    from_every_source(&world, &settings, |agent| {
        let opened = agent.open(&site.url("/settings"));
        opened.assert_has("```python").assert_has("[box=");
        let log = opened.section("Events").split_whitespace().find(|word| word.contains("console-")).unwrap();
        assert!(fs::read_to_string(log.split('#').next().unwrap()).unwrap().contains("a debug line"));

        let picture = agent.call("browser_take_screenshot", json!({}));
        assert_eq!(picture.assert_has(&format!("({}/out/page-", world.workspace.display())).blocks.len(), 1);
        agent
            .call("browser_hover", json!({ "target": opened.reference("\"Go\"") }))
            .assert_has("get_by_test_id(\"go\")");

        agent.call("browser_type", json!({ "target": "input", "text": "CODE" }));
        let typed =
            agent.evaluate("() => [document.querySelector('input').value].flatMap(text => [text, text.length])");
        assert_eq!(typed, json!(["<secret>CODE</secret>", 11]));
    });
}

#[test]
fn answers_can_go_without_code_snapshots_and_text() {
    let world = World::shared();
    let site = Site::new();
    let settings = [
        ("--codegen=none", "codegen", json!("none")),
        ("--snapshot-mode=none", "snapshot.mode", json!("none")),
        ("--image-responses=only", "imageResponses", json!("only")),
    ];
    from_every_source(&world, &settings, |agent| {
        let opened = agent.open(&site.url("/titled?a"));
        assert!(!opened.text.contains("### Snapshot") && !opened.text.contains("### Ran"), "{}", opened.text);
        let blocks = agent.call("browser_take_screenshot", json!({})).blocks;
        assert_eq!(blocks.iter().map(|block| &block["type"]).collect::<Vec<_>>(), ["image"]);
    });
    for (language, code) in [("java", "page.navigate("), ("csharp", "GotoAsync("), ("typescript", "await page.goto(")] {
        world.agent(&["--isolated", "--codegen", language]).open(&site.url("/titled?a")).assert_has(code);
    }
}

#[test]
fn capabilities_add_tools() {
    let world = World::shared();
    let tools = |agent: &Agent| {
        ["browser_pdf_save", "browser_mouse_click_xy", "browser_route"].map(|name| has_tool(agent, name))
    };
    from_every_source(&world, &[("--caps=pdf,vision", "capabilities", json!(["pdf", "vision"]))], |agent| {
        assert_eq!(tools(agent), [true, true, false]);
    });
    assert_eq!(tools(&world.agent(&["--vision"])), [false, true, false]);
    assert_eq!(tools(&world.agent(&["--caps=pdf", "--caps", "network"])), [true, false, true]);
    assert_eq!(
        tools(&world.agent(&["--caps=pdf,vision", "--without-tools", "browser_pdf_save"])),
        [false, true, false]
    );
    let list = world.agent(&["--schemas", "portable"]).request("tools/list", json!({})).response().to_string();
    assert!(list.contains("inputSchema") && !list.contains("$schema"));
}

#[test]
fn files_are_reached_outside_the_workspace_when_allowed_and_old_output_is_deleted() {
    let world = World::shared();
    let url = format!("file://{}", world.write("../outside.txt", "Outside").canonicalize().unwrap().display());
    assert!(world.agent(&["--isolated"]).refused("browser_navigate", json!({ "url": url })).contains("file:"));
    let settings = [
        ("--allow-unrestricted-file-access", "allowUnrestrictedFileAccess", json!(true)),
        ("--output-max-size=1000", "outputMaxSize", json!(1000)),
    ];
    from_every_source(&world, &settings, |agent| {
        agent
            .call("browser_evaluate", json!({ "function": "'x'.repeat(2000)", "filename": ".playwright-mcp/old.txt" }));
        let old = world.workspace.join(".playwright-mcp/old.txt");
        assert!(old.exists());
        agent.open(&url).assert_has("Outside");
        assert!(!old.exists());
        agent.call("browser_snapshot", json!({ "filename": "../outside.md" }));
    });
}

#[test]
fn timeouts_end_actions_and_navigations() {
    let world = World::shared();
    let (site, _release) = Site::holding(|_| true);
    let settings = [
        ("--timeout-action=301", "timeouts.action", json!(301)),
        ("--timeout-navigation=302", "timeouts.navigation", json!(302)),
    ];
    from_every_source(&world, &settings, |agent| {
        agent.evaluate("() => document.body.innerHTML = '<button disabled>Go</button>'");
        assert!(agent.refused("browser_click", json!({ "target": "button" })).contains("Timeout 301ms exceeded"));
        assert!(
            agent.refused("browser_navigate", json!({ "url": site.url("/never") })).contains("Timeout 302ms exceeded")
        );
    });
}

#[test]
fn an_action_waits_for_timers_that_are_due_within_the_settle_time() {
    let world = World::shared();
    let site = Site::new();
    from_every_source(&world, &[("--timeout-settle=20000", "timeouts.settle", json!(20000))], |agent| {
        agent.open(&site.url("/settings"));
        agent.call("browser_click", json!({ "target": "button" })).assert_has("button \"Later\"");
    });
}

#[test]
fn an_idle_session_is_put_away_and_comes_back() {
    let world = World::new();
    let site = Site::new();
    from_every_source(&world, &[("--idle-timeout=500", "timeouts.idle", json!(500))], |agent| {
        agent.open(&site.url("/titled?back"));
        until("the session to close", || (world.status()["sessions"][0]["status"] == "closed").then_some(()));
        agent.call("browser_snapshot", json!({})).assert_has("heading \"back\"");
    });
}

#[test]
fn a_batch_takes_its_calls_arguments_as_the_strings_that_portable_schemas_list() {
    let world = World::shared();
    let site = Site::new();
    let agent = world.agent(&["--isolated", "--lean", "--schemas", "portable"]);
    let arguments = json!({ "url": site.url("/titled?portable") }).to_string();
    let calls = json!([{ "tool": "browser_navigate", "arguments": arguments }]);
    agent.call("browser_batch", json!({ "calls": calls })).assert_has("portable");
}

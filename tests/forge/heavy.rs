//! Large results, images and files: each has a limit, and none holds up another session.

use std::{
    fs::{self, File},
    io::Write,
};

use rustix::fs::{CWD, Mode, OFlags, mkfifoat};
use serde_json::json;

use crate::support::{Reply, Site, World, until};

#[test]
fn a_result_or_an_address_over_its_limit_is_refused() {
    let site = Site::new();
    for engine in ["native", "playwright"] {
        let world = World::new();
        let agent = world.agent(&["--isolated", "--engine", engine]);
        agent.open(&site.url("/webmcp"));
        let address = format!("data:text/html,{}", "x".repeat(512 << 10));
        let mut calls = vec![
            ("browser_evaluate", json!({ "function": "'x'.repeat(17 << 20)" }), "16 MiB"),
            ("browser_run_code_unsafe", json!({ "code": "() => 'x'.repeat(17 << 20)" }), "16 MiB"),
            ("browser_navigate", json!({ "url": address }), "512 KiB"),
            ("browser_tabs", json!({ "action": "new", "url": address }), "512 KiB"),
        ];
        if engine == "native" {
            agent.evaluate("() => { tools[0].run = () => 'x'.repeat(17 << 20) }");
            calls.push(("webmcp_add_to_cart", json!({}), "16 MiB"));
            calls.push((
                "browser_evaluate",
                json!({ "function": "() => { throw Error('x'.repeat(17 << 20)) }" }),
                "16 MiB",
            ));
        }
        for (tool, arguments, limit) in calls {
            let refusal = agent.refused(tool, arguments);
            assert!(refusal.len() < 1000 && refusal.contains(limit), "{tool} on {engine}: {refusal:.300}");
        }
        assert_eq!(agent.evaluate("document.title"), "Shop");
    }
}

/// The most that the TypeScript SDK reads as one message.
const MESSAGE_LIMIT: usize = 10 << 20;

/// The content of the file that `text` names after `words`.
fn named_file(world: &World, text: &str, words: &str) -> String {
    let (_, rest) = text.split_once(words).unwrap_or_else(|| panic!("{words:?} is not in {text:.300}"));
    fs::read_to_string(world.workspace.join(rest.split_whitespace().next().unwrap().trim_end_matches('.'))).unwrap()
}

#[test]
fn a_text_that_is_too_large_for_a_message_goes_on_in_a_file() {
    let world = World::new();
    let site = Site::new();
    let agent = world.agent(&["--isolated"]);
    agent.open(&site.url("/titled?a"));
    // JSON spells the second in twice its length, and a message spells that in twice again.
    for (character, count) in [('§', 11 << 19), ('"', 3 << 20)] {
        let function = format!("() => '{character}'.repeat({count})");
        let answer = agent.call("browser_evaluate", json!({ "function": function }));
        assert!(json!(answer.blocks).to_string().len() < MESSAGE_LIMIT);
        answer.assert_has("Cut because the answer was over 9 MiB").assert_has("### Ran Playwright code");
        let whole = answer.section("Result").to_owned() + &named_file(&world, &answer.text, "The rest is in ");
        assert_eq!(whole.matches(character).count(), count + if character == '"' { 2 } else { 0 });
    }
    assert_eq!(agent.evaluate("() => 'x'.repeat(8 << 20)").as_str().unwrap().len(), 8 << 20);
}

#[test]
fn an_inline_screenshot_of_a_photo_stays_under_five_megabytes() {
    let world = World::new();
    let site = Site::new();
    let agent = world.agent(&["--isolated"]);
    agent.open(&site.url("/noise"));
    let answer = agent.call("browser_take_screenshot", json!({ "fullPage": true }));
    let image = answer.blocks.iter().find(|block| block["type"] == "image").unwrap();
    let data = image["data"].as_str().unwrap();
    assert!(data.len() <= 5_000_000 && data.starts_with("/9j/") && image["mimeType"] == "image/jpeg");
    let (_, rest) = answer.text.split_once("to stay under 5 MB. ").unwrap();
    let saved = fs::read(world.workspace.join(rest.split(' ').next().unwrap())).unwrap();
    assert!(saved.starts_with(b"\x89PNG") && saved.len() > 5_000_000);
}

#[test]
fn a_screenshot_that_is_taken_in_strips_has_every_row_in_its_place() {
    let world = World::new();
    let workspace = world.workspace.clone();
    let site = Site::with(move |visit| fs::read(workspace.join(&visit.path[1..])).ok().map(Reply::from_data));
    let agent = world.agent(&["--isolated"]);
    agent.open(&site.url("/bands"));
    // JPEG blurs the edges of the bands.
    for (name, edge) in [("all.png", 0), ("all.webp", 0), ("all.jpeg", 8)] {
        agent.call("browser_take_screenshot", json!({ "fullPage": true, "filename": name }));
        assert_eq!(agent.evaluate(&format!("compare('/{name}', {edge})")), json!([1280, 6500, []]), "{name}");
    }
    agent.evaluate("() => { document.body.style.height = '17000px' }");
    let refusal = agent.refused("browser_take_screenshot", json!({ "fullPage": true, "type": "webp" }));
    assert!(refusal.contains("16383 px a side"), "{refusal}");
}

/// A named pipe stands for a slow disk.
#[test]
fn a_file_that_is_slow_to_read_holds_up_no_other_session() {
    let world = World::new();
    let other = world.agent(&["--isolated"]);
    for (flag, content) in [("--init-script", "window.early = 1"), ("--storage-state", "{}")] {
        let file = world.write(&flag[2..], content);
        let slow = world.agent(&["--isolated", flag, &flag[2..]]);
        fs::remove_file(&file).unwrap();
        mkfifoat(CWD, &file, Mode::RWXU).unwrap();
        let held = slow.begin("browser_evaluate", json!({ "function": "1" }));
        let opened =
            || rustix::fs::open(&file, OFlags::WRONLY | OFlags::NONBLOCK | OFlags::CLOEXEC, Mode::empty()).ok();
        let mut pipe = File::from(until("the daemon to read the file", opened));

        assert_eq!(other.evaluate("1 + 1"), 2);
        pipe.write_all(content.as_bytes()).unwrap();
        drop(pipe);
        assert_eq!(held.answer().json(), 1);
    }
}

#[test]
fn an_output_folder_that_is_busy_holds_up_no_other_session() {
    let world = World::new();
    let other = world.agent(&["--isolated"]);
    let slow = world.agent(&["--isolated", "--output-max-size=1000"]);
    let folder = world.workspace.join(".playwright-mcp");
    fs::create_dir(&folder).unwrap();
    let lock = File::open(&folder).unwrap();
    lock.lock().unwrap();
    let held = slow.begin("browser_take_screenshot", json!({}));
    until("the image", || fs::read_dir(&folder).unwrap().next()).unwrap();

    assert_eq!(other.evaluate("1 + 1"), 2);
    drop(lock);
    assert!(!held.answer().is_error);
}

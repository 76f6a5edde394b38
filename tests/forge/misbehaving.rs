//! Pages that misbehave hurt only their own session.

use std::{
    io::{BufRead, BufReader, Write},
    net::TcpListener,
    thread,
};

use serde_json::json;

use crate::support::{Agent, Site, World, everywhere, until};

/// Lets `trouble` loose in one session. Another, in the same browser and on the same site, must notice nothing.
fn beside_a_neighbour(trouble: impl FnOnce(&Agent, &World)) {
    beside_a_neighbour_with(&[], trouble);
}

fn beside_a_neighbour_with(flags: &[&str], trouble: impl FnOnce(&Agent, &World)) {
    let world = World::new();
    let site = Site::new();
    let [unruly, neighbour] = [(); 2].map(|()| world.agent(&[&["--isolated"], flags].concat()));
    site.sign_in(&neighbour, "default", "ada");
    neighbour.evaluate("window.mark = 'same document'");
    let hosts = world.hosts();
    unruly.open(&site.url("/unruly"));
    trouble(&unruly, &world);

    assert_eq!(neighbour.evaluate("mark"), "same document");
    let paid = neighbour.call("browser_click", json!({ "target": "text=Pay" }));
    assert_eq!([paid.section("Notes"), paid.section("Open tabs"), paid.section("Modal state")], [""; 3]);
    assert_eq!((site.visits("/pay").len(), site.who_is(&neighbour, "default")), (1, everywhere("ada")));
    assert_eq!(world.hosts(), hosts);
}

fn press(agent: &Agent, button: &str) -> String {
    agent.begin("browser_click", json!({ "target": format!("#{button}") })).answer().text
}

#[test]
fn a_console_flood_without_end() {
    beside_a_neighbour(|unruly, _| {
        press(unruly, "flood");

        let is_muted = json!({ "function": "console.error.name !== 'error'" });
        until("the muting", || {
            let answer = unruly.begin("browser_evaluate", is_muted.clone()).answer();
            (answer.section("Result") == "true").then_some(())
        });
        assert!(unruly.call("browser_console_messages", json!({})).text.len() < 2 << 20);
    });
}

#[test]
fn popups_without_end() {
    beside_a_neighbour(|unruly, world| {
        press(unruly, "popups");
        until("a hundred tabs", || world.status()["sessions"][1]["tabs"].as_u64().filter(|tabs| *tabs == 100));
        assert!(unruly.refused("browser_tabs", json!({ "action": "new" })).contains("at most 100 tabs"));
    });
}

#[test]
fn dialogs_without_end() {
    beside_a_neighbour(|unruly, _| {
        assert!(press(unruly, "dialogs").contains("\"Again\""));
        unruly.call("browser_handle_dialog", json!({ "accept": true })).assert_has("\"Again\"");
    });
}

#[test]
fn ten_thousand_levels_of_nesting() {
    // The browser takes seconds to lay this out, and longer on a busy machine.
    beside_a_neighbour_with(&["--timeout-action=60000"], |unruly, _| {
        let answer = press(unruly, "nest");
        // Chromium's own layout may overflow its stack.
        assert!(answer.contains("heading \"Deepest\"") || answer.contains("The page crashed"), "{answer}");
        unruly.call("browser_snapshot", json!({})).assert_has("button \"Nest\"");
    });
}

#[test]
fn a_click_handler_without_end() {
    beside_a_neighbour(|unruly, _| {
        let answer = press(unruly, "loop");
        assert!(answer.contains("Timeout 5000ms exceeded") && answer.contains("the click was sent"), "{answer}");
        unruly.call("browser_close", json!({}));
    });
}

#[test]
fn replaced_built_ins() {
    beside_a_neighbour(|unruly, _| {
        assert!(press(unruly, "replace").contains("button \"Flood\""));
        assert!(press(unruly, "flood").contains(": clicked"));
    });
}

#[test]
fn a_download_larger_than_the_disk() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/huge.bin", listener.local_addr().unwrap());
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            thread::spawn(move || -> std::io::Result<()> {
                BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
                write!(
                    stream,
                    "HTTP/1.1 200 OK\r\nContent-Disposition: attachment\r\nContent-Length: {}\r\n\r\n",
                    1u64 << 50
                )?;
                stream.write_all(&[0; 1 << 20])?;
                std::io::copy(&mut stream, &mut std::io::sink()).map(drop)
            });
        }
    });
    beside_a_neighbour(|unruly, _| {
        let mut told = unruly.open(&url).text;
        until("the refusal", || {
            told += &unruly.call("browser_snapshot", json!({})).text;
            told.contains("Download of huge.bin failed: it would fill the disk").then_some(())
        });
    });
}

#[test]
fn a_flood_of_address_changes() {
    beside_a_neighbour(|unruly, _| {
        press(unruly, "push");
        let last = until("the loop's end", || {
            let answer = unruly.begin("browser_evaluate", json!({ "function": "location.search" })).answer();
            (!answer.is_error).then(|| answer.json())
        });
        assert_ne!(last, "?page=49999", "every change reached the browser");
    });
}

#[test]
fn the_browsers_own_pages_open_only_where_they_are_harmless() {
    beside_a_neighbour(|unruly, world| {
        let fatal = [
            "chrome://settings",
            "chrome:history",
            "chrome://help",
            "view-source:chrome://password-manager",
            "chrome://quit",
            "chrome://inducebrowsercrashforrealz",
            "chrome://crash/browser/heap-overflow",
        ];
        let refused = |agent: &Agent, tool, arguments| {
            let refusal = agent.refused(tool, arguments);
            assert!(refusal.contains("cannot be opened"), "{tool}: {refusal}");
        };
        for url in fatal {
            refused(unruly, "browser_navigate", json!({ "url": url }));
        }
        let url = fatal[0];
        let other = world.agent(&["--isolated", "--families", "sessions,actions"]);
        refused(&other, "browser_tabs", json!({ "action": "new", "url": url }));
        refused(&other, "resume_session", json!({ "sessionId": "default", "url": url }));
        refused(&other, "browser_control", json!({ "url": url }));
        refused(&other, "browser_run_code_unsafe", json!({ "code": format!("page => page.goto('{url}')") }));

        unruly.open("chrome://version").assert_has("Page Title: About Version");
        unruly.open("chrome://chrome-urls");
        unruly.call("browser_click", json!({ "target": "a:text-is('chrome://settings')" }));
    });
}

#[test]
fn a_fork_does_not_take_a_profiles_own_page_into_the_pool() {
    let world = World::new();
    let agent = world.agent(&["--families", "sessions"]);
    agent.open("chrome://settings").assert_has("Page Title: Settings");
    assert!(agent.refused("browser_navigate", json!({ "url": "chrome://quit" })).contains("cannot be opened"));
    agent.call("fork_session", json!({ "sourceSessionId": "default", "name": "copy", "profileMode": "isolated" }));
    agent
        .call("browser_snapshot", json!({ "sessionId": "copy" }))
        .assert_has("cannot be opened in an isolated session");
}

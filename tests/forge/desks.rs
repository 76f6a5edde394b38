//! A few desks serve any number of sessions.

use std::fs;

use serde_json::json;

use crate::support::{SESSIONS, Site, World, everywhere, until};

#[test]
fn five_logins_share_two_desks() {
    let world = World::new();
    let site = Site::new();
    world.configure("desks = 2\n");
    let agent = world.agent(SESSIONS);
    let names = ["a", "b", "c", "d", "e"];
    for name in names {
        agent.create(name, "isolated");
        site.sign_in(&agent, name, name);
    }
    assert_eq!(names.map(|name| agent.listed(name)["status"] == "ready"), [false, false, false, true, true]);
    std::thread::scope(|scope| {
        for name in names {
            let site = &site;
            let agent = &agent;
            scope.spawn(move || assert_eq!(site.who_is(agent, name), everywhere(name)));
        }
    });
}

#[test]
fn a_session_with_a_dialog_keeps_its_desk_while_the_next_waits_with_progress() {
    let world = World::new();
    let site = Site::new();
    world.configure("desks = 1\n");
    let holder = world.agent(&["--isolated", "--slot", "holder"]);
    let waiter = world.agent(&["--isolated"]);
    holder.open(&site.url("/awkward")).assert_has("dialog");
    let call = waiter.begin("browser_navigate", json!({ "url": site.url("/me") }));
    let progress = until("progress", || waiter.unasked().pop());
    assert_eq!(progress["params"]["message"], "Waiting for a desk, held by slot \"holder\"");
    holder.call("browser_handle_dialog", json!({ "accept": true }));
    call.answer().assert_has("heading \"Account\"");
}

#[test]
fn a_projects_pool_file_sets_its_desks_and_its_states_resume() {
    let world = World::new();
    let site = Site::new();
    world.write(
        ".claude/playwright-pool.json",
        r#"{"version": 1, "desks": [{"port": 9222}], "idle_timeout_seconds": 600, "state_dir": "states"}"#,
    );
    let cookie = json!({ "name": "sid", "value": "ada", "domain": "127.0.0.1", "path": "/", "expires": -1 });
    world.write("states/old.json", json!({ "cookies": [cookie], "origins": [] }).to_string());
    let agent = world.agent(SESSIONS);
    assert_eq!(site.who_is(&agent, "old")["cookie"], "ada");
    agent.create("new", "isolated");
    site.sign_in(&agent, "new", "bob");
    let pool = agent.call("pool_status", json!({})).json();
    assert_eq!((&pool["desks"], &pool["free"], &pool["seated"][0]["name"]), (&json!(1), &json!(0), &json!("new")));
    agent.call("close_session", json!({ "sessionId": "new" }));
    assert!(fs::read_to_string(world.workspace.join("states/new.json")).unwrap().contains("bob"));
}

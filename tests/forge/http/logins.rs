//! No login crosses between projects.

use std::{fs, os::unix::fs::symlink, path::Path};

use serde_json::{Value, json};

use super::{Server, client::Client, create_token};
use crate::support::{SESSIONS, Site, World, everywhere};

const FAMILIES: [&str; 2] = ["--families", "sessions,actions"];
const POOL_FILE: &str = ".claude/playwright-pool.json";

/// A token of `project`, whose workspace is the folder of that name.
fn token_for(world: &World, project: &str, flags: &[&str]) -> String {
    fs::create_dir_all(world.workspace.join(project)).unwrap();
    create_token(world, &[&["--project", project, "--workspace", project], flags].concat())
}

fn cookie_of(client: &Client, site: &Site, session: &str) -> Value {
    client.call("browser_navigate", json!({ "url": site.url("/me"), "sessionId": session }));
    client.call("browser_evaluate", json!({ "function": "() => who", "sessionId": session })).json()["cookie"].take()
}

fn state_of(user: &str) -> String {
    let cookie = json!({ "name": "sid", "value": user, "domain": "127.0.0.1", "path": "/", "expires": -1 });
    json!({ "cookies": [cookie], "origins": [] }).to_string()
}

fn names(list: &Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|row| row["name"].as_str().unwrap()).collect()
}

#[test]
fn an_implied_profile_is_its_projects_and_a_named_one_is_shared() {
    let world = World::new();
    let site = Site::new();
    let [red, blue] = ["red", "blue"].map(|project| world.agent(&[SESSIONS, &["--project", project]].concat()));
    let own = red.create("shop", "persistent")["profile"].take();
    site.sign_in(&red, "shop", "ada");
    blue.create("shop", "persistent");
    assert_eq!(site.who_is(&blue, "shop"), everywhere(""));

    let profile_of = |agent: &crate::support::Agent, name: &str, profile: &str| {
        agent.call("create_session", json!({ "name": name, "profile": profile })).json()["profile"].take()
    };
    assert_eq!(profile_of(&red, "again", "shop"), own);
    assert_eq!(profile_of(&red, "a", "work"), profile_of(&blue, "a", "work"));
    let flagged = world.agent(&[SESSIONS, &["--project", "red", "--profile", "shop"]].concat());
    assert_eq!(site.who_is(&flagged, "default")["cookie"], "ada");

    fs::create_dir(world.home.join("profiles/mail")).unwrap();
    assert!(red.create("mail", "persistent")["notes"][0].as_str().unwrap().contains("not the machine's profile"));
}

#[test]
fn a_token_reaches_the_machines_profiles_only_with_the_grant() {
    let world = World::new();
    let site = Site::new();
    let owner = world.agent(&[SESSIONS, &["--project", "guest", "--slot", "owner"]].concat());
    site.sign_in(&owner, "default", "owner");
    fs::create_dir(world.home.join("profiles/bank")).unwrap();
    let server = Server::new(&world, &FAMILIES);
    let guest = server.session(Some(&token_for(&world, "guest", &["--role", "lead"])));
    let trusted = server.session(Some(&token_for(&world, "guest", &["--allow-all-profiles"])));

    for (client, name, user) in [(&guest, "a", ""), (&trusted, "b", "owner")] {
        assert_eq!(cookie_of(client, &site, "default"), user);
        client.call("create_session", json!({ "name": name, "profile": "default" }));
        assert_eq!(cookie_of(client, &site, name), user);
        let actions = json!([{ "type": "evaluate", "expression": "who" }]);
        let run = json!({ "url": site.url("/me"), "browserProfile": "default", "actions": actions });
        assert_eq!(client.call("browser_control", run).json()["actionResults"][0]["value"]["cookie"], user);
    }
    assert_eq!(names(&guest.call("list_local_profiles", json!({})).json()), ["default"]);
    assert_eq!(names(&trusted.call("list_local_profiles", json!({})).json()), ["bank", "default"]);

    let id = owner.listed("owner")["id"].take();
    guest.attempt("browser_snapshot", json!({ "sessionId": id })).assert_has("outside your token's project");
    guest.attempt("fork_session", json!({ "sourceSessionId": id, "name": "c" })).assert_has("outside your token's");
    guest.attempt("browser_control", json!({ "transport": "relay" })).assert_has("--allow-all-profiles");
    guest.call("close_session", json!({ "sessionId": id }));
}

#[test]
fn a_token_does_not_get_an_attached_browsers_logins() {
    let world = World::new();
    let site = Site::new();
    let server = Server::new(&world, &["--cdp-endpoint", &site.url("")]);
    let guest = server.session(Some(&token_for(&world, "guest", &[])));
    guest.attempt("browser_snapshot", json!({})).assert_has("--allow-all-profiles");
}

#[test]
fn a_slots_default_session_keeps_its_profile_under_a_token_without_the_grant() {
    let world = World::new();
    let site = Site::new();
    let server = Server::new(&world, &FAMILIES);
    let earlier = server.session(Some(&token_for(&world, "shop", &["--slot", "ci", "--allow-all-profiles"])));
    earlier.open(&site.url("/login?ada"));
    world.output(&["stop"]);
    let later = server.session(Some(&token_for(&world, "shop", &["--slot", "ci"])));
    assert_eq!(cookie_of(&later, &site, "default"), "ada");
}

#[test]
fn a_pool_file_leads_no_token_to_other_states() {
    let world = World::new();
    let token = create_token(&world, &[]);
    let outside = world.write("../elsewhere/bank.json", state_of("owner"));
    world.write("states/own.json", state_of("ada"));
    symlink(&outside, world.workspace.join("states/linked.json")).unwrap();
    symlink(outside.parent().unwrap(), world.workspace.join("link")).unwrap();
    for (state_dir, expected) in [("../elsewhere", &[][..]), ("link", &[]), ("states", &["own"])] {
        world.write(POOL_FILE, json!({ "state_dir": state_dir }).to_string());
        let server = Server::new(&world, &FAMILIES);
        assert_eq!(names(&server.session(Some(&token)).call("list_sessions", json!({})).json()), expected);
    }

    // A local server in the same folder reads the pool file too, and its project is the token's.
    world.write(POOL_FILE, r#"{ "state_dir": "link" }"#);
    assert_eq!(world.agent(SESSIONS).listed("bank")["status"], "closed");
    fs::remove_file(world.workspace.join("states/own.json")).unwrap();
    symlink(&outside, world.workspace.join("states/own.json")).unwrap();
    let server = Server::new(&world, &FAMILIES);
    for name in ["bank", "own"] {
        let answer = server.session(Some(&token)).attempt("resume_session", json!({ "sessionId": name }));
        answer.assert_has("outside your token's workspace");
    }
}

#[test]
fn projects_in_one_workspace_do_not_share_a_pools_state_file() {
    let world = World::new();
    let site = Site::new();
    world.write(POOL_FILE, r#"{ "state_dir": "states" }"#);
    let [red, blue] = ["red", "blue"].map(|project| world.agent(&[SESSIONS, &["--project", project]].concat()));
    red.create("shop", "isolated");
    site.sign_in(&red, "shop", "ada");
    red.call("close_session", json!({ "sessionId": "shop" }));
    blue.create("shop", "isolated");
    assert_eq!(site.who_is(&blue, "shop"), everywhere(""));
    blue.call("close_session", json!({ "sessionId": "shop", "discard": true }));
    assert_eq!(site.who_is(&red, "shop"), everywhere("ada"));
}

#[test]
fn profiles_and_states_inside_a_tokens_workspace_stay_closed() {
    let world = World::new();
    let [profiles, states] = ["profiles", "states"].map(|name| world.workspace.join(name));
    world.configure(format!("profile_root = {profiles:?}\nstate_dir = {states:?}\n"));
    let server = Server::new(&world, &["--isolated", "--caps", "storage"]);
    let holder = server.session(Some(&create_token(&world, &[])));
    for file in ["profiles/default/forge-state.json", "states/a.json"] {
        world.write(Path::new(file), state_of("owner"));
        holder.attempt("browser_set_storage_state", json!({ "filename": file })).assert_has("File access denied");
    }
}

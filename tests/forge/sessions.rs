//! The `sessions` and `instances` families.

use std::{fs, os::unix::fs::symlink};

use serde_json::json;

use crate::support::{SESSIONS, Site, World, everywhere};

#[test]
fn a_fork_opens_signed_in_on_its_sources_page_and_then_goes_its_own_way() {
    let world = World::new();
    let site = Site::new();
    let agent = world.agent(SESSIONS);
    assert_eq!(agent.create("auth", "persistent")["status"], "idle");
    assert!(world.hosts().is_empty());
    site.sign_in(&agent, "auth", "ada");
    agent.call("fork_session", json!({ "sourceSessionId": "auth", "name": "copy", "profileMode": "isolated" }));
    assert_eq!(
        agent.call("browser_evaluate", json!({ "function": "who", "sessionId": "copy" })).json(),
        everywhere("ada")
    );
    assert_eq!((site.visits("/me").len(), site.visits("/login").len()), (2, 1), "the site sees nothing but the page");
    site.sign_in(&agent, "copy", "bob");
    assert_eq!(site.who_is(&agent, "auth"), everywhere("ada"));
}

#[test]
fn a_closed_profile_seeds_another() {
    let world = World::new();
    let site = Site::new();
    let agent = world.agent(SESSIONS);
    agent.create("auth", "persistent");
    site.sign_in(&agent, "auth", "ada");
    world.output(&["stop"]);
    agent.call(
        "create_session",
        json!({ "name": "seeded", "profileSource": { "type": "session", "sessionId": "auth" } }),
    );
    assert_eq!(agent.listed("auth")["status"], "closed");
    assert_eq!(site.who_is(&agent, "seeded"), everywhere("ada"));
    let profiles = agent.call("list_local_profiles", json!({})).json();
    assert_eq!([&profiles[0]["name"], &profiles[1]["name"]], ["auth", "seeded"]);
}

#[test]
fn close_restart_and_a_stop_keep_the_login_and_discard_does_not() {
    let world = World::new();
    let site = Site::new();
    let agent = world.agent(&[SESSIONS, &["--slot", "me"]].concat());
    for mode in ["persistent", "isolated"] {
        let route = json!({ "sessionId": agent.create(mode, mode)["sessionId"] });
        site.sign_in(&agent, mode, "ada");
        assert_eq!(agent.call("close_session", route.clone()).json()["status"], "closed");
        assert_eq!(site.who_is(&agent, mode), everywhere("ada"));
        assert_eq!(agent.call("restart_session", route).json()["status"], "ready");
        assert_eq!(site.who_is(&agent, mode), everywhere("ada"));
        world.output(&["stop"]);
        assert_eq!(site.who_is(&agent, mode), everywhere("ada"));
        agent.call("close_session", json!({ "sessionId": mode, "discard": true }));
        agent.create(mode, mode);
        assert_eq!(site.who_is(&agent, mode), everywhere(""));
    }
}

#[test]
fn names_resolve_in_the_project_and_a_worker_controls_only_its_own() {
    let world = World::new();
    let agent = |flags: &[&str]| world.agent(&[SESSIONS, flags].concat());
    let creator = agent(&[]);
    let worker = agent(&[]);
    let lead = agent(&["--role", "lead"]);
    let stranger = agent(&["--project", "other", "--role", "lead"]);
    let id = creator.create("shop", "isolated")["sessionId"].clone();
    assert_eq!(id.as_str().unwrap().len(), 32);
    for name in [id, "shop".into()] {
        assert!(stranger.refused("close_session", json!({ "sessionId": name })).contains("There is no session"));
    }
    for tool in ["close_session", "restart_session"] {
        assert!(worker.refused(tool, json!({ "sessionId": "shop" })).contains("Only a lead"));
    }
    assert!(
        worker
            .refused("browser_snapshot", json!({ "sessionId": "nobody" }))
            .contains("\"nobody\". Known sessions: default, shop.")
    );
    lead.call("close_session", json!({ "sessionId": "shop", "discard": true }));
    assert!(creator.listed("shop").is_null());
}

#[test]
fn of_ten_callers_who_race_for_a_name_one_gets_it() {
    let world = World::new();
    let agents: Vec<_> = (0..10).map(|_| world.agent(SESSIONS)).collect();
    let calls: Vec<_> = agents.iter().map(|agent| agent.begin("create_session", json!({ "name": "shop" }))).collect();
    let losers: Vec<_> = calls.into_iter().map(|call| call.answer()).filter(|answer| answer.is_error).collect();
    assert_eq!(losers.iter().filter(|answer| answer.text.contains("already exists")).count(), 9, "{losers:?}");
    for bad in [json!({ "name": "../shop" }), json!({ "name": "fine", "profile": "/tmp" })] {
        assert!(agents[0].refused("create_session", bad).contains("not a valid name"));
    }
}

#[test]
fn closing_skips_the_queue_and_ends_the_running_call() {
    let world = World::new();
    let site = Site::new();
    let agent = world.agent(SESSIONS);
    agent.create("slow", "isolated");
    site.sign_in(&agent, "slow", "ada");
    let stuck = agent.begin(
        "browser_evaluate",
        json!({ "function": "() => fetch('/begun').then(() => new Promise(() => {}))", "sessionId": "slow" }),
    );
    crate::support::until("the call to begin", || site.visits("/begun").pop());
    agent.call("close_session", json!({ "sessionId": "slow" }));
    stuck.answer().assert_has("outcome is unknown");
    assert_eq!(site.who_is(&agent, "slow"), everywhere("ada"));
}

#[test]
fn a_live_foreign_lock_is_named_and_a_stale_one_clears_itself() {
    let world = World::new();
    let site = Site::new();
    let agent = world.agent(SESSIONS);
    let profile = std::path::PathBuf::from(agent.create("shop", "persistent")["profile"].as_str().unwrap());
    agent.call("create_session", json!({ "name": "easy", "profile": "shop", "profileMode": "fallback-isolated" }));
    let mut holder = std::process::Command::new("sleep").arg("600").spawn().unwrap();
    fs::create_dir_all(&profile).unwrap();
    let host = rustix::system::uname().nodename().to_string_lossy().into_owned();
    symlink(format!("{host}-{}", holder.id()), profile.join("SingletonLock")).unwrap();

    let refusal = agent.refused("browser_snapshot", json!({ "sessionId": "shop" }));
    let fallen_back = agent.call("browser_snapshot", json!({ "sessionId": "easy" }));
    holder.kill().unwrap();
    holder.wait().unwrap();
    assert!(refusal.contains(&format!("process {} (sleep)", holder.id())), "{refusal}");
    assert_eq!(agent.listed("shop")["status"], "profile_locked");
    fallen_back.assert_has("goes on isolated");
    site.sign_in(&agent, "shop", "ada");
    assert_eq!(agent.listed("shop")["status"], "ready");
}

#[test]
fn instances_are_isolated_sessions_under_other_words() {
    let world = World::new();
    let site = Site::new();
    let agent = world.agent(&["--families", "instances", "--isolated"]);
    let route = json!({ "instanceId": "a" });
    agent.call("browser_instance_create", route.clone());
    agent.call("browser_navigate", json!({ "url": site.url("/login?ada"), "instanceId": "a" }));
    assert_eq!(site.who_is(&agent, "default"), everywhere(""));
    assert_eq!(
        agent.call("browser_instance_list", json!({})).json()[1],
        json!({ "instanceId": "a", "status": "ready", "tabs": 1 })
    );
    assert!(agent.refused("browser_instance_close", json!({ "instanceId": "default" })).contains("cannot be closed"));
    agent.call("browser_instance_close", route.clone());
    assert!(agent.refused("browser_snapshot", route).contains("no instance \"a\""));
}

#[test]
fn a_lock_under_another_host_name_stands_for_as_long_as_its_browser_runs() {
    let world = World::new();
    let site = Site::new();
    let profile = world.workspace.join("profile");
    let flags = ["--user-data-dir", profile.to_str().unwrap()];
    let holder = world.agent(&[&flags[..], &["--standalone"]].concat());
    holder.open(&site.url("/me"));
    let lock = profile.join("SingletonLock");
    let claim_from = |claim: &str| {
        let _ = fs::remove_file(&lock);
        symlink(claim, &lock).unwrap();
    };
    claim_from("elsewhere-1");
    // A browser in another container has its socket there.
    fs::remove_file(profile.join("SingletonSocket")).unwrap();

    let agent = world.agent(&flags);
    let refusal = agent.refused("browser_snapshot", json!({}));
    assert!(refusal.contains("process 1 on elsewhere"), "{refusal}");
    assert_eq!(fs::read_link(&lock).unwrap().to_str(), Some("elsewhere-1"));
    drop(holder);

    // A browser that has only just started has a socket, and no database yet.
    let socket = std::os::unix::net::UnixListener::bind(world.workspace.join("socket")).unwrap();
    claim_from("elsewhere-1");
    symlink(world.workspace.join("socket"), profile.join("SingletonSocket")).unwrap();
    assert!(browser_driver::profile_holder(&profile).is_some());
    drop(socket);
    agent.open(&site.url("/me"));
}

//! What a session's state holds, and the files that keep it.

use std::{fs, os::unix::fs::PermissionsExt, path::PathBuf};

use serde_json::{Value, json};

use crate::support::{Agent, SESSIONS, Site, World, everywhere, until};

fn save(agent: &Agent, session: &str) -> PathBuf {
    agent.call("save_session", json!({ "sessionId": session })).json()["stateFile"].as_str().unwrap().into()
}

#[test]
fn a_fork_carries_rich_databases_and_partitioned_cookies_of_an_origin_that_was_left() {
    let world = World::new();
    let site = Site::new();
    let agent = world.agent(SESSIONS);
    let on_page = |session: &str, function: &str| {
        agent.call("browser_navigate", json!({ "url": site.other("/rich"), "sessionId": session }));
        agent.call("browser_evaluate", json!({ "function": function, "sessionId": session })).json()
    };
    agent.create("source", "isolated");
    let written = on_page("source", "() => write().then(read)");
    assert_eq!(
        written,
        json!({ "when": 86_400_000, "bytes": [1, 2, 3], "file": "hello", "keyPath": "id", "cookie": "chip=1", "left": null })
    );
    site.sign_in(&agent, "source", "ada");
    agent.call("fork_session", json!({ "sourceSessionId": "source", "name": "copy", "profileMode": "isolated" }));
    let mut expected = written;
    expected["left"] = "on the way out".into();
    assert_eq!(on_page("copy", "read"), expected);
    assert_eq!(site.who_is(&agent, "copy"), everywhere("ada"));
    assert!(fs::read_to_string(save(&agent, "copy")).unwrap().contains("\"partitionKey\":\"http://localhost\""));
}

#[test]
fn changes_are_written_down_without_a_call_to_private_files() {
    let world = World::new();
    let site = Site::new();
    let agent = world.agent(SESSIONS);
    agent.create("shop", "isolated");
    site.sign_in(&agent, "shop", "ada");
    let file = save(&agent, "shop");
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o600);
    for (change, mark) in [
        ("document.cookie = 'late=biscuit'", "biscuit"),
        ("localStorage.late = 'pantry'", "pantry"),
        ("sessionStorage.late = 'pocket'", "pocket"),
        ("opening.result.transaction('auth', 'readwrite').objectStore('auth').put('cellar', 'late')", "cellar"),
    ] {
        agent.call(
            "browser_evaluate",
            json!({ "function": format!("() => {{ setTimeout(() => {change}, 700) }}"), "sessionId": "shop" }),
        );
        world.until_saved(mark);
    }
    let keys: Vec<String> = serde_json::from_slice::<Value>(&fs::read(&file).unwrap())
        .unwrap()
        .as_object()
        .unwrap()
        .keys()
        .cloned()
        .collect();
    assert_eq!(keys, ["cookies", "origins", "forge"]);
    let mut expected = everywhere("ada");
    expected["session"] = "".into();
    assert_eq!(
        site.who_is(&world.agent(&["--isolated", "--storage-state", file.to_str().unwrap()]), "default"),
        expected
    );
}

#[test]
fn a_cut_off_file_is_set_aside_and_a_newer_one_is_left_alone() {
    let world = World::new();
    let site = Site::new();
    let agent = world.agent(SESSIONS);
    let route = json!({ "sessionId": "shop" });
    agent.create("shop", "isolated");
    site.sign_in(&agent, "shop", "ada");
    let file = save(&agent, "shop");
    agent.call("close_session", route.clone());
    let good = fs::read_to_string(&file).unwrap();

    let newer = good.replace("\"forge\":{\"version\":1", "\"forge\":{\"version\":9");
    fs::write(&file, &newer).unwrap();
    assert!(agent.refused("browser_snapshot", route.clone()).contains("format version 9"));
    agent.call("close_session", route.clone());
    assert_eq!(fs::read_to_string(&file).unwrap(), newer);

    fs::write(&file, &good[..40]).unwrap();
    let refusal = agent.refused("browser_snapshot", route);
    assert_eq!(agent.listed("shop")["status"], "error");
    assert_eq!(fs::read_to_string(refusal.split("set aside as ").nth(1).unwrap()).unwrap(), good[..40]);
    assert_eq!(site.who_is(&agent, "shop"), everywhere(""));
}

#[test]
fn when_the_disk_takes_no_more_the_last_good_state_stays() {
    use rustix::process::{Pid, Resource, Rlimit, prlimit};

    let world = World::new();
    let site = Site::new();
    let agent = world.agent(SESSIONS);
    agent.create("shop", "isolated");
    site.sign_in(&agent, "shop", "ada");
    let file = save(&agent, "shop");
    let route = json!({ "sessionId": "shop" });
    // A limit on file size fails a write halfway, as a full disk does, and needs no mount.
    let daemon = Pid::from_raw(world.status()["pid"].as_i64().unwrap() as i32);
    let limit = |current| prlimit(daemon, Resource::Fsize, Rlimit { current, maximum: None }).unwrap();
    limit(Some(100));
    let sign_in = json!({ "url": site.url("/login?bob"), "sessionId": "shop" });
    let mut told = agent.call("browser_navigate", sign_in).text;
    until("the login and the warning", || {
        told += &agent.call("browser_snapshot", route.clone()).text;
        (told.contains("heading \"Account\"") && told.contains("is not being saved")).then_some(())
    });
    assert_eq!(agent.call("browser_snapshot", route.clone()).text.matches("is not being saved").count(), 1);
    assert!(agent.refused("save_session", route.clone()).contains("Could not write"));
    assert!(agent.refused("close_session", route).contains("Could not write"));
    assert_eq!(serde_json::from_slice::<Value>(&fs::read(&file).unwrap()).unwrap()["cookies"][0]["value"], "ada");
    limit(None);
    assert_eq!(site.who_is(&agent, "shop"), everywhere("bob"), "memory kept what the disk would not");
}

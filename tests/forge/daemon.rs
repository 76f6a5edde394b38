//! The daemon's own faults, and how it tells its clients apart.

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    os::{
        fd::OwnedFd,
        unix::net::{UnixListener, UnixStream},
    },
    process::Stdio,
};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::support::{SESSIONS, Site, World, is_running, kill, until};

fn freeze(pid: &Value) {
    kill_process(Pid::from_raw(pid.as_i64().unwrap() as i32).unwrap(), Signal::STOP).unwrap();
}

fn session_count(world: &World) -> usize {
    world.status()["sessions"].as_array().unwrap().len()
}

#[test]
fn a_stopped_daemon_is_resumed_with_nothing_lost() {
    let world = World::new();
    let agent = world.agent(&["--isolated"]);
    agent.evaluate("window.kept = 7");
    let daemon = world.status()["pid"].clone();
    freeze(&daemon);
    let answer = agent.call("browser_evaluate", json!({ "function": "() => kept" }));
    assert_eq!(answer.assert_has("daemon was frozen").json(), 7);
    freeze(&daemon);
    let status = world.run(&["status"]);
    assert!(status.status.success() && String::from_utf8_lossy(&status.stderr).contains("daemon was frozen"));
    assert!(fs::read_to_string(world.home.join("daemon.log")).unwrap().contains("SIGCONT"));
}

#[test]
fn a_long_call_is_not_taken_for_a_frozen_daemon() {
    let world = World::new();
    let agent = world.agent(&["--isolated"]);
    agent.open("about:blank");
    let answer = agent.call("browser_wait_for", json!({ "time": 12 }));
    assert!(!answer.text.contains("frozen"), "{}", answer.text);
}

#[test]
fn a_stuck_daemon_is_replaced_and_a_stranger_on_the_socket_is_left_alone() {
    // This process plays the stranger. It even has its id recorded, but it does not hold the lock.
    let other = World::new();
    other.write(other.home.join("daemon.pid"), std::process::id().to_string());
    let socket = UnixListener::bind(other.home.join("daemon.sock")).unwrap();
    let asking = other.command(&["status"]).stderr(Stdio::piped()).spawn().unwrap();

    // With its standard error full, the daemon blocks on the first line that it logs.
    let world = World::new();
    let (mut full, _unread) = UnixStream::pair().unwrap();
    full.set_nonblocking(true).unwrap();
    while full.write(&[0; 512]).is_ok() {}
    full.set_nonblocking(false).unwrap();
    let mut daemon = world.command(&["serve"]).stderr(OwnedFd::from(full)).spawn().unwrap();
    until("the socket", || world.home.join("daemon.sock").exists().then_some(()));
    world.agent(SESSIONS).call("list_sessions", json!({})).assert_has("so it was ended");
    assert!(!daemon.wait().unwrap().success());

    let refusal = asking.wait_with_output().unwrap();
    drop(socket);
    assert!(!refusal.status.success() && String::from_utf8_lossy(&refusal.stderr).contains("left alone"));
}

#[test]
fn stop_fails_and_names_each_session_that_it_could_not_save() {
    let world = World::new();
    let site = Site::new();
    let agent = world.agent(SESSIONS);
    for name in ["open", "closed"] {
        agent.create(name, "isolated");
        site.sign_in(&agent, name, "ada");
    }
    let states = world.home.join("sessions/state");
    until("a file in place of the folder", || {
        let _ = fs::remove_dir_all(&states);
        fs::write(&states, "").ok()
    });
    agent.begin("close_session", json!({ "sessionId": "closed" })).answer();
    let refusal = world.refusal(&["stop"]);
    assert!(refusal.contains("\"open\"") && refusal.contains("\"closed\""), "{refusal}");
    assert_eq!(world.status()["running"], false);
}

#[test]
fn a_generated_slots_session_outlives_the_daemon_but_not_its_client() {
    let world = World::new();
    let site = Site::new();
    let [staying, leaving] = [(); 2].map(|()| world.agent(&[]));
    staying.open(&site.url("/me"));
    leaving.open(&site.url("/links"));
    world.output(&["stop"]);
    // A third client starts the next daemon, which neither of the two has connected to.
    let third = world.agent(SESSIONS);
    third.call("list_sessions", json!({}));
    assert_eq!(session_count(&world), 2);
    drop(leaving);
    until("one session to end", || (session_count(&world) == 1).then_some(()));
    staying.call("browser_snapshot", json!({})).assert_has("heading \"Account\"");

    let daemon = world.status()["pid"].clone();
    kill(&daemon);
    until("the daemon to end", || (!is_running(&daemon)).then_some(()));
    drop(staying);
    third.begin("list_sessions", json!({})).answer();
    third.call("list_sessions", json!({}));
    until("the other to end", || (session_count(&world) == 0).then_some(()));
    until("their leases to go", || (fs::read_dir(world.home.join("clients")).unwrap().count() == 1).then_some(()));
}

#[test]
fn a_record_that_ended_with_a_process_id_is_cleared_away() {
    let world = World::new();
    let sample = include_str!("homes/1/sessions/c58be9deaffda722acdd6ef9418b06f1.json");
    for (name, process) in [("alive", None), ("ended", Some(std::process::id()))] {
        let mut record: Value = serde_json::from_str(&sample.replace("$HOME", world.home.to_str().unwrap())).unwrap();
        for key in ["id", "name", "creator"] {
            record[key] = name.into();
        }
        record["kind"] = "default".into();
        record["endsWith"] = process.into();
        world.write(world.home.join(format!("sessions/{name}.json")), record.to_string());
    }
    world.output(&["session", "list"]);
    assert_eq!(session_count(&world), 1);
    assert_eq!(world.status()["sessions"][0]["name"], "alive");
    assert!(!world.home.join("sessions/ended.json").exists());
}

#[test]
fn a_call_that_is_too_deep_for_the_wire_fails_alone() {
    let world = World::new();
    let mut daemon = world.command(&["serve"]).spawn().unwrap();
    let mut socket = until("the daemon", || UnixStream::connect(world.home.join("daemon.sock")).ok());
    let greeting = browser_backend::daemon::wire::Greeting::for_calls(&Default::default()).unwrap();
    writeln!(socket, "{}", json!(greeting)).unwrap();
    let mut lines = BufReader::new(socket.try_clone().unwrap()).lines().map(Result::unwrap);
    assert!(lines.next().unwrap().contains("accepted"));
    for id in [7, 8] {
        let deep = "[".repeat(200) + &"]".repeat(200);
        writeln!(socket, r#"{{"call":{{"id":{id},"call":{{"request":{{"tool":{{"arguments":{{"a":{deep}}}}}}}}}}}}}"#)
            .unwrap();
        let answer = serde_json::from_str::<Value>(&lines.next().unwrap()).unwrap()["answer"].take();
        assert_eq!(answer["id"], id);
        assert!(answer.to_string().contains("cannot read this call"), "{answer}");
    }
    world.output(&["stop"]);
    daemon.wait().unwrap();
}

//! Requests that the server cannot take, and callers that it cannot check.

use std::{fs, process::Command};

use rustix::process::{Resource, Rlimit, getrlimit, prlimit};
use serde_json::json;

use super::{Server, create_token};
use crate::support::World;

#[test]
fn a_message_that_is_too_large_is_refused_by_its_id_on_both_transports() {
    let world = World::new();
    let server = Server::new(&world, &[]);
    let session = server.session(None);
    let older = server.client(None);
    let mut stream = older.get("/sse");
    let endpoint = stream.event().unwrap();
    for (client, path) in [(&session, "/mcp"), (&older, endpoint.as_str())] {
        let message = json!({ "method": "ping", "params": { "pad": "x".repeat(17 << 20) }, "id": "last" });
        let mut reply = client.post(path, message);
        let refusal = reply.message();
        assert_eq!((reply.status, &refusal["id"]), (413, &json!("last")));
        assert_eq!(refusal["error"]["message"], "A message is at most 16 MiB.");
    }
    assert_eq!(session.request("ping", json!({}))["result"], json!({}));
}

#[test]
fn a_token_that_cannot_be_read_is_not_called_wrong_and_its_calls_go_on() {
    let world = World::new();
    let token = create_token(&world, &[]);
    let server = Server::new(&world, &["--isolated"]);
    let holder = server.session(Some(&token));
    holder.open("about:blank");
    let mut waiting = holder.begin("tools/call", json!({ "name": "browser_wait_for", "arguments": { "time": 2 } }));
    let tokens = world.home.join("tokens");
    let aside = world.home.join("aside");
    let file = fs::read_dir(&tokens).unwrap().next().unwrap().unwrap().path();
    let stored = fs::read(&file).unwrap();
    // A link to a folder exists and cannot be read, and it replaces the file in one step.
    std::os::unix::fs::symlink(&tokens, &aside).unwrap();
    fs::rename(&aside, &file).unwrap();
    let (status, text) = holder.begin("ping", json!({})).whole();
    assert!(status == 503 && text.contains("cannot be checked"), "{status} {text}");
    assert!(waiting.message().to_string().contains("Waited"));
    fs::write(&aside, stored).unwrap();
    fs::rename(&aside, &file).unwrap();
    assert_eq!(holder.request("ping", json!({}))["result"], json!({}));
}

#[test]
fn a_server_that_starts_with_room_for_256_files_takes_a_token_beside_300_connections() {
    let world = World::new();
    let token = create_token(&world, &[]);
    let plain = world.command(&[]);
    let mut command = Command::new("sh");
    command.args(["-c", r#"ulimit -S -n 256 && exec "$0" "$@""#]).arg(plain.get_program()).args(["--port", "0"]);
    command.env_clear().envs(plain.get_envs().filter_map(|(name, value)| Some((name, value?))));
    command.current_dir(&world.workspace);
    let server = Server::start(command);
    let holder = server.session(Some(&token));
    let streams: Vec<_> = (0..300).map(|_| server.client(Some(&token)).get("/sse")).collect();
    assert!(streams.iter().all(|stream| stream.status == 200));
    assert_eq!(holder.request("ping", json!({}))["result"], json!({}));
}

#[test]
fn a_server_that_is_out_of_files_does_not_call_its_own_user_a_stranger() {
    let world = World::new();
    let server = Server::new(&world, &[]);
    let is_free = |number: &u64| fs::read_link(format!("/proc/{}/fd/{number}", server.pid())).is_err();
    let usual = getrlimit(Resource::Nofile);
    // The connection takes the one file that is left.
    let current = (0..).filter(is_free).nth(1);
    prlimit(Some(server.pid()), Resource::Nofile, Rlimit { current, ..usual }).unwrap();
    let (status, text) = server.client(None).begin("ping", json!({})).whole();
    assert!(status == 503 && text.contains("The caller cannot be checked"), "{status} {text}");
    prlimit(Some(server.pid()), Resource::Nofile, usual).unwrap();
    assert_eq!(server.session(None).request("ping", json!({}))["result"], json!({}));
}

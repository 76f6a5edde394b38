//! Tokens, and what their holders can do.

use std::{fs, os::unix::fs::PermissionsExt, process::Stdio};

use serde_json::{Value, json};

use super::{client::Server, create_token};
use crate::support::{Site, World, until};

fn listed(world: &World) -> Vec<Value> {
    serde_json::from_str(&world.output(&["token", "list", "--json"])).unwrap()
}

#[test]
fn tokens_created_at_once_are_all_kept_and_only_as_hashes() {
    let world = World::new();
    let start = |_| world.command(&["token", "create"]).stdout(Stdio::piped()).spawn().unwrap();
    let running: Vec<_> = (0..8).map(start).collect();
    let tokens: Vec<_> = running.into_iter().map(|process| process.wait_with_output().unwrap().stdout).collect();
    assert_eq!(listed(&world).len(), 8);
    for token in tokens {
        let token = String::from_utf8(token).unwrap();
        let ["forge", id, secret] = token.trim().split('_').collect::<Vec<_>>()[..] else { panic!("{token}") };
        let file = world.home.join(format!("tokens/{id}.json"));
        assert!(!fs::read_to_string(&file).unwrap().contains(secret));
        assert_eq!(fs::metadata(file).unwrap().permissions().mode() & 0o777, 0o600);
    }
}

#[test]
fn a_token_is_revoked_by_itself_its_id_or_its_slot() {
    let world = World::new();
    let tokens = ["a", "b", "b", "c"].map(|slot| create_token(&world, &["--slot", slot, "--allow-run-code"]));
    assert!(world.output(&["token", "list"]).contains("may run code"));
    assert!(world.refusal(&["token", "revoke", "b"]).contains("several tokens"));
    assert!(world.refusal(&["token", "revoke", "nobody"]).contains("no such token"));
    for name in ["a", &tokens[1], tokens[2].split('_').nth(1).unwrap()] {
        world.output(&["token", "revoke", name]);
    }
    assert_eq!(listed(&world).iter().map(|token| &token["slot"]).collect::<Vec<_>>(), ["c"]);
}

#[test]
fn a_workspace_must_be_a_folder_that_does_not_hold_the_home() {
    let world = World::new();
    assert!(world.refusal(&["token", "create", "--workspace", "absent"]).contains("--workspace absent"));
    assert!(world.refusal(&["token", "create", "--workspace", ".."]).contains("every login and token"));
    assert_eq!(listed(&world).len(), 0);
}

#[test]
fn a_damaged_or_newer_token_file_is_reported_and_harms_no_other_token() {
    let world = World::new();
    let tokens = [(); 3].map(|()| create_token(&world, &[]));
    let file = |token: &str| world.home.join(format!("tokens/{}.json", token.split('_').nth(1).unwrap()));
    fs::write(file(&tokens[0]), "{").unwrap();
    let newer = fs::read_to_string(file(&tokens[1])).unwrap().replace("\"version\": 3", "\"version\": 4");
    fs::write(file(&tokens[1]), newer).unwrap();
    let list = world.output(&["token", "list"]);
    assert!(list.matches("unusable").count() == 2 && list.contains("has format version 4"), "{list}");
    let server = Server::new(&world, &[]);
    assert_eq!(tokens.map(|token| server.client(Some(&token)).get("/metrics").status), [401, 401, 200]);
}

#[test]
fn a_tokens_session_outlasts_connections_lifecycles_and_the_server() {
    let world = World::new();
    let site = Site::new();
    let [worker, lead] = ["worker", "lead"].map(|role| create_token(&world, &["--role", role, "--slot", role]));
    let server = Server::new(&world, &["--isolated"]);
    let first = server.session(Some(&worker));
    first.open(&site.url("/titled?kept")).assert_has("heading \"kept\"");
    first.attempt("browser_end_host", json!({})).assert_has("\"worker\" is a worker");
    first.send("DELETE", "/mcp", "");
    assert_eq!(server.stateless(Some(&worker)).title(), "kept");
    drop(server);
    let server = Server::new(&world, &["--isolated"]);
    assert_eq!(server.session(Some(&worker)).title(), "kept");
    server.stateless(Some(&lead)).call("browser_end_host", json!({})).assert_has("The host has ended");
}

#[test]
fn revoking_ends_open_streams_and_calls_in_flight() {
    let world = World::new();
    let server = Server::new(&world, &["--isolated"]);
    for is_stateless in [false, true] {
        let token = create_token(&world, &[]);
        let client = if is_stateless { server.stateless(Some(&token)) } else { server.session(Some(&token)) };
        let tabs = client.call("browser_tabs", json!({ "action": "new" }));
        let mut words = tabs.section("Page ids").split(|c: char| !c.is_ascii_hexdigit());
        let arguments = json!({ "reason": "Wait", "tab": words.find(|word| word.len() == 32).unwrap() });
        let streams = [server.session(Some(&token)).get("/mcp"), server.client(Some(&token)).get("/sse")];
        let waiting = |count| {
            until("the hand-offs", || (world.status()["handOffs"].as_array().unwrap().len() == count).then_some(()));
        };
        std::thread::scope(|scope| {
            let call = scope.spawn(|| {
                client.begin("tools/call", json!({ "name": "browser_hand_off", "arguments": arguments })).whole()
            });
            waiting(1);
            world.output(&["token", "revoke", &token]);
            assert_eq!(client.begin("tools/list", json!({})).status, 401);
            call.join().unwrap();
        });
        assert_eq!(streams.map(|stream| stream.whole().0), [200, 200]);
        waiting(0);
    }
}

#[test]
fn a_saved_file_is_a_resource_for_the_slot_that_was_given_its_link() {
    let world = World::new();
    let site = Site::new();
    let [owner, other] = [(); 2].map(|()| create_token(&world, &[]));
    let server = Server::new(&world, &["--isolated"]);
    let client = server.session(Some(&owner));
    client.open(&site.url("/titled?a"));
    let save = |tool, arguments| {
        let blocks = client.call(tool, arguments).blocks;
        blocks.iter().find(|block| block["type"] == "resource_link").unwrap()["uri"].clone()
    };
    let read =
        |token: &str, uri: &Value| server.stateless(Some(token)).request("resources/read", json!({ "uri": uri }));
    let picture = save("browser_take_screenshot", json!({}));
    let text = save("browser_snapshot", json!({ "filename": "a.md" }));
    assert!(read(&owner, &picture)["result"]["contents"][0]["blob"].as_str().unwrap().starts_with("iVBOR"));
    let result = read(&owner, &text)["result"].take();
    assert!(result["contents"][0]["text"].as_str().unwrap().contains("heading \"a\""));
    assert_ne!(result["cacheScope"], "public");
    assert_eq!(client.request("resources/list", json!({}))["result"]["resources"].as_array().unwrap().len(), 2);

    let private = world.write("private.md", "private");
    for (token, uri) in [(&other, &picture), (&owner, &json!(format!("file://{}", private.display())))] {
        assert!(read(token, uri)["error"]["message"].as_str().unwrap().contains("no answer to you"));
    }
    fs::remove_file(world.workspace.join("a.md")).unwrap();
    std::os::unix::fs::symlink(private, world.workspace.join("a.md")).unwrap();
    assert!(read(&owner, &text)["error"]["message"].as_str().unwrap().contains("no longer the file"));
}

#[test]
fn a_token_has_only_the_grants_that_it_was_created_with() {
    let world = World::new();
    world.write("own/file", "");
    let plain = create_token(&world, &["--workspace", "own"]);
    let trusted = create_token(&world, &["--workspace", "own", "--allow-outside-files", "--allow-executable"]);
    let server = Server::new(&world, &["--isolated", "--allow-unrestricted-file-access", "--families", "sessions"]);
    // Roots do not move a token's workspace.
    let [plain, trusted] = [plain, trusted].map(|token| server.client(Some(&token)).initialize(json!({ "roots": {} })));
    plain.call("browser_snapshot", json!({ "filename": "inside.md" }));
    assert!(world.workspace.join("own/inside.md").exists());
    let outside = ("browser_snapshot", json!({ "filename": "../outside.md" }));
    let file_url =
        ("browser_navigate", json!({ "url": format!("file://{}", world.write("page.txt", "hi").display()) }));
    let executable = ("create_session", json!({ "name": "mine", "executablePath": "/bin/false" }));
    for (tool, arguments) in [outside, file_url, executable] {
        assert!(plain.attempt(tool, arguments.clone()).is_error, "{tool}");
        trusted.call(tool, arguments);
    }
    plain.attempt("browser_run_code_unsafe", json!({ "code": "async () => 1" })).assert_has("--allow-run-code");
}

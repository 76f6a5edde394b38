//! What a release has stored opens in every later one. Each folder under `homes` is a `FORGE_HOME` of that format
//! version, and is never changed.

use std::{fs, path::Path};

use serde_json::json;

use crate::{
    http::Server,
    support::{Site, World, everywhere},
};

fn restore(from: &Path, to: &Path, world: &World, site: &Site) {
    if from.is_dir() {
        for entry in fs::read_dir(from).unwrap().flatten() {
            restore(&entry.path(), &to.join(entry.file_name()), world, site);
        }
    } else {
        let text = fs::read_to_string(from).unwrap().replace("$ORIGIN", &site.url(""));
        let [home, workspace] = [&world.home, &world.workspace].map(|folder| folder.to_str().unwrap());
        world.write(to, text.replace("$HOME", home).replace("$WORKSPACE", workspace));
    }
}

#[test]
fn a_home_of_format_1_opens_whole() {
    let world = World::new();
    let site = Site::new();
    restore(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/forge/homes/1"), &world.home, &world, &site);
    let server = Server::new(&world, &["--families", "sessions"]);
    let holder = server.session(Some(&format!("forge_000000000001_{}", "0".repeat(32))));
    assert_eq!(holder.call("pool_status", json!({})).json()["desks"], 3);
    let who = holder.call("browser_evaluate", json!({ "function": "() => who", "sessionId": "ada" }));
    assert_eq!(who.json(), everywhere("ada"));
}

/// Its session and its token have policies, and its state and its secret are encrypted.
#[test]
fn a_home_of_format_2_opens_whole() {
    let world = World::new();
    let site = Site::new();
    restore(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/forge/homes/2"), &world.home, &world, &site);
    let server = Server::new(&world, &["--families", "sessions"]);
    let holder = server.session(Some(&format!("forge_000000000001_{}", "0".repeat(32))));
    holder.call("browser_navigate", json!({ "url": site.url("/first"), "sessionId": "ada" }));
    assert_eq!(site.visits("/first")[0].header("cookie"), "sid=adalovelace");
    let elsewhere = json!({ "url": site.other("/"), "sessionId": "ada" });
    holder.attempt("browser_navigate", elsewhere).assert_has("The policy does not allow");
    holder.attempt("browser_evaluate", json!({ "function": "() => 1" })).assert_has("policy");
    holder.call("browser_secrets", json!({})).assert_has("There are no secrets");
    server.session(None).call("browser_secrets", json!({})).assert_has("WORD: on http://127.0.0.1");
}

#[test]
fn the_log_shows_an_audit_log_of_format_1_and_an_activity_record_of_format_1() {
    let world = World::new();
    let site = Site::new();
    for home in ["2", "4"] {
        restore(
            &Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/forge/homes").join(home),
            &world.home,
            &world,
            &site,
        );
    }
    let expected = [
        "2026-03-01 09:00:00Z  ada clicked button \"Delete order 17\" on https://shop.example/orders?page= in session \
         orders, as a step of a batch.",
        "    Sent: DELETE https://shop.example/orders/17 => 204",
        "    Not sent: POST https://shop.example/mail (denied)",
        "    2 more writes are left out",
        "2026-03-01 09:01:00Z  ada asked a person: \"Sign in\". [declined]",
        "    After lunch",
        "2026-12-29 14:44:24Z  shell opened a page in session ada.",
        "2026-12-29 14:44:24Z  shell opened a page in session ada.",
    ];
    assert_eq!(Vec::from_iter(world.output(&["log"]).lines()), expected);
}

/// Its session is a fork of a lent login.
#[test]
fn a_session_of_format_3_opens_and_can_be_revoked() {
    let world = World::new();
    let site = Site::new();
    restore(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/forge/homes/4"), &world.home, &world, &site);
    let agent = world.agent(&["--project", "shop", "--families", "sessions"]);
    agent.call("browser_navigate", json!({ "url": site.url("/first"), "sessionId": "worker" }));
    assert_eq!(site.visits("/first")[0].header("cookie"), "sid=ada");
    assert!(world.output(&["lend", "--revoke", "shop"]).contains("Sessions that were erased: 1"));
    assert_eq!(fs::read_dir(world.home.join("sessions/state")).unwrap().count(), 0);
}

/// Its token names one of two secrets. That secret is of format 2: a one-time code of eight digits.
#[test]
fn a_home_of_format_3_opens_whole() {
    let world = World::new();
    let site = Site::new();
    restore(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/forge/homes/3"), &world.home, &world, &site);
    let server = Server::new(&world, &["--isolated"]);
    let holder = server.session(Some(&format!("forge_000000000001_{}", "0".repeat(32))));
    let listed = holder.call("browser_secrets", json!({}));
    assert_eq!(listed.section("Result"), "- CODE: a one-time code, on http://127.0.0.1:*");
    holder.open(&site.url("/titled?a"));
    holder.call("browser_evaluate", json!({ "function": "() => { document.body.innerHTML = '<input id=field>' }" }));
    holder.call("browser_type", json!({ "target": "input", "text": "CODE" }));
    assert_eq!(holder.call("browser_evaluate", json!({ "function": "() => field.value.length" })).json(), 8);
}

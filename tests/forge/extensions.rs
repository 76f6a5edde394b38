//! Unpacked extensions in our own hosts.

use serde_json::{Value, json};

use crate::support::{Site, World};

const STAMP: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/forge/extension");

fn configure(world: &World, folder: &str) {
    world.write("../home/config.toml", format!("[profiles.work.extensions]\nstamp = {folder:?}\n"));
}

#[test]
fn a_profile_has_its_extensions_for_as_long_as_they_are_listed() {
    let world = World::new();
    let site = Site::new();
    let stamp_in = |profile: &str| {
        let agent = world.agent(&["--profile", profile]);
        agent.open(&site.url("/titled"));
        let status = world.status();
        let host = status["hosts"].as_array().unwrap().iter().find(|host| host["sessions"] != json!([])).cloned();
        let found = (agent.evaluate("document.body.dataset.stamp"), host.unwrap()["extensions"].take());
        assert_eq!(world.output(&["status"]).contains("extensions: stamp"), !found.0.is_null());
        world.output(&["stop"]);
        found
    };
    configure(&world, STAMP);
    assert_eq!(stamp_in("work"), (json!("stamped"), json!(["stamp"])));
    assert_eq!(stamp_in("default"), (Value::Null, json!([])));
    world.write("../home/config.toml", "");
    assert_eq!(stamp_in("work"), (Value::Null, json!([])));
}

#[test]
fn an_extension_that_cannot_load_is_named_with_the_cause() {
    let world = World::new();
    configure(&world, "stamp");
    let agent = world.agent(&["--profile", "work"]);
    let refusal = || agent.refused("browser_snapshot", json!({}));
    assert!(refusal().contains("home/stamp: there is no such folder"));
    world.write("../home/stamp/readme.txt", "");
    assert!(refusal().contains("has no manifest.json"));
    world.write("../home/stamp/manifest.json", "{");
    let refusal = refusal();
    assert!(refusal.contains("The extension \"stamp\"") && refusal.contains("JSON"), "{refusal}");
}

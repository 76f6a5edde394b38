//! Upstream's flags, variables and configuration keys, each by its effect.

mod answers;
mod browser;
mod endpoints;
mod launch;
mod layers;
mod network;
mod pages;
mod program;

use serde_json::{Value, json};

use crate::support::{Agent, Site, World};

/// One setting: its flag with any value, and the same as a key of the configuration.
type Setting<'a> = (&'a str, &'a str, Value);

/// Runs `check` on four isolated agents, which have the settings from flags, variables, a JSON file and an INI file.
fn from_every_source(world: &World, settings: &[Setting], check: impl Fn(&Agent)) {
    let mut by_variables = world.command(&["--isolated"]);
    for (flag, ..) in settings {
        let (name, value) = flag[2..].split_once('=').unwrap_or((&flag[2..], "true"));
        let name = if name == "secrets" { "secrets-file" } else { name };
        by_variables.env(format!("PLAYWRIGHT_MCP_{}", name.to_uppercase().replace('-', "_")), value);
    }
    let mut json = json!({});
    let mut ini = String::new();
    for (_, key, value) in settings {
        *key.split('.').fold(&mut json, |parent, name| &mut parent[name]) = value.clone();
        ini += &ini_lines(key, value);
    }
    world.write("forge.json", json.to_string());
    world.write("forge.ini", ini);
    let flags: Vec<_> = settings.iter().map(|(flag, ..)| *flag).chain(["--isolated"]).collect();
    let from_file = |file| world.command(&["--isolated", "--config", file]);
    for command in [world.command(&flags), by_variables, from_file("forge.json"), from_file("forge.ini")] {
        eprintln!("{command:?}");
        check(&Agent::start(command));
    }
}

fn ini_lines(key: &str, value: &Value) -> String {
    match value {
        Value::Object(size) if size.contains_key("width") => format!("{key} = {}x{}\n", size["width"], size["height"]),
        Value::Object(keys) => keys.iter().map(|(name, value)| ini_lines(&format!("{key}.{name}"), value)).collect(),
        Value::Array(items) => items.iter().map(|item| ini_lines(&format!("{key}[]"), item)).collect(),
        Value::String(text) => format!("{key} = {text}\n"),
        other => format!("{key} = {other}\n"),
    }
}

/// An isolated agent with this `browser` section in its configuration file.
fn with_browser(world: &World, browser: Value) -> Agent {
    world.write("forge.json", json!({ "browser": browser }).to_string());
    world.agent(&["--isolated", "--config", "forge.json"])
}

/// What a page sees of its browser.
fn facts(agent: &Agent, site: &Site) -> Value {
    agent.open(&site.url("/settings"));
    agent.evaluate("() => facts()")
}

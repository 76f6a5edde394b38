//! Every CDP command and event that the source names is one that the browser has. A wrong event name fails in silence.

use std::{
    collections::{BTreeMap, HashSet},
    fs,
    path::{Path, PathBuf},
};

use serde_json::Value;

use crate::support::{Theirs, World};

/// Text of the same form that is not the browser's: the relay's own messages, and a file's name.
const NOT_CDP: [&str; 5] = ["Relay.hold", "Relay.debuggerBack", "Relay.debuggerLost", "Relay.takenBack", "SKILL.md"];

/// Whether `text` has the form `Domain.name`.
fn is_cdp_name(text: &str) -> bool {
    let is_word = |word: &str| word.chars().all(|c| c.is_ascii_alphanumeric());
    text.split_once('.').is_some_and(|(domain, name)| {
        domain.starts_with(char::is_uppercase)
            && name.starts_with(char::is_lowercase)
            && is_word(domain)
            && is_word(name)
    })
}

/// Adds each quoted name in the Rust and JavaScript under `path`, with a file that has it.
fn collect_names(path: &Path, names: &mut BTreeMap<String, PathBuf>) {
    if path.is_dir() && !path.ends_with("tests") {
        fs::read_dir(path).unwrap().for_each(|entry| collect_names(&entry.unwrap().path(), names));
    } else if path.ends_with("tests.rs") {
        // Unit tests name messages that do not exist.
    } else if path.extension().is_some_and(|it| ["rs", "js", "mjs", "cjs"].iter().any(|wanted| it == *wanted)) {
        let source = fs::read_to_string(path).unwrap();
        let product = source.split("#[cfg(test)]\nmod tests").next().unwrap();
        let code = product.lines().filter(|line| !["//", "/*", "*"].iter().any(|it| line.trim_start().starts_with(it)));
        let quoted = code.flat_map(|line| line.split(['"', '\'', '`'])).filter(|text| is_cdp_name(text));
        names.extend(quoted.map(|name| (name.to_owned(), path.to_owned())));
    }
}

fn names_in(protocol: &Value) -> HashSet<String> {
    let mut names = HashSet::new();
    for domain in protocol["domains"].as_array().unwrap() {
        for member in ["commands", "events"].iter().filter_map(|kind| domain[kind].as_array()).flatten() {
            names.insert(format!("{}.{}", domain["domain"].as_str().unwrap(), member["name"].as_str().unwrap()));
        }
    }
    names
}

#[test]
fn the_browser_has_every_command_and_event_that_we_name() {
    let world = World::new();
    let browser = Theirs::start(&world, "about:blank");
    let mut response = ureq::get(format!("{}/json/protocol", browser.endpoint)).call().unwrap();
    let known = names_in(&serde_json::from_str(&response.body_mut().read_to_string().unwrap()).unwrap());

    let mut used = BTreeMap::new();
    for folder in ["crates", "extension", "src"] {
        collect_names(&Path::new(env!("CARGO_MANIFEST_DIR")).join(folder), &mut used);
    }
    for sample in ["Page.navigate", "Network.loadingFailed", "Relay.hold"] {
        assert!(used.contains_key(sample), "the search of the source misses {sample}");
    }
    used.retain(|name, _| !known.contains(name) && !NOT_CDP.contains(&name.as_str()));
    assert!(used.is_empty(), "the browser does not have {used:#?}");
}

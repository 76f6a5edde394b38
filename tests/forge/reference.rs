//! Keeps docs/tools.md the same as what the server lists.

use std::{collections::HashSet, fs, path::Path};

use serde_json::{Value, json};

use crate::support::World;

const HEAD: &str = "# Tools

Generated from the served schemas by `UPDATE_DOCS=1 cargo test --test forge reference`. The descriptions of upstream's
tools are its own: see [NOTICE](../NOTICE). Required arguments are bold. With `--families sessions` or `instances`, every
browser tool also takes `sessionId` or `instanceId`.
";
const CAPABILITIES: [&str; 7] = ["config", "devtools", "network", "pdf", "storage", "testing", "vision"];
const FAMILIES: [&str; 5] = ["sessions", "instances", "actions", "flows", "debug"];

fn prose(text: &Value) -> String {
    text.as_str().unwrap_or_default().replace('<', "&lt;").split_whitespace().collect::<Vec<_>>().join(" ")
}

fn type_of(schema: &Value) -> String {
    let either =
        |options: &[Value], word: fn(&Value) -> String| options.iter().map(word).collect::<Vec<_>>().join(", ");
    match (schema["enum"].as_array(), schema["anyOf"].as_array().or(schema["oneOf"].as_array())) {
        (Some(values), _) => {
            either(values, |value| format!("`{}`", value.as_str().map_or(value.to_string(), Into::into)))
        }
        (_, Some(options)) => either(options, type_of),
        _ if schema["type"] == "array" => format!("list of {}", type_of(&schema["items"])),
        _ => schema["type"].as_str().unwrap_or("any").to_owned(),
    }
}

fn rows(schema: &Value, prefix: &str) -> String {
    let row = |(name, property): (&String, &Value)| {
        let required = schema["required"].as_array().is_some_and(|names| names.contains(&json!(name)));
        let (bold, default) =
            if required && property["default"].is_null() { ("**", None) } else { ("", property.get("default")) };
        let default = default.filter(|value| !value.is_null()).map(|value| format!(" (default `{value}`)"));
        let meaning = prose(&property["description"]).replace('|', "\\|");
        format!("| {bold}`{prefix}{name}`{bold} | {}{} | {meaning} |\n", type_of(property), default.unwrap_or_default())
            + &rows(property, &format!("{prefix}{name}."))
            + &rows(&property["items"], &format!("{prefix}{name}[]."))
    };
    schema["properties"].as_object().into_iter().flatten().map(row).collect()
}

#[test]
fn the_tool_reference_is_what_is_served() {
    let world = World::new();
    let mut seen = HashSet::new();
    let mut page = HEAD.to_owned();
    let more =
        CAPABILITIES.map(|name| vec!["--caps", name]).into_iter().chain(FAMILIES.map(|name| vec!["--families", name]));
    for flags in [Vec::new(), vec!["--lean"]].into_iter().chain(more) {
        page += &if flags.is_empty() { "\n## Always there\n".into() } else { format!("\n## `{}`\n", flags.join(" ")) };
        let listed = world.agent(&flags).request("tools/list", json!({})).response();
        for tool in listed["result"]["tools"].as_array().unwrap().iter().filter(|it| seen.insert(it["name"].clone())) {
            page += &format!("\n### `{}`\n\n{}\n", tool["name"].as_str().unwrap(), prose(&tool["description"]));
            let rows = rows(&tool["inputSchema"], "");
            page.extend((!rows.is_empty()).then(|| format!("\n| Argument | Type | Meaning |\n|---|---|---|\n{rows}")));
        }
    }
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/tools.md");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(&path, &page).unwrap();
    }
    assert!(fs::read_to_string(path).unwrap() == page, "docs/tools.md is outdated: see its first paragraph");
}

//! The list of tools, held against upstream's.

use forge_mcp::{BuildError, Capability, Family, McpServerBuilder, Upstream};
use serde_json::Value;

use crate::support::{Client, worker};

const CAPTURE: &str = include_str!("../../../../specs/playwright-mcp-tools.json");

async fn served(builder: McpServerBuilder) -> Vec<Value> {
    Client::start(&builder.build().unwrap(), worker()).await.tools().await
}

fn everything() -> McpServerBuilder {
    Capability::ALL.iter().copied().fold(McpServerBuilder::new(), McpServerBuilder::capability)
}

/// The captured tools whose capability passes `wanted`.
fn captured(wanted: impl Fn(&str) -> bool) -> Vec<Value> {
    let capture: Value = serde_json::from_str(CAPTURE).unwrap();
    let entries = capture["tools"].as_array().unwrap().iter();
    entries.filter(|entry| wanted(entry["capability"].as_str().unwrap())).map(|entry| entry["tool"].clone()).collect()
}

/// Every way in which `served` is not `captured`, whose order it must have.
fn differences(served: &[Value], captured: &[Value]) -> String {
    let mut lines = vec![format!("{} of upstream's tools", captured.len())];
    assert!(served.len() >= captured.len());
    for (ours, theirs) in served.iter().zip(captured) {
        let mut keys: Vec<_> = [ours, theirs].iter().flat_map(|tool| tool.as_object().unwrap().keys()).collect();
        keys.sort();
        keys.dedup();
        let changed = keys.into_iter().filter(|key| ours[key] != theirs[key]);
        lines.extend(changed.map(|key| format!("changed {}.{key}: {}", theirs["name"].as_str().unwrap(), ours[key])));
    }
    lines.extend(served[captured.len()..].iter().map(|tool| format!("added {}", tool["name"].as_str().unwrap())));
    lines.join("\n")
}

#[tokio::test]
async fn the_default_list_is_upstreams_and_two_more() {
    let captured = captured(|capability| capability.starts_with("core"));
    insta::assert_snapshot!("default", differences(&served(McpServerBuilder::new()).await, &captured));
}

#[tokio::test]
async fn the_list_with_every_capability_is_upstreams_and_two_more() {
    insta::assert_snapshot!("all_capabilities", differences(&served(everything()).await, &captured(|_| true)));
}

#[tokio::test]
async fn a_newer_versions_list_differs_from_its_capture_as_the_default_one_does() {
    for (version, capture) in [
        (Upstream::V0_0_86, include_str!("../../../../specs/playwright-mcp-tools-0.0.86.json")),
        (Upstream::V0_0_88, include_str!("../../../../specs/playwright-mcp-tools-0.0.88.json")),
    ] {
        let entries = serde_json::from_str::<Value>(capture).unwrap()["tools"].take();
        let newer: Vec<_> = entries.as_array().unwrap().iter().map(|entry| entry["tool"].clone()).collect();
        assert_eq!(
            differences(&served(everything().upstream(version)).await, &newer),
            differences(&served(everything()).await, &captured(|_| true))
        );
    }
}

#[tokio::test]
async fn a_capability_adds_its_own_tools_only() {
    for name in ["config", "devtools", "network", "pdf", "storage", "testing", "vision"] {
        let served = served(McpServerBuilder::new().capability(name.parse().unwrap())).await;
        let captured = captured(|capability| capability.starts_with("core") || capability == name);
        let names = |tools: &[Value]| tools.iter().map(|tool| tool["name"].clone()).collect::<Vec<_>>();
        assert_eq!(names(&served[..served.len() - 2]), names(&captured));
    }
}

/// A schema as a type: `{a: string, b?: number}`.
fn shape(schema: &Value) -> String {
    let joined =
        |options: &Vec<Value>, show: fn(&Value) -> String| options.iter().map(show).collect::<Vec<_>>().join(" | ");
    if let Some(fields) = schema["properties"].as_object() {
        let is_required = |name: &str| schema["required"].as_array().is_some_and(|names| names.contains(&name.into()));
        let field = |(name, schema): (&String, _)| {
            format!("{name}{}: {}", if is_required(name) { "" } else { "?" }, shape(schema))
        };
        format!("{{{}}}", fields.iter().map(field).collect::<Vec<_>>().join(", "))
    } else if let Some(options) = schema["oneOf"].as_array().or(schema["anyOf"].as_array()) {
        joined(options, shape)
    } else if let Some(values) = schema["enum"].as_array() {
        joined(values, Value::to_string)
    } else {
        schema.get("const").map_or_else(|| schema["type"].to_string().replace('"', ""), Value::to_string)
    }
}

#[tokio::test]
async fn our_own_tools_keep_their_schemas() {
    let tools = served(McpServerBuilder::new().family(Family::Sessions).family(Family::Instances)).await;
    let upstreams = captured(|_| true);
    let ours = tools.iter().filter(|tool| !upstreams.iter().any(|theirs| theirs["name"] == tool["name"]));
    let line = |tool: &Value| {
        let mark = if tool["annotations"]["readOnlyHint"] == true { " (read-only)" } else { "" };
        format!("{}{mark} {}", tool["name"].as_str().unwrap(), shape(&tool["inputSchema"]))
    };
    insta::assert_snapshot!("own_tools", ours.map(line).collect::<Vec<_>>().join("\n"));
}

#[tokio::test]
async fn portable_schemas_lose_three_keywords_and_list_maps_as_strings() {
    let all = || Family::ALL.iter().copied().fold(everything(), McpServerBuilder::family);
    let exact = served(all()).await;
    let portable = served(all().portable_schemas(true)).await;
    for keyword in ["\"$schema\"", "\"propertyNames\"", "\"additionalProperties\""] {
        let has_it = |tools: &[Value]| tools.iter().any(|tool| tool.to_string().contains(keyword));
        assert!(has_it(&exact) && !has_it(&portable), "{keyword}");
    }
    let shapes = |tools: &[Value]| tools.iter().map(|tool| shape(&tool["inputSchema"])).collect::<Vec<_>>();
    let with_strings = shapes(&exact).into_iter().map(|shape| shape.replace(": object", ": string"));
    assert_eq!(Vec::from_iter(with_strings), shapes(&portable));
}

/// Every object within `json`, itself included.
fn objects(json: &Value) -> Vec<&Value> {
    match json {
        Value::Array(items) => items.iter().flat_map(objects).collect(),
        Value::Object(fields) => fields.values().flat_map(objects).chain([json]).collect(),
        _ => Vec::new(),
    }
}

#[tokio::test]
async fn no_schema_has_what_strict_validators_refuse() {
    let all = || Family::ALL.iter().copied().fold(everything().lean(true), McpServerBuilder::family);
    let has_empty_object = |tool: &&Value| {
        let is_empty = |schema: &Value| schema["properties"].as_object().is_none_or(|fields| fields.is_empty());
        objects(&tool["inputSchema"]["properties"]).into_iter().any(|it| it["type"] == "object" && is_empty(it))
    };
    let exact = Value::from(served(all()).await);
    let formats = objects(&exact).into_iter().filter_map(|schema| schema["format"].as_str());
    assert_eq!(Vec::from_iter(formats), [""; 0]);
    let named = |name: &str| exact.as_array().unwrap().iter().find(|tool| tool["name"] == name).unwrap();
    assert!(!has_empty_object(&named("browser_batch")) && !has_empty_object(&named("browser_profile")));
    assert_eq!(named("browser_har")["annotations"]["readOnlyHint"], false);
    assert_eq!(served(all().portable_schemas(true)).await.iter().find(has_empty_object), None);
}

#[tokio::test]
async fn a_hidden_tool_is_neither_listed_nor_run() {
    let server = McpServerBuilder::new().without_tool("browser_evaluate").build().unwrap();
    let mut client = Client::start(&server, worker()).await;
    let tools = client.tools().await;
    assert!(tools.len() == 26 && tools.iter().all(|tool| tool["name"] != "browser_evaluate"));
    assert!(client.refused("browser_evaluate", serde_json::json!({ "function": "1" })).await.contains("not found"));
    let misspelt = McpServerBuilder::new().without_tool("browser_eval").build();
    assert!(matches!(misspelt, Err(BuildError::UnknownTool(name)) if name == "browser_eval"));
}

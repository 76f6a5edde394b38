//! Upstream's tools, as captured in `specs/`.

use std::sync::LazyLock;

use forge_primitives::Upstream;
use serde::Deserialize;
use serde_json::{Value, value::RawValue};

use crate::{Capability, ToolSpec};

/// Oldest first.
const CAPTURES: [(Upstream, &str); 2] = [
    (Upstream::V0_0_83, include_str!("../../../specs/playwright-mcp-tools.json")),
    (Upstream::V0_0_86, include_str!("../../../specs/playwright-mcp-tools-0.0.86.json")),
];

static NEWEST: LazyLock<Vec<ToolSpec>> = LazyLock::new(|| tools(CAPTURES[CAPTURES.len() - 1].0, |_| true));

/// The tools of a version whose capability is `wanted`. The others are not parsed, to keep start-up short.
pub(crate) fn tools(version: Upstream, wanted: impl Fn(Capability) -> bool) -> Vec<ToolSpec> {
    #[derive(Deserialize)]
    struct Capture<'a> {
        #[serde(borrow)]
        tools: Vec<Entry<'a>>,
    }
    #[derive(Deserialize)]
    struct Entry<'a> {
        capability: Capability,
        #[serde(borrow)]
        tool: &'a RawValue,
    }
    let (_, text) = CAPTURES.iter().find(|(known, _)| *known == version).expect("every version is captured");
    let entries = serde_json::from_str::<Capture>(text).expect("the capture is valid").tools.into_iter();
    let parse = |entry: Entry| serde_json::from_str(entry.tool.get()).expect("the capture is valid");
    entries.filter(|entry| wanted(entry.capability)).map(parse).collect()
}

pub(crate) fn has_tool(name: &str) -> bool {
    static OLDEST: LazyLock<Vec<ToolSpec>> = LazyLock::new(|| tools(CAPTURES[0].0, |_| true));
    NEWEST.iter().any(|spec| spec.name == name) || OLDEST.iter().any(|spec| spec.name == name)
}

/// A tool's schema, with the arguments added that the newest version gives the tool of that name.
pub(crate) fn with_newer_arguments(spec: &ToolSpec) -> Value {
    let mut schema = spec.input_schema.clone();
    let newest = NEWEST.iter().find(|newest| newest.name == spec.name);
    for (name, argument) in
        newest.and_then(|newest| newest.input_schema["properties"].as_object()).into_iter().flatten()
    {
        if schema["properties"].get(name).is_none() {
            schema["properties"][name] = argument.clone();
        }
    }
    schema
}

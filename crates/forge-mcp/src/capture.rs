//! Upstream's tools, as captured in `specs/`.

use forge_primitives::Upstream;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, value::RawValue};

use crate::{Capability, ToolSpec};

/// Oldest first.
const CAPTURES: [(Upstream, &str); 3] = [
    (Upstream::V0_0_83, include_str!("../../../specs/playwright-mcp-tools.json")),
    (Upstream::V0_0_86, include_str!("../../../specs/playwright-mcp-tools-0.0.86.json")),
    (Upstream::V0_0_88, include_str!("../../../specs/playwright-mcp-tools-0.0.88.json")),
];

/// A tool is parsed only when it is wanted, since that costs every agent's process time and memory.
#[derive(Deserialize)]
struct Entry<'a> {
    capability: Capability,
    #[serde(borrow)]
    tool: &'a RawValue,
}

impl Entry<'_> {
    fn parse<T: DeserializeOwned>(&self) -> T {
        serde_json::from_str(self.tool.get()).expect("the capture is valid")
    }

    fn name(&self) -> String {
        #[derive(Deserialize)]
        struct Named {
            name: String,
        }
        self.parse::<Named>().name
    }
}

fn entries(capture: &str) -> impl Iterator<Item = Entry<'_>> {
    #[derive(Deserialize)]
    struct Capture<'a> {
        #[serde(borrow)]
        tools: Vec<Entry<'a>>,
    }
    serde_json::from_str::<Capture>(capture).expect("the capture is valid").tools.into_iter()
}

/// The tools of a version whose capability is `wanted`.
pub(crate) fn tools(version: Upstream, wanted: impl Fn(Capability) -> bool) -> Vec<ToolSpec> {
    let (_, capture) = CAPTURES.iter().find(|(known, _)| *known == version).expect("every version is captured");
    entries(capture).filter(|entry| wanted(entry.capability)).map(|entry| entry.parse()).collect()
}

/// A tool's schema, with the arguments added that the newest version gives the tool of that name.
pub(crate) fn with_newer_arguments(spec: &ToolSpec) -> Value {
    let mut schema = spec.input_schema.clone();
    let (_, capture) = CAPTURES[CAPTURES.len() - 1];
    let newest = entries(capture).find(|entry| entry.name() == spec.name).map(|entry| entry.parse::<ToolSpec>());
    for (name, argument) in newest.iter().filter_map(|newest| newest.input_schema["properties"].as_object()).flatten() {
        if schema["properties"].get(name).is_none() {
            schema["properties"][name] = argument.clone();
        }
    }
    schema
}

#[cfg(test)]
mod tests {
    use forge_primitives::catalogue::{Listing, TOOLS, Tool};

    use super::*;

    #[test]
    fn the_catalogue_has_each_captured_tool_and_gives_roles_only_to_its_arguments() {
        let all = Vec::from_iter(CAPTURES.iter().flat_map(|(version, _)| tools(*version, |_| true)));
        for spec in &all {
            assert!(Tool::named(&spec.name).is_some(), "{}", spec.name);
        }
        for tool in TOOLS.iter().filter(|tool| matches!(tool.listing, Listing::Captured)) {
            let newest = all.iter().rfind(|spec| spec.name == tool.name).expect(tool.name);
            let added = tool.lean_arguments.iter().flat_map(|(names, _)| names.iter().copied());
            let names = newest.input_schema["properties"].as_object().unwrap().keys().map(String::as_str).chain(added);
            assert_eq!(names.filter_map(|name| tool.roles.of(name)).count(), tool.roles.0.len(), "{}", tool.name);
        }
    }
}

//! Tools whose schemas are written out, since derived ones would cost a model more tokens on every turn.

use serde_json::{Value, json};

use crate::ToolSpec;

/// Whether a tool leaves the page and the workspace as they are.
#[derive(Clone, Copy, Eq, PartialEq)]
pub(super) enum Effect {
    Reads,
    Changes,
}

pub(super) fn spec(name: &str, effect: Effect, description: &str, properties: Value, required: &[&str]) -> ToolSpec {
    let mut input_schema = json!({ "type": "object", "properties": properties });
    if !required.is_empty() {
        input_schema["required"] = required.into();
    }
    let annotations = json!({ "readOnlyHint": effect == Effect::Reads });
    ToolSpec { name: name.to_owned(), description: description.to_owned(), input_schema, annotations }
}

pub(super) fn calls_schema() -> Value {
    // Gemini has refused an object with no properties, so the commonest argument is named.
    let arguments =
        json!({ "type": "object", "properties": { "target": { "type": "string" } }, "additionalProperties": true });
    let properties = json!({ "tool": { "type": "string" }, "arguments": arguments });
    json!({ "type": "array", "items": { "type": "object", "properties": properties, "required": ["tool"] } })
}

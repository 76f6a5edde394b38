//! Rewrites JSON Schemas into what strict clients and model providers accept.

use serde_json::{Map, Value, json};

/// The keywords that strict clients reject.
const UNPORTABLE: [&str; 3] = ["$schema", "propertyNames", "additionalProperties"];

type Keywords = Map<String, Value>;

/// Visits a schema, and then each schema within it.
pub(crate) fn walk(schema: &mut Value, visit: &mut impl FnMut(&mut Keywords)) {
    match schema {
        Value::Array(schemas) => schemas.iter_mut().for_each(|inner| walk(inner, visit)),
        Value::Object(keywords) => {
            visit(keywords);
            for (keyword, value) in keywords {
                match (keyword.as_str(), value) {
                    // These keys are names, whatever they look like.
                    ("properties" | "$defs", Value::Object(named)) => {
                        named.values_mut().for_each(|inner| walk(inner, visit));
                    }
                    ("items" | "prefixItems" | "additionalProperties" | "anyOf" | "oneOf" | "allOf", inner) => {
                        walk(inner, visit);
                    }
                    _ => {}
                }
            }
        }
        _ => {}
    }
}

/// `schemars` names a number's Rust type as its format, such as `uint32`. JSON Schema has no such formats.
pub(crate) fn drop_number_format(keywords: &mut Keywords) {
    if keywords.get("type").is_some_and(|kind| kind == "integer" || kind == "number") {
        keywords.shift_remove("format");
    }
}

pub(crate) fn drop_unportable(keywords: &mut Keywords) {
    keywords.retain(|keyword, _| !UNPORTABLE.contains(&keyword.as_str()));
}

/// Lists each argument that is an object of arbitrary keys as a string of JSON, which argument coercion parses.
///
/// The OpenAPI subset that some providers take, Gemini's among them, cannot describe such an object.
pub(crate) fn list_maps_as_strings(schema: &mut Value) {
    let mut rewrite = |keywords: &mut Keywords| {
        let has_properties = keywords.get("properties").and_then(Value::as_object).is_some_and(|it| !it.is_empty());
        let is_open = keywords.get("additionalProperties") == Some(&json!(true));
        if keywords.get("type").is_some_and(|kind| kind == "object") && (is_open || !has_properties) {
            let description = keywords.get("description").and_then(Value::as_str).unwrap_or_default();
            let description = format!("{description} (a JSON object, as text)").trim_start().to_owned();
            *keywords =
                Keywords::from_iter([("type".into(), json!("string")), ("description".into(), json!(description))]);
        }
    };
    let arguments = schema.get_mut("properties").and_then(Value::as_object_mut);
    arguments.into_iter().flat_map(Map::values_mut).for_each(|argument| walk(argument, &mut rewrite));
}

//! Derives JSON Schemas, and rewrites them into what strict clients and model providers accept.

use schemars::{Schema, SchemaGenerator, generate::SchemaSettings};
use serde_json::{Map, Value, json};

/// The keywords that strict clients reject.
const UNPORTABLE: [&str; 3] = ["$schema", "propertyNames", "additionalProperties"];

type Keywords = Map<String, Value>;

/// The schema of a tool's arguments, from the function that describes their type.
pub(crate) fn derive(describe: fn(&mut SchemaGenerator) -> Schema) -> Value {
    let settings = SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
    let mut schema = describe(&mut settings.into_generator()).to_value();
    if let Some(keywords) = schema.as_object_mut() {
        keywords.retain(|key, _| !matches!(key.as_str(), "title" | "description"));
        keywords.entry("properties").or_insert_with(|| json!({}));
    }
    drop_nulls(&mut schema);
    walk(&mut schema, &mut drop_number_format);
    schema
}

/// An optional argument is one that can be left out. Some clients reject the type lists that would also allow null.
fn drop_nulls(schema: &mut Value) {
    let is_null = |value: &Value| value.is_null() || value == "null" || value["type"] == "null";
    for key in ["type", "enum", "anyOf"] {
        if let Some(options) = schema.get_mut(key).and_then(Value::as_array_mut) {
            options.retain(|option| !is_null(option));
        }
    }
    let Some(fields) = schema.as_object_mut() else { return };
    if let Some(Value::Array(types)) = fields.get("type").filter(|types| types[1].is_null()) {
        fields["type"] = types[0].clone();
    }
    if let Some(Value::Object(only)) =
        fields.get("anyOf").filter(|options| options[1].is_null()).map(|options| options[0].clone())
    {
        fields.shift_remove("anyOf");
        for (key, value) in only {
            fields.entry(key).or_insert(value);
        }
    }
    for key in ["items", "anyOf"] {
        match fields.get_mut(key) {
            Some(Value::Array(inner)) => inner.iter_mut().for_each(drop_nulls),
            inner => inner.into_iter().for_each(drop_nulls),
        }
    }
    fields
        .get_mut("properties")
        .and_then(Value::as_object_mut)
        .into_iter()
        .flat_map(|properties| properties.values_mut())
        .for_each(drop_nulls);
}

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
fn drop_number_format(keywords: &mut Keywords) {
    if keywords.get("type").is_some_and(|kind| kind == "integer" || kind == "number") {
        keywords.shift_remove("format");
    }
}

/// Leaves only what a model needs to form a call. Calls are still checked against the whole schema.
pub(crate) fn shorten(keywords: &mut Keywords) {
    let is_open = keywords.get("additionalProperties").is_some_and(|it| *it != false);
    keywords.retain(|keyword, _| match keyword.as_str() {
        "additionalProperties" => is_open,
        other => {
            !["$schema", "description", "maximum", "minimum", "exclusiveMinimum", "propertyNames"].contains(&other)
        }
    });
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

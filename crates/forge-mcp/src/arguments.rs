//! Takes arguments as clients really send them, and holds them against a tool's schema.
//!
//! Coercion has to walk the schema anyway, so the same walk does the checking. It covers the keywords that tool schemas
//! use; a value under any other keyword passes, and is left to the tool's own parsing.

use forge_primitives::Arguments;
use serde_json::{Number, Value};

/// The names that upstream's earlier versions used, which prompts and models still do.
const OLD_NAMES: [(&str, &str); 3] = [("ref", "target"), ("startRef", "startTarget"), ("endRef", "endTarget")];

/// The argument that holds an address. A number must not become one: a browser reads `123` as the host 0.0.0.123.
const ADDRESS: &str = "url";

/// What a walk has found.
#[derive(Default)]
struct Findings {
    /// A line about each argument that cannot be put into its form.
    faults: Vec<String>,
    /// The paths of the arguments that the schema does not have.
    unknown: Vec<String>,
}

/// Arguments that have been held against a schema.
pub(crate) struct Conformed {
    /// In the form that the schema asks for, or a line about each that cannot be put into it.
    pub arguments: Result<Arguments, Vec<String>>,
    /// The paths of those that were left out, because the schema does not have them.
    pub unknown: Vec<String>,
}

pub(crate) fn conform(arguments: Arguments, schema: &Value) -> Conformed {
    let mut found = Findings::default();
    let arguments = match fit(Value::Object(arguments), schema, "", &mut found) {
        Value::Object(arguments) if found.faults.is_empty() => Ok(arguments),
        _ => Err(found.faults),
    };
    Conformed { arguments, unknown: found.unknown }
}

fn kind_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

fn alternatives(schema: &Value) -> Option<&Vec<Value>> {
    schema["anyOf"].as_array().or(schema["oneOf"].as_array())
}

fn allows_null(schema: &Value) -> bool {
    schema["type"] == "null" || alternatives(schema).is_some_and(|options| options.iter().any(allows_null))
}

fn fit(value: Value, schema: &Value, path: &str, found: &mut Findings) -> Value {
    if let Some(options) = alternatives(schema) {
        let mut attempts: Vec<_> = options
            .iter()
            .map(|option| {
                let mut found = Findings::default();
                (fit(value.clone(), option, path, &mut found), found)
            })
            .collect();
        // Of those that fit, one that needed no coercion is what was meant.
        attempts.sort_by_key(|(fitted, found)| (found.faults.len(), found.unknown.len(), *fitted != value));
        let (fitted, least) = attempts.into_iter().next().unwrap_or((value, Findings::default()));
        found.faults.extend(least.faults);
        found.unknown.extend(least.unknown);
        return fitted;
    }
    let wanted = schema["type"].as_str().unwrap_or_default();
    let mut fault = |what: String| found.faults.push(format!("✖ {what}\n  → at {path}"));
    let received = kind_of(&value);
    let is_address = wanted == "string" && path.rsplit('.').next() == Some(ADDRESS);
    let value = if is_address { value } else { coerce(value, wanted, schema) };
    let fits =
        wanted.is_empty() || kind_of(&value) == wanted || wanted == "integer" && (value.is_i64() || value.is_u64());
    let allowed = schema["enum"].as_array().cloned().or_else(|| schema.get("const").map(|only| vec![only.clone()]));
    if let Some(allowed) = allowed.filter(|allowed| !allowed.contains(&value)) {
        fault(format!(
            "Invalid option: expected one of {}",
            allowed.iter().map(Value::to_string).collect::<Vec<_>>().join("|")
        ));
    } else if !fits {
        fault(format!("Invalid input: expected {wanted}, received {received}"));
    } else if let Some(number) = value.as_f64() {
        if schema["minimum"].as_f64().is_some_and(|least| number < least) {
            fault(format!("Too small: expected number to be >={}", schema["minimum"]));
        } else if schema["maximum"].as_f64().is_some_and(|most| number > most) {
            fault(format!("Too big: expected number to be <={}", schema["maximum"]));
        }
    }
    match value {
        Value::Array(items) if fits => items
            .into_iter()
            .enumerate()
            .map(|(index, item)| fit(item, &schema["items"], &format!("{path}[{index}]"), found))
            .collect(),
        Value::Object(fields) if fits => Value::Object(fit_fields(fields, schema, path, found)),
        other => other,
    }
}

fn coerce(value: Value, wanted: &str, schema: &Value) -> Value {
    let parsed = value.as_str().filter(|_| !matches!(wanted, "string" | "")).and_then(|text| match text.trim() {
        "True" => Some(true.into()),
        "False" => Some(false.into()),
        text => serde_json::from_str::<Value>(text).ok(),
    });
    let parsed = parsed.filter(|parsed| kind_of(parsed) == wanted || parsed.is_number() && wanted == "integer");
    match (parsed.unwrap_or(value), wanted) {
        // Some clients write every number with a fraction.
        (Value::Number(number), "number" | "integer") => match number.as_f64() {
            Some(float) if number.is_f64() && float.fract() == 0.0 && float.abs() < 9e15 => {
                Number::from(float as i64).into()
            }
            _ => number.into(),
        },
        (scalar @ (Value::Number(_) | Value::Bool(_)), "string") => scalar.to_string().into(),
        (text @ Value::String(_), "array") if schema["items"]["type"] == "string" => vec![text].into(),
        (other, _) => other,
    }
}

fn fit_fields(mut fields: Arguments, schema: &Value, path: &str, found: &mut Findings) -> Arguments {
    let path_of = |name: &str| if path.is_empty() { name.to_owned() } else { format!("{path}.{name}") };
    let Some(properties) = schema["properties"].as_object() else {
        let each = &schema["additionalProperties"];
        return fields
            .into_iter()
            .map(|(name, value)| (name.clone(), fit(value, each, &path_of(&name), found)))
            .collect();
    };
    for (old, new) in OLD_NAMES {
        if properties.contains_key(new)
            && !properties.contains_key(old)
            && fields.get(new).is_none_or(Value::is_null)
            && let Some(value) = fields.shift_remove(old)
        {
            fields.insert(new.to_owned(), value);
        }
    }
    let mut fitted = Arguments::new();
    for (name, property) in properties {
        let given = fields.shift_remove(name).filter(|value| !value.is_null() || allows_null(property));
        match given.or_else(|| property.get("default").filter(|default| !default.is_null()).cloned()) {
            Some(value) => drop(fitted.insert(name.clone(), fit(value, property, &path_of(name), found))),
            None if schema["required"].as_array().is_some_and(|required| required.iter().any(|it| it == name)) => {
                found.faults.push(format!(
                    "✖ Invalid input: expected {}, received undefined\n  → at {}",
                    property["type"].as_str().unwrap_or("a value"),
                    path_of(name)
                ));
            }
            None => {}
        }
    }
    found.unknown.extend(fields.keys().map(|name| path_of(name)));
    fitted
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};
    use serde_json::json;

    use super::*;

    fn captured_tools() -> Vec<crate::ToolSpec> {
        crate::capture::tools(Default::default(), |_| true)
    }

    fn conformed(tool: &str, arguments: Value) -> Result<Value, String> {
        let spec = captured_tools().into_iter().find(|spec| spec.name == tool).unwrap();
        conform(arguments.as_object().unwrap().clone(), &spec.input_schema)
            .arguments
            .map(Value::Object)
            .map_err(|faults| faults.join("\n"))
    }

    #[test]
    fn arguments_are_taken_as_clients_send_them() {
        let check = |tool, sent, expected| assert_eq!(conformed(tool, sent), Ok(expected));
        check("browser_resize", json!({ "width": "800", "height": 600.0 }), json!({ "width": 800, "height": 600 }));
        check(
            "browser_click",
            json!({ "ref": "e1", "element": null, "doubleClick": "false", "x": 1 }),
            json!({ "target": "e1", "doubleClick": false }),
        );
        check(
            "browser_select_option",
            json!({ "target": "e1", "values": "[\"a\"]" }),
            json!({ "target": "e1", "values": ["a"] }),
        );
        check(
            "browser_select_option",
            json!({ "target": "e1", "values": "7" }),
            json!({ "target": "e1", "values": ["7"] }),
        );
        check("browser_console_messages", json!({}), json!({ "level": "info" }));
        check("browser_emulate_media", json!({ "media": null }), json!({ "media": null }));
        check("browser_type", json!({ "target": "e1", "text": "true" }), json!({ "target": "e1", "text": "true" }));
    }

    #[test]
    fn what_is_still_wrong_is_named() {
        let fields = json!({ "fields": [{ "ref": "e1", "name": "Age", "type": "dial" }] });
        let faults = conformed("browser_fill_form", fields).unwrap_err();
        assert!(faults.contains("at fields[0].type") && faults.contains("at fields[0].value"), "{faults}");
        assert!(conformed("browser_network_request", json!({ "index": 0 })).unwrap_err().contains(">=1\n  → at index"));
    }

    fn any_json() -> impl Strategy<Value = Value> {
        let texts = prop_oneof![
            ".{0,6}",
            Just("true".to_owned()),
            Just("[1]".to_owned()),
            Just("{}".to_owned()),
            Just("2.5".to_owned())
        ];
        let leaves = prop_oneof![
            Just(Value::Null),
            any::<bool>().prop_map(Value::from),
            any::<f64>().prop_map(Value::from),
            texts.prop_map(Value::from)
        ];
        leaves.prop_recursive(2, 8, 3, |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
                ("[a-z]{1,6}", inner).prop_map(|(key, value)| json!({ key: value }))
            ]
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn what_is_accepted_needs_no_further_coercion(spec in prop::sample::select(captured_tools()), values in prop::collection::vec(any_json(), 8)) {
            let names = spec.input_schema["properties"].as_object().unwrap().keys().cloned();
            match conform(names.zip(values).collect(), &spec.input_schema).arguments {
                Ok(once) => prop_assert_eq!(conform(once.clone(), &spec.input_schema).arguments, Ok(once)),
                Err(faults) => prop_assert!(!faults.is_empty() && faults.iter().all(|fault| !fault.ends_with("→ at "))),
            }
        }
    }
}

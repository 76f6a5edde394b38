//! Puts the values and exceptions that CDP reports into words.

use serde_json::Value;

use crate::{cdp::Fields, scripts::without_own_frames};

/// A short text for a logged `Runtime.RemoteObject`.
pub(crate) fn preview(object: &Value) -> String {
    let properties = object["preview"]["properties"].as_array();
    let shown = |property: &Value| property["value"].as_str().unwrap_or("undefined").to_owned();
    match (object.get("value"), properties) {
        (Some(Value::String(text)), _) => text.clone(),
        (Some(Value::Number(_)), _) => object.text("description").to_owned(),
        (Some(value), _) => value.to_string(),
        (None, Some(properties)) if object.text("description") == "Object" => {
            let pairs: Vec<_> =
                properties.iter().map(|property| format!("{}: {}", property.text("name"), shown(property))).collect();
            format!("{{{}}}", pairs.join(", "))
        }
        (None, Some(properties)) if object.text("subtype") == "array" => {
            let mut items = Vec::new();
            let mut next = 0;
            for (index, property) in
                properties.iter().filter_map(|property| Some((property.text("name").parse::<u64>().ok()?, property)))
            {
                match index.saturating_sub(next) {
                    0 => {}
                    1 => items.push("empty".to_owned()),
                    holes => items.push(format!("empty x {holes}")),
                }
                items.push(shown(property));
                next = index.saturating_add(1);
            }
            format!("[{}]", items.join(", "))
        }
        _ if object.text("type") == "undefined" => "undefined".to_owned(),
        _ => without_own_frames(object.text("description")),
    }
}

/// The text of a thrown value, with its stack if it has one.
pub(crate) fn thrown(details: &Value) -> String {
    match details.get("exception") {
        Some(exception) if exception["description"].is_string() => without_own_frames(exception.text("description")),
        Some(exception) => preview(exception),
        None => details.text("text").to_owned(),
    }
}

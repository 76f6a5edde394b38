//! Puts the values and exceptions that CDP reports into words.

use serde_json::Value;

use crate::{cdp, scripts::without_own_frames};

/// A short text for a logged `Runtime.RemoteObject`.
pub(crate) fn preview(object: &cdp::RemoteObject) -> String {
    let properties = object.preview.as_ref().map(|preview| &preview.properties);
    let description = object.description.as_deref().unwrap_or_default();
    let shown = |property: &cdp::PropertyPreview| property.value.clone().unwrap_or("undefined".into());
    match (&object.value, properties) {
        (Value::String(text), _) => text.clone(),
        (Value::Number(_), _) => description.to_owned(),
        (value, _) if !value.is_null() || object.subtype == "null" => value.to_string(),
        (_, Some(properties)) if description == "Object" => {
            let pairs: Vec<_> = properties.iter().map(|it| format!("{}: {}", it.name, shown(it))).collect();
            format!("{{{}}}", pairs.join(", "))
        }
        (_, Some(properties)) if object.subtype == "array" => {
            let mut items = Vec::new();
            let mut next = 0;
            for (index, property) in properties.iter().filter_map(|it| Some((it.name.parse::<u64>().ok()?, it))) {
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
        _ if object.kind == "undefined" => "undefined".to_owned(),
        _ => without_own_frames(description),
    }
}

/// The text of a thrown value, with its stack if it has one.
pub(crate) fn thrown(details: &cdp::ExceptionDetails) -> String {
    match &details.exception {
        Some(cdp::RemoteObject { description: Some(description), .. }) => without_own_frames(description),
        Some(exception) => preview(exception),
        None => details.text.clone(),
    }
}

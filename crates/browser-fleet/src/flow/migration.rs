//! Reads a flow of format 1, which recorded at most one write of a step, and no status.

use serde_json::{Value, json};

use super::{Flow, variation::loosen_addresses};

/// Rewrites the keys that format 2 does not have.
pub(super) fn upgrade_keys(flow: &mut Value) {
    let steps = flow.get_mut("steps").and_then(Value::as_array_mut).into_iter().flatten();
    for then in steps.filter_map(|step| step.get_mut("then")?.as_object_mut()) {
        if let Some(request) = then.shift_remove("sends").filter(|it| !it.is_null()) {
            let has_failed = then.get("fails") == Some(&Value::Bool(true));
            let necessity = if has_failed { "optional" } else { "required" };
            then.insert("writes".into(), json!([{ "request": request, "necessity": necessity }]));
        }
        if then.shift_remove("complains") == Some(Value::Bool(true)) {
            then.insert("errors".into(), json!(["*"]));
        }
    }
}

/// Adds what format 1 did not record, as far as the rest of the flow shows it.
pub(super) fn complete(flow: &mut Flow) {
    let words = Vec::from_iter(flow.parameters.values().cloned());
    for step in &mut flow.steps {
        let recorded = step.then.clone();
        loosen_addresses(&mut step.then, &recorded, &words);
        step.then.address = recorded.address;
        // Nothing says which fields the page changed in answer to the steps between the typing and the write.
        if step.is_press() && step.then.writes.is_empty() {
            step.then.rewrites = vec!["*".into()];
        }
        for (target, input) in super::inputs_of(step.roles(), &step.arguments) {
            let names = ["name", "field", "id"].map(|key| target[key].as_str().unwrap_or_default());
            let parameter = input.text().and_then(|text| text.strip_prefix("{{")?.strip_suffix("}}"));
            let is_credential = |name: &&str| names.iter().chain([name]).any(|it| crate::caller::names_secret(it));
            let parameter = parameter.filter(|name| flow.parameters.contains_key(*name)).filter(is_credential);
            flow.sensitive.extend(parameter.map(str::to_owned));
        }
    }
}

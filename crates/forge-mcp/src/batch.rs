//! Holds each call of a `browser_batch` against its tool's schema, before any of them runs.

use forge_primitives::Arguments;
use serde_json::Value;

use crate::arguments::{Conformed, conform};

const MAX_BATCH_CALLS: usize = 100;
const ROUTES: [&str; 2] = ["sessionId", "instanceId"];

/// Puts the calls' arguments into form. `schema_of` gives the schema of a tool that a batch may call, or says why not.
///
/// Gives the paths of the unknown arguments, or a line about each fault.
pub(crate) fn conform_calls(
    batch: &mut Arguments,
    schema_of: impl Fn(&str) -> Result<Value, String>,
) -> Result<Vec<String>, Vec<String>> {
    let routes = ROUTES.map(|name| route(batch.get(name)));
    let Some(Value::Array(calls)) = batch.get_mut("calls") else { return Ok(Vec::new()) };
    if !(1..=MAX_BATCH_CALLS).contains(&calls.len()) {
        return Err(vec![format!(
            "✖ A batch has 1 to {MAX_BATCH_CALLS} calls, and this has {}\n  → at calls",
            calls.len()
        )]);
    }
    let mut faults = Vec::new();
    let mut all_unknown = Vec::new();
    for (index, call) in calls.iter_mut().enumerate() {
        let path = format!("calls[{index}].arguments.");
        let schema = match schema_of(call["tool"].as_str().unwrap_or_default()) {
            Ok(schema) => schema,
            Err(fault) => {
                faults.push(format!("✖ {fault}\n  → at calls[{index}].tool"));
                continue;
            }
        };
        let mut given = call["arguments"].as_object().cloned().unwrap_or_default();
        // A page's own tool may have arguments of these names.
        for (name, wanted) in ROUTES.iter().zip(&routes).filter(|_| !schema.is_null()) {
            if route(given.shift_remove(*name).as_ref()).is_some_and(|own| Some(&own) != wanted.as_ref()) {
                faults.push(format!(
                    "✖ All calls run in one session. Give {name} to the batch itself\n  → at {path}{name}"
                ));
            }
        }
        let Conformed { arguments, unknown } = conform(given, &schema);
        all_unknown.extend(unknown.iter().map(|name| format!("{path}{name}")));
        match arguments {
            Ok(arguments) => call["arguments"] = arguments.into(),
            Err(found) => faults.extend(found.iter().map(|fault| fault.replace("→ at ", &format!("→ at {path}")))),
        }
    }
    if faults.is_empty() { Ok(all_unknown) } else { Err(faults) }
}

fn route(id: Option<&Value>) -> Option<String> {
    id?.as_str().filter(|id| !matches!(*id, "" | "default")).map(str::to_owned)
}

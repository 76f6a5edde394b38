//! The tools that lean answers add to the `browser` family, and the instructions that tell a model how to read those.

use forge_primitives::BrowserRequest;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Translate, browser::unchanged};
use crate::{ToolCall, ToolSpec};

pub(crate) const BATCH: &str = "browser_batch";
pub(crate) const MAX_BATCH_CALLS: usize = 100;

pub(crate) const INSTRUCTIONS: &str = "Actions answer with what changed (+ added, - removed, ~ changed) or a new view, \
    so no snapshot is needed after one. A line ending in [more=ID] is a fold: pass ID as target to browser_snapshot or \
    browser_read. Refs last as long as their element. A target may be a selector, such as text=Save. Send the steps you \
    can foresee as one browser_batch. After \"Still busy\", use browser_wait.";

/// The schemas are written out, since derived ones would cost a model more tokens on every turn.
fn spec(name: &str, description: &str, properties: Value) -> ToolSpec {
    let input_schema = json!({ "type": "object", "properties": properties });
    let annotations = json!({ "readOnlyHint": name != BATCH });
    ToolSpec { name: name.to_owned(), description: description.to_owned(), input_schema, annotations }
}

pub(super) fn calls_schema() -> Value {
    let properties = json!({ "tool": { "type": "string" }, "arguments": { "type": "object" } });
    json!({ "type": "array", "items": { "type": "object", "properties": properties, "required": ["tool"] } })
}

pub(super) fn tools() -> Vec<(ToolSpec, Translate)> {
    let text = json!({ "type": "string" });
    let number = json!({ "type": "number" });
    let read = spec(
        "browser_read",
        "Read the main content, a target or a heading's section as Markdown. Collects all rows of a virtual list.",
        json!({ "target": text, "heading": text, "maxChars": number }),
    );
    let wait = spec(
        "browser_wait",
        "Wait until text or target shows, textGone is gone, or the address has url in it; with none, until the page is quiet.",
        json!({ "text": text, "textGone": text, "target": text, "url": text, "timeoutMs": number }),
    );
    let scroll = spec(
        "browser_scroll",
        "Scroll the page or a pane by pages (negative: up) or to an end, and view it.",
        json!({ "target": text, "pages": number, "to": { "type": "string", "enum": ["top", "bottom"] } }),
    );
    let mut batch = spec(
        BATCH,
        "Run up to 100 browser_* calls in order, stopping at the first failure. Selectors wait for their element.",
        json!({ "calls": calls_schema() }),
    );
    batch.input_schema["required"] = json!(["calls"]);
    vec![(read, unchanged), (wait, unchanged), (scroll, unchanged), (batch, to_batch)]
}

fn to_batch(_: &str, call: &mut ToolCall) -> Result<BrowserRequest, String> {
    #[derive(Deserialize)]
    struct Batch {
        calls: Vec<forge_primitives::BatchCall>,
    }
    Ok(BrowserRequest::Batch(call.read::<Batch>()?.calls))
}

//! The tools that lean answers add to the `browser` family, and the instructions that tell a model how to read those.

use forge_primitives::BrowserRequest;
use serde::Deserialize;
use serde_json::json;

use super::{
    Translate,
    browser::unchanged,
    written::{Effect, calls_schema, spec},
};
use crate::{ToolCall, ToolSpec};

pub(crate) const BATCH: &str = "browser_batch";
pub(crate) const MAX_BATCH_CALLS: usize = 100;

pub(crate) const INSTRUCTIONS: &str = "Actions answer with what changed (+ added, - removed, ~ changed) or a new view, \
    so no snapshot is needed after one. A line ending in [more=ID] is a fold: pass ID as target to browser_snapshot or \
    browser_read. Refs last as long as their element. A target may be a selector, such as text=Save. Send the steps you \
    can foresee as one browser_batch. After \"Still busy\", use browser_wait.";

pub(super) fn tools() -> Vec<(ToolSpec, Translate)> {
    let text = json!({ "type": "string" });
    let number = json!({ "type": "number" });
    let read = spec(
        "browser_read",
        Effect::Reads,
        "Read the main content, a target or a heading's section as Markdown. Collects all rows of a virtual list.",
        json!({ "target": text, "heading": text, "maxChars": number }),
        &[],
    );
    let wait = spec(
        "browser_wait",
        Effect::Reads,
        "Wait until text or target shows, textGone is gone, or the address has url in it; with none, until the page is quiet.",
        json!({ "text": text, "textGone": text, "target": text, "url": text, "timeoutMs": number }),
        &[],
    );
    let scroll = spec(
        "browser_scroll",
        Effect::Reads,
        "Scroll the page or a pane by pages (negative: up) or to an end, and view it.",
        json!({ "target": text, "pages": number, "to": { "type": "string", "enum": ["top", "bottom"] } }),
        &[],
    );
    let batch = spec(
        BATCH,
        Effect::Changes,
        "Run up to 100 browser_* calls in order, stopping at the first failure. Selectors wait for their element.",
        json!({ "calls": calls_schema() }),
        &["calls"],
    );
    vec![(read, unchanged), (wait, unchanged), (scroll, unchanged), (batch, to_batch)]
}

fn to_batch(_: &str, call: &mut ToolCall) -> Result<BrowserRequest, String> {
    #[derive(Deserialize)]
    struct Batch {
        calls: Vec<forge_primitives::BatchCall>,
    }
    Ok(BrowserRequest::Batch(call.read::<Batch>()?.calls))
}

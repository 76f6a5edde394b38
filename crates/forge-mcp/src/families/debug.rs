//! The `debug` family.

use serde_json::json;

use super::{
    Translate,
    browser::unchanged,
    written::{Effect, calls_schema, spec},
};
use crate::ToolSpec;

pub(crate) const PROFILE: &str = "browser_profile";

pub(super) fn tools() -> Vec<(ToolSpec, Translate)> {
    let text = |description: &str| json!({ "type": "string", "description": description });
    let specs = [
        spec(
            "browser_audit",
            Effect::Reads,
            "Find accessibility faults (axe-core), sideways overflow, covered controls, clipped text and broken images.",
            json!({ "target": text("A ref or selector, to audit only that element") }),
            &[],
        ),
        spec(
            PROFILE,
            Effect::Changes,
            "Profile a reload, or the given browser_* calls: Web Vitals, what shifted, failed and slow requests, and \
             the functions behind long tasks, at their source.",
            json!({
                "calls": calls_schema(),
                "cpuSlowdown": { "type": "number", "description": "From 1 to 20" },
                "network": text("slow-3g, slow-4g or fast-4g"),
            }),
            &[],
        ),
        spec(
            "browser_styles",
            Effect::Reads,
            "Tell an element's box, the CSS rules that win with their file and line, and why it is hidden, clipped or covered.",
            json!({
                "target": text("A ref or selector"),
                "properties": { "type": "array", "items": { "type": "string" }, "description": "Only these, with the rules that lost" },
            }),
            &["target"],
        ),
        spec(
            "browser_har",
            Effect::Changes,
            "Save the session's requests as a HAR file, with bodies, and without credentials.",
            json!({ "filename": { "type": "string" } }),
            &["filename"],
        ),
        spec(
            "browser_compare",
            Effect::Changes,
            "Compare the whole page with a PNG, which is written if it is missing. Fails with the regions that differ.",
            json!({
                "baseline": text("The path of the PNG"),
                "update": { "type": "boolean", "description": "Write it anew" },
            }),
            &["baseline"],
        ),
        spec(
            "browser_marked_screenshot",
            Effect::Reads,
            "Take a screenshot with each control's ref drawn on it.",
            json!({}),
            &[],
        ),
    ];
    specs.map(|spec| (spec, unchanged as Translate)).into()
}

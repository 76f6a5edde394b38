//! Holds the crate to its layers: a module imports only those that come before it in [`LAYERS`].

#[path = "../../browser-driver/tests/support/layers.rs"]
mod layers;

use layers::{Layers, assert_no_upward_import};

/// From the bottom up. The order within a layer counts too, so that there is no cycle.
const LAYERS: Layers = &[
    &["error", "json", "fs", "url_pattern"],
    &["config", "vault", "caller"],
    &["store", "answer", "view", "node", "script", "video", "network", "flow", "document"],
    &["activity"],
    &["hosts", "desks", "handoff", "fence"],
    &["engine"],
    &["session"],
    &["tools"],
    &["families"],
    &["status", "housekeeping", "dashboard"],
    &["fleet"],
];

#[test]
fn no_module_imports_one_above_it() {
    assert_no_upward_import(LAYERS);
}

//! What is kept of a page on which a run has stopped.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use forge_primitives::catalogue::ToolId;
use serde_json::json;

use crate::{families::browser::BrowserFamily, flow::EVIDENCE, session::Session};

/// Where [`keep`] has put the picture, if it is among the files `kept`.
pub(super) fn picture_among(kept: &[String], folder: &Path, stem: &str) -> Option<PathBuf> {
    let [.., screenshot] = EVIDENCE;
    let name = format!("{stem}{screenshot}");
    kept.iter().any(|file| file.ends_with(&name)).then(|| folder.join(name))
}

/// Saves the page, its console errors and a picture of it. The caller has the turn. Gives the files, as answers show them.
pub(super) async fn keep(browser: BrowserFamily<'_>, session: &Arc<Session>, folder: &Path, stem: &str) -> Vec<String> {
    let [page, console, screenshot] = EVIDENCE;
    let calls = [
        (ToolId::Snapshot, page, json!({})),
        (ToolId::ConsoleMessages, console, json!({ "level": "error", "all": true })),
        (ToolId::Screenshot, screenshot, json!({ "type": "png", "scale": "css" })),
    ];
    let mut kept = Vec::new();
    for (tool, name, mut arguments) in calls {
        let path = folder.join(format!("{stem}{name}"));
        arguments["filename"] = json!(path.to_string_lossy());
        let call = browser.call_of(session, tool);
        let arguments = arguments.as_object().cloned().unwrap_or_default();
        // A page behind a dialog, or one that hangs, cannot be read. The reason of the stop says so.
        if browser.run_with_retry(session, call, arguments).await.is_ok_and(|answer| !answer.is_error) {
            kept.push(browser.caller.files.show(&path));
        }
    }
    kept
}

//! What is kept of a page on which a run has stopped.

use std::{path::Path, sync::Arc};

use serde_json::json;

use crate::{
    families::browser::BrowserFamily,
    flow::EVIDENCE,
    session::Session,
    tools::{CONSOLE, SCREENSHOT, SNAPSHOT},
};

/// Saves the page, its console errors and a picture of it. The caller has the turn. Gives the files, as answers show them.
pub(super) async fn keep(browser: BrowserFamily<'_>, session: &Arc<Session>, folder: &Path, stem: &str) -> Vec<String> {
    let [page, console, screenshot] = EVIDENCE;
    let calls = [
        (SNAPSHOT, page, json!({})),
        (CONSOLE, console, json!({ "level": "error", "all": true })),
        (SCREENSHOT, screenshot, json!({ "type": "png", "scale": "css" })),
    ];
    let mut kept = Vec::new();
    for (tool, name, mut arguments) in calls {
        let path = folder.join(format!("{stem}{name}"));
        arguments["filename"] = json!(path.to_string_lossy());
        let (Ok(call), Some(arguments)) = (browser.call(session, tool), arguments.as_object().cloned()) else {
            continue;
        };
        // A page behind a dialog, or one that hangs, cannot be read. The reason of the stop says so.
        if browser.run_in_turn(session, call, arguments).await.is_ok_and(|answer| !answer.is_error) {
            kept.push(browser.caller.files.show(&path));
        }
    }
    kept
}

//! Runs a step in a session's `@playwright/mcp` child.

use std::sync::Arc;

use forge_primitives::{Arguments, BrowserPart};
use serde_json::{Value, json};

use super::step::{Kind, Step};
use crate::{Error, Fleet, caller::Caller, error::Result, session::Session};

const RUN_ACTION: &str = include_str!("../../node/run-action.js");

/// Gives what the step adds to its result.
pub(super) async fn run(fleet: &Fleet, session: &Arc<Session>, step: &Step, caller: &Caller) -> Result<Value> {
    let mut action = json!(step.kind);
    action["timeout"] = json!(step.limit.as_millis());
    if let Kind::Screenshot { path: None, .. } = step.kind {
        action["path"] = json!(caller.files.write(None, "page", "png", b"")?);
    }
    call(fleet, session, action, caller).await
}

/// Has `run-action.js` carry out `action`, which reaches it as data.
pub(super) async fn call(fleet: &Fleet, session: &Arc<Session>, action: Value, caller: &Caller) -> Result<Value> {
    let code = format!(
        "async page => {{\n{}\nreturn runAction(page, JSON.parse({})); }}",
        RUN_ACTION.replace("export ", ""),
        json!(action.to_string())
    );
    // The code is ours, so it needs no grant of the caller's.
    let mut caller = caller.clone();
    caller.slot.grants.run_code = true;
    let answer = session
        .run_in_child(
            fleet,
            &caller,
            "browser_run_code_unsafe",
            Arguments::from_iter([("code".to_owned(), code.into())]),
        )
        .await?;
    let text = match answer.parts.first() {
        Some(BrowserPart::Text(text)) => text.as_str(),
        _ => "",
    };
    let result =
        text.strip_prefix("### Result\n").and_then(|rest| serde_json::from_str::<Value>(rest.lines().next()?).ok());
    match result {
        Some(result) if result["error"].is_string() => {
            Err(Error::refused(result["error"].as_str().unwrap_or_default()))
        }
        Some(result) => Ok(result),
        None => Err(Error::refused(text.trim_start_matches("### Error\n").split("\n### ").next().unwrap_or_default())),
    }
}

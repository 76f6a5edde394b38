//! Runs a step in a session's `@playwright/mcp` child.

use serde_json::{Value, json};

use super::step::{Kind, Step};
use crate::{
    Error,
    answer::Title,
    caller::Caller,
    engine::child::Child,
    error::Result,
    tools::{RUN_CODE, refuse_stored_secrets},
};

const RUN_ACTION: &str = include_str!("../../../node/run-action.js");
const MAX_INTERRUPTIONS: usize = 50;

/// Gives what the step adds to its result.
pub(super) async fn run(child: &Child, step: &Step, caller: &Caller) -> Result<Value> {
    let mut action = json!(step.kind);
    if let Kind::Type { text, .. } = &step.kind {
        refuse_stored_secrets([text.as_str()].into_iter(), caller)?;
        action["text"] = json!(caller.config().secrets.get(text).unwrap_or(text));
    }
    action["timeout"] = json!(step.limit.as_millis());
    if let Kind::Screenshot { path: None, .. } = step.kind {
        action["path"] = json!(caller.files.write(None, "page", "png", b"")?);
    }
    call(child, action, caller).await
}

/// Has `run-action.js` carry out `action`, which reaches it as data.
pub(super) async fn call(child: &Child, action: Value, caller: &Caller) -> Result<Value> {
    let source = RUN_ACTION.replace("export ", "");
    let argument = json!(action.to_string());
    let mut code =
        format!("page => {{\n{source}\nreturn page.forgeAction = runAction(page, JSON.parse({argument})); }}");
    for _ in 0..MAX_INTERRUPTIONS {
        let answer = child.answer(caller, RUN_CODE, json!({ "code": code })).await?;
        let result =
            answer.text(Title::Result).and_then(|text| serde_json::from_str::<Value>(text.lines().next()?).ok());
        if let Some(result) = result {
            return result["error"].as_str().map(Error::refused).map_or(Ok(result), Err);
        }
        let error = answer.text(Title::Error).unwrap_or_default();
        if answer.text(Title::ModalState).is_some_and(|modals| modals.contains("- [File chooser]: ")) {
            child.answer(caller, "browser_file_upload", json!({})).await?;
        } else if answer.is_error && !error.contains("modal state") {
            return Err(Error::Refused(error));
        }
        // A dialog ends the child's call, though the step dismisses it and goes on.
        code = "page => page.forgeAction".to_owned();
    }
    Err(Error::refused("The page keeps opening dialogs, so the outcome of this step is unknown."))
}

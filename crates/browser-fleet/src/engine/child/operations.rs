//! Runs Playwright code in the child, for what its own tools cannot do.

use forge_primitives::catalogue::ToolId;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Child;
use crate::{
    Error,
    answer::{Answer, DismissedDialog, Title},
    caller::Caller,
    error::Result,
};

const OPERATIONS: &str = include_str!("../../../node/operations.js");
const MAX_INTERRUPTIONS: usize = 50;

/// What `operations.js` answers.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Performed {
    pub value: Value,
    pub dismissed_dialogs: Vec<DismissedDialog>,
    error: Option<String>,
}

impl Child {
    /// Runs the source of a function that takes the page.
    pub async fn run_code(&self, caller: &Caller, code: &str) -> Result<Answer> {
        self.answer(caller, ToolId::RunCode.tool().name, json!({ "code": code })).await
    }

    /// Carries out an operation of `operations.js`, within the caller's action timeout. The arguments reach it as data.
    pub async fn perform(&self, caller: &Caller, name: &str, mut arguments: Value) -> Result<Performed> {
        arguments["timeout"] = json!(caller.config().timeouts.action().as_millis());
        let source = OPERATIONS.replace("export ", "");
        let request = json!(json!([name, arguments]).to_string());
        let mut code =
            format!("page => {{\n{source}\nreturn page.forgeOperation = perform(page, ...JSON.parse({request})); }}");
        for _ in 0..MAX_INTERRUPTIONS {
            let answer = self.run_code(caller, &code).await?;
            let result = answer.text(Title::Result).and_then(|text| serde_json::from_str(text.lines().next()?).ok());
            match result {
                Some(Performed { error: Some(error), .. }) => return Err(Error::Refused(error)),
                Some(performed) => return Ok(performed),
                None => {}
            }
            let error = answer.text(Title::Error).unwrap_or_default();
            if answer.text(Title::ModalState).is_some_and(|modals| modals.contains("- [File chooser]: ")) {
                self.answer(caller, ToolId::FileUpload.tool().name, json!({})).await?;
            } else if answer.is_error && !error.contains("modal state") {
                return Err(Error::Refused(error));
            }
            // A dialog ends the child's call, though the operation dismisses it and goes on.
            code = "page => page.forgeOperation".to_owned();
        }
        Err(Error::refused("The page keeps opening dialogs, so the outcome of this step is unknown."))
    }
}

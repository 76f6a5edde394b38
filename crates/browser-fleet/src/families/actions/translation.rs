//! Translates a list of actions into calls of tools. The whole list is checked before any of it runs.

use forge_primitives::{Action, ActionType, Arguments, catalogue::ToolId};
use serde_json::{Value, json};

use crate::{
    Error,
    caller::{Caller, check_url},
    config::ImageResponses,
    error::Result,
};

const MAX_ACTIONS: usize = 200;
const MAX_WAIT_MS: u64 = 300_000;
const DEFAULT_MAX_CHARS: usize = 20_000;

/// One action, as the calls that carry it out.
pub(super) struct Step {
    pub kind: ActionType,
    pub calls: Vec<(ToolId, Arguments)>,
    /// The most characters of a text that the result gives.
    pub max_chars: usize,
    timeout_ms: Option<u64>,
}

impl Step {
    /// The caller of the step's calls. Both of its timeouts are the step's own.
    pub fn caller(&self, caller: &Caller) -> Caller {
        let timeouts = &caller.config().timeouts;
        let is_slow = matches!(self.kind, ActionType::Navigate | ActionType::WaitFor | ActionType::Evaluate);
        let usual = if is_slow { timeouts.navigation() } else { timeouts.action() };
        let timeout_ms = self.timeout_ms.or(usual.as_millis().try_into().ok());
        let mut own = caller.with_config(|config| {
            config.timeouts.action = timeout_ms;
            config.timeouts.navigation = timeout_ms.filter(|_| is_slow).or(config.timeouts.navigation);
            config.image_responses = ImageResponses::Omit;
        });
        own.records_steps = false;
        own
    }
}

/// The steps for opening `url`, if there is one, and then for `actions`.
pub(super) fn translate(
    url: Option<String>,
    actions: Vec<Action>,
    timeout_ms: Option<u64>,
    caller: &Caller,
) -> Result<Vec<Step>> {
    if actions.len() > MAX_ACTIONS {
        return Err(Error::Argument(format!("actions: a list has at most {MAX_ACTIONS}")));
    }
    let mut steps = Vec::new();
    if let Some(url) = url.filter(|url| !url.is_empty()) {
        let calls = vec![call(ToolId::Navigate, json!({ "url": check_url(&url, &caller.files)? }))];
        steps.push(Step { kind: ActionType::Navigate, calls, max_chars: 0, timeout_ms });
    }
    for (index, action) in actions.into_iter().enumerate() {
        let step = step_of(action, timeout_ms, caller);
        steps.push(step.map_err(|(field, cause)| Error::Argument(format!("actions[{index}].{field}: {cause}")))?);
    }
    Ok(steps)
}

fn call(tool: ToolId, arguments: Value) -> (ToolId, Arguments) {
    (tool, arguments.as_object().cloned().unwrap_or_default())
}

/// Fails with the field and what is wrong with it.
fn step_of(action: Action, timeout_ms: Option<u64>, caller: &Caller) -> Result<Step, (&'static str, String)> {
    let given = |text: Option<String>| text.filter(|text| !text.is_empty());
    let missing = |field| (field, format!("{} needs it", json!(action.r#type)));
    let target = given(action.selector);
    let url = given(action.url);
    let has_condition = target.is_some() || url.is_some() || action.load.is_some();
    let kind = if action.r#type == ActionType::Wait && has_condition { ActionType::WaitFor } else { action.r#type };
    let mut calls = Vec::new();
    let (tool, arguments) = match kind {
        ActionType::Navigate => {
            let url = check_url(&url.ok_or(missing("url"))?, &caller.files).map_err(|it| ("url", it.to_string()))?;
            (ToolId::Navigate, json!({ "url": url }))
        }
        ActionType::Click => (ToolId::Click, json!({ "target": target.ok_or(missing("selector"))? })),
        ActionType::Type => {
            let text = action.text.ok_or(missing("text"))?;
            (ToolId::Type, json!({ "target": target.ok_or(missing("selector"))?, "text": text }))
        }
        ActionType::Press => {
            calls.extend(target.map(|target| call(ToolId::Focus, json!({ "target": target }))));
            (ToolId::PressKey, json!({ "key": given(action.key).ok_or(missing("key"))? }))
        }
        ActionType::WaitFor if has_condition => {
            (ToolId::WaitUntil, json!({ "target": target, "url": url, "load": action.load }))
        }
        ActionType::WaitFor => return Err(("selector", "\"wait_for\" needs it, or url, or load".into())),
        ActionType::Wait => match action.ms.ok_or(missing("ms"))? {
            ms @ ..=MAX_WAIT_MS => (ToolId::WaitUntil, json!({ "ms": ms })),
            _ => return Err(("ms", format!("it is at most {MAX_WAIT_MS}"))),
        },
        ActionType::ExtractText => (ToolId::InnerText, json!({ "target": target.as_deref().unwrap_or("body") })),
        ActionType::Evaluate => {
            (ToolId::Evaluate, json!({ "function": given(action.expression).ok_or(missing("expression"))? }))
        }
        ActionType::Screenshot => {
            let path = given(action.path).map(|path| caller.files.resolve(path)).transpose();
            let path = path.map_err(|error| ("path", error.to_string()))?;
            (
                ToolId::Screenshot,
                json!({ "filename": path, "fullPage": action.full_page == Some(true), "scale": "css" }),
            )
        }
    };
    calls.push(call(tool, arguments));
    let max_chars = action.max_chars.unwrap_or(DEFAULT_MAX_CHARS);
    Ok(Step { kind, calls, max_chars, timeout_ms: action.timeout_ms.or(timeout_ms) })
}

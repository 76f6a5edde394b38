//! A list of actions, checked whole before any of it runs.

use std::{path::PathBuf, time::Duration};

use forge_primitives::{Action, ActionType, LoadState};
use serde::Serialize;

use crate::{Error, caller::Caller, caller::check_url, config::deadline, engine::Effect, error::Result};

const MAX_ACTIONS: usize = 200;
const MAX_WAIT_MS: u64 = 300_000;
const DEFAULT_MAX_CHARS: usize = 20_000;

/// An action that has all that it needs. Its JSON form is what `run-action.js` takes.
#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case", rename_all_fields = "camelCase")]
pub(super) enum Kind {
    Navigate { url: String },
    Click { selector: String },
    Type { selector: String, text: String },
    Press { key: String, selector: Option<String> },
    Wait { ms: u64 },
    WaitFor { selector: Option<String>, url: Option<String>, load: Option<LoadState> },
    ExtractText { selector: String, max_chars: usize },
    Evaluate { expression: String },
    Screenshot { path: Option<PathBuf>, full_page: bool },
}

pub(super) struct Step {
    pub kind: Kind,
    pub limit: Duration,
}

impl Step {
    pub fn effect(&self) -> Effect {
        match self.kind {
            Kind::Navigate { .. } => Effect::Leaves,
            Kind::Click { .. } | Kind::Type { .. } | Kind::Press { .. } => Effect::Inputs,
            Kind::Evaluate { .. } => Effect::Acts,
            Kind::Wait { .. } | Kind::WaitFor { .. } | Kind::ExtractText { .. } | Kind::Screenshot { .. } => {
                Effect::Looks
            }
        }
    }
}

/// The steps for opening `url`, if there is one, and then for `actions`.
pub(super) fn check(
    url: Option<String>,
    actions: Vec<Action>,
    timeout_ms: Option<u64>,
    caller: &Caller,
) -> Result<Vec<Step>> {
    if actions.len() > MAX_ACTIONS {
        return Err(Error::Argument(format!("actions: a list has at most {MAX_ACTIONS}")));
    }
    let timeouts = &caller.config().timeouts;
    let step = |kind: Kind, own_timeout: Option<u64>| {
        let is_slow = matches!(kind, Kind::Navigate { .. } | Kind::WaitFor { .. } | Kind::Evaluate { .. });
        let usual = if is_slow { timeouts.navigation() } else { timeouts.action() };
        Step { kind, limit: own_timeout.or(timeout_ms).map_or(usual, |given| deadline(Some(given), 0)) }
    };
    let mut steps = Vec::new();
    if let Some(url) = url.filter(|url| !url.is_empty()) {
        steps.push(step(Kind::Navigate { url: check_url(&url, &caller.files)? }, None));
    }
    for (index, action) in actions.into_iter().enumerate() {
        let own_timeout = action.timeout_ms;
        let kind = kind_of(action, caller)
            .map_err(|(field, cause)| Error::Argument(format!("actions[{index}].{field}: {cause}")))?;
        steps.push(step(kind, own_timeout));
    }
    Ok(steps)
}

/// Fails with the field and what is wrong with it.
fn kind_of(action: Action, caller: &Caller) -> Result<Kind, (&'static str, String)> {
    let given = |text: Option<String>| text.filter(|text| !text.is_empty());
    let missing = |field| (field, format!("{} needs it", serde_json::json!(action.r#type)));
    let selector = given(action.selector);
    let url = given(action.url);
    let load = action.load;
    let has_condition = selector.is_some() || url.is_some() || load.is_some();
    Ok(match action.r#type {
        ActionType::Navigate => Kind::Navigate {
            url: check_url(&url.ok_or(missing("url"))?, &caller.files).map_err(|error| ("url", error.to_string()))?,
        },
        ActionType::Click => Kind::Click { selector: selector.ok_or(missing("selector"))? },
        ActionType::Type => {
            let text = action.text.ok_or(missing("text"))?;
            Kind::Type { selector: selector.ok_or(missing("selector"))?, text }
        }
        ActionType::Press => Kind::Press { key: given(action.key).ok_or(missing("key"))?, selector },
        ActionType::Wait | ActionType::WaitFor if has_condition => Kind::WaitFor { selector, url, load },
        ActionType::WaitFor => return Err(("selector", "\"wait_for\" needs it, or url, or load".into())),
        ActionType::Wait => match action.ms.ok_or(missing("ms"))? {
            ms @ ..=MAX_WAIT_MS => Kind::Wait { ms },
            _ => return Err(("ms", format!("it is at most {MAX_WAIT_MS}"))),
        },
        ActionType::ExtractText => Kind::ExtractText {
            selector: selector.unwrap_or_else(|| "body".into()),
            max_chars: action.max_chars.unwrap_or(DEFAULT_MAX_CHARS),
        },
        ActionType::Evaluate => Kind::Evaluate { expression: given(action.expression).ok_or(missing("expression"))? },
        ActionType::Screenshot => {
            let path = given(action.path)
                .map(|path| caller.files.resolve(path))
                .transpose()
                .map_err(|error| ("path", error.to_string()))?;
            Kind::Screenshot { path, full_page: action.full_page == Some(true) }
        }
    })
}

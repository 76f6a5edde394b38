//! The prompts of the `sessions` family, which clients show as slash commands.

use forge_primitives::Arguments;
use serde_json::{Value, json};

const HELP: &str = include_str!("prompts/browser-help.md");

/// Action, whether it needs a name, and what to do.
const ACTIONS: [(&str, bool, &str); 7] = [
    ("create", true, "Call create_session with this name. Pass its sessionId to every browser tool from then on."),
    (
        "resume",
        true,
        "Call resume_session with this name as the sessionId. Pass that sessionId to every browser tool from then on.",
    ),
    ("save", true, "Call save_session with this name as the sessionId, and tell me where the state file is."),
    ("close", true, "Call close_session with this name as the sessionId. Do not discard it unless I say so."),
    ("list", false, "Call list_sessions, and show me each session's name, status and last use in a table."),
    ("cleanup", false, "Call cleanup_sessions, and tell me which sessions it closed."),
    ("pool", false, "Call pool_status, and show me the desks and who sits at each."),
];

fn action_names() -> String {
    ACTIONS.map(|(action, ..)| action).join(", ")
}

/// The entries of `prompts/list`.
pub(crate) fn list() -> Value {
    json!([
        {
            "name": "browser-session",
            "description": "Create, resume, save, close, list or clean up browser sessions, or show the pool of desks",
            "arguments": [
                { "name": "action", "description": format!("One of {}. Defaults to list.", action_names()), "required": false },
                { "name": "name", "description": "The session's name", "required": false },
                { "name": "url", "description": "A page to open, for create and resume", "required": false },
            ],
        },
        { "name": "browser-help", "description": "Explain how browser sessions work" },
    ])
}

/// The text of a prompt, or why there is none.
pub(crate) fn text(prompt: &str, arguments: &Arguments) -> Result<String, String> {
    let given = |name: &str| arguments.get(name).and_then(Value::as_str).map(str::trim).filter(|text| !text.is_empty());
    match prompt {
        "browser-help" => Ok(HELP.to_owned()),
        "browser-session" => {
            let action = given("action").unwrap_or("list");
            let known = ACTIONS.iter().find(|(known, ..)| known.eq_ignore_ascii_case(action));
            let (_, needs_name, instruction) =
                known.ok_or_else(|| format!("The action {action:?} is not one of {}.", action_names()))?;
            let name = match given("name") {
                _ if !needs_name => String::new(),
                Some(name) => format!("The session's name is {}. ", Value::from(name)),
                None => "Ask me for the session's name. ".to_owned(),
            };
            let url = given("url").map(|url| format!(" Then open {} in it.", Value::from(url)));
            Ok(format!("{name}{instruction}{}", url.unwrap_or_default()))
        }
        _ => Err(format!("There is no prompt {prompt:?}.")),
    }
}

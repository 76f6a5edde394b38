//! One step of a flow: a call, with its elements described, and what followed it.

use std::fmt;

use forge_primitives::Arguments;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{ExpectedOutcome, Portrait};

pub(crate) const HAND_OFF: &str = "browser_hand_off";
const TARGETS: [&str; 3] = ["target", "startTarget", "endTarget"];

/// A call of a tool. In any text, `{{name}}` stands for a parameter, and `{{{{` for two braces.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Step {
    pub tool: String,
    /// A text that had appeared by the time of the call, and is waited for. Any number in it matches any other.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<String>,
    /// The tool's own. A target is an object like `on`, or a selector.
    #[serde(default, skip_serializing_if = "Arguments::is_empty")]
    pub arguments: Arguments,
    /// The element that had the focus, or was at the point.
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "briefly")]
    pub on: Option<Portrait>,
    /// The address of the tab that `index` meant.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tab: Option<String>,
    #[serde(default, skip_serializing_if = "ExpectedOutcome::is_empty")]
    pub then: ExpectedOutcome,
    /// True if it only made a choice, and this run's cell for that is empty.
    #[serde(skip)]
    pub is_void: bool,
}

fn briefly<S: serde::Serializer>(portrait: &Option<Portrait>, out: S) -> Result<S::Ok, S::Error> {
    portrait.as_ref().map(Portrait::to_json).serialize(out)
}

/// The arguments that name an element, those of a form's fields included.
pub(crate) fn elements_in(arguments: &mut Arguments) -> Vec<&mut Value> {
    let mut found = Vec::new();
    for (key, value) in arguments {
        match (key.as_str(), value) {
            ("fields", Value::Array(fields)) => found.extend(fields.iter_mut().filter_map(|it| it.get_mut("target"))),
            (key, value) if TARGETS.contains(&key) => found.push(value),
            _ => {}
        }
    }
    found
}

impl Step {
    pub fn is_hand_off(&self) -> bool {
        self.tool == HAND_OFF
    }

    /// Whether a step that gives input is one by which a person would send something, as typing or a menu is not.
    pub fn is_press(&self) -> bool {
        let is = |key: &str, value: Value| self.arguments.get(key) == Some(&value);
        let only_fills =
            self.arguments.contains_key("fields") || self.arguments.contains_key("text") && !is("submit", true.into());
        let only_moves = self
            .arguments
            .get("key")
            .and_then(Value::as_str)
            .is_some_and(|key| key.starts_with("Arrow") || key == "Escape");
        !only_fills && !only_moves && !is("button", "right".into())
    }

    pub fn typed(&mut self) -> Vec<&mut String> {
        if self.tool.contains("wait") { Vec::new() } else { typed_in(&mut self.arguments) }
    }
}

/// The texts that a call types, of which each may be the name of a secret.
pub(crate) fn typed_in(arguments: &mut Arguments) -> Vec<&mut String> {
    let has_target = arguments.contains_key("target");
    let values = arguments.iter_mut().flat_map(|(key, value)| match (key.as_str(), value) {
        ("fields", Value::Array(fields)) => fields.iter_mut().filter_map(|it| it.get_mut("value")).collect(),
        ("text", text) if has_target => vec![text],
        _ => Vec::new(),
    });
    values.filter_map(|value| if let Value::String(text) = value { Some(text) } else { None }).collect()
}

impl fmt::Display for Step {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fn words(arguments: &Arguments) -> Vec<String> {
            let word = |(key, value): (&String, &Value)| match (key.as_str(), value) {
                ("fields", Value::Array(fields)) => {
                    Vec::from_iter(fields.iter().filter_map(Value::as_object).map(|it| words(it).join(" "))).join(", ")
                }
                ("type", _) => String::new(),
                _ => match serde_json::from_value::<Portrait>(value.clone()) {
                    Ok(portrait) if TARGETS.contains(&key.as_str()) => portrait.to_string(),
                    _ => format!("{key}={:.120}", value.to_string()),
                },
            };
            arguments.iter().map(word).filter(|it| !it.is_empty()).collect()
        }
        let mut all = vec![self.tool.clone()];
        all.extend(words(&self.arguments));
        all.extend(self.then.required_writes().map(|write| format!("(sends {})", write.request)));
        out.write_str(&all.join(" "))
    }
}

//! One step of a flow: a call, with its elements described, and what followed it.

use std::fmt;

use forge_primitives::{
    Arguments,
    catalogue::{HAND_OFF, Role, Roles, Tool},
};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{ElementDescription, ExpectedOutcome};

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
    pub on: Option<ElementDescription>,
    /// The address of the tab that `index` meant.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tab: Option<String>,
    #[serde(default, skip_serializing_if = "ExpectedOutcome::is_empty")]
    pub then: ExpectedOutcome,
    /// True if the step only makes a choice, and this row's cell for that choice is empty.
    #[serde(skip)]
    pub is_void: bool,
}

fn briefly<S: serde::Serializer>(description: &Option<ElementDescription>, out: S) -> Result<S::Ok, S::Error> {
    description.as_ref().map(ElementDescription::to_json).serialize(out)
}

impl Step {
    /// The definition of the step's tool, or `None` for a hand-off, which is not in the catalogue.
    pub fn definition(&self) -> Option<&'static Tool> {
        Tool::named(&self.tool)
    }

    pub fn roles(&self) -> Roles {
        self.definition().map(|tool| tool.roles).unwrap_or_default()
    }

    pub fn is_hand_off(&self) -> bool {
        self.tool == HAND_OFF
    }

    /// The step's code, if it is a script.
    pub fn script(&self) -> Option<&str> {
        self.argument(Role::Script)?.as_str()
    }

    /// The step's own argument with this role.
    pub fn argument(&self, role: Role) -> Option<&Value> {
        self.roles().get(role, &self.arguments)
    }

    /// The URL that the step opens or waits for.
    pub fn url(&self) -> Option<&str> {
        self.argument(Role::Url)?.as_str()
    }

    /// The arguments that name an element, those of a form's fields included.
    pub fn targets(&mut self) -> Vec<&mut Value> {
        self.roles().all_mut(Role::Target, &mut self.arguments)
    }

    /// The texts that the step types, of which each may be the name of a secret.
    pub fn typed(&mut self) -> Vec<&mut String> {
        let values = self.roles().all_mut(Role::Typed, &mut self.arguments).into_iter();
        values.filter_map(|value| if let Value::String(text) = value { Some(text) } else { None }).collect()
    }

    /// False for a step that only enters or seeks text, moves within a control or opens a menu.
    ///
    /// Any other input may be how a person sends something.
    pub fn is_press(&self) -> bool {
        let roles = self.roles();
        let only_seeks = self.definition().is_some_and(Tool::only_looks) && self.argument(Role::Text).is_some();
        let only_fills =
            roles.within_fields().is_some() || roles.has(Role::Typed) && !roles.is_on(Role::Submit, &self.arguments);
        let only_moves =
            roles.text(Role::Key, &self.arguments).is_some_and(|key| key.starts_with("Arrow") || key == "Escape");
        let opens_menu = roles.text(Role::Button, &self.arguments) == Some("right");
        !(only_seeks || only_fills || only_moves || opens_menu)
    }
}

impl fmt::Display for Step {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (roles, controls) = self.roles().controls(&self.arguments);
        let word = |(key, value): (&String, &Value)| match (
            roles.of(key),
            serde_json::from_value::<ElementDescription>(value.clone()),
        ) {
            (Some(Role::Control), _) => None,
            (Some(Role::Target), Ok(description)) => Some(description.to_string()),
            _ => Some(format!("{key}={:.120}", value.to_string())),
        };
        let controls = controls.into_iter().map(|control| Vec::from_iter(control.iter().filter_map(word)).join(" "));
        let mut all = vec![self.tool.clone(), Vec::from_iter(controls).join(", ")];
        all.retain(|part| !part.is_empty());
        all.extend(self.then.required_writes().map(|write| format!("(sends {})", write.request)));
        out.write_str(&all.join(" "))
    }
}

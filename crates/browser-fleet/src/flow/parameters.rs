//! The values of a flow's parameters, and the steps of one run.

use std::collections::BTreeMap;

use forge_primitives::{
    Arguments,
    catalogue::{Control, Role, Roles},
};
use serde_json::{Value, json};

use super::{
    Flow, Step, origin_of,
    table::column_key,
    template::{self, has_placeholder},
};
use crate::{Error, caller::Caller, error::Result};

const MAX_PARAMETERS: usize = 100;
pub(super) const MAX_VALUE_BYTES: usize = 1 << 20;

/// A text for each parameter, by name.
pub(crate) type Values = BTreeMap<String, String>;

/// A value as a caller may give it.
pub(super) fn text_of(value: &Value) -> Result<String, &'static str> {
    match value {
        Value::String(text) if text.len() > MAX_VALUE_BYTES => Err("is longer than 1 MiB"),
        Value::String(text) => Ok(text.clone()),
        Value::Null => Ok(String::new()),
        Value::Number(_) | Value::Bool(_) => Ok(value.to_string()),
        Value::Array(_) | Value::Object(_) => Err("is not a text, a number, true or false"),
    }
}

fn values_of(given: &Arguments) -> Result<Values> {
    let read = |(name, value): (&String, &Value)| match text_of(value) {
        Ok(text) => Ok((name.clone(), text)),
        Err(fault) => Err(Error::Argument(format!("parameters.{name:.64}: it {fault}"))),
    };
    given.iter().map(read).collect()
}

/// Why these cannot be the names of one flow's parameters.
pub(super) fn check_names(values: &Values) -> Result<(), String> {
    if values.len() > MAX_PARAMETERS {
        return Err(format!("a flow has at most {MAX_PARAMETERS} parameters"));
    }
    let mut keys = BTreeMap::new();
    for name in values.keys() {
        if !template::is_name(name) || column_key(name).is_empty() {
            return Err(format!(
                "{name:.80?} is no name for a parameter: use up to 64 letters, digits, spaces, - and _"
            ));
        }
        if let Some(twin) = keys.insert(column_key(name), name) {
            return Err(format!("a table could not tell the parameters {twin} and {name} apart"));
        }
    }
    Ok(())
}

impl Flow {
    /// The values that a call gives, which may be only some.
    pub fn given_values(&self, given: &Arguments) -> Result<Values> {
        let mut values = Values::new();
        for (name, value) in values_of(given)? {
            let own = self.parameters.keys().find(|own| column_key(own) == column_key(&name));
            let own = own.ok_or_else(|| {
                Error::Refused(format!("The flow has no parameter {name:.64?}. {}", self.parameter_list()))
            })?;
            if values.insert(own.clone(), value).is_some() {
                return Err(Error::Refused(format!("The parameter {own} is given twice.")));
            }
        }
        Ok(values)
    }

    /// The parameters that `values` lacks.
    pub fn lacking(&self, values: &Values) -> Vec<String> {
        self.parameters.keys().filter(|name| !values.contains_key(*name)).cloned().collect()
    }

    fn parameter_list(&self) -> String {
        match Vec::from_iter(self.parameters.keys().map(String::as_str)).join(", ") {
            names if names.is_empty() => "It has none.".to_owned(),
            names => format!("It has: {names}."),
        }
    }

    /// The steps with a value for every parameter. It fails with a sentence if one does not fit.
    ///
    /// `origin` replaces that of the first address that the flow opens.
    pub fn filled(&self, values: &Values, origin: Option<&str>) -> Result<Vec<Step>, String> {
        let mut recorded_origin = None;
        let fill = |(index, step): (usize, &Step)| {
            let roles = step.roles();
            let mut json = json!(step);
            template::fill(&mut json, values)
                .and_then(|()| {
                    recorded_origin = recorded_origin
                        .take()
                        .or_else(|| origin_of(roles.text(Role::Url, json["arguments"].as_object()?)?));
                    if let Some((old, new)) = recorded_origin.as_ref().zip(origin) {
                        template::rebase(&mut json, old, new);
                    }
                    let mut filled: Step = serde_json::from_value(json).map_err(|error| error.to_string())?;
                    filled.is_void = drop_empty_choices(roles, &mut filled.arguments, &step.arguments);
                    spell_ticks(roles, &mut filled.arguments).map(|()| filled)
                })
                .map_err(|fault| format!("in step {}, {fault}", index + 1))
        };
        self.steps.iter().enumerate().map(fill).collect()
    }

    /// The values that have to be hidden, by the names of their parameters. The name of a secret is not among them.
    pub fn credentials<'a>(
        &'a self,
        values: &'a Values,
        caller: &'a Caller,
    ) -> impl Iterator<Item = (&'a str, &'a str)> {
        let hidden = values.iter().filter(|(name, value)| self.sensitive.contains(*name) && !caller.has_secret(value));
        hidden.map(|(name, value)| (name.as_str(), value.as_str()))
    }

    /// Why these values cannot be used with the caller's secrets. A cell of a table must not call one up by chance.
    pub fn check_secrets(&self, values: &Values, caller: &Caller) -> Result<(), String> {
        for (name, value) in values {
            match (self.parameters.get(name).is_some_and(|was| self.secrets.contains(was)), caller.has_secret(value)) {
                (true, false) => {
                    return Err(format!(
                        "the parameter {name} takes the name of a secret, and there is none of that name"
                    ));
                }
                (false, true) if !self.sensitive.contains(name) => {
                    return Err(format!(
                        "the parameter {name} is the name of a secret, and the flow was not recorded with one there"
                    ));
                }
                _ => {}
            }
        }
        let is_fixed = |secret: &&String| !self.parameters.values().any(|was| was == *secret);
        match self.secrets.iter().filter(is_fixed).find(|secret| !caller.has_secret(secret)) {
            Some(secret) => Err(format!("it types the secret {secret}, which this server does not have")),
            None => Ok(()),
        }
    }
}

/// Leaves out each choice that an empty cell stands for. Returns true if nothing is left to do.
fn drop_empty_choices(roles: Roles, filled: &mut Arguments, template: &Arguments) -> bool {
    let is_emptied = |now: &Value, before: &Value| {
        now.as_str().is_some_and(|it| it.trim().is_empty()) && before.as_str().is_some_and(has_placeholder)
    };
    let names_nothing = |now: &Value, before: &Value| {
        let is_choice = ["radio", "option", "checkbox", "menuitemradio"].iter().any(|role| now["role"] == *role);
        (is_choice || now["tag"] == "label") && ["name", "text"].iter().any(|key| is_emptied(&now[key], &before[key]))
    };
    let has_no_target = |roles: Roles, now: &Arguments, before: &Arguments| {
        roles.get(Role::Target, now).zip(roles.get(Role::Target, before)).is_some_and(|(a, b)| names_nothing(a, b))
    };
    let is_empty_field = |roles: Roles, now: &Arguments, before: &Arguments| {
        let chooses = matches!(roles.control(now), Some(Control::Combobox | Control::Radio));
        let values = roles.get(Role::Typed, now).zip(roles.get(Role::Typed, before));
        chooses && values.is_some_and(|(now, before)| is_emptied(now, before)) || has_no_target(roles, now, before)
    };
    let fields = roles.within_fields();
    let is_empty_choice = |now: &Value, before: &Value| match (fields, now, before) {
        (Some(roles), Value::Object(now), Value::Object(before)) => is_empty_field(roles, now, before),
        _ => is_emptied(now, before),
    };
    let list = fields.map_or(Role::Options, Role::Fields);
    if let (Some(Value::Array(items)), Some(Value::Array(before))) =
        (roles.get_mut(list, filled), roles.get(list, template))
    {
        let mut before = before.iter();
        let had_some = !items.is_empty();
        items.retain(|now| !before.next().is_some_and(|before| is_empty_choice(now, before)));
        return had_some && items.is_empty();
    }
    has_no_target(roles, filled, template)
}

/// A form's tool takes any word but "true" for no, and tables say yes in many ways.
fn spell_ticks(roles: Roles, arguments: &mut Arguments) -> Result<(), String> {
    let (roles, fields) = roles.controls_mut(arguments);
    let ticked = fields.into_iter().filter(|it| matches!(roles.control(it), Some(Control::Checkbox | Control::Radio)));
    for value in ticked.filter_map(|field| roles.get_mut(Role::Typed, field)) {
        *value = match value.as_str().unwrap_or_default().to_lowercase().as_str() {
            "true" | "yes" | "y" | "1" | "x" | "on" => "true".into(),
            "false" | "no" | "n" | "0" | "" | "off" => "false".into(),
            other => return Err(format!("{other:.40?} says neither yes nor no to a checkbox")),
        };
    }
    Ok(())
}

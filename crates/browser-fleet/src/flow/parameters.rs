//! Turns recorded steps into a flow with parameters, and that into the steps of one run.

use std::collections::{BTreeMap, BTreeSet};

use forge_primitives::Arguments;
use serde_json::{Value, json};

use super::{
    Flow, Portrait, Recorded, Step, elements_in,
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

/// A flow of these steps, in which each given value has become a placeholder.
pub(crate) fn flow_from(recorded: Vec<(usize, Recorded)>, given: &Arguments, caller: &Caller) -> Result<Flow> {
    let values = values_of(given)?;
    check_names(&values)
        .and_then(|()| check_values(&values, caller))
        .map_err(|fault| Error::Argument(format!("parameters: {fault}")))?;
    let mut steps = Vec::new();
    let mut secrets = BTreeSet::new();
    let mut is_picked_by_value = false;
    for (number, Recorded { mut step, reads, flaw, .. }) in recorded {
        if let Some(flaw) = flaw {
            return Err(Error::Refused(format!(
                "Step {number} cannot be saved: {flaw}. Do it another way, or leave it out."
            )));
        }
        secrets.extend(step.typed().into_iter().filter(|text| caller.has_secret(text)).map(|name| name.clone()));
        steps.push(generalised(step, reads, &values, &mut is_picked_by_value));
    }
    let used: BTreeSet<_> = steps.iter().flat_map(|step| template::placeholders(json!(step.arguments))).collect();
    if let Some((name, value)) = values.iter().find(|(name, _)| !used.contains(*name)) {
        return Err(Error::Argument(format!(
            "parameters.{name}: no step has {value:.80?} as a word of its own. flow_steps shows them."
        )));
    }
    Ok(Flow::new(values, secrets, steps))
}

fn check_values(values: &Values, caller: &Caller) -> Result<(), String> {
    for (name, value) in values {
        if value.trim().is_empty() {
            return Err(format!("{name} needs the value that was used"));
        }
        if let Some(secret) = caller.redactor.names_in(value).first() {
            return Err(format!("{name} holds a secret. Give its name, {secret}"));
        }
        if let Some((twin, _)) = values.iter().find(|(other, same)| *other != name && *same == value) {
            return Err(format!(
                "{name} and {twin} have the same value, so nothing says which stands where. Record with different ones"
            ));
        }
    }
    Ok(())
}

/// `is_picked_by_value` says whether a parameter has chosen the page, whose headings then differ from run to run.
fn generalised(mut step: Step, reads: bool, values: &Values, is_picked_by_value: &mut bool) -> Step {
    for address in [&mut step.then.address, &mut step.tab].into_iter().flatten() {
        *address = without_values(address, values);
    }
    let mut json = json!(step);
    template::generalise(&mut json, values);
    let mut step: Step = serde_json::from_value(json).expect("only texts have changed");
    for element in elements_in(&mut step.arguments) {
        if let Ok(mut portrait) = serde_json::from_value::<Portrait>(element.clone()) {
            portrait.loosen(reads);
            *element = portrait.to_json();
            *is_picked_by_value |= has_placeholder(&element.to_string());
        }
    }
    step.on.iter_mut().for_each(|portrait| portrait.loosen(false));
    let is_search = step.arguments.get("submit") == Some(&Value::Bool(true));
    let opens =
        ["url"].into_iter().chain(is_search.then_some("text")).filter_map(|key| step.arguments.get(key)?.as_str());
    *is_picked_by_value |= opens.into_iter().any(has_placeholder);
    if *is_picked_by_value && step.then.sends.is_none() {
        step.then.heading.take_if(|heading| !has_placeholder(heading));
        step.after.take_if(|text| !has_placeholder(text));
    }
    step
}

/// A site makes its own word of a value, as `ash-elm` of "Ash & Elm".
fn without_values(address: &str, values: &Values) -> String {
    let holds_value = |part: &str| {
        let part = column_key(&percent_encoding::percent_decode_str(part).decode_utf8_lossy());
        values
            .values()
            .map(|value| column_key(value))
            .any(|value| !value.is_empty() && (part == value || value.len() > 3 && part.contains(&value)))
    };
    let origin_parts = if address.starts_with('/') { 0 } else { 3 };
    let parts = address
        .split('/')
        .enumerate()
        .map(|(at, part)| if at >= origin_parts && holds_value(part) { "*" } else { part });
    Vec::from_iter(parts).join("/")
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
    pub fn filled(&self, values: &Values) -> Result<Vec<Step>, String> {
        let fill = |(index, step): (usize, &Step)| {
            let mut json = json!(step);
            template::fill(&mut json, values)
                .and_then(|()| {
                    let mut filled: Step = serde_json::from_value(json).map_err(|error| error.to_string())?;
                    spell_ticks(&mut filled.arguments).map(|()| filled)
                })
                .map_err(|fault| format!("in step {}, {fault}", index + 1))
        };
        self.steps.iter().enumerate().map(fill).collect()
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
                (false, true) => {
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

/// A form's tool takes any word but "true" for no, and tables say yes in many ways.
fn spell_ticks(arguments: &mut Arguments) -> Result<(), String> {
    let fields = arguments.get_mut("fields").and_then(Value::as_array_mut).into_iter().flatten();
    for field in fields.filter(|field| field["type"] == "checkbox" || field["type"] == "radio") {
        field["value"] = match field["value"].as_str().unwrap_or_default().to_lowercase().as_str() {
            "true" | "yes" | "y" | "1" | "x" | "on" => "true".into(),
            "false" | "no" | "n" | "0" | "" | "off" => "false".into(),
            other => return Err(format!("{other:.40?} says neither yes nor no to a checkbox")),
        };
    }
    Ok(())
}

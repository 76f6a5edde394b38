//! Turns recorded steps into a flow, in which the values that the caller names have become parameters.

use std::collections::{BTreeMap, BTreeSet};

use forge_primitives::{Arguments, SaveFlow, catalogue::Role};
use serde_json::{Value, json};

use super::{
    ElementDescription, Flow, Recorded, Step, Values,
    hidden::mark,
    parameters::{check_names, text_of},
    table::column_key,
    template::{self, has_placeholder},
    variation::forget_what_varies,
};
use crate::{Error, caller::Caller, error::Result};

/// A shorter value is too likely to stand somewhere by chance.
const LEAST_TELLING_CHARS: usize = 4;
const MAX_LISTED_PLACES: usize = 20;

/// A parameter as the caller gives it.
struct Binding {
    value: String,
    /// The numbers of the steps that it stands in, if not all.
    steps: Option<Vec<usize>>,
}

/// One occurrence of a parameter's value.
struct Occurrence {
    /// The number of its step.
    step: usize,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Argument,
    PartOfTypedText,
    /// The value occurs in the words or the selector of an element.
    Element,
    /// The value occurs only in another part of an element's description, such as its id.
    Identifier,
}

/// The parameters that are bound in each part of a step.
#[derive(Default)]
struct Scope {
    arguments: Values,
    elements: Values,
    outcome: Values,
}

/// A flow of these steps, and sentences about what was made of them.
pub(crate) fn flow_from(recorded: Vec<Recorded>, request: &SaveFlow, caller: &Caller) -> Result<(Flow, Vec<String>)> {
    if let Some((number, flaw)) = recorded.iter().find_map(|it| Some((it.number, it.flaw?))) {
        return Err(Error::Refused(format!(
            "Step {number} cannot be saved: {flaw}. Do it another way, or leave it out."
        )));
    }
    let mut bindings = bindings_of(request.parameters.as_ref().unwrap_or(&Arguments::new()), &recorded)?;
    let (sensitive, notes) = name_credentials(&recorded, &mut bindings);
    let values = Values::from_iter(bindings.iter().map(|(name, it)| (name.clone(), it.value.clone())));
    let mut parameters = values.clone();
    parameters.extend(sensitive.keys().map(|name| (name.clone(), String::new())));
    check_names(&parameters)
        .and_then(|()| check_values(&bindings, caller))
        .map_err(|fault| Error::Argument(format!("parameters: {fault}")))?;

    let mut scopes = Vec::from_iter(recorded.iter().map(|step| widest_scope(step, &bindings, &sensitive)));
    let trials = Vec::from_iter(recorded.iter().zip(&scopes).map(|(it, scope)| generalised(&it.step, scope)));
    for (name, binding) in &bindings {
        let found = recorded.iter().zip(&trials).flat_map(|(it, trial)| occurrences(name, it.number, trial));
        let found = Vec::from_iter(found);
        if found.is_empty() && recorded.iter().any(|it| it.step.script().is_some_and(|code| reads_param(code, name))) {
            continue;
        }
        let found = binding.checked(name, found, &recorded)?;
        if binding.is_short() {
            narrow(name, &found, recorded.iter().map(|it| it.number).zip(&mut scopes));
        }
    }
    let mut steps = Vec::from_iter(recorded.iter().zip(&scopes).map(|(it, scope)| generalised(&it.step, scope)));
    let credentials = sensitive.values().cloned().chain(caller.secret_values().into_values());
    forget_what_varies(&mut steps, &recorded, &values, credentials.collect());

    let typed = recorded.iter().flat_map(|it| Vec::from_iter(it.step.clone().typed().into_iter().map(|it| it.clone())));
    let mut flow = Flow::new(parameters, steps);
    flow.secrets = typed.filter(|text| caller.has_secret(text)).collect();
    flow.sensitive = sensitive.into_keys().collect();
    flow.signed_in = !recorded.iter().any(|it| it.asks_to_sign_in);
    flow.once = Some(request.once.unwrap_or(flow.has_writes() || !recorded.iter().any(|it| it.reads)));
    Ok((flow, notes))
}

fn bindings_of(given: &Arguments, recorded: &[Recorded]) -> Result<BTreeMap<String, Binding>> {
    let read = |(name, given): (&String, &Value)| {
        let fault = |fault: &str| Error::Argument(format!("parameters.{name:.64}: {fault}"));
        let form = given.as_object();
        if form.is_some_and(|it| !it.contains_key("value") || it.keys().any(|key| key != "value" && key != "steps")) {
            return Err(fault("give the value that was used, or {value, steps}"));
        }
        let value = text_of(form.map_or(given, |_| &given["value"])).map_err(|rule| fault(&format!("it {rule}")))?;
        let steps: Option<Vec<usize>> = serde_json::from_value(given["steps"].clone())
            .map_err(|_| fault("steps is a list of numbers from flow_steps"))?;
        match steps.iter().flatten().find(|number| recorded.iter().all(|it| it.number != **number)) {
            Some(number) => Err(fault(&format!("step {number} is not among those that are saved"))),
            None => Ok((name.clone(), Binding { value, steps })),
        }
    };
    given.iter().map(read).collect()
}

/// Gives each credential a parameter: the caller's with that value, or else a new one. Returns their values by name.
fn name_credentials(recorded: &[Recorded], bindings: &mut BTreeMap<String, Binding>) -> (Values, Vec<String>) {
    let mut sensitive = Values::new();
    let mut notes = Vec::new();
    for (number, index, hidden) in
        recorded.iter().flat_map(|it| it.hidden.iter().enumerate().map(|(at, hidden)| (it.number, at, hidden)))
    {
        if sensitive.values().any(|known| *known == hidden.value) {
            continue;
        }
        let is_meant = |it: &Binding| {
            (it.value == hidden.value || it.value == mark(index))
                && it.steps.as_ref().is_none_or(|it| it.contains(&number))
        };
        // A user may have the same name as the password. The parameter that is called like a password is then meant.
        let meant = bindings.iter().filter(|(_, it)| is_meant(it)).map(|(name, _)| name.clone());
        let given = meant.max_by_key(|name| crate::caller::names_credential(name)).filter(|name| {
            crate::caller::names_credential(name) || !recorded.iter().any(|it| types(&it.step, &hidden.value))
        });
        let is_free =
            |name: &String| !bindings.keys().chain(sensitive.keys()).any(|it| column_key(it) == column_key(name));
        let mut candidates =
            [hidden.name.clone()].into_iter().chain((2..).map(|count| format!("{}{count}", hidden.name)));
        let name = given.or_else(|| candidates.find(is_free)).unwrap_or_default();
        notes.push(format!(
            "Step {number} has a credential, which is not saved. It is the parameter {name}, with no recorded value."
        ));
        bindings.remove(&name);
        sensitive.insert(name, hidden.value.clone());
    }
    (sensitive, notes)
}

fn reads_param(script: &str, name: &str) -> bool {
    script.contains("params") && script.contains(name)
}

fn types(step: &Step, text: &str) -> bool {
    step.clone().typed().iter().any(|typed| *typed == text)
}

fn check_values(bindings: &BTreeMap<String, Binding>, caller: &Caller) -> Result<(), String> {
    for (name, Binding { value, steps }) in bindings {
        if value.trim().is_empty() {
            return Err(format!("{name} needs the value that was used"));
        }
        if let Some(secret) = caller.redactor.names_in(value).first() {
            return Err(format!("{name} holds a secret. Give its name, {secret}"));
        }
        let are_apart = |other: &Binding| {
            steps
                .as_ref()
                .zip(other.steps.as_ref())
                .is_some_and(|(one, other)| !one.iter().any(|it| other.contains(it)))
        };
        if let Some((twin, _)) =
            bindings.iter().find(|(twin, it)| *twin != name && it.value == *value && !are_apart(it))
        {
            return Err(format!(
                "{name} and {twin} have the same value, so nothing says which stands where. Give each as {{value, steps}}, \
                or record with different ones"
            ));
        }
    }
    Ok(())
}

fn widest_scope(recorded: &Recorded, bindings: &BTreeMap<String, Binding>, sensitive: &Values) -> Scope {
    let here = bindings.iter().filter(|(_, it)| it.steps.as_ref().is_none_or(|steps| steps.contains(&recorded.number)));
    let values = Values::from_iter(here.map(|(name, it)| (name.clone(), it.value.clone())));
    let marks = recorded.hidden.iter().enumerate().filter_map(|(index, hidden)| {
        sensitive.iter().find(|(_, value)| **value == hidden.value).map(|(name, _)| (name.clone(), mark(index)))
    });
    Scope { arguments: values.clone().into_iter().chain(marks).collect(), elements: values.clone(), outcome: values }
}

/// Keeps a short value out of the elements that have it only by chance, as `line-1` has a quantity of 1.
fn narrow<'a>(name: &str, found: &[Occurrence], scopes: impl Iterator<Item = (usize, &'a mut Scope)>) {
    for (number, scope) in scopes {
        let mut here = found.iter().filter(|it| it.step == number).peekable();
        if here.peek().is_none() || here.any(|it| matches!(it.kind, Kind::Argument | Kind::PartOfTypedText)) {
            scope.elements.remove(name);
        }
        // In what the page says, any number matches any other.
        scope.outcome.retain(|own, value| own != name || !template::is_number(value));
    }
}

fn generalised(step: &Step, scope: &Scope) -> Step {
    let part = |mut json: Value, values: &Values| {
        template::generalise(&mut json, values);
        json
    };
    let mut call = Step { tool: step.tool.clone(), arguments: step.arguments.clone(), ..Step::default() };
    let elements = Vec::from_iter(call.targets().into_iter().map(Value::take));
    let rest = Step { arguments: Arguments::new(), on: None, ..step.clone() };
    let mut json = part(json!(rest), &scope.outcome);
    json["on"] = part(json!(step.on), &scope.elements);
    if !call.arguments.is_empty() {
        json["arguments"] = part(json!(call), &scope.arguments)["arguments"].take();
    }
    let mut made: Step = serde_json::from_value(json).expect("only texts have changed");
    for (target, element) in made.targets().into_iter().zip(elements) {
        *target = part(json!({ "selector": element }), &scope.elements)["selector"].take();
    }
    made
}

fn occurrences(name: &str, number: usize, trial: &Step) -> Vec<Occurrence> {
    let count = |json: Value| template::placeholders(json).iter().filter(|it| *it == name).count();
    let mut rest = trial.clone();
    let mut kinds = Vec::new();
    for element in rest.targets().into_iter().map(Value::take) {
        let words = match serde_json::from_value::<ElementDescription>(element.clone()) {
            Ok(ElementDescription { name, text, item, selector, .. }) => json!([name, text, item, selector]),
            Err(_) => element.clone(),
        };
        kinds.extend((count(element) > 0).then(|| if count(words) > 0 { Kind::Element } else { Kind::Identifier }));
    }
    for text in rest.typed().into_iter().map(std::mem::take) {
        let is_whole = text.trim() == format!("{{{{{name}}}}}");
        kinds.extend(vec![if is_whole { Kind::Argument } else { Kind::PartOfTypedText }; count(text.into())]);
    }
    kinds.extend(vec![Kind::Argument; count(json!({ "tool": rest.tool, "arguments": rest.arguments }))]);
    kinds.into_iter().map(|kind| Occurrence { step: number, kind }).collect()
}

impl Binding {
    fn is_short(&self) -> bool {
        self.value.chars().count() < LEAST_TELLING_CHARS || template::is_number(&self.value)
    }

    /// The occurrences that count. It fails if there are none, or if it is in doubt which are meant.
    fn checked(&self, name: &str, mut found: Vec<Occurrence>, recorded: &[Recorded]) -> Result<Vec<Occurrence>> {
        let refusal = |fault: String| Error::Argument(format!("parameters.{name}: {fault}"));
        let value = Value::from(format!("{:.80}", self.value));
        if found.iter().any(|it| it.kind != Kind::Identifier) && self.steps.is_none() {
            found.retain(|it| it.kind != Kind::Identifier);
        }
        if let Some(number) = self.steps.iter().flatten().find(|number| found.iter().all(|it| it.step != **number)) {
            return Err(refusal(format!("step {number} does not have {value} as a word of its own.")));
        }
        if found.is_empty() {
            let has_script = recorded.iter().any(|it| it.step.script().is_some());
            let advice = format!("A script takes it from params.{name}, as in params.{name} ?? {value}");
            let advice = if has_script { &advice } else { "flow_steps shows them" };
            return Err(refusal(format!("no step has {value} as a word of its own. {advice}.")));
        }
        let is_doubtful = self.is_short() || found.iter().any(|it| it.kind == Kind::PartOfTypedText);
        if self.steps.is_some() || found.len() == 1 || !is_doubtful {
            return Ok(found);
        }
        let numbers = BTreeSet::from_iter(found.iter().map(|it| it.step));
        let places = recorded.iter().filter(|it| numbers.contains(&it.number)).take(MAX_LISTED_PLACES);
        let places = Vec::from_iter(places.map(|it| format!("{}. {}", it.number, it.step))).join("\n");
        let example = json!({ name: { "value": value, "steps": [numbers.last()] } });
        Err(refusal(format!(
            "{value} stands in {} places, and may not mean the same in all. Name the steps where it is the parameter, as \
            in {example}:\n{places}",
            found.len()
        )))
    }
}

/// True if a parameter stands in the address that a step opens, or in the text that it searches for.
pub(crate) fn opens_by_value(step: &Step) -> bool {
    let is_search = step.roles().is_on(Role::Submit, &step.arguments);
    let query = step.roles().text(Role::Typed, &step.arguments).filter(|_| is_search);
    step.url().into_iter().chain(query).any(has_placeholder)
}

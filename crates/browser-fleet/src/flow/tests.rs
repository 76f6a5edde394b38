//! Recorded steps become a flow with parameters, and that becomes the steps of a run.

use browser_driver::RequestLog;
use forge_primitives::{Role, SessionSlot};
use serde_json::{Value, json};

use super::*;
use crate::{caller::Caller, error::Result};

fn recorded(tool: &str, arguments: Value) -> Recorded {
    let step = serde_json::from_value(json!({ "tool": format!("browser_{tool}"), "arguments": arguments })).unwrap();
    Recorded { step, navigates: tool == "navigate", ..Recorded::default() }
}

fn open(url: &str) -> Recorded {
    recorded("navigate", json!({ "url": url }))
}

fn type_into(name: &str, text: &str) -> Recorded {
    recorded("type", json!({ "target": { "role": "textbox", "name": name }, "text": text }))
}

fn type_password(password: &str) -> Recorded {
    let hidden = vec![Hidden { name: "password".into(), value: password.into() }];
    Recorded { hidden, ..type_into("Password", &hidden::mark(0)) }
}

fn fill_field(kind: &str, value: &str) -> Recorded {
    let field = json!({ "name": "Field", "type": kind, "target": { "role": kind, "name": "Field" }, "value": value });
    recorded("fill_form", json!({ "fields": [field] }))
}

/// What `flow_save` makes of these steps.
fn save(steps: &[Recorded], parameters: Value) -> Result<Flow> {
    let numbered = (1..).zip(steps).map(|(number, step)| Recorded { number, ..step.clone() });
    let request = serde_json::from_value(json!({ "name": "f", "parameters": parameters })).unwrap();
    let slot = SessionSlot::named("p", "s", Role::Worker);
    let caller = Caller::new(slot, Default::default(), None, Default::default());
    flow_from(numbered.collect(), &request, &caller).map(|(flow, _)| flow)
}

fn steps_for(flow: &Flow, values: Value) -> Result<Vec<Step>, String> {
    flow.filled(&flow.given_values(values.as_object().unwrap()).map_err(|error| error.to_string())?, None)
}

/// The argument `key` of each step of a run with these values, or null where a step has none.
#[track_caller]
fn arguments(flow: &Flow, values: Value, key: &str) -> Value {
    steps_for(flow, values).unwrap().iter().map(|step| json!(step.arguments.get(key))).collect()
}

#[track_caller]
fn assert_refused<T, E: ToString>(outcome: Result<T, E>, parts: &[&str]) {
    let refusal = outcome.err().expect("a refusal").to_string();
    for part in parts {
        assert!(refusal.contains(part), "no {part:?} in: {refusal}");
    }
}

fn order() -> [Recorded; 4] {
    [
        open("http://127.0.0.1/form?shop=1"),
        type_into("Customer", "Acme"),
        type_into("Line 1", "1"),
        type_into("Note", "Acme pays 1.50"),
    ]
}

#[test]
fn a_value_in_doubt_is_refused_with_its_places() {
    let places = [r#""steps":[3]"#, "\n1. browser_navigate", "\n3. browser_type"];
    assert_refused(save(&order(), json!({ "quantity": 1 })), &places);
    assert_refused(save(&order(), json!({ "customer": "Acme" })), &["2 places", "\n2. ", "\n4. "]);
}

#[test]
fn a_value_is_a_parameter_only_in_the_steps_that_are_named() {
    let parameters = json!({ "quantity": { "value": 1, "steps": [3] }, "customer": { "value": "Acme", "steps": [2] } });
    let flow = save(&order(), parameters).unwrap();
    let row = json!({ "quantity": 12, "customer": "Ash" });
    assert_eq!(arguments(&flow, row.clone(), "text"), json!([null, "Ash", "12", "Acme pays 1.50"]));
    assert_eq!(arguments(&flow, row.clone(), "url")[0], "http://127.0.0.1/form?shop=1");
    assert_eq!(arguments(&flow, row, "target")[2]["name"], "Line 1");
}

#[test]
fn a_parameter_that_cannot_be_bound_is_refused_with_the_reason() {
    let acme = json!({ "value": "Acme", "steps": [2] });
    for (parameters, reason) in [
        (json!({ "quantity": { "value": "1", "steps": [4] } }), r#"step 4 does not have "1""#),
        (json!({ "quantity": { "value": "1", "steps": [9] } }), "step 9 is not among those that are saved"),
        (json!({ "quantity": { "steps": [3] } }), "give the value that was used"),
        (json!({ "host": "127" }), r#"no step has "127""#),
        (json!({ "customer": " " }), "needs the value that was used"),
        (json!({ "customer": ["Acme"] }), "is not a text"),
        (json!({ "buyer": "Acme", "payer": "Acme" }), "have the same value"),
        (json!({ "a/b": acme }), "is no name for a parameter"),
        (json!({ "first name": acme, "First_Name": "pays" }), "could not tell the parameters"),
    ] {
        assert_refused(save(&order(), parameters), &[reason]);
    }
}

#[test]
fn a_run_may_spell_a_parameter_as_a_table_would() {
    let flow = save(&[type_into("Name", "Ada")], json!({ "first name": "Ada" })).unwrap();
    assert_eq!(arguments(&flow, json!({ "First_Name": "Bo" }), "text"), json!(["Bo"]));
    assert_refused(steps_for(&flow, json!({ "name": "Bo" })), &["no parameter", "It has: first name."]);
    assert_refused(steps_for(&flow, json!({ "first name": "Bo", "firstName": "Al" })), &["given twice"]);
    assert_eq!(flow.lacking(&Values::new()), ["first name"]);
}

#[test]
fn a_password_becomes_a_parameter_with_no_recorded_value() {
    let steps = [type_into("User", "ada"), type_password("tulip-Field-77x")];
    for (parameters, name) in [(json!({}), "password"), (json!({ "word": "tulip-Field-77x" }), "word")] {
        let flow = save(&steps, parameters).unwrap();
        assert_eq!(Vec::from_iter(&flow.sensitive), [name]);
        assert!(!json!(flow).to_string().contains("tulip"));
        assert_eq!(arguments(&flow, json!({ name: "other" }), "text"), json!(["ada", "other"]));
    }
}

#[test]
fn a_password_that_is_also_the_user_name_leaves_that_alone() {
    let flow = save(&[type_into("User", "admin"), type_password("admin")], json!({ "user": "admin" })).unwrap();
    assert_eq!(arguments(&flow, json!({ "user": "ada", "password": "secret" }), "text"), json!(["ada", "secret"]));
}

#[test]
fn an_empty_cell_leaves_a_choice_alone_and_empties_a_text_field() {
    let steps = [
        fill_field("combobox", "bobby"),
        recorded("click", json!({ "target": { "role": "radio", "name": "Large" } })),
        recorded("select_option", json!({ "target": { "role": "combobox" }, "values": ["Oslo"] })),
        type_into("Note", "Fragile"),
    ];
    let flow = save(&steps, json!({ "owner": "bobby", "size": "Large", "city": "Oslo", "note": "Fragile" })).unwrap();
    let skipped = |cell: &str| {
        let steps = steps_for(&flow, json!({ "owner": cell, "size": cell, "city": cell, "note": cell })).unwrap();
        Vec::from_iter(steps.iter().map(|step| step.is_void))
    };
    assert_eq!(skipped(""), [true, true, true, false]);
    assert_eq!(skipped("other"), [false; 4]);
}

#[test]
fn a_checkbox_takes_the_words_that_tables_use_for_yes_and_no() {
    let flow = save(&[fill_field("checkbox", "true")], json!({ "gift": "true" })).unwrap();
    for (cell, expected) in [("Yes", "true"), ("x", "true"), ("1", "true"), ("", "false"), ("OFF", "false")] {
        assert_eq!(arguments(&flow, json!({ "gift": cell }), "fields")[0][0]["value"], expected, "{cell}");
    }
    assert_refused(steps_for(&flow, json!({ "gift": "maybe" })), &["in step 1", "neither yes nor no"]);
}

#[test]
fn a_step_keeps_its_number_when_older_ones_are_forgotten() {
    let log = StepLog::default();
    log.add(open("http://shop.test/"));
    (0..201).for_each(|_| log.add(type_into("Customer", "Acme")));
    let requests = RequestLog::default();
    let numbers = |steps: Vec<Recorded>| Vec::from_iter(steps.iter().map(|step| step.number));
    assert_eq!(numbers(log.all(&requests)), Vec::from_iter(3..=202));
    assert_eq!(numbers(log.chosen(Some(&[202, 3]), &requests).unwrap()), [202, 3]);
    assert_refused(log.chosen(Some(&[2]), &requests), &["no step 2", "from 3 to 202"]);
    assert_refused(log.chosen(None, &requests), &["is forgotten"]);
}

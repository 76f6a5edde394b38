//! Checks that a tool's flow step and its line in the dashboard follow from its definition, for every tool.

use forge_primitives::{
    Arguments,
    catalogue::{Role, Roles, TOOLS, Tool},
};
use serde_json::{Value, json};

use crate::flow::Step;

/// Arguments in which each value is the name of its role.
fn sample(roles: Roles) -> Arguments {
    let argument = |(field, role): &(&str, Role)| {
        let value = if let Role::Fields(inner) = role { json!([sample(*inner)]) } else { json!(format!("{role:?}")) };
        (field.replace("r#", "").replace('_', ""), value)
    };
    roles.0.iter().map(argument).collect()
}

fn count(tool: &Tool, wanted: Role) -> usize {
    tool.roles.within_fields().unwrap_or(tool.roles).0.iter().filter(|(_, role)| *role == wanted).count()
}

#[test]
fn a_flow_step_has_the_targets_and_the_typed_text_of_its_definition() {
    for tool in TOOLS {
        let mut step = Step { tool: tool.name.into(), arguments: sample(tool.roles), ..Step::default() };
        let targets = Vec::from_iter(step.targets().into_iter().map(Value::take));
        assert_eq!(targets, vec!["Target"; count(tool, Role::Target)], "{}", tool.name);
        assert_eq!(step.typed(), vec!["Typed"; count(tool, Role::Typed)], "{}", tool.name);
        assert_eq!(step.url(), tool.roles.has(Role::Url).then_some("Url"), "{}", tool.name);
    }
}

#[test]
fn a_wait_for_text_in_an_element_types_nothing() {
    let mut step: Step =
        serde_json::from_value(json!({ "tool": "browser_wait", "arguments": { "target": "main", "text": "Saved" } }))
            .unwrap();
    assert!(step.typed().is_empty() && !step.is_press());
}

//! The `flows` family.

use forge_primitives::{
    BrowserRequest, FlowRequest, NoArguments, RunFlow, SaveFlow,
    catalogue::{Group, HAND_OFF, Tool, ToolId},
};
use serde_json::{Value, json};

use super::{Translate, accepted_schema, browser::own_tools, typed_tools};
use crate::ToolSpec;

pub(crate) const RUN: &str = "flow_run";

pub(super) fn tools() -> Vec<(ToolSpec, Translate)> {
    typed_tools! {
        Flows(FlowRequest):
        "flow_steps".read_only(), "List recorded steps", Steps(NoArguments),
            "List the session's last 200 successful calls as numbered steps, for flow_save. Calls that only look are left out.";
        "flow_save", "Save steps as a flow", Save(SaveFlow),
            "Save what you did as a flow in .forge/flows, to run again with no model. Evaluate and read steps become its \
             outputs, and browser_verify_* steps its checks.";
        "flow_run", "Run a flow", Run(RunFlow),
            "Run a flow in your session, or once for each row in forks of it. It stops rather than guess at an element: \
             do that step yourself, and go on with `from`.";
        "flow_list".read_only(), "List flows", List(NoArguments),
            "List the workspace's flows, with their parameters and steps.";
    }
}

/// The tools that a flow or a script may call, each with the names of its arguments.
///
/// The tools of `--lean` and a page's own tools count even when they are not listed, since they grant no further right.
pub(crate) fn callable<'a>(listed: impl Iterator<Item = &'a ToolSpec>, hidden: &[String]) -> Value {
    let names = |spec: &ToolSpec| {
        let arguments = accepted_schema(spec)["properties"].as_object().cloned().unwrap_or_default();
        (spec.name.clone(), Value::from_iter(arguments.into_iter().map(|(name, _)| name)))
    };
    let listed = listed.map(names).chain(own_tools(Group::Lean).map(|(spec, _)| names(&spec)));
    let is_step = |name: &str| Tool::named(name).is_some_and(Tool::is_step) || name == HAND_OFF;
    let allowed = listed.filter(|(name, _)| is_step(name) && !hidden.contains(name));
    allowed.chain([(ToolId::PageTool.tool().name.to_owned(), json!(["offeredAs", "input"]))]).collect()
}

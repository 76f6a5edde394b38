//! A flow that its caller may run, and the steps of one run, checked whole before any of them.

use std::sync::Arc;

use forge_primitives::{
    SessionName,
    catalogue::{Role, StepKind, Tool},
};
use serde_json::Value;

use crate::{
    Error,
    caller::{Caller, check_url},
    error::Result,
    families::{hand_off::Patience, script::Callable},
    flow::{Flow, Step, Values, origin_of},
    tools,
};

pub(super) struct Plan {
    pub name: SessionName,
    pub flow: Flow,
    pub caller: Caller,
    pub patience: Patience,
    /// The origin that replaces the recorded one.
    pub origin: Option<String>,
    pub is_dry: bool,
    /// The index of the step that a dry run prepares and does not send. It is the last that is run.
    pub rehearsed: Option<usize>,
    pub callable: Callable,
}

pub(super) fn kind_of(step: &Step) -> Option<StepKind> {
    (step.definition()?.step_kind)(&step.arguments)
}

/// True if a step gives the kind of input by which a person sends something.
pub(super) fn is_press(step: &Step) -> bool {
    let acts = kind_of(step) == Some(StepKind::Does) || step.script().is_some();
    step.is_press() && acts && step.definition().is_some_and(Tool::may_send)
}

impl Plan {
    pub fn new(name: SessionName, callable: Callable, caller: &Caller, patience: Patience) -> Result<Self> {
        let flow = Flow::read(&caller.files, &name)?;
        let caller = caller.clone();
        let patience = Patience { returns_link: false, ..patience };
        Ok(Self { name, flow, caller, patience, origin: None, is_dry: false, rehearsed: None, callable })
    }

    /// Has the run end before the first step that writes. Where none was seen to, any press might.
    pub fn make_dry(&mut self) {
        let writes_unseen = self.is_once() && !self.flow.has_writes();
        let may_write = |step: &Step| {
            let only_chooses = step.then.dismisses || step.then.checked.is_some() || step.roles().has(Role::Options);
            step.then.has_required_writes()
                || step.script().is_some()
                || step.definition().is_none_or(|tool| tool.runs_code)
                || writes_unseen && is_press(step) && !only_chooses
        };
        let last = writes_unseen.then(|| self.flow.steps.len() - 1);
        self.rehearsed = self.flow.steps.iter().position(may_write).or(last);
        self.is_dry = true;
    }

    /// True if a row that is done is never repeated.
    pub fn is_once(&self) -> bool {
        let reads = || self.flow.steps.iter().any(|step| kind_of(step).is_some_and(|kind| kind != StepKind::Does));
        self.flow.once.unwrap_or_else(|| self.flow.has_writes() || !reads())
    }

    /// A flow that does not say what kind it is keeps one, since rows of earlier runs may have written unseen.
    pub fn keeps_journal(&self) -> bool {
        !self.is_dry && self.flow.once != Some(false)
    }

    pub fn recorded_origin(&self) -> Option<String> {
        self.flow.steps.iter().find_map(|step| {
            let url = step.url()?;
            origin_of(&url.replace("{{", "").replace("}}", ""))
        })
    }

    /// A caller from whom the credentials among these values are hidden.
    pub fn hiding(&self, values: &Values, caller: &Caller) -> Caller {
        let redactor = caller.redactor.also_hiding(self.flow.credentials(values, caller));
        Caller { redactor: Arc::new(redactor), ..caller.clone() }
    }

    /// The steps for these values. It fails with a sentence if any of them could not be run.
    pub fn steps(&self, values: &Values) -> Result<Vec<Step>, String> {
        self.flow.check_secrets(values, &self.caller)?;
        let steps = self.flow.filled(values, self.origin.as_deref())?;
        for (number, step) in (1..).zip(&steps) {
            self.check(step)
                .map_err(|error| format!("in step {number}: {}", error.to_string().trim_end_matches('.')))?;
        }
        Ok(steps)
    }

    fn check(&self, step: &Step) -> Result<()> {
        let name = &step.tool;
        let known = self.callable.get(name).ok_or_else(|| {
            Error::Refused(format!(
                "{name:.80} is no tool that this server lets a flow call. It may need --caps, or be hidden"
            ))
        })?;
        if let Some(unknown) = step.arguments.keys().find(|key| !known.contains(key)) {
            return Err(Error::Refused(format!("{name} has no argument {unknown:.80}")));
        }
        let Some(tool) = step.definition() else {
            let has_reason = step.arguments.get("reason").is_some_and(Value::is_string);
            return if has_reason { Ok(()) } else { Err(Error::refused("a hand-off needs a reason")) };
        };
        let mut step = step.clone();
        step.targets().into_iter().for_each(|target| *target = "body".into());
        tools::check_call(tool, &step.arguments, &self.caller)?;
        tools::check_policies(tool, &step.arguments, &self.caller.policies, &self.caller)?;
        if let Some(url) = step.url().filter(|_| tool.navigates()) {
            check_url(url, &self.caller.files)?;
        }
        tools::check_types(tool.id, step.arguments)
    }

    /// For each step that reads, whether it is a script.
    pub fn outputs(&self) -> Vec<bool> {
        let reading = self.flow.steps.iter().filter(|step| kind_of(step) == Some(StepKind::Reads));
        reading.map(|step| step.script().is_some()).collect()
    }

    pub fn begins_with_address(&self) -> bool {
        self.flow.steps.first().and_then(Step::definition).is_some_and(Tool::navigates)
    }

    /// Whether a row leaves nothing in its session but a page, storage and cookies.
    pub fn leaves_only_state(&self) -> bool {
        self.flow.steps.iter().all(|step| {
            // A script can call any tool.
            let may_call_tools = step.script().is_some_and(|code| code.contains("tools"));
            step.definition().is_some_and(|tool| !tool.is_lasting)
                && !may_call_tools
                && step.argument(Role::ContextName).is_none()
        })
    }
}

//! The writes of a script that is a step of a flow. Loops and conditions change how many there are, so each is expected of
//! the place in the code that sent it, as often as a row runs that place.

use std::collections::BTreeMap;

use forge_primitives::{Arguments, catalogue::Tool};

use super::{ExpectedWrite, Recorded, Span, Step};
use crate::script::Place;

/// A call by which a script has acted.
#[derive(Clone)]
pub(crate) struct ScriptCall {
    /// Its line and column, such as `3:15`.
    pub place: String,
    pub recorded: Recorded,
}

impl ScriptCall {
    pub fn new(tool: &Tool, arguments: Arguments, place: Option<Place>, span: Span) -> Self {
        let step = Step { tool: tool.name.to_owned(), arguments, ..Step::default() };
        let (navigates, gives_input) = (tool.navigates(), tool.may_send());
        Self {
            place: place.map(|Place(line, column)| format!("{line}:{column}")).unwrap_or_default(),
            recorded: Recorded { step, navigates, gives_input, span: Some(span), ..Recorded::default() },
        }
    }
}

fn is_same(one: &ExpectedWrite, other: &ExpectedWrite) -> bool {
    (&one.request, &one.operation, one.necessity) == (&other.request, &other.operation, other.necessity)
}

/// The writes of a script, from those of its calls. A write gets a place if every call from there has sent it.
pub(super) fn writes_of(calls: &[ScriptCall]) -> Vec<ExpectedWrite> {
    let mut by_place = BTreeMap::<&str, Vec<&[ExpectedWrite]>>::new();
    for call in calls {
        by_place.entry(&call.place).or_default().push(&call.recorded.step.then.writes);
    }
    let mut writes = Vec::<ExpectedWrite>::new();
    for (place, runs) in by_place {
        for write in runs.iter().copied().flatten() {
            let is_sure = !place.is_empty()
                && write.necessity.is_required()
                && runs.iter().all(|run| run.iter().any(|it| is_same(it, write)));
            let write = ExpectedWrite { at: is_sure.then(|| place.to_owned()), ..write.clone() };
            if !writes.iter().any(|known| is_same(known, &write) && known.at == write.at) {
                writes.push(write);
            }
        }
    }
    writes
}

impl Step {
    /// A script's step with the writes that these calls owe.
    pub fn after_calls(&self, calls: &[ScriptCall]) -> Self {
        let owed = |call: &ScriptCall| {
            Vec::from_iter(self.then.writes.iter().filter(|write| write.at.as_ref() == Some(&call.place)).cloned())
        };
        let mut step = self.clone();
        step.then.writes = calls.iter().flat_map(owed).collect();
        step
    }
}

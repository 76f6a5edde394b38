//! The latest calls of a session, as steps that a flow can be made of.

use std::collections::VecDeque;

use browser_driver::{CallNumber, Request, RequestLog};
use parking_lot::Mutex;
use serde_json::json;
use tokio::time::Instant;

use super::{EnteredValues, Hidden, ScriptCall, Step, script, writes::expect_writes};
use crate::{Error, error::Result, url_pattern::recorded::address_pattern};

const MAX_STEPS: usize = 200;
const MAX_STEP_BYTES: usize = 256 << 10;

#[derive(Clone, Default)]
pub(crate) struct Recorded {
    /// The step's number in `flow_steps`, which never changes.
    pub number: usize,
    pub step: Step,
    /// True if the step opened a URL, as the first step of a flow usually does.
    pub navigates: bool,
    /// True if the step reads its elements, so that their words are data.
    pub reads: bool,
    /// True if the step may have sent what the page holds.
    pub gives_input: bool,
    /// True if the step's element was in a banner or a dialog.
    pub is_in_notice: bool,
    /// True if the step's page showed a form for signing in.
    pub asks_to_sign_in: bool,
    /// True if the step's writes had been answered and the page was idle when the step ended.
    pub shows_answer: bool,
    /// The credentials that marks stand for in its arguments.
    pub hidden: Vec<Hidden>,
    /// The step's time and call number, or `None` if it causes no requests.
    pub span: Option<Span>,
    /// The address of the page that made its requests.
    pub address: String,
    /// If the step is a script, the calls by which it acted.
    pub calls: Vec<ScriptCall>,
    /// Why the step cannot be saved.
    pub flaw: Option<&'static str>,
    /// The id of the tab that it ended on, and the error messages that this showed.
    pub ended_on: Option<(String, Vec<String>)>,
}

/// When a step ran.
#[derive(Clone, Copy)]
pub(crate) struct Span {
    pub cause: CallNumber,
    pub began: Instant,
    pub ended: Instant,
}

#[derive(Default)]
pub(crate) struct StepLog {
    steps: Mutex<VecDeque<Recorded>>,
    /// What the recorded steps have put into the fields that are still there.
    pub entered: Mutex<EnteredValues>,
}

impl StepLog {
    pub fn add(&self, mut recorded: Recorded) {
        if json!(recorded.step).to_string().len() > MAX_STEP_BYTES {
            recorded.step = Step { tool: recorded.step.tool, ..Step::default() };
            recorded.flaw = Some("it is larger than 256 KiB");
        }
        let mut steps = self.steps.lock();
        recorded.number = steps.back().map_or(1, |last| last.number + 1);
        if steps.len() == MAX_STEPS {
            steps.pop_front();
        }
        steps.push_back(recorded);
    }

    pub fn ends_with_navigation(&self) -> bool {
        self.steps.lock().back().is_some_and(|last| last.navigates)
    }

    /// The credentials of all steps.
    pub fn hidden(&self) -> Vec<Hidden> {
        self.steps.lock().iter().flat_map(|recorded| recorded.hidden.clone()).collect()
    }

    /// Takes note of how a tab is now. What has changed there since the last step ended is still that step's outcome.
    pub fn note_arrival(&self, tab: &str, address: &str, heading: Option<String>, errors: &[String]) {
        let mut steps = self.steps.lock();
        let Some(Recorded { step, ended_on: Some((id, shown)), address: before, gives_input, .. }) = steps.back_mut()
        else {
            return;
        };
        if id != tab {
            return;
        }
        let ended_at = step.then.address.clone().unwrap_or_else(|| address_pattern(before, before));
        if address_pattern(address, before) != ended_at {
            step.then.address = Some(address_pattern(address, before));
            step.then.heading = heading;
            step.then.says.clear();
            step.then.silent = false;
        }
        let late = Vec::from_iter(errors.iter().filter(|error| *gives_input && !shown.contains(error)).cloned());
        step.then.errors.extend_from_slice(&late);
        shown.extend(late);
    }

    /// The call that caused the first step's requests.
    fn first_cause(&self) -> Option<CallNumber> {
        self.steps.lock().iter().find_map(|recorded| Some(recorded.span?.cause))
    }

    /// All steps, with their writes.
    pub fn all(&self, log: &RequestLog) -> Vec<Recorded> {
        with_writes(self.with_requests(log))
    }

    /// The steps with these numbers, or else all from the last that opened an address.
    pub fn chosen(&self, numbers: Option<&[usize]>, log: &RequestLog) -> Result<Vec<Recorded>> {
        let mut all = self.with_requests(log);
        let Some((first, last)) = all.first().zip(all.last()).map(|(first, last)| (first.0.number, last.0.number))
        else {
            return Err(Error::refused("This session has no steps yet. Do the work first, on the native engine."));
        };
        let Some(numbers) = numbers.filter(|numbers| !numbers.is_empty()) else {
            let start = all.iter().rposition(|(recorded, _)| recorded.navigates);
            if start.is_none() && first > 1 {
                return Err(Error::Refused(format!(
                    "The last browser_navigate is more than {MAX_STEPS} steps ago, and is forgotten. Give steps."
                )));
            }
            return Ok(with_writes(all.split_off(start.unwrap_or_default())));
        };
        let find = |number: &usize| {
            let found = all.get(number.wrapping_sub(first)).cloned();
            found.ok_or_else(|| {
                Error::Argument(format!("steps: there is no step {number}. They go from {first} to {last}."))
            })
        };
        numbers.iter().map(find).collect::<Result<_>>().map(with_writes)
    }

    /// Each step with the writes that began between it and the next. Those of a hand-off are the person's.
    fn with_requests(&self, log: &RequestLog) -> Vec<(Recorded, Vec<Request>)> {
        let mut writes = self.first_cause().map(|first| log.writes_since(first)).unwrap_or_default();
        let take_own = |recorded: &Recorded| {
            let start = recorded.span.map_or(writes.len(), |span| writes.partition_point(|it| it.cause < span.cause));
            let mut own = writes.split_off(start);
            own.retain(|_| !recorded.step.is_hand_off());
            (recorded.clone(), own)
        };
        let mut all = Vec::from_iter(self.steps.lock().iter().rev().map(take_own));
        all.reverse();
        all
    }
}

fn with_writes(steps: Vec<(Recorded, Vec<Request>)>) -> Vec<Recorded> {
    // A script's calls are judged as if each were a step.
    let mut parts = Vec::new();
    let mut requests = Vec::new();
    for (recorded, own) in &steps {
        if recorded.step.script().is_none() {
            parts.push(recorded.clone());
            requests.push(own.clone());
        }
        for ScriptCall { recorded: call, .. } in &recorded.calls {
            let is_its = |request: &&Request| call.span.is_some_and(|span| span.cause == request.cause);
            requests.push(own.iter().filter(is_its).cloned().collect());
            parts.push(Recorded { address: recorded.address.clone(), ..call.clone() });
        }
    }
    expect_writes(&mut parts, &requests);
    let mut parts = parts.into_iter();
    let mut steps = Vec::from_iter(steps.into_iter().map(|(recorded, _)| recorded));
    for recorded in &mut steps {
        if recorded.step.script().is_none() {
            *recorded = parts.next().unwrap_or_default();
            continue;
        }
        recorded.calls.iter_mut().zip(&mut parts).for_each(|(call, judged)| call.recorded = judged);
        recorded.step.then.writes = script::writes_of(&recorded.calls);
    }
    steps
}

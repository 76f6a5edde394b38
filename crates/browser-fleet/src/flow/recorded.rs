//! The latest calls of a session, as steps that a flow can be made of.

use std::collections::VecDeque;

use parking_lot::Mutex;
use serde_json::json;

use super::{Step, address_pattern};
use crate::{Error, error::Result};

const MAX_STEPS: usize = 200;
const MAX_STEP_BYTES: usize = 256 << 10;

#[derive(Clone, Default)]
pub(crate) struct Recorded {
    pub step: Step,
    /// Whether it opened an address, as a flow usually begins.
    pub navigates: bool,
    /// Whether its elements' words are data.
    pub reads: bool,
    /// Whether it typed a text into a password field that is no secret.
    pub types_password: bool,
    /// Why it cannot be saved.
    pub flaw: Option<&'static str>,
    /// The id and address of the tab that it ended on.
    pub ended_on: Option<(String, String)>,
}

#[derive(Default)]
pub(crate) struct StepLog(Mutex<VecDeque<Recorded>>);

impl StepLog {
    pub fn add(&self, mut recorded: Recorded) {
        if json!(recorded.step).to_string().len() > MAX_STEP_BYTES {
            recorded.step = Step { tool: recorded.step.tool, ..Step::default() };
            recorded.flaw = Some("it is larger than 256 KiB");
        }
        let mut steps = self.0.lock();
        if steps.len() == MAX_STEPS {
            steps.pop_front();
        }
        steps.push_back(recorded);
    }

    /// Takes note of where a tab is now. If it has moved on since the last step, that is where the step led.
    pub fn note_arrival(&self, tab: &str, address: &str, heading: Option<String>) {
        let mut steps = self.0.lock();
        let Some(Recorded { step, ended_on: Some((id, before)), .. }) = steps.back_mut() else { return };
        if id == tab && address_pattern(address, before) != address_pattern(before, before) {
            step.then.address = Some(address_pattern(address, before));
            step.then.heading = heading;
        }
    }

    /// Each with its number, from 1.
    pub fn all(&self) -> Vec<(usize, Recorded)> {
        (1..).zip(self.0.lock().iter().cloned()).collect()
    }

    /// The steps with these numbers, or else all from the last that opened an address.
    pub fn chosen(&self, numbers: Option<&[usize]>) -> Result<Vec<(usize, Recorded)>> {
        let mut all = self.all();
        if all.is_empty() {
            return Err(Error::refused("This session has no steps yet. Do the work first, on the native engine."));
        }
        let Some(numbers) = numbers.filter(|numbers| !numbers.is_empty()) else {
            let first = all.iter().rposition(|(_, recorded)| recorded.navigates);
            if first.is_none() && all.len() == MAX_STEPS {
                return Err(Error::Refused(format!(
                    "The last browser_navigate is more than {MAX_STEPS} steps ago, and is forgotten. Give steps."
                )));
            }
            return Ok(all.split_off(first.unwrap_or_default()));
        };
        let find = |number: &usize| {
            let found = all.get(number.wrapping_sub(1)).cloned();
            found.ok_or_else(|| {
                Error::Argument(format!("steps: there is no step {number}. They go from 1 to {}.", all.len()))
            })
        };
        numbers.iter().map(find).collect()
    }
}

//! Counts calls, and writes the counts in Prometheus's text format.

use std::{collections::BTreeMap, time::Duration};

use parking_lot::Mutex;

use crate::FleetLoad;

/// Upper bounds, in seconds.
const BUCKETS: [f64; 10] = [0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 5.0, 30.0, f64::INFINITY];

#[derive(Default)]
pub(crate) struct Metrics(Mutex<BTreeMap<String, Calls>>);

#[derive(Default)]
struct Calls {
    by_outcome: BTreeMap<&'static str, u64>,
    at_most: [u64; BUCKETS.len()],
    seconds: f64,
}

impl Metrics {
    /// `tool` must be one of a bounded set of names.
    pub fn count(&self, tool: &str, outcome: &'static str, took: Duration) {
        let mut all = self.0.lock();
        let seconds = took.as_secs_f64();
        let calls = all.entry(tool.to_owned()).or_default();
        *calls.by_outcome.entry(outcome).or_default() += 1;
        calls.seconds += seconds;
        for (count, bound) in calls.at_most.iter_mut().zip(BUCKETS) {
            *count += u64::from(seconds <= bound);
        }
    }

    /// Without a `load` the fleet's gauges are left out, so that "unknown" is not shown as zero.
    pub fn render(&self, load: Option<FleetLoad>) -> String {
        let mut counts = Vec::new();
        let mut durations = Vec::new();
        for (tool, calls) in self.0.lock().iter() {
            for (outcome, count) in &calls.by_outcome {
                counts.push(format!("{{tool={tool:?},outcome={outcome:?}}} {count}"));
            }
            for (count, bound) in calls.at_most.iter().zip(BUCKETS) {
                let bound = if bound.is_finite() { bound.to_string() } else { "+Inf".to_owned() };
                durations.push(format!("_bucket{{tool={tool:?},le={bound:?}}} {count}"));
            }
            durations.push(format!("_sum{{tool={tool:?}}} {}", calls.seconds));
            durations.push(format!("_count{{tool={tool:?}}} {}", calls.by_outcome.values().sum::<u64>()));
        }
        let mut text = family("forge_calls_total", "counter", "Tool calls that have ended.", counts);
        text += &family("forge_call_duration_seconds", "histogram", "How long they took.", durations);
        if let Some(FleetLoad { hosts, sessions, queued_calls }) = load {
            let sessions = sessions.iter().map(|(status, count)| format!("{{status={status:?}}} {count}")).collect();
            text += &family("forge_hosts", "gauge", "Running browsers.", vec![format!(" {hosts}")]);
            text += &family("forge_sessions", "gauge", "Sessions by status.", sessions);
            text +=
                &family("forge_queued_calls", "gauge", "Calls in sessions' queues.", vec![format!(" {queued_calls}")]);
        }
        text
    }
}

/// Each sample is what follows the name on its line.
fn family(name: &str, kind: &str, help: &str, samples: Vec<String>) -> String {
    let head = format!("# HELP {name} {help}\n# TYPE {name} {kind}\n");
    samples.iter().fold(head, |text, sample| text + name + sample + "\n")
}

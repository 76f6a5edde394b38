//! Reads a tab's trace: its long tasks, the functions behind them, and its slowest interaction.

use std::collections::{HashMap, HashSet};

use serde::Deserialize;
use serde_json::{Value, value::RawValue};

use crate::{SourceLocation, Sources, cdp::Fields, scripts::OWN_SOURCE};

const LONG_TASK_MICROS: f64 = 50_000.0;
/// INP ignores one slowest interaction for every this many interactions.
const INTERACTIONS_PER_OUTLIER: usize = 50;

/// What kept a tab's main threads busy.
#[derive(Default)]
pub struct MainThreadWork {
    /// The length of each task of over 50 ms, longest first.
    pub long_tasks: Vec<f64>,
    /// The time within long tasks that went into style and layout, in milliseconds.
    pub layout_ms: f64,
    /// The functions that ran in long tasks, the costliest first.
    pub functions: Vec<Function>,
}

/// A function that ran in long tasks.
#[expect(missing_docs, reason = "the names say it")]
pub struct Function {
    pub name: String,
    /// The function's position, or `None` in a script with no URL.
    pub place: Option<SourceLocation>,
    /// The function's own time, plus that of the libraries and built-ins that it called.
    pub ms: f64,
    /// The application's function that called it for most of that time.
    pub caller: Option<String>,
}

pub(super) struct Trace {
    /// The trace without other tabs' processes, and without HTTP headers.
    pub json: String,
    pub stacks: Stacks,
    /// The data of the `EventTiming` that makes INP.
    pub slowest: Option<Value>,
}

type Call = (String, Option<SourceLocation>);
/// A process and a thread.
type Thread = (u64, u64);

/// The stacks that were sampled in long tasks, innermost call first, with their milliseconds.
#[derive(Default)]
pub(super) struct Stacks {
    times: HashMap<Vec<Call>, f64>,
    work: MainThreadWork,
}

#[derive(Deserialize)]
struct Event<'a> {
    #[serde(default)]
    name: String,
    #[serde(default)]
    pid: u64,
    #[serde(default)]
    tid: u64,
    #[serde(default)]
    ts: f64,
    #[serde(default)]
    dur: f64,
    #[serde(borrow)]
    id: Option<&'a RawValue>,
    #[serde(borrow)]
    args: Option<&'a RawValue>,
}

impl Event<'_> {
    fn arguments(&self) -> Value {
        self.args.and_then(|raw| serde_json::from_str(raw.get()).ok()).unwrap_or_default()
    }

    fn data(&self) -> Value {
        self.arguments().get_mut("data").map(Value::take).unwrap_or_default()
    }

    fn thread(&self) -> Thread {
        (self.pid, self.tid)
    }
}

/// This blocks, so call it on the blocking pool.
pub(super) fn read(bytes: &[u8]) -> serde_json::Result<Trace> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct File<'a> {
        #[serde(borrow)]
        trace_events: Vec<&'a RawValue>,
    }
    let text = String::from_utf8_lossy(bytes);
    let raw = serde_json::from_str::<File>(&text)?.trace_events;
    let events = raw.into_iter().map(|raw| Ok((serde_json::from_str::<Event>(raw.get())?, raw.get())));
    let mut events = events.collect::<serde_json::Result<Vec<_>>>()?;
    let own = own_processes(events.iter().map(|(event, _)| event));
    events.retain(|(event, _)| own.contains(&event.pid) || describes_tab(event) || event.ts == 0.0);
    let lines = events.iter().map(|(event, raw)| match event.name.as_str() {
        "ResourceReceiveResponse" => without_headers(raw),
        _ => (*raw).to_owned(),
    });
    let json = format!("{{\"traceEvents\":[\n{}\n]}}\n", lines.collect::<Vec<_>>().join(",\n"));
    let mut events: Vec<_> = events.into_iter().map(|(event, _)| event).collect();
    events.sort_by(|one, other| one.ts.total_cmp(&other.ts));
    Ok(Trace { json, stacks: Stacks::of(&events), slowest: slowest_interaction(&events) })
}

fn describes_tab(event: &Event) -> bool {
    matches!(event.name.as_str(), "TracingStartedInBrowser" | "FrameCommittedInBrowser" | "ProcessReadyInBrowser")
}

/// The processes that have held a frame of the tab.
fn own_processes<'a>(events: impl Iterator<Item = &'a Event<'a>>) -> HashSet<u64> {
    let described = events.filter(|event| describes_tab(event)).map(Event::data);
    let frames = described.flat_map(|data| [data.list("frames"), std::slice::from_ref(&data)].concat());
    frames.filter_map(|frame| frame["processId"].as_u64()).collect()
}

fn without_headers(event: &str) -> String {
    let mut event: Value = serde_json::from_str(event).unwrap_or_default();
    event.pointer_mut("/args/data").and_then(Value::as_object_mut).map(|data| data.remove("headers"));
    event.to_string()
}

fn slowest_interaction(events: &[Event]) -> Option<Value> {
    let mut timings: Vec<_> = events.iter().filter(|it| it.name == "EventTiming").map(Event::data).collect();
    timings.retain(|data| data.number("interactionId") > 0.0);
    // Of an interaction's events, the one whose handlers took longest names it.
    let handling = |data: &Value| data.number("processingEnd") - data.number("processingStart");
    let rank = |data: &Value| (-(data.number("duration") / 8.0).round() as i64, -handling(data) as i64);
    timings.sort_by_key(rank);
    let mut seen = HashSet::new();
    timings.retain(|data| seen.insert(data["interactionId"].to_string()));
    let outliers = timings.len() / INTERACTIONS_PER_OUTLIER;
    timings.into_iter().nth(outliers)
}

/// A long task, with the microseconds of it that our own scripts took.
struct Task {
    start: f64,
    end: f64,
    ours: f64,
    /// The time of each sampled node.
    samples: HashMap<u64, f64>,
}

impl Stacks {
    fn of(events: &[Event]) -> Self {
        let is_main = |it: &&Event| it.name == "thread_name" && it.arguments()["name"] == "CrRendererMain";
        let mut stacks = Self::default();
        for thread in events.iter().filter(is_main).map(Event::thread).collect::<HashSet<_>>() {
            stacks.add_thread(events, thread);
        }
        stacks.work.long_tasks.sort_by(|one, other| other.total_cmp(one));
        stacks
    }

    fn add_thread(&mut self, events: &[Event], thread: Thread) {
        let own = || events.iter().filter(|event| event.thread() == thread);
        let long = own().filter(|event| event.name == "RunTask" && event.dur > LONG_TASK_MICROS);
        let mut tasks: Vec<_> =
            long.map(|it| Task { start: it.ts, end: it.ts + it.dur, ours: 0.0, samples: HashMap::new() }).collect();
        // The profiler takes a while to start, and interrupts whichever task is running for that.
        for start in own().filter(|event| event.name == "V8.InvokeApiInterruptCallbacks") {
            tasks
                .iter_mut()
                .filter(|task| (task.start..task.end).contains(&start.ts))
                .for_each(|it| it.ours += start.dur);
        }
        let nodes = own().find(|it| it.name == "Profile").map(|it| sample(events, it, &mut tasks)).unwrap_or_default();
        for task in tasks.iter().filter(|task| task.end - task.start - task.ours > LONG_TASK_MICROS) {
            self.work.long_tasks.push((task.end - task.start - task.ours) / 1000.0);
            let layouts = own().filter(|it| matches!(it.name.as_str(), "Layout" | "UpdateLayoutTree"));
            self.work.layout_ms +=
                layouts.filter(|it| (task.start..task.end).contains(&it.ts)).map(|it| it.dur / 1000.0).sum::<f64>();
            for (node, micros) in &task.samples {
                let calls = scripts_of(&nodes, *node).filter(|frame| frame.text("url") != OWN_SOURCE);
                let start = |it: &Value| {
                    SourceLocation::from_cdp(it.text("url"), it.number("lineNumber"), it.number("columnNumber"))
                };
                let stack = calls.map(|frame| (frame.text("functionName").to_owned(), start(frame)));
                *self.times.entry(stack.collect()).or_default() += micros / 1000.0;
            }
        }
    }

    /// Where each function begins, and its name.
    pub fn functions(&self) -> impl Iterator<Item = (SourceLocation, String)> {
        self.times.keys().flatten().filter_map(|(name, place)| Some((place.clone()?, name.clone())))
    }

    /// Gives each stack's time to its innermost function that is the application's own, if it has one.
    pub fn attribute(self, sources: &Sources) -> MainThreadWork {
        let original = |(name, place): &Call| {
            let name = place.as_ref().and_then(|place| sources.names.get(place)).unwrap_or(name);
            (name.clone(), place.as_ref().map(|place| sources.of(place)))
        };
        let mut callers_by_function = HashMap::<Call, HashMap<Option<String>, f64>>::new();
        for (stack, ms) in &self.times {
            let stack: Vec<_> = stack.iter().map(original).collect();
            let mut own = stack.iter().filter(|(_, place)| place.as_ref().is_some_and(|place| !place.is_library()));
            let Some(function) = own.next().or(stack.first()) else { continue };
            let caller = own.map(|(name, _)| name).find(|name| !name.is_empty() && **name != function.0);
            *callers_by_function.entry(function.clone()).or_default().entry(caller.cloned()).or_default() += ms;
        }
        let functions = callers_by_function.into_iter().map(|((name, place), callers)| {
            let ms = callers.values().sum();
            let caller = callers.into_iter().max_by(|one, other| one.1.total_cmp(&other.1)).and_then(|(it, _)| it);
            Function { name, place, ms, caller }
        });
        let mut functions: Vec<_> = functions.collect();
        functions.sort_by(|one, other| other.ms.total_cmp(&one.ms));
        MainThreadWork { functions, ..self.work }
    }
}

/// Assigns a thread's samples to its long tasks, and returns the nodes of its profile.
fn sample(events: &[Event], profile: &Event, tasks: &mut [Task]) -> HashMap<u64, Value> {
    let id = |event: &Event| (event.pid, event.id.map(|id| id.get().to_owned()));
    let mut nodes = HashMap::new();
    let mut time = profile.data().number("startTime");
    for chunk in events.iter().filter(|it| it.name == "ProfileChunk" && id(it) == id(profile)).map(Event::data) {
        let added = chunk["cpuProfile"].list("nodes").iter();
        nodes.extend(added.filter_map(|node| Some((node["id"].as_u64()?, node.clone()))));
        for (node, delta) in chunk["cpuProfile"].list("samples").iter().zip(chunk.list("timeDeltas")) {
            let node = node.as_u64().unwrap_or_default();
            let before = time;
            time += delta.as_f64().unwrap_or_default();
            let Some(task) = tasks.get_mut(tasks.partition_point(|task| task.end < time)) else { continue };
            let micros = time - before.max(task.start);
            if task.start > time {
                continue;
            }
            match scripts_of(&nodes, node).next() {
                Some(frame) if frame.text("url") == OWN_SOURCE => task.ours += micros,
                Some(_) => *task.samples.entry(node).or_default() += micros,
                None => {}
            }
        }
    }
    nodes
}

/// The call frames of a node and its ancestors, without built-ins.
fn scripts_of(nodes: &HashMap<u64, Value>, node: u64) -> impl Iterator<Item = &Value> {
    let line = std::iter::successors(nodes.get(&node), |node| nodes.get(&node["parent"].as_u64()?));
    line.map(|node| &node["callFrame"]).filter(|frame| frame.number("scriptId") > 0.0)
}

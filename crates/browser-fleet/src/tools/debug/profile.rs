//! The parts of `browser_profile`: its start, its reload, and its report. `families::profile` runs them as steps.

use std::collections::HashMap;

use browser_driver::{
    MainThreadWork, NetworkSpeed, Page, Profile, Profiling, Request, Shift, SourceLocation, Throttling,
};
use forge_primitives::{BatchCall, catalogue::Profile as ProfileCalls};

use super::{Group, Wording, counted};
use crate::{
    Error,
    answer::Answer,
    caller::Syntax,
    engine::Engine,
    error::Result,
    tools::{Call, Context, lean::within, parse},
};

const MAX_SLOWDOWN: f64 = 20.0;
/// The presets of DevTools, with kilobits per second down and up, and milliseconds of latency.
const NETWORKS: [(&str, f64, f64, f64); 4] = [
    ("slow-3g", 400.0, 400.0, 2000.0),
    ("fast-3g", 1440.0, 675.0, 562.5),
    ("slow-4g", 1440.0, 675.0, 562.5),
    ("fast-4g", 8100.0, 1350.0, 165.0),
];
/// How a request ends that the page no longer wants, or whose error it does not read.
const GIVEN_UP: &str = "net::ERR_ABORTED";
const MOST_LIBRARY_FUNCTIONS: usize = 3;
const MOST_SLOW_REQUESTS: usize = 3;
/// A function that took less is not to blame for a long task.
const LEAST_FUNCTION_MS: f64 = 10.0;

/// The calls to profile, which are none for a reload, and how the tab is to be slowed.
pub(crate) fn plan(arguments: forge_primitives::Arguments) -> Result<(Vec<BatchCall>, Throttling)> {
    let ProfileCalls { calls, cpu_slowdown, network } = parse(arguments)?;
    let slowdown = within("cpuSlowdown", cpu_slowdown, 1.0..=MAX_SLOWDOWN)?.unwrap_or(1.0);
    let letters = |name: &str| name.to_lowercase().replace([' ', '-', '_'], "");
    let link = network.filter(|name| !name.is_empty()).map(|name| {
        let preset = NETWORKS.iter().find(|preset| letters(preset.0) == letters(&name));
        let names = || NETWORKS.map(|preset| preset.0).join(", ");
        let (_, down, up, latency_ms) =
            *preset.ok_or_else(|| Error::Argument(format!("network: it is one of {}", names())))?;
        Ok::<_, Error>(NetworkSpeed {
            latency_ms,
            down_bytes_per_second: down * 125.0,
            up_bytes_per_second: up * 125.0,
        })
    });
    Ok((calls.unwrap_or_default(), Throttling { slowdown, link: link.transpose()? }))
}

pub(crate) async fn begin(engine: &dyn Engine, call: Call<'_>, throttling: Throttling) -> Result<(Page, Profiling)> {
    let cx = Context::of(call, engine)?;
    let page = cx.page().await?;
    let profiling =
        page.dialogs.unless_modal(page.debug.begin_profile(throttling)).await.ok_or_else(|| cx.blocked())??;
    Ok((page, profiling))
}

pub(in crate::tools) async fn reload(cx: &mut Context<'_>, _: ProfileCalls) -> Result<()> {
    let page = cx.page().await?;
    cx.act(&page, page.navigation.reload(cx.timeouts().navigation())).await.map(drop)
}

pub(crate) async fn end(engine: &dyn Engine, call: Call<'_>, (page, profiling): (Page, Profiling)) -> Result<Answer> {
    let mut cx = Context::of(call, engine)?;
    let dialog = || {
        Error::refused("The calls were made, but a dialog is open, so there is no profile. Answer it among the calls.")
    };
    let profile = page.dialogs.unless_modal(profiling.end()).await.ok_or_else(dialog)??;

    let wording = cx.wording(&page);
    let mut groups = vec![Group::line(wording.vitals(&profile))];
    groups.push(wording.work(&profile.work));
    groups.extend(Group::of(
        "Failed requests",
        profile.requests.iter().filter(|it| has_failed(it)).map(|it| wording.request(it)),
    ));
    groups.extend(Group::of("What shifted", wording.shifts(&profile.vitals.shifts)));
    let mut requests: Vec<_> = profile.requests.iter().filter(|it| !has_failed(it) && it.failure.is_none()).collect();
    requests.sort_by(|one, other| {
        other.duration_ms().unwrap_or(f64::MAX).total_cmp(&one.duration_ms().unwrap_or(f64::MAX))
    });
    let slowest = requests.iter().take(MOST_SLOW_REQUESTS).map(|it| wording.request(it));
    groups.extend(Group::of(format!("Slowest of {}", counted(profile.requests.len(), "request")), slowest));
    groups.extend(wording.unread_maps(&profile.unread_maps));
    groups.extend(
        profile.is_cut.then(|| Group::line("The trace was full before the end, so later tasks are missing.".into())),
    );
    cx.report("profile", &groups).await?;

    let trace = cx.caller.redact_long(profile.trace, Syntax::Prose).await?;
    let (_, link) =
        cx.save("Trace, for the Performance panel of DevTools", None, ("trace", "json"), trace.into()).await?;
    cx.result(link);
    cx.answer().await
}

fn has_failed(request: &Request) -> bool {
    let is_refused = request.response.as_ref().is_some_and(|response| response.status >= 400);
    is_refused || request.failure.as_ref().is_some_and(|failure| failure != GIVEN_UP)
}

impl Wording<'_> {
    fn vitals(&self, Profile { vitals, inp, is_old_document, .. }: &Profile) -> String {
        let time = |ms: Option<f64>| ms.map_or("none".into(), |ms| format!("{} ms", ms.round()));
        let on =
            |element: &Option<_>| element.as_ref().map(|it| format!(" on {}", self.element(it))).unwrap_or_default();
        let inp = inp.as_ref().map_or("none, with no input".into(), |(ms, event, element)| {
            format!("{ms:.0} ms for {event}{}", on(element))
        });
        let ttfb = time(vitals.ttfb);
        let fcp = time(vitals.fcp);
        let lcp = time(vitals.lcp);
        let when = if *is_old_document { "From the page's earlier load: " } else { "" };
        format!("INP {inp}. CLS {:.3}. {when}TTFB {ttfb}, FCP {fcp}, LCP {lcp}{}", vitals.cls, on(&vitals.largest))
    }

    fn work(&self, MainThreadWork { long_tasks, layout_ms, functions }: &MainThreadWork) -> Group {
        let Some(longest) = long_tasks.first() else { return Group::line("No long tasks.".into()) };
        let count = counted(long_tasks.len(), "long task");
        let sum = long_tasks.iter().sum::<f64>();
        let mut of_libraries = 0;
        let blamed = functions.iter().filter(|function| {
            let is_library = function.place.as_ref().is_some_and(SourceLocation::is_library);
            of_libraries += usize::from(is_library);
            function.ms >= LEAST_FUNCTION_MS && (!is_library || of_libraries <= MOST_LIBRARY_FUNCTIONS)
        });
        let items = blamed.map(|function| {
            let name = if function.name.is_empty() { "(anonymous)".into() } else { self.short(&function.name) };
            let place = function
                .place
                .as_ref()
                .map_or("in a script with no file".into(), |it| format!("at {}", self.place(it)));
            let caller =
                function.caller.as_ref().map(|it| format!(", called by {}", self.short(it))).unwrap_or_default();
            format!("{:.0} ms {name} {place}{caller}", function.ms)
        });
        let head =
            format!("{count}: {sum:.0} ms in all, {longest:.0} ms the longest, {layout_ms:.0} ms in styles and layout");
        Group { head, items: items.collect() }
    }

    fn request(&self, request: &Request) -> String {
        let status = request.response.as_ref().map(|response| response.status.to_string());
        let outcome = request.failure.clone().filter(|it| it != GIVEN_UP).or(status);
        let time = request.duration_ms().map(|ms| format!(" in {ms:.0} ms"));
        let time = time.or(request.is_open().then(|| ", not finished".into())).unwrap_or_default();
        let caller = request.callers.iter().find(|place| !place.is_library()).or(request.callers.first());
        let caller = caller.map(|place| format!(", from {}", self.place(place))).unwrap_or_default();
        format!(
            "{} {} => {}{time}{caller}",
            request.method,
            self.short(&request.url),
            outcome.unwrap_or("no answer".into())
        )
    }

    /// One line for each element, with all of its shifts.
    fn shifts(&self, shifts: &[Shift]) -> Vec<String> {
        let mut sums = HashMap::<_, (f64, i64, i64)>::new();
        for Shift { score, element, by, follows_input } in shifts {
            let element = element.as_ref().map_or("An element that has left the page".into(), |it| self.element(it));
            let sum = sums.entry((*follows_input, element)).or_default();
            *sum = (sum.0 + score, sum.1 + by.0, sum.2 + by.1);
        }
        let mut sums = Vec::from_iter(sums);
        sums.sort_by(|one, other| one.0.0.cmp(&other.0.0).then(other.1.0.total_cmp(&one.1.0)));
        let line = |((follows_input, element), (score, x, y))| {
            let counts = if follows_input { ", just after input, so not in CLS" } else { "" };
            format!("{element} by {x},{y} px: {score:.3}{counts}")
        };
        sums.into_iter().map(line).collect()
    }
}

//! Measures a tab for a while: throttled, traced, and with its Web Vitals watched.

use std::{sync::Arc, time::Duration};

use serde::Deserialize;
use serde_json::{Value, json};
use tokio::{sync::OwnedMutexGuard, time::timeout};

use super::{
    Diagnostics, NamedElement,
    trace::{self, MainThreadWork, Trace},
};
use crate::{
    Error, Request, Result, Throttling,
    cdp::{self, Fields},
    error::within,
    parts::source_maps::WantedLocations,
    stream::read_stream,
};

const CATEGORIES: [&str; 7] = [
    "blink.user_timing",
    "devtools.timeline",
    "disabled-by-default-devtools.timeline",
    "disabled-by-default-devtools.timeline.frame",
    "disabled-by-default-v8.cpu_profiler",
    "loading",
    "v8.execute",
];
const BUFFER_KIB: usize = 48 << 10;
const MAX_TRACE_BYTES: usize = 256 << 20;
const TRACING_LIMIT: Duration = Duration::from_secs(60);
const MAPPING_LIMIT: Duration = Duration::from_secs(15);
/// A profile ends when the network has been idle for `QUIET`, or after `QUIET_LIMIT`.
const QUIET: Duration = Duration::from_millis(700);
const QUIET_LIMIT: Duration = Duration::from_secs(5);

/// The Web Vitals of the tab's document. Times are in milliseconds.
#[derive(Deserialize)]
#[expect(missing_docs, reason = "the names say it")]
pub struct Vitals {
    pub ttfb: Option<f64>,
    pub fcp: Option<f64>,
    pub lcp: Option<f64>,
    /// The element of the largest contentful paint.
    pub largest: Option<NamedElement>,
    pub cls: f64,
    /// The layout shifts since the profile began.
    pub shifts: Vec<Shift>,
}

/// A move of content that was on the screen.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
#[expect(missing_docs, reason = "the names say it")]
pub struct Shift {
    pub score: f64,
    pub element: Option<NamedElement>,
    /// The distance moved to the right and down, in pixels.
    pub by: (i64, i64),
    /// True if the shift came so soon after input that CLS leaves it out.
    pub follows_input: bool,
}

/// What a profile has found.
#[expect(missing_docs, reason = "the names say it")]
pub struct Profile {
    pub vitals: Vitals,
    /// Whether the document was there before the profile began.
    pub is_old_document: bool,
    /// The INP in milliseconds, with the type of its event and the event's element.
    pub inp: Option<(f64, String, Option<NamedElement>)>,
    /// The requests, with their callers mapped to the original sources.
    pub requests: Vec<Request>,
    pub work: MainThreadWork,
    /// The URL of each script whose source map could not be read, and the reason.
    pub unread_maps: Vec<(String, String)>,
    /// Whether the browser's buffer was full before the end.
    pub is_cut: bool,
    /// The trace as JSON that DevTools can open.
    pub trace: String,
}

/// A profile that is being taken. Dropping it ends the throttling and the trace.
pub struct Profiling {
    debug: Arc<Diagnostics>,
    commits: u64,
    first_request: usize,
    /// The browser's tracing lock, which is released once the trace has ended.
    turn: Option<OwnedMutexGuard<()>>,
}

impl Diagnostics {
    /// Begins a profile, once no other tab of the browser is in one.
    pub async fn begin_profile(self: &Arc<Self>, throttling: Throttling) -> Result<Profiling> {
        let turn = self.tab.context().browser().turn_to_trace().await;
        self.reports.lock().trace = None;
        self.network.note_callers(true);
        let commits = self.tab.frames.lock().main().commits;
        let first_request = self.network.count();
        let profiling = Profiling { debug: self.clone(), commits, first_request, turn: Some(turn) };
        self.call_bundle::<Value>(self.tab.id(), "watchVitals", None, json!({ "fromNow": true })).await?;
        // The profiler cannot name a loop that was optimised before it began, and blames its caller. Coverage, however
        // briefly it is on, has V8 drop such code.
        let forgetting = [
            cdp::EnableProfiler {}.into(),
            cdp::StartPreciseCoverage {}.into(),
            cdp::StopPreciseCoverage {}.into(),
            cdp::DisableProfiler {}.into(),
        ];
        self.tab.broadcast(&forgetting).await?;
        let trace_config = cdp::TraceConfig {
            included_categories: CATEGORIES.map(String::from).into(),
            excluded_categories: vec!["*".into()],
            trace_buffer_size_in_kb: BUFFER_KIB as f64,
        };
        let start = cdp::StartTracing { transfer_mode: cdp::TransferMode::ReturnAsStream, trace_config };
        within(TRACING_LIMIT, "starting the trace", self.tab.session().send(start)).await?;
        if throttling.slowdown > 1.0 || throttling.link.is_some() {
            self.rules.throttle(throttling).await?;
        }
        Ok(profiling)
    }

    async fn end_trace(&self) -> Result<cdp::TracingComplete> {
        within(TRACING_LIMIT, "ending the trace", async {
            self.tab.session().send(cdp::EndTracing {}).await?;
            self.reports.until(|reports| reports.trace.take()).await
        })
        .await
    }
}

impl Profiling {
    /// Waits for what is still loading, and reads the profile.
    pub async fn end(mut self) -> Result<Profile> {
        let debug = self.debug.clone();
        let _ = timeout(QUIET_LIMIT, self.until_quiet()).await;
        let (vitals, requests) = debug
            .tab
            .in_one_document(async {
                let vitals: Vitals = debug.call_bundle(debug.tab.id(), "readVitals", None, Value::Null).await?;
                Ok((vitals, debug.network.requests_from(self.first_request)))
            })
            .await?;
        self.unthrottle();
        let ended = debug.end_trace().await;
        self.turn = None;
        let ended = ended?;
        let json = read_stream(debug.tab.session(), &ended.stream, "The trace", MAX_TRACE_BYTES).await?;
        let reading = tokio::task::spawn_blocking(move || trace::read(&json)).await;
        let unreadable = |cause: String| Error::Refused(format!("The browser's trace could not be read: {cause}"));
        let Trace { json, stacks, slowest } =
            reading.map_err(|it| unreadable(it.to_string()))?.map_err(|it| unreadable(it.to_string()))?;

        let callers = requests.iter().flat_map(|(_, it)| &it.callers).map(|place| (place.clone(), String::new()));
        let sources = debug
            .source_maps
            .sources_of(callers.chain(stacks.functions()).collect::<WantedLocations>(), MAPPING_LIMIT)
            .await;
        let requests = requests.into_iter().map(|(_, mut request)| {
            request.callers = request.callers.iter().map(|place| sources.of(place)).collect();
            request
        });
        let inp = match slowest {
            Some(event) => {
                let element = self.element_of(&event).await;
                Some(((event.number("duration") / 8.0).round().max(1.0) * 8.0, event.text("type").to_owned(), element))
            }
            None => None,
        };
        let is_old_document = debug.tab.frames.lock().main().commits == self.commits;
        Ok(Profile {
            vitals,
            is_old_document,
            inp,
            requests: requests.collect(),
            work: stacks.attribute(&sources),
            unread_maps: sources.unread,
            is_cut: ended.data_loss_occurred,
            trace: json,
        })
    }

    async fn until_quiet(&self) -> Result<()> {
        let Diagnostics { tab, network, .. } = &*self.debug;
        loop {
            tab.until_loaded().await?;
            tab.until(|| network.is_idle().then_some(())).await?;
            if network.stays_quiet_for(QUIET).await {
                return Ok(());
            }
        }
    }

    /// The element of an `EventTiming`, unless its document is gone.
    async fn element_of(&self, event: &Value) -> Option<NamedElement> {
        let frame = event.text("frame");
        (self.debug.tab.frames.lock().main().commits == self.commits).then_some(())?;
        let element = self.debug.tab.isolated_world(frame).await.ok()?.adopt(event["nodeId"].as_i64()?).await.ok()?;
        self.debug.call_bundle(frame, "mention", Some(&element), Value::Null).await.ok()
    }

    fn unthrottle(&self) {
        self.debug.network.note_callers(false);
        self.debug.rules.unthrottle();
    }
}

impl Drop for Profiling {
    fn drop(&mut self) {
        self.unthrottle();
        let (Some(turn), debug) = (self.turn.take(), self.debug.clone()) else { return };
        tokio::spawn(async move {
            if let Ok(ended) = debug.end_trace().await {
                debug.tab.session().post(cdp::CloseStream { handle: ended.stream });
            }
            drop(turn);
        });
    }
}

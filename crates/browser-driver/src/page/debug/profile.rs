//! Measures a tab for a while: throttled, traced, and with its Web Vitals watched.

use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};
use tokio::{sync::OwnedMutexGuard, time::timeout};

use super::{
    Mention,
    trace::{self, Trace, Work},
};
use crate::{
    Error, Page, Request, Result,
    cdp::Fields,
    error::within,
    page::{setup::Command, sources::Sought, stream::read_stream},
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
/// A profile ends when no request has been under way for the first time, or else after the second.
const QUIET: Duration = Duration::from_millis(700);
const QUIET_LIMIT: Duration = Duration::from_secs(5);

/// How a tab is slowed.
#[derive(Clone, Copy)]
pub struct Throttling {
    /// How many times slower its processor is.
    pub slowdown: f64,
    /// None for the real network.
    pub link: Option<Link>,
}

/// A slow network.
#[derive(Clone, Copy)]
#[expect(missing_docs, reason = "the names say it")]
pub struct Link {
    pub latency_ms: f64,
    pub down_bytes_per_second: f64,
    pub up_bytes_per_second: f64,
}

impl Throttling {
    /// Adds the link to the parameters of `Network.emulateNetworkConditions`.
    pub(in crate::page) fn slow(&self, conditions: &mut Value) {
        if let Some(link) = self.link {
            conditions["latency"] = link.latency_ms.into();
            conditions["downloadThroughput"] = link.down_bytes_per_second.into();
            conditions["uploadThroughput"] = link.up_bytes_per_second.into();
        }
    }

    pub(in crate::page) fn processor_command(&self) -> Command {
        ("Emulation.setCPUThrottlingRate", json!({ "rate": self.slowdown }))
    }
}

/// The Web Vitals of the tab's document. Times are in milliseconds.
#[derive(Deserialize)]
#[expect(missing_docs, reason = "the names say it")]
pub struct Vitals {
    pub ttfb: Option<f64>,
    pub fcp: Option<f64>,
    pub lcp: Option<f64>,
    /// The element of that paint.
    pub largest: Option<Mention>,
    pub cls: f64,
    /// Those since the profile began.
    pub shifts: Vec<Shift>,
}

/// A move of content that was on the screen.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
#[expect(missing_docs, reason = "the names say it")]
pub struct Shift {
    pub score: f64,
    pub element: Option<Mention>,
    /// To the right and down, in pixels.
    pub by: (i64, i64),
    /// Whether it came so soon after input that CLS leaves it out.
    pub follows_input: bool,
}

/// What a profile has found.
#[expect(missing_docs, reason = "the names say it")]
pub struct Profile {
    pub vitals: Vitals,
    /// Whether the document was there before the profile began.
    pub is_old_document: bool,
    /// In milliseconds, with the event and its element.
    pub inp: Option<(f64, String, Option<Mention>)>,
    /// With their callers traced to the sources.
    pub requests: Vec<Request>,
    pub work: Work,
    /// The address of each script whose source map could not be read, and why.
    pub unread_maps: Vec<(String, String)>,
    /// Whether the browser's buffer was full before the end.
    pub is_cut: bool,
    /// As DevTools opens it.
    pub trace: String,
}

/// A profile that is being taken. Dropping it ends the throttling and the trace.
pub struct Profiling {
    page: Page,
    commits: u64,
    first_request: usize,
    /// Given up once the browser has ended the trace.
    turn: Option<OwnedMutexGuard<()>>,
}

impl Page {
    /// Begins a profile, once no other tab of the browser is in one.
    pub async fn begin_profile(&self, throttling: Throttling) -> Result<Profiling> {
        let turn = self.group().browser().turn_to_trace().await;
        let (commits, first_request) = self.update(|state| {
            state.debugging.trace = None;
            state.network.notes_callers = true;
            (state.frames.main().commits, state.network.count)
        });
        let profiling = Profiling { page: self.clone(), commits, first_request, turn: Some(turn) };
        self.question::<Value>(self.id(), "watchVitals", None, json!({ "fromNow": true })).await?;
        // The profiler cannot name a loop that was optimised before it began, and blames its caller. Coverage, however
        // briefly it is on, has V8 drop such code.
        let forgetting =
            ["Profiler.enable", "Profiler.startPreciseCoverage", "Profiler.stopPreciseCoverage", "Profiler.disable"];
        self.broadcast(&forgetting.map(|method| (method, json!({})))).await?;
        let config =
            json!({ "includedCategories": CATEGORIES, "excludedCategories": ["*"], "traceBufferSizeInKb": BUFFER_KIB });
        let params = json!({ "transferMode": "ReturnAsStream", "traceConfig": config });
        within(TRACING_LIMIT, "starting the trace", self.session().send("Tracing.start", params)).await?;
        if throttling.slowdown > 1.0 || throttling.link.is_some() {
            self.state().debugging.throttling = Some(throttling);
            self.broadcast(&self.network_rules()).await?;
        }
        Ok(profiling)
    }

    async fn end_trace(&self) -> Result<Value> {
        within(TRACING_LIMIT, "ending the trace", async {
            self.session().send("Tracing.end", json!({})).await?;
            self.until(|state| state.debugging.trace.take()).await
        })
        .await
    }
}

impl Profiling {
    /// The tab.
    pub fn page(&self) -> &Page {
        &self.page
    }

    /// Waits for what is still loading, and reads the profile.
    pub async fn end(mut self) -> Result<Profile> {
        let page = self.page.clone();
        let _ = timeout(QUIET_LIMIT, self.until_quiet()).await;
        let (vitals, requests) = page
            .in_one_document(async {
                let vitals: Vitals = page.question(page.id(), "readVitals", None, Value::Null).await?;
                Ok((vitals, page.requests_from(self.first_request)))
            })
            .await?;
        self.unthrottle();
        let ended = page.end_trace().await;
        self.turn = None;
        let ended = ended?;
        let json = read_stream(page.session(), &ended["stream"], "The trace", MAX_TRACE_BYTES).await?;
        let reading = tokio::task::spawn_blocking(move || trace::read(&json)).await;
        let unreadable = |cause: String| Error::Refused(format!("The browser's trace could not be read: {cause}"));
        let Trace { json, stacks, slowest } =
            reading.map_err(|it| unreadable(it.to_string()))?.map_err(|it| unreadable(it.to_string()))?;

        let callers = requests.iter().flat_map(|(_, it)| &it.callers).map(|place| (place.clone(), String::new()));
        let sources = page.sources_of(callers.chain(stacks.functions()).collect::<Sought>(), MAPPING_LIMIT).await;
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
        let is_old_document = page.state().frames.main().commits == self.commits;
        Ok(Profile {
            vitals,
            is_old_document,
            inp,
            requests: requests.collect(),
            work: stacks.attribute(&sources),
            unread_maps: sources.unread,
            is_cut: ended["dataLossOccurred"] == true,
            trace: json,
        })
    }

    async fn until_quiet(&self) -> Result<()> {
        loop {
            self.page.until_loaded().await?;
            self.page.until(|state| self.page.is_network_idle(state).then_some(())).await?;
            let mark = self.page.state().network.count;
            if timeout(QUIET, self.page.until(|state| (state.network.count != mark).then_some(()))).await.is_err() {
                return Ok(());
            }
        }
    }

    /// The element of an `EventTiming`, unless its document is gone.
    async fn element_of(&self, event: &Value) -> Option<Mention> {
        let frame = event.text("frame");
        (self.page.state().frames.main().commits == self.commits).then_some(())?;
        let element = self.page.isolated_world(frame).await.ok()?.adopt(&event["nodeId"]).await.ok()?;
        self.page.question(frame, "mention", Some(&element), Value::Null).await.ok()
    }

    fn unthrottle(&self) {
        let page = &self.page;
        page.state().network.notes_callers = false;
        if page.state().debugging.throttling.take().is_some() {
            let unslowed = Throttling { slowdown: 1.0, link: None }.processor_command();
            for (method, params) in [unslowed, crate::page::network_conditions(page.group().is_offline())] {
                page.post_to_child_frames(method, &params);
                page.session().post(method, params);
            }
        }
    }
}

impl Drop for Profiling {
    fn drop(&mut self) {
        self.unthrottle();
        let (Some(turn), page) = (self.turn.take(), self.page.clone()) else { return };
        tokio::spawn(async move {
            if let Ok(ended) = page.end_trace().await {
                page.session().post("IO.close", json!({ "handle": ended["stream"] }));
            }
            drop(turn);
        });
    }
}

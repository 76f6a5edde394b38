//! Waits for what an action started, and no longer.
//!
//! The page's tracker (`page/activity`) knows the timers, fetches and animations that the action caused. Events tell
//! the rest: navigations, resources, popups and downloads. Each can start more of the other, so they take turns.

use std::{sync::Weak, time::Duration};

use futures_util::future::join_all;
use serde_json::{Value, json};
use tokio::time::{Instant, timeout, timeout_at};

use super::{
    Page, Shared, State,
    frames::{BLANK, Navigation, World},
};
use crate::{Download, Result};

/// The longest wait for a request or a document that an action started.
const REQUEST_LIMIT: Duration = Duration::from_secs(5);
const NAVIGATION_LIMIT: Duration = Duration::from_secs(10);
/// Upstream does not wait after some actions, but takes about this long to look. What it would catch, we show.
const GLANCE: Duration = Duration::from_millis(40);

/// How much of an action's aftermath the answer waits for.
#[derive(Clone, Copy, Debug)]
pub enum Patience {
    /// Timers due within this time, whole requests and navigations, and the frame that draws the result.
    Drawn(Duration),
    /// The same without that frame, for an answer that does not show the page.
    Undrawn(Duration),
    /// Only what is due almost at once.
    Glance,
}

/// Effects of a tab that show outside its own document.
#[derive(Default)]
pub(super) struct Effects {
    pub opener: Option<Weak<Shared>>,
    /// URLs of tabs that the page has asked for and that have not attached yet.
    announced: Vec<String>,
    /// Tabs that it has opened since the last action began.
    pub popups: Vec<Page>,
    pub navigations: u64,
    pub downloads: u64,
    /// Whether a download is expected, and how many are being saved.
    pub download_due: bool,
    pub saving: usize,
    /// The worlds whose tracker has yet to confirm that the last action began, and until when that is waited for.
    unconfirmed: Vec<String>,
    confirmed_by: Option<Instant>,
}

impl Effects {
    pub fn expect_popup(&mut self, url: &str) {
        if self.announced.len() < 16 && !self.announced.iter().any(|known| known == url) {
            self.announced.push(url.to_owned());
        }
    }

    pub fn popup_arrived(&mut self, popup: &Page) {
        let url = (!self.announced.is_empty()).then(|| self.announced.remove(0));
        if url.is_some_and(|url| url != BLANK) {
            popup.state().frames.main_mut().navigation = Navigation::Started;
        }
        if self.popups.len() < 16 {
            self.popups.push(popup.clone());
        }
    }
}

/// An action under way.
pub struct Action {
    page: Page,
    first_request: usize,
    /// How many downloads the tab had begun before.
    downloads: u64,
}

impl Page {
    /// Marks the start of an action. Whatever the page was doing before is background from here on.
    pub async fn begin_action(&self) -> Action {
        self.slow_down().await;
        let worlds = self.main_worlds();
        let (first_request, downloads) = self.update(|State { effects, modals, network, .. }| {
            (effects.announced, effects.popups, effects.download_due) = (Vec::new(), Vec::new(), false);
            let can_answer = !modals.iter().any(super::Modal::blocks_scripts);
            effects.unconfirmed = worlds.iter().filter(|_| can_answer).map(|world| world.unique_id.clone()).collect();
            effects.confirmed_by = Some(Instant::now() + GLANCE);
            (network.mark(), effects.downloads)
        });
        for world in worlds {
            let (page, begun) = (self.clone(), ask_tracker(&world, "begin", &Value::Null));
            tokio::spawn(async move {
                let _ = begun.await;
                page.update(|state| state.effects.unconfirmed.retain(|id| *id != world.unique_id));
            });
        }
        Action { page: self.clone(), first_request, downloads }
    }

    /// Waits, briefly, until every frame knows that the action has begun.
    ///
    /// Our own commands need not, since they keep their order. Input takes another way into the renderer.
    pub async fn until_begun(&self) {
        let deadline = self.state().effects.confirmed_by.filter(|deadline| *deadline > Instant::now());
        if let Some(deadline) = deadline {
            let _ = timeout_at(deadline, self.until(|state| state.effects.unconfirmed.is_empty().then_some(()))).await;
        }
    }

    /// Takes the `slowMo` pause, which is all that an action needs if nobody will wait for what it starts.
    pub async fn slow_down(&self) {
        let slow_mo = self.group().options().slow_mo;
        if !slow_mo.is_zero() {
            tokio::time::sleep(slow_mo).await;
        }
    }

    fn main_worlds(&self) -> Vec<World> {
        self.state().frames.all().filter_map(|(_, frame)| frame.main_world.clone()).collect()
    }

    /// Calls a function of the tracker in every frame that has a document.
    pub(crate) fn ask_trackers(&self, function: &str) -> impl Future<Output = Vec<Result<Value>>> + use<> {
        join_all(self.main_worlds().iter().map(|world| ask_tracker(world, function, &Value::Null)))
    }

    pub(crate) fn awaits_popup(&self) -> bool {
        !self.state().effects.announced.is_empty()
    }

    pub(crate) fn on_download(&self, download: Download) {
        let Some(observer) = self.group().observer() else { return };
        let saved = observer.download_started(download);
        // A tab that opened only to download closes again, so its opener waits in its place.
        let opener = self.state().effects.opener.as_ref().and_then(Weak::upgrade).map(Page);
        let pages: Vec<Page> = opener.into_iter().chain([self.clone()]).collect();
        for page in &pages {
            page.update(|State { effects, .. }| {
                (effects.downloads, effects.saving, effects.download_due) =
                    (effects.downloads + 1, effects.saving + 1, false);
            });
        }
        tokio::spawn(async move {
            saved.await;
            pages.iter().for_each(|page| page.update(|state| state.effects.saving -= 1));
        });
    }
}

fn ask_tracker(world: &World, function: &str, argument: &Value) -> impl Future<Output = Result<Value>> + use<> {
    let call = format!("argument => window.__forgeActivity?.{function}(argument)");
    let reply = world.invoke(&call, vec![json!({ "value": argument })], true);
    async move { Ok(reply.await?["value"].take()) }
}

/// How long each kind of work may still be waited for.
#[derive(Clone, Copy)]
struct Deadlines {
    /// For timers and replies. A request that begins by then is seen to its end.
    horizon: Instant,
    /// For such a request.
    requests: Instant,
    /// Its end moves the horizon this far ahead.
    after_request: Duration,
}

impl Deadlines {
    /// Nothing is waited for beyond `horizon`.
    fn strict(horizon: Instant) -> Self {
        Self { horizon, requests: horizon, after_request: Duration::ZERO }
    }
}

impl Action {
    /// Returns as soon as what the action started is over. Nothing that happens to the page meanwhile is an error.
    pub async fn settle(self, patience: Patience) {
        self.page.until_begun().await;
        let now = Instant::now();
        let (window, overall, deadlines) = match patience {
            Patience::Drawn(window) | Patience::Undrawn(window) => {
                let deadlines =
                    Deadlines { horizon: now + window, requests: now + REQUEST_LIMIT, after_request: window };
                (window.max(GLANCE), window * 2 + NAVIGATION_LIMIT, deadlines)
            }
            Patience::Glance => (GLANCE, REQUEST_LIMIT, Deadlines::strict(now + GLANCE)),
        };
        let _ = timeout(overall, async {
            self.take_turns(deadlines, window, matches!(patience, Patience::Drawn(_))).await?;
            timeout(window, self.popups_and_downloads()).await.unwrap_or(Ok(()))
        })
        .await;
    }

    async fn take_turns(&self, mut deadlines: Deadlines, window: Duration, draw: bool) -> Result<()> {
        let (page, first_horizon) = (self.page.clone(), deadlines.horizon);
        loop {
            let commits = page.state().frames.main().commits;
            self.until_scripts_are_quiet(deadlines, draw).await;

            // A navigation that was only asked for may never start, as with a `mailto:` link.
            let started = |state: &mut State| {
                state.frames.all().all(|(_, frame)| frame.navigation != Navigation::Requested).then_some(())
            };
            if timeout(window, page.until(started)).await.is_err() {
                page.state().frames.forget_requested_navigations();
            }
            if page.is_navigating() || page.state().frames.main().commits != commits {
                page.until_loaded().await?;
                // All that a new document does looks like the action's work, its long polls too.
                deadlines = Deadlines::strict(deadlines.horizon.max(Instant::now() + GLANCE));
                continue;
            }

            let first_request = self.first_request;
            let idle = |state: &mut State| (!state.network.is_loading_since(first_request)).then_some(());
            let is_early = Instant::now() < first_horizon;
            let deadline = if is_early { deadlines.requests } else { deadlines.horizon };
            if idle(&mut page.state()).is_some() {
                return Ok(());
            }
            let Ok(finished) = timeout_at(deadline, page.until(idle)).await else { return Ok(()) };
            finished?;
            if is_early {
                deadlines.horizon = deadlines.horizon.max(Instant::now() + deadlines.after_request);
            }
        }
    }

    async fn until_scripts_are_quiet(&self, deadlines: Deadlines, draw: bool) {
        let from_now = |deadline: Instant| deadline.saturating_duration_since(Instant::now()).as_secs_f64() * 1000.0;
        let limits = json!({
            "window": from_now(deadlines.horizon),
            "afterRequest": deadlines.after_request.as_millis(),
            "requestLimit": from_now(deadlines.requests),
            "draw": draw,
        });
        // A child frame that has not answered since before the action is stuck in something else.
        let mut worlds = self.page.main_worlds();
        self.page.update(|State { frames, effects, .. }| {
            let is_main = |id: &String| frames.main().main_world.as_ref().is_some_and(|main| main.unique_id == *id);
            worlds.retain(|world| is_main(&world.unique_id) || !effects.unconfirmed.contains(&world.unique_id));
        });
        let reports = join_all(worlds.iter().map(|world| ask_tracker(world, "settle", &limits)));
        let last = deadlines.requests.max(deadlines.horizon) + deadlines.after_request + Duration::from_secs(1);
        if timeout_at(last, reports).await.unwrap_or_default().iter().flatten().any(|report| report["download"] == true)
        {
            self.page.update(|state| state.effects.download_due |= state.effects.downloads == self.downloads);
        }
    }

    async fn popups_and_downloads(&self) -> Result<()> {
        let popups = self
            .page
            .until(|state| state.effects.announced.is_empty().then(|| std::mem::take(&mut state.effects.popups)))
            .await?;
        join_all(popups.iter().map(|popup| popup.unless_modal(popup.until_loaded()))).await;
        self.page.until(|state| (!state.effects.download_due && state.effects.saving == 0).then_some(())).await
    }
}

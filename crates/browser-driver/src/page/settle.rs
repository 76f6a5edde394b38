//! Waits for what an action started, and no longer.
//!
//! The page's tracker (`page/activity`) knows the timers, fetches and animations that the action caused. Events tell
//! the rest: navigations, resources, popups and downloads. Each can start more of the other, so they take turns.

use std::{sync::Weak, time::Duration};

use futures_util::{
    FutureExt,
    future::{BoxFuture, join_all},
};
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
    /// The worlds of child frames whose tracker has yet to confirm the start.
    unanswered: Vec<(String, BoxFuture<'static, ()>)>,
}

impl Page {
    /// Marks the start of an action. Whatever the page was doing before is background from here on.
    pub async fn begin_action(&self) -> Action {
        self.slow_down().await;
        let (first_request, downloads, blocked) = self.update(|state| {
            let effects = &mut state.effects;
            (effects.announced, effects.popups, effects.download_due) = (Vec::new(), Vec::new(), false);
            (state.network.mark(), effects.downloads, state.modals.iter().any(super::Modal::blocks_scripts))
        });
        let begin =
            |world: World| (world.unique_id.clone(), ask_tracker(&world, "begin", &Value::Null).map(drop).boxed());
        let mut unanswered: Vec<_> = self.main_worlds().into_iter().map(begin).collect();
        if !blocked {
            // Input takes another way into the renderer than commands do, and could overtake these.
            let deadline = Instant::now() + GLANCE;
            while let Some((_, begun)) = unanswered.last_mut()
                && timeout_at(deadline, begun).await.is_ok()
            {
                unanswered.pop();
            }
        }
        let main = self.state().frames.main().main_world.as_ref().map(|world| world.unique_id.clone());
        unanswered.retain(|(id, _)| !blocked && Some(id) != main.as_ref());
        Action { page: self.clone(), first_request, downloads, unanswered }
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

    /// Whether no script of the frame is about to run by itself, so that nothing can be moving its elements.
    pub(super) async fn is_calm(&self, frame: &str) -> bool {
        let world = self.state().frames.get(frame).and_then(|frame| frame.main_world.clone());
        match world {
            Some(world) => ask_tracker(&world, "isCalm", &Value::Null).await.is_ok_and(|calm| calm == true),
            None => false,
        }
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
    pub async fn settle(mut self, patience: Patience) {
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

    async fn take_turns(&mut self, mut deadlines: Deadlines, window: Duration, draw: bool) -> Result<()> {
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
            if idle(&mut page.state()).is_some() || timeout_at(deadline, page.until(idle)).await.is_err() {
                return Ok(());
            }
            if is_early {
                deadlines.horizon = deadlines.horizon.max(Instant::now() + deadlines.after_request);
            }
        }
    }

    async fn until_scripts_are_quiet(&mut self, deadlines: Deadlines, draw: bool) {
        let from_now = |deadline: Instant| deadline.saturating_duration_since(Instant::now()).as_secs_f64() * 1000.0;
        let limits = json!({
            "window": from_now(deadlines.horizon),
            "afterRequest": deadlines.after_request.as_millis(),
            "requestLimit": from_now(deadlines.requests),
            "draw": draw,
        });
        // A frame that has not answered since before the action is stuck in something else.
        self.unanswered.retain_mut(|(_, begun)| begun.now_or_never().is_none());
        let worlds = self
            .page
            .main_worlds()
            .into_iter()
            .filter(|world| self.unanswered.iter().all(|(stuck, _)| *stuck != world.unique_id));
        let reports = join_all(worlds.map(|world| ask_tracker(&world, "settle", &limits)));
        let last = deadlines.requests.max(deadlines.horizon) + deadlines.after_request + Duration::from_secs(1);
        if timeout_at(last, reports).await.unwrap_or_default().iter().flatten().any(|report| report["download"] == true)
        {
            self.page.update(|state| state.effects.download_due |= state.effects.downloads == self.downloads);
        }
    }

    async fn popups_and_downloads(&mut self) -> Result<()> {
        let popups = self
            .page
            .until(|state| state.effects.announced.is_empty().then(|| std::mem::take(&mut state.effects.popups)))
            .await?;
        join_all(popups.iter().map(|popup| popup.unless_modal(popup.until_loaded()))).await;
        self.page.until(|state| (!state.effects.download_due && state.effects.saving == 0).then_some(())).await
    }
}

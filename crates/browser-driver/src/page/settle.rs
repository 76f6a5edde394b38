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
    saving: usize,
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
}

impl Page {
    /// Marks the start of an action. Whatever the page was doing before is background from here on.
    pub async fn begin_action(&self) -> Action {
        let slow_mo = self.group().options().slow_mo;
        if !slow_mo.is_zero() {
            tokio::time::sleep(slow_mo).await;
        }
        let (first_request, blocked) = self.update(|state| {
            let effects = &mut state.effects;
            (effects.announced, effects.popups, effects.download_due) = (Vec::new(), Vec::new(), false);
            (state.network.mark(), state.modals.iter().any(super::Modal::blocks_scripts))
        });
        let begun = self.ask_trackers("begin", Value::Null);
        if !blocked {
            // Input takes another way into the renderer than commands do, and could overtake these.
            let _ = timeout(GLANCE, begun).await;
        }
        Action { page: self.clone(), first_request }
    }

    /// Calls a function of the tracker in every frame that has a document.
    pub(crate) fn ask_trackers(
        &self,
        function: &str,
        argument: Value,
    ) -> impl Future<Output = Vec<Result<Value>>> + use<> {
        let worlds: Vec<World> = self.state().frames.all().filter_map(|(_, frame)| frame.main_world.clone()).collect();
        join_all(worlds.iter().map(|world| ask_tracker(world, function, &argument)))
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

impl Action {
    /// Returns as soon as what the action started is over. Nothing that happens to the page meanwhile is an error.
    pub async fn settle(self, patience: Patience) {
        let (window, overall) = match patience {
            Patience::Drawn(window) | Patience::Undrawn(window) => (window, window * 2 + NAVIGATION_LIMIT),
            Patience::Glance => (GLANCE, REQUEST_LIMIT),
        };
        let _ = timeout(overall, self.take_turns(patience, window)).await;
    }

    async fn take_turns(&self, patience: Patience, window: Duration) -> Result<()> {
        let (page, start) = (&self.page, Instant::now());
        let request_limit = if matches!(patience, Patience::Glance) { GLANCE } else { REQUEST_LIMIT };
        let downloads = page.state().effects.downloads;
        let mut horizon = start + window;
        loop {
            let limits = json!({
                "window": horizon.saturating_duration_since(Instant::now()).as_secs_f64() * 1000.0,
                "afterRequest": if matches!(patience, Patience::Glance) { 0 } else { window.as_millis() },
                "requestLimit": (start + request_limit).saturating_duration_since(Instant::now()).as_millis(),
                "draw": matches!(patience, Patience::Drawn(_)),
            });
            let commits = page.state().frames.main().commits;
            let patience_of_trackers = (start + request_limit).max(horizon) + window + Duration::from_secs(1);
            let quiet = timeout_at(patience_of_trackers, page.ask_trackers("settle", limits)).await.unwrap_or_default();
            if quiet.iter().flatten().any(|report| report["download"] == true) {
                page.update(|state| {
                    state.effects.download_due |= state.effects.downloads == downloads && state.effects.saving == 0
                });
            }

            // A navigation that was only asked for may never start, as with a `mailto:` link.
            let started = |state: &mut State| {
                state.frames.all().all(|(_, frame)| frame.navigation != Navigation::Requested).then_some(())
            };
            if timeout(window.max(GLANCE), page.until(started)).await.is_err() {
                page.state().frames.forget_requested_navigations();
            }
            if page.is_navigating() || page.state().frames.main().commits != commits {
                page.until_loaded().await?;
                continue;
            }
            let idle = |state: &mut State| (!state.network.is_loading_since(self.first_request)).then_some(());
            let now = Instant::now();
            let deadline = if now < start + window { start + request_limit } else { horizon };
            if idle(&mut page.state()).is_some() || timeout_at(deadline, page.until(idle)).await.is_err() {
                break;
            }
            if now < start + window && !matches!(patience, Patience::Glance) {
                horizon = Instant::now() + window;
            }
        }
        let _ = timeout(window.max(GLANCE), self.popups_and_downloads()).await;
        Ok(())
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

//! Goes to a URL or through the history, and waits for a URL or a load state.

use std::{sync::Arc, time::Duration};

use serde::Deserialize;
use tokio::time::timeout;
use url::{Position, Url};

use crate::{
    Error, Network, Result, Tab, cdp, error::within, network_rules::NetworkRules, parts::effects::Effects,
    scripts::Bundle, workers::Workers,
};

/// How long a parsed document may take to load its images and other resources.
const LOAD_GRACE: Duration = Duration::from_secs(5);
/// How long a running script may delay a navigation. `STUCK_GRACE` applies if the page was already found stuck.
const LEAVE_GRACE: Duration = Duration::from_secs(5);
const STUCK_GRACE: Duration = Duration::from_secs(1);
/// How long what follows a failed navigation (an error page, a download) may take to show.
const FAILURE_GRACE: Duration = Duration::from_secs(3);
/// How long a download gets to finish, so that the same answer can name its file.
const DOWNLOAD_GRACE: Duration = Duration::from_millis(500);

/// The network is idle when nothing has been under way for this long, as in Playwright.
const IDLE_TIME: Duration = Duration::from_millis(500);

/// One of the browser's navigation buttons.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "the names say it")]
pub enum HistoryAction {
    Back,
    Forward,
    Reload,
}

/// Navigates a tab.
pub struct Navigator {
    pub(crate) tab: Arc<Tab>,
    pub(crate) rules: Arc<NetworkRules>,
    pub(crate) effects: Arc<Effects>,
    pub(crate) network: Arc<Network>,
    pub(crate) workers: Arc<Workers>,
}

impl Navigator {
    /// Opens `url`, and waits until its document is parsed and, briefly, loaded. A URL that downloads is a success.
    pub async fn navigate(&self, url: &str, limit: Duration) -> Result<()> {
        let doing = format!("navigating to \"{url}\", waiting until \"domcontentloaded\"");
        within(limit, &doing, self.go_to(url)).await?;
        let _ = timeout(LOAD_GRACE, self.tab.until_loaded()).await;
        Ok(())
    }

    pub(crate) async fn go_to(&self, url: &str) -> Result<()> {
        let whole = if url.starts_with("localhost:") { format!("http://{url}") } else { url.to_owned() };
        self.tab.context().check_address(&whole)?;
        self.free_main_thread(is_fragment_of(&whole, &self.tab.url())).await?;
        self.prepare_workers(self.tab.id(), &whole).await;
        let before = self.progress();
        let downloads = self.effects.downloads.lock().begun;
        let reply = self.tab.session().send(cdp::Navigate { url: whole }).await?;
        match reply.error_text.as_str() {
            "" if reply.loader_id.is_none() => self.until_arrived(before).await,
            "" => {
                self.preload_inspector(before.0).await?;
                self.tab
                    .frames
                    .until(|frames| (frames.main().commits > before.0 && frames.main().parsed).then_some(()))
                    .await
            }
            _ if reply.is_download => {
                let _ = timeout(FAILURE_GRACE, self.effects.downloads.until(|it| (it.begun > downloads).then_some(())))
                    .await;
                let _ =
                    timeout(DOWNLOAD_GRACE, self.effects.downloads.until(|it| (it.saving == 0).then_some(()))).await;
                Ok(())
            }
            reason => {
                if reason != "net::ERR_ABORTED" {
                    // The error page is still to come, and would cut the next navigation short.
                    let _ = timeout(FAILURE_GRACE, self.until_arrived(before)).await;
                }
                Err(Error::Navigation { reason: reason.to_owned(), url: url.to_owned() })
            }
        }
    }

    /// Sends the next document the script for its snapshot while it loads, which is time spent waiting anyway.
    async fn preload_inspector(&self, commits: u64) -> Result<()> {
        let has_world = self.tab.frames.until(|frames| {
            let main = frames.main();
            let has_world = main.isolated_world.is_some();
            (main.commits > commits && (has_world || main.parsed)).then_some(has_world && !self.rules.is_seeding())
        });
        if has_world.await? {
            let _ = self.tab.world_with(Bundle::Inspect, self.tab.id()).await;
        }
        Ok(())
    }

    /// Goes one entry back in the tab's history. With no entry there, nothing happens.
    pub async fn go_back(&self, limit: Duration) -> Result<()> {
        within(limit, "waiting for navigation until \"commit\"", async {
            self.stop_navigating();
            let history = self.tab.session().send(cdp::GetNavigationHistory {}).await?;
            let Some(entry) = history.entry(-1) else { return Ok(()) };
            let stays = self.tab.frames.lock().main().earlier_urls.contains(&entry.url);
            self.free_main_thread(stays || entry.url == self.tab.url()).await?;
            let before = self.tab.frames.lock().navigations;
            self.tab.session().send(cdp::NavigateToHistoryEntry { entry_id: entry.id }).await?;
            // The entry may belong to any frame, so only the start of the navigation is sure to show.
            self.tab.frames.until(|frames| (frames.navigations > before).then_some(())).await?;
            self.tab.frames.until(|frames| frames.all().all(|(_, frame)| !frame.is_navigating()).then_some(())).await
        })
        .await?;
        let ever_had_input = self.tab.document.lock().ever_had_input;
        self.tab.document.lock().had_input = ever_had_input;
        let _ = timeout(LOAD_GRACE, self.tab.until_loaded()).await;
        Ok(())
    }

    /// Loads the page again, past the cache, and waits for its load event.
    pub async fn reload(&self, limit: Duration) -> Result<()> {
        if self.tab.came_from_post() {
            return Err(Error::Refused("This page is the answer to a form, which a reload would send again.".into()));
        }
        within(limit, "reloading the page", async {
            let commits = self.progress().0;
            self.tab.session().send(cdp::Reload { ignore_cache: true }).await?;
            self.tab.frames.until(|frames| (frames.main().commits > commits).then_some(())).await?;
            self.tab.until_loaded().await
        })
        .await
    }

    /// Starts the navigation as the browser's button would, without waiting for it.
    pub async fn travel(&self, to: HistoryAction) -> Result<()> {
        let (step, name) = match to {
            HistoryAction::Back => (-1, "earlier"),
            HistoryAction::Forward => (1, "later"),
            HistoryAction::Reload => {
                self.tab.session().post(cdp::Reload { ignore_cache: false });
                return Ok(());
            }
        };
        let history = self.tab.session().send(cdp::GetNavigationHistory {}).await?;
        let entry = history.entry(step).ok_or_else(|| Error::Refused(format!("This tab has no {name} page.")))?;
        self.tab.session().post(cdp::NavigateToHistoryEntry { entry_id: entry.id });
        Ok(())
    }

    /// Waits until the main frame's URL `matches`. `pattern` is for the call log.
    pub async fn wait_for_url(&self, pattern: &str, matches: impl Fn(&str) -> bool, limit: Duration) -> Result<()> {
        within(
            limit,
            &format!("waiting for the URL {pattern}"),
            self.tab.frames.until(|frames| matches(&frames.main().url).then_some(())),
        )
        .await
    }

    /// Waits until the document is parsed. `loaded` waits for the load event instead, and `idle` for a quiet network too.
    pub async fn wait_for_load(&self, loaded: bool, idle: bool, limit: Duration) -> Result<()> {
        within(limit, "waiting for the page to load", async {
            loop {
                let reached = self.tab.frames.until(|frames| {
                    let main = frames.main();
                    let is_there = !main.is_navigating() && if loaded { main.loaded } else { main.parsed };
                    (is_there && (!idle || self.network.is_idle())).then_some(())
                });
                reached.await?;
                if !idle || self.network.stays_quiet_for(IDLE_TIME).await {
                    return Ok(());
                }
            }
        })
        .await
    }

    /// Notes where a frame is going, so that a worker there has the group's settings when the request comes.
    pub(crate) fn prepare_workers(&self, frame: &str, url: &str) -> impl Future<Output = ()> + use<> {
        if let Some(frame) = self.tab.frames.lock().get_mut(frame) {
            url.clone_into(&mut frame.destination);
        }
        self.workers.sync()
    }

    fn stop_navigating(&self) {
        if self.tab.is_navigating() {
            self.tab.session().post(cdp::StopLoading {});
        }
    }

    /// Terminates a script that would keep a same-process navigation from committing. If the navigation `stays` within
    /// the document, the script's work still matters, so this waits for it instead.
    async fn free_main_thread(&self, stays: bool) -> Result<()> {
        self.stop_navigating();
        if stays {
            let answer = self.tab.session().send(cdp::Evaluate::of("0")).await;
            return answer.err().filter(Error::is_fatal).map_or(Ok(()), Err);
        }
        let grace = if self.tab.document.lock().is_stuck { STUCK_GRACE } else { LEAVE_GRACE };
        match self.tab.check_responsive(grace, STUCK_GRACE).await {
            Err(error) if error.is_fatal() => return Err(error),
            Err(_) => {
                self.tab.session().post(cdp::TerminateExecution {});
                // If no script was running, the termination stays pending. This evaluation uses it up, or it would stop
                // the next page's first script.
                let _ = self.tab.check_responsive(STUCK_GRACE, STUCK_GRACE).await;
            }
            Ok(()) => {}
        }
        Ok(())
    }

    fn progress(&self) -> (u64, u64) {
        let frames = self.tab.frames.lock();
        (frames.main().commits, frames.main().moves)
    }

    async fn until_arrived(&self, before: (u64, u64)) -> Result<()> {
        self.tab
            .frames
            .until(|frames| {
                let main = frames.main();
                ((main.commits, main.moves) != before && main.parsed).then_some(())
            })
            .await
    }
}

/// Whether going to `url` only moves within the document at `current`.
fn is_fragment_of(url: &str, current: &str) -> bool {
    let (Ok(url), Ok(current)) = (Url::parse(url), Url::parse(current)) else { return false };
    url.fragment().is_some() && url[..Position::AfterQuery] == current[..Position::AfterQuery]
}

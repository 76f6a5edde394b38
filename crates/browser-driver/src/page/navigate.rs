//! Going to a URL, and back.

use std::time::Duration;

use serde_json::json;
use tokio::time::timeout;
use url::{Position, Url};

use super::Page;
use crate::{Error, Result, cdp::Fields, error::within, scripts::Bundle};

/// How long a parsed document gets for its images and the like.
const LOAD_GRACE: Duration = Duration::from_secs(5);
/// How long a script may keep the page from being left, and how long if it has been found stuck before.
const LEAVE_GRACE: Duration = Duration::from_secs(5);
const STUCK_GRACE: Duration = Duration::from_secs(1);
/// How long what follows a failed navigation (an error page, a download) may take to show.
const FAILURE_GRACE: Duration = Duration::from_secs(3);
/// How long a download gets to finish, so that the same answer can name its file.
const DOWNLOAD_GRACE: Duration = Duration::from_millis(500);

impl Page {
    /// Opens `url`, and waits until its document is parsed and, briefly, loaded. A URL that downloads is a success.
    pub async fn navigate(&self, url: &str, limit: Duration) -> Result<()> {
        let doing = format!("navigating to \"{url}\", waiting until \"domcontentloaded\"");
        within(limit, &doing, self.go_to(url)).await?;
        let _ = timeout(LOAD_GRACE, self.until_loaded()).await;
        Ok(())
    }

    pub(crate) async fn go_to(&self, url: &str) -> Result<()> {
        let whole = if url.starts_with("localhost:") { format!("http://{url}") } else { url.to_owned() };
        self.group().check_address(&whole)?;
        self.free_main_thread(is_fragment_of(&whole, &self.url())).await?;
        self.prepare_workers_for(self.id(), &whole).await;
        let before = self.progress();
        let downloads = self.state().effects.downloads;
        let reply = self.session().send("Page.navigate", json!({ "url": whole })).await?;
        match reply.text("errorText") {
            "" if reply["loaderId"].is_null() => self.until_arrived(before).await,
            "" => {
                self.preload_inspector(before.0).await?;
                self.until(|state| (state.frames.main().commits > before.0 && state.frames.main().parsed).then_some(()))
                    .await
            }
            _ if reply["isDownload"] == true => {
                let _ = timeout(FAILURE_GRACE, self.until(|state| (state.effects.downloads > downloads).then_some(())))
                    .await;
                let _ = timeout(DOWNLOAD_GRACE, self.until(|state| (state.effects.saving == 0).then_some(()))).await;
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
        let has_world = self.until(|state| {
            let main = state.frames.main();
            let has_world = main.isolated_world.is_some();
            (main.commits > commits && (has_world || main.parsed)).then_some(has_world && !state.storage.seeding)
        });
        if has_world.await? {
            let _ = self.world_with(Bundle::Inspect, self.id()).await;
        }
        Ok(())
    }

    /// Goes one entry back in the tab's history. With no entry there, nothing happens.
    pub async fn go_back(&self, limit: Duration) -> Result<()> {
        within(limit, "waiting for navigation until \"commit\"", async {
            self.stop_navigating();
            let history = self.session().send("Page.getNavigationHistory", json!({})).await?;
            let previous = (history.number("currentIndex") as usize).checked_sub(1);
            let Some(entry) = previous.and_then(|index| history.list("entries").get(index)) else { return Ok(()) };
            let stays = self.state().frames.main().earlier_urls.iter().any(|url| url == entry.text("url"));
            self.free_main_thread(stays || entry.text("url") == self.url()).await?;
            let before = self.state().effects.navigations;
            self.session().send("Page.navigateToHistoryEntry", json!({ "entryId": entry["id"] })).await?;
            // The entry may belong to any frame, so only the start of the navigation is sure to show.
            self.until(|state| (state.effects.navigations > before).then_some(())).await?;
            self.until(|state| state.frames.all().all(|(_, frame)| !frame.is_navigating()).then_some(())).await
        })
        .await?;
        self.update(|state| state.storage.had_input = state.storage.ever_had_input);
        let _ = timeout(LOAD_GRACE, self.until_loaded()).await;
        Ok(())
    }

    /// Loads the page again, past the cache, and waits for its load event.
    pub async fn reload(&self, limit: Duration) -> Result<()> {
        if self.state().storage.from_post {
            return Err(Error::Refused("This page is the answer to a form, which a reload would send again.".into()));
        }
        within(limit, "reloading the page", async {
            let commits = self.progress().0;
            self.session().send("Page.reload", json!({ "ignoreCache": true })).await?;
            self.until(|state| (state.frames.main().commits > commits).then_some(())).await?;
            self.until_loaded().await
        })
        .await
    }

    fn stop_navigating(&self) {
        if self.is_navigating() {
            self.session().post("Page.stopLoading", json!({}));
        }
    }

    /// Stops a script that would keep a navigation within the same process from ever committing. If the document
    /// `stays`, so does the work of its script, and that is waited for.
    async fn free_main_thread(&self, stays: bool) -> Result<()> {
        self.stop_navigating();
        if stays {
            let answer = self.session().send("Runtime.evaluate", json!({ "expression": "0" })).await;
            return answer.err().filter(Error::is_fatal).map_or(Ok(()), Err);
        }
        let grace = if self.state().is_stuck { STUCK_GRACE } else { LEAVE_GRACE };
        match self.check_responsive(grace, STUCK_GRACE).await {
            Err(error) if error.is_fatal() => return Err(error),
            Err(_) => {
                self.session().post("Runtime.terminateExecution", json!({}));
                // If no script was running, the termination stays pending. This evaluation uses it up, or it would stop
                // the next page's first script.
                let _ = self.check_responsive(STUCK_GRACE, STUCK_GRACE).await;
            }
            Ok(()) => {}
        }
        Ok(())
    }

    fn progress(&self) -> (u64, u64) {
        let state = self.state();
        (state.frames.main().commits, state.frames.main().moves)
    }

    async fn until_arrived(&self, before: (u64, u64)) -> Result<()> {
        self.until(|state| {
            let main = state.frames.main();
            ((main.commits, main.moves) != before && main.parsed).then_some(())
        })
        .await
    }

    /// Waits for the load event of the main frame's document, and of any that takes its place meanwhile.
    pub async fn until_loaded(&self) -> Result<()> {
        self.until(|state| (state.frames.main().loaded && !state.frames.main().is_navigating()).then_some(())).await
    }
}

/// Whether going to `url` only moves within the document at `current`.
fn is_fragment_of(url: &str, current: &str) -> bool {
    let (Ok(url), Ok(current)) = (Url::parse(url), Url::parse(current)) else { return false };
    url.fragment().is_some() && url[..Position::AfterQuery] == current[..Position::AfterQuery]
}

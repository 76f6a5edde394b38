//! Waits for a URL, a load state or an element, for callers that name the condition.

use std::time::Duration;

use serde_json::json;

use super::{
    Page,
    locate::{Attempts, Target},
};
use crate::{Result, error::within};

/// The network is idle when nothing has been under way for this long, as in Playwright.
const IDLE_TIME: Duration = Duration::from_millis(500);

impl Page {
    /// Waits until the main frame's URL `matches`. `pattern` is for the call log.
    pub async fn wait_for_url(&self, pattern: &str, matches: impl Fn(&str) -> bool, limit: Duration) -> Result<()> {
        within(
            limit,
            &format!("waiting for the URL {pattern}"),
            self.until(|state| matches(&state.frames.main().url).then_some(())),
        )
        .await
    }

    /// Waits until the document is parsed, or with `loaded` has loaded, and with `idle` the network has gone quiet.
    pub async fn wait_for_load(&self, loaded: bool, idle: bool, limit: Duration) -> Result<()> {
        within(limit, "waiting for the page to load", async {
            loop {
                let mark = self.until(|state| {
                    let main = state.frames.main();
                    let is_there = !main.is_navigating() && if loaded { main.loaded } else { main.parsed };
                    (is_there && (!idle || self.is_network_idle(state))).then_some(state.network.count)
                });
                let mark = mark.await?;
                let next_request = self.until(|state| (state.network.count != mark).then_some(()));
                if !idle || tokio::time::timeout(IDLE_TIME, next_request).await.is_err() {
                    return Ok(());
                }
            }
        })
        .await
    }

    /// Waits until the target is there and visible.
    pub async fn wait_until_visible(&self, target: &Target, limit: Duration) -> Result<()> {
        let attempts = Attempts::new(target);
        let visible = async {
            while self.when_ready(&attempts, "read", json!({ "what": "visible" })).await?.1["value"] != true {
                attempts.failed("element is not visible").await;
            }
            Ok(())
        };
        attempts.within(limit, visible).await
    }
}

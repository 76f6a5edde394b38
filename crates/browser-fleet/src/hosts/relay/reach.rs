//! From a session that wants the person's browser to that browser: which profile, and the wait for its extension.

use std::{
    fmt,
    hash::{Hash, Hasher},
    time::{Duration, Instant},
};

use browser_driver::Browser;

use super::{Pairing, Relay};
use crate::{
    Error,
    caller::Caller,
    config::{BrowserConfig, RelayChoice, deadline},
    error::Result,
    hosts::Source,
};

/// A service worker that was stopped is woken within 30 seconds.
const DEFAULT_WAIT_MS: u64 = 45_000;
const REPORT_INTERVAL: Duration = Duration::from_secs(2);
/// An extension that was hung up on calls again at once.
const REDIAL_LIMIT: Duration = Duration::from_secs(15);

/// One paired browser profile.
#[derive(Clone)]
pub(crate) struct RelayedProfile {
    pub name: String,
    relay: Relay,
}

impl Relay {
    /// The paired profile of that name, or the default one, connected or not.
    pub fn source(&self, wanted: Option<&str>) -> Option<Source> {
        let name = self.pairing().ok()?.1.profile(wanted)?.to_owned();
        Some(Source::Relay(RelayedProfile { name, relay: self.clone() }))
    }

    /// Waits until the chosen profile's extension is connected, and tells the caller so meanwhile.
    pub async fn reach(&self, choice: &RelayChoice, config: &BrowserConfig, caller: &Caller) -> Result<Source> {
        config.check_for_relay()?;
        let wanted = choice.profile.as_deref();
        let limit = deadline(config.cdp_timeout, DEFAULT_WAIT_MS);
        let start = Instant::now();
        loop {
            let changed = self.0.changed.notified();
            let pairing = self.listen()?;
            if let Some(name) = pairing.profile(wanted).filter(|name| self.0.state.lock().connected.contains_key(*name))
            {
                return Ok(Source::Relay(RelayedProfile { name: name.to_owned(), relay: self.clone() }));
            }
            let advice = self.advice(&pairing, wanted);
            let left = limit.saturating_sub(start.elapsed());
            if left.is_zero() {
                return Err(Error::Refused(format!(
                    "The forge-mcp extension did not connect within {}ms. {advice}",
                    limit.as_millis()
                )));
            }
            caller.progress.report(format!("Waiting for the forge-mcp extension. {advice}"));
            let pause = tokio::time::timeout(left.min(REPORT_INTERVAL), changed);
            let _ = caller.cancelled.run_until_cancelled(pause).await.ok_or(Error::Cancelled)?;
        }
    }

    fn advice(&self, pairing: &Pairing, wanted: Option<&str>) -> String {
        let advice = match (pairing.profile(wanted), wanted) {
            (Some(name), _) => {
                format!("The browser with the profile {name:?} is not running, or its extension is switched off.")
            }
            (None, Some(name)) if !pairing.profiles.is_empty() => {
                format!("No browser profile is paired as {name:?}. Paired: {}.", pairing.profiles.join(", "))
            }
            (None, _) => "No browser has paired yet: `forge-mcp extension install` shows the person how.".to_owned(),
        };
        match &self.0.state.lock().refusal {
            Some(why) => format!("{advice} An extension was turned away: {why}"),
            None => advice,
        }
    }
}

impl RelayedProfile {
    /// Takes the extension's connection for a host.
    pub async fn attach(&self) -> Result<Browser> {
        let shared = &self.relay.0;
        let line = tokio::time::timeout(REDIAL_LIMIT, async {
            loop {
                let changed = shared.changed.notified();
                if let Some(line) = shared.state.lock().connected.get_mut(&self.name).and_then(|it| it.line.take()) {
                    return line;
                }
                changed.await;
            }
        });
        let gone = |_| Error::Refused(format!("The extension of the browser profile {:?} has gone away.", self.name));
        Ok(Browser::through_relay(line.await.map_err(gone)?).await?)
    }
}

impl PartialEq for RelayedProfile {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for RelayedProfile {}

impl Hash for RelayedProfile {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

impl fmt::Debug for RelayedProfile {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.name.fmt(out)
    }
}

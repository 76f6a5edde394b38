//! Browsers from a Selenium Grid. WebDriver only creates, keeps and deletes one; it is driven over CDP like any other.

use std::{collections::BTreeMap, time::Duration};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use tokio::{sync::oneshot, task::spawn_blocking};
use url::Url;

use crate::{
    Browser, Endpoint, Error, LaunchOptions, Result,
    cdp::{Fields, http_json, is_loopback},
    launch::portable_switches,
};

/// A Grid ends a session that has had no WebDriver command for its timeout, which is 10 s at the least.
const KEEP_ALIVE: Duration = Duration::from_secs(4);
const COMMAND_LIMIT: Duration = Duration::from_secs(10);
/// A machine that vanishes closes no socket, so this many missed answers in a row mean that it has.
const MISSES: u32 = 3;
/// Longer than a Grid keeps a request in its queue by default.
const QUEUE_LIMIT: Duration = Duration::from_secs(360);
/// A hub goes on choosing a dead node until its next health check. It has no code for that, but names the route that failed.
const NODE_ROUTE: &str = "/se/grid/node/";
const RETRY_PAUSE: Duration = Duration::from_millis(500);

/// A WebDriver session: all that it takes to delete one, also from another process.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct GridSession {
    url: String,
    headers: BTreeMap<String, String>,
}

impl GridSession {
    /// Asks `hub` for a browser, and gives its session and its DevTools address.
    pub async fn create(
        hub: &Endpoint,
        capabilities: &Map<String, Value>,
        options: &LaunchOptions,
    ) -> Result<(Self, Endpoint)> {
        let request = json!({ "capabilities": { "alwaysMatch": with_switches(capabilities, options) } });
        let (asked, (deliver, created)) = (hub.clone(), oneshot::channel());
        spawn_blocking(move || {
            let mut outcome = Self::request(&asked, &request);
            while outcome.as_ref().is_err_and(|cause| cause.contains(NODE_ROUTE)) && !deliver.is_closed() {
                std::thread::sleep(RETRY_PAUSE);
                outcome = Self::request(&asked, &request);
            }
            // The Grid may find room after we have stopped waiting.
            if let Err(Ok((session, _))) = deliver.send(outcome) {
                session.send("DELETE", "");
            }
        });
        let created = tokio::time::timeout(hub.timeout, created).await.ok().and_then(Result::ok);
        let waited = || Err(format!("its nodes were full or down for {} s", hub.timeout.as_secs_f64()));
        created.unwrap_or_else(waited).map_err(|cause| Error::Grid { hub: hub.origin(), cause })
    }

    fn request(hub: &Endpoint, request: &Value) -> Result<(Self, Endpoint), String> {
        let sessions = format!("{}/session", hub.url.trim_end_matches('/'));
        let (status, answer) = http_json("POST", &sessions, &hub.headers, Some(request), QUEUE_LIMIT)
            .map_err(|error| error.to_string())?;
        let value = &answer["value"];
        if value.text("sessionId").is_empty() {
            let said = value.text("message").lines().next().unwrap_or("it does not answer as a Grid does");
            return Err(format!("{} (HTTP {status})", said.trim()));
        }
        let session = Self { url: format!("{sessions}/{}", value.text("sessionId")), headers: hub.headers.clone() };
        let Ok(mut socket) = Url::parse(value["capabilities"].text("se:cdp")) else {
            session.send("DELETE", "");
            return Err("its session has no se:cdp address. It takes Grid 4, and Chrome, Chromium or Edge".into());
        };
        // A node that calls itself localhost is on the hub's machine.
        if is_loopback(&socket) {
            let _ = socket.set_host(Url::parse(&hub.url).ok().as_ref().and_then(Url::host_str));
        }
        Ok((session, Endpoint { url: socket.into(), ..hub.clone() }))
    }

    /// Keeps the Grid from timing the session out for as long as `browser` is open, and lets go once the Grid has lost it.
    pub async fn keep_alive(self, browser: Browser) {
        let mut misses = 0;
        while tokio::time::timeout(KEEP_ALIVE, browser.closed()).await.is_err() {
            misses = match self.command("GET", "/timeouts").await {
                Some(200) => 0,
                Some(404) => MISSES,
                _ => misses + 1,
            };
            if misses >= MISSES {
                browser.close().await;
            }
        }
    }

    /// Ends the session. Tells whether the Grid answered, after which asking again is of no use.
    pub async fn delete(&self) -> bool {
        self.command("DELETE", "").await.is_some()
    }

    async fn command(&self, method: &'static str, path: &'static str) -> Option<u16> {
        let session = self.clone();
        spawn_blocking(move || session.send(method, path)).await.ok()?
    }

    fn send(&self, method: &str, path: &str) -> Option<u16> {
        Some(http_json(method, &format!("{}{path}", self.url), &self.headers, None, COMMAND_LIMIT).ok()?.0)
    }
}

/// The user's capabilities, with a browser name if they have none, and our switches ahead of theirs.
fn with_switches(capabilities: &Map<String, Value>, options: &LaunchOptions) -> Value {
    let mut all = Value::from(capabilities.clone());
    if all["browserName"].is_null() {
        all["browserName"] = "chrome".into();
    }
    let key =
        if all.text("browserName").to_lowercase().contains("edge") { "ms:edgeOptions" } else { "goog:chromeOptions" };
    let mut options = options.clone();
    options.args.extend(all[key].list("args").iter().filter_map(Value::as_str).map(str::to_owned));
    let mut vendor = all[key].as_object().cloned().unwrap_or_default();
    vendor.insert("args".into(), portable_switches(&options).into());
    all[key] = vendor.into();
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_users_capabilities_and_switches_stand_beside_ours() {
        let theirs =
            json!({ "browserName": "MicrosoftEdge", "ms:edgeOptions": { "binary": "/edge", "args": ["--lang=de"] } });
        let options = LaunchOptions { headless: true, sandbox: true, ignore_default_args: true, ..Default::default() };
        assert_eq!(
            with_switches(theirs.as_object().unwrap(), &options),
            json!({ "browserName": "MicrosoftEdge", "ms:edgeOptions": { "binary": "/edge", "args": ["--headless", "--lang=de"] } })
        );
        assert_eq!(with_switches(&Map::new(), &options)["browserName"], "chrome");
    }
}

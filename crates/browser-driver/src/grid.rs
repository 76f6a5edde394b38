//! Browsers from a Selenium Grid. WebDriver only creates, keeps and deletes one; it is driven over CDP like any other.

use std::{collections::BTreeMap, time::Duration};

use http::{Method, StatusCode};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use tokio::{sync::oneshot, time::timeout};
use url::Url;

use crate::{
    Browser, Endpoint, LaunchOptions, StartError, Trust,
    cdp::{Address, Dialer, Fields, fetch, quote},
    launch::portable_switches,
};

/// A Grid ends a session that has had no WebDriver command for its timeout, which is 10 s at the least.
const KEEP_ALIVE: Duration = Duration::from_secs(4);
const COMMAND_LIMIT: Duration = Duration::from_secs(10);
/// A machine that vanishes closes no socket, so the browser counts as lost after this many missed answers in a row.
const MAX_MISSED_ANSWERS: u32 = 3;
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
    #[serde(default)]
    trust: Trust,
}

impl GridSession {
    /// Asks `hub` for a browser, and gives its session and its DevTools address.
    pub async fn create(
        hub: &Endpoint,
        capabilities: &Map<String, Value>,
        options: &LaunchOptions,
    ) -> Result<(Self, Endpoint), StartError> {
        let request = json!({ "capabilities": { "alwaysMatch": with_switches(capabilities, options) } });
        let (deliver, created) = oneshot::channel();
        let asked = hub.clone();
        tokio::spawn(timeout(QUEUE_LIMIT.max(hub.timeout), async move {
            let dialer = Dialer::new(&asked.trust);
            let mut outcome = Self::request(&dialer, &asked, &request).await;
            while outcome.as_ref().is_err_and(|cause| cause.to_string().contains(NODE_ROUTE)) && !deliver.is_closed() {
                tokio::time::sleep(RETRY_PAUSE).await;
                outcome = Self::request(&dialer, &asked, &request).await;
            }
            // The Grid may find room after we have stopped waiting.
            if let Err(Ok((session, _))) = deliver.send(outcome) {
                session.delete().await;
            }
        }));
        timeout(hub.timeout, created).await.ok().and_then(Result::ok).unwrap_or_else(|| {
            let log = format!("  - the Selenium Grid at {} gave no browser: its nodes were full or down", hub.origin());
            Err(StartError::Timeout { limit: hub.timeout, log })
        })
    }

    async fn request(dialer: &Dialer, hub: &Endpoint, request: &Value) -> Result<(Self, Endpoint), StartError> {
        let sessions = hub.address()?.below("/session");
        let refused =
            |cause: &str| StartError::Connect(format!("Error connecting to Selenium at {}: {cause}", sessions.shown()));
        let unreached =
            |cause| StartError::Connect(format!("{cause}\nThe Selenium Grid at {} gave no browser.", hub.origin()));
        let (response, _) = fetch(dialer, Method::POST, &sessions, Some(request)).await.map_err(unreached)?;
        let answer: Value = serde_json::from_slice(response.body()).unwrap_or_default();
        let value = &answer["value"];
        if value.text("sessionId").is_empty() {
            let said = value["message"].as_str().map_or_else(|| quote(response.body()), str::to_owned);
            let first_line = said.lines().next().unwrap_or("it does not answer as a Grid does");
            return Err(refused(&format!(
                "{}\nThe Grid gave no browser (HTTP {}).",
                first_line.trim(),
                response.status().as_u16()
            )));
        }
        let own = sessions.below(&format!("/{}", value.text("sessionId")));
        let session = Self { url: own.url.into(), headers: own.headers, trust: hub.trust.clone() };
        let endpoint = Url::parse(value["capabilities"].text("se:cdp")).ok().and_then(|url| {
            let mut socket = Address::new(url, sessions.headers.clone());
            // A node that calls itself localhost is on the hub's machine.
            if socket.is_loopback() {
                socket.url.set_host(sessions.url.host_str()).ok()?;
            }
            Endpoint::at(socket.url.as_str(), socket.headers, &hub.trust, hub.timeout).ok()
        });
        let Some(endpoint) = endpoint else {
            session.delete().await;
            return Err(refused("its session has no se:cdp address. It takes Grid 4, and Chrome, Chromium or Edge"));
        };
        Ok((session, endpoint))
    }

    /// Keeps the Grid from timing the session out for as long as `browser` is open, and lets go once the Grid has lost it.
    pub async fn keep_alive(self, browser: Browser) {
        let dialer = Dialer::new(&self.trust);
        let mut misses = 0;
        while timeout(KEEP_ALIVE, browser.closed()).await.is_err() {
            misses = match self.command(&dialer, Method::GET, "/timeouts").await {
                Some(StatusCode::OK) => 0,
                Some(StatusCode::NOT_FOUND) => MAX_MISSED_ANSWERS,
                _ => misses + 1,
            };
            if misses >= MAX_MISSED_ANSWERS {
                browser.close().await;
            }
        }
    }

    /// Ends the session. Tells whether the Grid answered, after which asking again is of no use.
    pub async fn delete(&self) -> bool {
        self.command(&Dialer::new(&self.trust), Method::DELETE, "").await.is_some()
    }

    async fn command(&self, dialer: &Dialer, method: Method, path: &str) -> Option<StatusCode> {
        let address = Address::new(self.url.parse().ok()?, self.headers.clone()).below(path);
        let (response, _) = timeout(COMMAND_LIMIT, fetch(dialer, method, &address, None)).await.ok()?.ok()?;
        Some(response.status())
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

//! Reads the login of some origins from a person's own browser, and leaves that browser as it was.

use std::time::Duration;

use serde::Deserialize;
use url::{Host, Url};

use crate::{
    Cookie, Endpoint, Error, Item, OriginState, Result,
    cdp::{self, CdpSession, Connection},
    error::within,
    requests::is_cross_site,
    scripts::Bundle,
};

const READING_LIMIT: Duration = Duration::from_secs(30);

/// What was read in a person's browser. The extension sends the same as JSON.
#[derive(Default, Deserialize)]
pub struct LoginReading {
    /// These may be of any site.
    cookies: Vec<cdp::Cookie>,
    /// One tab of each origin that has one.
    pub tabs: Vec<TabLogin>,
}

/// What one tab holds, as `page/storage/login.js` gives it.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
#[expect(missing_docs, reason = "the names say it")]
pub struct TabLogin {
    #[serde(flatten)]
    pub stored: OriginState,
    #[serde(default)]
    pub session_storage: Vec<Item>,
    pub url: String,
    /// The origins that its page has loaded from.
    pub uses: Vec<String>,
    pub has_password_field: bool,
    /// A line for each thing that could not be read.
    pub skipped: Vec<String>,
}

impl LoginReading {
    /// The expression whose promise gives a [`TabLogin`]. It is for an isolated world.
    pub fn expression() -> String {
        format!("({}).readLogin()", Bundle::Storage.source())
    }

    /// Reads from the browser at a DevTools endpoint. It attaches to no tab of another origin.
    pub async fn from_endpoint(endpoint: &Endpoint, origins: &[Url]) -> Result<Self> {
        let (connection, _) = endpoint.connect().await?;
        let reading = within(READING_LIMIT, "reading the login", Self::read(&connection, origins)).await;
        // This also detaches from the tabs.
        connection.close();
        reading
    }

    async fn read(connection: &Connection, origins: &[Url]) -> Result<Self> {
        let root = connection.session("");
        let mut tabs = root.send(cdp::GetTargets {}).await?.target_infos;
        tabs.retain(|tab| tab.kind == "page");
        let is_on =
            |tab: &cdp::TargetInfo, origin: &Url| Url::parse(&tab.url).is_ok_and(|url| url.origin() == origin.origin());
        let mut reading = Self::default();
        let Some(first) = tabs.iter().find(|tab| origins.first().is_some_and(|origin| is_on(tab, origin))) else {
            return Ok(reading);
        };
        // Another profile of that browser has another login.
        let in_profile = tabs.iter().filter(|tab| tab.browser_context_id == first.browser_context_id);
        for tab in origins.iter().filter_map(|origin| in_profile.clone().find(|tab| is_on(tab, origin))) {
            let attached = root.send(cdp::AttachToTarget { target_id: tab.target_id.clone(), flatten: true }).await?;
            let session = connection.session(&attached.session_id);
            if reading.tabs.is_empty() {
                reading.cookies = session.send(cdp::GetAllCookies {}).await?.cookies;
            }
            reading.tabs.push(read_tab(&session).await?);
        }
        Ok(reading)
    }

    /// The cookies that pages on these origins would be sent.
    pub fn take_cookies_for(&mut self, origins: &[Url]) -> Vec<Cookie> {
        let readable = std::mem::take(&mut self.cookies).into_iter().filter(|cookie| !cookie.partition_key_opaque);
        let mut cookies = Vec::from_iter(readable.map(Cookie::from));
        cookies.retain(|cookie| {
            let is_under = |site: &String| origins.iter().any(|origin| is_same_site(site, origin));
            origins.iter().any(|origin| is_sent_to(cookie, origin))
                && cookie.partition_key.as_ref().is_none_or(is_under)
        });
        cookies
    }
}

async fn read_tab(session: &CdpSession) -> Result<TabLogin> {
    let frame_id = session.send(cdp::GetFrameTree {}).await?.frame_tree.frame.id;
    let world = session.send(cdp::CreateIsolatedWorld { frame_id, world_name: "forge-login".into() }).await?;
    let evaluation = cdp::Evaluate {
        context_id: Some(world.execution_context_id),
        return_by_value: true,
        await_promise: true,
        ..cdp::Evaluate::of(LoginReading::expression())
    };
    let value = session.send(evaluation).await?.result.value;
    serde_json::from_value(serde_json::json!(value)).map_err(|_| Error::Refused("The tab could not be read.".into()))
}

fn is_same_site(site: &str, origin: &Url) -> bool {
    Url::parse(site).is_ok_and(|url| url.scheme() == origin.scheme()) && !is_cross_site(site, origin.as_str())
}

/// A cookie knows no port, and its path may be any of the origin's.
fn is_sent_to(cookie: &Cookie, origin: &Url) -> bool {
    let host = origin.host_str().unwrap_or_default();
    let is_loopback = match origin.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        _ => host == "localhost" || host.ends_with(".localhost"),
    };
    let is_for_host = match cookie.domain.strip_prefix('.') {
        Some(parent) => host == parent || host.ends_with(&cookie.domain),
        None => host == cookie.domain,
    };
    is_for_host && (!cookie.secure || origin.scheme() == "https" || is_loopback)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_the_cookies_that_the_origins_would_be_sent_are_taken() {
        let partition = |site| json!({ "topLevelSite": site, "hasCrossSiteAncestor": false });
        let cookies = json!([
            { "name": "own", "domain": "app.shop.example", "path": "/admin", "httpOnly": true },
            { "name": "parent", "domain": ".shop.example", "secure": true },
            { "name": "partitioned", "domain": "app.shop.example", "partitionKey": partition("https://shop.example") },
            { "name": "under another site", "domain": "app.shop.example", "partitionKey": partition("https://news.example") },
            { "name": "parent's own", "domain": "shop.example" },
            { "name": "sibling", "domain": "mail.shop.example" },
            { "name": "child", "domain": ".eu.app.shop.example" },
            { "name": "look-alike", "domain": ".op.example" },
        ]);
        let taken = |origin: &str| {
            let mut reading: LoginReading = serde_json::from_value(json!({ "cookies": cookies, "tabs": [] })).unwrap();
            Vec::from_iter(reading.take_cookies_for(&[origin.parse().unwrap()]).into_iter().map(|cookie| cookie.name))
        };
        assert_eq!(taken("https://app.shop.example"), ["own", "parent", "partitioned"]);
        assert_eq!(taken("http://app.shop.example"), ["own"]);
    }
}

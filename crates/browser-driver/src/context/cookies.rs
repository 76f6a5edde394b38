//! The cookies of a group's context.

use std::{
    collections::HashSet,
    time::{Duration, Instant, UNIX_EPOCH},
};

use futures_util::future::join_all;

use super::GroupContext;
use crate::{Cookie, Result, cdp};

const COOKIES_FRESH: Duration = Duration::from_millis(250);

impl GroupContext {
    /// All cookies, session and partitioned ones too.
    pub async fn cookies(&self) -> Result<Vec<Cookie>> {
        let started = Instant::now();
        self.jar().contents().cookies_read = Some(started);
        let (mut cookies, purged) = self.read_cookies().await?;
        self.browser().note_delay(started.elapsed());
        cookies.extend(purged);
        self.jar().contents().replace_cookies(cookies.clone());
        Ok(cookies)
    }

    /// Brings the jar's cookies up to date. Every group on a profile checkpoints, and one reading serves them all.
    pub async fn refresh_cookies(&self) {
        let is_fresh = self.jar().contents().cookies_read.is_some_and(|at| at.elapsed() < COOKIES_FRESH);
        if !is_fresh {
            let _ = self.cookies().await;
        }
    }

    /// The cookies that the browser has, and those that it purged with the profile's last window.
    async fn read_cookies(&self) -> Result<(Vec<Cookie>, Vec<Cookie>)> {
        let was_purged = self.jar().contents().purged;
        let reply = self.browser().command(cdp::GetCookies { browser_context_id: self.context_param() }).await?;
        let held: Vec<Cookie> =
            reply.cookies.into_iter().filter(|it| !it.partition_key_opaque).map(Cookie::from).collect();
        let known = self.jar().contents();
        if !was_purged && !known.purged {
            return Ok((held, Vec::new()));
        }
        let present: HashSet<_> = held.iter().map(Cookie::identity).collect();
        let purged =
            known.cookies.iter().filter(|cookie| cookie.expires < 0.0 && !present.contains(&cookie.identity()));
        let purged = purged.cloned().collect();
        Ok((held, purged))
    }

    /// Reads the cookies before a window closes, because Chromium purges session cookies with a profile's last window.
    pub(crate) async fn save_session_cookies(&self) {
        if self.context_id().is_none() && self.browser().pid().is_some() {
            let _ = self.cookies().await;
        }
    }

    /// Puts purged session cookies back, once the profile has a window again.
    pub(crate) async fn restore_purged_cookies(&self) -> Result<()> {
        if self.jar().contents().purged {
            self.put_cookies(&self.read_cookies().await?.1).await?;
            self.jar().contents().purged = false;
        }
        Ok(())
    }

    /// Sets cookies, each in place of any with its name, domain and path.
    pub async fn add_cookies(&self, cookies: &[Cookie]) -> Result<()> {
        if cookies.is_empty() {
            return Ok(());
        }
        let cookies = cookies.iter().map(to_cdp).collect();
        self.browser().command(cdp::SetCookies { cookies, browser_context_id: self.context_param() }).await.map(drop)
    }

    /// Like [`add_cookies`](Self::add_cookies), but a cookie that the browser refuses does not fail the rest.
    /// Returns the names of the refused cookies.
    pub async fn put_cookies(&self, cookies: &[Cookie]) -> Result<Vec<String>> {
        if cookies.is_empty() {
            return Ok(Vec::new());
        }
        if self.add_cookies(cookies).await.is_err() {
            join_all(cookies.chunks(1).map(|one| self.add_cookies(one))).await;
        }
        // Some are dropped without an error, so the browser is asked what it has.
        let held: HashSet<_> = self.cookies().await?.into_iter().map(|cookie| (cookie.name, cookie.value)).collect();
        let now = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64();
        let is_missing = |cookie: &&Cookie| {
            !(0.0..=now).contains(&cookie.expires)
                && !held.contains(&(cookie.name.trim().to_owned(), cookie.value.trim().to_owned()))
        };
        Ok(cookies.iter().filter(is_missing).map(|cookie| cookie.name.clone()).collect())
    }

    /// Deletes every cookie.
    pub async fn clear_cookies(&self) -> Result<()> {
        // Read first, so that each is known to have been deleted.
        self.cookies().await?;
        self.jar().contents().replace_cookies(Vec::new());
        self.browser().command(cdp::ClearCookies { browser_context_id: self.context_param() }).await.map(drop)
    }

    /// Deletes the cookies for which `should_delete` holds.
    pub async fn delete_cookies(&self, should_delete: impl Fn(&Cookie) -> bool) -> Result<()> {
        let (deleted, kept): (Vec<_>, Vec<_>) = self.cookies().await?.into_iter().partition(should_delete);
        self.jar().contents().replace_cookies(kept);
        self.add_cookies(&deleted.into_iter().map(|cookie| Cookie { expires: 1.0, ..cookie }).collect::<Vec<_>>()).await
    }
}

impl From<cdp::Cookie> for Cookie {
    fn from(cookie: cdp::Cookie) -> Self {
        Self {
            name: cookie.name,
            value: cookie.value,
            url: None,
            domain: cookie.domain,
            path: cookie.path,
            expires: cookie.expires.unwrap_or(-1.0),
            http_only: cookie.http_only,
            secure: cookie.secure,
            same_site: cookie.same_site,
            partition_key: cookie.partition_key["topLevelSite"].as_str().map(str::to_owned),
            has_cross_site_ancestor: cookie.partition_key["hasCrossSiteAncestor"].as_bool(),
        }
    }
}

fn to_cdp(cookie: &Cookie) -> cdp::CookieParam {
    let unless_blank = |text: &str| Some(text.trim().to_owned()).filter(|text| !text.is_empty());
    cdp::CookieParam {
        name: cookie.name.trim().into(),
        value: cookie.value.trim().into(),
        url: cookie.url.as_deref().and_then(unless_blank),
        domain: unless_blank(&cookie.domain),
        path: unless_blank(&cookie.path),
        expires: Some(cookie.expires).filter(|expires| *expires >= 0.0),
        http_only: cookie.http_only,
        secure: cookie.secure,
        same_site: cookie.same_site.as_deref().and_then(unless_blank),
        partition_key: cookie.partition_key.clone().map(|top_level_site| cdp::PartitionKeyParam {
            top_level_site,
            has_cross_site_ancestor: cookie.has_cross_site_ancestor.unwrap_or(true),
        }),
    }
}

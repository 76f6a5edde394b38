//! What the tabs of one group share: settings, cookies, routes and the request log. It knows nothing of the tabs.

mod cookies;
pub(crate) mod intercept;
mod internal_pages;

use std::{
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU64, Ordering},
    },
};

use parking_lot::Mutex;
use tokio::sync::Notify;

pub(crate) use self::intercept::Challenges;
pub use self::intercept::{ErrorReason, Interceptor, PausedRequest, Verdict};
use crate::{
    BrowserLink, ContextOptions, Jar, RequestLog, Result,
    cdp::{self, CdpSession},
    requests::{Decision, Sender, Source, UrlFilter},
};

/// The settings and the storage of a group: in a browser context of its own, or on the shared profile.
pub struct GroupContext {
    browser: Arc<BrowserLink>,
    context_id: Option<String>,
    options: ContextOptions,
    jar: Jar,
    admits: Option<Box<UrlFilter>>,
    requests: Mutex<RequestLog>,
    pub(crate) interceptor: Mutex<Option<Interceptor>>,
    pub(crate) offline: AtomicBool,
    downloads_begun: AtomicU64,
    /// Wakes the group's tabs when the request log changes without an event of theirs.
    pub(crate) log_changed: Arc<Notify>,
}

impl GroupContext {
    /// `admits` tells which URLs the group's fence allows, if it has a fence.
    pub(crate) fn new(
        browser: Arc<BrowserLink>,
        context_id: Option<String>,
        options: ContextOptions,
        admits: Option<Box<UrlFilter>>,
    ) -> Self {
        Self {
            jar: if context_id.is_some() { Jar::default() } else { browser.jar().clone() },
            offline: AtomicBool::new(options.offline),
            browser,
            context_id,
            options,
            admits,
            requests: Mutex::default(),
            interceptor: Mutex::default(),
            downloads_begun: AtomicU64::new(0),
            log_changed: Arc::default(),
        }
    }

    /// The browser that the group is in.
    pub fn browser(&self) -> &BrowserLink {
        &self.browser
    }

    /// The settings that the group was opened with.
    pub fn options(&self) -> &ContextOptions {
        &self.options
    }

    /// The group's browser context, unless it is on the shared profile.
    pub fn context_id(&self) -> Option<&str> {
        self.context_id.as_deref()
    }

    /// What is known of the group's storage. It stays readable after the browser has died.
    pub fn jar(&self) -> &Jar {
        &self.jar
    }

    /// The log of the requests of the group's pages and workers.
    pub fn requests(&self) -> RequestLog {
        self.requests.lock().clone()
    }

    /// Makes the group use its owner's log, which outlasts the browser. Call this before the group loads anything.
    pub fn log_requests_in(&self, log: RequestLog) {
        *self.requests.lock() = log;
    }

    /// How many downloads the group's pages have begun.
    pub fn downloads_begun(&self) -> u64 {
        self.downloads_begun.load(Ordering::Relaxed)
    }

    pub(crate) fn count_download(&self) {
        self.downloads_begun.fetch_add(1, Ordering::Relaxed);
    }

    /// Logs what a route or the fence has done with the request of a `Fetch.requestPaused`.
    pub(crate) fn log_decision(&self, event: &cdp::RequestPaused, decision: Decision) {
        self.requests().entries().decide(&event.network_id, decision);
        self.log_changed.notify_waiters();
    }

    /// Refuses an address that, in a tab of this group, could end the browser.
    pub(crate) fn check_address(&self, address: &str) -> Result<()> {
        internal_pages::check(address, self.context_id().is_some())
    }

    /// The folder where the group's downloads are staged. On an attached browser's profile they go to its usual folder.
    pub(crate) fn staging_folder(&self) -> Option<&Path> {
        self.browser().staging_folder().filter(|_| self.browser().pid().is_some() || self.context_id().is_some())
    }

    /// The `browserContextId` parameter that limits a browser command to the group.
    pub(crate) fn context_param(&self) -> Option<String> {
        self.context_id().map(str::to_owned)
    }

    pub(crate) fn interceptor(&self) -> Option<Interceptor> {
        self.interceptor.lock().clone()
    }

    pub(crate) fn is_offline(&self) -> bool {
        self.offline.load(Ordering::Relaxed)
    }

    /// Describes to the request log where an event comes from.
    pub(crate) fn source<'a>(&'a self, sender: Sender, session: &'a CdpSession) -> Source<'a> {
        let is_isolated = self.context_id.is_some();
        Source { sender, session, is_isolated, admits: self.admits.as_deref(), notes_callers: false }
    }
}

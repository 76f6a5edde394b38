//! The tabs of one owner, with their settings: in a browser context of their own, or on the shared profile.

use std::sync::{Arc, Weak};

use futures_util::future::{BoxFuture, join_all};
use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::{
    Browser, ContextOptions, Download, Error, Interceptor, Jar, Page, RequestLog, Result, browser::BROWSER_TIMEOUT,
    cdp::Fields, error::within, ownership::Attached, requests::Decision,
};

/// A page that opens popups without end gets no more than this many tabs.
pub(crate) const MAX_TABS: usize = 100;

/// Hears what a group's pages do by themselves. Its methods must not block.
pub trait GroupObserver: Send + Sync {
    /// A tab has joined the group.
    fn page_opened(&self, page: &Page);

    /// A download has begun. The future saves it; the action that started it waits a moment for that.
    fn download_started(&self, download: Download) -> BoxFuture<'static, ()>;

    /// The relay is back in a tab that the browser had put it out of.
    fn page_reattached(&self, _page: &Page) {}

    /// The person is taking a tab away from the relay.
    fn page_taken_back(&self, _page: &Page) {}
}

/// A cheap handle to a set of tabs. No tab is in two groups.
#[derive(Clone)]
pub struct PageGroup(Arc<Group>);

pub(crate) struct Group {
    browser: Browser,
    context_id: Option<String>,
    options: ContextOptions,
    jar: Jar,
    requests: Mutex<RequestLog>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    pages: Vec<Page>,
    /// A tab that is ready for the next [`PageGroup::new_page`], and until then not listed.
    prepared: Option<Page>,
    /// The ids of tabs that were there before the group.
    borrowed: Vec<String>,
    observer: Option<Arc<dyn GroupObserver>>,
    interceptor: Option<Interceptor>,
    offline: bool,
    /// How many `Target.createTarget` calls are on their way.
    creating: usize,
    downloads_begun: u64,
    closed: bool,
}

impl PageGroup {
    /// A group with cookies and storage of its own, which end with it.
    pub async fn isolated(browser: &Browser, options: ContextOptions) -> Result<Self> {
        let mut params = json!({ "disposeOnDetach": true });
        if let Some(gate) = &options.gate {
            params["proxyServer"] = gate.proxy_rules().into();
            params["proxyBypassList"] = "<-loopback>".into();
        } else if let Some(proxy) = &options.proxy {
            params["proxyServer"] = proxy.server.as_str().into();
            params["proxyBypassList"] = proxy.bypass_list().into();
        }
        let context = browser.command("Target.createBrowserContext", params).await?;
        Self::open(browser, Some(context.text("browserContextId").to_owned()), Jar::default(), options).await
    }

    /// A group that shares the profile's cookies and storage with other groups.
    pub async fn on_profile(browser: &Browser, options: ContextOptions) -> Result<Self> {
        if options.gate.is_some() {
            return Err(Error::Refused("A fence needs a browser context of its own.".into()));
        }
        Self::open(browser, None, browser.jar().clone(), options).await
    }

    async fn open(browser: &Browser, context_id: Option<String>, jar: Jar, options: ContextOptions) -> Result<Self> {
        let state = Mutex::new(State { offline: options.offline, ..State::default() });
        let requests = Mutex::default();
        let group = Self(Arc::new(Group { browser: browser.clone(), context_id, options, jar, requests, state }));
        browser.add_group(&group);
        group.options().gate.iter().for_each(|gate| gate.serve(&group));
        let downloads = match group.staging_folder() {
            // A small file would be written before the browser hears that it is cancelled.
            folder if group.context_id().is_some() && (folder.is_none() || group.options().refuse_downloads) => {
                json!({ "behavior": "deny", "eventsEnabled": true })
            }
            Some(folder) => json!({ "behavior": "allowAndName", "downloadPath": folder, "eventsEnabled": true }),
            None => json!({ "behavior": "default", "eventsEnabled": true }),
        };
        browser.root().post("Browser.setDownloadBehavior", group.in_context(downloads));
        if !group.options().permissions.is_empty() {
            let permissions: Vec<String> =
                group.options().permissions.iter().flat_map(|name| permission_types(name)).collect();
            let granted =
                browser.command("Browser.grantPermissions", group.in_context(json!({ "permissions": permissions })));
            if let Err(error) = granted.await {
                group.close().await;
                return Err(error);
            }
        }
        Ok(group)
    }

    /// Sets who hears of new tabs and downloads.
    pub fn observe(&self, observer: Arc<dyn GroupObserver>) {
        self.0.state.lock().observer = Some(observer);
    }

    /// The browser that the group is in.
    pub fn browser(&self) -> &Browser {
        &self.0.browser
    }

    /// What is known of the group's storage. It stays readable after the browser has died.
    pub fn jar(&self) -> &Jar {
        &self.0.jar
    }

    /// The log of what its pages and workers send.
    pub fn requests(&self) -> RequestLog {
        self.0.requests.lock().clone()
    }

    /// Has a group that has loaded nothing yet use its owner's log, which outlasts the browser.
    pub fn log_requests_in(&self, log: RequestLog) {
        *self.0.requests.lock() = log;
    }

    /// How many downloads its pages have begun.
    pub fn downloads_begun(&self) -> u64 {
        self.0.state.lock().downloads_begun
    }

    pub(crate) fn count_download(&self) {
        self.0.state.lock().downloads_begun += 1;
    }

    /// Logs what a route or the fence has done with the request of a `Fetch.requestPaused`.
    pub(crate) fn log_decision(&self, event: &Value, decision: Decision) {
        self.requests().entries().decide(event.text("networkId"), decision);
        self.pages().iter().for_each(|page| page.update(|_| ()));
    }

    /// The group's browser context, unless it is on the shared profile.
    pub fn context_id(&self) -> Option<&str> {
        self.0.context_id.as_deref()
    }

    /// Refuses an address that, in a tab of this group, could end the browser.
    pub(crate) fn check_address(&self, address: &str) -> Result<()> {
        crate::internal_pages::check(address, self.context_id().is_some())
    }

    /// The tabs, oldest first. Those that crashed or lost their browser stay listed until they are closed.
    pub fn pages(&self) -> Vec<Page> {
        self.0.state.lock().pages.clone()
    }

    /// Opens a blank tab, in a window of its own: a tab behind another one stops drawing. The window does not
    /// take the focus from whatever a person is doing.
    pub async fn new_page(&self) -> Result<Page> {
        if self.0.state.lock().pages.len() >= MAX_TABS {
            return Err(Error::Refused(format!("A session has at most {MAX_TABS} tabs. Close one first.")));
        }
        if let Some(page) = self.take_prepared().await {
            return Ok(page);
        }
        let group = self.clone();
        // A task of its own, so that a caller who gives up leaves no tab without an owner.
        let opening =
            tokio::spawn(async move { group.adopt(group.create_window().await?, None).ok_or(Error::PageClosed) });
        let page = opening.await.map_err(|_| Error::Disconnected)??;
        within(BROWSER_TIMEOUT, "opening a tab", page.ready()).await?;
        self.restore_purged_cookies().await?;
        Ok(page)
    }

    /// Does the slow part of the next [`new_page`](Self::new_page) now.
    pub async fn prepare_page(&self) -> Result<()> {
        let page = Page::attach(self, self.create_window().await?, None);
        within(BROWSER_TIMEOUT, "opening a tab", page.ready()).await?;
        self.0.state.lock().prepared = Some(page);
        Ok(())
    }

    async fn take_prepared(&self) -> Option<Page> {
        let page = self.0.state.lock().prepared.take()?;
        if page.failure().is_some() {
            page.close().await;
            return None;
        }
        self.add_page(&page);
        if self.interceptor().is_some() || self.is_offline() != self.options().offline {
            page.apply_network_rules().await;
        }
        Some(page)
    }

    async fn create_window(&self) -> Result<Attached> {
        self.create_target(json!({ "newWindow": true, "background": self.options().has_windows })).await
    }

    /// A tab for the driver's own work, which neither the owner nor a person sees.
    pub(crate) async fn hidden_page(&self) -> Result<Page> {
        let tab = match self.create_target(json!({ "hidden": true, "background": true })).await {
            Err(Error::Protocol { .. }) if !self.browser().targets().is_relayed => {
                self.create_target(json!({ "newWindow": true, "background": true })).await?
            }
            created => created?,
        };
        Ok(Page::attach(self, tab, None))
    }

    async fn create_target(&self, mut params: Value) -> Result<Attached> {
        params["url"] = "about:blank".into();
        self.0.state.lock().creating += 1;
        let tab = async {
            let created = self.browser().command("Target.createTarget", self.in_context(params)).await?;
            self.browser().claim(created.text("targetId")).await
        }
        .await;
        self.0.state.lock().creating -= 1;
        if self.context_id().is_some() {
            for unowned in self.browser().take_unowned(self.context_id(), |_| true) {
                self.adopt(unowned, None);
            }
        }
        tab
    }

    /// Borrows the tabs of an attached browser that have no owner and whose id is `wanted`. They outlast the group.
    pub async fn borrow_tabs(&self, wanted: impl Fn(&str) -> bool) -> Vec<Page> {
        let pages: Vec<Page> = self
            .browser()
            .take_unowned(self.context_id(), wanted)
            .into_iter()
            .map(|tab| Page::attach(self, tab, None))
            .collect();
        self.0.state.lock().borrowed.extend(pages.iter().map(|page| page.id().to_owned()));
        pages.iter().for_each(|page| self.add_page(page));
        // A tab that is asleep or busy answers later.
        let _ = tokio::time::timeout(BROWSER_TIMEOUT / 6, join_all(pages.iter().map(Page::ready))).await;
        pages
    }

    /// Makes a tab the group's own, or closes it if there is no room.
    pub(crate) fn adopt(&self, tab: Attached, opener: Option<&Page>) -> Option<Page> {
        let state = self.0.state.lock();
        if state.closed || state.pages.len() >= MAX_TABS {
            // Resume first, or the opener stays blocked in `window.open`.
            tab.session.post("Runtime.runIfWaitingForDebugger", json!({}));
            self.browser().root().post("Target.closeTarget", json!({ "targetId": tab.info["targetId"] }));
            return None;
        }
        drop(state);
        let page = Page::attach(self, tab, opener);
        self.add_page(&page);
        Some(page)
    }

    fn add_page(&self, page: &Page) {
        self.0.state.lock().pages.push(page.clone());
        if let Some(observer) = self.observer() {
            observer.page_opened(page);
        }
    }

    /// Cuts the group's pages off from the network, or lets them back on.
    pub async fn set_offline(&self, offline: bool) {
        self.0.state.lock().offline = offline;
        self.apply_network_rules().await;
    }

    /// Sets what decides on each request of the group's pages.
    pub async fn set_interceptor(&self, interceptor: Option<Interceptor>) {
        self.0.state.lock().interceptor = interceptor;
        self.apply_network_rules().await;
    }

    async fn apply_network_rules(&self) {
        let pages = self.pages();
        tokio::join!(self.browser().sync_workers(), join_all(pages.iter().map(Page::apply_network_rules)));
    }

    /// Closes every tab that is not borrowed, and the group's own context with all that it stored.
    pub async fn close(&self) {
        let pages = {
            let mut state = self.0.state.lock();
            state.closed = true;
            state.observer = None;
            state.prepared = None;
            std::mem::take(&mut state.pages)
        };
        self.browser().downloads().cancel_those_of(self);
        if self.context_id().is_some() {
            let _ = self.browser().command("Target.disposeBrowserContext", self.in_context(json!({}))).await;
        } else {
            self.save_session_cookies().await;
            let borrowed = std::mem::take(&mut self.0.state.lock().borrowed);
            let (borrowed_pages, own): (Vec<_>, Vec<_>) =
                pages.iter().partition(|page| borrowed.iter().any(|id| id == page.id()));
            join_all(own.into_iter().map(Page::close)).await;
            for page in borrowed_pages {
                // Detaching undoes all that we set in the tab. Attached afresh, it can be borrowed again.
                let _ =
                    self.browser().command("Target.detachFromTarget", json!({ "sessionId": page.session().id })).await;
                let _ = self
                    .browser()
                    .command("Target.attachToTarget", json!({ "targetId": page.id(), "flatten": true }))
                    .await;
            }
        }
    }

    /// Where its downloads are staged. On an attached browser's own profile they go to that browser's usual folder.
    pub(crate) fn staging_folder(&self) -> Option<&std::path::Path> {
        self.browser().staging_folder().filter(|_| self.browser().pid().is_some() || self.context_id().is_some())
    }

    /// Adds the group's context to the parameters of a browser command.
    pub(crate) fn in_context(&self, mut params: Value) -> Value {
        if let Some(id) = self.context_id() {
            params["browserContextId"] = id.into();
        }
        params
    }

    /// The settings that the group was opened with.
    pub fn options(&self) -> &ContextOptions {
        &self.0.options
    }

    pub(crate) fn observer(&self) -> Option<Arc<dyn GroupObserver>> {
        self.0.state.lock().observer.clone()
    }

    pub(crate) fn interceptor(&self) -> Option<Interceptor> {
        self.0.state.lock().interceptor.clone()
    }

    pub(crate) fn is_offline(&self) -> bool {
        self.0.state.lock().offline
    }

    pub(crate) fn is_creating(&self) -> bool {
        self.0.state.lock().creating > 0
    }

    pub(crate) fn remove(&self, page: &Page) {
        self.0.state.lock().pages.retain(|other| other != page);
    }

    pub(crate) fn downgrade(&self) -> Weak<Group> {
        Arc::downgrade(&self.0)
    }

    pub(crate) fn upgrade(group: &Weak<Group>) -> Option<Self> {
        group.upgrade().map(Self)
    }
}

/// CDP's names for a web permission. Most are the same words in camel case.
fn permission_types(name: &str) -> Vec<String> {
    let renamed: &[&str] = match name {
        "camera" => &["videoCapture"],
        "microphone" => &["audioCapture"],
        "clipboard-read" => &["clipboardReadWrite"],
        "clipboard-write" => &["clipboardSanitizedWrite"],
        "accelerometer" | "ambient-light-sensor" | "gyroscope" | "magnetometer" => &["sensors"],
        "screen-wake-lock" => &["wakeLockScreen"],
        "local-network-access" => &["localNetworkAccess", "localNetwork", "loopbackNetwork"],
        _ => {
            let mut words = name.split('-');
            let first = words.next().unwrap_or_default().to_owned();
            let capitalized =
                words.flat_map(|word| word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)));
            return vec![first + &capitalized.collect::<String>()];
        }
    };
    renamed.iter().map(ToString::to_string).collect()
}

//! The tabs of one owner, with their settings: in a browser context of their own, or on the shared profile.

mod capture;
mod fetch;

use std::{
    collections::HashSet,
    ops::Deref,
    sync::{Arc, atomic::Ordering},
};

use futures_util::future::join_all;
use parking_lot::Mutex;

pub use self::{capture::CaptureDepth, fetch::FetchRequest};
use crate::{
    Browser, ContextOptions, Error, Gate, GroupContext, GroupObserver, Holder, Interceptor, Page, Result, cdp,
    error::within,
    link::BROWSER_TIMEOUT,
    ownership::{MAX_TABS, Owner},
    requests::UrlFilter,
    tab::Attached,
};

/// A cheap handle to a set of tabs. No tab is in two groups. It dereferences to its [`GroupContext`].
#[derive(Clone)]
pub struct PageGroup {
    browser: Browser,
    owner: Arc<Owner>,
    state: Arc<Mutex<State>>,
}

impl Deref for PageGroup {
    type Target = GroupContext;

    fn deref(&self) -> &GroupContext {
        &self.owner.list.context
    }
}

#[derive(Default)]
struct State {
    /// A tab that is ready for the next [`PageGroup::new_page`], and until then not listed.
    prepared: Option<Page>,
    /// The ids of tabs that were there before the group.
    borrowed: Vec<String>,
}

impl PageGroup {
    /// A group with cookies and storage of its own, which end with it. All of its connections go through `gate`, if given.
    pub async fn isolated(browser: &Browser, options: ContextOptions, gate: Option<Gate>) -> Result<Self> {
        let through_gate = gate.as_ref().map(|gate| (gate.proxy_rules(), "<-loopback>".to_owned()));
        let through_proxy = options.proxy.as_ref().map(|proxy| (proxy.server.clone(), proxy.bypass_list()));
        let (proxy_server, proxy_bypass_list) = through_gate.or(through_proxy).unzip();
        let context = browser
            .command(cdp::CreateBrowserContext { dispose_on_detach: true, proxy_server, proxy_bypass_list })
            .await?;
        Self::open(browser, Some(context.browser_context_id), options, gate).await
    }

    /// A group that shares the profile's cookies and storage with other groups.
    pub async fn on_profile(browser: &Browser, options: ContextOptions, gate: Option<Gate>) -> Result<Self> {
        if gate.is_some() {
            return Err(Error::Refused("A fence needs a browser context of its own.".into()));
        }
        Self::open(browser, None, options, gate).await
    }

    async fn open(
        browser: &Browser,
        context_id: Option<String>,
        options: ContextOptions,
        gate: Option<Gate>,
    ) -> Result<Self> {
        let fence = gate.as_ref().map(|gate| gate.fence().clone());
        let admits = fence.map(|fence| Box::new(move |url: &str| fence.admits(url)) as Box<UrlFilter>);
        let context = GroupContext::new(browser.targets.link.clone(), context_id, options, admits);
        let owner = browser.targets.add_owner(context, gate);
        let group = Self { browser: browser.clone(), owner, state: Arc::default() };
        let (behavior, download_path) = match group.staging_folder() {
            // A small file would be written before the browser hears that it is cancelled.
            folder if group.context_id().is_some() && (folder.is_none() || group.options().refuse_downloads) => {
                (cdp::DownloadBehavior::Deny, None)
            }
            Some(folder) => (cdp::DownloadBehavior::AllowAndName, Some(folder.to_string_lossy().into())),
            None => (cdp::DownloadBehavior::Default, None),
        };
        let browser_context_id = group.context_param();
        browser.root().post(cdp::SetDownloadBehavior {
            behavior,
            download_path,
            events_enabled: true,
            browser_context_id,
        });
        if !group.options().permissions.is_empty() {
            let permissions = group.options().permissions.iter().flat_map(|name| permission_types(name)).collect();
            let granted =
                browser.command(cdp::GrantPermissions { permissions, browser_context_id: group.context_param() });
            if let Err(error) = granted.await {
                group.close().await;
                return Err(error);
            }
        }
        Ok(group)
    }

    /// Sets the observer of new tabs and downloads.
    pub fn observe(&self, observer: Arc<dyn GroupObserver>) {
        *self.owner.list.observer.lock() = Some(observer);
    }

    /// The proxy that all of the group's connections go through, if the group is fenced.
    pub fn gate(&self) -> Option<&Gate> {
        self.owner.gate.as_ref()
    }

    /// Names the group's owner to the extension, before the group has tabs. It does nothing in any other browser.
    pub fn set_holder(&self, holder: Holder) {
        *self.owner.holder.lock() = self.browser.targets.is_relayed().then_some(holder);
    }

    /// In a relayed browser, the tabs that this group may borrow: those on offer, and those kept for its holder.
    pub fn offered_tabs(&self) -> Option<HashSet<String>> {
        self.owner.holder.lock().as_ref().map(|holder| self.browser.targets.offered_to(holder))
    }

    /// True if a shared worker serves a tab of the group. Chromium does not reliably intercept such a worker's requests.
    pub fn has_shared_worker(&self) -> bool {
        let origins = self.browser.targets.workers.shared_origins(&self.owner.list.context);
        self.pages().iter().any(|page| origins.iter().any(|origin| page.uses(origin)))
    }

    /// The tabs, oldest first. Those that crashed or lost their browser stay listed until they are closed.
    pub fn pages(&self) -> Vec<Page> {
        self.owner.list.pages()
    }

    /// Opens a blank tab, in a window of its own: a tab behind another one stops drawing. The window does not
    /// take the focus from whatever a person is doing.
    pub async fn new_page(&self) -> Result<Page> {
        if self.pages().len() >= MAX_TABS {
            return Err(Error::Refused(format!("A session has at most {MAX_TABS} tabs. Close one first.")));
        }
        if let Some(page) = self.take_prepared().await {
            return Ok(page);
        }
        let group = self.clone();
        // A task of its own, so that a caller who gives up leaves no tab without an owner.
        let opening = tokio::spawn(async move { group.adopt(&group.create_window().await?).ok_or(Error::PageClosed) });
        let page = opening.await.map_err(|_| Error::Disconnected)??;
        within(BROWSER_TIMEOUT, "opening a tab", page.ready()).await?;
        self.restore_purged_cookies().await?;
        Ok(page)
    }

    /// Does the slow part of the next [`new_page`](Self::new_page) now.
    pub async fn prepare_page(&self) -> Result<()> {
        let page = self.attach(&self.create_window().await?);
        within(BROWSER_TIMEOUT, "opening a tab", page.ready()).await?;
        self.state.lock().prepared = Some(page);
        Ok(())
    }

    async fn take_prepared(&self) -> Option<Page> {
        let page = self.state.lock().prepared.take()?;
        if page.failure().is_some() {
            page.close().await;
            return None;
        }
        self.owner.list.add(&page);
        if self.interceptor().is_some() || self.is_offline() != self.options().offline {
            page.rules.apply().await;
        }
        Some(page)
    }

    async fn create_window(&self) -> Result<Attached> {
        self.create_target(Opening::Window, self.options().has_windows).await
    }

    /// A tab for the driver's own work, which neither the owner nor a person sees.
    async fn hidden_page(&self) -> Result<Page> {
        let tab = match self.create_target(Opening::Hidden, true).await {
            Err(Error::Protocol { .. }) if !self.browser.targets.is_relayed() => {
                self.create_target(Opening::Window, true).await?
            }
            created => created?,
        };
        Ok(self.attach(&tab))
    }

    async fn create_target(&self, opening: Opening, background: bool) -> Result<Attached> {
        let create = cdp::CreateTarget {
            url: "about:blank".into(),
            new_window: (opening == Opening::Window).then_some(true),
            hidden: (opening == Opening::Hidden).then_some(true),
            background,
            browser_context_id: self.context_param(),
        };
        self.owner.creating.fetch_add(1, Ordering::Relaxed);
        let tab = async {
            let created = self.browser().command(create).await?;
            self.browser.targets.claim(&created.target_id).await
        }
        .await;
        self.owner.creating.fetch_sub(1, Ordering::Relaxed);
        if self.context_id().is_some() {
            for unowned in self.browser.targets.take_unowned(self.context_id(), |_| true) {
                self.adopt(&unowned);
            }
        }
        tab
    }

    /// Borrows the tabs of an attached browser that have no owner and whose id is `wanted`. They outlast the group.
    pub async fn borrow_tabs(&self, wanted: impl Fn(&str) -> bool) -> Vec<Page> {
        let pages: Vec<Page> = self
            .browser
            .targets
            .take_unowned(self.context_id(), wanted)
            .into_iter()
            .map(|tab| self.attach(&tab))
            .collect();
        self.state.lock().borrowed.extend(pages.iter().map(|page| page.id().to_owned()));
        pages.iter().for_each(|page| self.owner.list.add(page));
        // A tab that is asleep or busy answers later.
        let _ = tokio::time::timeout(BROWSER_TIMEOUT / 6, join_all(pages.iter().map(Page::ready))).await;
        pages
    }

    fn attach(&self, tab: &Attached) -> Page {
        self.browser.targets.attach(&self.owner, tab, None)
    }

    fn adopt(&self, tab: &Attached) -> Option<Page> {
        self.browser.targets.adopt(&self.owner, tab, None)
    }

    /// Cuts the group's pages off from the network, or lets them back on.
    pub async fn set_offline(&self, offline: bool) {
        self.offline.store(offline, Ordering::Relaxed);
        self.apply_network_rules().await;
    }

    /// Sets the interceptor that decides on each request of the group's pages.
    pub async fn set_interceptor(&self, interceptor: Option<Interceptor>) {
        *self.interceptor.lock() = interceptor;
        self.apply_network_rules().await;
    }

    async fn apply_network_rules(&self) {
        let pages = self.pages();
        tokio::join!(self.owner.list.workers.sync(), join_all(pages.iter().map(|page| page.rules.apply())));
    }

    /// Closes every tab that is not borrowed, and the group's own context with all that it stored.
    pub async fn close(&self) {
        self.owner.is_closed.store(true, Ordering::Relaxed);
        *self.owner.list.observer.lock() = None;
        self.state.lock().prepared = None;
        let pages = self.owner.list.take_all();
        self.browser.downloads.cancel_those_of(&self.owner.list.context);
        if let Some(browser_context_id) = self.context_param() {
            let _ = self.browser().command(cdp::DisposeBrowserContext { browser_context_id }).await;
        } else {
            self.save_session_cookies().await;
            let borrowed = std::mem::take(&mut self.state.lock().borrowed);
            let (borrowed_pages, own): (Vec<_>, Vec<_>) =
                pages.iter().partition(|page| borrowed.iter().any(|id| id == page.id()));
            join_all(own.into_iter().map(Page::close)).await;
            for page in borrowed_pages {
                // Detaching undoes all that we set in the tab. Attached afresh, it can be borrowed again.
                let _ =
                    self.browser().command(cdp::DetachFromTarget { session_id: page.session().id.to_string() }).await;
                let _ =
                    self.browser().command(cdp::AttachToTarget { target_id: page.id().into(), flatten: true }).await;
            }
        }
    }

    pub(crate) fn observer(&self) -> Option<Arc<dyn GroupObserver>> {
        self.owner.list.observer()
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

/// Where a new tab opens.
#[derive(PartialEq)]
enum Opening {
    Window,
    Hidden,
}

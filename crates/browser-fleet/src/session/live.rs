//! A session while it has a browser: its tabs, and which of them is current.

use std::sync::Arc;

use browser_driver::{Page, PageGroup, TabState};
use jiff::Timestamp;
use parking_lot::Mutex;

use super::{
    Session,
    checkpoint::Fingerprint,
    downloads::{Downloads, Observer},
    isolated::IsolatedContext,
};
use crate::{
    Error,
    answer::TabLog,
    caller::Caller,
    config::BrowserConfig,
    desks::Seat,
    error::Result,
    hosts::{Berth, Host, Lease},
    node::RunnerSlot,
    store::Tabs,
};

const MAX_TABS: usize = 100;

pub(crate) struct Live {
    /// The tabs that have the session's own login.
    pub group: PageGroup,
    pub(super) isolated: Mutex<Vec<IsolatedContext>>,
    pub host: Arc<Host>,
    /// The settings that it was opened with.
    pub config: BrowserConfig,
    pub downloads: Arc<Downloads>,
    pub runner: Arc<RunnerSlot>,
    /// Whoever called last. Work between calls follows their settings.
    pub caller: Arc<Mutex<Caller>>,
    /// Given up as soon as it closes, though calls that were cut short may still hold this struct.
    pub(super) holdings: Mutex<Option<(Lease, Seat)>>,
    /// Where the ref prefixes of new tabs start.
    pub(super) first_frame: u32,
    pub(super) tabs: Mutex<TabList>,
    /// Whether it is to start with a blank tab, and has had no tab yet.
    pub(super) owes_blank_tab: Mutex<bool>,
    /// The state that its file holds.
    pub(super) written: Mutex<Option<Fingerprint>>,
    /// The end of the last call whose garbage has been seen to.
    pub(super) collected_after: Mutex<Option<Timestamp>>,
}

#[derive(Default)]
pub(super) struct TabList {
    list: Vec<Tab>,
    current: usize,
}

/// A page, with what answers have said about it so far.
#[derive(Clone)]
pub(crate) struct Tab {
    pub page: Page,
    pub log: Arc<Mutex<TabLog>>,
    pub isolated_context: Option<String>,
}

impl Tab {
    pub(super) fn state(&self) -> TabState {
        TabState { isolated_context: self.isolated_context.clone(), ..self.page.tab_state() }
    }
}

impl TabList {
    /// Drops tabs that have closed and appends those that have opened. The current one's neighbour takes its place.
    fn follow(&mut self, live: &Live) -> &mut Self {
        let pages = live.pages();
        self.current -= self.list.iter().take(self.current).filter(|tab| !pages.contains(&tab.page)).count();
        self.list.retain(|tab| pages.contains(&tab.page));
        self.current = self.current.min(self.list.len().saturating_sub(1));
        for page in pages {
            if !self.list.iter().any(|tab| tab.page == page) {
                let isolated_context = live.context_of(&page).map(|context| context.name);
                self.list.push(Tab { page, log: Arc::default(), isolated_context });
            }
        }
        self
    }
}

impl Live {
    /// The tabs in order, and the index of the current one.
    pub fn tabs(&self) -> (Vec<Tab>, usize) {
        let mut tabs = self.tabs.lock();
        (tabs.follow(self).list.clone(), tabs.current)
    }

    pub fn current_tab(&self) -> Option<Tab> {
        let (tabs, current) = self.tabs();
        tabs.into_iter().nth(current)
    }

    /// Makes `page` the current tab.
    pub fn select(&self, page: &Page) -> Result<Tab> {
        let mut tabs = self.tabs.lock();
        let index = tabs.follow(self).list.iter().position(|tab| tab.page == *page);
        tabs.current = index.ok_or(Error::Browser(browser_driver::Error::PageClosed))?;
        Ok(tabs.list[tabs.current].clone())
    }

    /// Opens a blank tab and makes it current.
    pub async fn new_tab(&self) -> Result<Tab> {
        self.new_tab_in(&self.group).await
    }

    /// Opens the blank tab that it is to start with, if it still is.
    pub async fn open_first_tab(&self) -> Result<()> {
        if *self.owes_blank_tab.lock() {
            self.new_tab().await?;
        }
        Ok(())
    }

    pub(super) async fn new_tab_in(&self, group: &PageGroup) -> Result<Tab> {
        *self.owes_blank_tab.lock() = false;
        if self.pages().len() >= MAX_TABS {
            let refusal = format!("A session has at most {MAX_TABS} tabs. Close one first.");
            return Err(browser_driver::Error::Refused(refusal).into());
        }
        self.select(&Self::new_page(group, self.first_frame).await?)
    }

    pub(super) async fn new_page(group: &PageGroup, first_frame: u32) -> Result<Page> {
        let page = group.new_page().await?;
        if first_frame > 0 {
            page.number_frames_from(first_frame);
        }
        Ok(page)
    }

    /// In somebody else's profile, takes the unowned tabs with these ids, or with none all that no session waits for.
    pub async fn borrow_tabs(&self, ids: Vec<&str>) -> Vec<Page> {
        let Some(berth) = self.berth().filter(|_| self.is_guest()) else { return Vec::new() };
        let offered = self.group.offered_tabs();
        let wanted = |id: &str| match &offered {
            Some(offered) => offered.contains(id) && (ids.is_empty() || ids.contains(&id)),
            None if ids.is_empty() => !berth.is_reserved(id),
            None => ids.contains(&id),
        };
        let pages = self.group.borrow_tabs(wanted).await;
        pages.iter().filter(|_| self.first_frame > 0).for_each(|page| page.number_frames_from(self.first_frame));
        pages
    }

    /// Whether it works in somebody else's profile, whose login is not ours to keep.
    pub fn is_guest(&self) -> bool {
        self.host.is_attached() && self.is_on_profile()
    }

    /// Puts `new` where `old` stands in the order, and closes `old`.
    pub(super) async fn replace(&self, old: &Page, new: &Page) {
        {
            let mut tabs = self.tabs.lock();
            let list = &mut tabs.follow(self).list;
            let position = |page: &Page| list.iter().position(|tab| tab.page == *page);
            if let Some((old, new)) = position(old).zip(position(new)) {
                list.swap(old, new);
            }
        }
        old.close().await;
    }

    pub fn tab_states(&self) -> Tabs {
        let (tabs, current) = self.tabs();
        let next_frame = tabs.iter().map(|tab| tab.page.next_frame_number()).max().unwrap_or_default();
        let contexts = self.isolated_contexts().into_iter().map(|context| (context.name, context.group.jar().export()));
        Tabs { list: tabs.iter().map(Tab::state).collect(), current, next_frame, contexts: contexts.collect() }
    }

    /// What hears of the new tabs and the downloads of each of its groups.
    pub(super) fn observer(&self, session: &Session) -> Arc<Observer> {
        Arc::new(Observer {
            downloads: self.downloads.clone(),
            caller: self.caller.clone(),
            recorder: session.recorder.clone(),
        })
    }

    /// Closes the tabs of all its groups, and the contexts that are its own.
    pub(super) async fn close_groups(&self) {
        futures_util::future::join_all(self.groups().iter().map(PageGroup::close)).await;
    }

    /// Whether other sessions may share its cookies and storage.
    pub fn is_on_profile(&self) -> bool {
        self.group.context_id().is_none()
    }

    pub fn berth(&self) -> Option<Arc<Berth>> {
        self.holdings.lock().as_ref().map(|(lease, _)| lease.berth.clone())
    }

    /// Has its headless tabs give back their garbage, once for the call that ended at `last_call`.
    pub fn collect_garbage(&self, last_call: Timestamp) {
        if !self.group.options().has_windows && self.collected_after.lock().replace(last_call) != Some(last_call) {
            let pages = self.pages();
            // In turn, since tabs may share a heap.
            tokio::spawn(async move {
                for page in pages {
                    page.collect_garbage().await;
                }
            });
        }
    }

    /// Whether a dialog, a download or a recording is in progress.
    pub fn is_busy(&self) -> bool {
        self.downloads.in_progress()
            || self.runner_slots().iter().any(|slot| slot.is_recording())
            || self.pages().iter().any(|page| !page.modals().is_empty())
    }
}

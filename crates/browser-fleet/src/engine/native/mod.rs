//! The native engine: a session's tabs in a Chromium that we drive, which other sessions may share.

mod contexts;
mod downloads;
mod restoring;
mod seam;
mod starting;
mod tabs;

use std::sync::{
    Arc,
    atomic::{AtomicBool, AtomicU32, Ordering},
};

use browser_driver::{Page, PageGroup};
use jiff::Timestamp;
use parking_lot::Mutex;
use serde_json::json;

pub(crate) use self::downloads::Downloads;
use self::{contexts::Contexts, downloads::Observer, tabs::TabList};
pub(crate) use self::{
    contexts::{isolated_name, new_isolated_tab},
    tabs::Tab,
};
pub(super) use starting::start;

use super::Retained;
use crate::{
    Error,
    caller::Caller,
    config::BrowserConfig,
    error::Result,
    hosts::{Host, HostSlot, Lease},
    node::{Runner, RunnerSlot},
    store::{Kind, Tabs},
    view::FoldCount,
};

const MAX_TABS: usize = 100;

pub(crate) struct Native {
    pub host: Arc<Host>,
    /// The settings that it was opened with.
    pub config: BrowserConfig,
    pub downloads: Arc<Downloads>,
    kind: Kind,
    retained: Retained,
    contexts: Contexts,
    tabs: Mutex<TabList>,
    /// Whoever called last. Work between calls follows their settings.
    caller: Arc<Mutex<Caller>>,
    /// Given up as soon as it closes, though calls that were cut short may still hold this struct.
    lease: Mutex<Option<Lease>>,
    /// Where the ref prefixes of new tabs start.
    first_frame: AtomicU32,
    /// True if the engine is to start with a blank tab, and has had no tab yet.
    owes_blank_tab: AtomicBool,
    /// The tabs as they last were in a sound browser, with their revision then.
    last_tabs: Mutex<(u64, Tabs)>,
    /// Set while crashed tabs are being replaced, when the list is not what the session should come back with.
    is_reviving: AtomicBool,
    /// The end of the last call whose garbage has been collected.
    collected_after: Mutex<Option<Timestamp>>,
}

impl Native {
    /// The tabs in order, and the index of the current one.
    pub fn tabs(&self) -> (Vec<Tab>, usize) {
        self.tabs.lock().follow(&self.contexts).all()
    }

    pub fn current_tab(&self) -> Option<Tab> {
        let (tabs, current) = self.tabs();
        tabs.into_iter().nth(current)
    }

    /// The current tab, which is opened if there is none, once its `--init-page` modules have run.
    pub async fn ready_tab(&self) -> Result<Tab> {
        let tab = match self.current_tab() {
            Some(tab) => tab,
            None => self.new_tab().await?,
        };
        self.run_init_pages(&tab.page).await?;
        Ok(tab)
    }

    /// The pages of all contexts.
    pub fn pages(&self) -> Vec<Page> {
        self.contexts.pages()
    }

    pub fn fold_count(&self) -> FoldCount {
        self.retained.folds.clone()
    }

    pub fn has_shared_worker(&self) -> bool {
        self.contexts.groups().iter().any(PageGroup::has_shared_worker)
    }

    /// The group of the current tab, whose login the cookie and storage tools work on.
    pub fn current_group(&self) -> PageGroup {
        self.current_tab().map_or_else(|| self.own_group().clone(), |tab| self.group_of(&tab.page))
    }

    /// The group that a tab is in.
    pub fn group_of(&self, page: &Page) -> PageGroup {
        self.contexts.of(page).group
    }

    /// The tabs that have the session's own login.
    fn own_group(&self) -> &PageGroup {
        &self.contexts.own.group
    }

    /// Makes `page` the current tab.
    pub fn select(&self, page: &Page) -> Result<Tab> {
        self.tabs.lock().follow(&self.contexts).select(page).ok_or(Error::Browser(browser_driver::Error::PageClosed))
    }

    /// Opens a blank tab and makes it current.
    pub async fn new_tab(&self) -> Result<Tab> {
        self.new_tab_in(self.own_group()).await
    }

    /// Opens the blank tab that it is to start with, if it still is.
    pub async fn open_first_tab(&self) -> Result<()> {
        if self.owes_blank_tab.load(Ordering::Relaxed) {
            self.new_tab().await?;
        }
        Ok(())
    }

    async fn new_tab_in(&self, group: &PageGroup) -> Result<Tab> {
        self.owes_blank_tab.store(false, Ordering::Relaxed);
        if self.pages().len() >= MAX_TABS {
            let refusal = format!("A session has at most {MAX_TABS} tabs. Close one first.");
            return Err(browser_driver::Error::Refused(refusal).into());
        }
        let page = group.new_page().await?;
        self.number_frames(&page);
        self.select(&page)
    }

    fn number_frames(&self, page: &Page) {
        let first_frame = self.first_frame.load(Ordering::Relaxed);
        if first_frame > 0 {
            page.number_frames_from(first_frame);
        }
    }

    /// In somebody else's profile, takes the unowned tabs with these ids, or with none all that no session waits for.
    pub async fn borrow_tabs(&self, ids: Vec<&str>) -> Vec<Page> {
        let Some(slot) = self.host_slot().filter(|_| self.is_guest()) else { return Vec::new() };
        let offered = self.own_group().offered_tabs();
        let wanted = |id: &str| match &offered {
            Some(offered) => offered.contains(id) && (ids.is_empty() || ids.contains(&id)),
            None if ids.is_empty() => !slot.is_reserved(id),
            None => ids.contains(&id),
        };
        let pages = self.own_group().borrow_tabs(wanted).await;
        pages.iter().for_each(|page| self.number_frames(page));
        pages
    }

    /// Whether other sessions may share its cookies and storage.
    fn is_on_profile(&self) -> bool {
        self.own_group().context_id().is_none()
    }

    /// True if the engine works in somebody else's profile, whose login we must not store.
    fn is_guest(&self) -> bool {
        self.host.is_attached() && self.is_on_profile()
    }

    pub fn host_slot(&self) -> Option<Arc<HostSlot>> {
        self.lease.lock().as_ref().map(|lease| lease.slot.clone())
    }

    /// Has a group report its requests, its new tabs and its downloads.
    fn observe(&self, group: &PageGroup) {
        group.log_requests_in(self.retained.requests.clone());
        group.observe(Arc::new(Observer {
            downloads: self.downloads.clone(),
            caller: self.caller.clone(),
            recorder: self.retained.recorder.clone(),
            notes: self.retained.notes.clone(),
        }));
    }

    /// Puts the session's routes, and its caller's origin lists, in force.
    pub async fn apply_network_rules(&self) {
        let caller = self.caller.lock().clone();
        let routes = self.retained.routes.lock().clone();
        let groups = self.contexts.all().into_iter().map(|context| (context.name, context.group));
        routes.apply(&caller, groups.collect()).await;
    }

    /// The place of each context's runner.
    pub fn runner_slots(&self) -> Vec<Arc<RunnerSlot>> {
        self.contexts.all().into_iter().map(|context| context.runner).collect()
    }

    /// The runners that are working.
    pub fn runners(&self) -> Vec<Arc<Runner>> {
        self.runner_slots().iter().filter_map(|slot| slot.running()).collect()
    }

    /// The runner that sees `page`, started if need be.
    pub async fn runner(&self, page: &Page) -> Result<Arc<Runner>> {
        let caller = self.caller.lock().clone();
        self.contexts.of(page).runner.start(&self.config, &caller).await
    }

    /// Waits until the `--init-page` modules have run on a tab. One that is behind a dialog has to wait for later.
    pub async fn run_init_pages(&self, page: &Page) -> Result<()> {
        let is_done = || self.contexts.of(page).runner.running().is_some_and(|runner| runner.has_prepared(page));
        if self.config.init_page.is_empty() || is_done() {
            return Ok(());
        }
        let runner = self.runner(page).await?;
        let caller = self.caller.lock().clone();
        if let Some(outcome) = page.dialogs.unless_modal(runner.on_page(page, "prepare", json!({}), &caller)).await {
            outcome?;
            runner.note_prepared(page);
        }
        Ok(())
    }
}

//! Decides which group a newly attached tab belongs to. An owner is never guessed: without evidence the tab has none.

use std::{
    collections::{HashMap, HashSet},
    sync::{
        Arc, Weak,
        atomic::{AtomicBool, AtomicUsize, Ordering},
    },
};

use parking_lot::Mutex;
use serde::Serialize;
use serde_json::json;
use tokio::sync::Notify;

use crate::{
    BrowserLink, Error, Gate, GroupContext, Page, Result,
    cdp::{self, CdpSession},
    error::within,
    link::BROWSER_TIMEOUT,
    page::PageList,
    tab::Attached,
    workers::Workers,
};

/// A page that opens popups without end gets no more than this many tabs.
pub(crate) const MAX_TABS: usize = 100;

/// The owner of a group's tabs, as the extension knows and shows it.
#[derive(Clone, Serialize)]
pub struct Holder {
    /// Identifies the owner, also when it comes back over another connection.
    pub id: String,
    /// What the person sees on the tab group.
    pub title: String,
    /// The colour of that group, as Chrome names it. Without one the extension picks.
    pub color: Option<String>,
    /// True if the holder's tabs stay out of any tab group.
    pub ungrouped: bool,
    /// True if the holder's tabs are never brought to the front.
    pub background: bool,
}

/// A group, as far as the assignment of tabs is concerned.
pub(crate) struct Owner {
    pub list: Arc<PageList>,
    pub gate: Option<Gate>,
    /// Set only in a browser that is reached through the extension.
    pub holder: Mutex<Option<Holder>>,
    /// How many `Target.createTarget` calls of the group are pending.
    pub creating: AtomicUsize,
    pub is_closed: AtomicBool,
}

impl Owner {
    fn context_id(&self) -> Option<&str> {
        self.list.context.context_id()
    }

    fn is_creating(&self) -> bool {
        self.creating.load(Ordering::Relaxed) > 0
    }
}

/// All tabs and workers of one browser, and the groups that own them.
pub(crate) struct Targets {
    pub link: Arc<BrowserLink>,
    pub workers: Arc<Workers>,
    state: Mutex<State>,
    unowned_attached: Notify,
}

#[derive(Default)]
struct State {
    owners: Vec<Weak<Owner>>,
    /// Owned tabs, by target id.
    pages: HashMap<String, (Page, Arc<Owner>)>,
    /// Unowned tabs, oldest first: a person's, or one of ours whose `Target.createTarget` has not been answered yet.
    unowned: Vec<Attached>,
    /// The browser contexts that we made. Any other is the browser's own.
    contexts: HashSet<String>,
    /// True if the browser is reached through the extension, which knows whom each tab is kept for.
    is_relayed: bool,
}

impl Targets {
    pub fn new(link: Arc<BrowserLink>) -> Self {
        Self { link, workers: Arc::default(), state: Mutex::default(), unowned_attached: Notify::new() }
    }

    pub fn mark_relayed(&self) {
        self.state.lock().is_relayed = true;
    }

    pub fn is_relayed(&self) -> bool {
        self.state.lock().is_relayed
    }

    pub fn add_owner(&self, context: GroupContext, gate: Option<Gate>) -> Arc<Owner> {
        let list = Arc::new(PageList::new(Arc::new(context), self.workers.clone()));
        gate.iter().for_each(|gate| gate.serve(&list));
        let owner =
            Arc::new(Owner { list, gate, holder: Mutex::default(), creating: 0.into(), is_closed: false.into() });
        let mut owners = self.owners();
        owners.push(owner.clone());
        let mut state = self.state.lock();
        state.owners = owners.iter().map(Arc::downgrade).collect();
        state.contexts = owners.iter().filter_map(|owner| owner.context_id().map(str::to_owned)).collect();
        owner
    }

    pub fn owners(&self) -> Vec<Arc<Owner>> {
        self.state.lock().owners.iter().filter_map(Weak::upgrade).collect()
    }

    pub fn owner_of(&self, context: &Arc<GroupContext>) -> Option<Arc<Owner>> {
        self.owners().into_iter().find(|owner| Arc::ptr_eq(&owner.list.context, context))
    }

    pub fn owner_by_context_id(&self, id: &str) -> Option<Arc<Owner>> {
        self.owners().into_iter().find(|owner| owner.context_id() == Some(id))
    }

    pub fn find_page(&self, is_wanted: impl Fn(&Page) -> bool) -> Option<(Page, Arc<Owner>)> {
        self.state.lock().pages.values().find(|(page, _)| is_wanted(page)).cloned()
    }

    /// The ids of the unowned tabs that the extension offers to everyone, or keeps for `holder`.
    pub fn offered_to(&self, holder: &Holder) -> HashSet<String> {
        let is_offered = |tab: &&Attached| tab.info.held_by.as_deref().is_none_or(|id| id == holder.id);
        self.state.lock().unowned.iter().filter(is_offered).map(|tab| tab.id().to_owned()).collect()
    }

    /// Waits for the tab that `Target.createTarget` named. Its attach event can come before or after that reply.
    pub async fn claim(&self, target: &str) -> Result<Attached> {
        within(BROWSER_TIMEOUT, "opening a tab", async {
            loop {
                let attached = self.unowned_attached.notified();
                if let Some(other) = self.state.lock().unowned.extract_if(.., |other| other.id() == target).next() {
                    return Ok(other);
                }
                tokio::select! {
                    () = attached => {}
                    () = self.link.closed() => return Err(Error::Disconnected),
                }
            }
        })
        .await
    }

    /// Takes the unowned tabs whose id is `wanted`: in a browser context of ours, or with `None` in the browser's own.
    pub fn take_unowned(&self, context: Option<&str>, wanted: impl Fn(&str) -> bool) -> Vec<Attached> {
        // A tab that a group is creating cannot be told from a person's until `Target.createTarget` returns its id.
        // The extension marks such a tab as held.
        if !self.is_relayed() && self.owners().iter().any(|it| it.context_id() == context && it.is_creating()) {
            return Vec::new();
        }
        let State { unowned, contexts, .. } = &mut *self.state.lock();
        let in_context = |other: &Attached| contexts.get(&other.info.browser_context_id).map(String::as_str) == context;
        unowned.extract_if(.., |other| other.is_visible() && in_context(other) && wanted(other.id())).collect()
    }

    /// Makes a page of an attached tab and lets it run. The page is not in its group's list yet.
    pub fn attach(&self, owner: &Arc<Owner>, tab: &Attached, opener: Option<&Page>) -> Page {
        let page = Page::new(&owner.list, tab, opener);
        self.state.lock().pages.insert(page.id().to_owned(), (page.clone(), owner.clone()));
        self.workers.add_tab(&page.rules);
        if let Some(holder) = &*owner.holder.lock() {
            self.link.root().post(cdp::HoldTab { target_id: page.id().into(), holder: json!(holder) });
        }
        if self.link.is_closed() {
            self.disconnect();
        }
        page.start();
        page
    }

    /// Adds a tab to a group, or closes the tab if the group has no room.
    pub fn adopt(&self, owner: &Arc<Owner>, tab: &Attached, opener: Option<&Page>) -> Option<Page> {
        if owner.is_closed.load(Ordering::Relaxed) || owner.list.pages().len() >= MAX_TABS {
            // Resume first, or the opener stays blocked in `window.open`.
            tab.session.post(cdp::RunIfWaitingForDebugger {});
            self.link.root().post(cdp::CloseTarget { target_id: tab.id().into() });
            return None;
        }
        let page = self.attach(owner, tab, opener);
        owner.list.add(&page);
        Some(page)
    }

    /// Ends every page of a browser that is gone.
    pub fn disconnect(&self) {
        let state = std::mem::take(&mut *self.state.lock());
        self.workers.clear();
        state.pages.values().for_each(|(page, _)| page.end(Error::Disconnected));
    }

    pub fn on_detached(&self, session: &CdpSession) {
        self.workers.remove(session);
        let mut state = self.state.lock();
        state.unowned.retain(|other| other.session.id != session.id);
        let page = state.pages.extract_if(|_, (page, _)| page.session().id == session.id).next();
        let has_window =
            state.pages.values().any(|(page, _)| page.is_visible) || state.unowned.iter().any(Attached::is_visible);
        drop(state);
        if self.link.pid().is_some() && !has_window {
            self.link.jar().expect_purge();
        }
        if let Some((_, (page, _))) = page {
            page.end(Error::PageClosed);
        }
        session.forget(&Error::PageClosed);
    }

    pub fn on_attached(self: &Arc<Self>, tab: Attached) {
        let state = self.state.lock();
        if state.pages.contains_key(tab.id()) || state.unowned.iter().any(|other| other.id() == tab.id()) {
            // A second session on a known tab belongs to whoever asked for it.
            return;
        }
        let opener = state.pages.get(&tab.info.opener_id).cloned();
        let expecting: Vec<_> = state.pages.values().filter(|(page, _)| page.effects.awaits_popup()).cloned().collect();
        drop(state);
        match opener {
            _ if !tab.is_visible() => self.leave_unowned(tab),
            Some((opener, owner)) => drop(self.adopt(&owner, &tab, Some(&opener))),
            None if expecting.is_empty() => self.assign_by_context(tab),
            None => drop(tokio::spawn(self.clone().trace_opener(tab, expecting))),
        }
    }

    /// A link that is opened with a modifier key has no opener. But its page announced it, and it is in that page's window.
    async fn trace_opener(self: Arc<Self>, tab: Attached, expecting: Vec<(Page, Arc<Owner>)>) {
        let window_of = async |id: &str| {
            self.link.command(cdp::GetWindowForTarget { target_id: id.into() }).await.ok().map(|it| it.window_id)
        };
        let window = window_of(tab.id()).await;
        let mut neighbours = Vec::new();
        for (page, owner) in expecting {
            if window.is_some() && window_of(page.id()).await == window {
                neighbours.push((page, owner));
            }
        }
        match &neighbours[..] {
            [(opener, owner)] => drop(self.adopt(owner, &tab, Some(opener))),
            _ => self.assign_by_context(tab),
        }
    }

    fn assign_by_context(&self, tab: Attached) {
        match self.owner_by_context_id(&tab.info.browser_context_id).filter(|owner| !owner.is_creating()) {
            Some(owner) => drop(self.adopt(&owner, &tab, None)),
            None => self.leave_unowned(tab),
        }
    }

    fn leave_unowned(&self, tab: Attached) {
        tab.session.post(cdp::RunIfWaitingForDebugger {});
        self.state.lock().unowned.push(tab);
        self.unowned_attached.notify_waiters();
    }
}

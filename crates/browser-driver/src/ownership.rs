//! Decides which group a newly attached tab belongs to. An owner is never guessed: without evidence the tab has none.

use std::{
    collections::{HashMap, HashSet},
    sync::Weak,
};

use serde_json::{Value, json};

use crate::{
    Browser, Error, Holder, Page, PageGroup, Result,
    browser::BROWSER_TIMEOUT,
    cdp::{CdpSession, Fields},
    error::within,
    group::Group,
    workers::Worker,
};

#[derive(Default)]
pub(crate) struct Targets {
    groups: Vec<Weak<Group>>,
    /// Owned tabs, by target id.
    pub pages: HashMap<String, Page>,
    /// Unowned tabs, oldest first: a person's, or one of ours whose `Target.createTarget` has not been answered yet.
    unowned: Vec<Attached>,
    pub workers: Vec<Worker>,
    /// The contexts that we made. Any other is the browser's own.
    contexts: HashSet<String>,
    /// Whether the browser is reached through the extension, which knows whom each tab is kept for.
    pub is_relayed: bool,
    holders: Vec<(Weak<Group>, Holder)>,
}

impl Targets {
    pub fn unowned(&self) -> impl Iterator<Item = &Attached> {
        self.unowned.iter()
    }

    pub fn set_holder(&mut self, group: &PageGroup, holder: Holder) {
        self.holders.retain(|(group, _)| group.strong_count() > 0);
        self.holders.extend(self.is_relayed.then(|| (group.downgrade(), holder)));
    }

    pub fn holder_of(&self, group: &PageGroup) -> Option<Holder> {
        self.holders.iter().find(|(other, _)| other.ptr_eq(&group.downgrade())).map(|(_, holder)| holder.clone())
    }
}

/// A tab that has attached.
pub(crate) struct Attached {
    pub session: CdpSession,
    pub info: Value,
}

impl Attached {
    pub fn id(&self) -> &str {
        self.info.text("targetId")
    }

    pub fn is_visible(&self) -> bool {
        self.info.text("type") == "page"
    }
}

impl Browser {
    pub(crate) fn add_group(&self, group: &PageGroup) {
        let mut targets = self.targets();
        targets.groups.retain(|group| group.strong_count() > 0);
        targets.groups.push(group.downgrade());
        let groups = targets.groups.iter().filter_map(PageGroup::upgrade);
        targets.contexts = groups.filter_map(|group| group.context_id().map(str::to_owned)).collect();
    }

    /// Waits for the tab that `Target.createTarget` named. Its attach event can come before or after that reply.
    pub(crate) async fn claim(&self, target: &str) -> Result<Attached> {
        within(BROWSER_TIMEOUT, "opening a tab", async {
            loop {
                let attached = self.unowned_attached().notified();
                if let Some(other) = self.targets().unowned.extract_if(.., |other| other.id() == target).next() {
                    return Ok(other);
                }
                tokio::select! {
                    () = attached => {}
                    () = self.closed() => return Err(Error::Disconnected),
                }
            }
        })
        .await
    }

    /// Takes the unowned tabs of a context of ours, or of the browser's own, whose id is `wanted`.
    pub(crate) fn take_unowned(&self, context: Option<&str>, wanted: impl Fn(&str) -> bool) -> Vec<Attached> {
        let Targets { unowned, contexts, groups, is_relayed, .. } = &mut *self.targets();
        // A tab that a group is creating cannot be told from a person's until `Target.createTarget` returns its id.
        // The extension marks such a tab as held.
        let is_creating = |group: PageGroup| group.context_id() == context && group.is_creating();
        if !*is_relayed && groups.iter().filter_map(PageGroup::upgrade).any(is_creating) {
            return Vec::new();
        }
        let in_context =
            |other: &Attached| contexts.get(other.info.text("browserContextId")).map(String::as_str) == context;
        unowned.extract_if(.., |other| other.is_visible() && in_context(other) && wanted(other.id())).collect()
    }

    pub(crate) fn register(&self, page: &Page) {
        self.targets().pages.insert(page.id().to_owned(), page.clone());
        self.announce_holder(page);
        if self.is_closed() {
            self.targets().pages.clear();
            page.end(Error::Disconnected);
        }
    }

    pub(crate) fn on_detached(&self, session: &CdpSession) {
        let mut targets = self.targets();
        targets.unowned.retain(|other| other.session.id != session.id);
        targets.workers.extract_if(.., |worker| worker.session.id == session.id).for_each(|it| it.abandon_requests());
        let page = targets.pages.extract_if(|_, page| page.session().id == session.id).next();
        if self.pid().is_some()
            && !targets.pages.values().any(Page::is_visible)
            && !targets.unowned.iter().any(Attached::is_visible)
        {
            self.jar().expect_purge();
        }
        drop(targets);
        if let Some((_, page)) = page {
            page.end(Error::PageClosed);
        }
        session.forget(&Error::PageClosed);
    }

    pub(crate) fn on_attached(&self, tab: Attached) {
        let targets = self.targets();
        if targets.pages.contains_key(tab.id()) || targets.unowned.iter().any(|other| other.id() == tab.id()) {
            // A second session on a known tab belongs to whoever asked for it.
            return;
        }
        let mut groups = targets.groups.iter().filter_map(PageGroup::upgrade);
        let of_context = groups.find(|group| group.context_id() == Some(tab.info.text("browserContextId")));
        let opener = targets.pages.get(tab.info.text("openerId")).cloned();
        let expecting: Vec<Page> = targets.pages.values().filter(|page| page.awaits_popup()).cloned().collect();
        drop(targets);
        match opener {
            _ if tab.info.text("type").ends_with("_worker") => self.on_worker(tab, of_context.as_ref()),
            _ if !tab.is_visible() => self.leave_unowned(tab),
            Some(opener) => drop(opener.group().adopt(tab, Some(&opener))),
            None if expecting.is_empty() => self.place(tab, of_context),
            None => drop(tokio::spawn(self.clone().trace_opener(tab, expecting, of_context))),
        }
    }

    /// A link that is opened with a modifier key has no opener. But its page announced it, and it is in that page's window.
    async fn trace_opener(self, tab: Attached, expecting: Vec<Page>, of_context: Option<PageGroup>) {
        let window_of = async |id: &str| {
            self.command("Browser.getWindowForTarget", json!({ "targetId": id }))
                .await
                .ok()
                .map(|mut it| it["windowId"].take())
        };
        let window = window_of(tab.id()).await;
        let mut neighbours = Vec::new();
        for page in expecting {
            if window.is_some() && window_of(page.id()).await == window {
                neighbours.push(page);
            }
        }
        match &neighbours[..] {
            [opener] => drop(opener.group().adopt(tab, Some(opener))),
            _ => self.place(tab, of_context),
        }
    }

    fn place(&self, tab: Attached, of_context: Option<PageGroup>) {
        match of_context.filter(|group| !group.is_creating()) {
            Some(group) => drop(group.adopt(tab, None)),
            None => self.leave_unowned(tab),
        }
    }

    fn leave_unowned(&self, tab: Attached) {
        tab.session.post("Runtime.runIfWaitingForDebugger", json!({}));
        self.targets().unowned.push(tab);
        self.unowned_attached().notify_waiters();
    }
}

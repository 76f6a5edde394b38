//! A tab's web storage: mirrors it from events, and reads or changes it on request.

mod seed;

use std::{
    collections::{BTreeMap, HashSet},
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash},
    sync::Arc,
    time::Instant,
};

use parking_lot::Mutex;
use serde_json::json;

pub(crate) use self::seed::ORIGIN_LIMIT;
use crate::{
    Activity, Dialogs, Item, Navigator, Result, Tab, TabState,
    cdp::{self, Event},
    network_rules::NetworkRules,
    scripts::Bundle,
    storage::{Area, items_of, origin_of},
    tab::{BLANK, Document},
};

#[derive(Default)]
struct State {
    /// sessionStorage, by origin.
    session: BTreeMap<String, Area>,
    revision: u64,
    /// The origins whose databases the browser tells this tab about.
    watched: HashSet<String>,
    /// True if the tab's history still holds the empty pages through which storage was restored.
    has_seed_history: bool,
    /// Counts the removals from sessionStorage.
    removals: u64,
    /// The origins whose sessionStorage may have been cleared with no event.
    cleared: HashSet<String>,
}

/// Two hashes, of which at least one changes whenever a tab's [`TabState`] does.
#[derive(Clone, Copy)]
pub struct TabRevision {
    /// Covers the URL, the input flag and removals from sessionStorage.
    pub urgent: u64,
    /// Covers the title and all other changes to sessionStorage.
    pub rest: u64,
}

fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

/// The storage that is reached through one tab.
pub struct TabStorage {
    tab: Arc<Tab>,
    rules: Arc<NetworkRules>,
    dialogs: Arc<Dialogs>,
    navigation: Arc<Navigator>,
    activity: Arc<Activity>,
    is_popup: bool,
    state: Mutex<State>,
}

impl TabStorage {
    pub(crate) fn new(
        tab: Arc<Tab>,
        rules: Arc<NetworkRules>,
        dialogs: Arc<Dialogs>,
        navigation: Arc<Navigator>,
        activity: Arc<Activity>,
        is_popup: bool,
    ) -> Self {
        Self { is_popup, state: Mutex::default(), tab, rules, dialogs, navigation, activity }
    }

    /// What it would take to open this tab again. It is known even after a crash.
    pub(crate) fn tab_state(&self, had_opener: bool) -> TabState {
        let document = self.tab.document.lock();
        let state = self.state.lock();
        let areas = state.session.iter().filter(|(_, area)| !area.is_empty());
        TabState {
            id: self.tab.id().to_owned(),
            url: document.failed_url.clone().unwrap_or_else(|| self.tab.url()),
            from_post: document.from_post,
            title: document.title.clone(),
            had_input: document.had_input,
            had_opener,
            session_storage: areas.map(|(origin, area)| (origin.clone(), items_of(area))).collect(),
            isolated_context: None,
        }
    }

    /// A cheap way to notice that [`tab_state`](crate::Page::tab_state) has changed.
    pub fn tab_revision(&self) -> TabRevision {
        let Document { title, failed_url, from_post, had_input, .. } = &*self.tab.document.lock();
        let State { removals, revision, .. } = &*self.state.lock();
        let urgent = hash((self.tab.url(), failed_url, from_post, had_input, removals));
        TabRevision { urgent, rest: hash((revision, title)) }
    }

    /// Notes that a `Clear-Site-Data` header may have emptied the origin's sessionStorage, which sends no event.
    pub(crate) fn note_clearing(&self, origin: &str) {
        self.state.lock().cleared.insert(origin.to_owned());
    }

    /// Rereads sessionStorage that may have been cleared. An origin that the tab has left is assumed to be cleared.
    pub(crate) async fn read_cleared_session_storage(self: &Arc<Self>) {
        let cleared = std::mem::take(&mut self.state.lock().cleared);
        for origin in cleared {
            {
                let mut storage = self.state.lock();
                if storage.session.remove(&origin).is_none() {
                    continue;
                }
                storage.removals += 1;
            }
            if self.frame_on(&origin).is_some() && origin_of(&self.tab.url()).as_ref() == Some(&origin) {
                self.clone().learn_inherited_items(origin).await;
            }
        }
    }

    /// The localStorage or sessionStorage of the main frame, in the browser's order.
    pub async fn web_storage(&self, local: bool) -> Result<Vec<Item>> {
        let items = self.tab.call(Bundle::Support, self.tab.id(), "storageItems", json!({ "local": local })).await?;
        Ok(serde_json::from_value(items).unwrap_or_default())
    }

    /// Sets or removes an item of the main frame's localStorage or sessionStorage. With no name, all are removed.
    pub async fn change_web_storage(&self, local: bool, name: Option<&str>, value: Option<&str>) -> Result<()> {
        self.tab
            .call(
                Bundle::Support,
                self.tab.id(),
                "changeStorage",
                json!({ "local": local, "name": name, "value": value }),
            )
            .await
            .map(drop)
    }

    /// Takes the `Page.Frame` of a new document, and starts to watch its origin.
    pub(crate) fn on_commit(self: &Arc<Self>, frame: &cdp::Frame) {
        let is_main = frame.id == self.tab.id();
        if self.rules.is_seeding() {
            // To its owner a tab is still blank while it is being given its storage.
            if is_main {
                self.tab.frames.lock().main_mut().url = BLANK.to_owned();
            }
            return;
        }
        if is_main && std::mem::take(&mut self.state.lock().has_seed_history) {
            self.tab.session().post(cdp::ResetNavigationHistory {});
        }
        let Some(name) = origin_of(&frame.url) else { return };
        let is_new = self.state.lock().watched.insert(name.clone());
        if is_new {
            self.tab.session().post(cdp::TrackIndexedDb { origin: name.clone() });
            if is_main && self.is_popup {
                tokio::spawn(self.clone().learn_inherited_items(name.clone()));
            }
        }
        self.tab.context().jar().change(&name, |origin| {
            origin.visited |= is_main;
            origin.local_read &= !is_main;
            origin.database_changes += u64::from(is_new);
            false
        });
    }

    /// Reads the copy of its opener's sessionStorage that a popup may start with, which no event reports.
    async fn learn_inherited_items(self: Arc<Self>, origin: String) {
        let Ok(items) = self.web_storage(false).await else { return };
        let mut storage = self.state.lock();
        let area = storage.session.entry(origin).or_default();
        for item in items {
            area.entry(item.name.clone()).or_insert(item);
        }
        storage.revision += 1;
    }

    pub(crate) fn on_event(&self, event: &Event) {
        match event {
            Event::IndexedDbContentUpdated(event) | Event::IndexedDbListUpdated(event) => {
                let Some(origin) = origin_of(&event.origin) else { return };
                self.tab.context().jar().change(&origin, |origin| {
                    origin.database_changes += 1;
                    origin.uses_databases = true;
                    false
                });
            }
            Event::StorageItemAdded(event) | Event::StorageItemUpdated(event) => {
                let item = Item { name: event.key.clone(), value: event.new_value.clone(), escaped: None };
                self.mirror(&event.storage_id, false, |area| drop(area.insert(item.name.clone(), item)));
            }
            Event::StorageItemRemoved(event) => {
                self.mirror(&event.storage_id, true, |area| drop(area.remove(&event.key)))
            }
            Event::StorageItemsCleared(event) => self.mirror(&event.storage_id, true, Area::clear),
            _ => {}
        }
    }

    /// Applies a change of localStorage or sessionStorage to our copy of it.
    fn mirror(&self, id: &cdp::StorageId, is_removal: bool, apply: impl FnOnce(&mut Area)) {
        let jar = self.tab.context().jar();
        let Some(origin) = origin_of(&id.security_origin) else { return };
        if id.is_local_storage {
            jar.contents().removals += u64::from(is_removal);
            let is_on_profile = self.tab.context().context_id().is_none();
            jar.change(&origin, |origin| {
                apply(&mut origin.local);
                origin.has_unread_removal |= is_removal && is_on_profile && !origin.local_whole;
                origin.local_changes += 1;
                origin.local_changed = Some(Instant::now());
                true
            });
        } else {
            let mut storage = self.state.lock();
            apply(storage.session.entry(origin).or_default());
            storage.revision += 1;
            storage.removals += u64::from(is_removal);
        }
    }

    /// A frame that is on `origin` and can run a script now.
    pub(crate) fn frame_on(&self, origin: &str) -> Option<String> {
        if self.tab.failure().is_some() || self.dialogs.has_dialog() || self.tab.is_navigating() {
            return None;
        }
        let frames = self.tab.frames.lock();
        frames.ids().into_iter().find(|id| {
            frames.get(id).is_some_and(|frame| !frame.is_opaque && origin_of(&frame.url).as_deref() == Some(origin))
        })
    }
}

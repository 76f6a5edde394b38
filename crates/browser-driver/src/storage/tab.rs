//! A tab's part in storage: it reports changes, and it can load an empty page of an origin with no request to the site.

use std::{
    collections::{BTreeMap, HashSet},
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash},
};

use serde_json::{Value, json};

use super::state::{Area, Item, TabState, area_of, items_of, origin_of};
use crate::{
    Page, Result, Verdict,
    cdp::{CdpSession, Fields},
    intercept,
    scripts::Bundle,
};

const SEED_PATH: &str = "/.forge-mcp/seed";
/// The icon keeps the browser from asking the site for one.
const SEED_PAGE: &str = "<!doctype html><link rel=icon href=data:,>";

#[derive(Default)]
pub(crate) struct TabStorage {
    /// sessionStorage, by origin.
    session: BTreeMap<String, Area>,
    revision: u64,
    /// The origins whose databases the browser tells this tab about.
    watched: HashSet<String>,
    /// Whether every request is answered with an empty page.
    pub seeding: bool,
    /// Whether the tab's history still holds such pages.
    pub seeded: bool,
    pub from_post: bool,
    /// The URL that the tab shows an error page for.
    pub failed_url: Option<String>,
    /// Whether the document has had input.
    pub had_input: bool,
    /// Whether any document of the tab has. Going back to it brings its input back.
    pub ever_had_input: bool,
    /// Counts the removals from sessionStorage.
    removals: u64,
    /// The origins whose sessionStorage may have been cleared with no event.
    cleared: HashSet<String>,
}

/// Two numbers of which one differs whenever a tab's [`TabState`] does.
#[derive(Clone, Copy)]
pub struct TabRevision {
    /// Of its address, its input, and the removals from its sessionStorage.
    pub urgent: u64,
    /// Of everything else.
    pub rest: u64,
}

fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

impl Page {
    /// What it would take to open this tab again. It is known even after a crash.
    pub fn tab_state(&self) -> TabState {
        let title = self.last_title();
        let had_opener = self.opener().is_some();
        let state = self.state();
        let areas = state.storage.session.iter().filter(|(_, area)| !area.is_empty());
        TabState {
            id: self.id().to_owned(),
            url: state.storage.failed_url.clone().unwrap_or_else(|| state.frames.main().url.clone()),
            from_post: state.storage.from_post,
            title,
            had_input: state.storage.had_input,
            had_opener,
            session_storage: areas.map(|(origin, area)| (origin.clone(), items_of(area))).collect(),
            isolated_context: None,
        }
    }

    /// Tells when [`tab_state`](Self::tab_state) has changed, at less cost.
    pub fn tab_revision(&self) -> TabRevision {
        let title = self.last_title();
        let state = self.state();
        let TabStorage { failed_url, from_post, had_input, removals, revision, .. } = &state.storage;
        let urgent = hash((&state.frames.main().url, failed_url, from_post, had_input, removals));
        TabRevision { urgent, rest: hash((revision, title)) }
    }

    /// Takes note that the document is getting input, which would be lost if it were loaded again.
    pub fn note_input(&self) {
        let storage = &mut self.state().storage;
        storage.had_input = true;
        storage.ever_had_input = true;
    }

    /// Takes note of a response with `Clear-Site-Data`, which empties an origin's storage with no event.
    pub(crate) fn note_clearing(&self, url: &str) {
        let Some(name) = origin_of(url) else { return };
        self.group().jar().assume_cleared(&name);
        for page in self.group().pages() {
            page.state().storage.cleared.insert(name.clone());
        }
    }

    /// Reads the sessionStorage that may have been cleared. That of an origin which the tab has left is taken to be.
    pub(super) async fn read_cleared_session_storage(&self) {
        let cleared = std::mem::take(&mut self.state().storage.cleared);
        for origin in cleared {
            {
                let storage = &mut self.state().storage;
                if storage.session.remove(&origin).is_none() {
                    continue;
                }
                storage.removals += 1;
            }
            if self.frame_on(&origin).is_some() && origin_of(&self.url()).as_ref() == Some(&origin) {
                self.clone().learn_inherited_items(origin).await;
            }
        }
    }

    /// The localStorage or sessionStorage of the main frame, in the browser's order.
    pub async fn web_storage(&self, local: bool) -> Result<Vec<Item>> {
        let items = self.call(Bundle::Support, self.id(), "storageItems", json!({ "local": local })).await?;
        Ok(serde_json::from_value(items).unwrap_or_default())
    }

    /// Sets or removes an item of the main frame's localStorage or sessionStorage. With no name, all are removed.
    pub async fn change_web_storage(&self, local: bool, name: Option<&str>, value: Option<&str>) -> Result<()> {
        self.call(Bundle::Support, self.id(), "changeStorage", json!({ "local": local, "name": name, "value": value }))
            .await
            .map(drop)
    }

    /// Takes note of a document on the origin of `url`.
    pub(crate) fn note_origin(&self, url: &str, is_main: bool) {
        let Some(name) = origin_of(url) else { return };
        let is_new = self.state().storage.watched.insert(name.clone());
        if is_new {
            self.session().post("Storage.trackIndexedDBForOrigin", json!({ "origin": name }));
            if is_main && self.is_popup() {
                tokio::spawn(self.clone().learn_inherited_items(name.clone()));
            }
        }
        self.group().jar().change(&name, |origin| {
            origin.visited |= is_main;
            origin.local_read &= !is_main;
            origin.database_changes += u64::from(is_new);
            false
        });
    }

    /// A popup may start with a copy of its opener's sessionStorage, which no event tells of.
    async fn learn_inherited_items(self, origin: String) {
        let Ok(items) = self.web_storage(false).await else { return };
        let storage = &mut self.state().storage;
        let area = storage.session.entry(origin).or_default();
        for item in items {
            area.entry(item.name.clone()).or_insert(item);
        }
        storage.revision += 1;
    }

    pub(crate) fn on_storage_event(&self, method: &str, event: &Value) {
        let jar = self.group().jar();
        if matches!(method, "Storage.indexedDBContentUpdated" | "Storage.indexedDBListUpdated") {
            if let Some(origin) = origin_of(event.text("origin")) {
                jar.change(&origin, |origin| {
                    origin.database_changes += 1;
                    origin.uses_databases = true;
                    false
                });
            }
            return;
        }
        let id = &event["storageId"];
        let Some(origin) = origin_of(id.text("securityOrigin")) else { return };
        let apply = |area: &mut Area| match method {
            "DOMStorage.domStorageItemsCleared" => area.clear(),
            "DOMStorage.domStorageItemRemoved" => drop(area.remove(event.text("key"))),
            "DOMStorage.domStorageItemAdded" | "DOMStorage.domStorageItemUpdated" => {
                let item = Item {
                    name: event.text("key").to_owned(),
                    value: event.text("newValue").to_owned(),
                    escaped: None,
                };
                area.insert(item.name.clone(), item);
            }
            _ => {}
        };
        let is_removal = matches!(method, "DOMStorage.domStorageItemsCleared" | "DOMStorage.domStorageItemRemoved");
        if id["isLocalStorage"] == true {
            jar.contents().removals += u64::from(is_removal);
            let is_on_profile = self.group().context_id().is_none();
            jar.change(&origin, |origin| {
                apply(&mut origin.local);
                origin.has_unread_removal |= is_removal && is_on_profile && !origin.local_whole;
                origin.local_changes += 1;
                origin.local_changed = Some(std::time::Instant::now());
                true
            });
        } else {
            let storage = &mut self.state().storage;
            apply(storage.session.entry(origin).or_default());
            storage.revision += 1;
            storage.removals += u64::from(is_removal);
        }
    }

    /// A frame that is on `origin` and can run a script now.
    pub(super) fn frame_on(&self, origin: &str) -> Option<String> {
        if self.failure().is_some() || self.modals().iter().any(crate::Modal::blocks_scripts) || self.is_navigating() {
            return None;
        }
        let state = self.state();
        state.frames.ids().into_iter().find(|id| {
            state
                .frames
                .get(id)
                .is_some_and(|frame| !frame.is_opaque && origin_of(&frame.url).as_deref() == Some(origin))
        })
    }

    /// Starts or stops answering every request with an empty page.
    pub(super) async fn set_seeding(&self, seeding: bool) {
        self.update(|state| {
            state.storage.seeding = seeding;
            state.storage.seeded = true;
        });
        self.session().post("Network.setBypassServiceWorker", json!({ "bypass": seeding }));
        self.apply_network_rules().await;
    }

    /// Shows an empty page of `origin`.
    pub(super) async fn show_seed_page(&self, origin: &str) -> Result<()> {
        self.go_to(&format!("{origin}{SEED_PATH}")).await
    }

    pub(super) fn mirror_session_storage(&self, origin: &str, items: Vec<Item>) {
        self.state().storage.session.insert(origin.to_owned(), area_of(items));
    }

    pub(crate) fn serve_seed(&self, session: &CdpSession, event: &Value) {
        intercept::carry_out(
            session,
            event,
            Verdict::Answer {
                status: 200,
                headers: [("content-type".into(), "text/html".into())].into(),
                body: SEED_PAGE.as_bytes().into(),
            },
        );
    }
}

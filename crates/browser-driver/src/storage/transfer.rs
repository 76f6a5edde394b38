//! Brings a group's jar up to date, and puts stored state into a browser.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::{Duration, Instant},
};

use futures_util::future::try_join;
use serde_json::{Value, json};

use super::{
    jar::Origin,
    state::{Item, OriginState, StorageState, area_of, origin_of},
};
use crate::{Error, Page, PageGroup, Result, cdp::Fields, error::within, scripts::Bundle};

/// The deadline for reading or writing one origin.
const ORIGIN_LIMIT: Duration = Duration::from_secs(30);
/// A live page that takes longer to answer at all is passed over, or for an exact capture read through a hidden tab.
const PATIENCE: Duration = Duration::from_secs(5);
const EXACT_PATIENCE: Duration = Duration::from_millis(500);
/// Databases of this size that keep changing must not keep their page busy. They are not read again for as long as the
/// last reading took.
const LARGE_DATABASE_BYTES: f64 = 1024.0 * 1024.0;
const LONGEST_REST: Duration = Duration::from_secs(10);
/// Larger databases are caches, not logins, and would not fit through the pipe.
const MAX_DATABASE_BYTES: f64 = 32.0 * 1024.0 * 1024.0;

/// How much a capture reads.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Capture {
    /// Cookies, and localStorage where a frame is on the origin. For a profile, whose databases are safe on disk.
    Light,
    /// Also the databases that have changed.
    Changes,
    /// Also all of each origin that a tab has been on, in case it wrote just now, or as it was left.
    Exact,
}

/// What a capture has to read of one origin, and how things stood when it began.
struct Due {
    local: bool,
    databases: bool,
    /// Whether the copy mirrored from events is not enough, so that a hidden tab is used if no frame is on the origin.
    even_if_left: bool,
    uses_databases: bool,
    may_hold_something: bool,
    has_unread_removal: bool,
    local_changes: u64,
    database_changes: u64,
}

impl Due {
    fn of(origin: &Origin, depth: Capture, on_profile: bool) -> Self {
        // An event about the last write may still be on its way.
        let distrusts_events = depth == Capture::Exact && origin.visited;
        let even_if_left = distrusts_events
            || origin.has_unread_removal
            || on_profile && !origin.local_whole && origin.local_changes > 0;
        let is_resting = depth != Capture::Exact
            && !origin.has_unread_removal
            && origin.rests_until.is_some_and(|end| end > Instant::now());
        Self {
            local: even_if_left || !origin.local_read,
            databases: distrusts_events
                || depth != Capture::Light && !is_resting && origin.databases_read_at != Some(origin.database_changes),
            even_if_left,
            uses_databases: origin.uses_databases || !origin.databases.is_empty(),
            may_hold_something: origin.may_hold_something(),
            has_unread_removal: origin.has_unread_removal,
            local_changes: origin.local_changes,
            database_changes: origin.database_changes,
        }
    }

    /// Keeps the parts of a reading that no later event has outdated. Tells whether that made a difference.
    fn record(&self, origin: &mut Origin, mut read: Value, is_live: bool) -> bool {
        let mut changed = false;
        if let Ok(items) = serde_json::from_value::<Vec<Item>>(read["localStorage"].take())
            && origin.local_changes == self.local_changes
        {
            changed |= std::mem::replace(&mut origin.local, area_of(items)) != origin.local || !origin.local_whole;
            origin.local_read = true;
            origin.local_whole = true;
            origin.visited &= is_live;
            if std::mem::take(&mut origin.has_unread_removal) {
                origin.local_changed = Some(Instant::now());
                changed = true;
            }
        }
        if let Value::Array(mut databases) = read["indexedDB"].take()
            && origin.databases_read_at <= Some(self.database_changes)
        {
            // A database that could not be read now keeps its earlier copy, and is tried again.
            let unread = read.list("unread");
            databases.extend(origin.databases.iter().filter(|earlier| unread.contains(&earlier["name"])).cloned());
            changed |= std::mem::replace(&mut origin.databases, databases) != origin.databases;
            origin.databases_read_at = unread.is_empty().then_some(self.database_changes);
            origin.skipped = read.list("skipped").iter().filter_map(|what| what.as_str().map(str::to_owned)).collect();
        }
        changed
    }
}

impl PageGroup {
    /// Brings [`jar`](Self::jar) up to date, unnoticed by the pages. An origin that cannot be read stays as last known.
    pub async fn capture(&self, depth: Capture) -> Result<()> {
        try_join(self.cookies(), self.capture_origins(depth)).await.map(drop)
    }

    /// The same without the cookies.
    pub async fn capture_origins(&self, depth: Capture) -> Result<()> {
        self.capture_each(self.jar().origins_where(|_| true), depth).await
    }

    /// Reads what may have been removed with no event, so that restoring the jar cannot undo a logout.
    ///
    /// It asks the browser nothing if there are no cookies to lose and no response has cleared any storage.
    pub async fn read_removals(&self) -> Result<()> {
        if !self.jar().contents().cookies.is_empty() {
            self.cookies().await?;
        }
        let depth = if self.context_id().is_none() { Capture::Light } else { Capture::Changes };
        self.capture_each(self.jar().origins_where(|origin| origin.has_unread_removal), depth).await
    }

    async fn capture_each(&self, origins: Vec<String>, depth: Capture) -> Result<()> {
        for page in self.pages() {
            // A page that does not answer keeps nothing of what was cleared.
            let _ = tokio::time::timeout(PATIENCE, page.read_cleared_session_storage()).await;
        }
        let mut hidden = None;
        for name in origins {
            let mut outcome =
                within(ORIGIN_LIMIT, "reading storage", self.capture_origin(&name, depth, &mut hidden)).await;
            if depth == Capture::Exact && matches!(outcome, Err(Error::DocumentGone)) {
                outcome = within(ORIGIN_LIMIT, "reading storage", self.capture_origin(&name, depth, &mut hidden)).await;
            }
            match outcome {
                // The page has navigated, and the next capture reads it at its new address.
                Err(Error::DocumentGone) if depth != Capture::Exact => {}
                Err(Error::Disconnected) => return Err(Error::Disconnected),
                Err(error) => self.jar().change(&name, |origin| {
                    origin.skipped =
                        vec![format!("its latest changes ({})", error.to_string().lines().next().unwrap_or_default())];
                    false
                }),
                Ok(()) => {}
            }
        }
        Ok(())
    }

    async fn capture_origin(&self, name: &str, depth: Capture, hidden: &mut Option<HiddenTab>) -> Result<()> {
        let due = Due::of(&self.jar().contents().origins[name], depth, self.context_id().is_none());
        if !due.local && !due.databases {
            return Ok(());
        }
        let mut live = self.pages().into_iter().find_map(|page| Some((page.frame_on(name)?, page)));
        let patience = if depth == Capture::Exact { EXACT_PATIENCE } else { PATIENCE };
        if let Some((_, page)) = &live
            && page.check_responsive(patience, EXACT_PATIENCE).await.is_err()
        {
            // A hidden tab might share this unresponsive renderer, and events have kept the mirrored copy current.
            if depth != Capture::Exact {
                return Ok(());
            }
            live = None;
        }
        // On a profile, databases are not read. Their size tells whether the origin is worth remembering.
        let bytes = if due.databases || live.is_some() && !due.may_hold_something {
            self.database_bytes(name).await?
        } else {
            None
        };
        let too_large = due.databases && bytes.is_some_and(|bytes| bytes > MAX_DATABASE_BYTES);
        // The browser's figure lags, so it only spares a hidden tab where nothing else hints at a database.
        let seems_empty = bytes.map_or(!due.may_hold_something, |bytes| bytes == 0.0);
        let has_none = due.databases && seems_empty && !due.uses_databases && !due.even_if_left && live.is_none();
        let databases = due.databases && !too_large && !has_none;

        let started = Instant::now();
        let what = json!({ "local": true, "session": false, "indexedDB": databases });
        let mut read = match &live {
            Some((frame, page)) => page.call(Bundle::Storage, frame, "capture", what).await?,
            None if databases || due.even_if_left => {
                let tab = match hidden {
                    Some(tab) => tab,
                    None => hidden.insert(self.hidden_tab().await?),
                };
                tab.0.show_seed_page(name).await?;
                tab.0.call(Bundle::Storage, tab.0.id(), "capture", what).await?
            }
            None => json!({}),
        };
        if live.as_ref().is_some_and(|(frame, page)| page.frame_on(name).as_ref() != Some(frame)) {
            // The frame has moved on, and the reading may be of another origin.
            return Err(Error::DocumentGone);
        }
        if too_large || has_none {
            read["indexedDB"] = json!([]);
            read["skipped"] = json!(Vec::from_iter(
                too_large.then(|| format!("IndexedDB of over {} MiB", MAX_DATABASE_BYTES / 1048576.0))
            ));
        }
        self.jar().change(name, |origin| {
            if bytes.is_some_and(|bytes| bytes > LARGE_DATABASE_BYTES) {
                origin.rests_until = Some(Instant::now() + started.elapsed().min(LONGEST_REST));
            }
            origin.uses_databases |= bytes.is_some_and(|bytes| bytes > 0.0) && !due.may_hold_something;
            due.record(origin, read, live.is_some())
        });
        self.jar().contents().removals += u64::from(due.has_unread_removal);
        Ok(())
    }

    /// How much an origin's databases hold. The browser needs no page on that origin to say, but it needs a page.
    async fn database_bytes(&self, name: &str) -> Result<Option<f64>> {
        let Some(page) = self.pages().into_iter().find(|page| page.failure().is_none()) else { return Ok(None) };
        let usage = match page.session().send("Storage.getUsageAndQuota", json!({ "origin": name })).await {
            Err(Error::Disconnected) => return Err(Error::Disconnected),
            usage => usage.unwrap_or_default(),
        };
        Ok(usage
            .list("usageBreakdown")
            .iter()
            .find(|part| part.text("storageType") == "indexeddb")
            .map(|part| part.number("usage")))
    }

    async fn hidden_tab(&self) -> Result<HiddenTab> {
        let tab = HiddenTab(self.hidden_page().await?);
        tab.0.set_seeding(true).await;
        Ok(tab)
    }

    /// Replaces the storage of these origins, through a tab that nobody sees.
    pub async fn restore_origins(&self, origins: &[OriginState]) -> Result<()> {
        if origins.is_empty() {
            return Ok(());
        }
        self.hidden_tab().await?.0.write_origins(origins, &BTreeMap::new()).await
    }
}

/// A hidden tab that is closed when this is dropped.
struct HiddenTab(Page);

impl Drop for HiddenTab {
    fn drop(&mut self) {
        self.0.group().browser().root().post("Target.closeTarget", json!({ "targetId": self.0.id() }));
    }
}

impl Page {
    /// Puts storage in place through this blank tab: that of `origins` for its whole context, and its own
    /// sessionStorage. No request reaches a site and no script of one runs.
    pub async fn seed(&self, origins: &[OriginState], session: &BTreeMap<String, Vec<Item>>) -> Result<()> {
        if origins.is_empty() && session.is_empty() {
            return Ok(());
        }
        // Record sessionStorage before anything can fail, so that a tab which dies meanwhile is still saved with it.
        for (origin, items) in session.iter().filter_map(|(given, items)| Some((origin_of(given)?, items))) {
            self.mirror_session_storage(&origin, items.clone());
        }
        self.set_seeding(true).await;
        let written = self.write_origins(origins, session).await;
        self.set_seeding(false).await;
        written
    }

    /// Leaves this only tab of a context as a new one would be that was given `login` and `session`. Its renderer and
    /// the HTTP cache stay, which is what makes it cheaper than a new context.
    pub async fn start_over(&self, login: &StorageState, session: &BTreeMap<String, Vec<Item>>) -> Result<()> {
        self.set_seeding(true).await;
        let outcome = within(ORIGIN_LIMIT, "clearing storage", self.clear_origins(login, session)).await;
        self.set_seeding(false).await;
        outcome?;
        self.group().clear_cookies().await?;
        self.group().put_cookies(&login.cookies).await.map(drop)
    }

    async fn clear_origins(&self, login: &StorageState, session: &BTreeMap<String, Vec<Item>>) -> Result<()> {
        let mut names = names_in(&login.origins, session);
        names.extend(self.group().jar().origins_where(|_| true));
        for name in names {
            self.show_seed_page(&name).await?;
            self.call(Bundle::Storage, self.id(), "leaveNothing", Value::Null).await?;
            let types = "file_systems,indexeddb,local_storage,service_workers,cache_storage,storage_buckets";
            self.session().send("Storage.clearDataForOrigin", json!({ "origin": name, "storageTypes": types })).await?;
            self.write_origin(&name, &login.origins, session).await?;
        }
        Ok(())
    }

    async fn write_origins(&self, origins: &[OriginState], session: &BTreeMap<String, Vec<Item>>) -> Result<()> {
        for name in names_in(origins, session) {
            let written = async {
                self.show_seed_page(&name).await?;
                self.write_origin(&name, origins, session).await
            };
            within(ORIGIN_LIMIT, &format!("restoring the storage of {name}"), written).await?;
        }
        Ok(())
    }

    /// Writes the part of `origins` and `session` that belongs to the origin whose seed page is shown.
    async fn write_origin(
        &self,
        name: &str,
        origins: &[OriginState],
        session: &BTreeMap<String, Vec<Item>>,
    ) -> Result<()> {
        let is_own = |given: &str| origin_of(given).as_deref() == Some(name);
        for stored in origins.iter().filter(|stored| is_own(&stored.origin)) {
            self.call(Bundle::Storage, self.id(), "restore", json!(stored)).await?;
            self.group().jar().change(name, |origin| {
                origin.local = area_of(stored.local_storage.clone());
                origin.local_read = true;
                origin.local_whole = true;
                origin.local_changed = Some(Instant::now());
                if let Some(databases) = &stored.indexed_db {
                    origin.databases = databases.clone();
                    origin.databases_read_at = Some(origin.database_changes);
                }
                true
            });
        }
        for (_, items) in session.iter().filter(|(given, _)| is_own(given)) {
            self.call(Bundle::Storage, self.id(), "restore", json!({ "sessionStorage": items })).await?;
            self.mirror_session_storage(name, items.clone());
        }
        Ok(())
    }
}

fn names_in(origins: &[OriginState], session: &BTreeMap<String, Vec<Item>>) -> BTreeSet<String> {
    origins.iter().map(|it| &it.origin).chain(session.keys()).filter_map(|given| origin_of(given)).collect()
}

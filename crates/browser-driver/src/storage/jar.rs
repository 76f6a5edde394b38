//! What is known of one browser context's storage, and which parts of that may be out of date.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::{Mutex, MutexGuard};
use serde_json::Value;

use super::state::{Area, Cookie, OriginState, StorageState, area_of, items_of};

/// Chromium writes localStorage to disk late, and later still when it changes often. It has done so after this long.
const FLUSHED_AFTER: Duration = Duration::from_secs(300);

/// A cheap handle to the known storage of a context.
#[derive(Clone, Default)]
pub struct Jar(Arc<Mutex<Contents>>);

#[derive(Default)]
pub(crate) struct Contents {
    pub cookies: Vec<Cookie>,
    /// When the latest reading of the cookies began.
    pub cookies_read: Option<Instant>,
    /// Chromium deletes a profile's session cookies when its last window closes. Until they are back, `cookies` has
    /// the only copy.
    pub purged: bool,
    pub origins: BTreeMap<String, Origin>,
    pub revision: u64,
    /// The deletions of cookies that the browser may not have written to its profile yet, each with its time.
    deleted_cookies: Vec<(Cookie, Instant)>,
    /// Counts the changes that could be a logout.
    pub removals: u64,
}

impl Contents {
    pub fn replace_cookies(&mut self, cookies: Vec<Cookie>) {
        if self.cookies == cookies {
            return;
        }
        let values: HashMap<_, _> = cookies.iter().map(|cookie| (cookie.identity(), &cookie.value)).collect();
        let is_gone = |cookie: &Cookie| !values.contains_key(&cookie.identity());
        // A deleted cookie that has been set again counts too, or a restore after a crash would delete it.
        let is_removal = self.cookies.iter().any(|old| values.get(&old.identity()) != Some(&&old.value))
            || self.deleted_cookies.iter().any(|(cookie, _)| !is_gone(cookie));
        self.deleted_cookies.retain(|(cookie, at)| is_gone(cookie) && at.elapsed() < FLUSHED_AFTER);
        let deleted = self.cookies.iter().filter(|cookie| is_gone(cookie));
        self.deleted_cookies.extend(deleted.map(|cookie| (cookie.deletion(), Instant::now())));
        self.removals += u64::from(is_removal);
        self.revision += 1;
        self.cookies = cookies;
    }
}

#[derive(Default)]
pub(crate) struct Origin {
    pub local: Area,
    pub databases: Vec<Value>,
    /// Descriptions of the database contents that cannot be saved.
    pub skipped: Vec<String>,
    /// Counts the changes that events have reported, so that a reading which began before one is discarded.
    pub local_changes: u64,
    pub local_changed: Option<Instant>,
    /// Whether `local` has ever been read or written whole. On a profile it otherwise lacks what was there before.
    pub local_whole: bool,
    /// Whether `local` has been read since the origin's last page was opened.
    pub local_read: bool,
    /// True if a tab has shown the origin since its last reading. Writes during unload may have sent no event.
    pub visited: bool,
    /// Counts the events about the origin's databases, and the tabs that began to watch them.
    pub database_changes: u64,
    /// The value of `database_changes` when the reading in `databases` began.
    pub databases_read_at: Option<u64>,
    /// Whether an event has shown that it uses databases.
    pub uses_databases: bool,
    /// Until this time, only an exact capture reads the origin's databases.
    pub rests_until: Option<Instant>,
    /// True if there was a removal that `local` and `databases` will not show until the origin is read.
    pub has_unread_removal: bool,
}

impl Origin {
    /// An origin that was only ever in a frame, and showed no sign of storage there, holds nothing.
    pub fn may_hold_something(&self) -> bool {
        self.visited
            || self.uses_databases
            || !self.local.is_empty()
            || !self.databases.is_empty()
            || self.local_changes > 0 && !self.local_whole
    }
}

impl Jar {
    /// A number that grows whenever [`export`](Self::export) would give something new.
    pub fn revision(&self) -> u64 {
        self.contents().revision
    }

    /// The known cookies and storage. Empty origins are left out.
    pub fn export(&self) -> StorageState {
        let contents = self.contents();
        let origins =
            contents.origins.iter().filter(|(_, origin)| !origin.local.is_empty() || !origin.databases.is_empty());
        let origins = origins.map(|(name, origin)| OriginState {
            origin: name.clone(),
            local_storage: items_of(&origin.local),
            indexed_db: (!origin.databases.is_empty()).then(|| origin.databases.clone()),
        });
        StorageState { cookies: contents.cookies.clone(), origins: origins.collect() }
    }

    /// A number that grows whenever a cookie or an entry is removed or a cookie is overwritten, as by a logout.
    pub fn removals(&self) -> u64 {
        self.contents().removals
    }

    /// Expired copies of the cookies that a killed browser may not have deleted from its profile.
    pub fn deleted_cookies(&self) -> Vec<Cookie> {
        self.contents().deleted_cookies.iter().map(|(cookie, _)| cookie.clone()).collect()
    }

    /// Every origin that may hold something.
    pub fn origins_in_use(&self) -> Vec<String> {
        self.origins_where(Origin::may_hold_something)
    }

    pub(crate) fn origins_where(&self, wanted: impl Fn(&Origin) -> bool) -> Vec<String> {
        self.contents().origins.iter().filter(|(_, origin)| wanted(origin)).map(|(name, _)| name.clone()).collect()
    }

    /// Descriptions of the storage that could not be read or cannot be saved.
    pub fn skipped(&self) -> Vec<String> {
        let contents = self.contents();
        contents
            .origins
            .iter()
            .flat_map(|(name, origin)| origin.skipped.iter().map(move |what| format!("{name}: {what}")))
            .collect()
    }

    /// The cookies, and the localStorage that a killed browser may not have written to its profile.
    pub fn export_unflushed(&self) -> StorageState {
        let contents = self.contents();
        let recent =
            |origin: &Origin| origin.local_whole && origin.local_changed.is_some_and(|at| at.elapsed() < FLUSHED_AFTER);
        let origins = contents.origins.iter().filter(|(_, origin)| recent(origin));
        let origins = origins.map(|(name, origin)| OriginState {
            origin: name.clone(),
            local_storage: items_of(&origin.local),
            indexed_db: None,
        });
        StorageState { cookies: contents.cookies.clone(), origins: origins.collect() }
    }

    /// Records what a profile held when it was last read. Anything read since takes precedence.
    pub fn remember(&self, known: impl IntoIterator<Item = OriginState>) {
        let mut contents = self.contents();
        for OriginState { origin: name, local_storage, indexed_db } in known {
            let origin = contents.origins.entry(name).or_default();
            if !origin.local_whole && origin.local_changes == 0 {
                origin.local = area_of(local_storage);
                origin.visited = true;
            }
            if origin.databases_read_at.is_none() && origin.databases.is_empty() {
                origin.databases = indexed_db.unwrap_or_default();
            }
        }
    }

    /// Empties an origin until it has been read again, so that a reading which fails or comes late cannot undo a logout.
    pub(crate) fn assume_cleared(&self, name: &str) {
        self.change(name, |origin| {
            origin.has_unread_removal = true;
            origin.local.clear();
            origin.local_changes += 1;
            origin.uses_databases |= !std::mem::take(&mut origin.databases).is_empty();
            // The empty copy counts as newer than any reading under way, and as older than the next.
            origin.databases_read_at = Some(origin.database_changes + 1);
            origin.database_changes += 2;
            true
        });
        self.contents().removals += 1;
    }

    pub(crate) fn expect_purge(&self) {
        self.contents().purged = true;
    }

    pub(crate) fn contents(&self) -> MutexGuard<'_, Contents> {
        self.0.lock()
    }

    /// Changes an origin. `change` returns true if the exported state is affected.
    pub(crate) fn change(&self, name: &str, change: impl FnOnce(&mut Origin) -> bool) {
        let mut contents = self.contents();
        let is_new = !contents.origins.contains_key(name);
        let changed = change(contents.origins.entry(name.to_owned()).or_default());
        contents.revision += u64::from(changed || is_new);
    }
}

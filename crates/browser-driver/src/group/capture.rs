//! Brings a group's jar up to date, from its tabs or through a hidden tab.

use std::{
    collections::BTreeMap,
    time::{Duration, Instant},
};

use futures_util::future::try_join;
use serde_json::{Value, json};

use super::PageGroup;
use crate::{
    Error, Item, OriginState, Page, Result,
    cdp::{self, Fields},
    error::within,
    parts::storage::ORIGIN_LIMIT,
    scripts::Bundle,
    storage::{Origin, area_of},
};

/// A live page that takes longer to respond is skipped. An exact capture reads its origin through a hidden tab instead.
const PATIENCE: Duration = Duration::from_secs(5);
const EXACT_PATIENCE: Duration = Duration::from_millis(500);
/// Large databases that keep changing must not keep their page busy. After each reading they are left alone for as
/// long as that reading took.
const LARGE_DATABASE_BYTES: f64 = 1024.0 * 1024.0;
const LONGEST_REST: Duration = Duration::from_secs(10);
/// Larger databases are caches, not logins, and would not fit through the pipe.
const MAX_DATABASE_BYTES: f64 = 32.0 * 1024.0 * 1024.0;

/// How much a capture reads.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum CaptureDepth {
    /// Cookies, and localStorage where a frame is on the origin. For a profile, whose databases are safe on disk.
    Light,
    /// The capture includes the databases that have changed.
    Changes,
    /// Also rereads every visited origin, in case it wrote just now or while it was being left.
    Exact,
}

/// What a capture has to read of one origin, and the origin's counters when the capture began.
struct PendingRead {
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

impl PendingRead {
    fn of(origin: &Origin, depth: CaptureDepth, on_profile: bool) -> Self {
        // An event about the last write may still be on its way.
        let distrusts_events = depth == CaptureDepth::Exact && origin.visited;
        let even_if_left = distrusts_events
            || origin.has_unread_removal
            || on_profile && !origin.local_whole && origin.local_changes > 0;
        let is_resting = depth != CaptureDepth::Exact
            && !origin.has_unread_removal
            && origin.rests_until.is_some_and(|end| end > Instant::now());
        Self {
            local: even_if_left || !origin.local_read,
            databases: distrusts_events
                || depth != CaptureDepth::Light
                    && !is_resting
                    && origin.databases_read_at != Some(origin.database_changes),
            even_if_left,
            uses_databases: origin.uses_databases || !origin.databases.is_empty(),
            may_hold_something: origin.may_hold_something(),
            has_unread_removal: origin.has_unread_removal,
            local_changes: origin.local_changes,
            database_changes: origin.database_changes,
        }
    }

    /// Stores the parts of a reading that no later event has outdated. Returns true if the origin changed.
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
    pub async fn capture(&self, depth: CaptureDepth) -> Result<()> {
        try_join(self.cookies(), self.capture_origins(depth)).await.map(drop)
    }

    /// Like [`capture`](Self::capture), but without the cookies.
    pub async fn capture_origins(&self, depth: CaptureDepth) -> Result<()> {
        self.capture_each(self.jar().origins_where(|_| true), depth).await
    }

    /// Reads what may have been removed with no event, so that restoring the jar cannot undo a logout.
    ///
    /// It asks the browser nothing if there are no cookies to lose and no response has cleared any storage.
    pub async fn read_removals(&self) -> Result<()> {
        if !self.jar().contents().cookies.is_empty() {
            self.cookies().await?;
        }
        let depth = if self.context_id().is_none() { CaptureDepth::Light } else { CaptureDepth::Changes };
        self.capture_each(self.jar().origins_where(|origin| origin.has_unread_removal), depth).await
    }

    async fn capture_each(&self, origins: Vec<String>, depth: CaptureDepth) -> Result<()> {
        for page in self.pages() {
            // A page that does not answer keeps nothing of what was cleared.
            let _ = tokio::time::timeout(PATIENCE, page.storage.read_cleared_session_storage()).await;
        }
        let mut hidden = None;
        for name in origins {
            let mut outcome =
                within(ORIGIN_LIMIT, "reading storage", self.capture_origin(&name, depth, &mut hidden)).await;
            if depth == CaptureDepth::Exact && matches!(outcome, Err(Error::DocumentGone)) {
                outcome = within(ORIGIN_LIMIT, "reading storage", self.capture_origin(&name, depth, &mut hidden)).await;
            }
            match outcome {
                // The page has navigated, and the next capture reads it at its new address.
                Err(Error::DocumentGone) if depth != CaptureDepth::Exact => {}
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

    async fn capture_origin(&self, name: &str, depth: CaptureDepth, hidden: &mut Option<HiddenTab>) -> Result<()> {
        let due = PendingRead::of(&self.jar().contents().origins[name], depth, self.context_id().is_none());
        if !due.local && !due.databases {
            return Ok(());
        }
        let mut live = self.pages().into_iter().find_map(|page| Some((page.storage.frame_on(name)?, page)));
        let patience = if depth == CaptureDepth::Exact { EXACT_PATIENCE } else { PATIENCE };
        if let Some((_, page)) = &live
            && page.check_responsive(patience, EXACT_PATIENCE).await.is_err()
        {
            // A hidden tab might share this unresponsive renderer, and events have kept the mirrored copy current.
            if depth != CaptureDepth::Exact {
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
                tab.0.storage.show_seed_page(name).await?;
                tab.0.call(Bundle::Storage, tab.0.id(), "capture", what).await?
            }
            None => json!({}),
        };
        if live.as_ref().is_some_and(|(frame, page)| page.storage.frame_on(name).as_ref() != Some(frame)) {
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

    /// The size of an origin's databases. The command needs a page, but not one on that origin.
    async fn database_bytes(&self, name: &str) -> Result<Option<f64>> {
        let Some(page) = self.pages().into_iter().find(|page| page.failure().is_none()) else { return Ok(None) };
        let usage = match page.session().send(cdp::GetUsageAndQuota { origin: name.into() }).await {
            Err(Error::Disconnected) => return Err(Error::Disconnected),
            usage => usage.unwrap_or_default(),
        };
        Ok(usage.usage_breakdown.iter().find(|part| part.storage_type == "indexeddb").map(|part| part.usage))
    }

    pub(super) async fn hidden_tab(&self) -> Result<HiddenTab> {
        let tab = HiddenTab(self.hidden_page().await?);
        tab.0.storage.set_seeding(true).await;
        Ok(tab)
    }

    /// Replaces the storage of these origins, through a tab that nobody sees.
    pub async fn restore_origins(&self, origins: &[OriginState]) -> Result<()> {
        if origins.is_empty() {
            return Ok(());
        }
        self.hidden_tab().await?.0.storage.write_origins(origins, &BTreeMap::new()).await
    }
}

/// A hidden tab that is closed when this is dropped.
pub(super) struct HiddenTab(pub Page);

impl Drop for HiddenTab {
    fn drop(&mut self) {
        self.0.context().browser().root().post(cdp::CloseTarget { target_id: self.0.id().into() });
    }
}

//! Brings a group's jar up to date, and puts stored state into a browser.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use serde_json::{Value, json};

use super::state::{Item, OriginState, area_of, origin_of};
use crate::{Error, Page, PageGroup, Result, cdp::Fields, error::within, scripts::Bundle};

/// The deadline for reading or writing one origin.
const ORIGIN_LIMIT: Duration = Duration::from_secs(30);
/// A live page that takes longer to answer at all is passed over.
const PATIENCE: Duration = Duration::from_millis(500);
const COOKIES_FRESH: Duration = Duration::from_millis(250);
/// Larger databases are caches, not logins, and would not fit through the pipe.
const MAX_DATABASE_BYTES: f64 = 32.0 * 1024.0 * 1024.0;

/// How much a capture reads.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Capture {
    /// Cookies, and localStorage where a frame is on the origin. For a profile, whose databases are safe on disk.
    Light,
    /// Also the databases that have changed.
    Changes,
    /// Also localStorage of origins that have been left, in case they wrote as they went.
    Exact,
}

impl PageGroup {
    /// Brings [`jar`](Self::jar) up to date, unnoticed by the pages. An origin that cannot be read stays as last known.
    pub async fn capture(&self, depth: Capture) -> Result<()> {
        // Every group on a profile checkpoints, and one reading of its cookies serves them all.
        let fresh = self.jar().contents().cookies_read.is_some_and(|at| at.elapsed() < COOKIES_FRESH);
        if depth != Capture::Light || !fresh {
            self.cookies().await?;
        }
        let mut hidden = None;
        for name in self.jar().origins() {
            match within(ORIGIN_LIMIT, "reading storage", self.capture_origin(&name, depth, &mut hidden)).await {
                Err(Error::Disconnected) => return Err(Error::Disconnected),
                Err(error) => self.jar().change(&name, |origin| {
                    origin.databases_read = false;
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
        let (local_read, must_read, databases_read, changes) = {
            let contents = self.jar().contents();
            let origin = &contents.origins[name];
            let partial = self.context_id().is_none() && !origin.local_whole && origin.local_changes > 0;
            (
                origin.local_read,
                partial || depth == Capture::Exact && origin.visited,
                origin.databases_read,
                origin.local_changes,
            )
        };
        let wants_databases = depth != Capture::Light && !databases_read;
        let wants_local = !local_read || must_read;
        if !wants_local && !wants_databases {
            return Ok(());
        }
        let mut live = self.pages().into_iter().find_map(|page| Some((page.frame_on(name)?, page)));
        if let Some((_, page)) = &live
            && page.check_responsive(PATIENCE, PATIENCE).await.is_err()
        {
            // Its renderer may be the one that a hidden tab would get, and its events have kept the mirror.
            if depth != Capture::Exact {
                return Ok(());
            }
            live = None;
        }
        let databases = wants_databases && self.has_databases(name).await?;
        let what = json!({ "local": true, "session": false, "indexedDB": databases });
        let mut read = match &live {
            Some((frame, page)) => page.call(Bundle::Storage, frame, "capture", what).await?,
            None if databases || must_read => {
                let tab = match hidden {
                    Some(tab) => tab,
                    None => hidden.insert(self.hidden_tab().await?),
                };
                tab.0.on_seed_page(name, "capture", what).await?
            }
            None => return Ok(()),
        };
        if live.as_ref().is_some_and(|(frame, page)| page.frame_on(name).as_ref() != Some(frame)) {
            // The frame has moved on, and the reading may be of another origin.
            return Err(Error::DocumentGone);
        }
        self.jar().change(name, |origin| {
            let mut changed = false;
            if let Ok(items) = serde_json::from_value::<Vec<Item>>(read["localStorage"].take())
                && origin.local_changes == changes
            {
                let local = area_of(items);
                changed |= std::mem::replace(&mut origin.local, local) != origin.local;
                changed |= !origin.local_whole;
                (origin.local_read, origin.local_whole) = (true, true);
                origin.visited &= live.is_some();
            }
            if let Value::Array(mut databases) = read["indexedDB"].take() {
                // A database that could not be read now keeps its earlier copy, and is tried again.
                let unread = read.list("unread");
                databases.extend(origin.databases.iter().filter(|earlier| unread.contains(&earlier["name"])).cloned());
                origin.databases_read &= unread.is_empty();
                changed |= std::mem::replace(&mut origin.databases, databases) != origin.databases;
                origin.skipped =
                    read.list("skipped").iter().filter_map(|what| what.as_str().map(str::to_owned)).collect();
            }
            changed
        });
        Ok(())
    }

    /// Asks the browser, which needs no page on the origin for that. From here on, a change marks the origin again.
    async fn has_databases(&self, name: &str) -> Result<bool> {
        let Some(page) = self.pages().into_iter().find(|page| page.failure().is_none()) else { return Ok(true) };
        self.jar().change(name, |origin| {
            origin.databases_read = true;
            false
        });
        let usage = page.session().send("Storage.getUsageAndQuota", json!({ "origin": name })).await?;
        let bytes = usage
            .list("usageBreakdown")
            .iter()
            .find(|part| part.text("storageType") == "indexeddb")
            .map_or(0.0, |part| part.number("usage"));
        self.jar().change(name, |origin| {
            let too_large = bytes > MAX_DATABASE_BYTES;
            origin.skipped =
                Vec::from_iter(too_large.then(|| format!("IndexedDB of over {} MiB", MAX_DATABASE_BYTES / 1048576.0)));
            (too_large || bytes == 0.0) && !std::mem::take(&mut origin.databases).is_empty()
        });
        Ok(bytes > 0.0 && bytes <= MAX_DATABASE_BYTES)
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

/// Closes with its handle, however the errand ends.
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
        self.set_seeding(true).await;
        let written = self.write_origins(origins, session).await;
        self.set_seeding(false).await;
        written
    }

    async fn write_origins(&self, origins: &[OriginState], session: &BTreeMap<String, Vec<Item>>) -> Result<()> {
        let names: BTreeSet<&String> = origins.iter().map(|origin| &origin.origin).chain(session.keys()).collect();
        for given in names {
            let Some(name) = origin_of(given) else { continue };
            let (stored, items) = (origins.iter().find(|origin| origin.origin == *given), session.get(given));
            let mut argument = stored.map_or_else(|| json!({}), |stored| json!(stored));
            if let Some(items) = items {
                argument["sessionStorage"] = json!(items);
            }
            within(
                ORIGIN_LIMIT,
                &format!("restoring the storage of {name}"),
                self.on_seed_page(&name, "restore", argument),
            )
            .await?;
            if let Some(items) = items {
                self.mirror_session_storage(&name, items.clone());
            }
            if let Some(stored) = stored {
                self.group().jar().change(&name, |origin| {
                    origin.local = area_of(stored.local_storage.clone());
                    (origin.local_read, origin.local_whole) = (true, true);
                    origin.local_changed = Some(std::time::Instant::now());
                    if let Some(databases) = &stored.indexed_db {
                        (origin.databases, origin.databases_read) = (databases.clone(), true);
                    }
                    true
                });
            }
        }
        Ok(())
    }
}

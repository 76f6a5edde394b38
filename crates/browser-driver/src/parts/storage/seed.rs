//! Puts stored state into a browser through a tab. The tab loads an empty page of each origin, which the driver serves.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::{Duration, Instant},
};

use serde_json::{Value, json};

use super::{BLANK, TabStorage};
use crate::{
    Item, OriginState, Result, StorageState, Verdict,
    cdp::{self, CdpSession},
    context::intercept,
    error::within,
    scripts::Bundle,
    storage::{area_of, origin_of},
};

const SEED_PATH: &str = "/.forge-mcp/seed";
/// The empty page. Its icon link keeps the browser from requesting the site's favicon.
const SEED_PAGE: &str = "<!doctype html><link rel=icon href=data:,>";
/// The deadline for reading or writing one origin.
pub(crate) const ORIGIN_LIMIT: Duration = Duration::from_secs(30);

impl TabStorage {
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

    /// Resets the only tab of a context to a fresh state with `login` and `session`. The renderer and
    /// the HTTP cache are kept, which makes this cheaper than a new context.
    pub async fn start_over(&self, login: &StorageState, session: &BTreeMap<String, Vec<Item>>) -> Result<()> {
        let outcome = within(ORIGIN_LIMIT, "clearing storage", self.clear_origins(login, session)).await;
        if self.rules.is_seeding() {
            self.set_seeding(false).await;
        }
        outcome?;
        self.tab.context().clear_cookies().await?;
        self.tab.context().put_cookies(&login.cookies).await.map(drop)
    }

    async fn clear_origins(&self, login: &StorageState, session: &BTreeMap<String, Vec<Item>>) -> Result<()> {
        let mut names = names_in(&login.origins, session);
        names.extend(self.tab.context().jar().origins_where(|_| true));
        let is_retired = self.retire_in_place(&names).await;
        if !is_retired {
            self.set_seeding(true).await;
        }
        for name in names {
            if !is_retired {
                self.show_seed_page(&name).await?;
            }
            self.tab.call(Bundle::Storage, self.tab.id(), "leaveNothing", Value::Null).await?;
            let types = "file_systems,indexeddb,local_storage,service_workers,cache_storage,storage_buckets";
            let clear = cdp::ClearDataForOrigin { origin: name.clone(), storage_types: types.into() };
            self.tab.session().send(clear).await?;
            self.write_origin(&name, &login.origins, session).await?;
        }
        Ok(())
    }

    /// Ends the scripts of the shown document if its origin is the only one to clear, and returns true if that worked. The
    /// document then serves as well as an empty page, and spares a navigation.
    async fn retire_in_place(&self, origins: &BTreeSet<String>) -> bool {
        let is_only = origins.len() == 1 && origin_of(&self.tab.url()).is_some_and(|it| origins.contains(&it));
        if !is_only || !self.activity.retire_document(SEED_PATH).await {
            return false;
        }
        self.state.lock().has_seed_history = true;
        self.tab.frames.lock().main_mut().url = BLANK.to_owned();
        true
    }

    pub(crate) async fn write_origins(
        &self,
        origins: &[OriginState],
        session: &BTreeMap<String, Vec<Item>>,
    ) -> Result<()> {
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
            self.tab.call(Bundle::Storage, self.tab.id(), "restore", json!(stored)).await?;
            self.tab.context().jar().change(name, |origin| {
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
            self.tab.call(Bundle::Storage, self.tab.id(), "restore", json!({ "sessionStorage": items })).await?;
            self.mirror_session_storage(name, items.clone());
        }
        Ok(())
    }

    /// Starts or stops answering every request with an empty page.
    pub(crate) async fn set_seeding(&self, seeding: bool) {
        self.state.lock().has_seed_history = true;
        self.rules.set_seeding(seeding).await;
    }

    /// Shows an empty page of `origin`.
    pub(crate) async fn show_seed_page(&self, origin: &str) -> Result<()> {
        self.navigation.go_to(&format!("{origin}{SEED_PATH}")).await
    }

    fn mirror_session_storage(&self, origin: &str, items: Vec<Item>) {
        self.state.lock().session.insert(origin.to_owned(), area_of(items));
    }

    pub(crate) fn serve_seed(&self, session: &CdpSession, event: &cdp::RequestPaused) {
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

fn names_in(origins: &[OriginState], session: &BTreeMap<String, Vec<Item>>) -> BTreeSet<String> {
    origins.iter().map(|it| &it.origin).chain(session.keys()).filter_map(|given| origin_of(given)).collect()
}

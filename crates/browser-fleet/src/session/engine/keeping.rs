//! Writes a child's state down, and ends the child: put away, lost or wiped.

use std::{sync::Arc, time::Duration};

use browser_driver::StorageState;
use serde_json::json;

use super::{Child, launch::Storage, opening::unwritten_login};
use crate::{
    config::BrowserName,
    error::Result,
    hosts::PROFILE_STATE_FILE,
    session::{Kind, Session, status::Event},
    store::Saved,
};

/// Pages change their state between calls too.
const INTERVAL: Duration = Duration::from_secs(2);
const READ_LIMIT: Duration = Duration::from_secs(10);

impl Child {
    /// Its state as of now, or else as last read. Only `whole` takes in databases, and origins that no tab shows.
    pub(super) async fn read(&self, whole: bool) -> Saved {
        if let Some(keeper) = &self.keeper
            && let Ok(state) = keeper.request("capture", json!({ "whole": whole }), READ_LIMIT).await
            && let Ok(Saved { cookies, origins, forge }) = serde_json::from_value(state)
        {
            *self.known.lock() = Saved::new(StorageState { cookies, origins }, forge.tabs);
        }
        let mut known = self.known.lock().clone();
        if self.keeper.is_none() {
            known.forge.not_carried = vec!["the login and tabs, to which the session's child gives no access".into()];
        }
        known
    }

    /// Keeps what a profile's own files lose, as the native engine does. `flushed` says that its browser closed in order.
    async fn write_profile(&self, flushed: bool) -> Result<()> {
        let (Storage::Profile(folder), Some(_)) = (&self.storage, &self.keeper) else { return Ok(()) };
        let mut visited = unwritten_login(folder).await.forge.visited;
        let mut saved = self.known.lock().clone();
        visited.extend(saved.origins.iter().map(|origin| origin.origin.clone()));
        visited.sort();
        visited.dedup();
        (saved.forge.tabs, saved.forge.visited) = (Default::default(), visited);
        saved.origins.iter_mut().for_each(|origin| origin.indexed_db = None);
        if flushed {
            saved.keep_only_what_profiles_drop();
        }
        saved.store(folder.join(PROFILE_STATE_FILE)).await
    }
}

impl Session {
    /// Runs for as long as `child` is the session's, and records its death.
    pub(super) async fn keep_child(self: Arc<Self>, child: Arc<Child>) {
        let is_current = || self.child().is_some_and(|current| Arc::ptr_eq(&current, &child));
        let checkpoints = async {
            let mut written = None;
            loop {
                let after_call = tokio::time::timeout(INTERVAL, child.call_ended.notified()).await.is_ok();
                // The whole of it can take a window of its own, which must not flash up before a person.
                let state = child.read(after_call && child.config.is_headless()).await;
                let _lifecycle = self.lifecycle.lock().await;
                if is_current() && written.as_ref() != Some(&state) {
                    let record = if written.is_none() { self.write_record().await } else { Ok(()) };
                    match record.and(self.write_child(&child).await).and(child.write_profile(false).await) {
                        Ok(()) => written = Some(state),
                        Err(error) => self.note_unsaved(&error),
                    }
                }
            }
        };
        tokio::select! {
            () = checkpoints => {}
            () = child.lost() => {}
        }
        let _lifecycle = self.lifecycle.lock().await;
        if is_current() {
            child.process.kill();
            self.record_loss_of_child(&child).await;
        }
    }

    /// Writes what is known of a child. One that tells nothing leaves the saved state as it is.
    async fn write_child(&self, child: &Child) -> Result<()> {
        if child.keeper.is_none() {
            return Ok(());
        }
        let known = child.known.lock().clone();
        // A default session's login is its profile's, and nobody is told of its file.
        let only_tabs = matches!(child.storage, Storage::Profile(_)) && self.record().kind == Kind::Default;
        self.write_state(if only_tabs { Saved::new(StorageState::default(), known.forge.tabs) } else { known }).await
    }

    /// The state of a session on the `playwright` engine, unless the native engine can read it from its profile.
    pub(in crate::session) async fn state_of_child(&self) -> Result<Option<Saved>> {
        match self.child() {
            Some(child) => Ok(Some(child.read(true).await)),
            None if self.record().browser_name == BrowserName::Chromium => Ok(None),
            None => Ok(Some(self.read_state().await?.unwrap_or_default())),
        }
    }

    /// Saves the state of the session's child, if it has one, and ends it. The caller holds `lifecycle`.
    pub(in crate::session) async fn put_child_away(&self, why: Option<String>) -> Result<()> {
        let Some(child) = self.child() else { return Ok(()) };
        self.stop_running_call();
        child.read(true).await;
        let written = self.write_child(&child).await.and(self.release_child(&child).await);
        self.state().absence = why;
        written.and(self.write_record().await)
    }

    /// Ends the session's child, if it has one. Only a profile keeps anything. The caller holds `lifecycle`.
    pub(in crate::session) async fn wipe_child(&self) {
        if let Some(child) = self.child() {
            child.read(false).await;
            let released = self.release_child(&child).await;
            released.unwrap_or_else(|error| tracing::warn!(%error, "a profile's session cookies were not saved"));
        }
    }

    /// Keeps what is known of a child that has died, for the next call to bring back. The caller holds `lifecycle`.
    pub(super) async fn record_loss_of_child(&self, child: &Child) {
        self.apply(Event::Lost);
        let written = self.write_child(child).await.and(self.release_child(child).await);
        if let Err(error) = written.and(self.write_record().await) {
            self.note_kept_in_memory(&error);
        }
        let mut state = self.state();
        state.failures += 1;
        state.absence = Some("The @playwright/mcp child or its browser ended unexpectedly".into());
        state.last_error = Some("the @playwright/mcp child or its browser ended unexpectedly".into());
    }

    async fn release_child(&self, child: &Child) -> Result<()> {
        {
            let mut state = self.state();
            (state.child, state.record.live) = (None, false);
        }
        let written = child.write_profile(child.close().await).await;
        child.holdings.lock().take();
        written
    }
}

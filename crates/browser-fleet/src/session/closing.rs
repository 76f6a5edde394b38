//! The ways in which a session stops being live: put away, lost with its browser, or discarded.

use std::{fs, time::Duration};

use browser_driver::Capture;

use super::{Live, Session, status::Event};
use crate::{Error, Fleet, error::Result, fs::off_thread, store::Tabs};

/// A page that keeps the last capture waiting for longer is closed with its state as last known.
const LAST_CAPTURE_LIMIT: Duration = Duration::from_secs(10);

impl Session {
    /// Stops the running call, saves the state and closes the tabs. `why` is told when it is next opened.
    ///
    /// If the state cannot be written it is kept in memory, and that is the error.
    pub async fn put_away(&self, why: Option<String>) -> Result<()> {
        self.stop_running_call();
        let _lifecycle = self.lifecycle.lock().await;
        self.put_away_locked(why).await
    }

    /// Puts the session away unless something is in progress in it. Tells whether it did.
    pub async fn put_away_if_idle(&self, why: &str) -> bool {
        let (Ok(_turn), true) = (self.turn.try_acquire(), self.is_open()) else { return false };
        let Ok(_lifecycle) = tokio::time::timeout(LAST_CAPTURE_LIMIT, self.lifecycle.lock()).await else {
            return false;
        };
        if self.live().is_some_and(|live| live.is_busy()) {
            return false;
        }
        if let Err(error) = self.put_away_locked(Some(why.to_owned())).await {
            self.note_kept_in_memory(&error);
        }
        true
    }

    pub(super) async fn put_away_locked(&self, why: Option<String>) -> Result<()> {
        self.apply(Event::Close);
        let mut saved = self.put_child_away(why.clone()).await;
        if let Some(live) = self.live() {
            self.stop_running_call();
            let _ = tokio::time::timeout(LAST_CAPTURE_LIMIT, live.refresh(Capture::Exact)).await;
            saved = self.write_live(&live, live.tab_states()).await;
            self.release(&live).await;
            self.state().absence = why;
            saved = saved.and(self.write_record().await);
        }
        self.apply(Event::Closed);
        saved
    }

    /// Keeps what is known of a session whose browser has died, for its next call to bring back.
    pub(super) async fn record_loss(&self, live: &Live) {
        self.apply(Event::Lost);
        let mut tabs = live.tab_states();
        if tabs.list.is_empty() {
            // A browser that is told to quit closes its tabs first.
            let written = self.read_state().await.ok().flatten().map(|saved| saved.forge.tabs).unwrap_or_default();
            tabs = Tabs { contexts: tabs.contexts, ..written };
        }
        if let Some(berth) = live.berth().filter(|_| live.is_guest()) {
            berth.reserve_tabs(tabs.list.iter().map(|tab| tab.id.clone()));
        }
        let written = self.write_live(live, tabs).await;
        self.release(live).await;
        if let Err(error) = written.and(self.write_record().await) {
            self.note_kept_in_memory(&error);
        }
        let mut state = self.state();
        state.failures += 1;
        let cause = if live.host.is_attached() {
            "The connection to the browser broke"
        } else {
            "The browser exited unexpectedly"
        };
        (state.absence, state.last_error) = (Some(cause.into()), Some(cause.into()));
    }

    async fn release(&self, live: &Live) {
        {
            let mut state = self.state();
            (state.live, state.record.live) = (None, false);
        }
        self.recorder.cut().await;
        live.close_runners().into_iter().for_each(|loss| self.note(loss));
        live.close_groups().await;
        live.holdings.lock().take();
    }

    pub(super) fn stop_running_call(&self) {
        std::mem::take(&mut self.state().interrupt).cancel();
    }

    /// Lets a broken session be opened again.
    pub fn reset(&self) {
        self.state().failures = 0;
        self.apply(Event::Reset);
    }

    /// Closes it without keeping its state, so that it starts afresh. A profile keeps its login.
    pub async fn wipe(&self) -> Result<()> {
        let _lifecycle = self.lifecycle.lock().await;
        self.reset();
        self.apply(Event::Close);
        self.wipe_child().await;
        if let Some(live) = self.live() {
            live.close_runners();
            if let Some(profile) = &live.host.profile {
                let _ = tokio::time::timeout(LAST_CAPTURE_LIMIT, live.group.capture(Capture::Light)).await;
                let _ = profile.checkpoint().await;
            }
            self.release(&live).await;
        }
        self.recorder.finish().await;
        let files = {
            let mut state = self.state();
            (state.unwritten, state.absence, state.routes) = (None, None, Default::default());
            state.record.live = false;
            state.record.state_file.clone().map(|file| [self.record_file.clone(), file])
        };
        self.apply(Event::Closed);
        for file in files.into_iter().flatten().filter(|file| file.exists()) {
            fs::remove_file(&file).map_err(Error::file("delete", file))?;
        }
        Ok(())
    }

    /// Ends the session for good, with its state, and with its profile if that came with it and nobody else uses it.
    pub async fn discard(&self, fleet: &Fleet) -> Result<()> {
        self.state().discarded = true;
        self.stop_running_call();
        let wiped = self.wipe().await;
        fleet.sessions().remove(self);
        let record = self.record();
        let Some(profile) = record.profile.filter(|profile| record.owns_profile && profile.exists()) else {
            return wiped;
        };
        let is_shared = !fleet.sessions().select(|other| other.profile.as_ref() == Some(&profile)).is_empty();
        let stopped = match fleet.hosts().of_profile(profile.clone()) {
            Some(berth) if !is_shared => berth.stop_if_empty().await,
            _ => !is_shared,
        };
        if stopped && browser_driver::profile_holder(&profile).is_none() {
            off_thread(move || fs::remove_dir_all(&profile).map_err(Error::file("delete", profile))).await?;
        }
        wiped
    }
}

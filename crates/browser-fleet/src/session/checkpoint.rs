//! Writes a live session's state down within a second of a change, off the path of the answer where that can be.

use std::{sync::Arc, time::Duration};

use browser_driver::{Capture, PageGroup, StorageState};
use futures_util::future::{join, join_all};

use super::{Kind, Live, Session};
use crate::{
    Fleet,
    caller::Caller,
    error::Result,
    store::{Saved, Tabs},
};

/// Cookies change without an event, so they have to be looked at.
const INTERVAL: Duration = Duration::from_millis(400);
const CATCH_UP_LIMIT: Duration = Duration::from_secs(10);

/// Differs whenever a session's state does: each jar's revision, each tab's, and the current tab.
pub(super) type Fingerprint = (Vec<u64>, Vec<((String, u64), u32)>, usize);

/// How much keeps a group's state safe: `depth`, if that is all its own. A profile's databases are on disk.
fn depth_for(group: &PageGroup, depth: Capture) -> Capture {
    if group.context_id().is_none() { Capture::Light } else { depth }
}

impl Live {
    /// The groups whose login is ours to keep.
    fn kept_groups(&self) -> Vec<PageGroup> {
        self.groups().into_iter().skip(self.is_guest().into()).collect()
    }

    pub(super) async fn refresh(&self, depth: Capture) {
        // What cannot be read stays as it was last known.
        join_all(self.kept_groups().iter().map(|group| group.capture(depth_for(group, depth)))).await;
    }

    async fn refresh_cookies(&self) {
        join_all(self.kept_groups().iter().map(PageGroup::refresh_cookies)).await;
    }

    async fn refresh_origins(&self) {
        join_all(self.kept_groups().iter().map(|group| group.capture_origins(depth_for(group, Capture::Changes))))
            .await;
    }

    fn fingerprint(&self) -> Fingerprint {
        let (tabs, current) = self.tabs();
        let tabs: Vec<_> = tabs.iter().map(|tab| (tab.page.tab_revision(), tab.page.next_frame_number())).collect();
        (self.groups().iter().map(|group| group.jar().revision()).collect(), tabs, current)
    }

    fn state_with(&self, tabs: Tabs) -> Saved {
        let mut saved = Saved::new(self.group.jar().export(), tabs);
        saved.forge.not_carried = self.groups().iter().flat_map(|group| group.jar().skipped()).collect();
        saved
    }
}

impl Session {
    /// Runs for as long as `live` is the session's, and records the death of its browser.
    pub(super) async fn keep_checkpoints(self: Arc<Self>, live: Arc<Live>) {
        // Apart, so that a page that is slow to give up its storage does not hold back the rest.
        let cookies = self.write_after_each(&live, || live.refresh_cookies());
        let origins = self.write_after_each(&live, || live.refresh_origins());
        self.write_changes(&live).await;
        join(cookies, origins).await;
        let _lifecycle = self.lifecycle.lock().await;
        if self.is_in(&live) {
            self.record_loss(&live).await;
        }
    }

    fn is_in(&self, live: &Arc<Live>) -> bool {
        self.live().is_some_and(|current| Arc::ptr_eq(&current, live))
    }

    /// Ends when the session has left `live`, or its browser has died.
    async fn write_after_each<F: Future<Output = ()>>(&self, live: &Arc<Live>, reading: impl Fn() -> F) {
        while self.is_in(live) {
            let next = async {
                tokio::time::sleep(INTERVAL).await;
                if self.is_in(live) {
                    reading().await;
                }
            };
            tokio::select! {
                () = next => self.write_changes(live).await,
                () = live.host.browser.closed() => return,
            }
        }
    }

    /// Where checkpoints cannot keep up, the answer waits for one. So a login that an agent has seen is safe under any load.
    pub async fn catch_up(self: &Arc<Self>, live: &Arc<Live>) {
        if live.host.browser.is_strained() {
            let (session, live) = (self.clone(), live.clone());
            let checkpoint = tokio::spawn(async move {
                live.refresh(Capture::Changes).await;
                session.write_changes(&live).await;
            });
            let _ = tokio::time::timeout(CATCH_UP_LIMIT, checkpoint).await;
        }
    }

    async fn write_changes(&self, live: &Arc<Live>) {
        let _lifecycle = self.lifecycle.lock().await;
        if !self.is_in(live) || live.host.browser.is_closed() || self.state().record.state_file.is_none() {
            return;
        }
        let (fingerprint, written) = (live.fingerprint(), live.written.lock().clone());
        if written.as_ref() == Some(&fingerprint) {
            return;
        }
        let record = if written.is_none() { self.write_record().await } else { Ok(()) };
        // Right after opening, the file still holds all that there is, and the jar may not have been read yet.
        let state = if written.is_none() && !live.is_guest() && live.group.cookies().await.is_err() {
            Ok(())
        } else {
            self.write_live(live, live.tab_states()).await
        };
        match record.and(state) {
            Ok(()) => *live.written.lock() = Some(fingerprint),
            Err(error) => self.note_unsaved(&error),
        }
    }

    /// Writes what is known of a live session, without asking the browser.
    pub(super) async fn write_live(&self, live: &Live, tabs: Tabs) -> Result<()> {
        let profile = match &live.host.profile {
            Some(profile) => profile.checkpoint().await,
            None => Ok(()),
        };
        // A default session's login is its profile's, and nobody is told of its file.
        let only_tabs = live.is_on_profile() && self.record().kind == Kind::Default;
        self.write_state(if only_tabs { Saved::new(StorageState::default(), tabs) } else { live.state_with(tabs) })
            .await
            .and(profile)
    }

    /// The session's whole state as of now. A live session does not notice, and a closed one stays closed.
    pub async fn exact_state(&self, fleet: &Fleet, caller: &Caller) -> Result<Saved> {
        let _lifecycle = self.lifecycle.lock().await;
        self.exact_state_locked(fleet, caller).await
    }

    async fn exact_state_locked(&self, fleet: &Fleet, caller: &Caller) -> Result<Saved> {
        if let Some(saved) = self.state_of_child().await? {
            return Ok(saved);
        }
        if self.record().attached.as_deref() == Some(crate::hosts::relay::RELAY) {
            return Err(crate::Error::refused("The relay cannot save or fork a session: its login is the person's."));
        }
        if let Some(live) = self.live() {
            let captures = join_all(live.groups().iter().map(|group| group.capture(Capture::Exact))).await;
            if captures.iter().all(Result::is_ok) {
                return Ok(live.state_with(live.tab_states()));
            }
            self.record_loss(&live).await;
        }
        let (record, saved) = (self.record(), self.read_state().await?.unwrap_or_default());
        let Some(folder) =
            record.profile.as_deref().filter(|folder| !record.seed_pending && !record.fell_back && folder.exists())
        else {
            return Ok(saved);
        };
        // The profile may have changed since, through another session, and only its browser can read it.
        let launch = record.browser_config(&caller.config().browser).source(
            &caller.settings,
            Some(folder),
            &fleet.scratch_folder(),
        )?;
        let (_lease, host) = fleet.hosts().join(&launch, self.as_member(), &mut Vec::new()).await?;
        let group = &host.profile.as_ref().expect("a profile's host has a keeper").group;
        group.capture(Capture::Exact).await?;
        let mut state = Saved::new(group.jar().export(), saved.forge.tabs);
        state.forge.not_carried = group.jar().skipped();
        Ok(state)
    }

    /// Writes the whole state now, and gives the file and what it lacks.
    pub async fn save(&self, fleet: &Fleet, caller: &Caller) -> Result<(std::path::PathBuf, Vec<String>)> {
        let _lifecycle = self.lifecycle.lock().await;
        let (record, saved) = (self.record(), self.exact_state_locked(fleet, caller).await?);
        let not_carried = saved.forge.not_carried.clone();
        match record.state_file.filter(|_| record.kind == Kind::Named) {
            Some(file) => self.write_state(saved).await.map(|()| (file, not_carried)),
            // Its own file, if any, ends with it. This copy is the caller's.
            None => {
                let (file, _) = caller.files.create_stamped("storage-state", "json", jiff::Timestamp::now())?;
                saved.store(file.clone()).await.map(|()| (file, not_carried))
            }
        }
    }
}

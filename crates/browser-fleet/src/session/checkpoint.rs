//! Writes a live session's state down within a second of a change, off the path of any answer.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use browser_driver::{Capture, StorageState};

use super::{Kind, Live, Session};
use crate::{
    Fleet,
    caller::Caller,
    error::Result,
    store::{Saved, Tabs},
};

/// Cookies change without an event, so they have to be looked at.
const INTERVAL: Duration = Duration::from_millis(400);

impl Live {
    /// Reads what it takes to keep its state safe, at `depth` if that is all its own. A profile's databases are on disk.
    pub(super) async fn refresh(&self, depth: Capture) {
        if !self.is_guest() {
            let _ = self.group.capture(if self.is_on_profile() { Capture::Light } else { depth }).await;
        }
    }

    /// Differs whenever its state does.
    fn fingerprint(&self) -> impl PartialEq + use<> {
        let (tabs, current) = self.tabs();
        let tabs: Vec<_> = tabs.iter().map(|tab| (tab.page.tab_revision(), tab.page.next_frame_number())).collect();
        (self.group.jar().revision(), tabs, current)
    }

    fn state_with(&self, tabs: Tabs) -> Saved {
        let mut saved = Saved::new(self.group.jar().export(), tabs);
        saved.forge.not_carried = self.group.jar().skipped();
        saved
    }
}

impl Session {
    /// Runs for as long as `live` is the session's, and records the death of its browser.
    pub(super) async fn keep_checkpoints(self: Arc<Self>, live: Arc<Live>) {
        let is_current = || self.live().is_some_and(|current| Arc::ptr_eq(&current, &live));
        let (mut written, mut pause) = (None, Duration::ZERO);
        loop {
            let checkpoint = async {
                tokio::time::sleep(pause).await;
                let started = Instant::now();
                if is_current() && written.is_some() {
                    live.refresh(Capture::Changes).await;
                }
                // A large database that keeps changing must not keep its page busy.
                pause = INTERVAL.max(started.elapsed().min(INTERVAL * 25));
            };
            tokio::select! {
                () = checkpoint => {}
                () = live.host.browser.closed() => {}
            }
            let _lifecycle = self.lifecycle.lock().await;
            if !is_current() {
                return;
            }
            if live.host.browser.is_closed() {
                return self.record_loss(&live).await;
            }
            let fingerprint = live.fingerprint();
            if written.as_ref() == Some(&fingerprint) || self.record().state_file.is_none() {
                written = Some(fingerprint);
                continue;
            }
            let record = if written.is_none() { self.write_record().await } else { Ok(()) };
            // Right after opening, the file still holds all that there is, and the jar may not have been read yet.
            let state = if written.is_none() && !live.is_guest() && live.group.cookies().await.is_err() {
                Ok(())
            } else {
                self.write_live(&live, live.tab_states()).await
            };
            match record.and(state) {
                Ok(()) => written = Some(fingerprint),
                Err(error) => {
                    self.note(format!(
                        "The session's state is not being saved, and its last good state stays. {error}"
                    ));
                    live.refresh(Capture::Changes).await;
                }
            }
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
        if self.record().attached.as_deref() == Some(crate::relay::RELAY) {
            return Err(crate::Error::refused("The relay cannot save or fork a session: its login is the person's."));
        }
        if let Some(live) = self.live() {
            if live.group.capture(Capture::Exact).await.is_ok() {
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

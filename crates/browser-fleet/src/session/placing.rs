//! Finds a session its desk and its host: here, or on another machine.

use std::sync::Arc;

use browser_driver::Error as DriverError;
use forge_primitives::ProfileMode;

use super::Session;
use crate::{
    Error, Fleet,
    caller::Caller,
    config::{BrowserConfig, When},
    desks::{Place, Seat},
    error::Result,
    hosts::{Host, Lease, Source},
};

impl Session {
    /// Where it may be live, the preferred place first. A profile is a folder here, so only an isolated session can leave.
    pub fn places(&self, caller: &Caller) -> &'static [Place] {
        let record = &self.state().record;
        let may_leave =
            record.is_isolated() && record.executable_path.is_none() && !caller.config().browser.is_attached();
        match caller.settings.remote.as_ref().filter(|_| may_leave) {
            Some(remote) if remote.when == Some(When::Always) => &[Place::Remote],
            Some(_) => &[Place::Local, Place::Remote],
            None => &[Place::Local],
        }
    }

    pub(super) async fn find_host(
        self: &Arc<Self>,
        fleet: &Fleet,
        caller: &Caller,
        config: &BrowserConfig,
    ) -> Result<(Seat, Lease, Arc<Host>)> {
        let places = self.places(caller);
        let mut seat = fleet.take_desk(self, caller, places).await?;
        if let Some(remote) = caller.settings.remote.as_ref().filter(|_| seat.place == Place::Remote) {
            caller.progress.report("Waiting for a remote browser");
            match self.join(fleet, &config.remote_source(remote, &caller.settings)).await {
                Ok((lease, host)) => return Ok((seat, lease, host)),
                Err(error) if !places.contains(&Place::Local) => return Err(error),
                Err(error) => self.note(format!("This session takes a local desk. {error}")),
            }
            drop(seat);
            seat = fleet.take_desk(self, caller, &[Place::Local]).await?;
        }
        let (lease, host) = self.join_local(fleet, caller, config).await?;
        Ok((seat, lease, host))
    }

    async fn join_local(&self, fleet: &Fleet, caller: &Caller, config: &BrowserConfig) -> Result<(Lease, Arc<Host>)> {
        let record = self.record();
        let source_of = |profile| config.source(&caller.settings, profile, &fleet.scratch_folder());
        fleet.free_profile(record.profile.as_deref()).await;
        let source = match &config.relay {
            Some(choice) => fleet.relay().reach(choice, config, caller).await?,
            None => source_of(record.profile.as_deref())?,
        };
        match self.join(fleet, &source).await {
            Err(locked @ Error::Browser(DriverError::ProfileLocked { .. }))
                if record.profile_mode == ProfileMode::FallbackIsolated =>
            {
                self.note(format!("This session goes on isolated, without its profile's login. {locked}"));
                self.join(fleet, &source_of(None)?).await
            }
            joined => joined,
        }
    }

    async fn join(&self, fleet: &Fleet, source: &Source) -> Result<(Lease, Arc<Host>)> {
        let mut notes = Vec::new();
        let joined = fleet.hosts().join(source, self.as_member(), &mut notes).await?;
        notes.into_iter().for_each(|note| self.note(note));
        Ok(joined)
    }
}

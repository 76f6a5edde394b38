//! The launcher of real browsers, and the one place that chooses between the two engines.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use async_trait::async_trait;

use super::{Engine, Launcher, SharedHost, Start, child, native};
use crate::{
    Error,
    caller::Caller,
    config::{BrowserName, EngineName, When},
    desks::DeskLocation,
    error::Result,
    fs::off_thread,
    handoff::Links,
    hosts::{HostSlot, Hosts, Member, Source},
    store::{RELAY, Record, Saved},
};

pub(crate) struct Browsers(pub Arc<Hosts>, pub Arc<Links>);

#[async_trait]
impl Launcher for Browsers {
    /// A profile is a folder here, so only an isolated session can leave. A fence holds only in a browser of our own.
    fn places(&self, record: &Record, caller: &Caller) -> &'static [DeskLocation] {
        let may_leave = record.engine == EngineName::Native
            && record.is_isolated()
            && record.policies.is_empty()
            && record.executable_path.is_none()
            && !caller.config().browser.is_attached();
        match caller.settings.remote.as_ref().filter(|_| may_leave) {
            Some(remote) if remote.when == Some(When::Always) => &[DeskLocation::Remote],
            Some(_) => DeskLocation::ALL,
            None => &[DeskLocation::Local],
        }
    }

    /// A child does not need its profile: it can go on with a copy of the login.
    fn needed_profile<'a>(&self, record: &'a Record) -> Option<&'a Path> {
        record.profile.as_deref().filter(|_| record.engine == EngineName::Native)
    }

    async fn start(&self, request: Start<'_>) -> Result<Arc<dyn Engine>> {
        Ok(match request.record.engine {
            EngineName::Native => Arc::new(native::start(&self.0, &self.1, request).await?),
            EngineName::Playwright => Arc::new(child::start(&self.0, request).await?),
        })
    }

    fn host_for(&self, record: &Record, caller: &Caller) -> Result<Option<Arc<dyn SharedHost>>> {
        let hosts = &self.0;
        let slot = match &record.profile {
            Some(profile) => hosts.of_profile(profile.clone()),
            None if record.attached.as_deref() == Some(RELAY) => {
                hosts.relay.source(caller.config().profile_dir_name.as_deref()).and_then(|source| hosts.find(&source))
            }
            None if !self.places(record, caller).contains(&DeskLocation::Local) => None,
            None => {
                let config = record.browser_config(&caller.config().browser);
                hosts.find(&Source::local(&config, &caller.settings, None, &hosts.scratch)?)
            }
        };
        Ok(slot.filter(|slot| slot.host().is_some()).map(|slot| slot as Arc<dyn SharedHost>))
    }

    /// The profile may have changed through another session, and only Chromium can read it.
    async fn read_profile(&self, record: &Record, member: Member, caller: &Caller) -> Result<Option<Saved>> {
        let is_readable = |folder: &&Path| record.browser_name == BrowserName::Chromium && folder.exists();
        let Some(folder) = record.profile.as_deref().filter(is_readable) else { return Ok(None) };
        let config = record.browser_config(&caller.config().browser);
        let source = Source::local(&config, &caller.settings, Some(folder), &self.0.scratch)?;
        let (_lease, host) = self.0.join(&source, member, &mut Vec::new()).await?;
        host.profile.as_ref().expect("a profile's host has a keeper").read_login().await.map(Some)
    }

    async fn delete_profile(&self, profile: PathBuf) -> Result<()> {
        if let Some(slot) = self.0.of_profile(profile.clone())
            && !HostSlot::stop_if_empty(&slot).await
        {
            return Ok(());
        }
        off_thread(move || {
            if !profile.exists() || browser_driver::profile_holder(&profile).is_some() {
                return Ok(());
            }
            fs::remove_dir_all(&profile).map_err(Error::file("delete", profile))
        })
        .await
    }

    async fn stop(&self) {
        self.0.stop_all().await;
    }
}

#[async_trait]
impl SharedHost for HostSlot {
    fn member_ids(&self) -> Vec<String> {
        self.members().into_iter().map(|member| member.id).collect()
    }

    async fn stop_if_empty(&self) -> bool {
        HostSlot::stop_if_empty(self).await
    }

    async fn stop(&self) {
        HostSlot::stop(self).await;
    }
}

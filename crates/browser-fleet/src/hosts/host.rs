//! One running browser, and where it came from.

use std::path::Path;

use browser_driver::{Browser, Endpoint, LaunchOptions, StartError};

use super::{
    profile::ProfileKeeper,
    remote::{RemoteBrowser, RemoteSource},
    spare::Spare,
};
use crate::{Error, error::Result, hosts::relay::RelayedProfile, vault::Vault};

/// Isolated sessions share a process up to this number, which bounds what one crash interrupts.
const SESSIONS_PER_POOL_HOST: usize = 32;

/// How a host comes by its browser.
#[derive(Clone, Debug, Eq, Hash, PartialEq)]
pub(crate) enum Source {
    /// The host launches a browser, on a profile or for isolated sessions.
    Launch(Box<LaunchOptions>),
    /// Somebody else's, which is only ever let go.
    Endpoint(Endpoint),
    /// A person's, through the extension. It too is only let go.
    Relay(RelayedProfile),
    /// The host uses a browser on another machine, for isolated sessions.
    Remote(Box<RemoteSource>),
}

impl Source {
    pub fn launch(&self) -> Option<&LaunchOptions> {
        match self {
            Self::Launch(options) => Some(options),
            _ => None,
        }
    }

    pub fn profile(&self) -> Option<&Path> {
        self.launch()?.user_data_dir.as_deref()
    }

    /// How many sessions share one of its browsers.
    pub(super) fn capacity(&self) -> usize {
        match self {
            Self::Launch(options) if options.user_data_dir.is_none() => SESSIONS_PER_POOL_HOST,
            Self::Remote(source) => source.remote.sessions_per_browser.unwrap_or(1),
            _ => usize::MAX,
        }
    }
}

pub(crate) struct Host {
    pub browser: Browser,
    pub source: Source,
    pub profile: Option<ProfileKeeper>,
    pub spare: Spare,
    remote: Option<RemoteBrowser>,
}

impl Host {
    /// `number` counts the hosts of one source. A Grid's sessions are noted in the folder `grid_folder`.
    pub(super) async fn start(
        source: &Source,
        number: usize,
        grid_folder: &Path,
        vault: &Vault,
        notes: &mut Vec<String>,
    ) -> Result<Self> {
        let mut remote = None;
        let mut missing = Vec::new();
        let saved = match source.profile() {
            Some(folder) => Some((folder, ProfileKeeper::load(folder, vault, &mut missing).await?)),
            None => None,
        };
        notes.extend(missing.iter().map(|what| format!("Not restored: {what}.")));
        let browser = match source {
            Source::Launch(options) => {
                if !options.headless && !forge_system::SYSTEM.has_desktop(&options.env) {
                    return Err(StartError::NoDisplay.into());
                }
                Browser::launch(options).await?
            }
            Source::Endpoint(endpoint) => Browser::connect(endpoint).await?,
            Source::Relay(profile) => profile.attach().await?,
            Source::Remote(source) => {
                let (browser, acquired) = source.acquire(number, grid_folder).await?;
                remote = Some(acquired);
                browser
            }
        };
        let mut host = Self { browser, source: source.clone(), profile: None, spare: Spare::default(), remote };
        if let Some((folder, saved)) = saved {
            match ProfileKeeper::restore(folder, saved, &host.browser, vault).await {
                Ok(keeper) => host.profile = Some(keeper),
                Err(error) => {
                    host.stop().await;
                    return Err(error);
                }
            }
        }
        tracing::info!(pid = host.browser.pid(), browser = host.describe(), profile = ?source.profile(), "host started");
        Ok(host)
    }

    pub(super) async fn stop(&self) {
        match &self.profile {
            Some(profile) => profile.close_browser(&self.browser).await,
            None => drop(self.browser.close().await),
        }
        if let Some(remote) = &self.remote {
            remote.release().await;
        }
    }

    /// The executable or the address.
    pub fn describe(&self) -> String {
        match &self.source {
            Source::Launch(options) => options.executable.display().to_string(),
            Source::Endpoint(endpoint) => endpoint.origin(),
            Source::Relay(profile) => format!("relay to {}", profile.name),
            Source::Remote(_) => self.remote.iter().map(|remote| remote.address.as_str()).collect(),
        }
    }

    pub fn is_remote(&self) -> bool {
        self.remote.is_some()
    }

    /// Whether the browser is somebody else's.
    pub fn is_attached(&self) -> bool {
        self.source.launch().is_none()
    }

    /// The ids of the unpacked extensions that it has loaded.
    pub fn extensions(&self) -> Vec<String> {
        self.source.launch().into_iter().flat_map(|options| options.extensions.keys().cloned()).collect()
    }

    /// A headless caller may join a headed host.
    pub(super) fn suits(&self, wanted: &Source) -> bool {
        self.source.launch().zip(wanted.launch()).is_none_or(|(running, wanted)| {
            (wanted.headless || !running.headless)
                && wanted.extensions == running.extensions
                && (&wanted.executable, &wanted.args, &wanted.proxy, wanted.sandbox)
                    == (&running.executable, &running.args, &running.proxy, running.sandbox)
        })
    }

    /// Lets a caller join a host that differs from what it asked for, with a note, unless the difference matters.
    pub(super) fn admit(&self, wanted: &Source, others: &str) -> Result<String> {
        let difference = match self.source.launch().zip(wanted.launch()) {
            Some((running, wanted)) if !wanted.headless && running.headless => "without a window",
            Some((running, wanted)) if wanted.proxy != running.proxy => "with another proxy",
            _ => {
                return Ok(format!(
                    "This profile's browser was already running for {others}, so its executable, extensions and launch options are theirs."
                ));
            }
        };
        Err(Error::Refused(format!(
            "This profile's browser is running {difference}, and is in use by {others}. Use another --profile or --isolated, or have a lead call browser_end_host."
        )))
    }
}

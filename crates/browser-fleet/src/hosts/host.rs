//! One running browser, and where it came from.

use std::path::Path;

use browser_driver::{Browser, Endpoint, LaunchOptions};

use super::profile::ProfileKeeper;
use crate::{Error, error::Result, relay::RelayedProfile};

/// How a host comes by its browser.
#[derive(Clone, Debug, Eq, Hash, PartialEq)]
pub(crate) enum Source {
    /// It starts one: on a profile, or for isolated sessions.
    Launch(Box<LaunchOptions>),
    /// Somebody else's, which is only ever let go.
    Endpoint(Endpoint),
    /// A person's, through the extension. It too is only let go.
    Relay(RelayedProfile),
}

impl Source {
    pub fn launch(&self) -> Option<&LaunchOptions> {
        match self {
            Self::Launch(options) => Some(options),
            Self::Endpoint(_) | Self::Relay(_) => None,
        }
    }

    pub fn profile(&self) -> Option<&Path> {
        self.launch()?.user_data_dir.as_deref()
    }

    /// The executable or the address.
    pub fn describe(&self) -> String {
        match self {
            Self::Launch(options) => options.executable.display().to_string(),
            Self::Endpoint(endpoint) => endpoint.origin(),
            Self::Relay(profile) => format!("relay to {}", profile.name),
        }
    }
}

pub(crate) struct Host {
    pub browser: Browser,
    pub source: Source,
    pub profile: Option<ProfileKeeper>,
}

impl Host {
    pub(super) async fn start(source: &Source, notes: &mut Vec<String>) -> Result<Self> {
        let was_used_since = source.profile().is_some_and(ProfileKeeper::was_used_since);
        let browser = match source {
            Source::Launch(options) => {
                let has_display = ["DISPLAY", "WAYLAND_DISPLAY"].iter().any(|name| options.env.contains_key(*name));
                if !options.headless && cfg!(target_os = "linux") && !has_display {
                    return Err(Error::refused(
                        "A browser with a window needs a display, and none is set. Use --headless, or set DISPLAY.",
                    ));
                }
                Browser::launch(options).await?
            }
            Source::Endpoint(endpoint) => Browser::connect(endpoint).await?,
            Source::Relay(profile) => profile.attach().await?,
        };
        let mut host = Self { browser, source: source.clone(), profile: None };
        if let Some(folder) = source.profile() {
            match ProfileKeeper::restore(folder, was_used_since, &host.browser, notes).await {
                Ok(keeper) => host.profile = Some(keeper),
                Err(error) => {
                    host.stop().await;
                    return Err(error);
                }
            }
        }
        tracing::info!(pid = host.browser.pid(), browser = source.describe(), profile = ?source.profile(), "host started");
        Ok(host)
    }

    pub(super) async fn stop(&self) {
        match &self.profile {
            Some(profile) => profile.close_browser(&self.browser).await,
            None => drop(self.browser.close().await),
        }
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

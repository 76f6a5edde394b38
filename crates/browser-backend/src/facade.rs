//! Where this process's browser calls go: to the daemon, or with `--standalone` to a fleet of its own.

use std::{fs::File, sync::Arc};

use anyhow::Result;
use async_trait::async_trait;
use browser_fleet::{Fleet, FleetStatus, Settings};
use forge_mcp::{BrowserFacade, FleetLoad};
use forge_primitives::{BrowserAnswer, BrowserCall, Progress, SessionSlot};
use tempfile::TempDir;

use crate::{
    daemon::{self, Listener, lease::Lease, link::Link},
    home::Home,
};

/// The browsers behind a server.
pub enum Backend {
    Daemon(Arc<Link>),
    Standalone(Arc<Standalone>),
}

/// A fleet in this process, in the first standalone home that no other process is using.
pub struct Standalone {
    fleet: Fleet,
    settings: Arc<Settings>,
    /// For `handoff answer`, where the sandbox allows a socket.
    listener: Option<Listener>,
    _lease: Option<Lease>,
    _lock: File,
    _temporary: Option<TempDir>,
}

impl Backend {
    pub fn new(home: &Home, settings: Settings, standalone: bool) -> Result<Self> {
        if standalone {
            Ok(Self::Standalone(Arc::new(Standalone::open(home, settings)?)))
        } else {
            Ok(Self::Daemon(Arc::new(Link::new(home.clone(), settings))))
        }
    }

    pub fn facade(&self) -> Arc<dyn BrowserFacade> {
        match self {
            Self::Daemon(link) => link.clone(),
            Self::Standalone(standalone) => standalone.clone(),
        }
    }

    /// Runs `work`, and then ends what this process started, also if it is told to end first.
    pub async fn run<T: Default>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let outcome = tokio::select! {
            outcome = work => outcome,
            () = daemon::termination() => Ok(T::default()),
        };
        if let Self::Standalone(standalone) = self {
            standalone.fleet.release_client(&standalone.settings.client_id).await;
            match &standalone.listener {
                Some(listener) => listener.stop().await,
                None => drop(standalone.fleet.stop().await),
            }
        }
        outcome
    }
}

impl Standalone {
    fn open(home: &Home, mut settings: Settings) -> Result<Self> {
        let first_free = |home: &Home| {
            let attempt = |number| {
                home.standalone(number).try_lock().map(|lock| Some((home.standalone(number), lock?))).transpose()
            };
            (0..).find_map(attempt).expect("the numbers do not run out")
        };
        let ((own, lock), temporary) = match first_free(home) {
            Ok(found) => (found, None),
            Err(error) => {
                tracing::warn!("{error:#}, so profiles and sessions last only as long as this process");
                let temporary = tempfile::Builder::new().prefix("forge-mcp-").tempdir()?;
                if settings.profile_root.starts_with(home.folder()) {
                    settings.profile_root = temporary.path().join("profiles");
                }
                (first_free(&Home::at(temporary.path().to_owned()))?, Some(temporary))
            }
        };
        let lease = Lease::take(&own, &settings.client_id).ok();
        let fleet = daemon::open_fleet(&own);
        fleet.use_relay(home.join(crate::options::relay::PAIRING_FILE));
        let listener = Listener::bind(&own, fleet.clone())
            .inspect_err(|error| tracing::warn!("{error:#}, so hand-offs cannot be answered"))
            .ok();
        Ok(Self { fleet, settings: Arc::new(settings), listener, _lease: lease, _lock: lock, _temporary: temporary })
    }
}

#[async_trait]
impl BrowserFacade for Standalone {
    async fn call(&self, call: BrowserCall, progress: Progress) -> BrowserAnswer {
        self.fleet.call(self.settings.clone(), call, progress).await
    }

    async fn release(&self, slot: &SessionSlot) {
        self.fleet.release(slot).await;
    }

    async fn load(&self) -> Option<FleetLoad> {
        Some(load_of(&self.fleet.status()))
    }
}

/// The counts in a status.
pub fn load_of(status: &FleetStatus) -> FleetLoad {
    let mut load = FleetLoad::default();
    load.hosts = status.hosts.len();
    for session in &status.sessions {
        *load.sessions.entry(session.status.to_string()).or_default() += 1;
        load.queued_calls += session.queued_calls;
    }
    load
}

//! Where this process's browser calls go: to the daemon, or with `--standalone` to a fleet of its own.

use std::{fs::File, sync::Arc};

use anyhow::Result;
use async_trait::async_trait;
use browser_fleet::{Fleet, FleetStatus, Settings};
use forge_mcp::{BrowserFacade, FleetLoad};
use forge_primitives::{BrowserAnswer, BrowserCall, Progress, SessionSlot};
use parking_lot::Mutex;
use tempfile::TempDir;

use crate::{
    daemon::{self, Listener, Program, lease::Lease, link::Link},
    home::Home,
};

/// The browsers behind a server.
pub struct Backend {
    facade: Arc<dyn BrowserFacade>,
    route: Route,
}

enum Route {
    Daemon(Arc<Link>),
    Standalone(Arc<Standalone>),
}

/// A fleet in this process, in the first standalone home that no other process is using.
struct Standalone {
    fleet: Fleet,
    settings: Arc<Settings>,
    /// Lets `handoff answer` and `dashboard` reach this fleet. There is none if the sandbox forbids sockets.
    listener: Option<Listener>,
    /// Released on closing, since an embedder may keep the facade for longer.
    locks: Mutex<Option<(File, Option<Lease>)>>,
    _temporary: Option<TempDir>,
}

impl Backend {
    /// `program` is started when a daemon is needed and none is running.
    pub fn new(home: &Home, settings: Settings, standalone: bool, program: Program) -> Result<Self> {
        let (inner, route): (Arc<dyn BrowserFacade>, _) = if standalone {
            let standalone = Arc::new(Standalone::open(home, settings.clone())?);
            (standalone.clone(), Route::Standalone(standalone))
        } else {
            let link = Arc::new(Link::new(home.clone(), settings.clone(), program));
            (link.clone(), Route::Daemon(link))
        };
        Ok(Self { facade: crate::transcribe::around(inner, &settings), route })
    }

    pub fn facade(&self) -> Arc<dyn BrowserFacade> {
        self.facade.clone()
    }

    /// Runs `work` until it ends or this process is told to end, and then closes the backend.
    pub async fn run<T: Default>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let outcome = tokio::select! {
            outcome = work => outcome,
            () = daemon::termination() => Ok(T::default()),
        };
        self.close().await.and(outcome)
    }

    /// Ends what this client started. The error names the sessions whose state could not be saved.
    pub async fn close(&self) -> Result<()> {
        let standalone = match &self.route {
            Route::Standalone(standalone) => standalone,
            Route::Daemon(link) => {
                link.give_up_lease();
                return Ok(());
            }
        };
        standalone.fleet.release_client(&standalone.settings.client_id).await;
        let unsaved = match &standalone.listener {
            Some(listener) => listener.stop().await,
            None => standalone.fleet.stop().await,
        };
        standalone.locks.lock().take();
        daemon::ensure_saved(&unsaved)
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
        Ok(Self {
            fleet,
            settings: Arc::new(settings),
            listener,
            locks: Mutex::new(Some((lock, lease))),
            _temporary: temporary,
        })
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

    async fn note_refusal(&self, slot: &SessionSlot, tool: &str, reason: &str) {
        self.fleet.note_refusal(slot, tool, reason);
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

//! Where this process's browser calls go: to the daemon, or to a fleet of its own.

use std::{
    fs::File,
    sync::{Arc, OnceLock},
};

use anyhow::Result;
use async_trait::async_trait;
use browser_fleet::{Fleet, FleetStatus, Settings};
use forge_mcp::{BrowserFacade, FleetLoad};
use forge_primitives::{BrowserAnswer, BrowserCall, BrowserPart, Progress, SessionSlot};
use parking_lot::Mutex;
use tempfile::TempDir;

use crate::{
    daemon::{self, Listener, Program, lease::Lease, link::Link},
    home::Home,
};

/// The browsers behind a server.
pub struct Backend {
    facade: Arc<dyn BrowserFacade>,
    route: Arc<Route>,
}

/// The daemon, until it turns out that there can be none.
struct Route {
    home: Home,
    settings: Settings,
    /// The link to the daemon. It is `None` with `--standalone`.
    link: Option<Link>,
    standalone: OnceLock<Standalone>,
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
        let link = (!standalone).then(|| Link::new(home.clone(), settings.clone(), program));
        let route = Arc::new(Route { home: home.clone(), settings, link, standalone: OnceLock::new() });
        if standalone {
            route.go_alone()?;
        }
        Ok(Self { facade: crate::transcribe::around(route.clone(), &route.settings), route })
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
        self.route.link.iter().for_each(Link::give_up_lease);
        let Some(standalone) = self.route.standalone.get() else { return Ok(()) };
        standalone.fleet.release_client(&standalone.settings.client_id).await;
        let unsaved = match &standalone.listener {
            Some(listener) => listener.stop().await,
            None => standalone.fleet.stop().await,
        };
        standalone.locks.lock().take();
        daemon::ensure_saved(&unsaved)
    }
}

impl Route {
    fn go_alone(&self) -> Result<&Standalone> {
        let opened = Standalone::open(&self.home, self.settings.clone())?;
        Ok(self.standalone.get_or_init(|| opened))
    }

    fn current(&self) -> &dyn BrowserFacade {
        match (self.standalone.get(), &self.link) {
            (Some(standalone), _) => standalone,
            (None, link) => link.as_ref().expect("a server without a link starts alone"),
        }
    }
}

#[async_trait]
impl BrowserFacade for Route {
    async fn call(&self, call: BrowserCall, progress: Progress) -> BrowserAnswer {
        let Some(link) = self.link.as_ref().filter(|_| self.standalone.get().is_none()) else {
            return self.current().call(call, progress).await;
        };
        let absence = match link.try_call(call.clone(), progress.clone()).await {
            Ok(answer) => return answer,
            Err(absence) => absence,
        };
        if let Some(standalone) = self.standalone.get() {
            return standalone.call(call, progress).await;
        }
        let mut answer = match self.go_alone() {
            Ok(standalone) => standalone.call(call, progress).await,
            Err(error) => return BrowserAnswer::error(format!("Error: {absence}, and without it: {error:#}")),
        };
        let note = format!("This server goes on standalone, and shares no browser with other agents: {absence}.");
        tracing::warn!("{note}");
        answer.parts.push(BrowserPart::Text(format!("### Notes\n- {note}")));
        answer
    }

    async fn release(&self, slot: &SessionSlot) {
        self.current().release(slot).await;
    }

    async fn note_refusal(&self, slot: &SessionSlot, tool: &str, reason: &str) {
        self.current().note_refusal(slot, tool, reason).await;
    }

    async fn load(&self) -> Option<FleetLoad> {
        self.current().load().await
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
        fleet.keep_activity_in(if temporary.is_some() { &own } else { home }.folder().to_owned());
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
        if self.settings.records_calls_of(slot) {
            self.fleet.note_refusal(slot, tool, reason);
        }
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

//! A client's side of the socket. It starts the daemon when there is none, and again after one has died.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    io,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use anyhow::{Context, Result, anyhow, bail, ensure};
use async_trait::async_trait;
use browser_fleet::{Error, Settings};
use forge_mcp::{BrowserFacade, FleetLoad};
use forge_primitives::{BrowserAnswer, BrowserCall, BrowserPart, BrowserRequest, Progress, SessionSlot, is_repeatable};
use forge_system::{Reader, Stream, Writer};
use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::oneshot;

use super::{
    Detach, Program,
    lease::Lease,
    watchdog::{Frozen, guard},
    wire::{self, FromDaemon, Greeting, Inbox, Outbox, Stopped, ToDaemon, Unreadable, Welcome},
};
use crate::{facade::load_of, home::Home};

const START_LIMIT: Duration = Duration::from_secs(30);
/// A new daemon exits if one that is ending still holds the lock, and then has to be started again.
const RESPAWN_AFTER: Duration = Duration::from_millis(400);
/// The timeout for a daemon that is alive but does not answer. The watchdog deals with a frozen daemon sooner.
const ANSWER_LIMIT: Duration = Duration::from_secs(60);
/// If this many daemons retire in a row, the program that we start must be of another version.
const MAX_RETIREMENTS: usize = 3;
/// How long the answer to a refused call waits for the daemon to take note of it.
const NOTE_LIMIT: Duration = Duration::from_millis(200);

/// The daemon cannot be started, or this process is not let near it, as in a sandbox.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct NoDaemon(String);

/// A connection whose greeting has been answered.
struct Greeted {
    welcome: Welcome,
    inbox: Inbox<Reader>,
    writer: Writer,
    /// The daemon's process, unless it is in a container that we cannot see into.
    peer: Option<u32>,
}

/// Greets the daemon of `home`, if one listens.
async fn greet(home: &Home, greeting: &Greeting, notes: &mut Vec<String>) -> Result<Option<Greeted>> {
    use io::ErrorKind::{BrokenPipe, ConnectionRefused, ConnectionReset, NotFound, UnexpectedEof, WouldBlock};
    let greeted = match home.connect().await {
        Ok(Stream { reader, mut writer, peer }) => {
            let mut inbox = Inbox::new(reader);
            let exchange = async {
                wire::send(&mut writer, greeting).await?;
                Ok(Greeted { welcome: inbox.next().await?, inbox, writer, peer })
            };
            let answered = guard(home, peer, notes, tokio::time::timeout(ANSWER_LIMIT, exchange)).await?;
            answered.context("the daemon is running, and does not answer")?
        }
        Err(error) => Err(error),
    };
    match greeted.map_err(|error| (error.kind(), error)) {
        Ok(greeted) => Ok(Some(greeted)),
        Err((NotFound | ConnectionRefused | ConnectionReset | BrokenPipe | UnexpectedEof, _)) => Ok(None),
        Err((WouldBlock, _)) => bail!("the daemon in {} accepts no connections; end it", home.folder().display()),
        Err((_, error)) => bail!(NoDaemon(format!("cannot reach the daemon in {}: {error}", home.folder().display()))),
    }
}

/// Asks one thing of the daemon. Gives `None` if there is no daemon.
pub async fn ask(home: &Home, greeting: &Greeting) -> Result<Option<Value>> {
    let mut notes = Vec::new();
    let greeted = greet(home, greeting, &mut notes).await;
    notes.iter().for_each(|note| tracing::warn!("{note}"));
    match greeted?.map(|greeted| greeted.welcome) {
        Some(Welcome::Accepted(answer)) => Ok(Some(answer)),
        Some(Welcome::Refused(why)) => bail!(why),
        Some(Welcome::Retiring) | None => Ok(None),
    }
}

/// Stops the daemon and waits until it has ended. Gives a sentence for each unsaved session, or `None` with no daemon.
pub async fn stop(home: &Home) -> Result<Option<Vec<String>>> {
    const UNSAVED: &str = "sessions keep only what they had saved before";
    let mut notes = Vec::new();
    let stopping = async {
        let Some(mut greeted) = greet(home, &Greeting::Stop, &mut notes).await? else { return Ok(None) };
        match &greeted.welcome {
            Welcome::Accepted(_) => {}
            Welcome::Refused(why) => bail!(why.clone()),
            Welcome::Retiring => return Ok(None),
        }
        let ending = async {
            let stopped = greeted.inbox.next::<Stopped>().await;
            // The connection closes as the daemon's process ends.
            let _ = greeted.inbox.next::<Value>().await;
            stopped
        };
        let ended = guard(home, greeted.peer, &mut notes, tokio::time::timeout(ANSWER_LIMIT, ending)).await?;
        match ended.context("the daemon is still stopping")? {
            Ok(stopped) => Ok(Some(stopped.unsaved)),
            Err(_) => bail!("the daemon died while it was stopping, and {UNSAVED}"),
        }
    };
    let outcome = stopping.await;
    notes.iter().for_each(|note| tracing::warn!("{note}"));
    outcome.map_err(|error| match error.downcast_ref() {
        Some(Frozen::Ended) => anyhow!("{error}, and {UNSAVED}"),
        _ => error,
    })
}

/// The facade that forwards calls to the daemon.
pub struct Link {
    home: Home,
    program: Program,
    lease: Mutex<Option<Lease>>,
    has_connected: AtomicBool,
    /// Set if no daemon could ever be reached, so that the server runs a fleet of its own. Never set for an embedder.
    absence: OnceLock<NoDaemon>,
    /// Held while connecting, so that calls wait in the order in which they came.
    current: tokio::sync::Mutex<(Settings, Option<Arc<Connection>>)>,
}

struct Connection {
    outbox: Outbox,
    peer: Option<u32>,
    state: Mutex<Calls>,
}

#[derive(Default)]
struct Calls {
    last_id: u64,
    pending: HashMap<u64, (oneshot::Sender<BrowserAnswer>, Progress)>,
    /// The slots that have called on this connection. They are told if the daemon is lost.
    slots: BTreeSet<String>,
    closed: bool,
}

/// Cancels a call that is dropped before its answer.
struct Pending<'a>(&'a Connection, u64);

impl Drop for Pending<'_> {
    fn drop(&mut self) {
        if self.0.state.lock().pending.remove(&self.1).is_some() {
            let _ = self.0.outbox.send(&ToDaemon::Cancel { id: self.1 });
        }
    }
}

impl Link {
    /// Nothing connects or starts before the first call.
    pub fn new(home: Home, settings: Settings, program: Program) -> Self {
        Self {
            home,
            program,
            lease: Mutex::default(),
            has_connected: AtomicBool::new(false),
            absence: OnceLock::new(),
            current: (settings, None).into(),
        }
    }

    /// Lets the daemon end the sessions that last only as long as this client.
    pub fn give_up_lease(&self) {
        self.lease.lock().take();
        // An embedder may keep the facade after its runtime has ended, and the connection must not stay open with it.
        if let Ok(mut current) = self.current.try_lock() {
            current.1 = None;
        }
    }

    /// Carries out a call, unless the daemon has been given up. Then the call has not been sent.
    pub async fn try_call(&self, call: BrowserCall, progress: Progress) -> Result<BrowserAnswer, NoDaemon> {
        let mut notes = Vec::new();
        let outcome = self.deliver(call, progress, &mut notes).await;
        if let Some(absence) = self.absence.get() {
            return Err(absence.clone());
        }
        let mut answer = outcome.unwrap_or_else(|error| BrowserAnswer::error(format!("Error: {error:#}")));
        if !notes.is_empty() {
            answer.parts.push(BrowserPart::Text(format!("### Notes\n- {}", notes.join("\n- "))));
        }
        Ok(answer)
    }

    async fn connection(&self, notes: &mut Vec<String>) -> Result<Arc<Connection>> {
        let (settings, current) = &mut *self.current.lock().await;
        if let Some(lost) = current.take_if(|connection| connection.state.lock().closed) {
            for slot in &lost.state.lock().slots {
                *settings.lost_daemons.entry(slot.clone()).or_default() += 1;
            }
        }
        if let Some(connection) = current {
            return Ok(connection.clone());
        }
        if let Some(absence) = self.absence.get() {
            bail!(absence.clone());
        }
        let greeting = Greeting::for_calls(settings)?;
        let greeted = match self.connect(&greeting, notes).await {
            Err(error) if matches!(error.downcast_ref(), Some(Frozen::Ended)) => {
                notes.push(format!("{error}."));
                self.connect(&greeting, notes).await?
            }
            Err(error) => {
                let is_final = matches!(self.program, Program::This) && !self.has_connected.load(Ordering::Relaxed);
                if let Some(absence) = error.downcast_ref::<NoDaemon>().filter(|_| is_final) {
                    self.absence.get_or_init(|| absence.clone());
                }
                return Err(error);
            }
            Ok(greeted) => greeted,
        };
        self.has_connected.store(true, Ordering::Relaxed);
        let mut lease = self.lease.lock();
        // Without a lease, the daemon goes by the connection alone.
        *lease = lease.take().or_else(|| Lease::take(&self.home, &settings.client_id).ok());
        Ok(current.insert(Connection::open(greeted)).clone())
    }

    async fn connect(&self, greeting: &Greeting, notes: &mut Vec<String>) -> Result<Greeted> {
        let started = Instant::now();
        let mut spawned = None::<Instant>;
        let mut retired = HashSet::new();
        while started.elapsed() < START_LIMIT {
            match greet(&self.home, greeting, notes).await? {
                Some(greeted) => match greeted.welcome {
                    Welcome::Accepted(_) => return Ok(greeted),
                    Welcome::Refused(why) => bail!(why),
                    Welcome::Retiring => retired.extend(greeted.peer),
                },
                None if spawned.is_none_or(|at| at.elapsed() > RESPAWN_AFTER) => {
                    let spawning = super::spawn_program(&self.program.path(), &self.home, Detach::Parent);
                    let mut parent = spawning.map_err(|error| match self.program {
                        Program::This => NoDaemon(format!("{error:#}")).into(),
                        Program::At(_) => error.context("the shared fleet needs the forge-mcp binary"),
                    })?;
                    tokio::task::spawn_blocking(move || parent.wait());
                    spawned = Some(Instant::now());
                }
                None => {}
            }
            ensure!(
                retired.len() < MAX_RETIREMENTS,
                "{} is of another version than this server ({})",
                self.program.path().display(),
                wire::version()
            );
            tokio::time::sleep((started.elapsed() / 10).max(Duration::from_millis(1))).await;
        }
        bail!(NoDaemon(format!(
            "the daemon did not start, and {} may say why",
            self.home.join(super::log::NAME).display()
        )))
    }

    /// Sends a call, and once more if it changes nothing and the daemon is lost meanwhile.
    async fn deliver(&self, call: BrowserCall, progress: Progress, notes: &mut Vec<String>) -> Result<BrowserAnswer> {
        let mut may_repeat = matches!(&call.request, BrowserRequest::Tool { name, .. } if is_repeatable(name));
        loop {
            let connection = self.connection(notes).await?;
            let answering = connection.call(call.clone(), progress.clone());
            let frozen = match guard(&self.home, connection.peer, notes, answering).await {
                Ok(Some(answer)) => return Ok(answer),
                Ok(None) => None,
                Err(frozen @ Frozen::Ended) => {
                    connection.state.lock().closed = true;
                    Some(frozen.to_string())
                }
                Err(frozen) => bail!("{frozen}. If it wakes first, this call may still run."),
            };
            if !std::mem::take(&mut may_repeat) {
                bail!(Error::Interrupted(frozen.unwrap_or_else(|| "The forge-mcp daemon ended".into())));
            }
            notes.extend(frozen.map(|cause| cause + "."));
        }
    }
}

impl Connection {
    fn open(Greeted { mut inbox, writer, peer, .. }: Greeted) -> Arc<Self> {
        let connection = Arc::new(Self { outbox: Outbox::new(writer), peer, state: Mutex::default() });
        let reading = connection.clone();
        tokio::spawn(async move {
            while let Ok(message) = inbox.next_of_call().await {
                let message = message.unwrap_or_else(|Unreadable { id, cause }| {
                    let text = format!("Error: The call ran, but its answer cannot be read: {cause}");
                    FromDaemon::Answer { id, answer: BrowserAnswer::error(text) }
                });
                let pending = &mut reading.state.lock().pending;
                match message {
                    FromDaemon::Progress { id, update } => {
                        if let Some((_, progress)) = pending.get(&id) {
                            progress.send(update);
                        }
                    }
                    FromDaemon::Answer { id, answer } => {
                        drop(pending.remove(&id).map(|(waiter, _)| waiter.send(answer)))
                    }
                }
            }
            let mut state = reading.state.lock();
            state.closed = true;
            state.pending.clear();
        });
        connection
    }

    /// Gives `None` if the daemon ends first.
    async fn call(&self, call: BrowserCall, progress: Progress) -> Option<BrowserAnswer> {
        let (waiter, answer) = oneshot::channel();
        let pending = {
            let mut state = Some(self.state.lock()).filter(|state| !state.closed)?;
            state.last_id += 1;
            let id = state.last_id;
            state.pending.insert(id, (waiter, progress));
            state.slots.insert(call.slot.name.clone());
            Pending(self, id)
        };
        if let Err(error) = self.outbox.send(&ToDaemon::Call { id: pending.1, call: Box::new(call) }) {
            return Some(BrowserAnswer::error(format!("Error: The call was not sent: {error}.")));
        }
        answer.await.ok()
    }
}

#[async_trait]
impl BrowserFacade for Link {
    async fn call(&self, call: BrowserCall, progress: Progress) -> BrowserAnswer {
        self.try_call(call, progress).await.unwrap_or_else(BrowserAnswer::error)
    }

    async fn release(&self, slot: &SessionSlot) {
        let (settings, current) = &mut *self.current.lock().await;
        let lost_one = settings.lost_daemons.remove(&slot.name).is_some();
        if let Some(connection) = current
            && (connection.state.lock().slots.remove(&slot.name) || lost_one)
        {
            let _ = connection.outbox.send(&ToDaemon::Release { slot: slot.clone() });
        }
    }

    async fn note_refusal(&self, slot: &SessionSlot, tool: &str, reason: &str) {
        if !self.current.lock().await.0.records_calls_of(slot) {
            return;
        }
        let greeting = Greeting::NoteRefusal { slot: slot.clone(), tool: tool.to_owned(), reason: reason.to_owned() };
        // The call has reached no browser, so no daemon is started for it.
        let _ = tokio::time::timeout(NOTE_LIMIT, ask(&self.home, &greeting)).await;
    }

    async fn load(&self) -> Option<FleetLoad> {
        match ask(&self.home, &Greeting::Status).await.ok()? {
            Some(status) => Some(load_of(&serde_json::from_value(status).ok()?)),
            None => Some(FleetLoad::default()),
        }
    }
}

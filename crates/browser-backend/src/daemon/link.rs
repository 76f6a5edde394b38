//! A client's side of the socket. It starts the daemon when there is none, and again after one has died.

use std::{
    collections::{BTreeSet, HashMap},
    io,
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail};
use async_trait::async_trait;
use browser_fleet::{Error, Settings};
use forge_mcp::{BrowserFacade, FleetLoad};
use forge_primitives::{BrowserAnswer, BrowserCall, BrowserRequest, Progress, SessionSlot, is_repeatable};
use parking_lot::Mutex;
use serde_json::Value;
use tokio::{
    net::{
        UnixStream,
        unix::{OwnedReadHalf, OwnedWriteHalf},
    },
    sync::{mpsc, oneshot},
};

use super::{
    Detach,
    lease::Lease,
    wire::{self, FromDaemon, Greeting, Inbox, ToDaemon, Welcome},
};
use crate::{facade::load_of, home::Home};

const START_LIMIT: Duration = Duration::from_secs(30);
/// A daemon that lost the election to one that was ending has to be started again.
const RESPAWN_AFTER: Duration = Duration::from_millis(400);
const GREETING_LIMIT: Duration = Duration::from_secs(15);

type Halves = (Inbox<OwnedReadHalf>, OwnedWriteHalf);

/// Greets the daemon of `home`, if one listens.
async fn greet(home: &Home, greeting: &Greeting) -> Result<Option<(Welcome, Halves)>> {
    let exchange = async {
        let stream = home.with_socket(|path| std::os::unix::net::UnixStream::connect(path))?;
        stream.set_nonblocking(true)?;
        let (reader, mut writer) = UnixStream::from_std(stream)?.into_split();
        let mut inbox = Inbox::new(reader);
        wire::send(&mut writer, greeting).await?;
        io::Result::Ok((inbox.next().await?, (inbox, writer)))
    };
    use io::ErrorKind::{BrokenPipe, ConnectionRefused, ConnectionReset, NotFound, UnexpectedEof};
    match tokio::time::timeout(GREETING_LIMIT, exchange).await.context("the daemon does not answer")? {
        Ok(greeted) => Ok(Some(greeted)),
        Err(error)
            if matches!(error.kind(), NotFound | ConnectionRefused | ConnectionReset | BrokenPipe | UnexpectedEof) =>
        {
            Ok(None)
        }
        Err(error) => Err(error).with_context(|| {
            format!("cannot reach the daemon in {}; in a sandbox, use --standalone", home.folder().display())
        }),
    }
}

/// Asks one thing of the daemon, and waits until it hangs up. Gives `None` if there is no daemon.
pub async fn ask(home: &Home, greeting: &Greeting) -> Result<Option<Value>> {
    match greet(home, greeting).await? {
        Some((Welcome::Accepted(answer), (mut inbox, _writer))) => {
            let _ = tokio::time::timeout(START_LIMIT * 2, inbox.next::<Value>())
                .await
                .context("the daemon is still stopping")?;
            Ok(Some(answer))
        }
        Some((Welcome::Refused(why), _)) => bail!(why),
        Some((Welcome::Retiring, _)) | None => Ok(None),
    }
}

/// The facade that forwards calls to the daemon.
pub struct Link {
    home: Home,
    lease: Mutex<Option<Lease>>,
    /// Held while connecting, so that calls wait in the order in which they came.
    current: tokio::sync::Mutex<(Settings, Option<Arc<Connection>>)>,
}

struct Connection {
    outbox: mpsc::UnboundedSender<ToDaemon>,
    state: Mutex<Calls>,
}

#[derive(Default)]
struct Calls {
    last_id: u64,
    pending: HashMap<u64, (oneshot::Sender<BrowserAnswer>, Progress)>,
    /// The slots that have called, and so have something to lose.
    slots: BTreeSet<String>,
    closed: bool,
}

/// Cancels a call that is dropped before its answer.
struct Pending<'a>(&'a Connection, u64);

impl Drop for Pending<'_> {
    fn drop(&mut self) {
        if self.0.state.lock().pending.remove(&self.1).is_some() {
            let _ = self.0.outbox.send(ToDaemon::Cancel { id: self.1 });
        }
    }
}

impl Link {
    /// Nothing connects or starts before the first call.
    pub fn new(home: Home, settings: Settings) -> Self {
        Self { home, lease: Mutex::default(), current: (settings, None).into() }
    }

    async fn connection(&self) -> Result<Arc<Connection>> {
        let (settings, current) = &mut *self.current.lock().await;
        if let Some(lost) = current.take_if(|connection| connection.state.lock().closed) {
            for slot in &lost.state.lock().slots {
                *settings.lost_daemons.entry(slot.clone()).or_default() += 1;
            }
        }
        match current {
            Some(connection) => Ok(connection.clone()),
            None => {
                let halves = self.connect(&Greeting::for_calls(settings)?).await?;
                let mut lease = self.lease.lock();
                *lease = lease.take().or_else(|| Lease::take(&self.home, &settings.client_id).ok());
                Ok(current.insert(Connection::open(halves)).clone())
            }
        }
    }

    async fn connect(&self, greeting: &Greeting) -> Result<Halves> {
        let (started, mut spawned) = (Instant::now(), None::<Instant>);
        while started.elapsed() < START_LIMIT {
            match greet(&self.home, greeting).await? {
                Some((Welcome::Accepted(_), halves)) => return Ok(halves),
                Some((Welcome::Refused(why), _)) => bail!(why),
                None if spawned.is_none_or(|at| at.elapsed() > RESPAWN_AFTER) => {
                    let mut parent =
                        super::spawn(&self.home, Detach::Parent).context("in a sandbox, use --standalone")?;
                    tokio::task::spawn_blocking(move || parent.wait());
                    spawned = Some(Instant::now());
                }
                Some((Welcome::Retiring, _)) | None => {}
            }
            tokio::time::sleep((started.elapsed() / 10).max(Duration::from_millis(1))).await;
        }
        bail!(
            "the daemon did not start. {} says why; --standalone runs without it",
            self.home.join(super::log::NAME).display()
        )
    }
}

impl Connection {
    fn open((mut inbox, writer): Halves) -> Arc<Self> {
        let connection = Arc::new(Self { outbox: wire::outbox(writer), state: Mutex::default() });
        let reading = connection.clone();
        tokio::spawn(async move {
            while let Ok(message) = inbox.next().await {
                let pending = &mut reading.state.lock().pending;
                match message {
                    FromDaemon::Progress { id, update } => {
                        if let Some((_, progress)) = pending.get(&id) {
                            progress.report_link(update.message, update.link);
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
        self.outbox.send(ToDaemon::Call { id: pending.1, call: Box::new(call) }).ok()?;
        answer.await.ok()
    }
}

#[async_trait]
impl BrowserFacade for Link {
    async fn call(&self, call: BrowserCall, progress: Progress) -> BrowserAnswer {
        let repeatable = matches!(&call.request, BrowserRequest::Tool { name, .. } if is_repeatable(name));
        for _ in 0..if repeatable { 2 } else { 1 } {
            let connection = match self.connection().await {
                Ok(connection) => connection,
                Err(error) => return BrowserAnswer::error(format!("Error: {error:#}")),
            };
            if let Some(answer) = connection.call(call.clone(), progress.clone()).await {
                return answer;
            }
        }
        BrowserAnswer::error(format!("Error: {}", Error::Interrupted("The forge-mcp daemon ended".into())))
    }

    async fn release(&self, slot: &SessionSlot) {
        let (settings, current) = &mut *self.current.lock().await;
        let lost_one = settings.lost_daemons.remove(&slot.name).is_some();
        if let Some(connection) = current
            && (connection.state.lock().slots.remove(&slot.name) || lost_one)
        {
            let _ = connection.outbox.send(ToDaemon::Release { slot: slot.clone() });
        }
    }

    async fn load(&self) -> Option<FleetLoad> {
        match ask(&self.home, &Greeting::Status).await.ok()? {
            Some(status) => Some(load_of(&serde_json::from_value(status).ok()?)),
            None => Some(FleetLoad::default()),
        }
    }
}

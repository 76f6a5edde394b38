//! The relay: the browsers whose extension is connected, and the loopback port that they connect to.

mod lending;
mod pairing;
mod reach;
mod socket;

use std::{
    collections::HashMap,
    net::Ipv4Addr,
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
    time::Duration,
};

use browser_driver::RelayLine;
use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;
use tokio::{
    net::TcpListener,
    sync::{Notify, Semaphore, mpsc, oneshot},
    task::AbortHandle,
};

pub use self::pairing::Pairing;
use self::{lending::Heard, socket::Hello};
pub(crate) use self::{
    lending::{Offer, Wish},
    reach::RelayedProfile,
};
use crate::{Error, error::Result};

const MAX_SOCKETS: usize = 64;
/// How long a daemon stays up for a person who has been shown the code.
const INVITATION: SignedDuration = SignedDuration::from_mins(10);
const WATCH_INTERVAL: Duration = Duration::from_millis(500);

#[derive(Clone, Default)]
pub(crate) struct Relay(Arc<Shared>);

#[derive(Default)]
struct Shared {
    file: OnceLock<PathBuf>,
    state: Mutex<State>,
    changed: Notify,
}

#[derive(Default)]
struct State {
    /// The pairing code that is served, and the task that listens for it.
    listener: Option<(String, AbortHandle)>,
    /// The connected extensions, by the name of their browser profile.
    connected: HashMap<String, Connected>,
    last_serial: u64,
    /// Why an extension was last turned away, unless one has got in since.
    refusal: Option<String>,
    /// Who hears of the logins that people offer unasked.
    wishes: Option<mpsc::UnboundedSender<Heard>>,
    /// The requests to lend that wait for a person, by id.
    askings: HashMap<String, oneshot::Sender<Heard>>,
}

struct Connected {
    serial: u64,
    id: String,
    /// The connection to the extension, until a host takes it.
    line: Option<RelayLine>,
    /// Where its messages about lending go, if it knows them.
    lending: Option<mpsc::UnboundedSender<String>>,
}

/// Keeps an extension listed as connected.
struct Presence(Relay, u64);

impl Drop for Presence {
    fn drop(&mut self) {
        self.0.0.state.lock().connected.retain(|_, connected| connected.serial != self.1);
    }
}

impl Relay {
    /// Says where the pairing is kept. The port opens when a session first needs it.
    pub fn keep_pairing_in(&self, file: PathBuf) {
        self.0.file.get_or_init(|| file);
    }

    /// Keeps the port open whenever the extension is installed, so that a person can pair before any agent calls.
    pub async fn keep_open(&self, is_wanted: impl Fn() -> bool) {
        while is_wanted() {
            // A session that needs the port is told why it is not open.
            let _ = self.listen();
            tokio::time::sleep(WATCH_INTERVAL).await;
        }
    }

    /// Whether a browser profile has paired, or the person has made the next one to pair the default.
    pub fn is_paired(&self) -> bool {
        self.pairing().is_ok_and(|(_, pairing)| pairing.next_is_default || !pairing.profiles.is_empty())
    }

    /// Whether a person was shown the pairing code a moment ago, and has yet to use it.
    pub fn awaits_pairing(&self) -> bool {
        let invited_at = self.pairing().ok().and_then(|(_, pairing)| pairing.invited_at);
        invited_at.is_some_and(|then| Timestamp::now().duration_since(then) < INVITATION)
    }

    /// The names of the browser profiles that are connected now.
    pub fn connected(&self) -> Vec<String> {
        let mut names: Vec<String> = self.0.state.lock().connected.keys().cloned().collect();
        names.sort();
        names
    }

    fn pairing(&self) -> Result<(&Path, Pairing)> {
        let missing = || {
            Error::refused(
                "The forge-mcp extension is not installed. Ask the person to run `forge-mcp extension install` and follow its steps.",
            )
        };
        let file = self.0.file.get().ok_or_else(missing)?;
        Ok((file, Pairing::read(file)?.ok_or_else(missing)?))
    }

    /// Opens the port, unless it is open. A new code ends every connection that was made with the old one.
    fn listen(&self) -> Result<Pairing> {
        let mut state = self.0.state.lock();
        let (_, pairing) = self.pairing()?;
        if state.listener.as_ref().is_some_and(|(code, _)| *code == pairing.code()) {
            return Ok(pairing);
        }
        if let Some((_, task)) = state.listener.take() {
            task.abort();
        }
        let bind = || {
            let listener = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, pairing.port))?;
            listener.set_nonblocking(true)?;
            TcpListener::from_std(listener)
        };
        let listener = bind().map_err(|error| {
            Error::Refused(format!(
                "The extension's port {} cannot be opened: {error}. Only one daemon or --standalone server can use the relay at a time. If another program has the port, run `forge-mcp extension install --new-code`.",
                pairing.port
            ))
        })?;
        state.listener = Some((pairing.code(), tokio::spawn(self.clone().accept(listener)).abort_handle()));
        Ok(pairing)
    }

    async fn accept(self, listener: TcpListener) {
        // Dropped with this task, which ends the connections.
        let mut sockets = tokio::task::JoinSet::new();
        let room = Arc::new(Semaphore::new(MAX_SOCKETS));
        while let Ok(place) = room.clone().acquire_owned().await {
            while sockets.try_join_next().is_some() {}
            match listener.accept().await {
                Ok((stream, _)) => {
                    let serving = socket::serve(self.clone(), stream);
                    sockets.spawn(async move { (serving.await, drop(place)) });
                }
                // Out of file descriptors, most likely. Some will come back.
                Err(_) => tokio::time::sleep(WATCH_INTERVAL).await,
            }
        }
    }

    /// Lists an extension that has answered `challenge`, and gives our own proof. An error is for the person.
    fn admit(
        &self,
        hello: &Hello,
        challenge: &str,
        line: RelayLine,
        lending: mpsc::UnboundedSender<String>,
    ) -> Result<(Presence, String), String> {
        let mut state = self.0.state.lock();
        let (file, known) = self.pairing().map_err(|error| error.to_string())?;
        if !known.accepts(challenge, &hello.proof) {
            return Err("The pairing code is wrong. `forge-mcp extension install` prints the right one.".into());
        }
        let mut pairing = known.clone();
        let name = pairing.admit(&hello.name);
        if state.connected.get(&name).is_some_and(|other| other.id != hello.id) {
            return Err(format!("Another browser profile is connected as {name:?}. Pair this one under another name."));
        }
        if pairing != known {
            pairing.write(file).map_err(|error| error.to_string())?;
        }
        state.last_serial += 1;
        let serial = state.last_serial;
        state.connected.insert(
            name,
            Connected { serial, id: hello.id.clone(), line: Some(line), lending: hello.lends.then_some(lending) },
        );
        state.refusal = None;
        self.0.changed.notify_waiters();
        Ok((Presence(self.clone(), serial), pairing.proof(&hello.nonce)))
    }

    fn note_refusal(&self, why: &str) {
        self.0.state.lock().refusal = Some(why.to_owned());
    }
}

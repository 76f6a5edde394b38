//! Matches replies to commands and hands events to their session.
//!
//! Handlers run on the reader, in the order of the wire. So when a caller sees a reply, every event that came before
//! it has been applied. A handler must therefore be quick, and never wait.

use std::{
    borrow::Cow,
    collections::HashMap,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, value::RawValue};
use tokio::sync::{mpsc, oneshot};
use tokio_util::sync::CancellationToken;

use super::{Command, Event, framing::repair_surrogates};
use crate::{Error, Result};

/// Chromium closes the pipe, for everyone, on a message of 100 MiB.
const MAX_COMMAND_BYTES: usize = 96 << 20;
const NO_SUCH_SESSION: i64 = -32001;

/// Takes the method of an event, and its parameters as JSON.
type Handler = Arc<dyn Fn(&CdpSession, &str, &str) + Send + Sync>;
/// Takes the method of a command, and its reply as JSON.
type OnReply = Box<dyn FnOnce(String, Result<&str>) + Send>;

/// One link to one browser.
#[derive(Clone)]
pub(crate) struct Connection(Arc<Shared>);

struct Shared {
    outgoing: mpsc::UnboundedSender<String>,
    routes: Mutex<Routes>,
    closed: CancellationToken,
    received: AtomicU64,
}

#[derive(Default)]
struct Routes {
    last_id: u32,
    pending: HashMap<u32, Pending>,
    handlers: HashMap<Arc<str>, Handler>,
}

struct Pending {
    session: Arc<str>,
    method: String,
    reply: OnReply,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Envelope<'a> {
    id: Option<u32>,
    #[serde(borrow, default)]
    method: Cow<'a, str>,
    #[serde(borrow, default)]
    session_id: Cow<'a, str>,
    #[serde(borrow, alias = "result")]
    params: Option<&'a RawValue>,
    error: Option<Failure>,
}

#[derive(Deserialize)]
struct Failure {
    #[serde(default)]
    code: i64,
    message: String,
}

impl Connection {
    /// A connection, and the messages that its transport must send.
    pub fn new() -> (Self, mpsc::UnboundedReceiver<String>) {
        let (outgoing, receiver) = mpsc::unbounded_channel();
        (
            Self(Arc::new(Shared {
                outgoing,
                routes: Mutex::default(),
                closed: CancellationToken::new(),
                received: AtomicU64::new(0),
            })),
            receiver,
        )
    }

    /// The session of that id. The browser's own has the empty id.
    pub fn session(&self, id: &str) -> CdpSession {
        CdpSession { connection: self.clone(), id: id.into() }
    }

    /// Takes one message from the transport.
    pub fn receive(&self, message: &mut [u8]) {
        self.0.received.fetch_add(1, Ordering::Relaxed);
        repair_surrogates(message);
        let text = str::from_utf8(message).map_or_else(|_| String::from_utf8_lossy(message), Cow::Borrowed);
        let envelope: Envelope = match serde_json::from_str(&text) {
            Ok(envelope) => envelope,
            Err(error) => return tracing::warn!(%error, "the browser sent a message that is not CDP"),
        };
        let body = envelope.params.map_or("{}", RawValue::get);
        if let Some(id) = envelope.id {
            let Some(Pending { method, reply, .. }) = self.0.routes.lock().pending.remove(&id) else { return };
            let outcome = match envelope.error {
                Some(Failure { code: NO_SUCH_SESSION, .. }) => Err(Error::PageClosed),
                Some(Failure { message, .. }) => Err(Error::Protocol { method: method.clone(), message }),
                None => Ok(body),
            };
            return reply(method, outcome);
        }
        let route =
            self.0.routes.lock().handlers.get_key_value(&*envelope.session_id).map(|(id, f)| (id.clone(), f.clone()));
        if let Some((id, handler)) = route {
            handler(&CdpSession { connection: self.clone(), id }, &envelope.method, body);
        }
    }

    /// Reads JSON that JavaScript wrote, in which a string may hold half of a surrogate pair.
    pub fn decode(json: &mut [u8]) -> serde_json::Result<Value> {
        repair_surrogates(json);
        serde_json::from_slice(json)
    }

    /// Fails every command, now and from now on.
    pub fn close(&self) {
        self.0.closed.cancel();
        // Dropped outside the lock: a handler may own things that send commands as they go.
        let routes = std::mem::take(&mut *self.0.routes.lock());
        drop(routes);
    }

    /// How many messages have come.
    pub fn received(&self) -> u64 {
        self.0.received.load(Ordering::Relaxed)
    }

    pub fn is_closed(&self) -> bool {
        self.0.closed.is_cancelled()
    }

    pub async fn closed(&self) {
        self.0.closed.cancelled().await;
    }
}

/// The part of a connection that talks to one target.
#[derive(Clone)]
pub(crate) struct CdpSession {
    pub connection: Connection,
    pub id: Arc<str>,
}

impl CdpSession {
    /// Sends a command at once, so that several can be on their way before the first reply is awaited.
    pub fn send<C: Command>(&self, command: C) -> impl Future<Output = Result<C::Reply>> + Send + use<C> {
        let (reply, receiver) = oneshot::channel();
        let sent = self.send_then(command, |outcome| drop(reply.send(outcome)));
        async move {
            sent?;
            receiver.await.unwrap_or(Err(Error::Disconnected))
        }
    }

    /// Sends a command whose reply is handled as an event is: on the reader, in the order of the wire.
    ///
    /// `on_reply` is not called if this fails, or if the connection closes first.
    pub fn send_then<C: Command>(
        &self,
        command: C,
        on_reply: impl FnOnce(Result<C::Reply>) + Send + 'static,
    ) -> Result<()> {
        let read = |method, reply: Result<&str>| {
            let unreadable = |error| Error::Protocol { method, message: format!("unreadable reply: {error}") };
            on_reply(reply.and_then(|json| serde_json::from_str(json).map_err(unreadable)));
        };
        self.write(command.method(), to_json(&command), Some(Box::new(read)))
    }

    /// Sends a command whose outcome nobody needs.
    pub fn post(&self, command: impl Command) {
        let _ = self.write(command.method(), to_json(&command), None);
    }

    fn write(&self, method: &str, params: String, reply: Option<OnReply>) -> Result<()> {
        if params.len() > MAX_COMMAND_BYTES {
            return Err(Error::Refused(format!("The browser takes at most {} MiB at once.", MAX_COMMAND_BYTES >> 20)));
        }
        let shared = &self.connection.0;
        let mut routes = shared.routes.lock();
        if shared.closed.is_cancelled() {
            return Err(Error::Disconnected);
        }
        // Ids are 32-bit signed integers in Chromium.
        routes.last_id = routes.last_id % i32::MAX.unsigned_abs() + 1;
        let id = routes.last_id;
        if let Some(reply) = reply {
            routes.pending.insert(id, Pending { session: self.id.clone(), method: method.to_owned(), reply });
        }
        let session =
            if self.id.is_empty() { String::new() } else { format!(r#","sessionId":{}"#, Value::from(&*self.id)) };
        let message = format!(r#"{{"id":{id},"method":{},"params":{params}{session}}}"#, Value::from(method));
        shared.outgoing.send(message).map_err(|_| Error::Disconnected)
    }

    /// Sets the one handler of this session's events.
    pub fn listen(&self, handler: impl Fn(&CdpSession, &Event) + Send + Sync + 'static) {
        self.listen_to_json(move |session, method, params| match Event::parse(method, params) {
            Ok(Some(event)) => handler(session, &event),
            Ok(None) => {}
            Err(error) => tracing::warn!(method, %error, "the browser sent an event that cannot be read"),
        });
    }

    /// Like [`listen`](Self::listen), for every event, declared or not.
    pub fn listen_to_json(&self, handler: impl Fn(&CdpSession, &str, &str) + Send + Sync + 'static) {
        let mut routes = self.connection.0.routes.lock();
        if !self.connection.is_closed() {
            routes.handlers.insert(self.id.clone(), Arc::new(handler));
        }
    }

    /// Fails the commands that are on their way. Chromium never answers those of a target that is gone.
    pub fn fail_pending(&self, error: &Error) {
        let mut routes = self.connection.0.routes.lock();
        let failed: Vec<_> = routes.pending.extract_if(|_, pending| pending.session == self.id).collect();
        drop(routes);
        for (_, pending) in failed {
            (pending.reply)(pending.method, Err(error.clone()));
        }
    }

    /// Forgets a session that has detached.
    pub fn forget(&self, error: &Error) {
        self.fail_pending(error);
        let handler = self.connection.0.routes.lock().handlers.remove(&self.id);
        drop(handler);
    }
}

fn to_json(command: &impl Command) -> String {
    serde_json::to_string(command).expect("a command serializes")
}

//! The clients' connections, which outlast single requests, and the rules for ending them.

use std::{
    collections::HashMap,
    sync::{Arc, Weak},
    time::{Duration, Instant},
};

use axum::{body::Body, http::StatusCode, response::Response};
use forge_primitives::{Role, SessionSlot};
use futures_util::StreamExt;
use parking_lot::Mutex;
use subtle::ConstantTimeEq;

use super::{Refusal, Tokens, access::Caller, peer::Process, sse::Inbox, streamable::Streamable};
use crate::{McpServer, client::Client};

const MAX_CONNECTIONS: usize = 1024;
const WATCH_INTERVAL: Duration = Duration::from_millis(200);
/// How long a tokenless client is kept that has no stream open, and so cannot be pinged.
const SILENCE_LIMIT: Duration = Duration::from_secs(3600);

/// What a later request finds its connection by.
#[derive(Clone, Eq, Hash, PartialEq)]
pub(super) enum Key {
    /// An `Mcp-Session-Id`, or the `sessionId` of an SSE stream.
    Session(String),
    /// A tokenless caller under the stateless revision.
    Process(Process),
}

/// Where a connection's messages go.
pub(super) enum Channel {
    Streamable(Box<Streamable>),
    Sse(Inbox),
}

/// A client and its channel. It ends when it is dropped, if not before.
pub(super) struct Connection {
    pub client: Arc<Client>,
    pub channel: Channel,
    token: Option<String>,
    activity: Mutex<Activity>,
}

struct Activity {
    open_responses: usize,
    last_seen: Instant,
}

/// Counts as an open response for as long as it lives.
struct Open(Arc<Connection>);

impl Drop for Open {
    fn drop(&mut self) {
        let mut activity = self.0.activity.lock();
        *activity = Activity { open_responses: activity.open_responses - 1, last_seen: Instant::now() };
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.client.ended.cancel();
    }
}

impl Connection {
    /// Keeps the connection for as long as the body is being sent, and cuts the body off when the connection ends.
    pub fn attach_response(self: Arc<Self>, response: Response) -> Response {
        self.activity.lock().open_responses += 1;
        let ended = self.client.ended.clone().cancelled_owned();
        let open = Open(self);
        let until_ended = async move {
            ended.await;
            drop(open);
        };
        response.map(|body| Body::from_stream(body.into_data_stream().take_until(until_ended)))
    }

    /// How long it has had no response open.
    fn silence(&self) -> Option<Duration> {
        let activity = self.activity.lock();
        (activity.open_responses == 0).then(|| activity.last_seen.elapsed())
    }
}

#[derive(Clone)]
pub(super) struct Connections {
    server: McpServer,
    tokens: Option<Arc<dyn Tokens>>,
    ping_timeout: Option<Duration>,
    kept: Arc<Mutex<HashMap<Key, Arc<Connection>>>>,
}

impl Connections {
    pub fn new(server: McpServer, tokens: Option<Arc<dyn Tokens>>, ping_timeout: Option<Duration>) -> Self {
        Self { server, tokens, ping_timeout, kept: Arc::default() }
    }

    /// A connection that lasts as long as its response, unless it is kept.
    pub fn open(&self, caller: &Caller, channel: impl FnOnce(&Arc<Client>) -> Channel) -> Arc<Connection> {
        let client = Arc::new(match caller {
            Caller::Token { holder, .. } => {
                Client { workspace: Some(holder.workspace.clone()), ..Client::new(holder.slot.clone()) }
            }
            Caller::Local { project } => {
                Client { ping_timeout: self.ping_timeout, ..Client::new(SessionSlot::generated(project, Role::Worker)) }
            }
        });
        let connection = Arc::new(Connection {
            channel: channel(&client),
            client: client.clone(),
            token: caller.token().map(str::to_owned),
            activity: Mutex::new(Activity { open_responses: 0, last_seen: Instant::now() }),
        });
        tokio::spawn(self.clone().watch(Arc::downgrade(&connection), client));
        connection
    }

    /// Keeps `connection` for later requests, unless `key` has one already. Gives the one that is kept.
    pub fn keep(&self, key: Key, connection: Arc<Connection>) -> Result<Arc<Connection>, Refusal> {
        let mut kept = self.kept.lock();
        kept.retain(|_, connection| !connection.client.ended.is_cancelled());
        if kept.len() >= MAX_CONNECTIONS && !kept.contains_key(&key) {
            // A token's client loses nothing but its session id, so those are ended first.
            let silent = kept.values().filter_map(|kept| Some(((kept.token.is_some(), kept.silence()?), kept)));
            let full =
                || (StatusCode::SERVICE_UNAVAILABLE, format!("{MAX_CONNECTIONS} clients are connected already."));
            silent.max_by_key(|(rank, _)| *rank).ok_or_else(full)?.1.client.ended.cancel();
        }
        let connection = kept.entry(key.clone()).or_insert(connection).clone();
        if let Key::Process(process) = key {
            let ended = connection.client.ended.clone();
            tokio::spawn(async move {
                while process.is_running() && !ended.is_cancelled() {
                    tokio::time::sleep(WATCH_INTERVAL).await;
                }
                ended.cancel();
            });
        }
        Ok(connection)
    }

    /// Finds a connection that this caller opened. Another caller's is reported as not found.
    pub fn find(&self, key: &Key, caller: &Caller) -> Result<Arc<Connection>, Refusal> {
        let bytes = |token: Option<&str>| token.unwrap_or_default().as_bytes().to_vec();
        let is_theirs = |kept: &Connection| bool::from(bytes(kept.token.as_deref()).ct_eq(&bytes(caller.token())));
        let found = self.kept.lock().get(key).cloned();
        found
            .filter(|kept| is_theirs(kept) && !kept.client.ended.is_cancelled())
            .ok_or_else(|| (StatusCode::NOT_FOUND, "Session not found".to_owned()))
    }

    /// Ends a connection whose token is revoked or whose client has gone silent, and clears up after any end.
    async fn watch(self, connection: Weak<Connection>, client: Arc<Client>) {
        let may_stay = |connection: Arc<Connection>| match (&connection.token, &self.tokens) {
            // A call goes on when its client drops the response, so a silent connection may have one too.
            (Some(token), Some(tokens)) => {
                !client.is_calling() && connection.silence().is_some() || !matches!(tokens.try_holder(token), Ok(None))
            }
            _ => connection.silence().is_none_or(|silence| silence < SILENCE_LIMIT),
        };
        let watching = async {
            tokio::time::sleep(WATCH_INTERVAL).await;
            while connection.upgrade().is_some_and(may_stay) {
                tokio::time::sleep(WATCH_INTERVAL).await;
            }
        };
        client.ended.run_until_cancelled(watching).await;
        client.ended.cancel();
        self.kept.lock().retain(|_, kept| !kept.client.ended.is_cancelled());
        if client.slot.generated {
            self.server.release(&client.slot).await;
        }
    }
}

//! MCP over HTTP: Streamable HTTP in both lifecycles, the older SSE transport, health and metrics.

mod access;
mod connections;
mod peer;
mod sse;
mod streamable;

use std::{
    convert::Infallible,
    io,
    net::{IpAddr, SocketAddr},
    path::PathBuf,
    sync::Arc,
    time::Duration,
};

use axum::{
    body::Body,
    extract::Request,
    http::{StatusCode, header::CONTENT_TYPE},
    response::{IntoResponse, Response},
};
use forge_primitives::SessionSlot;
use futures_util::{FutureExt, StreamExt, future::join_all};
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::{net::TcpListener, task::JoinSet};

use self::{access::Gate, connections::Connections, peer::Peer};
use super::bounded::BoundedMessage;
use crate::McpServer;

/// How long a request's head may take, and so how long an idle TCP connection stays open. Clients close theirs sooner.
const HEAD_LIMIT: Duration = Duration::from_secs(120);

/// How much of a message that is too large is read to find its id.
const MAX_SKIPPED_BYTES: usize = 1 << 30;

/// Says who holds a bearer token.
pub trait Tokens: Send + Sync + 'static {
    /// The holder, or `None` for a token that is wrong or revoked.
    ///
    /// It is asked for every request, and several times a second while one is open.
    fn holder(&self, token: &str) -> Option<TokenHolder>;

    /// The same for a store that can fail, and what the server calls.
    ///
    /// After an error a new request gets 503, and open ones go on.
    fn try_holder(&self, token: &str) -> io::Result<Option<TokenHolder>> {
        Ok(self.holder(token))
    }
}

/// The caller that a token stands for.
#[derive(Clone, Debug)]
pub struct TokenHolder {
    /// The token's identity, role and grants.
    pub slot: SessionSlot,
    /// The folder in which it may read and write.
    pub workspace: PathBuf,
}

/// Where a server listens, and whom it lets in.
#[non_exhaustive]
pub struct HttpOptions {
    /// A name or an address. The default is `localhost`.
    pub host: String,
    /// The port to listen on. With 0, the system chooses a free port.
    pub port: u16,
    /// The `Host` headers to accept, or `*`. The default is that of the server's URL.
    pub allowed_hosts: Option<Vec<String>>,
    /// Where tokens are looked up. Without it, every token is wrong.
    pub tokens: Option<Arc<dyn Tokens>>,
    /// The project of local callers that have no token, or `None` to keep them out.
    ///
    /// They are kept out in any case unless the server listens on loopback alone.
    pub tokenless_project: Option<String>,
    /// How long such a caller may take to answer a ping, or `None` for no pings. The default is five seconds.
    pub ping_timeout: Option<Duration>,
}

impl HttpOptions {
    /// Options that refuse every caller, until `tokens` or `tokenless_project` is set.
    pub fn new(port: u16) -> Self {
        let host = "localhost".to_owned();
        let ping_timeout = Some(Duration::from_secs(5));
        Self { host, port, allowed_hosts: None, tokens: None, tokenless_project: None, ping_timeout }
    }
}

/// A server whose port is open.
pub struct HttpServer {
    listeners: Vec<TcpListener>,
    url: String,
    service: Arc<Service>,
}

struct Service {
    server: McpServer,
    gate: Gate,
    connections: Connections,
}

/// A status, and the text that says why.
type Refusal = (StatusCode, String);

impl McpServer {
    /// Opens the port. Requests wait until [`HttpServer::serve`] runs.
    pub async fn bind_http(&self, options: HttpOptions) -> io::Result<HttpServer> {
        let listeners = bind(options.host.trim_matches(['[', ']']), options.port).await?;
        let addresses = listeners.iter().map(TcpListener::local_addr).collect::<io::Result<Vec<_>>>()?;
        let authority = authority(addresses[0]);
        let is_local = addresses.iter().all(|address| address.ip().is_loopback());
        let connections = Connections::new(self.clone(), options.tokens.clone(), options.ping_timeout);
        let gate = Gate {
            allowed_hosts: options.allowed_hosts.unwrap_or_else(|| vec![authority.clone()]),
            tokens: options.tokens,
            tokenless_project: options.tokenless_project.filter(|_| is_local),
        };
        let service = Arc::new(Service { server: self.clone(), gate, connections });
        Ok(HttpServer { listeners, url: format!("http://{authority}"), service })
    }
}

impl HttpServer {
    /// Such as `http://localhost:8931`. Clients add `/mcp`.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// Whether only callers with a token get in.
    pub fn requires_token(&self) -> bool {
        self.service.gate.tokenless_project.is_none()
    }

    /// Serves until the future is dropped.
    pub async fn serve(self) {
        join_all(self.listeners.iter().map(|listener| accept(listener, &self.service))).await;
    }
}

/// Accepts connections. axum's own loop has no limit on the wait for a request's head, which anybody could abuse.
async fn accept(listener: &TcpListener, service: &Arc<Service>) {
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(HEAD_LIMIT);
    let mut open = JoinSet::new();
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            // The process is most likely out of file descriptors, so wait for some to be closed.
            tokio::time::sleep(Duration::from_millis(100)).await;
            continue;
        };
        // An answer goes out in several small writes, which must not wait for each other's acknowledgement.
        let _ = stream.set_nodelay(true);
        let service = service.clone();
        let peer = Peer::of(&stream);
        let respond = move |request: Request<Incoming>| {
            answer(service.clone(), peer.clone(), request.map(Body::new)).map(Ok::<_, Infallible>)
        };
        while open.try_join_next().is_some() {}
        open.spawn(http.serve_connection(TokioIo::new(stream), service_fn(respond)));
    }
}

/// Listens on every address of `host` that this machine has, since clients differ in which they try first.
async fn bind(host: &str, mut port: u16) -> io::Result<Vec<TcpListener>> {
    let mut addresses: Vec<IpAddr> = tokio::net::lookup_host((host, 0)).await?.map(|address| address.ip()).collect();
    addresses.sort();
    addresses.dedup();
    let mut listeners = Vec::new();
    let mut failure = io::Error::other("it has no address");
    for address in addresses {
        match TcpListener::bind((address, port)).await {
            Ok(listener) => {
                port = listener.local_addr()?.port();
                listeners.push(listener);
            }
            // Whoever has the port there would get some of our clients, and their tokens.
            Err(error) if error.kind() == io::ErrorKind::AddrInUse => return Err(error),
            Err(error) => failure = error,
        }
    }
    if listeners.is_empty() { Err(failure) } else { Ok(listeners) }
}

fn authority(address: SocketAddr) -> String {
    match address.ip().to_string().as_str() {
        "0.0.0.0" | "127.0.0.1" | "::" | "::1" => format!("localhost:{}", address.port()),
        _ => address.to_string(),
    }
}

/// The body of a request, or the response that refuses it.
async fn read_message(body: Body) -> Result<Vec<u8>, Box<Response>> {
    let mut pieces = body.into_data_stream();
    let mut message = BoundedMessage::default();
    let mut length = 0;
    while length < MAX_SKIPPED_BYTES
        && let Some(piece) = pieces.next().await
    {
        let cut_off = |error| (StatusCode::BAD_REQUEST, format!("The body was cut off: {error}")).into_response();
        let piece = piece.map_err(|error| Box::new(cut_off(error)))?;
        length += piece.len();
        message.push(&piece);
    }
    match message {
        BoundedMessage::Whole(bytes) => Ok(bytes),
        BoundedMessage::TooLarge(outline) => {
            Err(Box::new((StatusCode::PAYLOAD_TOO_LARGE, axum::Json(outline.refusal())).into_response()))
        }
    }
}

async fn answer(service: Arc<Service>, peer: Peer, request: Request) -> Response {
    match service.route(&peer, request).await {
        Ok(response) => response,
        Err((StatusCode::UNAUTHORIZED, why)) => {
            (StatusCode::UNAUTHORIZED, [("www-authenticate", "Bearer")], why).into_response()
        }
        Err(refusal) => refusal.into_response(),
    }
}

impl Service {
    async fn route(&self, peer: &Peer, request: Request) -> Result<Response, Refusal> {
        // A probe has no token and calls by address, and the answer gives nothing away.
        if request.uri().path() == "/healthz" {
            return Ok("ok\n".into_response());
        }
        let caller = self.gate.admit(request.headers(), peer).await?;
        match request.uri().path() {
            "/metrics" => {
                Ok(([(CONTENT_TYPE, "text/plain; version=0.0.4")], self.server.metrics().await).into_response())
            }
            path if path.starts_with("/sse") => self.serve_sse(caller, request).await,
            // Configurations made for upstream may name any other path.
            _ => self.serve_streamable(caller, peer, request).await,
        }
    }
}

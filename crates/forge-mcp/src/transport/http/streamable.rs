//! Streamable HTTP. rmcp speaks it; each connection has a service of its own, whose handlers know the caller.

use std::sync::Arc;

use axum::{
    body::Body,
    extract::Request,
    http::{Method, StatusCode},
    response::Response,
};
use rmcp::{
    model::ProtocolVersion,
    transport::streamable_http_server::{
        StreamableHttpServerConfig, StreamableHttpService, session::local::LocalSessionManager,
    },
};

use super::{
    Refusal, Service,
    access::Caller,
    connections::{Channel, Connection, Key},
    peer::Peer,
    read_message,
};
use crate::{client::Client, handler::Handler, transport::MAX_MESSAGE_BYTES};

const SESSION_ID: &str = "mcp-session-id";

pub(super) type Streamable = StreamableHttpService<Handler, LocalSessionManager>;

impl Service {
    pub(super) async fn serve_streamable(
        &self,
        caller: Caller,
        peer: &Peer,
        request: Request,
    ) -> Result<Response, Refusal> {
        let headers = request.headers();
        let header = |name| headers.get(name).map(|value| value.to_str().unwrap_or_default());
        let is_stateless =
            header("mcp-protocol-version").is_some_and(|version| version >= ProtocolVersion::V_2026_07_28.as_str());
        let method = request.method().clone();
        let connection = match header(SESSION_ID) {
            Some(id) => self.connections.find(&Key::Session(id.to_owned()), &caller)?,
            None if method != Method::POST => return Err((StatusCode::BAD_REQUEST, "Invalid request".to_owned())),
            None if is_stateless && caller.token().is_none() => self.connection_of_process(&caller, peer).await?,
            None => self.connect(&caller),
        };
        let Channel::Streamable(service) = &connection.channel else {
            return Err((StatusCode::BAD_REQUEST, "That session uses the SSE transport, at /sse.".to_owned()));
        };
        let (head, body) = request.into_parts();
        let request = match read_message(body).await {
            Ok(message) => Request::from_parts(head, Body::from(message)),
            Err(refusal) => return Ok(*refusal),
        };
        let response = service.handle(request).await.map(Body::new);
        if let Some(id) = response.headers().get(SESSION_ID).and_then(|id| id.to_str().ok()) {
            self.connections.keep(Key::Session(id.to_owned()), connection.clone())?;
        }
        match method {
            Method::GET if response.status().is_success() => connection.client.listening.cancel(),
            Method::DELETE if response.status().is_success() => connection.client.ended.cancel(),
            _ => {}
        }
        Ok(connection.attach_response(response))
    }

    /// The stateless revision has no session, and clients open and close TCP connections as they please. What stays the
    /// same from call to call is the calling process.
    async fn connection_of_process(&self, caller: &Caller, peer: &Peer) -> Result<Arc<Connection>, Refusal> {
        let why = "This server cannot see which process is calling, so a stateless client needs a bearer token.";
        let key = Key::Process(peer.process().await.ok_or_else(|| (StatusCode::UNAUTHORIZED, why.to_owned()))?);
        self.connections.find(&key, caller).or_else(|_| self.connections.keep(key, self.connect(caller)))
    }

    fn connect(&self, caller: &Caller) -> Arc<Connection> {
        self.connections.open(caller, |client| Channel::Streamable(Box::new(self.streamable(client.clone()))))
    }

    fn streamable(&self, client: Arc<Client>) -> Streamable {
        // The gate has checked Host and Origin, and `Connections` decides when a session is over.
        let mut config = StreamableHttpServerConfig::default().disable_allowed_hosts();
        config.cancellation_token = client.ended.child_token();
        config.max_request_body_bytes = MAX_MESSAGE_BYTES;
        let mut sessions = LocalSessionManager::default();
        sessions.session_config.keep_alive = None;
        // With these every stream would open with an empty event, which older clients report as an error.
        config.sse_retry = None;
        sessions.session_config.sse_retry = None;
        let server = self.server.clone();
        StreamableHttpService::new(move || Ok(Handler::new(server.clone(), client.clone())), Arc::new(sessions), config)
    }
}

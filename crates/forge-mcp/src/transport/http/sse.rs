//! The SSE transport of MCP's first revision: a `GET` opens the server's stream, and each `POST` brings one message.

use std::{convert::Infallible, io};

use axum::{
    extract::Request,
    http::{Method, StatusCode},
    response::{
        IntoResponse, Response, Sse,
        sse::{Event, KeepAlive},
    },
};
use forge_primitives::random_id;
use futures_util::{StreamExt, stream};
use rmcp::{
    RoleServer, ServiceExt,
    service::{RxJsonRpcMessage, TxJsonRpcMessage},
    transport::Transport,
};
use tokio::sync::mpsc;

use super::{
    Refusal, Service,
    access::Caller,
    connections::{Channel, Key},
    read_message,
};
use crate::{handler::Handler, order::CallOrder};

const QUEUED_MESSAGES: usize = 64;

/// Takes the client's messages.
pub(super) type Inbox = mpsc::Sender<RxJsonRpcMessage<RoleServer>>;

struct Pipes {
    input: mpsc::Receiver<RxJsonRpcMessage<RoleServer>>,
    order: CallOrder,
    output: mpsc::Sender<Event>,
}

impl Transport<RoleServer> for Pipes {
    type Error = io::Error;

    fn send(&mut self, message: TxJsonRpcMessage<RoleServer>) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let output = self.output.clone();
        async move {
            let event = Event::default().event("message").data(serde_json::to_string(&message)?);
            output.send(event).await.map_err(|_| io::ErrorKind::BrokenPipe.into())
        }
    }

    async fn receive(&mut self) -> Option<RxJsonRpcMessage<RoleServer>> {
        let message = self.input.recv().await?;
        Some(self.order.stamp(message))
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Service {
    pub(super) async fn serve_sse(&self, caller: Caller, request: Request) -> Result<Response, Refusal> {
        match *request.method() {
            Method::GET => self.open_stream(&caller),
            Method::POST => self.take_message(&caller, request).await,
            _ => Err((StatusCode::METHOD_NOT_ALLOWED, "Method not allowed".to_owned())),
        }
    }

    fn open_stream(&self, caller: &Caller) -> Result<Response, Refusal> {
        let (inbox, input) = mpsc::channel(QUEUED_MESSAGES);
        let (output, mut events) = mpsc::channel(QUEUED_MESSAGES);
        let id = random_id();
        let endpoint = Event::default().event("endpoint").data(format!("/sse?sessionId={id}"));
        let connection =
            self.connections.keep(Key::Session(id), self.connections.open(caller, |_| Channel::Sse(inbox)))?;
        let handler = Handler::new(self.server.clone(), connection.client.clone());
        let ended = &connection.client.ended;
        let serving = handler.serve_with_ct(Pipes { input, order: CallOrder::default(), output }, ended.child_token());
        tokio::spawn(async move { serving.await.ok()?.waiting().await.ok() });
        // The session is over when its stream is.
        let end_on_drop = ended.clone().drop_guard();
        let messages = stream::poll_fn(move |context| {
            let _ = &end_on_drop;
            events.poll_recv(context)
        });
        let stream = stream::iter([endpoint]).chain(messages).map(Ok::<_, Infallible>);
        Ok(connection.attach_response(Sse::new(stream).keep_alive(KeepAlive::default()).into_response()))
    }

    async fn take_message(&self, caller: &Caller, request: Request) -> Result<Response, Refusal> {
        let bad = |why: String| (StatusCode::BAD_REQUEST, why);
        let mut query = url::form_urlencoded::parse(request.uri().query().unwrap_or_default().as_bytes());
        let (_, id) = query.find(|(name, _)| name == "sessionId").ok_or_else(|| bad("Missing sessionId".into()))?;
        let connection = self.connections.find(&Key::Session(id.into_owned()), caller)?;
        let Channel::Sse(inbox) = &connection.channel else {
            return Err(bad("That session uses Streamable HTTP, at /mcp.".into()));
        };
        let body = match read_message(request.into_body()).await {
            Ok(body) => body,
            Err(refusal) => return Ok(*refusal),
        };
        let message = serde_json::from_slice(&body)
            .map_err(|error| bad(format!("The body is not a JSON-RPC message: {error}")))?;
        inbox.send(message).await.map_err(|_| (StatusCode::NOT_FOUND, "Session not found".to_owned()))?;
        Ok((StatusCode::ACCEPTED, "Accepted").into_response())
    }
}

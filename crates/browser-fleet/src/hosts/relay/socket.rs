//! One extension's WebSocket: who may open it, how both sides prove the secret, and its messages afterwards.
//!
//! The secret itself never travels, so a program that takes the port while no daemon runs learns nothing and gets no tab.

use std::time::Duration;

use browser_driver::RelayLine;
use forge_primitives::random_id;
use futures_util::{SinkExt, StreamExt};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::{net::TcpStream, sync::mpsc, time::timeout};
use tokio_tungstenite::{
    WebSocketStream, accept_hdr_async_with_config,
    tungstenite::{
        Message,
        handshake::server::{Callback, ErrorResponse, Request, Response},
        http::StatusCode,
        protocol::WebSocketConfig,
    },
};

use super::{Relay, lending};

/// The `key` in the manifest fixes the extension's id.
const ORIGIN: &str = "chrome-extension://lknjcgfbichkngekkjaiogjmepajfnbb";
/// The version of the relay's protocol, which `extension/link.js` states too.
const PROTOCOL: u64 = 1;
const MAX_MESSAGE_BYTES: usize = 256 << 20;
const MAX_NAME_CHARS: usize = 64;
const GREETING_LIMIT: Duration = Duration::from_secs(10);
/// The extension sends this every 20 seconds.
const HEARTBEAT: &str = "{}";
const SILENCE_LIMIT: Duration = Duration::from_secs(60);

type Socket = WebSocketStream<TcpStream>;

#[derive(Deserialize)]
pub(super) struct Hello {
    protocol: u64,
    /// Tells apart two browser profiles that were given one name.
    pub id: String,
    pub name: String,
    pub nonce: String,
    pub proof: String,
    /// True if the extension can lend a login.
    #[serde(default)]
    pub lends: bool,
}

/// Turns away web pages and other extensions, and names that were rebound to loopback.
struct Doorkeeper {
    host: String,
}

impl Callback for Doorkeeper {
    fn on_request(self, request: &Request, response: Response) -> Result<Response, ErrorResponse> {
        let is = |name: &str, value: &str| request.headers().get(name).is_some_and(|given| given == value);
        if is("origin", ORIGIN) && is("host", &self.host) {
            return Ok(response);
        }
        let mut refusal = ErrorResponse::new(Some("Only the forge-mcp extension may connect here.".into()));
        *refusal.status_mut() = StatusCode::FORBIDDEN;
        Err(refusal)
    }
}

pub(super) async fn serve(relay: Relay, stream: TcpStream) {
    let Ok(Some((mut socket, challenge, hello))) = timeout(GREETING_LIMIT, greet(stream)).await else { return };
    let (outgoing, mut commands) = mpsc::unbounded_channel();
    let (messages, incoming) = mpsc::unbounded_channel();
    let (outbox, mut on_lending) = mpsc::unbounded_channel();
    let line = RelayLine { outgoing, incoming };
    let admitted = check(&hello).and_then(|()| relay.admit(&hello, &challenge, line, outbox.clone()));
    let (_presence, proof) = match admitted {
        Ok(admitted) => admitted,
        Err(why) => {
            relay.note_refusal(&why);
            return drop(timeout(GREETING_LIMIT, send(&mut socket, json!({ "refused": why }))).await);
        }
    };
    if send(&mut socket, json!({ "proof": proof })).await.is_none() {
        return;
    }
    let (mut writer, mut reader) = socket.split();
    let write = async {
        while let Some(command) =
            tokio::select! { command = commands.recv() => command, message = on_lending.recv() => message }
            && writer.send(Message::text(command)).await.is_ok()
        {}
    };
    let read = async {
        while let Ok(Some(Ok(Message::Text(text)))) = timeout(SILENCE_LIMIT, reader.next()).await {
            if text.starts_with(lending::PREFIX) {
                relay.hear(&text, &outbox);
            } else if text != HEARTBEAT && messages.send(text.to_string()).is_err() {
                break;
            }
        }
    };
    tokio::select! {
        () = read => {}
        () = write => {}
    }
}

async fn greet(stream: TcpStream) -> Option<(Socket, String, Hello)> {
    stream.set_nodelay(true).ok()?;
    let doorkeeper = Doorkeeper { host: stream.local_addr().ok()?.to_string() };
    let limits =
        WebSocketConfig::default().max_message_size(Some(MAX_MESSAGE_BYTES)).max_frame_size(Some(MAX_MESSAGE_BYTES));
    let mut socket = accept_hdr_async_with_config(stream, doorkeeper, Some(limits)).await.ok()?;
    let challenge = random_id();
    send(&mut socket, json!({ "challenge": challenge })).await?;
    let hello = serde_json::from_str(socket.next().await?.ok()?.to_text().ok()?).ok()?;
    Some((socket, challenge, hello))
}

fn check(hello: &Hello) -> Result<(), String> {
    if hello.protocol != PROTOCOL {
        return Err("The extension is of another version. Run `forge-mcp extension install`, and reload it.".into());
    }
    if !(1..=MAX_NAME_CHARS).contains(&hello.name.chars().count()) || hello.name.contains(char::is_control) {
        return Err(format!("A profile's name is one line of 1 to {MAX_NAME_CHARS} characters."));
    }
    Ok(())
}

async fn send(socket: &mut Socket, message: Value) -> Option<()> {
    socket.send(Message::text(message.to_string())).await.ok()
}

//! The transport of a browser that somebody else started: a WebSocket, found through its HTTP address if need be.

use std::{collections::BTreeMap, time::Duration};

use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::{SinkExt, StreamExt};
use tokio_tungstenite::{
    connect_async_with_config,
    tungstenite::{Message, client::IntoClientRequest, protocol::WebSocketConfig},
};
use url::Url;

use super::{Connection, Fields, http_json, is_loopback};
use crate::{Error, Result, error::within};

const MAX_MESSAGE_BYTES: usize = 256 << 20;

type Failure = Box<dyn std::error::Error + Send + Sync>;

/// Where a running browser takes DevTools connections.
#[derive(Clone, Debug, Eq, Hash, PartialEq)]
pub struct Endpoint {
    /// An `http`, `https`, `ws` or `wss` URL.
    pub url: String,
    /// Sent with each request to it.
    pub headers: BTreeMap<String, String>,
    /// How long connecting may take.
    pub timeout: Duration,
}

impl Endpoint {
    /// A name and password in the URL become an `Authorization` header, unless there is one.
    pub fn new(url: &str, mut headers: BTreeMap<String, String>, timeout: Duration) -> Self {
        let Some(mut parsed) = Url::parse(url).ok().filter(|url| !url.username().is_empty()) else {
            return Self { url: url.to_owned(), headers, timeout };
        };
        if !headers.keys().any(|name| name.eq_ignore_ascii_case("authorization")) {
            let written = format!("{}:{}", parsed.username(), parsed.password().unwrap_or_default());
            let login: Vec<u8> = percent_encoding::percent_decode_str(&written).collect();
            headers.insert("Authorization".into(), format!("Basic {}", BASE64_STANDARD.encode(login)));
        }
        let _ = (parsed.set_username(""), parsed.set_password(None));
        Self { url: parsed.into(), headers, timeout }
    }

    /// The URL without its path, query and credentials, where services put their keys.
    pub fn origin(&self) -> String {
        Url::parse(&self.url).map_or_else(|_| self.url.clone(), |url| url.origin().ascii_serialization())
    }

    /// Whether the browser is on this machine, as far as its address tells, and so sees our files.
    pub(crate) fn is_local(&self) -> bool {
        Url::parse(&self.url).is_ok_and(|url| is_loopback(&url))
    }

    pub(crate) async fn connect(&self) -> Result<Connection> {
        let failed = |cause: Failure| Error::Connect { endpoint: self.origin(), cause: cause.to_string() };
        within(self.timeout, &format!("connecting to {}", self.origin()), async { self.open().await.map_err(failed) })
            .await
    }

    async fn open(&self) -> Result<Connection, Failure> {
        let endpoint = self.clone();
        let mut request = tokio::task::spawn_blocking(move || endpoint.socket_url()).await??.into_client_request()?;
        for (name, value) in &self.headers {
            request.headers_mut().insert(name.parse::<http::HeaderName>()?, value.parse()?);
        }
        let limits = WebSocketConfig::default()
            .max_message_size(Some(MAX_MESSAGE_BYTES))
            .max_frame_size(Some(MAX_MESSAGE_BYTES));
        let (mut writer, mut reader) = connect_async_with_config(request, Some(limits), true).await?.0.split();
        let (connection, mut outgoing) = Connection::new();
        let served = connection.clone();
        tokio::spawn(async move {
            let write = async {
                while let Some(message) = outgoing.recv().await
                    && writer.send(Message::text(message)).await.is_ok()
                {}
            };
            let read = async {
                while let Some(Ok(message)) = reader.next().await {
                    if let Message::Text(text) = message {
                        served.receive(&mut text.as_bytes().to_vec());
                    }
                }
            };
            tokio::select! {
                () = read => {}
                () = write => {}
                () = served.closed() => {}
            }
            served.close();
        });
        Ok(connection)
    }

    fn socket_url(&self) -> Result<String, Failure> {
        let mut url = Url::parse(&self.url)?;
        match url.scheme() {
            "ws" | "wss" => return Ok(self.url.clone()),
            "http" | "https" => url.set_path(&format!("{}/json/version/", url.path().trim_end_matches('/'))),
            _ => return Err("it is not an http, https, ws or wss URL".into()),
        }
        let (status, version) = http_json("GET", url.as_str(), &self.headers, None, self.timeout)?;
        match version.text("webSocketDebuggerUrl") {
            "" => Err(format!("it does not answer as a DevTools server does (HTTP {status})").into()),
            socket => Ok(socket.to_owned()),
        }
    }
}

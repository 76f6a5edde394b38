//! Where a running browser takes DevTools connections, and the way from there to its socket.

use std::{collections::BTreeMap, time::Duration};

use http::{Method, StatusCode};
use serde_json::Value;
use url::Url;

use super::{Address, Connection, Dialer, Fields, Trust, channel::Channel, fetch, socket};
use crate::StartError;

/// A running browser, or a Grid, and how to connect to it.
#[derive(Clone, Debug, Eq, Hash, PartialEq)]
pub struct Endpoint {
    kind: Kind,
    headers: BTreeMap<String, String>,
    pub(crate) trust: Trust,
    /// How long connecting may take.
    pub timeout: Duration,
}

#[derive(Clone, Debug, Eq, Hash, PartialEq)]
enum Kind {
    Url(Url),
    Channel(Channel),
}

impl Endpoint {
    /// The endpoint at an `http`, `https`, `ws` or `wss` URL. `headers` are sent with each request to it.
    pub fn at(
        url: &str,
        headers: BTreeMap<String, String>,
        trust: &Trust,
        timeout: Duration,
    ) -> Result<Self, StartError> {
        let url = Url::parse(url).map_err(|_| StartError::Address("Invalid URL".into()))?;
        if !matches!(url.scheme(), "http" | "https" | "ws" | "wss") {
            let scheme = url.scheme();
            return Err(StartError::Address(format!("Protocol \"{scheme}:\" not supported. Expected \"http:\"")));
        }
        Ok(Self { kind: Kind::Url(url), headers, trust: trust.clone(), timeout })
    }

    /// The browser of the channel `name` that the user with these variables runs, if there is such a channel.
    pub fn of_channel(
        name: &str,
        environment: &BTreeMap<String, String>,
        headers: BTreeMap<String, String>,
        timeout: Duration,
    ) -> Option<Self> {
        let kind = Kind::Channel(Channel::named(name, environment)?);
        Some(Self { kind, headers, trust: Trust::default(), timeout })
    }

    /// The channel, or the URL without its path, query and credentials, where services put their keys.
    pub fn origin(&self) -> String {
        match &self.kind {
            Kind::Url(url) => url.origin().ascii_serialization(),
            Kind::Channel(channel) => channel.name.to_owned(),
        }
    }

    pub(crate) fn address(&self) -> Result<Address, StartError> {
        let url = match &self.kind {
            Kind::Url(url) => url.clone(),
            Kind::Channel(channel) => channel.socket_url()?,
        };
        Ok(Address::new(url, self.headers.clone()))
    }

    /// Connects. Also returns true if the browser's addresses are local, so that it sees our files.
    pub(crate) async fn connect(&self) -> Result<(Connection, bool), StartError> {
        let late = |_| StartError::Timeout { limit: self.timeout, log: format!("  - connecting to {}", self.origin()) };
        tokio::time::timeout(self.timeout, self.open()).await.map_err(late)?
    }

    async fn open(&self) -> Result<(Connection, bool), StartError> {
        let dialer = Dialer::new(&self.trust);
        let mut address = self.address()?;
        let starts_here = address.is_loopback();
        if address.url.scheme().starts_with("http") {
            address = discover(&dialer, &address).await?;
        }
        let (connection, reached) = socket::connect(&dialer, address).await.map_err(|cause| match &self.kind {
            Kind::Url(_) => StartError::Connect(format!("WebSocket error: {cause}")),
            Kind::Channel(channel) => channel.unreachable(&cause),
        })?;
        Ok((connection, starts_here && reached.is_loopback()))
    }
}

/// Asks a DevTools server for the address of its socket.
async fn discover(dialer: &Dialer, server: &Address) -> Result<Address, StartError> {
    const ADVICE: &str = "This does not look like a DevTools server, try connecting via ws://.";
    let asked = server.below("/json/version/");
    let (response, answered) = fetch(dialer, Method::GET, &asked, None).await.map_err(StartError::Connect)?;
    let shown = asked.shown();
    if response.status() != StatusCode::OK {
        let status = response.status().as_u16();
        return Err(StartError::Connect(format!("Unexpected status {status} when connecting to {shown}.\n{ADVICE}")));
    }
    let version: Value = serde_json::from_slice(response.body())
        .map_err(|_| StartError::Answer(format!("The answer of {shown} is not valid JSON\n{ADVICE}")))?;
    let url = Url::parse(version.text("webSocketDebuggerUrl"))
        .map_err(|_| StartError::Answer(format!("Invalid URL: undefined\n{shown} names no socket. {ADVICE}")))?;
    Ok(Address::new(url, answered.headers))
}

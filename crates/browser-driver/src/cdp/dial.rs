//! Opens a stream to the host of a URL, with TLS where its scheme asks for that. Failures are in Node's words.

use std::{
    io::{self, ErrorKind},
    net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr},
    sync::Arc,
    time::Duration,
};

use futures_util::{StreamExt, stream::FuturesUnordered};
use rustls::{CertificateError, ClientConfig, pki_types::ServerName};
use tokio::{
    net::{TcpStream, lookup_host},
    select,
    sync::OnceCell,
    task::spawn_blocking,
    time::sleep,
};
use tokio_rustls::{TlsConnector, client::TlsStream};
use tokio_util::either::Either;
use url::Url;

use super::Trust;

const HOW_TO_TRUST: &str =
    "If a private authority signed it, add that to the system's store, or name its PEM file in NODE_EXTRA_CA_CERTS.";

/// How long an address has to itself before the next one is tried beside it. Chromium waits as long.
const HEAD_START: Duration = Duration::from_millis(300);

pub(crate) type Stream = Either<TcpStream, Box<TlsStream<TcpStream>>>;

/// Opens connections. The certificate authorities are loaded once, for the first TLS connection.
pub(crate) struct Dialer {
    trust: Trust,
    loaded: OnceCell<(Arc<ClientConfig>, Vec<String>)>,
}

impl Dialer {
    pub fn new(trust: &Trust) -> Self {
        Self { trust: trust.clone(), loaded: OnceCell::new() }
    }

    pub async fn dial(&self, url: &Url) -> Result<Stream, String> {
        let (host, port) = host_and_port(url);
        let found =
            lookup_host((host, port)).await.map_err(|error| format!("getaddrinfo ENOTFOUND {host}\n{error}"))?;
        self.dial_addresses(url, found.collect()).await
    }

    /// Like Chromium, takes `localhost` and its subdomains for `::1` and then 127.0.0.1, and asks no name server.
    pub async fn dial_as_browser(&self, url: &Url) -> Result<Stream, String> {
        let (host, port) = host_and_port(url);
        if host.strip_suffix('.').unwrap_or(host).rsplit('.').next() != Some("localhost") {
            return self.dial(url).await;
        }
        let loopback = [IpAddr::from(Ipv6Addr::LOCALHOST), Ipv4Addr::LOCALHOST.into()];
        self.dial_addresses(url, loopback.map(|address| SocketAddr::new(address, port)).into()).await
    }

    async fn dial_addresses(&self, url: &Url, addresses: Vec<SocketAddr>) -> Result<Stream, String> {
        let (host, _) = host_and_port(url);
        let stream = first_to_connect(addresses, connect).await.map_err(|failure| match failure {
            Some((address, error)) => format!("connect {} {}:{}", error_code(&error), address.ip(), address.port()),
            None => format!("getaddrinfo ENOTFOUND {host}"),
        })?;
        if !is_secure(url) {
            return Ok(Either::Left(stream));
        }
        let (config, unusable) = self.loaded.get_or_try_init(|| load(self.trust.clone())).await?;
        let name = ServerName::try_from(host.to_owned()).map_err(|error| error.to_string())?;
        match TlsConnector::from(config.clone()).connect(name, stream).await {
            Ok(stream) => Ok(Either::Right(Box::new(stream))),
            Err(error) => Err([&[describe_handshake(&error)], &unusable[..]].concat().join("\n")),
        }
    }
}

pub(super) fn is_secure(url: &Url) -> bool {
    matches!(url.scheme(), "https" | "wss")
}

async fn load(trust: Trust) -> Result<(Arc<ClientConfig>, Vec<String>), String> {
    let loaded = spawn_blocking(move || trust.load()).await.map_err(|error| error.to_string())?;
    loaded.map(|(config, unusable)| (Arc::new(config), unusable)).map_err(|error| error.to_string())
}

fn host_and_port(url: &Url) -> (&str, u16) {
    (url.host_str().unwrap_or_default().trim_matches(['[', ']']), url.port_or_known_default().unwrap_or_default())
}

async fn connect(address: SocketAddr) -> io::Result<TcpStream> {
    let stream = TcpStream::connect(address).await?;
    stream.set_nodelay(true)?;
    Ok(stream)
}

/// Races the addresses as RFC 8305 does, so that one that never answers does not hold up the others. The error is the
/// last failure, if there was any address.
async fn first_to_connect<S, F: Future<Output = io::Result<S>>>(
    addresses: Vec<SocketAddr>,
    connect: impl Fn(SocketAddr) -> F,
) -> Result<S, Option<(SocketAddr, io::Error)>> {
    let mut waiting = with_families_alternating(addresses).into_iter();
    let mut attempts = FuturesUnordered::new();
    let mut failure = None;
    loop {
        if let Some(address) = waiting.next() {
            let attempt = connect(address);
            attempts.push(async move { attempt.await.map_err(|error| (address, error)) });
        }
        select! {
            outcome = attempts.next() => match outcome {
                Some(Ok(stream)) => return Ok(stream),
                Some(Err(failed)) => failure = Some(failed),
                None => return Err(failure),
            },
            () = sleep(HEAD_START), if waiting.len() > 0 => {}
        }
    }
}

/// A network that drops IPv6 drops it for every address, so IPv4 gets every other turn, and the reverse.
fn with_families_alternating(addresses: Vec<SocketAddr>) -> Vec<SocketAddr> {
    let mut counts = [0, 0];
    let mut ranked = Vec::new();
    for address in addresses {
        let count = &mut counts[usize::from(address.is_ipv6())];
        ranked.push((*count, address));
        *count += 1;
    }
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, address)| address).collect()
}

/// The name by which Node reports a system error, or else its text.
pub(crate) fn error_code(error: &io::Error) -> String {
    let code = match error.kind() {
        ErrorKind::AddrNotAvailable => "EADDRNOTAVAIL",
        ErrorKind::ConnectionRefused => "ECONNREFUSED",
        ErrorKind::ConnectionReset => "ECONNRESET",
        ErrorKind::HostUnreachable => "EHOSTUNREACH",
        ErrorKind::NetworkUnreachable => "ENETUNREACH",
        ErrorKind::NotFound => "ENOENT",
        ErrorKind::PermissionDenied => "EACCES",
        ErrorKind::TimedOut => "ETIMEDOUT",
        _ => return error.to_string(),
    };
    code.to_owned()
}

fn describe_handshake(error: &io::Error) -> String {
    use CertificateError::*;
    let Some(rustls::Error::InvalidCertificate(fault)) = error.get_ref().and_then(|inner| inner.downcast_ref()) else {
        return format!("The TLS handshake failed: {error}");
    };
    match fault {
        UnknownIssuer | BadSignature => format!("unable to verify the first certificate\n{HOW_TO_TRUST}"),
        Expired | ExpiredContext { .. } => "certificate has expired".into(),
        NotValidYet | NotValidYetContext { .. } => "certificate is not yet valid".into(),
        NotValidForName | NotValidForNameContext { .. } => {
            format!("Hostname/IP does not match certificate's altnames: {fault}")
        }
        // The library has no variant of its own for a certificate that is its own authority.
        Other(cause) if format!("{cause:?}").contains("CaUsedAsEndEntity") => {
            format!("self-signed certificate\n{HOW_TO_TRUST}")
        }
        _ => error.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use tokio::time::Instant;

    use super::*;

    /// The port that connects and how long that takes, where port 1 never answers, 2 refuses and all others accept.
    async fn race(addresses: &[&str]) -> (Option<u16>, Duration) {
        let connect = |address: SocketAddr| async move {
            match address.port() {
                1 => std::future::pending().await,
                2 => Err(ErrorKind::ConnectionRefused.into()),
                port => Ok(port),
            }
        };
        let start = Instant::now();
        let port = first_to_connect(addresses.iter().map(|text| text.parse().unwrap()).collect(), connect).await;
        (port.ok(), start.elapsed())
    }

    #[tokio::test(start_paused = true)]
    async fn an_address_that_never_answers_does_not_hold_up_the_others() {
        assert_eq!(race(&["[::1]:3", "127.0.0.1:4"]).await, (Some(3), Duration::ZERO));
        assert_eq!(race(&["[::1]:2", "127.0.0.1:4"]).await, (Some(4), Duration::ZERO));
        assert_eq!(race(&["[::1]:1", "[::1]:1", "[::1]:1", "127.0.0.1:4"]).await, (Some(4), HEAD_START));
        assert_eq!(race(&["[::1]:2", "127.0.0.1:2"]).await, (None, Duration::ZERO));
    }
}

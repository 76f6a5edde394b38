//! Opens a stream to the host of a URL, with TLS where its scheme asks for that. Failures are in Node's words.

use std::{
    io::{self, ErrorKind},
    net::SocketAddr,
    sync::Arc,
};

use rustls::{CertificateError, ClientConfig, pki_types::ServerName};
use tokio::{
    net::{TcpStream, lookup_host},
    sync::OnceCell,
    task::spawn_blocking,
};
use tokio_rustls::{TlsConnector, client::TlsStream};
use tokio_util::either::Either;
use url::Url;

use super::Trust;

const HOW_TO_TRUST: &str =
    "If a private authority signed it, add that to the system's store, or name its PEM file in NODE_EXTRA_CA_CERTS.";

pub(crate) type Stream = Either<TcpStream, Box<TlsStream<TcpStream>>>;

/// Reads its authorities once, for the first connection that needs them.
pub(crate) struct Dialer {
    trust: Trust,
    loaded: OnceCell<(Arc<ClientConfig>, Vec<String>)>,
}

impl Dialer {
    pub fn new(trust: &Trust) -> Self {
        Self { trust: trust.clone(), loaded: OnceCell::new() }
    }

    pub async fn dial(&self, url: &Url) -> Result<Stream, String> {
        let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
        let stream = connect(host, url.port_or_known_default().unwrap_or_default()).await?;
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

async fn connect(host: &str, port: u16) -> Result<TcpStream, String> {
    let not_found = format!("getaddrinfo ENOTFOUND {host}");
    let addresses: Vec<SocketAddr> =
        lookup_host((host, port)).await.map_err(|error| format!("{not_found}\n{error}"))?.collect();
    let mut failure = not_found;
    for address in addresses {
        match TcpStream::connect(address).await.and_then(|stream| stream.set_nodelay(true).map(|()| stream)) {
            Ok(stream) => return Ok(stream),
            Err(error) => failure = format!("connect {} {}:{port}", error_code(&error), address.ip()),
        }
    }
    Err(failure)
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

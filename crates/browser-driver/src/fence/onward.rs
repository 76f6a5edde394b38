//! How a gate reaches what it lets through: as the browser would have, directly or through the user's own proxy.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use http::{Request, header};
use hyper::client::conn::http1;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_socks::tcp::{Socks4Stream, Socks5Stream};
use url::Url;
use wildmatch::WildMatch;

use super::{Destination, Way};
use crate::{Proxy, Trust, cdp::Dialer};

/// The timeout of each connection, and of each handshake with a proxy.
const CONNECT_LIMIT: Duration = Duration::from_secs(30);

pub(super) trait Duplex: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Duplex for T {}
pub(super) type Stream = Box<dyn Duplex>;

/// Who reads the plain HTTP requests on a connection.
pub(super) enum Recipient {
    Site,
    /// The user's HTTP proxy, with the value of its `Proxy-Authorization` header.
    Proxy {
        login: Option<String>,
    },
}

/// How a gate connects to a destination: directly, or through the user's proxies.
pub struct Onward {
    /// The proxies for plain HTTP, for HTTPS and for WebSockets.
    proxies: [Vec<Option<Proxy>>; 3],
    /// The value of the user's `--host-resolver-rules`.
    host_rules: String,
    dialer: Dialer,
}

impl Onward {
    /// `proxies` has a list each for plain HTTP, HTTPS and WebSockets. The first entry that can be reached is used.
    /// `None`, like an empty list, stands for a direct connection.
    pub fn new(proxies: [Vec<Option<Proxy>>; 3], host_rules: String, trust: &Trust) -> Self {
        Self { proxies, host_rules, dialer: Dialer::new(trust) }
    }

    /// A stream to the destination itself.
    pub(super) async fn tunnel(&self, to: &Destination) -> Result<Stream, String> {
        match self.first_hop(to).await? {
            (stream, Some(proxy)) => in_time(tunnel_through(stream, proxy, to)).await,
            (stream, None) => Ok(stream),
        }
    }

    /// A connection for plain requests. An HTTP proxy takes them as they are: many refuse a tunnel to any port but 443.
    pub(super) async fn for_requests(&self, to: &Destination) -> Result<(Stream, Recipient), String> {
        Ok(match self.first_hop(to).await? {
            (stream, Some(proxy)) if proxy.server.starts_with("socks") => {
                (in_time(tunnel_through(stream, proxy, to)).await?, Recipient::Site)
            }
            (stream, Some(proxy)) => (stream, Recipient::Proxy { login: login_of(proxy) }),
            (stream, None) => (stream, Recipient::Site),
        })
    }

    /// A stream to the proxy that is returned with it, or else to the destination.
    async fn first_hop(&self, to: &Destination) -> Result<(Stream, Option<&Proxy>), String> {
        let [http, https, sockets] = &self.proxies;
        let list = match to.way {
            Way::Http => http,
            Way::Https => https,
            Way::Socket => sockets,
        };
        let mut failure = None;
        for proxy in list.iter().map_while(|proxy| proxy.as_ref().filter(|proxy| !is_bypassed(proxy, to))) {
            match self.dial_proxy(proxy).await {
                Ok(stream) => return Ok((stream, Some(proxy))),
                Err(cause) => failure = Some(cause),
            }
        }
        match failure {
            Some(cause) if !list.contains(&None) => Err(cause),
            _ => Ok((self.dial("http", &to.host, to.port).await?, None)),
        }
    }

    async fn dial_proxy(&self, proxy: &Proxy) -> Result<Stream, String> {
        let url = Url::parse(&proxy.server).map_err(|error| format!("the proxy's address is not valid: {error}"))?;
        let scheme = if url.scheme() == "https" { "https" } else { "http" };
        let dialling =
            self.dial(scheme, url.host_str().unwrap_or_default(), url.port_or_known_default().unwrap_or(1080));
        dialling.await.map_err(|cause| format!("the proxy cannot be reached: {cause}"))
    }

    async fn dial(&self, scheme: &str, host: &str, port: u16) -> Result<Stream, String> {
        let authority = mapped(&self.host_rules, host, port)?;
        let url = Url::parse(&format!("{scheme}://{authority}")).map_err(|error| error.to_string())?;
        Ok(Box::new(in_time(self.dialer.dial_as_browser(&url)).await?))
    }
}

async fn in_time<T>(opening: impl Future<Output = Result<T, String>>) -> Result<T, String> {
    tokio::time::timeout(CONNECT_LIMIT, opening).await.map_err(|_| "it did not answer".to_owned())?
}

/// Asks the proxy at the other end of `stream` for a tunnel.
async fn tunnel_through(stream: Stream, proxy: &Proxy, to: &Destination) -> Result<Stream, String> {
    let target = (to.host.trim_matches(['[', ']']), to.port);
    let socks: Result<Stream, _> = match (proxy.server.split(':').next(), &proxy.username) {
        (Some("socks4"), _) => Socks4Stream::connect_with_socket(stream, target).await.map(|it| Box::new(it) as _),
        (Some("socks" | "socks5"), None) => {
            Socks5Stream::connect_with_socket(stream, target).await.map(|it| Box::new(it) as _)
        }
        (Some("socks" | "socks5"), Some(user)) => {
            let password = proxy.password.as_deref().unwrap_or_default();
            Socks5Stream::connect_with_password_and_socket(stream, target, user, password)
                .await
                .map(|it| Box::new(it) as _)
        }
        _ => return connect_through(stream, proxy, to).await.map_err(|cause| format!("the proxy {cause}")),
    };
    socks.map_err(|error| format!("the proxy answered: {error}"))
}

async fn connect_through(stream: Stream, proxy: &Proxy, to: &Destination) -> Result<Stream, String> {
    let failed = |error: hyper::Error| format!("failed: {error}");
    let authority = format!("{}:{}", to.host, to.port);
    let mut request = Request::connect(&authority).header(header::HOST, &authority);
    if let Some(login) = login_of(proxy) {
        request = request.header(header::PROXY_AUTHORIZATION, login);
    }
    let request = request.body(String::new()).map_err(|error| error.to_string())?;
    let (mut sender, connection) = http1::handshake(TokioIo::new(stream)).await.map_err(failed)?;
    tokio::spawn(connection.with_upgrades());
    let response = sender.send_request(request).await.map_err(failed)?;
    if !response.status().is_success() {
        return Err(format!("answered with status {}", response.status()));
    }
    Ok(Box::new(TokioIo::new(hyper::upgrade::on(response).await.map_err(failed)?)))
}

fn login_of(proxy: &Proxy) -> Option<String> {
    let login = format!("{}:{}", proxy.username.as_ref()?, proxy.password.as_deref().unwrap_or_default());
    Some(format!("Basic {}", BASE64_STANDARD.encode(login)))
}

fn fits(pattern: &str, host: &str, port: u16) -> bool {
    let pattern = WildMatch::new_case_insensitive(pattern);
    pattern.matches(host) || pattern.matches(&format!("{host}:{port}"))
}

fn is_bypassed(proxy: &Proxy, Destination { host, port, .. }: &Destination) -> bool {
    let address = host.trim_matches(['[', ']']).parse::<std::net::IpAddr>();
    proxy.bypass_list().split(';').map(|rule| rule.split_once("://").map_or(rule, |(_, rest)| rest)).any(|rule| {
        let range = rule.parse::<ipnet::IpNet>();
        fits(rule, host, *port) || range.is_ok_and(|range| address.as_ref().is_ok_and(|it| range.contains(it)))
    })
}

/// The host and port that Chromium's `MAP` and `EXCLUDE` rules make of these.
fn mapped(rules: &str, host: &str, port: u16) -> Result<String, String> {
    let rules: Vec<Vec<&str>> = rules.split(',').map(|rule| rule.split_whitespace().collect()).collect();
    let find = |verb: &str| {
        rules.iter().find(|rule| rule.len() > 1 && rule[0].eq_ignore_ascii_case(verb) && fits(rule[1], host, port))
    };
    match find("MAP").filter(|_| find("EXCLUDE").is_none()).and_then(|rule| rule.get(2)) {
        Some(other) if other.ends_with("NOTFOUND") => Err(format!("--host-resolver-rules has no address for {host}")),
        Some(other) if other.rsplit(']').next().is_some_and(|rest| rest.contains(':')) => Ok((*other).to_owned()),
        other => Ok(format!("{}:{port}", other.unwrap_or(&host))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn host_rules_and_bypass_lists_read_as_chromiums() {
        let rules = "MAP *.shop.test 127.0.0.1:81, MAP a.test [::1], MAP * ~NOTFOUND, EXCLUDE 127.0.0.1";
        let found = ["x.shop.test", "a.test", "127.0.0.1", "b.test"].map(|host| mapped(rules, host, 80).ok());
        assert_eq!(
            found.each_ref().map(Option::as_deref),
            [Some("127.0.0.1:81"), Some("[::1]:80"), Some("127.0.0.1:80"), None]
        );
        let proxy = Proxy {
            server: String::new(),
            bypass: Some(".shop.test, 10.0.0.0/8,a.test:81".into()),
            username: None,
            password: None,
        };
        let check = |host: &str| is_bypassed(&proxy, &Destination { way: Way::Http, host: host.into(), port: 80 });
        assert_eq!(["x.shop.test", "10.1.2.3", "a.test", "127.0.0.1"].map(check), [true, true, false, false]);
    }
}

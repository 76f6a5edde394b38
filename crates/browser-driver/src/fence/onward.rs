//! How a gate reaches what it lets through: as the browser would have, directly or through the user's own proxy.

use std::{io, net::Ipv4Addr, time::Duration};

use base64::prelude::{BASE64_STANDARD, Engine};
use http::{HeaderValue, Request, Uri, header};
use hyper::{
    body::Incoming,
    client::conn::http1::{self, Connection, SendRequest},
};
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_socks::tcp::{Socks4Stream, Socks5Stream};
use url::Url;
use wildmatch::WildMatch;

use super::{Destination, Way};
use crate::{Proxy, Trust, cdp::Dialer};

pub(super) const MAX_HEADERS: usize = 1000;
const CONNECT_LIMIT: Duration = Duration::from_secs(30);

pub(super) trait Duplex: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Duplex for T {}
type Stream = Box<dyn Duplex>;

/// The way on from a gate.
pub struct Onward {
    /// For plain HTTP, and for all else.
    proxies: [Option<Proxy>; 2],
    /// The value of the user's `--host-resolver-rules`.
    host_rules: String,
    dialer: Dialer,
}

impl Onward {
    /// `proxies` are those for plain HTTP, and for all else.
    pub fn new(proxies: [Option<Proxy>; 2], host_rules: String, trust: &Trust) -> Self {
        Self { proxies, host_rules, dialer: Dialer::new(trust) }
    }

    fn proxy_for(&self, to: &Destination) -> Option<&Proxy> {
        self.proxies[usize::from(to.way != Way::Http)].as_ref().filter(|proxy| !is_bypassed(proxy, to))
    }

    /// The proxy that takes a plain request as it is. Many refuse a tunnel to any port but 443.
    fn forwarder_for(&self, to: &Destination) -> Option<&Proxy> {
        self.proxy_for(to).filter(|proxy| to.way == Way::Http && !proxy.server.starts_with("socks"))
    }

    /// A stream to the destination itself.
    pub(super) async fn tunnel(&self, to: &Destination) -> Result<Stream, String> {
        let opening = async {
            let Some(proxy) = self.proxy_for(to) else { return self.dial("http", &to.host, to.port).await };
            let stream = self.dial_proxy(proxy).await?;
            let target = (to.host.trim_matches(['[', ']']), to.port);
            let socks: Result<Stream, _> = match (proxy.server.split(':').next(), &proxy.username) {
                (Some("socks4"), _) => {
                    Socks4Stream::connect_with_socket(stream, target).await.map(|it| Box::new(it) as _)
                }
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
        };
        tokio::time::timeout(CONNECT_LIMIT, opening).await.map_err(|_| "it did not answer".to_owned())?
    }

    /// A connection for plain requests, which [`address`](Self::address) has to have readied.
    pub(super) async fn for_requests(
        &self,
        to: &Destination,
    ) -> Result<(SendRequest<Incoming>, Connection<TokioIo<Stream>, Incoming>), String> {
        let stream = match self.forwarder_for(to) {
            Some(proxy) => self.dial_proxy(proxy).await?,
            None => self.tunnel(to).await?,
        };
        let mut client = http1::Builder::new();
        // A browser puts up with all of this.
        client.allow_obsolete_multiline_headers_in_responses(true).allow_spaces_after_header_name_in_responses(true);
        client.ignore_invalid_headers_in_responses(true).max_headers(MAX_HEADERS);
        client
            .preserve_header_case(true)
            .title_case_headers(true)
            .handshake(TokioIo::new(stream))
            .await
            .map_err(|error| error.to_string())
    }

    pub(super) fn address(&self, to: &Destination, request: &mut Request<Incoming>) -> io::Result<()> {
        match self.forwarder_for(to) {
            Some(proxy) => {
                request.headers_mut().extend(login_of(proxy).map(|login| (header::PROXY_AUTHORIZATION, login)))
            }
            None => {
                *request.uri_mut() =
                    Uri::from(request.uri().path_and_query().ok_or(io::ErrorKind::InvalidInput)?.clone())
            }
        }
        Ok(())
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
        let mut url = Url::parse(&format!("{scheme}://{authority}")).map_err(|error| error.to_string())?;
        // A browser takes these for loopback, and never asks a name server.
        if url.domain().is_some_and(|name| name.ends_with(".localhost")) {
            let _ = url.set_ip_host(Ipv4Addr::LOCALHOST.into());
        }
        Ok(Box::new(self.dialer.dial(&url).await?))
    }
}

async fn connect_through(stream: Stream, proxy: &Proxy, to: &Destination) -> Result<Stream, String> {
    let failed = |error: hyper::Error| format!("failed: {error}");
    let authority = format!("{}:{}", to.host, to.port);
    let request = Request::connect(&authority).header(header::HOST, &authority).body(String::new());
    let mut request = request.map_err(|error| error.to_string())?;
    request.headers_mut().extend(login_of(proxy).map(|login| (header::PROXY_AUTHORIZATION, login)));
    let (mut sender, connection) = http1::handshake(TokioIo::new(stream)).await.map_err(failed)?;
    tokio::spawn(connection.with_upgrades());
    let response = sender.send_request(request).await.map_err(failed)?;
    if !response.status().is_success() {
        return Err(format!("answered with status {}", response.status()));
    }
    Ok(Box::new(TokioIo::new(hyper::upgrade::on(response).await.map_err(failed)?)))
}

fn login_of(proxy: &Proxy) -> Option<HeaderValue> {
    let login = format!("{}:{}", proxy.username.as_ref()?, proxy.password.as_deref().unwrap_or_default());
    format!("Basic {}", BASE64_STANDARD.encode(login)).try_into().ok()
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

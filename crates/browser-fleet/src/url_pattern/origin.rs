//! Origins with wildcards, as policies and stored secrets name them.

use std::{fmt, str::FromStr};

use browser_driver::{Destination, Way};
use serde::{Deserialize, Serialize};
use url::Url;

const MAX_CHARS: usize = 300;

/// An origin, with `*.` for any subdomain and `:*` for any port.
#[derive(Clone, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[serde(into = "String", try_from = "String")]
pub struct OriginPattern {
    scheme: String,
    host: String,
    is_for_subdomains: bool,
    /// `None` matches any port.
    port: Option<u16>,
}

impl FromStr for OriginPattern {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let refusal = || {
            format!(
                "{text:.80?} is no origin. Write one as https://shop.example, https://*.shop.example or http://localhost:*, with no path"
            )
        };
        let (scheme, rest) = text.trim().split_once("://").filter(|_| text.len() <= MAX_CHARS).ok_or_else(refusal)?;
        let rest = rest.strip_suffix('/').unwrap_or(rest);
        let domain = rest.strip_prefix("*.");
        let any_port = domain.unwrap_or(rest).strip_suffix(":*");
        let authority = any_port.or(domain).unwrap_or(rest);
        let is_bare = !authority.contains(|it: char| "*/\\?#@,;%".contains(it) || it.is_whitespace())
            && !authority.ends_with(':');
        let url = Url::parse(&format!("{scheme}://{authority}{}", any_port.map_or("", |_| ":1"))).ok();
        let url = url.filter(|url| is_bare && matches!(url.scheme(), "http" | "https" | "ws" | "wss"));
        let url = url.filter(|url| domain.is_none() || url.domain().is_some()).ok_or_else(refusal)?;
        Ok(Self {
            scheme: url.scheme().to_owned(),
            host: url.host_str().unwrap_or_default().to_owned(),
            is_for_subdomains: domain.is_some(),
            port: url.port_or_known_default().filter(|_| any_port.is_none()),
        })
    }
}

impl TryFrom<String> for OriginPattern {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<OriginPattern> for String {
    fn from(pattern: OriginPattern) -> Self {
        pattern.to_string()
    }
}

impl fmt::Display for OriginPattern {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}://{}{}", self.scheme, if self.is_for_subdomains { "*." } else { "" }, self.host)?;
        match self.port {
            Some(port) if port == if self.scheme.ends_with("ps") || self.scheme == "wss" { 443 } else { 80 } => Ok(()),
            Some(port) => write!(out, ":{port}"),
            None => out.write_str(":*"),
        }
    }
}

/// The scheme, host and port that an HTTP or HTTPS URL connects to.
pub(crate) fn destination_of(address: &str) -> Option<Destination> {
    let url = Url::parse(address).ok()?;
    let way = [("http", Way::Http), ("https", Way::Https)].into_iter().find(|(scheme, _)| *scheme == url.scheme())?.1;
    Some(Destination { way, host: url.host_str()?.to_owned(), port: url.port_or_known_default()? })
}

impl OriginPattern {
    /// True if the pattern covers this destination. An HTTP or HTTPS pattern also covers WebSockets to its host and port.
    pub(crate) fn admits(&self, to: &Destination) -> bool {
        let has_scheme = match to.way {
            Way::Http => self.scheme == "http",
            Way::Https => self.scheme == "https",
            Way::Socket => true,
        };
        has_scheme && self.has_host(&to.host) && self.port.is_none_or(|port| port == to.port)
    }

    fn has_host(&self, host: &str) -> bool {
        match host.strip_suffix(&self.host) {
            Some(start) if self.is_for_subdomains => start.len() > 1 && start.ends_with('.'),
            start => start == Some(""),
        }
    }

    /// True if this pattern admits every destination that `other` admits.
    pub(crate) fn includes(&self, other: &Self) -> bool {
        let has_hosts = match (self.is_for_subdomains, other.is_for_subdomains) {
            (true, true) => self.host == other.host || self.has_host(&other.host),
            (false, true) => false,
            (_, false) => self.has_host(&other.host),
        };
        self.scheme == other.scheme && has_hosts && (self.port.is_none() || self.port == other.port)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_admits_its_origins_and_none_that_resembles_them() {
        let check = |pattern: &str, admitted: &[&str], others: &[&str]| {
            let pattern: OriginPattern = pattern.parse().unwrap();
            assert_eq!(pattern.to_string().parse().as_ref(), Ok(&pattern));
            for address in admitted.iter().chain(others) {
                assert_eq!(
                    pattern.admits(&destination_of(address).unwrap()),
                    admitted.contains(address),
                    "{pattern} {address}"
                );
            }
        };
        check(
            " HTTPS://Shop.test/ ",
            &["https://shop.test:443/a"],
            &["http://shop.test", "https://shop.test:444", "https://a.shop.test", "https://myshop.test"],
        );
        check(
            "https://*.shop.test",
            &["https://a.b.shop.test"],
            &["https://shop.test", "https://myshop.test", "https://a.shop.test.other.test"],
        );
        check("http://[::1]:*", &["http://[::1]:7"], &["http://127.0.0.1:7"]);
        check("https://bücher.test", &["https://xn--bcher-kva.test"], &[]);
    }

    #[test]
    fn anything_but_an_origin_is_refused() {
        for text in [
            "shop.test",
            "*",
            "https://*",
            "https://a.test/b",
            "https://a*.test",
            "ftp://a.test",
            "https://u@a.test",
            "https://a.test:1:*",
            "https://*.10.0.0.1",
            "https://a.test?x",
            "https://a.test,b.test",
        ] {
            assert!(text.parse::<OriginPattern>().is_err(), "{text}");
        }
    }
}

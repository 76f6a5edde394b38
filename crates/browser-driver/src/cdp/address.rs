//! A URL with the headers that go to it, and where a redirect takes both.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use http::{HeaderMap, HeaderName, Response, header::LOCATION};
use url::{Host, Url};

use super::dial::is_secure;

const MAX_REDIRECTS: u32 = 10;
/// The headers that are dropped on a redirect to another origin.
const LOGIN_HEADERS: [&str; 3] = ["access-key", "authorization", "cookie"];
/// Paths that are known to hold no key, and so may be shown.
const PLAIN_PATHS: [&str; 6] = ["/", "/devtools/browser", "/json/version/", "/session", "/wd/hub", "/wd/hub/session"];

#[derive(Clone)]
pub(crate) struct Address {
    /// The URL, without a name or password.
    pub url: Url,
    pub headers: BTreeMap<String, String>,
    redirects: u32,
}

impl Address {
    /// A name and password in the URL become an `Authorization` header, unless there is one.
    pub fn new(mut url: Url, mut headers: BTreeMap<String, String>) -> Self {
        let has_login = !url.username().is_empty() || url.password().is_some();
        if has_login && !headers.keys().any(|name| name.eq_ignore_ascii_case("authorization")) {
            let written = format!("{}:{}", url.username(), url.password().unwrap_or_default());
            let login: Vec<u8> = percent_encoding::percent_decode_str(&written).collect();
            headers.insert("Authorization".into(), format!("Basic {}", BASE64_STANDARD.encode(login)));
        }
        // These fail only for a URL that cannot have a login.
        let _ = (url.set_username(""), url.set_password(None));
        Self { url, headers, redirects: 0 }
    }

    /// This address with `path` appended to its path.
    pub fn below(&self, path: &str) -> Self {
        let mut below = self.clone();
        below.url.set_path(&format!("{}{path}", self.url.path().trim_end_matches('/')));
        below
    }

    /// The address as messages show it, without the query and path, where services put their keys.
    pub fn shown(&self) -> String {
        let path = PLAIN_PATHS.into_iter().find(|path| *path == self.url.path()).unwrap_or("/…");
        format!("{}{path}", self.url.origin().ascii_serialization())
    }

    /// True if the host is a loopback address or name. No DNS lookup is made.
    pub fn is_loopback(&self) -> bool {
        match self.url.host() {
            Some(Host::Domain(name)) => name == "localhost",
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            None => false,
        }
    }

    /// Adds this address's headers to a request, replacing any of the same name.
    pub(super) fn add_headers(&self, request: &mut HeaderMap) -> Result<(), String> {
        for (name, value) in &self.headers {
            let header = name.parse::<HeaderName>().ok().zip(value.parse().ok());
            let (name, value) = header.ok_or_else(|| format!("Invalid character in header content [\"{name}\"]"))?;
            request.insert(name, value);
        }
        Ok(())
    }

    /// Where `response` sends us, if it is a redirect.
    pub(super) fn redirected<Body>(&self, response: &Response<Body>) -> Result<Option<Self>, String> {
        let Some(location) = response.headers().get(LOCATION).filter(|_| response.status().is_redirection()) else {
            return Ok(None);
        };
        if self.redirects == MAX_REDIRECTS {
            return Err("Maximum redirects exceeded".into());
        }
        let url = self.url.join(&String::from_utf8_lossy(location.as_bytes())).ok();
        let url = url.filter(|url| matches!(url.scheme(), "http" | "https" | "ws" | "wss"));
        let url = url.ok_or_else(|| format!("{} redirects to an invalid URL", self.shown()))?;
        let mut headers = self.headers.clone();
        if !may_share_login(&self.url, &url) {
            headers.retain(|name, _| !LOGIN_HEADERS.iter().any(|login| name.eq_ignore_ascii_case(login)));
        }
        Ok(Some(Self { redirects: self.redirects + 1, ..Self::new(url, headers) }))
    }
}

/// Whether `to` is the same server as `from`, or that server's standard port for TLS.
fn may_share_login(from: &Url, to: &Url) -> bool {
    from.host() == to.host() && from.port() == to.port() && (is_secure(to) || !is_secure(from))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_login_follows_a_redirect_only_to_the_same_server() {
        for (from, location, keeps) in [
            ("ws://a:b@grid.test/x", "/y", true),
            ("ws://a:b@grid.test/x", "wss://grid.test/y", true),
            ("wss://a:b@grid.test/x", "https://grid.test/y", true),
            ("wss://a:b@grid.test/x", "ws://grid.test/y", false),
            ("ws://a:b@grid.test/x", "ws://grid.test:81/y", false),
            ("ws://a:b@grid.test/x", "ws://node.test/y", false),
        ] {
            let address = Address::new(from.parse().unwrap(), [("X-Team".into(), "shop".into())].into());
            let response = Response::builder().status(307).header(LOCATION, location).body(()).unwrap();
            let next = address.redirected(&response).unwrap().unwrap();
            assert_eq!(next.headers.contains_key("Authorization"), keeps, "{from} to {location}");
            assert_eq!((next.url.path(), next.headers["X-Team"].as_str()), ("/y", "shop"));
        }
    }
}

//! The few plain HTTP requests that come before a DevTools connection.

use std::{collections::BTreeMap, time::Duration};

use serde_json::Value;
use url::{Host, Url};

/// Sends one request and blocks until its answer. Gives the status, and the body if that is JSON.
pub(crate) fn http_json(
    method: &str,
    url: &str,
    headers: &BTreeMap<String, String>,
    body: Option<&Value>,
    limit: Duration,
) -> Result<(u16, Value), ureq::Error> {
    let settings = ureq::Agent::config_builder().timeout_global(Some(limit)).proxy(None).http_status_as_error(false);
    let (client, request) = (settings.build().new_agent(), http::Request::builder().method(method).uri(url));
    let request = headers.iter().fold(request, |request, (name, value)| request.header(name, value));
    let mut response = match body {
        Some(body) => {
            client.run(request.header("Content-Type", "application/json; charset=utf-8").body(body.to_string())?)?
        }
        None => client.run(request.body(())?)?,
    };
    Ok((response.status().as_u16(), serde_json::from_str(&response.body_mut().read_to_string()?).unwrap_or_default()))
}

/// Whether the URL is of this machine, as far as its text tells.
pub(crate) fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

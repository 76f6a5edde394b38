//! The native half of a script's `URL` and `URLSearchParams`.

use std::collections::HashMap;

use url::{Url, form_urlencoded, quirks};

use crate::url_pattern::AwaitedUrl;

/// The parts of a URL, by their names in JavaScript.
pub(super) fn parse(text: String, base: Option<String>) -> Option<HashMap<String, String>> {
    let base = base.map(|base| Url::parse(&base)).transpose().ok()?;
    let url = Url::options().base_url(base.as_ref()).parse(&text).ok()?;
    let parts = [
        ("href", quirks::href(&url)),
        ("origin", &quirks::origin(&url)),
        ("protocol", quirks::protocol(&url)),
        ("username", quirks::username(&url)),
        ("password", quirks::password(&url)),
        ("host", quirks::host(&url)),
        ("hostname", quirks::hostname(&url)),
        ("port", quirks::port(&url)),
        ("pathname", quirks::pathname(&url)),
        ("search", quirks::search(&url)),
        ("hash", quirks::hash(&url)),
    ];
    Some(parts.into_iter().map(|(name, part)| (name.to_owned(), part.to_owned())).collect())
}

/// The URL with one part replaced. As in a browser, a value that does not fit is ignored.
pub(super) fn change(href: String, part: String, value: String) -> String {
    let Ok(mut url) = Url::parse(&href) else { return href };
    match part.as_str() {
        "href" => return value,
        "protocol" => _ = quirks::set_protocol(&mut url, &value),
        "username" => _ = quirks::set_username(&mut url, &value),
        "password" => _ = quirks::set_password(&mut url, &value),
        "host" => _ = quirks::set_host(&mut url, &value),
        "hostname" => _ = quirks::set_hostname(&mut url, &value),
        "port" => _ = quirks::set_port(&mut url, &value),
        "pathname" => quirks::set_pathname(&mut url, &value),
        "search" => quirks::set_search(&mut url, &value),
        "hash" => quirks::set_hash(&mut url, &value),
        _ => {}
    }
    url.into()
}

pub(super) fn parse_query(query: String) -> Vec<Vec<String>> {
    form_urlencoded::parse(query.as_bytes()).map(|(name, value)| vec![name.into(), value.into()]).collect()
}

pub(super) fn write_query(pairs: Vec<Vec<String>>) -> String {
    let pairs = pairs.iter().filter_map(|pair| pair.first().zip(pair.get(1)));
    form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish()
}

/// Whether a URL is what `waitForURL` waits for. A whole URL has to be equal, or `/orders` would match `/orders/new`.
pub(super) fn matches(pattern: String, url: String) -> bool {
    match Url::parse(&pattern).ok().filter(|_| !pattern.contains(['*', '{'])) {
        Some(whole) => whole.as_str() == url,
        None => AwaitedUrl::new(&pattern).is_ok_and(|awaited| awaited.matches(&url)),
    }
}

//! Finds and replaces the origin in a flow's URLs, and compares a page's words with the recorded ones.

use std::{ops::Range, sync::LazyLock};

use fancy_regex::Regex;
use url::Url;

use crate::url_pattern::recorded::fits_wildcards;

/// True if a page's words match a pattern in which `*` stands for any text. Any number matches any other.
pub(crate) fn fits_words(pattern: &str, text: &str) -> bool {
    fits_wildcards(&without_numbers(pattern), &without_numbers(text))
}

pub(crate) fn without_numbers(text: &str) -> String {
    static NUMBER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\d+([.,:/-]\d+)*").expect("the expression is valid"));
    NUMBER.replace_all(text, "#").into_owned()
}

/// Where the host and the port stand in an address that may have no scheme. A relative address has none.
pub(super) fn host_in(address: &str) -> Option<Range<usize>> {
    let first_part = address.split(['/', '?', '#']).next().unwrap_or_default();
    let has_scheme = first_part.ends_with(':') && address[first_part.len()..].starts_with("//");
    let start = if has_scheme { first_part.len() + 2 } else { 0 };
    let authority = address[start..].split(['/', '?', '#']).next().unwrap_or_default();
    let host = authority.rsplit('@').next().unwrap_or_default();
    let (name, port) = host.rsplit_once(':').filter(|_| !host.ends_with(']')).unwrap_or((host, "0"));
    let is_host = port.parse::<u16>().is_ok() && (name.contains(['.', '[']) || name == "localhost" || port != "0");
    (has_scheme || is_host).then(|| start + authority.len() - host.len()..start + authority.len())
}

/// An address with the scheme that opening it would give it.
pub(super) fn with_scheme(address: &str) -> String {
    let Some(host) = host_in(address).filter(|host| !address[..host.start].contains("//")) else {
        return address.into();
    };
    let is_local =
        ["localhost", "127.0.0.1", "0.0.0.0", "[::1]"].iter().any(|it| address[host.start..].starts_with(it));
    format!("{}://{address}", if is_local { "http" } else { "https" })
}

/// The origin of an address that may have no scheme.
pub(crate) fn origin_of(address: &str) -> Option<String> {
    let url = Url::parse(&with_scheme(address)).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
    Some(url.origin().ascii_serialization())
}

/// An address or a pattern with another origin, if it has `old`. Its credentials stay.
pub(crate) fn rebased(address: &str, old: &str, new: &str) -> Option<String> {
    let address = with_scheme(address);
    let host = host_in(&address).filter(|_| origin_of(&address).as_deref() == Some(old))?;
    let login = address[..host.start].split_once("://")?.1;
    Some(format!("{}{}", new.replacen("://", &format!("://{login}"), 1), &address[host.end..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_gets_a_scheme_or_another_origin() {
        assert_eq!(with_scheme("shop.test/a?next=http://b"), "https://shop.test/a?next=http://b");
        assert_eq!(with_scheme("localhost:3000"), "http://localhost:3000");
        for whole in ["http://shop.test", "about:blank", "data:text/html,a.b", "/a.html"] {
            assert_eq!(with_scheme(whole), whole);
        }
        let moved = |address| rebased(address, "https://shop.test", "http://localhost:1");
        assert_eq!(moved("https://ada:x@shop.test/a/*").as_deref(), Some("http://ada:x@localhost:1/a/*"));
        assert_eq!(moved("shop.test").as_deref(), Some("http://localhost:1"));
        assert_eq!([moved("https://shop.test.evil/"), moved("/a")], [None, None]);
    }
}

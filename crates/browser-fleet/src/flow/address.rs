//! Addresses as a flow compares them: without what differs from one record to the next.

use std::{ops::Range, sync::LazyLock};

use fancy_regex::Regex;
use url::Url;

/// The path and the route of an address. A part with a digit in it becomes `*`.
///
/// It has its origin only where that is not the one of `before`.
pub(crate) fn address_pattern(address: &str, before: &str) -> String {
    let Some(url) = Url::parse(address).ok().filter(Url::has_host) else {
        return address.split([':']).next().map(|scheme| format!("{scheme}:*")).unwrap_or_default();
    };
    let has_moved = Url::parse(before).is_ok_and(|before| before.origin() != url.origin());
    let origin = if has_moved { url.origin().ascii_serialization() } else { String::new() };
    let route = route_of(&url);
    let parts = route.split('/').map(|part| if part.contains(|it: char| it.is_ascii_digit()) { "*" } else { part });
    origin + &Vec::from_iter(parts).join("/")
}

fn route_of(url: &Url) -> String {
    let route = url.fragment().filter(|it| it.starts_with(['/', '!'])).and_then(|it| it.split('?').next());
    url.path().to_owned() + &route.map(|route| format!("#{route}")).unwrap_or_default()
}

/// Whether an address is one of those that a pattern stands for.
pub(crate) fn fits_address(pattern: &str, address: &str) -> bool {
    let Some(url) = Url::parse(address).ok().filter(Url::has_host) else { return fits(pattern, address) };
    let origin = if pattern.starts_with('/') { String::new() } else { url.origin().ascii_serialization() };
    let whole = format!("{origin}{}", route_of(&url));
    let parts = |text: &str| Vec::from_iter(text.trim_end_matches('/').split('/').map(str::to_owned));
    let wanted = parts(pattern);
    let found = parts(&whole);
    wanted.len() == found.len() && wanted.iter().zip(&found).all(|(wanted, found)| fits(wanted, found))
}

/// Whether a text is the pattern, in which `*` stands for any text. Letter case does not count.
fn fits(pattern: &str, text: &str) -> bool {
    let pieces: Vec<_> = pattern.split('*').map(fancy_regex::escape).collect();
    Regex::new(&format!("(?is)^{}$", pieces.join(".*"))).is_ok_and(|it| it.is_match(text).unwrap_or(false))
}

/// The same for a page's words, in which any number matches any other.
pub(crate) fn fits_words(pattern: &str, text: &str) -> bool {
    fits(&without_numbers(pattern), &without_numbers(text))
}

pub(crate) fn without_numbers(text: &str) -> String {
    static NUMBER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\d+([.,:/-]\d+)*").expect("the expression is valid"));
    NUMBER.replace_all(text, "#").into_owned()
}

/// A pattern without its origin.
pub(crate) fn path_of_pattern(pattern: &str) -> &str {
    let Some((_, rest)) = pattern.split_once("://").filter(|_| !pattern.starts_with('/')) else { return pattern };
    rest.find('/').map_or("/", |start| &rest[start..])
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
pub(super) fn rebased(address: &str, old: &str, new: &str) -> Option<String> {
    let address = with_scheme(address);
    let host = host_in(&address).filter(|_| origin_of(&address).as_deref() == Some(old))?;
    let login = address[..host.start].split_once("://")?.1;
    Some(format!("{}{}", new.replacen("://", &format!("://{login}"), 1), &address[host.end..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_holds_for_other_records_and_for_no_other_page() {
        let pattern = address_pattern("http://shop.test/orders/17/edit?tab=2#top", "http://shop.test/");
        assert_eq!(pattern, "/orders/*/edit");
        assert!(fits_address(&pattern, "http://shop.test/orders/9f/edit/"));
        assert!(!fits_address(&pattern, "http://shop.test/login?next=/orders/1/edit"));
        assert!(!fits_address(&pattern, "http://shop.test/orders/1/2/edit"));
        let away = address_pattern("https://pay.test/#/card?x=1", "http://shop.test/");
        assert_eq!(away, "https://pay.test/#/card");
        assert!(!fits_address(&away, "https://other.test/#/card"));
    }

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

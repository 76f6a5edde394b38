//! URLs as a flow records them, with `*` for the parts that differ from one row to the next.

use fancy_regex::Regex;
use url::Url;

/// The pattern to record for a URL: its path and its `#/` route, with `*` for each segment that has a digit.
///
/// The pattern includes the origin only if that differs from the origin of `before`.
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

/// True if a URL matches a recorded pattern. The query is ignored.
pub(crate) fn fits_address(pattern: &str, address: &str) -> bool {
    let Some(url) = Url::parse(address).ok().filter(Url::has_host) else { return fits_wildcards(pattern, address) };
    let origin = if pattern.starts_with('/') { String::new() } else { url.origin().ascii_serialization() };
    let whole = format!("{origin}{}", route_of(&url));
    let parts = |text: &str| Vec::from_iter(text.trim_end_matches('/').split('/').map(str::to_owned));
    let wanted = parts(pattern);
    let found = parts(&whole);
    wanted.len() == found.len() && wanted.iter().zip(&found).all(|(wanted, found)| fits_wildcards(wanted, found))
}

/// True if a text matches a pattern in which `*` stands for any text. Letter case does not count.
pub(crate) fn fits_wildcards(pattern: &str, text: &str) -> bool {
    let pieces: Vec<_> = pattern.split('*').map(fancy_regex::escape).collect();
    Regex::new(&format!("(?is)^{}$", pieces.join(".*"))).is_ok_and(|it| it.is_match(text).unwrap_or(false))
}

/// A pattern without its origin.
pub(crate) fn path_of_pattern(pattern: &str) -> &str {
    let Some((_, rest)) = pattern.split_once("://").filter(|_| !pattern.starts_with('/')) else { return pattern };
    rest.find('/').map_or("/", |start| &rest[start..])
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
}

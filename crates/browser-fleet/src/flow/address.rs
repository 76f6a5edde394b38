//! Addresses as a flow compares them: without what differs from one record to the next.

use url::{Position, Url};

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
    let origin = if pattern.starts_with('/') { "" } else { &url[..Position::BeforePath] };
    let whole = format!("{origin}{}", route_of(&url));
    let parts = |text: &str| Vec::from_iter(text.trim_end_matches('/').split('/').map(str::to_owned));
    let wanted = parts(pattern);
    let found = parts(&whole);
    wanted.len() == found.len() && wanted.iter().zip(&found).all(|(wanted, found)| fits(wanted, found))
}

/// Whether a text is the pattern, in which `*` stands for any text. Letter case does not count.
pub(crate) fn fits(pattern: &str, text: &str) -> bool {
    let pieces: Vec<_> = pattern.split('*').map(fancy_regex::escape).collect();
    fancy_regex::Regex::new(&format!("(?is)^{}$", pieces.join(".*"))).is_ok_and(|it| it.is_match(text).unwrap_or(false))
}

/// Whether two addresses are of one site, as an application and its API are, and its statistics are not.
pub(crate) fn is_same_site(one: &str, other: &str) -> bool {
    let site = |address| {
        let url = Url::parse(address).ok()?;
        let host = url.host_str()?;
        let start = url.domain().and_then(|domain| domain.rmatch_indices('.').nth(1)).map_or(0, |(at, _)| at + 1);
        Some(host[start..].to_owned())
    };
    site(one).is_some_and(|one| Some(one) == site(other))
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

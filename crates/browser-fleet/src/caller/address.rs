//! The addresses that a caller may open.

use url::Url;

use super::Files;
use crate::{Error, error::Result};

/// A browser handles a tab's address on the thread that all its tabs share, and a long one holds them up.
const MAX_ADDRESS_BYTES: usize = 512 << 10;

/// Refuses what no engine should be given as an address.
pub(crate) fn check_address(address: &str) -> Result<()> {
    if address.len() > MAX_ADDRESS_BYTES {
        return Err(Error::Argument(format!(
            "url: it is too long. The limit is {} KiB, for a data: address too. Serve the page over HTTP.",
            MAX_ADDRESS_BYTES >> 10
        )));
    }
    // A browser would read `123` as the host 0.0.0.123. Some clients send every argument as text, numbers too.
    if address.trim().parse::<f64>().is_ok_and(f64::is_finite) {
        return Err(Error::Argument(format!("url: {} is a number, not an address", address.trim())));
    }
    Ok(())
}

/// The URL that the caller means, with a scheme, unless it is one that they may not open.
pub(crate) fn check_url(given: &str, files: &Files) -> Result<String> {
    check_address(given)?;
    // `shop.example:3000` parses, as a URL with that name for its scheme. The driver completes `localhost:3000`.
    let is_host_and_port = |url: &Url| {
        url.cannot_be_a_base() && url.path().split(['/', '?']).next().is_some_and(|port| port.parse::<u16>().is_ok())
    };
    let url = match Url::parse(given) {
        Ok(url) if !is_host_and_port(&url) || matches!(url.scheme(), "localhost" | "tel" | "javascript" | "data") => {
            given.to_owned()
        }
        _ if given.starts_with("localhost") => format!("http://{given}"),
        _ => format!("https://{given}"),
    };
    let mut parsed = Url::parse(&url).ok();
    while let Some(wrapper) = parsed.take_if(|url| url.scheme() == "view-source") {
        parsed = Url::parse(wrapper.path()).ok();
    }
    if !files.unrestricted && parsed.is_some_and(|url| url.scheme() == "file") {
        return Err(Error::Refused(format!("Access to \"file:\" protocol is blocked. Attempted URL: \"{url}\"")));
    }
    Ok(url)
}

#[cfg(test)]
mod tests {
    use forge_primitives::Grants;

    use super::*;

    #[test]
    fn a_url_gets_its_scheme_and_files_are_refused() {
        let files = Files::new(&Default::default(), Some("/work".into()), Grants::ALL);
        let check = |given| check_url(given, &files).ok();
        assert_eq!(check("shop.example/a").as_deref(), Some("https://shop.example/a"));
        assert_eq!(check("shop.example:3000/a").as_deref(), Some("https://shop.example:3000/a"));
        assert_eq!([check("123"), check(" 8080 "), check("1.5")], [None, None, None]);
        assert_eq!(check("about:blank").as_deref(), Some("about:blank"));
        assert_eq!(
            [check("file:///etc/passwd"), check(" FILE:/a"), check("view-source:file:///a")],
            [None, None, None]
        );
    }
}

//! A proxy's address as people write it, made into the one form that Chromium reads.
//!
//! Chromium does not report an address that it cannot read. It goes without the proxy, or fails every request.

use anyhow::{Context, Result, bail, ensure};
use browser_driver::Proxy;
use browser_fleet::config::BrowserConfig;
use percent_encoding::percent_decode_str;
use url::{Position, Url};

/// The starts of Chromium's own rules, such as `http=a:80;https=b:80`, which are passed on as they are.
const RULES: [&str; 5] = ["direct://", "ftp=", "http=", "https=", "socks="];

pub fn normalize_all(browser: &mut BrowserConfig) -> Result<()> {
    let mut proxies = browser.launch_options.proxy.iter_mut().chain(&mut browser.context_options.proxy);
    proxies.try_for_each(normalize).context("--proxy-server (proxy.server)")
}

/// Leaves `scheme://host:port` in `server`. A login in it counts unless `username` is set. No error shows the address.
fn normalize(proxy: &mut Proxy) -> Result<()> {
    let written = proxy.server.trim().to_owned();
    if RULES.iter().any(|start| written.starts_with(start)) {
        return Ok(());
    }
    let (scheme, rest) = written.split_once("://").unwrap_or(("http", &written));
    let scheme = match scheme.to_lowercase().as_str() {
        "http" => "http",
        "https" => "https",
        "quic" => "quic",
        "socks4" => "socks4",
        // Chromium always lets a SOCKS 5 proxy resolve names, which is what curl's `h` asks for.
        "socks" | "socks5" | "socks5h" => "socks5",
        _ => bail!("its scheme is not one of http, https, socks4, socks5"),
    };
    // A password may hold any character, so the login is cut off before the rest is read as a URL.
    let (login, place) = rest.rsplit_once('@').unwrap_or(("", rest));
    let url = Url::parse(&format!("{scheme}://{place}")).ok().filter(|url| url.has_host());
    let url = url.context("Invalid URL: it is not like http://proxy:3128")?;
    proxy.server = format!("{scheme}://{}", &url[Position::BeforeHost..Position::AfterPort]);

    let has_login = [&proxy.username, &proxy.password].into_iter().flatten().any(|text| !text.is_empty());
    ensure!(!has_login || scheme != "socks4", "Socks4 proxy protocol does not support authentication");
    ensure!(!has_login || scheme != "socks5", "Browser does not support socks5 proxy authentication");
    if login.is_empty() || proxy.username.as_ref().is_some_and(|name| !name.is_empty()) {
        return Ok(());
    }
    if scheme.starts_with("socks") {
        tracing::warn!("the browser cannot log in to a SOCKS proxy, so the login in its address is left out");
        return Ok(());
    }
    let decode = |text: &str| percent_decode_str(text).decode_utf8().map_or_else(|_| text.to_owned(), Into::into);
    let (name, password) = login.split_once(':').map_or((login, None), |(name, password)| (name, Some(password)));
    proxy.username = Some(decode(name));
    proxy.password = password.map(decode).or(proxy.password.take());
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn normalized(server: &str, username: Option<&str>) -> Result<Proxy> {
        let mut proxy =
            Proxy { server: server.into(), bypass: None, username: username.map(Into::into), password: None };
        normalize(&mut proxy).map(|()| proxy)
    }

    #[test]
    fn every_spelling_of_an_address_gives_the_one_that_chromium_reads() {
        for (written, server) in [
            ("http://proxy:3128/", "http://proxy:3128"),
            (" HTTP://Proxy:3128/a?b#c ", "http://proxy:3128"),
            ("proxy:3128/", "http://proxy:3128"),
            ("proxy", "http://proxy"),
            ("[::1]:3128", "http://[::1]:3128"),
            ("https://proxy:443/", "https://proxy"),
            ("socks5h://a:b@proxy:1080/", "socks5://proxy:1080"),
            ("http=a:80;https=b:80", "http=a:80;https=b:80"),
        ] {
            let proxy = normalized(written, None).unwrap();
            assert_eq!((proxy.server.as_str(), proxy.username), (server, None));
        }
    }

    #[test]
    fn a_login_in_the_address_counts_unless_the_keys_give_one() {
        for written in ["http://a%40b:1%2F2%23@proxy:1/", "a@b:1/2#@proxy:1"] {
            let Proxy { server, username, password, .. } = normalized(written, None).unwrap();
            assert_eq!([server, username.unwrap(), password.unwrap()], ["http://proxy:1", "a@b", "1/2#"]);
        }
        assert_eq!(normalized("http://a:b@proxy", Some("own")).unwrap().username.unwrap(), "own");
    }

    #[test]
    fn what_chromium_would_pass_over_is_refused() {
        for written in ["ftp://proxy", "http://proxy:port", "http://", "socks5://", "", "two words"] {
            assert!(normalized(written, None).is_err(), "{written}");
        }
        assert!(normalized("socks5://proxy", Some("a")).unwrap_err().to_string().contains("socks5 proxy auth"));
    }
}

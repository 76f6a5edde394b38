//! Finds the proxies and host rules that an unfenced browser would use, so that the fence's proxy can use them instead.

use browser_driver::{Onward, Proxy};
use percent_encoding::percent_decode_str;
use url::Url;

use crate::{Error, Settings, config::BrowserConfig, error::Result};

/// What Chromium reaches directly, unless it is told to use a proxy for that too.
const LOOPBACK: &str = "localhost,*.localhost,127.0.0.0/8,[::1]";

/// Proxies to try in order, with `None` for a direct connection.
type ProxyList = Vec<Option<Proxy>>;
/// The proxies for plain HTTP, for HTTPS and for WebSockets.
type ProxyLists = [ProxyList; 3];

pub(super) fn onward_of(config: &BrowserConfig, settings: &Settings) -> Result<Onward> {
    let switch = |name: &str| {
        config.launch_options.args.iter().rev().find_map(|arg| Some(arg.strip_prefix(name)?.trim_start_matches('=')))
    };
    let variable = |name: &str| {
        [name.to_owned(), name.to_uppercase()].iter().find_map(|it| settings.environment.get(it)).map(String::as_str)
    };
    let proxies = match (config.proxy(), switch("--proxy-server")) {
        (Some(proxy), _) => lists_in(&proxy)?,
        _ if switch("--no-proxy-server").is_some() => ProxyLists::default(),
        _ if switch("--proxy-pac-url").or(switch("--proxy-auto-detect")).is_some() => {
            return Err(unusable("A proxy script"));
        }
        (None, Some(server)) => {
            lists_in(&rules_with_bypass(server, &switch("--proxy-bypass-list").unwrap_or_default().replace(';', ",")))?
        }
        (None, None) => {
            // In this variable a name stands for its subdomains too.
            let names = variable("no_proxy").unwrap_or_default().split(',').map(|it| it.trim().trim_start_matches('.'));
            let bypass = String::from_iter(names.filter(|it| !it.is_empty()).map(|name| format!("{name},.{name},")));
            let list = |name| match variable("all_proxy").or(variable(name)) {
                Some(server) => proxy_at(server, "http", &rules_with_bypass(server, &bypass)).map(|proxy| vec![proxy]),
                None => Ok(Vec::new()),
            };
            by_scheme(list("http_proxy")?, list("https_proxy")?, Vec::new())
        }
    };
    let host_rules = switch("--host-resolver-rules").or(switch("--host-rules")).unwrap_or_default();
    Ok(Onward::new(proxies, host_rules.to_owned(), &settings.trust))
}

fn unusable(what: &str) -> Error {
    Error::Refused(format!("{what} cannot be used under a policy. Name one proxy with --proxy-server."))
}

fn rules_with_bypass(rules: &str, bypass: &str) -> Proxy {
    let bypass = if bypass.contains("<-loopback>") { bypass.to_owned() } else { format!("{LOOPBACK},{bypass}") };
    Proxy { server: rules.to_owned(), bypass: Some(bypass), username: None, password: None }
}

/// Reads `rules.server` as Chromium does: one list for everything, or lists by scheme as in `http=a:80,b:80;socks=c`.
fn lists_in(rules: &Proxy) -> Result<ProxyLists> {
    let list = |servers: &str, default_scheme| -> Result<ProxyList> {
        let servers = servers.split(',').map(str::trim).filter(|server| !server.is_empty());
        servers.map(|server| proxy_at(server, default_scheme, rules)).collect()
    };
    let first_rule = rules.server.split(';').next().unwrap_or_default();
    if !first_rule.contains('=') {
        let list = list(first_rule, "http")?;
        return Ok([list.clone(), list.clone(), list]);
    }
    let [mut http, mut https, mut others] = ProxyLists::default();
    for (scheme, servers) in rules.server.split(';').filter_map(|rule| rule.split_once('=')) {
        match scheme.trim() {
            "http" => http.extend(list(servers, "http")?),
            "https" => https.extend(list(servers, "http")?),
            "socks" => others.extend(list(servers, "socks4")?),
            _ => {}
        }
    }
    Ok(by_scheme(http, https, others))
}

/// Fills in the lists that are missing, in Chromium's order.
fn by_scheme(http: ProxyList, https: ProxyList, others: ProxyList) -> ProxyLists {
    let first_of =
        |lists: &[&ProxyList]| lists.iter().find(|list| !list.is_empty()).map_or(vec![], |list| list.to_vec());
    [first_of(&[&http, &others]), first_of(&[&https, &others]), first_of(&[&others, &https, &http])]
}

/// Parses one entry of a proxy list. It gets the bypass list of `rules`, and their login unless its URL has one.
fn proxy_at(server: &str, default_scheme: &str, rules: &Proxy) -> Result<Option<Proxy>> {
    if server == "direct://" {
        return Ok(None);
    }
    let whole = if server.contains("://") {
        server.replace("socks5h:", "socks5:")
    } else {
        format!("{default_scheme}://{server}")
    };
    let url = Url::parse(&whole).ok().filter(|url| url.host_str().is_some_and(|host| !host.contains(['=', ';'])));
    let url = url.filter(|url| ["http", "https", "socks", "socks4", "socks5"].contains(&url.scheme()));
    let url =
        url.ok_or_else(|| unusable("A proxy whose address is not like http://proxy:3128 or socks5://proxy:1080"))?;
    let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let (username, password) = match url.username() {
        "" if url.scheme().starts_with("socks") => (None, None),
        "" => (rules.username.clone(), rules.password.clone()),
        name => (Some(decoded(name)), url.password().map(decoded)),
    };
    let server = format!("{}://{}", url.scheme(), &url[url::Position::BeforeHost..url::Position::AfterPort]);
    Ok(Some(Proxy { server, bypass: rules.bypass.clone(), username, password }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(rules: &str, expected: [&str; 3]) {
        let name = |proxy: Option<Proxy>| proxy.map_or("direct".into(), |proxy| proxy.server);
        let lists = lists_in(&rules_with_bypass(rules, "")).unwrap();
        assert_eq!(lists.map(|list| Vec::from_iter(list.into_iter().map(name)).join(" ")), expected);
    }

    #[test]
    fn proxy_rules_read_as_chromiums() {
        check("a:81", ["http://a:81"; 3]);
        check("direct://", ["direct"; 3]);
        check("http=a:81;https=b:82", ["http://a:81", "http://b:82", "http://b:82"]);
        check("http=a:81, direct://; ftp=c", ["http://a:81 direct", "", "http://a:81 direct"]);
        check("https=socks5://b:82;socks=c:83", ["socks4://c:83", "socks5://b:82", "socks4://c:83"]);
        assert!(lists_in(&rules_with_bypass("http=quic://a", "")).is_err());
    }
}

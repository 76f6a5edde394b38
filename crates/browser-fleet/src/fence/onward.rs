//! The proxy and the names that a session's browser would have used by itself, for its gate to use in its place.

use browser_driver::{Onward, Proxy};
use percent_encoding::percent_decode_str;
use url::Url;

use crate::{Error, Settings, config::BrowserConfig, error::Result};

/// What Chromium reaches directly, unless it is told to use a proxy for that too.
const LOOPBACK: &str = "localhost,*.localhost,127.0.0.0/8,[::1]";

pub(super) fn onward_of(config: &BrowserConfig, settings: &Settings) -> Result<Onward> {
    let switch = |name: &str| {
        config.launch_options.args.iter().rev().find_map(|arg| Some(arg.strip_prefix(name)?.trim_start_matches('=')))
    };
    let variable = |name: &str| {
        [name.to_owned(), name.to_uppercase()].iter().find_map(|it| settings.environment.get(it)).map(String::as_str)
    };
    let proxies = match (config.proxy(), switch("--proxy-server")) {
        (Some(proxy), _) => [Some(proxy.clone()), Some(proxy)],
        _ if switch("--no-proxy-server").is_some() => [None, None],
        _ if switch("--proxy-pac-url").or(switch("--proxy-auto-detect")).is_some() => {
            return Err(unusable("A proxy script"));
        }
        (None, Some(server)) => {
            let proxy = proxy_at(server, &switch("--proxy-bypass-list").unwrap_or_default().replace(';', ","))?;
            [Some(proxy.clone()), Some(proxy)]
        }
        (None, None) => {
            // In this variable a name stands for its subdomains too.
            let names = variable("no_proxy").unwrap_or_default().split(',').map(|it| it.trim().trim_start_matches('.'));
            let bypass = String::from_iter(names.filter(|it| !it.is_empty()).map(|name| format!("{name},.{name},")));
            let of =
                |name| variable("all_proxy").or(variable(name)).map(|server| proxy_at(server, &bypass)).transpose();
            [of("http_proxy")?, of("https_proxy")?]
        }
    };
    let host_rules = switch("--host-resolver-rules").or(switch("--host-rules")).unwrap_or_default();
    Ok(Onward::new(proxies, host_rules.to_owned(), &settings.trust))
}

fn unusable(what: &str) -> Error {
    Error::Refused(format!("{what} cannot be used under a policy. Name one proxy with --proxy-server."))
}

fn proxy_at(server: &str, bypass: &str) -> Result<Proxy> {
    let whole = if server.contains("://") { server.replace("socks5h:", "socks5:") } else { format!("http://{server}") };
    let url = Url::parse(&whole).ok().filter(|url| url.host_str().is_some_and(|host| !host.contains(['=', ';'])));
    let url = url.ok_or_else(|| unusable("The proxy in the browser's switches or variables"))?;
    let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
    Ok(Proxy {
        server: format!("{}://{}", url.scheme(), &url[url::Position::BeforeHost..url::Position::AfterPort]),
        bypass: Some(if bypass.contains("<-loopback>") { bypass.to_owned() } else { format!("{LOOPBACK},{bypass}") }),
        username: Some(decoded(url.username())).filter(|name| !name.is_empty()),
        password: url.password().map(decoded),
    })
}

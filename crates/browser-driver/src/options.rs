//! How a group's pages look to the sites they visit. Names and meanings are those of Playwright's context options.

use std::{collections::BTreeMap, time::Duration};

use serde::{Deserialize, Serialize};

use crate::cdp;

/// A size in CSS pixels.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[serde(deny_unknown_fields)]
#[expect(missing_docs, reason = "plain data")]
pub struct Size {
    pub width: u32,
    pub height: u32,
}

/// A proxy for all requests.
#[derive(Clone, Debug, Deserialize, Eq, Hash, PartialEq, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Proxy {
    /// Such as `http://proxy:3128` or `socks5://proxy:1080`.
    pub server: String,
    /// Comma-separated domains to reach directly.
    pub bypass: Option<String>,
    /// A credential for a proxy that requires authentication.
    pub username: Option<String>,
    /// A credential for a proxy that requires authentication.
    pub password: Option<String>,
}

impl Proxy {
    /// Chromium's form of the bypass list. Loopback goes through the proxy too, unless the list names it.
    pub(crate) fn bypass_list(&self) -> String {
        let domains =
            self.bypass.iter().flat_map(|list| list.split(',')).map(str::trim).filter(|rule| !rule.is_empty());
        let rules = domains.map(|rule| if rule.starts_with('.') { format!("*{rule}") } else { rule.to_owned() });
        // Later rules win.
        std::iter::once("<-loopback>".to_owned()).chain(rules).collect::<Vec<_>>().join(";")
    }
}

/// The answer to HTTP authentication.
#[derive(Clone, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[serde(deny_unknown_fields)]
#[expect(missing_docs, reason = "plain data")]
pub struct Credentials {
    pub username: String,
    pub password: String,
    /// The only origin that may receive the credentials, or `None` for any.
    pub origin: Option<String>,
    /// Only Playwright's own request API reads this: browsers always wait to be asked.
    pub send: Option<String>,
}

/// Where the device says it is.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Serialize)]
#[serde(deny_unknown_fields)]
#[expect(missing_docs, reason = "plain data")]
pub struct Geolocation {
    pub latitude: f64,
    pub longitude: f64,
    #[serde(default)]
    pub accuracy: f64,
}

/// Emulated CSS media. `None` leaves the system's value.
#[derive(Clone, Debug, Default, Eq, PartialEq)]
#[expect(missing_docs, reason = "each is the media feature of that name")]
pub struct Media {
    pub media: Option<String>,
    pub color_scheme: Option<String>,
    pub reduced_motion: Option<String>,
    pub forced_colors: Option<String>,
    pub contrast: Option<String>,
}

/// The settings of a [`PageGroup`](crate::PageGroup).
#[derive(Clone, Debug, Default, PartialEq)]
#[expect(missing_docs, reason = "each is Playwright's context option of that name, or its negation")]
pub struct ContextOptions {
    /// `None` follows the window.
    pub viewport: Option<Size>,
    pub screen: Option<Size>,
    pub device_scale_factor: Option<f64>,
    pub is_mobile: bool,
    pub has_touch: bool,
    pub user_agent: Option<String>,
    pub locale: Option<String>,
    pub timezone_id: Option<String>,
    pub geolocation: Option<Geolocation>,
    pub permissions: Vec<String>,
    pub extra_headers: BTreeMap<String, String>,
    pub http_credentials: Option<Credentials>,
    pub proxy: Option<Proxy>,

    pub media: Media,
    pub offline: bool,
    pub ignore_https_errors: bool,
    pub bypass_csp: bool,
    pub disable_javascript: bool,
    pub block_service_workers: bool,
    pub refuse_downloads: bool,
    /// Sources that run in every document before its own scripts.
    pub init_scripts: Vec<String>,
    pub test_id_attribute: String,
    /// Whether a page's text may hold secrets. Locators then avoid quoting a part of one, which nobody could recognize.
    pub has_secrets: bool,
    /// Whether a tab lists the requests and the console entries of its service workers with its own.
    pub shows_service_workers: bool,
    /// Whether a person can see the windows.
    pub has_windows: bool,
    /// A pause before each action.
    pub slow_mo: Duration,
}

/// The parameters that set the user agent and its language, if the group has either.
pub(crate) fn user_agent_override(options: &ContextOptions) -> Option<cdp::SetUserAgent> {
    (options.user_agent.is_some() || options.locale.is_some()).then(|| cdp::SetUserAgent {
        user_agent: options.user_agent.clone().unwrap_or_default(),
        accept_language: options.locale.clone(),
        user_agent_metadata: options.user_agent.as_ref().map(|text| client_hints(text, options.is_mobile)),
    })
}

/// Client hints that do not contradict a user agent string.
fn client_hints(agent: &str, mobile: bool) -> cdp::UserAgentMetadata {
    let platforms =
        [("Android", "Android"), ("iPhone", "iOS"), ("iPad", "iOS"), ("Mac OS X", "macOS"), ("Linux", "Linux")];
    let platform = platforms.iter().find(|(mark, _)| agent.contains(mark)).map_or("Windows", |(_, platform)| platform);
    let architecture = if matches!(platform, "Android" | "iOS") { "arm" } else { "x86" };
    cdp::UserAgentMetadata {
        platform: platform.into(),
        architecture: architecture.into(),
        mobile,
        ..Default::default()
    }
}

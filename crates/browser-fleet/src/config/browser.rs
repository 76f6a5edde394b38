//! The `browser` section of the configuration.

use std::{collections::BTreeMap, path::PathBuf};

use browser_driver::{Credentials, Geolocation, Proxy, Size};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use super::{EngineName, Policies, choices, sections};
use crate::{Error, error::Result};

choices! {
    BrowserName { Chromium, Firefox, Webkit }
    ServiceWorkers { Allow, Block }
}

/// A key that can be absent, null or set, each with its own meaning.
type Nullable<T> = Option<Option<T>>;

fn nullable<'de, T: Deserialize<'de>, D: Deserializer<'de>>(input: D) -> Result<Nullable<T>, D::Error> {
    Option::deserialize(input).map(Some)
}

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[serde(untagged, expecting = "true, false or a list of switches")]
pub enum IgnoredArgs {
    All(bool),
    Some(Vec<String>),
}

#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[serde(untagged, expecting = "an object with username, password and perhaps origin and send, or a list of those")]
pub enum Logins {
    One(Credentials),
    Many(Vec<Credentials>),
}

impl Logins {
    pub fn all(&self) -> &[Credentials] {
        match self {
            Self::One(login) => std::slice::from_ref(login),
            Self::Many(logins) => logins,
        }
    }
}

sections! {
    pub struct BrowserConfig {
        pub browser_name: BrowserName,
        /// Not one of upstream's keys. If it is absent, the other keys decide the engine.
        pub engine: Option<EngineName>,
        pub isolated: bool,
        pub user_data_dir: Option<PathBuf>,
        pub launch_options: LaunchConfig,
        pub context_options: ContextConfig,
        pub cdp_endpoint: Option<String>,
        pub cdp_headers: BTreeMap<String, String>,
        pub cdp_timeout: Option<u64>,
        pub remote_endpoint: Option<Value>,
        pub remote_headers: BTreeMap<String, String>,
        /// A name, or a boolean.
        pub bind: Option<Value>,
        pub init_page: Vec<PathBuf>,
        pub init_script: Vec<PathBuf>,
        /// Set for a session that works through the extension.
        #[serde(skip)]
        pub relay: Option<RelayChoice>,
        /// The session's policies.
        #[serde(skip)]
        pub policies: Policies,
    }

    pub struct LaunchConfig {
        pub channel: Option<String>,
        pub executable_path: Option<PathBuf>,
        pub headless: Option<bool>,
        pub chromium_sandbox: Option<bool>,
        pub args: Vec<String>,
        pub cdp_port: Option<u16>,
        pub ignore_default_args: Option<IgnoredArgs>,
        pub env: Option<BTreeMap<String, Value>>,
        pub proxy: Option<Proxy>,
        pub slow_mo: u64,
        pub timeout: Option<u64>,
        pub traces_dir: Option<PathBuf>,
        pub artifacts_dir: Option<PathBuf>,
        pub downloads_path: Option<PathBuf>,
        pub firefox_user_prefs: Option<BTreeMap<String, Value>>,
        pub webkit_settings: Option<BTreeMap<String, Value>>,
        /// Upstream overrides these three, and a shared browser follows no client's signals.
        #[serde(rename = "handleSIGINT")]
        pub handle_sigint: Option<bool>,
        #[serde(rename = "handleSIGTERM")]
        pub handle_sigterm: Option<bool>,
        #[serde(rename = "handleSIGHUP")]
        pub handle_sighup: Option<bool>,
    }

    pub struct ContextConfig {
        #[serde(deserialize_with = "nullable", skip_serializing_if = "Option::is_none")]
        pub viewport: Nullable<Size>,
        pub screen: Option<Size>,
        pub device_scale_factor: Option<f64>,
        pub is_mobile: bool,
        pub has_touch: bool,
        /// Part of a device descriptor. Playwright does not read it here either.
        pub default_browser_type: Option<String>,
        pub user_agent: Option<String>,
        pub locale: Option<String>,
        pub timezone_id: Option<String>,
        pub geolocation: Option<Geolocation>,
        pub permissions: Vec<String>,
        #[serde(rename = "extraHTTPHeaders")]
        pub extra_http_headers: BTreeMap<String, String>,
        pub http_credentials: Option<Logins>,
        pub proxy: Option<Proxy>,
        #[serde(deserialize_with = "nullable", skip_serializing_if = "Option::is_none")]
        pub color_scheme: Nullable<String>,
        #[serde(deserialize_with = "nullable", skip_serializing_if = "Option::is_none")]
        pub reduced_motion: Nullable<String>,
        #[serde(deserialize_with = "nullable", skip_serializing_if = "Option::is_none")]
        pub forced_colors: Nullable<String>,
        #[serde(deserialize_with = "nullable", skip_serializing_if = "Option::is_none")]
        pub contrast: Nullable<String>,
        pub offline: bool,
        #[serde(rename = "ignoreHTTPSErrors")]
        pub ignore_https_errors: bool,
        #[serde(rename = "bypassCSP")]
        pub bypass_csp: bool,
        pub java_script_enabled: Option<bool>,
        pub service_workers: ServiceWorkers,
        pub accept_downloads: Option<bool>,
        #[serde(rename = "baseURL")]
        pub base_url: Option<String>,
        pub strict_selectors: bool,
        pub locate_only_visible: bool,
        pub client_certificates: Option<Vec<Value>>,
        pub record_har: Option<BTreeMap<String, Value>>,
        pub record_video: Option<BTreeMap<String, Value>>,
        /// A path, or the state itself.
        pub storage_state: Option<Value>,
    }
}

impl BrowserConfig {
    pub fn is_headless(&self) -> bool {
        self.launch_options.headless.unwrap_or(true)
    }

    pub(crate) fn proxy(&self) -> Option<Proxy> {
        self.context_options.proxy.clone().or_else(|| self.launch_options.proxy.clone())
    }

    /// True if we attach to a running browser instead of starting one.
    pub fn is_attached(&self) -> bool {
        self.cdp_endpoint.is_some() || self.relay.is_some()
    }

    /// Refuses, by name, a setting that only a browser of our own can have.
    pub fn check_for_relay(&self) -> Result<()> {
        let context = &self.context_options;
        let beyond = [
            (self.isolated, "make an isolated context (--isolated)"),
            (!context.permissions.is_empty(), "grant permissions (--grant-permissions)"),
            (context.proxy.is_some() || self.launch_options.proxy.is_some(), "set a proxy (--proxy-server)"),
            (context.ignore_https_errors, "ignore certificate errors (--ignore-https-errors)"),
            (context.storage_state.is_some(), "load a storage state (--storage-state)"),
            (context.accept_downloads == Some(false), "refuse downloads (acceptDownloads)"),
        ];
        match beyond.into_iter().find(|(is_set, _)| *is_set) {
            Some((_, what)) => Err(Error::Refused(format!(
                "The relay cannot {what}: it works in the person's own browser. Leave that setting out, or do without the relay."
            ))),
            None => Ok(()),
        }
    }
}

/// Which of the person's browser profiles a session asks for.
#[derive(Clone, Debug, PartialEq)]
pub struct RelayChoice {
    /// The profile's name, or `None` for the default profile.
    pub profile: Option<String>,
}

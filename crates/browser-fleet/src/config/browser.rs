//! The `browser` section of the configuration, and what it means to the driver.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    time::Duration,
};

use browser_driver::{
    ContextOptions, Credentials, Endpoint, Geolocation, LaunchOptions, Media, Proxy, Size, find_browser, find_download,
};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use super::{Engine, Remote, Settings, choices, deadline, sections};
use crate::{
    error::Result,
    hosts::relay::RelayChoice,
    hosts::{RemoteSource, Source},
    read_text,
};

const HEADLESS_VIEWPORT: Size = Size { width: 1280, height: 720 };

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
        /// Ours. Without it, the other keys imply one.
        pub engine: Option<Engine>,
        pub isolated: bool,
        pub user_data_dir: Option<PathBuf>,
        pub launch_options: LaunchConfig,
        pub context_options: ContextConfig,
        pub cdp_endpoint: Option<String>,
        pub cdp_headers: BTreeMap<String, String>,
        pub cdp_timeout: Option<u64>,
        pub remote_endpoint: Option<Value>,
        pub remote_headers: BTreeMap<String, String>,
        pub init_page: Vec<PathBuf>,
        pub init_script: Vec<PathBuf>,
        /// Set for a session that works through the extension.
        #[serde(skip)]
        pub relay: Option<RelayChoice>,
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

    fn proxy(&self) -> Option<Proxy> {
        self.context_options.proxy.clone().or_else(|| self.launch_options.proxy.clone())
    }

    /// Whether the browser is somebody else's, and so none is started.
    pub fn is_attached(&self) -> bool {
        self.cdp_endpoint.is_some() || self.relay.is_some()
    }

    /// Where the browser of a session on `profile`, or on none, comes from.
    pub(crate) fn source(&self, settings: &Settings, profile: Option<&Path>, scratch_root: &Path) -> Result<Source> {
        let Some(address) = self.cdp_endpoint.as_deref().filter(|_| profile.is_none()) else {
            return Ok(Source::Launch(Box::new(self.launch(settings, profile, scratch_root)?)));
        };
        let timeout = self.connect_timeout();
        let endpoint = match Endpoint::of_channel(address, &settings.environment, self.cdp_headers.clone(), timeout) {
            Some(endpoint) => endpoint,
            None => Endpoint::at(address, self.cdp_headers.clone(), &settings.trust, timeout)?,
        };
        Ok(Source::Endpoint(endpoint))
    }

    /// Where the browser of an isolated session on another machine comes from.
    pub(crate) fn remote_source(&self, remote: &Remote, settings: &Settings) -> Source {
        let mut remote = remote.clone();
        if self.launch_options.channel.as_deref().is_some_and(|channel| channel.starts_with("msedge")) {
            remote.capabilities.entry("browserName").or_insert("MicrosoftEdge".into());
        }
        let (launch, connect_timeout) = (self.portable_launch(), self.connect_timeout());
        Source::Remote(Box::new(RemoteSource { remote, launch, connect_timeout, trust: settings.trust.clone() }))
    }

    fn connect_timeout(&self) -> Duration {
        deadline(self.cdp_timeout, 30_000)
    }

    /// The launch options that mean the same on any machine.
    fn portable_launch(&self) -> LaunchOptions {
        let launch = &self.launch_options;
        let debugging_port = launch.cdp_port.map(|port| format!("--remote-debugging-port={port}"));
        LaunchOptions {
            headless: self.is_headless(),
            // Chromium does not start as root with its sandbox on.
            sandbox: launch.chromium_sandbox.unwrap_or(!rustix::process::geteuid().is_root()),
            args: launch.args.iter().cloned().chain(debugging_port).collect(),
            ignored_args: match &launch.ignore_default_args {
                Some(IgnoredArgs::Some(args)) => args.clone(),
                _ => Vec::new(),
            },
            ignore_default_args: launch.ignore_default_args == Some(IgnoredArgs::All(true)),
            timeout: deadline(launch.timeout, 60_000),
            ..LaunchOptions::default()
        }
    }

    /// How to start the browser of `profile`, or one for isolated sessions.
    pub fn launch(&self, settings: &Settings, profile: Option<&Path>, scratch_root: &Path) -> Result<LaunchOptions> {
        let (launch, headless) = (&self.launch_options, self.is_headless());
        let executable = match &launch.executable_path {
            Some(path) => path.clone(),
            None => {
                let path = settings.environment.get("PATH").map_or("", String::as_str);
                let channel = launch.channel.as_deref();
                find_browser(channel, path, headless && profile.is_none())
                    .or_else(|missing| find_download(channel, &settings.node.downloads).ok_or(missing))?
            }
        };
        let as_text = |(name, value): (&String, &Value)| {
            (name.clone(), value.as_str().map_or_else(|| value.to_string(), str::to_owned))
        };
        Ok(LaunchOptions {
            executable,
            channel: launch.channel.clone().unwrap_or_else(|| "chrome".into()),
            user_data_dir: profile.map(Path::to_owned),
            // An isolated session's proxy belongs to its context, so that sessions with different ones share a host.
            proxy: profile.and(self.proxy()),
            extensions: profile
                .and_then(|folder| folder.strip_prefix(&settings.profile_root).ok()?.file_name()?.to_str())
                .and_then(|name| settings.extensions.get(name))
                .cloned()
                .unwrap_or_default(),
            env: launch
                .env
                .as_ref()
                .map_or_else(|| settings.environment.clone(), |env| env.iter().map(as_text).collect()),
            scratch_root: scratch_root.to_owned(),
            ..self.portable_launch()
        })
    }

    /// The settings of a session's pages.
    pub async fn context(&self, settings: &Settings) -> Result<ContextOptions> {
        let scripts = self.init_script.clone();
        let init_scripts = crate::fs::off_thread(move || scripts.iter().map(|path| read_text(path)).collect()).await?;
        let context = self.context_options.clone();
        // Somebody else's tabs keep their size and colours, unless the configuration says otherwise.
        let has_defaults = !self.is_attached() || self.isolated;
        let or =
            |given: Nullable<String>, default: &str| given.unwrap_or_else(|| has_defaults.then(|| default.to_owned()));
        Ok(ContextOptions {
            viewport: context.viewport.unwrap_or((self.is_headless() && has_defaults).then_some(HEADLESS_VIEWPORT)),
            screen: context.screen,
            device_scale_factor: context.device_scale_factor,
            is_mobile: context.is_mobile,
            has_touch: context.has_touch,
            user_agent: context.user_agent,
            locale: context.locale,
            timezone_id: context.timezone_id,
            geolocation: context.geolocation,
            permissions: context.permissions,
            extra_headers: context.extra_http_headers,
            http_credentials: context.http_credentials.and_then(|logins| logins.all().first().cloned()),
            proxy: self.proxy(),
            media: Media {
                media: None,
                color_scheme: or(context.color_scheme, "light"),
                reduced_motion: or(context.reduced_motion, "no-preference"),
                forced_colors: or(context.forced_colors, "none"),
                contrast: or(context.contrast, "no-preference"),
            },
            offline: context.offline,
            ignore_https_errors: context.ignore_https_errors,
            bypass_csp: context.bypass_csp,
            disable_javascript: context.java_script_enabled == Some(false),
            block_service_workers: context.service_workers == ServiceWorkers::Block,
            refuse_downloads: context.accept_downloads == Some(false),
            init_scripts,
            test_id_attribute: settings.config.test_id_attribute.clone().unwrap_or_else(|| "data-testid".to_owned()),
            has_secrets: !settings.config.secrets.is_empty(),
            has_windows: !self.is_headless() || !has_defaults,
            slow_mo: Duration::from_millis(self.launch_options.slow_mo),
        })
    }
}

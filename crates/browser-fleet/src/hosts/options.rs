//! What the configuration means to the driver: where a browser comes from, how it starts, and its pages' settings.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use browser_driver::{ContextOptions, Endpoint, LaunchOptions, Media, Size, find_browser, find_download};
use forge_system::SYSTEM;
use serde_json::Value;

use super::{Source, remote::RemoteSource};
use crate::{
    config::{BrowserConfig, IgnoredArgs, Remote, ServiceWorkers, Settings, deadline},
    error::Result,
    fs::{off_thread, read_text},
};

const HEADLESS_VIEWPORT: Size = Size { width: 1280, height: 720 };

/// The DevTools endpoint that `--cdp-endpoint` names: a URL, or a channel.
pub(crate) fn endpoint_at(address: &str, config: &BrowserConfig, settings: &Settings) -> Result<Endpoint> {
    let timeout = connect_timeout(config);
    match Endpoint::of_channel(address, &settings.environment, config.cdp_headers.clone(), timeout) {
        Some(endpoint) => Ok(endpoint),
        None => Ok(Endpoint::at(address, config.cdp_headers.clone(), &settings.trust, timeout)?),
    }
}

impl Source {
    /// Where the browser of a session on `profile`, or on none, comes from.
    pub fn local(
        config: &BrowserConfig,
        settings: &Settings,
        profile: Option<&Path>,
        scratch_root: &Path,
    ) -> Result<Source> {
        let Some(address) = config.cdp_endpoint.as_deref().filter(|_| profile.is_none()) else {
            return Ok(Source::Launch(Box::new(launch_options(config, settings, profile, scratch_root)?)));
        };
        endpoint_at(address, config, settings).map(Source::Endpoint)
    }

    /// Where the browser of an isolated session on another machine comes from.
    pub fn remote(config: &BrowserConfig, remote: &Remote, settings: &Settings) -> Source {
        let mut remote = remote.clone();
        if config.launch_options.channel.as_deref().is_some_and(|channel| channel.starts_with("msedge")) {
            remote.capabilities.entry("browserName").or_insert("MicrosoftEdge".into());
        }
        let launch = portable_launch(config);
        let connect_timeout = connect_timeout(config);
        Source::Remote(Box::new(RemoteSource { remote, launch, connect_timeout, trust: settings.trust.clone() }))
    }
}

fn connect_timeout(config: &BrowserConfig) -> Duration {
    deadline(config.cdp_timeout, 30_000)
}

/// The launch options that mean the same on any machine.
fn portable_launch(config: &BrowserConfig) -> LaunchOptions {
    let launch = &config.launch_options;
    let debugging_port = launch.cdp_port.map(|port| format!("--remote-debugging-port={port}"));
    LaunchOptions {
        headless: config.is_headless(),
        // Chromium does not start as root with its sandbox on.
        sandbox: launch.chromium_sandbox.unwrap_or(!forge_system::is_root()),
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

/// The program of a browser that we start.
pub fn executable(config: &BrowserConfig, settings: &Settings, has_profile: bool) -> Result<PathBuf> {
    if let Some(path) = &config.launch_options.executable_path {
        return Ok(path.clone());
    }
    let channel = config.launch_options.channel.as_deref();
    let found = find_browser(channel, &settings.environment, config.is_headless() && !has_profile);
    Ok(found.or_else(|missing| find_download(channel, &settings.node.downloads).ok_or(missing))?)
}

/// How to start the browser of `profile`, or one for isolated sessions.
pub fn launch_options(
    config: &BrowserConfig,
    settings: &Settings,
    profile: Option<&Path>,
    scratch_root: &Path,
) -> Result<LaunchOptions> {
    let launch = &config.launch_options;
    let executable = executable(config, settings, profile.is_some())?;
    // A snap has a `/tmp` of its own, and cannot write to hidden folders.
    let snap_scratch = SYSTEM.snap_folder(&executable, &settings.environment).map(|it| it.join("forge-mcp/tmp"));
    let scratch_root = snap_scratch.as_deref().unwrap_or(scratch_root);
    let as_text = |(name, value): (&String, &Value)| {
        (name.clone(), value.as_str().map_or_else(|| value.to_string(), str::to_owned))
    };
    Ok(LaunchOptions {
        executable,
        channel: launch.channel.clone().unwrap_or_else(|| "chrome".into()),
        user_data_dir: profile.map(Path::to_owned),
        // An isolated session's proxy belongs to its context, so that sessions with different ones share a host.
        proxy: profile.and(config.proxy()),
        confinement: config.policies.confinement(),
        extensions: profile
            .and_then(|folder| folder.strip_prefix(&settings.profile_root).ok()?.file_name()?.to_str())
            .and_then(|name| settings.extensions.iter().find(|(profile, _)| SYSTEM.folder_name(profile) == name))
            .map(|(_, extensions)| extensions.clone())
            .unwrap_or_default(),
        env: launch.env.as_ref().map_or_else(|| settings.environment.clone(), |env| env.iter().map(as_text).collect()),
        scratch_root: scratch_root.to_owned(),
        ..portable_launch(config)
    })
}

/// The settings of a session's pages.
pub async fn context_options(config: &BrowserConfig, settings: &Settings) -> Result<ContextOptions> {
    let scripts = config.init_script.clone();
    let init_scripts = off_thread(move || scripts.iter().map(|path| read_text(path)).collect()).await?;
    let context = config.context_options.clone();
    // Somebody else's tabs keep their size and colours, unless the configuration says otherwise.
    let has_defaults = !config.is_attached() || config.isolated;
    let or = |given: Option<Option<String>>, default: &str| {
        given.unwrap_or_else(|| has_defaults.then(|| default.to_owned()))
    };
    Ok(ContextOptions {
        shows_service_workers: settings.upstream >= forge_primitives::Upstream::V0_0_88,
        viewport: context.viewport.unwrap_or((config.is_headless() && has_defaults).then_some(HEADLESS_VIEWPORT)),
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
        proxy: config.proxy(),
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
        has_windows: !config.is_headless() || !has_defaults,
        slow_mo: Duration::from_millis(config.launch_options.slow_mo),
    })
}

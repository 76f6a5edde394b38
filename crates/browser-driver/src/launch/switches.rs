//! Chromium's command line.

use std::path::Path;

use super::LaunchOptions;
use crate::{Confinement, StartError};

/// Lets the pipe's owner load extensions.
const EXTENSIONS_SWITCH: &str = "--enable-unsafe-extension-debugging";
/// `--disable-ipc-flooding-protection` is left out on purpose: with it, one page's `pushState` loop stalls every tab.
const DEFAULTS: &[&str] = &[
    // No traffic, prompts or helpers of the browser's own.
    "--disable-background-networking",
    "--disable-breakpad",
    "--disable-client-side-phishing-detection",
    "--disable-component-extensions-with-background-pages",
    "--disable-component-update",
    "--disable-default-apps",
    "--disable-field-trial-config",
    "--disable-hang-monitor",
    "--disable-infobars",
    "--disable-search-engine-choice-screen",
    "--disable-sync",
    "--hide-crash-restore-bubble",
    "--metrics-recording-only",
    "--no-default-browser-check",
    "--no-first-run",
    "--no-service-autorun",
    "--password-store=basic",
    "--use-mock-keychain",
    // Any tab may be the one that an agent works in, so none is throttled as a background tab.
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
    // Pages behave as they do under upstream.
    "--allow-pre-commit-input",
    "--disable-back-forward-cache",
    "--disable-blink-features=AutomationControlled",
    "--disable-dev-shm-usage",
    "--disable-popup-blocking",
    "--disable-prompt-on-repost",
    "--enable-unsafe-swiftshader",
    "--export-tagged-pdf",
    "--force-color-profile=srgb",
];

const HEADLESS: &[&str] = &[
    // Nobody sees the toolbar, but its icons would still be animated.
    "--animation-duration-scale=0",
    "--hide-scrollbars",
    "--mute-audio",
    // Without a display Chromium reports no mouse, and sites then serve their touch layout.
    "--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4",
];

/// A snapshot leaves a weak entry for each element. By default V8 goes over them 20 times once their page is left,
/// which after a large one stops the next page for a third of a second. And what a snapshot allocates lives
/// until its end, so the young generation has to grow at once, or it copies all that again and again.
const V8_FLAGS: &str = "--js-flags=--ephemeron-fixpoint-iterations=0,--semi-space-growth-factor=16";
/// Marking in steps keeps a page smooth for a person. An agent waits for all the steps, and V8 starts them at its first
/// click after a load. Without them V8 also collects nothing while idle, so [`crate::Heap::collect_garbage`] does.
const HEADLESS_V8_FLAGS: &str = ",--no-incremental-marking";

const ENABLED_FEATURES: &[&str] = &["CDPScreenshotNewSurface"];

const DISABLED_FEATURES: &[&str] = &[
    // Services that call home.
    "AimEnabled",
    "AutofillServerCommunication",
    "DialMediaRouteProvider",
    "GlobalMediaControls",
    "LensOverlay",
    "MediaRouter",
    "NetworkTimeServiceQuerying",
    "OptimizationHints",
    "Translate",
    "msForceBrowserSignIn",
    // Each window would start a renderer for its own toolbar.
    "InitialWebUI",
    "PreloadTopChromeWebUI",
    "WebUIOmniboxAimPopup",
    "WebUIOmniboxFullPopup",
    "WebUIOmniboxPopup",
    "WebUIReloadButton",
    // A new frame host for every document costs a navigation about 12 ms.
    "RenderDocument",
    // A profile outlives its last window.
    "DestroyProfileOnBrowserClose",
    // A page in an endless loop must not share its process with another session's page of that site.
    "ProcessPerSiteUpToMainFrameThreshold",
    // Storage is keyed by origin alone, as state files are.
    "ThirdPartyStoragePartitioning",
    // Navigation, input and interception take effect as they were asked for.
    "AvoidUnnecessaryBeforeUnloadCheckSync",
    "BlockOriginHeaderModificationOnRedirect",
    "DeferRendererTasksAfterInput",
    "HttpsUpgrades",
    "PaintHolding",
];

/// These switches restrict a browser to the loopback proxy that each of its contexts is given.
const CONFINED: &[&str] = &[
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    // What belongs to no context goes to a proxy that has no address.
    "--proxy-server=http://fenced.invalid",
    "--proxy-bypass-list=<-loopback>",
    "--disable-quic",
    // The full browser reads the first, and the headless shell the second.
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    // These two send from the network service, where nothing is paused. The last announces names on the local network.
    "--disable-features=Reporting,NetworkErrorLogging,WebRtcHideLocalIpsWithMdns",
    "--disable-blink-features=BackgroundFetch",
];

/// Refuses those of the user's switches that would undo ours, or open a page that no session owns.
pub(super) fn check_switches(args: &[String]) -> Result<(), StartError> {
    let refusal = if args.iter().any(|arg| arg.starts_with("--user-data-dir")) {
        "Pass userDataDir parameter to 'browserType.launchPersistentContext(userDataDir, options)' instead of \
        specifying '--user-data-dir' argument\nMove it from launchOptions.args to browser.userDataDir."
    } else if args.iter().any(|arg| !arg.starts_with('-')) {
        "Arguments can not specify page to be opened\nEach of launchOptions.args is one switch, such as --lang=de."
    } else {
        return Ok(());
    };
    Err(StartError::Switch(refusal))
}

/// The command line of a browser that we start.
pub(super) fn switches(options: &LaunchOptions, profile: &Path) -> Vec<String> {
    let own = ["--remote-debugging-pipe", "--no-startup-window", &format!("--user-data-dir={}", profile.display())];
    // A later switch of the user's wins.
    let window = forge_system::SYSTEM.window_switch(&options.env).filter(|_| !options.headless);
    let against_relaunch = forge_system::SYSTEM.switches_against_relaunch().iter().copied();
    own.into_iter().chain(against_relaunch).chain(window).map(str::to_owned).chain(portable_switches(options)).collect()
}

/// The part that also suits a browser which a Grid starts for us.
pub(crate) fn portable_switches(options: &LaunchOptions) -> Vec<String> {
    let mut all: Vec<String> = Vec::new();
    if !options.ignore_default_args {
        all.extend(DEFAULTS.iter().chain(if options.headless { HEADLESS } else { &[] }).map(ToString::to_string));
        all.push(format!("{V8_FLAGS}{}", if options.headless { HEADLESS_V8_FLAGS } else { "" }));
        all.push(format!("--enable-features={}", ENABLED_FEATURES.join(",")));
        all.push(format!("--disable-features={}", DISABLED_FEATURES.join(",")));
        if options.user_data_dir.is_none() && !options.args.iter().any(|arg| arg.starts_with("--load-extension")) {
            all.push("--disable-extensions".into());
        }
        all.retain(|switch| !options.ignored_args.contains(switch));
    }
    if options.headless {
        all.push("--headless".into());
    }
    if !options.extensions.is_empty() {
        all.push(EXTENSIONS_SWITCH.into());
    }
    if !options.sandbox {
        all.push("--no-sandbox".into());
    }
    if let Some(proxy) = &options.proxy {
        all.push(format!("--proxy-server={}", proxy.server));
        all.push(format!("--proxy-bypass-list={}", proxy.bypass_list()));
    }
    let confined = if options.confinement == Confinement::None { &[] } else { CONFINED };
    // The gate follows the user's own switches for proxies and names.
    let is_gates = |arg: &str| {
        !confined.is_empty()
            && ["-proxy", "--host-r"].iter().any(|part| arg.split('=').next().is_some_and(|name| name.contains(part)))
    };
    for arg in options.args.iter().map(String::as_str).filter(|arg| !is_gates(arg)).chain(confined.iter().copied()) {
        // Chromium reads only the last of a repeated switch, which would drop our features.
        let list = arg
            .split_once('=')
            .filter(|(name, _)| name.ends_with("able-features") || name.ends_with("able-blink-features"));
        match list.and_then(|(name, more)| Some((all.iter_mut().find(|ours| ours.starts_with(name))?, more))) {
            Some((ours, more)) => *ours += &format!(",{more}"),
            None => all.push(arg.to_owned()),
        }
    }
    all
}

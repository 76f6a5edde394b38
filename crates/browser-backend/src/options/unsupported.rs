//! The settings of newer upstream versions that neither engine can honour. Each is refused by name, with what to do.

use anyhow::{Result, bail};
use browser_fleet::config::Config;

pub(super) fn check(config: &Config) -> Result<()> {
    let browser = &config.browser;
    let endpoint_has = |scheme| browser.cdp_endpoint.as_ref().is_some_and(|url| url.starts_with(scheme));
    let settings = [
        (
            browser.context_options.locate_only_visible,
            "browser.contextOptions.locateOnlyVisible",
            "Remove it, and end a target with .filter({ visible: true }).",
        ),
        (
            browser.bind.as_ref().is_some_and(|name| *name != false),
            "--bind (browser.bind)",
            "Remove it. `forge-mcp dashboard` shows the sessions, and agents share one with --families sessions.",
        ),
        (
            config.resume_session,
            "--resume-session (resumeSession)",
            "Remove it, and pass --slot NAME, with which an agent rejoins its tabs.",
        ),
        (
            config.close_tabs_on_disconnect,
            "--close-tabs-on-disconnect (closeTabsOnDisconnect)",
            "Remove it. The tabs that a session opened close when it ends, and those that you lent it stay open.",
        ),
        (
            browser.launch_options.webkit_settings.as_ref().is_some_and(|settings| !settings.is_empty()),
            "browser.launchOptions.webkitSettings",
            "Remove it.",
        ),
        (
            endpoint_has("extension://"),
            "--cdp-endpoint extension://",
            "Pass --extension, and name the profile with --profile-dir-name.",
        ),
        (
            endpoint_has("remote-debugging://"),
            "--cdp-endpoint remote-debugging://",
            "Give the channel alone, such as --cdp-endpoint chrome.",
        ),
    ];
    match settings.into_iter().find(|(is_set, ..)| *is_set) {
        Some((_, name, advice)) => bail!("{name}: neither engine can honour this. {advice}"),
        None => Ok(()),
    }
}

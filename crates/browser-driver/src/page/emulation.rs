//! Viewport, device and media emulation.

use serde_json::{Value, json};

use super::{Page, setup::Command};
use crate::{ContextOptions, Media, Result, Size};

/// Room for the toolbar and frame of a window, around its page.
const WINDOW_FRAME: Size = Size { width: 8, height: 140 };

impl Page {
    /// The emulated viewport, unless the page follows its window.
    pub fn viewport(&self) -> Option<Size> {
        self.state().viewport
    }

    /// Gives the page a viewport of that size.
    pub async fn set_viewport(&self, size: Size) -> Result<()> {
        self.session().send("Emulation.setDeviceMetricsOverride", self.metrics(size)).await?;
        self.state().viewport = Some(size);
        self.fit_window(size).await;
        Ok(())
    }

    /// Sizes the window so that a person sees the whole viewport. A headless window is left as it is.
    async fn fit_window(&self, size: Size) {
        let browser = self.group().browser();
        if self.group().options().has_windows
            && let Ok(window) = browser.command("Browser.getWindowForTarget", json!({ "targetId": self.id() })).await
        {
            let bounds =
                json!({ "width": size.width + WINDOW_FRAME.width, "height": size.height + WINDOW_FRAME.height });
            browser.root().post("Browser.setWindowBounds", json!({ "windowId": window["windowId"], "bounds": bounds }));
        }
    }

    /// The media features in force.
    pub fn media(&self) -> Media {
        self.state().media.clone()
    }

    /// Emulates these media features.
    pub async fn set_media(&self, media: Media) -> Result<()> {
        let command = media_command(&media);
        self.state().media = media;
        self.broadcast(&[command]).await
    }

    fn metrics(&self, size: Size) -> Value {
        let options = self.group().options();
        let screen = options.screen.unwrap_or(size);
        let (angle, orientation) = match (options.is_mobile, size.width > size.height) {
            (true, true) => (90, "landscapePrimary"),
            (true, false) => (0, "portraitPrimary"),
            (false, _) => (0, "landscapePrimary"),
        };
        json!({
            "width": size.width,
            "height": size.height,
            "screenWidth": screen.width,
            "screenHeight": screen.height,
            "mobile": options.is_mobile,
            "deviceScaleFactor": options.device_scale_factor.unwrap_or(1.0),
            "screenOrientation": { "angle": angle, "type": orientation },
        })
    }

    pub(super) fn emulation_commands(&self, is_tab: bool) -> Vec<Command> {
        let options = self.group().options();
        // Chromium keeps one value for all its clients, so an empty one would wipe what the tab's owner has set.
        let media = self.media();
        let mut commands = Vec::from_iter((media != Media::default()).then(|| media_command(&media)));
        let mut when = |applies: bool, method, params| {
            if applies {
                commands.push((method, params));
            }
        };
        when(is_tab, "Emulation.setFocusEmulationEnabled", json!({ "enabled": true }));
        if let Some(size) = self.viewport() {
            when(is_tab, "Emulation.setDeviceMetricsOverride", self.metrics(size));
        }
        when(options.has_touch, "Emulation.setTouchEmulationEnabled", json!({ "enabled": true }));
        when(options.disable_javascript, "Emulation.setScriptExecutionDisabled", json!({ "value": true }));
        when(options.bypass_csp, "Page.setBypassCSP", json!({ "enabled": true }));
        when(options.ignore_https_errors, "Security.setIgnoreCertificateErrors", json!({ "ignore": true }));
        when(options.locale.is_some(), "Emulation.setLocaleOverride", json!({ "locale": options.locale }));
        when(
            options.timezone_id.is_some(),
            "Emulation.setTimezoneOverride",
            json!({ "timezoneId": options.timezone_id }),
        );
        when(options.geolocation.is_some(), "Emulation.setGeolocationOverride", json!(options.geolocation));
        commands.extend(user_agent_override(options).map(|agent| ("Emulation.setUserAgentOverride", agent)));
        commands
    }
}

/// The parameters that set the user agent and its language, if the group has either.
pub(crate) fn user_agent_override(options: &ContextOptions) -> Option<Value> {
    let mut agent = json!({ "userAgent": options.user_agent.as_deref().unwrap_or_default() });
    if let Some(locale) = &options.locale {
        agent["acceptLanguage"] = locale.as_str().into();
    }
    if let Some(text) = &options.user_agent {
        agent["userAgentMetadata"] = client_hints(text, options.is_mobile);
    }
    (options.user_agent.is_some() || options.locale.is_some()).then_some(agent)
}

fn media_command(media: &Media) -> Command {
    let features = [
        ("prefers-color-scheme", &media.color_scheme),
        ("prefers-reduced-motion", &media.reduced_motion),
        ("forced-colors", &media.forced_colors),
        ("prefers-contrast", &media.contrast),
    ];
    let features = features.map(|(name, value)| json!({ "name": name, "value": value.as_deref().unwrap_or_default() }));
    ("Emulation.setEmulatedMedia", json!({ "media": media.media.as_deref().unwrap_or_default(), "features": features }))
}

/// Client hints that do not contradict a user agent string.
fn client_hints(agent: &str, mobile: bool) -> Value {
    let platforms =
        [("Android", "Android"), ("iPhone", "iOS"), ("iPad", "iOS"), ("Mac OS X", "macOS"), ("Linux", "Linux")];
    let platform = platforms.iter().find(|(mark, _)| agent.contains(mark)).map_or("Windows", |(_, platform)| platform);
    let architecture = if matches!(platform, "Android" | "iOS") { "arm" } else { "x86" };
    json!({ "platform": platform, "platformVersion": "", "architecture": architecture, "model": "", "mobile": mobile })
}

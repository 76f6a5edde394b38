//! Viewport, device and media emulation.

use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::{Media, Result, Size, Tab, options::user_agent_override, tab::Command};

/// Room for the toolbar and frame of a window, around its page.
const WINDOW_FRAME: Size = Size { width: 8, height: 140 };

/// The viewport and the media features of a tab.
pub struct Emulation {
    tab: Arc<Tab>,
    viewport: Mutex<Option<Size>>,
    media: Mutex<Media>,
}

impl Emulation {
    /// `popup_size` is the size that the opener asked for.
    pub(crate) fn new(tab: Arc<Tab>, popup_size: Option<Size>) -> Self {
        let options = tab.context().options();
        // A tab that follows its window gets the size from the browser.
        let viewport = options.viewport.map(|usual| popup_size.unwrap_or(usual));
        Self { viewport: Mutex::new(viewport), media: Mutex::new(options.media.clone()), tab }
    }

    /// The emulated viewport, unless the page follows its window.
    pub fn viewport(&self) -> Option<Size> {
        *self.viewport.lock()
    }

    /// Gives the page a viewport of that size.
    pub async fn set_viewport(&self, size: Size) -> Result<()> {
        self.tab.session().send("Emulation.setDeviceMetricsOverride", self.metrics(size)).await?;
        *self.viewport.lock() = Some(size);
        self.fit_window(size).await;
        Ok(())
    }

    /// Sizes the window so that a person sees the whole viewport. A headless window is left as it is.
    async fn fit_window(&self, size: Size) {
        let browser = self.tab.context().browser();
        if self.tab.context().options().has_windows
            && let Ok(window) =
                browser.command("Browser.getWindowForTarget", json!({ "targetId": self.tab.id() })).await
        {
            let bounds =
                json!({ "width": size.width + WINDOW_FRAME.width, "height": size.height + WINDOW_FRAME.height });
            browser.root().post("Browser.setWindowBounds", json!({ "windowId": window["windowId"], "bounds": bounds }));
        }
    }

    /// The media features in force.
    pub fn media(&self) -> Media {
        self.media.lock().clone()
    }

    /// Emulates these media features.
    pub async fn set_media(&self, media: Media) -> Result<()> {
        let command = media_command(&media);
        *self.media.lock() = media;
        self.tab.broadcast(&[command]).await
    }

    /// Puts the tab's emulation back. When any CDP session detaches, Chromium resets parts of it for all of them.
    pub(crate) async fn reapply(&self) {
        let _ = self.tab.broadcast(&self.commands(false)).await;
        self.tab.session().post("Emulation.setFocusEmulationEnabled", json!({ "enabled": true }));
    }

    fn metrics(&self, size: Size) -> Value {
        let options = self.tab.context().options();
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

    pub(crate) fn commands(&self, is_tab: bool) -> Vec<Command> {
        let options = self.tab.context().options();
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

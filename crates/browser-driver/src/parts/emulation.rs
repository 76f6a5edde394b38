//! Viewport, device and media emulation.

use std::sync::Arc;

use parking_lot::Mutex;

use crate::{
    Media, Result, Size, Tab,
    cdp::{self, AnyCommand},
    options::user_agent_override,
};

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
        self.tab.session().send(self.metrics(size)).await?;
        *self.viewport.lock() = Some(size);
        self.fit_window(size).await;
        Ok(())
    }

    /// Sizes the window so that a person sees the whole viewport. A headless window is left as it is.
    async fn fit_window(&self, size: Size) {
        let browser = self.tab.context().browser();
        if self.tab.context().options().has_windows
            && let Ok(window) = browser.command(cdp::GetWindowForTarget { target_id: self.tab.id().into() }).await
        {
            let bounds =
                cdp::Bounds { width: size.width + WINDOW_FRAME.width, height: size.height + WINDOW_FRAME.height };
            browser.root().post(cdp::SetWindowBounds { window_id: window.window_id, bounds });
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
        self.tab.session().post(cdp::SetFocusEmulation { enabled: true });
    }

    fn metrics(&self, size: Size) -> cdp::SetDeviceMetrics {
        let options = self.tab.context().options();
        let screen = options.screen.unwrap_or(size);
        let (angle, kind) = match (options.is_mobile, size.width > size.height) {
            (true, true) => (90, cdp::Orientation::LandscapePrimary),
            (true, false) => (0, cdp::Orientation::PortraitPrimary),
            (false, _) => (0, cdp::Orientation::LandscapePrimary),
        };
        cdp::SetDeviceMetrics {
            width: size.width,
            height: size.height,
            screen_width: screen.width,
            screen_height: screen.height,
            mobile: options.is_mobile,
            device_scale_factor: options.device_scale_factor.unwrap_or(1.0),
            screen_orientation: cdp::ScreenOrientation { kind, angle },
        }
    }

    pub(crate) fn commands(&self, is_tab: bool) -> Vec<AnyCommand> {
        let options = self.tab.context().options();
        // Chromium keeps one value for all its clients, so an empty one would wipe what the tab's owner has set.
        let media = self.media();
        let commands = [
            (media != Media::default()).then(|| media_command(&media)),
            is_tab.then(|| cdp::SetFocusEmulation { enabled: true }.into()),
            self.viewport().filter(|_| is_tab).map(|size| self.metrics(size).into()),
            options.has_touch.then(|| cdp::SetTouchEmulation { enabled: true }.into()),
            options.disable_javascript.then(|| cdp::SetScriptExecutionDisabled { value: true }.into()),
            options.bypass_csp.then(|| cdp::SetBypassCsp { enabled: true }.into()),
            options.ignore_https_errors.then(|| cdp::SetIgnoreCertificateErrors { ignore: true }.into()),
            options.locale.clone().map(|locale| cdp::SetLocale { locale }.into()),
            options.timezone_id.clone().map(|timezone_id| cdp::SetTimezone { timezone_id }.into()),
            options.geolocation.map(|crate::Geolocation { latitude, longitude, accuracy }| {
                cdp::SetGeolocation { latitude, longitude, accuracy }.into()
            }),
            user_agent_override(options).map(Into::into),
        ];
        commands.into_iter().flatten().collect()
    }
}

fn media_command(media: &Media) -> AnyCommand {
    let features = [
        ("prefers-color-scheme", &media.color_scheme),
        ("prefers-reduced-motion", &media.reduced_motion),
        ("forced-colors", &media.forced_colors),
        ("prefers-contrast", &media.contrast),
    ];
    let features =
        features.map(|(name, value)| cdp::NameValue { name: name.into(), value: value.clone().unwrap_or_default() });
    cdp::SetEmulatedMedia { media: media.media.clone().unwrap_or_default(), features: features.into() }.into()
}

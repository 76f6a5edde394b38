//! Screenshots and PDFs.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Page,
    locate::{Attempts, Target},
};
use crate::{Error, Result, cdp::Fields, error::within, scripts::Bundle};

/// More than this would take the browser, which everyone shares, a gigabyte to draw.
const MAX_PIXELS: f64 = 250e6;
/// Up to this area a PNG is packed quickly and not tightly. It then stays under the 5 MB that models accept.
const QUICK_PNG_PIXELS: f64 = 1e6;

/// An image encoding.
#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, PartialEq)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "the names say it")]
pub enum ImageFormat {
    #[default]
    Png,
    Jpeg,
    Webp,
}

impl ImageFormat {
    /// Its name in file extensions and MIME types.
    pub fn name(self) -> &'static str {
        match self {
            Self::Png => "png",
            Self::Jpeg => "jpeg",
            Self::Webp => "webp",
        }
    }
}

/// What a screenshot shows.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "the names say it")]
pub enum ScreenshotArea<'a> {
    Viewport,
    FullPage,
    Element(&'a Target),
}

/// How a screenshot is taken.
#[derive(Clone, Copy, Debug)]
pub struct ScreenshotOptions<'a> {
    /// What it shows.
    pub area: ScreenshotArea<'a>,
    /// Its encoding.
    pub format: ImageFormat,
    /// Whether it has a pixel per device pixel, not per CSS pixel.
    pub device_pixels: bool,
    /// If it is longer than this on a side, a reduced copy is taken as well.
    pub reduce_to: Option<u32>,
}

/// An encoded image, in base64.
#[derive(Clone, Debug)]
pub struct Screenshot {
    /// At full size.
    pub full: String,
    /// The reduced copy, if one was needed.
    pub reduced: Option<String>,
}

impl Screenshot {
    /// The bytes of the image at full size.
    pub fn bytes(&self) -> Result<Vec<u8>> {
        let damaged = |error| Error::Refused(format!("The browser sent a damaged image: {error}"));
        BASE64_STANDARD.decode(&self.full).map_err(damaged)
    }
}

/// A rectangle of the document, in CSS pixels.
#[derive(Clone, Copy)]
pub(super) struct Clip {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

impl Page {
    /// Takes a screenshot.
    pub async fn screenshot(&self, options: ScreenshotOptions<'_>, limit: Duration) -> Result<Screenshot> {
        let element = match options.area {
            ScreenshotArea::Element(target) => Some(self.reveal(target, limit).await?),
            _ => None,
        };
        let page =
            within(limit, "waiting for fonts to load", self.call(Bundle::Support, self.id(), "measure", json!({})))
                .await?;
        let (x, y, zoom) = (page.number("x"), page.number("y"), page.number("zoom"));
        let viewport = Clip { x, y, width: page.number("width"), height: page.number("height") };
        let (clip, zoom) = match (options.area, element) {
            (ScreenshotArea::FullPage, _) => {
                (Clip { x: 0.0, y: 0.0, width: page.number("fullWidth"), height: page.number("fullHeight") }, 1.0)
            }
            (_, Some(element)) => {
                let (left, top) = ((element.x + x + 1e-3).floor(), (element.y + y + 1e-3).floor());
                let (right, bottom) =
                    ((element.x + x + element.width - 1e-3).ceil(), (element.y + y + element.height - 1e-3).ceil());
                (Clip { x: left, y: top, width: right - left, height: bottom - top }, 1.0)
            }
            _ => (viewport, zoom),
        };
        let ratio = page.number("ratio");
        let scale = if options.device_pixels { zoom } else { zoom / ratio };
        let (width, height) = (clip.width * scale * ratio, clip.height * scale * ratio);
        if width * height > MAX_PIXELS {
            return Err(Error::Refused(format!(
                "A screenshot of {width}x{height} is over the limit of {} megapixels. Take one of the viewport or an element.",
                MAX_PIXELS / 1e6
            )));
        }
        let beyond = clip.width > viewport.width || clip.height > viewport.height;
        // Encoding takes time in step with the area, which a fixed deadline would not allow for.
        let limit = limit + Duration::from_secs_f64(width * height / 2e6);
        // A clip makes the browser set the page up anew, so one that would change nothing is left out.
        let is_as_drawn = matches!(options.area, ScreenshotArea::Viewport)
            && (zoom, ratio) == (1.0, 1.0)
            && self.viewport().is_some()
            && !self.group().options().has_windows;
        let capture = |scale: f64| async move {
            let mut params = json!({ "format": options.format.name(), "captureBeyondViewport": beyond });
            if !is_as_drawn || scale != 1.0 {
                params["clip"] =
                    json!({ "x": clip.x, "y": clip.y, "width": clip.width, "height": clip.height, "scale": scale });
            }
            match options.format {
                ImageFormat::Png => params["optimizeForSpeed"] = (width * height <= QUICK_PNG_PIXELS).into(),
                ImageFormat::Jpeg => params["quality"] = 90.into(),
                ImageFormat::Webp => params["quality"] = 100.into(),
            }
            let taken = self.session().send("Page.captureScreenshot", params);
            match within(limit, "taking page screenshot", taken).await?["data"].take() {
                Value::String(data) if !data.is_empty() => Ok(data),
                _ => Err(Error::Refused(format!(
                    "The browser could not encode {width}x{height} as {}.",
                    options.format.name()
                ))),
            }
        };
        let full = capture(scale).await?;
        let reduced = match options.reduce_to.map(|most| f64::from(most) / width.max(height)) {
            Some(factor) if factor < 1.0 => Some(capture(scale * factor).await?),
            _ => None,
        };
        Ok(Screenshot { full, reduced })
    }

    /// Scrolls the target into view, and gives its box in the page's viewport.
    pub(super) async fn reveal(&self, target: &Target, limit: Duration) -> Result<Clip> {
        let attempts = Attempts::new(target);
        let revealed = async {
            let (frame, answer) = self.when_ready(&attempts, "reveal", json!({})).await?;
            let local = &answer["box"];
            let corner = self
                .in_page(&frame, json!({ "x": local["x"], "y": local["y"] }), false)
                .await?
                .map_err(Error::Refused)?;
            Ok(Clip {
                x: corner.number("x"),
                y: corner.number("y"),
                width: local.number("width"),
                height: local.number("height"),
            })
        };
        attempts.within(limit, revealed).await
    }

    /// Prints the page on Letter paper without margins.
    pub async fn pdf(&self, limit: Duration) -> Result<Vec<u8>> {
        within(limit, "printing the page", async {
            let params = json!({
                "transferMode": "ReturnAsStream",
                "marginTop": 0,
                "marginBottom": 0,
                "marginLeft": 0,
                "marginRight": 0,
            });
            let stream = json!({ "handle": self.session().send("Page.printToPDF", params).await?["stream"] });
            let mut bytes = Vec::new();
            loop {
                let chunk = self.session().send("IO.read", stream.clone()).await?;
                if chunk["base64Encoded"] == true {
                    bytes.extend(BASE64_STANDARD.decode(chunk.text("data")).unwrap_or_default());
                } else {
                    bytes.extend(chunk.text("data").as_bytes());
                }
                if chunk["eof"] == true {
                    self.session().post("IO.close", stream);
                    return Ok(bytes);
                }
            }
        })
        .await
    }
}

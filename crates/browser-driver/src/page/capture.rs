//! Screenshots and PDFs.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Page,
    locate::{Attempts, Target},
    stitch::{self, Alpha, JPEG_QUALITY, stitch},
    stream::read_stream,
};
use crate::{Error, Result, cdp::Fields, error::within, scripts::Bundle};

const MAX_PIXELS: f64 = 250e6;
/// A browser serves no other tab while it encodes an image. So a larger one is taken in strips, and encoded here.
const MAX_PIXELS_AT_ONCE: f64 = 8e6;
const STRIP_PIXELS: f64 = 4e6;
/// A strip's height in CSS pixels is a multiple of this, which is whole in device pixels at every usual ratio.
const STRIP_UNIT: f64 = 40.0;
const MAX_PDF_BYTES: usize = 256 << 20;
/// Up to this area a PNG is packed quickly and not tightly. It then stays under the 5 MB that models accept.
const QUICK_PNG_PIXELS: f64 = 1e6;
/// Each further attempt to fit an inline image into its bytes shrinks its sides by this factor.
const SHRINK_STEP: f64 = 0.75;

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

    fn longest_side(self) -> f64 {
        match self {
            Self::Png => f64::INFINITY,
            Self::Jpeg => 65_500.0,
            Self::Webp => 16_383.0,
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
    /// Asks for an inline copy as well, which is reduced to fit these limits.
    pub reduce_to: Option<InlineLimits>,
}

/// How large the inline copy of a screenshot may be.
#[derive(Clone, Copy, Debug)]
pub struct InlineLimits {
    /// The pixels of its longer side.
    pub side: u32,
    /// The length of its base64.
    pub bytes: usize,
}

/// The copy of a screenshot that goes into an answer.
#[derive(Clone, Debug)]
pub struct InlineImage {
    /// The image, in base64.
    pub data: String,
    /// JPEG if the format that was asked for took too many bytes.
    pub format: ImageFormat,
    /// The pixels of its longer side, if it is smaller than the screenshot.
    pub reduced_side: Option<u32>,
}

/// An encoded image.
#[derive(Clone, Debug)]
pub struct Screenshot {
    /// At full size.
    pub bytes: Vec<u8>,
    /// The inline copy, if one was asked for.
    pub inline: Option<InlineImage>,
}

/// A rectangle of the document, in CSS pixels.
#[derive(Clone, Copy)]
pub(super) struct Clip {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

impl Clip {
    /// Its horizontal strips from the top, given how many pixels of the image a CSS pixel is long.
    fn strips(self, density: f64) -> impl Iterator<Item = Self> {
        let units = STRIP_PIXELS / (self.width * density * density) / STRIP_UNIT;
        let step = units.floor().max(1.0) * STRIP_UNIT;
        // The last strip takes the remainder too, which alone might be less than a pixel.
        let count = (self.height / step).round().max(1.0) as usize;
        (0..count).map(move |index| {
            let top = index as f64 * step;
            let height = if index + 1 == count { self.height - top } else { step };
            Self { y: self.y + top, height, ..self }
        })
    }
}

/// Keeps a page's default background transparent until it is dropped, as it also is when a call is cancelled.
struct ClearBackdrop<'a>(&'a Page);

impl<'a> ClearBackdrop<'a> {
    const COMMAND: &'static str = "Emulation.setDefaultBackgroundColorOverride";

    fn show(page: &'a Page) -> Self {
        page.session().post(Self::COMMAND, json!({ "color": { "r": 0, "g": 0, "b": 0, "a": 0 } }));
        Self(page)
    }
}

impl Drop for ClearBackdrop<'_> {
    fn drop(&mut self) {
        self.0.session().post(Self::COMMAND, json!({}));
    }
}

impl Page {
    /// Takes a screenshot.
    pub async fn screenshot(&self, options: ScreenshotOptions<'_>, limit: Duration) -> Result<Screenshot> {
        self.take_screenshot(options, Alpha::Dropped, limit).await
    }

    /// Takes one without the browser's white behind the page. JPEG has no transparency, and keeps the white.
    pub async fn transparent_screenshot(&self, options: ScreenshotOptions<'_>, limit: Duration) -> Result<Screenshot> {
        if options.format == ImageFormat::Jpeg {
            return self.screenshot(options, limit).await;
        }
        let _backdrop = ClearBackdrop::show(self);
        self.take_screenshot(options, Alpha::Kept, limit).await
    }

    async fn take_screenshot(
        &self,
        options: ScreenshotOptions<'_>,
        alpha: Alpha,
        limit: Duration,
    ) -> Result<Screenshot> {
        let element = match options.area {
            ScreenshotArea::Element(target) => Some(self.reveal(target, limit).await?),
            _ => None,
        };
        let page =
            within(limit, "waiting for fonts to load", self.call(Bundle::Support, self.id(), "measure", json!({})))
                .await?;
        self.note_title(&page);
        let x = page.number("x");
        let y = page.number("y");
        let zoom = page.number("zoom");
        let viewport = Clip { x, y, width: page.number("width"), height: page.number("height") };
        let (clip, zoom) = match (options.area, element) {
            (ScreenshotArea::FullPage, _) => {
                (Clip { x: 0.0, y: 0.0, width: page.number("fullWidth"), height: page.number("fullHeight") }, 1.0)
            }
            (_, Some(element)) => {
                let left = (element.x + x + 1e-3).floor();
                let top = (element.y + y + 1e-3).floor();
                let right = (element.x + x + element.width - 1e-3).ceil();
                let bottom = (element.y + y + element.height - 1e-3).ceil();
                (Clip { x: left, y: top, width: right - left, height: bottom - top }, 1.0)
            }
            _ => (viewport, zoom),
        };
        let ratio = page.number("ratio");
        let scale = if options.device_pixels { zoom } else { zoom / ratio };
        let width = clip.width * scale * ratio;
        let height = clip.height * scale * ratio;
        if width * height > MAX_PIXELS {
            return Err(Error::Refused(format!(
                "A screenshot of {width}x{height} is over the limit of {} megapixels. Take one of the viewport or an element.",
                MAX_PIXELS / 1e6
            )));
        }
        let format = options.format;
        if width.max(height) > format.longest_side() {
            return Err(Error::Refused(format!(
                "A screenshot of {width}x{height} is over the limit of {} px a side for {}. Take it as png.",
                format.longest_side(),
                format.name()
            )));
        }
        let beyond = clip.width > viewport.width || clip.height > viewport.height;
        // Drawing takes time in step with the area, which a fixed deadline would not allow for.
        let limit = limit + Duration::from_secs_f64(width * height / 2e6);
        let capture = async |clip: Option<Clip>, scale: f64, format: ImageFormat, is_quick: bool| {
            let mut params = json!({ "format": format.name(), "captureBeyondViewport": beyond });
            if let Some(Clip { x, y, width, height }) = clip {
                params["clip"] = json!({ "x": x, "y": y, "width": width, "height": height, "scale": scale });
            }
            match format {
                ImageFormat::Png => params["optimizeForSpeed"] = is_quick.into(),
                ImageFormat::Jpeg => params["quality"] = JPEG_QUALITY.into(),
                ImageFormat::Webp => params["quality"] = 100.into(),
            }
            let taken = self.session().send("Page.captureScreenshot", params);
            match within(limit, "taking page screenshot", taken).await?["data"].take() {
                Value::String(data) if !data.is_empty() => Ok(data),
                _ => {
                    Err(Error::Refused(format!("The browser could not encode {width}x{height} as {}.", format.name())))
                }
            }
        };
        let (bytes, base64) = if width * height > MAX_PIXELS_AT_ONCE {
            let mut strips = Vec::new();
            for strip in clip.strips(scale * ratio) {
                let data = capture(Some(strip), scale, ImageFormat::Png, true).await?;
                strips.push(encoding(move || Ok(BASE64_STANDARD.decode(data)?)).await?);
            }
            (encoding(move || stitch(&strips, format, alpha)).await?, None)
        } else {
            // A clip makes the browser set the page up anew, so one that would change nothing is left out.
            let is_as_drawn = matches!(options.area, ScreenshotArea::Viewport)
                && (zoom, ratio) == (1.0, 1.0)
                && self.viewport().is_some()
                && !self.group().options().has_windows;
            let is_quick = width * height <= QUICK_PNG_PIXELS;
            let data = capture((!is_as_drawn).then_some(clip), scale, format, is_quick).await?;
            encoding(move || Ok((BASE64_STANDARD.decode(&data)?, Some(data)))).await?
        };
        let Some(limits) = options.reduce_to else { return Ok(Screenshot { bytes, inline: None }) };
        let side = width.max(height);
        let mut factor = (f64::from(limits.side) / side).min(1.0);
        let mut format = format;
        let mut data = match base64.filter(|_| factor == 1.0) {
            Some(base64) => base64,
            None => capture(Some(clip), scale * factor, format, false).await?,
        };
        while data.len() > limits.bytes {
            // Only photos and noise take this many bytes, and JPEG packs those best.
            if format == ImageFormat::Jpeg || alpha == Alpha::Kept {
                factor *= SHRINK_STEP;
            } else {
                format = ImageFormat::Jpeg;
            }
            data = capture(Some(clip), scale * factor, format, false).await?;
        }
        let reduced_side = (factor < 1.0).then(|| (side * factor).round() as u32);
        Ok(Screenshot { bytes, inline: Some(InlineImage { data, format, reduced_side }) })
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
            let handle = self.session().send("Page.printToPDF", params).await?["stream"].take();
            read_stream(self.session(), &handle, "The PDF", MAX_PDF_BYTES).await
        })
        .await
    }
}

/// Decodes or encodes an image on the blocking pool.
async fn encoding<T: Send + 'static>(work: impl FnOnce() -> stitch::Result<T> + Send + 'static) -> Result<T> {
    let outcome = tokio::task::spawn_blocking(work).await.unwrap_or_else(|panic| Err(panic.into()));
    outcome.map_err(|error| Error::Refused(format!("The screenshot could not be encoded: {error}")))
}

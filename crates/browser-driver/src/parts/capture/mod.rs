//! Screenshots and PDFs.

mod stitch;

use std::{sync::Arc, time::Duration};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde_json::{Value, json};

use self::stitch::{Alpha, JPEG_QUALITY};
use crate::{
    Emulation, Error, Result, Tab, Target,
    cdp::{self, Fields},
    error::within,
    scripts::Bundle,
    stream::read_stream,
    tab::Clip,
};

const MAX_PIXELS: f64 = 250e6;
/// A browser serves no other tab while it encodes an image, so larger images are taken in strips and encoded here.
const MAX_PIXELS_AT_ONCE: f64 = 8e6;
const STRIP_PIXELS: f64 = 4e6;
/// A strip's height in CSS pixels is a multiple of this, which is whole in device pixels at every usual ratio.
const STRIP_UNIT: f64 = 40.0;
const MAX_PDF_BYTES: usize = 256 << 20;
/// Up to this area a PNG uses fast, weak compression, and still stays under the 5 MB that models accept.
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
    /// The format's name in file extensions and MIME types.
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
    /// The part of the page to capture.
    pub area: ScreenshotArea<'a>,
    /// The image format.
    pub format: ImageFormat,
    /// True for one image pixel per device pixel, and false for one per CSS pixel.
    pub device_pixels: bool,
    /// Asks for an inline copy as well, which is reduced to fit these limits.
    pub reduce_to: Option<InlineLimits>,
}

/// How large the inline copy of a screenshot may be.
#[derive(Clone, Copy, Debug)]
pub struct InlineLimits {
    /// The maximum length of the longer side, in pixels.
    pub side: u32,
    /// The maximum length of the base64 text.
    pub bytes: usize,
}

/// The copy of a screenshot that goes into an answer.
#[derive(Clone, Debug)]
pub struct InlineImage {
    /// The image, in base64.
    pub data: String,
    /// JPEG if the format that was asked for took too many bytes.
    pub format: ImageFormat,
    /// The length of the longer side in pixels, if the copy was scaled down.
    pub reduced_side: Option<u32>,
}

/// An encoded image.
#[derive(Clone, Debug)]
pub struct Screenshot {
    /// The image at full size.
    pub bytes: Vec<u8>,
    /// The inline copy, if one was asked for.
    pub inline: Option<InlineImage>,
}

impl Clip {
    /// Splits the rectangle into horizontal strips, from the top. `density` is image pixels per CSS pixel.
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
struct ClearBackdrop<'a>(&'a Tab);

impl<'a> ClearBackdrop<'a> {
    fn show(tab: &'a Tab) -> Self {
        tab.session().post(cdp::SetDefaultBackgroundColor { color: Some(cdp::Rgba { r: 0, g: 0, b: 0, a: 0.0 }) });
        Self(tab)
    }
}

impl Drop for ClearBackdrop<'_> {
    fn drop(&mut self) {
        self.0.session().post(cdp::SetDefaultBackgroundColor { color: None });
    }
}

/// Takes screenshots and PDFs of a tab.
pub struct PageCapture {
    pub(crate) tab: Arc<Tab>,
    pub(crate) emulation: Arc<Emulation>,
}

impl PageCapture {
    /// Takes a screenshot.
    pub async fn screenshot(&self, options: ScreenshotOptions<'_>, limit: Duration) -> Result<Screenshot> {
        self.take_screenshot(options, Alpha::Dropped, limit).await
    }

    /// The width and height of the whole page, in CSS pixels.
    pub async fn full_size(&self, limit: Duration) -> Result<(f64, f64)> {
        let page = self.measure(limit).await?;
        Ok((page.number("fullWidth"), page.number("fullHeight")))
    }

    async fn measure(&self, limit: Duration) -> Result<Value> {
        within(limit, "waiting for fonts to load", self.tab.call(Bundle::Support, self.tab.id(), "measure", json!({})))
            .await
    }

    /// Takes a screenshot with a transparent default background. JPEG has no transparency, so it keeps the white.
    pub async fn transparent_screenshot(&self, options: ScreenshotOptions<'_>, limit: Duration) -> Result<Screenshot> {
        if options.format == ImageFormat::Jpeg {
            return self.screenshot(options, limit).await;
        }
        let _backdrop = ClearBackdrop::show(&self.tab);
        self.take_screenshot(options, Alpha::Kept, limit).await
    }

    async fn take_screenshot(
        &self,
        options: ScreenshotOptions<'_>,
        alpha: Alpha,
        limit: Duration,
    ) -> Result<Screenshot> {
        let element = match options.area {
            ScreenshotArea::Element(target) => Some(self.tab.reveal(target, limit).await?),
            _ => None,
        };
        let page = self.measure(limit).await?;
        self.tab.note_title(&page);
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
        // Edges that were drawn piece by piece differ by a shade. Drawing beyond the viewport draws all anew, so two
        // pictures of a whole page can be compared.
        let beyond = matches!(options.area, ScreenshotArea::FullPage)
            || clip.width > viewport.width
            || clip.height > viewport.height;
        // Drawing takes time in step with the area, which a fixed deadline would not allow for.
        let limit = limit + Duration::from_secs_f64(width * height / 2e6);
        let capture = async |clip: Option<Clip>, scale: f64, format: ImageFormat, is_quick: bool| {
            let taken = self.tab.session().send(cdp::CaptureScreenshot {
                format: format.name().into(),
                quality: match format {
                    ImageFormat::Png => None,
                    ImageFormat::Jpeg => Some(JPEG_QUALITY),
                    ImageFormat::Webp => Some(100),
                },
                clip: clip.map(|Clip { x, y, width, height }| cdp::Viewport { x, y, width, height, scale }),
                capture_beyond_viewport: beyond,
                optimize_for_speed: is_quick && matches!(format, ImageFormat::Png),
            });
            let data = within(limit, "taking page screenshot", taken).await?.data;
            let failure = || format!("The browser could not encode {width}x{height} as {}.", format.name());
            if data.is_empty() { Err(Error::Refused(failure())) } else { Ok(data) }
        };
        let (bytes, base64) = if width * height > MAX_PIXELS_AT_ONCE {
            let mut strips = Vec::new();
            for strip in clip.strips(scale * ratio) {
                let data = capture(Some(strip), scale, ImageFormat::Png, true).await?;
                strips.push(encoding(move || Ok(BASE64_STANDARD.decode(data)?)).await?);
            }
            (encoding(move || stitch::stitch(&strips, format, alpha)).await?, None)
        } else {
            // A clip makes the browser lay the page out again, so a clip that would change nothing is left out.
            let is_as_drawn = matches!(options.area, ScreenshotArea::Viewport)
                && (zoom, ratio) == (1.0, 1.0)
                && self.emulation.viewport().is_some()
                && !self.tab.context().options().has_windows;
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

    /// Prints the page on Letter paper without margins.
    pub async fn pdf(&self, limit: Duration) -> Result<Vec<u8>> {
        within(limit, "printing the page", async {
            let print = cdp::PrintToPdf { transfer_mode: cdp::TransferMode::ReturnAsStream, ..Default::default() };
            let handle = self.tab.session().send(print).await?.stream;
            read_stream(self.tab.session(), &handle, "The PDF", MAX_PDF_BYTES).await
        })
        .await
    }
}

/// Decodes or encodes an image on the blocking pool.
async fn encoding<T: Send + 'static>(work: impl FnOnce() -> stitch::Result<T> + Send + 'static) -> Result<T> {
    let outcome = tokio::task::spawn_blocking(work).await.unwrap_or_else(|panic| Err(panic.into()));
    outcome.map_err(|error| Error::Refused(format!("The screenshot could not be encoded: {error}")))
}

//! Screenshots and PDFs.

use std::path::Path;

use browser_driver::{ImageFormat, InlineImage, InlineLimits, ScreenshotArea, ScreenshotOptions};
use forge_primitives::catalogue::{Screenshot, ToFile};
use serde_json::json;

use super::Context;
use crate::{
    Error,
    answer::{MAX_IMAGE_BYTES, code::literal},
    config::ImageResponses,
    error::Result,
};

/// Models refuse an image that is longer than this on a side, or shrink it until it is illegible.
pub(super) const MAX_INLINE_SIDE: u32 = 2000;
pub(super) const INLINE_LIMITS: InlineLimits = InlineLimits { side: MAX_INLINE_SIDE, bytes: MAX_IMAGE_BYTES };

fn format_of(name: &str) -> Option<ImageFormat> {
    match Path::new(name).extension()?.to_ascii_lowercase().to_str()? {
        "jpg" | "jpeg" => Some(ImageFormat::Jpeg),
        "webp" => Some(ImageFormat::Webp),
        _ => None,
    }
}

pub(super) async fn screenshot(cx: &mut Context<'_>, arguments: Screenshot<ImageFormat>) -> Result<()> {
    let Screenshot { target, element, r#type, filename, full_page, scale, omit_background } = arguments;
    let page = cx.page().await?;
    if full_page == Some(true) && target.as_ref().is_some_and(|target| !target.is_empty()) {
        return Err(Error::refused("fullPage cannot be used with element screenshots."));
    }
    let target = cx.optional_target(&page, target).await?;
    let filename = filename.filter(|name| !name.is_empty());
    let format = r#type.or(filename.as_deref().and_then(format_of)).unwrap_or_default();
    let (area, label) = match &target {
        Some(target) => {
            (ScreenshotArea::Element(target), element.as_deref().filter(|label| !label.is_empty()).unwrap_or("element"))
        }
        None if full_page == Some(true) => (ScreenshotArea::FullPage, "full page"),
        None => (ScreenshotArea::Viewport, "viewport"),
    };
    let inline = filename.is_none() && cx.caller.config().image_responses != ImageResponses::Omit;
    let options = ScreenshotOptions {
        area,
        format,
        device_pixels: scale == "device",
        reduce_to: inline.then_some(INLINE_LIMITS),
    };
    let limit = cx.timeouts().action();
    let taking = async {
        match omit_background {
            Some(true) => page.capture.transparent_screenshot(options, limit).await,
            _ => page.capture.screenshot(options, limit).await,
        }
    };
    let Some(shot) = page.dialogs.unless_modal(taking).await.transpose()? else {
        return Err(Error::Reported("Error: No screenshot was taken, because of the modal state.".into()));
    };

    let template = (if target.is_some() { "element" } else { "page" }, format.name());
    let (path, link) = cx.save(&format!("Screenshot of {label}"), filename.as_deref(), template, shot.bytes).await?;
    let shown = cx.caller.files.show(&path);
    let mut settings = json!({ "path": shown, "scale": scale, "type": format.name() });
    if format == ImageFormat::Jpeg {
        settings["quality"] = 90.into();
    }
    if let Some(full_page) = full_page {
        settings["fullPage"] = full_page.into();
    }
    if let Some(omit_background) = omit_background {
        settings["omitBackground"] = omit_background.into();
    }
    cx.result(link);
    cx.code(format!("// Screenshot {label} and save it as {shown}").replace(['\n', '\r'], " "));
    let subject = target.as_ref().map(|target| format!(".{}", target.locator)).unwrap_or_default();
    cx.code(format!("await page{subject}.screenshot({});", literal(&settings, false)));
    if let Some(inline) = shot.inline {
        attach(cx, inline, format, &shown);
    }
    cx.reply.just_read = Some(page);
    Ok(())
}

/// Adds the inline copy of the screenshot that was saved as `file`, with a note if the two differ.
pub(super) fn attach(cx: &mut Context<'_>, inline: InlineImage, saved_as: ImageFormat, file: &str) {
    if let Some(side) = inline.reduced_side {
        cx.session.note(format!("The inline image is reduced to {side} px a side. {file} has the full size."));
    }
    if inline.format != saved_as {
        let (megabytes, format) = (MAX_IMAGE_BYTES / 1_000_000, saved_as.name());
        cx.session.note(format!("The inline image is a JPEG, to stay under {megabytes} MB. {file} is the {format}."));
    }
    cx.reply.images.push((format!("image/{}", inline.format.name()), inline.data));
}

pub(super) async fn pdf(cx: &mut Context<'_>, ToFile { filename }: ToFile) -> Result<()> {
    let bytes = cx.page().await?.capture.pdf(cx.timeouts().navigation()).await?;
    let (path, link) = cx.save("Page as pdf", filename.as_deref(), ("page", "pdf"), bytes).await?;
    cx.result(link);
    cx.code(format!("await page.pdf({});", literal(&json!({ "path": cx.caller.files.show(&path) }), false)));
    Ok(())
}

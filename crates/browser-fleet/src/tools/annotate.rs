//! `browser_annotate`: a person marks up the page in the dashboard, and the agent gets their marks and a picture.

use browser_driver::{ImageFormat, Mark, Page, ScreenshotArea, ScreenshotOptions, SnapshotOptions};
use forge_primitives::HandOffEnding;

use super::{Context, Nothing};
use crate::{
    Error,
    caller::Syntax,
    error::Result,
    handoff::{Request, Verdict},
};

const REASON: &str = "Mark up this page";

pub(super) async fn annotate(cx: &mut Context<'_>, _: Nothing) -> Result<()> {
    let page = cx.page().await?;
    let request = Request { session_id: &cx.session.id, page: &page, reason: REASON.into(), annotate: true };
    let Verdict { ending, marks } = cx.hand_offs.ask(request, cx.caller).await?;
    match ending {
        HandOffEnding::Feedback(words) => cx.result(words),
        HandOffEnding::Done if !marks.is_empty() => {}
        HandOffEnding::Abandoned => return Err(Error::refused("The tab closed before the person annotated it.")),
        _ => {
            cx.result("No annotations were submitted.");
            return Ok(());
        }
    }
    // The person's words are in the answer whatever becomes of the page.
    let captured = page.unless_modal(capture(cx, &page, &marks)).await;
    let captured = captured.unwrap_or_else(|| Err(Error::refused("A dialog is open.")));
    let size = captured.as_ref().ok().and_then(|(image, _)| png_size(image));
    let size = size.map(|(width, height)| format!(" ({width}x{height})")).unwrap_or_default();
    let title = Some(page.title().await).filter(|title| !title.is_empty()).unwrap_or_else(|| "tab".into());
    cx.result(format!("{} / {title} @ {}{size}", cx.session.record().name, page.url()));
    for Mark { x, y, width, height, text } in &marks {
        cx.result(format!("  {{ x: {x}, y: {y}, width: {width}, height: {height} }}: {text}"));
    }
    if let Err(error) = async { save(cx, captured?).await }.await {
        cx.session.note(format!("The annotated page was not saved. {error}"));
    }
    Ok(())
}

/// A PNG of the viewport with the marks on it, and the snapshot.
async fn capture(cx: &Context<'_>, page: &Page, marks: &[Mark]) -> Result<(Vec<u8>, String)> {
    let (area, format) = (ScreenshotArea::Viewport, ImageFormat::Png);
    page.show_marks(marks).await?;
    let options = ScreenshotOptions { area, format, device_pixels: false, reduce_to: None };
    let shot = page.screenshot(options, cx.timeouts().action()).await;
    page.show_marks(&[]).await?;
    Ok((shot?.bytes, page.snapshot(&SnapshotOptions::default()).await?))
}

async fn save(cx: &mut Context<'_>, (image, snapshot): (Vec<u8>, String)) -> Result<()> {
    let snapshot = cx.caller.redact_long(snapshot, Syntax::Snapshot).await?;
    for (title, extension, bytes) in
        [("Annotation image", "png", image), ("Annotation snapshot", "yaml", snapshot.into())]
    {
        let (_, link) = cx.save(title, None, ("annotations", extension), bytes).await?;
        cx.result(link);
    }
    Ok(())
}

fn png_size(image: &[u8]) -> Option<(u32, u32)> {
    let side = |at: usize| Some(u32::from_be_bytes(*image.get(at..)?.first_chunk()?));
    side(16).zip(side(20))
}

//! `browser_annotate`: a person marks up the page in the dashboard, and the agent gets their marks and a picture.

use browser_driver::{ImageFormat, Mark, Page, ScreenshotArea, ScreenshotOptions, SnapshotOptions};
use forge_primitives::Arguments;
use serde_json::{Value, json};

use super::Context;
use crate::{
    Error,
    caller::Syntax,
    error::Result,
    handoff::{Choice, Verdict},
};

#[derive(serde::Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Annotation {
    words: Option<String>,
    marks: Vec<Mark>,
    is_declined: bool,
}

/// The person's answer, as the arguments of [`report`].
pub(crate) fn annotation_of(Verdict { choice, words, marks }: Verdict) -> Arguments {
    let with_text = |mark: &Mark| {
        let mut fields = json!(mark);
        fields["text"] = mark.text.as_str().into();
        fields
    };
    let marks: Value = marks.iter().map(with_text).collect();
    let fields = [("words", words.into()), ("marks", marks), ("isDeclined", (choice == Choice::NotNow).into())];
    fields.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
}

pub(super) async fn report(cx: &mut Context<'_>, Annotation { words, marks, is_declined }: Annotation) -> Result<()> {
    let is_empty = is_declined || words.is_none() && marks.is_empty();
    if is_empty {
        cx.result("No annotations were submitted.");
    }
    cx.reply.results.extend(words.map(Into::into));
    let Some(page) = cx.live.current_tab().map(|tab| tab.page).filter(|_| !is_empty) else { return Ok(()) };
    // The person's words are in the answer whatever becomes of the page.
    let captured = page.dialogs.unless_modal(capture(cx, &page, &marks)).await;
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
    let area = ScreenshotArea::Viewport;
    let format = ImageFormat::Png;
    page.overlay.show_marks(marks).await?;
    let options = ScreenshotOptions { area, format, device_pixels: false, reduce_to: None };
    let shot = page.capture.screenshot(options, cx.timeouts().action()).await;
    page.overlay.show_marks(&[]).await?;
    Ok((shot?.bytes, page.reader.snapshot(&SnapshotOptions::default()).await?))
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

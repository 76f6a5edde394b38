//! `browser_marked_screenshot`.

use browser_driver::ImageFormat;

use super::{Group, counted};
use crate::{
    error::Result,
    tools::{
        Context, Nothing,
        capture::{INLINE_LIMITS, attach},
    },
};

pub(in crate::tools) async fn screenshot(cx: &mut Context<'_>, _: Nothing) -> Result<()> {
    let page = cx.page().await?;
    let taking = page.debug.marked_screenshot(Some(INLINE_LIMITS), cx.timeouts().action());
    let (shot, controls) = cx.examine(&page, taking).await?;
    let wording = cx.wording(&page);
    let items = controls.iter().map(|control| wording.element(control)).collect();
    let legend = Group { head: format!("{} marked", counted(controls.len(), "control")), items };
    let (path, link) = cx.save("Marked screenshot", None, ("page", "png"), shot.bytes).await?;
    cx.result(link);
    if let Some(inline) = shot.inline {
        let file = cx.caller.files.show(&path);
        attach(cx, inline, ImageFormat::Png, &file);
    }
    cx.report("controls", &[legend]).await
}

//! `browser_marked_screenshot`.

use super::{Group, counted};
use crate::{
    error::Result,
    tools::{Context, Nothing, capture::MAX_INLINE_SIDE},
};

pub(in crate::tools) async fn screenshot(cx: &mut Context<'_>, _: Nothing) -> Result<()> {
    let page = cx.page().await?;
    let taking = page.marked_screenshot(Some(MAX_INLINE_SIDE), cx.timeouts().action());
    let (shot, controls) = cx.examine(&page, taking).await?;
    let wording = cx.wording(&page);
    let items = controls.iter().map(|control| wording.element(control)).collect();
    let legend = Group { head: format!("{} marked", counted(controls.len(), "control")), items };
    let (_, link) = cx.save("Marked screenshot", None, ("page", "png"), shot.bytes).await?;
    cx.result(link);
    cx.reply.images.extend(shot.inline.map(|data| ("image/png".to_owned(), data)));
    cx.report("controls", &[legend]).await
}

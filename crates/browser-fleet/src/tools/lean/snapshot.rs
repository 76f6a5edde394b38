//! `browser_snapshot` as a view: of the page, of an element, or of a fold.

use super::with_viewer;
use crate::{
    answer::Line,
    error::Result,
    tools::{Context, reply::Snapshot},
    view::{FoldId, Opened},
};

pub(in crate::tools) async fn view(cx: &mut Context<'_>, target: Option<String>, depth: Option<usize>) -> Result<()> {
    let tab = cx.answering_tab().await?;
    let Some(target) = target.filter(|text| !text.is_empty()) else {
        cx.reply.snapshot = Snapshot::View(depth);
        return Ok(());
    };
    cx.look_or_fail(&tab).await?;
    let Ok(fold) = target.parse::<FoldId>() else {
        let look = cx.look_at_element(&tab, &cx.target(&tab.page, &target).await?).await?;
        let block = with_viewer(&tab, move |viewer| viewer.view_of_element(&look, depth)).await?;
        cx.reply.snapshot = Snapshot::Blocks(vec![block]);
        return Ok(());
    };
    match with_viewer(&tab, move |viewer| viewer.open(fold)).await? {
        Opened::View(block, remark) => {
            cx.reply.results.extend(remark.map(Line::own));
            cx.reply.snapshot = Snapshot::Blocks(vec![block]);
            Ok(())
        }
        Opened::Passage(passage, remark) => {
            cx.reply.results.extend(remark.map(Line::own));
            // The fence and the fold take room too.
            super::read::give_page(cx, &tab, passage, cx.caller.config().view_chars() - 100).await
        }
    }
}

//! `browser_scroll`.

use browser_driver::{ScrollEnd, Scrolled};
use forge_primitives::catalogue::{PageEnd, Scroll};

use super::within;
use crate::{
    Error,
    answer::Line,
    error::Result,
    tools::{Context, reply::Snapshot},
};

pub(in crate::tools) async fn scroll(cx: &mut Context<'_>, Scroll { target, pages, to }: Scroll) -> Result<()> {
    let pages = within("pages", pages, -1000.0..=1000.0)?;
    if pages.is_some() && to.is_some() {
        return Err(Error::refused("Give pages or to, not both."));
    }
    let to = to.map(|end| match end {
        PageEnd::Top => ScrollEnd::Top,
        PageEnd::Bottom => ScrollEnd::Bottom,
    });
    let page = cx.page().await?;
    let target = cx.optional_target(&page, target).await?;
    if let Some(scrolled) = cx.act(&page, page.reader.scroll(target.as_ref(), pages, to)).await? {
        cx.result(Line::own(scrolled.map_or("Turned the wheel.".into(), position)));
    }
    if cx.is_step() {
        // The batch ends with a view of where it has scrolled to.
        cx.tab().await?.log.lock().viewed = None;
    } else {
        cx.reply.snapshot = Snapshot::View(None);
    }
    Ok(())
}

fn position(Scrolled { before, after, end }: Scrolled) -> String {
    let place = match after {
        _ if end < 1.0 => return "There is nothing to scroll.".into(),
        ..1.0 => "the top".to_owned(),
        _ if after > end - 1.0 => "the bottom".to_owned(),
        _ => format!("{:.0}%", (100.0 * after / end).clamp(1.0, 99.0)),
    };
    if (after - before).abs() < 1.0 { format!("Already at {place}.") } else { format!("Scrolled to {place}.") }
}

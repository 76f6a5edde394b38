//! `browser_find` over a view's lines, and over the rows that a virtual list has not drawn.

use std::sync::Arc;

use browser_driver::SettleMode;
use parking_lot::Mutex;
use tokio::time::Instant;

use super::{
    read::{COLLECTING_LIMIT, virtual_lists},
    with_viewer,
};
use crate::{answer::Line, engine::native::Tab, error::Result, tools::Context, view::Query};

/// How far a search has gone through the undrawn rows.
enum Search {
    NoLists,
    Found,
    Exhausted,
    OutOfTime,
}

/// The report of the lines that match. `words` is the query as the answer repeats it.
pub(in crate::tools) async fn report(
    cx: &mut Context<'_>,
    query: Query,
    words: String,
    most: Option<usize>,
    is_for_file: bool,
) -> Result<Line> {
    let tab = cx.answering_tab().await?;
    let query = Arc::new(Mutex::new(query));
    let find = async |cx: &Context<'_>| {
        cx.look_or_fail(&tab).await?;
        let query = query.clone();
        with_viewer(&tab, move |viewer| viewer.find(&query.lock(), most.unwrap_or(usize::MAX), !is_for_file)).await
    };
    let mut found = find(cx).await?;
    let search = if found.0 > 0 { Search::NoLists } else { search_lists(cx, &tab, &query).await? };
    if matches!(search, Search::Found) {
        found = find(cx).await?;
    }
    let (count, block) = found;
    let report = with_viewer(&tab, move |viewer| {
        let heading = crate::tools::find::heading(&words, count, most);
        let undrawn = match search {
            Search::Found => "\nThe list was scrolled to its first match. Rows after these were not searched.",
            Search::Exhausted => "\nThe rows that scrolling draws were searched too.",
            Search::OutOfTime => {
                "\nThe list is too long to search in one call. Use the page's own search, or browser_read."
            }
            Search::NoLists if viewer.has_undrawn_rows()? => {
                "\nA list has rows that are not drawn. browser_read collects them."
            }
            Search::NoLists => "",
        };
        Ok(if count == 0 { heading + undrawn } else { format!("{heading}\n```yaml\n{}\n```{undrawn}", block.text) })
    });
    Ok(Line::own(report.await?))
}

async fn has_match(cx: &Context<'_>, tab: &Tab, query: &Arc<Mutex<Query>>) -> Result<bool> {
    cx.look_or_fail(tab).await?;
    let query = query.clone();
    with_viewer(tab, move |viewer| viewer.has_match(&query.lock())).await
}

/// Scrolls through each virtual list until a row matches. A list with no match is scrolled back.
async fn search_lists(cx: &mut Context<'_>, tab: &Tab, query: &Arc<Mutex<Query>>) -> Result<Search> {
    let page = &tab.page;
    let frames = with_viewer(tab, |viewer| Ok(viewer.all_frames())).await?;
    let lists = cx.in_time(page, virtual_lists(page, frames)).await?.ok_or_else(|| cx.blocked())?;
    let deadline = Instant::now() + COLLECTING_LIMIT;
    for list in &lists {
        let mut is_last = false;
        while !is_last && Instant::now() < deadline {
            cx.act_with(page, Some(SettleMode::Undrawn(cx.timeouts().settle())), page.reader.advance_rows(list))
                .await?;
            if has_match(cx, tab, query).await? {
                return Ok(Search::Found);
            }
            is_last = cx.in_time(page, page.reader.take_rows(list)).await?.ok_or_else(|| cx.blocked())?.is_last;
        }
        cx.in_time(page, page.reader.leave_rows(list)).await?;
        if !is_last {
            return Ok(Search::OutOfTime);
        }
    }
    Ok(if lists.is_empty() { Search::NoLists } else { Search::Exhausted })
}

//! `browser_find` over a view's lines.

use super::with_viewer;
use crate::{answer::Line, error::Result, tools::Context, view::Query};

/// The report of the lines that match. `words` is the query as the answer repeats it.
pub(in crate::tools) async fn report(
    cx: &Context<'_>,
    query: Query,
    words: String,
    most: Option<usize>,
    is_for_file: bool,
) -> Result<Line> {
    let tab = cx.answering_tab().await?;
    cx.look_or_fail(&tab).await?;
    let report = with_viewer(&tab, move |viewer| {
        let (count, block) = viewer.find(&query, most.unwrap_or(usize::MAX), !is_for_file)?;
        let heading = crate::tools::find::heading(&words, count, most);
        let undrawn = if viewer.has_undrawn_rows()? {
            "\nA list has rows that are not drawn. browser_read collects them."
        } else {
            ""
        };
        Ok(if count == 0 { heading + undrawn } else { format!("{heading}\n```yaml\n{}\n```{undrawn}", block.text) })
    });
    Ok(Line::own(report.await?))
}

//! `browser_read`: a page, an element, a fold, a section or a file as Markdown.

use std::time::Duration;

use browser_driver::{FrameLook, LookPurpose, Page, SettleMode, VirtualList};
use forge_primitives::catalogue::Read;
use serde_json::json;
use tokio::time::Instant;

use super::{documents, with_viewer, within};
use crate::{
    Error,
    answer::Line,
    engine::native::Tab,
    error::Result,
    fs::off_thread,
    tools::Context,
    view::{DocumentPart, FoldId, Opened, Passage, Stop},
};

const USUAL_CHARS: f64 = 20_000.0;
const CHARS: std::ops::RangeInclusive<f64> = 200.0..=1_000_000.0;
/// The longest that one call collects rows. The answer's fold continues from there.
pub(super) const COLLECTING_LIMIT: Duration = Duration::from_secs(40);

const UNSHOWN: &str = "The page shows no text, perhaps because its scripts have not run. This is hidden in its markup:";

pub(in crate::tools) async fn read(
    cx: &mut Context<'_>,
    Read { target, heading, file, max_chars }: Read,
) -> Result<()> {
    let most = within("maxChars", max_chars, CHARS)?.unwrap_or(USUAL_CHARS) as usize;
    let [target, heading, file] = [target, heading, file].map(|given| given.filter(|text| !text.trim().is_empty()));
    if file.is_some() && (target.is_some() || heading.is_some()) {
        return Err(Error::refused("Give file alone, without target or heading."));
    }
    let is_for_content = target.is_none() && heading.is_none() && file.is_none();
    let tab = cx.answering_tab().await?;
    let purpose = if is_for_content { LookPurpose::Content } else { LookPurpose::Lines };
    let look = cx.look(&tab, purpose).await?.ok_or_else(|| cx.blocked())?;
    if let Some(name) = file {
        return give_page(cx, &tab, documents::of_file(cx, name).await?, most).await;
    }
    let fold = target.as_deref().and_then(|text| text.parse::<FoldId>().ok());
    let opened =
        with_viewer(&tab, move |viewer| fold.filter(|id| viewer.is_passage(*id)).map(|id| viewer.open(id)).transpose());
    let shown_pdf = look.pdf.filter(|(frame, _)| fold.is_none() && frame == tab.page.id());
    let (passage, left_out) = match (opened.await?, shown_pdf) {
        (Some(Opened::Passage(passage, remark)), _) => {
            cx.reply.results.extend(remark.map(Line::own));
            (passage, None)
        }
        (_, Some((frame, state))) => (documents::of_frame(cx, &tab.page, (&frame, state)).await?, None),
        _ if !look.unshown.is_empty() => {
            cx.result(Line::own(UNSHOWN));
            let parts = look.unshown.into_iter().map(DocumentPart::Text).collect();
            (cx.caller.off_thread(|caller| Ok(Passage::of_document(parts, |text| caller.redact(text)))).await?, None)
        }
        _ => begin(cx, &tab, fold, target.filter(|_| fold.is_none()), heading).await?,
    };
    cx.reply.results.extend(super::trouble::still_busy(&tab.page, look.busy, cx.caller));
    give_page(cx, &tab, passage, most).await?;
    if let Some(rest) = left_out {
        cx.result(Line::own(with_viewer(&tab, move |viewer| Ok(viewer.fold_left_out(rest))).await?));
    }
    Ok(())
}

/// The text to read, and what that leaves out if it is the main content.
async fn begin(
    cx: &mut Context<'_>,
    tab: &Tab,
    fold: Option<FoldId>,
    target: Option<String>,
    heading: Option<String>,
) -> Result<(Passage, Option<Passage>)> {
    let target = cx.optional_target(&tab.page, target).await?;
    let element = match &target {
        Some(target) => Some(cx.look_at_element(tab, target).await?),
        None => None,
    };
    if let Some(pdf) = element.as_ref().filter(|look| look.children.len() == 1).and_then(FrameLook::find_pdf) {
        return Ok((documents::of_frame(cx, &tab.page, pdf).await?, None));
    }
    let is_whole_element = heading.is_none() && element.as_ref().is_some_and(|look| look.children.is_empty());
    let scoped = with_viewer(tab, move |viewer| {
        let scope = viewer.scope(fold, element.as_ref(), heading.as_deref())?;
        Ok((viewer.frames_in(&scope), scope))
    });
    let (frames, mut scope) = scoped.await?;
    let finding = async {
        if let Some(target) = target.as_ref().filter(|_| is_whole_element) {
            return tab.page.reader.virtual_lists_in(target).await;
        }
        virtual_lists(&tab.page, frames).await
    };
    let lists = cx.in_time(&tab.page, finding).await?.ok_or_else(|| cx.blocked())?;
    cx.reply.results.extend(scope.remark.take().map(Line::own));
    with_viewer(tab, move |viewer| Ok((viewer.passage(&scope, lists)?, Passage::left_out_of(&scope)))).await
}

/// The virtual lists in these frames: under the lines with these keys, or anywhere.
pub(super) async fn virtual_lists(
    page: &Page,
    frames: Vec<(String, Option<Vec<u32>>)>,
) -> browser_driver::Result<Vec<VirtualList>> {
    let mut lists = Vec::new();
    for (frame, keys) in frames {
        lists.extend(page.reader.virtual_lists(&frame, keys.as_deref()).await?);
    }
    Ok(lists)
}

/// Adds the next page of a reading to the reply, and collects the rows that it needs.
pub(super) async fn give_page(cx: &mut Context<'_>, tab: &Tab, passage: Passage, most: usize) -> Result<()> {
    let deadline = Instant::now() + COLLECTING_LIMIT;
    let mut scrolled: Option<VirtualList> = None;
    let (text, fence, rest) = loop {
        let from = passage.clone();
        match off_thread(move || Ok(from.page(most))).await? {
            (_, _, Stop::Rows(list, _)) if Instant::now() < deadline => {
                let is_last = collect_rows(cx, tab, &list, &passage).await?;
                scrolled = (!is_last).then_some(list);
            }
            (text, fence, Stop::Rows(_, rest) | Stop::Full(rest)) => break (text, fence, Some(rest)),
            (text, fence, Stop::End) => break (text, fence, None),
        }
    };
    if let Some(list) = scrolled {
        cx.in_time(&tab.page, tab.page.reader.leave_rows(&list)).await?;
    }
    let is_empty = text.is_empty() && rest.is_none();
    cx.reply.value =
        Some(json!(if rest.is_some() { format!("{text}\n[cut at maxChars]") } else { text.clone() }).to_string())
            .filter(|_| cx.is_step());
    cx.result(Line::own(if is_empty {
        "There is no text in it.".into()
    } else {
        format!("{fence}markdown\n{text}\n{fence}")
    }));
    if let Some(rest) = rest {
        cx.result(Line::own(with_viewer(tab, move |viewer| Ok(viewer.fold_passage(rest))).await?));
    }
    Ok(())
}

/// Adds one screen of rows. After the last, the list is scrolled back.
async fn collect_rows(cx: &mut Context<'_>, tab: &Tab, list: &VirtualList, passage: &Passage) -> Result<bool> {
    let page = &tab.page;
    // The page may have to fetch the rows.
    cx.act_with(page, Some(SettleMode::Undrawn(cx.timeouts().settle())), page.reader.advance_rows(list)).await?;
    let rows = cx.in_time(page, page.reader.take_rows(list)).await?.ok_or_else(|| cx.blocked())?;
    let is_last = rows.is_last;
    let passage = passage.clone();
    off_thread(move || passage.add_rows(&rows.patch, is_last)).await?;
    if is_last {
        cx.in_time(page, page.reader.leave_rows(list)).await?;
    }
    Ok(is_last)
}

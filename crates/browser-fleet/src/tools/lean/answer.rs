//! Puts a lean answer together: the result, what has changed, and what went wrong.

use std::time::Duration;

use browser_driver::LookPurpose;

use super::{trouble, with_viewer, writes};
use crate::{
    Error,
    answer::{Answer, Line, Section, Title, tab_rows},
    caller::Syntax,
    config::SnapshotMode,
    engine::native::Tab,
    error::Result,
    tools::{
        Context, Origin, Renderer,
        reply::{Snapshot, headers, modal_line, page_id_rows},
        webmcp,
    },
    view::{Block, Detail},
};

/// After a failed action, a page that takes longer than this to answer is not shown.
const RESPONSE_LIMIT: Duration = Duration::from_millis(500);
const MOST_PASSED: usize = 3;
/// A larger view could reach the rows that a quick look leaves unread.
const LARGEST_QUICK_VIEW: usize = 6000;

/// What an answer shows of the page.
#[derive(Default)]
struct Shown {
    /// The view or the changes, or `None` if the page was not read.
    blocks: Option<Vec<Block>>,
    busy: Option<Vec<String>>,
    passed: Vec<String>,
    has_new_view: bool,
    /// True if a step of a batch has changed nothing that a person could see.
    was_idle: bool,
}

impl Context<'_> {
    /// True if an action has failed in a way that may have opened or moved something, which the answer can show.
    pub(in crate::tools) async fn shows_page_after(&self, error: &Error) -> bool {
        use browser_driver::Error::{Mistyped, Refused, Timeout};
        let has_acted = matches!(self.reply.snapshot, Snapshot::AfterAction) && self.tool.may_send();
        let is_shown = has_acted && self.renderer == Renderer::View && self.origin == Origin::Agent;
        let tab = self
            .live
            .current_tab()
            .filter(|_| is_shown && matches!(error, Error::Browser(Mistyped(_) | Refused(_) | Timeout { .. })));
        let Some(Tab { page, .. }) = tab else { return false };
        matches!(page.dialogs.unless_modal(page.check_responsive(RESPONSE_LIMIT, RESPONSE_LIMIT)).await, Some(Ok(())))
    }

    pub(in crate::tools) async fn lean_answer(mut self) -> Result<Answer> {
        let tab = self.live.current_tab();
        let wanted = std::mem::take(&mut self.reply.snapshot);
        let shown = match &tab {
            Some(tab) => match webmcp::with_page_tools(&self, &tab.page, self.show(tab, wanted)).await {
                // The action closed its own tab, which the list of tabs shows.
                Err(Error::Browser(browser_driver::Error::PageClosed)) => Shown::default(),
                shown => shown?,
            },
            None => Shown::default(),
        };
        let mut answer = Answer { is_error: self.reply.error.is_some(), ..Answer::default() };
        let matches = std::mem::take(self.matches.get_mut());
        answer.remarks.extend((!matches.is_empty()).then(|| format!("on {}", matches.join(" and "))));
        answer.remarks.extend(shown.was_idle.then(|| "changed nothing".to_owned()));
        answer.add(Title::Error, self.reply.error.take());
        answer.add(Title::Result, std::mem::take(&mut self.reply.results));

        let (tabs, current) = self.live.tabs();
        if let Some(tab) = tabs.get(current).filter(|_| !self.is_step()) {
            let just_read = shown.busy.as_ref().map(|_| &tab.page);
            let headers = headers(&tabs, current, just_read, self.caller).await;
            if tabs.len() > 1 && headers.iter().any(|(_, changed)| *changed) {
                answer.add(Title::OpenTabs, tab_rows(&headers));
            }
            if headers[current].1 || shown.has_new_view {
                answer.add(Title::Page, headers[current].0.lines());
            }
            answer.add(Title::ModalState, tab.page.dialogs.modals().iter().map(modal_line));
        }
        if let Some((blocks, tab)) = shown.blocks.zip(tab.as_ref()) {
            let tools = if shown.has_new_view { webmcp::listing(&tab.page) } else { String::new() };
            // A message that came and went is a change, and a failure speaks for itself.
            if !blocks.is_empty() || shown.passed.is_empty() && !answer.is_error {
                answer.sections.extend(sections(blocks, self.caller.redact_long(tools, Syntax::Prose).await?));
            }
        }
        if let Some(tab) = &tab {
            if !self.is_step() {
                answer.add(Title::Events, writes::new_writes(self.session, &tab.page.url(), self.caller));
            }
            let passed = shown.passed.iter().rev().take(MOST_PASSED).rev();
            let passed = passed.map(|text| format!("- Shown meanwhile: {}", trouble::shortened(text, "", self.caller)));
            answer.add(Title::Events, passed.map(Line::own));
            answer.add(Title::Events, self.what_went_wrong(tab).await?);
            answer.add(Title::Events, shown.busy.and_then(|signs| trouble::still_busy(&tab.page, signs, self.caller)));
        }
        answer.add(Title::Events, self.download_events());
        if self.reply.shows_page_ids && !self.is_step() {
            answer.add(Title::PageIds, page_id_rows(&tabs));
        }
        if answer.sections.is_empty() && !self.is_step() && self.reply.images.is_empty() {
            answer.add(Title::Result, [Line::own("Done.")]);
        }
        Ok(self.attach(answer))
    }

    async fn show(&self, tab: &Tab, wanted: Snapshot) -> Result<Shown> {
        let depth = match wanted {
            Snapshot::Blocks(blocks) => return Ok(Shown { blocks: Some(blocks), ..Shown::default() }),
            Snapshot::View(depth) => Some(depth),
            Snapshot::AfterAction if !self.is_step() && self.caller.config().snapshot.mode != SnapshotMode::None => {
                None
            }
            Snapshot::AfterAction if self.origin == Origin::Batch && self.tool.may_send() => {
                let look = self.look(tab, LookPurpose::Step).await?;
                let requests = &self.session.retained.requests;
                let has_effect = self.tool.reads_page || !requests.writes_since(requests.cause()).is_empty();
                return Ok(Shown {
                    was_idle: !has_effect && look.is_some_and(|look| !look.has_changed),
                    ..Shown::default()
                });
            }
            _ => return Ok(Shown::default()),
        };
        let is_small = self.caller.config().view_chars() <= LARGEST_QUICK_VIEW;
        let purpose = if is_small { LookPurpose::QuickAnswer } else { LookPurpose::Answer };
        let Some(look) = self.look(tab, purpose).await? else { return Ok(Shown::default()) };
        let reader = self.reader();
        let address = tab.page.url();
        let last = tab.log.lock().viewed.replace((reader.clone(), address.clone()));
        let last_address = last.filter(|(viewed_by, _)| *viewed_by == reader).map(|(_, address)| address);
        let detail = if self.origin == Origin::AfterReading { Detail::Folded } else { Detail::Viewed };
        let blocks = with_viewer(tab, move |viewer| match (depth, last_address) {
            (None, Some(last)) => viewer.changes(last != address, detail),
            (None, None) => {
                viewer.forget_shown();
                viewer.changes(true, detail)
            }
            (depth, _) => {
                viewer.forget_shown();
                Ok(vec![viewer.view(depth.flatten())?])
            }
        });
        let blocks = blocks.await?;
        let has_new_view = blocks.first().is_some_and(|block| !block.is_diff);
        Ok(Shown { blocks: Some(blocks), busy: Some(look.busy), passed: look.passed, has_new_view, was_idle: false })
    }
}

/// `tools` lists what the page offers through WebMCP.
fn sections(blocks: Vec<Block>, mut tools: String) -> Vec<Section> {
    if blocks.is_empty() {
        return vec![Section::new(Title::Snapshot, vec![Line::own("No changes.")])];
    }
    let section = |(index, Block { is_diff, text })| {
        let title = if index == 0 { Title::Snapshot } else { Title::None };
        Section::fenced(
            title,
            if is_diff { "diff" } else { "yaml" },
            vec![Line::own(std::mem::take(&mut tools) + &text)],
        )
    };
    blocks.into_iter().enumerate().map(section).collect()
}

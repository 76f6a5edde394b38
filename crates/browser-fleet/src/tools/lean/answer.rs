//! Puts a lean answer together: the result, what has changed, and what went wrong.

use super::{trouble, with_viewer, writes};
use crate::{
    Error,
    answer::{Answer, Line, Section, Title, tab_rows},
    caller::Syntax,
    config::SnapshotMode,
    engine::native::Tab,
    error::Result,
    tools::{
        Context,
        reply::{Snapshot, headers, modal_line, page_id_rows},
        webmcp,
    },
    view::Block,
};

/// What an answer shows of the page.
#[derive(Default)]
struct Shown {
    /// The view or the changes, or `None` if the page was not read.
    blocks: Option<Vec<Block>>,
    busy: Option<Vec<String>>,
    has_new_view: bool,
}

impl Context<'_> {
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
            answer.sections.extend(sections(blocks, self.caller.redact_long(tools, Syntax::Prose).await?));
        }
        if let Some(tab) = &tab {
            if !self.is_step() {
                let writes = self.session.retained.requests.take_new_writes();
                answer.add(Title::Events, writes::lines(&writes, &tab.page.url(), self.caller));
            }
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
            _ => return Ok(Shown::default()),
        };
        let Some(look) = self.look(tab, true).await? else { return Ok(Shown::default()) };
        let reader = self.reader();
        let address = tab.page.url();
        let last = tab.log.lock().viewed.replace((reader.clone(), address.clone()));
        let last_address = last.filter(|(viewed_by, _)| *viewed_by == reader).map(|(_, address)| address);
        let blocks = with_viewer(tab, move |viewer| match (depth, last_address) {
            (None, Some(last)) => viewer.changes(last != address),
            (depth, _) => {
                viewer.forget_shown();
                Ok(vec![viewer.view(depth.flatten())?])
            }
        });
        let blocks = blocks.await?;
        let has_new_view = blocks.first().is_some_and(|block| !block.is_diff);
        Ok(Shown { blocks: Some(blocks), busy: Some(look.busy), has_new_view })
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

//! What is known about the main frame's document, apart from its place in the frame tree.

use serde_json::Value;

use super::Tab;
use crate::cdp;

#[derive(Default)]
pub(crate) struct Document {
    /// The title as it was last read.
    pub title: String,
    /// True while a request for the title is unanswered.
    pub title_overdue: bool,
    /// True if the main thread failed to answer the last check.
    pub is_stuck: bool,
    /// True if the document is the response to a request other than GET.
    pub from_post: bool,
    /// The URL that the tab shows an error page for.
    pub failed_url: Option<String>,
    /// True if this document has had input.
    pub had_input: bool,
    /// True if any document of the tab has had input. Going back to that document restores its input.
    pub ever_had_input: bool,
}

impl Document {
    /// Starts over for the new document that a `Page.Frame` describes.
    pub fn replace(&mut self, frame: &cdp::Frame, from_post: bool) {
        self.title.clear();
        self.failed_url = frame.unreachable_url.clone();
        self.had_input = false;
        self.from_post = from_post;
    }
}

impl Tab {
    /// The title as it was last read. Screenshots, snapshots and the wait after an action read it too.
    pub fn last_title(&self) -> String {
        self.document.lock().title.clone()
    }

    /// The title in the browser's tab strip. The page is not asked, so this also works while the page is blocked.
    pub async fn tab_title(&self) -> String {
        let info = self.context().browser().command(cdp::GetTargetInfo { target_id: self.id().into() }).await;
        info.map(|info| info.target_info.title).unwrap_or_default()
    }

    /// Records the title that an answer of the main frame holds.
    pub(crate) fn note_title(&self, answer: &Value) {
        if let Some(title) = answer["title"].as_str() {
            title.clone_into(&mut self.document.lock().title);
        }
    }

    /// Whether loading the page again would send a form again.
    pub fn came_from_post(&self) -> bool {
        self.document.lock().from_post
    }

    /// Records that the document has had input, which a reload would lose.
    pub fn note_input(&self) {
        let mut document = self.document.lock();
        document.had_input = true;
        document.ever_had_input = true;
    }
}

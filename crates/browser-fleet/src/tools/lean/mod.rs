//! The tools that `--lean` adds, and how it has upstream's look at a page and answer.

mod answer;
mod documents;
pub(super) mod find;
pub(super) mod read;
pub(super) mod scroll;
pub(super) mod snapshot;
pub(super) mod targets;
pub(super) mod trouble;
mod writes;

pub(crate) use self::{trouble::error_body_of, writes::new_writes};
pub(super) mod wait;

use browser_driver::{FrameLook, LookOptions, LookPurpose, PdfState, Target};

use super::Context;
use crate::{Error, engine::native::Tab, error::Result, fs::off_thread, view::Viewer};

/// What a look at the page has found, besides its lines.
struct Look {
    has_changed: bool,
    /// The signs in its documents that it is still at work.
    busy: Vec<String>,
    /// The alerts and toasts that have come and gone since the last answer.
    passed: Vec<String>,
    /// The first frame that shows a PDF.
    pdf: Option<(String, PdfState)>,
    /// The text in the markup of a page that shows none.
    unshown: Vec<String>,
}

impl Context<'_> {
    /// The current tab, once it is known to answer.
    async fn answering_tab(&self) -> Result<Tab> {
        self.page().await?;
        self.tab().await
    }

    /// Reads the page or an element. A dialog ends that, and then there is no result.
    async fn frame_look(&self, tab: &Tab, root: Option<&Target>, purpose: LookPurpose) -> Result<Option<FrameLook>> {
        let caller = self.caller.clone();
        let count = self.live.fold_count();
        let known = with_viewer(tab, move |viewer| Ok(viewer.prepare(&caller, count))).await?;
        Ok(tab
            .page
            .dialogs
            .unless_modal(tab.page.reader.look(LookOptions { root, known: &known, purpose }))
            .await
            .transpose()?)
    }

    /// Brings the tab's viewer up to date.
    async fn look(&self, tab: &Tab, purpose: LookPurpose) -> Result<Option<Look>> {
        let Some(mut look) = self.frame_look(tab, None, purpose).await? else { return Ok(None) };
        let busy = in_all_frames(&look, |frame| &frame.busy);
        let passed = in_all_frames(&look, |frame| &frame.passed);
        let pdf = look.find_pdf().map(|(frame, state)| (frame.to_owned(), state));
        let unshown = std::mem::take(&mut look.unshown);
        let has_changed = with_viewer(tab, move |viewer| viewer.follow(&look)).await?;
        Ok(Some(Look { has_changed, busy, passed, pdf, unshown }))
    }

    /// Reads the rows that the first view has left, so that what an action does to them shows as a change.
    pub(super) async fn finish_first_look(&self) -> Result<()> {
        let has_unread_rows = |tab: &Tab| tab.viewer.try_lock().is_some_and(|viewer| viewer.has_unread_rows());
        let Some(tab) = self.live.current_tab().filter(has_unread_rows) else { return Ok(()) };
        if tab.page.dialogs.modals().is_empty() {
            self.look(&self.answering_tab().await?, LookPurpose::Lines).await?;
        }
        Ok(())
    }

    /// Like `look`, for a tool that has nothing to say without the page.
    async fn look_or_fail(&self, tab: &Tab) -> Result<Look> {
        self.look(tab, LookPurpose::Lines).await?.ok_or_else(|| self.blocked())
    }

    async fn look_at_element(&self, tab: &Tab, target: &Target) -> Result<FrameLook> {
        self.frame_look(tab, Some(target), LookPurpose::Lines).await?.ok_or_else(|| self.blocked())
    }
}

fn in_all_frames(look: &FrameLook, texts: fn(&FrameLook) -> &Vec<String>) -> Vec<String> {
    let inner = look.children.iter().filter_map(|(_, inner)| inner.as_ref());
    texts(look).iter().cloned().chain(inner.flat_map(|inner| in_all_frames(inner, texts))).collect()
}

/// Works with a tab's viewer on the blocking pool, since that takes as long as the page is large.
async fn with_viewer<T: Send + 'static>(
    tab: &Tab,
    work: impl FnOnce(&mut Viewer) -> Result<T> + Send + 'static,
) -> Result<T> {
    let viewer = tab.viewer.clone();
    off_thread(move || work(&mut viewer.lock())).await
}

/// A number that has to be within limits.
pub(super) fn within(name: &str, given: Option<f64>, limits: std::ops::RangeInclusive<f64>) -> Result<Option<f64>> {
    match given {
        Some(number) if !limits.contains(&number) => {
            Err(Error::Argument(format!("{name}: it is between {} and {}", limits.start(), limits.end())))
        }
        given => Ok(given),
    }
}

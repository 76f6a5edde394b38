//! Talks to the bundle for lean answers (`page/view`): the lines of each frame, scrolling, and virtual lists.

use std::collections::HashMap;

use futures_util::future::{BoxFuture, join_all};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{PdfState, Reader, read_a_document};
use crate::{
    Result, Target,
    cdp::Fields,
    scripts::Bundle,
    tab::{CHILD_FRAME_LIMIT, frame_number},
};

/// The version of a document's lines that the caller already has.
#[derive(Clone, Debug, Default, Deserialize, Eq, PartialEq, Serialize)]
#[expect(missing_docs, reason = "the names say it")]
pub struct LinesVersion {
    pub document: String,
    pub version: u64,
}

/// The options of [`Reader::look`].
#[derive(Clone, Copy)]
pub struct LookOptions<'a> {
    /// The element to read, in place of the page.
    pub root: Option<&'a Target>,
    /// The versions that the caller already has, by frame id.
    pub known: &'a HashMap<String, LinesVersion>,
    /// How much is found out besides the lines.
    pub purpose: LookPurpose,
}

/// What a look is for. What it finds out besides the lines, the next look does not find again.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum LookPurpose {
    /// Only the lines are wanted.
    Lines,
    /// The page is to be read. The look also finds its main content.
    Content,
    /// A step of a batch has run. The look also finds what is drawn differently.
    Step,
    /// The result goes into an answer. The look also finds the focus, and the messages that have come and gone.
    Answer,
    /// Like `Answer`, but the first look at a very large document leaves the middle of its long lists unread.
    QuickAnswer,
}

/// Something on the screen that is drawn differently than at the last look.
#[derive(Debug, Deserialize)]
pub struct Restyled {
    /// The key of the nearest line, if there is one.
    pub key: Option<u32>,
    /// What differs.
    pub aspect: Aspect,
}

/// A way in which something can be drawn differently.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "the names say it")]
pub enum Aspect {
    Look,
    Place,
    Picture,
    Selection,
    Scroll,
}

/// The current state of one frame. Its lines are identified by numeric keys.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[expect(missing_docs, reason = "the names say it")]
pub struct FrameLook {
    pub frame: String,
    #[serde(flatten)]
    pub version: LinesVersion,
    /// JSON that turns the known lines into the present ones, unless they are the same.
    pub patch: Option<String>,
    pub on_screen: Vec<u32>,
    pub popups: Vec<Popup>,
    /// Descriptions of the signs that the document is still busy.
    pub busy: Vec<String>,
    pub restyled: Vec<Restyled>,
    /// The alerts and toasts that have come and gone since the last answer.
    pub passed: Vec<String>,
    /// The outermost lines that are no part of the main content, if the look was for that.
    pub left_out: Vec<u32>,
    /// If the look was for the content and the page shows no text, the paragraphs that its markup holds.
    pub unshown: Vec<String>,
    /// In the first look at a document, the first lines of its main content.
    pub content_start: Vec<u32>,
    /// Set if the frame shows a PDF.
    #[serde(skip)]
    pub pdf: Option<PdfState>,
    /// The ref of the focused element.
    pub focus: Option<String>,
    pub focus_was_aimed_at: bool,
    /// True if the element that the agent last clicked or typed into has not moved, or is still on the screen.
    pub aim_is_in_sight: bool,
    /// The child frames, by the key of each iframe's line. A frame that did not answer is `None`.
    #[serde(skip)]
    pub children: Vec<(u32, Option<FrameLook>)>,
    is_pdf: bool,
    frames: Vec<Iframe>,
    title: String,
}

/// An open dialog or menu.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
#[expect(missing_docs, reason = "the names say it")]
pub struct Popup {
    pub key: u32,
    pub is_modal: bool,
}

#[derive(Debug, Deserialize)]
struct Iframe {
    key: u32,
    r#ref: String,
}

/// An end of a page or a pane.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "the names say it")]
pub enum ScrollEnd {
    Top,
    Bottom,
}

/// The scroll position before and after a scroll, and the largest position, in pixels.
#[derive(Clone, Copy, Debug, Deserialize)]
#[expect(missing_docs, reason = "the names say it")]
pub struct Scrolled {
    pub before: f64,
    pub after: f64,
    pub end: f64,
}

/// A list that draws only the rows near the screen.
#[derive(Clone, Debug, Deserialize)]
pub struct VirtualList {
    /// The key of the line that holds the rows.
    pub key: u32,
    collector: u32,
    #[serde(skip)]
    frame: String,
}

/// The next rows of a virtual list.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
#[expect(missing_docs, reason = "the names say it")]
pub struct Rows {
    /// The JSON of a line that holds the rows.
    pub patch: String,
    pub is_last: bool,
}

impl FrameLook {
    /// The first frame of the look that shows a PDF.
    pub fn find_pdf(&self) -> Option<(&str, PdfState)> {
        let inner = || self.children.iter().find_map(|(_, child)| child.as_ref()?.find_pdf());
        self.pdf.map(|state| (self.frame.as_str(), state)).or_else(inner)
    }
}

impl Reader {
    /// Reads the page or an element, with the frames in it. It gives out refs that last as long as their elements.
    pub async fn look(&self, options: LookOptions<'_>) -> Result<FrameLook> {
        read_a_document("reading the page", || async {
            let (frame, selector) = self.tab.frame_of(options.root).await?;
            Ok(self.look_at_frame(&frame, selector, options).await)
        })
        .await
    }

    fn look_at_frame<'a>(
        &'a self,
        frame: &'a str,
        selector: Option<&'a str>,
        options: LookOptions<'a>,
    ) -> BoxFuture<'a, Result<FrameLook>> {
        Box::pin(async move {
            let mut argument = json!(options.known.get(frame).cloned().unwrap_or_default());
            argument["selector"] = json!(selector);
            argument["purpose"] = json!(options.purpose);
            let found: Option<FrameLook> = self.tab.ask_view(frame, "look", argument).await?;
            let mut look = FrameLook { frame: frame.to_owned(), ..found.unwrap_or_default() };
            if frame == self.tab.id() {
                self.tab.document.lock().title = std::mem::take(&mut look.title);
            }
            if look.is_pdf {
                look.pdf = Some(self.pdf_state(frame).await);
                return Ok(look);
            }
            let children = look.frames.iter().map(|Iframe { key, r#ref }| async move {
                let inner = async {
                    let child = self.tab.content_frame(frame, &format!("aria-ref={ref}")).await.ok()??;
                    self.look_at_frame(&child, None, options).await.ok()
                };
                (*key, tokio::time::timeout(CHILD_FRAME_LIMIT, inner).await.ok().flatten())
            });
            look.children = join_all(children).await;
            Ok(look)
        })
    }

    /// The role and the words of the target.
    pub async fn summary(&self, target: &Target) -> Result<(String, String)> {
        let (frame, selector) = self.tab.frame_of(Some(target)).await?;
        let summary: Value = self.tab.ask_view(&frame, "summary", json!({ "selector": selector })).await?;
        Ok((summary.text("role").to_owned(), summary.text("words").to_owned()))
    }

    /// The controls that are like the one that had this ref before the page redrew it, each as a line of text.
    pub async fn rivals_of(&self, lost: &str) -> Result<Vec<String>> {
        let frame = frame_number(lost).and_then(|number| self.tab.frame_numbered(number));
        let Some(frame) = frame else { return Ok(Vec::new()) };
        let found: Value = self.tab.ask_view(&frame, "rivals", json!({ "ref": lost })).await?;
        Ok(found.list("rivals").iter().filter_map(|rival| Some(rival.as_str()?.to_owned())).collect())
    }

    /// Scrolls the target's pane, or the page, by `pages` screens or to an end. Returns `None` if the position is unknown.
    pub async fn scroll(
        &self,
        target: Option<&Target>,
        pages: Option<f64>,
        to: Option<ScrollEnd>,
    ) -> Result<Option<Scrolled>> {
        let (mut frame, mut selector) = self.tab.frame_of(target).await?;
        // To scroll an iframe is to scroll its page.
        if let Some(iframe) = selector
            && let Ok(Some(inner)) = self.tab.content_frame(&frame, iframe).await
        {
            frame = inner;
            selector = None;
        }
        let scrolled =
            self.tab.ask_view(&frame, "scroll", json!({ "selector": selector, "pages": pages, "to": to })).await?;
        // The page gets the scroll event with its next animation frame.
        self.tab.call(Bundle::Support, &frame, "frames", json!({ "count": 2 })).await?;
        Ok(scrolled)
    }

    /// The virtual lists in the target.
    pub async fn virtual_lists_in(&self, target: &Target) -> Result<Vec<VirtualList>> {
        let (frame, selector) = self.tab.frame_of(Some(target)).await?;
        self.find_virtual_lists(&frame, json!({ "selector": selector })).await
    }

    /// The virtual lists of a frame: under the lines with these keys, or anywhere.
    pub async fn virtual_lists(&self, frame: &str, keys: Option<&[u32]>) -> Result<Vec<VirtualList>> {
        self.find_virtual_lists(frame, json!({ "keys": keys })).await
    }

    async fn find_virtual_lists(&self, frame: &str, argument: Value) -> Result<Vec<VirtualList>> {
        let lists: Vec<VirtualList> = self.tab.ask_view(frame, "virtualLists", argument).await?;
        Ok(lists.into_iter().map(|list| VirtualList { frame: frame.to_owned(), ..list }).collect())
    }

    /// Scrolls a list to the rows that have not been taken.
    pub async fn advance_rows(&self, list: &VirtualList) -> Result<()> {
        self.tab.ask_view(&list.frame, "advanceRows", json!({ "collector": list.collector })).await
    }

    /// The rows on the screen that have not been taken.
    pub async fn take_rows(&self, list: &VirtualList) -> Result<Rows> {
        self.tab.ask_view(&list.frame, "takeRows", json!({ "collector": list.collector })).await
    }

    /// Scrolls a list back to where it was found.
    pub async fn leave_rows(&self, list: &VirtualList) -> Result<()> {
        self.tab.ask_view(&list.frame, "leaveRows", json!({ "collector": list.collector })).await
    }
}

impl VirtualList {
    /// The id of the frame that holds the list.
    pub fn frame(&self) -> &str {
        &self.frame
    }
}

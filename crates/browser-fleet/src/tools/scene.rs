//! A tab as it is before or after a step of a flow. Recording and replay read it in the same way.

use std::time::Duration;

use browser_driver::{Error as DriverError, Fate, FrameId, Modal, Page, Signs, SignsWanted, Tally, Whereabouts, Write};
use forge_primitives::Arguments;

use super::Tool;
use crate::flow::is_same_site;

/// A page that takes longer has no signs this time.
const SIGNS_LIMIT: Duration = Duration::from_secs(5);

#[derive(Clone, Default)]
pub(crate) struct Scene {
    pub address: String,
    /// The message of its dialog.
    pub dialog: Option<String>,
    pub has_file_chooser: bool,
    pub is_closed: bool,
    /// The status of its document, if that is an error.
    pub error_status: Option<u16>,
    /// There are none if it could not be read.
    pub signs: Option<Signs>,
    pub tally: Tally,
}

impl Scene {
    /// All that is known without asking the page.
    pub fn outside(page: &Page) -> Self {
        let modals = page.modals();
        let dialog = modals.iter().find_map(|modal| match modal {
            Modal::Dialog { message, .. } => Some(message.clone()),
            Modal::FileChooser { .. } => None,
        });
        Self {
            address: page.url(),
            dialog,
            has_file_chooser: !modals.iter().all(Modal::blocks_scripts),
            is_closed: matches!(page.failure(), Some(DriverError::PageClosed)),
            error_status: page.document_status().map(|(status, _)| status).filter(|status| *status >= 400),
            signs: None,
            tally: page.group().tally(),
        }
    }

    /// `frame` is the one that was acted in.
    pub async fn read(page: &Page, wanted: SignsWanted<'_>, frame: Option<&FrameId>) -> Self {
        let address = page.url();
        let reading = tokio::time::timeout(SIGNS_LIMIT, page.unless_modal(page.signs(wanted, frame)));
        let signs = reading.await.ok().flatten().and_then(Result::ok);
        let scene = Self::outside(page);
        Self { signs: signs.filter(|_| scene.address == address), ..scene }
    }

    pub fn heading(&self) -> Option<String> {
        self.signs.as_ref()?.heading.clone()
    }

    /// The writes to the page's own site that have begun since.
    pub fn writes_since<'a>(&'a self, before: &'a Self) -> impl Iterator<Item = &'a Write> {
        self.tally
            .writes_since(&before.tally)
            .filter(|write| !write.is_one_way && is_same_site(&write.url, &before.address))
    }

    /// What the site has turned down since, in words.
    pub fn refusal_since(&self, before: &Self) -> Option<String> {
        let write = self.writes_since(before).find_map(|write| match write.fate {
            Fate::Answered(status @ 400..) => Some(format!("{} {} with status {status}", write.method, write.url)),
            _ => None,
        });
        let is_new = self.address != before.address || self.error_status != before.error_status;
        write.or(self.error_status.filter(|_| is_new).map(|status| format!("{} with status {status}", self.address)))
    }

    /// An error message that was not there before.
    pub fn complaint_since(&self, before: &Self) -> Option<&String> {
        let known = before.signs.as_ref().map_or(&[][..], |signs| &signs.complaints);
        self.signs.as_ref()?.complaints.iter().find(|complaint| !known.contains(complaint))
    }
}

/// Where the input of a call with no target goes.
pub(crate) fn aim_of(tool: &Tool, arguments: &Arguments) -> Option<Whereabouts<'static>> {
    let point = |x: &str, y: &str| Some(Whereabouts::Point(arguments.get(x)?.as_f64()?, arguments.get(y)?.as_f64()?));
    let aim = point("x", "y").or(point("startX", "startY")).or(arguments.get("key").map(|_| Whereabouts::Focus));
    aim.filter(|_| tool.may_send())
}

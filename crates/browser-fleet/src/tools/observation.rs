//! A tab as it is before or after a step of a flow. Recording and replay read it in the same way.

use std::{collections::HashSet, time::Duration};

use browser_driver::{ElementQuery, Error as DriverError, FrameId, Modal, Page, Signs, SignsWanted};
use forge_primitives::{
    Arguments,
    catalogue::{Role, Tool},
};

use crate::flow::without_numbers;

/// A page that takes longer has no signs this time.
const SIGNS_LIMIT: Duration = Duration::from_secs(5);
/// More new lines than this are another page, or data.
const MAX_MESSAGE_LINES: usize = 4;

#[derive(Clone, Default)]
pub(crate) struct TabObservation {
    pub address: String,
    /// The message of its dialog.
    pub dialog: Option<String>,
    /// True if that dialog is a `beforeunload` prompt.
    pub asks_to_leave: bool,
    pub has_file_chooser: bool,
    pub is_closed: bool,
    /// The status of its document, if that is an error.
    pub error_status: Option<u16>,
    /// There are none if it could not be read.
    pub signs: Option<Signs>,
    /// How many downloads its browser context has begun.
    pub downloads: u64,
}

impl TabObservation {
    /// All that is known without asking the page.
    pub fn outside(page: &Page) -> Self {
        let modals = page.dialogs.modals();
        let dialog = modals.iter().find_map(|modal| match modal {
            Modal::Dialog { message, .. } => Some(message.clone()),
            Modal::FileChooser { .. } => None,
        });
        Self {
            address: page.url(),
            dialog,
            asks_to_leave: modals.iter().any(|it| matches!(it, Modal::Dialog { kind, .. } if kind == "beforeunload")),
            has_file_chooser: !modals.iter().all(Modal::blocks_scripts),
            is_closed: matches!(page.failure(), Some(DriverError::PageClosed)),
            error_status: page.network.document_status().map(|(status, _)| status).filter(|status| *status >= 400),
            signs: None,
            downloads: page.context().downloads_begun(),
        }
    }

    /// `frame` is the one that was acted in.
    pub async fn read(page: &Page, wanted: SignsWanted<'_>, frame: Option<&FrameId>) -> Self {
        let address = page.url();
        let reading =
            tokio::time::timeout(SIGNS_LIMIT, page.dialogs.unless_modal(page.recogniser.signs(wanted, frame)));
        let signs = reading.await.ok().flatten().and_then(Result::ok);
        let observation = Self::outside(page);
        Self { signs: signs.filter(|_| observation.address == address), ..observation }
    }

    pub fn heading(&self) -> Option<String> {
        self.signs.as_ref()?.heading.clone()
    }

    pub fn asks_to_sign_in(&self) -> bool {
        self.signs.as_ref().is_some_and(|signs| signs.asks_to_sign_in)
    }

    /// The typed values that stand in a field.
    pub fn held_values(&self) -> &[String] {
        self.signs.as_ref().map_or(&[], |signs| &signs.held_values)
    }

    pub fn complaints(&self) -> &[String] {
        self.signs.as_ref().map_or(&[], |signs| &signs.complaints)
    }

    /// True if the tab is still at work.
    pub fn is_busy(&self, page: &Page) -> bool {
        page.is_navigating()
            || !page.network.awaited_requests().is_empty()
            || self.signs.as_ref().is_some_and(|it| it.is_busy)
    }

    /// The error status of a document that has come since.
    pub fn error_status_since(&self, before: &Self) -> Option<u16> {
        self.error_status.filter(|_| self.address != before.address || self.error_status != before.error_status)
    }

    /// The error messages that were not there before.
    pub fn complaints_since<'a, 'b>(&'a self, before: &'b Self) -> impl Iterator<Item = &'a String> + use<'a, 'b> {
        self.complaints().iter().filter(|complaint| !before.complaints().contains(complaint))
    }

    /// The new lines, unless they are too many to be a message about a step.
    pub fn message_since(&self, before: &Self) -> Option<Vec<String>> {
        self.lines_since(before).filter(|lines| lines.len() <= MAX_MESSAGE_LINES)
    }

    /// The lines that are new, apart from their numbers, and are no echo of what was typed. Both observations have to list theirs.
    pub fn lines_since(&self, before: &Self) -> Option<Vec<String>> {
        let [now, earlier] = [self, before].map(|observation| observation.signs.as_ref()?.lines.as_ref());
        let mut known = HashSet::<String>::from_iter(earlier?.iter().map(|line| without_numbers(&line.text)));
        let new = now?.iter().filter(|line| !line.is_echo && known.insert(without_numbers(&line.text)));
        Some(new.map(|line| line.text.clone()).collect())
    }
}

/// Where the input of a call with no target goes.
pub(crate) fn aim_of(tool: &Tool, arguments: &Arguments) -> Option<ElementQuery<'static>> {
    let point = tool.roles.point(arguments).map(|(x, y)| ElementQuery::Point(x, y));
    let aim = point.or(tool.roles.has(Role::Key).then_some(ElementQuery::Focus));
    aim.filter(|_| tool.may_send())
}

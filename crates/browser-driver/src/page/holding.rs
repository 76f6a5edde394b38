//! A tab's requests that wait for a person. No action waits for them, and one for the tab's own document stops it as a dialog does.

use serde_json::Value;

use super::Page;
use crate::cdp::Fields;

/// Follows the page of a held request.
pub(crate) struct Hold {
    page: Page,
    request: String,
    frame: String,
    /// How many documents the frame had had.
    commits: Option<u64>,
    is_document: bool,
}

impl Page {
    /// Takes a `Fetch.requestPaused`.
    pub(crate) fn hold(&self, event: &Value) -> Hold {
        let request = event.text("networkId").to_owned();
        let frame = event.text("frameId").to_owned();
        let is_document = event.text("resourceType") == "Document" && frame == self.id();
        self.update(|state| {
            if is_document {
                state.held_document = Some(request.clone());
            }
            let commits = state.frames.get(&frame).map(|frame| frame.commits);
            Hold { page: self.clone(), request, frame, commits, is_document }
        })
    }

    /// Whether the form that it has sent waits for a person. The browser answers nothing about the page meanwhile.
    pub fn awaits_approval(&self) -> bool {
        self.state().held_document.is_some()
    }

    /// Waits until that is over. The caller sets the deadline.
    pub async fn until_approval_is_over(&self) {
        // A page that has ended holds nothing.
        let _ = self.until(|state| state.held_document.is_none().then_some(())).await;
    }

    /// Has such a form fail, unsent.
    pub fn give_up_held_document(&self) {
        self.update(|state| state.held_document = None);
    }

    pub(crate) fn has_worker(&self, target: &str) -> bool {
        self.state().children.values().any(|child| child.target == target)
    }
}

impl Hold {
    /// Waits until the page that made the request has no use for it any more.
    pub async fn until_given_up(&self) {
        let log = self.page.group().requests();
        let mut was_seen = false;
        let is_given_up = |state: &mut super::State| {
            let entries = log.entries();
            let is_open = entries.latest(&self.request).is_some_and(|request| entries.is_open(request.number));
            let has_ended = std::mem::replace(&mut was_seen, is_open) && !is_open;
            let is_replaced = self.is_document && state.held_document.as_ref() != Some(&self.request);
            (has_ended || is_replaced || state.frames.get(&self.frame).map(|frame| frame.commits) != self.commits)
                .then_some(())
        };
        // The end of the page is as good.
        let _ = self.page.until(is_given_up).await;
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        self.page.update(|state| {
            state.held_document.take_if(|held| *held == self.request);
        });
    }
}

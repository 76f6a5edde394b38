//! Requests that are held for a person's approval. A held request for the tab's own document blocks the tab like a
//! dialog.

use std::sync::Arc;

use super::{Dialogs, State};
use crate::cdp;

/// Watches the page of a held request, to notice when the page abandons the request.
pub(crate) struct Hold {
    dialogs: Arc<Dialogs>,
    request: String,
    frame: String,
    /// The frame's count of documents at that time, which shows a later navigation.
    commits: Option<u64>,
    is_document: bool,
}

impl Dialogs {
    pub(crate) fn hold(self: &Arc<Self>, event: &cdp::RequestPaused) -> Hold {
        let request = event.network_id.clone();
        let frame = event.frame_id.clone();
        let is_document = event.resource_type == "Document" && frame == self.tab.id();
        self.state.update(|state| {
            if is_document {
                state.held_document = Some(request.clone());
            }
            let commits = self.tab.commits_of(&frame);
            Hold { dialogs: self.clone(), request, frame, commits, is_document }
        })
    }

    /// True while a form that the tab has submitted awaits approval. The browser answers nothing about the page
    /// meanwhile.
    pub fn awaits_approval(&self) -> bool {
        self.state.lock().held_document.is_some()
    }

    /// Waits until no form of the tab awaits approval. The caller sets the timeout.
    pub async fn until_approval_is_over(&self) {
        // A page that has ended holds nothing.
        let _ = self.state.until(|state| state.held_document.is_none().then_some(())).await;
    }

    /// Makes a form that awaits approval fail without being sent.
    pub fn give_up_held_document(&self) {
        self.state.update(|state| state.held_document = None);
    }
}

impl Hold {
    /// Waits until the page has cancelled the request, navigated or ended.
    pub async fn until_given_up(&self) {
        let tab = &self.dialogs.tab;
        let log = tab.context().requests();
        let mut was_seen = false;
        let is_given_up = |state: &mut State| {
            let entries = log.entries();
            let is_open = entries.latest(&self.request).is_some_and(|request| entries.is_open(request.number));
            let has_ended = std::mem::replace(&mut was_seen, is_open) && !is_open;
            let is_replaced = self.is_document && state.held_document.as_ref() != Some(&self.request);
            (has_ended || is_replaced || tab.commits_of(&self.frame) != self.commits).then_some(())
        };
        // A page that has ended has abandoned the request too.
        let _ = self.dialogs.state.until(is_given_up).await;
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        self.dialogs.state.update(|state| {
            state.held_document.take_if(|held| *held == self.request);
        });
    }
}

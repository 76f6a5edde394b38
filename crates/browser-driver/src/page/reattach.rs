//! A person's browser takes the relay's debugger off a tab that shows certain frames. The tab stays its owner's
//! meanwhile, and is set up anew once the extension is back in.

use std::time::Duration;

use serde_json::json;

use super::Page;
use crate::{Error, Result, cdp::Fields};

/// How long a call waits for the extension to get back in.
const RETURN_LIMIT: Duration = Duration::from_secs(3);

#[derive(Default)]
pub(super) struct Attachment {
    pub is_lost: bool,
    /// How often it has been lost.
    losses: u64,
}

impl Page {
    /// Fails if the debugger is off the tab, and does not return in a moment.
    pub async fn until_attached(&self) -> Result<()> {
        if !self.is_detached() {
            return Ok(());
        }
        let returned = self.until(|state| (!state.attachment.is_lost).then_some(()));
        tokio::time::timeout(RETURN_LIMIT, returned).await.unwrap_or_else(|_| Err(Error::Detached(self.url())))
    }

    /// Whether the debugger is off the tab just now.
    pub fn is_detached(&self) -> bool {
        self.state().attachment.is_lost
    }

    pub(super) fn on_debugger_lost(&self) {
        let children: Vec<_> = self.update(|state| {
            state.attachment.is_lost = true;
            state.attachment.losses += 1;
            state.modals.clear();
            self.abandon_requests(|_| true);
            state.children.values().map(|child| child.session.clone()).collect()
        });
        children.iter().for_each(|child| self.on_child_gone(child));
        self.session().fail_pending(&Error::Detached(self.url()));
    }

    pub(super) async fn on_debugger_back(self) {
        let losses = self.state().attachment.losses;
        // After a failure the debugger is off again, and its next return starts over.
        let Ok(tree) = self.session().send("Page.getFrameTree", json!({})).await else { return };
        let main = &tree["frameTree"]["frame"];
        let has_navigated = main.text("loaderId") != self.state().frames.main().loader;
        if has_navigated {
            self.update(|state| state.frames.drop_worlds(|_| true));
            self.on_commit(self.session(), main);
        }
        self.update(|state| state.frames.catch_up(main));
        // A setting that the browser turns down was reported when the tab was first set up.
        let _ = self.set_up(self.session(), true).await;
        self.resume_screencast();
        self.update(|state| state.attachment.is_lost = state.attachment.losses != losses);
        if let Some(observer) = self.group().observer() {
            observer.page_reattached(&self);
        }
    }
}

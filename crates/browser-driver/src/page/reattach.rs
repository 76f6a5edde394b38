//! A person's browser detaches the relay's debugger from a tab that shows certain frames. The tab keeps its owner
//! meanwhile, and is set up again once the extension has reattached.

use std::time::Duration;

use super::Page;
use crate::{Error, Result, cdp};

/// How long a call waits for the extension to reattach.
const RETURN_LIMIT: Duration = Duration::from_secs(3);

#[derive(Default)]
pub(super) struct Attachment {
    is_lost: bool,
    /// How often the debugger has been detached.
    losses: u64,
}

impl Page {
    /// Fails if the debugger is detached from the tab, and does not reattach soon.
    pub async fn until_attached(&self) -> Result<()> {
        if !self.is_detached() {
            return Ok(());
        }
        let returned = self.attachment.until(|attachment| (!attachment.is_lost).then_some(()));
        tokio::time::timeout(RETURN_LIMIT, returned).await.unwrap_or_else(|_| Err(Error::Detached(self.url())))
    }

    /// True while the relay's debugger is detached from the tab.
    pub fn is_detached(&self) -> bool {
        self.attachment.lock().is_lost
    }

    pub(super) fn on_debugger_lost(&self) {
        self.attachment.update(|attachment| {
            attachment.is_lost = true;
            attachment.losses += 1;
        });
        self.dialogs.clear();
        self.network.abandon_requests(|_| true);
        self.child_sessions().iter().for_each(|child| self.on_child_gone(child));
        self.session().fail_pending(&Error::Detached(self.url()));
    }

    pub(super) async fn on_debugger_back(self) {
        let losses = self.attachment.lock().losses;
        // A failure means that the debugger is detached again. The next reattachment starts over.
        let Ok(tree) = self.session().send(cdp::GetFrameTree {}).await else { return };
        let main = &tree.frame_tree.frame;
        let has_navigated = main.loader_id != self.frames.lock().main().loader;
        if has_navigated {
            self.frames.update(|frames| frames.drop_worlds(|_| true));
            self.on_commit(self.session(), main);
        }
        self.frames.update(|frames| frames.catch_up(main));
        // A setting that the browser refuses was reported when the tab was first set up.
        let _ = self.set_up(self.session(), true).await;
        self.screencast.resume();
        self.attachment.update(|attachment| attachment.is_lost = attachment.losses != losses);
        if let Some(observer) = self.list.observer() {
            observer.page_reattached(&self);
        }
    }
}

//! A dialog stops every tab on its thread. Those tabs show it as their own, so that no call waits on them in vain.

use std::time::Duration;

use serde_json::json;

use super::{Modal, Page};

/// An opener or popup that has not answered for this long since a dialog opened is taken to be stopped by it.
const STOPPED_AFTER: Duration = Duration::from_millis(250);

impl Page {
    /// Shows this tab's new dialog in each opener or popup for as long as that tab does not answer.
    pub(super) fn share_dialog(&self, dialog: &Modal) {
        for relative in self.relatives().into_iter().filter(|page| !page.is_navigating()) {
            tokio::spawn(relative.show_dialog_of(self.clone(), dialog.clone()));
        }
    }

    async fn show_dialog_of(self, owner: Page, dialog: Modal) {
        let answered = self.session().send("Runtime.evaluate", json!({ "expression": "0" }));
        let closed = owner.until(|state| (!state.modals.contains(&dialog)).then_some(()));
        let mut is_free = std::pin::pin!(async {
            tokio::select! {
                _ = answered => {}
                _ = closed => {}
            }
        });
        if tokio::time::timeout(STOPPED_AFTER, &mut is_free).await.is_ok() || self.state().has_dialog() {
            return;
        }
        self.update(|state| {
            state.modals.push(dialog.clone());
            state.stopped_by = Some(owner.clone());
        });
        is_free.await;
        self.forget_shared_dialog();
    }

    pub(super) fn forget_shared_dialog(&self) {
        self.update(|state| {
            if state.stopped_by.take().is_some() {
                state.modals.retain(|modal| !modal.blocks_scripts());
            }
        });
    }

    /// The tab that has the dialog which this one shows.
    pub(super) fn dialog_owner(&self) -> Page {
        self.state().stopped_by.clone().unwrap_or_else(|| self.clone())
    }
}

//! A dialog stops every tab on its thread. Those tabs show it as their own, so that no call waits on them in vain.

use std::{
    sync::{Arc, Weak},
    time::Duration,
};

use super::{Dialogs, Modal};
use crate::{Error, cdp};

/// An opener or popup that has not answered for this long since a dialog opened is taken to be stopped by it.
const STOPPED_AFTER: Duration = Duration::from_millis(250);

impl Dialogs {
    /// The other open tabs that this tab's scripts can reach, and that may share its thread.
    pub(crate) fn relatives(&self) -> Vec<Arc<Self>> {
        let is_open = |other: &Self| !matches!(other.tab.failure(), Some(Error::PageClosed));
        let family = self.family.lock();
        family
            .iter()
            .filter_map(Weak::upgrade)
            .filter(|other| other.tab.id() != self.tab.id() && is_open(other))
            .collect()
    }

    /// Shows this tab's new dialog in each opener or popup for as long as that tab does not answer.
    pub(super) fn share_dialog(self: &Arc<Self>, dialog: &Modal) {
        for relative in self.relatives().into_iter().filter(|relative| !relative.tab.is_navigating()) {
            tokio::spawn(relative.show_dialog_of(self.clone(), dialog.clone()));
        }
    }

    async fn show_dialog_of(self: Arc<Self>, owner: Arc<Self>, dialog: Modal) {
        let answered = self.tab.session().send(cdp::Evaluate::of("0"));
        let closed = owner.state.until(|state| (!state.modals.contains(&dialog)).then_some(()));
        let mut is_free = std::pin::pin!(async {
            tokio::select! {
                _ = answered => {}
                _ = closed => {}
            }
        });
        if tokio::time::timeout(STOPPED_AFTER, &mut is_free).await.is_ok() || self.has_dialog() {
            return;
        }
        self.state.update(|state| {
            state.modals.push(dialog.clone());
            state.stopped_by = Some(owner.clone());
        });
        is_free.await;
        self.forget_shared_dialog();
    }

    pub(super) fn forget_shared_dialog(&self) {
        self.state.update(|state| {
            if state.stopped_by.take().is_some() {
                state.modals.retain(|modal| !modal.blocks_scripts());
            }
        });
    }
}

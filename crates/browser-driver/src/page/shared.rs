//! What a tab needs when the client of a [`CdpProxy`](crate::CdpProxy) works in it too.

use super::{Modal, Page};

impl Page {
    /// Waits until no dialog or file chooser is showing. The caller sets the deadline.
    pub async fn modals_answered(&self) {
        let _ = self.until(|state| state.modals.is_empty().then_some(())).await;
    }

    /// Drops the open file chooser, which someone else has answered.
    pub(crate) fn forget_file_chooser(&self) {
        self.update(|state| state.modals.retain(Modal::blocks_scripts));
    }

    /// Puts the tab's emulation back. When any CDP session detaches, Chromium resets parts of it for all of them.
    pub(crate) async fn emulate_again(&self) {
        let _ = self.broadcast(&self.emulation_commands(false)).await;
        self.session().post("Emulation.setFocusEmulationEnabled", serde_json::json!({ "enabled": true }));
    }
}

//! What an open file chooser asks for.

use serde_json::json;

use super::{Modal, Page};
use crate::{Result, cdp::Fields};

impl Page {
    /// Whether the input of the open file chooser takes a folder, not files. The browser's event does not say.
    pub async fn chooser_wants_folder(&self) -> Result<bool> {
        let chooser = self.modals().into_iter().find(|modal| !modal.blocks_scripts());
        let Some(Modal::FileChooser { session, node, .. }) = chooser else { return Ok(false) };
        let session = self.session().connection.session(&session);
        let input = session.send("DOM.describeNode", json!({ "backendNodeId": node })).await?;
        // CDP lists attributes as alternating names and values.
        Ok(input["node"].list("attributes").iter().step_by(2).any(|name| name == "webkitdirectory"))
    }
}

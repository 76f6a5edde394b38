//! Dialogs and file choosers: what a page shows and then waits on.

use std::{
    path::PathBuf,
    sync::atomic::{AtomicU64, Ordering},
};

use serde_json::{Value, json};

use super::{DroppedFile, Page};
use crate::{
    Error, Result,
    cdp::{CdpSession, Fields},
};

/// Something that has to be answered before the tab is used again.
#[derive(Clone, Debug, Eq, PartialEq)]
#[expect(missing_docs, reason = "the names say it")]
pub enum Modal {
    /// `kind` is `alert`, `confirm`, `prompt` or `beforeunload`.
    Dialog {
        id: u64,
        kind: String,
        message: String,
        default_text: String,
    },
    FileChooser {
        id: u64,
        session: String,
        frame: String,
        node: i64,
        multiple: bool,
    },
}

/// The answer to a file chooser.
#[derive(Clone, Copy)]
pub enum Chosen<'a> {
    /// For a browser that [sees our files](crate::Browser::sees_our_files).
    Paths(&'a [PathBuf]),
    /// For any other.
    Contents(&'a [DroppedFile]),
}

impl Modal {
    /// Tells it from every other, also from the next one with the same words.
    pub fn id(&self) -> u64 {
        let (Self::Dialog { id, .. } | Self::FileChooser { id, .. }) = self;
        *id
    }

    /// Whether the page's scripts stand still meanwhile.
    pub fn blocks_scripts(&self) -> bool {
        matches!(self, Self::Dialog { .. })
    }
}

impl Page {
    /// What the tab is waiting on, oldest first.
    pub fn modals(&self) -> Vec<Modal> {
        let state = self.state();
        if state.dismisses_modals { Vec::new() } else { state.modals.clone() }
    }

    /// Runs `work` unless or until a modal shows, which would block it for good.
    pub async fn unless_modal<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        tokio::select! {
            biased;
            Ok(()) = self.until(|state| (!state.modals.is_empty() && !state.dismisses_modals || state.held_document.is_some()).then_some(())) => None,
            done = work => Some(done),
        }
    }

    /// The same for work that may answer a modal that is showing now. It gets to start first.
    pub async fn unless_new_modal<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let mut work = std::pin::pin!(work);
        match futures_util::future::poll_immediate(&mut work).await {
            Some(done) => Some(done),
            None => self.unless_modal(work).await,
        }
    }

    /// Runs `work`, and dismisses each modal meanwhile. Also gives the kind and message of the first ten dialogs.
    pub async fn dismissing_modals<T>(&self, work: impl Future<Output = T>) -> (T, Vec<(String, String)>) {
        self.update(|state| state.dismisses_modals = true);
        let _restore = scopeguard::guard((), |()| self.update(|state| state.dismisses_modals = false));
        let mut dialogs = Vec::new();
        let dismiss = async {
            while let Ok(modal) = self.until(|state| state.modals.first().cloned()).await {
                let Modal::Dialog { kind, message, .. } = modal else {
                    let _ = self.choose_files(None).await;
                    continue;
                };
                // Staying would undo the navigation that the work asked for.
                let accept = kind == "beforeunload";
                dialogs.extend((dialogs.len() < 10).then_some((kind, message)));
                let _ = self.answer_dialog(accept, None).await;
            }
            std::future::pending().await
        };
        let done = tokio::select! { biased; never = dismiss => never, done = work => done };
        (done, dialogs)
    }

    /// Answers the open dialog.
    pub async fn answer_dialog(&self, accept: bool, text: Option<&str>) -> Result<()> {
        let owner = self.dialog_owner();
        owner.relatives().iter().for_each(Page::forget_shared_dialog);
        owner.update(|state| state.modals.retain(|modal| !modal.blocks_scripts()));
        let mut params = json!({ "accept": accept });
        if let Some(text) = text {
            params["promptText"] = text.into();
        }
        owner.session().send("Page.handleJavaScriptDialog", params).await.map(drop)
    }

    /// Answers the open file chooser. With `None` it is cancelled. After a failure it is still open.
    pub async fn choose_files(&self, files: Option<Chosen<'_>>) -> Result<()> {
        let chooser = self.update(|state| {
            let index = state.modals.iter().position(|modal| !modal.blocks_scripts())?;
            Some(state.modals.remove(index))
        });
        let (Some(chooser @ Modal::FileChooser { session, frame, node, multiple, .. }), Some(files)) =
            (&chooser, files)
        else {
            return Ok(());
        };
        let outcome = match files {
            Chosen::Paths([_, _, ..]) | Chosen::Contents([_, _, ..]) if !multiple => {
                Err(Error::Refused("Non-multiple file input can only accept single file".into()))
            }
            Chosen::Paths(files) => {
                let session = self.session().connection.session(session);
                session.send("DOM.setFileInputFiles", json!({ "backendNodeId": node, "files": files })).await.map(drop)
            }
            Chosen::Contents(files) => self.send_files(frame, *node, files).await,
        };
        outcome.inspect_err(|_| self.update(|state| state.modals.push(chooser.clone())))
    }

    async fn send_files(&self, frame: &str, node: i64, files: &[DroppedFile]) -> Result<()> {
        let input = self.isolated_world(frame).await?.adopt(&node.into()).await?;
        self.inspect_element(frame, "setFiles", &input, json!(files)).await.map(drop)
    }

    pub(super) fn on_modal_event(&self, session: &CdpSession, method: &str, event: &Value) {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        if method == "Page.javascriptDialogOpening" {
            let [kind, message, default_text] =
                ["type", "message", "defaultPrompt"].map(|it| event.text(it).to_owned());
            let dialog = Modal::Dialog { id, kind, message, default_text };
            self.forget_shared_dialog();
            self.update(|state| state.modals.push(dialog.clone()));
            return self.share_dialog(&dialog);
        }
        self.update(|state| match (method, event["backendNodeId"].as_i64()) {
            ("Page.javascriptDialogClosed", _) => state.modals.retain(|modal| !modal.blocks_scripts()),
            (_, Some(node)) => {
                state.modals.retain(Modal::blocks_scripts);
                let multiple = event.text("mode") == "selectMultiple";
                state.modals.push(Modal::FileChooser {
                    id,
                    session: session.id.to_string(),
                    frame: event.text("frameId").to_owned(),
                    node,
                    multiple,
                });
            }
            // `showOpenFilePicker` has no input to put files into.
            (_, None) => {}
        });
    }
}

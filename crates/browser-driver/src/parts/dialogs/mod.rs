//! Dialogs and file choosers: what a page shows and then waits on.

mod held;
mod shared;

use std::{
    path::PathBuf,
    sync::{
        Arc, Weak,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{
    Error, Result, Tab, Target,
    cdp::{self, CdpSession, Event},
    scripts::Bundle,
    tab::{Attempts, Watched},
};

static NEXT_ID: AtomicU64 = AtomicU64::new(1);

/// A dialog or a file chooser, which has to be answered before the tab is used again.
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

/// A file whose contents are sent to the page: a dropped file, or an upload to a remote browser.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
#[expect(missing_docs, reason = "the names say it")]
pub struct DroppedFile {
    pub name: String,
    pub mime_type: String,
    pub base64: String,
}

/// The answer to a file chooser.
#[derive(Clone, Copy)]
pub enum ChosenFiles<'a> {
    /// File paths, for a browser that [sees our files](crate::BrowserLink::sees_our_files).
    Paths(&'a [PathBuf]),
    /// File contents, for any other browser.
    Contents(&'a [DroppedFile]),
}

impl Modal {
    /// A unique id, which also differs between two dialogs with the same text.
    pub fn id(&self) -> u64 {
        let (Self::Dialog { id, .. } | Self::FileChooser { id, .. }) = self;
        *id
    }

    /// True if the page's scripts are paused while the modal is open.
    pub fn blocks_scripts(&self) -> bool {
        matches!(self, Self::Dialog { .. })
    }
}

/// The dialogs, file choosers and held form submissions that block a tab.
pub struct Dialogs {
    tab: Arc<Tab>,
    /// The tabs whose scripts can reach each other: an opener and its popups.
    family: Arc<Mutex<Vec<Weak<Self>>>>,
    state: Watched<State>,
}

#[derive(Default)]
struct State {
    modals: Vec<Modal>,
    /// True while modals are dismissed as they open. Callers then see none.
    dismisses_modals: bool,
    /// The tab whose dialog stops this tab too. That dialog is then among `modals`.
    stopped_by: Option<Arc<Dialogs>>,
    /// The id of the request for the next document, while that request waits for approval.
    held_document: Option<String>,
}

impl Dialogs {
    /// `opener` is given only if the new tab's scripts can reach it.
    pub(crate) fn new(tab: Arc<Tab>, opener: Option<&Self>) -> Arc<Self> {
        let family = opener.map(|opener| opener.family.clone()).unwrap_or_default();
        let dialogs = Arc::new(Self { state: tab.watched(State::default()), tab, family });
        dialogs.family.lock().retain(|member| member.strong_count() > 0);
        dialogs.family.lock().push(Arc::downgrade(&dialogs));
        dialogs
    }

    /// The tab's open modals, oldest first.
    pub fn modals(&self) -> Vec<Modal> {
        let state = self.state.lock();
        if state.dismisses_modals { Vec::new() } else { state.modals.clone() }
    }

    /// True if a dialog stops the tab's scripts.
    pub(crate) fn has_dialog(&self) -> bool {
        self.state.lock().modals.iter().any(Modal::blocks_scripts)
    }

    /// Waits until no dialog or file chooser is showing. The caller sets the deadline.
    pub async fn modals_answered(&self) {
        let _ = self.state.until(|state| state.modals.is_empty().then_some(())).await;
    }

    /// Runs `work`. Returns `None` as soon as a modal or a held form blocks the tab, since `work` could then never
    /// finish.
    pub async fn unless_modal<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        tokio::select! {
            biased;
            Ok(()) = self.state.until(|state| (!state.modals.is_empty() && !state.dismisses_modals || state.held_document.is_some()).then_some(())) => None,
            done = work => Some(done),
        }
    }

    /// Like [`unless_modal`](Self::unless_modal), but polls `work` once first, so that it can answer the open modal.
    pub async fn unless_new_modal<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let mut work = std::pin::pin!(work);
        match futures_util::future::poll_immediate(&mut work).await {
            Some(done) => Some(done),
            None => self.unless_modal(work).await,
        }
    }

    /// Runs `work`, and dismisses each modal meanwhile. Also gives the kind and message of the first ten dialogs.
    pub async fn dismissing_modals<T>(&self, work: impl Future<Output = T>) -> (T, Vec<(String, String)>) {
        self.state.update(|state| state.dismisses_modals = true);
        let _restore = scopeguard::guard((), |()| self.state.update(|state| state.dismisses_modals = false));
        let mut dialogs = Vec::new();
        let dismiss = async {
            while let Ok(modal) = self.state.until(|state| state.modals.first().cloned()).await {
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
        let stopped_by = self.state.lock().stopped_by.clone();
        let owner = stopped_by.as_deref().unwrap_or(self);
        owner.relatives().iter().for_each(|relative| relative.forget_shared_dialog());
        owner.state.update(|state| state.modals.retain(|modal| !modal.blocks_scripts()));
        owner.tab.session().send(cdp::HandleDialog { accept, prompt_text: text.map(str::to_owned) }).await.map(drop)
    }

    /// Whether the input of the open file chooser takes a folder, not files. The browser's event does not say.
    pub async fn chooser_wants_folder(&self) -> Result<bool> {
        let chooser = self.modals().into_iter().find(|modal| !modal.blocks_scripts());
        let Some(Modal::FileChooser { session, node, .. }) = chooser else { return Ok(false) };
        let session = self.tab.session().connection.session(&session);
        let input = session.send(cdp::DescribeNode { object_id: None, backend_node_id: Some(node) }).await?;
        // CDP lists attributes as alternating names and values.
        Ok(input.node.attributes.iter().step_by(2).any(|name| name == "webkitdirectory"))
    }

    /// Opens a file chooser for a file input or its label, with no click, so that a hidden input will do.
    pub async fn open_chooser_of(&self, target: &Target, limit: Duration) -> Result<()> {
        let attempts = Attempts::new(target);
        let (frame, _) = attempts.within(limit, self.tab.when_ready(&attempts, "findFileInput", json!({}))).await?;
        let input = self.tab.element_from(Bundle::Inspect, &frame, "takeFileInput", None).await?;
        let input = input.ok_or(Error::DocumentGone)?;
        let node = input.describe().await?;
        let chooser = Modal::FileChooser {
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            session: input.session.id.to_string(),
            frame,
            node: node.backend_node_id,
            multiple: node.attributes.iter().step_by(2).any(|name| name == "multiple"),
        };
        self.state.update(|state| state.modals.push(chooser));
        Ok(())
    }

    /// Drops the open file chooser, which someone else has answered.
    pub(crate) fn forget_file_chooser(&self) {
        self.state.update(|state| state.modals.retain(Modal::blocks_scripts));
    }

    /// Forgets every modal, for a tab that has ended or lost its debugger.
    pub(crate) fn clear(&self) {
        self.state.update(|state| {
            state.modals.clear();
            state.stopped_by = None;
        });
    }

    /// Answers the open file chooser, or cancels it with `None`. After a failure the chooser is still open.
    pub async fn choose_files(&self, files: Option<ChosenFiles<'_>>) -> Result<()> {
        let chooser = self.state.update(|state| {
            let index = state.modals.iter().position(|modal| !modal.blocks_scripts())?;
            Some(state.modals.remove(index))
        });
        let (Some(chooser @ Modal::FileChooser { session, frame, node, multiple, .. }), Some(files)) =
            (&chooser, files)
        else {
            return Ok(());
        };
        let outcome = match files {
            ChosenFiles::Paths([_, _, ..]) | ChosenFiles::Contents([_, _, ..]) if !multiple => {
                Err(Error::Refused("Non-multiple file input can only accept single file".into()))
            }
            ChosenFiles::Paths(files) => {
                let session = self.tab.session().connection.session(session);
                let files = files.iter().map(|file| file.to_string_lossy().into()).collect();
                session.send(cdp::SetFileInputFiles { backend_node_id: *node, files }).await.map(drop)
            }
            ChosenFiles::Contents(files) => self.send_files(frame, *node, files).await,
        };
        outcome.inspect_err(|_| self.state.update(|state| state.modals.push(chooser.clone())))
    }

    async fn send_files(&self, frame: &str, node: i64, files: &[DroppedFile]) -> Result<()> {
        let input = self.tab.isolated_world(frame).await?.adopt(node).await?;
        self.tab.inspect_element(frame, "setFiles", &input, json!(files)).await.map(drop)
    }

    pub(crate) fn on_event(self: &Arc<Self>, session: &CdpSession, event: &Event) {
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        if let Event::DialogOpening(event) = event {
            let cdp::DialogOpening { kind, message, default_prompt: default_text } = event.clone();
            let dialog = Modal::Dialog { id, kind, message, default_text };
            self.forget_shared_dialog();
            self.state.update(|state| state.modals.push(dialog.clone()));
            return self.share_dialog(&dialog);
        }
        self.state.update(|state| match *event {
            Event::DialogClosed(_) => state.modals.retain(|modal| !modal.blocks_scripts()),
            Event::FileChooserOpened(cdp::FileChooserOpened { ref frame_id, mode, backend_node_id: Some(node) }) => {
                state.modals.retain(Modal::blocks_scripts);
                let multiple = mode == cdp::ChooserMode::SelectMultiple;
                state.modals.push(Modal::FileChooser {
                    id,
                    session: session.id.to_string(),
                    frame: frame_id.clone(),
                    node,
                    multiple,
                });
            }
            // `showOpenFilePicker` has no input to put files into.
            _ => {}
        });
    }
}

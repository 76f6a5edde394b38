//! What a person does in a tab that is theirs for now.

use std::time::Duration;

use browser_driver::{ChosenFiles, DroppedFile, HistoryAction, Page, Picker, RelayedInput};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::timeout;

use crate::{Error, error::Result};

/// A page that hangs must not hold up the person's answer for long.
const PAGE_LIMIT: Duration = Duration::from_secs(3);
const UPLOAD_LIMIT: Duration = Duration::from_secs(30);
const MAX_TEXT_BYTES: usize = 1 << 20;

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub(super) enum Act {
    Input {
        input: RelayedInput,
    },
    Text {
        text: String,
        is_paste: bool,
    },
    /// Asks what the last click or key has led to.
    Look {
        was_tapped: bool,
    },
    Pick {
        choice: Value,
    },
    Travel {
        to: HistoryAction,
    },
    /// `modal` is the id of the one that the person saw.
    Dialog {
        modal: u64,
        accept: bool,
        text: Option<String>,
    },
    /// Answers a file chooser. An empty list cancels it.
    Files {
        modal: u64,
        files: Vec<DroppedFile>,
    },
}

/// Applies one viewer's mouse, keyboard and picker input to a page.
#[derive(Default)]
pub(super) struct Control {
    /// The picker that the viewer was last told of, and its tab.
    picker: Option<(Page, Picker)>,
}

impl Act {
    pub fn only_scrolls(&self) -> bool {
        matches!(self, Self::Input { input: RelayedInput::Wheel(_) })
    }

    /// Whether nobody need hear of its failure. The mouse goes on moving for a moment after a popup has closed.
    pub fn is_incidental(&self) -> bool {
        matches!(self, Self::Input { .. } | Self::Look { .. })
    }
}

impl Control {
    /// Applies the input, and returns the reply for the viewer, if any.
    pub async fn carry_out(&mut self, page: &Page, act: Act) -> Result<Option<Value>> {
        match act {
            Act::Input { input } => page.live_input.relay(input),
            Act::Text { text, .. } if text.len() > MAX_TEXT_BYTES => {
                return Err(Error::Refused(format!("At most {} MiB can be pasted at once.", MAX_TEXT_BYTES >> 20)));
            }
            Act::Text { text, is_paste } => {
                let typing = async {
                    page.dialogs.unless_modal(page.live_input.relay_text(&text, is_paste)).await.unwrap_or(Ok(()))
                };
                in_time(PAGE_LIMIT, typing).await?;
            }
            Act::Look { was_tapped } => return self.look(page, was_tapped).await,
            Act::Pick { choice } => {
                let picker = self.picker.as_ref().filter(|(own, _)| own == page);
                let (_, picker) = picker.ok_or_else(|| Error::refused("That list has closed. Open it again."))?;
                in_time(PAGE_LIMIT, picker.choose(choice)).await?;
            }
            Act::Travel { to } => in_time(PAGE_LIMIT, page.navigation.travel(to)).await?,
            Act::Dialog { modal, accept, text } => {
                check_seen(page, modal, true)?;
                in_time(PAGE_LIMIT, page.dialogs.answer_dialog(accept, text.as_deref())).await?;
            }
            Act::Files { modal, files } => choose_files(page, modal, &files).await?,
        }
        Ok(None)
    }

    async fn look(&mut self, page: &Page, was_tapped: bool) -> Result<Option<Value>> {
        if page.is_navigating() {
            return Ok(None);
        }
        let looking = async { page.dialogs.unless_modal(page.live_input.prompting(was_tapped)).await.transpose() };
        let Some(prompting) = in_time(PAGE_LIMIT, looking).await? else { return Ok(None) };
        let picker = prompting.picker.as_ref().map(|picker| &picker.description);
        let told =
            json!({ "type": "prompting", "tab": page.id(), "takesText": prompting.takes_text, "picker": picker });
        self.picker = prompting.picker.map(|picker| (page.clone(), picker)).or(self.picker.take());
        Ok(Some(told))
    }
}

async fn choose_files(page: &Page, modal: u64, files: &[DroppedFile]) -> Result<()> {
    check_seen(page, modal, false)?;
    if files.is_empty() {
        return Ok(page.dialogs.choose_files(None).await?);
    }
    if in_time(PAGE_LIMIT, page.dialogs.chooser_wants_folder()).await? {
        return Err(Error::refused("This field takes a folder, which cannot be sent from here. Name it to the agent."));
    }
    page.note_input();
    let choosing = page.dialogs.unless_new_modal(page.dialogs.choose_files(Some(ChosenFiles::Contents(files))));
    in_time(UPLOAD_LIMIT, async { choosing.await.unwrap_or(Ok(())) }).await
}

/// Refuses an answer to a modal that has closed, which would go to the next one unseen.
fn check_seen(page: &Page, id: u64, is_dialog: bool) -> Result<()> {
    let is_open = page.dialogs.modals().iter().any(|modal| modal.id() == id && modal.blocks_scripts() == is_dialog);
    is_open.then_some(()).ok_or_else(|| Error::refused("That dialog has closed, so your answer to it was dropped."))
}

async fn in_time<T>(limit: Duration, work: impl Future<Output = browser_driver::Result<T>>) -> Result<T> {
    Ok(timeout(limit, work)
        .await
        .map_err(|_| Error::refused("The page is not responding, and may not have got that."))??)
}

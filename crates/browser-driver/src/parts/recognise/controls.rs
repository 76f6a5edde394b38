//! Reads the values of the controls that a flow has used, and of password fields.

use futures_util::future::join_all;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{ElementQuery, FrameId, Recogniser, read};
use crate::{Result, Target};

/// An element that can be read again for as long as its document lasts.
#[derive(Clone, Deserialize)]
pub struct Control {
    /// The frame that holds the element.
    #[serde(skip)]
    pub frame: FrameId,
    /// An id that is unique to the element.
    pub handle: String,
    /// The control's value when it was found.
    pub state: ControlState,
}

/// The value of a control. Each kind of control has only some of these fields.
#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[expect(missing_docs, reason = "the names say it")]
pub struct ControlState {
    pub is_shown: bool,
    pub text: Option<String>,
    pub is_password: bool,
    /// The maximum length, in UTF-16 code units.
    pub max_length: Option<usize>,
    pub checked: Option<bool>,
    pub options: Option<Vec<SelectOption>>,
}

/// An option of a `<select>`.
#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
#[expect(missing_docs, reason = "the names say it")]
pub struct SelectOption {
    pub label: String,
    pub value: String,
    pub is_selected: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Passwords {
    values: Vec<String>,
    is_password: bool,
}

impl Recogniser {
    /// The current value of a control, or `None` if it is gone. `description` finds it again after a re-render.
    pub async fn state_of(&self, control: &Control, description: &Value) -> Result<Option<ControlState>> {
        if !self.tab.has_frame(&control.frame.0) {
            return Ok(None);
        }
        read(
            self.ask(&control.frame.0, "state", json!({ "handle": control.handle, "description": description }))
                .await?,
        )
    }

    /// Gives the request log the values of the tab's password fields. A frame that does not answer is skipped.
    pub async fn note_passwords(&self) {
        let frames = self.tab.frames.lock().ids();
        join_all(frames.iter().map(|frame| self.note_passwords_in(frame, Value::Null))).await;
    }

    /// Tells the request log of a text that is about to be typed, if the target is a password field.
    pub async fn note_if_password(&self, target: &Target, text: &str) {
        let Ok((frames, at)) = self.frames_for(ElementQuery::Target(target)).await else { return };
        if self.note_passwords_in(&frames[0], at).await {
            self.tab.context().requests().note_password(text);
        }
    }

    /// Returns whether the element `at` is a password field.
    async fn note_passwords_in(&self, frame: &str, at: Value) -> bool {
        let answer = self.ask(frame, "passwords", json!({ "at": at })).await;
        let Ok(Passwords { values, is_password }) = answer.and_then(read) else { return false };
        values.iter().for_each(|value| self.tab.context().requests().note_password(value));
        is_password
    }
}

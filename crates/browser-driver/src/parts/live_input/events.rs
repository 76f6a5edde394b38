//! Input that a person gives in a live view of the tab, passed on event by event.

use serde::Deserialize;

use super::LiveInput;
use crate::{
    cdp::{
        self, AnyCommand, DispatchMouseEvent, KeyEventType,
        MouseEventType::{MouseMoved, MousePressed, MouseReleased, MouseWheel},
    },
    parts::input::{META, Release, commands, hold},
};

/// An event from the person's browser. Points are in the tab's viewport, and `modifiers` is CDP's bit set.
#[derive(Clone, Debug, Deserialize)]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase")]
#[expect(missing_docs, reason = "the names are those of DOM events")]
pub enum RelayedInput {
    MouseMove(RelayedMouse),
    MouseDown(RelayedMouse),
    MouseUp(RelayedMouse),
    Wheel(RelayedMouse),
    Key { down: bool, key: String, code: String, key_code: u32, text: String, modifiers: u8 },
}

/// Where the mouse is and what is held, as a DOM event has it.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct RelayedMouse {
    x: f64,
    y: f64,
    button: usize,
    buttons: u8,
    clicks: u8,
    modifiers: u8,
    delta_x: f64,
    delta_y: f64,
}

impl LiveInput {
    /// Passes an event on without waiting, since the page's answer to it may be a dialog.
    pub fn relay(&self, input: RelayedInput) {
        // The browser would queue the event, and deliver it once the dialog closes.
        let is_release = matches!(input, RelayedInput::MouseUp(_) | RelayedInput::Key { down: false, .. });
        if self.dialogs.has_dialog() && !is_release {
            return;
        }
        if !matches!(input, RelayedInput::MouseMove(_) | RelayedInput::Wheel(_)) {
            self.tab.note_input();
        }
        match input {
            RelayedInput::MouseMove(mouse) => {
                // CDP wants the held button named, or it sees no drag.
                let held = [(1, 0), (4, 1), (2, 2)].into_iter().find(|(bit, _)| mouse.buttons & bit != 0);
                self.relay_mouse(MouseMoved, held.map(|(_, button)| button), &mouse);
            }
            RelayedInput::MouseDown(mouse) => self.relay_mouse(MousePressed, Some(mouse.button), &mouse),
            RelayedInput::MouseUp(mouse) => self.relay_mouse(MouseReleased, Some(mouse.button), &mouse),
            RelayedInput::Wheel(mouse) => self.relay_mouse(MouseWheel, None, &mouse),
            // The person's Command key stands for whichever key makes shortcuts where the tab runs.
            RelayedInput::Key { down, key, modifiers: META, .. } if key.len() == 1 => {
                if down
                    && let Ok((press, _, release)) =
                        hold(&["ControlOrMeta", &key], Release::LastFirst, self.tab.context().browser().is_on_macos())
                {
                    press.into_iter().chain(release).for_each(|event| self.relay_event(event));
                }
            }
            RelayedInput::Key { down, key, code, key_code, text, modifiers } => {
                let kind = match (down, text.is_empty()) {
                    (false, _) => KeyEventType::KeyUp,
                    (true, true) => KeyEventType::RawKeyDown,
                    (true, false) => KeyEventType::KeyDown,
                };
                self.relay_event(cdp::DispatchKeyEvent {
                    commands: commands(&code, modifiers, down && self.tab.context().browser().is_on_macos()),
                    kind,
                    key,
                    code,
                    windows_virtual_key_code: key_code,
                    unmodified_text: text.clone(),
                    text,
                    modifiers,
                    ..Default::default()
                });
            }
        }
    }

    pub(super) fn relay_event(&self, event: impl Into<AnyCommand>) {
        let reply = self.tab.session().send(event.into());
        *self.last_reply.lock() = Some(Box::pin(reply));
    }

    /// Waits until the page has received the events passed on so far. A script call would overtake them.
    pub(super) async fn until_relayed(&self) {
        let last = self.last_reply.lock().take();
        if let Some(reply) = last {
            // An event that the browser refused leaves nothing to wait for.
            let _ = reply.await;
        }
    }

    fn relay_mouse(&self, kind: cdp::MouseEventType, button: Option<usize>, mouse: &RelayedMouse) {
        use cdp::MouseButton::{Back, Forward, Left, Middle, Right};
        let button = button.and_then(|number| [Left, Middle, Right, Back, Forward].get(number).copied());
        let RelayedMouse { x, y, buttons, clicks, modifiers, delta_x, delta_y, .. } = *mouse;
        self.relay_event(DispatchMouseEvent {
            kind,
            x,
            y,
            button,
            buttons,
            click_count: clicks.into(),
            modifiers,
            delta_x,
            delta_y,
            force: 0.0,
        });
    }
}

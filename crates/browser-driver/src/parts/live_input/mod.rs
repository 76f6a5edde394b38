//! Input that a person gives in a live view of the tab: events, text, pastes and pickers.

mod events;

use std::sync::Arc;

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use serde_json::{Value, json};

pub use self::events::{RelayedInput, RelayedMouse};
use crate::{
    Dialogs, Error, Result, Tab,
    cdp::{self, KeyEventType},
    scripts::Bundle,
    tab::Handle,
};

/// How many frames and closed shadow trees the focus is followed through.
const MAX_FOCUS_DEPTH: usize = 32;
/// The most characters of a pasted or composed text that are typed key by key.
const MAX_TYPED_CHARS: usize = 64;

/// The element that has the keyboard focus.
struct Focus {
    frame: String,
    element: Handle,
}

/// The state of the focused element after a click or a key press.
pub struct FocusState {
    /// Whether the focus is where text can be typed.
    pub takes_text: bool,
    /// The list or picker that the input has opened.
    pub picker: Option<Picker>,
}

/// A list or picker that the live view draws instead of the browser's own.
pub struct Picker {
    /// The picker as `page/person/pickers.js` describes it.
    pub description: Value,
    input: Arc<LiveInput>,
    frame: String,
}

impl Picker {
    /// Sets the field to a value, or to the options of these indexes.
    pub async fn choose(&self, choice: Value) -> Result<()> {
        let LiveInput { tab, dialogs, .. } = &*self.input;
        tab.note_input();
        let chosen = dialogs.unless_modal(tab.call(Bundle::Person, &self.frame, "choose", choice)).await;
        chosen.transpose().map(drop)
    }
}

/// Passes a person's input on to a tab.
pub struct LiveInput {
    tab: Arc<Tab>,
    dialogs: Arc<Dialogs>,
    /// The reply to the last event that was passed on.
    last_reply: Mutex<Option<BoxFuture<'static, Result<Value>>>>,
}

impl LiveInput {
    pub(crate) fn new(tab: Arc<Tab>, dialogs: Arc<Dialogs>) -> Self {
        Self { last_reply: Mutex::default(), tab, dialogs }
    }

    /// Puts text where the focus is. With `is_paste`, the page gets the event of a paste first.
    pub async fn relay_text(&self, text: &str, is_paste: bool) -> Result<()> {
        self.tab.note_input();
        let focus = self.focus_after_input().await?;
        if is_paste && self.ask_focus(&focus, "offerPaste", text.into()).await? == true {
            return Ok(());
        }
        let field = self.ask_focus(&focus, "describeFocus", Value::Null).await?;
        match (field["takesText"] == true, field["holdsOneCharacter"] == true) {
            (true, false) => self.relay_event(cdp::InsertText { text: text.into() }),
            (false, _) if is_paste => {}
            // Inserted text goes to the caret, which stays in the last field when a select or a button has the focus.
            // Keys go to the focus, and a row of one-character boxes moves that on after each.
            _ => {
                for key in text.chars().filter(|it| !it.is_control()).take(MAX_TYPED_CHARS) {
                    let event = |kind| cdp::DispatchKeyEvent { kind, key: key.into(), ..Default::default() };
                    self.relay_event(cdp::DispatchKeyEvent { text: key.into(), ..event(KeyEventType::KeyDown) });
                    self.relay_event(event(KeyEventType::KeyUp));
                    self.until_relayed().await;
                }
            }
        }
        Ok(())
    }

    /// Reads the state of the focused element. A native picker is closed, since the live view cannot show it.
    pub async fn prompting(self: &Arc<Self>, was_tapped: bool) -> Result<FocusState> {
        let focus = self.focus_after_input().await?;
        let takes_text = self.ask_focus(&focus, "describeFocus", Value::Null).await?["takesText"] == true;
        let description = self.ask_focus(&focus, "openPicker", json!({ "wasTapped": was_tapped })).await?;
        if description["isOpen"] == true {
            // The picker consumes the key press. A key release would reach the page, so none is sent.
            self.relay_event(cdp::DispatchKeyEvent {
                kind: KeyEventType::RawKeyDown,
                key: "Escape".into(),
                code: "Escape".into(),
                windows_virtual_key_code: 27,
                ..Default::default()
            });
            self.until_relayed().await;
        }
        let picker = description.is_object().then(|| Picker { description, input: self.clone(), frame: focus.frame });
        Ok(FocusState { takes_text, picker })
    }

    async fn focus_after_input(&self) -> Result<Focus> {
        self.until_relayed().await;
        let mut frame = self.tab.id().to_owned();
        let mut tree: Option<Handle> = None;
        let mut found = None;
        for _ in 0..MAX_FOCUS_DEPTH {
            let Some(element) = self.tab.element_from(Bundle::Person, &frame, "deepestFocus", tree.as_ref()).await?
            else {
                break;
            };
            let node = element.describe().await?;
            found = Some(Focus { frame: frame.clone(), element });
            let closed_tree =
                node.shadow_roots.iter().find(|root| root.shadow_root_type == cdp::ShadowRootType::Closed);
            match (node.frame_id.filter(|id| *id != frame && self.tab.has_frame(id)), closed_tree) {
                (Some(inner), _) => {
                    frame = inner;
                    tree = None;
                }
                (None, Some(root)) => {
                    tree = Some(self.tab.isolated_world(&frame).await?.adopt(root.backend_node_id).await?);
                }
                (None, None) => break,
            }
        }
        found.ok_or(Error::DocumentGone)
    }

    async fn ask_focus(&self, Focus { frame, element }: &Focus, function: &str, argument: Value) -> Result<Value> {
        self.tab.call_on(Bundle::Person, frame, function, element, argument).await
    }
}

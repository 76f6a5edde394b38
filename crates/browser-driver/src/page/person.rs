//! What a person does in a live view that takes more than an event: text, pastes, pickers, and the tab's history.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Page, world::Handle};
use crate::{Error, Result, cdp::Fields, scripts::Bundle};

/// How many frames and closed shadow trees the focus is followed through.
const MAX_FOCUS_DEPTH: usize = 32;
/// No more than this is typed key by key for a text that came whole.
const MAX_TYPED_CHARS: usize = 64;

/// The element that has the keyboard.
struct Focus {
    frame: String,
    element: Handle,
}

/// What a click or a key has led to.
pub struct Prompting {
    /// Whether the focus is where text can be typed.
    pub takes_text: bool,
    /// The list or picker that it opened.
    pub picker: Option<Picker>,
}

/// A list or picker that is to be drawn in the browser's place.
pub struct Picker {
    /// As `page/person/pickers.js` gives it.
    pub description: Value,
    page: Page,
    frame: String,
}

/// Where one of the browser's own buttons leads.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "the names say it")]
pub enum Travel {
    Back,
    Forward,
    Reload,
}

impl Picker {
    /// Sets the field to a value, or to the options of these indexes.
    pub async fn choose(&self, choice: Value) -> Result<()> {
        self.page.note_input();
        let chosen = self.page.unless_modal(self.page.call(Bundle::Person, &self.frame, "choose", choice)).await;
        chosen.transpose().map(drop)
    }
}

impl Page {
    /// Puts text where the focus is. With `is_paste`, the page gets the event of a paste first.
    pub async fn relay_text(&self, text: &str, is_paste: bool) -> Result<()> {
        self.note_input();
        let focus = self.focus_after_input().await?;
        if is_paste && self.ask_focus(&focus, "offerPaste", text.into()).await? == true {
            return Ok(());
        }
        let field = self.ask_focus(&focus, "describeFocus", Value::Null).await?;
        match (field["takesText"] == true, field["holdsOneCharacter"] == true) {
            (true, false) => self.relay_event("Input.insertText", json!({ "text": text })),
            (false, _) if is_paste => {}
            // Inserted text goes to the caret, which stays in the last field when a select or a button has the focus.
            // Keys go to the focus, and a row of one-character boxes moves that on after each.
            _ => {
                for key in text.chars().filter(|it| !it.is_control()).take(MAX_TYPED_CHARS) {
                    self.relay_event("Input.dispatchKeyEvent", json!({ "type": "keyDown", "key": key, "text": key }));
                    self.relay_event("Input.dispatchKeyEvent", json!({ "type": "keyUp", "key": key }));
                    self.until_relayed().await;
                }
            }
        }
        Ok(())
    }

    /// Looks at what the input so far has led to. The browser's own picker is closed, since nobody can see it.
    pub async fn prompting(&self, was_tapped: bool) -> Result<Prompting> {
        let focus = self.focus_after_input().await?;
        let takes_text = self.ask_focus(&focus, "describeFocus", Value::Null).await?["takesText"] == true;
        let description = self.ask_focus(&focus, "openPicker", json!({ "wasTapped": was_tapped })).await?;
        if description["isOpen"] == true {
            // The picker takes the key. Its release would reach the page, so there is none.
            let escape =
                json!({ "type": "rawKeyDown", "key": "Escape", "code": "Escape", "windowsVirtualKeyCode": 27 });
            self.relay_event("Input.dispatchKeyEvent", escape);
            self.until_relayed().await;
        }
        let picker = description.is_object().then(|| Picker { description, page: self.clone(), frame: focus.frame });
        Ok(Prompting { takes_text, picker })
    }

    /// Starts to go there, as the browser's button would.
    pub async fn travel(&self, to: Travel) -> Result<()> {
        let (step, name) = match to {
            Travel::Back => (-1, "earlier"),
            Travel::Forward => (1, "later"),
            Travel::Reload => {
                self.session().post("Page.reload", json!({}));
                return Ok(());
            }
        };
        let history = self.session().send("Page.getNavigationHistory", json!({})).await?;
        let index = (history.number("currentIndex") as usize).checked_add_signed(step);
        let entry = index.and_then(|index| history.list("entries").get(index));
        let entry = entry.ok_or_else(|| Error::Refused(format!("This tab has no {name} page.")))?;
        self.session().post("Page.navigateToHistoryEntry", json!({ "entryId": entry["id"] }));
        Ok(())
    }

    /// Whether loading the page again would send a form again.
    pub fn came_from_post(&self) -> bool {
        self.state().storage.from_post
    }

    async fn focus_after_input(&self) -> Result<Focus> {
        self.until_relayed().await;
        let mut frame = self.id().to_owned();
        let mut tree: Option<Handle> = None;
        let mut found = None;
        for _ in 0..MAX_FOCUS_DEPTH {
            let Some(element) = self.element_from(Bundle::Person, &frame, "deepestFocus", tree.as_ref()).await? else {
                break;
            };
            let node = element.describe().await?;
            found = Some(Focus { frame: frame.clone(), element });
            let closed_tree = node.list("shadowRoots").iter().find(|root| root["shadowRootType"] == "closed");
            match (node["frameId"].as_str().filter(|id| *id != frame && self.has_frame(id)), closed_tree) {
                (Some(inner), _) => {
                    frame = inner.to_owned();
                    tree = None;
                }
                (None, Some(root)) => {
                    tree = Some(self.isolated_world(&frame).await?.adopt(&root["backendNodeId"]).await?);
                }
                (None, None) => break,
            }
        }
        found.ok_or(Error::DocumentGone)
    }

    async fn ask_focus(&self, Focus { frame, element }: &Focus, function: &str, argument: Value) -> Result<Value> {
        self.call_on(Bundle::Person, frame, function, element, argument).await
    }
}

//! Real input events, as a person's keyboard and mouse would send them.

mod editing;
mod keyboard;
mod layout;
mod mouse;
mod relayed;

use futures_util::future::{BoxFuture, join_all};
pub use mouse::{Button, Click};
pub use relayed::{RelayedInput, RelayedMouse};
use serde_json::Value;

use crate::{Error, Page, Result};

/// What is held down, and where the mouse is.
#[derive(Default)]
pub(crate) struct InputState {
    x: f64,
    y: f64,
    held: Vec<Button>,
    /// The data of the drag and drop under way.
    pub drag: Option<Value>,
    /// The reply to the last event that a person sent.
    relayed: Option<BoxFuture<'static, Result<Value>>>,
}

impl InputState {
    pub fn holds_button(&self) -> bool {
        !self.held.is_empty()
    }
}

impl Page {
    /// Sends a gesture's events together, so that none is left out when a dialog interrupts the wait for the first.
    async fn dispatch(&self, events: Vec<(&'static str, Value)>) -> Result<()> {
        self.until_begun().await;
        let replies = join_all(events.into_iter().map(|(method, params)| self.session().send(method, params))).await;
        match replies.into_iter().find_map(Result::err) {
            // Input that closes its own window has succeeded, though the page is gone.
            None | Some(Error::PageClosed) => Ok(()),
            Some(error) => Err(error),
        }
    }
}

//! Real input events, as a person's keyboard and mouse would send them.

mod editing;
mod keyboard;
mod layout;
mod mouse;

use std::sync::Arc;

use futures_util::future::join_all;
use serde_json::Value;

pub use self::mouse::{Button, Click};
pub(crate) use self::{
    keyboard::{Release, commands, hold},
    layout::META,
};
use crate::{
    Activity, Error, Result, Tab,
    cdp::{self, AnyCommand},
    tab::Watched,
};

/// What is held down, and where the mouse is.
#[derive(Default)]
struct Mouse {
    x: f64,
    y: f64,
    held: Vec<Button>,
    /// The data of the drag and drop under way.
    drag: Option<Value>,
}

/// The keyboard and the mouse of a tab.
pub struct Input {
    tab: Arc<Tab>,
    activity: Arc<Activity>,
    mouse: Watched<Mouse>,
}

impl Input {
    pub(crate) fn new(tab: Arc<Tab>, activity: Arc<Activity>) -> Self {
        Self { mouse: tab.watched(Mouse::default()), tab, activity }
    }

    pub(crate) fn holds_button(&self) -> bool {
        !self.mouse.lock().held.is_empty()
    }

    pub(crate) fn on_drag_intercepted(&self, event: &cdp::DragIntercepted) {
        self.mouse.update(|mouse| mouse.drag = Some(event.data.clone()));
    }

    /// Sends a gesture's events together, so that none is left out when a dialog interrupts the wait for the first.
    async fn dispatch(&self, events: Vec<AnyCommand>) -> Result<()> {
        self.activity.until_begun().await;
        let replies = join_all(events.into_iter().map(|event| self.tab.session().send(event))).await;
        match replies.into_iter().find_map(Result::err) {
            // Input that closes its own window has succeeded, though the page is gone.
            None | Some(Error::PageClosed) => Ok(()),
            Some(error) => Err(error),
        }
    }
}

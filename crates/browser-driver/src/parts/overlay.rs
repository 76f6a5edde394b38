//! What is drawn over a page for people to see: highlights, chapter cards and shown actions.

use std::{sync::Arc, time::Duration};

use futures_util::future::join_all;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{Dialogs, Error, Result, Tab, Target, error::within, scripts::Bundle};

const DRAW_LIMIT: Duration = Duration::from_secs(10);

/// How a tab shows each action before it happens.
#[derive(Clone, Debug)]
pub struct ShownActions {
    /// How long each action is shown.
    pub duration: Duration,
    /// The position of the title, such as `top` or `bottom-left`.
    pub position: String,
    /// True if an animated mouse pointer moves to the action.
    pub pointer: bool,
    /// The styles of the marker, the box and the title.
    pub style: ActionStyle,
}

/// CSS declarations for the parts of a shown action.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct ActionStyle {
    /// The style of a marker on the action's point, if one is wanted.
    pub point: Option<String>,
    /// The style of a box over the action's element, if one is wanted.
    pub highlight: Option<String>,
    /// The style of the title.
    pub title: Option<String>,
}

/// Where an action takes place.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "the names say it")]
pub enum Spot<'a> {
    Nowhere,
    Point(f64, f64),
    Element(&'a Target),
}

/// A box that a person drew on the viewport, and their words about it.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[expect(missing_docs, reason = "plain data")]
pub struct Mark {
    pub x: u32,
    pub y: u32,
    pub width: u32,
    pub height: u32,
    #[serde(skip_serializing)]
    pub text: String,
}

#[derive(Default)]
struct State {
    actions: Option<ShownActions>,
    /// The position of the drawn pointer, which is kept across documents.
    pointer: (f64, f64),
}

/// Draws over a tab.
pub struct Overlay {
    tab: Arc<Tab>,
    dialogs: Arc<Dialogs>,
    state: Mutex<State>,
}

impl Overlay {
    pub(crate) fn new(tab: Arc<Tab>, dialogs: Arc<Dialogs>) -> Self {
        Self { state: Mutex::default(), tab, dialogs }
    }

    /// Draws a box over the target's elements, which follows them until it is hidden or the document goes.
    pub async fn highlight(&self, target: &Target, style: Option<&str>) -> Result<()> {
        within(DRAW_LIMIT, "drawing the highlight", async {
            let found = self.tab.enter_frames(target).await?;
            let (frame, selector) = found.ok_or_else(|| Error::NoMatch(target.locator.clone()))?;
            // The overlay finds elements through this bundle.
            self.tab.world_with(Bundle::Inspect, &frame).await?;
            let request = json!({ "selector": selector, "locator": target.locator, "style": style });
            self.draw(&frame, "addHighlight", request).await
        })
        .await
    }

    /// Hides the target's highlight, or with `None` all of them.
    pub async fn hide_highlight(&self, target: Option<&Target>) {
        self.call_in_drawn_frames("removeHighlight", json!({ "locator": target.map(|target| &target.locator) })).await;
    }

    /// Draws these marks, numbered, in place of any earlier ones.
    pub async fn show_marks(&self, marks: &[Mark]) -> Result<()> {
        self.draw(self.tab.id(), "showMarks", json!(marks)).await
    }

    /// Shows a card over the page, and waits until it has gone.
    pub async fn show_chapter(&self, title: &str, description: Option<&str>, duration: Duration) -> Result<()> {
        let chapter = json!({ "title": title, "description": description, "duration": duration.as_millis() });
        self.draw(self.tab.id(), "showChapter", chapter).await?;
        tokio::time::sleep(duration).await;
        Ok(())
    }

    /// Makes [`announce`](Self::announce) show actions from now on.
    pub fn show_actions(&self, how: ShownActions) {
        self.state.lock().actions = Some(how);
    }

    /// Stops showing actions, and takes the pointer away.
    pub async fn hide_actions(&self) {
        self.state.lock().actions = None;
        self.dialogs.unless_modal(self.call_in_drawn_frames("hidePointer", Value::Null)).await;
    }

    /// Whether actions are shown.
    pub fn shows_actions(&self) -> bool {
        self.state.lock().actions.is_some()
    }

    /// Shows the next action and waits meanwhile, if actions are shown. The action's element may take `limit` to
    /// appear.
    ///
    /// Nothing fails here: what is wrong with the page or the element is the action's to report.
    pub async fn announce(&self, title: &str, spot: Spot<'_>, limit: Duration) {
        let Some(how) = self.state.lock().actions.clone() else { return };
        let (point, area) = match spot {
            Spot::Nowhere => (None, None),
            Spot::Point(x, y) => (Some((x, y)), None),
            Spot::Element(target) => {
                let Some(Ok(it)) = self.dialogs.unless_modal(self.tab.reveal(target, limit)).await else { return };
                let area = json!({ "x": it.x, "y": it.y, "width": it.width, "height": it.height });
                (Some((it.x + it.width / 2.0, it.y + it.height / 2.0)), Some(area))
            }
        };
        let from = point.filter(|_| how.pointer).map(|to| std::mem::replace(&mut self.state.lock().pointer, to));
        let [point, from] = [point, from].map(|at| at.map(|(x, y)| json!({ "x": x, "y": y })));
        let action = json!({
            "title": title,
            "duration": how.duration.as_millis(),
            "position": how.position,
            "style": how.style,
            "point": point,
            "from": from,
            "box": area,
        });
        if let Some(Ok(())) = self.dialogs.unless_modal(self.draw(self.tab.id(), "showAction", action)).await {
            tokio::time::sleep(how.duration).await;
        }
    }

    async fn draw(&self, frame: &str, function: &str, argument: Value) -> Result<()> {
        within(DRAW_LIMIT, "drawing over the page", self.tab.call(Bundle::Overlay, frame, function, argument)).await?;
        Ok(())
    }

    /// Calls `function` in each frame that has an overlay. A failure means that the frame and its overlay are gone.
    async fn call_in_drawn_frames(&self, function: &str, argument: Value) {
        let frames: Vec<_> = {
            let frames = self.tab.frames.lock();
            frames.all().filter(|(_, it)| it.bundles.contains(&Bundle::Overlay)).map(|(id, _)| id.clone()).collect()
        };
        join_all(frames.iter().map(|frame| self.draw(frame, function, argument.clone()))).await;
    }
}

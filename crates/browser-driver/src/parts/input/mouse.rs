//! Mouse events at points of the viewport, including the drag and drop that a held button can start.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{
    Input,
    keyboard::{Release, hold},
};
use crate::{
    Result,
    cdp::{
        self, AnyCommand, DispatchMouseEvent, DragEventType,
        MouseEventType::{MouseMoved, MousePressed, MouseReleased, MouseWheel},
    },
};

/// How long the browser may take to hand over a drag that the page has started.
const DRAG_HANDOVER: Duration = Duration::from_secs(1);

/// A mouse button.
#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "the names say it")]
pub enum Button {
    #[default]
    Left = 1,
    Right = 2,
    Middle = 4,
}

/// How to click.
#[derive(Clone, Debug)]
pub struct Click {
    /// The button to press.
    pub button: Button,
    /// The number of clicks.
    pub count: u32,
    /// The keys to hold meanwhile.
    pub modifiers: Vec<String>,
    /// How long the button stays down.
    pub delay: Duration,
}

impl Default for Click {
    fn default() -> Self {
        Self { button: Button::Left, count: 1, modifiers: Vec::new(), delay: Duration::ZERO }
    }
}

impl Input {
    /// Moves to a point and clicks there.
    pub async fn mouse_click(&self, x: f64, y: f64, click: &Click) -> Result<()> {
        self.place(x, y);
        self.send_click(click, true).await
    }

    /// Clicks where the mouse has just moved to.
    pub(crate) async fn click_in_place(&self, click: &Click) -> Result<()> {
        self.send_click(click, false).await
    }

    async fn send_click(&self, click: &Click, with_move: bool) -> Result<()> {
        let mut names = click.modifiers.clone();
        names.sort();
        let (mut events, modifiers, release_keys) =
            hold(&names, Release::InOrder, self.tab.context().browser().is_on_macos())?;
        events.extend(with_move.then(|| DispatchMouseEvent { modifiers, ..self.mouse_event(MouseMoved, None) }.into()));
        for click_count in 1..=click.count {
            let event = |down| DispatchMouseEvent { modifiers, click_count, ..self.button_event(click.button, down) };
            events.push(event(true).into());
            if !click.delay.is_zero() {
                self.dispatch(std::mem::take(&mut events)).await?;
                tokio::time::sleep(click.delay).await;
            }
            events.push(event(false).into());
        }
        events.extend(release_keys);
        self.dispatch(events).await
    }

    /// Moves the mouse. With the left button down, that may start or go on with a drag.
    pub async fn mouse_move(&self, x: f64, y: f64) -> Result<()> {
        self.place(x, y);
        if let Some(over) = self.drag_event(DragEventType::DragOver) {
            return self.dispatch(vec![over]).await;
        }
        let moved = self.mouse_event(MouseMoved, None).into();
        if !self.mouse.lock().held.contains(&Button::Left) {
            return self.dispatch(vec![moved]).await;
        }
        // Drags are intercepted, because the browser's own drag would follow the real mouse.
        self.tab.session().send(cdp::SetInterceptDrags { enabled: true }).await?;
        self.dispatch(vec![moved]).await?;
        if tokio::time::timeout(DRAG_HANDOVER, self.activity.has_drag_started()).await.unwrap_or_default() {
            let _ =
                tokio::time::timeout(DRAG_HANDOVER, self.mouse.until(|mouse| mouse.drag.is_some().then_some(()))).await;
        }
        self.tab.session().post(cdp::SetInterceptDrags { enabled: false });
        self.dispatch(Vec::from_iter(self.drag_event(DragEventType::DragEnter))).await
    }

    /// Puts a button down.
    pub async fn mouse_down(&self, button: Button) -> Result<()> {
        self.dispatch(vec![DispatchMouseEvent { click_count: 1, ..self.button_event(button, true) }.into()]).await
    }

    /// Lets a button go, which drops what is being dragged.
    pub async fn mouse_up(&self, button: Button) -> Result<()> {
        let released = DispatchMouseEvent { click_count: 1, ..self.button_event(button, false) }.into();
        let event = self.drag_event(DragEventType::Drop).unwrap_or(released);
        self.mouse.lock().drag = None;
        self.dispatch(vec![event]).await
    }

    /// Turns the wheel.
    pub async fn mouse_wheel(&self, delta_x: f64, delta_y: f64) -> Result<()> {
        self.dispatch(vec![DispatchMouseEvent { delta_x, delta_y, ..self.mouse_event(MouseWheel, None) }.into()]).await
    }

    /// Lets go of a drag that found no place to drop.
    pub(crate) fn abandon_drag(&self) {
        let released = self.button_event(Button::Left, false).into();
        let event = self.drag_event(DragEventType::DragCancel).unwrap_or(released);
        self.mouse.lock().drag = None;
        self.tab.session().post(event);
    }

    fn place(&self, x: f64, y: f64) {
        let mut mouse = self.mouse.lock();
        mouse.x = x;
        mouse.y = y;
    }

    fn button_event(&self, button: Button, down: bool) -> DispatchMouseEvent {
        {
            let held = &mut self.mouse.lock().held;
            held.retain(|other| *other != button);
            held.extend(down.then_some(button));
        }
        self.mouse_event(if down { MousePressed } else { MouseReleased }, Some(button))
    }

    fn mouse_event(&self, kind: cdp::MouseEventType, button: Option<Button>) -> DispatchMouseEvent {
        let super::Mouse { x, y, ref held, .. } = *self.mouse.lock();
        let button = button.or(held.last().copied()).map(|button| match button {
            Button::Left => cdp::MouseButton::Left,
            Button::Right => cdp::MouseButton::Right,
            Button::Middle => cdp::MouseButton::Middle,
        });
        let buttons = held.iter().map(|button| *button as u8).sum();
        let force = if held.is_empty() { 0.0 } else { 0.5 };
        DispatchMouseEvent { kind, x, y, button, buttons, force, ..Default::default() }
    }

    fn drag_event(&self, kind: DragEventType) -> Option<AnyCommand> {
        let mouse = self.mouse.lock();
        Some(cdp::DispatchDragEvent { kind, x: mouse.x, y: mouse.y, data: mouse.drag.clone()? }.into())
    }
}

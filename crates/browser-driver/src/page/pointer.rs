//! Mouse actions on elements: each waits until its element is visible, stable and really hit.

use std::time::Duration;

use serde_json::{Value, json};

use super::{
    Page,
    locate::{Attempts, Target},
};
use crate::{Click, Error, Result, cdp::Fields, input::Button, scripts::Bundle};

/// Where an element can be hit.
pub(super) struct Aim {
    pub frame: String,
    /// In that frame's viewport.
    pub local: Value,
    /// In the page's viewport.
    pub x: f64,
    pub y: f64,
}

impl Page {
    /// Clicks the target.
    pub async fn click(&self, target: &Target, click: &Click, limit: Duration) -> Result<()> {
        let attempts = Attempts::new(target);
        attempts.within(limit, self.gesture(&attempts, Some(click))).await
    }

    /// Moves the mouse onto the target.
    pub async fn hover(&self, target: &Target, limit: Duration) -> Result<()> {
        let attempts = Attempts::new(target);
        attempts.within(limit, self.gesture(&attempts, None)).await
    }

    /// Drags one element onto another.
    pub async fn drag(&self, from: &Target, to: &Target, limit: Duration) -> Result<()> {
        self.hover(from, limit).await?;
        let attempts = Attempts::new(to);
        let dragged = attempts.within(limit, async {
            self.mouse_down(Button::Left).await?;
            let aim = self.aim(&attempts, false, None).await?;
            self.mouse_move(aim.x, aim.y).await?;
            self.mouse_up(Button::Left).await
        });
        dragged.await.inspect_err(|_| self.abandon_drag())
    }

    /// Clicks or hovers. If the page moves something else under the pointer, its guard swallows that and we try again.
    pub(super) async fn gesture(&self, attempts: &Attempts<'_>, click: Option<&Click>) -> Result<()> {
        loop {
            let aim =
                self.aim(attempts, click.is_some(), Some(if click.is_some() { "click" } else { "hover" })).await?;
            let commits = self.state().frames.get(&aim.frame).map(|frame| frame.commits);
            match click {
                Some(click) => self.mouse_click(aim.x, aim.y, click).await?,
                None => self.mouse_move(aim.x, aim.y).await?,
            }
            let left = self.until(|state| {
                let frame = state.frames.get(&aim.frame);
                frame.is_none_or(|frame| frame.is_navigating() || Some(frame.commits) != commits).then_some(())
            });
            tokio::select! {
                biased;
                // Commands wait while a frame navigates, and a navigation is proof enough.
                _ = left => return Ok(()),
                swallowed = self.inspect(&aim.frame, "release", json!({})) => match swallowed {
                    Ok(Value::String(reason)) => attempts.failed(&reason).await,
                    _ => return Ok(()),
                }
            }
        }
    }

    pub(super) async fn aim(&self, attempts: &Attempts<'_>, enabled: bool, guard: Option<&str>) -> Result<Aim> {
        loop {
            let (frame, mut answer) =
                self.when_ready(attempts, "aim", json!({ "enabled": enabled, "guard": guard })).await?;
            let local = answer["point"].take();
            match self.in_page(&frame, local.clone(), true).await {
                Ok(Ok(point)) => {
                    if answer["scrolled"] == true && self.state().children.values().any(|child| child.is_frame) {
                        // The browser routes input between processes by the last frame that it drew.
                        let _ = self.call(Bundle::Support, self.id(), "frames", json!({ "count": 2 })).await;
                    }
                    return Ok(Aim { frame, local, x: point.number("x"), y: point.number("y") });
                }
                Ok(Err(reason)) => attempts.failed(&reason).await,
                Err(Error::DocumentGone) => attempts.failed("missing").await,
                Err(error) => return Err(error),
            }
        }
    }

    /// Maps a point of a frame into the page's viewport. With `check`, tells instead what covers the frame there.
    pub(super) async fn in_page(&self, frame: &str, mut point: Value, check: bool) -> Result<Result<Value, String>> {
        let mut frame = frame.to_owned();
        while let Some((parent, iframe)) = self.owner(&frame).await? {
            let mut mapped = self
                .inspect_element(&parent, "frameOffset", &iframe, json!({ "point": point, "check": check }))
                .await?;
            if let Some(reason) = mapped["wait"].as_str() {
                return Ok(Err(reason.to_owned()));
            }
            (point, frame) = (mapped["point"].take(), parent);
        }
        Ok(Ok(point))
    }
}

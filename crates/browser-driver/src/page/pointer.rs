//! Mouse actions on elements: each waits until its element is visible, stable and really hit, and sees its input arrive.

use std::time::Duration;

use futures_util::future::join_all;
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
    /// In the part of the page that is on the screen.
    pub x: f64,
    pub y: f64,
    /// How many documents the frame had had.
    commits: Option<u64>,
}

/// What became of input, as the guard in the target's frame saw it.
enum Delivery {
    Arrived,
    /// The guard kept it from the page, for this reason.
    Swallowed(String),
    Unseen,
}

const POINTER_UNSEEN: &str = "the pointer did not reach the element's frame";

impl Page {
    /// Clicks the target.
    pub async fn click(&self, target: &Target, click: &Click, limit: Duration) -> Result<()> {
        let attempts = Attempts::new(target);
        attempts.within(limit, self.click_until_it_arrives(&attempts, click)).await
    }

    /// Moves the mouse onto the target.
    pub async fn hover(&self, target: &Target, limit: Duration) -> Result<()> {
        let attempts = Attempts::new(target);
        attempts.within(limit, self.move_onto(&attempts, false, "hover")).await.map(drop)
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

    /// Presses again only if the guard has kept the press from the page.
    pub(super) async fn click_until_it_arrives(&self, attempts: &Attempts<'_>, click: &Click) -> Result<()> {
        loop {
            // The browser routes input to frames by what it last drew, which can lag behind a scroll. A misrouted
            // move does no harm, so with frames a move is sent first, and the press only once that has arrived.
            let has_frames = self.state().frames.all().nth(1).is_some();
            let aim = if has_frames {
                let aim = self.move_onto(attempts, true, "click").await?;
                attempts.clicking();
                self.click_in_place(click).await?;
                aim
            } else {
                let aim = self.aim(attempts, true, Some("click")).await?;
                attempts.clicking();
                self.mouse_click(aim.x, aim.y, click).await?;
                aim
            };
            match self.delivery(&aim, "press").await {
                Delivery::Arrived => return Ok(()),
                Delivery::Swallowed(reason) => attempts.failed(&reason).await,
                Delivery::Unseen => {
                    return Err(Error::Refused(
                        "The click was sent, but the element's frame did not get it. It was not repeated, because \
                         something else may have. Take a snapshot to see what happened."
                            .into(),
                    ));
                }
            }
        }
    }

    async fn move_onto(&self, attempts: &Attempts<'_>, enabled: bool, gesture: &str) -> Result<Aim> {
        loop {
            let aim = self.aim(attempts, enabled, Some(gesture)).await?;
            self.mouse_move(aim.x, aim.y).await?;
            match self.delivery(&aim, "move").await {
                // If the frame has navigated meanwhile, the point was computed for a document that is gone.
                Delivery::Arrived if gesture == "click" && self.commits_of(&aim.frame) != aim.commits => {
                    attempts.failed("missing").await
                }
                Delivery::Arrived => return Ok(aim),
                // While a button is down, moves go to the frame or the drag that it began in.
                Delivery::Unseen if self.state().input.holds_button() => return Ok(aim),
                Delivery::Unseen => attempts.failed(POINTER_UNSEEN).await,
                Delivery::Swallowed(reason) => attempts.failed(&reason).await,
            }
        }
    }

    async fn delivery(&self, aim: &Aim, input: &str) -> Delivery {
        let left = self.until(|state| {
            let frame = state.frames.get(&aim.frame);
            frame.is_none_or(|frame| frame.is_navigating() || Some(frame.commits) != aim.commits).then_some(())
        });
        let verdict = tokio::select! {
            biased;
            // Commands block while a frame navigates, so a navigation is taken as proof that the input arrived.
            _ = left => return Delivery::Arrived,
            verdict = self.inspect(&aim.frame, "release", json!({ "input": input })) => verdict,
        };
        // The end of the document or the tab also proves that the input arrived.
        let Ok(verdict) = verdict else { return Delivery::Arrived };
        match verdict["swallowed"].as_str() {
            Some(reason) => Delivery::Swallowed(reason.to_owned()),
            None if verdict["arrived"] == true || self.is_over_child_frame(aim).await => Delivery::Arrived,
            None => Delivery::Unseen,
        }
    }

    /// Whether the element holds a frame at that point, which rightly gets the input. A closed shadow tree can hide one.
    async fn is_over_child_frame(&self, aim: &Aim) -> bool {
        let children = self.state().frames.children_of(&aim.frame);
        let answers = join_all(children.iter().map(async |child| {
            let (_, iframe) = self.owner(child).await.ok()??;
            self.inspect_element(&aim.frame, "frameIsAt", &iframe, aim.local.clone()).await.ok()
        }));
        answers.await.iter().flatten().any(|answer| *answer == true)
    }

    fn commits_of(&self, frame: &str) -> Option<u64> {
        self.state().frames.get(frame).map(|frame| frame.commits)
    }

    pub(super) async fn aim(&self, attempts: &Attempts<'_>, enabled: bool, guard: Option<&str>) -> Result<Aim> {
        loop {
            let argument = json!({ "enabled": enabled, "guard": guard, "throughLabel": attempts.target.through_label });
            let (frame, mut answer) = self.when_ready(attempts, "aim", argument).await?;
            let local = answer["point"].take();
            let commits = self.commits_of(&frame);
            let has_moved = answer["scrolled"] == true || frame != self.id();
            if has_moved && guard.is_none() && self.state().children.values().any(|child| child.is_frame) {
                // The guard cannot confirm this input, so wait until the browser has drawn the frames where they now
                // are.
                let _ = self.call(Bundle::Support, self.id(), "frames", json!({ "count": 2 })).await;
            }
            match self.in_page(&frame, answer["onScreen"].take(), true).await {
                Ok(Ok(point)) => return Ok(Aim { frame, local, x: point.number("x"), y: point.number("y"), commits }),
                Ok(Err(reason)) => attempts.failed(&reason).await,
                Err(Error::DocumentGone) => attempts.failed("missing").await,
                Err(error) => return Err(error),
            }
        }
    }

    /// Maps a point of a frame into the page's viewport. With `check` it maps onto the screen, or tells what covers
    /// the frame there.
    pub(super) async fn in_page(&self, frame: &str, mut point: Value, check: bool) -> Result<Result<Value, String>> {
        let mut frame = frame.to_owned();
        while let Some((parent, iframe)) = self.owner(&frame).await? {
            let mut mapped = self
                .inspect_element(&parent, "frameOffset", &iframe, json!({ "point": point, "check": check }))
                .await?;
            if let Some(reason) = mapped["wait"].as_str() {
                return Ok(Err(reason.to_owned()));
            }
            point = mapped["point"].take();
            frame = parent;
        }
        Ok(Ok(point))
    }
}

//! Mouse actions on elements: each waits until its element is visible, stable and really hit, and sees its input arrive.

use std::time::Duration;

use futures_util::future::join_all;
use serde_json::{Value, json};

use super::Elements;
use crate::{
    Button, Click, Error, Result, Target,
    cdp::Fields,
    scripts::Bundle,
    tab::{Attempts, NotReady},
};

/// A point at which an element can be clicked.
pub(super) struct Aim {
    pub frame: String,
    /// The point in the viewport of `frame`.
    pub local: Value,
    /// The point in the visible part of the page.
    pub x: f64,
    pub y: f64,
    /// The frame's count of documents at that time, which shows a later navigation.
    commits: Option<u64>,
}

/// What became of input, as the guard in the target's frame saw it.
enum Delivery {
    Arrived,
    /// The guard blocked the input, for this reason.
    Swallowed(NotReady),
    Unseen,
}

impl Elements {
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
            self.input.mouse_down(Button::Left).await?;
            let aim = self.aim(&attempts, false, None).await?;
            self.input.mouse_move(aim.x, aim.y).await?;
            self.input.mouse_up(Button::Left).await
        });
        dragged.await.inspect_err(|_| self.input.abandon_drag())
    }

    /// Clicks the target. The click is retried only if the guard has blocked it.
    pub(super) async fn click_until_it_arrives(&self, attempts: &Attempts<'_>, click: &Click) -> Result<()> {
        loop {
            // The browser routes input to frames by what it last drew, which can lag behind a scroll. A misrouted
            // move does no harm, so with frames a move is sent first, and the press only once that has arrived.
            let has_frames = self.tab.frames.lock().all().nth(1).is_some();
            let aim = if has_frames {
                let aim = self.move_onto(attempts, true, "click").await?;
                attempts.clicking();
                self.input.click_in_place(click).await?;
                aim
            } else {
                let aim = self.aim(attempts, true, Some("click")).await?;
                attempts.clicking();
                self.input.mouse_click(aim.x, aim.y, click).await?;
                aim
            };
            match self.delivery(&aim, "press").await {
                Delivery::Arrived => return Ok(()),
                Delivery::Swallowed(reason) => attempts.failed(reason).await,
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
            self.input.mouse_move(aim.x, aim.y).await?;
            match self.delivery(&aim, "move").await {
                // If the frame has navigated meanwhile, the point was computed for a document that is gone.
                Delivery::Arrived if gesture == "click" && self.tab.commits_of(&aim.frame) != aim.commits => {
                    attempts.failed(NotReady::Missing).await
                }
                Delivery::Arrived => return Ok(aim),
                // While a button is down, moves go to the frame or the drag that it began in.
                Delivery::Unseen if self.input.holds_button() => return Ok(aim),
                Delivery::Unseen => attempts.failed(NotReady::PointerUnseen).await,
                Delivery::Swallowed(reason) => attempts.failed(reason).await,
            }
        }
    }

    async fn delivery(&self, aim: &Aim, input: &str) -> Delivery {
        let left = self.tab.frames.until(|frames| {
            let frame = frames.get(&aim.frame);
            frame.is_none_or(|frame| frame.is_navigating() || Some(frame.commits) != aim.commits).then_some(())
        });
        let verdict = tokio::select! {
            biased;
            // Commands block while a frame navigates, so a navigation is taken as proof that the input arrived.
            _ = left => return Delivery::Arrived,
            verdict = self.tab.inspect(&aim.frame, "release", json!({ "input": input })) => verdict,
        };
        // The end of the document or the tab also proves that the input arrived.
        let Ok(verdict) = verdict else { return Delivery::Arrived };
        match NotReady::in_answer(&verdict) {
            Some(reason) => Delivery::Swallowed(reason),
            None if verdict["arrived"] == true || self.is_over_child_frame(aim).await => Delivery::Arrived,
            None => Delivery::Unseen,
        }
    }

    /// Whether the element holds a frame at that point, which rightly gets the input. A closed shadow tree can hide one.
    async fn is_over_child_frame(&self, aim: &Aim) -> bool {
        let children = self.tab.frames.lock().children_of(&aim.frame);
        let answers = join_all(children.iter().map(async |child| {
            let (_, iframe) = self.tab.owner(child).await.ok()??;
            self.tab.inspect_element(&aim.frame, "frameIsAt", &iframe, aim.local.clone()).await.ok()
        }));
        answers.await.iter().flatten().any(|answer| *answer == true)
    }

    pub(super) async fn aim(&self, attempts: &Attempts<'_>, enabled: bool, guard: Option<&str>) -> Result<Aim> {
        loop {
            let argument = json!({ "enabled": enabled, "guard": guard });
            let (frame, mut answer) = self.tab.when_ready(attempts, "aim", argument).await?;
            let local = answer["point"].take();
            let commits = self.tab.commits_of(&frame);
            let has_moved = answer["scrolled"] == true || frame != self.tab.id();
            if has_moved && guard.is_none() && self.tab.children.lock().values().any(|child| child.is_frame) {
                // The guard cannot confirm this input, so wait until the browser has drawn the frames where they now
                // are.
                let _ = self.tab.call(Bundle::Support, self.tab.id(), "frames", json!({ "count": 2 })).await;
            }
            match self.tab.in_page(&frame, answer["onScreen"].take(), true).await {
                Ok(Ok(point)) => return Ok(Aim { frame, local, x: point.number("x"), y: point.number("y"), commits }),
                Ok(Err(reason)) => attempts.failed(reason).await,
                Err(Error::DocumentGone) => attempts.failed(NotReady::Missing).await,
                Err(error) => return Err(error),
            }
        }
    }
}

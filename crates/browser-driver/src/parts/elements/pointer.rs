//! Mouse actions on elements: each waits until its element is visible, stable and really hit, and sees its input arrive.

use std::time::Duration;

use futures_util::future::join_all;
use serde::Serialize;
use serde_json::{Value, json};

use super::{Elements, Point};
use crate::{
    Click, Error, Result, Target,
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

/// How to aim. `AimOptions` in `page/inspect/actions/aim.js` is its form in the page.
#[derive(Clone, Copy, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct AimOptions {
    pub enabled: bool,
    pub guard: Option<Gesture>,
    pub at: Option<Point>,
    pub takes_handle: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Gesture {
    Click,
    Hover,
}

impl AimOptions {
    pub fn hovering() -> Self {
        Self { guard: Some(Gesture::Hover), ..Self::default() }
    }
}

/// What the page got of a click.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Clicked {
    /// The press, the release and the click.
    Whole,
    /// The page replaced the element between the press and the release, so that it got no click.
    PressOnly,
}

/// What became of input, as the guard in the target's frame saw it.
enum Delivery {
    Arrived(Clicked),
    /// The guard blocked the input, for this reason.
    Swallowed(NotReady),
    Unseen,
}

impl Elements {
    /// Clicks the target: at these fractions of its box, or else at its middle.
    pub async fn click(&self, target: &Target, click: &Click, at: Option<Point>, limit: Duration) -> Result<Clicked> {
        let attempts = Attempts::new(target);
        attempts.within(limit, self.click_until_it_arrives(&attempts, click, at)).await
    }

    /// Moves the mouse onto the target.
    pub async fn hover(&self, target: &Target, limit: Duration) -> Result<()> {
        let attempts = Attempts::new(target);
        attempts.within(limit, self.move_onto(&attempts, AimOptions::hovering())).await.map(drop)
    }

    /// Selects the first occurrence of a phrase in the target.
    pub async fn select_phrase(&self, target: &Target, phrase: &str, limit: Duration) -> Result<()> {
        let attempts = Attempts::new(target);
        let selected = async {
            let (frame, answer) = self.tab.when_ready(&attempts, "selectPhrase", json!({ "phrase": phrase })).await?;
            for (end, modifiers) in answer.list("ends").iter().zip([Vec::new(), vec!["Shift".to_owned()]]) {
                let point = self.tab.in_page(&frame, end.clone(), true).await?;
                let point = point.map_err(|reason| Error::Refused(reason.to_string()))?;
                let click = Click { modifiers, ..Click::default() };
                self.input.mouse_click(point.number("x"), point.number("y"), &click).await?;
            }
            Ok(())
        };
        attempts.within(limit, selected).await
    }

    /// Clicks the target. The click is retried only if the guard has blocked it.
    pub(super) async fn click_until_it_arrives(
        &self,
        attempts: &Attempts<'_>,
        click: &Click,
        at: Option<Point>,
    ) -> Result<Clicked> {
        let options = AimOptions { enabled: true, guard: Some(Gesture::Click), at, takes_handle: false };
        loop {
            // The browser routes input to frames by what it last drew, which can lag behind a scroll. A misrouted
            // move does no harm, so with frames a move is sent first, and the press only once that has arrived.
            let has_frames = self.tab.frames.lock().all().nth(1).is_some();
            let aim = if has_frames {
                let aim = self.move_onto(attempts, options).await?;
                attempts.clicking();
                self.input.click_in_place(click).await?;
                aim
            } else {
                let aim = self.aim(attempts, options).await?;
                attempts.clicking();
                self.input.mouse_click(aim.x, aim.y, click).await?;
                aim
            };
            match self.delivery(&aim, "press").await {
                Delivery::Arrived(clicked) => return Ok(clicked),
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

    pub(super) async fn move_onto(&self, attempts: &Attempts<'_>, options: AimOptions) -> Result<Aim> {
        loop {
            let aim = self.aim(attempts, options).await?;
            self.input.mouse_move(aim.x, aim.y).await?;
            match self.delivery(&aim, "move").await {
                // If the frame has navigated meanwhile, the point was computed for a document that is gone.
                Delivery::Arrived(_)
                    if options.guard == Some(Gesture::Click) && self.tab.commits_of(&aim.frame) != aim.commits =>
                {
                    attempts.failed(NotReady::Missing).await
                }
                Delivery::Arrived(_) => return Ok(aim),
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
            _ = left => return Delivery::Arrived(Clicked::Whole),
            verdict = self.tab.inspect(&aim.frame, "release", json!({ "input": input })) => verdict,
        };
        // The end of the document or the tab also proves that the input arrived.
        let Ok(verdict) = verdict else { return Delivery::Arrived(Clicked::Whole) };
        match NotReady::in_answer(&verdict) {
            Some(reason) => Delivery::Swallowed(reason),
            None if verdict["wasReplaced"] == true => Delivery::Arrived(Clicked::PressOnly),
            None if verdict["arrived"] == true || self.is_over_child_frame(aim).await => {
                Delivery::Arrived(Clicked::Whole)
            }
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

    pub(super) async fn aim(&self, attempts: &Attempts<'_>, options: AimOptions) -> Result<Aim> {
        loop {
            let (frame, mut answer) = self.tab.when_ready(attempts, "aim", json!(options)).await?;
            let local = answer["point"].take();
            let commits = self.tab.commits_of(&frame);
            let has_moved = answer["scrolled"] == true || frame != self.tab.id();
            if has_moved && options.guard.is_none() && self.tab.children.lock().values().any(|child| child.is_frame) {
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

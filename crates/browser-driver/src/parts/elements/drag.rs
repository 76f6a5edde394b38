//! Drags an element as a hand does: by its handle, and in steps, so that the page sees the drag begin and follows it.

use std::time::Duration;

use serde_json::json;

use super::{Elements, Point, pointer::AimOptions};
use crate::{
    Button, Error, Result, Target,
    cdp::Fields,
    scripts::Bundle,
    tab::{Attempts, NotReady},
};

/// The distances of the first moves, in pixels. Libraries take a drag for begun after 3 to 10.
const LIFTING_MOVES: [f64; 2] = [4.0, 12.0];
const CARRYING_MOVES: u32 = 5;

/// Where a drag ends.
#[derive(Clone, Copy)]
pub enum DragEnd<'a> {
    /// On an element: at these fractions of its box, or else at its middle.
    On(&'a Target, Option<Point>),
    /// This many pixels from where it began.
    By(Point),
}

impl Point {
    fn towards(self, end: Self, share: f64) -> Self {
        Self { x: self.x + (end.x - self.x) * share, y: self.y + (end.y - self.y) * share }
    }
}

impl Elements {
    /// Drags an element.
    pub async fn drag(&self, from: &Target, end: DragEnd<'_>, limit: Duration) -> Result<()> {
        let attempts = Attempts::new(from);
        let options = AimOptions { takes_handle: true, ..AimOptions::hovering() };
        let aim = attempts.within(limit, self.move_onto(&attempts, options)).await?;
        let start = Point { x: aim.x, y: aim.y };
        let attempts = Attempts::new(if let DragEnd::On(target, _) = end { target } else { from });
        let dragged = attempts.within(limit, async {
            // A sortable list shifts its items under a drag, so the end is fixed beforehand where it can be.
            let fixed = self.drop_point(&attempts, start, end, false).await?.ok();
            self.input.mouse_down(Button::Left).await?;
            let heading = fixed.unwrap_or(Point { y: start.y + 100.0, ..start });
            let length = (heading.x - start.x).hypot(heading.y - start.y);
            let mut position = start;
            for distance in LIFTING_MOVES.into_iter().filter(|distance| *distance < length) {
                position = start.towards(heading, distance / length);
                self.carry_to(position).await?;
            }
            let goal = match fixed {
                Some(goal) => goal,
                None => loop {
                    match self.drop_point(&attempts, start, end, true).await? {
                        Ok(goal) => break goal,
                        Err(reason) => attempts.failed(reason).await,
                    }
                },
            };
            // The last move is sent twice, since a page learns what it is over only from a move that is there already.
            for step in (1..=CARRYING_MOVES).chain([CARRYING_MOVES]) {
                self.carry_to(position.towards(goal, f64::from(step) / f64::from(CARRYING_MOVES))).await?;
            }
            self.input.mouse_up(Button::Left).await
        });
        dragged.await.inspect_err(|_| self.input.abandon_drag())
    }

    /// Moves the mouse, and lets the page draw what follows from that.
    async fn carry_to(&self, Point { x, y }: Point) -> Result<()> {
        self.input.mouse_move(x, y).await?;
        self.tab.call(Bundle::Support, self.tab.id(), "frames", json!({ "count": 1 })).await.map(drop)
    }

    /// The point on the screen at which a drag ends, or why there is none yet.
    async fn drop_point(
        &self,
        attempts: &Attempts<'_>,
        start: Point,
        end: DragEnd<'_>,
        scrolls: bool,
    ) -> Result<Result<Point, NotReady>> {
        let at = match end {
            DragEnd::By(way) => return Ok(Ok(Point { x: start.x + way.x, y: start.y + way.y })),
            DragEnd::On(_, at) => at,
        };
        let located = async {
            let Some((frame, selector)) = self.tab.enter_frames(attempts.target).await? else {
                return Ok(Err(NotReady::Missing));
            };
            let request = json!({ "selector": selector, "at": at, "scrolls": scrolls });
            let mut answer = self.tab.inspect(&frame, "locateDrop", request).await?;
            match NotReady::in_answer(&answer) {
                Some(reason) => Ok(Err(reason)),
                // A frame's place is checked only beforehand, when nothing that is dragged can cover it.
                None => self.tab.in_page(&frame, answer["onScreen"].take(), !scrolls).await,
            }
        };
        match located.await {
            Err(Error::DocumentGone) => Ok(Err(NotReady::Missing)),
            point => Ok(point?.map(|point| Point { x: point.number("x"), y: point.number("y") })),
        }
    }
}

//! Elements as a caller names them, by ref or selector, and the retries that wait until one is ready.

use std::time::Duration;

use parking_lot::Mutex;
use serde_json::{Value, json};

use super::{NotReady, Tab};
use crate::{Error, Result, cdp::Fields};

/// The pauses between retries. They start short, for an element that is almost ready.
const RETRY_PAUSES_MS: [u64; 6] = [0, 10, 20, 50, 50, 100];
const CLICK_UNANSWERED: &str = "the click was sent, and the page is still busy. Take a snapshot before you repeat it";

/// An element as the caller named it. It is looked up again for each attempt, as a Playwright locator is.
#[derive(Clone, Debug)]
pub struct Target {
    /// The selectors. Each but the last selects the iframe in which the next applies.
    pub(crate) hops: Vec<String>,
    /// The locator in JavaScript, without `page.`.
    pub locator: String,
    /// The locator in the language that was asked for.
    pub code: String,
    /// The element as a person would name it, if it was at hand when the target was made.
    pub label: Option<String>,
}

impl Target {
    pub(crate) fn new(hops: Vec<String>, wording: &Value) -> Self {
        let label = wording["label"].as_str().map(str::to_owned);
        Self { hops, locator: wording.text("locator").to_owned(), code: wording.text("code").to_owned(), label }
    }

    /// The target's `aria-ref=` selector, if the target was named by a ref.
    pub fn as_ref_selector(&self) -> Option<&str> {
        self.hops
            .last()
            .map(String::as_str)
            .filter(|hop| hop.strip_prefix("aria-ref=").and_then(frame_number).is_some())
    }
}

/// Whether a target is a ref, and not a selector.
pub fn is_ref(text: &str) -> bool {
    frame_number(text).is_some()
}

/// The frame number of a ref: 0 for `e7`, 3 for `f3e7`.
pub(crate) fn frame_number(text: &str) -> Option<u32> {
    let digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let (frame, element) = text.split_once('e')?;
    match frame.strip_prefix('f') {
        _ if !digits(element) => None,
        None => frame.is_empty().then_some(0),
        Some(number) => digits(number).then(|| number.parse().unwrap_or(u32::MAX)),
    }
}

/// Why an element was not ready, attempt by attempt. It becomes the call log of a timeout.
pub(crate) struct Attempts<'a> {
    pub target: &'a Target,
    log: Mutex<Log>,
}

#[derive(Default)]
struct Log {
    count: usize,
    reasons: Vec<NotReady>,
    /// Whether the current attempt has sent its click.
    has_clicked: bool,
}

impl<'a> Attempts<'a> {
    pub fn new(target: &'a Target) -> Self {
        Self { target, log: Mutex::default() }
    }

    pub fn count(&self) -> usize {
        self.log.lock().count
    }

    /// Records that a click is being sent, so that a timeout message can say so.
    pub fn clicking(&self) {
        self.log.lock().has_clicked = true;
    }

    /// Notes a failed attempt, and pauses before the next.
    pub async fn failed(&self, reason: NotReady) {
        let pause = {
            let Log { count, reasons, has_clicked } = &mut *self.log.lock();
            *has_clicked = false;
            if reason != NotReady::Missing && reasons.len() < 8 && !reasons.contains(&reason) {
                reasons.push(reason);
            }
            *count += 1;
            RETRY_PAUSES_MS[(*count - 1).min(RETRY_PAUSES_MS.len() - 1)]
        };
        tokio::time::sleep(Duration::from_millis(pause)).await;
    }

    pub async fn within<T>(&self, limit: Duration, work: impl Future<Output = Result<T>>) -> Result<T> {
        tokio::time::timeout(limit, work).await.unwrap_or_else(|_| {
            let log = self.log.lock();
            let reasons =
                log.reasons.iter().map(NotReady::to_string).chain(log.has_clicked.then(|| CLICK_UNANSWERED.into()));
            let reasons: String = reasons.map(|reason| format!("\n    - {reason}")).collect();
            Err(Error::Timeout { limit, log: format!("  - waiting for {}{reasons}", self.target.locator) })
        })
    }
}

/// A rectangle of the document, in CSS pixels.
#[derive(Clone, Copy)]
pub(crate) struct Clip {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

impl Tab {
    /// The first ref prefix that this tab has not used.
    pub fn next_frame_number(&self) -> u32 {
        self.frames.lock().next_number
    }

    /// Starts this blank tab's ref prefixes at `first`, so that refs of the tab that it replaces are refused.
    pub fn number_frames_from(&self, first: u32) {
        let frames = &mut self.frames.lock();
        frames.first_number = first;
        frames.next_number = first;
        frames.renumber_main();
    }

    /// Records the highest ref that an in-page answer says its document has given out.
    pub(crate) fn note_last_ref(&self, frame: &str, answer: &Value) {
        if let Some(frame) = self.frames.lock().get_mut(frame) {
            frame.last_ref = frame.last_ref.max(answer["lastRef"].as_u64().unwrap_or_default());
        }
    }

    pub(crate) fn frame_numbered(&self, number: u32) -> Option<String> {
        self.frames.lock().all().find(|(_, frame)| frame.number == number).map(|(id, _)| id.clone())
    }

    /// The frame that holds the target and its selector there, or with no target the main frame.
    pub(crate) async fn frame_of<'a>(&self, target: Option<&'a Target>) -> Result<(String, Option<&'a str>)> {
        let Some(target) = target else { return Ok((self.id().to_owned(), None)) };
        let (frame, selector) =
            self.enter_frames(target).await?.ok_or_else(|| Error::NoMatch(target.locator.clone()))?;
        Ok((frame, Some(selector)))
    }

    /// The frame that holds the target, and its selector there.
    pub(crate) async fn enter_frames<'a>(&self, target: &'a Target) -> Result<Option<(String, &'a str)>> {
        let mut frame = Some(self.id().to_owned());
        let mut hops = target.hops.iter().peekable();
        while let Some(hop) = hops.next() {
            // A ref names its own frame.
            if let Some(number) = hop.strip_prefix("aria-ref=").and_then(|rest| frame_number(rest.split(' ').next()?)) {
                frame = self.frame_numbered(number);
            }
            let Some(current) = frame else { break };
            if hops.peek().is_none() {
                return Ok(Some((current, hop)));
            }
            frame = self.content_frame(&current, hop).await?;
        }
        Ok(None)
    }

    /// Calls an in-page step on the target until it no longer answers `wait`. Gives the frame and the last answer.
    pub(crate) async fn when_ready(
        &self,
        attempts: &Attempts<'_>,
        step: &str,
        mut argument: Value,
    ) -> Result<(String, Value)> {
        loop {
            let attempt = async {
                let Some((frame, selector)) = self.enter_frames(attempts.target).await? else { return Ok(None) };
                argument["selector"] = selector.into();
                argument["attempt"] = attempts.count().into();
                let answer = self.inspect(&frame, step, argument.clone()).await?;
                Ok(Some((frame, answer)))
            };
            match attempt.await {
                Ok(Some((_, Value::Null)) | None) | Err(Error::DocumentGone) => {
                    attempts.failed(NotReady::Missing).await
                }
                Ok(Some((frame, answer))) => match NotReady::in_answer(&answer) {
                    Some(reason) => attempts.failed(reason).await,
                    None => return Ok((frame, answer)),
                },
                Err(error) => return Err(error),
            }
        }
    }

    /// Scrolls the target into view, and gives its box in the page's viewport.
    pub(crate) async fn reveal(&self, target: &Target, limit: Duration) -> Result<Clip> {
        let attempts = Attempts::new(target);
        let revealed = async {
            let (frame, answer) = self.when_ready(&attempts, "reveal", json!({})).await?;
            let local = &answer["box"];
            let corner = self
                .in_page(&frame, json!({ "x": local["x"], "y": local["y"] }), false)
                .await?
                .map_err(|reason| Error::Refused(reason.to_string()))?;
            Ok(Clip {
                x: corner.number("x"),
                y: corner.number("y"),
                width: local.number("width"),
                height: local.number("height"),
            })
        };
        attempts.within(limit, revealed).await
    }

    /// Maps a point of a frame into the page's viewport. With `check` it maps onto the screen, or tells what covers
    /// the frame there.
    pub(crate) async fn in_page(&self, frame: &str, mut point: Value, check: bool) -> Result<Result<Value, NotReady>> {
        let mut frame = frame.to_owned();
        while let Some((parent, iframe)) = self.owner(&frame).await? {
            let mut mapped = self
                .inspect_element(&parent, "frameOffset", &iframe, json!({ "point": point, "check": check }))
                .await?;
            if let Some(reason) = NotReady::in_answer(&mapped) {
                return Ok(Err(reason));
            }
            point = mapped["point"].take();
            frame = parent;
        }
        Ok(Ok(point))
    }
}

#[cfg(test)]
mod tests {
    use super::frame_number;

    #[test]
    fn only_the_two_ref_shapes_are_refs() {
        assert_eq!(["e7", "f3e12"].map(frame_number), [Some(0), Some(3)]);
        assert_eq!(["e", "fe1", "table1", "e1 >> a", "f1", "#e1"].map(frame_number), [None; 6]);
    }
}

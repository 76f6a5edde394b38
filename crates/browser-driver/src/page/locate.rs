//! Turns what an agent calls an element, a ref or a selector, into something that can be acted on.

use std::time::Duration;

use futures_util::future::join_all;
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::{Page, snapshot::SNAPSHOT_LIMIT};
use crate::{Error, Result, cdp::Fields};

const ENTER_FRAME: &str = " >> internal:control=enter-frame >> ";
/// Pauses between attempts: short at first, for what is almost ready.
const RETRY_PAUSES_MS: [u64; 6] = [0, 10, 20, 50, 50, 100];
/// A child frame that takes longer to count its matches is passed over.
const FRAME_COUNT_LIMIT: Duration = Duration::from_secs(1);
const CLICK_UNANSWERED: &str = "the click was sent, and the page is still busy. Take a snapshot before you repeat it";

/// An element as the caller named it. It is looked up again for each attempt, as a Playwright locator is.
#[derive(Clone, Debug)]
pub struct Target {
    /// Selectors, each within the frame that the one before it selects.
    hops: Vec<String>,
    /// The locator in JavaScript, without `page.`.
    pub locator: String,
    /// The locator in the language that was asked for.
    pub code: String,
    pub(super) through_label: bool,
}

impl Target {
    fn new(hops: Vec<String>, wording: &Value) -> Self {
        let locator = wording.text("locator").to_owned();
        Self { hops, locator, code: wording.text("code").to_owned(), through_label: false }
    }

    /// Sets whether a control that cannot be hit itself is clicked through its label.
    pub fn through_label(self, through_label: bool) -> Self {
        Self { through_label, ..self }
    }

    /// Its `aria-ref=` selector, if a ref named it.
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
fn frame_number(text: &str) -> Option<u32> {
    let digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let (frame, element) = text.split_once('e')?;
    match frame.strip_prefix('f') {
        _ if !digits(element) => None,
        None => frame.is_empty().then_some(0),
        Some(number) => digits(number).then(|| number.parse().unwrap_or(u32::MAX)),
    }
}

/// Why an element was not ready, attempt by attempt. It becomes the call log of a timeout.
pub(super) struct Attempts<'a> {
    pub target: &'a Target,
    log: Mutex<Log>,
}

#[derive(Default)]
struct Log {
    count: usize,
    reasons: Vec<String>,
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

    /// Notes that a click goes out, so that a timeout does not read as if none had.
    pub fn clicking(&self) {
        self.log.lock().has_clicked = true;
    }

    /// Notes a failed attempt, and pauses before the next.
    pub async fn failed(&self, reason: &str) {
        let pause = {
            let Log { count, reasons, has_clicked } = &mut *self.log.lock();
            *has_clicked = false;
            if reason != "missing" && reasons.len() < 8 && !reasons.iter().any(|known| known == reason) {
                reasons.push(reason.to_owned());
            }
            *count += 1;
            RETRY_PAUSES_MS[(*count - 1).min(RETRY_PAUSES_MS.len() - 1)]
        };
        tokio::time::sleep(Duration::from_millis(pause)).await;
    }

    pub async fn within<T>(&self, limit: Duration, work: impl Future<Output = Result<T>>) -> Result<T> {
        tokio::time::timeout(limit, work).await.unwrap_or_else(|_| {
            let log = self.log.lock();
            let reasons = log.reasons.iter().map(String::as_str).chain(log.has_clicked.then_some(CLICK_UNANSWERED));
            let reasons: String = reasons.map(|reason| format!("\n    - {reason}")).collect();
            Err(Error::Timeout { limit, log: format!("  - waiting for {}{reasons}", self.target.locator) })
        })
    }
}

impl Page {
    /// Finds what `text` names, and words its locator in `language`. Nothing is waited for.
    pub async fn target(&self, text: &str, language: &str) -> Result<Target> {
        self.find_target(text, Some(language)).await
    }

    /// The same with a ref as its own locator. To word a better one, the whole page has to be searched.
    pub async fn unworded_target(&self, text: &str) -> Result<Target> {
        self.find_target(text, None).await
    }

    async fn find_target(&self, text: &str, language: Option<&str>) -> Result<Target> {
        let Some(number) = frame_number(text) else {
            let (target, is_here) = self.parse(text, language.unwrap_or("javascript")).await?;
            let exists = is_here || self.count(&target).await? > 0;
            return if exists { Ok(target) } else { Err(Error::NoMatch(text.to_owned())) };
        };
        if number < self.state().frames.first_number {
            return Err(Error::OutdatedRef(text.to_owned()));
        }
        let selector = format!("aria-ref={text}");
        let found = match self.frame_numbered(number) {
            Some(frame) => self.describe(&frame, selector, language).await,
            None => Ok(None),
        };
        match found {
            Ok(Some(target)) => Ok(target),
            Ok(None) | Err(Error::DocumentGone) => Err(Error::UnknownRef(text.to_owned())),
            Err(error) => Err(error),
        }
    }

    /// The first match in a frame, under the locator that a person would write for it.
    async fn describe(&self, frame: &str, selector: String, language: Option<&str>) -> Result<Option<Target>> {
        let Some(language) = language else {
            let count = self.inspect(frame, "count", json!({ "selector": selector })).await?;
            let locator = format!("locator('{selector}')");
            let wording = json!({ "locator": locator, "code": locator });
            return Ok((count != 0).then(|| Target::new(vec![selector], &wording)));
        };
        if frame != self.id() {
            let Some(generated) = self.normalize(frame, &selector).await? else { return Ok(None) };
            return self.make_target(vec![selector], &generated, language).await.map(Some);
        }
        let wording = self.inspect(frame, "describe", json!({ "selector": selector, "language": language })).await?;
        Ok(wording.is_object().then(|| Target::new(vec![selector], &wording)))
    }

    /// The first match of a selector, whether or not there is one yet.
    pub async fn first_match(&self, selector: &str) -> Result<Target> {
        let (mut target, _) = self.parse(selector, "javascript").await?;
        target.hops.last_mut().into_iter().for_each(|last| *last += " >> nth=0");
        Ok(target)
    }

    /// Also tells whether it is already known to match in the main frame.
    async fn parse(&self, text: &str, language: &str) -> Result<(Target, bool)> {
        let parsed = self.inspect(self.id(), "parse", json!({ "target": text, "language": language })).await?;
        let hops = parsed.list("hops").iter().filter_map(|hop| hop.as_str().map(str::to_owned)).collect();
        Ok((Target::new(hops, &parsed), parsed["matchesHere"] == true))
    }

    /// The first element in any frame that has this role and name.
    pub async fn find_by_role(&self, role: &str, name: &str, language: &str) -> Result<Option<Target>> {
        let selector = self.inspect(self.id(), "roleSelector", json!({ "role": role, "name": name })).await?;
        self.find_anywhere(selector.as_str().unwrap_or_default(), language).await
    }

    /// The first visible element in any frame that shows this text.
    pub async fn find_by_text(&self, text: &str, language: &str) -> Result<Option<Target>> {
        self.find_anywhere(&format!("{} >> visible=true", self.text_selector(text).await?), language).await
    }

    /// Whether a visible element shows this text: in `within`, or in any frame.
    pub async fn shows_text(&self, text: &str, within: Option<&Target>) -> Result<bool> {
        if let Some(within) = within {
            return self.has_visible_match(&self.text_within(within, text).await?).await;
        }
        let argument = json!({ "selector": format!("{} >> visible=true", self.text_selector(text).await?) });
        let frames = self.state().frames.ids();
        let counts = frames.iter().map(|frame| {
            let limit = if frame == self.id() { SNAPSHOT_LIMIT } else { FRAME_COUNT_LIMIT };
            tokio::time::timeout(limit, self.inspect(frame, "count", argument.clone()))
        });
        let mut verdict = Ok(false);
        for count in join_all(counts).await.into_iter().flatten() {
            match count {
                Ok(count) if count != 0 => return Ok(true),
                // A document that is going has not shown that the text is gone.
                count => verdict = verdict.and(count.map(|_| false)),
            }
        }
        verdict
    }

    /// Whether any match of the target is visible.
    pub async fn has_visible_match(&self, target: &Target) -> Result<bool> {
        let mut visible = target.clone();
        visible.hops.last_mut().into_iter().for_each(|last| *last += " >> visible=true");
        Ok(self.count(&visible).await? > 0)
    }

    /// The elements inside `outer` that show this text.
    pub async fn text_within(&self, outer: &Target, text: &str) -> Result<Target> {
        let mut inner = outer.clone();
        let selector = self.text_selector(text).await?;
        inner.hops.last_mut().into_iter().for_each(|last| *last += &format!(" >> {selector}"));
        Ok(inner)
    }

    pub(super) async fn text_selector(&self, text: &str) -> Result<String> {
        Ok(self
            .inspect(self.id(), "textSelector", json!({ "text": text }))
            .await?
            .as_str()
            .unwrap_or_default()
            .to_owned())
    }

    async fn find_anywhere(&self, selector: &str, language: &str) -> Result<Option<Target>> {
        let frames = self.state().frames.ids();
        for frame in frames {
            match self.normalize(&frame, selector).await {
                Ok(Some(found)) => {
                    return self
                        .make_target(found.split(ENTER_FRAME).map(str::to_owned).collect(), &found, language)
                        .await
                        .map(Some);
                }
                Ok(None) | Err(Error::DocumentGone) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(None)
    }

    /// How many elements match just now.
    pub async fn count(&self, target: &Target) -> Result<u64> {
        let Some((frame, selector)) = self.enter_frames(target).await? else { return Ok(0) };
        Ok(self.inspect(&frame, "count", json!({ "selector": selector })).await?.as_u64().unwrap_or_default())
    }

    /// The selector that a person would write for the first match, from the main frame down.
    async fn normalize(&self, frame: &str, selector: &str) -> Result<Option<String>> {
        let Value::String(mut generated) = self.inspect(frame, "generate", json!({ "selector": selector })).await?
        else {
            return Ok(None);
        };
        let mut frame = frame.to_owned();
        while let Some((parent, iframe)) = self.owner(&frame).await? {
            let outer = self.inspect_element(&parent, "generateFor", &iframe, Value::Null).await?;
            generated = format!("{}{ENTER_FRAME}{generated}", outer.as_str().unwrap_or_default());
            frame = parent;
        }
        Ok(Some(generated))
    }

    async fn make_target(&self, hops: Vec<String>, selector: &str, language: &str) -> Result<Target> {
        let wording = self.inspect(self.id(), "word", json!({ "selector": selector, "language": language })).await?;
        Ok(Target::new(hops, &wording))
    }

    fn frame_numbered(&self, number: u32) -> Option<String> {
        self.state().frames.all().find(|(_, frame)| frame.number == number).map(|(id, _)| id.clone())
    }

    /// The frame that holds the target and its selector there, or with no target the main frame.
    pub(super) async fn frame_of<'a>(&self, target: Option<&'a Target>) -> Result<(String, Option<&'a str>)> {
        let Some(target) = target else { return Ok((self.id().to_owned(), None)) };
        let (frame, selector) =
            self.enter_frames(target).await?.ok_or_else(|| Error::NoMatch(target.locator.clone()))?;
        Ok((frame, Some(selector)))
    }

    /// The frame that holds the target, and its selector there.
    pub(super) async fn enter_frames<'a>(&self, target: &'a Target) -> Result<Option<(String, &'a str)>> {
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
    pub(super) async fn when_ready(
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
                Ok(Some((_, answer))) if answer["wait"].is_string() => attempts.failed(answer.text("wait")).await,
                Ok(Some((_, Value::Null)) | None) | Err(Error::DocumentGone) => attempts.failed("missing").await,
                Ok(Some(ready)) => return Ok(ready),
                Err(error) => return Err(error),
            }
        }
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

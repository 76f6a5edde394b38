//! Finds elements by ref, selector, role or text, and waits for them.

use std::{ops::ControlFlow, sync::Arc, time::Duration};

use futures_util::future::join_all;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    Error, Result, Tab, Target,
    cdp::Fields,
    tab::{Attempts, NotReady, SNAPSHOT_LIMIT, frame_number},
};

const ENTER_FRAME: &str = " >> internal:control=enter-frame >> ";
/// A child frame that takes longer than this to count its matches is skipped.
const FRAME_COUNT_LIMIT: Duration = Duration::from_secs(1);

/// What can be read of a target's element, or of all of its elements.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
#[expect(missing_docs, reason = "the names say it")]
pub enum ElementProperty {
    TextContent,
    InnerText,
    #[serde(skip_deserializing)]
    InputValue,
    /// The value of a field, with a password masked. It is what a script reads.
    #[serde(rename(deserialize = "inputValue"))]
    ShownValue,
    OptionValue,
    Attribute,
    Checked,
    Enabled,
    Box,
    /// The title of the element's document.
    Title,
    /// False at once if there is no element.
    #[serde(rename(serialize = "visibleNow"))]
    Visible,
    Count,
    AllInnerTexts,
    AllTextContents,
}

impl ElementProperty {
    /// The value where nothing matches, or `None` if an element has to be waited for.
    fn of_nothing(self) -> Option<Value> {
        match self {
            Self::Visible => Some(json!(false)),
            Self::Count => Some(json!(0)),
            Self::AllInnerTexts | Self::AllTextContents => Some(json!([])),
            _ => None,
        }
    }
}

/// What is to be read of a target.
#[derive(Debug, Deserialize, Serialize)]
pub struct Question {
    target: String,
    what: ElementProperty,
    name: Option<String>,
}

/// Finds a tab's elements.
pub struct Locator {
    pub(crate) tab: Arc<Tab>,
}

impl Locator {
    /// Resolves a ref or a selector without waiting, and writes its locator in `language`.
    pub async fn target(&self, text: &str, language: &str) -> Result<Target> {
        self.find_target(text, Some(language)).await
    }

    /// Like [`target`](Self::target), but a ref is its own locator. That avoids the search of the page for a better
    /// one.
    pub async fn unworded_target(&self, text: &str) -> Result<Target> {
        self.find_target(text, None).await
    }

    async fn find_target(&self, text: &str, language: Option<&str>) -> Result<Target> {
        let Some(number) = frame_number(text) else {
            let (target, is_here) = self.parse(text, language.unwrap_or("javascript")).await?;
            let exists = is_here || self.count(&target).await? > 0;
            return if exists { Ok(target) } else { Err(Error::NoMatch(text.to_owned())) };
        };
        if number < self.tab.frames.lock().first_number {
            return Err(Error::OutdatedRef(text.to_owned()));
        }
        let selector = format!("aria-ref={text}");
        let found = match self.tab.frame_numbered(number) {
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
            let label = self.tab.inspect(frame, "label", json!({ "selector": selector })).await?;
            let locator = format!("locator('{selector}')");
            let wording = json!({ "locator": locator, "code": locator, "label": label });
            return Ok(label.is_string().then(|| Target::new(vec![selector], &wording)));
        };
        if frame != self.tab.id() {
            let Some(generated) = self.normalize(frame, &selector).await? else { return Ok(None) };
            let labelling = self.tab.inspect(frame, "label", json!({ "selector": selector }));
            let (label, target) = tokio::try_join!(labelling, self.make_target(vec![selector], &generated, language))?;
            return Ok(Some(Target { label: label.as_str().map(str::to_owned), ..target }));
        }
        let wording =
            self.tab.inspect(frame, "describe", json!({ "selector": selector, "language": language })).await?;
        Ok(wording.is_object().then(|| Target::new(vec![selector], &wording)))
    }

    /// The label of the main frame's element at a point, or else of the one that has the focus.
    pub async fn label_at(&self, point: Option<(f64, f64)>) -> Result<Option<String>> {
        Ok(self.tab.inspect(self.tab.id(), "labelOfAim", json!({ "point": point })).await?.as_str().map(str::to_owned))
    }

    /// The first match of a selector, whether or not there is one yet.
    pub async fn first_match(&self, selector: &str) -> Result<Target> {
        let (mut target, _) = self.parse(selector, "javascript").await?;
        target.hops.last_mut().into_iter().for_each(|last| *last += " >> nth=0");
        Ok(target)
    }

    /// All matches of a selector, whether or not there are any.
    pub async fn all_matches(&self, selector: &str) -> Result<Target> {
        Ok(self.parse(selector, "javascript").await?.0)
    }

    /// Reads a property of what a selector or a locator matches. `name` is that of an attribute.
    pub async fn read(&self, text: &str, what: ElementProperty, name: Option<&str>, limit: Duration) -> Result<Value> {
        let question = json!({ "target": text, "what": what, "name": name.unwrap_or_default(), "strict": true });
        let target = loop {
            let attempt = async {
                match self.tab.inspect(self.tab.id(), "readTarget", question.clone()).await? {
                    Value::Null => self.all_matches(text).await.map(ControlFlow::Continue),
                    mut answer => Ok(ControlFlow::Break(answer["value"].take())),
                }
            };
            match attempt.await {
                Ok(ControlFlow::Break(value)) => return Ok(value),
                Ok(ControlFlow::Continue(target)) => break target,
                Err(Error::DocumentGone) => tokio::time::sleep(Duration::from_millis(5)).await,
                Err(error) => return Err(error),
            }
        };
        if let Some(nothing) = what.of_nothing()
            && self.tab.enter_frames(&target).await?.is_none()
        {
            return Ok(nothing);
        }
        let attempts = Attempts::new(&target);
        Ok(attempts.within(limit, self.tab.when_ready(&attempts, "read", question)).await?.1["value"].take())
    }

    /// Answers as many of the questions as the main frame can in a moment, each with `{value}`, or else with null.
    pub async fn read_now(&self, questions: &[Question]) -> Result<Value> {
        match self.tab.inspect(self.tab.id(), "readTargets", json!(questions)).await {
            Err(Error::DocumentGone) => Ok(json!([])),
            answers => answers,
        }
    }

    /// Parses a selector. Also returns true if the selector is already known to match in the main frame.
    async fn parse(&self, text: &str, language: &str) -> Result<(Target, bool)> {
        let parsed = self.tab.inspect(self.tab.id(), "parse", json!({ "target": text, "language": language })).await?;
        let hops = parsed.list("hops").iter().filter_map(|hop| hop.as_str().map(str::to_owned)).collect();
        Ok((Target::new(hops, &parsed), parsed["label"].is_string()))
    }

    /// The first element in any frame that has this role and name.
    pub async fn find_by_role(&self, role: &str, name: &str, language: &str) -> Result<Option<Target>> {
        let selector = self.tab.inspect(self.tab.id(), "roleSelector", json!({ "role": role, "name": name })).await?;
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
        let frames = self.tab.frames.lock().ids();
        let counts = frames.iter().map(|frame| {
            let limit = if frame == self.tab.id() { SNAPSHOT_LIMIT } else { FRAME_COUNT_LIMIT };
            tokio::time::timeout(limit, self.tab.inspect(frame, "count", argument.clone()))
        });
        let mut verdict = Ok(false);
        for count in join_all(counts).await.into_iter().flatten() {
            match count {
                Ok(count) if count != 0 => return Ok(true),
                // A document that is being replaced does not prove that the text is gone.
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

    /// Waits until the first element of the main frame that shows `text` is visible, or is not. It outlasts navigations.
    pub async fn wait_for_text(&self, text: &str, visible: bool, limit: Duration) -> Result<()> {
        let state = if visible { "visible" } else { "hidden" };
        let mut last_seen = String::new();
        let waited = tokio::time::timeout(limit, async {
            // Wait in short rounds, so that a cancelled wait does not go on in the page. The first round checks without
            // waiting.
            let mut spell_ms = 0;
            loop {
                let attempt = async {
                    let selector = self.text_selector(text).await?;
                    let argument = json!({ "selector": selector, "state": state, "timeout": spell_ms });
                    self.tab.inspect(self.tab.id(), "until", argument).await
                };
                match attempt.await {
                    Ok(Value::String(seen)) => last_seen = seen,
                    Ok(_) => return Ok(()),
                    Err(Error::DocumentGone) => tokio::time::sleep(Duration::from_millis(5)).await,
                    Err(error) => return Err(error),
                }
                spell_ms = 250;
            }
        });
        waited.await.unwrap_or_else(|_| {
            let found =
                if last_seen.is_empty() { last_seen } else { format!("\n    - locator resolved to {last_seen}") };
            let log = format!("  - waiting for getByText({}).first() to be {state}{found}", Value::from(text));
            Err(Error::Timeout { limit, log })
        })
    }

    /// Waits until the target is there and visible.
    pub async fn wait_until_visible(&self, target: &Target, limit: Duration) -> Result<()> {
        let attempts = Attempts::new(target);
        let visible = async {
            while self.tab.when_ready(&attempts, "read", json!({ "what": "visible" })).await?.1["value"] != true {
                attempts.failed(NotReady::Hidden).await;
            }
            Ok(())
        };
        attempts.within(limit, visible).await
    }

    async fn text_selector(&self, text: &str) -> Result<String> {
        Ok(self
            .tab
            .inspect(self.tab.id(), "textSelector", json!({ "text": text }))
            .await?
            .as_str()
            .unwrap_or_default()
            .to_owned())
    }

    async fn find_anywhere(&self, selector: &str, language: &str) -> Result<Option<Target>> {
        let frames = self.tab.frames.lock().ids();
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

    /// The number of elements that match now.
    pub async fn count(&self, target: &Target) -> Result<u64> {
        let Some((frame, selector)) = self.tab.enter_frames(target).await? else { return Ok(0) };
        Ok(self.tab.inspect(&frame, "count", json!({ "selector": selector })).await?.as_u64().unwrap_or_default())
    }

    /// The selector that a person would write for the first match, from the main frame down.
    async fn normalize(&self, frame: &str, selector: &str) -> Result<Option<String>> {
        let Value::String(mut generated) = self.tab.inspect(frame, "generate", json!({ "selector": selector })).await?
        else {
            return Ok(None);
        };
        let mut frame = frame.to_owned();
        while let Some((parent, iframe)) = self.tab.owner(&frame).await? {
            let outer = self.tab.inspect_element(&parent, "generateFor", &iframe, Value::Null).await?;
            generated = format!("{}{ENTER_FRAME}{generated}", outer.as_str().unwrap_or_default());
            frame = parent;
        }
        Ok(Some(generated))
    }

    async fn make_target(&self, hops: Vec<String>, selector: &str, language: &str) -> Result<Target> {
        let wording =
            self.tab.inspect(self.tab.id(), "word", json!({ "selector": selector, "language": language })).await?;
        Ok(Target::new(hops, &wording))
    }
}

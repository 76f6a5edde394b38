//! Choosing from an ARIA combobox or list box, as a person does: open it, find the option, click that.

use std::time::Duration;

use serde::Deserialize;
use serde_json::json;
use tokio::time::{Instant, sleep};

use super::{Elements, SelectBy};
use crate::{Click, Error, Result, Target};

/// How long a list may take to close by itself after a choice.
const CLOSING_TIME: Duration = Duration::from_millis(200);
const POLL: Duration = Duration::from_millis(30);
/// How long a list may take to open before typing or scrolling is tried.
const OPENING_TIME: Duration = Duration::from_millis(400);

#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Kind {
    /// A `<select>`, or something that cannot be chosen from.
    Native,
    /// An `<input>` with a `<datalist>`.
    Suggesting,
    Editable,
    Closed,
}

#[derive(Deserialize)]
struct Control {
    kind: Kind,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct OptionSearch {
    r#ref: Option<String>,
    is_chosen: bool,
    /// The names of the first visible options.
    names: Vec<String>,
    has_scrolled: bool,
}

impl Elements {
    /// Chooses options of a `<select>`, an ARIA combobox, a list box or a `<datalist>` input.
    pub async fn choose(&self, target: &Target, values: &[String], by: SelectBy, limit: Duration) -> Result<()> {
        let (frame, selector) = self.tab.frame_of(Some(target)).await?;
        let Control { kind } = self.tab.ask_view(&frame, "beginChoice", json!({ "selector": selector })).await?;
        match (kind, values) {
            (Kind::Native, _) => return self.select(target, values, by, limit).await,
            (_, []) => return Err(Error::Refused("Give the option to choose: only a <select> can be emptied.".into())),
            (Kind::Suggesting, [value, ..]) => return self.fill(target, value, limit).await,
            _ => {}
        }
        for value in values {
            let choice = Choice { elements: self, target, frame: &frame, value, deadline: Instant::now() + limit };
            let option = choice.find(kind, limit).await?;
            if let Some(option) = option.r#ref.filter(|_| !option.is_chosen) {
                self.click(&self.locator.unworded_target(&option).await?, &Click::default(), None, limit).await?;
            }
        }
        // A multi-select list stays open, and covers the page.
        let deadline = Instant::now() + CLOSING_TIME;
        while self.tab.ask_view(&frame, "isListOpen", json!({})).await.unwrap_or(false) {
            if Instant::now() >= deadline {
                return self.input.press("Escape").await;
            }
            sleep(POLL).await;
        }
        Ok(())
    }
}

struct Choice<'a> {
    elements: &'a Elements,
    target: &'a Target,
    frame: &'a str,
    value: &'a str,
    deadline: Instant,
}

impl Choice<'_> {
    /// `is_open` is true once the control has been clicked.
    async fn seek(&self, is_open: bool, scrolls: Option<&str>) -> Result<OptionSearch> {
        let request = json!({ "value": self.value, "isOpen": is_open, "scrolls": scrolls });
        self.elements.tab.ask_view(self.frame, "seekOption", request).await
    }

    async fn seek_until(&self, deadline: Instant, is_done: impl Fn(&OptionSearch) -> bool) -> Result<OptionSearch> {
        loop {
            let sought = self.seek(true, None).await?;
            if is_done(&sought) || Instant::now() >= deadline.min(self.deadline) {
                return Ok(sought);
            }
            sleep(POLL).await;
        }
    }

    async fn find(&self, kind: Kind, limit: Duration) -> Result<OptionSearch> {
        let is_open = |sought: &OptionSearch| !sought.names.is_empty();
        let mut first = self.seek(false, None).await?;
        if !is_open(&first) {
            self.elements.click(self.target, &Click::default(), None, limit).await?;
            first = self.seek_until(Instant::now() + OPENING_TIME, is_open).await?;
        }
        if first.r#ref.is_some() {
            return Ok(first);
        }
        if kind == Kind::Editable {
            self.elements.fill(self.target, self.value, limit).await?;
        } else {
            let mut scrolls = "top";
            while Instant::now() < self.deadline && self.seek(true, Some(scrolls)).await?.has_scrolled {
                scrolls = "on";
                sleep(POLL).await;
            }
        }
        let last = self.seek_until(self.deadline, |sought| sought.r#ref.is_some()).await?;
        if last.r#ref.is_some() {
            return Ok(last);
        }
        let names = if is_open(&first) { first.names } else { last.names };
        let offered = if names.is_empty() { "It shows none".into() } else { format!("It shows {}", json!(names)) };
        let typed = if kind == Kind::Editable { " That text was typed into it." } else { "" };
        Err(Error::Refused(format!("{} has no option {}.{typed} {offered}.", self.target.locator, json!(self.value))))
    }
}

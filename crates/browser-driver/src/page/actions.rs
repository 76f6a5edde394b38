//! Filling, choosing, reading and waiting.

use std::{collections::BTreeMap, time::Duration};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    Page,
    locate::{Attempts, Target},
};
use crate::{Click, Error, Result};

/// How the values of a selection are matched to options.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[expect(missing_docs, reason = "the names say it")]
pub enum SelectBy {
    ValueOrLabel,
    Label,
}

/// What can be read off an element.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[expect(missing_docs, reason = "the names say it")]
pub enum Reading {
    TextContent,
    InnerText,
    InputValue,
    Checked,
}

/// A file that travels to the page whole: a dropped one, or one for a remote browser.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
#[expect(missing_docs, reason = "the names say it")]
pub struct DroppedFile {
    pub name: String,
    pub mime_type: String,
    pub base64: String,
}

impl Page {
    /// Replaces the text of a field, as a paste would.
    pub async fn fill(&self, target: &Target, text: &str, limit: Duration) -> Result<()> {
        let attempts = Attempts::new(target);
        let filled = async {
            let (_, answer) = self.when_ready(&attempts, "fill", json!({ "value": text })).await?;
            match text {
                _ if answer["insert"] != true => Ok(()),
                "" => self.press("Delete").await,
                _ => self.insert_text(text).await,
            }
        };
        attempts.within(limit, filled).await
    }

    /// Gives the target the keyboard focus.
    pub async fn focus(&self, target: &Target, limit: Duration) -> Result<()> {
        self.step(target, "focus", json!({}), limit).await.map(drop)
    }

    /// Chooses options of a `<select>`.
    pub async fn select(&self, target: &Target, values: &[String], by: SelectBy, limit: Duration) -> Result<()> {
        self.step(target, "select", json!({ "values": values, "by": by }), limit).await.map(drop)
    }

    /// Reads a property of the target.
    pub async fn read(&self, target: &Target, what: Reading, limit: Duration) -> Result<Value> {
        Ok(self.step(target, "read", json!({ "what": what, "strict": true }), limit).await?["value"].take())
    }

    async fn step(&self, target: &Target, step: &str, argument: Value, limit: Duration) -> Result<Value> {
        let attempts = Attempts::new(target);
        Ok(attempts.within(limit, self.when_ready(&attempts, step, argument)).await?.1)
    }

    /// Clicks a checkbox or radio button unless it already is as wanted.
    pub async fn set_checked(&self, target: &Target, wanted: bool, limit: Duration) -> Result<()> {
        let attempts = Attempts::new(target);
        let set = async {
            let (_, before) = self.when_ready(&attempts, "checked", json!({})).await?;
            if before["checked"] == wanted {
                return Ok(());
            }
            if before["radio"] == true && !wanted {
                return Err(Error::Refused(
                    "Cannot uncheck radio button. Radio buttons can only be unchecked by selecting another radio button in the same group.".into(),
                ));
            }
            self.click_until_it_arrives(&attempts, &Click::default()).await?;
            let (_, after) = self.when_ready(&attempts, "checked", json!({})).await?;
            if after["checked"] == wanted {
                Ok(())
            } else {
                Err(Error::Refused("Clicking the checkbox did not change its state".into()))
            }
        };
        attempts.within(limit, set).await
    }

    /// Drops files and data on the target, as if dragged from outside the page.
    pub async fn drop_on(
        &self,
        target: &Target,
        files: &[DroppedFile],
        data: &BTreeMap<String, String>,
        limit: Duration,
    ) -> Result<()> {
        let attempts = Attempts::new(target);
        let dropped = async {
            let aim = self.aim(&attempts, false, None).await?;
            self.when_ready(&attempts, "drop", json!({ "point": aim.local, "files": files, "data": data }))
                .await
                .map(drop)
        };
        attempts.within(limit, dropped).await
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
                    self.inspect(self.id(), "until", argument).await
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
}

//! Actions on elements. Each waits until its element is ready.

mod bound_text;
mod combobox;
mod pointer;
mod slider;

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use serde::Serialize;
use serde_json::{Value, json};

use crate::{Click, DroppedFile, Error, Input, Locator, Result, Tab, Target, tab::Attempts};

/// How the values of a selection are matched to options.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[expect(missing_docs, reason = "the names say it")]
pub enum SelectBy {
    ValueOrLabel,
    Label,
}

/// A property that can be read from an element.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[expect(missing_docs, reason = "the names say it")]
pub enum ElementProperty {
    TextContent,
    InnerText,
    InputValue,
    Checked,
}

/// Acts on a tab's elements.
pub struct Elements {
    pub(crate) tab: Arc<Tab>,
    pub(crate) input: Arc<Input>,
    pub(crate) locator: Arc<Locator>,
}

impl Elements {
    /// Replaces the text of a field, as a paste would.
    async fn fill(&self, target: &Target, text: &str, limit: Duration) -> Result<()> {
        let attempts = Attempts::new(target);
        let filled = async {
            let (_, answer) = self.tab.when_ready(&attempts, "fill", json!({ "value": text })).await?;
            match text {
                _ if answer["insert"] != true => Ok(()),
                "" => self.input.press("Delete").await,
                _ => self.input.insert_text(text).await,
            }
        };
        attempts.within(limit, filled).await
    }

    /// Gives the target the keyboard focus.
    pub async fn focus(&self, target: &Target, limit: Duration) -> Result<()> {
        self.step(target, "focus", json!({}), limit).await.map(drop)
    }

    /// Chooses options of a `<select>`.
    async fn select(&self, target: &Target, values: &[String], by: SelectBy, limit: Duration) -> Result<()> {
        self.step(target, "select", json!({ "values": values, "by": by }), limit).await.map(drop)
    }

    /// Reads a property of the target.
    pub async fn read(&self, target: &Target, what: ElementProperty, limit: Duration) -> Result<Value> {
        Ok(self.step(target, "read", json!({ "what": what, "strict": true }), limit).await?["value"].take())
    }

    async fn step(&self, target: &Target, step: &str, argument: Value, limit: Duration) -> Result<Value> {
        let attempts = Attempts::new(target);
        Ok(attempts.within(limit, self.tab.when_ready(&attempts, step, argument)).await?.1)
    }

    /// Clicks a checkbox or radio button unless it already is as wanted.
    pub async fn set_checked(&self, target: &Target, wanted: bool, limit: Duration) -> Result<()> {
        let attempts = Attempts::new(target);
        let set = async {
            let (_, before) = self.tab.when_ready(&attempts, "checked", json!({})).await?;
            if before["checked"] == wanted {
                return Ok(());
            }
            if before["radio"] == true && !wanted {
                return Err(Error::Refused(
                    "Cannot uncheck radio button. Radio buttons can only be unchecked by selecting another radio button in the same group.".into(),
                ));
            }
            self.click_until_it_arrives(&attempts, &Click::default()).await?;
            let (_, after) = self.tab.when_ready(&attempts, "checked", json!({})).await?;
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
            self.tab
                .when_ready(&attempts, "drop", json!({ "point": aim.local, "files": files, "data": data }))
                .await
                .map(drop)
        };
        attempts.within(limit, dropped).await
    }
}

//! Actions on elements. Each waits until its element is ready.

mod combobox;
mod drag;
mod pointer;
mod slider;
mod text;

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use self::pointer::AimOptions;
pub use self::{drag::DragEnd, pointer::Clicked};
use crate::{Click, DroppedFile, ElementProperty, Error, Input, Locator, Result, Tab, Target, tab::Attempts};

/// How the values of a selection are matched to options.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[expect(missing_docs, reason = "the names say it")]
pub enum SelectBy {
    ValueOrLabel,
    Label,
}

/// A position or an offset, in pixels or in fractions of an element's box.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[expect(missing_docs, reason = "the names say it")]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

/// Acts on a tab's elements.
pub struct Elements {
    pub(crate) tab: Arc<Tab>,
    pub(crate) input: Arc<Input>,
    pub(crate) locator: Arc<Locator>,
}

impl Elements {
    /// Gives the target the keyboard focus.
    pub async fn focus(&self, target: &Target, limit: Duration) -> Result<()> {
        self.step(target, "focus", json!({}), limit).await.map(drop)
    }

    /// Scrolls the target into view.
    pub async fn reveal(&self, target: &Target, limit: Duration) -> Result<()> {
        self.tab.reveal(target, limit).await.map(drop)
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
            self.click_until_it_arrives(&attempts, &Click::default(), None).await?;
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
            let aim = self.aim(&attempts, AimOptions::default()).await?;
            self.tab
                .when_ready(&attempts, "drop", json!({ "point": aim.local, "files": files, "data": data }))
                .await
                .map(drop)
        };
        attempts.within(limit, dropped).await
    }
}

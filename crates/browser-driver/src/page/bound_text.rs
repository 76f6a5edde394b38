//! Types a text that only some origins may have.

use std::time::Duration;

use serde_json::json;

use super::{Page, Target, locate::Attempts, world::call_in};
use crate::{Error, Result, scripts::Bundle};

impl Page {
    /// Puts `text` into the target if `may_have` passes the origin of its document. It then goes to that document alone,
    /// wherever the focus or the frame has gone meanwhile. With `as_keys` it is added key by key.
    pub async fn enter_bound_text(
        &self,
        target: &Target,
        text: &str,
        as_keys: bool,
        limit: Duration,
        may_have: impl FnOnce(&str) -> Result<()>,
    ) -> Result<()> {
        let attempts = Attempts::new(target);
        let (frame, _) = attempts.within(limit, self.when_ready(&attempts, "focus", json!({}))).await?;
        let world = self.world_with(Bundle::Support, &frame).await?;
        let origin = world.invoke("() => self.origin", Vec::new(), true).await?;
        may_have(origin["value"].as_str().unwrap_or_default())?;
        let ask = async |function, text: &str| {
            let answer = call_in(&world, Bundle::Support, function, vec![json!({ "value": text })], true).await?;
            let refusal = || {
                Error::Refused(
                    "The field has lost the focus or takes no text, so the secret was not typed whole.".into(),
                )
            };
            (answer["value"] == true).then_some(()).ok_or_else(refusal)
        };
        if !as_keys {
            self.fill(target, "", limit).await?;
            self.focus(target, limit).await?;
            return ask("insertText", text).await;
        }
        for character in text.chars() {
            ask("hasKeyboard", "").await?;
            self.type_text(character.encode_utf8(&mut [0; 4])).await?;
        }
        Ok(())
    }
}

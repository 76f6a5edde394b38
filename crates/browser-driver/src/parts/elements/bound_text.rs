//! Types text, such as a secret, that only some origins may receive.

use std::time::Duration;

use serde_json::json;

use super::Elements;
use crate::{
    Error, Result, Target,
    cdp::CallArgument,
    scripts::Bundle,
    tab::{Attempts, call_in},
};

impl Elements {
    /// Enters `text` into the target if `may_have` accepts the origin of its document. The text then goes only to that
    /// document, even if the focus moves or the frame navigates. With `as_keys` the text is appended key by key.
    pub async fn enter_bound_text(
        &self,
        target: &Target,
        text: &str,
        as_keys: bool,
        limit: Duration,
        may_have: impl FnOnce(&str) -> Result<()>,
    ) -> Result<()> {
        let attempts = Attempts::new(target);
        let (frame, _) = attempts.within(limit, self.tab.when_ready(&attempts, "focus", json!({}))).await?;
        let world = self.tab.world_with(Bundle::Support, &frame).await?;
        let origin = world.invoke("() => self.origin", Vec::new(), true).await?;
        may_have(origin.value.as_str().unwrap_or_default())?;
        let ask = async |function, text: &str| {
            let answer =
                call_in(&world, Bundle::Support, function, vec![CallArgument::Value(text.into())], true).await?;
            let refusal = || {
                Error::Refused(
                    "The field has lost the focus or takes no text, so the secret was not typed whole.".into(),
                )
            };
            (answer.value == true).then_some(()).ok_or_else(refusal)
        };
        if !as_keys {
            self.fill(target, "", limit).await?;
            self.focus(target, limit).await?;
            return ask("insertText", text).await;
        }
        for character in text.chars() {
            ask("hasKeyboard", "").await?;
            self.input.type_text(character.encode_utf8(&mut [0; 4])).await?;
        }
        Ok(())
    }
}

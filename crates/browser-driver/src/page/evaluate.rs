//! Runs the caller's JavaScript in the page's own world.

use std::time::Duration;

use serde_json::json;

use super::{
    Page,
    locate::{Attempts, Target},
    world::document_gone,
};
use crate::{
    Error, Result,
    cdp::Fields,
    error::within,
    scripts::{EVALUATE, OWN_SOURCE},
};

/// What the caller's JavaScript gave.
#[derive(Clone, Debug)]
pub struct Evaluation {
    /// The result as indented JSON, unless JSON has no form for it.
    pub json: Option<String>,
    /// Whether the source was a function, which was then called, or a plain expression.
    pub was_function: bool,
}

impl Page {
    /// Evaluates `source`. A function is called, with the target's element if there is one, and a promise is awaited.
    pub async fn evaluate(&self, source: &str, target: Option<&Target>, limit: Duration) -> Result<Evaluation> {
        within(limit, "waiting for the function to return", async {
            let (world, element) = match target {
                None => (self.main_world(self.id()).await?, None),
                Some(target) => {
                    let attempts = Attempts::new(target);
                    let (frame, _) = self.when_ready(&attempts, "read", json!({ "what": "visible", "strict": true })).await?;
                    let (_, selector) = self.enter_frames(target).await?.ok_or(Error::DocumentGone)?;
                    let ours = self.element(&frame, selector).await?.ok_or(Error::DocumentGone)?;
                    let described = ours.session.send("DOM.describeNode", ours.as_argument()).await.map_err(document_gone)?;
                    let world = self.main_world(&frame).await?;
                    let theirs = world.adopt(&described["node"]["backendNodeId"]).await?;
                    (world, Some(theirs))
                }
            };
            let arguments: Vec<_> = [json!({ "value": source })].into_iter().chain(element.as_ref().map(|it| it.as_argument())).collect();
            let function = format!("(...all) => {EVALUATE}.run(...all)\n//# sourceURL={OWN_SOURCE}\n");
            let call = json!({ "functionDeclaration": function, "arguments": arguments, "returnByValue": true, "userGesture": true });
            let result = world.invoke_with(call).await?["value"].take();
            Ok(Evaluation { json: result["json"].is_string().then(|| result.text("json").to_owned()), was_function: result["wasFunction"] == true })
        })
        .await
    }
}

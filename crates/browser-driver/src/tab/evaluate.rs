//! Runs the caller's JavaScript in the page's own world.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{
    Tab,
    frames::World,
    target::{Attempts, Target},
    world::Handle,
};
use crate::{
    Error, Result,
    cdp::{self, CallArgument, Fields},
    error::within,
    scripts::{ACTIVITY, OWN_SOURCE, TRACKER},
};

/// The largest result of a caller's code or a page's tool. The page holds a result to it before that crosses the pipe,
/// which all tabs of a browser share.
pub const MAX_RESULT_BYTES: usize = 16 << 20;

/// Refuses a result that is known to have `bytes` or more.
pub fn check_result_size(bytes: usize) -> Result<()> {
    if bytes <= MAX_RESULT_BYTES {
        return Ok(());
    }
    Err(Error::Refused(format!(
        "The code ran, but its result is too large: the limit is {} MiB. Return less, or a part at a time.",
        MAX_RESULT_BYTES >> 20
    )))
}

/// How the result of the caller's JavaScript is written.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ResultFormat {
    /// The result is returned as JSON.
    Json,
    /// The result is converted by JavaScript's `String`.
    String,
    /// As JSON if that loses nothing, and otherwise in the notation of Node's console.
    Default,
}

/// What the caller's function is called with.
#[derive(Clone, Copy)]
pub enum Subject<'a> {
    /// Nothing.
    Page,
    /// The target's one element.
    One(&'a Target),
    /// An array of the target's elements as they are now.
    All(&'a Target),
}

/// What the caller's JavaScript gave.
#[derive(Clone, Debug)]
pub struct Evaluation {
    /// The result as indented JSON, unless JSON has no form for it.
    pub json: Option<String>,
    /// The result in the format that was asked for, if that is not its JSON.
    pub text: Option<String>,
    /// Whether the source was a function, which was then called, or a plain expression.
    pub was_function: bool,
}

impl Tab {
    /// Evaluates `source`. A function is called with the subject, and a promise is awaited.
    pub async fn evaluate(
        &self,
        source: &str,
        subject: Subject<'_>,
        format: ResultFormat,
        limit: Duration,
    ) -> Result<Evaluation> {
        within(limit, "waiting for the function to return", async {
            let (world, element) = match subject {
                Subject::Page => (self.main_world(self.id()).await?, None),
                Subject::One(target) => self.in_main_world(target).await.map(|(world, one)| (world, Some(one)))?,
                Subject::All(target) => self.all_in_main_world(target).await.map(|(world, all)| (world, Some(all)))?,
            };
            let mut arguments = vec![CallArgument::Value(source.into())];
            arguments.extend(element.as_ref().map(Handle::as_argument));
            let format = json!(format);
            let body = format!("{TRACKER}?.evaluate(source, element, {MAX_RESULT_BYTES}, {format})");
            let function_declaration = format!("(source, element) => {body}\n//# sourceURL={OWN_SOURCE}\n");
            let call = cdp::CallFunctionOn {
                function_declaration,
                arguments,
                return_by_value: true,
                user_gesture: true,
                ..Default::default()
            };
            let mut result = world.invoke_with(call.clone()).await?.value;
            if result.is_null() {
                // A document that an attached browser brings back from its cache was loaded without our script.
                world.session.post(world.evaluation(ACTIVITY));
                result = world.invoke_with(call).await?.value;
            }
            let json = result["json"].as_str().map(str::to_owned);
            let text = result["text"].as_str().map(str::to_owned);
            check_result_size(text.as_ref().or(json.as_ref()).map_or(result.number("length") as usize, String::len))?;
            Ok(Evaluation { json, text, was_function: result["wasFunction"] == true })
        })
        .await
    }

    /// Waits for the target, and gives the main world of its frame with that world's handle of it.
    async fn in_main_world(&self, target: &Target) -> Result<(World, Handle)> {
        let (frame, _) =
            self.when_ready(&Attempts::new(target), "read", json!({ "what": "visible", "strict": true })).await?;
        let (_, selector) = self.enter_frames(target).await?.ok_or(Error::DocumentGone)?;
        let node = self.element(&frame, selector).await?.ok_or(Error::DocumentGone)?.describe().await?;
        let world = self.main_world(&frame).await?;
        let element = world.adopt(node.backend_node_id).await?;
        Ok((world, element))
    }

    /// The same for an array of all matches. They cross from world to world as the targets of events, in one round trip.
    async fn all_in_main_world(&self, target: &Target) -> Result<(World, Handle)> {
        let (frame, selector) = self.frame_of(Some(target)).await?;
        let world = self.main_world(&frame).await?;
        let array = world.invoke(&format!("() => {TRACKER}?.collectElements()"), Vec::new(), false).await?;
        let count = self.inspect(&frame, "handOver", json!({ "selector": selector })).await?;
        let unreachable = || Error::Refused("The page's elements cannot be given to a function here.".into());
        let array = Handle::of(&world.session, array).ok_or_else(unreachable)?;
        let length = world.invoke("all => all.length", vec![array.as_argument()], true).await?.value;
        if length == count { Ok((world, array)) } else { Err(unreachable()) }
    }
}

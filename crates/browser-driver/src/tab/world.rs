//! Calls into a frame's script worlds.

use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{
    Tab,
    frames::{WORLD_NAME, World},
};
use crate::{
    Error, Result,
    cdp::{CdpSession, Fields},
    remote_object::thrown,
    scripts::{Bundle, OWN_SOURCE},
};

/// The timeout of a call into a child frame, which may be stuck in its own process. The frame is then shown empty.
pub(crate) const CHILD_FRAME_LIMIT: Duration = Duration::from_secs(5);
pub(crate) const SNAPSHOT_LIMIT: Duration = Duration::from_secs(60);

/// A reference to an element, in one world. Dropping it lets the page collect the element.
pub(crate) struct Handle {
    pub session: CdpSession,
    pub object_id: String,
}

impl Handle {
    /// The handle of a `Runtime.RemoteObject`, unless it is null.
    pub fn of(session: &CdpSession, object: &Value) -> Option<Self> {
        Some(Self { session: session.clone(), object_id: object["objectId"].as_str()?.to_owned() })
    }

    pub fn as_argument(&self) -> Value {
        json!({ "objectId": self.object_id })
    }

    /// The element as a `DOM.Node`.
    pub async fn describe(&self) -> Result<Value> {
        Ok(self.session.send("DOM.describeNode", self.as_argument()).await.map_err(document_gone)?["node"].take())
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        self.session.post("Runtime.releaseObject", self.as_argument());
    }
}

impl World {
    /// Resolves a backend node id to a handle in this world.
    pub async fn adopt(&self, backend_node_id: &Value) -> Result<Handle> {
        let params = json!({ "backendNodeId": backend_node_id, "executionContextId": self.id });
        let resolved = self.session.send("DOM.resolveNode", params).await.map_err(document_gone)?;
        Handle::of(&self.session, &resolved["object"]).ok_or(Error::DocumentGone)
    }

    /// Calls `function` with CDP call arguments, awaits its result, and gives that as a `Runtime.RemoteObject`.
    pub fn invoke(
        &self,
        function: &str,
        arguments: Vec<Value>,
        by_value: bool,
    ) -> impl Future<Output = Result<Value>> + use<> {
        self.invoke_with(json!({ "functionDeclaration": function, "arguments": arguments, "returnByValue": by_value }))
    }

    pub fn invoke_with(&self, mut params: Value) -> impl Future<Output = Result<Value>> + use<> {
        params["uniqueContextId"] = self.unique_id.as_str().into();
        params["awaitPromise"] = true.into();
        let reply = self.session.send("Runtime.callFunctionOn", params);
        async move {
            let mut reply = reply.await.map_err(document_gone)?;
            match reply.get("exceptionDetails") {
                Some(details) => Err(Error::Script(thrown(details))),
                None => Ok(reply["result"].take()),
            }
        }
    }
}

/// Turns a protocol error into [`Error::DocumentGone`] if it means that. Chromium has no code for it, only messages.
pub(crate) fn document_gone(error: Error) -> Error {
    const SIGNS: [&str; 7] =
        ["context", "Context", "navigated or closed", "No frame", "collected", "Could not find object", "given id"];
    match &error {
        Error::Protocol { message, .. } if SIGNS.iter().any(|sign| message.contains(sign)) => Error::DocumentGone,
        _ => error,
    }
}

impl Tab {
    pub(crate) async fn main_world(&self, frame: &str) -> Result<World> {
        self.frames
            .until(|frames| match frames.get(frame) {
                Some(frame) => frame.main_world.clone().map(Ok),
                None => Some(Err(Error::DocumentGone)),
            })
            .await?
    }

    pub(crate) async fn isolated_world(&self, id: &str) -> Result<World> {
        let known = || {
            self.failure().map_or(Ok(()), Err)?;
            let frames = self.frames.lock();
            frames.get(id).map(|frame| (frame.isolated_world.clone(), frame.session.clone())).ok_or(Error::DocumentGone)
        };
        match known()? {
            (Some(world), _) => Ok(world),
            (None, session) => {
                session
                    .send("Page.createIsolatedWorld", json!({ "frameId": id, "worldName": WORLD_NAME }))
                    .await
                    .map_err(document_gone)?;
                known()?.0.ok_or(Error::DocumentGone)
            }
        }
    }

    /// The frame's isolated world, with `bundle` loaded or on its way ahead of any later command.
    pub(crate) async fn world_with(&self, bundle: Bundle, id: &str) -> Result<World> {
        self.isolated_world(id).await?;
        let mut frames = self.frames.lock();
        let frame = frames.get_mut(id).ok_or(Error::DocumentGone)?;
        let world = frame.isolated_world.clone().ok_or(Error::DocumentGone)?;
        if !frame.bundles.contains(&bundle) {
            frame.bundles.push(bundle);
            // The text is the same for every document, so that V8 compiles it once per process.
            let load =
                format!("void (globalThis.{} = {})\n//# sourceURL={OWN_SOURCE}", bundle.global(), bundle.source());
            world.session.post("Runtime.evaluate", json!({ "expression": load, "uniqueContextId": world.unique_id }));
            if bundle == Bundle::Inspect {
                let settings = json!({
                    "refPrefix": frame.ref_prefix(),
                    "firstRef": frame.last_ref + 1,
                    "testIdAttribute": self.context().options().test_id_attribute,
                    "hasSecrets": self.context().options().has_secrets,
                });
                drop(world.invoke(&caller(bundle, "configure"), vec![json!({ "value": settings })], true));
            }
        }
        Ok(world)
    }

    /// Calls a function of a bundle with one JSON argument, and gives its result as JSON.
    pub(crate) async fn call(&self, bundle: Bundle, frame: &str, function: &str, argument: Value) -> Result<Value> {
        let world = self.world_with(bundle, frame).await?;
        Ok(call_in(&world, bundle, function, vec![json!({ "value": argument })], true).await?["value"].take())
    }

    pub(crate) async fn inspect(&self, frame: &str, function: &str, argument: Value) -> Result<Value> {
        self.call(Bundle::Inspect, frame, function, argument).await
    }

    /// Calls a function of the inspecting bundle that takes an element first.
    pub(crate) async fn inspect_element(
        &self,
        frame: &str,
        function: &str,
        element: &Handle,
        argument: Value,
    ) -> Result<Value> {
        self.call_on(Bundle::Inspect, frame, function, element, argument).await
    }

    /// Calls a function of a bundle that takes an element first.
    pub(crate) async fn call_on(
        &self,
        bundle: Bundle,
        frame: &str,
        function: &str,
        element: &Handle,
        argument: Value,
    ) -> Result<Value> {
        let world = self.world_with(bundle, frame).await?;
        let arguments = vec![element.as_argument(), json!({ "value": argument })];
        Ok(call_in(&world, bundle, function, arguments, true).await?["value"].take())
    }

    /// The element that a function of a bundle gives for a node, or for none.
    pub(crate) async fn element_from(
        &self,
        bundle: Bundle,
        frame: &str,
        function: &str,
        node: Option<&Handle>,
    ) -> Result<Option<Handle>> {
        let world = self.world_with(bundle, frame).await?;
        let arguments = node.map(Handle::as_argument).into_iter().collect();
        Ok(Handle::of(&world.session, &call_in(&world, bundle, function, arguments, false).await?))
    }

    /// The one element that `selector` matches in a frame.
    pub(crate) async fn element(&self, frame: &str, selector: &str) -> Result<Option<Handle>> {
        let world = self.world_with(Bundle::Inspect, frame).await?;
        let argument = json!({ "value": { "selector": selector, "strict": true } });
        Ok(Handle::of(&world.session, &call_in(&world, Bundle::Inspect, "element", vec![argument], false).await?))
    }

    /// The frame inside the iframe that `selector` matches, if there is one yet.
    pub(crate) async fn content_frame(&self, frame: &str, selector: &str) -> Result<Option<String>> {
        let Some(element) = self.element(frame, selector).await? else { return Ok(None) };
        let node = element.describe().await?;
        if !matches!(node.text("nodeName").to_uppercase().as_str(), "IFRAME" | "FRAME") {
            return Err(Error::Refused(format!(
                "Selector \"{selector}\" resolved to <{}>, <iframe> was expected",
                node.text("localName")
            )));
        }
        Ok(node["frameId"].as_str().filter(|id| self.has_frame(id)).map(str::to_owned))
    }

    /// A frame's parent and its iframe element in that parent, or `None` for the main frame.
    pub(crate) async fn owner(&self, frame: &str) -> Result<Option<(String, Handle)>> {
        let Some(parent) = self.frames.lock().get(frame).ok_or(Error::DocumentGone)?.parent.clone() else {
            return Ok(None);
        };
        let world = self.isolated_world(&parent).await?;
        let owner =
            world.session.send("DOM.getFrameOwner", json!({ "frameId": frame })).await.map_err(document_gone)?;
        Ok(Some((parent, world.adopt(&owner["backendNodeId"]).await?)))
    }

    pub(crate) async fn ask_view<T: DeserializeOwned>(
        &self,
        frame: &str,
        function: &str,
        argument: Value,
    ) -> Result<T> {
        self.world_with(Bundle::Inspect, frame).await?;
        let answer = self.call(Bundle::View, frame, function, argument).await?;
        self.note_last_ref(frame, &answer);
        serde_json::from_value(answer)
            .map_err(|error| Error::Script(format!("{function} gave a wrong answer: {error}")))
    }

    pub(crate) async fn evaluate_isolated(&self, frame: &str, expression: &str) -> Result<Value> {
        let world = self.isolated_world(frame).await?;
        Ok(world.invoke(&format!("() => {expression}"), Vec::new(), true).await?["value"].take())
    }
}

fn caller(bundle: Bundle, function: &str) -> String {
    format!("(...all) => {}.{function}(...all)", bundle.global())
}

pub(crate) async fn call_in(
    world: &World,
    bundle: Bundle,
    function: &str,
    arguments: Vec<Value>,
    by_value: bool,
) -> Result<Value> {
    world.invoke(&caller(bundle, function), arguments, by_value).await.map_err(|error| match error {
        // The agent needs what our script says, not where in it that was thrown.
        Error::Script(text) => {
            let said = text.split("\n    at ").next().unwrap_or_default();
            // These errors have no class prefix: upstream raises the first two outside the page, and a person reads the
            // third.
            let bare = said.strip_prefix("Error: ").filter(|_| matches!(function, "parse" | "drop" | "choose"));
            Error::Script(bare.unwrap_or(said).to_owned())
        }
        other => other,
    })
}

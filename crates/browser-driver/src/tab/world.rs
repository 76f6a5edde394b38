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
    cdp::{self, CallArgument, CdpSession},
    remote_object::thrown,
    scripts::{Bundle, OWN_SOURCE, TRACKER},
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
    /// The handle of an object, unless it is null.
    pub fn of(session: &CdpSession, object: cdp::RemoteObject) -> Option<Self> {
        Some(Self { session: session.clone(), object_id: object.object_id? })
    }

    pub fn as_argument(&self) -> CallArgument {
        CallArgument::ObjectId(self.object_id.clone())
    }

    pub async fn describe(&self) -> Result<cdp::Node> {
        let describe = cdp::DescribeNode { object_id: Some(self.object_id.clone()), backend_node_id: None };
        Ok(self.session.send(describe).await.map_err(document_gone)?.node)
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        self.session.post(cdp::ReleaseObject { object_id: self.object_id.clone() });
    }
}

impl World {
    /// Resolves a backend node id to a handle in this world.
    pub async fn adopt(&self, backend_node_id: i64) -> Result<Handle> {
        let params = cdp::ResolveNode { backend_node_id, execution_context_id: self.id };
        let resolved = self.session.send(params).await.map_err(document_gone)?;
        Handle::of(&self.session, resolved.object).ok_or(Error::DocumentGone)
    }

    /// A command that evaluates `expression` in this world.
    pub fn evaluation(&self, expression: impl Into<String>) -> cdp::Evaluate {
        cdp::Evaluate { unique_context_id: Some(self.unique_id.clone()), ..cdp::Evaluate::of(expression) }
    }

    /// Calls `function` and awaits its result.
    pub fn invoke(
        &self,
        function: &str,
        arguments: Vec<CallArgument>,
        by_value: bool,
    ) -> impl Future<Output = Result<cdp::RemoteObject>> + use<> {
        self.invoke_with(cdp::CallFunctionOn {
            function_declaration: function.into(),
            arguments,
            return_by_value: by_value,
            ..Default::default()
        })
    }

    pub fn invoke_with(&self, call: cdp::CallFunctionOn) -> impl Future<Output = Result<cdp::RemoteObject>> + use<> {
        let call = cdp::CallFunctionOn { unique_context_id: self.unique_id.clone(), await_promise: true, ..call };
        let reply = self.session.send(call);
        async move {
            let reply = reply.await.map_err(document_gone)?;
            match reply.exception_details {
                Some(details) => Err(script_error(&details)),
                None => Ok(reply.result),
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
                let create = cdp::CreateIsolatedWorld { frame_id: id.into(), world_name: WORLD_NAME.into() };
                session.send(create).await.map_err(document_gone)?;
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
            world.session.post(world.evaluation(load));
            if let Some(main) = frame.main_world.as_ref().filter(|_| bundle == Bundle::View) {
                // Only the DevTools console has a function that lists an element's listeners.
                let learn = main.evaluation(format!("{TRACKER}?.learnListeners(window.getEventListeners)"));
                main.session.post(cdp::Evaluate { include_command_line_api: true, silent: true, ..learn });
            }
            if bundle == Bundle::Inspect {
                let settings = json!({
                    "refPrefix": frame.ref_prefix(),
                    "firstRef": frame.last_ref + 1,
                    "testIdAttribute": self.context().options().test_id_attribute,
                    "hasSecrets": self.context().options().has_secrets,
                });
                drop(world.invoke(&caller(bundle, "configure"), vec![CallArgument::Value(settings)], true));
            }
        }
        Ok(world)
    }

    /// Calls a function of a bundle with one JSON argument, and gives its result as JSON.
    pub(crate) async fn call(&self, bundle: Bundle, frame: &str, function: &str, argument: Value) -> Result<Value> {
        let world = self.world_with(bundle, frame).await?;
        Ok(call_in(&world, bundle, function, vec![CallArgument::Value(argument)], true).await?.value)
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
        let arguments = vec![element.as_argument(), CallArgument::Value(argument)];
        Ok(call_in(&world, bundle, function, arguments, true).await?.value)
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
        Ok(Handle::of(&world.session, call_in(&world, bundle, function, arguments, false).await?))
    }

    /// The one element that `selector` matches in a frame.
    pub(crate) async fn element(&self, frame: &str, selector: &str) -> Result<Option<Handle>> {
        let world = self.world_with(Bundle::Inspect, frame).await?;
        let argument = CallArgument::Value(json!({ "selector": selector, "strict": true }));
        Ok(Handle::of(&world.session, call_in(&world, Bundle::Inspect, "element", vec![argument], false).await?))
    }

    /// The frame inside the iframe that `selector` matches, if there is one yet.
    pub(crate) async fn content_frame(&self, frame: &str, selector: &str) -> Result<Option<String>> {
        let Some(element) = self.element(frame, selector).await? else { return Ok(None) };
        let node = element.describe().await?;
        if !matches!(node.node_name.to_uppercase().as_str(), "IFRAME" | "FRAME") {
            return Err(Error::Refused(format!(
                "Selector \"{selector}\" resolved to <{}>, <iframe> was expected",
                node.local_name
            )));
        }
        Ok(node.frame_id.filter(|id| self.has_frame(id)))
    }

    /// A frame's parent and its iframe element in that parent, or `None` for the main frame.
    pub(crate) async fn owner(&self, frame: &str) -> Result<Option<(String, Handle)>> {
        let Some(parent) = self.frames.lock().get(frame).ok_or(Error::DocumentGone)?.parent.clone() else {
            return Ok(None);
        };
        let world = self.isolated_world(&parent).await?;
        let owner = world.session.send(cdp::GetFrameOwner { frame_id: frame.into() }).await.map_err(document_gone)?;
        Ok(Some((parent, world.adopt(owner.backend_node_id).await?)))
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
        Ok(world.invoke(&format!("() => {expression}"), Vec::new(), true).await?.value)
    }
}

fn caller(bundle: Bundle, function: &str) -> String {
    format!("(...all) => {}.{function}(...all)", bundle.global())
}

pub(crate) async fn call_in(
    world: &World,
    bundle: Bundle,
    function: &str,
    arguments: Vec<CallArgument>,
    by_value: bool,
) -> Result<cdp::RemoteObject> {
    world.invoke(&caller(bundle, function), arguments, by_value).await.map_err(|error| match error {
        // The agent needs what our script says, not where in it that was thrown.
        Error::Script(text) => {
            let said = without_stack(&text);
            // These errors have no class prefix: upstream raises the first two outside the page, and a person reads the
            // third.
            let bare = said.strip_prefix("Error: ").filter(|_| matches!(function, "parse" | "drop" | "choose"));
            Error::Script(bare.unwrap_or(said).to_owned())
        }
        other => other,
    })
}

fn script_error(details: &cdp::ExceptionDetails) -> Error {
    let text = thrown(details);
    match &details.exception {
        // The class is in `page/inspect/selectors/find.js`. Upstream shows it as a plain `Error`.
        Some(exception) if exception.class_name == "AmbiguousTargetError" => {
            Error::Ambiguous(without_stack(&text).replacen("AmbiguousTargetError: ", "Error: ", 1))
        }
        _ => Error::Script(text),
    }
}

fn without_stack(thrown: &str) -> &str {
    thrown.split("\n    at ").next().unwrap_or_default()
}

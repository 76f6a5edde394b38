//! Builds a server from tools, and runs one call.

use std::{
    collections::HashMap,
    panic::AssertUnwindSafe,
    sync::{Arc, OnceLock},
    time::Instant,
};

use forge_primitives::{
    Arguments, BrowserAnswer, Progress, SessionSlot, Upstream,
    catalogue::{self, Role, ToolId},
};
use futures_util::FutureExt;
use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::broadcast;

use crate::{
    BrowserFacade, Capability, Family, Tool, ToolCall, ToolFamily, ToolSpec,
    arguments::{Conformed, conform},
    batch,
    facade::{self, NoHost},
    families::{self, Extras, Forwarded},
    ignored,
    metrics::Metrics,
    resources::Resources,
    schema,
    tool::LinkRound,
};

const LEAN_INSTRUCTIONS: &str = "Actions answer with what changed (+ added, - removed, ~ changed) or a new view, \
    so no snapshot is needed after one. A target is a ref, or a selector such as text=Save. [more=ID] is a fold: pass ID as \
    target to browser_snapshot or browser_read. [state?] is a guess, and (words) are our hints. Send the steps you can \
    foresee as one browser_batch, and use browser_script to loop, branch or collect data. After \"Still busy\", use browser_wait.";

/// Why a server could not be built.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BuildError {
    /// Two tools have this name.
    #[error("two tools are named \"{0}\"")]
    DuplicateTool(String),
    /// A tool that is to be hidden is not there.
    #[error("there is no tool \"{0}\" to hide")]
    UnknownTool(String),
    /// This tool's schema or annotations are not what MCP allows.
    #[error("the definition of \"{0}\" is not valid: {1}")]
    InvalidSpec(String, String),
}

/// Collects the tools of an [`McpServer`].
pub struct McpServerBuilder {
    facade: Option<Arc<dyn BrowserFacade>>,
    families: Vec<Family>,
    capabilities: Vec<Capability>,
    tools: Vec<Box<dyn Tool>>,
    hidden: Vec<String>,
    portable: bool,
    upstream: Upstream,
    ignores_roots: bool,
    is_lean: bool,
    has_secrets: bool,
}

impl Default for McpServerBuilder {
    fn default() -> Self {
        Self::new()
    }
}

impl McpServerBuilder {
    /// A server with the `browser` family and no fleet.
    pub fn new() -> Self {
        Self::empty().attach(Family::Browser)
    }

    /// A server with no tools at all.
    pub fn empty() -> Self {
        Self {
            facade: None,
            families: Vec::new(),
            capabilities: Vec::new(),
            tools: Vec::new(),
            hidden: Vec::new(),
            portable: false,
            upstream: Upstream::default(),
            ignores_roots: false,
            is_lean: false,
            has_secrets: false,
        }
    }

    /// Adds a family, built in or your own.
    pub fn attach(self, family: impl ToolFamily) -> Self {
        family.attach(self)
    }

    /// Sets where browser calls go. Without it, each gets the no-host refusal.
    pub fn facade(mut self, facade: Arc<dyn BrowserFacade>) -> Self {
        self.facade = Some(facade);
        self
    }

    /// Adds a built-in family.
    pub fn family(mut self, family: Family) -> Self {
        self.families.push(family);
        self
    }

    /// Adds one of upstream's capabilities to the `browser` family.
    pub fn capability(mut self, capability: Capability) -> Self {
        self.capabilities.push(capability);
        self
    }

    /// Adds a tool of your own.
    pub fn tool(mut self, tool: impl Tool) -> Self {
        self.tools.push(Box::new(tool));
        self
    }

    /// Leaves a tool out.
    pub fn without_tool(mut self, name: impl Into<String>) -> Self {
        self.hidden.push(name.into());
        self
    }

    /// Lists schemas without the keywords that some clients reject, and objects of arbitrary keys as strings of JSON.
    pub fn portable_schemas(mut self, portable: bool) -> Self {
        self.portable = portable;
        self
    }

    /// Lists the tools of this version of `@playwright/mcp`. The newest one's arguments are taken under any.
    pub fn upstream(mut self, version: Upstream) -> Self {
        self.upstream = version;
        self
    }

    /// Never asks a client for its roots, so that the workspace is the server's working folder.
    pub fn ignore_roots(mut self, ignore: bool) -> Self {
        self.ignores_roots = ignore;
        self
    }

    /// Adds the tools and instructions of `--lean`. The facade's settings need that switch too.
    pub fn lean(mut self, lean: bool) -> Self {
        self.is_lean = lean;
        self
    }

    /// Adds the tool that names stored secrets. It is internal to forge-mcp.
    #[doc(hidden)]
    pub fn stored_secrets(mut self, has_secrets: bool) -> Self {
        self.has_secrets = has_secrets;
        self
    }

    /// Checks the tools and builds the server.
    pub fn build(mut self) -> Result<McpServer, BuildError> {
        let facade = self.facade.unwrap_or_else(|| Arc::new(NoHost));
        self.families.sort();
        self.families.dedup();
        let mut entries: Vec<Arc<Entry>> = Vec::new();
        let extras = Extras { is_lean: self.is_lean, has_secrets: self.has_secrets };
        let built_in = families::tools(self.upstream, &self.families, &self.capabilities, extras, &facade);
        let built_in_count = built_in.len();
        for tool in built_in.into_iter().chain(self.tools) {
            let is_built_in = entries.len() < built_in_count;
            let listing = Listing { is_portable: self.portable, is_brief: self.is_lean && is_built_in };
            let entry = Entry { is_built_in, ..Entry::new(tool, listing, Coercion::Applies)? };
            if entries.iter().any(|other| other.spec.name == entry.spec.name) {
                return Err(BuildError::DuplicateTool(entry.spec.name));
            }
            entries.push(Arc::new(entry));
        }
        if let Some(name) = self.hidden.iter().find(|name| !entries.iter().any(|entry| entry.spec.name == **name)) {
            return Err(BuildError::UnknownTool(name.clone()));
        }
        entries.retain(|entry| !self.hidden.contains(&entry.spec.name));
        let has_prompts = self.families.contains(&Family::Sessions);
        Ok(McpServer(Arc::new(Shared {
            entries,
            facade,
            hidden: self.hidden,
            portable: self.portable,
            has_prompts,
            has_debug: self.families.contains(&Family::Debug),
            has_flows: self.families.contains(&Family::Flows),
            instructions: self.is_lean.then_some(LEAN_INSTRUCTIONS),
            ignores_roots: self.ignores_roots,
            offered: Mutex::default(),
            changed_lists: broadcast::Sender::new(64),
            resources: Resources::default(),
            metrics: Metrics::default(),
        })))
    }
}

struct Entry {
    tool: Box<dyn Tool>,
    spec: ToolSpec,
    listed: rmcp::model::Tool,
    is_built_in: bool,
    widened_schema: OnceLock<Value>,
}

/// Whether a tool's arguments are put into the form of its schema, or go on as they came.
#[derive(Clone, Copy, PartialEq)]
enum Coercion {
    Applies,
    Skipped,
}

/// How a tool is written in `tools/list`.
#[derive(Clone, Copy)]
struct Listing {
    is_portable: bool,
    is_brief: bool,
}

impl Entry {
    fn new(tool: Box<dyn Tool>, listing: Listing, coercion: Coercion) -> Result<Self, BuildError> {
        let Listing { is_portable: portable, is_brief } = listing;
        let mut spec = tool.spec();
        let mut listed = serde_json::json!(spec);
        if let Some(brief) = families::brief_of(&spec.name).filter(|_| is_brief) {
            listed["description"] = brief.into();
            schema::walk(&mut listed["inputSchema"], &mut schema::shorten);
        }
        if coercion == Coercion::Skipped {
            spec.input_schema = Value::Null;
        } else if portable {
            schema::list_maps_as_strings(&mut listed["inputSchema"]);
        }
        if portable {
            schema::walk(&mut listed["inputSchema"], &mut schema::drop_unportable);
        }
        let listed = serde_json::from_value(listed)
            .map_err(|error| BuildError::InvalidSpec(spec.name.clone(), error.to_string()))?;
        Ok(Self { tool, spec, listed, is_built_in: false, widened_schema: OnceLock::new() })
    }

    fn is_built_in_or_offered(&self) -> bool {
        self.is_built_in || self.spec.input_schema.is_null()
    }

    /// The schema that a call's arguments are checked against. It can have more arguments than the listed one.
    fn accepted_schema(&self) -> &Value {
        if self.is_built_in {
            self.widened_schema.get_or_init(|| families::accepted_schema(&self.spec))
        } else {
            &self.spec.input_schema
        }
    }
}

/// A cheap handle to a set of tools that can be served.
#[derive(Clone)]
pub struct McpServer(Arc<Shared>);

struct Shared {
    entries: Vec<Arc<Entry>>,
    facade: Arc<dyn BrowserFacade>,
    hidden: Vec<String>,
    portable: bool,
    has_prompts: bool,
    has_debug: bool,
    has_flows: bool,
    instructions: Option<&'static str>,
    ignores_roots: bool,
    /// The tools that each slot's page or host offers just now.
    offered: Mutex<HashMap<SlotKey, Vec<Arc<Entry>>>>,
    /// Broadcasts the key of each slot whose list of tools has changed.
    changed_lists: broadcast::Sender<SlotKey>,
    resources: Resources,
    metrics: Metrics,
}

/// A slot's project and name.
pub(crate) type SlotKey = (String, String);

pub(crate) fn key_of(slot: &SessionSlot) -> SlotKey {
    (slot.project.clone(), slot.name.clone())
}

/// Counts and logs a call when it is dropped, so that a cancelled call is too. Argument values are never logged.
struct CallEvent<'a> {
    server: &'a Shared,
    tool: &'a str,
    slot: &'a SessionSlot,
    outcome: &'static str,
    started: Instant,
}

impl Drop for CallEvent<'_> {
    fn drop(&mut self) {
        let milliseconds = self.started.elapsed().as_millis() as u64;
        tracing::info!(tool = self.tool, slot = self.slot.name, outcome = self.outcome, milliseconds, "call");
        // Callers and pages can invent any number of names, so only the server's own become metric labels.
        let is_own = self.server.entries.iter().any(|entry| entry.spec.name == self.tool);
        self.server.metrics.count(if is_own { self.tool } else { "other" }, self.outcome, self.started.elapsed());
    }
}

impl McpServer {
    /// Runs one tool without a client, as `forge-mcp call` does.
    pub async fn call(&self, slot: SessionSlot, tool: &str, arguments: Arguments, progress: Progress) -> BrowserAnswer {
        let link_round = LinkRound::None;
        self.run(
            tool,
            ToolCall {
                slot,
                arguments,
                workspace: None,
                progress,
                link_round,
                records_steps: false,
                keeps_requests: false,
            },
        )
        .await
    }

    /// The definitions of its own tools. It is internal to forge-mcp.
    #[doc(hidden)]
    pub fn specs(&self) -> Vec<&ToolSpec> {
        self.0.entries.iter().map(|entry| &entry.spec).collect()
    }

    pub(crate) async fn run(&self, name: &str, mut call: ToolCall) -> BrowserAnswer {
        let slot = call.slot.clone();
        let mut event =
            CallEvent { server: &self.0, tool: name, slot: &slot, outcome: "refused", started: Instant::now() };
        let refuse = |reason| facade::refuse(&*self.0.facade, &slot, name, reason);
        let Some(entry) = self.entries(&slot).into_iter().find(|entry| entry.spec.name == name) else {
            return refuse(format!("Tool \"{name}\" not found")).await;
        };
        let definition = catalogue::Tool::named(name);
        if definition.is_some_and(|tool| tool.runs_code) && !slot.grants.run_code {
            return refuse("Error: This token may not run code. One created with --allow-run-code may.".into()).await;
        }
        // Without its family the argument would be dropped, and the call would go to the wrong session.
        for (argument, family) in [("sessionId", "sessions"), ("instanceId", "instances")] {
            let is_given =
                call.arguments.get(argument).and_then(Value::as_str).is_some_and(|id| !matches!(id, "" | "default"));
            if is_given
                && entry.is_built_in_or_offered()
                && (name.starts_with("browser_") || name.starts_with("flow_"))
                && entry.spec.input_schema["properties"].get(argument).is_none()
            {
                return refuse(format!("Error: {name} takes {argument} only with --families {family}.")).await;
            }
        }
        let Conformed { mut arguments, mut unknown } = conform(call.arguments, entry.accepted_schema());
        if let Some(tool) = definition.filter(|tool| entry.is_built_in && tool.roles.has(Role::Calls)) {
            arguments = arguments.and_then(|mut batch| {
                // A profile of no calls is one of a reload.
                batch.retain(|_, value| tool.id == ToolId::Batch || *value != serde_json::json!([]));
                unknown.extend(batch::conform_calls(&mut batch, |tool| self.schema_in_batch(tool, &slot))?);
                Ok(batch)
            });
        }
        call.arguments = match arguments {
            Ok(arguments) => arguments,
            Err(faults) => {
                let mut refusal =
                    refuse(format!("Invalid arguments for tool \"{name}\":\n{}", faults.join("\n"))).await;
                ignored::note(&mut refusal, name, &unknown);
                return refusal;
            }
        };
        call.records_steps = self.0.has_flows;
        call.keeps_requests = self.0.has_debug;
        if entry.is_built_in
            && (name == families::flows::RUN || definition.is_some_and(|it| it.roles.has(Role::Script)))
        {
            let built_in = self.0.entries.iter().filter(|entry| entry.is_built_in).map(|entry| &entry.spec);
            call.arguments.insert("callable".into(), families::flows::callable(built_in, &self.0.hidden));
        }
        event.outcome = "cancelled";
        let mut answer = AssertUnwindSafe(entry.tool.call(call)).catch_unwind().await.unwrap_or_else(|panic| {
            let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            BrowserAnswer::error(format!("Error: The tool \"{name}\" panicked: {}", message.unwrap_or("no message")))
        });
        event.outcome = if answer.is_error { "error" } else { "ok" };
        ignored::note(&mut answer, name, &unknown);
        answer.offered_tools = answer.offered_tools.take().filter(|definitions| self.offer(&slot, definitions));
        self.0.resources.grant(&slot, &answer.parts);
        answer
    }

    fn schema_in_batch(&self, tool: &str, slot: &SessionSlot) -> Result<Value, String> {
        let entries = self.entries(slot);
        let entry =
            entries.iter().find(|entry| entry.spec.name == tool).ok_or_else(|| format!("Tool {tool:?} not found"))?;
        let is_offered = entry.spec.input_schema.is_null();
        let is_allowed =
            is_offered || entry.is_built_in && catalogue::Tool::named(tool).is_some_and(|it| it.is_batchable());
        is_allowed.then(|| entry.accepted_schema().clone()).ok_or_else(|| format!("A batch cannot call {tool}"))
    }

    /// Records what a slot is offered. Tells whether that changes its list of tools.
    fn offer(&self, slot: &SessionSlot, definitions: &[Value]) -> bool {
        let specs =
            definitions.iter().filter_map(|definition| serde_json::from_value::<ToolSpec>(definition.clone()).ok());
        let new = specs.filter(|spec| {
            !self.0.hidden.contains(&spec.name) && !self.0.entries.iter().any(|entry| entry.spec.name == spec.name)
        });
        let new = new.filter_map(|spec| {
            let tool = Box::new(Forwarded::offered(spec, self.0.facade.clone()));
            // Its schema is not ours to interpret.
            Entry::new(tool, Listing { is_portable: self.0.portable, is_brief: false }, Coercion::Skipped)
                .ok()
                .map(Arc::new)
        });
        let new = new.collect::<Vec<_>>();
        let mut offered = self.0.offered.lock();
        let key = key_of(slot);
        let changed = !offered
            .remove(&key)
            .unwrap_or_default()
            .iter()
            .map(|entry| &entry.listed)
            .eq(new.iter().map(|entry| &entry.listed));
        offered.extend((!new.is_empty()).then_some((key, new)));
        if changed {
            let _ = self.0.changed_lists.send(key_of(slot));
        }
        changed
    }

    pub(crate) fn changed_lists(&self) -> broadcast::Receiver<SlotKey> {
        self.0.changed_lists.subscribe()
    }

    fn entries(&self, slot: &SessionSlot) -> Vec<Arc<Entry>> {
        let offered = self.0.offered.lock();
        self.0.entries.iter().chain(offered.get(&key_of(slot)).into_iter().flatten()).cloned().collect()
    }

    pub(crate) fn listed(&self, slot: &SessionSlot) -> Vec<rmcp::model::Tool> {
        self.entries(slot).iter().map(|entry| entry.listed.clone()).collect()
    }

    /// Forgets a slot whose caller has gone for good.
    pub(crate) async fn release(&self, slot: &SessionSlot) {
        self.0.offered.lock().remove(&key_of(slot));
        self.0.resources.forget(slot);
        self.0.facade.release(slot).await;
    }

    pub(crate) fn resources(&self) -> &Resources {
        &self.0.resources
    }

    pub(crate) async fn metrics(&self) -> String {
        self.0.metrics.render(self.0.facade.load().await)
    }

    pub(crate) fn ignores_roots(&self) -> bool {
        self.0.ignores_roots
    }

    pub(crate) fn instructions(&self) -> Option<&'static str> {
        self.0.instructions
    }

    pub(crate) fn has_prompts(&self) -> bool {
        self.0.has_prompts
    }
}

//! The built-in tool families. Their tools carry no logic: each hands its call and its caller's slot to the facade.

mod actions;
mod browser;
pub(crate) mod flows;
mod sessions;

use std::{str::FromStr, sync::Arc, time::Duration};

use async_trait::async_trait;
use forge_primitives::{
    BrowserAnswer, BrowserCall, BrowserRequest, SessionRoute, Upstream,
    catalogue::{self, Group, Role},
};
use serde::{Deserialize, de::value::StrDeserializer};
use serde_json::{Value, json};

pub(crate) use self::browser::brief_of;
use crate::{BrowserFacade, McpServerBuilder, Tool, ToolCall, ToolFamily, ToolSpec, capture, facade, tool::LinkRound};

/// The built-in families, whose tools forward to the server's [`BrowserFacade`].
#[derive(Clone, Copy, Debug, Deserialize, Eq, Ord, PartialEq, PartialOrd)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Family {
    /// Upstream's tools. [`McpServerBuilder::new`] starts with them.
    Browser,
    /// Named sessions that can be forked, saved and resumed.
    Sessions,
    /// Isolated sessions, which its tools call instances.
    Instances,
    /// Lists of steps in one call.
    Actions,
    /// What was done once, saved and run again with no model.
    Flows,
    /// What is wrong with a front end, each found in one call.
    Debug,
}

/// A set of upstream's tools beyond the default ones, as its `--caps` names them.
#[derive(Clone, Copy, Debug, Deserialize, Eq, Ord, PartialEq, PartialOrd)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
#[expect(missing_docs, reason = "they are upstream's names")]
pub enum Capability {
    #[serde(alias = "core-navigation", alias = "core-tabs", alias = "core-input", alias = "core-install")]
    Core,
    Config,
    #[serde(alias = "tracing")]
    Devtools,
    Network,
    Pdf,
    Storage,
    Testing,
    Vision,
}

impl Family {
    /// Every family.
    pub const ALL: &[Self] = &[Self::Browser, Self::Sessions, Self::Instances, Self::Actions, Self::Flows, Self::Debug];
}

impl ToolFamily for Family {
    fn attach(self, builder: McpServerBuilder) -> McpServerBuilder {
        builder.family(self)
    }
}

impl Capability {
    /// Every capability.
    pub const ALL: &[Self] = &[
        Self::Core,
        Self::Config,
        Self::Devtools,
        Self::Network,
        Self::Pdf,
        Self::Storage,
        Self::Testing,
        Self::Vision,
    ];
}

/// A name that is no [`Family`] or [`Capability`].
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct UnknownName(String);

fn by_name<T: for<'de> Deserialize<'de>>(name: &str) -> Result<T, UnknownName> {
    T::deserialize(StrDeserializer::<serde::de::value::Error>::new(name.trim()))
        .map_err(|error| UnknownName(error.to_string()))
}

impl FromStr for Family {
    type Err = UnknownName;

    fn from_str(name: &str) -> Result<Self, UnknownName> {
        by_name(name)
    }
}

impl FromStr for Capability {
    type Err = UnknownName;

    fn from_str(name: &str) -> Result<Self, UnknownName> {
        by_name(name)
    }
}

/// Turns a call into its request, or into the refusal that keeps it from the fleet.
type Translate = fn(&str, &mut ToolCall) -> Result<BrowserRequest, String>;

/// Lists tools whose arguments are a type, each under a variant of the family's request.
macro_rules! typed_tools {
    ($family:ident($requests:ident): $($name:literal $(.$mark:ident())?, $title:literal, $request:ident($arguments:ty), $description:literal;)*) => {
        vec![$((
            ToolSpec::new::<$arguments>($name, $title, $description)$(.$mark())?,
            (|_, call| Ok(BrowserRequest::$family($requests::$request(call.read()?)))) as Translate,
        )),*]
    };
}
use typed_tools;

/// A tool that forwards its calls to the facade.
pub(crate) struct Forwarded {
    spec: ToolSpec,
    translate: Translate,
    /// Whether `sessionId` and `instanceId` say where the call goes, and are not the tool's own.
    is_routed: bool,
    facade: Arc<dyn BrowserFacade>,
}

impl Forwarded {
    /// A tool that a page or a host offers, which takes its arguments as they come.
    pub fn offered(spec: ToolSpec, facade: Arc<dyn BrowserFacade>) -> Self {
        Self { spec, translate: browser::unchanged, is_routed: false, facade }
    }

    fn forwarded(&self, call: &mut ToolCall) -> Result<BrowserCall, String> {
        let route = if self.is_routed { take_route(call)? } else { SessionRoute::Default };
        let wait = if self.is_routed { browser::take_wait(call)? } else { None };
        let mut forwarded = BrowserCall::new(call.slot.clone(), (self.translate)(&self.spec.name, call)?);
        forwarded.route = route;
        forwarded.workspace = call.workspace.take();
        forwarded.tool.clone_from(&self.spec.name);
        forwarded.wait = if call.link_round == LinkRound::Declined { Some(Duration::ZERO) } else { wait };
        forwarded.returns_link = call.link_round == LinkRound::Due;
        forwarded.records_steps = call.records_steps;
        forwarded.keeps_requests = call.keeps_requests;
        Ok(forwarded)
    }
}

#[async_trait]
impl Tool for Forwarded {
    fn spec(&self) -> ToolSpec {
        self.spec.clone()
    }

    async fn call(&self, mut call: ToolCall) -> BrowserAnswer {
        match self.forwarded(&mut call) {
            Ok(forwarded) => self.facade.call(forwarded, call.progress).await,
            Err(reason) => facade::refuse(&*self.facade, &call.slot, &self.spec.name, reason).await,
        }
    }
}

fn take_route(call: &mut ToolCall) -> Result<SessionRoute, String> {
    let mut take = |name| {
        call.arguments.shift_remove(name)?.as_str().filter(|id| !matches!(*id, "" | "default")).map(str::to_owned)
    };
    match (take("sessionId"), take("instanceId")) {
        (None, None) => Ok(SessionRoute::Default),
        (Some(id), None) => Ok(SessionRoute::Session(id)),
        (None, Some(id)) => Ok(SessionRoute::Instance(id)),
        (Some(_), Some(_)) => Err("Error: Give sessionId or instanceId, not both.".into()),
    }
}

/// The schema that a built-in tool's arguments are checked against. It can have more than the listed one.
pub(crate) fn accepted_schema(spec: &ToolSpec) -> Value {
    let mut schema = capture::with_newer_arguments(spec);
    let Some(tool) = catalogue::Tool::named(&spec.name) else { return schema };
    if tool.roles.has(Role::Calls) {
        // Each call's arguments are checked against the schema of its own tool.
        schema["properties"]["calls"]["items"]["properties"]["arguments"] = json!({ "type": "object" });
    }
    if tool.asks_person {
        schema["properties"][browser::WAIT] = json!({ "type": "number" });
    }
    schema
}

/// What adds tools to the `browser` family.
#[derive(Clone, Copy)]
pub(crate) struct Extras {
    pub is_lean: bool,
    pub has_secrets: bool,
}

/// The tools of `families`.
pub(crate) fn tools(
    version: Upstream,
    families: &[Family],
    capabilities: &[Capability],
    extras: Extras,
    facade: &Arc<dyn BrowserFacade>,
) -> Vec<Box<dyn Tool>> {
    let mut routed =
        if families.contains(&Family::Browser) { browser::tools(version, capabilities, extras) } else { Vec::new() };
    if families.contains(&Family::Flows) {
        routed.extend(flows::tools());
    }
    if families.contains(&Family::Debug) {
        routed.extend(browser::own_tools(Group::Debug));
    }
    let mut managing = Vec::new();
    for family in families {
        let (argument, description, tools) = match family {
            Family::Browser | Family::Flows | Family::Debug => continue,
            Family::Actions => {
                managing.extend(actions::tools());
                continue;
            }
            Family::Sessions => (
                "sessionId",
                "The session to use: an id or name from create_session. Leave it out for the default session.",
                sessions::session_tools(),
            ),
            Family::Instances => (
                "instanceId",
                "The instance to use, from browser_instance_create. Defaults to \"default\".",
                sessions::instance_tools(),
            ),
        };
        for (spec, _) in &mut routed {
            spec.input_schema["properties"][argument] = json!({ "description": description, "type": "string" });
        }
        managing.extend(tools);
    }
    let forward = |is_routed| {
        move |(spec, translate)| {
            Box::new(Forwarded { spec, translate, is_routed, facade: facade.clone() }) as Box<dyn Tool>
        }
    };
    routed.into_iter().map(forward(true)).chain(managing.into_iter().map(forward(false))).collect()
}

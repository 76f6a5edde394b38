//! A call on its way to the fleet.

use std::{fmt, path::PathBuf, sync::Arc, time::Duration};

use serde::{Deserialize, Serialize};

use crate::{ActionRequest, FlowRequest, PageId, SessionRequest, SessionSlot, catalogue::Tool};

/// The longest that a hand-off can be told to wait. It is internal to forge-mcp.
#[doc(hidden)]
pub const MAX_WAIT_SECONDS: u64 = 86_400;

/// A tool's arguments, by name.
pub type Arguments = serde_json::Map<String, serde_json::Value>;

/// Whether a tool changes nothing on a site, so that it may run once more after a crash.
pub fn is_repeatable(tool: &str) -> bool {
    Tool::named(tool).is_some_and(|tool| tool.is_repeatable)
}

/// Which session a call is for.
#[derive(Clone, Debug, Default, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum SessionRoute {
    /// The default session of the caller's slot.
    #[default]
    Default,
    /// A session id, or a name in the caller's project.
    Session(String),
    /// One of the caller's instances.
    Instance(String),
}

/// What is asked of the fleet.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum BrowserRequest {
    /// A tool that works on a session's pages.
    Tool {
        /// Such as `browser_click`.
        name: String,
        /// Already held against the tool's schema.
        arguments: Arguments,
    },
    /// Several such tools, in one turn of the session.
    Batch(Vec<BatchCall>),
    /// End the host of the session's profile.
    EndHost,
    /// Wait for a person to do something in a tab.
    HandOff {
        /// What the person is asked to do.
        reason: String,
        /// Where.
        tab: PageId,
    },
    /// Manage sessions or instances.
    Sessions(SessionRequest),
    /// Run a list of actions, or manage the sessions for that.
    Actions(ActionRequest),
    /// Save, list or run flows. It is internal to forge-mcp.
    #[doc(hidden)]
    Flows(FlowRequest),
    /// Lend a person's login, or take it back. It is internal to forge-mcp, and no tool leads to it.
    #[doc(hidden)]
    Lend(crate::LendRequest),
}

/// One call of a batch.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[non_exhaustive]
pub struct BatchCall {
    /// Such as `browser_click`.
    pub tool: String,
    /// Already held against the tool's schema.
    #[serde(default)]
    pub arguments: Arguments,
}

/// A request, with who makes it and for which session.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[non_exhaustive]
pub struct BrowserCall {
    /// The caller.
    pub slot: SessionSlot,
    /// The session.
    pub route: SessionRoute,
    /// The client's first root, where it has roots. It replaces the server's working folder.
    pub workspace: Option<PathBuf>,
    /// What to do.
    pub request: BrowserRequest,
    /// How long a hand-off waits before it answers `Still waiting`, in place of the server's default.
    #[serde(default)]
    pub wait: Option<Duration>,
    /// The name under which the dashboard lists the call if it is refused. It is internal to forge-mcp.
    #[doc(hidden)]
    #[serde(default)]
    pub tool: String,
    /// Whether a call that opens a hand-off comes back at once, with an invitation. It is internal to forge-mcp.
    #[doc(hidden)]
    #[serde(default)]
    pub returns_link: bool,
    /// Whether the session keeps the call as a step for a flow. It is internal to forge-mcp.
    #[doc(hidden)]
    #[serde(default)]
    pub records_steps: bool,
    /// Whether the session keeps its requests with their bodies. It is internal to forge-mcp.
    #[doc(hidden)]
    #[serde(default)]
    pub keeps_requests: bool,
}

impl BrowserCall {
    /// A call for the default session of `slot`.
    pub fn new(slot: SessionSlot, request: BrowserRequest) -> Self {
        let route = SessionRoute::Default;
        let tool = String::new();
        Self {
            slot,
            route,
            workspace: None,
            request,
            wait: None,
            tool,
            returns_link: false,
            records_steps: false,
            keeps_requests: false,
        }
    }
}

/// What a long call is waiting for.
#[derive(Clone, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Update {
    /// The update in words, which include the link.
    pub message: String,
    /// A page that the caller's person should open.
    pub link: Option<String>,
    /// How many parts of the work are over, and how many there are. It is internal to forge-mcp.
    #[doc(hidden)]
    #[serde(default)]
    pub count: Option<(usize, usize)>,
}

impl Update {
    /// Creates an update. This function is internal to forge-mcp.
    #[doc(hidden)]
    pub fn new(message: String, link: Option<String>) -> Self {
        Self { message, link, count: None }
    }
}

/// Where a call's updates go. The default tells nobody.
#[derive(Clone, Default)]
pub struct Progress(Option<Arc<dyn Fn(Update) + Send + Sync>>);

impl Progress {
    /// Sends each update to `report`, which must not block.
    pub fn new(report: impl Fn(Update) + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(report)))
    }

    /// Sends one message.
    pub fn report(&self, message: impl Into<String>) {
        self.report_link(message, None);
    }

    /// Sends one message, which may ask the caller's person to open a link.
    pub fn report_link(&self, message: impl Into<String>, link: Option<String>) {
        self.send(Update::new(message.into(), link));
    }

    /// Sends an update. This function is internal to forge-mcp.
    #[doc(hidden)]
    pub fn send(&self, update: Update) {
        if let Some(report) = &self.0 {
            report(update);
        }
    }
}

impl fmt::Debug for Progress {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("Progress")
    }
}

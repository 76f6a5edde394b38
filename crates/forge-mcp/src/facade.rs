//! The interface between the MCP server and the browsers.

use std::collections::BTreeMap;

use async_trait::async_trait;
use forge_primitives::{BrowserAnswer, BrowserCall, Progress, SessionSlot};

/// Whatever carries out browser calls: a fleet in this process, or the link to the daemon's.
#[async_trait]
pub trait BrowserFacade: Send + Sync + 'static {
    /// Carries out one call. The future is dropped if the client cancels it.
    async fn call(&self, call: BrowserCall, progress: Progress) -> BrowserAnswer;

    /// Ends what was kept for a generated slot, whose caller has gone while the server goes on.
    async fn release(&self, _slot: &SessionSlot) {}

    /// Hears of a call that the server turned down itself. It is internal to forge-mcp.
    #[doc(hidden)]
    async fn note_refusal(&self, _slot: &SessionSlot, _tool: &str, _reason: &str) {}

    /// How busy the fleet is, if that can be told. Asking starts nothing.
    async fn load(&self) -> Option<FleetLoad> {
        None
    }
}

/// Tells the facade of a refusal that it had no part in, and hands that on.
pub(crate) async fn refuse(
    facade: &dyn BrowserFacade,
    slot: &SessionSlot,
    tool: &str,
    reason: String,
) -> BrowserAnswer {
    facade.note_refusal(slot, tool, &reason).await;
    BrowserAnswer::error(reason)
}

/// What `/metrics` shows of the fleet.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct FleetLoad {
    /// Running browsers.
    pub hosts: usize,
    /// How many sessions have each status.
    pub sessions: BTreeMap<String, usize>,
    /// Calls in the sessions' queues.
    pub queued_calls: usize,
}

/// Stands in where a server is built with no fleet.
pub(crate) struct NoHost;

#[async_trait]
impl BrowserFacade for NoHost {
    async fn call(&self, _: BrowserCall, _: Progress) -> BrowserAnswer {
        BrowserAnswer::error("Error: No browser host is available: this server was built without a fleet.")
    }
}

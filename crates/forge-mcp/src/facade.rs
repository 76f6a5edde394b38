//! The one door from MCP to the browsers.

use async_trait::async_trait;
use forge_primitives::{BrowserAnswer, BrowserCall, Progress};

/// Whatever carries out browser calls: a fleet in this process, or the link to the daemon's.
#[async_trait]
pub trait BrowserFacade: Send + Sync + 'static {
    /// Carries out one call. The future is dropped if the client cancels it.
    async fn call(&self, call: BrowserCall, progress: Progress) -> BrowserAnswer;
}

/// Stands in where a server is built with no fleet.
pub(crate) struct NoHost;

#[async_trait]
impl BrowserFacade for NoHost {
    async fn call(&self, _: BrowserCall, _: Progress) -> BrowserAnswer {
        BrowserAnswer::error("Error: No browser host is available: this server was built without a fleet.")
    }
}

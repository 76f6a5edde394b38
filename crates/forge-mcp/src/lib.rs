//! The MCP server of forge-mcp. A server is built from [`ToolFamily`]s. The built-in ones hand each call to a
//! [`BrowserFacade`], which the crate `forge-browser` provides.
//!
//! ```no_run
//! # async fn serve() -> Result<(), Box<dyn std::error::Error>> {
//! use forge_mcp::{Family, McpServerBuilder, Role, SessionSlot};
//!
//! let server = McpServerBuilder::new().family(Family::Sessions).build()?;
//! server.serve_stdio(SessionSlot::generated("shop", Role::Worker)).await?;
//! # Ok(()) }
//! ```

mod arguments;
mod batch;
mod capture;
mod client;
mod elicitation;
mod facade;
mod families;
mod handler;
mod ignored;
mod metrics;
mod order;
mod progress;
mod prompts;
mod resources;
mod rounds;
mod schema;
mod server;
mod tool;
mod transport;

pub use async_trait::async_trait;
pub use facade::{BrowserFacade, FleetLoad};
pub use families::{Capability, Family, UnknownName};
pub use forge_primitives::{
    Arguments, BrowserAnswer, BrowserCall, BrowserPart, BrowserRequest, PageId, Progress, Role, SessionRoute,
    SessionSlot, Update, Upstream,
};
pub use server::{BuildError, McpServer, McpServerBuilder};
pub use tool::{Tool, ToolCall, ToolFamily, ToolSpec};
pub use transport::http::{HttpOptions, HttpServer, TokenHolder, Tokens};

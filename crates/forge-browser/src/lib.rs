//! Browsers for a server that embeds forge-mcp: on the machine's shared fleet, or in the server's own process.
//!
//! ```no_run
//! # async fn serve() -> Result<(), Box<dyn std::error::Error>> {
//! use forge_browser::{BrowserOptions, Browsers};
//! use forge_mcp::{McpServerBuilder, Role, SessionSlot};
//!
//! let browsers = Browsers::shared(BrowserOptions::new().flags(["--headless"])).await?;
//! let server = McpServerBuilder::empty().attach(&browsers).build()?;
//! server.serve_stdio(SessionSlot::generated("shop", Role::Worker)).await?;
//! browsers.close().await?;
//! # Ok(()) }
//! ```

mod options;
mod worker;

use std::sync::Arc;

use browser_backend::{facade::Backend, options::BrowserFamily};
use forge_mcp::{BrowserFacade, McpServerBuilder, ToolFamily};
pub use options::BrowserOptions;

use self::worker::Worker;

/// Why browsers could not be set up, or what was lost when they were closed.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

impl Error {
    fn of(error: anyhow::Error) -> Self {
        Self(format!("{error:#}"))
    }
}

/// A way to a fleet, which works from any tokio runtime. A reference to it is the `browser` [`ToolFamily`].
///
/// Calls are served until it is closed or dropped. Dropping it closes it in the background, with no report of losses.
pub struct Browsers {
    worker: Worker,
    family: BrowserFamily,
}

impl Browsers {
    /// Joins the fleet that the `forge-mcp` binary uses. The first call starts its daemon, if none is running.
    pub async fn shared(options: BrowserOptions) -> Result<Self, Error> {
        Self::start(options, false).await.map_err(Error::of)
    }

    /// Runs a fleet in this process, as `--standalone` does.
    pub async fn in_process(options: BrowserOptions) -> Result<Self, Error> {
        Self::start(options, true).await.map_err(Error::of)
    }

    async fn start(options: BrowserOptions, standalone: bool) -> anyhow::Result<Self> {
        let (home, settings) = options.resolve()?;
        let family = BrowserFamily::of(&settings)?;
        let program = options.daemon_program();
        let worker = Worker::start(move || Backend::new(&home, settings, standalone, program)).await?;
        Ok(Self { worker, family })
    }

    /// The facade, for tools of your own. A session's calls run in the order in which their futures are first polled.
    pub fn facade(&self) -> Arc<dyn BrowserFacade> {
        self.worker.facade()
    }

    /// Ends the sessions of generated slots, and saves and stops a fleet in this process. The shared fleet goes on.
    ///
    /// The error names each session whose state could not be saved.
    pub async fn close(self) -> Result<(), Error> {
        self.worker.stop().await.map_err(Error::of)
    }
}

impl ToolFamily for &Browsers {
    fn attach(self, builder: McpServerBuilder) -> McpServerBuilder {
        builder.facade(self.facade()).attach(self.family.clone())
    }
}

//! Drives one Chromium over the DevTools protocol. It knows nothing of sessions, roles or MCP.
//!
//! A [`Browser`] holds [`PageGroup`]s, and each group owns its [`Page`]s. This crate is internal to forge-mcp.

mod browser;
mod cdp;
mod download;
mod error;
mod extensions;
mod fence;
mod grid;
mod group;
mod input;
mod intercept;
mod internal_pages;
mod launch;
mod options;
mod ownership;
mod page;
mod proxy;
mod relay;
mod requests;
mod scripts;
mod start_error;
mod storage;
mod watchdog;
mod workers;

pub use browser::Browser;
pub use cdp::{Endpoint, Trust};
pub use download::Download;
pub use error::{Error, Result};
pub use fence::{Confinement, Destination, Fence, Gate, Onward, PausedWrite, Ruling, Way};
pub use grid::GridSession;
pub use group::{GroupObserver, PageGroup};
pub use input::{Button, Click, RelayedInput, RelayedMouse};
pub use intercept::{ErrorReason, Interceptor, PausedRequest, Verdict};
pub use launch::{LaunchOptions, clear_scratch, find_browser, find_download, profile_holder};
pub use options::{ContextOptions, Credentials, Geolocation, Media, Proxy, Size};
pub use page::*;
pub use proxy::{CdpProxy, decode_javascript_json};
pub use relay::{Holder, RelayLine};
pub use requests::{Body, CallNumber, Dropped, Headers, NotSent, Outcome, Request, RequestLog, Response, is_write};
pub use start_error::StartError;
pub use storage::{Capture, Cookie, Item, Jar, OriginState, StorageState, TabRevision, TabState};

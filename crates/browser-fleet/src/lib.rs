//! The fleet: browser hosts, the sessions on them, their saved state, and what each tool does and answers.
//!
//! It knows nothing of MCP, and reads neither the environment nor the working folder: each call brings its caller's
//! [`Settings`]. This crate is internal to forge-mcp.

pub mod activity;
mod answer;
mod caller;
pub mod config;
mod dashboard;
mod desks;
mod document;
mod engine;
mod error;
mod families;
mod fence;
mod fleet;
mod flow;
mod fs;
mod handoff;
mod hosts;
mod housekeeping;
mod json;
mod network;
mod node;
mod script;
mod session;
mod status;
mod store;
mod tools;
mod url_pattern;
mod vault;
mod video;
mod view;

pub use answer::LEAST_ANSWER_CHARS;
pub use answer::Transcript;
pub use config::Settings;
pub use error::Error;
pub use fleet::Fleet;
pub use flow::export_flow;
pub use fs::{Format, read_text, write_private};
pub use handoff::{Approval, HandOff};
pub use hosts::{HostStatus, context_options, executable, launch_options, relay::Pairing};
pub use session::{SessionStatus, Status};
pub use status::FleetStatus;
pub use store::{Kind, read_storage_state};
pub use url_pattern::OriginPattern;
pub use vault::{SecretTerms, TotpParameters, Vault};
pub use view::VIEW_CHARS;

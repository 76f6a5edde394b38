//! The fleet: browser hosts, the sessions on them, their saved state, and what each tool does and answers.
//!
//! It knows nothing of MCP, and reads neither the environment nor the working folder: each call brings its caller's
//! [`Settings`]. This crate is internal to forge-mcp.

mod actions;
mod caller;
pub mod config;
mod dashboard;
mod desks;
mod errno;
mod error;
mod files;
mod fleet;
mod handoff;
mod history;
mod hosts;
mod housekeeping;
mod json;
mod manage;
mod playwright;
mod reach;
mod relay;
mod reply;
mod session;
mod status;
mod store;
mod system;
mod tools;
mod transcript;
mod turn;
mod url_params;
mod video;

pub use config::Settings;
pub use error::Error;
pub use fleet::Fleet;
pub use handoff::HandOff;
pub use hosts::HostStatus;
pub use relay::Pairing;
pub use reply::LEAST_ANSWER_CHARS;
pub use session::{Kind, SessionStatus, Status};
pub use status::FleetStatus;
pub use store::{read_storage_state, read_text, write_private};
pub use transcript::Transcript;

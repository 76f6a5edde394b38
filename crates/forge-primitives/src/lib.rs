//! The types that cross between the MCP server, the daemon's socket and the fleet. Nothing here does I/O.

mod actions;
mod answer;
mod call;
#[doc(hidden)]
pub mod catalogue;
mod flows;
mod lending;
mod names;
mod sessions;
mod slot;
mod upstream;

pub use actions::*;
pub use answer::{BrowserAnswer, BrowserPart, HandOffEnding};
pub use call::{
    Arguments, BatchCall, BrowserCall, BrowserRequest, MAX_WAIT_SECONDS, Progress, SessionRoute, Update, is_repeatable,
};
#[doc(hidden)]
pub use flows::{FlowRequest, RunFlow, SaveFlow};
#[doc(hidden)]
pub use lending::{LendRequest, PERSON};
pub use names::{InvalidName, InvalidPageId, PageId, ProfileName, SessionName, random_id};
pub use sessions::*;
pub use slot::{Grants, InvalidRole, Role, SessionSlot};
pub use upstream::{UnknownUpstream, Upstream};

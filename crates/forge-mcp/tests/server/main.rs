//! Drives a server through MCP, with a fake facade in place of the fleet.

mod arguments;
mod calls;
mod family;
mod listing;
mod protocol;
mod support;

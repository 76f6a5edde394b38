//! What lies between an MCP server and a fleet: the settings, the home folder, the daemon and the link to it.
//!
//! The binary and `forge-browser` are both built on it. This crate is internal to forge-mcp.
#![expect(missing_docs, reason = "the crate is internal, and its items are documented where a name is not enough")]

pub mod daemon;
pub mod facade;
pub mod home;
pub mod options;
pub mod transcribe;

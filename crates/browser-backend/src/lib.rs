//! What lies between an MCP server and a fleet: the settings, the home folder, the daemon and the link to it.
//!
//! The binary and `forge-browser` are both built on it. This crate is internal to forge-mcp.
#![allow(missing_docs)]

pub mod daemon;
pub mod facade;
pub mod home;
pub mod options;
pub mod transcribe;

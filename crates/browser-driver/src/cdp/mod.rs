//! A small CDP client: commands, replies and events over any transport of whole messages.

mod address;
mod channel;
mod connection;
mod declare;
mod dial;
mod endpoint;
mod framing;
mod http;
pub(crate) mod pipe;
mod protocol;
mod socket;
#[cfg(test)]
pub(crate) mod tests;
mod trust;

pub(crate) use address::Address;
pub(crate) use connection::{CdpSession, Connection};
pub(crate) use declare::{AnyCommand, Command};
pub(crate) use dial::{Dialer, error_code};
pub use endpoint::Endpoint;
pub(crate) use http::{fetch, quote};
pub use protocol::ResourceTiming;
pub(crate) use protocol::*;
use serde_json::Value;
pub use trust::Trust;

/// Reads JSON that has no declared type, such as a page script's answer. A missing field is empty or zero.
pub(crate) trait Fields {
    fn text(&self, key: &str) -> &str;
    fn number(&self, key: &str) -> f64;
    fn list(&self, key: &str) -> &[Value];
}

impl Fields for Value {
    fn text(&self, key: &str) -> &str {
        self[key].as_str().unwrap_or_default()
    }

    fn number(&self, key: &str) -> f64 {
        self[key].as_f64().unwrap_or_default()
    }

    fn list(&self, key: &str) -> &[Value] {
        self[key].as_array().map(Vec::as_slice).unwrap_or_default()
    }
}

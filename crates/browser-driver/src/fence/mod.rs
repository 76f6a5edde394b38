//! Holds a group to what its owner allows, below its pages.
//!
//! All of a group's connections go through its [`Gate`], in a browser that was started with no other way out. Writes
//! travel inside TLS, so those are paused by the browser itself, after all that a page or a client can do to them.

mod gate;
mod onward;

use futures_util::future::BoxFuture;

pub use self::{gate::Gate, onward::Onward};
use crate::Page;

/// What a connection is for.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
#[expect(missing_docs, reason = "the names say it")]
pub enum Way {
    Http,
    Https,
    /// A WebSocket. The proxy cannot see whether it uses TLS.
    Socket,
}

/// Where a page wants to connect.
#[derive(Clone, Debug, Eq, PartialEq)]
#[expect(missing_docs, reason = "the names say it")]
pub struct Destination {
    pub way: Way,
    /// The host, written as in a URL.
    pub host: String,
    pub port: u16,
}

/// A request that may change a site, before it is sent.
#[expect(missing_docs, reason = "the names say it")]
pub struct PausedWrite {
    pub method: String,
    pub url: String,
    pub content_type: String,
    pub body: Vec<u8>,
    /// True if the body also has files or a stream, which the browser does not expose.
    pub has_more: bool,
}

/// What becomes of a connection or a write.
pub enum Ruling {
    /// The connection or the write is allowed.
    Pass,
    /// The connection or the write is blocked.
    Block,
    /// The request is held, and allowed if the future returns true. The future is dropped if the page abandons it.
    Ask(BoxFuture<'static, bool>),
}

/// The rules of a group. Its methods must not block. `page` is the tab in question, or else the group's newest.
pub trait Fence: Send + Sync {
    /// Decides on a connection, before any DNS lookup or packet.
    fn on_connection(&self, to: &Destination, page: Option<&Page>) -> Ruling;

    /// True if a connection for this URL would be allowed. This has no side effects.
    fn admits(&self, url: &str) -> bool;

    /// Decides on a write. Only a browser with [`Confinement::Writes`](crate::Confinement::Writes) calls this.
    fn on_write(&self, write: PausedWrite, page: Option<&Page>) -> Ruling;

    /// A connection that was allowed could not be made. The page sees only that its proxy failed.
    fn on_failure(&self, to: &Destination, cause: &str);
}

impl std::fmt::Display for Destination {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { way, host, port } = self;
        match (way, port) {
            (Way::Http, 80) => write!(out, "http://{host}"),
            (Way::Https, 443) => write!(out, "https://{host}"),
            (Way::Socket, 443) => write!(out, "wss://{host}"),
            (Way::Http, _) => write!(out, "http://{host}:{port}"),
            (Way::Https, _) => write!(out, "https://{host}:{port}"),
            (Way::Socket, _) => write!(out, "ws://{host}:{port}"),
        }
    }
}

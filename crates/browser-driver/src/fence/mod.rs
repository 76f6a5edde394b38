//! Holds a group to what its owner allows, below its pages.
//!
//! All of a group's connections go through its [`Gate`], in a browser that was started with no other way out. Writes
//! travel inside TLS, so those are paused by the browser itself, after all that a page or a client can do to them.

mod gate;
mod onward;
mod writes;

use futures_util::future::BoxFuture;

pub use self::{gate::Gate, onward::Onward};
use crate::Page;

/// How far a browser is closed in.
#[derive(Clone, Copy, Debug, Default, Eq, Hash, PartialEq)]
pub enum Confinement {
    /// Not at all.
    #[default]
    None,
    /// It looks up no name and sends no datagram, and reaches only the gates of its groups.
    Network,
    /// It also sends no write that the fence of a group has not let go.
    Writes,
}

/// What a connection is for.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
#[expect(missing_docs, reason = "the names say it")]
pub enum Way {
    Http,
    Https,
    /// A WebSocket. Whether it has TLS does not show.
    Socket,
}

/// Where a page wants to connect.
#[derive(Clone, Debug, Eq, PartialEq)]
#[expect(missing_docs, reason = "the names say it")]
pub struct Destination {
    pub way: Way,
    /// As in a URL.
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
    /// Whether it has files or a stream besides, which the browser does not show.
    pub has_more: bool,
}

/// What becomes of a connection or a write.
pub enum Ruling {
    /// It goes out.
    Pass,
    /// It fails.
    Block,
    /// It waits, and goes out if this gives true. The future is dropped if the page gives up.
    Ask(BoxFuture<'static, bool>),
}

/// The rules of a group. Its methods must not block. `page` is the tab in question, or else the group's newest.
pub trait Fence: Send + Sync {
    /// Nothing has been looked up or sent yet.
    fn on_connection(&self, to: &Destination, page: Option<&Page>) -> Ruling;

    /// Whether a connection for this URL would be allowed. Nobody is told that this was asked.
    fn admits(&self, url: &str) -> bool;

    /// It is asked only in a browser with [`Confinement::Writes`].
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

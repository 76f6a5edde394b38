//! The proxy of a fenced group. It asks the fence before each connection, and reads no TLS.

mod relay;
mod request;

use std::{
    fmt, io,
    net::Ipv4Addr,
    sync::{Arc, Weak},
    time::Duration,
};

use parking_lot::Mutex;
use tokio::net::TcpListener;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::{Destination, Fence, Onward, Ruling, Way};
use crate::page::PageList;

/// After a failure to accept, as when no file descriptor is free.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

/// A cheap handle to a proxy. With the last one its connections end, and its groups reach nothing any more.
#[derive(Clone)]
pub struct Gate(Arc<Open>);

struct Open {
    shared: Arc<Shared>,
    /// The local ports of the proxy: one for HTTP requests, one for WebSockets.
    ports: [u16; 2],
    _closing: DropGuard,
}

struct Shared {
    fence: Arc<dyn Fence>,
    onward: Onward,
    pages: Mutex<Weak<PageList>>,
    closed: CancellationToken,
}

impl PartialEq for Gate {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl fmt::Debug for Gate {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Gate{:?}", self.0.ports)
    }
}

impl Gate {
    /// Listens on loopback.
    pub async fn open(fence: Arc<dyn Fence>, onward: Onward) -> io::Result<Self> {
        let closed = CancellationToken::new();
        let shared = Arc::new(Shared { fence, onward, pages: Mutex::default(), closed: closed.clone() });
        let closing = closed.drop_guard();
        let mut ports = [0; 2];
        for (port, tunnels) in ports.iter_mut().zip([Way::Https, Way::Socket]) {
            let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
            *port = listener.local_addr()?.port();
            shared.spawn(accept(shared.clone(), listener, tunnels));
        }
        Ok(Self(Arc::new(Open { shared, ports, _closing: closing })))
    }

    /// Chromium sends WebSockets to the proxy named `socks`, whatever kind it is. That is what tells them from HTTPS.
    pub(crate) fn proxy_rules(&self) -> String {
        let [requests, sockets] = self.0.ports;
        format!("http=127.0.0.1:{requests};https=127.0.0.1:{requests};socks=http://127.0.0.1:{sockets}")
    }

    pub(crate) fn serve(&self, pages: &Arc<PageList>) {
        *self.0.shared.pages.lock() = Arc::downgrade(pages);
    }

    pub(crate) fn fence(&self) -> &Arc<dyn Fence> {
        &self.0.shared.fence
    }
}

async fn accept(shared: Arc<Shared>, listener: TcpListener, tunnels: Way) {
    loop {
        match listener.accept().await {
            Ok((stream, _)) => shared.spawn(relay::serve(shared.clone(), stream, tunnels)),
            Err(_) => tokio::time::sleep(ACCEPT_PAUSE).await,
        }
    }
}

impl Shared {
    fn spawn(&self, work: impl Future<Output: Send> + Send + 'static) {
        tokio::spawn(self.closed.clone().run_until_cancelled_owned(work));
    }

    /// True if the fence lets the browser connect.
    async fn admit(&self, to: &Destination) -> bool {
        let page = self.pages.lock().upgrade().and_then(|list| list.pages().pop());
        match self.fence.on_connection(to, page.as_ref()) {
            Ruling::Pass => true,
            Ruling::Block => false,
            Ruling::Ask(answer) => answer.await,
        }
    }

    /// Tells the fence the cause of a failure, since the browser sees only a closed connection.
    fn reported<T>(&self, to: &Destination, outcome: Result<T, String>) -> Option<T> {
        outcome.inspect_err(|cause| self.fence.on_failure(to, cause)).ok()
    }
}

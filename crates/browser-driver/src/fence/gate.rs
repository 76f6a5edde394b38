//! The proxy of a fenced group. It asks the fence before each connection, and reads no TLS.

use std::{
    fmt, io,
    net::Ipv4Addr,
    sync::{Arc, Weak},
    time::Duration,
};

use http::{HeaderValue, Method, Request, Response, header};
use http_body_util::{Either, Empty};
use hyper::{
    body::{Bytes, Incoming},
    client::conn::http1::SendRequest,
    server::conn::http1,
    service::service_fn,
};
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use tokio::net::{TcpListener, TcpStream};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::{Destination, Fence, Onward, Ruling, Way, onward};
use crate::{Page, PageGroup, group::Group};

/// After a failure to accept, as when no file descriptor is free.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

/// A cheap handle to a proxy. With the last one its connections end, and its groups reach nothing any more.
#[derive(Clone)]
pub struct Gate(Arc<Open>);

struct Open {
    shared: Arc<Shared>,
    /// That for requests, and that for WebSockets.
    ports: [u16; 2],
    _closing: DropGuard,
}

struct Shared {
    fence: Arc<dyn Fence>,
    onward: Onward,
    group: Mutex<Weak<Group>>,
    closed: CancellationToken,
}

/// A connection of the browser's.
struct Client {
    shared: Arc<Shared>,
    tunnels: Way,
    /// Where its last plain request went, and the connection to there.
    last: Mutex<Option<(Destination, SendRequest<Incoming>)>>,
}

type Body = Either<Incoming, Empty<Bytes>>;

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
        let shared = Arc::new(Shared { fence, onward, group: Mutex::default(), closed: closed.clone() });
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

    pub(crate) fn serve(&self, group: &PageGroup) {
        *self.0.shared.group.lock() = group.downgrade();
    }

    pub(crate) fn fence(&self) -> &dyn Fence {
        &*self.0.shared.fence
    }
}

async fn accept(shared: Arc<Shared>, listener: TcpListener, tunnels: Way) {
    loop {
        match listener.accept().await {
            Ok((stream, _)) => {
                shared.spawn(Client { shared: shared.clone(), tunnels, last: Mutex::default() }.serve(stream))
            }
            Err(_) => tokio::time::sleep(ACCEPT_PAUSE).await,
        }
    }
}

impl Shared {
    fn spawn(&self, work: impl Future<Output: Send> + Send + 'static) {
        tokio::spawn(self.closed.clone().run_until_cancelled_owned(work));
    }

    async fn admit(&self, to: &Destination) -> io::Result<()> {
        let page: Option<Page> = PageGroup::upgrade(&self.group.lock()).and_then(|group| group.pages().pop());
        let is_admitted = match self.fence.on_connection(to, page.as_ref()) {
            Ruling::Pass => true,
            Ruling::Block => false,
            Ruling::Ask(answer) => answer.await,
        };
        if is_admitted { Ok(()) } else { Err(io::ErrorKind::PermissionDenied.into()) }
    }

    fn failed(&self, to: &Destination) -> impl FnOnce(String) -> io::Error {
        move |cause| {
            self.fence.on_failure(to, &cause);
            io::Error::other(cause)
        }
    }
}

impl Client {
    /// An error ends the connection with no answer, so that no page takes one of ours for the site's.
    async fn serve(self, stream: TcpStream) {
        // Without it the connection is only slower.
        let _ = stream.set_nodelay(true);
        let client = Arc::new(self);
        let service = service_fn(move |request| client.clone().answer(request));
        let mut server = http1::Builder::new();
        server.preserve_header_case(true).auto_date_header(false).max_headers(onward::MAX_HEADERS);
        // The browser reports what has gone wrong.
        let _ = server.serve_connection(TokioIo::new(stream), service).with_upgrades().await;
    }

    async fn answer(self: Arc<Self>, request: Request<Incoming>) -> io::Result<Response<Body>> {
        let uri = request.uri();
        let (way, port) = match (request.method(), uri.scheme_str()) {
            (&Method::CONNECT, _) => (self.tunnels, uri.port_u16()),
            (_, Some("http")) if self.tunnels != Way::Socket => (Way::Http, uri.port_u16().or(Some(80))),
            _ => (Way::Http, None),
        };
        let (host, port) = uri.host().zip(port).ok_or(io::ErrorKind::InvalidInput)?;
        let to = Destination { way, host: host.to_ascii_lowercase(), port };
        self.shared.admit(&to).await?;
        if way == Way::Http { self.forward(to, request).await } else { self.tunnel(to, request).await }
    }

    async fn tunnel(&self, to: Destination, request: Request<Incoming>) -> io::Result<Response<Body>> {
        let mut far = self.shared.onward.tunnel(&to).await.map_err(self.shared.failed(&to))?;
        self.shared.spawn(async move {
            let mut near = TokioIo::new(hyper::upgrade::on(request).await.ok()?);
            tokio::io::copy_bidirectional(&mut near, &mut far).await.ok()
        });
        Ok(Response::new(Either::Right(Empty::new())))
    }

    async fn forward(&self, to: Destination, mut request: Request<Incoming>) -> io::Result<Response<Body>> {
        let mut kept = self.last.lock().take().filter(|(last, _)| *last == to).map(|(_, sender)| sender);
        if let Some(sender) = &mut kept
            && sender.ready().await.is_err()
        {
            kept = None;
        }
        let mut sender = match kept {
            Some(sender) => sender,
            None => {
                let (sender, connection) =
                    self.shared.onward.for_requests(&to).await.map_err(self.shared.failed(&to))?;
                self.shared.spawn(connection);
                sender
            }
        };
        request.headers_mut().remove("proxy-connection");
        request.headers_mut().insert(header::CONNECTION, HeaderValue::from_static("keep-alive"));
        self.shared.onward.address(&to, &mut request)?;
        let response = sender.send_request(request).await.map_err(io::Error::other)?;
        *self.last.lock() = Some((to, sender));
        Ok(response.map(Either::Left))
    }
}

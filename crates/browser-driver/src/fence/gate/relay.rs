//! Serves one connection of the browser's. Answers pass through as bytes, so the browser alone judges them.
//!
//! Chromium sends a request again if a connection that was not new closes with no answer. So the browser's connection
//! must end when the server's does, or the browser would take a new connection to the server for a used one.

use std::{
    io,
    pin::{Pin, pin},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    task::{Context, Poll, ready},
    time::Duration,
};

use tokio::{
    io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader, copy_buf, split},
    net::{
        TcpStream,
        tcp::{ReadHalf, WriteHalf},
    },
    select,
    time::timeout,
};

use super::{
    Shared,
    request::{Framing, RequestHead},
};
use crate::fence::{
    Destination, Way,
    onward::{Recipient, Stream},
};

const BUFFER_BYTES: usize = 32 << 10;
/// How long the browser may go on sending after the server has closed. It reads an answer only once it has sent all.
const DRAIN_LIMIT: Duration = Duration::from_secs(30);
/// Fails a request with a network error that Chromium does not retry, and that no page can take for the site's answer.
const FAIL_WITHOUT_RETRY: &[u8] = b"HTTP/1.1 502 Bad Gateway\r\nContent-Length: 0\r\nContent-Length: 1\r\n\r\n";

struct Relay<'a> {
    shared: &'a Shared,
    /// What a `CONNECT` on this connection is for.
    tunnels: Way,
    from_browser: BufReader<ReadHalf<'a>>,
    to_browser: WriteHalf<'a>,
}

/// A connection for plain HTTP requests.
struct Upstream {
    to: Destination,
    stream: Stream,
    recipient: Recipient,
}

/// Whatever goes wrong ends the connection with no answer, so that no page takes one of ours for the site's.
pub(super) async fn serve(shared: Arc<Shared>, mut stream: TcpStream, tunnels: Way) {
    // Without it the connection is only slower.
    let _ = stream.set_nodelay(true);
    let (reader, to_browser) = stream.split();
    let from_browser = BufReader::with_capacity(BUFFER_BYTES, reader);
    Relay { shared: &shared, tunnels, from_browser, to_browser }.run().await;
}

impl Relay<'_> {
    async fn run(&mut self) -> Option<()> {
        let shared = self.shared;
        let mut head = RequestHead::read(&mut self.from_browser, self.tunnels).await?;
        let mut kept: Option<Upstream> = None;
        loop {
            let to = head.to.clone();
            self.unless_abandoned(shared.admit(&to)).await?.then_some(())?;
            let framing = shared.reported(&to, head.framing())?;
            if to.way != Way::Http {
                let server = self.unless_abandoned(shared.onward.tunnel(&to)).await?;
                return self.tunnel(shared.reported(&to, server)?).await;
            }
            // A write is never retried, so it must not meet a connection that the server is just closing as idle.
            let may_reuse = !head.is_write() || head.continues_a_login();
            let mut upstream = match kept.take().filter(|kept| may_reuse && kept.to == to) {
                Some(upstream) => upstream,
                None => {
                    let opened = self.unless_abandoned(shared.onward.for_requests(&to)).await?;
                    let (stream, recipient) = shared.reported(&to, opened)?;
                    Upstream { to, stream, recipient }
                }
            };
            head = self.exchange(&head, framing, &mut upstream).await?;
            kept = Some(upstream);
        }
    }

    /// Drops `work` if the browser closes its connection first.
    async fn unless_abandoned<T>(&mut self, work: impl Future<Output = T>) -> Option<T> {
        let has_closed = async { self.from_browser.fill_buf().await.map_or(true, <[u8]>::is_empty) };
        select! {
            outcome = work => Some(outcome),
            true = has_closed => None,
        }
    }

    /// Sends one request, and passes on what the server sends until the browser's next request, which it returns.
    async fn exchange(&mut self, head: &RequestHead, framing: Framing, upstream: &mut Upstream) -> Option<RequestHead> {
        let (mut from_server, to_server) = split(&mut upstream.stream);
        let mut to_server = UntilBroken(Some(to_server));
        let is_sent_whole = AtomicBool::new(false);
        let mut upload = pin!(async {
            to_server.write_all(&head.bytes_for(&upstream.recipient)).await.ok()?;
            framing.copy(&mut self.from_browser, &mut to_server).await.ok()?;
            is_sent_whole.store(to_server.0.is_some(), Relaxed);
            RequestHead::read(&mut self.from_browser, self.tunnels).await
        });
        let mut is_answered = false;
        let download = select! {
            // A server that has closed must not be sent the next request.
            biased;
            download = pass_on(&mut from_server, &mut self.to_browser, &mut is_answered) => download,
            next = &mut upload => return next,
        };
        if head.is_write() && !is_answered {
            let cause = format!(
                "it closed the connection with no answer to a {:.16}, which may have taken effect and was not sent again",
                head.method
            );
            self.shared.fence.on_failure(&head.to, &cause);
            self.to_browser.write_all(FAIL_WITHOUT_RETRY).await.ok()?;
        } else if download.is_err() && is_sent_whole.load(Relaxed) {
            // A reset tells the browser that an answer of no stated length was cut short.
            self.to_browser.as_ref().set_zero_linger().ok()?;
            return None;
        }
        close(&mut self.to_browser, upload).await;
        None
    }

    async fn tunnel(&mut self, server: Stream) -> Option<()> {
        self.to_browser.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await.ok()?;
        let (mut from_server, to_server) = split(server);
        let mut to_server = UntilBroken(Some(to_server));
        let mut upload = pin!(copy_buf(&mut self.from_browser, &mut to_server));
        let mut is_answered = false;
        select! {
            _ = pass_on(&mut from_server, &mut self.to_browser, &mut is_answered) => {}
            _ = &mut upload => return Some(()),
        }
        close(&mut self.to_browser, upload).await;
        Some(())
    }
}

/// Copies until the server closes, and sets `is_answered` at its first byte.
async fn pass_on(
    server: &mut (impl AsyncRead + Unpin),
    browser: &mut WriteHalf<'_>,
    is_answered: &mut bool,
) -> io::Result<()> {
    let mut buffer = Vec::with_capacity(BUFFER_BYTES);
    while server.read_buf(&mut buffer).await? > 0 {
        *is_answered = true;
        browser.write_all(&buffer).await?;
        buffer.clear();
    }
    Ok(())
}

/// Ends the browser's connection, and lets `upload` read what it still sends: unread bytes would turn the end into a
/// reset, which can overtake the answer.
async fn close(browser: &mut WriteHalf<'_>, upload: impl Future) {
    if browser.shutdown().await.is_ok() {
        // The connection is dropped either way.
        let _ = timeout(DRAIN_LIMIT, upload).await;
    }
}

/// Writes to a server until that fails, and discards the rest. A server that refuses a large body answers and closes
/// at once, and the browser has to finish its upload to see that answer.
struct UntilBroken<W>(Option<W>);

impl<W: AsyncWrite + Unpin> UntilBroken<W> {
    /// Gives `discarded` in place of an error, and from then on.
    fn poll<T>(&mut self, discarded: T, poll: impl FnOnce(Pin<&mut W>) -> Poll<io::Result<T>>) -> Poll<io::Result<T>> {
        if let Some(server) = &mut self.0
            && let Ok(outcome) = ready!(poll(Pin::new(server)))
        {
            return Poll::Ready(Ok(outcome));
        }
        self.0 = None;
        Poll::Ready(Ok(discarded))
    }
}

impl<W: AsyncWrite + Unpin> AsyncWrite for UntilBroken<W> {
    fn poll_write(self: Pin<&mut Self>, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.get_mut().poll(bytes.len(), |server| server.poll_write(cx, bytes))
    }

    fn poll_flush(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.get_mut().poll((), |server| server.poll_flush(cx))
    }

    fn poll_shutdown(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.get_mut().poll((), |server| server.poll_shutdown(cx))
    }
}

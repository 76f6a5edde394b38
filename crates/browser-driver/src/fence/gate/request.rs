//! A request as the browser sends it to a proxy. Only its destination and the length of its body are interpreted.
//!
//! HTTP libraries refuse much that Chromium sends and servers accept, such as a URL of over 64 KiB.

use std::io;

use http::uri::Authority;
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt, AsyncWrite, AsyncWriteExt};

use crate::fence::{Destination, Way, onward::Recipient};

/// Chromium's longest URL has 2 MiB.
const MAX_HEAD_BYTES: u64 = 4 << 20;
const MAX_CHUNK_LINE_BYTES: u64 = 1024;

/// The request line and the headers.
pub(super) struct RequestHead {
    pub to: Destination,
    pub method: String,
    /// The whole URL, or the host and port of a `CONNECT`.
    target: String,
    /// Where the path starts in `target`.
    path_start: usize,
    /// Each header's line, without its line end.
    headers: Vec<Vec<u8>>,
    /// False if the headers went on past [`MAX_HEAD_BYTES`].
    is_whole: bool,
}

/// How the end of a request's body is known.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Framing {
    Length(u64),
    Chunked,
}

impl RequestHead {
    /// `None` if the browser has closed the connection, or this is no request for a proxy. A `CONNECT` is for `tunnels`.
    pub async fn read(browser: &mut (impl AsyncBufRead + Unpin), tunnels: Way) -> Option<Self> {
        let mut input = browser.take(MAX_HEAD_BYTES);
        let request_line = String::from_utf8(read_line(&mut input).await.ok()?).ok()?;
        let (method, rest) = request_line.split_once(' ')?;
        let (target, _version) = rest.split_once(' ')?;
        let (to, path_start) = destination(method, target, tunnels)?;
        let mut headers = Vec::new();
        let is_whole = loop {
            match read_line(&mut input).await {
                Ok(line) if line.is_empty() => break true,
                Ok(line) => headers.push(line),
                Err(_) if input.limit() == 0 => break false,
                Err(_) => return None,
            }
        };
        Some(Self { to, method: method.to_owned(), target: target.to_owned(), path_start, headers, is_whole })
    }

    pub fn is_write(&self) -> bool {
        !["GET", "HEAD", "OPTIONS"].contains(&&*self.method)
    }

    /// True for a step of NTLM or Negotiate, which only works on the connection of the step before.
    pub fn continues_a_login(&self) -> bool {
        self.values("authorization").any(|value| value.starts_with(b"NTLM ") || value.starts_with(b"Negotiate "))
    }

    /// Refuses a request that the next server could take to end elsewhere: the rest would pass as an unchecked request.
    pub fn framing(&self) -> Result<Framing, String> {
        if !self.is_whole {
            return Err(format!("a request's URL and headers were longer than {} MiB", MAX_HEAD_BYTES >> 20));
        }
        let lengths = Vec::from_iter(self.values("content-length"));
        let encodings = Vec::from_iter(self.values("transfer-encoding"));
        let framing = match (&lengths[..], &encodings[..]) {
            ([], []) => Some(Framing::Length(0)),
            ([length], []) => number(length, 10).map(Framing::Length),
            ([], [encoding]) if encoding.eq_ignore_ascii_case(b"chunked") => Some(Framing::Chunked),
            _ => None,
        };
        framing.ok_or_else(|| "a request's Content-Length and Transfer-Encoding did not give it one length".into())
    }

    /// The head as the browser would have sent it to `recipient`.
    pub fn bytes_for(&self, recipient: &Recipient) -> Vec<u8> {
        let (target, login) = match recipient {
            Recipient::Site => (&self.target[self.path_start..], None),
            Recipient::Proxy { login } => (&*self.target, login.as_ref()),
        };
        let login = login.map(|login| format!("Proxy-Authorization: {login}"));
        let mut bytes = format!("{} {target} HTTP/1.1\r\n", self.method).into_bytes();
        let is_replaced = |line: &[u8]| login.is_some() && value_in(line, "proxy-authorization").is_some();
        let kept = self.headers.iter().map(Vec::as_slice).filter(|line| !is_replaced(line));
        for line in kept.chain(login.as_ref().map(String::as_bytes)) {
            let is_for_the_gate = value_in(line, "proxy-connection").is_some();
            bytes.extend(if is_for_the_gate { b"Connection: keep-alive" } else { line });
            bytes.extend(b"\r\n");
        }
        bytes.extend(b"\r\n");
        bytes
    }

    fn values(&self, name: &str) -> impl Iterator<Item = &[u8]> {
        self.headers.iter().filter_map(move |line| value_in(line, name))
    }
}

impl Framing {
    /// Copies one body, and nothing after it.
    pub async fn copy(
        self,
        browser: &mut (impl AsyncBufRead + Unpin),
        server: &mut (impl AsyncWrite + Unpin),
    ) -> io::Result<()> {
        if let Self::Length(length) = self {
            return copy_exactly(length, browser, server).await;
        }
        loop {
            let line = read_line(&mut browser.take(MAX_CHUNK_LINE_BYTES)).await?;
            let length = number(&line, 16).ok_or(io::ErrorKind::InvalidData)?;
            server.write_all(format!("{length:x}\r\n").as_bytes()).await?;
            copy_exactly(length, browser, server).await?;
            // Chromium sends no trailers, so the last chunk ends as the others do.
            read_line(&mut browser.take(2)).await?;
            server.write_all(b"\r\n").await?;
            if length == 0 {
                return server.flush().await;
            }
        }
    }
}

async fn copy_exactly(
    length: u64,
    browser: &mut (impl AsyncBufRead + Unpin),
    server: &mut (impl AsyncWrite + Unpin),
) -> io::Result<()> {
    let copied = tokio::io::copy_buf(&mut browser.take(length), server).await?;
    if copied == length { Ok(()) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
}

/// A line that ends in CRLF and has no other CR, without that end.
async fn read_line(input: &mut (impl AsyncBufRead + Unpin)) -> io::Result<Vec<u8>> {
    let mut line = Vec::new();
    input.read_until(b'\n', &mut line).await?;
    let text = line.strip_suffix(b"\r\n").filter(|text| !text.contains(&b'\r'));
    line.truncate(text.ok_or(io::ErrorKind::InvalidData)?.len());
    Ok(line)
}

/// Where a request goes, and the index in `target` at which its path starts.
fn destination(method: &str, target: &str, tunnels: Way) -> Option<(Destination, usize)> {
    let (way, authority, path_start) = match target.strip_prefix("http://") {
        _ if method == "CONNECT" => (tunnels, target, target.len()),
        Some(rest) if tunnels != Way::Socket => {
            let length = rest.find('/')?;
            (Way::Http, &rest[..length], "http://".len() + length)
        }
        _ => return None,
    };
    let authority = authority.parse::<Authority>().ok().filter(|_| !authority.contains('@'))?;
    let has_port = authority.as_str() != authority.host();
    let port = if has_port || way != Way::Http { authority.port_u16()? } else { 80 };
    Some((Destination { way, host: authority.host().to_ascii_lowercase(), port }, path_start))
}

fn value_in<'a>(line: &'a [u8], name: &str) -> Option<&'a [u8]> {
    let colon = line.iter().position(|byte| *byte == b':')?;
    line[..colon].trim_ascii().eq_ignore_ascii_case(name.as_bytes()).then(|| line[colon + 1..].trim_ascii())
}

fn number(digits: &[u8], radix: u32) -> Option<u64> {
    let digits = str::from_utf8(digits).ok().filter(|digits| !digits.starts_with('+'))?;
    u64::from_str_radix(digits, radix).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn head(text: &str) -> Option<RequestHead> {
        RequestHead::read(&mut text.as_bytes(), Way::Https).await
    }

    #[tokio::test]
    async fn a_head_is_addressed_to_the_site_or_to_the_users_proxy() {
        let text = "GET http://Shop.test:81/a?b HTTP/1.1\r\nHost: x\r\nProxy-Connection: keep-alive\r\n\r\n";
        let head = head(text).await.unwrap();
        assert_eq!(head.to.to_string(), "http://shop.test:81");
        assert_eq!(head.bytes_for(&Recipient::Site), b"GET /a?b HTTP/1.1\r\nHost: x\r\nConnection: keep-alive\r\n\r\n");
        let proxied =
            String::from_utf8(head.bytes_for(&Recipient::Proxy { login: Some("Basic eA==".into()) })).unwrap();
        assert!(proxied.starts_with("GET http://Shop.test:81/a?b HTTP/1.1\r\n"));
        assert!(proxied.ends_with("\r\nProxy-Authorization: Basic eA==\r\n\r\n"));
    }

    #[tokio::test]
    async fn a_request_with_no_single_destination_or_length_is_refused() {
        for line in
            ["GET /", "GET http://a@b/", "GET http://a:99999/", "GET https://a/", "CONNECT a", "GET http://a/\r"]
        {
            assert!(head(&format!("{line} HTTP/1.1\r\n\r\n")).await.is_none(), "{line}");
        }
        let long = format!("Cookie: {}", "x".repeat(4 << 20));
        let both = "Content-Length: 1\r\nTransfer-Encoding: chunked";
        for headers in [both, "Content-Length: 1\r\ncontent-length: 2", "Content-Length: +1", &long] {
            let head = head(&format!("POST http://a/ HTTP/1.1\r\n{headers}\r\n\r\n")).await.unwrap();
            assert!(head.framing().is_err(), "{headers:.60}");
        }
    }

    #[tokio::test]
    async fn a_body_is_copied_to_its_end_and_no_further() {
        for (framing, body) in [(Framing::Length(3), "abc"), (Framing::Chunked, "3\r\nabc\r\n0\r\n\r\n")] {
            let input = format!("{body}GET");
            let (mut rest, mut copied) = (input.as_bytes(), Vec::new());
            framing.copy(&mut rest, &mut copied).await.unwrap();
            assert_eq!((&copied[..], rest), (body.as_bytes(), &b"GET"[..]));
            assert!(framing.copy(&mut &body.as_bytes()[..body.len() - 1], &mut copied).await.is_err());
        }
    }
}

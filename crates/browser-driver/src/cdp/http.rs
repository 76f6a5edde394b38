//! The few plain HTTP requests that come before a DevTools connection.

use http::{
    Method, Request, Response,
    header::{CONTENT_TYPE, HOST},
};
use http_body_util::{BodyExt, Limited};
use hyper::{body::Bytes, client::conn::http1};
use hyper_util::rt::TokioIo;
use serde_json::Value;
use url::Position;

use super::{Address, Dialer};

const MAX_BODY_BYTES: usize = 10 << 20;
const QUOTED_CHARS: usize = 500;

/// Sends a request, follows its redirects, and gives the answer with the address that it came from. It has no deadline.
pub(crate) async fn fetch(
    dialer: &Dialer,
    method: Method,
    address: &Address,
    body: Option<&Value>,
) -> Result<(Response<Bytes>, Address), String> {
    let mut address = address.clone();
    loop {
        let response = exchange(dialer, request(&method, &address, body)?, &address).await?;
        match address.redirected(&response)? {
            Some(next) => address = next,
            None => return Ok((response, address)),
        }
    }
}

/// The start of a body, for a message.
pub(crate) fn quote(body: &[u8]) -> String {
    String::from_utf8_lossy(body).trim().chars().take(QUOTED_CHARS).collect()
}

fn request(method: &Method, address: &Address, body: Option<&Value>) -> Result<Request<String>, String> {
    let url = &address.url;
    let mut request = Request::builder()
        .method(method)
        .uri(&url[Position::BeforePath..Position::AfterQuery])
        .header(HOST, &url[Position::BeforeHost..Position::AfterPort]);
    if body.is_some() {
        request = request.header(CONTENT_TYPE, "application/json; charset=utf-8");
    }
    let mut request =
        request.body(body.map(Value::to_string).unwrap_or_default()).map_err(|error| error.to_string())?;
    address.add_headers(request.headers_mut())?;
    Ok(request)
}

async fn exchange(dialer: &Dialer, request: Request<String>, address: &Address) -> Result<Response<Bytes>, String> {
    let describe = |error: hyper::Error| {
        let first_line = if error.is_parse() { "Parse Error: Expected HTTP/" } else { "socket hang up" };
        format!("{first_line}\n{}: {error}", address.shown())
    };
    let stream = TokioIo::new(dialer.dial(&address.url).await?);
    let (mut sender, connection) =
        http1::Builder::new().title_case_headers(true).handshake(stream).await.map_err(describe)?;
    let answer = async {
        let (head, body) = sender.send_request(request).await.map_err(describe)?.into_parts();
        let body = Limited::new(body, MAX_BODY_BYTES).collect().await;
        let body = body.map_err(|error| format!("The answer of {} could not be read: {error}", address.shown()))?;
        Ok(Response::from_parts(head, body.to_bytes()))
    };
    let carry = async {
        // A connection's error is dropped here, because the request fails with it too.
        let _ = connection.await;
        std::future::pending().await
    };
    tokio::select! {
        answer = answer => answer,
        never = carry => never,
    }
}

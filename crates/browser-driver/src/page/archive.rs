//! Keeps a session's requests with their bodies, which the browser drops with each page.

use std::{
    collections::VecDeque,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::future::join_all;
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::{
    Headers, Request,
    network::{headers_of, size_of_headers},
    stream::bytes_of,
};
use crate::cdp::{CdpSession, Fields};

const MAX_BYTES: usize = 32 << 20;
const MAX_BODY_BYTES: usize = 2 << 20;
const MAX_EXCHANGES: usize = 5000;
/// What a body of nothing takes on the wire, at most.
const EMPTY_CHUNKED_BYTES: usize = 9;
const MAX_EARLY_HEADERS: usize = 256;
/// How long a reader waits for the bodies that have been asked of the browser.
const BODY_WAIT: Duration = Duration::from_secs(3);

/// A cheap handle to the requests of some groups. It keeps nothing until it is switched on.
#[derive(Clone, Default)]
pub struct Archive(Arc<(AtomicBool, Mutex<Store>)>);

#[derive(Default)]
struct Store {
    exchanges: VecDeque<Exchange>,
    /// Headers as they went over the wire, which came before their request or response did. A response's have a status.
    early: VecDeque<(String, Option<u16>, Headers)>,
    bytes: usize,
    dropped: usize,
}

/// What an archive has let go of, to stay within its size.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Dropped {
    /// The body alone was over the limit.
    TooLarge,
    /// It made room for later ones.
    ForRoom,
    /// The browser no longer had it, or never shows it.
    Unavailable,
}

/// The body of a request or a response.
#[derive(Clone, Default)]
#[expect(missing_docs, reason = "the names say it")]
pub enum Body {
    #[default]
    None,
    Due,
    Kept(Arc<[u8]>),
    Dropped(Dropped),
}

/// One request and its answer. Each hop of a redirect is its own.
#[derive(Clone)]
#[expect(missing_docs, reason = "the names say it")]
pub struct Exchange {
    pub method: String,
    pub url: String,
    pub resource_type: String,
    /// In seconds since 1970.
    pub wall_time: f64,
    pub request_headers: Headers,
    pub request_body: Body,
    /// A `Network.Response` without its headers, or null.
    pub response: Value,
    pub response_headers: Headers,
    pub response_body: Body,
    /// The length of the body so far, decoded.
    pub size: usize,
    pub failure: Option<String>,
    /// In seconds of the clock that the response's `timing` has.
    pub started: f64,
    pub ended: Option<f64>,
    id: String,
    session: CdpSession,
    has_wire_headers: (bool, bool),
}

impl Body {
    fn of(bytes: Vec<u8>) -> Self {
        if bytes.len() > MAX_BODY_BYTES { Self::Dropped(Dropped::TooLarge) } else { Self::Kept(bytes.into()) }
    }

    fn size(&self) -> usize {
        if let Self::Kept(bytes) = self { bytes.len() } else { 0 }
    }
}

impl Exchange {
    fn bytes(&self) -> usize {
        let headers = size_of_headers(&self.request_headers) + size_of_headers(&self.response_headers);
        self.url.len() + headers + self.request_body.size() + self.response_body.size()
    }

    fn status(&self) -> Option<u16> {
        self.response["status"].as_u64().map(|status| status as u16)
    }

    fn respond(&mut self, response: &Value) {
        self.response_headers = headers_of(response);
        let kept = ["status", "statusText", "mimeType", "protocol", "timing", "encodedDataLength"];
        self.response = kept.into_iter().map(|key| (key, response[key].clone())).collect();
    }

    /// Takes headers as they went over the wire, if they are this hop's.
    fn take_wire_headers(&mut self, status: Option<u16>, headers: &Headers) -> bool {
        // What the cache has revalidated is a 304 on the wire.
        let is_this_response = self.status().is_some() && (self.status() == status || status == Some(304));
        let (has_them, own) = match status {
            None => (&mut self.has_wire_headers.0, &mut self.request_headers),
            Some(_) if is_this_response => (&mut self.has_wire_headers.1, &mut self.response_headers),
            Some(_) => return false,
        };
        if std::mem::replace(has_them, true) {
            return false;
        }
        own.retain(|(name, _)| !headers.iter().any(|(other, _)| other == name));
        own.extend(headers.iter().filter(|(name, _)| !name.starts_with(':')).cloned());
        true
    }
}

impl Archive {
    /// The limits on one body and on all that is kept, in bytes.
    pub const LIMITS: (usize, usize) = (MAX_BODY_BYTES, MAX_BYTES);

    /// Has it keep requests from now on.
    pub fn switch_on(&self) {
        self.0.0.store(true, Ordering::Relaxed);
    }

    /// Forgets all, and switches it off.
    pub fn clear(&self) {
        self.0.0.store(false, Ordering::Relaxed);
        *self.0.1.lock() = Store::default();
    }

    /// All that is kept, oldest first, and how many requests before those were dropped.
    pub async fn read(&self) -> (Vec<Exchange>, usize) {
        let due = |it: &&Exchange| matches!(it.response_body, Body::Due) && !it.response.is_null();
        let due: Vec<_> = self.0.1.lock().exchanges.iter().filter(due).cloned().collect();
        // A body that the page does not read may never end. What has come of it is given, and not kept.
        let starts = due.iter().map(async |it| {
            let method = if it.ended.is_some() { "Network.getResponseBody" } else { "Network.streamResourceContent" };
            let asking = it.session.send(method, json!({ "requestId": it.id }));
            let reply = tokio::time::timeout(BODY_WAIT, asking).await.ok()?.ok()?;
            let start = reply["bufferedData"].as_str().and_then(|data| BASE64_STANDARD.decode(data).ok());
            Some((&it.id, Body::of(start.unwrap_or_else(|| bytes_of(&reply, "body")))))
        });
        let starts: Vec<_> = join_all(starts).await.into_iter().flatten().collect();
        let store = self.0.1.lock();
        let mut exchanges = Vec::from(store.exchanges.clone());
        for exchange in exchanges.iter_mut().filter(|it| matches!(it.response_body, Body::Due)) {
            if let Some((_, body)) = starts.iter().find(|(id, _)| **id == exchange.id) {
                exchange.response_body = body.clone();
            }
        }
        (exchanges, store.dropped)
    }

    /// The bodies of a request and of its response.
    pub fn bodies_of(&self, request: &Request) -> Option<(Body, Body)> {
        let store = self.0.1.lock();
        let exchange = store.exchanges.iter().rfind(|it| it.id == request.id && it.started == request.started)?;
        Some((exchange.request_body.clone(), exchange.response_body.clone()))
    }

    /// Takes an event of the `Network` domain.
    pub(super) fn on_event(&self, session: &CdpSession, method: &str, event: &Value) {
        if !self.0.0.load(Ordering::Relaxed) {
            return;
        }
        let id = event.text("requestId");
        let mut store = self.0.1.lock();
        let ended = Some(event.number("timestamp"));
        match method {
            "Network.requestWillBeSent" if !event["request"].text("url").starts_with("data:") => {
                if event["redirectResponse"].is_object() {
                    store.change(id, |hop| {
                        hop.respond(&event["redirectResponse"]);
                        hop.ended = ended;
                        hop.response_body = Body::None;
                    });
                    store.match_early_headers(id);
                }
                if store.begin(session, event) {
                    self.fetch(session, id, "Network.getRequestPostData", "postData", |it| &mut it.request_body);
                }
            }
            "Network.responseReceived" => store.change(id, |it| it.respond(&event["response"])),
            "Network.requestWillBeSentExtraInfo" | "Network.responseReceivedExtraInfo" => {
                let status = event["statusCode"].as_u64().map(|status| status as u16);
                let lines = event["headers"].as_object().into_iter().flatten().flat_map(|(name, value)| {
                    value.as_str().unwrap_or_default().split('\n').map(|line| (name.to_lowercase(), line.to_owned()))
                });
                if store.early.len() == MAX_EARLY_HEADERS {
                    store.early.pop_front();
                }
                store.early.push_back((id.to_owned(), status, lines.collect()));
            }
            "Network.dataReceived" => {
                return store.change(id, |it| {
                    it.size += event.number("dataLength") as usize;
                    if it.size > MAX_BODY_BYTES {
                        it.response_body = Body::Dropped(Dropped::TooLarge);
                    }
                });
            }
            "Network.loadingFailed" | "Network.loadingFinished" => store.change(id, |it| {
                it.ended = ended;
                it.session = session.clone();
                // What a page reads as a blob is never reported as data.
                let on_wire = (event.number("encodedDataLength") - it.response.number("encodedDataLength")) as usize;
                if it.size == 0 && on_wire > EMPTY_CHUNKED_BYTES {
                    it.size = on_wire;
                }
                it.failure = event["errorText"].as_str().map(str::to_owned);
                if it.method == "HEAD" || it.method == "OPTIONS" || matches!(it.status(), None | Some(204 | 205)) {
                    it.response_body = Body::None;
                } else if matches!(it.response_body, Body::Due) {
                    self.fetch(session, id, "Network.getResponseBody", "body", |it| &mut it.response_body);
                }
            }),
            _ => return,
        }
        store.match_early_headers(id);
    }

    /// Asks for a body at once, while its page is still there.
    fn fetch(
        &self,
        session: &CdpSession,
        id: &str,
        method: &str,
        key: &'static str,
        place: fn(&mut Exchange) -> &mut Body,
    ) {
        let asking = session.send(method, json!({ "requestId": id }));
        let archive = self.clone();
        let id = id.to_owned();
        tokio::spawn(async move {
            let body =
                asking.await.map_or(Body::Dropped(Dropped::Unavailable), |reply| Body::of(bytes_of(&reply, key)));
            archive.0.1.lock().change(&id, |exchange| {
                // For a blob, and an image that it could not decode, the browser gives an empty body.
                let is_lost = matches!(&body, Body::Kept(bytes) if bytes.is_empty()) && exchange.size > 0;
                *place(exchange) = if is_lost { Body::Dropped(Dropped::Unavailable) } else { body };
            });
        });
    }
}

impl Store {
    /// Tells whether the request has a body that is not in the event.
    fn begin(&mut self, session: &CdpSession, event: &Value) -> bool {
        let sent = &event["request"];
        let parts =
            sent.list("postDataEntries").iter().map(|part| BASE64_STANDARD.decode(part["bytes"].as_str()?).ok());
        let request_body = match parts.collect::<Option<Vec<_>>>().filter(|parts| !parts.is_empty()) {
            Some(parts) => Body::of(parts.concat()),
            None if sent["hasPostData"] == true => Body::Due,
            None => Body::None,
        };
        let is_due = matches!(request_body, Body::Due);
        let exchange = Exchange {
            method: sent.text("method").to_owned(),
            url: sent.text("url").to_owned(),
            resource_type: event["type"].as_str().unwrap_or("other").to_lowercase(),
            wall_time: event.number("wallTime"),
            request_headers: headers_of(sent),
            request_body,
            response: Value::Null,
            response_headers: Headers::new(),
            response_body: Body::Due,
            size: 0,
            failure: None,
            started: event.number("timestamp"),
            ended: None,
            id: event.text("requestId").to_owned(),
            session: session.clone(),
            has_wire_headers: (false, false),
        };
        self.bytes += exchange.bytes();
        self.exchanges.push_back(exchange);
        self.make_room();
        is_due
    }

    /// Changes the latest hop of a request.
    fn change(&mut self, id: &str, change: impl FnOnce(&mut Exchange)) {
        let Some(exchange) = self.exchanges.iter_mut().rfind(|it| it.id == id) else { return };
        self.bytes -= exchange.bytes();
        change(exchange);
        self.bytes += exchange.bytes();
        self.make_room();
    }

    fn match_early_headers(&mut self, id: &str) {
        let Self { early, exchanges, bytes, .. } = self;
        early.retain(|(of, status, headers)| {
            of != id
                || !exchanges.iter_mut().filter(|hop| hop.id == id).any(|hop| {
                    *bytes -= hop.bytes();
                    let is_taken = hop.take_wire_headers(*status, headers);
                    *bytes += hop.bytes();
                    is_taken
                })
        });
    }

    /// The bodies of scripts, images and the like go first, since they can be loaded again. Then the oldest requests go.
    fn make_room(&mut self) {
        let is_asset = |it: &&mut Exchange| !matches!(&*it.resource_type, "fetch" | "xhr" | "document");
        for asset in self.exchanges.iter_mut().filter(is_asset).filter(|it| it.response_body.size() > 0) {
            if self.bytes <= MAX_BYTES {
                break;
            }
            self.bytes -= std::mem::replace(&mut asset.response_body, Body::Dropped(Dropped::ForRoom)).size();
        }
        while self.bytes > MAX_BYTES || self.exchanges.len() > MAX_EXCHANGES {
            self.bytes -= self.exchanges.pop_front().map_or(self.bytes, |oldest| oldest.bytes());
            self.dropped += 1;
        }
    }
}

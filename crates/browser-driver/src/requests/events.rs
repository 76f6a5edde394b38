//! Turns the events of the `Network` domain into entries of the log.

use std::sync::Arc;

use url::{Host, Url};

use super::{
    Body, Dropped, Entries, Headers, NotSent, Request, RequestLog, Response,
    bodies::MAX_BODY_BYTES,
    is_write,
    request::{SOCKET, SOCKET_REPLY},
};
use crate::{
    SourceLocation,
    cdp::{self, CdpSession, Event},
};

/// What a body of nothing takes on the wire, at most.
const EMPTY_CHUNKED_BYTES: usize = 9;
/// This much is kept of the messages that one call sends on one socket.
const MAX_MESSAGE_BYTES: usize = 16 << 10;
/// The starts of Chromium's errors for a request that never had a connection.
const EARLY_ERRORS: [&str; 14] = [
    "ADDRESS_",
    "BLOCKED_BY_ADMINISTRATOR",
    "BLOCKED_BY_CLIENT",
    "CERT_",
    "CONNECTION_REFUSED",
    "CONNECTION_TIMED_OUT",
    "INTERNET_DISCONNECTED",
    "NAME_",
    "PROXY_CONNECTION_FAILED",
    "SSL_PROTOCOL_ERROR",
    "SSL_VERSION_",
    "TUNNEL_CONNECTION_FAILED",
    "UNKNOWN_URL_SCHEME",
    "UNSAFE_PORT",
];

/// Who made a request.
#[derive(Clone)]
pub(crate) enum Sender {
    /// The tab with this id, one of its frames, or one of its dedicated workers.
    Tab(Arc<str>),
    /// A shared worker or a service worker of this origin.
    Worker(url::Origin),
}

/// Returns true for the URLs that a fence allows.
pub(crate) type UrlFilter = dyn Fn(&str) -> bool + Send + Sync;

/// Where an event comes from.
pub(crate) struct Source<'a> {
    pub sender: Sender,
    pub session: &'a CdpSession,
    /// True if the sender is in a browser context of its own, not on the shared profile.
    pub is_isolated: bool,
    pub admits: Option<&'a UrlFilter>,
    /// True while the tab is profiled.
    pub notes_callers: bool,
}

/// What an event has done to an entry.
#[derive(Clone, Copy, Eq, PartialEq)]
pub(crate) enum Change {
    Began,
    /// The request is a further hop of a redirect.
    Redirected,
    Answered,
    /// A piece of its response's body has come.
    Data,
    Ended,
    MessageSent,
    /// A socket or an event stream has delivered something.
    MessageReceived,
}

/// What a tab needs to know of an event.
#[derive(Default)]
pub(crate) struct Applied {
    /// How an entry of the log changed, with that entry's number.
    pub change: Option<(Change, u64)>,
    /// The URL of a response that has had its origin's storage cleared.
    pub cleared_by: Option<String>,
}

impl RequestLog {
    /// Takes an event of the `Network` domain.
    pub(crate) fn on_event(&self, source: &Source<'_>, event: &Event) -> Applied {
        let Some(id) = event.request_id() else { return Applied::default() };
        let mut entries = self.entries();
        let latest = entries.latest(id).map(|request| request.number);
        let keeps_bodies = entries.bodies_from.is_some();
        let mut edit = |change, edit: &dyn Fn(&mut Request)| {
            latest.and_then(|number| entries.edit(number, edit).map(|()| (change, number)))
        };
        let change = match event {
            Event::RequestWillBeSent(event) => {
                entries.begin(source, event).inspect(|_| self.0.request_began.notify_waiters())
            }
            Event::ResponseReceived(event) => edit(Change::Answered, &|it| it.respond(&event.response, keeps_bodies)),
            Event::DataReceived(event) => edit(Change::Data, &|it| it.receive(event.data_length as usize)),
            Event::LoadingFinished(event) => {
                edit(Change::Ended, &|it| it.finish(source, event.timestamp, event.encoded_data_length))
            }
            Event::LoadingFailed(event) => edit(Change::Ended, &|it| it.fail(source, event)),
            Event::WebSocketCreated(cdp::WebSocketCreated { url, .. })
            | Event::WebTransportCreated(cdp::WebTransportCreated { url, .. }) => {
                Some((Change::Began, entries.open_socket(source, id, url)))
            }
            Event::WebSocketClosed(_) | Event::WebTransportClosed(_) => edit(Change::Ended, &|it| it.ended = Some(0.0)),
            Event::WebSocketFrameSent(event) => Some((Change::MessageSent, entries.send_message(source, id, event))),
            Event::WebSocketFrameReceived(_) => Some((Change::MessageReceived, entries.receive_message(source, id))),
            Event::WebSocketHandshakeReceived(_) | Event::EventSourceMessageReceived(_) => {
                latest.map(|number| (Change::MessageReceived, number))
            }
            Event::RequestExtraInfo(event) => {
                entries.add_wire_head(id, &event.headers, None);
                None
            }
            Event::ResponseExtraInfo(event) => {
                entries.add_wire_head(id, &event.headers, Some(event.status_code as u16));
                None
            }
            _ => None,
        };
        match change.and_then(|(change, number)| Some((change, entries.get(number)?))) {
            Some((Change::Began | Change::Redirected, it)) if keeps_bodies && matches!(it.body, Body::Due) => {
                self.fetch_body(it, false)
            }
            Some((Change::Ended, it)) if keeps_bodies && matches!(it.response_body, Body::Due) => {
                self.fetch_body(it, true)
            }
            Some((Change::Answered, it)) if is_write(&it.method) => {
                let number = it.number;
                if let Event::ResponseReceived(event) = event {
                    entries.leave_to_service_worker(number, source, &event.response);
                }
            }
            _ => {}
        }
        Applied { change, cleared_by: entries.match_wire_heads(id) }
    }
}

impl Entries {
    fn begin(&mut self, source: &Source<'_>, event: &cdp::RequestWillBeSent) -> Option<(Change, u64)> {
        let id = &event.request_id;
        let sent = &event.request;
        let url = &sent.url;
        let keeps_bodies = self.bodies_from.is_some();
        let earlier_hop = self.latest(id).filter(|_| event.redirect_response.is_some()).map(|hop| hop.number);
        let mut request = Request::new(id, &source.sender, source.session);
        if let Some((number, redirect)) = earlier_hop.zip(event.redirect_response.as_deref()) {
            self.edit(number, |hop| {
                hop.respond(redirect, keeps_bodies);
                hop.ended = Some(event.timestamp);
                hop.response_body = Body::None;
                hop.redirected_to = Some(format!("{url:.2000}"));
                // The browser's own redirect, as to HTTPS, comes before anything is sent.
                hop.is_handled_locally = redirect.headers.get("non-authoritative-reason").is_some();
                request.began = hop.began;
                request.is_poll = hop.is_poll;
                request.is_from_action = hop.is_from_action;
            });
        }
        if url.starts_with("data:") {
            return None;
        }
        let is_icon = event.kind.as_deref() == Some("Other") && url.ends_with("/favicon.ico");
        let request = Request {
            method: sent.method.to_uppercase(),
            url: url.to_owned(),
            resource_type: event.kind.as_deref().unwrap_or("other").to_lowercase(),
            headers: headers_of(&sent.headers),
            body: Body::of_request(sent),
            response_body: Body::Due,
            wall_time: event.wall_time,
            started: event.timestamp,
            callers: if source.notes_callers { SourceLocation::of_initiator(&event.initiator) } else { Vec::new() },
            is_cross_site: is_write(&sent.method) && is_cross_site(url, &event.document_url),
            frame: event.frame_id.clone(),
            loader: event.loader_id.clone(),
            is_unlisted: is_icon || event.initiator.kind == cdp::InitiatorType::Preflight,
            earlier_hop,
            ..request
        };
        Some((if earlier_hop.is_some() { Change::Redirected } else { Change::Began }, self.add(request)))
    }

    /// A page's write that a service worker has answered says nothing of the site. The worker's own requests do.
    fn leave_to_service_worker(&mut self, number: u64, source: &Source<'_>, response: &cdp::Response) {
        let Some(write) = self.get(number).filter(|_| response.from_service_worker) else { return };
        let is_passed_on = self.since(number).any(|other| {
            matches!(other.sender, Sender::Worker(_)) && other.method == write.method && other.url == write.url
        });
        // On a shared profile, the worker may be one whose requests belong to no session.
        let is_heard = source.is_isolated && response.service_worker_response_source != "network";
        self.edit(number, |write| write.is_handled_locally = is_passed_on || is_heard);
    }

    /// The entry of a socket. One that was open before we attached gets it with its first message.
    fn open_socket(&mut self, source: &Source<'_>, id: &str, url: &str) -> u64 {
        match self.latest(id) {
            Some(socket) => socket.number,
            None => self.add(Request { url: url.into(), ..Request::new(id, &source.sender, source.session) }),
        }
    }

    fn send_message(&mut self, source: &Source<'_>, id: &str, event: &cdp::WebSocketFrameSent) -> u64 {
        let socket = self.open_socket(source, id, "");
        let id = messages_id(id);
        let number = match self.latest(&id).filter(|messages| messages.cause == self.cause) {
            Some(messages) => messages.number,
            None => {
                let url = self.get(socket).map(|socket| socket.url.clone()).unwrap_or_default();
                let blank = Request::new(&id, &source.sender, source.session);
                self.add(Request { method: SOCKET.into(), url, ended: Some(0.0), ..blank })
            }
        };
        self.edit(number, |messages| {
            messages.response = None;
            let room = MAX_MESSAGE_BYTES.saturating_sub(messages.body.size());
            let payload = event.response.payload_data.as_bytes();
            if room > 0 {
                messages.body = Body::of([messages.body.bytes(), &payload[..payload.len().min(room)]].concat());
            }
        });
        number
    }

    fn receive_message(&mut self, source: &Source<'_>, id: &str) -> u64 {
        if let Some(number) = self.latest(&messages_id(id)).map(|messages| messages.number) {
            self.edit(number, |it| it.response = Some(Response { status: SOCKET_REPLY, ..Response::default() }));
        }
        self.open_socket(source, id, "")
    }
}

fn messages_id(socket: &str) -> String {
    format!("{socket} messages")
}

impl Request {
    fn respond(&mut self, response: &cdp::Response, keeps_timing: bool) {
        self.response = Some(Response {
            status: response.status as u16,
            status_text: response.status_text.clone(),
            headers: headers_of(&response.headers),
            wire_headers: None,
            protocol: response.protocol.clone(),
            timing: if keeps_timing { response.timing.clone() } else { None },
            head_bytes: response.encoded_data_length,
            is_from_service_worker: response.from_service_worker,
        });
    }

    fn receive(&mut self, bytes: usize) {
        self.size += bytes;
        if self.size > MAX_BODY_BYTES {
            self.response_body = Body::Dropped(Dropped::TooLarge);
        }
    }

    fn finish(&mut self, source: &Source<'_>, timestamp: f64, bytes_on_wire: f64) {
        self.ended = Some(timestamp);
        // A worker's script and a cross-site frame end in their own session, which then has the body.
        self.session = source.session.clone();
        // What a page reads as a blob is never reported as data.
        let head_bytes = self.response.as_ref().map_or(0.0, |response| response.head_bytes);
        let on_wire = (bytes_on_wire - head_bytes) as usize;
        if self.size == 0 && on_wire > EMPTY_CHUNKED_BYTES {
            self.size = on_wire;
        }
        if matches!(&*self.method, "HEAD" | "OPTIONS") || matches!(self.status(), None | Some(204 | 205)) {
            self.response_body = Body::None;
        }
    }

    fn fail(&mut self, source: &Source<'_>, event: &cdp::LoadingFailed) {
        self.finish(source, event.timestamp, 0.0);
        let error = event.error_text.as_str();
        let blocked = event.blocked_reason.as_str();
        self.failure = Some(if error.is_empty() { blocked } else { error }.to_owned());
        self.was_cancelled = event.canceled;
        self.failed_early = EARLY_ERRORS.iter().any(|start| error.trim_start_matches("net::ERR_").starts_with(start))
            || matches!(blocked, "csp" | "mixed-content")
            || event.cors_error_status.cors_error.contains("Preflight");
        // To the browser, a connection that the fence's proxy refuses looks like a server that hung up.
        if source.admits.is_some_and(|admits| !admits(&self.url)) {
            self.not_sent = Some(NotSent::Blocked);
        }
    }
}

fn headers_of(headers: &cdp::Headers) -> Headers {
    headers.iter().map(|(name, value)| (name.to_lowercase(), value.replace('\n', ", "))).collect()
}

/// Whether two URLs have different registrable domains. It is false if either has no host.
pub(crate) fn is_cross_site(one: &str, other: &str) -> bool {
    let site = |url| {
        Some(match Url::parse(url).ok()?.host()? {
            Host::Domain(name) => psl::domain_str(name).unwrap_or(name).to_owned(),
            address => address.to_string(),
        })
    };
    site(one).zip(site(other)).is_some_and(|(one, other)| one != other)
}

#[cfg(test)]
mod tests {
    use super::is_cross_site;

    #[test]
    fn a_site_is_a_registrable_domain() {
        assert!(!is_cross_site("https://api.shop.co.uk/a", "https://www.shop.co.uk:8443/"));
        assert!(is_cross_site("https://stats.co.uk/a", "https://shop.co.uk/"));
        assert!(is_cross_site("http://localhost:1/", "http://127.0.0.1:1/"));
        assert!(!is_cross_site("https://shop.example/", "about:blank"));
    }
}

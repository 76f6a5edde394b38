//! One entry of the request log.

use std::fmt;

use tokio::time::Instant;

use super::{Body, Sender};
use crate::{
    Error, Result, SourceLocation,
    cdp::{self, CdpSession},
};

/// The method of an entry that stands for messages on a WebSocket.
pub(super) const SOCKET: &str = "SOCKET";
/// The status that such an entry gets once the server has sent a message back.
pub(super) const SOCKET_REPLY: u16 = 101;
const MAX_OUTLINE_URL_BYTES: usize = 2000;

/// Header names, in lower case, with their values.
pub type Headers = Vec<(String, String)>;

/// The number of the call that a request belongs to. Later calls have greater numbers.
#[derive(Clone, Copy, Debug, Default, Eq, Ord, PartialEq, PartialOrd)]
pub struct CallNumber(u64);

impl CallNumber {
    /// The cause of the next call.
    pub fn next(self) -> Self {
        Self(self.0 + 1)
    }
}

/// What has become of a request.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Outcome {
    /// The request certainly did not reach the site.
    NotSent(NotSent),
    /// The request awaits a person's approval.
    Held,
    /// The request has left the browser, and its response is pending or lost.
    Sent,
    /// The site answered with this status.
    Answered(u16),
}

/// Why a request did not leave the browser.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum NotSent {
    /// A route answered the request.
    Mocked,
    /// A route, a list of origins or a policy's `allow` blocked the request.
    Blocked,
    /// A policy's `writes` or a person refused the request.
    Denied,
    /// The request was held for approval, and its page or its browser ended first.
    Dropped,
    /// No connection could be made, or the browser itself refused to send it.
    Unreachable,
}

impl fmt::Display for NotSent {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Mocked => "mocked",
            Self::Blocked => "blocked",
            Self::Denied => "denied",
            Self::Dropped => "dropped before a person approved it",
            Self::Unreachable => "its server could not be reached",
        })
    }
}

/// One request. Each hop of a redirect is its own entry, and so are the messages of one call on one socket.
#[derive(Clone)]
#[expect(missing_docs, reason = "the names say it")]
pub struct Request {
    /// The entry's index in the log.
    pub number: u64,
    pub cause: CallNumber,
    pub method: String,
    pub url: String,
    /// Such as `document`, `fetch` or `image`.
    pub resource_type: String,
    /// The headers as the page set them.
    pub headers: Headers,
    /// The headers as they went over the wire. The list is empty unless the log keeps bodies.
    pub wire_headers: Option<Headers>,
    pub body: Body,
    pub response: Option<Response>,
    pub response_body: Body,
    /// The length of the response's body so far, decoded.
    pub size: usize,
    pub failure: Option<String>,
    pub redirected_to: Option<String>,
    /// When the request's first hop began.
    pub began: Instant,
    /// The start time, in seconds since 1970.
    pub wall_time: f64,
    /// The start time, in seconds on the clock of the response's `timing`.
    pub started: f64,
    pub ended: Option<f64>,
    /// The calls that made it, innermost first. They are known only while the tab is profiled.
    pub callers: Vec<SourceLocation>,
    /// True if the request goes to another site than that of the page that made it.
    pub is_cross_site: bool,
    /// True if the request follows a slow request to the same path, as a long poll does.
    pub is_poll: bool,
    /// True if the request's document or worker ended while it was open. The browser may never report its end.
    pub is_abandoned: bool,
    pub(crate) id: String,
    pub(crate) sender: Sender,
    pub(crate) session: CdpSession,
    pub(crate) frame: String,
    pub(crate) loader: String,
    /// True for what the browser asks for by itself, such as an icon or a preflight, and for sockets.
    pub(crate) is_unlisted: bool,
    /// The request's number among the listed requests of its tab, and among the requests that have gone wrong.
    pub(crate) place: Option<usize>,
    pub(crate) failure_place: Option<usize>,
    /// For a service worker's request, the ids of the tabs that list it, each with its number there.
    pub(crate) places_in_served_tabs: Vec<(Box<str>, usize)>,
    /// True if an action on the request's document started it.
    pub(crate) is_from_action: bool,
    pub(crate) was_cancelled: bool,
    pub(super) earlier_hop: Option<u64>,
    pub(super) is_held: bool,
    pub(super) not_sent: Option<NotSent>,
    /// True if the request failed before any connection was made.
    pub(super) failed_early: bool,
    /// The status of an answer that the page was not shown, as after a CORS error.
    pub(super) hidden_status: Option<u16>,
    /// True if the browser or a service worker handled it, so that another entry shows what was sent.
    pub(super) is_handled_locally: bool,
}

/// The head of a response.
#[derive(Clone, Debug, Default)]
#[expect(missing_docs, reason = "the names say it")]
pub struct Response {
    pub status: u16,
    pub status_text: String,
    pub headers: Headers,
    /// The headers as they went over the wire. The list is empty unless the log keeps bodies.
    pub wire_headers: Option<Headers>,
    pub protocol: String,
    /// Known only while the log keeps bodies.
    pub timing: Option<Box<cdp::ResourceTiming>>,
    pub(super) head_bytes: f64,
    pub(crate) is_from_service_worker: bool,
}

/// Whether a request with this method may change a site.
pub fn is_write(method: &str) -> bool {
    !["GET", "HEAD", "OPTIONS"].iter().any(|safe| safe.eq_ignore_ascii_case(method))
}

impl Request {
    pub(super) fn new(id: &str, sender: &Sender, session: &CdpSession) -> Self {
        Self {
            number: 0,
            cause: CallNumber::default(),
            method: "GET".into(),
            url: String::new(),
            resource_type: "websocket".into(),
            headers: Headers::new(),
            wire_headers: None,
            body: Body::None,
            response: None,
            response_body: Body::None,
            size: 0,
            failure: None,
            redirected_to: None,
            began: Instant::now(),
            wall_time: 0.0,
            started: 0.0,
            ended: None,
            callers: Vec::new(),
            is_cross_site: false,
            is_poll: false,
            is_abandoned: false,
            id: id.to_owned(),
            sender: sender.clone(),
            session: session.clone(),
            frame: String::new(),
            loader: String::new(),
            is_unlisted: true,
            place: None,
            failure_place: None,
            places_in_served_tabs: Vec::new(),
            is_from_action: false,
            was_cancelled: false,
            earlier_hop: None,
            is_held: false,
            not_sent: None,
            failed_early: false,
            hidden_status: None,
            is_handled_locally: false,
        }
    }

    /// What has become of it so far.
    pub fn outcome(&self) -> Outcome {
        match (self.not_sent, self.status().or(self.hidden_status)) {
            (Some(why), _) => Outcome::NotSent(why),
            _ if self.is_held => Outcome::Held,
            (None, Some(status)) => Outcome::Answered(status),
            _ if self.failed_early && self.wire_headers.is_none() => Outcome::NotSent(NotSent::Unreachable),
            _ => Outcome::Sent,
        }
    }

    /// True if the site may have received the request.
    pub fn has_left(&self) -> bool {
        matches!(self.outcome(), Outcome::Sent | Outcome::Answered(_))
    }

    /// The status of the response that the page got.
    pub fn status(&self) -> Option<u16> {
        self.response.as_ref().map(|response| response.status)
    }

    /// True if this entry stands for messages on a WebSocket.
    pub fn is_message(&self) -> bool {
        self.method == SOCKET
    }

    /// True for a beacon, a ping or a report, whose response no page sees.
    pub fn is_beacon(&self) -> bool {
        matches!(&*self.resource_type, "ping" | "cspviolationreport")
    }

    /// True if the request has not ended yet.
    pub fn is_open(&self) -> bool {
        self.ended.is_none()
    }

    /// The time from its start to its last byte.
    pub fn duration_ms(&self) -> Option<f64> {
        self.ended.filter(|_| self.failure.is_none()).map(|ended| (ended - self.started).max(0.0) * 1000.0)
    }

    /// The method and the URL, without credentials, query and fragment.
    pub fn label(&self) -> String {
        let short = url::Url::parse(&self.url).ok().filter(url::Url::has_host);
        let short = short
            .map(|url| format!("{}://{}", url.scheme(), &url[url::Position::BeforeHost..url::Position::AfterPath]));
        format!("{} {:.2000}", self.method, short.as_deref().unwrap_or(&self.url))
    }

    /// What was sent, as text.
    pub async fn sent_text(&self) -> Result<String> {
        if let Body::Kept(bytes) = &self.body {
            return Ok(String::from_utf8_lossy(bytes).into_owned());
        }
        Ok(self.session.send(cdp::GetRequestPostData { request_id: self.id.clone() }).await?.post_data)
    }

    /// The response body, as long as the log or the browser still has it.
    pub async fn received_bytes(&self) -> Result<Vec<u8>> {
        if let Body::Kept(bytes) = &self.response_body {
            return Ok(bytes.to_vec());
        }
        if self.status().is_some_and(|status| (300..400).contains(&status) && status != 304) {
            return Err(Error::Refused("A redirect has no body.".into()));
        }
        self.ask_for_response_body().await
    }

    /// Sends the command at once, so that the future does not borrow the entry.
    pub(super) fn ask_for_response_body(&self) -> impl Future<Output = Result<Vec<u8>>> + use<> {
        let reply = self.session.send(cdp::GetResponseBody { request_id: self.id.clone() });
        async move { reply.await.map(|reply| cdp::bytes_of(reply.body, reply.base64_encoded)) }
    }

    /// The part of the response's body that has come so far.
    pub(crate) async fn buffered_bytes(&self) -> Result<Vec<u8>> {
        let reply = self.session.send(cdp::StreamResourceContent { request_id: self.id.clone() }).await?;
        Ok(cdp::bytes_of(reply.buffered_data, true))
    }

    pub(crate) fn is_socket(&self) -> bool {
        self.resource_type == "websocket"
    }

    /// Whether a tab lists it for its service worker.
    pub fn is_from_service_worker(&self) -> bool {
        !self.places_in_served_tabs.is_empty()
    }

    /// The request's number among the listed requests of a tab.
    pub(crate) fn place_in(&self, tab: &str) -> Option<usize> {
        let as_served = || self.places_in_served_tabs.iter().find(|(id, _)| **id == *tab).map(|(_, place)| *place);
        if self.is_of_tab(tab) { self.place } else { as_served() }
    }

    pub(crate) fn is_of_tab(&self, tab: &str) -> bool {
        matches!(&self.sender, Sender::Tab(own) if **own == *tab)
    }

    /// True for a write that shows whether the work was done. Reports and other sites' analytics do not.
    pub(crate) fn is_work(&self) -> bool {
        let is_telemetry = self.is_beacon() && (self.is_cross_site || self.resource_type != "ping");
        is_write(&self.method) && !is_telemetry && !self.is_handled_locally
    }

    /// Drops everything but its method, URL and outcome.
    pub(super) fn reduce_to_outline(&mut self) {
        self.url = format!("{:.MAX_OUTLINE_URL_BYTES$}", self.url);
        self.headers = Headers::new();
        self.wire_headers.iter_mut().for_each(|headers| *headers = Headers::new());
        self.response = self.status().map(|status| Response { status, ..Response::default() });
        self.body = Body::None;
        self.response_body = Body::None;
        self.callers = Vec::new();
    }

    /// Roughly the memory that it takes.
    pub(super) fn bytes(&self) -> usize {
        let received = self.response.iter().flat_map(|it| it.wire_headers.iter().chain([&it.headers]));
        let headers = self.wire_headers.iter().chain([&self.headers]).chain(received).flatten();
        let headers: usize =
            headers.map(|(name, value)| name.len() + value.len() + size_of::<(String, String)>()).sum();
        size_of::<Self>() + self.url.len() + headers + self.body.size() + self.response_body.size()
    }
}

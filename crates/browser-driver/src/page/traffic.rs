//! What a tab sends and receives, as far as it tells whether more can come of an action.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
    time::Duration,
};

use serde_json::Value;
use tokio::time::Instant;

use super::Page;
use crate::cdp::{CdpSession, Fields};

/// Requests that never end are not kept beyond this many.
const MAX_OPEN: usize = 4096;
/// A request that follows one to the same path within the first time, when that was out for the second, is a long poll.
const POLL_PAUSE: Duration = Duration::from_secs(1);
const POLL_LENGTH: Duration = Duration::from_secs(2);
/// Of a request's address, this much is kept to name it by.
const MAX_LABEL_CHARS: usize = 2000;

pub(super) struct Traffic {
    /// By their CDP id.
    requests: HashMap<String, OpenRequest>,
    /// The ids of those that wait for a person.
    pub held: HashSet<String>,
    /// The session of each open WebSocket and WebTransport.
    sockets: HashMap<String, Arc<str>>,
    /// The loader of a document of the page that a service worker answers for.
    served_by_worker: String,
    /// When something was last sent to a party that may answer any number of times.
    pub last_message_sent: Option<Instant>,
    /// When a socket or a stream last delivered something.
    pub last_heard: Option<Instant>,
    /// Counts the responses and the ends of requests.
    pub progress: u64,
    action_began: Instant,
    /// Whether a request has begun since then.
    pub has_requested: bool,
    /// The action's requests that begin until then are seen to their end. While it is under way, all are.
    pub early_until: Option<Instant>,
    /// When the last of those was answered.
    pub early_answered: Option<Instant>,
    /// Whether the action has led to another document.
    has_left_page: bool,
    /// The path of the last request that was out for long, and when it ended.
    last_slow: Option<(String, Instant)>,
}

/// A request that the page still waits for.
#[derive(Clone, Debug)]
pub struct AwaitedRequest {
    /// Its method and address.
    pub label: String,
    /// How long it has been out.
    pub age: Duration,
}

impl Page {
    /// The unanswered requests that an action caused, or that began since the last one. Long polls are left out.
    pub fn awaited_requests(&self) -> Vec<AwaitedRequest> {
        let traffic = &self.state().traffic;
        let awaited = traffic.under_way().filter(|request| {
            let is_unanswered =
                request.kind == Kind::Whole || request.kind == Kind::Fetch && request.answered_by.is_none();
            is_unanswered && !request.is_poll && (request.is_caused || request.began >= traffic.action_began)
        });
        let mut awaited: Vec<_> = awaited
            .map(|request| AwaitedRequest { label: request.label.clone(), age: request.began.elapsed() })
            .collect();
        awaited.sort_by_key(|request| std::cmp::Reverse(request.age));
        awaited
    }
}

struct OpenRequest {
    kind: Kind,
    began: Instant,
    session: Arc<str>,
    frame: String,
    loader: String,
    /// The address of its response, once the head of that has come.
    answered_by: Option<String>,
    label: String,
    /// Whether an action on its document started it.
    is_caused: bool,
    is_poll: bool,
}

#[derive(Clone, Copy, Eq, PartialEq)]
enum Kind {
    /// The page can use the response once its last byte has come.
    Whole,
    /// The same, but only if the page reads its body. Otherwise it may never end.
    Fetch,
    /// The page can use the response once its headers have come.
    Head,
    /// A stream, which keeps delivering data.
    Stream,
    /// The page never sees the response.
    Beacon,
}

impl Kind {
    fn of(resource_type: &str) -> Option<Self> {
        match resource_type {
            "Document" | "Script" | "Stylesheet" | "XHR" => Some(Self::Whole),
            "Fetch" => Some(Self::Fetch),
            "Image" | "Font" | "TextTrack" => Some(Self::Head),
            "EventSource" | "Media" => Some(Self::Stream),
            "Ping" => Some(Self::Beacon),
            _ => None,
        }
    }
}

impl OpenRequest {
    fn path(&self) -> &str {
        self.label.split('?').next().unwrap_or_default()
    }

    /// Whether its effect on the page is still to come. `reading` has the responses whose body the page has asked for.
    fn is_due(&self, reading: &HashSet<String>) -> bool {
        match (self.kind, &self.answered_by) {
            (Kind::Beacon, _) => false,
            (Kind::Whole, _) | (_, None) => true,
            // A worker's request has no frame, and no tracker can see whether the worker reads its body.
            (Kind::Fetch, Some(url)) => self.frame.is_empty() || reading.contains(url),
            (Kind::Head | Kind::Stream, Some(_)) => false,
        }
    }
}

impl Default for Traffic {
    fn default() -> Self {
        Self {
            requests: HashMap::new(),
            held: HashSet::new(),
            sockets: HashMap::new(),
            served_by_worker: String::new(),
            last_message_sent: None,
            last_heard: None,
            progress: 0,
            action_began: Instant::now(),
            has_requested: false,
            early_until: None,
            early_answered: None,
            has_left_page: false,
            last_slow: None,
        }
    }
}

impl Traffic {
    pub fn begin_action(&mut self) {
        self.action_began = Instant::now();
        self.has_requested = false;
        self.has_left_page = false;
        self.early_until = None;
        self.early_answered = None;
    }

    /// Takes an event of the `Network` domain.
    pub fn on_event(&mut self, session: &CdpSession, method: &str, event: &Value) {
        let id = event["requestId"].as_str().unwrap_or(event.text("transportId"));
        match method {
            "Network.requestWillBeSent" => self.begin_request(session, id, event),
            "Network.responseReceived" => {
                if event["response"]["fromServiceWorker"] == true {
                    event.text("loaderId").clone_into(&mut self.served_by_worker);
                }
                let Some(request) = self.requests.get_mut(id) else { return };
                request.answered_by = Some(event["response"].text("url").to_owned());
                let began = request.began;
                self.note_answer(began);
            }
            "Network.loadingFinished" | "Network.loadingFailed" => {
                let Some(request) = self.requests.remove(id) else { return };
                if request.began.elapsed() > POLL_LENGTH {
                    self.last_slow = Some((request.path().to_owned(), Instant::now()));
                }
                self.note_answer(request.began);
            }
            "Network.dataReceived"
                if self.requests.get(id).is_some_and(|request| request.began < self.action_began) =>
            {
                self.note_delivery()
            }
            "Network.webSocketCreated" | "Network.webTransportCreated" | "Network.webSocketFrameSent" => {
                if self.sockets.len() < MAX_OPEN {
                    self.sockets.insert(id.to_owned(), session.id.clone());
                }
                if method == "Network.webSocketFrameSent" {
                    self.last_message_sent = Some(Instant::now());
                } else {
                    self.has_requested = true;
                }
            }
            "Network.webSocketClosed" | "Network.webTransportClosed" => drop(self.sockets.remove(id)),
            "Network.webSocketHandshakeResponseReceived"
            | "Network.webSocketFrameReceived"
            | "Network.eventSourceMessageReceived" => self.note_delivery(),
            _ => {}
        }
    }

    fn begin_request(&mut self, session: &CdpSession, id: &str, event: &Value) {
        let Some(kind) = Kind::of(event.text("type")) else { return };
        // A redirect reuses the request's id, so the first entry is kept.
        if self.requests.contains_key(id) || event["request"].text("url").starts_with("data:") {
            return;
        }
        if self.requests.len() >= MAX_OPEN {
            self.requests.retain(|_, request| request.began >= self.action_began && request.answered_by.is_none());
        }
        self.has_requested = true;
        let sent = &event["request"];
        let mut request = OpenRequest {
            kind,
            began: Instant::now(),
            session: session.id.clone(),
            frame: event.text("frameId").to_owned(),
            loader: event.text("loaderId").to_owned(),
            answered_by: None,
            label: [sent.text("method"), " ", sent.text("url")]
                .into_iter()
                .flat_map(str::chars)
                .take(MAX_LABEL_CHARS)
                .collect(),
            is_caused: self.is_early(Instant::now()) && !self.has_left_page,
            is_poll: false,
        };
        let follows = |(path, ended): &(String, Instant)| {
            path == request.path() && ended.elapsed() < POLL_PAUSE && (*ended > self.action_began || !request.is_caused)
        };
        request.is_poll = self.last_slow.as_ref().is_some_and(follows);
        if self.requests.len() < MAX_OPEN {
            self.requests.insert(id.to_owned(), request);
        }
    }

    fn note_delivery(&mut self) {
        self.last_heard = Some(Instant::now());
    }

    fn note_answer(&mut self, began: Instant) {
        self.progress += 1;
        if self.is_early(began) {
            self.early_answered = Some(Instant::now());
        }
    }

    fn is_early(&self, began: Instant) -> bool {
        began >= self.action_began && self.early_until.is_none_or(|limit| began <= limit)
    }

    /// Forgets what belonged to the tab's last document. Chromium does not always report the end of that.
    pub fn leave_page(&mut self, new_loader: &str) {
        self.requests.retain(|_, request| request.loader == new_loader);
        self.has_left_page = true;
        self.sockets.clear();
        if self.served_by_worker != new_loader {
            self.served_by_worker.clear();
        }
        self.last_message_sent = None;
        self.last_heard = None;
    }

    /// The same for a child frame, which may have no new document.
    pub fn leave_frame(&mut self, frame: &str, new_loader: &str) {
        self.requests.retain(|_, request| request.frame != frame || request.loader == new_loader);
    }

    /// The same for a worker or a cross-site frame that is gone.
    pub fn leave_session(&mut self, session: &str) {
        self.requests.retain(|_, request| *request.session != *session);
        self.sockets.retain(|_, owner| **owner != *session);
    }

    pub fn has(&self, id: &str) -> bool {
        self.requests.contains_key(id)
    }

    fn under_way(&self) -> impl Iterator<Item = &OpenRequest> {
        self.requests.iter().filter(|(id, _)| !self.held.contains(*id)).map(|(_, request)| request)
    }

    /// Whether an early request of the action has yet to take effect.
    pub fn awaits_early_request(&self, reading: &HashSet<String>) -> bool {
        self.under_way().any(|request| self.is_early(request.began) && request.is_due(reading))
    }

    /// Whether any request that began after `since` has.
    pub fn awaits_request_since(&self, since: Instant, reading: &HashSet<String>) -> bool {
        self.under_way().any(|request| request.began >= since && request.is_due(reading))
    }

    /// Whether a result could come other than as the response to a request of the action.
    pub fn has_channel(&self) -> bool {
        let is_channel = |request: &OpenRequest| request.kind == Kind::Stream || request.began < self.action_began;
        !self.served_by_worker.is_empty() || !self.sockets.is_empty() || self.requests.values().any(is_channel)
    }
}

//! Which entries of the request log an action waits for, and when the tab last heard from the network.

use std::{collections::HashSet, time::Duration};

use tokio::time::Instant;
use url::Origin;

use crate::{
    Outcome, Request, RequestLog,
    requests::{Change, Sender},
};

/// A request is a long poll if it starts within `POLL_PAUSE` of a request to the same path that took `POLL_LENGTH`.
const POLL_PAUSE: Duration = Duration::from_secs(1);
const POLL_LENGTH: Duration = Duration::from_secs(2);
/// The most characters of a request's URL that go into its label.
const MAX_LABEL_CHARS: usize = 2000;

pub(crate) struct Traffic {
    tab: String,
    /// The origin of the main frame. The writes of that origin's workers are waited for too.
    origin: Origin,
    /// The loader of a document of the page that a service worker answers for.
    served_by_worker: String,
    /// When the page last sent a message on a socket.
    pub last_message_sent: Option<Instant>,
    /// When a socket or a stream last delivered something.
    pub last_heard: Option<Instant>,
    /// Counts the responses and the ends of requests.
    pub progress: u64,
    action_began: Instant,
    /// True if a request has begun since `action_began`.
    pub has_requested: bool,
    /// Requests that begin by this time are "early", and are waited for until they end. `None` makes every request
    /// early.
    pub early_until: Option<Instant>,
    /// When the last early request was answered.
    pub early_answered: Option<Instant>,
    /// Whether the action has led to another document.
    has_left_page: bool,
    /// The label of the last slow request, and when it ended.
    last_slow: Option<(String, Instant)>,
}

/// A request that the page still waits for.
#[derive(Clone, Debug)]
pub struct AwaitedRequest {
    /// The request's method and URL.
    pub label: String,
    /// How long the request has been pending.
    pub age: Duration,
}

#[derive(Clone, Copy, Eq, PartialEq)]
enum Kind {
    /// The page can use the response once its last byte has come.
    Whole,
    /// Like `Whole`, but only if the page reads the body. Otherwise the request may never end.
    Fetch,
    /// The page can use the response once its headers have come.
    Head,
    /// A stream, which keeps delivering data.
    Stream,
    Socket,
    /// The page never sees the response.
    Beacon,
}

impl Traffic {
    pub fn new(tab: &str) -> Self {
        Self {
            tab: tab.to_owned(),
            origin: Origin::new_opaque(),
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

    pub fn begin_action(&mut self) {
        self.action_began = Instant::now();
        self.has_requested = false;
        self.has_left_page = false;
        self.early_until = None;
        self.early_answered = None;
    }

    /// Classifies a request. Returns `None` if this tab has no reason to wait for it.
    fn kind_of(&self, request: &Request) -> Option<Kind> {
        match &request.sender {
            Sender::Worker(origin) if *origin == self.origin && request.is_work() && !request.is_message() => {
                return Some(if request.response.is_some() { Kind::Head } else { Kind::Fetch });
            }
            _ if !request.is_of_tab(&self.tab) => return None,
            // These are files of the browser itself, such as those of its PDF viewer.
            _ if request.url.starts_with("chrome-extension://") || request.url.starts_with("chrome://") => return None,
            _ => {}
        }
        match &*request.resource_type {
            "document" | "script" | "stylesheet" | "xhr" => Some(Kind::Whole),
            "fetch" => Some(Kind::Fetch),
            "image" | "font" | "texttrack" => Some(Kind::Head),
            "eventsource" | "media" => Some(Kind::Stream),
            "websocket" => Some(Kind::Socket),
            "ping" => Some(Kind::Beacon),
            _ => None,
        }
    }

    /// Like `kind_of`, but `None` while the request is held for approval.
    fn kind_under_way(&self, request: &Request) -> Option<Kind> {
        self.kind_of(request).filter(|_| request.outcome() != Outcome::Held)
    }

    /// Follows a change to an entry of the log.
    pub fn follow(&mut self, change: Change, request: &mut Request) {
        let Some(kind) = self.kind_of(request) else { return };
        match change {
            Change::Began => {
                self.has_requested = true;
                request.is_from_action |= self.is_early(request.began) && !self.has_left_page;
                request.is_poll = self.last_slow.as_ref().is_some_and(|(label, ended)| {
                    let follows = ended.elapsed() < POLL_PAUSE && *label == request.label();
                    follows && (*ended > self.action_began || !request.is_from_action)
                });
            }
            Change::Answered => {
                if request.response.as_ref().is_some_and(|response| response.is_from_service_worker) {
                    self.served_by_worker.clone_from(&request.loader);
                }
                self.note_answer(request.began);
            }
            Change::Ended if kind != Kind::Socket => {
                if request.began.elapsed() > POLL_LENGTH {
                    self.last_slow = Some((request.label(), Instant::now()));
                }
                self.note_answer(request.began);
            }
            Change::Data if request.began < self.action_began => self.last_heard = Some(Instant::now()),
            Change::MessageReceived => self.last_heard = Some(Instant::now()),
            Change::MessageSent => self.last_message_sent = Some(Instant::now()),
            Change::Redirected | Change::Data | Change::Ended => {}
        }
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

    /// The unanswered requests that an action caused, or that began since the last one. Long polls are left out.
    pub fn awaited_requests(&self, log: &RequestLog) -> Vec<AwaitedRequest> {
        let entries = log.entries();
        let awaited = entries.open().filter(|request| {
            let kind = self.kind_under_way(request);
            let is_unanswered = kind == Some(Kind::Whole) || kind == Some(Kind::Fetch) && request.response.is_none();
            is_unanswered && !request.is_poll && (request.is_from_action || request.began >= self.action_began)
        });
        let describe = |request: &Request| AwaitedRequest {
            label: format!("{} {:.MAX_LABEL_CHARS$}", request.method, request.url),
            age: request.began.elapsed(),
        };
        let mut awaited: Vec<_> = awaited.map(describe).collect();
        awaited.sort_by_key(|request| std::cmp::Reverse(request.age));
        awaited
    }

    /// Forgets what belonged to the tab's last document.
    pub fn leave_page(&mut self, new_loader: &str, new_origin: Origin) {
        self.origin = new_origin;
        self.has_left_page = true;
        if self.served_by_worker != new_loader {
            self.served_by_worker.clear();
        }
        self.last_message_sent = None;
        self.last_heard = None;
    }

    /// Whether a request's effect on the page is still to come. `reading` has the URLs whose body the page has asked for.
    fn is_due(&self, request: &Request, reading: &HashSet<String>) -> bool {
        match (self.kind_under_way(request), &request.response) {
            (None | Some(Kind::Beacon | Kind::Socket), _) => false,
            (Some(Kind::Whole), _) | (_, None) => true,
            // A worker's request has no frame, and no tracker can see whether the worker reads its body.
            (Some(Kind::Fetch), Some(_)) => request.frame.is_empty() || reading.contains(&request.url),
            (Some(Kind::Head | Kind::Stream), Some(_)) => false,
        }
    }

    /// Whether an early request of the action has yet to take effect.
    pub fn awaits_early_request(&self, log: &RequestLog, reading: &HashSet<String>) -> bool {
        log.entries().open().any(|request| self.is_early(request.began) && self.is_due(request, reading))
    }

    /// True if any request that began after `since` has yet to take effect.
    pub fn awaits_request_since(&self, since: Instant, log: &RequestLog, reading: &HashSet<String>) -> bool {
        log.entries().open().any(|request| request.began >= since && self.is_due(request, reading))
    }

    /// Whether a result could come other than as the response to a request of the action.
    pub fn has_channel(&self, log: &RequestLog) -> bool {
        let is_channel = |request: &Request| match self.kind_of(request) {
            Some(Kind::Stream | Kind::Socket) => true,
            kind => kind.is_some() && request.began < self.action_began,
        };
        !self.served_by_worker.is_empty() || log.entries().open().any(is_channel)
    }
}

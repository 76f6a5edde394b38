//! A tab's part of the request log: its numbered list, its failures, and what its requests do to its frames.

mod traffic;

use std::{sync::Arc, time::Duration};

use parking_lot::Mutex;

pub use self::traffic::AwaitedRequest;
pub(crate) use self::traffic::Traffic;
use crate::{
    Request, Result, Tab,
    cdp::{self, CdpSession, Event},
    location::url_origin,
    parts::effects::Effects,
    requests::{Change, Sender, Source},
    tab::{Navigation, Watched},
};

const UNREAD_BODY_WAIT: Duration = Duration::from_millis(150);

#[derive(Default)]
struct List {
    /// How many requests the tab has listed, and how many of those have failed.
    count: usize,
    failures: usize,
    /// The index of the first request that is still listed.
    listed_from: usize,
    document_status: Option<(u16, String)>,
    /// The loader of the main frame's latest document request, unless that was a GET.
    posted_loader: Option<String>,
    /// True while the tab is profiled.
    notes_callers: bool,
}

/// A tab's view of the request log.
pub struct Network {
    tab: Arc<Tab>,
    effects: Arc<Effects>,
    list: Watched<List>,
    pub(crate) traffic: Mutex<Traffic>,
}

impl Network {
    pub(crate) fn new(tab: Arc<Tab>, effects: Arc<Effects>) -> Self {
        Self { list: tab.watched(List::default()), traffic: Mutex::new(Traffic::new(tab.id())), tab, effects }
    }

    /// The requests since [`forget_requests`](Self::forget_requests), each with its number from 1.
    pub fn requests(&self) -> Vec<(usize, Request)> {
        let first = self.list.lock().listed_from;
        self.requests_from(first).into_iter().map(|(place, request)| (place - first + 1, request)).collect()
    }

    /// Like [`requests`](Self::requests), but numbered from the tab's first request. `all` includes forgotten requests.
    pub fn requests_counted_on(&self, all: bool) -> Vec<(usize, Request)> {
        let first = if all { 0 } else { self.list.lock().listed_from };
        self.requests_from(first).into_iter().map(|(place, request)| (place + 1, request)).collect()
    }

    /// The tab's listed requests from index `first` on, with their indexes.
    pub(crate) fn requests_from(&self, first: usize) -> Vec<(usize, Request)> {
        let log = self.tab.context().requests();
        let entries = log.entries();
        let listed =
            |request: &Request| Some((request.place_in(self.tab.id()).filter(|it| *it >= first)?, request.clone()));
        entries.whole().filter_map(listed).collect()
    }

    /// Adds a request of the tab's service worker to the tab's list.
    pub(crate) fn list_service_worker_request(&self, number: u64) {
        let mut list = self.list.lock();
        self.tab.context().requests().entries().edit(number, |request| {
            if !request.is_unlisted {
                request.places_in_served_tabs.push((self.tab.id().into(), list.count));
                list.count += 1;
            }
        });
    }

    /// The failed requests from failure number `cursor` on. The cursor moves past them.
    pub fn failed_requests_from(&self, cursor: &mut usize) -> Vec<Request> {
        let first = std::mem::replace(cursor, self.list.lock().failures);
        if first == *cursor {
            return Vec::new();
        }
        let log = self.tab.context().requests();
        let is_new = |request: &&Request| request.is_of_tab(self.tab.id()) && request.failure_place >= Some(first);
        let mut failed: Vec<_> = log.entries().whole().filter(is_new).cloned().collect();
        failed.sort_by_key(|request| request.failure_place);
        failed
    }

    /// Waits until `request` has ended, and returns its final state. The caller sets the timeout.
    pub async fn until_finished(&self, request: &Request) -> Result<Request> {
        let log = self.tab.context().requests();
        self.tab
            .until(|| {
                let entries = log.entries();
                (!entries.is_open(request.number)).then(|| entries.get(request.number).unwrap_or(request).clone())
            })
            .await
    }

    /// A response's body, or as much of it as has come. A body that the page does not read may never finish.
    pub async fn start_of_response(&self, request: &Request) -> Result<Vec<u8>> {
        match tokio::time::timeout(UNREAD_BODY_WAIT, self.until_finished(request)).await {
            Ok(finished) => finished?.received_bytes().await,
            Err(_) => request.buffered_bytes().await,
        }
    }

    /// Starts the list of requests afresh.
    pub fn forget_requests(&self) {
        let mut list = self.list.lock();
        list.listed_from = list.count;
        list.document_status = None;
    }

    /// The HTTP status and status text of the main frame's document.
    pub fn document_status(&self) -> Option<(u16, String)> {
        self.list.lock().document_status.clone()
    }

    /// The unanswered requests that an action caused, or that began since the last action. Long polls are left out.
    pub fn awaited_requests(&self) -> Vec<AwaitedRequest> {
        self.traffic.lock().awaited_requests(&self.tab.context().requests())
    }

    /// How many requests the tab has listed.
    pub(crate) fn count(&self) -> usize {
        self.list.lock().count
    }

    /// Sets whether new requests record the stack that made them.
    pub(crate) fn note_callers(&self, notes_callers: bool) {
        self.list.lock().notes_callers = notes_callers;
    }

    /// True if every listed request has ended, apart from event streams.
    pub(crate) fn is_idle(&self) -> bool {
        !self.has_open_request(|request| request.resource_type != "eventsource")
    }

    /// True if no new request is listed for `time`.
    pub(crate) async fn stays_quiet_for(&self, time: Duration) -> bool {
        let count = self.count();
        tokio::time::timeout(time, self.list.until(|list| (list.count != count).then_some(()))).await.is_err()
    }

    /// True if the main frame's document with this loader id was requested with a method other than GET.
    pub(crate) fn came_from_post(&self, loader: &str) -> bool {
        self.list.lock().posted_loader.as_deref() == Some(loader)
    }

    pub(crate) fn is_loading_document(&self, frame: &str) -> bool {
        self.has_open_request(|request| {
            request.resource_type == "document" && request.frame == frame && request.response.is_none()
        })
    }

    fn has_open_request(&self, is_meant: impl Fn(&Request) -> bool) -> bool {
        let list = self.list.lock();
        let is_listed = |request: &Request| request.is_of_tab(self.tab.id()) && list.lists(request);
        self.tab.context().requests().entries().open().any(|request| is_listed(request) && is_meant(request))
    }

    /// Stops waiting for the tab's requests whose document or worker is gone.
    pub(crate) fn abandon_requests(&self, is_gone: impl Fn(&Request) -> bool) {
        self.tab.context().requests().entries().abandon(|request| request.is_of_tab(self.tab.id()) && is_gone(request));
    }

    /// Takes the `Page.Frame` of a new document, and stops waiting for the requests of the old one.
    pub(crate) fn on_commit(&self, frame: &cdp::Frame) {
        let is_main = frame.id == self.tab.id();
        let loader = frame.loader_id.as_str();
        self.abandon_requests(|request| (is_main || request.frame == frame.id) && request.loader != loader);
        if is_main {
            self.traffic.lock().leave_page(loader, url_origin(&frame.url));
        }
    }

    /// Applies an event of the `Network` domain. Returns the URL of a response that has cleared its origin's storage.
    pub(crate) fn on_event(&self, session: &CdpSession, event: &Event) -> Option<String> {
        let notes_callers = self.list.lock().notes_callers;
        let source = Source { notes_callers, ..self.tab.context().source(Sender::Tab(self.tab.id().into()), session) };
        let applied = self.tab.context().requests().on_event(&source, event);
        if let Some((change, number)) = applied.change {
            self.on_request_change(change, number);
        }
        applied.cleared_by
    }

    /// Follows a change to an entry of the log, if the entry concerns this tab.
    pub(crate) fn on_request_change(&self, change: Change, number: u64) {
        let log = self.tab.context().requests();
        let follow = |list: &mut List| {
            log.entries().edit(number, |request| {
                self.traffic.lock().follow(change, request);
                request.is_of_tab(self.tab.id()).then(|| list.follow(change, request, self.tab.id())).flatten()
            })
        };
        // Data and messages come in floods and finish no wait, so they wake nobody.
        let aborted = match change {
            Change::Data | Change::MessageSent | Change::MessageReceived => follow(&mut self.list.lock()),
            _ => self.list.update(follow),
        };
        let Some(Aborted { frame, may_be_download }) = aborted.flatten() else { return };
        self.effects.downloads.lock().is_due |= may_be_download;
        // No commit will come, and no stop either while the old document is still loading.
        if !self.is_loading_document(&frame)
            && let Some(frame) = self.tab.frames.lock().get_mut(&frame).filter(|frame| frame.is_navigating())
        {
            frame.navigation = Navigation::None;
        }
    }
}

/// A navigation that ended without a new document.
struct Aborted {
    frame: String,
    may_be_download: bool,
}

impl List {
    fn lists(&self, request: &Request) -> bool {
        request.place >= Some(self.listed_from)
    }

    fn follow(&mut self, change: Change, request: &mut Request, main_frame: &str) -> Option<Aborted> {
        let is_document = request.resource_type == "document";
        let is_main_document = is_document && request.frame == main_frame;
        if matches!(change, Change::Began | Change::Redirected) && !request.is_unlisted {
            request.place = Some(self.count);
            self.count += 1;
            if is_main_document {
                self.posted_loader = (request.method != "GET").then(|| request.loader.clone());
            }
        }
        if !self.lists(request) {
            return None;
        }
        if let Some(response) = request.response.as_ref().filter(|_| change == Change::Answered && is_main_document) {
            self.document_status = Some((response.status, response.status_text.clone()));
        }
        let has_gone_wrong = request.status() >= Some(400) || request.failure.is_some() && !request.was_cancelled;
        if has_gone_wrong && request.failure_place.is_none() {
            request.failure_place = Some(self.failures);
            self.failures += 1;
        }
        let is_aborted = change == Change::Ended && request.failure.as_deref() == Some("net::ERR_ABORTED");
        (is_document && is_aborted).then(|| Aborted {
            frame: request.frame.clone(),
            may_be_download: !matches!(request.status(), None | Some(204 | 205)),
        })
    }
}

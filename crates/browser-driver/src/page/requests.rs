//! A tab's part of the request log: its numbered list, its failures, and what its requests do to its frames.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::{Page, State, frames::Navigation};
use crate::{
    Request, Result,
    cdp::{CdpSession, Fields},
    intercept::Challenges,
    requests::{Change, Sender, Source},
};

const UNREAD_BODY_WAIT: std::time::Duration = std::time::Duration::from_millis(150);

#[derive(Default)]
pub(super) struct Network {
    /// How many requests the tab has listed, and how many of those have gone wrong.
    pub count: usize,
    failures: usize,
    /// The place of the first request that is listed now.
    listed_from: usize,
    document_status: Option<(u16, String)>,
    /// The loader of the main frame's latest document request, unless that was a GET.
    posted_loader: Option<String>,
    pub challenges: Challenges,
    pub was_offline: bool,
    pub notes_callers: bool,
}

impl Page {
    /// The requests since [`forget_requests`](Self::forget_requests), each with its number from 1.
    pub fn requests(&self) -> Vec<(usize, Request)> {
        let first = self.state().network.listed_from;
        self.requests_from(first).into_iter().map(|(place, request)| (place - first + 1, request)).collect()
    }

    /// The same, or with `all` every request that is still known, numbered from the tab's first.
    pub fn requests_counted_on(&self, all: bool) -> Vec<(usize, Request)> {
        let first = if all { 0 } else { self.state().network.listed_from };
        self.requests_from(first).into_iter().map(|(place, request)| (place + 1, request)).collect()
    }

    /// The tab's listed requests from that place on, with their places.
    pub(super) fn requests_from(&self, first: usize) -> Vec<(usize, Request)> {
        let log = self.group().requests();
        let entries = log.entries();
        let listed =
            |request: &Request| Some((request.place_in(self.id()).filter(|it| *it >= first)?, request.clone()));
        entries.whole().filter_map(listed).collect()
    }

    /// Adds an entry of the log that a service worker of the tab has made to the tab's list.
    pub(crate) fn list_service_worker_request(&self, number: u64) {
        let network = &mut self.state().network;
        self.group().requests().entries().edit(number, |request| {
            if !request.is_unlisted {
                request.places_in_served_tabs.push((self.id().into(), network.count));
                network.count += 1;
            }
        });
    }

    /// The requests that have gone wrong, from failure number `cursor` on. The cursor moves past them.
    pub fn failed_requests_from(&self, cursor: &mut usize) -> Vec<Request> {
        let first = std::mem::replace(cursor, self.state().network.failures);
        if first == *cursor {
            return Vec::new();
        }
        let log = self.group().requests();
        let is_new = |request: &&Request| request.is_of_tab(self.id()) && request.failure_place >= Some(first);
        let mut failed: Vec<_> = log.entries().whole().filter(is_new).cloned().collect();
        failed.sort_by_key(|request| request.failure_place);
        failed
    }

    /// Waits until `request` has ended, and gives it as it then is. The caller sets the deadline.
    pub async fn until_finished(&self, request: &Request) -> Result<Request> {
        let log = self.group().requests();
        self.until(|_| {
            let entries = log.entries();
            (!entries.is_open(request.number)).then(|| entries.get(request.number).unwrap_or(request).clone())
        })
        .await
    }

    /// A response's body, or as much of it as has come. A body that the page does not read may never finish.
    pub async fn start_of_response(&self, request: &Request) -> Result<Vec<u8>> {
        match tokio::time::timeout(UNREAD_BODY_WAIT, self.until_finished(request)).await {
            Ok(finished) => finished?.received_bytes().await,
            Err(_) => {
                let reply =
                    request.session.send("Network.streamResourceContent", json!({ "requestId": request.id })).await?;
                Ok(BASE64_STANDARD.decode(reply.text("bufferedData")).unwrap_or_default())
            }
        }
    }

    /// Starts the list of requests afresh.
    pub fn forget_requests(&self) {
        let network = &mut self.state().network;
        network.listed_from = network.count;
        network.document_status = None;
    }

    /// The status and its text with which the main frame's document came.
    pub fn document_status(&self) -> Option<(u16, String)> {
        self.state().network.document_status.clone()
    }

    /// Whether every listed request that can end has.
    pub(super) fn is_network_idle(&self, state: &State) -> bool {
        !self.has_open_request(&state.network, |request| request.resource_type != "eventsource")
    }

    pub(super) fn is_loading_document(&self, network: &Network, frame: &str) -> bool {
        self.has_open_request(network, |request| {
            request.resource_type == "document" && request.frame == frame && request.response.is_none()
        })
    }

    fn has_open_request(&self, network: &Network, is_meant: impl Fn(&Request) -> bool) -> bool {
        let is_listed = |request: &Request| request.is_of_tab(self.id()) && network.lists(request);
        self.group().requests().entries().open().any(|request| is_listed(request) && is_meant(request))
    }

    /// Stops waiting for the tab's requests whose document or worker is gone.
    pub(super) fn abandon_requests(&self, is_gone: impl Fn(&Request) -> bool) {
        self.group().requests().entries().abandon(|request| request.is_of_tab(self.id()) && is_gone(request));
    }

    pub(super) fn on_network_event(&self, session: &CdpSession, method: &str, event: &Value) {
        let (is_seeding, notes_callers) = {
            let state = self.state();
            (state.storage.seeding, state.network.notes_callers)
        };
        // The pages through which we restore storage are not the session's work.
        if method == "Network.requestWillBeSent" && (is_seeding || !self.is_visible()) {
            return;
        }
        let source = Source { sender: Sender::Tab(self.id().into()), session, group: self.group(), notes_callers };
        let applied = self.group().requests().on_event(&source, method, event);
        if let Some(url) = applied.cleared_by {
            self.note_clearing(&url);
        }
        if let Some((change, number)) = applied.change {
            self.on_request_change(change, number);
        }
    }

    /// Follows a change to an entry of the log, if that concerns this tab.
    pub(crate) fn on_request_change(&self, change: Change, number: u64) {
        let log = self.group().requests();
        let follow = |state: &mut State| {
            let aborted = log.entries().edit(number, |request| {
                state.traffic.follow(change, request);
                request.is_of_tab(self.id()).then(|| state.network.follow(change, request, self.id())).flatten()
            });
            let Some(Aborted { frame, may_be_download }) = aborted.flatten() else { return };
            state.effects.download_due |= may_be_download;
            // No commit will come, and no stop either while the old document is still loading.
            if !self.is_loading_document(&state.network, &frame)
                && let Some(frame) = state.frames.get_mut(&frame).filter(|frame| frame.is_navigating())
            {
                frame.navigation = Navigation::None;
            }
        };
        // Data and messages come in floods, and end nobody's wait.
        match change {
            Change::Data | Change::MessageSent | Change::MessageReceived => follow(&mut self.state()),
            _ => self.update(follow),
        }
    }
}

/// A navigation that ended without a new document.
struct Aborted {
    frame: String,
    may_be_download: bool,
}

impl Network {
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

    pub fn came_from_post(&self, loader: &str) -> bool {
        self.posted_loader.as_deref() == Some(loader)
    }
}

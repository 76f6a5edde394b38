//! The requests that a tab has made.

use std::collections::HashMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::{Page, Place, State, history::History, stream::bytes_of};
use crate::{
    Error, Result,
    cdp::{CdpSession, Fields},
    intercept::Challenges,
};

const MAX_BYTES: usize = 4 << 20;
const MAX_FAILURE_BYTES: usize = 8 << 10;
const UNREAD_BODY_WAIT: std::time::Duration = std::time::Duration::from_millis(150);
const MAX_CLEARING: usize = 64;

/// Header names, in lower case, with their values.
pub type Headers = Vec<(String, String)>;

/// One request. Each hop of a redirect is its own.
#[derive(Clone)]
#[expect(missing_docs, reason = "the names say it")]
pub struct Request {
    pub method: String,
    pub url: String,
    /// Such as `document`, `fetch` or `image`.
    pub resource_type: String,
    pub headers: Headers,
    pub has_body: bool,
    pub response: Option<Response>,
    pub failure: Option<String>,
    /// From its start to its last byte.
    pub duration_ms: Option<f64>,
    /// The calls that made it, innermost first. They are known only while the tab is profiled.
    pub callers: Vec<Place>,
    body: Option<String>,
    pub(super) id: String,
    frame: String,
    session: CdpSession,
    pub(super) started: f64,
}

/// The head of a response.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "the names say it")]
pub struct Response {
    pub status: u16,
    pub status_text: String,
    pub headers: Headers,
}

impl Request {
    /// What was sent.
    pub async fn body(&self) -> Result<String> {
        if let Some(body) = &self.body {
            return Ok(body.clone());
        }
        let reply = self.session.send("Network.getRequestPostData", json!({ "requestId": self.id })).await?;
        Ok(reply.text("postData").to_owned())
    }

    /// What came back, as long as the browser still has it.
    pub async fn response_body(&self) -> Result<Vec<u8>> {
        if self
            .response
            .as_ref()
            .is_some_and(|response| (300..400).contains(&response.status) && response.status != 304)
        {
            return Err(Error::Refused("A redirect has no body.".into()));
        }
        let reply = self.session.send("Network.getResponseBody", json!({ "requestId": self.id })).await?;
        Ok(bytes_of(&reply, "body"))
    }

    /// Whether it has yet to end.
    pub fn is_open(&self) -> bool {
        self.duration_ms.is_none() && self.failure.is_none()
    }
}

#[derive(Default)]
pub(super) struct Network {
    history: History<Request, MAX_BYTES>,
    /// The numbers of unfinished requests, by their CDP id.
    open: HashMap<String, usize>,
    /// The numbers of the requests that have failed, or were answered with an error, in that order.
    failures: History<usize, MAX_FAILURE_BYTES>,
    /// The number of the first request that is listed.
    listed_from: usize,
    document_status: Option<(u16, String)>,
    /// The loader and method of the main frame's latest document request.
    document_method: (String, String),
    /// The id and status of each response with `Clear-Site-Data` that is held back until the browser has cleared.
    clearing: Vec<(String, u16)>,
    pub challenges: Challenges,
    pub was_offline: bool,
    pub notes_callers: bool,
}

/// A navigation that ended without a new document.
pub(super) struct Aborted {
    pub frame: String,
    pub may_be_download: bool,
}

impl Page {
    /// The requests since [`forget_requests`](Self::forget_requests), each with its number from 1.
    pub fn requests(&self) -> Vec<(usize, Request)> {
        let network = &self.state().network;
        let listed = network.history.since(network.listed_from);
        listed.map(|(number, request)| (number - network.listed_from + 1, request.clone())).collect()
    }

    /// The same, or with `all` every request that is still known, numbered from the tab's first.
    pub fn requests_counted_on(&self, all: bool) -> Vec<(usize, Request)> {
        let network = &self.state().network;
        let listed = network.history.since(if all { 0 } else { network.listed_from });
        listed.map(|(number, request)| (number + 1, request.clone())).collect()
    }

    /// The requests that have gone wrong, from failure number `cursor` on. The cursor moves past them.
    pub fn failed_requests_from(&self, cursor: &mut usize) -> Vec<Request> {
        let Network { failures, history, .. } = &mut self.state().network;
        let numbers = failures.since(std::mem::replace(cursor, failures.end()));
        numbers.filter_map(|(_, number)| history.get_mut(*number).cloned()).collect()
    }

    /// Waits until `request` has ended, and gives it as it then is. The caller sets the deadline.
    pub async fn until_finished(&self, request: &Request) -> Result<Request> {
        self.until(|State { network, .. }| {
            let is_same = |known: &&Request| known.id == request.id && known.started == request.started;
            let known = network.history.since(0).rev().map(|(_, known)| known).find(is_same).unwrap_or(request);
            (!known.is_open() || !network.open.contains_key(&request.id)).then(|| known.clone())
        })
        .await
    }

    /// A response's body, or as much of it as has come. A body that the page does not read may never finish.
    pub async fn start_of_response(&self, request: &Request) -> Result<Vec<u8>> {
        match tokio::time::timeout(UNREAD_BODY_WAIT, self.until_finished(request)).await {
            Ok(finished) => finished?.response_body().await,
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
        network.listed_from = network.history.end();
        network.document_status = None;
        network.open.clear();
    }

    /// The status and its text with which the main frame's document came.
    pub fn document_status(&self) -> Option<(u16, String)> {
        self.state().network.document_status.clone()
    }
}

impl Network {
    pub fn on_event(&mut self, session: &CdpSession, main_frame: &str, method: &str, event: &Value) -> Option<Aborted> {
        let id = event.text("requestId");
        if method == "Network.requestWillBeSent" {
            if event["redirectResponse"].is_object() {
                self.respond(id, &event["redirectResponse"]);
                self.finish(id, event);
            }
            self.begin(session, main_frame, event);
            return None;
        }
        if method == "Network.responseReceived" {
            let response = &event["response"];
            self.respond(id, response);
            if event.text("type") == "Document" && event.text("frameId") == main_frame && self.open.contains_key(id) {
                self.document_status = Some((response.number("status") as u16, response.text("statusText").to_owned()));
            }
            return None;
        }
        let was_answered_well = |request: &mut Request| request.response.as_ref().is_none_or(|it| it.status < 400);
        if let Some(&number) =
            self.open.get(id).filter(|_| method == "Network.loadingFailed" && event["canceled"] != true)
            && self.history.get_mut(number).is_some_and(was_answered_well)
        {
            self.failures.push(number, 0);
        }
        let request = self.finish(id, event)?;
        if method == "Network.loadingFailed" {
            let reason =
                [event.text("errorText"), event.text("blockedReason")].into_iter().find(|text| !text.is_empty());
            request.failure = Some(reason.unwrap_or_default().to_owned());
            request.duration_ms = None;
        }
        (request.resource_type == "document" && request.failure.as_deref() == Some("net::ERR_ABORTED")).then(|| {
            Aborted {
                frame: request.frame.clone(),
                may_be_download: request
                    .response
                    .as_ref()
                    .is_some_and(|response| !matches!(response.status, 204 | 205)),
            }
        })
    }

    /// The address of the response that has had its origin's storage cleared, if this event completes the news of one.
    ///
    /// Only a response's raw headers show `Clear-Site-Data`. They have no address, and may come before or after the rest.
    pub fn clearing_response(&mut self, method: &str, event: &Value) -> Option<String> {
        let id = event.text("requestId");
        let response = match method {
            "Network.responseReceived" => &event["response"],
            "Network.requestWillBeSent" => &event["redirectResponse"],
            "Network.responseReceivedExtraInfo" if clears_storage(event) => {
                let status = event.number("statusCode") as u16;
                let mut hops = self.history.since(0).rev().map(|(_, hop)| hop).filter(|hop| hop.id == id).peekable();
                if hops.peek().is_none_or(|latest| latest.response.is_none()) {
                    self.clearing.truncate(MAX_CLEARING);
                    self.clearing.insert(0, (id.to_owned(), status));
                }
                // A redirect's raw headers can come after the next hop has begun.
                let has_status = |hop: &&Request| hop.response.as_ref().is_some_and(|it| it.status == status);
                return hops.find(has_status).map(|hop| hop.url.clone());
            }
            _ => return None,
        };
        let status = response.number("status") as u16;
        let held = self.clearing.iter().position(|held| held.0 == id && held.1 == status)?;
        self.clearing.remove(held);
        Some(response.text("url").to_owned())
    }

    fn begin(&mut self, session: &CdpSession, main_frame: &str, event: &Value) {
        let sent = &event["request"];
        let url = sent.text("url");
        let is_icon = event.text("type") == "Other" && url.ends_with("/favicon.ico");
        if url.starts_with("data:") || is_icon || event["initiator"].text("type") == "preflight" {
            return;
        }
        if event.text("type") == "Document" && event.text("frameId") == main_frame {
            self.document_method = (event.text("loaderId").to_owned(), sent.text("method").to_owned());
        }
        let request = Request {
            method: sent.text("method").to_uppercase(),
            url: url.to_owned(),
            resource_type: event["type"].as_str().unwrap_or("other").to_lowercase(),
            headers: headers_of(sent),
            has_body: sent["hasPostData"] == true,
            response: None,
            failure: None,
            duration_ms: None,
            callers: if self.notes_callers { Place::of_initiator(&event["initiator"]) } else { Vec::new() },
            body: sent["postData"].as_str().map(str::to_owned),
            id: event.text("requestId").to_owned(),
            frame: event.text("frameId").to_owned(),
            session: session.clone(),
            started: event.number("timestamp"),
        };
        let bytes = url.len() + size_of_headers(&request.headers) + sent.text("postData").len();
        let number = self.history.push(request, bytes);
        self.open.insert(event.text("requestId").to_owned(), number);
        if number.is_multiple_of(1024) {
            // Some requests never end, such as those of a frame that was removed.
            self.open.retain(|_, number| self.history.get_mut(*number).is_some());
        }
    }

    fn respond(&mut self, id: &str, response: &Value) {
        let Some(&number) = self.open.get(id) else { return };
        let headers = headers_of(response);
        self.history.grow(number, size_of_headers(&headers));
        if let Some(request) = self.history.get_mut(number) {
            let status = response.number("status") as u16;
            let status_text = response.text("statusText").to_owned();
            request.response = Some(Response { status, status_text, headers });
            if status >= 400 {
                self.failures.push(number, 0);
            }
        }
    }

    fn finish(&mut self, id: &str, event: &Value) -> Option<&mut Request> {
        let request = self.history.get_mut(self.open.remove(id)?)?;
        request.duration_ms = Some((event.number("timestamp") - request.started).max(0.0) * 1000.0);
        Some(request)
    }

    /// The number that the next request will get.
    pub fn mark(&self) -> usize {
        self.history.end()
    }

    /// The requests from that number on.
    pub fn since(&self, mark: usize) -> Vec<Request> {
        self.history.since(mark).map(|(_, request)| request.clone()).collect()
    }

    /// Whether every request that can end has.
    pub fn is_idle(&self) -> bool {
        self.history
            .since(self.listed_from)
            .all(|(_, request)| !request.is_open() || request.resource_type == "eventsource")
    }

    pub fn is_loading_document(&mut self, frame: &str) -> bool {
        self.open.values().any(|number| {
            let request = self.history.get_mut(*number);
            request.is_some_and(|request| {
                request.resource_type == "document" && request.frame == frame && request.response.is_none()
            })
        })
    }

    pub fn came_from_post(&self, loader: &str) -> bool {
        self.document_method.0 == loader && self.document_method.1 != "GET"
    }
}

pub(super) fn headers_of(message: &Value) -> Headers {
    let headers = message["headers"].as_object().into_iter().flatten();
    headers.map(|(name, value)| (name.to_lowercase(), value.as_str().unwrap_or_default().replace('\n', ", "))).collect()
}

fn clears_storage(message: &Value) -> bool {
    let mut headers = message["headers"].as_object().into_iter().flatten();
    let header = headers.find(|(name, _)| name.eq_ignore_ascii_case("clear-site-data"));
    header.and_then(|(_, value)| value.as_str()).is_some_and(|types| types.contains("storage") || types.contains('*'))
}

pub(super) fn size_of_headers(headers: &Headers) -> usize {
    headers.iter().map(|(name, value)| name.len() + value.len() + size_of::<(String, String)>()).sum()
}

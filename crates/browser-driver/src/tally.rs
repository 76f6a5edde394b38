//! What a group's pages have sent, so that their owner can tell whether a site may have been changed.

use std::collections::VecDeque;

use serde_json::Value;

use crate::cdp::Fields;

const MAX_WRITES: usize = 64;
const MAX_URL_CHARS: usize = 2000;

/// Counts that only go up. Two of them tell what has happened in between.
#[derive(Clone, Default)]
pub struct Tally {
    /// Of any kind.
    pub requests: u64,
    /// Requests other than GET, HEAD and OPTIONS.
    pub writes: u64,
    /// Sent over sockets.
    pub messages: u64,
    /// Begun.
    pub downloads: u64,
    latest: VecDeque<Write>,
}

/// A request that may change a site.
#[derive(Clone)]
#[expect(missing_docs, reason = "the names say it")]
pub struct Write {
    pub method: String,
    pub url: String,
    /// Whether it is a beacon or a report, whose answer no page waits for.
    pub is_one_way: bool,
    pub fate: Fate,
    id: String,
}

/// What has become of a request.
#[derive(Clone, Debug, Eq, PartialEq)]
pub enum Fate {
    /// Nothing yet.
    Open,
    /// It was answered with this status.
    Answered(u16),
    /// It got no answer, for this reason.
    Failed(String),
}

/// Whether a request with this method may change a site.
pub fn is_write(method: &str) -> bool {
    !["GET", "HEAD", "OPTIONS"].iter().any(|safe| safe.eq_ignore_ascii_case(method))
}

impl Tally {
    /// The writes that have begun since an earlier tally, as far as they are still known.
    pub fn writes_since(&self, earlier: &Self) -> impl Iterator<Item = &Write> {
        let count = self.writes.saturating_sub(earlier.writes) as usize;
        self.latest.iter().skip(self.latest.len().saturating_sub(count))
    }

    /// Takes an event of the `Network` domain.
    pub(crate) fn on_event(&mut self, method: &str, event: &Value) {
        let status = |response: &Value| Fate::Answered(response.number("status") as u16);
        match method {
            "Network.webSocketFrameSent" => self.messages += 1,
            "Network.responseReceived" => self.decide(event, status(&event["response"])),
            "Network.loadingFailed" => self.decide(event, Fate::Failed(event.text("errorText").to_owned())),
            "Network.requestWillBeSent" => {
                if event["redirectResponse"].is_object() {
                    self.decide(event, status(&event["redirectResponse"]));
                }
                self.begin(event);
            }
            _ => {}
        }
    }

    fn begin(&mut self, event: &Value) {
        let request = &event["request"];
        self.requests += u64::from(!matches!(event.text("type"), "Image" | "Font" | "Stylesheet" | "Other"));
        if !is_write(request.text("method")) {
            return;
        }
        self.writes += 1;
        if self.latest.len() == MAX_WRITES {
            self.latest.pop_front();
        }
        self.latest.push_back(Write {
            method: request.text("method").to_uppercase(),
            url: request.text("url").chars().take(MAX_URL_CHARS).collect(),
            is_one_way: matches!(event.text("type"), "Ping" | "CSPViolationReport"),
            fate: Fate::Open,
            id: event.text("requestId").to_owned(),
        });
    }

    fn decide(&mut self, event: &Value, fate: Fate) {
        let is_it = |write: &&mut Write| write.fate == Fate::Open && write.id == event.text("requestId");
        if let Some(write) = self.latest.iter_mut().find(is_it) {
            write.fate = fate;
        }
    }
}

//! The bodies and raw headers that a log keeps on request, because the browser drops them with each page.

use std::{sync::Arc, time::Duration};

use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::{FutureExt, TryFutureExt, future::join_all};

use super::{Entries, Headers, Request, RequestLog};
use crate::cdp;

pub(super) const MAX_BYTES_WITH_BODIES: usize = 32 << 20;
pub(super) const MAX_BODY_BYTES: usize = 2 << 20;
const MAX_EARLY_HEADS: usize = 256;
/// How long a reader waits for the bodies that have been asked of the browser.
const BODY_WAIT: Duration = Duration::from_secs(3);

/// Why a log does not have a body.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Dropped {
    /// The body alone was over the limit.
    TooLarge,
    /// The body was evicted to make room for later ones.
    ForRoom,
    /// The browser no longer had the body, or never exposes it.
    Unavailable,
}

/// The body of a request or a response.
#[derive(Clone, Default)]
pub enum Body {
    /// There is no body.
    #[default]
    None,
    /// The browser has the body, or will have it.
    Due,
    /// The log has the body.
    Kept(Arc<[u8]>),
    /// The body is lost.
    Dropped(Dropped),
}

/// The headers of a request or a response, as they went over the wire. The event has no URL, and no word of its hop.
pub(super) struct WireHead {
    id: String,
    /// Only a response has a status.
    status: Option<u16>,
    headers: Headers,
    /// True if the response has a `Clear-Site-Data` header that covers storage.
    clears_storage: bool,
}

impl Body {
    pub(super) fn of(bytes: Vec<u8>) -> Self {
        if bytes.len() > MAX_BODY_BYTES { Self::Dropped(Dropped::TooLarge) } else { Self::Kept(bytes.into()) }
    }

    pub(super) fn of_request(sent: &cdp::Request) -> Self {
        let parts = sent.post_data_entries.iter().map(|part| BASE64_STANDARD.decode(part.bytes.as_ref()?).ok());
        match parts.collect::<Option<Vec<_>>>().filter(|parts| !parts.is_empty()) {
            Some(parts) => Self::of(parts.concat()),
            None if sent.has_post_data => Self::Due,
            None => Self::None,
        }
    }

    /// The body's bytes, which are empty if the log does not have them.
    pub fn bytes(&self) -> &[u8] {
        if let Self::Kept(bytes) = self { bytes } else { &[] }
    }

    pub(super) fn size(&self) -> usize {
        self.bytes().len()
    }
}

impl WireHead {
    /// Attaches these headers to a hop if they belong to it, and returns true if so.
    fn give_to(&self, hop: &mut Request) -> bool {
        let Some(status) = self.status else {
            let is_new = hop.wire_headers.is_none();
            hop.wire_headers.get_or_insert_with(|| self.headers.clone());
            return is_new;
        };
        match &mut hop.response {
            // What the cache has revalidated is a 304 on the wire.
            Some(response) if response.wire_headers.is_none() && (response.status == status || status == 304) => {
                response.wire_headers = Some(self.headers.clone());
            }
            None if hop.failure.is_some() && status >= 200 => hop.hidden_status = Some(status),
            _ => return false,
        }
        true
    }
}

impl Entries {
    /// Takes the raw headers of a request, or with a status those of its response.
    pub(super) fn add_wire_head(&mut self, id: &str, headers: &cdp::Headers, status: Option<u16>) {
        let clearing = headers.get("clear-site-data").unwrap_or_default();
        let kept = headers.iter().filter(|(name, _)| self.bodies_from.is_some() && !name.starts_with(':'));
        let lines = kept.flat_map(|(name, value)| value.split('\n').map(|line| (name.to_lowercase(), line.to_owned())));
        let head = WireHead {
            id: id.to_owned(),
            status,
            headers: lines.collect(),
            clears_storage: clearing.contains("storage") || clearing.contains('*'),
        };
        if self.early_heads.len() == MAX_EARLY_HEADS {
            self.early_heads.pop_front();
        }
        self.early_heads.push_back(head);
    }

    /// Gives the hops of a request the raw headers that wait for them. Returns the URL of a hop that cleared storage.
    pub(super) fn match_wire_heads(&mut self, id: &str) -> Option<String> {
        if !self.early_heads.iter().any(|head| head.id == id) {
            return None;
        }
        let hops = std::iter::successors(self.latest(id), |hop| self.get(hop.earlier_hop?));
        let hops: Vec<u64> = hops.map(|hop| hop.number).collect();
        let mut cleared_by = None;
        let mut heads = std::mem::take(&mut self.early_heads);
        heads.retain(|head| {
            let takes = |number: &&u64| head.id == id && self.edit(**number, |hop| head.give_to(hop)) == Some(true);
            let taker = hops.iter().rev().find(takes);
            if let Some(number) = taker.filter(|_| head.clears_storage) {
                cleared_by = self.get(*number).map(|hop| hop.url.clone());
            }
            taker.is_none()
        });
        self.early_heads = heads;
        cleared_by
    }
}

impl RequestLog {
    /// The limits on one body and on all that is kept, in bytes.
    pub const LIMITS: (usize, usize) = (MAX_BODY_BYTES, MAX_BYTES_WITH_BODIES);

    /// Keeps the bodies and the raw headers of requests from now on.
    pub fn keep_bodies(&self) {
        let mut entries = self.entries();
        let end = entries.end();
        entries.bodies_from.get_or_insert(end);
    }

    /// Whether [`keep_bodies`](Self::keep_bodies) is in force.
    pub fn keeps_bodies(&self) -> bool {
        self.entries().bodies_from.is_some()
    }

    /// The requests since [`keep_bodies`](Self::keep_bodies), oldest first, and how many of them have been evicted.
    pub async fn with_bodies(&self) -> (Vec<Request>, usize) {
        let (kept, evicted) = {
            let entries = self.entries();
            let first = entries.bodies_from.unwrap_or(entries.end());
            let kept = entries.whole().filter(|it| it.number >= first && !it.is_socket()).cloned();
            (Vec::from_iter(kept), entries.first_whole().saturating_sub(first) as usize)
        };
        let completed = kept.into_iter().map(async |mut request| {
            if matches!(request.response_body, Body::Due) && request.response.is_some() {
                request.response_body = body_so_far(&request).await.unwrap_or(Body::Due);
            }
            request
        });
        (join_all(completed).await, evicted)
    }

    /// Asks the browser for a body at once, while its page is still there.
    pub(super) fn fetch_body(&self, request: &Request, of_response: bool) {
        let asking = if of_response {
            request.ask_for_response_body().left_future()
        } else {
            let reply = request.session.send(cdp::GetRequestPostData { request_id: request.id.clone() });
            reply.map_ok(|reply| cdp::bytes_of(reply.post_data, reply.base64_encoded)).right_future()
        };
        let log = self.clone();
        let number = request.number;
        tokio::spawn(async move {
            let body = asking.await;
            log.entries().edit(number, |request| {
                // For a blob, and an image that it could not decode, the browser gives an empty body.
                let body = body.ok().filter(|bytes| !bytes.is_empty() || request.size == 0);
                let place = if of_response { &mut request.response_body } else { &mut request.body };
                *place = body.map_or(Body::Dropped(Dropped::Unavailable), Body::of);
            });
        });
    }
}

/// A body that the page does not read may never end, so this gives what has come of it.
async fn body_so_far(request: &Request) -> Option<Body> {
    let asking = async {
        if request.is_open() { request.buffered_bytes().await } else { request.ask_for_response_body().await }
    };
    tokio::time::timeout(BODY_WAIT, asking).await.ok()?.ok().map(Body::of)
}

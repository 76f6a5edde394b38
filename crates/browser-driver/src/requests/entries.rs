//! The entries of a request log, within its limits.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};

use super::{
    Body, CallNumber, Dropped, NotSent, Request,
    bodies::{MAX_BYTES_WITH_BODIES, WireHead},
};

const MAX_REQUESTS: usize = 5000;
const MAX_BYTES: usize = 8 << 20;
/// This many evicted writes and open requests stay as outlines, so that a flood of other requests cannot hide them.
const MAX_OUTLINES: usize = 1000;
const MAX_EARLY_DECISIONS: usize = 256;

/// What a route or the fence has done with a paused request.
#[derive(Clone, Copy)]
pub(crate) enum Decision {
    Held,
    Released,
    Stopped(NotSent),
}

#[derive(Default)]
pub(crate) struct Entries {
    by_number: BTreeMap<u64, Request>,
    /// The number of the latest hop of each CDP request id.
    by_id: HashMap<String, u64>,
    /// The requests that have not ended, and whose document or worker is still there.
    open: BTreeSet<u64>,
    end: u64,
    /// The entries before this one have been evicted, and `outlines` lists those that remain.
    first_whole: u64,
    outlines: VecDeque<u64>,
    /// The size of the whole entries.
    bytes: usize,
    /// Decisions and raw headers come from other processes than a request's own events, and may be here first.
    early_decisions: VecDeque<(String, Decision)>,
    pub(super) early_heads: VecDeque<WireHead>,
    pub(super) cause: CallNumber,
    pub(super) first_new: u64,
    /// The first entry whose bodies are kept, if any are.
    pub(super) bodies_from: Option<u64>,
}

impl Entries {
    /// Every entry, outlines included, oldest first.
    pub fn all(&self) -> impl DoubleEndedIterator<Item = &Request> {
        self.by_number.values()
    }

    pub fn since(&self, first: u64) -> impl DoubleEndedIterator<Item = &Request> {
        self.by_number.range(first..).map(|(_, request)| request)
    }

    /// The entries that still have their headers.
    pub fn whole(&self) -> impl DoubleEndedIterator<Item = &Request> {
        self.since(self.first_whole)
    }

    pub fn open(&self) -> impl Iterator<Item = &Request> {
        self.open.iter().filter_map(|number| self.by_number.get(number))
    }

    pub fn is_open(&self, number: u64) -> bool {
        self.open.contains(&number)
    }

    pub fn get(&self, number: u64) -> Option<&Request> {
        self.by_number.get(&number)
    }

    /// The latest hop of a CDP request id.
    pub fn latest(&self, id: &str) -> Option<&Request> {
        self.get(*self.by_id.get(id)?)
    }

    /// The number that the next entry will get.
    pub fn end(&self) -> u64 {
        self.end
    }

    pub(super) fn first_whole(&self) -> u64 {
        self.first_whole
    }

    pub(super) fn add(&mut self, mut request: Request) -> u64 {
        let number = self.end;
        self.end += 1;
        request.number = number;
        request.cause = self.cause;
        self.early_decisions.retain(|(id, decision)| {
            if *id == request.id {
                decision.apply(&mut request);
            }
            *id != request.id
        });
        self.bytes += request.bytes();
        self.by_id.insert(request.id.clone(), number);
        self.open.extend(request.is_open().then_some(number));
        self.by_number.insert(number, request);
        self.make_room();
        number
    }

    pub fn edit<T>(&mut self, number: u64, change: impl FnOnce(&mut Request) -> T) -> Option<T> {
        let request = self.by_number.get_mut(&number)?;
        let before = request.bytes();
        let result = change(request);
        if !request.is_open() {
            self.open.remove(&number);
        }
        if number < self.first_whole {
            request.reduce_to_outline();
        } else {
            self.bytes = self.bytes + request.bytes() - before;
            self.make_room();
        }
        Some(result)
    }

    /// Records a decision on the request with that CDP id.
    pub fn decide(&mut self, id: &str, decision: Decision) {
        // An answered hop cannot be paused, so the decision is on the hop that its redirect is about to begin.
        match self.latest(id).filter(|request| request.response.is_none()).map(|request| request.number) {
            Some(number) => drop(self.edit(number, |request| decision.apply(request))),
            None => {
                if self.early_decisions.len() == MAX_EARLY_DECISIONS {
                    self.early_decisions.pop_front();
                }
                self.early_decisions.push_back((id.to_owned(), decision));
            }
        }
    }

    /// Stops waiting for requests whose document or worker is gone. Chromium does not always report their end.
    pub fn abandon(&mut self, is_gone: impl Fn(&Request) -> bool) {
        self.open.retain(|number| {
            let Some(request) = self.by_number.get_mut(number) else { return false };
            request.is_abandoned = is_gone(request);
            !request.is_abandoned
        });
    }

    pub(super) fn clear(&mut self) {
        self.abandon(|_| true);
        while self.first_whole < self.end {
            self.evict_oldest();
        }
        self.early_heads.clear();
        self.first_new = self.end;
        self.bodies_from = None;
    }

    /// The bodies of scripts, images and the like go first, since they can be loaded again. Then the oldest requests go.
    fn make_room(&mut self) {
        let limit = if self.bodies_from.is_some() { MAX_BYTES_WITH_BODIES } else { MAX_BYTES };
        if self.bytes > limit && self.bodies_from.is_some() {
            let is_asset = |it: &&mut Request| !matches!(&*it.resource_type, "fetch" | "xhr" | "document");
            let assets = self.by_number.values_mut().filter(is_asset);
            for asset in assets.filter(|it| it.response_body.size() > 0) {
                self.bytes -= std::mem::replace(&mut asset.response_body, Body::Dropped(Dropped::ForRoom)).size();
                if self.bytes <= limit {
                    break;
                }
            }
        }
        let count = |entries: &Self| (entries.end - entries.first_whole) as usize;
        while count(self) > MAX_REQUESTS || self.bytes > limit && count(self) > 1 {
            self.evict_oldest();
        }
    }

    fn evict_oldest(&mut self) {
        let number = self.first_whole;
        self.first_whole += 1;
        let Some(request) = self.by_number.get_mut(&number) else { return };
        self.bytes -= request.bytes();
        let mut gone = Some(number);
        if request.is_work() || self.open.contains(&number) {
            request.reduce_to_outline();
            self.outlines.push_back(number);
            gone = if self.outlines.len() > MAX_OUTLINES { self.outlines.pop_front() } else { None };
        }
        if let Some(request) = gone.and_then(|number| self.by_number.remove(&number)) {
            self.open.remove(&request.number);
            if self.by_id.get(&request.id) == Some(&request.number) {
                self.by_id.remove(&request.id);
            }
        }
    }
}

impl Decision {
    fn apply(self, request: &mut Request) {
        request.is_held = matches!(self, Self::Held);
        if let Self::Stopped(why) = self {
            request.not_sent = Some(why);
        }
    }
}

//! The request log: what a session's pages, frames and workers have sent, and what became of it.
//!
//! It is the only reader of the `Network` domain's events. Routes and the fence tell it what they have stopped.

mod bodies;
mod entries;
mod events;
mod request;

use std::{collections::VecDeque, sync::Arc};

use parking_lot::{Mutex, MutexGuard};

use self::entries::Entries;
pub use self::{
    bodies::{Body, Dropped},
    request::{CallNumber, Headers, NotSent, Outcome, Request, Response, is_write},
};
pub(crate) use self::{
    entries::Decision,
    events::{Change, Sender, Source, UrlFilter, is_cross_site},
};

const MAX_PASSWORDS: usize = 64;
const MAX_PASSWORD_BYTES: usize = 4096;

/// A cheap handle to a log. It outlasts the browsers that feed it.
#[derive(Clone, Default)]
pub struct RequestLog(Arc<Shared>);

#[derive(Default)]
struct Shared {
    entries: Mutex<Entries>,
    passwords: Mutex<VecDeque<String>>,
    request_began: tokio::sync::Notify,
}

impl RequestLog {
    /// Marks the start of a call that acts. Every request is that call's until the next one begins, so a request that a
    /// timer sends later still belongs to it.
    pub fn begin_call(&self) -> CallNumber {
        let cause = &mut self.entries().cause;
        *cause = cause.next();
        *cause
    }

    /// The call that a request would belong to if it began now.
    pub fn cause(&self) -> CallNumber {
        self.entries().cause
    }

    /// The writes of that call and of later ones, oldest first. Beacons to other sites are left out.
    pub fn writes_since(&self, first: CallNumber) -> Vec<Request> {
        let entries = self.entries();
        let recent = entries.all().rev().take_while(|request| request.cause >= first);
        let mut writes: Vec<_> = recent.filter(|request| request.is_work()).cloned().collect();
        writes.reverse();
        writes
    }

    /// True if [`Self::writes_since`] would give any.
    pub(crate) fn has_write_since(&self, first: CallNumber) -> bool {
        self.entries().all().rev().take_while(|request| request.cause >= first).any(|request| request.is_work())
    }

    /// The writes that have begun since the last call of this method, without beacons to other sites.
    pub fn take_new_writes(&self) -> Vec<Request> {
        let mut entries = self.entries();
        let end = entries.end();
        let first = std::mem::replace(&mut entries.first_new, end);
        entries.since(first).filter(|request| request.is_work()).cloned().collect()
    }

    /// Shows `visit` each write from the request with the number `first` on, and gives the number to go on from.
    pub fn each_write_from(&self, first: u64, visit: impl FnMut(&Request)) -> u64 {
        let entries = self.entries();
        entries.since(first).filter(|request| request.is_work()).for_each(visit);
        entries.end()
    }

    /// Shows `look` a request that was a write, or `None` if it has turned out to be none. Gives `None` if it is forgotten.
    pub fn look_at_write<T>(&self, number: u64, look: impl FnOnce(Option<&Request>) -> T) -> Option<T> {
        self.entries().get(number).map(|request| look(Some(request).filter(|it| it.is_work())))
    }

    /// Whether routes have answered or blocked all the documents and data that were asked for since that call began.
    pub fn is_all_routed_since(&self, first: CallNumber) -> bool {
        let entries = self.entries();
        let recent = entries.all().rev().take_while(|request| request.cause >= first);
        let mut data = recent.filter(|it| matches!(&*it.resource_type, "document" | "fetch" | "xhr")).peekable();
        data.peek().is_some() && data.all(|it| !it.has_left())
    }

    /// Remembers the value of a password field, so that whoever shows a request can hide it.
    pub fn note_password(&self, password: &str) {
        let mut known = self.0.passwords.lock();
        if !password.is_empty() && password.len() <= MAX_PASSWORD_BYTES && !known.iter().any(|it| it == password) {
            known.truncate(MAX_PASSWORDS - 1);
            known.push_front(password.to_owned());
        }
    }

    /// The values that password fields have held, newest first.
    pub fn passwords(&self) -> Vec<String> {
        self.0.passwords.lock().iter().cloned().collect()
    }

    /// Forgets everything but the method, URL and outcome of writes, and stops keeping bodies.
    pub fn clear(&self) {
        self.entries().clear();
        self.0.passwords.lock().clear();
    }

    /// Waits until the request with this CDP id is in the log, and gives its type. The caller sets the deadline.
    pub(crate) async fn resource_type_of(&self, id: &str) -> String {
        loop {
            let began = self.0.request_began.notified();
            if let Some(request) = self.entries().latest(id) {
                return request.resource_type.clone();
            }
            began.await;
        }
    }

    /// Locks the log. Lock a part's state before the log, never after it.
    pub(crate) fn entries(&self) -> MutexGuard<'_, Entries> {
        self.0.entries.lock()
    }
}

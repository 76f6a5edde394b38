//! A session's latest entries, which stay open for the writes that their calls cause and for the answers to those.

use std::{
    collections::{BTreeMap, HashSet},
    sync::Arc,
    time::Duration,
};

use browser_driver::{CallNumber, Outcome as RequestOutcome, Request, RequestLog};
use forge_primitives::{
    Arguments, PERSON, SessionSlot,
    catalogue::{Role, Tool},
    random_id,
};
use parking_lot::Mutex;
use tokio::time::Instant;

use super::{
    Entry, Outcome, Write, WriteOutcome, Writer,
    masking::{Typed, address, digest, is_named_key},
};
use crate::caller::{Caller, Redactor, Syntax};

/// A write that begins this soon after a call has ended is that call's, as a form's automatic saving is.
const AFTERMATH: Duration = Duration::from_secs(5);
/// An answer that takes longer is not recorded.
const LONGEST_ANSWER: Duration = Duration::from_secs(600);
/// After this many writes of one call, or between two calls, they are only counted. So a page cannot flood the record.
const MAX_WRITES: usize = 1000;
/// The same for what a policy blocks.
const MAX_BLOCKED: usize = 100;
/// Both counts start again after this long.
const FLOOD_PERIOD: Duration = Duration::from_secs(600);
const MAX_NAMED_TARGETS: usize = 8;
const MAX_TEXT_CHARS: usize = 300;
/// Texts are cut to this before secrets are sought in them, which is far beyond what is kept of them.
const MAX_EXAMINED_CHARS: usize = 20_000;

/// A cheap handle to a session's trail.
#[derive(Clone, Default)]
pub(crate) struct Trail(Arc<Mutex<State>>);

/// Whose entries are being made.
#[derive(Clone)]
pub(crate) struct Doer {
    writer: Writer,
    redactor: Arc<Redactor>,
    /// The fields that say who it is.
    blank: Entry,
}

#[derive(Default)]
struct State {
    /// The session's latest caller, unless its calls are not recorded.
    doer: Option<Doer>,
    requests: RequestLog,
    typed: Typed,
    kept: BTreeMap<u64, Kept>,
    last_key: u64,
    running: Option<Running>,
    /// The number of the first request that has not been looked at.
    next_request: u64,
    /// Since the last call that acted.
    flood: Flood,
    /// The writes that the page has made by itself, such as a heartbeat.
    own_writes: HashSet<String>,
}

/// The call that has the session's turn.
struct Running {
    key: u64,
    /// The key that it presses, and the elements that it has found.
    names: Vec<String>,
    /// What stands between two names.
    joint: &'static str,
}

#[derive(Default)]
struct Flood {
    since: Option<Instant>,
    writes: usize,
    blocked: HashSet<String>,
}

struct Kept {
    entry: Entry,
    doer: Doer,
    /// The first number that its requests can have.
    cause: Option<CallNumber>,
    ended: Option<Instant>,
    /// For each of its writes, the request's number while the outcome may still change.
    unsettled: Vec<Option<u64>>,
    is_written: bool,
}

/// An entry that has not ended. If it is dropped, it ends as cancelled.
pub(crate) struct OpenEntry {
    trail: Trail,
    key: u64,
}

impl Doer {
    /// `session` is its name and its id.
    pub fn new(writer: &Writer, caller: &Caller, session: Option<(String, String)>) -> Self {
        writer.follow(caller.settings.activity.bounds);
        let (session, session_id) = session.unzip();
        let (project, slot) = (caller.slot.project.clone(), caller.slot.name.clone());
        let part_of = caller.part_of.as_deref().map(str::to_owned);
        let blank = Entry { project, slot, session, session_id, part_of, ..Entry::default() };
        Self { writer: writer.clone(), redactor: caller.redactor.clone(), blank }
    }

    /// For a caller of whom only the slot is known.
    pub fn of_slot(writer: &Writer, slot: &SessionSlot) -> Self {
        let blank = Entry { project: slot.project.clone(), slot: slot.name.clone(), ..Entry::default() };
        Self { writer: writer.clone(), redactor: Arc::new(Redactor::new(&Default::default())), blank }
    }

    /// For what a person does to a project.
    pub fn of_person(writer: &Writer, project: &str) -> Self {
        Self::of_slot(writer, &SessionSlot::named(project.to_owned(), PERSON.to_owned(), forge_primitives::Role::Lead))
    }

    fn redact(&self, text: &str) -> String {
        self.redactor.redact(format!("{text:.MAX_EXAMINED_CHARS$}"), Syntax::Prose)
    }

    /// A page may quote what an earlier call typed, so that is kept out too.
    fn fit(&self, text: &str, typed: &Typed) -> String {
        let text = typed.mask(&digest(&self.redact(text)));
        if text.chars().count() > MAX_TEXT_CHARS { format!("{text:.MAX_TEXT_CHARS$} […]") } else { text }
    }

    fn address(&self, url: &str) -> String {
        self.redact(&address(url))
    }
}

impl Trail {
    /// The trail of the session that has this request log.
    pub fn of(requests: RequestLog) -> Self {
        Self(Arc::new(Mutex::new(State { requests, ..State::default() })))
    }

    /// Says whose the next entries are. With nobody, none is made.
    pub fn attribute_to(&self, doer: Option<Doer>) {
        self.0.lock().doer = doer;
    }

    pub fn is_kept(&self) -> bool {
        self.0.lock().doer.is_some()
    }

    /// Takes note of what a call would type, which its refusal may quote.
    pub fn hide_typed(&self, tool: &Tool, name: &str, arguments: &Arguments) {
        self.0.lock().typed.add_call(tool, name, arguments);
    }

    /// Adds an entry that is complete.
    pub fn add(&self, entry: Entry) {
        let mut state = self.0.lock();
        if let Some(kept) = state.keep(entry, None) {
            kept.ended = Some(Instant::now());
        }
        state.catch_up(false);
    }

    /// Adds an entry that belongs to no session.
    pub fn add_alone(doer: Doer, entry: Entry) {
        let trail = Self::default();
        trail.attribute_to(Some(doer));
        trail.add(entry);
    }

    /// Adds what a policy has blocked, once between two calls. `by` is the policy's key.
    pub fn add_blocked(&self, request: &str, by: &str) {
        let mut state = self.0.lock();
        let blocked = &mut state.flood().blocked;
        if blocked.len() <= MAX_BLOCKED && blocked.insert(request.to_owned()) {
            let request = if blocked.len() > MAX_BLOCKED { "more, which are left out" } else { request };
            drop(state);
            self.add(Entry::new(Entry::BLOCKED, Outcome::Refused).on(request).because(format!("By the key {by}.")));
        }
    }

    /// Adds that a secret was typed, or was refused for a field of this origin.
    pub fn add_secret(&self, name: &str, origin: Option<&str>, is_typed: bool) {
        let entry = Entry::new(Entry::SECRET, if is_typed { Outcome::Ok } else { Outcome::Refused });
        let mut state = self.0.lock();
        if let Some(kept) = state.keep(Entry { page: origin.map(str::to_owned), ..entry }, None) {
            // The name is the text that the call typed, which would be masked.
            kept.entry.target = Some(name.to_owned());
            kept.ended = Some(Instant::now());
        }
        state.catch_up(false);
    }

    /// Adds an entry that ends later. The requests from `cause` on are its own.
    pub fn begin(&self, entry: Entry, cause: Option<CallNumber>) -> OpenEntry {
        let mut state = self.0.lock();
        if cause.is_some() {
            state.catch_up(false);
            state.flood = Flood::default();
        }
        state.keep(entry, cause);
        OpenEntry { trail: self.clone(), key: state.last_key }
    }

    /// Begins the entry of a call that has the session's turn. Until its elements are found, its arguments name them.
    pub fn begin_call(&self, mut entry: Entry, tool: &Tool, arguments: &Arguments) -> OpenEntry {
        self.hide_typed(tool, &entry.tool, arguments);
        let named = [Role::Description, Role::Target, Role::Url, Role::CookieName, Role::Operation];
        let key = tool.roles.text(Role::Key, arguments).map(|key| if is_named_key(key) { key } else { "a key" });
        entry.target = key.or(named.iter().find_map(|role| tool.roles.text(*role, arguments))).map(str::to_owned);
        if let Some(url) = tool.roles.text(Role::Url, arguments).filter(|url| entry.target.as_deref() == Some(url)) {
            entry.target = Some(address(url));
        }
        let cause = tool.causes_requests(arguments).then(|| self.0.lock().requests.cause().next());
        let open = self.begin(entry, cause);
        let joint = if key.is_some() {
            " in "
        } else if tool.roles.has(Role::Target) {
            " to "
        } else {
            ", "
        };
        self.0.lock().running = Some(Running { key: open.key, names: Vec::from_iter(key.map(str::to_owned)), joint });
        open
    }

    /// Names an element that the running call has found on the page at `url`.
    pub fn name_target(&self, name: &str, url: &str) {
        let State { running: Some(Running { key, names, joint }), kept, typed, .. } = &mut *self.0.lock() else {
            return;
        };
        let Some(Kept { entry, doer, .. }) = kept.get_mut(key) else { return };
        entry.page.get_or_insert_with(|| doer.address(url));
        let name = doer.fit(name, typed);
        if names.len() < MAX_NAMED_TARGETS && !names.contains(&name) {
            names.push(name);
            let more = if names.len() == MAX_NAMED_TARGETS { " and others" } else { "" };
            entry.target = Some(names[..names.len().min(MAX_NAMED_TARGETS - 1)].join(joint) + more);
        }
    }

    /// Writes what has changed, also of the entries that have not ended.
    pub fn catch_up(&self) {
        self.0.lock().catch_up(true);
    }

    /// Why the record is not being written, if that is so.
    pub fn failure(&self) -> Option<String> {
        self.0.lock().doer.as_ref()?.writer.failure()
    }
}

impl OpenEntry {
    fn edit<T>(&self, change: impl FnOnce(&mut Kept, &Typed) -> T) -> Option<T> {
        let State { kept, typed, .. } = &mut *self.trail.0.lock();
        kept.get_mut(&self.key).map(|kept| change(kept, typed))
    }

    /// Names the entry's page, unless it has one.
    pub fn set_page(&self, url: &str) {
        self.edit(|Kept { entry, doer, .. }, _| entry.page = entry.page.take().or_else(|| Some(doer.address(url))));
    }

    pub fn has_writes(&self) -> bool {
        self.trail.0.lock().catch_up(false);
        self.edit(|kept, _| kept.entry.has_writes()) == Some(true)
    }

    pub fn add_picture(&self, jpeg: Vec<u8>) {
        self.edit(|kept, _| {
            kept.entry.picture = true;
            kept.doer.writer.add_picture(&kept.entry.id, jpeg);
        });
    }

    pub fn end(self, outcome: Outcome, reason: Option<&str>) {
        self.edit(|Kept { entry, doer, .. }, typed| {
            entry.outcome = outcome;
            entry.reason = reason.map(|reason| doer.fit(reason, typed));
        });
    }
}

impl Drop for OpenEntry {
    fn drop(&mut self) {
        self.edit(|kept, _| {
            if kept.entry.outcome == Outcome::Unfinished {
                kept.entry.outcome = Outcome::Cancelled;
            }
            kept.ended = Some(Instant::now());
            kept.is_written = false;
        });
        let mut state = self.trail.0.lock();
        state.running.take_if(|running| running.key == self.key);
        state.catch_up(false);
    }
}

impl State {
    fn flood(&mut self) -> &mut Flood {
        if self.flood.since.is_none_or(|since| since.elapsed() > FLOOD_PERIOD) {
            self.flood = Flood { since: Some(Instant::now()), ..Flood::default() };
        }
        &mut self.flood
    }

    /// Takes the next key, and keeps the entry under it if the session's calls are recorded.
    fn keep(&mut self, entry: Entry, cause: Option<CallNumber>) -> Option<&mut Kept> {
        self.last_key += 1;
        let doer = self.doer.clone()?;
        let fit = |text: Option<String>| text.map(|text| doer.fit(&text, &self.typed));
        let Entry { at, tool, outcome, page, target, reason, writes_unseen, part_of, .. } = entry;
        let entry = Entry {
            id: random_id()[..16].to_owned(),
            page: page.map(|url| doer.address(&url)),
            target: fit(target),
            reason: fit(reason),
            part_of: doer.blank.part_of.clone().or(part_of),
            at,
            tool,
            outcome,
            writes_unseen,
            ..doer.blank.clone()
        };
        let kept = Kept { entry, doer, cause, ended: None, unsettled: Vec::new(), is_written: false };
        Some(self.kept.entry(self.last_key).or_insert(kept))
    }

    fn catch_up(&mut self, writes_unfinished: bool) {
        self.follow_writes();
        let requests = self.requests.clone();
        let mut own_entry = None;
        self.next_request = requests.each_write_from(self.next_request, |it| self.add_write(it, &mut own_entry));
        let latest = self.kept.iter().rev().find(|(_, kept)| kept.cause.is_some()).map(|(key, _)| *key);
        self.kept.retain(|key, kept| {
            if !kept.is_written && (writes_unfinished || kept.ended.is_some()) {
                kept.doer.writer.add(&kept.entry);
                kept.entry.revision += 1;
                kept.is_written = true;
            }
            // The entry before the latest may still be the cause, until the latest call has begun to act.
            let may_cause = kept.cause.is_some_and(|cause| latest == Some(*key) || cause >= requests.cause());
            let is_awaited = may_cause && kept.ended.is_some_and(|ended| ended.elapsed() <= AFTERMATH);
            kept.ended.is_none() || is_awaited || kept.unsettled.iter().any(Option::is_some)
        });
    }

    /// Brings the outcomes of earlier writes up to date.
    fn follow_writes(&mut self) {
        for Kept { entry, doer, unsettled, is_written, .. } in self.kept.values_mut() {
            for index in (0..unsettled.len()).rev() {
                let Some(number) = unsettled[index] else { continue };
                let now = self.requests.look_at_write(number, |it| it.map(|it| (write_of(it, doer), is_settled(it))));
                match now {
                    Some(Some((write, is_settled))) => {
                        *is_written &= entry.writes[index] == write;
                        entry.writes[index] = write;
                        unsettled[index].take_if(|_| is_settled);
                    }
                    // A service worker has taken it, and what that sends is a write of its own.
                    Some(None) => {
                        entry.writes.remove(index);
                        unsettled.remove(index);
                        *is_written = false;
                    }
                    None => unsettled[index] = None,
                }
            }
        }
    }

    /// `own_entry` is the key of the entry that has this round's writes of the page itself.
    fn add_write(&mut self, request: &Request, own_entry: &mut Option<u64>) {
        let label = request.label();
        let is_routine = request.is_poll || self.own_writes.contains(&label);
        let caused = self.kept.iter().rev().find(|(_, kept)| kept.cause.is_some_and(|cause| cause <= request.cause));
        let is_in_time = |ended| request.began <= if is_routine { ended } else { ended + AFTERMATH };
        let caused = caused.filter(|(_, kept)| kept.ended.is_none_or(is_in_time)).map(|(key, _)| *key);
        self.flood().writes += 1;
        let is_listed = self.flood.writes <= MAX_WRITES;
        let key = caused.or(*own_entry).unwrap_or_else(|| {
            if let Some(kept) = self.keep(Entry::new(Entry::PAGE, Outcome::Ok), None) {
                kept.ended = Some(Instant::now());
                kept.entry.part_of = None;
            }
            *own_entry.insert(self.last_key)
        });
        if caused.is_none() && self.own_writes.len() < MAX_WRITES {
            self.own_writes.insert(label);
        }
        let Some(kept) = self.kept.get_mut(&key) else { return };
        kept.is_written = false;
        if is_listed {
            kept.entry.writes.push(write_of(request, &kept.doer));
            kept.unsettled.push((!is_settled(request)).then_some(request.number));
        } else {
            kept.entry.writes_left_out += 1;
        }
    }
}

fn is_settled(request: &Request) -> bool {
    request.outcome() != RequestOutcome::Held && (!request.is_open() || request.began.elapsed() > LONGEST_ANSWER)
}

fn write_of(request: &Request, doer: &Doer) -> Write {
    let (outcome, status, reason) = match request.outcome() {
        RequestOutcome::NotSent(why) => (WriteOutcome::NotSent, None, Some(why.to_string())),
        RequestOutcome::Held => (WriteOutcome::Held, None, None),
        RequestOutcome::Answered(status) => {
            (WriteOutcome::Answered, Some(status).filter(|_| !request.is_message()), None)
        }
        RequestOutcome::Sent => (WriteOutcome::Sent, None, None),
    };
    Write { method: format!("{:.20}", request.method), url: doer.address(&request.url), outcome, status, reason }
}

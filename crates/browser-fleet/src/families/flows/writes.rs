//! Holds the writes that a row has made, as the request log has them, against those of the recording.

use std::{collections::HashSet, time::Duration};

use browser_driver::{CallNumber, NotSent, Outcome, Request, RequestLog};
use tokio::time::Instant;

use crate::{
    flow::{ExpectedWrite, Necessity, Step, origin_of},
    url_pattern::recorded::{fits_address, path_of_pattern},
};

const ABORTED: &str = "net::ERR_ABORTED";

pub(super) struct RowWrites {
    log: RequestLog,
    /// The writes of all steps.
    recorded: Vec<ExpectedWrite>,
    /// The request and the operation of each write of the steps that have begun.
    begun: HashSet<(String, Option<String>)>,
    /// The first call whose writes are the row's own. Before it, the row has only loaded what every row loads.
    first: Option<CallNumber>,
    owed: Vec<Owed>,
    /// The numbers of the requests that have settled a recorded write.
    matched: HashSet<u64>,
}

/// A required write that has not been answered yet.
struct Owed {
    expected: ExpectedWrite,
    /// The earliest call that can have sent the write.
    from: CallNumber,
    /// When the recording suggests that it is sent.
    due: Instant,
}

/// How a row's writes stand. Each has the sentence for a run that stops there.
pub(super) enum Standing {
    Settled,
    /// A write has no answer yet.
    Open(String),
    /// A write waits for a person's approval.
    Held(String),
    /// A write has not been sent, and is due at that time.
    Missing(String, Instant),
    /// No waiting can mend this write.
    Failed(String, Box<Request>),
}

impl Standing {
    fn rank(&self) -> u8 {
        match self {
            Self::Settled => 0,
            Self::Missing(..) => 1,
            Self::Open(_) => 2,
            Self::Held(_) => 3,
            Self::Failed(..) => 4,
        }
    }

    fn worse(self, other: Self) -> Self {
        if other.rank() > self.rank() { other } else { self }
    }
}

impl RowWrites {
    pub fn new(log: RequestLog, steps: &[Step]) -> Self {
        let recorded = steps.iter().flat_map(|step| step.then.writes.clone()).collect();
        Self { log, recorded, begun: HashSet::new(), first: None, owed: Vec::new(), matched: HashSet::new() }
    }

    /// The call that is about to be made.
    pub fn next_call(&self) -> CallNumber {
        self.log.cause().next()
    }

    /// From the next call on, writes are the row's own.
    pub fn begin(&mut self) {
        self.first = self.first.or(Some(self.next_call()));
    }

    /// Takes note of a step that has been made, from the call `cause` on.
    pub fn expect(&mut self, step: &Step, cause: CallNumber) {
        let name = |write: &ExpectedWrite| (write.request.clone(), write.operation.clone());
        for expected in step.then.required_writes() {
            // A timer's write falls into a later step when it is recorded than when it is replayed.
            let from = self.first.filter(|_| !self.begun.contains(&name(expected))).unwrap_or(cause);
            let due = Instant::now() + Duration::from_millis(expected.after_ms.unwrap_or_default().min(3_600_000));
            self.owed.push(Owed { expected: expected.clone(), from, due });
        }
        self.begun.extend(step.then.writes.iter().map(name));
    }

    fn necessity_of(&self, write: &Request) -> Option<Necessity> {
        let alike = self.recorded.iter().filter(|expected| expected.is_like(write));
        alike.map(|expected| expected.necessity).min()
    }

    /// The row's writes, without those that the page sends by itself.
    fn own(&self) -> Vec<Request> {
        let mut writes = self.first.map(|first| self.log.writes_since(first)).unwrap_or_default();
        writes.retain(|write| match self.necessity_of(write) {
            Some(necessity) => necessity != Necessity::Background,
            None => !write.is_poll,
        });
        writes
    }

    /// The row's writes whose fate matters. Statistics that go to another site than the work does are not among them.
    fn telling(&self) -> Vec<Request> {
        let mut writes = self.own();
        let required = writes.iter().filter(|write| self.necessity_of(write) == Some(Necessity::Required));
        let origins = Vec::from_iter(required.map(|write| origin_of(&write.url)));
        let has_required = self.recorded.iter().any(|expected| expected.necessity.is_required());
        writes.retain(|write| match self.necessity_of(write) {
            Some(necessity) => necessity.is_required(),
            None => !(write.is_cross_site && has_required) || origins.contains(&origin_of(&write.url)),
        });
        writes
    }

    /// With `is_last`, writes that the recording did not have must have their answers too.
    pub fn standing(&mut self, is_last: bool) -> Standing {
        let writes = self.telling();
        let mut standing = Standing::Settled;
        let mut taken = self.matched.clone();
        for owed in std::mem::take(&mut self.owed) {
            let alike = writes
                .iter()
                .filter(|it| it.cause >= owed.from && owed.expected.is_like(it) && !taken.contains(&it.number));
            let best =
                alike.map(|write| (write.number, compare(write, &owed.expected))).min_by_key(|(_, it)| it.rank());
            let Some((number, own)) = best else {
                standing = standing.worse(Standing::Missing(self.missing(&owed, &writes), owed.due));
                self.owed.push(owed);
                continue;
            };
            taken.insert(number);
            if matches!(own, Standing::Settled) {
                self.matched.insert(number);
            } else {
                self.owed.push(owed);
            }
            standing = standing.worse(own);
        }
        let others = writes.iter().enumerate().filter(|(_, write)| !taken.contains(&write.number));
        others
            .map(|(index, write)| self.judge_other(write, &writes[index + 1..], is_last))
            .fold(standing, Standing::worse)
    }

    /// Why the row's writes are not all as they were recorded, if they are not.
    pub fn unsettled(&mut self) -> Option<String> {
        match self.standing(false) {
            Standing::Settled => None,
            Standing::Open(reason)
            | Standing::Held(reason)
            | Standing::Missing(reason, _)
            | Standing::Failed(reason, _) => Some(reason),
        }
    }

    /// Takes all writes so far as they are. A person has made them, and has said that the work is done.
    pub fn accept_all(&mut self) {
        self.matched.extend(self.own().iter().map(|write| write.number));
    }

    fn missing(&self, owed: &Owed, writes: &[Request]) -> String {
        let instead = writes.iter().find(|write| write.cause >= owed.from && self.necessity_of(write).is_none());
        let sent = instead.map_or("nothing".to_owned(), Request::label);
        format!("The page sent {sent}, where it sent {} when this was recorded.", owed.expected.request)
    }

    /// Judges a write beyond those of the recording.
    fn judge_other(&self, write: &Request, later: &[Request], is_last: bool) -> Standing {
        let is_good = |it: &Request| matches!(it.outcome(), Outcome::Answered(..400));
        let was_retried = later.iter().any(|it| it.method == write.method && it.url == write.url && is_good(it));
        let is_like_recorded = |status| self.recorded.iter().any(|it| it.is_like(write) && it.accepts(status));
        let is_given_up = write.is_abandoned || write.failure.as_deref() == Some(ABORTED);
        match write.outcome() {
            _ if was_retried => Standing::Settled,
            Outcome::Answered(status) if is_like_recorded(status) => Standing::Settled,
            Outcome::NotSent(NotSent::Mocked) => Standing::Settled,
            Outcome::Sent if !is_last || is_given_up || write.is_beacon() => Standing::Settled,
            _ => compare(write, &ExpectedWrite::default()),
        }
    }

    /// True if a write of the row has left the browser.
    pub fn has_written(&self) -> bool {
        self.own().iter().any(Request::has_left)
    }

    /// True if each write that the row has owed so far was answered as recorded.
    pub fn has_all_answers(&self) -> bool {
        self.owed.is_empty()
    }

    /// True if the log has a write of that call or a later one.
    pub fn has_any_since(&self, cause: CallNumber) -> bool {
        self.own().iter().any(|write| write.cause >= cause)
    }

    /// True if a write has left the browser, and nothing says what the site made of it.
    pub fn has_unanswered(&self) -> bool {
        self.telling().iter().filter(|write| write.outcome() == Outcome::Sent).any(|write| {
            let is_owed = self.owed.iter().any(|owed| owed.expected.is_like(write));
            is_owed || !write.is_message() && !write.is_beacon() && write.failure.as_deref() != Some(ABORTED)
        })
    }

    /// The labels of the writes that were held for approval, and have not been sent.
    pub fn dropped(&self) -> Vec<String> {
        let is_dropped =
            |write: &&Request| matches!(write.outcome(), Outcome::Held | Outcome::NotSent(NotSent::Dropped));
        self.telling().iter().filter(is_dropped).map(Request::label).collect()
    }

    /// True if routes have answered for the site, so that it has seen nothing of the row.
    pub fn is_mocked(&self) -> bool {
        let has_required = self.recorded.iter().any(|expected| expected.necessity.is_required());
        !self.has_written() && (has_required || self.first.is_some_and(|first| self.log.is_all_routed_since(first)))
    }

    /// True if a write was refused for want of a login, or was sent on to an address that `is_login` knows.
    pub fn shows_signed_out(&self, is_login: impl Fn(&str) -> bool) -> bool {
        let shows = |write: &Request| {
            write.outcome() == Outcome::Answered(401) || write.redirected_to.as_deref().is_some_and(&is_login)
        };
        self.telling().iter().any(shows)
    }
}

fn compare(write: &Request, expected: &ExpectedWrite) -> Standing {
    let label = write.label();
    let failed = |reason: String| Standing::Failed(reason, Box::new(write.clone()));
    let status = match write.outcome() {
        Outcome::NotSent(NotSent::Mocked) if expected.mocked => write.status(),
        Outcome::NotSent(why) => return failed(format!("{label} was not sent ({why}).")),
        Outcome::Held => return Standing::Held(format!("{label} waited for a person's approval, and was not sent.")),
        _ if write.is_message() && (expected.status.is_none() || write.status().is_some()) => return Standing::Settled,
        Outcome::Answered(status) => Some(status),
        Outcome::Sent => None,
    };
    let Some(status) = status else {
        let cause = write.failure.as_ref().map(|failure| format!(" ({failure})")).unwrap_or_default();
        let reason = format!("{label} got no answer{cause}.");
        return if write.is_message() || write.is_open() && !write.is_abandoned {
            Standing::Open(reason)
        } else {
            failed(reason)
        };
    };
    let redirect = write.redirected_to.as_ref().map(|to| to.split(['?', '#']).next().unwrap_or_default());
    let answer = format!("The site answered {label} with status {status}");
    match (expected.status, redirect.zip(expected.redirects_to.as_ref())) {
        (Some(recorded), _) if !expected.accepts(status) && status < 400 => {
            let target = redirect.map(|to| format!(" and a redirect to {to}")).unwrap_or_default();
            failed(format!("{answer}{target}, where it answered {recorded} when this was recorded."))
        }
        _ if !expected.accepts(status) => failed(format!("{answer}.")),
        (_, Some((to, pattern))) if !fits_address(path_of_pattern(pattern), to) => {
            failed(format!("{answer} and a redirect to {to}, where it redirected to {pattern} when this was recorded."))
        }
        _ => Standing::Settled,
    }
}

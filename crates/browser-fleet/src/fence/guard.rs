//! Decides on each connection and write of a fenced browser, and reports that to the agent, the person and the record.

use std::sync::Arc;

use browser_driver::{Destination, Fence, Gate, Page, PausedWrite, RequestLog, Ruling, Way};
use futures_util::FutureExt;
use parking_lot::Mutex;

use super::{Oversight, fields::fields_of, onward::onward_of};
use crate::{
    Error, Settings,
    activity::{Entry, OpenEntry, Outcome, Trail},
    answer::Notes,
    caller::Caller,
    config::{BrowserConfig, Policies, Writes},
    error::Result,
    handoff::{Approval, Choice, Ending, Links, Request, Subject, Verdict, notify_desktop},
    url_pattern::destination_of,
};

/// A page that sends more writes than this before any is answered has the rest blocked.
const MAX_WAITING: usize = 20;
const MAX_LABEL_CHARS: usize = 300;
const MAX_TOLD_FIELDS_CHARS: usize = 200;
const MAX_ADDRESS_CHARS: usize = 8000;
/// A body up to this size is parsed at once, which is quicker than handing it to another thread.
const MAX_INLINE_BODY_BYTES: usize = 4 << 10;
const SOCKET: &str = "SOCKET";
const WITH_ITS_LIKE: &str = "The person allowed all like it.";

#[derive(Clone)]
pub(crate) struct Guard {
    pub policies: Policies,
    pub session_id: String,
    /// The session's latest caller.
    pub caller: Arc<Mutex<Caller>>,
    pub links: Arc<Links>,
    pub notes: Notes,
    pub oversight: Oversight,
    pub requests: RequestLog,
    pub trail: Trail,
}

/// A write that waits for approval. It is dropped unanswered if its page cancels the request.
struct HeldWrite {
    guard: Guard,
    request: Request,
    label: String,
    entry: Option<OpenEntry>,
}

impl Fence for Guard {
    fn on_connection(&self, to: &Destination, page: Option<&Page>) -> Ruling {
        // The dashboard refuses the fleet's browsers by process id, which misses a connection that our proxy makes for them.
        let is_dashboard = self.links.lead_to(&to.host, to.port);
        if is_dashboard || !self.policies.admit(to) {
            return self.block(&to.to_string(), "allow", "it is not among the origins that are allowed");
        }
        if to.way != Way::Socket {
            return Ruling::Pass;
        }
        // Any message on a socket may be a write, and the proxy sees only the socket's host and port.
        let port = |usual| if to.port == usual { String::new() } else { format!(":{}", to.port) };
        let addresses =
            [("ws", 80), ("wss", 443)].map(|(scheme, usual)| format!("{scheme}://{}{}/", to.host, port(usual)));
        let writes = self.policies.on_write(&addresses.each_ref().map(String::as_str));
        self.rule(writes, SOCKET, &to.to_string(), page, None)
    }

    fn admits(&self, url: &str) -> bool {
        destination_of(url).is_none_or(|to| self.policies.admit(&to) && !self.links.lead_to(&to.host, to.port))
    }

    fn on_write(&self, write: PausedWrite, page: Option<&Page>) -> Ruling {
        match destination_of(&write.url) {
            // Nobody is asked to approve a write that `allow` would block anyway.
            Some(to) if !self.policies.admit(&to) => self.on_connection(&to, page),
            _ => {
                let (method, url) = (write.method.clone(), write.url.clone());
                self.rule(self.policies.on_write(&[&url]), &method, &url, page, Some(write))
            }
        }
    }

    fn on_failure(&self, to: &Destination, cause: &str) {
        self.notes.add(format!("The connection to {to} failed: {}.", cause.lines().next().unwrap_or_default()));
    }
}

impl Guard {
    pub async fn open_gate(self, config: &BrowserConfig, settings: &Settings) -> Result<Gate> {
        let opening = Gate::open(Arc::new(self), onward_of(config, settings)?);
        opening.await.map_err(|error| {
            Error::Refused(format!("The policy cannot be held, since no port could be opened for it: {error}"))
        })
    }

    fn block(&self, request: &str, by: &str, why: &str) -> Ruling {
        let request = self.caller.lock().redact(request.to_owned());
        self.notes.add(format!("The policy blocked {request}: {why}."));
        self.trail.add_blocked(&request, by);
        Ruling::Block
    }

    /// Shows the person the fields of a held write. A large body is parsed on the blocking pool, and shown when ready.
    fn show_body(&self, request: &Request, write: PausedWrite, caller: Caller) {
        let is_small = write.body.len() <= MAX_INLINE_BODY_BYTES;
        request.show_fields(vec!["[its body is still being read]".into()]);
        let request = request.clone();
        let passwords = self.requests.passwords();
        let show = move || request.show_fields(fields_of(&write, &passwords, &caller));
        if is_small { show() } else { drop(tokio::task::spawn_blocking(show)) }
    }

    /// Applies the rule `writes` to a write, or to the opening of a socket if `write` is `None`.
    fn rule(
        &self,
        writes: Writes,
        method: &str,
        address: &str,
        page: Option<&Page>,
        write: Option<PausedWrite>,
    ) -> Ruling {
        let endpoint = format!("{method:.20} {}", address.split('?').next().unwrap_or_default());
        let caller = self.caller.lock().clone();
        let label = format!("{:.MAX_LABEL_CHARS$}", caller.redact(endpoint.clone()));
        let page = match (writes, page) {
            (Writes::Allow, _) => return Ruling::Pass,
            (Writes::Deny, _) if method == SOCKET => {
                return self.block(&label, "writes", "writes are denied, and a socket could carry any");
            }
            (Writes::Deny, _) => return self.block(&label, "writes", "writes are denied"),
            (Writes::Ask, _) if self.oversight.is_approved(&endpoint) => {
                self.trail.add(Entry::new(Entry::APPROVAL, Outcome::Ok).on(label).because(WITH_ITS_LIKE.to_owned()));
                return Ruling::Pass;
            }
            (Writes::Ask, Some(page)) if self.oversight.waiting().len() < MAX_WAITING => page,
            (Writes::Ask, _) => {
                return self.block(&label, "writes", "it needs approval, and no more can be asked for just now");
            }
        };
        let address = caller.redact(address.to_owned());
        let rest = if address.chars().count() > MAX_ADDRESS_CHARS { " [the rest is not shown]" } else { "" };
        let approval = Approval {
            method: format!("{method:.20}"),
            address: format!("{address:.MAX_ADDRESS_CHARS$}{rest}"),
            fields: Vec::new(),
        };
        let Ok(request) = Request::new(Subject::Approval(approval), &self.session_id, page, &caller, &self.links)
        else {
            return self.block(&label, "writes", "it needs approval, which cannot be asked for in this tab");
        };
        match write {
            Some(write) => self.show_body(&request, write, caller.clone()),
            None => request.show_fields(vec!["Approving it lets all of its messages through, unseen.".into()]),
        }
        let listed = request.listed();
        self.notes.add(format!(
            "{label} waits for a person's approval, and has not been sent. Do not repeat it. {}",
            listed.directions()
        ));
        let entry = Entry { page: Some(page.url()), ..Entry::new(Entry::APPROVAL, Outcome::Unfinished).on(&label) };
        let entry = Some(self.trail.begin(entry, None));
        notify_desktop(&listed, &caller.settings.environment);
        self.oversight.add_waiting(request.clone());
        Ruling::Ask(HeldWrite { guard: self.clone(), request, label, entry }.answer(endpoint).boxed())
    }
}

impl HeldWrite {
    /// The sentence that tells this write from others to the same address.
    fn which(&self) -> String {
        let listed = self.request.listed();
        let query = listed.approval.as_ref().and_then(|it| Some(it.address.split_once('?')?.1.to_owned()));
        let fields = listed.approval.into_iter().flat_map(|it| it.fields).filter(|_| !self.label.starts_with(SOCKET));
        let fields = Vec::from_iter(query.into_iter().chain(fields)).join(", ");
        let rest = if fields.chars().count() > MAX_TOLD_FIELDS_CHARS { "…" } else { "" };
        let with =
            if fields.is_empty() { String::new() } else { format!(", with {fields:.MAX_TOLD_FIELDS_CHARS$}{rest}") };
        format!(" That was request {}{with}.", listed.id)
    }

    async fn answer(self, endpoint: String) -> bool {
        tokio::select! {
            biased;
            _ = self.request.until_ended() => {}
            () = self.guard.oversight.until_approved(&endpoint) => {
                // The person may have answered this one too.
                let _ = self.request.end(Ending::Answered(Verdict { choice: Choice::Always, words: None, marks: Vec::new() }));
            }
        }
        let Ending::Answered(Verdict { choice, .. }) = self.request.until_ended().await else { return false };
        if choice == Choice::Always {
            self.guard.oversight.approve(endpoint);
        }
        matches!(choice, Choice::Done | Choice::Always)
    }
}

impl Drop for HeldWrite {
    fn drop(&mut self) {
        // This has no effect if the person has already answered.
        let _ = self.request.end(Ending::Abandoned);
        let verdict = if let Some(Ending::Answered(verdict)) = self.request.ending() { Some(verdict) } else { None };
        let choice = verdict.as_ref().map(|it| it.choice);
        let (outcome, what) = match choice {
            Some(Choice::Done) => (Outcome::Ok, "was approved, and has been sent"),
            Some(Choice::Always) => (Outcome::Ok, "was approved with its like from now on, and has been sent"),
            Some(Choice::NotNow | Choice::Feedback) => {
                (Outcome::Declined, "was declined by the person, and was not sent")
            }
            None => (Outcome::Cancelled, "was given up before a person approved it, and was not sent"),
        };
        let words = verdict.and_then(|it| it.words);
        let added = words.as_deref().map(|words| format!(" They add: {}", serde_json::Value::from(words)));
        self.guard.notes.add(format!("{} {what}.{}{}", self.label, added.unwrap_or_default(), self.which()));
        let reason = words.as_deref().or((choice == Some(Choice::Always)).then_some(WITH_ITS_LIKE));
        self.entry.take().into_iter().for_each(|entry| entry.end(outcome, reason));
    }
}

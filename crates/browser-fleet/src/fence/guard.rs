//! Rules on each connection and each write of a fenced browser, and tells the agent, the person and the log.

use std::sync::Arc;

use browser_driver::{Destination, Fence, Gate, Page, PausedWrite, RequestLog, Ruling, Way};
use futures_util::FutureExt;
use parking_lot::Mutex;

use super::{Event, Oversight, fields::fields_of, onward::onward_of};
use crate::{
    Error, Settings,
    answer::Notes,
    caller::Caller,
    config::{BrowserConfig, Policies, Writes, destination_of},
    error::Result,
    handoff::{Approval, Choice, Ending, Links, Request, Subject, Verdict, notify_desktop},
};

/// A page that sends more writes than this before any is answered has the rest blocked.
const MAX_WAITING: usize = 20;
const MAX_LABEL_CHARS: usize = 300;
const MAX_ADDRESS_CHARS: usize = 8000;
const SOCKET: &str = "SOCKET";

#[derive(Clone)]
pub(crate) struct Guard {
    pub policies: Policies,
    pub session_id: String,
    /// Whoever called last.
    pub caller: Arc<Mutex<Caller>>,
    pub links: Arc<Links>,
    pub notes: Notes,
    pub oversight: Oversight,
    pub requests: RequestLog,
}

/// A write that waits. If it is dropped unanswered, its page has given it up.
struct Waiting {
    guard: Guard,
    request: Request,
    label: String,
}

impl Fence for Guard {
    fn on_connection(&self, to: &Destination, page: Option<&Page>) -> Ruling {
        // The dashboard knows the fleet's browsers by their processes, and these connections are made by ours.
        let is_dashboard = self.links.lead_to(&to.host, to.port);
        if is_dashboard || !self.policies.admit(to) {
            return self.block(&to.to_string(), "allow", "it is not among the origins that are allowed");
        }
        if to.way != Way::Socket {
            return Ruling::Pass;
        }
        // No message on a socket can be told from a write, and only its host and port show.
        let port = |usual| if to.port == usual { String::new() } else { format!(":{}", to.port) };
        let addresses =
            [("ws", 80), ("wss", 443)].map(|(scheme, usual)| format!("{scheme}://{}{}/", to.host, port(usual)));
        let writes = self.policies.on_write(&addresses.each_ref().map(String::as_str));
        let fields = || vec!["Approving it lets all of its messages through, unseen.".to_owned()];
        self.rule(writes, SOCKET, &to.to_string(), page, fields)
    }

    fn admits(&self, url: &str) -> bool {
        destination_of(url).is_none_or(|to| self.policies.admit(&to) && !self.links.lead_to(&to.host, to.port))
    }

    fn on_write(&self, write: PausedWrite, page: Option<&Page>) -> Ruling {
        match destination_of(&write.url) {
            // The gate says why, and nobody is asked about what could not go out.
            Some(to) if !self.policies.admit(&to) => self.on_connection(&to, page),
            _ => {
                let fields = || fields_of(&write, &self.requests.passwords(), &self.caller.lock());
                self.rule(self.policies.on_write(&[&write.url]), &write.method, &write.url, page, fields)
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

    fn log(&self, event: Event<'_>) {
        let slot = self.caller.lock().slot.name.clone();
        self.oversight.log(&slot, event);
    }

    fn block(&self, request: &str, by: &str, why: &str) -> Ruling {
        let request = self.caller.lock().redact(request.to_owned());
        self.notes.add(format!("The policy blocked {request}: {why}."));
        self.log(Event::Blocked { request: &request, by });
        Ruling::Block
    }

    fn rule(
        &self,
        writes: Writes,
        method: &str,
        address: &str,
        page: Option<&Page>,
        fields: impl FnOnce() -> Vec<String>,
    ) -> Ruling {
        let like = format!("{method:.20} {}", address.split('?').next().unwrap_or_default());
        let caller = self.caller.lock().clone();
        let label = format!("{:.MAX_LABEL_CHARS$}", caller.redact(like.clone()));
        let page = match (writes, page) {
            (Writes::Allow, _) => return Ruling::Pass,
            (Writes::Deny, _) if method == SOCKET => {
                return self.block(&label, "writes", "writes are denied, and a socket could carry any");
            }
            (Writes::Deny, _) => return self.block(&label, "writes", "writes are denied"),
            (Writes::Ask, _) if self.oversight.is_approved(&like) => {
                self.log(Event::Approval { request: &label, answer: "approved earlier" });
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
            fields: fields(),
        };
        let Ok(request) = Request::new(Subject::Approval(approval), &self.session_id, page, &caller, &self.links)
        else {
            return self.block(&label, "writes", "it needs approval, which cannot be asked for in this tab");
        };
        let listed = request.listed();
        self.notes.add(format!(
            "{label} waits for a person's approval, and has not been sent. Do not repeat it. {}",
            listed.directions()
        ));
        self.log(Event::Approval { request: &label, answer: "asked" });
        notify_desktop(&listed, &caller.settings.environment);
        self.oversight.add_waiting(request.clone());
        Ruling::Ask(Waiting { guard: self.clone(), request, label }.answer(like).boxed())
    }
}

impl Waiting {
    async fn answer(self, like: String) -> bool {
        let Ending::Answered(Verdict { choice, .. }) = self.request.until_ended().await else { return false };
        if choice == Choice::Always {
            self.guard.oversight.approve(like);
        }
        matches!(choice, Choice::Done | Choice::Always)
    }
}

impl Drop for Waiting {
    fn drop(&mut self) {
        // It is refused if the person has answered.
        let _ = self.request.end(Ending::Abandoned);
        let verdict = if let Some(Ending::Answered(verdict)) = self.request.ending() { Some(verdict) } else { None };
        let (answer, outcome) = match verdict.as_ref().map(|it| it.choice) {
            Some(Choice::Done) => ("approved", "was approved, and has been sent"),
            Some(Choice::Always) => ("approved always", "was approved with its like from now on, and has been sent"),
            Some(Choice::NotNow | Choice::Feedback) => ("declined", "was declined by the person, and was not sent"),
            None => ("abandoned", "was given up before a person approved it, and was not sent"),
        };
        let words =
            verdict.and_then(|it| it.words).map(|words| format!(" They add: {}", serde_json::Value::from(words)));
        self.guard.notes.add(format!("{} {outcome}.{}", self.label, words.unwrap_or_default()));
        self.guard.log(Event::Approval { request: &self.label, answer });
    }
}

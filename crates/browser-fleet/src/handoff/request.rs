//! One hand-off, from the agent's request to the answer that it collects. It outlasts the calls that wait for it.

use std::{sync::Arc, time::Duration};

use browser_driver::Page;
use forge_primitives::{PageId, random_id};
use jiff::Timestamp;
use subtle::ConstantTimeEq;
use tokio::sync::watch;

use super::{Approval, Choice, HandOff, Links, Verdict, not_waiting};
use crate::{
    Error,
    answer::{Answer, Title},
    caller::Caller,
    error::Result,
};

/// Clients give a call up when it has been silent for a minute or less.
const REMINDER: Duration = Duration::from_secs(5);

/// What a call asks of a person.
#[derive(Clone)]
pub(crate) enum Subject {
    Work {
        reason: String,
        tab: PageId,
    },
    /// The person is asked to mark up the current tab.
    Annotation,
    /// The person is asked to approve a write. No call waits for the answer.
    Approval(Approval),
}

/// Why a hand-off waits no more.
#[derive(Clone)]
pub(crate) enum Ending {
    Answered(Verdict),
    /// The request's tab was a popup, and closed itself, as a finished login popup does.
    PopupClosed,
    /// The call was cancelled while nobody had the hand-off open.
    Withdrawn,
    /// The request's tab, session or browser ended.
    Abandoned,
}

/// A cheap handle to a hand-off.
#[derive(Clone)]
pub(crate) struct Request(Arc<Shared>);

struct Shared {
    secret: String,
    state: watch::Sender<State>,
}

struct State {
    listed: HandOff,
    ending: Option<Ending>,
    /// What the agent gets. It is there a moment after the ending, once what the person did has been saved.
    answer: Option<Answer>,
    delivery: Delivery,
    calls: usize,
    viewers: usize,
}

/// How far the answer has reached the agent.
#[derive(Clone, Copy, Eq, PartialEq)]
enum Delivery {
    Untold,
    /// The agent was told in the notes of another call.
    Noted,
    Collected,
}

/// Counts a waiting call, or a person who has the hand-off open, until it is dropped.
pub(crate) struct Presence {
    request: Request,
    count: fn(&mut State) -> &mut usize,
}

impl Drop for Presence {
    fn drop(&mut self) {
        self.request.0.state.send_modify(|state| *(self.count)(state) -= 1);
    }
}

impl Request {
    pub fn new(subject: Subject, session_id: &str, page: &Page, caller: &Caller, links: &Links) -> Result<Self> {
        let secret = random_id();
        let tab =
            page.id().parse().map_err(|error| Error::Refused(format!("This tab cannot be handed off: {error}")))?;
        let listed = HandOff {
            id: random_id()[..6].to_owned(),
            annotate: matches!(subject, Subject::Annotation),
            approval: if let Subject::Approval(approval) = &subject { Some(approval.clone()) } else { None },
            reason: match subject {
                Subject::Approval(Approval { method, address, .. }) => format!("Approve {method} {address:.200}"),
                Subject::Work { reason, .. } => reason,
                Subject::Annotation => "Mark up this page".to_owned(),
            },
            tab,
            url: page.url(),
            slot: caller.slot.name.clone(),
            project: caller.slot.project.clone(),
            since: Timestamp::now(),
            session_id: session_id.to_owned(),
            link: links.with_secret(&secret),
        };
        let state = State { listed, ending: None, answer: None, delivery: Delivery::Untold, calls: 0, viewers: 0 };
        Ok(Self(Arc::new(Shared { secret, state: watch::Sender::new(state) })))
    }

    pub fn listed(&self) -> HandOff {
        self.0.state.borrow().listed.clone()
    }

    /// Sets the fields of the write that the person is asked to approve.
    pub fn show_fields(&self, fields: Vec<String>) {
        self.0.state.send_modify(|state| {
            if let Some(approval) = &mut state.listed.approval {
                approval.fields = fields;
            }
        });
    }

    pub fn ending(&self) -> Option<Ending> {
        self.0.state.borrow().ending.clone()
    }

    pub fn is_open(&self) -> bool {
        self.0.state.borrow().ending.is_none()
    }

    pub fn has_secret(&self, secret: &str) -> bool {
        self.0.secret.as_bytes().ct_eq(secret.as_bytes()).into()
    }

    /// The first ending counts, and a second is refused.
    pub fn end(&self, ending: Ending) -> Result<()> {
        if !self.is_open() {
            return Err(not_waiting(&self.listed().id));
        }
        if matches!(ending, Ending::Answered(Verdict { choice: Choice::Always, .. }))
            && self.listed().approval.is_none()
        {
            return Err(Error::refused("Only a write that waits for approval can be answered with always."));
        }
        self.0.state.send_modify(|state| state.ending = Some(ending));
        Ok(())
    }

    pub async fn until_ended(&self) -> Ending {
        self.until(|state| state.ending.clone()).await
    }

    pub(super) fn conclude(&self, answer: Answer) {
        self.0.state.send_modify(|state| state.answer = Some(answer));
    }

    /// Says that a person has it open.
    pub fn attend(&self) -> Presence {
        self.presence(|state| &mut state.viewers)
    }

    /// Tells whether a call for `subject` means this hand-off. The person is shown the reason that was given last.
    pub(super) fn rejoin(&self, subject: &Subject) -> bool {
        self.0.state.send_if_modified(|State { listed, ending, delivery, .. }| {
            if *delivery == Delivery::Collected || matches!(ending, Some(Ending::Withdrawn)) {
                return false;
            }
            let Subject::Work { reason, tab } = subject else { return listed.annotate };
            // An agent that has heard the answer, and asks in other words, asks for something new.
            let is_same = !listed.annotate && listed.tab == *tab;
            if is_same && ending.is_none() {
                listed.reason.clone_from(reason);
            }
            is_same && (*delivery == Delivery::Untold || listed.reason == *reason)
        })
    }

    /// The answer, unless `limit` is over first. With no limit there is no deadline.
    pub async fn wait(&self, caller: &Caller, limit: Option<Duration>) -> Result<Option<Answer>> {
        let waiting = self.presence(|state| &mut state.calls);
        let over = async {
            match limit {
                Some(Duration::ZERO) => {}
                Some(limit) => drop(tokio::time::timeout(limit, self.keep_reminding(caller)).await),
                None => self.keep_reminding(caller).await,
            }
            if !self.is_open() {
                // The answer is on its way.
                std::future::pending().await
            }
        };
        tokio::select! {
            biased;
            () = caller.cancelled.cancelled() => {
                drop(waiting);
                self.withdraw_if_unattended();
                Err(Error::Cancelled)
            }
            answer = self.until(|state| state.answer.clone()) => Ok(Some(self.collect(answer))),
            () = over => Ok(None),
        }
    }

    /// The note that tells of an answer for which no call is waiting. It is given once.
    pub(super) fn take_note(&self) -> Option<String> {
        let mut note = None;
        self.0.state.send_if_modified(|state| {
            let is_news = state.delivery == Delivery::Untold && !matches!(state.ending, Some(Ending::Withdrawn));
            if let Some(answer) = state.answer.as_ref().filter(|_| is_news && state.calls == 0) {
                let text = answer.text(Title::Error).or(answer.text(Title::Result)).unwrap_or_default();
                note = Some(format!("The hand-off {:?} has ended. {text}", state.listed.reason));
                state.delivery = Delivery::Noted;
            }
            false
        });
        note
    }

    fn collect(&self, mut answer: Answer) -> Answer {
        self.0.state.send_modify(|state| {
            if std::mem::replace(&mut state.delivery, Delivery::Collected) == Delivery::Noted {
                answer.add_notes(vec!["This answers your earlier call. Call again to ask the person anew.".into()]);
            }
        });
        answer
    }

    fn withdraw_if_unattended(&self) {
        self.0.state.send_modify(|state| {
            if state.calls == 0 && state.viewers == 0 {
                state.ending.get_or_insert(Ending::Withdrawn);
            }
        });
    }

    async fn keep_reminding(&self, caller: &Caller) {
        loop {
            let listed = self.listed();
            // A person who is there already need not be asked to come.
            let is_attended = self.0.state.borrow().viewers > 0;
            if self.is_open() {
                caller.progress.report_link(listed.reminder(), listed.link.filter(|_| !is_attended));
            }
            tokio::time::sleep(REMINDER).await;
        }
    }

    fn presence(&self, count: fn(&mut State) -> &mut usize) -> Presence {
        self.0.state.send_modify(|state| *count(state) += 1);
        Presence { request: self.clone(), count }
    }

    async fn until<T>(&self, found: impl Fn(&State) -> Option<T>) -> T {
        let mut changes = self.0.state.subscribe();
        loop {
            if let Some(found) = found(&changes.borrow_and_update()) {
                return found;
            }
            // We hold the sender, so the channel cannot close.
            let _ = changes.changed().await;
        }
    }
}

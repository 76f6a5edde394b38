//! Whether a person has a session, in which case its calls wait.

use std::time::Duration;

use jiff::Timestamp;
use serde::Serialize;
use tokio::sync::watch;

use super::{Request, Subject, checked_words};
use crate::{Error, answer::Answer, error::Result};

/// Shorter than any client's time limit, so that no call runs after its client has given it up.
const WAIT_BEHIND: Duration = Duration::from_secs(45);

/// A session's dealings with a person.
#[derive(Default)]
pub(crate) struct Attendance(watch::Sender<State>);

#[derive(Default)]
struct State {
    /// The latest hand-off, which stays for its answer to be collected.
    request: Option<Request>,
    is_handed_off: bool,
    pause: Option<Pause>,
    /// How often a person has taken the tabs unasked, and how many of those times the agent has heard of.
    takeovers: u64,
    told_takeovers: u64,
    notes: Vec<String>,
}

/// A person has stopped the agent.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Pause {
    since: Timestamp,
    /// True if the person works in the session's tabs meanwhile.
    pub has_tabs: bool,
}

impl State {
    fn is_held(&self) -> bool {
        self.is_handed_off || self.pause.is_some()
    }
}

impl Attendance {
    /// Whether calls have to wait for a person.
    pub fn is_held(&self) -> bool {
        self.0.borrow().is_held()
    }

    /// The latest hand-off, whether or not it has ended.
    pub fn request(&self) -> Option<Request> {
        self.0.borrow().request.clone()
    }

    /// Holds the session's calls until [`conclude`](Self::conclude). The caller has the session's turn.
    pub fn hand_off(&self, request: Request) {
        self.0.send_modify(|state| {
            state.notes.extend(state.request.replace(request).and_then(|earlier| earlier.take_note()));
            state.is_handed_off = true;
        });
    }

    /// Gives the agent's answer to the hand-off, and lets other calls go on.
    pub fn conclude(&self, answer: Answer) {
        self.0.send_modify(|state| {
            state.request.iter().for_each(|request| request.conclude(answer.clone()));
            state.is_handed_off = false;
        });
    }

    /// Waits until there is a hand-off that a call for `subject` rejoins.
    pub async fn until_asked_for(&self, subject: &Subject) -> Request {
        let mut changes = self.0.subscribe();
        loop {
            if let Some(request) = self.asked_for(subject) {
                return request;
            }
            // We hold the sender, so the channel cannot close.
            let _ = changes.changed().await;
        }
    }

    pub fn asked_for(&self, subject: &Subject) -> Option<Request> {
        self.request().filter(|request| request.rejoin(subject))
    }

    pub fn pause(&self) -> Option<Pause> {
        self.0.borrow().pause
    }

    /// Holds the session's calls until [`resume`](Self::resume). The one that is running ends as usual.
    pub fn begin_pause(&self, takes_tabs: bool) {
        self.0.send_modify(|state| {
            state.pause.get_or_insert(Pause { since: Timestamp::now(), has_tabs: false }).has_tabs |= takes_tabs;
        });
    }

    pub fn resume(&self, words: &str) -> Result<()> {
        let said = checked_words(words)?.map(|words| format!(" They say: {}", serde_json::Value::from(words)));
        let pause = self.pause().ok_or_else(|| Error::refused("That agent is not paused."))?;
        let seconds = Timestamp::now().duration_since(pause.since).as_secs();
        let what = match pause.has_tabs {
            true => "took over your tabs, and has given them back. Take a snapshot to see what they changed",
            false => "paused you, and lets you go on",
        };
        self.0.send_modify(|state| {
            state.pause = None;
            state.takeovers += u64::from(pause.has_tabs);
            state.notes.push(format!("For {seconds} s a person {what}.{}", said.unwrap_or_default()));
        });
        Ok(())
    }

    /// What a call that arrives now knows of takeovers, for [`check_informed`](Self::check_informed).
    pub fn known_takeovers(&self) -> u64 {
        self.0.borrow().told_takeovers
    }

    /// Refuses a call that was meant for the page as it was before a person took it over.
    pub fn check_informed(&self, known_takeovers: u64) -> Result<()> {
        if self.0.borrow().takeovers == known_takeovers {
            return Ok(());
        }
        self.0.send_modify(|state| state.told_takeovers = state.takeovers);
        Err(Error::refused(
            "This call was not carried out: a person has used your tabs since you last looked. \
            Take a snapshot, and repeat the call if it still fits.",
        ))
    }

    /// What the agent has yet to hear.
    pub fn take_notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        self.0.send_if_modified(|state| {
            state.told_takeovers = state.takeovers;
            notes.append(&mut state.notes);
            notes.extend(state.request.as_ref().and_then(Request::take_note));
            false
        });
        notes
    }

    /// Waits for `turn`, and then until no person has the session. A call that has waited long for one is refused.
    pub async fn admit<T>(&self, turn: impl Future<Output = T>) -> Result<T> {
        let admitted = async {
            let turn = turn.await;
            self.until_held(false).await;
            turn
        };
        let overdue = async {
            self.until_held(true).await;
            while tokio::time::timeout(WAIT_BEHIND, self.until_held(false)).await.is_ok() {
                self.until_held(true).await;
            }
        };
        tokio::select! {
            biased;
            turn = admitted => Ok(turn),
            () = overdue => Err(self.refusal()),
        }
    }

    pub async fn until_held(&self, is_held: bool) {
        // We hold the sender, so the channel cannot close.
        let _ = self.0.subscribe().wait_for(|state| state.is_held() == is_held).await;
    }

    pub async fn until_unpaused(&self) {
        let _ = self.0.subscribe().wait_for(|state| state.pause.is_none()).await;
    }

    fn refusal(&self) -> Error {
        let why = match self.request().filter(Request::is_open).map(|request| request.listed()) {
            Some(listed) => format!(
                "the session is waiting for a person ({:?}). {}\nRepeat the call that asked them, to wait for their answer.",
                listed.reason,
                listed.directions()
            ),
            None => "a person has paused this session in the dashboard. Call again to go on waiting.".to_owned(),
        };
        Error::Refused(format!("This call was not carried out, and will not be: {why}"))
    }
}

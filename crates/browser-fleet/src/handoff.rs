//! Hand-offs: an agent waits while a person does something in one of its tabs, or marks it up.

use std::time::Duration;

use browser_driver::{Mark, Page};
use forge_primitives::{HandOffEnding, PageId, random_id};
use jiff::Timestamp;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use subtle::ConstantTimeEq;
use tokio::sync::oneshot;

use crate::{Error, Fleet, answer::Answer, caller::Caller, error::Result, session::Session};

/// Clients give a call up when it has been silent for a minute or less.
const REMINDER: Duration = Duration::from_secs(5);

/// A request that waits for a person.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct HandOff {
    /// What the answer names.
    pub id: String,
    /// What the agent asks for, in its words.
    pub reason: String,
    /// Where.
    pub tab: PageId,
    /// What the tab showed then.
    pub url: String,
    /// Who asks.
    pub slot: String,
    /// For which project.
    pub project: String,
    /// Since when.
    pub since: Timestamp,
    /// The session that waits.
    #[serde(default)]
    pub session_id: String,
    /// Whether the person is to mark the page up, and not to work in it.
    #[serde(default)]
    pub annotate: bool,
    /// Opens this hand-off, and nothing else, in the dashboard. There is none if the dashboard could not start.
    pub link: Option<String>,
}

/// What the person said.
pub(crate) struct Verdict {
    pub ending: HandOffEnding,
    pub marks: Vec<Mark>,
}

struct Waiting {
    hand_off: HandOff,
    /// The secret in its link.
    secret: String,
    answer: oneshot::Sender<Verdict>,
}

#[derive(Default)]
pub(crate) struct HandOffs(Mutex<Vec<Waiting>>);

impl HandOffs {
    /// The id of the waiting hand-off whose link has this secret.
    pub fn opened_by(&self, secret: &str) -> Option<String> {
        let opens = |it: &&Waiting| !it.answer.is_closed() && it.secret.as_bytes().ct_eq(secret.as_bytes()).into();
        self.0.lock().iter().find(opens).map(|it| it.hand_off.id.clone())
    }

    pub fn answer(&self, id: &str, verdict: Verdict) -> Result<()> {
        let found = self.0.lock().extract_if(.., |it| it.hand_off.id == id).next();
        found.and_then(|it| it.answer.send(verdict).ok()).ok_or_else(|| not_waiting(id))
    }
}

pub(crate) fn not_waiting(id: &str) -> Error {
    Error::Refused(format!("No hand-off \"{id}\" is waiting. It may have been answered or abandoned."))
}

impl Fleet {
    /// The hand-offs that are waiting, oldest first.
    pub fn hand_offs(&self) -> Vec<HandOff> {
        let mut waiting = self.waiting().0.lock();
        waiting.retain(|it| !it.answer.is_closed());
        waiting.iter().map(|it| it.hand_off.clone()).collect()
    }

    /// Gives the person's answer to the agent.
    pub fn answer_hand_off(&self, id: &str, ending: HandOffEnding) -> Result<()> {
        self.waiting().answer(id, Verdict { ending, marks: Vec::new() })
    }

    /// `browser_hand_off`.
    pub(crate) async fn hand_off(
        &self,
        session: &Session,
        caller: &Caller,
        reason: String,
        tab: PageId,
    ) -> Result<Answer> {
        let page = own_page(session, &tab)?;
        Ok(match self.ask_person(session, caller, &page, reason, false).await?.ending {
            HandOffEnding::Done => {
                Answer::result("The person is done. Take a snapshot to see the page as they left it.")
            }
            HandOffEnding::NotNow => {
                Answer::error("The person answered \"not now\". Go on without it, or ask again later.")
            }
            HandOffEnding::Feedback(words) => {
                Answer::error(format!("The person answered in words: {}", serde_json::Value::from(words)))
            }
            _ => Answer::error("The hand-off was abandoned: its tab closed before the person answered."),
        })
    }

    /// Waits, without a deadline, for the person's answer. The caller holds the session's turn.
    pub(crate) async fn ask_person(
        &self,
        session: &Session,
        caller: &Caller,
        page: &Page,
        reason: String,
        annotate: bool,
    ) -> Result<Verdict> {
        let (id, secret) = (random_id()[..6].to_owned(), random_id());
        let link = self.link_with(&secret).inspect_err(|error| tracing::warn!(%error, "a hand-off has no link")).ok();
        let how = link.as_ref().map_or("To answer:".to_owned(), |link| format!("They can open {link} or run:"));
        let reminder = format!("Waiting for a person: {reason}. {how} forge-mcp handoff answer {id} done");
        let hand_off = HandOff {
            id,
            reason,
            tab: page
                .id()
                .parse::<PageId>()
                .map_err(|error| Error::Refused(format!("This tab cannot be handed off: {error}")))?,
            url: page.url(),
            slot: caller.slot.name.clone(),
            project: caller.slot.project.clone(),
            since: Timestamp::now(),
            session_id: session.id.clone(),
            annotate,
            link: link.clone(),
        };
        let (answer, mut answered) = oneshot::channel();
        {
            let mut waiting = self.waiting().0.lock();
            waiting.retain(|it| !it.answer.is_closed());
            waiting.push(Waiting { hand_off, secret, answer });
        }
        if page.group().options().has_windows && !annotate {
            let _ = page.bring_to_front().await;
        }
        let mut reminders = tokio::time::interval(REMINDER);
        let verdict = loop {
            tokio::select! {
                biased;
                verdict = &mut answered => break verdict.ok(),
                _ = page.ended() => break None,
                _ = reminders.tick() => caller.progress.report_link(&reminder, link.clone()),
            }
        };
        Ok(verdict.unwrap_or(Verdict { ending: HandOffEnding::Abandoned, marks: Vec::new() }))
    }
}

pub(crate) fn own_page(session: &Session, tab: &PageId) -> Result<Page> {
    let pages = session.live().map(|live| live.pages()).unwrap_or_default();
    pages.into_iter().find(|page| page.id() == tab.as_str()).ok_or_else(|| {
        Error::Refused(format!("You have no tab with the page id {tab}. browser_tabs lists yours under \"Page ids\"."))
    })
}

//! Hand-offs: an agent waits while a person does something in one of its tabs, or marks it up.

use std::{sync::OnceLock, time::Duration};

use browser_driver::{Mark, Page};
use forge_primitives::{HandOffEnding, PageId, random_id};
use jiff::Timestamp;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use subtle::ConstantTimeEq;
use tokio::sync::oneshot;

use crate::{Error, caller::Caller, error::Result};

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

/// What a person is asked for.
pub(crate) struct Request<'a> {
    pub session_id: &'a str,
    pub page: &'a Page,
    pub reason: String,
    pub annotate: bool,
}

/// Gives the link that has this secret.
type LinkMaker = Box<dyn Fn(&str) -> Result<String> + Send + Sync>;

#[derive(Default)]
pub(crate) struct HandOffs {
    waiting: Mutex<Vec<Waiting>>,
    link_maker: OnceLock<LinkMaker>,
}

impl HandOffs {
    /// Says where links come from. Until then hand-offs have none.
    pub fn make_links_with(&self, maker: LinkMaker) {
        self.link_maker.get_or_init(|| maker);
    }

    /// The id of the waiting hand-off whose link has this secret.
    pub fn opened_by(&self, secret: &str) -> Option<String> {
        let opens = |it: &&Waiting| !it.answer.is_closed() && it.secret.as_bytes().ct_eq(secret.as_bytes()).into();
        self.waiting.lock().iter().find(opens).map(|it| it.hand_off.id.clone())
    }

    pub fn answer(&self, id: &str, verdict: Verdict) -> Result<()> {
        let found = self.waiting.lock().extract_if(.., |it| it.hand_off.id == id).next();
        found.and_then(|it| it.answer.send(verdict).ok()).ok_or_else(|| not_waiting(id))
    }

    /// The hand-offs that are waiting, oldest first.
    pub fn list(&self) -> Vec<HandOff> {
        let mut waiting = self.waiting.lock();
        waiting.retain(|it| !it.answer.is_closed());
        waiting.iter().map(|it| it.hand_off.clone()).collect()
    }

    /// Waits, without a deadline, for the person's answer. The caller holds the session's turn.
    pub async fn ask(
        &self,
        Request { session_id, page, reason, annotate }: Request<'_>,
        caller: &Caller,
    ) -> Result<Verdict> {
        let (id, secret) = (random_id()[..6].to_owned(), random_id());
        let link = self
            .link_maker
            .get()
            .and_then(|make| make(&secret).inspect_err(|error| tracing::warn!(%error, "a hand-off has no link")).ok());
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
            session_id: session_id.to_owned(),
            annotate,
            link: link.clone(),
        };
        let (answer, mut answered) = oneshot::channel();
        {
            let mut waiting = self.waiting.lock();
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

pub(crate) fn not_waiting(id: &str) -> Error {
    Error::Refused(format!("No hand-off \"{id}\" is waiting. It may have been answered or abandoned."))
}

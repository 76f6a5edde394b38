//! Hand-offs: an agent waits while a person does something in one of its tabs.

use std::time::Duration;

use browser_driver::Page;
use forge_primitives::{BrowserAnswer, HandOffEnding, PageId, random_id};
use jiff::Timestamp;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::sync::oneshot;

use crate::{Error, Fleet, caller::Caller, error::Result, session::Session};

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
}

#[derive(Default)]
pub(crate) struct HandOffs(Mutex<Vec<(HandOff, oneshot::Sender<HandOffEnding>)>>);

impl Fleet {
    /// The hand-offs that are waiting, oldest first.
    pub fn hand_offs(&self) -> Vec<HandOff> {
        let mut waiting = self.waiting().0.lock();
        waiting.retain(|(_, answer)| !answer.is_closed());
        waiting.iter().map(|(hand_off, _)| hand_off.clone()).collect()
    }

    /// Gives the person's answer to the agent.
    pub fn answer_hand_off(&self, id: &str, ending: HandOffEnding) -> Result<()> {
        let found = self.waiting().0.lock().extract_if(.., |(hand_off, _)| hand_off.id == id).next();
        let delivered = found.is_some_and(|(_, answer)| answer.send(ending).is_ok());
        delivered.then_some(()).ok_or_else(|| {
            Error::Refused(format!("No hand-off \"{id}\" is waiting. It may have been answered or abandoned."))
        })
    }

    /// Waits, without a deadline, for the person's answer.
    pub(crate) async fn hand_off(
        &self,
        session: &Session,
        caller: &Caller,
        reason: String,
        tab: PageId,
    ) -> Result<BrowserAnswer> {
        let page = own_page(session, &tab)?;
        let (answer, mut answered) = oneshot::channel();
        let id = random_id()[..6].to_owned();
        let reminder = format!("Waiting for a person: {reason}. To answer: forge-mcp handoff answer {id} done");
        let (slot, project) = (caller.slot.name.clone(), caller.slot.project.clone());
        self.hand_offs();
        self.waiting()
            .0
            .lock()
            .push((HandOff { id, reason, tab, url: page.url(), slot, project, since: Timestamp::now() }, answer));
        if page.group().options().has_windows {
            let _ = page.bring_to_front().await;
        }
        let mut reminders = tokio::time::interval(REMINDER);
        let ending = loop {
            tokio::select! {
                ending = &mut answered => break ending.unwrap_or(HandOffEnding::Abandoned),
                _ = page.ended() => break HandOffEnding::Abandoned,
                _ = reminders.tick() => caller.progress.report(&reminder),
            }
        };
        Ok(match ending {
            HandOffEnding::Done => {
                BrowserAnswer::text("### Result\nThe person is done. Take a snapshot to see the page as they left it.")
            }
            HandOffEnding::NotNow => {
                BrowserAnswer::error("The person answered \"not now\". Go on without it, or ask again later.")
            }
            HandOffEnding::Feedback(words) => {
                BrowserAnswer::error(format!("The person answered in words: {}", serde_json::Value::from(words)))
            }
            _ => BrowserAnswer::error("The hand-off was abandoned: its tab closed before the person answered."),
        })
    }
}

pub(crate) fn own_page(session: &Session, tab: &PageId) -> Result<Page> {
    let pages = session.live().map(|live| live.group.pages()).unwrap_or_default();
    pages.into_iter().find(|page| page.id() == tab.as_str()).ok_or_else(|| {
        Error::Refused(format!("You have no tab with the page id {tab}. browser_tabs lists yours under \"Page ids\"."))
    })
}

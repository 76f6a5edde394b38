//! A person's part in a session: hand-offs, in which an agent asks for them, and pauses, in which they step in.

mod attendance;
mod notification;
mod request;

use std::sync::OnceLock;

use browser_driver::Mark;
use forge_primitives::{HandOffEnding, PageId};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub(crate) use self::{
    attendance::{Attendance, Pause},
    notification::notify_desktop,
    request::{Ending, Presence, Request, Subject},
};
use crate::{Error, error::Result};

const MAX_WORDS_CHARS: usize = 20_000;
const MAX_MARKS: usize = 100;

/// A request that waits for a person, as lists show it.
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
    /// The slot of the agent that asks.
    pub slot: String,
    /// The agent's project.
    pub project: String,
    /// When the agent asked.
    pub since: Timestamp,
    /// The session that waits.
    pub session_id: String,
    /// Whether the person is to mark the page up, and not to work in it.
    pub annotate: bool,
    /// Opens this hand-off, and nothing else, in the dashboard. There is none if the dashboard could not start.
    pub link: Option<String>,
    /// The write that waits, if the person is to approve one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub approval: Option<Approval>,
}

/// A write as a person is shown it, with secrets masked.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Approval {
    /// The HTTP method, or `SOCKET` for the opening of a WebSocket.
    pub method: String,
    /// The URL, with its query.
    pub address: String,
    /// Each as `name=value`.
    pub fields: Vec<String>,
}

impl HandOff {
    /// The sentence that tells the person how to open the hand-off.
    pub(crate) fn directions(&self) -> String {
        let how = self.link.as_ref().map_or("To answer:".to_owned(), |link| format!("They can open {link} or run:"));
        format!("{how} forge-mcp handoff answer {} done", self.id)
    }

    pub(crate) fn reminder(&self) -> String {
        format!("Waiting for a person: {}. {}", self.reason.trim_end_matches('.'), self.directions())
    }
}

/// What the person said.
#[derive(Clone)]
pub(crate) struct Verdict {
    pub choice: Choice,
    pub words: Option<String>,
    pub marks: Vec<Mark>,
}

#[derive(Clone, Copy, Eq, PartialEq)]
pub(crate) enum Choice {
    Done,
    /// The person approved this write and later writes like it.
    Always,
    NotNow,
    /// The person answered only in words.
    Feedback,
}

impl Verdict {
    /// `words` go with an ending that has none of its own.
    pub fn new(ending: HandOffEnding, words: String, marks: Vec<Mark>) -> Result<Self> {
        let (choice, words) = match ending {
            HandOffEnding::Done => (Choice::Done, words),
            HandOffEnding::Always => (Choice::Always, words),
            HandOffEnding::NotNow => (Choice::NotNow, words),
            HandOffEnding::Feedback(words) => (Choice::Feedback, words),
            _ => return Err(Error::refused("An answer is done, not-now or feedback.")),
        };
        if marks.len() > MAX_MARKS {
            return Err(Error::Refused(format!("An answer has at most {MAX_MARKS} boxes.")));
        }
        marks.iter().try_for_each(|mark| checked_words(&mark.text).map(drop))?;
        Ok(Self { choice, words: checked_words(&words)?, marks })
    }
}

/// A person's words, unless they are blank.
fn checked_words(words: &str) -> Result<Option<String>> {
    if words.chars().count() > MAX_WORDS_CHARS {
        return Err(Error::Refused(format!("Words for the agent are at most {MAX_WORDS_CHARS} characters.")));
    }
    Ok(Some(words.trim().to_owned()).filter(|words| !words.is_empty()))
}

/// Gives the link that has this secret.
type LinkMaker = Box<dyn Fn(&str) -> Result<String> + Send + Sync>;

/// Where the links of hand-offs come from.
#[derive(Default)]
pub(crate) struct Links {
    maker: OnceLock<LinkMaker>,
    port: OnceLock<u16>,
}

impl Links {
    /// Until this is called, hand-offs have no link.
    pub fn make_with(&self, maker: LinkMaker) {
        self.maker.get_or_init(|| maker);
    }

    /// Takes note of where the dashboard listens.
    pub fn serve_on(&self, port: u16) {
        self.port.get_or_init(|| port);
    }

    /// Whether the dashboard would answer there. It answers to no other names.
    pub fn lead_to(&self, host: &str, port: u16) -> bool {
        self.port.get() == Some(&port) && ["127.0.0.1", "localhost"].contains(&host)
    }

    fn with_secret(&self, secret: &str) -> Option<String> {
        self.maker.get()?(secret).inspect_err(|error| tracing::warn!(%error, "a hand-off has no link")).ok()
    }
}

pub(crate) fn not_waiting(id: &str) -> Error {
    Error::Refused(format!("No hand-off \"{id:.40}\" is waiting. It may have been answered or abandoned."))
}

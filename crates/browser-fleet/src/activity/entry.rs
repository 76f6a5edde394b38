//! One line of the record.

use std::ops::Not;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// A call, or something else that happened in a session. `docs/activity.md` explains the fields.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
#[expect(missing_docs, reason = "the manual has them")]
pub struct Entry {
    pub id: String,
    pub at: Timestamp,
    pub project: String,
    pub slot: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session_id: Option<String>,
    pub tool: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub part_of: Option<String>,
    pub outcome: Outcome,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub page: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub writes: Vec<Write>,
    #[serde(skip_serializing_if = "is_zero")]
    pub writes_left_out: u64,
    #[serde(skip_serializing_if = "Not::not")]
    pub writes_unseen: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Not::not")]
    pub picture: bool,
    /// Of the lines with one id, that with the highest revision holds.
    #[serde(skip_serializing_if = "is_zero")]
    pub revision: u64,
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

/// How a call has ended.
#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    /// The call is under way, or its daemon ended under it.
    #[default]
    Unfinished,
    /// The call succeeded, or the person agreed.
    Ok,
    /// The call failed, perhaps after doing a part of its work.
    Error,
    /// The call was not carried out.
    Refused,
    /// The caller gave the call up, or nobody answered a request.
    Cancelled,
    /// The person said no.
    Declined,
    /// The person answered only in words.
    Answered,
}

/// A request that may change a site.
#[derive(Clone, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[expect(missing_docs, reason = "the names say it")]
pub struct Write {
    pub method: String,
    pub url: String,
    pub outcome: WriteOutcome,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub status: Option<u16>,
    /// Why the request was not sent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

/// What has become of a write.
#[derive(Clone, Copy, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum WriteOutcome {
    /// The request certainly did not reach the site.
    #[serde(rename = "not sent")]
    NotSent,
    /// The request awaits a person's approval.
    Held,
    /// The request has left the browser, and no answer has come.
    Sent,
    /// The site has answered.
    Answered,
}

impl Entry {
    /// The `tool` of writes that no call caused.
    pub(crate) const PAGE: &str = "page";
    /// The `tool` of a connection or a write that a policy blocked.
    pub(crate) const BLOCKED: &str = "blocked";
    /// The `tool` of a write that a person was asked to approve.
    pub(crate) const APPROVAL: &str = "approval";
    /// The `tool` of a secret that was typed, or refused.
    pub(crate) const SECRET: &str = "secret";
    /// The `tool` of the time for which a person paused a session.
    pub(crate) const PAUSE: &str = "pause";
    /// The `tool` of the time for which a person worked in a session's tabs unasked.
    pub(crate) const TAKEOVER: &str = "takeover";
    /// The `tool` of a login that a person has lent.
    pub(crate) const LEND: &str = "lend";
    /// The `tool` of a login that a person has taken back.
    pub(crate) const REVOKE: &str = "revoke";
    /// The `tool` of a whole run of a flow.
    pub(crate) const FLOW_RUN: &str = "flow_run";
    /// The `tool` that stands for entries that could not be written.
    pub(crate) const GAP: &str = "gap";

    /// An entry of this moment. The trail says whose it is.
    pub(crate) fn new(tool: &str, outcome: Outcome) -> Self {
        // A page chooses the names of its own tools, and a client can send any.
        Self { at: Timestamp::now(), tool: format!("{tool:.80}"), outcome, ..Self::default() }
    }

    pub(crate) fn on(self, target: impl Into<String>) -> Self {
        Self { target: Some(target.into()), ..self }
    }

    pub(crate) fn because(self, reason: impl Into<Option<String>>) -> Self {
        Self { reason: reason.into(), ..self }
    }

    /// True if it has writes, or may have had some.
    pub fn has_writes(&self) -> bool {
        !self.writes.is_empty() || self.writes_left_out > 0 || self.writes_unseen
    }
}

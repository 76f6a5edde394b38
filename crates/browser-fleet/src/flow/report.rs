//! How one run of a flow's steps has ended.

use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum RowStatus {
    Done,
    /// A dry run has brought it as far as its first write.
    Ready,
    Stopped,
    /// A write of it was sent and not answered, or it was interrupted where it may have written.
    Unknown,
    #[default]
    NotStarted,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct RowReport {
    pub status: RowStatus,
    /// The number of the step at which the row stopped, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub step: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    pub outputs: Vec<Value>,
    /// True if a write of it has left the browser.
    pub wrote: bool,
    /// True if an earlier run did the row.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub earlier: bool,
    /// What was found another way than it was recorded.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// The files that the row's steps saved, and the page as it was at a stop.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
}

impl RowStatus {
    pub fn name(self) -> &'static str {
        match self {
            Self::Done => "done",
            Self::Ready => "ready",
            Self::Stopped => "stopped",
            Self::Unknown => "unknown",
            Self::NotStarted => "not-started",
        }
    }
}

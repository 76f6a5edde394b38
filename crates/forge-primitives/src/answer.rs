//! What comes back from a call.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// One piece of an answer. Each becomes one MCP content block.
#[derive(Clone, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum BrowserPart {
    /// Text for the agent.
    Text(String),
    /// A picture.
    Image {
        /// The encoded image, in base64.
        data: String,
        /// Such as `image/png`.
        mime_type: String,
    },
    /// A file that the call saved.
    Link {
        /// A `file:` URL.
        uri: String,
        /// The file's name.
        name: String,
        /// Such as `video/webm`.
        mime_type: String,
    },
}

/// The outcome of a call.
#[derive(Clone, Debug, Default, Deserialize, Eq, PartialEq, Serialize)]
#[non_exhaustive]
pub struct BrowserAnswer {
    /// The parts, in the order in which the agent should read them.
    pub parts: Vec<BrowserPart>,
    /// Whether the call failed.
    pub is_error: bool,
    /// Definitions of the tools that the caller's page or host offers just now, where the call looked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub offered_tools: Option<Vec<Value>>,
    /// The keys and texts that `--save-session` writes for this answer. It is internal to forge-mcp.
    #[doc(hidden)]
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub transcript_fields: Vec<(String, String)>,
    /// What the client is to show its person before it makes the call again. It is internal to forge-mcp.
    #[doc(hidden)]
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub invitation: Option<Box<crate::Update>>,
}

impl BrowserAnswer {
    /// A success made of `parts`.
    pub fn new(parts: Vec<BrowserPart>) -> Self {
        Self { parts, ..Self::default() }
    }

    /// A success of one text.
    pub fn text(text: impl Into<String>) -> Self {
        Self::new(vec![BrowserPart::Text(text.into())])
    }

    /// A failure, under the heading that clients look for.
    pub fn error(message: impl std::fmt::Display) -> Self {
        Self { is_error: true, ..Self::text(format!("### Error\n{message}")) }
    }
}

/// How a hand-off to a person ended.
#[derive(Clone, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum HandOffEnding {
    /// The person did what was asked.
    Done,
    /// The person declined for now.
    NotNow,
    /// The person answered in words.
    Feedback(String),
    /// The call was cancelled or the tab closed before they answered.
    Abandoned,
    /// The person approved a write, and writes like it for the rest of the session.
    Always,
}

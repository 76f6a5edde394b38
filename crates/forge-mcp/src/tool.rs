//! Tools, and families of them.

use std::path::PathBuf;

use async_trait::async_trait;
use forge_primitives::{Arguments, BrowserAnswer, Progress, SessionSlot};
use schemars::{JsonSchema, SchemaGenerator};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use crate::{McpServerBuilder, schema};

/// A set of tools that belong together. The built-in [`Family`](crate::Family) values are such sets too.
pub trait ToolFamily {
    /// Adds the family's tools to a builder.
    fn attach(self, builder: McpServerBuilder) -> McpServerBuilder;
}

/// One tool of a server.
#[async_trait]
pub trait Tool: Send + Sync + 'static {
    /// How the tool is listed. It is asked once, when the server is built.
    fn spec(&self) -> ToolSpec;

    /// Runs the tool. A panic becomes an error answer, and the future is dropped if the client cancels the call.
    async fn call(&self, call: ToolCall) -> BrowserAnswer;
}

/// A tool's entry in `tools/list`.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ToolSpec {
    /// Unique in its server.
    pub name: String,
    /// The text from which an agent decides whether to call the tool.
    #[serde(default)]
    pub description: String,
    /// The JSON Schema of its arguments.
    pub input_schema: Value,
    /// MCP's tool annotations.
    #[serde(default)]
    pub annotations: Value,
}

impl ToolSpec {
    /// A tool that may change things, and whose arguments are an `A`.
    pub fn new<A: JsonSchema>(name: &str, title: &str, description: &str) -> Self {
        let input_schema = schema::derive(SchemaGenerator::root_schema_for::<A>);
        let annotations =
            json!({ "title": title, "readOnlyHint": false, "destructiveHint": true, "openWorldHint": true });
        Self { name: name.to_owned(), description: description.to_owned(), input_schema, annotations }
    }

    /// Marks the tool as one that changes nothing.
    pub fn read_only(mut self) -> Self {
        self.annotations["readOnlyHint"] = true.into();
        self.annotations["destructiveHint"] = false.into();
        self
    }
}

/// One call of a tool.
#[derive(Debug)]
#[non_exhaustive]
pub struct ToolCall {
    /// The caller.
    pub slot: SessionSlot,
    /// Checked against the tool's schema, with defaults filled in and unknown ones left out.
    pub arguments: Arguments,
    /// The client's first root, if it has roots.
    pub workspace: Option<PathBuf>,
    /// Reports to the client while the call waits.
    pub progress: Progress,
    pub(crate) link_round: LinkRound,
    /// Whether the server has the `flows` family.
    pub(crate) records_steps: bool,
    /// Whether the server has the `debug` family.
    pub(crate) keeps_requests: bool,
}

/// Where a call stands with the round in which a stateless client shows its person a link.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum LinkRound {
    /// The client has no such round, or it is over.
    None,
    Due,
    /// The person would not open the link, so there is nobody to wait for.
    Declined,
}

impl ToolCall {
    /// The arguments as an `A`, or the answer that says which one is wrong.
    pub fn parse<A: DeserializeOwned>(&self) -> Result<A, BrowserAnswer> {
        self.read().map_err(BrowserAnswer::error)
    }

    pub(crate) fn read<A: DeserializeOwned>(&self) -> Result<A, String> {
        serde_path_to_error::deserialize(Value::Object(self.arguments.clone()))
            .map_err(|error| format!("Error: Invalid argument {}", error.to_string().trim_start_matches(".: ")))
    }
}

//! Tools, and families of them.

use std::path::PathBuf;

use async_trait::async_trait;
use forge_primitives::{Arguments, BrowserAnswer, Progress, SessionSlot};
use schemars::{JsonSchema, generate::SchemaSettings};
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
    /// What an agent reads to decide on it.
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
        let generator =
            SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true).into_generator();
        let mut input_schema = generator.into_root_schema_for::<A>().to_value();
        if let Some(schema) = input_schema.as_object_mut() {
            schema.retain(|key, _| !matches!(key.as_str(), "title" | "description"));
            schema.entry("properties").or_insert_with(|| json!({}));
        }
        drop_nulls(&mut input_schema);
        schema::walk(&mut input_schema, &mut schema::drop_number_format);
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

/// An optional argument is one that can be left out. Some clients reject the type lists that would also allow null.
fn drop_nulls(schema: &mut Value) {
    let is_null = |value: &Value| value.is_null() || value == "null" || value["type"] == "null";
    for key in ["type", "enum", "anyOf"] {
        if let Some(options) = schema.get_mut(key).and_then(Value::as_array_mut) {
            options.retain(|option| !is_null(option));
        }
    }
    let Some(fields) = schema.as_object_mut() else { return };
    if let Some(Value::Array(types)) = fields.get("type").filter(|types| types[1].is_null()) {
        fields["type"] = types[0].clone();
    }
    if let Some(Value::Object(only)) =
        fields.get("anyOf").filter(|options| options[1].is_null()).map(|options| options[0].clone())
    {
        fields.shift_remove("anyOf");
        for (key, value) in only {
            fields.entry(key).or_insert(value);
        }
    }
    for key in ["items", "anyOf"] {
        match fields.get_mut(key) {
            Some(Value::Array(inner)) => inner.iter_mut().for_each(drop_nulls),
            inner => inner.into_iter().for_each(drop_nulls),
        }
    }
    fields
        .get_mut("properties")
        .and_then(Value::as_object_mut)
        .into_iter()
        .flat_map(|properties| properties.values_mut())
        .for_each(drop_nulls);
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

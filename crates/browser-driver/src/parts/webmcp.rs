//! The tools that a page registers through WebMCP. Their names, descriptions and schemas come from the page, and are
//! not trusted.

use std::{sync::Arc, time::Duration};

use futures_util::future::join_all;
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    Error, MAX_RESULT_BYTES, Result, Tab,
    cdp::CallArgument,
    check_result_size,
    error::within,
    scripts::{WEBMCP, main_world_call},
    tab::World,
};

const MAIN_FRAME_LIMIT: Duration = Duration::from_secs(5);
/// A hidden frame that hangs holds up no snapshot, so it must not hold up the answer for long either.
const CHILD_FRAME_LIMIT: Duration = Duration::from_secs(1);
const MAX_TOOLS: usize = 256;

/// A tool that a document has registered.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
#[expect(missing_docs, reason = "the names are WebMCP's")]
pub struct PageTool {
    pub name: String,
    pub title: String,
    pub description: String,
    /// The schema of its input, as text that should be JSON.
    pub schema: Option<String>,
    pub read_only: bool,
    pub consequential: bool,
    pub untrusted_content: bool,
    /// The URL of its frame, with the frame's number if another has the same.
    #[serde(skip)]
    pub frame_label: String,
    #[serde(skip)]
    pub in_main_frame: bool,
    /// The unique id of its document's main world.
    #[serde(skip)]
    world: String,
}

/// Lists and calls the tools of a tab's documents.
pub struct WebMcp {
    tab: Arc<Tab>,
    tools: Mutex<Vec<Arc<PageTool>>>,
}

impl WebMcp {
    pub(crate) fn new(tab: Arc<Tab>) -> Self {
        Self { tools: Mutex::default(), tab }
    }

    /// Asks every frame for its tools. The commands are sent at once, so they share a round trip with the next command.
    pub fn collect_tools(self: &Arc<Self>) -> impl Future<Output = ()> + use<> {
        let frames: Vec<_> = {
            let frames = &self.tab.frames.lock();
            let ids = frames.ids();
            ids.iter().filter_map(|id| frames.get(id)).map(|it| (it.url.clone(), it.main_world.clone())).collect()
        };
        let asked = frames.iter().enumerate().filter_map(|(index, (url, world))| {
            let is_ambiguous = frames.iter().filter(|(other, _)| other == url).count() > 1;
            let label = if is_ambiguous { format!("{url} (frame {index})") } else { url.clone() };
            let world = world.clone()?;
            let limit = if index == 0 { MAIN_FRAME_LIMIT } else { CHILD_FRAME_LIMIT };
            let reply = world.invoke(&main_world_call(WEBMCP, "list"), Vec::new(), true);
            Some(async move {
                let listed = tokio::time::timeout(limit, reply).await.ok()?.ok()?.value;
                let mut tools: Vec<PageTool> = serde_json::from_value(listed).ok()?;
                for tool in &mut tools {
                    tool.frame_label = label.clone();
                    tool.in_main_frame = index == 0;
                    tool.world = world.unique_id.clone();
                }
                Some(tools)
            })
        });
        let webmcp = self.clone();
        let replies = join_all(asked);
        async move {
            let tools = replies.await.into_iter().flatten().flatten().take(MAX_TOOLS).map(Arc::new).collect();
            *webmcp.tools.lock() = tools;
        }
    }

    /// The tools as last collected, without those whose document has gone since.
    pub fn tools(&self) -> Vec<Arc<PageTool>> {
        let tools = self.tools.lock().clone();
        tools.into_iter().filter(|tool| self.world_of(tool).is_some()).collect()
    }

    /// Calls a tool, and gives its output as text.
    pub async fn call_tool(&self, tool: &PageTool, input: Value, limit: Duration) -> Result<String> {
        let world = self.world_of(tool).ok_or(Error::DocumentGone)?;
        let argument = CallArgument::Value(json!({ "name": tool.name, "input": input, "limit": MAX_RESULT_BYTES }));
        let call = world.invoke(&main_world_call(WEBMCP, "call"), vec![argument], true);
        let output = within(limit, "waiting for the page's tool to return", call).await?;
        let text = output.value.as_str().unwrap_or("null");
        check_result_size(output.value.as_u64().map_or(text.len(), |length| length as usize))?;
        Ok(text.to_owned())
    }

    fn world_of(&self, tool: &PageTool) -> Option<World> {
        let frames = self.tab.frames.lock();
        frames.all().filter_map(|(_, it)| it.main_world.as_ref()).find(|it| it.unique_id == tool.world).cloned()
    }
}

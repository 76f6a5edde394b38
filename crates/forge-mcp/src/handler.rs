//! Answers one client's MCP requests, in either lifecycle.
#![expect(deprecated, reason = "roots are deprecated in the newest revision, and clients of the older ones have them")]

use std::{
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering},
    },
    time::Duration,
};

use forge_primitives::{BrowserAnswer, BrowserPart, Progress, SessionSlot};
use parking_lot::Mutex;
use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    model::{
        CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, GetPromptRequestParams,
        GetPromptResponse, GetPromptResult, Implementation, ListPromptsResult, ListToolsResult, PaginatedRequestParams,
        ProgressNotificationParam, ProtocolVersion, Resource, ServerConfig,
    },
    service::{NotificationContext, RequestContext},
};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::sync::OnceCell;

use crate::{McpServer, ToolCall, prompts};

const ROOTS_TIMEOUT: Duration = Duration::from_secs(5);

pub(crate) struct Handler {
    server: McpServer,
    slot: SessionSlot,
    /// The client's first root. It is asked for once, and again after the client says that its roots changed.
    root: Mutex<Arc<OnceCell<Option<PathBuf>>>>,
}

impl Handler {
    pub fn new(server: McpServer, slot: SessionSlot) -> Self {
        Self { server, slot, root: Mutex::default() }
    }

    async fn workspace(&self, context: &RequestContext<RoleServer>) -> Option<PathBuf> {
        // From this revision on, a server cannot ask its client anything in the middle of a call.
        let can_ask =
            context.protocol_version().is_none_or(|version| version.as_str() < ProtocolVersion::V_2026_07_28.as_str());
        context.client_capabilities()?.roots.as_ref().filter(|_| can_ask && !self.slot.remote)?;
        let root = self.root.lock().clone();
        let ask = || async {
            let roots = tokio::time::timeout(ROOTS_TIMEOUT, context.peer.list_roots()).await.ok()?.ok()?.roots;
            roots.iter().find_map(|root| url::Url::parse(&root.uri).ok()?.to_file_path().ok())
        };
        root.get_or_init(ask).await.clone()
    }
}

fn model<T: DeserializeOwned>(json: Value) -> T {
    serde_json::from_value(json).expect("our own JSON fits rmcp's model")
}

fn progress_to(context: &RequestContext<RoleServer>) -> Progress {
    let Some(token) = context.meta.get_progress_token() else { return Progress::default() };
    let (peer, count) = (context.peer.clone(), AtomicU32::new(1));
    Progress::new(move |message| {
        let notification = ProgressNotificationParam::new(token.clone(), count.fetch_add(1, Ordering::Relaxed).into())
            .with_message(message);
        let peer = peer.clone();
        tokio::spawn(async move { peer.notify_progress(notification).await });
    })
}

/// One block per part, in order. There is no `structuredContent`, with which a major client drops text and images.
fn result_of(answer: BrowserAnswer) -> CallToolResult {
    let blocks = answer.parts.into_iter().filter_map(|part| match part {
        BrowserPart::Text(text) => Some(ContentBlock::text(text)),
        BrowserPart::Image { data, mime_type } => Some(ContentBlock::image(data, mime_type)),
        BrowserPart::Link { uri, name, mime_type } => {
            Some(ContentBlock::resource_link(Resource::new(uri, name).with_mime_type(mime_type)))
        }
        _ => None,
    });
    let mut result = CallToolResult::success(blocks.collect());
    result.is_error = answer.is_error.then_some(true);
    result
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        let mut capabilities = json!({ "tools": { "listChanged": true } });
        if self.server.has_prompts() {
            capabilities["prompts"] = json!({});
        }
        ServerConfig::new(model(capabilities)).with_server_info(Implementation::new("forge", env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.server.listed(&self.slot)))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let answer = async {
            let (slot, arguments) = (self.slot.clone(), request.arguments.unwrap_or_default());
            let call = ToolCall {
                slot,
                arguments,
                workspace: self.workspace(&context).await,
                progress: progress_to(&context),
            };
            self.server.run(&request.name, call).await
        };
        let answer = context
            .ct
            .run_until_cancelled(answer)
            .await
            .unwrap_or_else(|| BrowserAnswer::error("Error: The call was cancelled."));
        if answer.offered_tools.is_some() {
            let _ = context.peer.notify_tool_list_changed().await;
        }
        Ok(result_of(answer).into())
    }

    async fn list_prompts(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListPromptsResult, ErrorData> {
        Ok(ListPromptsResult::with_all_items(if self.server.has_prompts() {
            model(prompts::list())
        } else {
            Vec::new()
        }))
    }

    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<GetPromptResponse, ErrorData> {
        let text = if self.server.has_prompts() {
            prompts::text(&request.name, &request.arguments.unwrap_or_default())
        } else {
            Err("Prompts come with --families sessions.".to_owned())
        };
        let text = text.map_err(|cause| ErrorData::invalid_params(cause, None))?;
        Ok(model::<GetPromptResult>(
            json!({ "messages": [{ "role": "user", "content": { "type": "text", "text": text } }] }),
        )
        .into())
    }

    async fn on_roots_list_changed(&self, _: NotificationContext<RoleServer>) {
        *self.root.lock() = Arc::default();
    }
}

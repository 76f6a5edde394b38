//! Answers one client's MCP requests, in either lifecycle.
#![expect(deprecated, reason = "roots are deprecated in the newest revision, and clients of the older ones have them")]

use std::{
    path::PathBuf,
    sync::{Arc, Once},
    time::Duration,
};

use forge_primitives::{BrowserAnswer, BrowserPart};
use parking_lot::Mutex;
use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    model::{
        CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, GetPromptRequestParams,
        GetPromptResponse, GetPromptResult, Implementation, ListPromptsResult, ListResourcesResult, ListToolsResult,
        PaginatedRequestParams, ProtocolVersion, ReadResourceRequestParams, ReadResourceResponse, ReadResourceResult,
        Resource, ServerConfig, SubscriptionFilter,
    },
    service::{NotificationContext, RequestContext, SubscriptionContext},
};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::sync::OnceCell;
use tokio_util::sync::CancellationToken;

use crate::{
    McpServer, ToolCall,
    client::Client,
    elicitation::Elicitation,
    order::Ticket,
    prompts,
    rounds::{Rounds, first_folder},
    server::key_of,
    tool::LinkRound,
};

const ROOTS_TIMEOUT: Duration = Duration::from_secs(5);

pub(crate) struct Handler {
    server: McpServer,
    client: Arc<Client>,
    pinging: Once,
    /// The client's first root. It is asked for once, and again after the client says that its roots changed.
    root: Mutex<Arc<OnceCell<Option<PathBuf>>>>,
}

impl Handler {
    pub fn new(server: McpServer, client: Arc<Client>) -> Self {
        Self { server, client, pinging: Once::new(), root: Mutex::default() }
    }

    /// Whether the workspace is the client's first root.
    fn follows_roots(&self, context: &RequestContext<RoleServer>) -> bool {
        let is_fixed = self.client.workspace.is_some() || self.server.ignores_roots() || self.client.slot.remote;
        !is_fixed && context.client_capabilities().is_some_and(|it| it.roots.is_some())
    }

    async fn workspace(&self, context: &RequestContext<RoleServer>, rounds: &Rounds) -> Option<PathBuf> {
        if !self.follows_roots(context) {
            return self.client.workspace.clone();
        }
        if !accepts_requests(context) {
            return rounds.root.clone();
        }
        let root = self.root.lock().clone();
        let ask = || async {
            let roots = tokio::time::timeout(ROOTS_TIMEOUT, context.peer.list_roots()).await.ok()?.ok()?.roots;
            first_folder(roots.iter().map(|root| root.uri.as_str()))
        };
        root.get_or_init(ask).await.clone()
    }
}

/// From the stateless revision on, a server cannot send its client requests.
pub(crate) fn accepts_requests(context: &RequestContext<RoleServer>) -> bool {
    context.protocol_version().is_none_or(|version| version.as_str() < ProtocolVersion::V_2026_07_28.as_str())
}

pub(crate) fn model<T: DeserializeOwned>(json: Value) -> T {
    serde_json::from_value(json).expect("our own JSON fits rmcp's model")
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
        if self.client.slot.remote {
            capabilities["resources"] = json!({});
        }
        let server = Implementation::new("forge", env!("CARGO_PKG_VERSION"));
        let mut info = ServerConfig::new(model(capabilities)).with_server_info(server);
        info.instructions = self.server.instructions().map(str::to_owned);
        info
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.server.listed(&self.client.slot)))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let _calling = self.client.calls.clone();
        // Pings start with the first call, since until then a dead client leaves no session behind.
        if self.client.ping_timeout.is_some() && accepts_requests(&context) {
            let client = self.client.clone();
            let peer = context.peer.clone();
            self.pinging.call_once(|| drop(tokio::spawn(async move { client.keep_pinging(peer).await })));
        }
        let is_stateless = !accepts_requests(&context);
        let rounds = Rounds::of(&request).map_err(|cause| ErrorData::invalid_params(cause, None))?;
        // That revision has no notice of changed roots, so every call asks.
        if is_stateless && self.follows_roots(&context) && !rounds.has_asked_for_roots {
            return Ok(rounds.ask_for_roots().into());
        }
        let elicitation = Elicitation::of(&context).filter(|_| is_stateless && !rounds.has_shown_link);
        let link_round = match elicitation {
            Some(_) => LinkRound::Due,
            None if rounds.is_link_declined => LinkRound::Declined,
            None => LinkRound::None,
        };
        let ended = CancellationToken::new();
        let _ending = ended.drop_guard_ref();
        let answer = async {
            let slot = self.client.slot.clone();
            let arguments = request.arguments.unwrap_or_default();
            let call = ToolCall {
                slot,
                arguments,
                workspace: self.workspace(&context, &rounds).await,
                link_round,
                records_steps: false,
                keeps_requests: false,
                progress: crate::progress::to_client(&context, ended.clone()),
            };
            let running = self.server.run(&request.name, call);
            match context.extensions.get::<Arc<Ticket>>() {
                Some(ticket) => ticket.run(running).await,
                None => running.await,
            }
        };
        let answer = context
            .ct
            .run_until_cancelled(self.client.ended.run_until_cancelled(answer))
            .await
            .flatten()
            .unwrap_or_else(|| BrowserAnswer::error("Error: The call was cancelled."));
        if let Some(params) = elicitation.zip(answer.invitation.as_ref()).and_then(|(it, update)| it.params(update)) {
            return Ok(rounds.show_link(params).into());
        }
        // A stateless client is told of a changed tool list only through its subscription.
        if answer.offered_tools.is_some() && !is_stateless {
            let _ = context.peer.notify_tool_list_changed().await;
        }
        Ok(result_of(answer).into())
    }

    fn accepted_subscription_filter(&self, _: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        Some(model(json!({ "toolsListChanged": true })))
    }

    async fn listen(&self, subscription: SubscriptionContext) -> Result<(), ErrorData> {
        let mut changed_lists = self.server.changed_lists();
        let ours = key_of(&self.client.slot);
        let listening = async {
            loop {
                // A receiver that has fallen behind may have missed a change for this slot.
                if changed_lists.recv().await.ok().is_none_or(|slot| slot == ours) {
                    let _ = subscription.sink().notify_tool_list_changed().await;
                }
            }
        };
        subscription.request_context().ct.run_until_cancelled(listening).await;
        Ok(())
    }

    async fn list_resources(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListResourcesResult, ErrorData> {
        Ok(ListResourcesResult::with_all_items(self.server.resources().list(&self.client.slot)))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let contents = self.server.resources().read(&self.client.slot, &request.uri).await?;
        Ok(ReadResourceResult::new(vec![contents]).into())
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

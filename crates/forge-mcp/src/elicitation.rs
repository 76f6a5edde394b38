//! Has the client show its person a link. They answer on the page behind it, so the client's reply decides nothing.

use forge_primitives::{Update, random_id};
use rmcp::{
    Peer, RoleServer,
    model::{CancelledNotificationParam, ProtocolVersion, ServerRequest},
    service::{PeerRequestOptions, RequestContext},
};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use crate::handler::model;

/// How a client takes an elicitation.
#[derive(Clone, Copy)]
pub(crate) struct Elicitation {
    has_url_mode: bool,
    /// From 2025-11-25 on, an address belongs in the `url` of that mode, and nowhere else.
    takes_links_in_text: bool,
}

impl Elicitation {
    pub fn of(context: &RequestContext<RoleServer>) -> Option<Self> {
        let modes = context.client_capabilities()?.elicitation?;
        let is_older = |version: ProtocolVersion| version.as_str() < ProtocolVersion::V_2025_11_25.as_str();
        Some(Self {
            has_url_mode: json!(modes)["url"].is_object(),
            takes_links_in_text: context.protocol_version().is_none_or(is_older),
        })
    }

    /// The parameters of the request, if the update has a link.
    pub fn params(self, Update { message, link, .. }: &Update) -> Option<Value> {
        let link = link.as_ref()?;
        let in_its_place = match self {
            Self { takes_links_in_text: true, .. } => link,
            Self { has_url_mode: true, .. } => "this link",
            _ => "the dashboard, with `forge-mcp dashboard`,",
        };
        let message = message.replace(link, in_its_place);
        Some(match self.has_url_mode {
            true => json!({ "mode": "url", "message": message, "url": link, "elicitationId": random_id() }),
            false => json!({ "message": message, "requestedSchema": { "type": "object", "properties": {} } }),
        })
    }
}

/// Sends the request, and withdraws it once `ended` fires.
pub(crate) async fn send(peer: Peer<RoleServer>, params: Value, ended: CancellationToken) {
    let request: ServerRequest = model(json!({ "method": "elicitation/create", "params": params }));
    let Ok(sent) = peer.send_cancellable_request(request, PeerRequestOptions::no_options()).await else { return };
    let withdrawal: CancelledNotificationParam =
        model(json!({ "requestId": sent.id, "reason": "The call has ended." }));
    if ended.run_until_cancelled(sent.await_response()).await.is_none() {
        let _ = peer.notify_cancelled(withdrawal).await;
    }
}

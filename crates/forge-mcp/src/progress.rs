//! Sends a waiting call's updates to the client as progress. A link for a person is also sent as an elicitation.

use std::sync::{
    Once,
    atomic::{AtomicU32, Ordering},
};

use forge_primitives::{Progress, Update, random_id};
use rmcp::{
    Peer, RoleServer,
    model::{CancelledNotificationParam, ProgressNotificationParam, ServerRequest},
    service::{PeerRequestOptions, RequestContext},
};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use crate::handler::{accepts_requests, model};

/// The sink for the updates of one call. `ended` fires when the call is over.
pub(crate) fn to_client(context: &RequestContext<RoleServer>, ended: CancellationToken) -> Progress {
    let (peer, token, count) = (context.peer.clone(), context.meta.get_progress_token(), AtomicU32::new(1));
    let elicitation = context.client_capabilities().filter(|_| accepts_requests(context)).and_then(|it| it.elicitation);
    let asked = Once::new();
    Progress::new(move |Update { message, link, .. }| {
        if let Some((link, elicitation)) = link.zip(elicitation.as_ref()) {
            let params = if json!(elicitation)["url"].is_object() {
                json!({ "mode": "url", "message": message, "url": link, "elicitationId": random_id() })
            } else {
                json!({ "message": message, "requestedSchema": { "type": "object", "properties": {} } })
            };
            asked.call_once(|| drop(tokio::spawn(elicit(peer.clone(), params, ended.clone()))));
        }
        if let Some(token) = token.clone() {
            let (peer, count) = (peer.clone(), count.fetch_add(1, Ordering::Relaxed));
            let notification = ProgressNotificationParam::new(token, count.into()).with_message(message);
            tokio::spawn(async move { peer.notify_progress(notification).await });
        }
    })
}

/// Shows the person the link. Their answer is given on the page behind it, so the client's reply decides nothing.
async fn elicit(peer: Peer<RoleServer>, params: Value, ended: CancellationToken) {
    let request: ServerRequest = model(json!({ "method": "elicitation/create", "params": params }));
    let Ok(sent) = peer.send_cancellable_request(request, PeerRequestOptions::no_options()).await else { return };
    let withdrawal: CancelledNotificationParam =
        model(json!({ "requestId": sent.id, "reason": "The hand-off has ended." }));
    if ended.run_until_cancelled(sent.await_response()).await.is_none() {
        let _ = peer.notify_cancelled(withdrawal).await;
    }
}

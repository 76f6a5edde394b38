//! Sends a waiting call's updates to the client as progress. A link for a person is also sent as an elicitation.

use std::sync::{
    Once,
    atomic::{AtomicU32, Ordering},
};

use forge_primitives::{Progress, Update};
use rmcp::{RoleServer, model::ProgressNotificationParam, service::RequestContext};
use tokio_util::sync::CancellationToken;

use crate::{
    elicitation::{self, Elicitation},
    handler::accepts_requests,
};

/// The sink for the updates of one call. `ended` fires when the call is over.
pub(crate) fn to_client(context: &RequestContext<RoleServer>, ended: CancellationToken) -> Progress {
    let peer = context.peer.clone();
    let token = context.meta.get_progress_token();
    let count = AtomicU32::new(1);
    let elicitation = Elicitation::of(context).filter(|_| accepts_requests(context));
    let asked = Once::new();
    Progress::new(move |update: Update| {
        if let Some(params) = elicitation.and_then(|it| it.params(&update)) {
            asked.call_once(|| drop(tokio::spawn(elicitation::send(peer.clone(), params, ended.clone()))));
        }
        if let Some(token) = token.clone() {
            let peer = peer.clone();
            let count = count.fetch_add(1, Ordering::Relaxed);
            let notification = ProgressNotificationParam::new(token, count.into()).with_message(update.message);
            tokio::spawn(async move { peer.notify_progress(notification).await });
        }
    })
}

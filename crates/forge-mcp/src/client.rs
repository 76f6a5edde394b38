//! The client that a handler serves, and the pings that tell whether it is still there.

use std::{path::PathBuf, sync::Arc, time::Duration};

use forge_primitives::SessionSlot;
use rmcp::{
    Peer, RoleServer, ServiceError,
    model::{PingRequest, ServerRequest},
};
use tokio_util::sync::CancellationToken;

const PING_INTERVAL: Duration = Duration::from_secs(3);

/// One client of a server.
pub(crate) struct Client {
    pub slot: SessionSlot,
    /// A workspace that the client's roots cannot change.
    pub workspace: Option<PathBuf>,
    /// How long a ping may take, where only pings can tell that the client has died.
    pub ping_timeout: Option<Duration>,
    /// Fires once the client has opened a stream on which pings can reach it.
    pub listening: CancellationToken,
    /// Fires when the client has gone or may no longer call. That cancels its calls.
    pub ended: CancellationToken,
    /// Each call in flight holds a clone.
    pub calls: Arc<()>,
}

impl Client {
    pub fn new(slot: SessionSlot) -> Self {
        let listening = CancellationToken::new();
        let ended = CancellationToken::new();
        Self { slot, workspace: None, ping_timeout: None, listening, ended, calls: Arc::default() }
    }

    pub fn is_calling(&self) -> bool {
        Arc::strong_count(&self.calls) > 1
    }

    /// Pings the client until it has ended, and ends it when a ping goes unanswered.
    pub async fn keep_pinging(&self, peer: Peer<RoleServer>) {
        let Some(limit) = self.ping_timeout else { return };
        let pinging = async {
            self.listening.cancelled().await;
            let ping = || peer.send_request(ServerRequest::PingRequest(PingRequest::default()));
            // A client that answers with an error is alive too.
            while let Ok(Ok(_) | Err(ServiceError::McpError(_))) = tokio::time::timeout(limit, ping()).await {
                tokio::time::sleep(PING_INTERVAL).await;
            }
            tracing::info!(slot = self.slot.name, "a ping went unanswered");
        };
        self.ended.run_until_cancelled(pinging).await;
        self.ended.cancel();
    }
}

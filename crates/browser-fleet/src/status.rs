//! What the fleet is doing, and what that takes.

use browser_driver::Page;
use futures_util::future::join_all;
use serde::{Deserialize, Serialize};

use crate::{Fleet, HandOff, HostStatus, SessionStatus, config::Engine, system};

/// What the fleet is doing.
#[derive(Debug, Default, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
#[expect(missing_docs, reason = "the names say it")]
pub struct FleetStatus {
    /// Of the fleet's own process, where that was measured.
    pub memory_bytes: Option<u64>,
    pub hosts: Vec<HostStatus>,
    /// The browser profiles whose extension is connected.
    #[serde(default)]
    pub relays: Vec<String>,
    pub sessions: Vec<SessionStatus>,
    pub hand_offs: Vec<HandOff>,
}

impl Fleet {
    /// The hosts, sessions and hand-offs of every project.
    pub fn status(&self) -> FleetStatus {
        FleetStatus {
            memory_bytes: None,
            hosts: self.host_statuses(),
            relays: self.relay().connected(),
            sessions: self.sessions().select(|_| true).iter().map(|session| session.status()).collect(),
            hand_offs: self.hand_offs(),
        }
    }

    pub(crate) fn host_statuses(&self) -> Vec<HostStatus> {
        self.hosts().status(|id| self.sessions().get(id).map_or(0, |session| session.state().queued))
    }

    /// The status with the memory of each, which takes a moment to find out.
    pub async fn measured_status(&self) -> FleetStatus {
        let mut status = FleetStatus { memory_bytes: system::memory_of(std::process::id()), ..self.status() };
        let child_of = |session: &SessionStatus| session.node_pid.filter(|_| session.engine == Engine::Playwright);
        let hosts = status.hosts.iter().filter_map(|host| host.pid);
        let roots = hosts.chain(status.sessions.iter().filter_map(child_of)).collect();
        let trees = tokio::task::spawn_blocking(|| system::memory_of_trees(roots)).await.unwrap_or_default();
        let tree = |pid: Option<u32>| trees.get(&pid?).copied();
        status.hosts.iter_mut().for_each(|host| host.memory_bytes = tree(host.pid));
        join_all(status.sessions.iter_mut().map(async |session| {
            session.memory_bytes = match self.sessions().get(&session.id).and_then(|session| session.live()) {
                Some(live) => join_all(live.pages().iter().map(Page::heap_bytes)).await.into_iter().sum(),
                None => tree(child_of(session)),
            };
        }))
        .await;
        status
    }
}

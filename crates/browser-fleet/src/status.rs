//! What the fleet is doing, and what that takes.

use futures_util::future::join_all;
use serde::{Deserialize, Serialize};

use crate::{
    config::EngineName,
    handoff::{HandOff, Request},
    hosts::{HostStatus, Hosts},
    session::{SessionStatus, Sessions},
};

/// What the fleet is doing.
#[derive(Debug, Default, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
#[expect(missing_docs, reason = "the names say it")]
pub struct FleetStatus {
    /// The memory of the fleet's own process, if it was measured.
    pub memory_bytes: Option<u64>,
    pub hosts: Vec<HostStatus>,
    /// The browser profiles whose extension is connected.
    pub relays: Vec<String>,
    pub sessions: Vec<SessionStatus>,
    pub hand_offs: Vec<HandOff>,
}

/// The hosts, sessions and hand-offs of every project.
pub(crate) fn collect(hosts: &Hosts, sessions: &Sessions) -> FleetStatus {
    FleetStatus {
        memory_bytes: None,
        hosts: of_hosts(hosts, sessions),
        relays: hosts.relay.connected(),
        sessions: sessions.registry.select(|_| true).iter().map(|session| session.status()).collect(),
        hand_offs: sessions.open_requests().iter().map(Request::listed).collect(),
    }
}

pub(crate) fn of_hosts(hosts: &Hosts, sessions: &Sessions) -> Vec<HostStatus> {
    hosts.status(|id| sessions.registry.get(id).map_or(0, |session| session.queued_calls()))
}

/// Adds the memory of each, which takes a moment to find out.
pub(crate) async fn measure(mut status: FleetStatus, sessions: &Sessions) -> FleetStatus {
    status.memory_bytes = forge_system::own_memory();
    let child_of = |session: &SessionStatus| session.node_pid.filter(|_| session.engine == EngineName::Playwright);
    let hosts = status.hosts.iter().filter_map(|host| host.pid);
    let roots: Vec<u32> = hosts.chain(status.sessions.iter().filter_map(child_of)).collect();
    let trees = tokio::task::spawn_blocking(move || forge_system::memory_of_trees(&roots)).await.unwrap_or_default();
    let tree = |pid: Option<u32>| trees.get(&pid?).copied();
    status.hosts.iter_mut().for_each(|host| host.memory_bytes = tree(host.pid));
    join_all(status.sessions.iter_mut().map(async |session| {
        let engine = sessions.registry.get(&session.id).and_then(|session| session.engine());
        session.memory_bytes = match (child_of(session), engine) {
            (None, Some(engine)) => {
                join_all(engine.visible_tabs().0.iter().map(|page| page.heap.bytes())).await.into_iter().sum()
            }
            (child, _) => tree(child),
        };
    }))
    .await;
    status
}

//! What the fleet does between calls.

use std::{sync::Weak, time::Duration};

use crate::{desks::DeskLocation, hosts::Hosts, session::Sessions};

const INTERVAL: Duration = Duration::from_millis(250);
/// With no call for this long, every agent is taken to be waiting for its model.
const LULL: Duration = Duration::from_millis(200);
/// A collection stops the page, so it waits as long as V8's own would.
const COLLECT_AFTER: Duration = Duration::from_secs(8);

/// Records what pages have written, collects the garbage of idle sessions and suspends them, stops idle hosts, and uses a
/// lull to make spare contexts.
///
/// It holds the parts only during a round, and ends with them.
pub(crate) async fn run(sessions: Weak<Sessions>, hosts: Weak<Hosts>) {
    while let Some((sessions, hosts)) = sessions.upgrade().filter(|it| !it.is_stopping()).zip(hosts.upgrade()) {
        let mut is_lull = true;
        for session in sessions.at_desks(DeskLocation::ALL) {
            session.retained.trail.catch_up();
            let idle_time = if session.is_busy() { Duration::ZERO } else { session.idle_time() };
            is_lull &= idle_time > LULL;
            if let Some(engine) = session.engine().filter(|_| idle_time > COLLECT_AFTER) {
                engine.collect_garbage(session.last_used_at());
            }
            if session.has_timed_out() {
                sessions.suspend_if_idle(&session, "This session was put away while it was idle").await;
            }
        }
        if is_lull {
            hosts.refill_spares();
        }
        hosts.stop_idle().await;
        drop((sessions, hosts));
        tokio::time::sleep(INTERVAL).await;
    }
}

//! What the fleet does between calls.

use std::time::Duration;

use jiff::Timestamp;

use crate::Fleet;

const INTERVAL: Duration = Duration::from_millis(250);
/// With no call for this long, every agent is taken to be waiting for its model.
const LULL: Duration = Duration::from_millis(200);
/// A collection stops the page, so it waits as long as V8's own would.
const COLLECT_AFTER: Duration = Duration::from_secs(8);

/// Tidies idle sessions and puts them away, stops idle hosts, and uses a lull to make spare contexts.
///
/// It holds the fleet only during a round, and ends when `fleet` no longer gives one.
pub(crate) async fn keep_house(fleet: impl Fn() -> Option<Fleet>) {
    while let Some(fleet) = fleet().filter(|fleet| !fleet.is_stopping()) {
        let mut is_lull = true;
        for session in fleet.desks().seated() {
            let last_call = session.state().record.last_used_at;
            let idle_for = Timestamp::now().duration_since(last_call).unsigned_abs();
            is_lull &= idle_for > LULL && !session.is_busy();
            if let Some(live) = session.live().filter(|_| idle_for > COLLECT_AFTER && !session.is_busy()) {
                live.collect_garbage(last_call);
            }
            let limit = session.live().and_then(|live| live.caller.lock().idle_timeout(live.config.is_headless()));
            if limit.or_else(|| session.child_idle_timeout()).is_some_and(|limit| idle_for > limit) {
                session.put_away_if_idle("This session was put away while it was idle").await;
            }
        }
        if is_lull {
            fleet.hosts().refill_spares();
        }
        fleet.hosts().stop_idle().await;
        drop(fleet);
        tokio::time::sleep(INTERVAL).await;
    }
}

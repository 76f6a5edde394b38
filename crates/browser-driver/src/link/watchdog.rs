//! Disconnects a browser that has stopped answering, so that its sessions heal as after a crash.

use std::{sync::Arc, time::Duration};

use super::BrowserLink;
use crate::cdp;

const TICK: Duration = Duration::from_secs(1);
/// How many ticks a browser may be silent for. A large message from another machine can take long.
const SILENT_TICKS_OF_OURS: u32 = 15;
const SILENT_TICKS_OF_OTHERS: u32 = 30;

/// Ticks are counted, not seconds, so that a pause of this process or of the machine does not count against the browser.
pub(crate) async fn watch(browser: Arc<BrowserLink>) {
    let connection = &browser.root().connection;
    let limit = if browser.pid().is_some() { SILENT_TICKS_OF_OURS } else { SILENT_TICKS_OF_OTHERS };
    let mut silent_ticks = 0;
    while silent_ticks < limit {
        let received = connection.received();
        if silent_ticks == 1 {
            browser.root().post(cdp::GetVersion {});
        }
        if tokio::time::timeout(TICK, connection.closed()).await.is_ok() {
            return;
        }
        silent_ticks = if connection.received() == received { silent_ticks + 1 } else { 0 };
    }
    tracing::warn!(pid = browser.pid(), "a browser has not answered for {limit} s, and is given up");
    browser.give_up();
}

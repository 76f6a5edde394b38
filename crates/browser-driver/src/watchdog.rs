//! Notices a browser that has stopped answering, and lets it go, so that its sessions heal as after a crash.

use std::time::Duration;

use serde_json::json;

use crate::{Browser, browser::BROWSER_TIMEOUT};

const TICK: Duration = Duration::from_secs(1);
/// How many ticks a browser may be silent for. A large message from another machine can take long.
const SILENT_TICKS_OF_OURS: u32 = 15;
const SILENT_TICKS_OF_OTHERS: u32 = 30;

impl Browser {
    /// Waits until the browser process has answered, or has been given up.
    pub async fn probe(&self) {
        // Any answer will do, and a closed connection shows in `is_closed`.
        let _ = tokio::time::timeout(BROWSER_TIMEOUT * 2, self.root().send("Browser.getVersion", json!({}))).await;
    }
}

/// Ticks are counted, not seconds, so that a pause of this process or of the machine does not count against the browser.
pub(crate) async fn watch(browser: Browser) {
    let connection = &browser.root().connection;
    let limit = if browser.pid().is_some() { SILENT_TICKS_OF_OURS } else { SILENT_TICKS_OF_OTHERS };
    let mut silent_ticks = 0;
    while silent_ticks < limit {
        let received = connection.received();
        if silent_ticks == 1 {
            browser.root().post("Browser.getVersion", json!({}));
        }
        if tokio::time::timeout(TICK, connection.closed()).await.is_ok() {
            return;
        }
        silent_ticks = if connection.received() == received { silent_ticks + 1 } else { 0 };
    }
    tracing::warn!(pid = browser.pid(), "a browser has not answered for {limit} s, and is given up");
    browser.give_up();
}

//! The memory that a tab's scripts and documents take.

use std::{collections::HashMap, time::Duration};

use serde_json::json;

use super::Page;
use crate::cdp::{CdpSession, Fields};

/// A heap that has grown by less is not worth stopping its page for.
const WORTH_COLLECTING_BYTES: u64 = 32 << 20;
const MEASURE_LIMIT: Duration = Duration::from_millis(500);
const COLLECT_LIMIT: Duration = Duration::from_secs(10);

impl Page {
    /// The bytes that the scripts and documents of its process take, unless it is too busy to say.
    pub async fn heap_bytes(&self) -> Option<u64> {
        measure(self.session()).await
    }

    /// Collects the garbage of the tab, and of each cross-site frame and worker, whose heap has grown much.
    pub async fn collect_garbage(&self) {
        let (children, before): (Vec<_>, _) = {
            let state = self.state();
            (state.children.values().map(|child| child.session.clone()).collect(), state.heaps.clone())
        };
        let mut after = HashMap::new();
        for session in [self.session()].into_iter().chain(&children) {
            let Some(bytes) = measure(session).await else { continue };
            let mut least = before.get(&session.id).map_or(0, |known| bytes.min(*known));
            if bytes - least >= WORTH_COLLECTING_BYTES {
                let _ =
                    tokio::time::timeout(COLLECT_LIMIT, session.send("HeapProfiler.collectGarbage", json!({}))).await;
                least = measure(session).await.unwrap_or(bytes);
            }
            after.insert(session.id.clone(), least);
        }
        self.state().heaps = after;
    }
}

async fn measure(session: &CdpSession) -> Option<u64> {
    let usage =
        tokio::time::timeout(MEASURE_LIMIT, session.send("Runtime.getHeapUsage", json!({}))).await.ok()?.ok()?;
    Some(["usedSize", "embedderHeapUsedSize", "backingStorageSize"].iter().map(|key| usage.number(key) as u64).sum())
}

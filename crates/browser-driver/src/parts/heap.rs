//! The memory that a tab's scripts and documents take.

use std::{collections::HashMap, sync::Arc, time::Duration};

use parking_lot::Mutex;

use crate::{
    Tab,
    cdp::{self, CdpSession},
};

/// A heap that has grown by less is not worth stopping its page for.
const WORTH_COLLECTING_BYTES: u64 = 32 << 20;
const MEASURE_LIMIT: Duration = Duration::from_millis(500);
const COLLECT_LIMIT: Duration = Duration::from_secs(10);

/// Measures a tab's memory, and collects its garbage.
pub struct Heap {
    tab: Arc<Tab>,
    /// The size of each session's heap when it last had no garbage worth collecting.
    sizes: Mutex<HashMap<Arc<str>, u64>>,
}

impl Heap {
    pub(crate) fn new(tab: Arc<Tab>) -> Self {
        Self { sizes: Mutex::default(), tab }
    }

    /// The bytes that the scripts and documents of its process take, unless it is too busy to say.
    pub async fn bytes(&self) -> Option<u64> {
        measure(self.tab.session()).await
    }

    /// Collects the garbage of the tab, and of each cross-site frame and worker, whose heap has grown much.
    pub async fn collect_garbage(&self) {
        let children = self.tab.child_sessions();
        let before = self.sizes.lock().clone();
        let mut after = HashMap::new();
        for session in [self.tab.session()].into_iter().chain(&children) {
            let Some(bytes) = measure(session).await else { continue };
            let mut least = before.get(&session.id).map_or(0, |known| bytes.min(*known));
            if bytes - least >= WORTH_COLLECTING_BYTES {
                let _ = tokio::time::timeout(COLLECT_LIMIT, session.send(cdp::CollectGarbage {})).await;
                least = measure(session).await.unwrap_or(bytes);
            }
            after.insert(session.id.clone(), least);
        }
        *self.sizes.lock() = after;
    }
}

async fn measure(session: &CdpSession) -> Option<u64> {
    let usage = tokio::time::timeout(MEASURE_LIMIT, session.send(cdp::GetHeapUsage {})).await.ok()?.ok()?;
    Some((usage.used_size + usage.embedder_heap_used_size + usage.backing_storage_size) as u64)
}

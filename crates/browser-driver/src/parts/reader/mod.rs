//! Reads what a page shows: as an accessibility snapshot, or as the lines of a lean view.

mod lines;
mod pdf;
mod snapshot;

use std::{sync::Arc, time::Duration};

pub use self::{
    lines::{
        Aspect, FrameLook, LinesVersion, LookOptions, LookPurpose, Popup, Restyled, Rows, ScrollEnd, Scrolled,
        VirtualList,
    },
    pdf::PdfState,
    snapshot::SnapshotOptions,
};
use crate::{Error, Result, Tab, error::within, tab::SNAPSHOT_LIMIT};

/// Reads a tab's content, across its frames.
pub struct Reader {
    pub(crate) tab: Arc<Tab>,
}

/// Retries `read` while a navigation destroys its document. The outer error of `read` is a failure to find the frame.
async fn read_a_document<T, F>(doing: &str, read: impl Fn() -> F) -> Result<T>
where
    F: Future<Output = Result<Result<T>>>,
{
    within(SNAPSHOT_LIMIT, doing, async {
        loop {
            match read().await? {
                Err(Error::DocumentGone) => tokio::time::sleep(Duration::from_millis(5)).await,
                done => return done,
            }
        }
    })
    .await
}

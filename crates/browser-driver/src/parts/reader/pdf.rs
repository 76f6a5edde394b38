//! The PDF that a frame shows. The browser's viewer has its bytes, so the request that made it is never repeated.

use std::time::Duration;

use serde::Deserialize;
use serde_json::json;

use super::Reader;
use crate::{
    Error, Result,
    cdp::{self, CallArgument},
    error::within,
    scripts::{PDF, main_world_call},
    stream::CHUNK_BYTES,
    tab::{Handle, World},
};

/// The start of the URLs of the viewer's own frames and files.
const VIEWER: &str = "chrome-extension://";
/// A view waits this long for the number of pages.
const DESCRIBING_LIMIT: Duration = Duration::from_secs(3);

/// What the viewer has made of a PDF.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "the names say it")]
pub enum PdfState {
    Loading,
    Locked,
    Damaged,
    Pages(u32),
}

impl Reader {
    async fn viewer_in(&self, frame: &str) -> Result<World> {
        let found = self.tab.frames.until(|frames| {
            let mut children = frames.all().filter(|(_, child)| child.parent.as_deref() == Some(frame));
            children.find(|(_, child)| child.url.starts_with(VIEWER) && child.parsed)?.1.main_world.clone()
        });
        found.await
    }

    pub(super) async fn pdf_state(&self, frame: &str) -> PdfState {
        let asking =
            async { self.viewer_in(frame).await?.invoke(&main_world_call(PDF, "describe"), vec![], true).await };
        let answer = tokio::time::timeout(DESCRIBING_LIMIT, asking).await.ok().and_then(Result::ok);
        answer.and_then(|answer| serde_json::from_value(answer.value).ok()).unwrap_or(PdfState::Loading)
    }

    /// The file that the frame shows, if it has at most `most_bytes`.
    pub async fn pdf_bytes(&self, frame: &str, most_bytes: u64, limit: Duration) -> Result<Vec<u8>> {
        within(limit, "waiting for the browser's PDF viewer", async {
            let viewer = self.viewer_in(frame).await?;
            let request = CallArgument::Value(json!({ "limit": most_bytes, "pieceSize": CHUNK_BYTES }));
            let opened = viewer.invoke(&main_world_call(PDF, "open"), vec![request], false).await.map_err(|error| {
                Error::Refused(format!("This browser's viewer does not give out its PDF. Download it instead. {error}"))
            })?;
            let too_large = || Error::Refused(format!("The PDF is over the limit of {} MiB.", most_bytes >> 20));
            let next = Handle::of(&viewer.session, opened).ok_or_else(too_large)?;
            let mut bytes = Vec::new();
            loop {
                let piece = viewer.invoke("next => next()", vec![next.as_argument()], true).await?.value;
                match piece.as_str().unwrap_or_default() {
                    "" => return Ok(bytes),
                    piece => bytes.extend(cdp::bytes_of(piece.to_owned(), true)),
                }
            }
        })
        .await
    }
}

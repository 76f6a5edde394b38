//! Downloads, which the browser stages under their ids until the owner takes them.

use std::{collections::HashMap, path::PathBuf, sync::Arc};

use parking_lot::Mutex;
use tokio::sync::watch;

use crate::{Error, GroupContext, Result, cdp};

/// The disk holds everyone's sessions, so a download that is larger than this has to leave this much of it free.
const RESERVED_BYTES: f64 = 256.0 * 1048576.0;

/// The staged file, or why there is none.
type Outcome = std::result::Result<PathBuf, &'static str>;

/// A download that has begun.
#[derive(Clone)]
pub struct Download {
    /// The file name that the site suggests. It is the site's text, not a safe path.
    pub suggested_name: String,
    pub(crate) id: String,
    outcome: watch::Receiver<Option<Outcome>>,
}

impl Download {
    /// Waits for the end, and gives the staged file, which the caller should move away.
    pub async fn finished(&self) -> Result<PathBuf> {
        let outcome = self.outcome.clone().wait_for(Option::is_some).await.ok().and_then(|outcome| outcome.clone());
        outcome.unwrap_or(Err("the browser is gone")).map_err(|why| Error::Refused(why.into()))
    }
}

struct Running {
    context: Arc<GroupContext>,
    outcome: watch::Sender<Option<Outcome>>,
}

impl Running {
    fn cancel(self, id: &str, why: &'static str) {
        let browser_context_id = self.context.context_param();
        self.context.browser().root().post(cdp::CancelDownload { guid: id.into(), browser_context_id });
        self.outcome.send_replace(Some(Err(why)));
    }

    fn has_room_for(&self, event: &cdp::DownloadProgress) -> bool {
        let received = event.received_bytes;
        let total = event.total_bytes;
        let free = || {
            let folder = self.context.staging_folder()?.ancestors().find(|it| it.exists())?;
            forge_system::free_space(folder).ok().map(|bytes| bytes as f64)
        };
        total.max(received) < RESERVED_BYTES
            || free().is_none_or(|free| free > (total - received).max(0.0) + RESERVED_BYTES)
    }
}

#[derive(Default)]
pub(crate) struct Downloads(Mutex<HashMap<String, Running>>);

impl Downloads {
    pub fn begin(&self, context: &Arc<GroupContext>, event: &cdp::DownloadWillBegin) -> Download {
        let (sender, outcome) = watch::channel(None);
        let id = &event.guid;
        let running = Running { context: context.clone(), outcome: sender };
        if context.options().refuse_downloads {
            running.cancel(id, "acceptDownloads is false");
        } else if context.staging_folder().is_none() && context.context_id().is_some() {
            running.cancel(id, "downloads do not cross from a remote browser. Use a local session for this file");
        } else {
            self.0.lock().insert(id.to_owned(), running);
        }
        Download { suggested_name: event.suggested_filename.clone(), id: id.to_owned(), outcome }
    }

    pub fn progress(&self, event: &cdp::DownloadProgress) {
        let id = &event.guid;
        let state = event.state;
        let mut all = self.0.lock();
        if state == cdp::DownloadState::InProgress && all.get(id).is_none_or(|running| running.has_room_for(event)) {
            return;
        }
        let Some(running) = all.remove(id) else { return };
        let outcome = match (state, running.context.staging_folder()) {
            (cdp::DownloadState::InProgress, _) => return running.cancel(id, "it would fill the disk"),
            (_, None) => Err("an attached browser keeps its own downloads, in its own folder"),
            (cdp::DownloadState::Completed, Some(folder)) => Ok(folder.join(id)),
            _ => Err("the download was cancelled or failed"),
        };
        running.outcome.send_replace(Some(outcome));
    }

    /// Cancels the downloads that a closing group would have taken. On a profile they would go on with no owner.
    pub fn cancel_those_of(&self, context: &Arc<GroupContext>) {
        let is_its = |running: &Running| Arc::ptr_eq(&running.context, context);
        let cancelled: Vec<_> = self.0.lock().extract_if(|_, running| is_its(running)).collect();
        for (id, running) in cancelled.into_iter().filter(|_| context.staging_folder().is_some()) {
            running.cancel(&id, "its session was closed");
        }
    }

    /// Fails the downloads of a browser that is gone.
    pub fn abandon(&self) {
        self.0.lock().clear();
    }
}

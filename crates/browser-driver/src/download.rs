//! Downloads, which the browser stages under their ids until the owner takes them.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::watch;

use crate::{Error, Result, cdp::Fields};

/// A download that has begun.
#[derive(Clone)]
pub struct Download {
    /// The file name that the site suggests. It is the site's text, not a safe path.
    pub suggested_name: String,
    pub(crate) id: String,
    staged: Option<PathBuf>,
    /// Whether it completed, once it has ended.
    outcome: watch::Receiver<Option<bool>>,
}

impl Download {
    /// Waits for the end, and gives the staged file, which the caller should move away.
    pub async fn finished(&self) -> Result<PathBuf> {
        let completed =
            self.outcome.clone().wait_for(Option::is_some).await.is_ok_and(|outcome| *outcome == Some(true));
        match &self.staged {
            Some(path) if completed => Ok(path.clone()),
            Some(_) => Err(Error::Refused("the download was cancelled or failed".into())),
            None => Err(Error::Refused("an attached browser keeps its own downloads, in its own folder".into())),
        }
    }
}

#[derive(Default)]
pub(crate) struct Downloads(Mutex<HashMap<String, watch::Sender<Option<bool>>>>);

impl Downloads {
    pub fn begin(&self, staging: Option<&Path>, event: &Value) -> Download {
        let (sender, outcome) = watch::channel(None);
        self.0.lock().insert(event.text("guid").to_owned(), sender);
        let staged = staging.map(|folder| folder.join(event.text("guid")));
        let id = event.text("guid").to_owned();
        Download { suggested_name: event.text("suggestedFilename").to_owned(), id, staged, outcome }
    }

    pub fn progress(&self, event: &Value) {
        let state = event.text("state");
        if state != "inProgress"
            && let Some(sender) = self.0.lock().remove(event.text("guid"))
        {
            sender.send_replace(Some(state == "completed"));
        }
    }

    /// Fails the downloads of a browser that is gone.
    pub fn abandon(&self) {
        self.0.lock().clear();
    }
}

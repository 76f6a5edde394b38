//! A person's pause of a session. The forks that run a flow's rows share the pause of their source.

use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use super::Session;
use crate::{
    activity::{Entry, OpenEntry, Outcome},
    error::Result,
    handoff::Pause,
};

#[derive(Default)]
pub(super) struct Pauses {
    /// The session whose flow this one runs rows of.
    source: OnceLock<Arc<Session>>,
    entry: Mutex<Option<OpenEntry>>,
}

impl Session {
    /// Makes this session a fork that runs rows for `source`.
    pub fn work_for(&self, source: &Arc<Self>) {
        self.pauses.source.get_or_init(|| source.clone());
        self.retained.oversight.work_for(&source.retained.oversight);
    }

    /// The session that agents know this one as.
    pub fn source(&self) -> &Self {
        self.pauses.source.get().map_or(self, |source| source)
    }

    pub fn pause(&self) -> Option<Pause> {
        self.attendance.pause().or(self.source().attendance.pause())
    }

    /// Holds the session's calls and the steps of its flows. The call that is running ends as usual.
    pub fn begin_pause(&self, takes_tabs: bool) {
        if let Some(source) = self.pauses.source.get() {
            source.begin_pause(false);
            if !takes_tabs {
                return;
            }
        }
        if self.attendance.pause().is_none_or(|pause| takes_tabs && !pause.has_tabs) {
            let entry = Entry::new(if takes_tabs { Entry::TAKEOVER } else { Entry::PAUSE }, Outcome::Unfinished);
            let open = self.retained.trail.begin(entry, takes_tabs.then(|| self.retained.requests.begin_call()));
            self.pauses.entry.lock().replace(open).into_iter().for_each(|pause| pause.end(Outcome::Ok, None));
        }
        self.attendance.begin_pause(takes_tabs);
    }

    /// Lets the agent go on, with the person's words.
    pub fn resume(&self, words: &str) -> Result<()> {
        let source = self.pauses.source.get().filter(|source| source.attendance.pause().is_some());
        if source.is_none() || self.attendance.pause().is_some() {
            self.attendance.resume(words)?;
            let words = Some(words.trim()).filter(|words| !words.is_empty());
            self.pauses.entry.lock().take().into_iter().for_each(|pause| pause.end(Outcome::Ok, words));
            self.touch(false);
        }
        source.map_or(Ok(()), |source| source.resume(words))
    }

    /// Waits for as long as a person has the session, or has paused its source.
    pub async fn until_released(&self) {
        while self.attendance.is_held() || self.pause().is_some() {
            self.attendance.until_held(false).await;
            self.source().attendance.until_unpaused().await;
        }
    }
}

//! A session's saved state: in its file, or in memory if it has no file or the disk will not take it.

use std::sync::Arc;

use parking_lot::Mutex;

use crate::{
    error::Result,
    store::{Record, Saved, Store, Tabs},
};

pub(super) struct SavedState {
    store: Arc<dyn Store>,
    memory: Mutex<Memory>,
}

#[derive(Default)]
struct Memory {
    /// The state that has not been written to the file yet.
    unwritten: Option<Arc<Saved>>,
    /// Why the last write failed, if it did.
    failure: Option<String>,
    /// The state's current tab, once that is known.
    page: Option<Option<(String, String)>>,
}

impl SavedState {
    pub fn new(store: Arc<dyn Store>) -> Self {
        Self { store, memory: Mutex::default() }
    }

    pub async fn read(&self, record: &Record) -> Result<Option<Saved>> {
        let unwritten = self.memory.lock().unwritten.clone();
        match (unwritten, &record.state_file) {
            (None, Some(file)) => self.store.read_state(file.clone()).await,
            (unwritten, _) => Ok(unwritten.map(Arc::unwrap_or_clone)),
        }
    }

    /// Keeps the state, if one is given, and then the record. After a failure the last good files stay.
    ///
    /// The record comes second so that it never stands on disk without the login that it is to start with.
    pub async fn write(&self, record: &Record, state: Option<Saved>) -> Result<()> {
        let written = async {
            self.write_state_file(record, state).await?;
            match record.state_file {
                Some(_) => self.store.write_record(record.clone()).await,
                None => Ok(()),
            }
        };
        self.note_outcome(written.await)
    }

    /// The same where the record is on disk as it stands.
    pub async fn write_state(&self, record: &Record, state: Option<Saved>) -> Result<()> {
        self.note_outcome(self.write_state_file(record, state).await)
    }

    /// Writes the state. With no new state, retries the state that an earlier write left in memory.
    async fn write_state_file(&self, record: &Record, state: Option<Saved>) -> Result<()> {
        let unwritten = {
            let mut memory = self.memory.lock();
            if let Some(state) = state {
                memory.page = Some(page_of(&state.forge.tabs));
                memory.unwritten = Some(Arc::new(state));
            }
            memory.unwritten.clone()
        };
        if let Some((file, state)) = record.state_file.clone().zip(unwritten) {
            self.store.write_state(file, state).await?;
            self.memory.lock().unwritten = None;
        }
        Ok(())
    }

    /// Remembers whether saving works, for answers to tell.
    pub fn note_outcome(&self, outcome: Result<()>) -> Result<()> {
        self.memory.lock().failure = outcome.as_ref().err().map(ToString::to_string);
        outcome
    }

    pub fn failure(&self) -> Option<String> {
        self.memory.lock().failure.clone()
    }

    pub async fn delete(&self, record: &Record) -> Result<()> {
        *self.memory.lock() = Memory { page: Some(None), ..Memory::default() };
        if record.state_file.is_some() { self.store.delete(record.clone()).await } else { Ok(()) }
    }

    /// The address and title of the state's current tab.
    pub async fn page(&self, record: &Record) -> Option<(String, String)> {
        if let Some(known) = self.memory.lock().page.clone() {
            return known;
        }
        let tabs = self.store.read_tabs(record.state_file.clone()?).await?;
        self.memory.lock().page.get_or_insert(page_of(&tabs)).clone()
    }
}

fn page_of(tabs: &Tabs) -> Option<(String, String)> {
    let tab = tabs.list.get(tabs.current).filter(|tab| !tab.url.is_empty())?;
    Some((tab.url.clone(), tab.title.clone()))
}

//! Where sessions' records and states are written. The trait lets tests make any write wait or fail.

use std::{fs, io, path::PathBuf, sync::Arc};

use async_trait::async_trait;

use super::{Record, Saved, Tabs};
use crate::{
    Error,
    error::Result,
    fs::{Format, off_thread},
    vault::Vault,
};

#[async_trait]
pub(crate) trait Store: Send + Sync {
    async fn read_state(&self, file: PathBuf) -> Result<Option<Saved>>;

    /// The tabs in a state file, if it can be read. A damaged file stays in place, for the next opening to report.
    async fn read_tabs(&self, file: PathBuf) -> Option<Tabs>;

    async fn write_state(&self, file: PathBuf, state: Arc<Saved>) -> Result<()>;

    async fn write_record(&self, record: Record) -> Result<()>;

    /// Deletes a session's record and its state.
    async fn delete(&self, record: Record) -> Result<()>;
}

/// The real store: the folder of the records, and the vault that encrypts states.
pub(crate) struct Disk(pub PathBuf, pub Vault);

impl Disk {
    fn record_file(&self, record: &Record) -> PathBuf {
        self.0.join(&record.id).with_extension("json")
    }
}

#[async_trait]
impl Store for Disk {
    async fn read_state(&self, file: PathBuf) -> Result<Option<Saved>> {
        Saved::load(file, &self.1).await
    }

    async fn read_tabs(&self, file: PathBuf) -> Option<Tabs> {
        let vault = self.1.clone();
        off_thread(move || Saved::read(&file, Some(&vault)).map(|state| state.forge.tabs)).await.ok()
    }

    async fn write_state(&self, file: PathBuf, state: Arc<Saved>) -> Result<()> {
        let vault = self.1.clone();
        off_thread(move || state.write(&file, Some(&vault))).await
    }

    async fn write_record(&self, record: Record) -> Result<()> {
        let file = self.record_file(&record);
        off_thread(move || Format::SESSION_RECORD.write(&file, &record)).await
    }

    async fn delete(&self, record: Record) -> Result<()> {
        let files: Vec<PathBuf> = [self.record_file(&record)].into_iter().chain(record.state_file).collect();
        off_thread(move || {
            files.into_iter().try_for_each(|file| match fs::remove_file(&file) {
                Err(error) if error.kind() != io::ErrorKind::NotFound => Err(Error::file("delete", file)(error)),
                _ => Ok(()),
            })
        })
        .await
    }
}

//! Keeps what a profile's own files lose: session cookies always, and the latest changes when the browser is killed.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use browser_driver::{Browser, CaptureDepth, ContextOptions, Jar, OriginState, PageGroup};

use crate::{
    Error,
    error::Result,
    store::{Saved, Tabs},
    vault::Vault,
};

pub(crate) const FILE_NAME: &str = "forge-state.json";
/// A running browser has written a change to its profile after this long.
const FLUSH_TIME: Duration = Duration::from_secs(300);

pub(crate) struct ProfileKeeper {
    file: PathBuf,
    vault: Vault,
    /// A group without tabs, for work on the profile that is no session's.
    group: PageGroup,
    /// The revision of the jar that the file holds. `None` once the browser has been closed.
    written: tokio::sync::Mutex<Option<u64>>,
}

impl ProfileKeeper {
    /// What the profile's last browser had and its own files do not. A damaged file is reported in `missing`.
    ///
    /// It has to be read before a browser starts there.
    pub async fn load(folder: &Path, vault: &Vault, missing: &mut Vec<String>) -> Result<Saved> {
        let mut saved = match Saved::load(folder.join(FILE_NAME), vault).await {
            Err(error @ Error::Damaged { .. }) => {
                missing.push(format!("the profile's session cookies ({error})"));
                None
            }
            loaded => loaded?,
        }
        .unwrap_or_default();
        if was_used_since(folder) {
            saved.keep_only_what_profiles_drop();
        }
        Ok(saved)
    }

    /// Puts what [`load`](Self::load) gave into the profile's new browser, and takes out what had been deleted.
    pub async fn restore(folder: &Path, saved: Saved, browser: &Browser, vault: &Vault) -> Result<Self> {
        crate::fs::clear_unfinished(folder);
        let group = PageGroup::on_profile(browser, ContextOptions::default(), None).await?;
        if saved != Saved::default() {
            browser.jar().remember(
                saved.forge.visited.into_iter().map(|origin| OriginState { origin, ..OriginState::default() }),
            );
            let deleted = &saved.forge.deleted_cookies;
            if !deleted.is_empty() {
                group.delete_cookies(|cookie| deleted.iter().any(|deleted| deleted.is_same_as(cookie))).await?;
            }
            group.put_cookies(&saved.cookies).await?;
            group.restore_origins(&saved.origins).await?;
            group.cookies().await?;
        }
        Ok(Self {
            file: folder.join(FILE_NAME),
            vault: vault.clone(),
            group,
            written: Some(browser.jar().revision()).into(),
        })
    }

    /// The profile's whole login as of now.
    pub async fn read_login(&self) -> Result<Saved> {
        self.group.capture(CaptureDepth::Exact).await?;
        let mut login = Saved::new(self.group.jar().export(), Tabs::default());
        login.forge.not_carried = self.group.jar().skipped();
        Ok(login)
    }

    /// Writes the jar down if it has changed.
    pub async fn checkpoint(&self) -> Result<()> {
        let mut written = self.written.lock().await;
        let jar = self.group.jar();
        let revision = jar.revision();
        if written.is_some_and(|written| written != revision) {
            self.write(jar, false).await?;
            *written = Some(revision);
        }
        Ok(())
    }

    /// Closes the browser, dead or alive, and writes down what its profile will lack.
    pub async fn close_browser(&self, browser: &Browser) {
        let mut written = self.written.lock().await;
        let alive = self.group.cookies().await.is_ok();
        let flushed = browser.close().await && alive;
        *written = None;
        if let Err(error) = self.write(browser.jar(), flushed).await {
            tracing::warn!(%error, "a profile's session cookies were not saved");
        }
    }

    async fn write(&self, jar: &Jar, flushed: bool) -> Result<()> {
        let mut saved = Saved::new(jar.export_unflushed(), Tabs::default());
        saved.forge.deleted_cookies = jar.deleted_cookies();
        if flushed {
            // The profile has the rest, and another program may change it there before we are back.
            saved.keep_only_what_profiles_drop();
        }
        saved.forge.visited = jar.origins_in_use();
        saved.store(self.file.clone(), &self.vault).await
    }
}

/// Whether a browser ran on the profile well after our file was written. Its own files are then the newer ones.
fn was_used_since(folder: &Path) -> bool {
    let modified = |name: &str| folder.join(name).metadata().and_then(|file| file.modified()).ok();
    modified(FILE_NAME).zip(modified("Local State")).is_some_and(|(ours, its)| its > ours + FLUSH_TIME)
}

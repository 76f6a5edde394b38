//! Keeps what a profile's own files lose: session cookies always, and the latest changes when the browser is killed.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use browser_driver::{Browser, ContextOptions, Jar, OriginState, PageGroup};

use crate::{
    Error,
    error::Result,
    store::{Saved, Tabs},
};

pub(crate) const FILE_NAME: &str = "forge-state.json";
/// A running browser has written a change to its profile after this long.
const FLUSH_TIME: Duration = Duration::from_secs(300);

pub(crate) struct ProfileKeeper {
    file: PathBuf,
    /// A group without tabs, for work on the profile that is no session's.
    pub group: PageGroup,
    /// The revision of the jar that the file holds. `None` once the browser has been closed.
    written: tokio::sync::Mutex<Option<u64>>,
}

impl ProfileKeeper {
    /// Whether a browser ran on the profile well after our file was written. Its own files are then the newer ones.
    pub fn was_used_since(folder: &Path) -> bool {
        let modified = |name: &str| folder.join(name).metadata().and_then(|file| file.modified()).ok();
        modified(FILE_NAME).zip(modified("Local State")).is_some_and(|(ours, its)| its > ours + FLUSH_TIME)
    }

    /// Puts back what the profile's last browser had and its files do not.
    pub async fn restore(
        folder: &Path,
        was_used_since: bool,
        browser: &Browser,
        notes: &mut Vec<String>,
    ) -> Result<Self> {
        crate::fs::clear_unfinished(folder);
        let file = folder.join(FILE_NAME);
        let saved = match Saved::load(file.clone()).await {
            Err(error @ Error::Damaged { .. }) => {
                notes.push(format!("The profile's session cookies were not restored. {error}."));
                None
            }
            loaded => loaded?,
        };
        let group = PageGroup::on_profile(browser, ContextOptions::default()).await?;
        if let Some(mut saved) = saved {
            if was_used_since {
                saved.keep_only_what_profiles_drop();
            }
            browser.jar().remember(
                saved.forge.visited.into_iter().map(|origin| OriginState { origin, ..OriginState::default() }),
            );
            group.put_cookies(&saved.cookies).await?;
            group.restore_origins(&saved.origins).await?;
            group.cookies().await?;
        }
        Ok(Self { file, group, written: Some(browser.jar().revision()).into() })
    }

    /// Writes the jar down if it has changed.
    pub async fn checkpoint(&self) -> Result<()> {
        let (mut written, jar) = (self.written.lock().await, self.group.jar());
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
        if flushed {
            // The profile has the rest, and another program may change it there before we are back.
            saved.keep_only_what_profiles_drop();
        }
        saved.forge.visited = jar.origins();
        saved.store(self.file.clone()).await
    }
}

impl Saved {
    pub fn keep_only_what_profiles_drop(&mut self) {
        self.cookies.retain(|cookie| cookie.expires < 0.0);
        self.origins.clear();
    }
}

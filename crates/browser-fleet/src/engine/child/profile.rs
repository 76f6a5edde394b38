//! A profile that a child has to itself: the lock on it, and what its own files lose.

use std::{fs::File, path::Path, time::Duration};

use browser_driver::{Error as DriverError, profile_holder};

use crate::{
    Error,
    error::Result,
    hosts::{PROFILE_STATE_FILE, ProfileKeeper},
    store::Saved,
    vault::Vault,
};

/// Older deletions have long reached the profile's own files.
pub(super) const MAX_DELETED_COOKIES: usize = 1000;
/// How often a profile's lock is checked. A browser outlives its dead child process by a moment.
const LOCK_CHECKS: u32 = 30;
const LOCK_CHECK_INTERVAL: Duration = Duration::from_millis(100);

/// Whether a profile's browser has written out all that it had.
#[derive(Clone, Copy, Eq, PartialEq)]
pub(super) enum Flushed {
    Yes,
    No,
}

/// Takes the lock that keeps other children off a profile, unless one has it. It lasts as long as the file.
pub(super) fn claim(folder: &Path) -> Result<Option<File>> {
    let path = folder.join("forge-engine.lock");
    let file = forge_system::create_private_folder(folder).and_then(|()| File::create(&path));
    let file = file.map_err(Error::file("write", path))?;
    Ok(file.try_lock().is_ok().then_some(file))
}

pub(super) async fn until_free(folder: &Path) -> Result<(), DriverError> {
    let mut checks = 0;
    while let Some(holder) = profile_holder(folder) {
        if checks == LOCK_CHECKS {
            return Err(DriverError::ProfileLocked { profile: folder.to_owned(), holder });
        }
        checks += 1;
        tokio::time::sleep(LOCK_CHECK_INTERVAL).await;
    }
    Ok(())
}

/// Keeps what the profile's own files lose, as the native engine does.
pub(super) async fn write(folder: &Path, mut state: Saved, flushed: Flushed, vault: &Vault) -> Result<()> {
    let mut visited = ProfileKeeper::load(folder, vault, &mut Vec::new()).await?.forge.visited;
    visited.extend(state.origins.iter().map(|origin| origin.origin.clone()));
    visited.sort();
    visited.dedup();
    state.forge.tabs = Default::default();
    state.forge.visited = visited;
    state.origins.iter_mut().for_each(|origin| origin.indexed_db = None);
    if flushed == Flushed::Yes {
        state.keep_only_what_profiles_drop();
    }
    state.store(folder.join(PROFILE_STATE_FILE), vault).await
}

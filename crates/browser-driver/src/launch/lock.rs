//! Finds the process that holds the lock of a profile folder.

use std::{
    path::Path,
    time::{Duration, Instant},
};

use forge_system::ProfileHolder;

use super::process::EXIT_GRACE;

/// Describes the live process that holds `profile`. A lock whose process is gone is cleared.
pub fn profile_holder(profile: &Path) -> Option<String> {
    forge_system::profile_holder(profile).map(|holder| holder.description)
}

/// Gives the holder of `profile` a moment to exit, if it is a browser whose driver may just have died.
pub(super) async fn until_released(profile: &Path) -> Option<String> {
    let deadline = Instant::now() + EXIT_GRACE;
    loop {
        let ProfileHolder { description, pid } = forge_system::profile_holder(profile)?;
        let is_driven = pid
            .and_then(forge_system::command_line)
            .is_none_or(|line| line.is_empty() || line.contains("--remote-debugging-pipe"));
        if !is_driven || Instant::now() > deadline {
            return Some(description);
        }
        tokio::time::sleep(Duration::from_millis(25)).await;
    }
}

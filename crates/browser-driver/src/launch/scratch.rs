//! The temporary folders that stay when a browser, or the process that started it, is killed.

use std::{fs, path::Path, time::Duration};

use futures_util::future::join_all;

use super::lock::until_released;

/// A browser's helpers go on writing for a moment after it has given up its profile.
const SWEEPS: u32 = 3;
const SWEEP_PAUSE: Duration = Duration::from_millis(100);

/// Deletes what is in `root` now, each folder once its browser has exited. What is put there later is not touched.
pub fn clear_scratch(root: &Path) -> impl Future<Output = ()> + use<> {
    let folders: Vec<_> = fs::read_dir(root).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    async {
        join_all(folders.into_iter().map(async |folder| {
            if until_released(&folder.join("profile")).await.is_none() {
                for _ in 0..SWEEPS {
                    tokio::time::sleep(SWEEP_PAUSE).await;
                    let _ = tokio::fs::remove_dir_all(&folder).await;
                }
            }
        }))
        .await;
    }
}

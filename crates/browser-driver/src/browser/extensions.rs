//! Unpacked extensions in a browser of ours.
//!
//! They are loaded over the pipe: Google Chrome ignores `--load-extension`, and that switch reports no failure.

use super::Browser;
use crate::{Error, LaunchOptions, Result, cdp};

impl Browser {
    pub(super) async fn load_extensions(&self, options: &LaunchOptions) -> Result<()> {
        for (id, folder) in &options.extensions {
            let failed = |cause: &str| Error::Extension {
                id: id.clone(),
                folder: folder.clone(),
                cause: cause.trim_end_matches('.').into(),
            };
            if !folder.is_dir() {
                return Err(failed("there is no such folder"));
            }
            if !folder.join("manifest.json").is_file() {
                return Err(failed("the folder has no manifest.json"));
            }
            match self.command(cdp::LoadUnpacked { path: folder.to_string_lossy().into() }).await {
                Err(Error::Protocol { message, .. }) => return Err(failed(&message)),
                loaded => loaded?,
            };
        }
        Ok(())
    }
}

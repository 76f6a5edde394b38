//! How a browser process ended, and what that says of a launch that failed.

use std::{process::ExitStatus, time::Duration};

use super::LaunchOptions;
use crate::{Error, StartError};

/// Chromium's exit code when another browser has its profile.
const PROFILE_IN_USE: i32 = 21;

#[derive(Clone)]
pub(crate) struct Ending {
    pub status: ExitStatus,
    /// The program, and the last lines of its output.
    pub log: Vec<String>,
}

impl Ending {
    /// The error of a browser that exited before it answered.
    pub fn failed_launch(self, options: &LaunchOptions) -> Error {
        let log = format!("{}\n<process did exit: {}>", self.log.join("\n"), self.status);
        if log.contains("cannot open shared object file") {
            return StartError::MissingLibrary { channel: options.channel.clone(), log }.into();
        }
        match options.user_data_dir.clone() {
            // Another browser took the profile after we had looked at its lock.
            Some(profile) if self.status.code() == Some(PROFILE_IN_USE) => {
                Error::ProfileLocked { profile, holder: "another browser".into() }
            }
            _ => StartError::Exited { log }.into(),
        }
    }

    /// The error of a browser that was ended because it had not answered within `limit`.
    pub fn late_launch(self, limit: Duration) -> Error {
        StartError::Timeout { limit, log: format!("  - {}", self.log.join("\n  - ")) }.into()
    }
}

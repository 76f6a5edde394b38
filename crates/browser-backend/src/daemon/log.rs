//! The log file of a detached daemon, which is its standard error.

use std::fs::{self, File};

use anyhow::{Context, Result};

use crate::home::Home;

pub const NAME: &str = "daemon.log";
const OLDER: &str = "daemon.log.1";
const MAX_BYTES: u64 = 5 << 20;

pub fn open(home: &Home) -> Result<File> {
    let path = home.join(NAME);
    File::options().create(true).append(true).open(&path).with_context(|| format!("cannot open {}", path.display()))
}

/// Starts a new file if this one is full. One older file is kept.
pub fn rotate(home: &Home) -> Result<()> {
    if fs::metadata(home.join(NAME)).is_ok_and(|file| file.len() > MAX_BYTES) {
        forge_system::rename(home.join(NAME), home.join(OLDER))?;
        forge_system::redirect_stderr(open(home)?)?;
    }
    Ok(())
}

//! Renaming and replacing files. On Windows that fails while a virus scanner or an indexer has either file open.

use std::{
    fs, io,
    path::Path,
    time::{Duration, Instant},
};

use tempfile::NamedTempFile;

use crate::platform::files::is_held_open;

const RETRY_FOR: Duration = Duration::from_secs(2);
const PAUSE: Duration = Duration::from_millis(20);

/// [`fs::rename`], retried while another program has the file open. This blocks.
pub fn rename(from: impl AsRef<Path>, to: impl AsRef<Path>) -> io::Result<()> {
    let started = Instant::now();
    loop {
        match fs::rename(&from, &to) {
            Err(error) if should_retry(&error, started) => std::thread::sleep(PAUSE),
            outcome => return outcome,
        }
    }
}

/// [`NamedTempFile::persist`], retried likewise. After a failure the temporary file is gone.
pub fn persist<F>(mut file: NamedTempFile<F>, path: &Path) -> io::Result<F> {
    let started = Instant::now();
    loop {
        match file.persist(path) {
            Err(failure) if should_retry(&failure.error, started) => file = failure.file,
            outcome => return outcome.map_err(|failure| failure.error),
        }
        std::thread::sleep(PAUSE);
    }
}

fn should_retry(error: &io::Error, started: Instant) -> bool {
    is_held_open(error) && started.elapsed() < RETRY_FOR
}

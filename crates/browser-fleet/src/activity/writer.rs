//! Appends entries to the record's files from a thread of its own, and keeps the record within its bounds.
//!
//! Each fleet writes only files that it has made, so several can share a folder.

use std::{
    fs::{self, File},
    io::{self, Write as _},
    path::{Path, PathBuf},
    sync::{Arc, OnceLock, mpsc},
    time::{Duration, Instant, SystemTime},
};

use forge_primitives::random_id;
use jiff::Timestamp;
use parking_lot::Mutex;
use serde_json::json;
use tokio::sync::oneshot;

use super::{Entry, Found, Outcome, Query, folder_in, picture_file, read};
use crate::{
    config::ActivityBounds,
    fs::{Format, files_in},
};

/// A file is followed by a new one when it is this large or this old, so that the oldest entries can be deleted.
const FILE_BYTES: u64 = 1 << 20;
const FILE_TIME: Duration = Duration::from_secs(24 * 3600);
/// This much waits in memory for a disk that is full or slow. Further entries are only counted.
const MAX_WAITING_BYTES: usize = 8 << 20;
const RETRY_PAUSE: Duration = Duration::from_secs(1);

/// A cheap handle to a fleet's writer. It drops all entries until it has been given a home.
#[derive(Clone, Default)]
pub(crate) struct Writer(Arc<OnceLock<Started>>);

struct Started {
    shared: Arc<Shared>,
    /// Wakes the thread, which ends when this is dropped.
    wake: mpsc::SyncSender<()>,
}

struct Shared {
    home: PathBuf,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    lines: Vec<u8>,
    pictures: Vec<(PathBuf, Vec<u8>)>,
    /// How many entries have found no room, and the first of them.
    dropped: Option<(u64, Entry)>,
    flushes: Vec<oneshot::Sender<()>>,
    bounds: Option<ActivityBounds>,
    failure: Option<String>,
    rounds_written: u64,
}

impl Writer {
    pub fn start(&self, home: PathBuf) {
        self.0.get_or_init(|| {
            let shared = Arc::new(Shared { home, state: Mutex::default() });
            let (wake, woken) = mpsc::sync_channel(1);
            let own = shared.clone();
            if let Err(error) = std::thread::Builder::new().name("activity".into()).spawn(move || own.work(&woken)) {
                shared.state.lock().failure = Some(format!("The activity record is not being written: {error}"));
            }
            Started { shared, wake }
        });
    }

    pub fn home(&self) -> Option<PathBuf> {
        self.0.get().map(|started| started.shared.home.clone())
    }

    fn with_state<T>(&self, work: impl FnOnce(&mut State) -> T) -> Option<T> {
        self.0.get().map(|started| work(&mut started.shared.state.lock()))
    }

    /// Gives the thread work, and tells whether it is there to do it.
    fn ask(&self, work: impl FnOnce(&mut State)) -> bool {
        self.with_state(work);
        self.0.get().is_some_and(|it| it.wake.try_send(()) != Err(mpsc::TrySendError::Disconnected(())))
    }

    /// Takes the bounds of the latest caller.
    pub(super) fn follow(&self, bounds: ActivityBounds) {
        self.with_state(|state| state.bounds = Some(bounds));
    }

    pub(super) fn add(&self, entry: &Entry) {
        self.ask(|state| match state.lines.len() < MAX_WAITING_BYTES {
            true => push_line(&mut state.lines, entry),
            false => state.dropped.get_or_insert_with(|| (0, entry.clone())).0 += 1,
        });
    }

    pub(super) fn add_picture(&self, id: &str, jpeg: Vec<u8>) {
        let Some(path) = self.home().and_then(|home| picture_file(&home, id)) else { return };
        self.ask(|state| {
            let waiting: usize = state.pictures.iter().map(|(_, bytes)| bytes.len()).sum();
            state.pictures.extend((waiting < MAX_WAITING_BYTES).then_some((path, jpeg)));
        });
    }

    /// Waits until all entries so far have been written, or that has failed.
    pub async fn flush(&self) {
        let (flush, done) = oneshot::channel();
        if self.ask(|state| state.flushes.push(flush)) {
            let _ = done.await;
        }
    }

    /// Reads the record on the blocking pool. A failure to write it is among the problems.
    pub async fn find(&self, query: Query) -> Found {
        let Some(home) = self.home() else { return Found::default() };
        let mut found = tokio::task::spawn_blocking(move || read(&home, &query)).await.unwrap_or_default();
        found.problems.extend(self.failure());
        found
    }

    /// Why entries are waiting in memory, if that is so.
    pub fn failure(&self) -> Option<String> {
        self.with_state(|state| state.failure.clone())?
    }

    /// A number that changes whenever something has been written.
    pub fn version(&self) -> u64 {
        self.with_state(|state| state.rounds_written).unwrap_or_default()
    }
}

fn push_line(lines: &mut Vec<u8>, entry: &Entry) {
    serde_json::to_writer(&mut *lines, entry).expect("an entry is plain data");
    lines.push(b'\n');
}

/// The file that is being written.
struct Current {
    path: PathBuf,
    begun: Instant,
    /// With the pictures that were written beside it.
    bytes: u64,
}

impl Shared {
    fn work(&self, woken: &mpsc::Receiver<()>) {
        let mut current = None;
        loop {
            let pause = if self.state.lock().failure.is_some() { RETRY_PAUSE } else { FILE_TIME };
            let is_last = woken.recv_timeout(pause) == Err(mpsc::RecvTimeoutError::Disconnected);
            self.write_round(&mut current);
            if is_last {
                return;
            }
        }
    }

    fn write_round(&self, current: &mut Option<Current>) {
        let mut state = self.state.lock();
        let (mut lines, dropped) = (std::mem::take(&mut state.lines), state.dropped.take());
        let (pictures, flushes) = (std::mem::take(&mut state.pictures), std::mem::take(&mut state.flushes));
        let bounds = state.bounds;
        drop(state);
        let length = lines.len();
        if let Some((count, first)) = &dropped {
            let reason = format!("{count} entries or changes to entries are lost, because they could not be written.");
            let gap = Entry::new(Entry::GAP, Outcome::Error).because(reason);
            push_line(&mut lines, &Entry { id: random_id(), at: first.at, project: first.project.clone(), ..gap });
        }
        let outcome = if lines.is_empty() && pictures.is_empty() {
            Ok(())
        } else {
            self.write(current, &lines, &pictures, bounds)
        };
        let mut state = self.state.lock();
        match outcome {
            Ok(()) => {
                state.rounds_written += u64::from(!lines.is_empty());
                state.failure = None;
            }
            Err(error) => {
                let folder = folder_in(&self.home);
                let failure = format!("The activity record cannot be written to {}: {error}", folder.display());
                if state.failure.replace(failure.clone()).is_none() {
                    tracing::warn!("{failure}");
                }
                lines.truncate(length);
                lines.append(&mut state.lines);
                state.lines = lines;
                let later = state.dropped.take();
                let count = later.iter().chain(&dropped).map(|(count, _)| count).sum();
                state.dropped = dropped.or(later).map(|(_, first)| (count, first));
            }
        }
        drop((state, flushes));
    }

    fn write(
        &self,
        current: &mut Option<Current>,
        lines: &[u8],
        pictures: &[(PathBuf, Vec<u8>)],
        bounds: Option<ActivityBounds>,
    ) -> io::Result<()> {
        let folder = folder_in(&self.home);
        current.take_if(|it| it.bytes >= FILE_BYTES || it.begun.elapsed() >= FILE_TIME || !it.path.exists());
        let mut own = match current.take() {
            Some(own) => own,
            None => {
                forge_system::create_private_folder(&folder)?;
                bounds.into_iter().for_each(|bounds| prune(&folder, bounds));
                let name = format!("{}-{:.8}.jsonl", Timestamp::now().as_millisecond(), random_id());
                Current { path: folder.join(name), begun: Instant::now(), bytes: 0 }
            }
        };
        for (path, jpeg) in pictures {
            // A picture is given up sooner than an entry. Readers say that it is missing.
            let _ = crate::fs::write_private(path, jpeg);
            own.bytes += jpeg.len() as u64;
        }
        // After a failure the next file is a new one, so that a line that is cut off stays the last of its file.
        append(&own.path, lines)?;
        own.bytes += lines.len() as u64;
        *current = Some(own);
        Ok(())
    }
}

fn append(path: &Path, lines: &[u8]) -> io::Result<()> {
    if !path.exists() {
        let header = format!("{}\n", json!({ "version": Format::ACTIVITY.version }));
        return crate::fs::write_private(path, &[header.as_bytes(), lines].concat()).map_err(io::Error::other);
    }
    File::options().append(true).open(path)?.write_all(lines)
}

/// Deletes the files that are too old, and the oldest of the rest until there is room for one more.
fn prune(folder: &Path, bounds: ActivityBounds) {
    let described = |path: PathBuf| path.metadata().and_then(|it| Ok((it.modified()?, it.len(), path))).ok();
    let mut files = Vec::from_iter(files_in(folder).filter_map(described));
    files.sort();
    let oldest = SystemTime::now().checked_sub(Duration::from_secs(u64::from(bounds.days) * 24 * 3600));
    let mut total = FILE_BYTES;
    for (modified, bytes, path) in files.into_iter().rev() {
        total += bytes;
        if total > u64::from(bounds.mebibytes) << 20 || oldest.is_some_and(|oldest| modified < oldest) {
            // Another fleet may have been first.
            let _ = fs::remove_file(path);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn entry(number: usize, padding: usize) -> Entry {
        Entry { id: number.to_string(), ..Entry::new("browser_click", Outcome::Ok).on("x".repeat(padding)) }
    }

    fn writer_in(home: &Path) -> Writer {
        let writer = Writer::default();
        writer.start(home.to_owned());
        writer
    }

    #[tokio::test]
    async fn two_writers_on_one_home_lose_nothing() {
        let home = tempfile::tempdir().unwrap();
        let writers = [writer_in(home.path()), writer_in(home.path())];
        (0..2000).for_each(|number| writers[number % 2].add(&entry(number, 2000)));
        for writer in &writers {
            writer.flush().await;
        }
        let found = read(home.path(), &Query::default());
        assert_eq!((found.entries.len(), found.problems), (2000, Vec::new()));
    }

    #[tokio::test]
    async fn entries_wait_for_a_disk_that_fails_and_those_that_find_no_room_are_counted() {
        let home = tempfile::tempdir().unwrap();
        fs::write(folder_in(home.path()), "in the folder's place").unwrap();
        let writer = writer_in(home.path());
        for number in 0..12 {
            writer.add(&entry(number, 1 << 20));
            writer.flush().await;
        }
        assert!(writer.failure().unwrap().starts_with("The activity record cannot be written to"));
        fs::remove_file(folder_in(home.path())).unwrap();
        writer.flush().await;
        writer.flush().await;
        let (gaps, calls): (Vec<_>, Vec<_>) =
            read(home.path(), &Query::default()).entries.into_iter().partition(|it| it.tool == Entry::GAP);
        assert_eq!((writer.failure(), gaps.len()), (None, 1));
        assert!(gaps[0].reason.as_ref().unwrap().starts_with(&format!("{} entries", 12 - calls.len())));
    }

    #[tokio::test]
    async fn the_record_keeps_to_its_size_and_its_days() {
        let home = tempfile::tempdir().unwrap();
        let folder = folder_in(home.path());
        fs::create_dir(&folder).unwrap();
        let old = folder.join("1-old.jsonl");
        File::create(&old).unwrap().set_modified(SystemTime::now() - FILE_TIME * 3).unwrap();
        let writer = writer_in(home.path());
        writer.follow(ActivityBounds { days: 2, mebibytes: 4 });
        for number in 0..100 {
            writer.add(&entry(number, 100_000));
            writer.flush().await;
            assert!(!old.exists());
        }
        let size: u64 = files_in(&folder).map(|file| file.metadata().unwrap().len()).sum();
        assert!((2 << 20..=4 << 20).contains(&size), "{size}");
        assert_eq!(read(home.path(), &Query::default()).entries.last().unwrap().id, "99");
    }
}

//! A session's video recording: a file for each of its tabs.
//!
//! A file is finished when its tab ends, however that comes about. The recording belongs to the session, so it goes on
//! in new files when the session comes back from a crash or from being put away.

mod clip;
mod encoder;
mod format;

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use browser_driver::{ActionStyle, Page, ShownActions, Size};
use futures_util::future::{BoxFuture, FutureExt, Shared, join_all};
use jiff::Timestamp;
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

pub(crate) use self::format::VideoFormat;
use self::{clip::Clip, encoder::Ffmpeg};
use crate::{Error, caller::Caller, error::Result};

const DEFAULT_FPS: u32 = 25;
const MAX_FPS: u32 = 120;
/// By default a video is the viewport, scaled down to fit this.
const DEFAULT_SIDE: u32 = 800;
const MAX_SIDE: u32 = 8192;
/// Tabs beyond this many in one recording are not recorded.
const MAX_FILES: usize = 500;
const POINTER_PACE: Duration = Duration::from_millis(800);

/// What to record, and where to.
#[derive(Clone, Debug, Default)]
pub(crate) struct Plan {
    /// The first tab's file, which the caller may write. Later tabs add `-1`, `-2` and so on to its name.
    pub file: Option<PathBuf>,
    /// Without a file, the folder for a new `video-<time>`. By default it is the caller's output folder.
    pub folder: Option<PathBuf>,
    /// The format of that new file.
    pub format: VideoFormat,
    pub size: Option<Size>,
    pub fps: Option<u32>,
    /// Whether a drawn mouse pointer travels to each action.
    pub pointer: bool,
}

/// A recording that is under way.
#[derive(Clone, Debug)]
pub(crate) struct VideoStatus {
    pub size: Size,
    /// The recording's files so far. Those of open tabs are not finished yet.
    pub files: Vec<PathBuf>,
}

/// A cheap handle to a session's recorder.
#[derive(Clone, Default)]
pub(crate) struct Recorder(Arc<Mutex<Option<Recording>>>);

struct Recording {
    ffmpeg: Ffmpeg,
    first_file: PathBuf,
    size: Size,
    fps: u32,
    pointer: bool,
    takes: Vec<Take>,
    /// Ends the takes that are running.
    cut: CancellationToken,
}

#[derive(Clone)]
struct Take {
    page_id: String,
    file: PathBuf,
    outcome: Shared<BoxFuture<'static, Result<(), String>>>,
}

impl Recorder {
    /// Starts to record `pages`, and each tab that the session opens later.
    pub fn start(&self, plan: Plan, caller: &Caller, pages: &[Page]) -> Result<()> {
        let mut current = self.0.lock();
        if current.is_some() {
            return Err(Error::refused("Video recording has already been started."));
        }
        let size = frame_size(plan.size, pages.first().and_then(|page| page.emulation.viewport()))?;
        let fps = plan.fps.unwrap_or(DEFAULT_FPS);
        if !(1..=MAX_FPS).contains(&fps) {
            return Err(Error::Argument(format!("fps: {fps} is not between 1 and {MAX_FPS}")));
        }
        let ffmpeg = Ffmpeg::find(&caller.settings)?;
        let first_file = create_first_file(&plan, caller)?;
        let (takes, cut) = Default::default();
        let recording = current.insert(Recording { ffmpeg, first_file, size, fps, pointer: plan.pointer, takes, cut });
        pages.iter().for_each(|page| recording.follow(page));
        Ok(())
    }

    /// Records a new tab, if a recording is under way.
    pub fn follow(&self, page: &Page) {
        if let Some(recording) = &mut *self.0.lock() {
            recording.follow(page);
        }
    }

    pub fn status(&self) -> Option<VideoStatus> {
        let files = |recording: &Recording| recording.takes.iter().map(|take| take.file.clone()).collect();
        self.0.lock().as_ref().map(|recording| VideoStatus { size: recording.size, files: files(recording) })
    }

    /// Finishes the files of tabs that are about to close. The recording goes on with the next tab that opens.
    pub async fn cut(&self) {
        let takes = self.0.lock().as_mut().map(Recording::cut).unwrap_or_default();
        join_all(takes.into_iter().map(|take| take.outcome)).await;
    }

    /// Ends the recording. Gives each tab's finished file, or why there is none.
    pub async fn finish(&self) -> Vec<Result<PathBuf>> {
        let takes = self.0.lock().take().map(|mut recording| recording.cut()).unwrap_or_default();
        join_all(takes.into_iter().map(|Take { file, outcome, .. }| async move {
            match outcome.await {
                Ok(()) => Ok(file),
                Err(cause) => Err(Error::file("record", file)(std::io::Error::other(cause))),
            }
        }))
        .await
    }
}

impl Recording {
    fn follow(&mut self, page: &Page) {
        if self.takes.len() >= MAX_FILES || self.takes.iter().any(|take| take.page_id == page.id()) {
            return;
        }
        if self.pointer {
            let style = ActionStyle { title: Some("display: none".into()), ..ActionStyle::default() };
            page.overlay.show_actions(ShownActions {
                duration: POINTER_PACE,
                position: "top".into(),
                pointer: true,
                style,
            });
        }
        let file = numbered(&self.first_file, self.takes.len());
        let clip = Clip { ffmpeg: self.ffmpeg.clone(), file: file.clone(), size: self.size, fps: self.fps };
        let watcher = page.screencast.watch(self.size);
        let cut = self.cut.clone();
        let is_first = self.takes.is_empty();
        let task = tokio::spawn(async move {
            // Only the first name was checked, so a later one must not lead elsewhere through a link.
            if !is_first && clip.file.is_symlink() {
                return Err("it is a symbolic link".to_owned());
            }
            clip.record(watcher, cut).await.map_err(|error| error.to_string())
        });
        let outcome = task.map(|joined| joined.unwrap_or_else(|error| Err(error.to_string()))).boxed().shared();
        self.takes.push(Take { page_id: page.id().to_owned(), file, outcome });
    }

    fn cut(&mut self) -> Vec<Take> {
        std::mem::take(&mut self.cut).cancel();
        self.takes.clone()
    }
}

/// Creates it now, so that a place that cannot be written is an error at the start and not at the end.
fn create_first_file(plan: &Plan, caller: &Caller) -> Result<PathBuf> {
    let Some(file) = &plan.file else {
        let mut files = caller.files.clone();
        files.output = plan.folder.clone().unwrap_or(files.output);
        return Ok(files.create_stamped("video", plan.format.extension(), Timestamp::now())?.0);
    };
    if VideoFormat::of(file).is_none() {
        return Err(Error::refused("File must have .webm extension, or .mp4"));
    }
    let created = file.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| File::create(file));
    created.map(|_| file.clone()).map_err(Error::file("write", file))
}

fn numbered(first: &Path, number: usize) -> PathBuf {
    let stem = first.file_stem().unwrap_or_default().display();
    let extension = first.extension().unwrap_or_default().display();
    if number == 0 { first.to_owned() } else { first.with_file_name(format!("{stem}-{number}.{extension}")) }
}

/// The encoders want even sides.
fn frame_size(asked: Option<Size>, viewport: Option<Size>) -> Result<Size> {
    let Size { width, height } = asked.unwrap_or_else(|| {
        let Size { width, height } = viewport.unwrap_or(Size { width: 800, height: 600 });
        let longest = width.max(height).max(DEFAULT_SIDE);
        let scaled = |side| ((u64::from(side) * u64::from(DEFAULT_SIDE) / u64::from(longest)) as u32).max(2);
        Size { width: scaled(width), height: scaled(height) }
    });
    if [width, height].iter().any(|side| !(2..=MAX_SIDE).contains(side)) {
        return Err(Error::Argument(format!("size: {width}x{height} has a side that is not between 2 and {MAX_SIDE}")));
    }
    Ok(Size { width: width & !1, height: height & !1 })
}

//! The video of one tab.

use std::{io, path::PathBuf, time::Duration};

use browser_driver::{Size, Watcher};
use tokio::time::{Instant, sleep, sleep_until, timeout};
use tokio_util::sync::CancellationToken;

use super::encoder::Ffmpeg;

/// A picture that stands still is sent again this often, so that ffmpeg never has much to catch up on.
const HEARTBEAT: Duration = Duration::from_secs(1);
/// How long a stop waits for the first picture of a tab, and for the one that shows the last action.
const FIRST_PICTURE_LIMIT: Duration = Duration::from_secs(3);
const LAST_PICTURE_LIMIT: Duration = Duration::from_millis(200);

pub(super) struct Clip {
    pub ffmpeg: Ffmpeg,
    pub file: PathBuf,
    pub size: Size,
    pub fps: u32,
}

impl Clip {
    /// Records until the tab ends or `stop` fires, and finishes the file.
    pub async fn record(&self, mut watcher: Watcher, stop: CancellationToken) -> io::Result<()> {
        let overdue = async {
            stop.cancelled().await;
            sleep(FIRST_PICTURE_LIMIT).await;
        };
        let first = tokio::select! {
            picture = watcher.next() => picture,
            () = overdue => None,
        };
        let Some(mut picture) = first else { return self.ffmpeg.blank(&self.file, self.size, self.fps).await };
        let mut encoder = self.ffmpeg.encoder(&self.file, self.size, self.fps).await?;
        let start = Instant::now();
        let fps = f64::from(self.fps);
        let mut frame = 0;
        loop {
            encoder.show(frame, &picture.jpeg).await?;
            // Of the pictures that come within one frame, the newest counts.
            sleep_until(start + Duration::from_secs_f64((frame + 1) as f64 / fps)).await;
            let next = tokio::select! {
                biased;
                () = stop.cancelled() => None,
                next = watcher.next() => next,
                () = sleep(HEARTBEAT) => Some(picture.clone()),
            };
            frame = (frame + 1).max((start.elapsed().as_secs_f64() * fps) as u64);
            match next {
                Some(next) => picture = next,
                None => break,
            }
        }
        let newest = async {
            while let Some(next) = watcher.next().await {
                picture = next;
            }
        };
        let _ = timeout(LAST_PICTURE_LIMIT, newest).await;
        drop(watcher);
        // The end stays for a second, or nobody would see it.
        for frame in [frame, frame + u64::from(self.fps)] {
            encoder.show(frame, &picture.jpeg).await?;
        }
        encoder.finish().await
    }
}

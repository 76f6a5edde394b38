//! A tab's live video. Chromium has one screencast per tab, which all watchers share.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use base64::prelude::{BASE64_STANDARD, Engine};
use parking_lot::Mutex;
use tokio::sync::watch;

use crate::{Dialogs, Size, Tab, cdp};

const JPEG_QUALITY: u8 = 85;
const SILENCE_LIMIT: Duration = Duration::from_secs(1);

/// What a tab showed at one moment.
#[derive(Debug)]
pub struct ScreencastFrame {
    /// The image, which may be scaled.
    pub jpeg: Vec<u8>,
    /// The size of the viewport in the image, in CSS pixels.
    pub viewport: Size,
}

#[derive(Default)]
struct State {
    /// The size that each watcher wants.
    wanted: Vec<Size>,
    /// The size that Chromium was asked for, while it sends pictures.
    running: Option<Size>,
    /// When the screencast was last started, if no frame has come since.
    silent_since: Option<Instant>,
    latest: watch::Sender<Option<Arc<ScreencastFrame>>>,
}

/// One watcher's share of a screencast, which stops when the last share is dropped.
pub struct Watcher {
    screencast: Arc<Screencast>,
    size: Size,
    pictures: watch::Receiver<Option<Arc<ScreencastFrame>>>,
}

/// The screencast of a tab.
pub struct Screencast {
    tab: Arc<Tab>,
    dialogs: Arc<Dialogs>,
    state: Mutex<State>,
}

impl Screencast {
    pub(crate) fn new(tab: Arc<Tab>, dialogs: Arc<Dialogs>) -> Self {
        Self { state: Mutex::default(), tab, dialogs }
    }

    /// Starts to watch the tab. Pictures are no larger than `size`, unless another watcher wants them larger.
    pub fn watch(self: &Arc<Self>, size: Size) -> Watcher {
        let cast = &mut *self.state.lock();
        cast.wanted.push(size);
        self.adjust(cast);
        let mut pictures = cast.latest.subscribe();
        // A page that stands still sends nothing, so a new watcher starts with the last picture.
        pictures.mark_changed();
        Watcher { screencast: self.clone(), size, pictures }
    }

    fn adjust(&self, cast: &mut State) {
        let both = |a: Size, b: Size| Size { width: a.width.max(b.width), height: a.height.max(b.height) };
        let size = cast.wanted.iter().copied().reduce(both);
        if size != cast.running {
            self.restart(cast, size);
        }
    }

    /// Chromium refuses or loses a start while the tab moves to another process. So a screencast that has sent no frame
    /// is started again.
    fn restart_if_silent(&self) {
        // A page that cannot draw now would only pile the commands up.
        let can_draw = self.dialogs.modals().is_empty() && !self.tab.is_navigating();
        let cast = &mut *self.state.lock();
        if can_draw && cast.silent_since.is_some_and(|since| since.elapsed() >= SILENCE_LIMIT) {
            self.restart(cast, cast.running);
        }
    }

    /// Starts the screencast again, after the debugger has reattached.
    pub(crate) fn resume(&self) {
        let cast = &mut *self.state.lock();
        self.restart(cast, cast.running);
    }

    fn restart(&self, cast: &mut State, size: Option<Size>) {
        cast.silent_since = size.map(|_| Instant::now());
        if std::mem::replace(&mut cast.running, size).is_some() {
            self.tab.session().post(cdp::StopScreencast {});
        }
        match size {
            Some(Size { width, height }) => self.tab.session().post(cdp::StartScreencast {
                format: "jpeg".into(),
                quality: JPEG_QUALITY,
                max_width: width,
                max_height: height,
                // Without this, the picture that ends a burst can be dropped.
                send_last_frame: true,
            }),
            None => drop(cast.latest.send_replace(None)),
        }
    }

    pub(crate) fn on_picture(&self, event: &cdp::ScreencastFrame) {
        self.tab.session().post(cdp::AckScreencastFrame { session_id: event.session_id });
        let Ok(jpeg) = BASE64_STANDARD.decode(&event.data) else { return };
        // A phone shows a desktop page zoomed out, and input is in the pixels of that page.
        let zoom = Some(event.metadata.page_scale_factor).filter(|zoom| *zoom > 0.0).unwrap_or(1.0);
        let side = |length: f64| (length / zoom).round() as u32;
        let viewport = Size { width: side(event.metadata.device_width), height: side(event.metadata.device_height) };
        let cast = &mut *self.state.lock();
        cast.silent_since = None;
        if cast.running.is_some() {
            cast.latest.send_replace(Some(Arc::new(ScreencastFrame { jpeg, viewport })));
        }
    }
}

impl Watcher {
    /// Waits for a frame that this watcher has not seen. Returns `None` once the tab has ended. It is safe to cancel.
    pub async fn next(&mut self) -> Option<Arc<ScreencastFrame>> {
        loop {
            tokio::select! {
                biased;
                changed = self.pictures.changed() => changed.ok()?,
                _ = self.screencast.tab.ended() => return None,
                () = tokio::time::sleep(SILENCE_LIMIT / 2) => {
                    self.screencast.restart_if_silent();
                    continue;
                }
            }
            if let Some(picture) = self.pictures.borrow_and_update().clone() {
                return Some(picture);
            }
        }
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        let cast = &mut *self.screencast.state.lock();
        if let Some(index) = cast.wanted.iter().position(|size| *size == self.size) {
            cast.wanted.swap_remove(index);
        }
        self.screencast.adjust(cast);
    }
}

//! A tab's live picture. Chromium has one screencast per tab, which is shared here by all who watch.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use tokio::sync::watch;

use super::Page;
use crate::{Size, cdp::Fields};

const JPEG_QUALITY: u8 = 85;
const SILENCE_LIMIT: Duration = Duration::from_secs(1);

/// What a tab showed at one moment.
#[derive(Debug)]
pub struct Picture {
    /// The image, which may be scaled.
    pub jpeg: Vec<u8>,
    /// The viewport that it shows, in CSS pixels.
    pub viewport: Size,
}

#[derive(Default)]
pub(super) struct Screencast {
    /// The size that each watcher wants.
    wanted: Vec<Size>,
    /// The size that Chromium was asked for, while it sends pictures.
    running: Option<Size>,
    /// When it was last asked, if no picture has come since.
    silent_since: Option<Instant>,
    latest: watch::Sender<Option<Arc<Picture>>>,
}

/// One watcher's share of a screencast, which stops when the last share is dropped.
pub struct Watcher {
    page: Page,
    size: Size,
    pictures: watch::Receiver<Option<Arc<Picture>>>,
}

impl Page {
    /// Starts to watch the tab. Pictures are no larger than `size`, unless another watcher wants them larger.
    pub fn watch(&self, size: Size) -> Watcher {
        let cast = &mut self.state().screencast;
        cast.wanted.push(size);
        self.adjust(cast);
        let mut pictures = cast.latest.subscribe();
        // A page that stands still sends nothing, so a new watcher starts with the last picture.
        pictures.mark_changed();
        Watcher { page: self.clone(), size, pictures }
    }

    /// The title as the browser's own tab strip has it. The page is not asked, so it may be busy or blocked.
    pub async fn tab_title(&self) -> String {
        let info = self.group().browser().command("Target.getTargetInfo", json!({ "targetId": self.id() })).await;
        info.map(|info| info["targetInfo"].text("title").to_owned()).unwrap_or_default()
    }

    /// The URLs of the tab's frames.
    pub fn frame_urls(&self) -> Vec<String> {
        self.state().frames.all().map(|(_, frame)| frame.url.clone()).collect()
    }

    fn adjust(&self, cast: &mut Screencast) {
        let both = |a: Size, b: Size| Size { width: a.width.max(b.width), height: a.height.max(b.height) };
        let size = cast.wanted.iter().copied().reduce(both);
        if size != cast.running {
            self.restart(cast, size);
        }
    }

    /// Chromium turns a start down, or loses it, while the tab moves to another process. So one that has brought no
    /// picture is made again.
    fn restart_if_silent(&self) {
        let state = &mut *self.state();
        // A page that cannot draw now would only pile the commands up.
        let can_draw = state.modals.is_empty() && !state.frames.main().is_navigating();
        let cast = &mut state.screencast;
        if can_draw && cast.silent_since.is_some_and(|since| since.elapsed() >= SILENCE_LIMIT) {
            self.restart(cast, cast.running);
        }
    }

    /// Asks for pictures again, of a browser that has forgotten the screencast.
    pub(super) fn resume_screencast(&self) {
        let cast = &mut self.state().screencast;
        self.restart(cast, cast.running);
    }

    fn restart(&self, cast: &mut Screencast, size: Option<Size>) {
        cast.silent_since = size.map(|_| Instant::now());
        if std::mem::replace(&mut cast.running, size).is_some() {
            self.session().post("Page.stopScreencast", json!({}));
        }
        match size {
            Some(Size { width, height }) => self.session().post(
                "Page.startScreencast",
                // Without `sendLastFrame`, the picture that ends a burst can be dropped.
                json!({ "format": "jpeg", "quality": JPEG_QUALITY, "maxWidth": width, "maxHeight": height, "sendLastFrame": true }),
            ),
            None => drop(cast.latest.send_replace(None)),
        }
    }

    pub(super) fn on_picture(&self, event: &Value) {
        self.session().post("Page.screencastFrameAck", json!({ "sessionId": event["sessionId"] }));
        let Ok(jpeg) = BASE64_STANDARD.decode(event.text("data")) else { return };
        // A phone shows a desktop page zoomed out, and input is in the pixels of that page.
        let zoom = event["metadata"]["pageScaleFactor"].as_f64().filter(|zoom| *zoom > 0.0).unwrap_or(1.0);
        let side = |name| (event["metadata"].number(name) / zoom).round() as u32;
        let viewport = Size { width: side("deviceWidth"), height: side("deviceHeight") };
        let cast = &mut self.state().screencast;
        cast.silent_since = None;
        if cast.running.is_some() {
            cast.latest.send_replace(Some(Arc::new(Picture { jpeg, viewport })));
        }
    }
}

impl Watcher {
    /// The newest picture that this watcher has not had, or `None` once the tab has ended. It is safe to cancel.
    pub async fn next(&mut self) -> Option<Arc<Picture>> {
        loop {
            tokio::select! {
                biased;
                changed = self.pictures.changed() => changed.ok()?,
                _ = self.page.ended() => return None,
                () = tokio::time::sleep(SILENCE_LIMIT / 2) => {
                    self.page.restart_if_silent();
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
        let cast = &mut self.page.state().screencast;
        if let Some(index) = cast.wanted.iter().position(|size| *size == self.size) {
            cast.wanted.swap_remove(index);
        }
        self.page.adjust(cast);
    }
}

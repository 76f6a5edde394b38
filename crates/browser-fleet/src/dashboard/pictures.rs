//! The live pictures that one viewer is sent.

use std::{collections::HashMap, time::Duration};

use axum::extract::ws::Message;
use browser_driver::{Page, ScreencastFrame, Size};
use serde::Deserialize;
use tokio::{
    sync::mpsc,
    task::{AbortHandle, JoinSet},
    time::sleep,
};

const MAX_WATCHED: usize = 64;

#[derive(Clone, Copy, Deserialize, Eq, Hash, PartialEq)]
#[serde(rename_all = "lowercase")]
pub(super) enum Quality {
    Thumbnail,
    Full,
}

/// Dropping it ends every stream, and with its last watcher a tab's screencast.
#[derive(Default)]
pub(super) struct Streams {
    wanted: HashMap<String, Quality>,
    running: HashMap<(String, Quality), AbortHandle>,
    tasks: JoinSet<()>,
}

impl Streams {
    pub fn want(&mut self, tabs: HashMap<String, Quality>) {
        self.wanted = tabs.into_iter().take(MAX_WATCHED).collect();
    }

    /// Streams those of `pages` that are wanted, and no others.
    pub fn adjust(&mut self, pages: impl Iterator<Item = Page>, outbox: &mpsc::Sender<Message>) {
        let mut before = std::mem::take(&mut self.running);
        for page in pages {
            let Some(&quality) = self.wanted.get(page.id()) else { continue };
            let key = (page.id().to_owned(), quality);
            let task = before.remove(&key).unwrap_or_else(|| self.tasks.spawn(stream(page, quality, outbox.clone())));
            self.running.insert(key, task);
        }
        before.values().for_each(AbortHandle::abort);
        while self.tasks.try_join_next().is_some() {}
    }
}

async fn stream(page: Page, quality: Quality, outbox: mpsc::Sender<Message>) {
    let (side, pause) = match quality {
        Quality::Thumbnail => (640, Duration::from_millis(500)),
        Quality::Full => (1920, Duration::from_millis(30)),
    };
    let mut watcher = page.screencast.watch(Size { width: side, height: side });
    while let Some(picture) = watcher.next().await
        && outbox.send(Message::binary(packed(&page, &picture))).await.is_ok()
    {
        sleep(pause).await;
    }
}

/// The page id's 32 characters, the viewport's two sides as 32-bit big-endian numbers, and the JPEG.
fn packed(page: &Page, ScreencastFrame { jpeg, viewport }: &ScreencastFrame) -> Vec<u8> {
    [page.id().as_bytes(), &viewport.width.to_be_bytes(), &viewport.height.to_be_bytes(), jpeg].concat()
}

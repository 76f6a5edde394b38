//! One open dashboard page: it is sent the fleet's state and the pictures that it watches, and sends the person's acts.

use std::{collections::HashMap, sync::Arc, time::Duration};

use axum::extract::ws::{Message, WebSocket};
use browser_driver::{Mark, Modal, Page, Picture, RelayedInput, Size};
use forge_primitives::HandOffEnding;
use futures_util::{SinkExt, StreamExt};
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::json;
use tokio::{
    sync::mpsc,
    task::{AbortHandle, JoinSet},
    time::{sleep, timeout},
};

use super::{Dashboard, Scope, state};
use crate::{
    Error,
    error::Result,
    handoff::{Verdict, not_waiting},
};

const STATE_INTERVAL: Duration = Duration::from_millis(250);
/// A page that takes nothing for this long is dropped. It connects again when it can.
const SEND_LIMIT: Duration = Duration::from_secs(30);
const DIALOG_LIMIT: Duration = Duration::from_secs(5);
const MAX_WATCHED: usize = 64;

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
enum Request {
    /// The tabs that are on the person's screen, in place of those named before.
    Watch {
        tabs: HashMap<String, Quality>,
    },
    Input {
        hand_off: String,
        tab: String,
        input: RelayedInput,
    },
    Dialog {
        hand_off: String,
        tab: String,
        accept: bool,
        text: Option<String>,
    },
    Answer {
        hand_off: String,
        ending: HandOffEnding,
        #[serde(default)]
        marks: Vec<Mark>,
    },
}

#[derive(Clone, Copy, Deserialize, Eq, Hash, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Quality {
    Thumbnail,
    Full,
}

struct Viewer {
    dashboard: Arc<Dashboard>,
    scope: Scope,
    outbox: mpsc::Sender<Message>,
    streams: Mutex<Streams>,
}

/// Dropping it ends every stream, and with its last watcher a tab's screencast.
#[derive(Default)]
struct Streams {
    wanted: HashMap<String, Quality>,
    running: HashMap<(String, Quality), AbortHandle>,
    tasks: JoinSet<()>,
}

pub(super) async fn serve(dashboard: Arc<Dashboard>, scope: Scope, socket: WebSocket) {
    let _present = dashboard.viewers.clone();
    let (mut sink, mut requests) = socket.split();
    // No queue to speak of: on a slow line pictures are skipped, not delayed.
    let (outbox, mut messages) = mpsc::channel(1);
    let viewer = Viewer { dashboard, scope, outbox, streams: Mutex::default() };
    let sending = async {
        while let Some(message) = messages.recv().await
            && let Ok(Ok(())) = timeout(SEND_LIMIT, sink.send(message)).await
        {}
    };
    let receiving = async {
        while let Some(Ok(message)) = requests.next().await {
            if let Message::Text(text) = message
                && let Err(error) = viewer.carry_out(&text).await
            {
                viewer.tell(json!({ "type": "refused", "message": error.to_string() })).await;
            }
        }
    };
    tokio::select! {
        () = sending => {}
        () = receiving => {}
        () = viewer.keep_informed() => {}
    }
}

impl Viewer {
    async fn tell(&self, message: serde_json::Value) {
        let _ = self.outbox.send(Message::text(message.to_string())).await;
    }

    async fn keep_informed(&self) {
        let mut told = serde_json::Value::Null;
        while !self.dashboard.sessions.is_stopping() {
            self.adjust_streams();
            let state = state::describe(&self.dashboard, &self.scope).await;
            if state != told {
                self.tell(state.clone()).await;
                told = state;
            }
            sleep(STATE_INTERVAL).await;
        }
    }

    async fn carry_out(&self, text: &str) -> Result<()> {
        match serde_json::from_str(text).map_err(|error| Error::Refused(format!("Not understood: {error}")))? {
            Request::Watch { tabs } => {
                self.streams.lock().wanted = tabs.into_iter().take(MAX_WATCHED).collect();
                self.adjust_streams();
            }
            // The mouse goes on moving for a moment after a popup has closed, which is nothing to complain of.
            Request::Input { hand_off, tab, input } => {
                if let Ok(page) = self.handed_over(&hand_off, &tab) {
                    page.relay(input);
                }
            }
            Request::Dialog { hand_off, tab, accept, text } => {
                let page = self.handed_over(&hand_off, &tab)?;
                if page.modals().iter().any(Modal::blocks_scripts) {
                    timeout(DIALOG_LIMIT, page.answer_dialog(accept, text.as_deref())).await.unwrap_or(Ok(()))?;
                } else {
                    page.choose_files(None).await?;
                }
            }
            Request::Answer { hand_off, ending, marks } => {
                if matches!(&self.scope, Scope::HandOff(own) if *own != hand_off) {
                    return Err(not_waiting(&hand_off));
                }
                self.dashboard.hand_offs.answer(&hand_off, Verdict { ending, marks })?;
                self.adjust_streams();
                self.tell(json!({ "type": "answered", "handOff": hand_off })).await;
            }
        }
        Ok(())
    }

    /// A tab that the person may work in: one of a session whose hand-off is waiting.
    fn handed_over(&self, id: &str, tab: &str) -> Result<Page> {
        let hand_off = self.scope.hand_offs(&self.dashboard).into_iter().find(|it| it.id == id && !it.annotate);
        let session = hand_off.and_then(|it| self.dashboard.sessions.registry.get(&it.session_id));
        let pages = session.ok_or_else(|| not_waiting(id))?.visible_pages();
        pages.into_iter().find(|page| page.id() == tab).ok_or_else(|| Error::refused("That tab has closed."))
    }

    /// Streams the tabs that are wanted, as far as they exist and this viewer may still see them.
    fn adjust_streams(&self) {
        let sessions = state::sessions(&self.dashboard, &self.scope);
        let pages = sessions.iter().flat_map(|session| session.visible_pages());
        let Streams { wanted, running, tasks } = &mut *self.streams.lock();
        let mut before = std::mem::take(running);
        for page in pages {
            let Some(&quality) = wanted.get(page.id()) else { continue };
            let key = (page.id().to_owned(), quality);
            let task = before.remove(&key).unwrap_or_else(|| tasks.spawn(stream(page, quality, self.outbox.clone())));
            running.insert(key, task);
        }
        before.values().for_each(AbortHandle::abort);
        while tasks.try_join_next().is_some() {}
    }
}

async fn stream(page: Page, quality: Quality, outbox: mpsc::Sender<Message>) {
    let (side, pause) = match quality {
        Quality::Thumbnail => (640, Duration::from_millis(500)),
        Quality::Full => (1920, Duration::from_millis(30)),
    };
    let mut watcher = page.watch(Size { width: side, height: side });
    while let Some(picture) = watcher.next().await
        && outbox.send(Message::binary(packed(&page, &picture))).await.is_ok()
    {
        sleep(pause).await;
    }
}

/// The page id's 32 characters, the viewport's two sides as 32-bit big-endian numbers, and the JPEG.
fn packed(page: &Page, Picture { jpeg, viewport }: &Picture) -> Vec<u8> {
    [page.id().as_bytes(), &viewport.width.to_be_bytes(), &viewport.height.to_be_bytes(), jpeg].concat()
}

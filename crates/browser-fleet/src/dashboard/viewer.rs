//! One open dashboard page: it is sent the fleet's state and the pictures that it watches, and sends the person's acts.

use std::{collections::HashMap, sync::Arc, time::Duration};

use axum::extract::ws::{Message, WebSocket};
use browser_driver::{Mark, Page};
use forge_primitives::HandOffEnding;
use futures_util::{SinkExt, StreamExt};
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::{
    sync::{mpsc, watch},
    time::{Instant, sleep, timeout},
};

use super::{
    Dashboard, Scope,
    control::{Act, Control},
    pictures::{Quality, Streams},
    state, timeline,
};
use crate::{
    Error,
    activity::Query,
    error::Result,
    handoff::{self, Choice, Ending, Presence, Verdict, not_waiting},
    session::Session,
};

const STATE_INTERVAL: Duration = Duration::from_millis(250);
/// Standalone servers write to the same record, and nothing tells of that.
const TIMELINE_REFRESH: Duration = Duration::from_secs(5);
/// The page takes a longer silence for a connection that hangs.
const HEARTBEAT: Duration = Duration::from_secs(1);
/// A page that takes nothing for this long is dropped. It connects again when it can.
const SEND_LIMIT: Duration = Duration::from_secs(30);

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
enum Request {
    /// The tabs that are on the person's screen, in place of those named before.
    Watch {
        tabs: HashMap<String, Quality>,
    },
    /// The hand-off that the person has open, if any.
    Attend {
        hand_off: Option<String>,
    },
    Answer {
        hand_off: String,
        ending: HandOffEnding,
        #[serde(default)]
        words: String,
        #[serde(default)]
        marks: Vec<Mark>,
    },
    Pause {
        session: String,
        takes_tabs: bool,
    },
    Resume {
        session: String,
        words: String,
    },
    Revoke {
        loan: String,
    },
    StopRun {
        run: String,
    },
    /// The entries of the activity record that are on the person's screen, in place of those named before.
    Timeline {
        query: Option<Query>,
    },
    #[serde(untagged)]
    InTab {
        tab: String,
        #[serde(flatten)]
        act: Act,
    },
}

struct Viewer {
    dashboard: Arc<Dashboard>,
    scope: Scope,
    outbox: mpsc::Sender<Message>,
    streams: Mutex<Streams>,
    attending: Mutex<Option<Presence>>,
    query: watch::Sender<Option<Query>>,
}

pub(super) async fn serve(dashboard: Arc<Dashboard>, scope: Scope, socket: WebSocket) {
    let _present = dashboard.viewers.clone();
    let _attending = scope.own_request().map(handoff::Request::attend);
    let (mut sink, mut requests) = socket.split();
    // No queue to speak of: on a slow line pictures are skipped, not delayed.
    let (outbox, mut messages) = mpsc::channel(1);
    let viewer = Viewer {
        dashboard,
        scope,
        outbox,
        streams: Mutex::default(),
        attending: Mutex::default(),
        query: watch::Sender::default(),
    };
    let sending = async {
        while let Some(message) = messages.recv().await
            && let Ok(Ok(())) = timeout(SEND_LIMIT, sink.send(message)).await
        {}
    };
    let receiving = async {
        let mut control = Control::default();
        while let Some(Ok(message)) = requests.next().await {
            let Message::Text(text) = message else { continue };
            match viewer.carry_out(&text, &mut control).await {
                Ok(None) => {}
                Ok(Some(reply)) => viewer.tell(&reply).await,
                Err(error) => viewer.tell(&json!({ "type": "refused", "message": error.to_string() })).await,
            }
        }
    };
    tokio::select! {
        () = sending => {}
        () = receiving => {}
        () = viewer.keep_informed() => {}
        () = viewer.keep_timeline() => {}
    }
}

impl Viewer {
    async fn tell(&self, message: &Value) {
        // If nothing is sent any more, the viewer is about to end.
        let _ = self.outbox.send(Message::text(message.to_string())).await;
    }

    async fn keep_informed(&self) {
        let mut told = Value::Null;
        let mut last_word = Instant::now();
        while !self.dashboard.sessions.is_stopping() {
            self.adjust_streams();
            let state = state::describe(&self.dashboard, &self.scope).await;
            if state != told || last_word.elapsed() >= HEARTBEAT {
                let alive = json!({ "type": "alive" });
                self.tell(if state == told { &alive } else { &state }).await;
                told = state;
                last_word = Instant::now();
            }
            sleep(STATE_INTERVAL).await;
        }
    }

    async fn keep_timeline(&self) {
        let writer = &self.dashboard.sessions.registry.activity;
        let mut queries = self.query.subscribe();
        loop {
            let query = queries.borrow_and_update().clone();
            let (began, version) = (Instant::now(), (writer.version(), writer.failure()));
            if let Some(query) = query {
                self.tell(&timeline::describe(&self.dashboard, query).await).await;
            }
            let news = async {
                // A query that has to search the whole record is repeated less often.
                sleep(STATE_INTERVAL + began.elapsed() * 4).await;
                while version == (writer.version(), writer.failure()) && began.elapsed() < TIMELINE_REFRESH {
                    sleep(STATE_INTERVAL).await;
                }
            };
            tokio::select! {
                _ = queries.changed() => {}
                () = news => {}
            }
        }
    }

    /// Gives the reply, if the request has one.
    async fn carry_out(&self, text: &str, control: &mut Control) -> Result<Option<Value>> {
        match serde_json::from_str(text).map_err(|error| Error::Refused(format!("Not understood: {error}")))? {
            Request::Watch { tabs } => {
                self.streams.lock().want(tabs);
                self.adjust_streams();
            }
            Request::Attend { hand_off } => {
                *self.attending.lock() = hand_off.and_then(|id| self.open_request(&id).ok()).map(|it| it.attend());
            }
            Request::Answer { hand_off, ending, words, marks } => {
                let (request, verdict) = (self.open_request(&hand_off)?, Verdict::new(ending, words, marks)?);
                let awaits_write = Scope::HandOff(request.clone()).open_requests(&self.dashboard).len() > 1;
                if awaits_write && verdict.choice == Choice::Done {
                    return Err(Error::refused(
                        "What the page wants to send has not been sent: it waits for your approval. Answer that first.",
                    ));
                }
                request.end(Ending::Answered(verdict))?;
                self.adjust_streams();
                return Ok(Some(json!({ "type": "answered", "handOff": hand_off })));
            }
            Request::Pause { session, takes_tabs } => self.session_to_pause(&session)?.begin_pause(takes_tabs),
            Request::Revoke { loan } => {
                self.check_opens_all("revoke a login")?;
                let sessions = self.dashboard.sessions.clone();
                // A task of its own, so that a page that closes does not leave it half done.
                let told = tokio::spawn(async move { sessions.revoke(&loan).await }).await??;
                return Ok(Some(json!({ "type": "revoked", "message": told })));
            }
            Request::StopRun { run } => {
                self.check_opens_all("stop a run")?;
                self.dashboard.run(&run).ok_or_else(|| Error::refused("That run has ended."))?.lock().call_off();
            }
            Request::Timeline { query } => {
                self.check_opens_all("show the activity record")?;
                self.query.send_replace(query);
            }
            Request::Resume { session, words } => {
                self.session_to_pause(&session)?.resume(&words)?;
                self.dashboard.sessions.desks.changed.notify_waiters();
                return Ok(Some(json!({ "type": "resumed", "session": session })));
            }
            Request::InTab { tab, act } => {
                let is_incidental = act.is_incidental();
                let outcome = async { control.carry_out(&self.own_page(&tab, act.only_scrolls())?, act).await }.await;
                return if is_incidental { Ok(outcome.unwrap_or_default()) } else { outcome };
            }
        }
        Ok(None)
    }

    fn open_request(&self, id: &str) -> Result<handoff::Request> {
        let mut open = self.scope.open_requests(&self.dashboard).into_iter();
        open.find(|request| request.listed().id == id).ok_or_else(|| not_waiting(id))
    }

    fn check_opens_all(&self, purpose: &str) -> Result<()> {
        self.scope.own_request().map_or(Ok(()), |_| Err(Error::Refused(format!("A hand-off's link cannot {purpose}."))))
    }

    fn session_to_pause(&self, id: &str) -> Result<Arc<Session>> {
        self.check_opens_all("pause an agent")?;
        self.dashboard.sessions.registry.get(id).ok_or_else(|| Error::refused("That session has ended."))
    }

    /// A tab that the person may work in: its session is handed to them, or they have taken it. A page that they are
    /// to mark up can be scrolled.
    fn own_page(&self, tab: &str, only_scrolls: bool) -> Result<Page> {
        let is_theirs = |session: &Arc<Session>| {
            let is_handed =
                session.attendance.request().is_some_and(|it| it.is_open() && (only_scrolls || !it.listed().annotate));
            // The link of an approval shows the page, and gives no hand in it.
            let is_handed = is_handed && self.scope.own_request().is_none_or(|it| it.listed().approval.is_none());
            is_handed || self.scope.own_request().is_none() && session.attendance.pause().is_some_and(|it| it.has_tabs)
        };
        let sessions = self.scope.live_sessions(&self.dashboard).into_iter().filter(is_theirs);
        let page = sessions.flat_map(|session| session.visible_pages()).find(|page| page.id() == tab);
        page.ok_or_else(|| Error::refused("That tab has closed, or is the agent's again."))
    }

    fn adjust_streams(&self) {
        let sessions = self.scope.live_sessions(&self.dashboard);
        self.streams.lock().adjust(sessions.iter().flat_map(|session| session.visible_pages()), &self.outbox);
    }
}

//! The fleet's front door.

use std::{collections::HashMap, path::PathBuf, sync::Arc, time::Duration};

use forge_primitives::{BrowserAnswer, BrowserCall, BrowserRequest, HandOffEnding, Progress, SessionSlot};
use futures_util::future::join_all;

use crate::{
    Error, Settings,
    answer::Answer,
    caller::Caller,
    dashboard::Dashboard,
    desks::Place,
    engine::Browsers,
    error::Result,
    families::{self, browser::BrowserFamily},
    handoff::{HandOff, HandOffs, Verdict},
    hosts::Hosts,
    housekeeping,
    session::Sessions,
    status::{self, FleetStatus},
    store::{Disk, Record},
};

/// A cheap handle to all hosts and sessions under one home folder.
#[derive(Clone)]
pub struct Fleet {
    sessions: Arc<Sessions>,
    hosts: Arc<Hosts>,
    hand_offs: Arc<HandOffs>,
    dashboard: Arc<Dashboard>,
}

impl Fleet {
    /// Opens the fleet whose sessions are kept in `sessions`. No browser starts yet.
    ///
    /// Only one fleet may use a folder at a time. `scratch` is emptied of what an earlier one left.
    pub fn open(sessions: PathBuf, scratch: PathBuf) -> Self {
        let hosts = Arc::new(Hosts::new(sessions.join("grid"), scratch));
        let store = Arc::new(Disk(sessions.clone()));
        let sessions = Arc::new(Sessions::load(sessions, store, Arc::new(Browsers(hosts.clone()))));
        let hand_offs = Arc::<HandOffs>::default();
        let dashboard = Dashboard::new(hosts.clone(), sessions.clone(), hand_offs.clone());
        tokio::spawn(housekeeping::run(Arc::downgrade(&sessions), Arc::downgrade(&hosts)));
        Self { sessions, hosts, hand_offs, dashboard }
    }

    /// Carries out one call. Dropping the future cancels it.
    ///
    /// Calls for one session run in the order in which their futures are first polled.
    pub async fn call(&self, settings: Arc<Settings>, call: BrowserCall, progress: Progress) -> BrowserAnswer {
        let caller = Caller::new(call.slot.clone(), settings, call.workspace.clone(), progress);
        let _cancel = caller.cancelled.clone().drop_guard();
        let fleet = self.clone();
        // A task of its own: a launch or a save must not be cut off halfway, and a panic must stay in this call.
        let running = tokio::spawn(async move {
            match fleet.dispatch(call, &caller).await {
                Ok(answer) => answer,
                Err(error) => Answer::error(error.for_agent()).finish(&caller).await,
            }
        });
        running.await.unwrap_or_else(|error| {
            BrowserAnswer::error(format!("Error: forge-mcp has a bug, and the call failed: {error}"))
        })
    }

    async fn dispatch(&self, call: BrowserCall, caller: &Caller) -> Result<BrowserAnswer> {
        let browser = BrowserFamily { sessions: &self.sessions, hand_offs: &self.hand_offs, caller };
        let session = || self.sessions.registry.resolve(&call.route, caller);
        let answer = match call.request {
            BrowserRequest::Tool { name, arguments } => {
                let session = session()?;
                session.history.track(&name, browser.run_tool(&session, &name, arguments)).await?
            }
            BrowserRequest::Batch(steps) => {
                let session = session()?;
                session.history.track("browser_batch", families::batch::run(browser, &session, &steps)).await?
            }
            BrowserRequest::HandOff { reason, tab } => {
                let session = session()?;
                session.history.track("browser_hand_off", browser.hand_off(&session, reason, tab)).await?
            }
            BrowserRequest::EndHost => browser.end_host(&session()?).await?,
            BrowserRequest::Actions(request) => {
                return families::actions::serve(browser, &self.hosts.relay, request).await;
            }
            BrowserRequest::Sessions(request) => return families::sessions::serve(browser, request).await,
            _ => {
                return Err(Error::refused(
                    "This daemon does not know that request. Run `forge-mcp stop`, and call again.",
                ));
            }
        };
        Ok(answer.finish(caller).await)
    }

    /// Ends the sessions that last only as long as this generated slot's caller.
    pub async fn release(&self, slot: &SessionSlot) {
        self.discard(|record| {
            record.ends_with.is_some() && record.project == slot.project && record.creator == slot.name
        })
        .await;
    }

    /// Ends the sessions that last only as long as this client.
    pub async fn release_client(&self, client_id: &str) {
        self.discard(|record| record.ends_with.as_deref() == Some(client_id)).await;
    }

    async fn discard(&self, wanted: impl Fn(&Record) -> bool) {
        let ended = self.sessions.registry.select(wanted);
        for outcome in join_all(ended.iter().map(|session| self.sessions.discard(session))).await {
            outcome.unwrap_or_else(|error| tracing::warn!(%error, "a session was not cleared away"));
        }
    }

    /// The ids of the clients that sessions end with, and how long ago each last used one of those.
    pub fn clients(&self) -> HashMap<String, Duration> {
        let mut clients = HashMap::new();
        for record in self.sessions.registry.select(|record| record.ends_with.is_some()).iter().map(|it| it.record()) {
            let silence = jiff::Timestamp::now().duration_since(record.last_used_at).unsigned_abs();
            let least = clients.entry(record.ends_with.unwrap_or_default()).or_insert(silence);
            *least = silence.min(*least);
        }
        clients
    }

    /// Saves every session and ends every host. No session opens afterwards.
    ///
    /// Gives one sentence for each session whose state could not be saved.
    pub async fn stop(&self) -> Vec<String> {
        let failures = self.sessions.stop().await;
        let unsaved: Vec<_> =
            failures.iter().map(|(session, error)| format!("{} was not saved: {error}", session.label())).collect();
        unsaved.iter().for_each(|sentence| tracing::warn!("{sentence}"));
        unsaved
    }

    /// Whether no browser runs and nothing would be lost if the fleet ended.
    pub fn is_idle(&self) -> bool {
        !self.dashboard.is_in_use()
            && self.hosts.is_empty()
            && !self.is_busy()
            && self.sessions.registry.select(|_| true).iter().all(|session| !session.has_unsaved_state())
    }

    /// Whether any session is live.
    pub fn is_busy(&self) -> bool {
        !self.sessions.desks.holders(Place::ALL).is_empty()
    }

    /// The hosts, sessions and hand-offs of every project.
    pub fn status(&self) -> FleetStatus {
        status::collect(&self.hosts, &self.sessions, &self.hand_offs)
    }

    /// The status with the memory of each, which takes a moment to find out.
    pub async fn measured_status(&self) -> FleetStatus {
        status::measure(self.status(), &self.sessions).await
    }

    /// The hand-offs that are waiting, oldest first.
    pub fn hand_offs(&self) -> Vec<HandOff> {
        self.hand_offs.list()
    }

    /// Gives the person's answer to the agent.
    pub fn answer_hand_off(&self, id: &str, ending: HandOffEnding) -> Result<()> {
        self.hand_offs.answer(id, Verdict { ending, marks: Vec::new() })
    }

    /// The link to the whole dashboard, which starts if need be. It is for a person, and never for an answer to a call.
    pub fn dashboard_link(&self) -> Result<String> {
        self.dashboard.link()
    }

    /// Says where the relay's pairing is kept. The port opens when a session first needs it.
    pub fn use_relay(&self, file: PathBuf) {
        self.hosts.relay.keep_pairing_in(file);
    }

    /// Keeps the relay's port open whenever the extension is installed, until the fleet stops.
    pub async fn keep_relay_open(self) {
        self.hosts.relay.keep_open(|| !self.sessions.is_stopping()).await;
    }

    /// Whether a browser profile has paired, or the person has made the next one to pair the default.
    pub fn has_paired_relay(&self) -> bool {
        self.hosts.relay.is_paired()
    }

    /// Whether a person was shown the pairing code a moment ago, and has yet to use it.
    pub fn awaits_pairing(&self) -> bool {
        self.hosts.relay.awaits_pairing()
    }
}

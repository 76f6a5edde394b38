//! The fleet's front door.

use std::{collections::HashMap, path::PathBuf, sync::Arc, time::Duration};

use forge_primitives::{
    BrowserAnswer, BrowserCall, BrowserRequest, HandOffEnding, Progress, SessionSlot,
    catalogue::{HAND_OFF, ToolId},
};
use futures_util::future::join_all;

use crate::{
    Error, Settings,
    answer::{self, Answer},
    caller::{Caller, TypedSecrets},
    config::EngineName,
    dashboard::Dashboard,
    desks::DeskLocation,
    engine::Browsers,
    error::Result,
    families::{self, browser::BrowserFamily, hand_off::Patience},
    handoff::{Ending, Links, Subject, Verdict},
    hosts::Hosts,
    housekeeping,
    session::{Gist, History, Session, Sessions},
    status::{self, FleetStatus},
    store::{Disk, Record},
    vault::Vault,
};

/// A cheap handle to all hosts and sessions under one home folder.
#[derive(Clone)]
pub struct Fleet {
    sessions: Arc<Sessions>,
    hosts: Arc<Hosts>,
    links: Arc<Links>,
    /// The calls that were turned down before they reached a session.
    refusals: Arc<History>,
    dashboard: Arc<Dashboard>,
    vault: Vault,
    typed_secrets: TypedSecrets,
}

impl Fleet {
    /// Opens the fleet whose sessions are kept in `sessions`. No browser starts yet.
    ///
    /// Only one fleet may use a folder at a time. `scratch` is emptied of what an earlier one left.
    pub fn open(sessions: PathBuf, scratch: PathBuf) -> Self {
        let vault = Vault::default();
        let links = Arc::<Links>::default();
        let hosts = Arc::new(Hosts::new(sessions.join("grid"), scratch, vault.clone()));
        let store = Arc::new(Disk(sessions.clone(), vault.clone()));
        let sessions = Arc::new(Sessions::load(sessions, store, Arc::new(Browsers(hosts.clone(), links.clone()))));
        let refusals = Arc::<History>::default();
        let dashboard = Dashboard::new(hosts.clone(), sessions.clone(), refusals.clone(), &links);
        tokio::spawn(housekeeping::run(Arc::downgrade(&sessions), Arc::downgrade(&hosts)));
        Self { sessions, hosts, links, refusals, dashboard, vault, typed_secrets: TypedSecrets::default() }
    }

    /// Carries out one call. Dropping the future cancels it.
    ///
    /// Calls for one session run in the order in which their futures are first polled.
    pub async fn call(&self, settings: Arc<Settings>, call: BrowserCall, progress: Progress) -> BrowserAnswer {
        let mut caller = Caller::new(call.slot.clone(), settings, call.workspace.clone(), progress);
        caller.records_steps = call.records_steps;
        caller.keeps_requests = call.keeps_requests;
        let _cancel = caller.cancelled.clone().drop_guard();
        let fleet = self.clone();
        // A task of its own: a launch or a save must not be cut off halfway, and a panic must stay in this call.
        let running = tokio::spawn(async move {
            caller.use_vault(&fleet.vault, &fleet.typed_secrets).await;
            let answer = match Box::pin(fleet.dispatch(call, &caller)).await {
                Ok(answer) => answer,
                Err(error) => Answer::error(error.for_agent()).finish(&caller).await,
            };
            answer::bound(answer, &caller).await
        });
        running.await.unwrap_or_else(|error| BrowserAnswer::error(Error::from(error).for_agent()))
    }

    async fn dispatch(&self, call: BrowserCall, caller: &Caller) -> Result<BrowserAnswer> {
        let browser = BrowserFamily { sessions: &self.sessions, links: &self.links, caller };
        let note_refusal = |error: &Error| {
            self.note_refusal(&caller.slot, &call.tool, &caller.redact(error.to_string()));
        };
        let session = async || self.sessions.registry.resolve(&call.route, caller).await.inspect_err(note_refusal);
        let limit = call.wait.or(caller.config().hand_off_wait.map(Duration::from_secs));
        let patience = Patience { limit, returns_link: call.returns_link };
        let ask = async |session: Arc<Session>, tool, subject| {
            session.history.track(tool, Gist::default(), caller, browser.ask_person(&session, subject, patience)).await
        };
        let answer = match call.request {
            BrowserRequest::Tool { name, arguments } => {
                let session = session().await?;
                let tool = browser.call(&session, &name).inspect_err(note_refusal)?.tool;
                match session.engine_for(caller) {
                    EngineName::Native if tool.asks_person => ask(session, tool.name, Subject::Annotation).await?,
                    _ if tool.asks_person && call.wait.is_some() => {
                        return Err(Error::refused("waitSeconds needs the native engine."));
                    }
                    _ if tool.id == ToolId::Profile => {
                        let profiling = Box::pin(families::profile::run(browser, &session, &name, arguments));
                        session.history.track(&name, Gist::default(), caller, profiling).await?
                    }
                    _ if tool.id == ToolId::Script => {
                        let running = Box::pin(families::script::run(browser, &session, arguments));
                        session.history.track(&name, Gist::default(), caller, running).await?
                    }
                    _ => {
                        let gist = Gist::of(&name, &arguments);
                        session.history.track(&name, gist, caller, browser.run_tool(&session, &name, arguments)).await?
                    }
                }
            }
            BrowserRequest::Batch(steps) => {
                let session = session().await?;
                let gist = Gist::of_all(steps.iter().map(|it| Gist::of(&it.tool, &it.arguments)));
                session
                    .history
                    .track(ToolId::Batch.tool().name, gist, caller, families::batch::run(browser, &session, &steps))
                    .await?
            }
            BrowserRequest::HandOff { reason, tab } => {
                ask(session().await?, HAND_OFF, Subject::Work { reason, tab }).await?
            }
            BrowserRequest::EndHost => browser.end_host(&session().await?).await.inspect_err(note_refusal)?,
            BrowserRequest::Actions(request) => {
                return families::actions::serve(browser, &self.hosts.relay, request).await.inspect_err(note_refusal);
            }
            BrowserRequest::Flows(request) => {
                let session = session().await?;
                return Box::pin(families::flows::serve(browser, &session, request, patience))
                    .await
                    .inspect_err(note_refusal);
            }
            BrowserRequest::Sessions(request) => {
                return families::sessions::serve(browser, request).await.inspect_err(note_refusal);
            }
            _ => {
                return Err(Error::refused(
                    "This daemon does not know that request. Run `forge-mcp stop`, and call again.",
                ));
            }
        };
        Ok(answer.finish(caller).await)
    }

    /// Lists a call that was turned down before it reached a session, for the dashboard.
    pub fn note_refusal(&self, slot: &SessionSlot, tool: &str, reason: &str) {
        self.refusals.add_refusal(&slot.name, tool, reason);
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
        !self.sessions.desks.holders(DeskLocation::ALL).is_empty()
    }

    /// The hosts, sessions and hand-offs of every project.
    pub fn status(&self) -> FleetStatus {
        status::collect(&self.hosts, &self.sessions)
    }

    /// The status with the memory of each, which takes a moment to find out.
    pub async fn measured_status(&self) -> FleetStatus {
        status::measure(self.status(), &self.sessions).await
    }

    /// Gives the person's answer to the agent. `words` go with an ending that has none of its own.
    pub fn answer_hand_off(&self, id: &str, ending: HandOffEnding, words: String) -> Result<()> {
        self.sessions.open_request(id)?.end(Ending::Answered(Verdict::new(ending, words, Vec::new())?))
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

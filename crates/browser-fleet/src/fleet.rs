//! The fleet's front door.

use std::{collections::HashMap, path::PathBuf, sync::Arc, time::Duration};

use forge_primitives::{
    BrowserAnswer, BrowserCall, BrowserRequest, HandOffEnding, Progress, SessionSlot, catalogue::ToolId,
};
use futures_util::future::join_all;
use serde_json::Value;

use crate::{
    Error, Settings,
    activity::{Doer, Entry, Outcome, Trail, without_quotations},
    answer::{self, Answer},
    caller::{Caller, TypedSecrets},
    config::EngineName,
    dashboard::Dashboard,
    desks::DeskLocation,
    engine::Browsers,
    error::Result,
    families::{self, browser::BrowserFamily, entries, hand_off::Patience, lending},
    handoff::{Ending, Links, Subject, Verdict},
    hosts::{
        Hosts,
        relay::{Offer, Wish},
    },
    housekeeping,
    session::{Session, Sessions},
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
        let dashboard = Dashboard::new(hosts.clone(), sessions.clone(), &links);
        tokio::spawn(housekeeping::run(Arc::downgrade(&sessions), Arc::downgrade(&hosts)));
        Self { sessions, hosts, links, dashboard, vault, typed_secrets: TypedSecrets::default() }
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
            let (tool, mut reached) = (name_of(&call), None);
            let answer = match Box::pin(fleet.dispatch(call, &caller, &mut reached)).await {
                Ok(answer) => answer,
                Err(error) => {
                    match reached {
                        Some(session) => entries::note_refusal(&session, &caller, &tool, &error),
                        None => fleet.add_outside_sessions(entries::of_refusal(&tool, &error), &caller),
                    }
                    Answer::error(error.for_agent()).finish(&caller).await
                }
            };
            answer::bound(answer, &caller).await
        });
        running.await.unwrap_or_else(|error| BrowserAnswer::error(Error::from(error).for_agent()))
    }

    /// `reached` gets the session that the call is for.
    async fn dispatch(
        &self,
        call: BrowserCall,
        caller: &Caller,
        reached: &mut Option<Arc<Session>>,
    ) -> Result<BrowserAnswer> {
        let browser = BrowserFamily { sessions: &self.sessions, links: &self.links, caller };
        let mut session =
            async || Ok::<_, Error>(reached.insert(self.sessions.registry.resolve(&call.route, caller).await?).clone());
        let limit = call.wait.or(caller.config().hand_off_wait.map(Duration::from_secs));
        let patience = Patience { limit, returns_link: call.returns_link };
        let answer = match call.request {
            BrowserRequest::Tool { name, arguments } => {
                let session = session().await?;
                let tool = browser.call(&session, &name)?.tool;
                let note = |answer: &Answer| session.trail(caller).add(entries::of_whole(&name, answer, caller));
                match session.engine_for(caller) {
                    EngineName::Native if tool.asks_person => {
                        browser.ask_person(&session, Subject::Annotation, patience).await?
                    }
                    _ if tool.asks_person && call.wait.is_some() => {
                        return Err(Error::refused("waitSeconds needs the native engine."));
                    }
                    _ if tool.id == ToolId::Profile => {
                        Box::pin(families::profile::run(browser, &session, &name, arguments)).await.inspect(note)?
                    }
                    _ if tool.id == ToolId::Script => {
                        Box::pin(families::script::run(browser, &session, arguments)).await.inspect(note)?
                    }
                    _ => browser.run_tool(&session, &name, arguments).await?,
                }
            }
            BrowserRequest::Batch(steps) => families::batch::run(browser, &session().await?, &steps).await?,
            BrowserRequest::HandOff { reason, tab } => {
                browser.ask_person(&session().await?, Subject::Work { reason, tab }, patience).await?
            }
            BrowserRequest::EndHost => {
                let session = session().await?;
                let answer = browser.end_host(&session).await?;
                session.trail(caller).add(Entry::new(&call.tool, Outcome::Ok));
                answer
            }
            BrowserRequest::Actions(request) => {
                return families::actions::serve(browser, &self.hosts.relay, request).await;
            }
            BrowserRequest::Flows(request) => {
                return Box::pin(families::flows::serve(browser, &session().await?, request, patience)).await;
            }
            BrowserRequest::Lend(request) => {
                return Box::pin(lending::serve(browser, &self.hosts.relay, request)).await.map(BrowserAnswer::text);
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

    fn add_outside_sessions(&self, entry: Entry, caller: &Caller) {
        if caller.settings.records_calls_of(&caller.slot) {
            Trail::add_alone(Doer::new(&self.sessions.registry.activity, caller, None), entry);
        }
    }

    /// Records a call that the caller's own server has turned down. The reason may quote the call's arguments.
    pub fn note_refusal(&self, slot: &SessionSlot, tool: &str, reason: &str) {
        let entry = Entry::new(tool, Outcome::Refused).because(without_quotations(reason, tool));
        Trail::add_alone(Doer::of_slot(&self.sessions.registry.activity, slot), entry);
    }

    /// Says in which home the activity record is kept. Until then nothing is recorded.
    pub fn keep_activity_in(&self, home: PathBuf) {
        self.sessions.registry.activity.start(home);
    }

    /// Writes all that the activity record has yet to write. Gives the reason if that fails.
    pub async fn flush_activity(&self) -> Option<String> {
        self.sessions.flush_activity().await;
        self.sessions.registry.activity.failure()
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
    /// Gives one sentence for each session whose state could not be saved, and one if the activity record could not.
    pub async fn stop(&self) -> Vec<String> {
        let failures = self.sessions.stop().await;
        let mut unsaved: Vec<_> =
            failures.iter().map(|(session, error)| format!("{} was not saved: {error}", session.label())).collect();
        unsaved.extend(self.flush_activity().await);
        unsaved.iter().for_each(|sentence| tracing::warn!("{sentence}"));
        unsaved
    }

    /// Whether no browser runs and nothing would be lost if the fleet ended.
    pub fn is_idle(&self) -> bool {
        !self.dashboard.is_in_use()
            && self.hosts.is_empty()
            && !self.is_busy()
            && self.sessions.registry.activity.failure().is_none()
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

    /// Takes the logins that people lend from the extension's popup. `settings` gives those of a server with no flags.
    pub async fn accept_logins(self, settings: impl Fn() -> std::result::Result<Settings, String>) {
        let mut wishes = self.hosts.relay.take_wishes();
        while let Some((wish, replier)) = wishes.recv().await {
            replier.reply(match wish {
                Wish::Terms => Ok(lending::choices(&self.sessions).await),
                Wish::Offer(offer) => self.accept_login(*offer, settings()).await.map_err(|error| error.to_string()),
                Wish::Declined => Ok(Value::Null),
            });
        }
    }

    async fn accept_login(&self, offer: Offer, settings: std::result::Result<Settings, String>) -> Result<Value> {
        let settings = Arc::new(settings.map_err(Error::Refused)?);
        let mut caller = Caller::new(lending::lender_of(&offer)?, settings, None, Progress::default());
        caller.use_vault(&self.vault, &self.typed_secrets).await;
        let browser = BrowserFamily { sessions: &self.sessions, links: &self.links, caller: &caller };
        Box::pin(lending::accept(browser, offer)).await.map(Value::from)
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

/// The name of the tool that was called. An embedder may have left it out of the call.
fn name_of(call: &BrowserCall) -> String {
    match &call.request {
        BrowserRequest::Tool { name, .. } => name.clone(),
        _ => call.tool.clone(),
    }
}

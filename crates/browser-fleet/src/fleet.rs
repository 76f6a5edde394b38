//! The fleet's front door.

use std::{collections::HashMap, path::PathBuf, sync::Arc, time::Duration};

use forge_primitives::{BrowserAnswer, BrowserCall, BrowserRequest, Progress, SessionSlot};
use futures_util::future::join_all;
use tokio_util::sync::CancellationToken;

use crate::{
    Error, Settings,
    answer::Answer,
    caller::Caller,
    dashboard::Dashboard,
    desks::{Desks, Place},
    error::Result,
    handoff::HandOffs,
    hosts::Hosts,
    hosts::relay::{RELAY, Relay},
    housekeeping::keep_house,
    session::{Registry, Session},
};

/// A cheap handle to all hosts and sessions under one home folder.
#[derive(Clone)]
pub struct Fleet(Arc<Shared>);

struct Shared {
    scratch: PathBuf,
    sessions: Registry,
    hosts: Hosts,
    relay: Relay,
    desks: Arc<Desks>,
    hand_offs: HandOffs,
    dashboard: Dashboard,
    stopping: CancellationToken,
}

impl Fleet {
    /// Opens the fleet whose sessions are kept in `sessions`. No browser starts yet.
    ///
    /// Only one fleet may use a folder at a time. `scratch` is emptied of what an earlier one left.
    pub fn open(sessions: PathBuf, scratch: PathBuf) -> Self {
        let fleet = Self(Arc::new(Shared {
            hosts: Hosts::new(sessions.join("grid"), &scratch),
            scratch,
            sessions: Registry::load(sessions),
            relay: Relay::default(),
            desks: Arc::default(),
            hand_offs: HandOffs::default(),
            dashboard: Dashboard::default(),
            stopping: CancellationToken::new(),
        }));
        let shared = Arc::downgrade(&fleet.0);
        tokio::spawn(keep_house(move || shared.upgrade().map(Self)));
        fleet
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
        let session = || self.sessions().resolve(&call.route, caller);
        match call.request.clone() {
            BrowserRequest::Tool { name, arguments } => {
                let session = session()?;
                let answer = session.history.track(&name, self.run_tool(&session, caller, &name, arguments)).await?;
                Ok(answer.finish(caller).await)
            }
            BrowserRequest::HandOff { reason, tab } => {
                let session = session()?;
                let answer =
                    session.history.track("browser_hand_off", self.run_hand_off(&session, caller, reason, tab));
                Ok(answer.await?.finish(caller).await)
            }
            BrowserRequest::EndHost => self.end_host(&*session()?, caller).await,
            BrowserRequest::Actions(request) => self.act(request, caller).await,
            BrowserRequest::Sessions(request) => self.manage(request, caller).await,
            _ => Err(Error::refused("This daemon does not know that request. Run `forge-mcp stop`, and call again.")),
        }
    }

    async fn end_host(&self, session: &Session, caller: &Caller) -> Result<BrowserAnswer> {
        if let Some(refusal) = caller.slot.refuse_unless_lead("end the host") {
            return Err(Error::Refused(refusal));
        }
        if session.child().is_some() {
            session.put_away(Some(format!("The lead \"{}\" ended the browser", caller.slot.name))).await?;
            let text = "### Result\nThe host has ended. Sessions affected: 1. Each comes back on its next call.";
            return Ok(BrowserAnswer::text(format!("{text}\n- {}", session.label())));
        }
        let record = session.record();
        let berth = match (session.live().and_then(|live| live.berth()), &record.profile) {
            (Some(berth), _) => Some(berth),
            (None, Some(profile)) => self.hosts().of_profile(profile.clone()),
            (None, None) if record.attached.as_deref() == Some(RELAY) => {
                self.relay().source(caller.config().profile_dir_name.as_deref()).and_then(|it| self.hosts().find(&it))
            }
            (None, None) if !session.places(caller).contains(&Place::Local) => None,
            (None, None) => self.hosts().find(&record.browser_config(&caller.config().browser).source(
                &caller.settings,
                None,
                &self.0.scratch,
            )?),
        };
        let Some(berth) = berth.filter(|berth| berth.host().is_some()) else {
            return Ok(BrowserAnswer::text("### Result\nNo host was running for this profile."));
        };
        let affected: Vec<_> = berth.members().iter().filter_map(|member| self.sessions().get(&member.id)).collect();
        let why = format!("The lead \"{}\" ended the browser", caller.slot.name);
        let outcomes = join_all(affected.iter().map(|session| session.put_away(Some(why.clone())))).await;
        berth.stop().await;
        let mut text = format!(
            "### Result\nThe host has ended. Sessions affected: {}. Each comes back on its next call.",
            affected.len()
        );
        for (session, outcome) in affected.iter().zip(outcomes) {
            text += &format!(
                "\n- {}{}",
                session.label(),
                outcome.err().map(|error| format!(" (kept in memory only: {error})")).unwrap_or_default()
            );
        }
        Ok(BrowserAnswer::text(text))
    }

    /// Ends the sessions that last only as long as this generated slot's caller.
    pub async fn release(&self, slot: &SessionSlot) {
        self.discard_all(self.sessions().select(|record| {
            record.ends_with.is_some() && record.project == slot.project && record.creator == slot.name
        }))
        .await;
    }

    /// Ends the sessions that last only as long as this client.
    pub async fn release_client(&self, client_id: &str) {
        self.discard_all(self.sessions().select(|record| record.ends_with.as_deref() == Some(client_id))).await;
    }

    /// The ids of the clients that sessions end with, and how long ago each last used one of those.
    pub fn clients(&self) -> HashMap<String, Duration> {
        let mut clients = HashMap::new();
        for record in self.sessions().select(|record| record.ends_with.is_some()).iter().map(|it| it.record()) {
            let silence = jiff::Timestamp::now().duration_since(record.last_used_at).unsigned_abs();
            let least = clients.entry(record.ends_with.unwrap_or_default()).or_insert(silence);
            *least = silence.min(*least);
        }
        clients
    }

    async fn discard_all(&self, sessions: Vec<Arc<Session>>) {
        for outcome in join_all(sessions.iter().map(|session| session.discard(self))).await {
            outcome.unwrap_or_else(|error| tracing::warn!(%error, "a session was not cleared away"));
        }
    }

    /// Saves every session and ends every host. No session opens afterwards.
    ///
    /// Gives one sentence for each session whose state could not be saved.
    pub async fn stop(&self) -> Vec<String> {
        self.0.stopping.cancel();
        let mut seated = self.desks().seated();
        let mut outcomes =
            join_all(seated.iter().map(|session| session.put_away(Some("The forge-mcp daemon was stopped".into()))))
                .await;
        // A session that was closed earlier may have its state in memory only.
        for session in self.sessions().select(|record| seated.iter().all(|it| it.id != record.id)) {
            if session.has_unsaved_state()
                && let Ok(Some(state)) = session.read_state().await
            {
                outcomes.push(session.write_state(state).await.and(session.write_record().await));
                seated.push(session);
            }
        }
        let failures = seated.iter().zip(outcomes).filter_map(|(session, outcome)| Some((session, outcome.err()?)));
        let unsaved: Vec<_> =
            failures.map(|(session, error)| format!("{} was not saved: {error}", session.label())).collect();
        unsaved.iter().for_each(|sentence| tracing::warn!("{sentence}"));
        self.hosts().stop_all().await;
        // A killed browser's helpers may have written into its folder as that was deleted, or outlasted our wait.
        browser_driver::clear_scratch(&self.0.scratch).await;
        unsaved
    }

    /// Whether no browser runs and nothing would be lost if the fleet ended.
    pub fn is_idle(&self) -> bool {
        !self.dashboard().is_in_use()
            && self.hosts().is_empty()
            && !self.is_busy()
            && self.sessions().select(|_| true).iter().all(|session| !session.has_unsaved_state())
    }

    /// Whether any session is live.
    pub fn is_busy(&self) -> bool {
        !self.desks().seated().is_empty()
    }

    pub(crate) fn is_stopping(&self) -> bool {
        self.0.stopping.is_cancelled()
    }

    pub(crate) fn scratch_folder(&self) -> PathBuf {
        self.0.scratch.clone()
    }

    pub(crate) fn sessions(&self) -> &Registry {
        &self.0.sessions
    }

    pub(crate) fn hosts(&self) -> &Hosts {
        &self.0.hosts
    }

    pub(crate) fn relay(&self) -> &Relay {
        &self.0.relay
    }

    pub(crate) fn desks(&self) -> &Arc<Desks> {
        &self.0.desks
    }

    pub(crate) fn dashboard(&self) -> &Dashboard {
        &self.0.dashboard
    }

    pub(crate) fn waiting(&self) -> &HandOffs {
        &self.0.hand_offs
    }
}

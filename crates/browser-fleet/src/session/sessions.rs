//! All sessions, and every operation that changes whether one is live.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use futures_util::future::join_all;
use jiff::Timestamp;
use tokio_util::sync::CancellationToken;

use super::{
    Opened, Session, closing,
    opening::Opening,
    phase::{Gate, Inactive},
    queue::Turn,
    registry::Registry,
};
use crate::{
    Error,
    caller::Caller,
    desks::{DeskLocation, Desks},
    engine::{Depth, Health, Landing, Launcher, Portion, SharedHost},
    error::Result,
    handoff::{Request, not_waiting},
    store::{Kind, RELAY, Record, Saved, Store},
};

/// How long suspending an idle session waits for a checkpoint or a fork of it.
const IDLE_GATE_LIMIT: Duration = Duration::from_secs(10);
/// Sessions may join a host while others are being taken off it. After this many rounds it is ended under them.
const MAX_EMPTYING_ROUNDS: usize = 20;

pub(crate) struct Sessions {
    pub registry: Registry,
    pub desks: Arc<Desks>,
    pub(super) launcher: Arc<dyn Launcher>,
    stopping: CancellationToken,
    /// The ids of the loans that have been revoked.
    pub(super) revoked: parking_lot::Mutex<HashSet<String>>,
}

/// A session that was suspended, and whether its state could be written.
pub(crate) type Suspended = (Arc<Session>, Result<()>);

impl Sessions {
    /// Starts with the sessions whose records are in `folder`.
    pub fn load(folder: PathBuf, store: Arc<dyn Store>, launcher: Arc<dyn Launcher>) -> Self {
        Self {
            registry: Registry::load(folder, store),
            desks: Arc::default(),
            launcher,
            stopping: CancellationToken::new(),
            revoked: Default::default(),
        }
    }

    pub fn is_stopping(&self) -> bool {
        self.stopping.is_cancelled()
    }

    /// The sessions that hold a desk in one of `places`.
    pub fn at_desks(&self, places: &[DeskLocation]) -> Vec<Arc<Session>> {
        self.registry.get_all(&self.desks.holders(places))
    }

    /// Takes the name and writes the files, or does neither. Nobody sees the session before its login is written.
    pub async fn register(&self, record: Record, seed: Option<Saved>) -> Result<Arc<Session>> {
        let reservation = self.registry.reserve(record.clone())?;
        let saved = &reservation.session().saved;
        let check_loan = |()| match record.loan.as_ref().filter(|loan| self.revoked.lock().contains(&loan.id)) {
            Some(loan) => Err(Error::Refused(format!("The person has revoked the login {}.", loan.name))),
            None => Ok(()),
        };
        if let Err(error) = saved.write(&record, seed).await.and_then(check_loan) {
            // The first error is the one that matters.
            let _ = saved.delete(&record).await;
            return Err(error);
        }
        Ok(reservation.publish())
    }

    /// Waits for the caller's turn in the session's queue.
    pub async fn take_turn<'a>(&'a self, session: &'a Session, caller: &Caller) -> Result<Turn<'a>> {
        caller.redactor.cover_session(&session.id);
        session.queue.take_turn(caller, &session.attendance, &self.desks.changed).await
    }

    /// Writes all that the activity record has yet to write.
    pub async fn flush_activity(&self) {
        self.at_desks(DeskLocation::ALL).iter().for_each(|session| session.retained.trail.catch_up());
        self.registry.activity.flush().await;
    }

    /// The hand-offs that are waiting, oldest first.
    pub fn open_requests(&self) -> Vec<Request> {
        let latest = self.at_desks(DeskLocation::ALL).into_iter().flat_map(|session| session.requests());
        let mut open: Vec<_> = latest.filter(Request::is_open).collect();
        open.sort_by_cached_key(|request| request.listed().since);
        open
    }

    pub fn open_request(&self, id: &str) -> Result<Request> {
        self.open_requests().into_iter().find(|request| request.listed().id == id).ok_or_else(|| not_waiting(id))
    }

    /// The session with a working browser and working tabs.
    pub async fn open(&self, session: &Arc<Session>, caller: &Caller, landing: Landing) -> Result<Opened> {
        Opening::new(self, session, caller, landing).run().await
    }

    pub(super) fn check_not_ended(&self, session: &Session, gate: &Gate<'_>) -> Result<()> {
        if gate.inactive() == Some(Inactive::Ended) || self.is_stopping() {
            return Err(Error::Refused(format!("The {} has ended.", session.label())));
        }
        Ok(())
    }

    /// Stops the running call, saves the state and closes the tabs. `reason` is told when the session is next opened.
    ///
    /// If the state cannot be written it is kept in memory, and that is the error.
    pub async fn suspend(&self, session: &Session, reason: Option<&str>) -> Result<()> {
        let gate = session.lifecycle.gate_to_close().await;
        closing::suspend(session, &gate, reason.map(str::to_owned)).await
    }

    /// Suspends the session unless something is in progress in it. Tells whether it did.
    pub async fn suspend_if_idle(&self, session: &Session, reason: &str) -> bool {
        let Some(_turn) = session.queue.try_turn().filter(|_| !session.attendance.is_held()) else { return false };
        let Ok(gate) = tokio::time::timeout(IDLE_GATE_LIMIT, session.lifecycle.gate()).await else { return false };
        if gate.running().is_none_or(|running| running.engine.is_busy()) {
            return false;
        }
        // A state that the disk refuses is kept in memory, and answers say so.
        let _ = closing::suspend(session, &gate, Some(reason.to_owned())).await;
        true
    }

    /// Suspends an idle session that has `profile` to itself, so that sessions which can share it may have it.
    pub(super) async fn free_profile(&self, profile: &Path) {
        for session in self.at_desks(DeskLocation::ALL) {
            if session.engine().is_some_and(|engine| engine.describe().exclusive_profile.as_deref() == Some(profile)) {
                self.suspend_if_idle(&session, "This session was put away because another needed its profile").await;
            }
        }
    }

    /// Suspends the session and opens it again, in a new browser if no other session is in its own.
    pub async fn restart(&self, session: &Arc<Session>, caller: &Caller) -> Result<()> {
        let host = session.engine().and_then(|engine| engine.host());
        session.reset();
        self.suspend(session, Some("This session was restarted")).await?;
        if let Some(host) = host {
            host.stop_if_empty().await;
        }
        self.open(session, caller, Landing::AsBefore).await.map(drop)
    }

    /// Closes the session without keeping its state, so that it starts afresh. A profile keeps its login.
    pub async fn wipe(&self, session: &Session) -> Result<()> {
        closing::wipe(session, &session.lifecycle.gate_to_close().await, Inactive::Closed).await
    }

    /// Ends the session for good, with its state, and with its profile if that came with it and nobody else uses it.
    pub async fn discard(&self, session: &Session) -> Result<()> {
        let gate = session.lifecycle.gate_to_close().await;
        let mut outcome = closing::wipe(session, &gate, Inactive::Ended).await;
        let record = session.record();
        let sharers = self.registry.select(|other| other.id != record.id && other.profile == record.profile);
        if let Some(profile) = record.profile.filter(|_| record.owns_profile && sharers.is_empty()) {
            outcome = outcome.and(self.launcher.delete_profile(profile).await);
        }
        // Its name stays taken until now, or a new session of that name could have its profile deleted.
        self.registry.remove(session);
        outcome
    }

    /// The session's whole state as of now. A live session does not notice, and a closed one stays closed.
    pub async fn whole_state(&self, session: &Session, caller: &Caller) -> Result<Saved> {
        self.read_whole(session, &session.lifecycle.gate().await, caller).await
    }

    async fn read_whole(&self, session: &Session, gate: &Gate<'_>, caller: &Caller) -> Result<Saved> {
        self.check_not_ended(session, gate)?;
        if session.record().attached.as_deref() == Some(RELAY) {
            return Err(Error::refused("The relay cannot save or fork a session: its login is the person's."));
        }
        if let Some(running) = gate.running() {
            let engine = &running.engine;
            let captured = engine.capture(Depth::Whole).await;
            if !matches!(engine.health(), Health::Lost(_)) {
                captured?;
                return Ok(engine.state(Portion::TabsAndLogin).unwrap_or_else(inaccessible_state));
            }
            closing::record_loss(session, gate).await;
        }
        let record = session.record();
        let saved = self.saved_state(session, &record, caller).await?.unwrap_or_default();
        if record.seed_pending || record.fell_back {
            return Ok(saved);
        }
        let Some(mut login) = self.launcher.read_profile(&record, session.as_member(), caller).await? else {
            return Ok(saved);
        };
        login.forge.tabs = saved.forge.tabs;
        Ok(login)
    }

    /// What a closed session starts with. For one that was fenced off a profile, that is at first the profile's login.
    pub(super) async fn saved_state(
        &self,
        session: &Session,
        record: &Record,
        caller: &Caller,
    ) -> Result<Option<Saved>> {
        let saved = session.saved.read(record).await?;
        if !record.copy_pending {
            return Ok(saved);
        }
        let mut on_profile = record.clone();
        on_profile.forget_policies();
        let Some(mut login) = self.launcher.read_profile(&on_profile, session.as_member(), caller).await? else {
            return Ok(saved);
        };
        login.forge.tabs = saved.unwrap_or_default().forge.tabs;
        Ok(Some(login))
    }

    /// Writes the whole state now, and gives the file and what it lacks.
    pub async fn save(&self, session: &Session, caller: &Caller) -> Result<(PathBuf, Vec<String>)> {
        let gate = session.lifecycle.gate().await;
        let state = self.read_whole(session, &gate, caller).await?;
        let not_carried = state.forge.not_carried.clone();
        let record = session.record();
        if let Some(file) = record.state_file.clone().filter(|_| record.kind == Kind::Named) {
            session.saved.write(&record, Some(state)).await?;
            return Ok((file, not_carried));
        }
        // Its own file, if any, ends with it. This copy is the caller's.
        session.policies(caller).check_code("a copy of this state")?;
        let copy = caller.off_thread(move |caller| {
            let (file, _) = caller.files.create_stamped("storage-state", "json", Timestamp::now())?;
            state.write(&file, None).map(|()| file)
        });
        Ok((copy.await?, not_carried))
    }

    /// Suspends every session in this session's browser, and ends that. Gives them, unless no browser was running.
    pub async fn end_host(&self, session: &Arc<Session>, caller: &Caller) -> Result<Option<Vec<Suspended>>> {
        let reason = format!("The lead \"{}\" ended the browser", caller.slot.name);
        // A lost browser may have a successor already, and that is the one to end.
        let engine = session.engine().filter(|engine| !matches!(engine.health(), Health::Lost(_)));
        let host = match engine.map(|engine| engine.host()) {
            Some(Some(host)) => host,
            Some(None) => return Ok(Some(vec![(session.clone(), self.suspend(session, Some(&reason)).await)])),
            None => match self.launcher.host_for(&session.record(), caller)? {
                Some(host) => host,
                None => return Ok(None),
            },
        };
        // Until this is dropped, calls that are queued for the suspended sessions cannot put them back on the host.
        let released = CancellationToken::new();
        let _release = released.clone().drop_guard();
        let mut affected: Vec<Suspended> = Vec::new();
        for _ in 0..MAX_EMPTYING_ROUNDS {
            if host.stop_if_empty().await {
                return Ok(Some(affected));
            }
            let members = self.registry.get_all(&host.member_ids());
            let leaving = members.into_iter().map(|member| take_off(&*host, member, &reason, &released));
            affected.extend(join_all(leaving).await.into_iter().flatten());
        }
        host.stop().await;
        Ok(Some(affected))
    }

    /// Saves every session and ends every host. No session opens afterwards. Gives those that could not be saved.
    pub async fn stop(&self) -> Vec<(Arc<Session>, Error)> {
        self.stopping.cancel();
        let stops = self.registry.select(|_| true).into_iter().map(async |session| {
            let error = self.suspend(&session, Some("The forge-mcp daemon was stopped")).await.err()?;
            Some((session, error))
        });
        let unsaved = join_all(stops).await.into_iter().flatten().collect();
        self.launcher.stop().await;
        unsaved
    }
}

/// Suspends a session and holds it closed, unless it has left the host by itself meanwhile.
async fn take_off(
    host: &dyn SharedHost,
    session: Arc<Session>,
    reason: &str,
    released: &CancellationToken,
) -> Option<Suspended> {
    let gate = session.lifecycle.gate_to_close().await;
    if !host.member_ids().contains(&session.id) {
        return None;
    }
    gate.hold_until(released.clone());
    let outcome = closing::suspend(&session, &gate, Some(reason.to_owned())).await;
    drop(gate);
    Some((session, outcome))
}

fn inaccessible_state() -> Saved {
    let mut state = Saved::default();
    state.forge.not_carried = vec!["the login and tabs, to which the session's child gives no access".into()];
    state
}

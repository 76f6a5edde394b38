//! Gives a session an engine: for the first time, after it was suspended, or after a crash.

use std::{sync::Arc, time::Duration};

use browser_driver::{Error as DriverError, StorageState};
use jiff::Timestamp;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::{
    Opened, Session, Sessions, checkpoints, closing,
    phase::{Gate, Inactive, MAX_FAILURES, Running},
};
use crate::{
    Error,
    answer::counted,
    caller::Caller,
    config::{BrowserConfig, RelayChoice},
    desks::{DeskLocation, DeskPermit},
    engine::{
        CloseMode, Engine, Extent, Health, Landing, Login, LoginHome, NOT_RESTORED, Restoration, Start, note_on_opener,
    },
    error::Result,
    store::{Kind, RELAY, Record, Saved, Tabs},
};

const FIRST_BACKOFF: Duration = Duration::from_millis(100);
const DESK_WAIT_LIMIT: Duration = Duration::from_secs(45);
/// A dialog or download ends without telling us.
const DESK_RECHECK: Duration = Duration::from_secs(1);
/// Refs given out after the last checkpoint are unknown to a new daemon, so it leaves this many prefixes out.
const UNKNOWN_PREFIXES: u32 = 1000;

/// One attempt to open a session for a caller.
pub(super) struct Opening<'a> {
    sessions: &'a Sessions,
    session: &'a Arc<Session>,
    caller: &'a Caller,
    landing: Landing,
    config: BrowserConfig,
    close_requested: CancellationToken,
}

impl<'a> Opening<'a> {
    pub fn new(sessions: &'a Sessions, session: &'a Arc<Session>, caller: &'a Caller, landing: Landing) -> Self {
        let record = session.record().for_caller(caller);
        let mut config = record.browser_config(&caller.config().browser);
        config.relay = (record.attached.as_deref() == Some(RELAY))
            .then(|| RelayChoice { profile: caller.config().profile_dir_name.clone() });
        Self { sessions, session, caller, landing, config, close_requested: session.lifecycle.close_requested() }
    }

    pub async fn run(mut self) -> Result<Opened> {
        self.session.record().for_caller(self.caller).check_fence(self.caller)?;
        let is_ready = |running: &Arc<Running>| running.engine.health() == Health::Sound && self.suits(running);
        let running = match self.session.lifecycle.running().filter(is_ready) {
            Some(running) => running,
            None => {
                let gate = self.gate().await?;
                self.repair_or_start(&gate).await?
            }
        };
        running.serve(self.caller).await;
        Ok(Opened { session: self.session.clone(), running })
    }

    /// A slot that comes back with other flags gets them. A named session keeps those that it was opened with.
    fn suits(&self, running: &Running) -> bool {
        (running.config == self.config || self.session.kind() != Kind::Default) && running.engine.suits(self.caller)
    }

    /// The session's gate, once its host is not being ended.
    async fn gate(&mut self) -> Result<Gate<'a>> {
        loop {
            let gate = self.session.lifecycle.gate().await;
            let Some(released) = gate.hold() else { return Ok(gate) };
            drop(gate);
            self.caller.cancelled.run_until_cancelled(released.cancelled()).await.ok_or(Error::Cancelled)?;
            self.close_requested = self.session.lifecycle.close_requested();
        }
    }

    async fn repair_or_start(&self, gate: &Gate<'_>) -> Result<Arc<Running>> {
        if let Some(running) = gate.running() {
            if matches!(running.engine.health(), Health::Lost(_)) {
                closing::record_loss(self.session, gate).await;
            } else if !self.suits(&running) {
                // A state that the disk refuses is kept in memory, and answers say so.
                let _ = closing::suspend(self.session, gate, Some("The browser settings changed".into())).await;
            } else if self.revive_tabs(&running).await.is_ok() {
                return Ok(running);
            } else {
                closing::record_loss(self.session, gate).await;
            }
        }
        loop {
            match self.attempt(gate).await {
                // A browser that died just as we joined it gets replaced by the next attempt.
                Err(error) if error.is_crash() => {}
                opened => return opened,
            }
        }
    }

    async fn revive_tabs(&self, running: &Running) -> Result<()> {
        if running.engine.health() == Health::Sound {
            return Ok(());
        }
        tracing::warn!(session = self.session.label(), "a page crashed, and is being loaded again");
        running.serve(self.caller).await;
        running.engine.revive_tabs(self.landing).await
    }

    async fn attempt(&self, gate: &Gate<'_>) -> Result<Arc<Running>> {
        self.sessions.check_not_ended(self.session, gate)?;
        let failures = gate.failures();
        if failures >= MAX_FAILURES {
            gate.become_inactive(Inactive::Broken);
            return Err(Error::Refused(format!(
                "The {} is broken: its browser failed {failures} times in a row. Mend the cause, then call restart_session or browser_close.\nLast failure: {}",
                self.session.label(),
                self.session.lifecycle.last_error().unwrap_or_default()
            )));
        }
        gate.begin_opening();
        if failures > 1 {
            tokio::time::sleep(FIRST_BACKOFF * 2u32.pow(failures - 1)).await;
        }
        let error = match self.start_and_restore(gate).await {
            Ok((engine, desk)) => {
                let running = Arc::new(Running::new(engine, self.config.clone()));
                gate.finish_opening(running.clone(), desk);
                tokio::spawn(checkpoints::keep(self.session.clone(), running.clone()));
                return Ok(running);
            }
            Err(error) => error,
        };
        if error.is_crash() || matches!(&error, Error::Browser(DriverError::Start(cause)) if cause.is_failed_launch()) {
            tracing::warn!(session = self.session.label(), "the browser failed while the session opened");
            gate.count_failure();
        }
        gate.set_last_error(error.to_string());
        gate.become_inactive(match error {
            Error::Browser(DriverError::ProfileLocked { .. }) => Inactive::ProfileLocked,
            _ if gate.failures() >= MAX_FAILURES => Inactive::Broken,
            _ => Inactive::Failed,
        });
        Err(error)
    }

    async fn start_and_restore(&self, gate: &Gate<'_>) -> Result<(Arc<dyn Engine>, DeskPermit)> {
        if self.session.kind() == Kind::Default {
            self.session.edit_record(|record| record.narrow(&self.caller.policies));
        }
        let record = self.session.record().for_caller(self.caller);
        let saved = self.sessions.saved_state(self.session, &record, self.caller).await?;
        let (engine, desk) = self.start(&record).await?;
        if let Err(error) = self.restore(gate, &*engine, &record, saved).await {
            // The saved state is untouched, and the first error is the one that matters.
            let _ = engine.close(CloseMode::Wipe).await;
            return Err(error);
        }
        self.session.edit_record(|current| {
            current.engine = record.engine;
            current.browser_name = record.browser_name;
            current.fell_back = record.profile.is_some() && engine.login_home() == LoginHome::Memory;
            current.seed_pending &= current.fell_back;
            current.copy_pending = false;
            current.live = true;
            current.last_used_at = Timestamp::now();
        });
        Ok((engine, desk))
    }

    /// Takes a desk and starts an engine there. If a remote browser fails, a local desk may do.
    async fn start(&self, record: &Record) -> Result<(Arc<dyn Engine>, DeskPermit)> {
        let launcher = &self.sessions.launcher;
        let mut places = launcher.places(record, self.caller);
        loop {
            let desk = self.take_desk(places).await?;
            if let Some(profile) = launcher.needed_profile(record) {
                self.sessions.free_profile(profile).await;
            }
            let request = Start {
                record,
                caller: self.caller,
                config: &self.config,
                place: desk.place,
                member: self.session.as_member(),
                retained: &self.session.retained,
                others: self.sessions.at_desks(DeskLocation::ALL).iter().filter_map(|other| other.engine()).collect(),
            };
            match launcher.start(request).await {
                Err(error) if desk.place == DeskLocation::Remote && places.contains(&DeskLocation::Local) => {
                    self.session.note(format!("This session takes a local desk. {error}"));
                    places = &[DeskLocation::Local];
                }
                started => return Ok((started?, desk)),
            }
        }
    }

    /// When all desks are taken, the session that has been idle longest is suspended.
    async fn take_desk(&self, places: &[DeskLocation]) -> Result<DeskPermit> {
        let desks = &self.sessions.desks;
        let deadline = Instant::now() + DESK_WAIT_LIMIT;
        let mut reported = None::<Instant>;
        loop {
            if self.sessions.is_stopping() {
                return Err(Error::refused("The forge-mcp daemon is stopping."));
            }
            let changed = desks.changed.notified();
            let mut holders = match desks.try_take(&self.session.id, self.caller, places) {
                Ok(desk) => return Ok(desk),
                Err(ids) => self.sessions.registry.get_all(&ids),
            };
            holders.sort_by_cached_key(|holder| holder.last_used_at());
            if let Some(idle) = holders.iter().find(|holder| holder.engine().is_some() && !holder.is_busy())
                && self.sessions.suspend_if_idle(idle, "This session was put away to make room for another").await
            {
                continue;
            }
            let names = holders.iter().map(|holder| holder.label()).collect::<Vec<_>>().join(", ");
            if Instant::now() >= deadline {
                return Err(Error::Refused(format!(
                    "Every desk has been busy for {} s, held by {names}. Try again later, close one of them, or raise `desks` in config.toml.",
                    DESK_WAIT_LIMIT.as_secs()
                )));
            }
            if reported.is_none_or(|at| at.elapsed() >= DESK_RECHECK) {
                self.caller.progress.report(format!("Waiting for a desk, held by {names}"));
                reported = Some(Instant::now());
            }
            tokio::select! {
                biased;
                () = self.close_requested.cancelled() => return Err(Error::refused("The session was closed while it waited for a desk.")),
                () = self.caller.cancelled.cancelled() => return Err(Error::Cancelled),
                () = changed => {}
                () = tokio::time::sleep(DESK_RECHECK) => {}
            }
        }
    }

    /// Puts the saved state in place, and tells the agent what came back and what did not.
    async fn restore(&self, gate: &Gate<'_>, engine: &dyn Engine, record: &Record, saved: Option<Saved>) -> Result<()> {
        let was_saved = saved.is_some();
        let Saved { cookies, origins, forge } = saved.unwrap_or_default();
        let home = engine.login_home();
        let login = login_for(record, home, was_saved.then_some(StorageState { cookies, origins }));
        let mut tabs = forge.tabs;
        if record.live || !was_saved && record.kind == Kind::Default {
            let lost_daemons = self.caller.lost_daemons().max(record.live.into());
            tabs.next_frame = tabs.next_frame.saturating_add(UNKNOWN_PREFIXES.saturating_mul(lost_daemons));
        }
        let contents = describe_contents(&login, &tabs, home);
        let popups: Vec<usize> = (0..tabs.list.len()).filter(|index| tabs.list[*index].had_opener).collect();
        let restored = engine.restore(Restoration { login, tabs, landing: self.landing }).await?;

        let session = self.session;
        let reason = gate.replace_closed_reason(None);
        if let Some(reason) = &reason {
            tracing::info!(session = session.label(), after = reason, "restored");
        }
        match (&restored.extent, reason) {
            (Extent::Reloaded(also_lost), Some(reason)) => {
                let also_lost = also_lost.map(|text| format!(" {text}")).unwrap_or_default();
                session.note(format!("{reason}. The session is back with {contents}. {NOT_RESTORED}{also_lost}"));
            }
            (Extent::TabsStayed, Some(reason)) => session.note(format!(
                "{reason}. The session is back in its tabs, which stayed as they were. Earlier refs are void."
            )),
            (Extent::Nothing, reason) if reason.is_some() || was_saved && home != LoginHome::Profile => {
                let reason = reason.unwrap_or_else(|| "The session has a saved state".into());
                session.note(format!(
                    "{reason}. Its child gives no access to its login and tabs, so neither is restored."
                ));
            }
            _ => {}
        }
        if matches!(restored.extent, Extent::Reloaded(_)) {
            popups.into_iter().for_each(|index| session.note(note_on_opener(index)));
        }
        closing::note_downloads(session, &forge.downloads);
        session.retained.notes.add_missing(forge.not_carried.into_iter().chain(restored.missing));
        Ok(())
    }
}

/// Which login a session gets, now that it is known where that will live.
fn login_for(record: &Record, home: LoginHome, saved: Option<StorageState>) -> Login {
    let Some(saved) = saved else { return Login::Initial };
    match home {
        _ if record.seed_pending => Login::Own(saved),
        LoginHome::Profile | LoginHome::Foreign if record.fell_back => Login::Profile(Vec::new()),
        LoginHome::Profile | LoginHome::Foreign => Login::Profile(saved.origins),
        LoginHome::Memory if record.profile.is_none() || record.fell_back => Login::Own(saved),
        // It could not have its profile this time, and what was saved is that profile's login.
        LoginHome::Memory => Login::Initial,
    }
}

fn describe_contents(login: &Login, tabs: &Tabs, home: LoginHome) -> String {
    let login = match login {
        _ if home != LoginHome::Memory => "its profile's login".to_owned(),
        Login::Own(StorageState { cookies, origins }) => {
            format!("{} and the storage of {}", counted(cookies.len(), "cookie"), counted(origins.len(), "origin"))
        }
        Login::Initial | Login::Profile(_) => "the login that a new session gets".to_owned(),
    };
    let contexts = match tabs.contexts.len() {
        0 => String::new(),
        count => format!(" {},", counted(count, "isolated context")),
    };
    format!("{login},{contexts} and {}", counted(tabs.list.len(), "tab"))
}

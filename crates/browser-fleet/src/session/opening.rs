//! Gives a session a browser: for the first time, after it was put away, or after a crash.

use std::{sync::Arc, time::Duration};

use browser_driver::{Error as DriverError, Holder, PageGroup};
use parking_lot::Mutex;

use super::{
    Kind, Live, Record, Session,
    status::{Event, Status},
};
use crate::{
    Error, Fleet,
    caller::Caller,
    config::{BrowserConfig, Config},
    error::Result,
    hosts::relay::{RELAY, RelayChoice},
    node::RunnerSlot,
};

/// After this many crashes or failed launches with no successful call between them, a session is broken.
const MAX_FAILURES: u32 = 5;
const FIRST_BACKOFF: Duration = Duration::from_millis(100);
/// Refs given out after the last checkpoint are unknown to a new daemon, so it leaves this many prefixes out.
const UNKNOWN_PREFIXES: u32 = 1000;

/// Where the current tab should be once a session is open.
#[derive(Clone, Copy, Eq, PartialEq)]
pub(crate) enum Landing {
    /// Where it was.
    AsBefore,
    /// Nowhere yet: the caller is about to navigate, so loading the old page would be a wasted request.
    Blank,
}

/// How a session's tabs show in a person's browser.
fn holder_of(record: &Record, config: &Config) -> Holder {
    Holder {
        id: record.id.clone(),
        title: config.session_name.clone().unwrap_or_else(|| record.name.clone()),
        color: serde_json::json!(config.session_color).as_str().map(str::to_owned),
        ungrouped: config.tab_group == Some(false),
        background: config.background,
    }
}

impl Session {
    /// The session with a working browser and working tabs.
    pub async fn open(self: &Arc<Self>, fleet: &Fleet, caller: &Caller, landing: Landing) -> Result<Arc<Live>> {
        let mut config = self.record().browser_config(&caller.config().browser);
        config.relay = (self.record().attached.as_deref() == Some(RELAY))
            .then(|| RelayChoice { profile: caller.config().profile_dir_name.clone() });
        // A slot that comes back with other flags gets them. A named session keeps those that it was opened with.
        let outdated = |live: &Live| live.config != config && self.record().kind == Kind::Default;
        let is_sound = |live: &Arc<Live>| {
            !live.host.browser.is_closed() && live.pages().iter().all(|page| page.failure().is_none())
        };
        if let Some(live) =
            self.live().filter(|live| is_sound(live) && !outdated(live) && self.state().status == Status::Ready)
        {
            *live.caller.lock() = caller.clone();
            return Ok(live);
        }
        let _lifecycle = self.lifecycle.lock().await;
        if let Some(live) = self.live() {
            *live.caller.lock() = caller.clone();
            if outdated(&live) {
                self.put_away_locked(Some("The browser settings changed".into())).await?;
            } else if live.host.browser.is_closed() || self.revive_tabs(&live, landing).await.is_err() {
                self.record_loss(&live).await;
            } else {
                return Ok(live);
            }
        }
        loop {
            match self.attempt(fleet, self.bring_up(fleet, caller, &config, landing)).await {
                // A browser that died just as we joined it gets replaced by the next attempt.
                Err(error) if error.is_crash() => {}
                opened => return opened,
            }
        }
    }

    pub(super) async fn attempt<T>(&self, fleet: &Fleet, bring_up: impl Future<Output = Result<T>>) -> Result<T> {
        if self.state().discarded || fleet.is_stopping() {
            return Err(Error::Refused(format!("The {} has ended.", self.label())));
        }
        self.apply(Event::Open);
        let failures = self.state().failures;
        if failures >= MAX_FAILURES {
            self.apply(Event::GaveUp);
            let cause = self.state().last_error.clone().unwrap_or_default();
            return Err(Error::Refused(format!(
                "The {} is broken: its browser failed {failures} times in a row. Mend the cause, then call restart_session or browser_close.\nLast failure: {cause}",
                self.label()
            )));
        }
        if failures > 1 {
            tokio::time::sleep(FIRST_BACKOFF * 2u32.pow(failures - 1)).await;
        }
        let opened = bring_up.await;
        self.state().last_error = opened.as_ref().err().map(ToString::to_string);
        self.apply(match &opened {
            Ok(_) => Event::Opened,
            Err(Error::Browser(DriverError::ProfileLocked { .. })) => Event::FoundLocked,
            Err(error) => {
                self.state().failures += u32::from(
                    error.is_crash()
                        || matches!(error, Error::Browser(DriverError::Start(cause)) if cause.is_failed_launch()),
                );
                if self.state().failures >= MAX_FAILURES { Event::GaveUp } else { Event::Failed }
            }
        });
        opened
    }

    async fn bring_up(
        self: &Arc<Self>,
        fleet: &Fleet,
        caller: &Caller,
        config: &BrowserConfig,
        landing: Landing,
    ) -> Result<Arc<Live>> {
        let (record, settings) = (self.record(), &caller.settings);
        let saved = self.read_state().await?;
        let options = config.context(settings).await?;
        let (seat, lease, host) = self.find_host(fleet, caller, config).await?;
        let group = if host.profile.is_some() || record.attached.is_some() {
            PageGroup::on_profile(&host.browser, options).await?
        } else {
            // Named sessions come in bursts, which one spare would do little for. A person would see a spare window.
            let suits_spare = record.kind == Kind::Default && !host.is_attached() && !options.has_windows;
            match suits_spare.then(|| host.spare.take(&options)).flatten() {
                Some(spare) => spare,
                None => PageGroup::isolated(&host.browser, options).await?,
            }
        };
        group.set_holder(holder_of(&record, caller.config()));

        let after_death = record.live || saved.is_none() && record.kind == Kind::Default;
        let margin = if after_death { UNKNOWN_PREFIXES * caller.lost_daemons().max(record.live.into()) } else { 0 };
        let first_frame = saved.as_ref().map_or(0, |saved| saved.forge.tabs.next_frame).saturating_add(margin);
        let live = Arc::new(Live {
            runner: RunnerSlot::new(fleet.scratch_folder(), &group),
            group,
            isolated: Mutex::default(),
            host,
            config: config.clone(),
            downloads: Arc::default(),
            caller: Arc::new(Mutex::new(caller.clone())),
            holdings: Mutex::new(Some((lease, seat))),
            first_frame,
            tabs: Mutex::default(),
            owes_blank_tab: Mutex::default(),
            written: Mutex::default(),
            collected_after: Mutex::default(),
        });
        live.group.observe(live.observer(self));
        if let Err(error) = self.furnish(&live, &record, saved, landing).await {
            live.close_runners();
            live.close_groups().await;
            return Err(error);
        }
        {
            let mut state = self.state();
            state.live = Some(live.clone());
            let record = &mut state.record;
            record.fell_back = record.profile.is_some() && !live.is_on_profile();
            record.seed_pending &= record.fell_back;
            (record.live, record.last_used_at) = (true, jiff::Timestamp::now());
        }
        tokio::spawn(self.clone().keep_checkpoints(live.clone()));
        Ok(live)
    }
}

//! Gives a session a browser with its state in place: for the first time, after it was put away, or after a crash.

use std::{sync::Arc, time::Duration};

use browser_driver::{Error as DriverError, Holder, OriginState, Page, PageGroup, StorageState, TabState};
use futures_util::future::join_all;
use parking_lot::Mutex;
use serde_json::Value;

use super::{
    Kind, Live, Record, Session,
    downloads::Observer,
    status::{Event, Status},
};
use crate::{
    Error, Fleet,
    caller::Caller,
    config::BrowserConfig,
    error::Result,
    playwright::RunnerSlot,
    read_storage_state,
    relay::{RELAY, RelayChoice},
    store::{Saved, Tabs},
};

/// After this many crashes or failed launches with no successful call between them, a session is broken.
const MAX_FAILURES: u32 = 5;
const FIRST_BACKOFF: Duration = Duration::from_millis(100);
/// Refs given out after the last checkpoint are unknown to a new daemon, so it leaves this many prefixes out.
const UNKNOWN_PREFIXES: u32 = 1000;
const RELOAD_LIMIT: Duration = Duration::from_secs(15);
pub(super) const NOT_RESTORED: &str =
    "Form input, scroll positions and history are not restored, and earlier refs are void.";

/// Where the current tab should be once a session is open.
#[derive(Clone, Copy, Eq, PartialEq)]
pub(crate) enum Landing {
    /// Where it was.
    AsBefore,
    /// Nowhere yet: the caller is about to navigate, so loading the old page would be a wasted request.
    Blank,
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
            !live.host.browser.is_closed() && live.group.pages().iter().all(|page| page.failure().is_none())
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
                self.state().failures +=
                    u32::from(error.is_crash() || matches!(error, Error::Browser(DriverError::Launch(_))));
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
        let options = config.context(settings)?;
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
        group.set_holder(Holder { id: record.id.clone(), title: record.name.clone() });

        let after_death = record.live || saved.is_none() && record.kind == Kind::Default;
        let margin = if after_death { UNKNOWN_PREFIXES * caller.lost_daemons().max(record.live.into()) } else { 0 };
        let first_frame = saved.as_ref().map_or(0, |saved| saved.forge.tabs.next_frame).saturating_add(margin);
        let live = Arc::new(Live {
            group,
            host,
            config: config.clone(),
            downloads: Arc::default(),
            runner: RunnerSlot::new(fleet.scratch_folder()),
            caller: Arc::new(Mutex::new(caller.clone())),
            holdings: Mutex::new(Some((lease, seat))),
            first_frame,
            tabs: Mutex::default(),
            written: Mutex::default(),
        });
        live.group.observe(Arc::new(Observer {
            downloads: live.downloads.clone(),
            caller: live.caller.clone(),
            recorder: self.recorder.clone(),
        }));
        if let Err(error) = self.furnish(&live, &record, saved, landing).await {
            live.runner.close();
            live.group.close().await;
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

    /// Puts the network rules, the login and the tabs in place, in that order.
    async fn furnish(&self, live: &Live, record: &Record, saved: Option<Saved>, landing: Landing) -> Result<()> {
        let routes = self.state().routes.clone();
        routes.apply(live).await;
        let has_own_login = match (live.is_on_profile(), &record.profile) {
            (true, _) | (false, Some(_)) if record.seed_pending => true,
            (true, _) => false,
            (false, profile) => profile.is_none() || record.fell_back,
        };
        let mut saved = match saved {
            Some(saved) if has_own_login => saved,
            Some(Saved { origins, forge, .. }) if live.is_on_profile() => {
                live.group.jar().remember(origins.into_iter().filter(|_| !record.fell_back));
                Saved::new(StorageState::default(), forge.tabs)
            }
            _ => Saved::new(initial_state(&live.config)?, Tabs::default()),
        };
        let mut missing = std::mem::take(&mut saved.forge.not_carried);
        missing.extend(
            live.group
                .put_cookies(&saved.cookies)
                .await?
                .iter()
                .map(|name| format!("the cookie \"{name}\", which the browser refused")),
        );
        let tabs = &saved.forge.tabs;
        // In an attached browser the tabs may well be there still.
        let kept = live.borrow_tabs(tabs.list.iter().map(|tab| tab.id.as_str()).collect()).await;
        if tabs.list.is_empty() && !saved.origins.is_empty() {
            live.new_tab().await?.page.seed(&saved.origins, &Default::default()).await?;
        }
        let mut pages = Vec::new();
        for tab in &tabs.list {
            let origins: &[OriginState] = if pages.is_empty() { &saved.origins } else { &[] };
            if let Some(page) = kept.iter().find(|page| page.id() == tab.id) {
                pages.push(page.clone());
                continue;
            }
            let page = live.new_tab().await?.page;
            page.seed(origins, &tab.session_storage).await?;
            pages.push(page);
        }
        let loads = pages.iter().zip(&tabs.list).enumerate().filter(|(index, (page, _))| {
            !kept.contains(page) && (*index != tabs.current || landing == Landing::AsBefore)
        });
        for outcome in join_all(loads.map(|(_, (page, tab))| reload(live, page, tab))).await {
            missing.extend(outcome?);
        }
        if let Some(page) = pages.get(tabs.current) {
            live.select(page)?;
        }

        let absence = self.state().absence.take();
        if let Some(absence) =
            absence.as_ref().filter(|_| !pages.is_empty() && pages.iter().all(|page| kept.contains(page)))
        {
            self.note(format!(
                "{absence}. The session is back in its tabs, which stayed as they were. Earlier refs are void."
            ));
        } else if let Some(absence) = absence {
            let login = if live.is_on_profile() {
                "its profile's login".to_owned()
            } else {
                format!(
                    "{} and the storage of {}",
                    counted(saved.cookies.len(), "cookie"),
                    counted(saved.origins.len(), "origin")
                )
            };
            self.note(format!(
                "{absence}. The session is back with {login}, and {}. {NOT_RESTORED}",
                counted(pages.len(), "tab")
            ));
        }
        missing.into_iter().for_each(|what| self.note(format!("Not restored: {what}.")));
        Ok(())
    }

    /// Replaces each tab whose renderer has died.
    async fn revive_tabs(&self, live: &Live, landing: Landing) -> Result<()> {
        let (tabs, current) = live.tabs();
        for (index, old) in tabs.iter().map(|tab| &tab.page).enumerate().filter(|(_, page)| page.failure().is_some()) {
            self.apply(Event::Lost);
            let (state, page) = (old.tab_state(), live.new_page(old.next_frame_number()).await?);
            live.replace(old, &page).await;
            page.seed(&[], &state.session_storage).await?;
            if let Some(size) = old.viewport() {
                page.set_viewport(size).await?;
            }
            page.set_media(old.media()).await?;
            self.note(format!(
                "The page in tab {index} crashed. The tab is back with its login and sessionStorage. {NOT_RESTORED}"
            ));
            if index != current || landing == Landing::AsBefore {
                reload(live, &page, &state)
                    .await?
                    .into_iter()
                    .for_each(|what| self.note(format!("Not restored: {what}.")));
            }
        }
        self.apply(Event::Opened);
        Ok(())
    }
}

/// Loads a tab's page again. Gives what to report if that cannot or must not be done.
async fn reload(live: &Live, page: &Page, tab: &TabState) -> Result<Option<String>> {
    let url = &tab.url;
    if url.is_empty() || url == "about:blank" {
        return Ok(None);
    }
    if tab.from_post {
        return Ok(Some(format!("the page {url}, which came from a POST that is not sent again; its tab is blank")));
    }
    let allowed = crate::tools::check_url(url, &live.caller.lock().files);
    if let Err(refusal) = allowed {
        return Ok(Some(format!("the page {url} ({refusal})")));
    }
    // The next call on the tab reports a module that fails.
    let _ = live.run_init_pages(page).await;
    match page.unless_modal(page.navigate(url, RELOAD_LIMIT)).await {
        None | Some(Ok(())) => Ok(None),
        Some(Err(DriverError::Disconnected)) => Err(DriverError::Disconnected.into()),
        Some(Err(DriverError::PageCrashed)) => {
            live.replace(page, &live.new_page(page.next_frame_number()).await?).await;
            Ok(Some(format!("the page {url}, which crashed again; its tab is blank")))
        }
        Some(Err(error)) => {
            Ok(Some(format!("the page {url} ({})", error.to_string().lines().next().unwrap_or_default())))
        }
    }
}

/// What `--storage-state` gives a session that has no state of its own yet.
pub(super) fn initial_state(config: &BrowserConfig) -> Result<StorageState> {
    match &config.context_options.storage_state {
        None => Ok(StorageState::default()),
        Some(Value::String(path)) => read_storage_state(path.as_ref()),
        Some(inline) => serde_json::from_value(inline.clone())
            .map_err(|error| Error::Refused(format!("storageState is not valid: {error}"))),
    }
}

pub(super) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

//! Gives a session a child with its login and tabs in place.

use std::{
    fs::{DirBuilder, File},
    os::unix::fs::DirBuilderExt,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use browser_driver::{Capture, Error as DriverError, StorageState, profile_holder};
use forge_primitives::ProfileMode;
use serde_json::json;

use super::{Child, launch::Storage};
use crate::{
    Error, Fleet,
    caller::Caller,
    config::{BrowserConfig, BrowserName},
    error::Result,
    hosts::{PROFILE_STATE_FILE, ProfileKeeper},
    node::Failure,
    session::{
        Kind, Landing, Record, Session, Status,
        restoring::{back_from, initial_state, url_to_reload},
    },
    store::{Saved, Tabs},
};

const RESTORE_LIMIT: Duration = Duration::from_secs(90);
const LOST_WITH_A_CHILD: &str =
    "Routes, a changed viewport, and any trace, video or recording in progress are not restored either.";
/// The browser of a child that has just died takes a moment to follow it.
const LOCK_CHECKS: u32 = 30;
const LOCK_CHECK_INTERVAL: Duration = Duration::from_millis(100);

/// Where a child will keep its login.
struct Place {
    storage: Storage,
    claim: Option<File>,
    /// The login of a profile that another session has open.
    copy: Option<Saved>,
}

impl Session {
    /// The session with a working child.
    pub async fn open_child(self: &Arc<Self>, fleet: &Fleet, caller: &Caller, landing: Landing) -> Result<Arc<Child>> {
        let record = self.record();
        let config = record.browser_config(&caller.config().browser);
        // The child holds the settings that a native session takes from each call.
        let outdated = |child: &Child| {
            let last = child.caller.lock();
            let differs = last.config() != caller.config() || last.files.workspace != caller.files.workspace;
            child.unrestricted != caller.files.unrestricted || differs && record.kind == Kind::Default
        };
        let is_ready =
            |child: &Arc<Child>| !child.is_lost() && !outdated(child) && self.state().status == Status::Ready;
        if let Some(child) = self.child().filter(is_ready) {
            *child.caller.lock() = caller.clone();
            return Ok(child);
        }
        let _lifecycle = self.lifecycle.lock().await;
        match self.child() {
            Some(child) if child.is_lost() => self.record_loss_of_child(&child).await,
            Some(child) if outdated(&child) => {
                self.put_away_locked(Some("The browser settings changed".into())).await?
            }
            Some(child) => return Ok(child),
            None => {}
        }
        loop {
            match self.attempt(fleet, self.bring_child_up(fleet, caller, &config, landing)).await {
                Err(error) if error.is_crash() => {}
                opened => return opened,
            }
        }
    }

    async fn bring_child_up(
        self: &Arc<Self>,
        fleet: &Fleet,
        caller: &Caller,
        config: &BrowserConfig,
        landing: Landing,
    ) -> Result<Arc<Child>> {
        let (record, saved) = (self.record(), self.read_state().await?);
        let seat = fleet.take_desk(self, caller, &[crate::desks::Place::Local]).await?;
        let Place { storage, claim, copy } = self.find_place(fleet, caller, config, &record).await?;
        let mut tabs = saved.as_ref().map(|saved| saved.forge.tabs.clone()).unwrap_or_default();
        self.note_missing(tabs.remove_isolated().iter().map(|name| {
            format!("the isolated context \"{name}\" and its tabs, which the playwright engine cannot hold")
        }));
        let is_own = record.seed_pending || record.profile.is_none() || record.fell_back;
        let (login, replace) = match (&storage, saved) {
            (Storage::Profile(_), Some(saved)) if record.seed_pending => (saved, true),
            (Storage::Profile(folder), saved) => {
                let mut login = unwritten_login(folder).await;
                if saved.is_none() {
                    let StorageState { cookies, origins } = initial_state(config).await?;
                    login.cookies.extend(cookies);
                    login.origins.extend(origins);
                }
                (login, false)
            }
            (_, Some(saved)) if is_own => (saved, true),
            _ => copy.map_or((Saved::default(), false), |copy| (copy, true)),
        };

        let child = Arc::new(Child::start(caller, config, storage, &fleet.scratch_folder()).await?);
        *child.holdings.lock() = Some((seat, claim));
        let login = Saved::new(StorageState { cookies: login.cookies, origins: login.origins }, tabs);
        if let Err(error) = self.furnish_child(&child, login, replace, landing).await {
            child.close().await;
            return Err(error);
        }
        {
            let mut state = self.state();
            state.child = Some(child.clone());
            let record = &mut state.record;
            record.fell_back = record.profile.is_some() && child.storage == Storage::Memory;
            record.seed_pending &= record.fell_back;
            (record.live, record.last_used_at) = (true, jiff::Timestamp::now());
        }
        tokio::spawn(self.clone().keep_child(child.clone()));
        Ok(child)
    }

    /// A child needs a profile to itself. If another session has it, this one gets a copy of its login.
    async fn find_place(
        &self,
        fleet: &Fleet,
        caller: &Caller,
        config: &BrowserConfig,
        record: &Record,
    ) -> Result<Place> {
        let unclaimed = |storage, copy| Ok(Place { storage, claim: None, copy });
        if record.attached.is_some() && config.remote_endpoint.is_some() {
            return unclaimed(Storage::Served, None);
        }
        if record.attached.is_some() || record.kind == Kind::Default && caller.config().extension && !config.isolated {
            return unclaimed(Storage::Attached, None);
        }
        let Some(profile) = record.profile.clone() else { return unclaimed(Storage::Memory, None) };
        if config.remote_endpoint.is_some() {
            return unclaimed(Storage::Memory, None);
        }
        let folder = match config.browser_name {
            BrowserName::Chromium => profile.clone(),
            BrowserName::Firefox => profile.join("firefox"),
            BrowserName::Webkit => profile.join("webkit"),
        };
        let berth = fleet.hosts().of_profile(folder.clone());
        let host = match berth {
            Some(berth) if !berth.stop_if_empty().await => berth.host(),
            _ => None,
        };
        let copy = match (host.as_ref().and_then(|host| host.profile.as_ref()), claim(&folder)?) {
            (Some(native), _) => {
                native.group.capture(Capture::Exact).await?;
                Saved::new(native.group.jar().export(), Tabs::default())
            }
            (None, None) => {
                let mut children = fleet.desks().seated().into_iter().filter_map(|session| session.child());
                match children.find(|child| child.storage == Storage::Profile(folder.clone())) {
                    Some(holder) => holder.read(true).await,
                    None => unwritten_login(&folder).await,
                }
            }
            (None, claim) => {
                return match wait_for_profile(&folder).await {
                    Ok(()) => Ok(Place { storage: Storage::Profile(folder), claim, copy: None }),
                    Err(locked) if record.profile_mode == ProfileMode::FallbackIsolated => {
                        self.note(format!("This session goes on isolated, without its profile's login. {locked}"));
                        unclaimed(Storage::Memory, None)
                    }
                    Err(locked) => Err(locked.into()),
                };
            }
        };
        self.note(format!(
            "Another session has the profile {} open, and the playwright engine cannot share one. This session goes on isolated with a copy of its login, and what it changes does not reach the profile.",
            profile.display()
        ));
        unclaimed(Storage::Memory, Some(copy))
    }

    async fn furnish_child(&self, child: &Child, state: Saved, replace: bool, landing: Landing) -> Result<()> {
        let Tabs { list, current, .. } = &state.forge.tabs;
        let Some(keeper) = &child.keeper else {
            let absence = self.state().absence.take();
            if absence.is_some() || replace {
                let absence = absence.unwrap_or_else(|| "The session has a saved state".into());
                self.note(format!(
                    "{absence}. Its child gives no access to its login and tabs, so neither is restored."
                ));
            }
            return Ok(());
        };
        let (files, mut tabs, mut missing) = (child.caller.lock().files.clone(), list.clone(), Vec::new());
        for (index, tab) in tabs.iter_mut().enumerate() {
            let stays_blank = index == *current && landing == Landing::Blank;
            let url = if stays_blank { Ok(None) } else { url_to_reload(tab, &files) };
            tab.url = url.map_err(|what| missing.push(what)).ok().flatten().unwrap_or_default();
        }
        let request = json!({ "replace": replace, "cookies": state.cookies, "origins": state.origins, "tabs": tabs });
        match keeper.request("restore", request, RESTORE_LIMIT).await {
            Ok(failed) => missing.extend(serde_json::from_value::<Vec<String>>(failed).unwrap_or_default()),
            Err(Failure::Thrown(text)) => missing.push(format!("part of its state ({text})")),
            Err(Failure::TimedOut(limit)) => missing.push(format!("what took over {} s to put back", limit.as_secs())),
            Err(Failure::Gone) => return Err(DriverError::Disconnected.into()),
        }
        if *current > 0 {
            let _ = child.call("browser_tabs", json!({ "action": "select", "index": current }), RESTORE_LIMIT).await;
        }
        let absence = self.state().absence.take();
        if let Some(absence) = absence {
            let back = back_from(&absence, &state, matches!(child.storage, Storage::Profile(_)));
            self.note(format!("{back} {LOST_WITH_A_CHILD}"));
        }
        self.note_missing(missing);
        *child.known.lock() = state;
        Ok(())
    }
}

impl Fleet {
    /// Puts away an idle child that has `profile` to itself, so that sessions which can share it may have it.
    pub(in crate::session) async fn free_profile(&self, profile: Option<&Path>) {
        let Some(wanted) = profile.map(|folder| Storage::Profile(folder.to_owned())) else { return };
        for session in self.desks().seated() {
            if session.child().is_some_and(|child| child.storage == wanted) {
                session.put_away_if_idle("This session was put away because another needed its profile").await;
            }
        }
    }
}

/// Takes the lock that keeps other children off a profile, unless one has it. It lasts as long as the file.
fn claim(folder: &Path) -> Result<Option<File>> {
    let path = folder.join("forge-engine.lock");
    let file = DirBuilder::new().recursive(true).mode(0o700).create(folder).and_then(|()| File::create(&path));
    let file = file.map_err(Error::file("write", path))?;
    Ok(file.try_lock().is_ok().then_some(file))
}

async fn wait_for_profile(folder: &Path) -> Result<(), DriverError> {
    let mut checks = 0;
    while let Some(holder) = profile_holder(folder) {
        if checks == LOCK_CHECKS {
            return Err(DriverError::ProfileLocked { profile: PathBuf::from(folder), holder });
        }
        checks += 1;
        tokio::time::sleep(LOCK_CHECK_INTERVAL).await;
    }
    Ok(())
}

/// What a profile's last browser had, and its own files do not.
pub(super) async fn unwritten_login(folder: &Path) -> Saved {
    let mut saved = Saved::load(folder.join(PROFILE_STATE_FILE)).await.ok().flatten().unwrap_or_default();
    if ProfileKeeper::was_used_since(folder) {
        saved.keep_only_what_profiles_drop();
    }
    saved
}

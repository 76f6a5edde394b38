//! The `playwright` engine, as the lifecycle sees it.

use std::{sync::atomic::Ordering, time::Duration};

use async_trait::async_trait;
use browser_driver::{Error as DriverError, StorageState};
use forge_primitives::random_id;
use serde_json::json;
use tokio::sync::Notify;

use super::{
    Child, Reading,
    launch::Storage,
    profile::{self, Flushed},
};
use crate::{
    caller::Caller,
    engine::{
        Admission, CloseMode, Depth, Description, Effect, Engine, EngineKind, Extent, Health, Landing, Login,
        LoginHome, Loss, Portion, Restoration, Restored, Revision,
        restoration::{initial_state, url_to_reload},
    },
    error::Result,
    hosts::ProfileKeeper,
    node::Failure,
    store::{Kind, Saved, Tabs, Video},
};

/// Pages change their state between calls too.
const INTERVAL: Duration = Duration::from_secs(2);
const RESTORE_LIMIT: Duration = Duration::from_secs(90);
/// A browser that takes this long to list its cookies is frozen.
const FROZEN_AFTER: Duration = Duration::from_secs(15);
const ALSO_LOST: &str =
    "Routes, a changed viewport, and any trace, video or recording in progress are not restored either.";

#[async_trait]
impl Engine for Child {
    async fn restore(&self, Restoration { login, mut tabs, landing }: Restoration) -> Result<Restored> {
        let Some(keeper) = &self.process.keeper else {
            return Ok(Restored { extent: Extent::Nothing, missing: Vec::new() });
        };
        let unheld =
            |name| format!("the isolated context \"{name}\" and its tabs, which the playwright engine cannot hold");
        let mut missing: Vec<String> = tabs.remove_isolated().into_iter().map(unheld).collect();
        let (mut state, replace) = login_to_put(self, login, &mut missing).await?;
        let request = json!({
            "replace": replace,
            "cookies": state.cookies,
            "deletedCookies": state.forge.deleted_cookies,
            "origins": state.origins,
            "tabs": tabs_to_load(self, &tabs, landing, &mut missing),
        });
        match keeper.request("restore", request, RESTORE_LIMIT).await {
            Ok(failed) => missing.extend(serde_json::from_value::<Vec<String>>(failed).unwrap_or_default()),
            Err(Failure::Thrown(text)) => missing.push(format!("part of its state ({text})")),
            Err(Failure::TimedOut(limit)) => missing.push(format!("what took over {} s to put back", limit.as_secs())),
            Err(Failure::Gone) => return Err(DriverError::Disconnected.into()),
        }
        if tabs.current > 0 {
            let selection = json!({ "action": "select", "index": tabs.current });
            let selected = self.process.call("browser_tabs", selection, RESTORE_LIMIT).await;
            if !selected.is_ok_and(|result| result["isError"] != true) {
                missing.push(format!("the choice of tab {} as the current one", tabs.current));
            }
        }
        if self.process.is_lost() {
            return Err(DriverError::Disconnected.into());
        }
        state.forge.tabs = tabs;
        self.known.lock().state = state;
        self.was_restored.store(true, Ordering::Relaxed);
        Ok(Restored { extent: Extent::Reloaded(Some(ALSO_LOST)), missing })
    }

    /// The child deals with its own crashed tabs.
    async fn revive_tabs(&self, _: Landing) -> Result<()> {
        Ok(())
    }

    /// The child holds the settings that a native session takes from each call.
    fn suits(&self, caller: &Caller) -> bool {
        let last = self.caller.lock();
        let has_same_rights =
            last.files.unrestricted == caller.files.unrestricted && last.config().network == caller.config().network;
        let is_same = || last.config() == caller.config() && last.files.workspace == caller.files.workspace;
        has_same_rights && (self.kind != Kind::Default || is_same())
    }

    async fn serve(&self, caller: &Caller) {
        *self.caller.lock() = caller.clone();
    }

    async fn admit(&self, effect: Effect) -> Admission {
        if !effect.touches_page() {
            return Admission::Granted;
        }
        // A child that does not answer fails the call itself.
        let Ok(Some(tab)) = self.process.ask_keeper("admit", json!({ "effect": effect })).await else {
            return Admission::Granted;
        };
        let mut known = self.known.lock();
        let index = tab["index"].as_u64().unwrap_or_default() as usize;
        let had_input = tab["hadInput"] == true;
        if known.state.forge.tabs.list.get(index).is_some_and(|known| known.had_input != had_input) {
            known.edit(|state| state.forge.tabs.list[index].had_input = had_input);
        }
        if tab["refused"] == true { Admission::InputLost } else { Admission::Granted }
    }

    async fn catch_up(&self, effect: Effect) -> Result<()> {
        if effect != Effect::Looks
            && let Some(cookies) = self.process.ask_keeper("cookies", json!({})).await?
            && let Ok(cookies) = serde_json::from_value(cookies)
        {
            let mut known = self.known.lock();
            if known.state.cookies != cookies {
                known.edit(|state| state.cookies = cookies);
            }
        }
        Ok(())
    }

    async fn watch(&self, read: &Notify) {
        let readings = async {
            while self.health() == Health::Sound {
                let after_call = tokio::time::timeout(INTERVAL, self.call_ended.notified()).await.is_ok();
                // The whole of it can take a window of its own, which must not flash up before a person.
                let reading = if after_call && self.config.is_headless() { Reading::Whole } else { Reading::OpenTabs };
                match self.read(reading).await {
                    Ok(()) => read.notify_one(),
                    Err(_) => self.probe().await,
                }
            }
        };
        tokio::select! {
            () = readings => {}
            () = self.process.lost() => {}
        }
        give_up(self, Loss::ChildEnded);
    }

    async fn capture(&self, depth: Depth) -> Result<()> {
        self.read(if depth == Depth::Changes { Reading::OpenTabs } else { Reading::Whole }).await
    }

    fn state(&self, portion: Portion) -> Option<Saved> {
        self.process.keeper.as_ref()?;
        let known = &self.known.lock().state;
        let mut login = StorageState::default();
        if portion == Portion::TabsAndLogin {
            // An emptied origin is known so that it can be emptied on a profile too.
            let origins = known.origins.iter().filter(|origin| !origin.is_empty());
            login = StorageState { cookies: known.cookies.clone(), origins: origins.cloned().collect() };
        }
        Some(Saved::new(login, known.forge.tabs.clone()))
    }

    fn revision(&self) -> Revision {
        let known = self.known.lock();
        Revision { whole: known.revision, urgent: known.urgent_changes }
    }

    async fn checkpoint_profile(&self) -> Result<()> {
        write_profile(self, Flushed::No).await
    }

    fn health(&self) -> Health {
        let loss = *self.loss.lock();
        loss.or(self.process.is_lost().then_some(Loss::ChildEnded)).map_or(Health::Sound, Health::Lost)
    }

    async fn probe(&self) {
        if let Some(keeper) = &self.process.keeper
            && let Err(Failure::TimedOut(_)) = keeper.request("cookies", json!({}), FROZEN_AFTER).await
        {
            give_up(self, Loss::Frozen);
        }
    }

    async fn close(&self, _: CloseMode) -> Result<()> {
        if self.health() != Health::Sound {
            self.process.kill();
        }
        self.is_closing.store(true, Ordering::Relaxed);
        let is_flushed = self.process.close().await;
        // A child that was never given the profile's state knows less of it than the file does.
        let was_restored = self.was_restored.load(Ordering::Relaxed);
        let written = if is_flushed && was_restored { write_profile(self, Flushed::Yes).await } else { Ok(()) };
        self.claim.lock().take();
        written
    }

    fn kind(&self) -> EngineKind<'_> {
        EngineKind::Child(self)
    }

    async fn current_page(&self, caller: &Caller) -> Option<(String, String)> {
        serde_json::from_value(self.perform(caller, "current_page", json!({})).await.ok()?.value).ok()
    }

    async fn start_video(&self, video: &mut Video, caller: &Caller) -> Result<()> {
        let file = video.child_file.insert(video.folder.join(format!("video-{}.webm", &random_id()[..8])));
        self.perform(caller, "start_video", json!({ "path": file, "size": video.size })).await.map(drop)
    }

    async fn finish_video(&self, caller: &Caller) {
        // The caller reports a file that is missing.
        let _ = self.perform(caller, "stop_video", json!({})).await;
    }

    fn describe(&self) -> Description {
        let known = self.known.lock();
        let Tabs { list, current, .. } = &known.state.forge.tabs;
        Description {
            tabs: list.len(),
            page: list.get(*current).map(|tab| (tab.url.clone(), tab.title.clone())),
            node_pid: Some(self.process.pid()),
            exclusive_profile: self.process.storage.profile().map(Into::into),
            is_spent: known.is_spent,
            ..Description::default()
        }
    }

    fn login_home(&self) -> LoginHome {
        match self.process.storage {
            Storage::Memory => LoginHome::Memory,
            Storage::Profile(_) => LoginHome::Profile,
            Storage::Attached | Storage::Served => LoginHome::Foreign,
        }
    }

    fn is_busy(&self) -> bool {
        false
    }
}

/// Ends a child that is of no further use, so that a call in it fails. One that is being closed gets its time.
fn give_up(child: &Child, loss: Loss) {
    if !child.is_closing.load(Ordering::Relaxed) {
        child.loss.lock().get_or_insert(loss);
        child.process.kill();
    }
}

async fn write_profile(child: &Child, flushed: Flushed) -> Result<()> {
    let Some(folder) = child.process.storage.profile().filter(|_| child.process.keeper.is_some()) else {
        return Ok(());
    };
    let state = child.known.lock().state.clone();
    let vault = child.caller.lock().vault.clone();
    profile::write(folder, state, flushed, &vault).await
}

/// The login to put into the child, and whether it takes the place of the one that is there.
///
/// A child in memory has read `--storage-state` by itself.
async fn login_to_put(child: &Child, login: Login, missing: &mut Vec<String>) -> Result<(Saved, bool)> {
    let copy = child.copied_login.lock().take();
    // Read in any case, so that a file of a newer version is refused before it could be written over.
    let mut damage = Vec::new();
    let vault = child.caller.lock().vault.clone();
    let on_profile = match child.process.storage.profile() {
        Some(folder) => Some(ProfileKeeper::load(folder, &vault, &mut damage).await?),
        None => None,
    };
    missing.extend(damage);
    Ok(match (login, on_profile, copy) {
        (Login::Own(login), ..) => (Saved::new(login, Tabs::default()), true),
        (Login::Initial, Some(mut state), _) => {
            let StorageState { cookies, origins } = initial_state(&child.config).await?;
            state.cookies.extend(cookies);
            state.origins.extend(origins);
            (state, false)
        }
        (Login::Profile(_), Some(state), _) => (state, false),
        (_, None, Some(copy)) => (copy, true),
        (_, None, None) => (Saved::default(), false),
    })
}

/// The tabs, each with the address that it is to load, if any.
fn tabs_to_load(
    child: &Child,
    tabs: &Tabs,
    landing: Landing,
    missing: &mut Vec<String>,
) -> Vec<browser_driver::TabState> {
    let files = child.caller.lock().files.clone();
    let mut list = tabs.list.clone();
    for (index, tab) in list.iter_mut().enumerate() {
        let stays_blank = index == tabs.current && landing == Landing::Blank;
        let url = if stays_blank { Ok(None) } else { url_to_reload(tab, &files) };
        tab.url = url.map_err(|what| missing.push(what)).ok().flatten().unwrap_or_default();
    }
    list
}

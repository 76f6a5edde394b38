//! An engine with no browser. Its whole state is one [`Contents`].

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use async_trait::async_trait;
use browser_driver::{Error as DriverError, TabState};
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

use super::world::World;
use crate::{
    caller::Caller,
    desks::DeskLocation,
    engine::{
        Admission, CloseMode, Depth, Description, Effect, Engine, EngineKind, Extent, Health, Landing, Launcher,
        LoginHome, Loss, Portion, Restoration, Restored, Revision, SharedHost, Start,
    },
    error::Result,
    hosts::Member,
    store::{Record, Saved, Tabs, Video},
};

const WATCH_INTERVAL: Duration = Duration::from_millis(400);

/// Who signed in, and how many changes have been made since.
#[derive(Clone, Debug, Default)]
pub(super) struct Contents {
    pub user: String,
    pub changes: u64,
}

impl Contents {
    pub fn of(tabs: &Tabs) -> Self {
        let read = |tab: &TabState| Self { user: tab.title.clone(), changes: tab.url.parse().unwrap() };
        tabs.list.first().map(read).unwrap_or_default()
    }

    fn saved(&self) -> Saved {
        let tab = TabState { url: self.changes.to_string(), title: self.user.clone(), ..TabState::default() };
        Saved::new(Default::default(), Tabs { list: vec![tab], ..Tabs::default() })
    }
}

pub(super) struct FakeHost {
    world: Arc<World>,
    members: Mutex<Vec<String>>,
    ended: CancellationToken,
}

impl FakeHost {
    pub fn kill(&self) {
        self.ended.cancel();
    }

    pub fn is_running(&self) -> bool {
        !self.ended.is_cancelled()
    }
}

#[async_trait]
impl SharedHost for FakeHost {
    fn member_ids(&self) -> Vec<String> {
        self.members.lock().clone()
    }

    async fn stop_if_empty(&self) -> bool {
        let _ = self.world.step("stop the host if empty".into()).await;
        let is_empty = self.members.lock().is_empty();
        if is_empty {
            self.kill();
        }
        is_empty
    }

    async fn stop(&self) {
        let members = self.member_ids();
        self.world.require(members.is_empty(), || format!("the host was ended under {members:?}"));
        self.kill();
    }
}

pub(super) struct FakeLauncher(pub Arc<World>);

#[async_trait]
impl Launcher for FakeLauncher {
    fn places(&self, _: &Record, _: &Caller) -> &'static [DeskLocation] {
        &[DeskLocation::Local]
    }

    fn needed_profile<'a>(&self, _: &'a Record) -> Option<&'a Path> {
        None
    }

    async fn start(&self, request: Start<'_>) -> Result<Arc<dyn Engine>> {
        let world = &self.0;
        let name = request.record.name.clone();
        world.step(format!("find a host for {name}")).await?;
        let is_second = world.open_engines().iter().any(|engine| engine.session_id == request.member.id);
        world.require(!is_second, || format!("{name} got a second engine"));
        let running = world.host.lock().clone().filter(|host| host.is_running());
        let host = running.unwrap_or_else(|| {
            Arc::new(FakeHost { world: world.clone(), members: Mutex::default(), ended: CancellationToken::new() })
        });
        *world.host.lock() = Some(host.clone());
        host.members.lock().push(request.member.id.clone());
        let engine = Arc::new(FakeEngine {
            world: world.clone(),
            session_id: request.member.id,
            name,
            closed: host.ended.child_token(),
            host,
            inner: Mutex::default(),
        });
        world.engines.lock().push(engine.clone());
        engine.step("start").await.inspect_err(|_| engine.leave())?;
        Ok(engine)
    }

    fn host_for(&self, _: &Record, _: &Caller) -> Result<Option<Arc<dyn SharedHost>>> {
        Ok(self.0.host.lock().clone().filter(|host| host.is_running()).map(|host| host as _))
    }

    async fn read_profile(&self, _: &Record, _: Member, _: &Caller) -> Result<Option<Saved>> {
        Ok(None)
    }

    async fn delete_profile(&self, _: PathBuf) -> Result<()> {
        Ok(())
    }

    async fn stop(&self) {
        let host = self.0.host.lock().clone();
        if let Some(host) = host {
            SharedHost::stop(&*host).await;
        }
    }
}

pub(super) struct FakeEngine {
    world: Arc<World>,
    pub session_id: String,
    name: String,
    host: Arc<FakeHost>,
    /// Fires when it is closed, or its host ends.
    closed: CancellationToken,
    inner: Mutex<Inner>,
}

#[derive(Default)]
struct Inner {
    in_browser: Contents,
    last_read: Contents,
    tabs_crashed: bool,
    has_left: bool,
}

impl FakeEngine {
    pub fn is_open(&self) -> bool {
        !self.inner.lock().has_left
    }

    pub fn crash_tabs(&self) {
        self.inner.lock().tabs_crashed = true;
    }

    /// What a call does. Gives the contents that it leaves.
    pub async fn change(&self, user: &str) -> Result<Contents> {
        self.step("change").await?;
        let changed = {
            let mut inner = self.inner.lock();
            if inner.tabs_crashed {
                return Err(DriverError::PageCrashed.into());
            }
            if inner.in_browser.user.is_empty() {
                inner.in_browser.user = user.to_owned();
            }
            inner.in_browser.changes += 1;
            inner.in_browser.clone()
        };
        self.step("settle").await.map(|()| changed)
    }

    async fn step(&self, what: &str) -> Result<()> {
        let step = self.world.step(format!("{what} {}", self.name));
        self.closed.run_until_cancelled(step).await.ok_or(DriverError::Disconnected)??;
        if self.closed.is_cancelled() { Err(DriverError::Disconnected.into()) } else { Ok(()) }
    }

    fn read(&self) {
        let mut inner = self.inner.lock();
        inner.last_read = inner.in_browser.clone();
    }

    fn leave(&self) {
        self.inner.lock().has_left = true;
        self.closed.cancel();
        self.host.members.lock().retain(|id| *id != self.session_id);
    }
}

#[async_trait]
impl Engine for FakeEngine {
    fn kind(&self) -> EngineKind<'_> {
        unreachable!("the lifecycle runs no tool")
    }

    async fn current_page(&self, _: &Caller) -> Option<(String, String)> {
        None
    }

    async fn start_video(&self, _: &mut Video, _: &Caller) -> Result<()> {
        unreachable!("the lifecycle starts no video")
    }

    async fn restore(&self, restoration: Restoration) -> Result<Restored> {
        self.step("restore").await?;
        self.inner.lock().in_browser = Contents::of(&restoration.tabs);
        self.read();
        self.step("reload").await?;
        Ok(Restored { extent: Extent::Reloaded(None), missing: Vec::new() })
    }

    async fn revive_tabs(&self, _: Landing) -> Result<()> {
        self.step("revive").await?;
        self.inner.lock().tabs_crashed = false;
        Ok(())
    }

    fn suits(&self, _: &Caller) -> bool {
        true
    }

    async fn serve(&self, _: &Caller) {
        let _ = self.step("serve").await;
    }

    async fn admit(&self, _: Effect) -> Admission {
        Admission::Granted
    }

    async fn catch_up(&self, _: Effect) -> Result<()> {
        self.step("catch up with").await.map(|()| self.read())
    }

    async fn watch(&self, read: &Notify) {
        while self.closed.run_until_cancelled(tokio::time::sleep(WATCH_INTERVAL)).await.is_some() {
            self.read();
            read.notify_one();
        }
    }

    async fn capture(&self, _: Depth) -> Result<()> {
        self.step("capture").await.map(|()| self.read())
    }

    fn state(&self, _: Portion) -> Option<Saved> {
        Some(self.inner.lock().last_read.saved())
    }

    fn revision(&self) -> Revision {
        let changes = self.inner.lock().last_read.changes;
        Revision { whole: changes, urgent: changes }
    }

    async fn checkpoint_profile(&self) -> Result<()> {
        self.world.step(format!("checkpoint the profile of {}", self.name)).await
    }

    fn health(&self) -> Health {
        match self.inner.lock().tabs_crashed {
            _ if !self.host.is_running() => Health::Lost(Loss::Exited),
            true => Health::TabsCrashed,
            false => Health::Sound,
        }
    }

    async fn probe(&self) {
        let _ = self.step("probe").await;
    }

    async fn close(&self, _: CloseMode) -> Result<()> {
        let outcome = self.world.step(format!("close {}", self.name)).await;
        self.leave();
        outcome
    }

    fn describe(&self) -> Description {
        Description::default()
    }

    fn login_home(&self) -> LoginHome {
        LoginHome::Memory
    }

    fn is_busy(&self) -> bool {
        false
    }

    fn host(&self) -> Option<Arc<dyn SharedHost>> {
        Some(self.host.clone())
    }
}

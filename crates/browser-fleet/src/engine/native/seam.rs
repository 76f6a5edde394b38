//! The native engine, as the lifecycle sees it.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    sync::{Arc, atomic::Ordering},
    time::Duration,
};

use async_trait::async_trait;
use browser_driver::{CaptureDepth, Page, PageGroup, StorageState};
use futures_util::future::{join, join_all};
use jiff::Timestamp;
use tokio::sync::Notify;

use super::{Downloads, Native, Tab, restoring};
use crate::{
    caller::Caller,
    engine::{
        Admission, CloseMode, Depth, Description, Effect, Engine, EngineKind, Health, Landing, LoginHome, Loss,
        Portion, Restoration, Restored, Revision, SharedHost,
    },
    error::Result,
    store::{Kind, Saved, Tabs, Video},
    video::Plan,
};

/// Cookies change without an event, so they have to be looked at.
const INTERVAL: Duration = Duration::from_millis(400);

#[async_trait]
impl Engine for Native {
    async fn restore(&self, restoration: Restoration) -> Result<Restored> {
        let restored = restoring::restore(self, restoration).await?;
        remember_tabs(self);
        Ok(restored)
    }

    async fn revive_tabs(&self, landing: Landing) -> Result<()> {
        remember_tabs(self);
        self.is_reviving.store(true, Ordering::Relaxed);
        restoring::revive_tabs(self, landing).await?;
        self.is_reviving.store(false, Ordering::Relaxed);
        Ok(())
    }

    fn suits(&self, caller: &Caller) -> bool {
        self.kind != Kind::Default || self.caller.lock().config().test_id_attribute == caller.config().test_id_attribute
    }

    async fn serve(&self, caller: &Caller) {
        let last = std::mem::replace(&mut *self.caller.lock(), caller.clone());
        if last.config().network != caller.config().network || last.settings.upstream != caller.settings.upstream {
            self.apply_network_rules().await;
        }
    }

    async fn admit(&self, effect: Effect) -> Admission {
        let Some(tab) = self.current_tab().filter(|_| effect.touches_page()) else { return Admission::Granted };
        if tab.set_lost_input(false) && effect != Effect::Leaves {
            return Admission::InputLost;
        }
        if effect == Effect::Inputs {
            tab.page.note_input();
        }
        Admission::Granted
    }

    /// Where checkpoints cannot keep up, it reads all changes. So a login that an agent has seen is safe under any load.
    async fn catch_up(&self, effect: Effect) -> Result<()> {
        remember_tabs(self);
        if effect != Effect::Looks {
            all_of(join_all(kept_groups(self).iter().map(PageGroup::read_removals)).await)?;
        }
        if self.host.browser.is_strained() { self.capture(Depth::Changes).await } else { Ok(()) }
    }

    async fn watch(&self, read: &Notify) {
        // Apart, so that a page that is slow to give up its storage does not hold back the cookies.
        let cookies = repeat(self, read, async |group| group.refresh_cookies().await);
        let origins = repeat(self, read, async |group| {
            // What cannot be read stays as it was last known, and the jar lists it.
            let _ = group.capture_origins(capture_for(&group, Depth::Changes)).await;
        });
        join(cookies, origins).await;
    }

    async fn capture(&self, depth: Depth) -> Result<()> {
        let groups = if depth == Depth::Whole { self.contexts.groups() } else { kept_groups(self) };
        all_of(join_all(groups.iter().map(|group| group.capture(capture_for(group, depth)))).await)
    }

    fn state(&self, portion: Portion) -> Option<Saved> {
        let (login, skipped_from) = match portion {
            Portion::Tabs => (StorageState::default(), 1),
            Portion::TabsAndLogin => (self.own_group().jar().export(), 0),
        };
        let contexts = self.contexts.all();
        let logins = contexts.iter().filter_map(|context| Some((context.name.clone()?, context.group.jar().export())));
        let mut state = Saved::new(login, Tabs { contexts: logins.collect(), ..tabs_to_keep(self) });
        state.forge.not_carried = contexts.iter().skip(skipped_from).flat_map(|it| it.group.jar().skipped()).collect();
        state.forge.downloads = self.downloads.running();
        Some(state)
    }

    fn revision(&self) -> Revision {
        let tabs = self.tabs.lock().follow(&self.contexts).revision();
        let mut whole = DefaultHasher::new();
        let mut urgent = DefaultHasher::new();
        (tabs.whole, self.downloads.running()).hash(&mut whole);
        tabs.urgent.hash(&mut urgent);
        for group in self.contexts.groups() {
            group.jar().revision().hash(&mut whole);
            group.jar().removals().hash(&mut urgent);
        }
        let urgent = if self.host.browser.is_strained() { &whole } else { &urgent };
        Revision { whole: whole.finish(), urgent: urgent.finish() }
    }

    async fn checkpoint_profile(&self) -> Result<()> {
        match &self.host.profile {
            Some(profile) => profile.checkpoint().await,
            None => Ok(()),
        }
    }

    fn health(&self) -> Health {
        let browser = &self.host.browser;
        match browser.is_closed() {
            true if browser.has_frozen() => Health::Lost(Loss::Frozen),
            true if self.host.is_attached() => Health::Lost(Loss::Disconnected),
            true => Health::Lost(Loss::Exited),
            false if self.is_reviving.load(Ordering::Relaxed) => Health::TabsCrashed,
            false if self.pages().iter().any(|page| page.failure().is_some()) => Health::TabsCrashed,
            false => Health::Sound,
        }
    }

    async fn probe(&self) {
        self.host.browser.probe().await;
    }

    async fn close(&self, mode: CloseMode) -> Result<()> {
        if let Some(slot) = self.host_slot().filter(|_| self.is_guest() && self.host.browser.is_closed()) {
            slot.reserve_tabs(tabs_to_keep(self).list.into_iter().map(|tab| tab.id));
        }
        self.retained.oversight.abandon_waiting();
        self.retained.recorder.cut().await;
        let losses: Vec<String> = self.runner_slots().iter().filter_map(|slot| slot.close()).collect();
        if mode == CloseMode::Suspend {
            losses.into_iter().for_each(|loss| self.retained.notes.add(loss));
        }
        self.downloads.take_unreported().into_iter().for_each(|event| self.retained.notes.add(event));
        join_all(self.contexts.groups().iter().map(PageGroup::close)).await;
        self.lease.lock().take();
        Ok(())
    }

    fn describe(&self) -> Description {
        let tabs = self.pages().len();
        Description {
            tabs,
            page: self.current_tab().map(|tab| (tab.page.url(), tab.page.last_title())),
            node_pid: self.contexts.own.runner.running().map(|runner| runner.pid()),
            remote: self.host.is_remote().then(|| self.host.describe()),
            extensions: self.host.extensions(),
            exclusive_profile: None,
            // With its last tab a default session gives up its desk, and an isolated one its state, as upstream's does.
            is_spent: tabs == 0 && self.kind == Kind::Default,
        }
    }

    fn login_home(&self) -> LoginHome {
        match self.is_on_profile() {
            true if self.is_guest() => LoginHome::Foreign,
            true => LoginHome::Profile,
            false => LoginHome::Memory,
        }
    }

    fn is_busy(&self) -> bool {
        !self.downloads.running().is_empty()
            || self.runner_slots().iter().any(|slot| slot.is_recording())
            || self.pages().iter().any(|page| !page.dialogs.modals().is_empty())
    }

    fn host(&self) -> Option<Arc<dyn SharedHost>> {
        Some(self.host_slot()?)
    }

    fn kind(&self) -> EngineKind<'_> {
        EngineKind::Native(self)
    }

    async fn current_page(&self, _: &Caller) -> Option<(String, String)> {
        let page = self.current_tab()?.page;
        Some((page.url(), page.title().await))
    }

    async fn start_video(&self, video: &mut Video, caller: &Caller) -> Result<()> {
        let plan = Plan { folder: Some(video.folder.clone()), size: video.size, ..Plan::default() };
        self.retained.recorder.start(plan, caller, &self.pages())
    }

    fn select_tab(&self, page: &Page) -> Result<()> {
        self.select(page).map(drop)
    }

    fn downloads(&self) -> Option<Arc<Downloads>> {
        Some(self.downloads.clone())
    }

    async fn start_over(&self, seed: &Saved) -> bool {
        let [page] = &self.pages()[..] else { return false };
        let login = StorageState { cookies: seed.cookies.clone(), origins: seed.origins.clone() };
        let own = seed.forge.tabs.list.first().map(|tab| tab.session_storage.clone()).unwrap_or_default();
        matches!(page.dialogs.unless_modal(page.storage.start_over(&login, &own)).await, Some(Ok(())))
            && !self.has_shared_worker()
    }

    async fn go_offline(&self) {
        let groups = self.contexts.groups();
        join_all(groups.iter().filter(|group| !group.pages().is_empty()).map(|group| group.set_offline(true))).await;
    }

    fn forget_shown(&self) {
        self.tabs().0.iter().for_each(|tab| tab.log.lock().forget_shown());
    }

    fn visible_tabs(&self) -> (Vec<Page>, usize) {
        let (tabs, current) = self.tabs();
        (tabs.into_iter().map(|tab| tab.page).collect(), current)
    }

    fn collect_garbage(&self, last_call: Timestamp) {
        if !self.own_group().options().has_windows && self.collected_after.lock().replace(last_call) != Some(last_call)
        {
            let pages = self.pages();
            // In turn, since tabs may share a heap.
            tokio::spawn(async move {
                for page in pages {
                    page.heap.collect_garbage().await;
                }
            });
        }
    }
}

/// Does `reading` on each group at intervals, until the engine is closed or its browser dies.
async fn repeat<F: Future<Output = ()>>(native: &Native, read: &Notify, reading: impl Fn(PageGroup) -> F) {
    let rounds = async {
        loop {
            tokio::time::sleep(INTERVAL).await;
            if native.host_slot().is_none() {
                return;
            }
            join_all(kept_groups(native).into_iter().map(&reading)).await;
            remember_tabs(native);
            read.notify_one();
        }
    };
    tokio::select! {
        () = rounds => {}
        () = native.host.browser.closed() => {}
    }
}

/// The groups whose login is ours to keep.
fn kept_groups(native: &Native) -> Vec<PageGroup> {
    native.contexts.groups().into_iter().skip(native.is_guest().into()).collect()
}

fn capture_for(group: &PageGroup, depth: Depth) -> CaptureDepth {
    match depth {
        Depth::Whole => CaptureDepth::Exact,
        // A profile's databases are on disk.
        _ if group.context_id().is_none() => CaptureDepth::Light,
        Depth::Closing => CaptureDepth::Exact,
        Depth::Changes => CaptureDepth::Changes,
    }
}

fn all_of(outcomes: Vec<browser_driver::Result<()>>) -> Result<()> {
    Ok(outcomes.into_iter().collect::<browser_driver::Result<()>>()?)
}

fn present_tabs(native: &Native) -> Tabs {
    let (tabs, current) = native.tabs();
    let used = tabs.iter().map(|tab| tab.page.next_frame_number());
    let next_frame = used.fold(native.first_frame.load(Ordering::Relaxed), u32::max);
    Tabs { list: tabs.iter().map(Tab::state).collect(), current, next_frame, ..Tabs::default() }
}

fn remember_tabs(native: &Native) {
    let revision = native.tabs.lock().follow(&native.contexts).revision().whole;
    let is_settled = !native.host.browser.is_closed() && !native.is_reviving.load(Ordering::Relaxed);
    if is_settled && native.last_tabs.lock().0 != revision {
        let tabs = present_tabs(native);
        *native.last_tabs.lock() = (revision, tabs);
    }
}

/// The tabs that the session should come back with.
fn tabs_to_keep(native: &Native) -> Tabs {
    let present = present_tabs(native);
    // A browser that is told to quit closes its tabs first.
    let has_quit = present.list.is_empty() && native.host.browser.is_closed();
    if has_quit || native.is_reviving.load(Ordering::Relaxed) {
        let last = native.last_tabs.lock().1.clone();
        return Tabs { next_frame: last.next_frame.max(present.next_frame), ..last };
    }
    present
}

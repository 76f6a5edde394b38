//! One tab: its state as events describe it, and everything that can be done to it.

mod actions;
mod bound_text;
mod capture;
mod choice;
mod chooser;
mod console;
mod controls;
mod debug;
mod effects;
mod emulation;
mod evaluate;
mod events;
mod frames;
mod heap;
mod history;
mod holding;
mod locate;
mod look;
mod modal;
mod navigate;
mod overlay;
mod person;
mod pointer;
mod reattach;
mod recognise;
mod requests;
mod screencast;
mod settle;
mod setup;
mod shared;
mod shared_dialogs;
mod slider;
mod snapshot;
mod sources;
mod stitch;
mod stream;
mod tracker;
mod traffic;
mod waits;
mod webmcp;
mod world;

use std::{collections::HashMap, sync::Arc, time::Duration};

pub use actions::{DroppedFile, Reading, SelectBy};
pub use capture::{ImageFormat, InlineImage, InlineLimits, Screenshot, ScreenshotArea, ScreenshotOptions};
pub use console::{ConsoleCounts, ConsoleLevel, ConsoleMessage};
pub use controls::{Control, ControlState, SelectOption};
pub use debug::*;
pub(crate) use emulation::user_agent_override;
pub use evaluate::{Evaluation, MAX_RESULT_BYTES, ResultFormat, check_result_size};
pub use locate::{Target, is_ref};
pub use look::{FrameLook, LinesVersion, LookOptions, Popup, Rows, ScrollEnd, Scrolled, VirtualList};
pub use modal::{Chosen, Modal};
pub use overlay::{ActionStyle, Mark, ShownActions, Spot};
use parking_lot::{Mutex, MutexGuard};
pub use person::{Picker, Prompting, Travel};
pub use recognise::{FrameId, Portrayal, Recognition, Rival, Signs, SignsWanted, TextLine, Whereabouts};
pub use screencast::{Picture, Watcher};
use serde_json::{Value, json};
pub use settle::{Action, Patience};
pub(crate) use setup::network_conditions;
pub use snapshot::SnapshotOptions;
pub use sources::{Place, Sources};
pub(crate) use stream::bytes_of;
use tokio::sync::Notify;
pub use traffic::AwaitedRequest;
pub use webmcp::PageTool;

use self::{
    console::Console, effects::Effects, frames::Frames, requests::Network, tracker::Unconfirmed, traffic::Traffic,
};
use crate::{
    Error, Media, PageGroup, Result, Size,
    browser::BROWSER_TIMEOUT,
    cdp::{CdpSession, Fields},
    error::within,
    input::InputState,
    ownership::Attached,
    storage::TabStorage,
};

/// A cheap handle to a tab.
#[derive(Clone)]
pub struct Page(Arc<Shared>);

struct Shared {
    id: String,
    is_visible: bool,
    session: CdpSession,
    group: PageGroup,
    state: Mutex<State>,
    /// Wakes whoever waits for a condition on the state.
    changed: Notify,
}

pub(crate) struct State {
    /// Why the page can no longer be used.
    end: Option<Error>,
    /// The outcome of the set-up commands.
    ready: Option<Result<()>>,
    attachment: reattach::Attachment,
    pub frames: Frames,
    /// The sessions of cross-site frames and of workers.
    children: HashMap<Arc<str>, Child>,
    console: Console,
    mapped_scripts: sources::MappedScripts,
    debugging: debug::Debugging,
    network: Network,
    traffic: Traffic,
    bypasses_service_workers: bool,
    modals: Vec<Modal>,
    dismisses_modals: bool,
    /// The tab whose dialog stops this one too, and stands among its modals.
    stopped_by: Option<Page>,
    /// The id of the request for its next document, while that waits for a person.
    held_document: Option<String>,
    effects: Effects,
    unconfirmed: Unconfirmed,
    /// Whether it failed to answer when that was last checked.
    is_stuck: bool,
    viewport: Option<Size>,
    media: Media,
    title: String,
    /// Whether an earlier question about the title is still unanswered.
    title_overdue: bool,
    /// The size of each session's heap when it last had no garbage worth collecting.
    heaps: HashMap<Arc<str>, u64>,
    overlay: overlay::Overlay,
    screencast: screencast::Screencast,
    /// What it has registered through WebMCP, as last collected.
    tools: Vec<Arc<PageTool>>,
    pub input: InputState,
    pub storage: TabStorage,
}

impl State {
    /// Whether a dialog stops the tab's scripts.
    pub fn has_dialog(&self) -> bool {
        self.modals.iter().any(Modal::blocks_scripts)
    }
}

struct Child {
    session: CdpSession,
    target: String,
    is_frame: bool,
}

impl PartialEq for Page {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Page {
    /// Takes charge of an attached tab, and lets it run once it is set up.
    pub(crate) fn attach(group: &PageGroup, tab: Attached, opener: Option<&Page>) -> Self {
        let is_visible = tab.is_visible();
        let Attached { session, info } = tab;
        let id = info.text("targetId").to_owned();
        let state = State {
            end: None,
            ready: None,
            attachment: Default::default(),
            frames: Frames::new(&id, &session),
            children: HashMap::new(),
            console: Console::default(),
            mapped_scripts: Default::default(),
            debugging: Default::default(),
            network: Network::default(),
            traffic: Traffic::new(&id),
            bypasses_service_workers: false,
            modals: Vec::new(),
            dismisses_modals: false,
            stopped_by: None,
            held_document: None,
            effects: Effects::default(),
            unconfirmed: Unconfirmed::default(),
            is_stuck: false,
            viewport: group.options().viewport,
            media: group.options().media.clone(),
            title: String::new(),
            title_overdue: false,
            heaps: HashMap::new(),
            overlay: Default::default(),
            screencast: Default::default(),
            tools: Vec::new(),
            input: InputState::default(),
            storage: TabStorage::default(),
        };
        let page = Self(Arc::new(Shared {
            id,
            is_visible,
            session,
            group: group.clone(),
            state: Mutex::new(state),
            changed: Notify::new(),
        }));
        group.browser().register(&page);
        if let Some(opener) = opener {
            page.descend_from(opener, info["canAccessOpener"] == true);
        }
        let set_up = page.set_up(page.session(), true);
        let waiting = page.clone();
        tokio::spawn(async move {
            let outcome = set_up.await;
            waiting.update(|state| state.ready = Some(outcome));
        });
        page
    }

    /// Waits until the group's settings apply, and tells if the browser turned one down.
    pub async fn ready(&self) -> Result<()> {
        self.until(|state| state.ready.clone()).await?
    }

    /// The CDP target id.
    pub fn id(&self) -> &str {
        &self.0.id
    }

    /// The group that owns the tab.
    pub fn group(&self) -> &PageGroup {
        &self.0.group
    }

    /// The main frame's URL.
    pub fn url(&self) -> String {
        self.state().frames.main().url.clone()
    }

    /// The document's title, or the last one known if the page cannot answer now.
    pub async fn title(&self) -> String {
        let asked = {
            let mut state = self.state();
            if state.end.is_some() || state.has_dialog() {
                return String::new();
            }
            !std::mem::replace(&mut state.title_overdue, true)
        };
        if asked {
            let page = self.clone();
            let answer = tokio::spawn(async move {
                let title = page.evaluate_isolated(page.id(), "document.title").await;
                let mut state = page.state();
                state.title_overdue = false;
                if let Ok(title) = title {
                    state.title = title.as_str().unwrap_or_default().to_owned();
                }
            });
            let _ = tokio::time::timeout(Duration::from_secs(1), answer).await;
        }
        self.last_title()
    }

    /// Records the title that an answer of the main frame holds.
    fn note_title(&self, answer: &Value) {
        if let Some(title) = answer["title"].as_str() {
            title.clone_into(&mut self.state().title);
        }
    }

    /// The title as it was last read. Screenshots, snapshots and the wait after an action read it too.
    pub fn last_title(&self) -> String {
        self.state().title.clone()
    }

    /// Why the page can no longer be used, if so.
    pub fn failure(&self) -> Option<Error> {
        self.state().end.clone()
    }

    /// Waits until the page has closed or crashed, and tells which.
    pub async fn ended(&self) -> Error {
        self.until(|_| None::<()>).await.err().unwrap_or(Error::PageClosed)
    }

    /// Makes this the tab that a person sees.
    pub async fn bring_to_front(&self) -> Result<()> {
        self.group().browser().command("Target.activateTarget", json!({ "targetId": self.id() })).await.map(drop)
    }

    /// Closes the tab, whatever its scripts are doing.
    pub async fn close(&self) {
        if self.group().pages().len() == 1 {
            self.group().save_session_cookies().await;
        }
        self.group().browser().root().post("Target.closeTarget", json!({ "targetId": self.id() }));
        let _ = tokio::time::timeout(BROWSER_TIMEOUT / 6, self.ended()).await;
        self.end(Error::PageClosed);
    }

    /// Fails with [`Error::Unresponsive`] unless the page's main thread answers within `limit`.
    ///
    /// Chromium holds commands back during a navigation, so one that is under way gets `navigation_limit` first.
    pub async fn check_responsive(&self, limit: Duration, navigation_limit: Duration) -> Result<()> {
        let mut answer = std::pin::pin!(self.session().send("Runtime.evaluate", json!({ "expression": "0" })));
        let mut outcome = tokio::time::timeout(limit, &mut answer).await;
        if outcome.is_err() && self.is_navigating() {
            let arrived = self.until(|state| (!state.frames.main().is_navigating()).then_some(()));
            within(navigation_limit, "waiting for navigation to finish", arrived).await?;
            outcome = tokio::time::timeout(limit, answer).await;
        }
        self.state().is_stuck = outcome.is_err();
        match outcome {
            Err(_) => Err(Error::Unresponsive(limit)),
            Ok(Err(error)) if error.is_fatal() => Err(error),
            Ok(_) => Ok(()),
        }
    }

    /// Whether the main frame is on its way to another document.
    pub fn is_navigating(&self) -> bool {
        self.state().frames.main().is_navigating()
    }

    pub(crate) fn is_visible(&self) -> bool {
        self.0.is_visible
    }

    /// Whether another tab opened it.
    pub fn is_popup(&self) -> bool {
        self.state().effects.opener.is_some()
    }

    pub(crate) fn session(&self) -> &CdpSession {
        &self.0.session
    }

    pub(crate) fn state(&self) -> MutexGuard<'_, State> {
        self.0.state.lock()
    }

    /// Changes the state, and wakes those who wait on it.
    pub(crate) fn update<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let result = change(&mut self.state());
        self.0.changed.notify_waiters();
        result
    }

    /// Waits until `condition` gives a value, or the page ends. The caller sets the deadline.
    pub(crate) async fn until<T>(&self, mut condition: impl FnMut(&mut State) -> Option<T>) -> Result<T> {
        let end = loop {
            let changed = self.0.changed.notified();
            {
                let mut state = self.state();
                if let Some(end) = &state.end {
                    break end.clone();
                }
                if let Some(value) = condition(&mut state) {
                    return Ok(value);
                }
            }
            changed.await;
        };
        // All sessions share a thread. A loop that overlooks the end must still yield, to them and to its own deadline.
        tokio::task::coop::consume_budget().await;
        Err(end)
    }

    /// Whether a frame of the tab is on that origin, or on its way there.
    pub(crate) fn uses(&self, origin: &url::Origin) -> bool {
        let state = self.state();
        let mut urls = state.frames.all().flat_map(|(_, frame)| [&frame.url, &frame.destination]);
        urls.any(|url| crate::workers::origin_of(url) == *origin)
    }

    pub(crate) fn has_frame(&self, id: &str) -> bool {
        self.state().frames.get(id).is_some()
    }

    /// Records the end of the page. A crashed tab stays in its group until it is closed.
    pub(crate) fn end(&self, why: Error) {
        let children = self.update(|state| {
            state.end = Some(why.clone());
            state.modals.clear();
            state.stopped_by = None;
            state.effects.popups.clear();
            std::mem::take(&mut state.children)
        });
        self.abandon_requests(|_| true);
        self.session().fail_pending(&why);
        children.values().for_each(|child| child.session.forget(&why));
        if matches!(why, Error::PageClosed) {
            self.group().remove(self);
            drop(self.group().browser().sync_workers());
        }
    }
}

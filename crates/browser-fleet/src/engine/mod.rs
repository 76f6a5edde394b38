//! The seam between a session's lifecycle and what runs its browser.
//!
//! Opening, healing, checkpoints, suspending and wiping are written once, above these traits. [`native`] drives Chromium
//! itself, and [`child`] has an `@playwright/mcp` process do it.

mod browsers;
pub(crate) mod child;
pub(crate) mod native;
mod restoration;

use std::{
    fmt,
    path::{Path, PathBuf},
    sync::Arc,
};

use async_trait::async_trait;
use browser_driver::Page;
pub(crate) use forge_primitives::catalogue::Effect;
use parking_lot::Mutex;
use tokio::sync::Notify;

pub(crate) use self::{
    browsers::Browsers,
    restoration::{Extent, Landing, Login, NOT_RESTORED, Restoration, Restored, note_on_opener},
};
use crate::{
    answer::Notes,
    caller::Caller,
    config::BrowserConfig,
    desks::DeskLocation,
    error::Result,
    hosts::Member,
    network::Routes,
    store::{Record, Saved, Video},
    video::Recorder,
};

/// Starts engines, and works on the hosts and profiles of sessions that have none running.
#[async_trait]
pub(crate) trait Launcher: Send + Sync {
    /// Where a session may be live, the preferred place first.
    fn places(&self, record: &Record, caller: &Caller) -> &'static [DeskLocation];

    /// The profile that the session cannot start on while an engine has it to itself.
    fn needed_profile<'a>(&self, record: &'a Record) -> Option<&'a Path>;

    /// Gives an engine with an empty browser.
    async fn start(&self, request: Start<'_>) -> Result<Arc<dyn Engine>>;

    /// The host that a closed session would join.
    fn host_for(&self, record: &Record, caller: &Caller) -> Result<Option<Arc<dyn SharedHost>>>;

    /// The login in a closed session's profile, if it has one that can be read.
    async fn read_profile(&self, record: &Record, member: Member, caller: &Caller) -> Result<Option<Saved>>;

    /// Deletes a profile, unless a browser is using it.
    async fn delete_profile(&self, profile: PathBuf) -> Result<()>;

    /// Ends every host.
    async fn stop(&self);
}

/// The running browser of one session.
#[async_trait]
pub(crate) trait Engine: Send + Sync {
    /// Puts a login and tabs into the empty browser.
    async fn restore(&self, restoration: Restoration) -> Result<Restored>;

    /// Replaces the tabs that have crashed. If that fails, [`state`](Self::state) still has them as they were.
    async fn revive_tabs(&self, landing: Landing) -> Result<()>;

    /// True if the engine can take on this caller's settings without a restart.
    fn suits(&self, caller: &Caller) -> bool;

    /// Takes on a caller's settings, for its call and until the next.
    async fn serve(&self, caller: &Caller);

    /// Takes note of a call that is about to run. It is refused, once, if it would act on a tab that lost its input.
    async fn admit(&self, effect: Effect) -> Admission;

    /// Reads what a call may have changed that must not be undone by a crash, such as a logout.
    async fn catch_up(&self, effect: Effect) -> Result<()>;

    /// Keeps [`state`](Self::state) current, and signals each reading. Ends when the engine is lost or closed.
    async fn watch(&self, read: &Notify);

    /// Brings [`state`](Self::state) up to date.
    async fn capture(&self, depth: Depth) -> Result<()>;

    /// The state as last read, even after a loss. There is none if the browser gives no access to it.
    fn state(&self, portion: Portion) -> Option<Saved>;

    fn revision(&self) -> Revision;

    /// Writes down what the files of its profile, if it has one, would lose in a crash.
    async fn checkpoint_profile(&self) -> Result<()>;

    fn health(&self) -> Health;

    /// Waits until the browser has answered, or has been given up as frozen.
    async fn probe(&self);

    async fn close(&self, mode: CloseMode) -> Result<()>;

    fn describe(&self) -> Description;

    fn login_home(&self) -> LoginHome;

    /// Whether a dialog, a download or a recording is in progress.
    fn is_busy(&self) -> bool;

    fn kind(&self) -> EngineKind<'_>;

    /// The URL and title of the current tab, read now.
    async fn current_page(&self, caller: &Caller) -> Option<(String, String)>;

    /// Starts to record the tabs. An engine that writes a file of its own names that in `video`.
    async fn start_video(&self, video: &mut Video, caller: &Caller) -> Result<()>;

    /// Finishes the file that the engine itself records to, if there is one.
    async fn finish_video(&self, _caller: &Caller) {}

    /// Makes one of its [visible tabs](Self::visible_tabs) the current one.
    fn select_tab(&self, _page: &Page) -> Result<()> {
        Err(browser_driver::Error::PageClosed.into())
    }

    /// The engine's downloads, if the fleet can see them.
    fn downloads(&self) -> Option<Arc<native::Downloads>> {
        None
    }

    /// Puts its one tab back to a blank page with the login in `seed`. Returns false if it could not be made as new.
    async fn start_over(&self, _seed: &Saved) -> bool {
        false
    }

    /// Cuts its [visible tabs](Self::visible_tabs) off from the network.
    async fn go_offline(&self) {}

    /// Keeps the next diff from building on a snapshot that nobody has read.
    fn forget_shown(&self) {}

    /// The browser that it shares with other sessions, if it does.
    fn host(&self) -> Option<Arc<dyn SharedHost>> {
        None
    }

    /// The tabs that a person can be shown, and the index of the current tab.
    fn visible_tabs(&self) -> (Vec<Page>, usize) {
        (Vec::new(), 0)
    }

    /// Has its pages give back their garbage, once for the call that ended at `last_call`.
    fn collect_garbage(&self, _last_call: jiff::Timestamp) {}
}

/// A browser that several sessions are in.
#[async_trait]
pub(crate) trait SharedHost: Send + Sync {
    fn member_ids(&self) -> Vec<String>;

    /// Tells whether it was empty.
    async fn stop_if_empty(&self) -> bool;

    async fn stop(&self);
}

/// What it takes to start a session's engine.
pub(crate) struct Start<'a> {
    pub record: &'a Record,
    pub caller: &'a Caller,
    pub config: &'a BrowserConfig,
    pub place: DeskLocation,
    pub member: Member,
    pub retained: &'a Retained,
    /// The engines of the other live sessions.
    pub others: Vec<Arc<dyn Engine>>,
}

/// What a session keeps from one engine to the next.
#[derive(Clone, Default)]
pub(crate) struct Retained {
    pub notes: Notes,
    pub recorder: Recorder,
    pub requests: browser_driver::RequestLog,
    pub routes: Arc<Mutex<Routes>>,
    pub oversight: crate::fence::Oversight,
    pub trail: crate::activity::Trail,
    pub folds: crate::view::FoldCount,
    pub revisions: crate::answer::RevisionCount,
}

/// The engine that a tool runs on. Each has handlers of its own, and only `tools/` asks.
pub(crate) enum EngineKind<'a> {
    Native(&'a native::Native),
    Child(&'a child::Child),
}

#[derive(Clone, Copy, Eq, PartialEq)]
pub(crate) enum Admission {
    Granted,
    InputLost,
}

/// How much a capture reads.
#[derive(Clone, Copy, Eq, PartialEq)]
pub(crate) enum Depth {
    /// What is known to have changed.
    Changes,
    /// All that closing would lose, which is not what a profile keeps on disk.
    Closing,
    /// Everything, for a copy that stands alone.
    Whole,
}

#[derive(Clone, Copy, Eq, PartialEq)]
pub(crate) enum Portion {
    Tabs,
    TabsAndLogin,
}

/// Differs whenever an engine's state does.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) struct Revision {
    pub whole: u64,
    /// The revision of the state that has to be written before the call that changed it is answered.
    pub urgent: u64,
}

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum Health {
    Sound,
    TabsCrashed,
    Lost(Loss),
}

/// Why an engine is of no further use.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum Loss {
    Exited,
    Disconnected,
    Frozen,
    ChildEnded,
}

impl fmt::Display for Loss {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Exited => "The browser exited unexpectedly",
            Self::Disconnected => "The connection to the browser broke",
            Self::Frozen => "The browser stopped answering and was given up",
            Self::ChildEnded => "The @playwright/mcp child or its browser ended unexpectedly",
        })
    }
}

#[derive(Clone, Copy, Eq, PartialEq)]
pub(crate) enum CloseMode {
    /// The session comes back, and is told what did not.
    Suspend,
    /// The session starts afresh.
    Wipe,
}

/// Where the login of a running session lives.
#[derive(Clone, Copy, Eq, PartialEq)]
pub(crate) enum LoginHome {
    /// The login is in a browser context that ends with the engine.
    Memory,
    /// The login is in one of our profiles.
    Profile,
    /// The login is in somebody else's browser.
    Foreign,
}

/// An engine, as lists show it.
#[derive(Default)]
pub(crate) struct Description {
    pub tabs: usize,
    /// The address and title of the current tab.
    pub page: Option<(String, String)>,
    /// The process of its runner, or of its `@playwright/mcp` child.
    pub node_pid: Option<u32>,
    /// The address of its browser, if that is on another machine.
    pub remote: Option<String>,
    /// The ids of its browser's unpacked extensions.
    pub extensions: Vec<String>,
    /// The profile that no other engine can use while this one runs.
    pub exclusive_profile: Option<PathBuf>,
    /// True if the engine should be closed, because its last tab has been closed.
    pub is_spent: bool,
}

//! What every part of a page builds on: the tab's CDP sessions, its frames, and calls into their scripts.

mod document;
mod evaluate;
mod frames;
mod not_ready;
mod target;
mod watched;
mod world;

use std::{collections::HashMap, sync::Arc, time::Duration};

use futures_util::future::join_all;
use parking_lot::Mutex;
use tokio::sync::Notify;

pub(crate) use self::{
    document::Document,
    frames::{BLANK, Navigation, WORLD_NAME, World},
    not_ready::NotReady,
    target::{Attempts, Clip, frame_number},
    watched::Watched,
    world::{CHILD_FRAME_LIMIT, Handle, SNAPSHOT_LIMIT, call_in, document_gone},
};
pub use self::{
    evaluate::{Evaluation, MAX_RESULT_BYTES, ResultFormat, Subject, check_result_size},
    target::{Target, is_ref},
};
use self::{frames::Frames, watched::Signal};
use crate::{
    Error, GroupContext, Result,
    cdp::{self, AnyCommand, CdpSession},
    error::within,
    location::url_origin,
};

/// A tab that has attached, before anything has been set up in it.
pub(crate) struct Attached {
    pub session: CdpSession,
    pub info: cdp::TargetInfo,
}

impl Attached {
    pub fn id(&self) -> &str {
        &self.info.target_id
    }

    pub fn is_visible(&self) -> bool {
        self.info.kind == "page"
    }
}

/// The identity, frames and lifetime of a tab.
pub struct Tab {
    id: String,
    session: CdpSession,
    context: Arc<GroupContext>,
    signal: Arc<Signal>,
    /// False for a hidden tab that the driver has opened for its own work.
    pub(crate) is_visible: bool,
    pub(crate) frames: Watched<Frames>,
    /// The sessions of cross-site frames and of dedicated workers, by session id.
    pub(crate) children: Mutex<HashMap<Arc<str>, Child>>,
    pub(crate) document: Mutex<Document>,
}

pub(crate) struct Child {
    pub session: CdpSession,
    pub target: String,
    pub is_frame: bool,
}

impl Tab {
    pub(crate) fn new(attached: &Attached, context: Arc<GroupContext>) -> Self {
        let log_changed = context.log_changed.clone();
        let signal = Arc::new(Signal { end: Mutex::default(), changed: Notify::new(), log_changed });
        let frames = Mutex::new(Frames::new(attached.id(), &attached.session));
        Self {
            id: attached.id().to_owned(),
            session: attached.session.clone(),
            context,
            is_visible: attached.is_visible(),
            frames: Watched { state: frames, signal: signal.clone() },
            signal,
            children: Mutex::default(),
            document: Mutex::default(),
        }
    }

    /// The settings, storage and request log that the tab shares with the rest of its group.
    pub fn context(&self) -> &Arc<GroupContext> {
        &self.context
    }

    /// The CDP target id.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The main frame's URL.
    pub fn url(&self) -> String {
        self.frames.lock().main().url.clone()
    }

    /// Why the page can no longer be used, if so.
    pub fn failure(&self) -> Option<Error> {
        self.signal.end.lock().clone()
    }

    /// Waits until the page has closed or crashed, and tells which.
    pub async fn ended(&self) -> Error {
        self.until(|| None::<()>).await.err().unwrap_or(Error::PageClosed)
    }

    /// Makes this the tab that a person sees.
    pub async fn bring_to_front(&self) -> Result<()> {
        self.context().browser().command(cdp::ActivateTarget { target_id: self.id().into() }).await.map(drop)
    }

    /// The URLs of the tab's frames.
    pub fn frame_urls(&self) -> Vec<String> {
        self.frames.lock().all().map(|(_, frame)| frame.url.clone()).collect()
    }

    /// Whether the main frame is on its way to another document.
    pub fn is_navigating(&self) -> bool {
        self.frames.lock().main().is_navigating()
    }

    /// Waits for the load event of the main frame's document, and of any that takes its place meanwhile.
    pub async fn until_loaded(&self) -> Result<()> {
        self.frames.until(|frames| (frames.main().loaded && !frames.main().is_navigating()).then_some(())).await
    }

    /// Fails with [`Error::Unresponsive`] unless the page's main thread answers within `limit`.
    ///
    /// Chromium holds commands back during a navigation, so one that is under way gets `navigation_limit` first.
    pub async fn check_responsive(&self, limit: Duration, navigation_limit: Duration) -> Result<()> {
        let mut answer = std::pin::pin!(self.session().send(cdp::Evaluate::of("0")));
        let mut outcome = tokio::time::timeout(limit, &mut answer).await;
        if outcome.is_err() && self.is_navigating() {
            let arrived = self.frames.until(|frames| (!frames.main().is_navigating()).then_some(()));
            within(navigation_limit, "waiting for navigation to finish", arrived).await?;
            outcome = tokio::time::timeout(limit, answer).await;
        }
        self.document.lock().is_stuck = outcome.is_err();
        match outcome {
            Err(_) => Err(Error::Unresponsive(limit)),
            Ok(Err(error)) if error.is_fatal() => Err(error),
            Ok(_) => Ok(()),
        }
    }

    /// Runs `work`, and fails if the tab navigates to another document meanwhile.
    pub async fn in_one_document<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let commits = self.frames.lock().main().commits;
        let left = self.frames.until(|frames| (frames.main().commits != commits).then_some(()));
        tokio::select! {
            biased;
            left = left => left?,
            outcome = work => if !matches!(outcome, Err(Error::DocumentGone)) && !self.is_navigating() {
                return outcome;
            },
        }
        Err(Error::Refused("The page navigated meanwhile, so there is no result. Call again once it is there.".into()))
    }

    pub(crate) fn session(&self) -> &CdpSession {
        &self.session
    }

    /// Whether a frame of the tab is on that origin, or on its way there.
    pub(crate) fn uses(&self, origin: &url::Origin) -> bool {
        let frames = self.frames.lock();
        let mut urls = frames.all().flat_map(|(_, frame)| [&frame.url, &frame.destination]);
        urls.any(|url| url_origin(url) == *origin)
    }

    pub(crate) fn has_frame(&self, id: &str) -> bool {
        self.frames.lock().get(id).is_some()
    }

    /// How many documents the frame has had, if it still exists.
    pub(crate) fn commits_of(&self, frame: &str) -> Option<u64> {
        self.frames.lock().get(frame).map(|frame| frame.commits)
    }

    pub(crate) fn post_to_child_frames(&self, command: &AnyCommand) {
        for child in self.children.lock().values().filter(|child| child.is_frame) {
            child.session.post(command.clone());
        }
    }

    /// Sends commands to the tab and its cross-site frames. A page that is busy gets them when it can.
    pub(crate) async fn broadcast(&self, commands: &[AnyCommand]) -> Result<()> {
        commands.iter().for_each(|command| self.post_to_child_frames(command));
        let replies = join_all(commands.iter().map(|command| self.session().send(command.clone())));
        let replies = tokio::time::timeout(Duration::from_secs(5), replies).await.unwrap_or_default();
        replies.into_iter().try_for_each(|reply| reply.map(drop))
    }

    pub(crate) fn child_sessions(&self) -> Vec<CdpSession> {
        self.children.lock().values().map(|child| child.session.clone()).collect()
    }

    /// Wraps the state of a part, so that tasks can wait on it.
    pub(crate) fn watched<S>(&self, state: S) -> Watched<S> {
        Watched { state: Mutex::new(state), signal: self.signal.clone() }
    }

    /// Waits until `condition` returns a value, or the tab ends. The caller sets the timeout.
    pub(crate) async fn until<T>(&self, condition: impl FnMut() -> Option<T>) -> Result<T> {
        self.signal.until(condition).await
    }

    /// Fails every wait and every pending command with `why`.
    pub(crate) fn end(&self, why: &Error) {
        *self.signal.end.lock() = Some(why.clone());
        self.signal.changed.notify_waiters();
        self.session.fail_pending(why);
        let children = std::mem::take(&mut *self.children.lock());
        children.values().for_each(|child| child.session.forget(why));
    }
}

//! Waits until nothing more can come of an action, and no longer.
//!
//! The page's tracker knows its timers, messages and animations. Events tell the rest: requests, sockets, navigations,
//! popups and downloads. Each can start more of the other, so the two are waited for alternately. docs/waiting.md gives
//! the rules.

mod tracker;

use std::{sync::Arc, time::Duration};

use futures_util::future::poll_immediate;
use tokio::time::{Instant, timeout, timeout_at};

use self::tracker::{Report, Unconfirmed};
use crate::{
    Dialogs, Network, Result, Tab,
    parts::{effects::Effects, network::Traffic},
    tab::{Navigation, Watched},
};

/// The longest wait for a request or a document that an action started, and for a socket to fall quiet.
const REQUEST_LIMIT: Duration = Duration::from_secs(5);
const NAVIGATION_LIMIT: Duration = Duration::from_secs(10);
/// Upstream takes about this long to snapshot a page, even without its sleep. Changes due within this time are waited
/// for, so that our answer shows them too.
const GLANCE: Duration = Duration::from_millis(40);
/// For actions after which upstream does not sleep: the longest wait for a request, and the silence that ends a
/// socket's.
const BRIEF_REQUEST_LIMIT: Duration = Duration::from_millis(500);
const BRIEF_SILENCE: Duration = Duration::from_millis(100);

/// How much of the work that an action starts is waited for before the answer.
#[derive(Clone, Copy, Debug)]
pub enum SettleMode {
    /// Timers due within this time, whole requests and navigations, and the frame that draws the result.
    Drawn(Duration),
    /// Like `Drawn` but without the frame, for an answer that does not show the page.
    Undrawn(Duration),
    /// Waits only for work that is due almost at once.
    Glance,
}

/// An action under way.
pub struct Action {
    activity: Arc<Activity>,
    began: Instant,
    /// When a socket or a stream last delivered data before the action.
    last_heard: Option<Instant>,
    /// How many downloads the tab had begun before the action.
    downloads: u64,
}

/// Marks the start of each action, so that the work which it causes can be waited for.
pub struct Activity {
    tab: Arc<Tab>,
    dialogs: Arc<Dialogs>,
    effects: Arc<Effects>,
    network: Arc<Network>,
    unconfirmed: Watched<Unconfirmed>,
}

impl Activity {
    pub(crate) fn new(tab: Arc<Tab>, dialogs: Arc<Dialogs>, effects: Arc<Effects>, network: Arc<Network>) -> Self {
        Self { unconfirmed: tab.watched(Unconfirmed::default()), tab, dialogs, effects, network }
    }

    /// Marks the start of an action.
    pub async fn begin_action(self: &Arc<Self>) -> Action {
        self.begin(true).await
    }

    /// Marks the start of an action that will be settled with [`SettleMode::Glance`].
    pub async fn begin_brief_action(self: &Arc<Self>) -> Action {
        self.begin(false).await
    }

    async fn begin(self: &Arc<Self>, is_patient: bool) -> Action {
        self.slow_down().await;
        self.tell_trackers_to_begin(is_patient);
        self.effects.reset();
        let mut traffic = self.network.traffic.lock();
        traffic.begin_action();
        Action {
            activity: self.clone(),
            began: Instant::now(),
            last_heard: traffic.last_heard,
            downloads: self.effects.downloads.lock().begun,
        }
    }

    /// Takes the `slowMo` pause, which is all that an action needs if nobody will wait for what it starts.
    pub async fn slow_down(&self) {
        let slow_mo = self.tab.context().options().slow_mo;
        if !slow_mo.is_zero() {
            tokio::time::sleep(slow_mo).await;
        }
    }
}

/// How long each kind of work may still be waited for.
struct Deadlines {
    /// The deadline for timers, replies and late requests.
    horizon: Instant,
    /// A request that begins by this time is "early", and is waited for until `requests`.
    early_until: Instant,
    /// The deadline for early requests.
    requests: Instant,
    /// A response to an early request extends `horizon` by this much.
    after_request: Duration,
    /// A socket, stream or worker counts as idle after this much silence, or at `quiet_by` at the latest.
    silence: Duration,
    quiet_by: Instant,
}

impl Deadlines {
    /// As upstream sleeps: `window` after the action, and again after the requests that began in that time.
    fn patient(window: Duration) -> Self {
        let now = Instant::now();
        let horizon = now + window + GLANCE.min(window);
        let requests = horizon + REQUEST_LIMIT;
        Self { horizon, early_until: horizon, requests, after_request: window, silence: window, quiet_by: requests }
    }

    fn brief() -> Self {
        let now = Instant::now();
        let horizon = now + GLANCE;
        let requests = now + BRIEF_REQUEST_LIMIT;
        Self {
            horizon,
            early_until: horizon,
            requests,
            after_request: GLANCE,
            silence: BRIEF_SILENCE,
            quiet_by: requests,
        }
    }

    /// Extends `horizon` for an early request that was answered at that time.
    fn follow_answer(&mut self, answered: Option<Instant>) {
        if let Some(answered) = answered {
            self.horizon = self.horizon.max(answered.max(self.early_until) + self.after_request);
        }
    }

    /// Upstream does not sleep again after a load. All that a new document does looks like the action's work, its long
    /// polls too, so requests get only a short time.
    fn after_load(&self) -> Self {
        let brief = Self::brief();
        Self {
            horizon: brief.horizon.max(self.early_until),
            early_until: brief.early_until.max(self.early_until),
            requests: brief.requests.max(self.early_until),
            quiet_by: brief.quiet_by.max(self.early_until + self.silence),
            silence: self.silence,
            ..brief
        }
    }
}

impl Action {
    /// Returns as soon as what the action started is over. Nothing that happens to the page meanwhile is an error.
    ///
    /// Returns true if [`Tab::last_title`] is the page's final title.
    pub async fn settle(self, patience: SettleMode) -> bool {
        self.activity.until_begun().await;
        let (window, overall, deadlines) = match patience {
            SettleMode::Drawn(window) | SettleMode::Undrawn(window) => {
                (window.max(GLANCE), window * 2 + NAVIGATION_LIMIT, Deadlines::patient(window))
            }
            SettleMode::Glance => (GLANCE, REQUEST_LIMIT, Deadlines::brief()),
        };
        let has_title = timeout(overall, async {
            let report = self.wait_until_quiet(deadlines, window, matches!(patience, SettleMode::Drawn(_))).await?;
            let mut others = std::pin::pin!(self.activity.effects.until_done());
            match poll_immediate(&mut others).await {
                Some(done) => done.map(|()| report.has_title),
                None => timeout(window, others).await.unwrap_or(Ok(())).map(|()| false),
            }
        });
        matches!(has_title.await, Ok(Ok(true)))
    }

    /// Waits until scripts, requests and navigations are idle, and returns the trackers' last report.
    async fn wait_until_quiet(&self, mut deadlines: Deadlines, window: Duration, draw: bool) -> Result<Report> {
        let Activity { tab, effects, network, .. } = &*self.activity;
        let traffic = || network.traffic.lock();
        if self.last_heard.is_some_and(|heard| heard + deadlines.silence > self.began) {
            // A stream that was running already may never fall quiet.
            deadlines.quiet_by = deadlines.quiet_by.min(deadlines.horizon + deadlines.silence);
        }
        let mut seen_progress = traffic().progress;
        let mut commits = tab.frames.lock().main().commits;
        let mut has_asked = false;
        loop {
            let is_first = !std::mem::replace(&mut has_asked, true);
            traffic().early_until = Some(deadlines.early_until);
            let progress = traffic().progress;
            deadlines.follow_answer(traffic().early_answered);
            let has_response = std::mem::replace(&mut seen_progress, progress) != progress;
            // The first report always counts as news: the input is a new trigger, whatever timers ran while the action
            // waited for its element.
            let report = self.activity.until_scripts_are_quiet(deadlines.horizon, draw, has_response || is_first).await;
            effects.downloads.update(|it| it.is_due |= report.expects_download && it.begun == self.downloads);

            if self.has_navigated(commits, window).await {
                tab.until_loaded().await?;
                commits = tab.frames.lock().main().commits;
                deadlines = deadlines.after_load();
                traffic().early_answered = None;
                continue;
            }
            if self.wait_for_traffic(&mut deadlines, &report, commits).await? {
                continue;
            }
            // A frame that was quiet when it was asked may have been given work by another one since.
            let frames_may_talk = report.frames > 1 && (is_first || report.was_busy);
            let has_news = traffic().progress != progress;
            deadlines.follow_answer(traffic().early_answered);
            if Instant::now() >= deadlines.horizon || !(frames_may_talk || has_news) {
                return Ok(report);
            }
        }
    }

    /// True if the tab has navigated since its document number `commits`, or is navigating.
    async fn has_navigated(&self, commits: u64, window: Duration) -> bool {
        let tab = &self.activity.tab;
        // A navigation that was only asked for may never start, as with a `mailto:` link.
        let started =
            tab.frames.until(|it| it.all().all(|(_, frame)| frame.navigation != Navigation::Requested).then_some(()));
        if timeout(window, started).await.is_err() {
            tab.frames.lock().forget_requested_navigations();
        }
        tab.is_navigating() || tab.frames.lock().main().commits != commits
    }

    /// Waits for one request, channel or animation that the trackers cannot see. Returns true if there was one.
    async fn wait_for_traffic(&self, deadlines: &mut Deadlines, report: &Report, commits: u64) -> Result<bool> {
        // An earlier call may have left a request pending. A request that has been pending for long is a long poll.
        let recently = self.began.checked_sub(REQUEST_LIMIT).unwrap_or(self.began);
        let log = self.activity.tab.context().requests();
        let awaits_early = |traffic: &Traffic| traffic.awaits_early_request(&log, &report.reading);
        let awaits_other = |traffic: &Traffic| traffic.awaits_request_since(recently, &log, &report.reading);
        if self.wait_while(deadlines.requests, commits, awaits_early).await? {
            return Ok(true);
        }
        if let Some(quiet_at) = self.quiet_at(deadlines, report) {
            deadlines.horizon = deadlines.horizon.max(quiet_at);
            return self.wait_while(deadlines.horizon, commits, |_| true).await;
        }
        let animation_end = deadlines.horizon.min(Instant::now() + report.animates_for);
        Ok(self.wait_while(deadlines.horizon, commits, awaits_other).await?
            || self.wait_while(animation_end, commits, |_| true).await?)
    }

    /// When the page will count as quiet, if results can come over a channel that has no end, such as a socket.
    fn quiet_at(&self, deadlines: &Deadlines, report: &Report) -> Option<Instant> {
        // What a tab posts to its opener or popup cannot be seen.
        let has_relatives = !self.activity.dialogs.relatives().is_empty();
        let log = self.activity.tab.context().requests();
        let traffic = self.activity.network.traffic.lock();
        let children = self.activity.tab.children.lock();
        // A call just before this action, such as typing, may have sent a message without waiting for the reply.
        let message_sent = traffic.last_message_sent.filter(|sent| *sent + BRIEF_REQUEST_LIMIT > self.began);
        let has_channel = report.listens || traffic.has_channel(&log) || children.values().any(|child| !child.is_frame);
        let is_open_ended =
            has_relatives || report.sent || message_sent.is_some() || traffic.has_requested && has_channel;
        let last_word = traffic.last_heard.max(report.last_heard).max(message_sent).unwrap_or(self.began);
        is_open_ended.then(|| deadlines.quiet_by.min(last_word + deadlines.silence))
    }

    /// Waits while `holds` is true, until `deadline` or a navigation. Returns true if it waited at all.
    async fn wait_while(&self, deadline: Instant, commits: u64, holds: impl Fn(&Traffic) -> bool) -> Result<bool> {
        let holds = || holds(&self.activity.network.traffic.lock());
        if deadline <= Instant::now() || !holds() {
            return Ok(false);
        }
        let over = self.activity.tab.frames.until(|frames| {
            let main = frames.main();
            (main.is_navigating() || main.commits != commits || !holds()).then_some(())
        });
        timeout_at(deadline, over).await.unwrap_or(Ok(()))?;
        Ok(true)
    }
}

//! Waits until nothing more can come of an action, and no longer.
//!
//! The page's tracker knows its timers, messages and animations. Events tell the rest: requests, sockets, navigations,
//! popups and downloads. Each can start more of the other, so the two are waited for alternately. docs/waiting.md gives
//! the rules.

use std::time::Duration;

use futures_util::future::poll_immediate;
use tokio::time::{Instant, timeout, timeout_at};

use super::{Page, State, frames::Navigation, tracker::Report};
use crate::Result;

/// The longest wait for a request or a document that an action started, and for a socket to fall quiet.
const REQUEST_LIMIT: Duration = Duration::from_secs(5);
const NAVIGATION_LIMIT: Duration = Duration::from_secs(10);
/// Upstream takes about this long to snapshot a page, even without its sleep. Changes due within this time are waited
/// for, so that our answer shows them too.
const GLANCE: Duration = Duration::from_millis(40);
/// Where upstream does not sleep, a request gets this long, and a socket is quiet after that long.
const BRIEF_REQUEST_LIMIT: Duration = Duration::from_millis(500);
const BRIEF_SILENCE: Duration = Duration::from_millis(100);

/// How much of the work that an action starts is waited for before the answer.
#[derive(Clone, Copy, Debug)]
pub enum Patience {
    /// Timers due within this time, whole requests and navigations, and the frame that draws the result.
    Drawn(Duration),
    /// The same without that frame, for an answer that does not show the page.
    Undrawn(Duration),
    /// Only what is due almost at once.
    Glance,
}

/// An action under way.
pub struct Action {
    page: Page,
    began: Instant,
    /// When a socket or a stream had last delivered something before.
    last_heard: Option<Instant>,
    /// How many downloads the tab had begun before.
    downloads: u64,
}

impl Page {
    /// Marks the start of an action.
    pub async fn begin_action(&self) -> Action {
        self.begin(true).await
    }

    /// The same for one that will be given no more than a [glance](Patience::Glance).
    pub async fn begin_brief_action(&self) -> Action {
        self.begin(false).await
    }

    async fn begin(&self, is_patient: bool) -> Action {
        self.slow_down().await;
        self.tell_trackers_to_begin(is_patient);
        let State { effects, traffic, .. } = &mut *self.state();
        effects.begin_action();
        traffic.begin_action();
        Action {
            page: self.clone(),
            began: Instant::now(),
            last_heard: traffic.last_heard,
            downloads: effects.downloads,
        }
    }

    /// Takes the `slowMo` pause, which is all that an action needs if nobody will wait for what it starts.
    pub async fn slow_down(&self) {
        let slow_mo = self.group().options().slow_mo;
        if !slow_mo.is_zero() {
            tokio::time::sleep(slow_mo).await;
        }
    }
}

/// How long each kind of work may still be waited for.
struct Deadlines {
    /// For timers, replies and late requests.
    horizon: Instant,
    /// A request that begins by then is early.
    early_until: Instant,
    /// For an early request.
    requests: Instant,
    /// A response to an early request extends `horizon` by this much.
    after_request: Duration,
    /// A socket, stream or worker is quiet after this long, or at the latest then.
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
    /// Tells whether [`Page::last_title`] is the title that the page ended on.
    pub async fn settle(self, patience: Patience) -> bool {
        self.page.until_begun().await;
        let (window, overall, deadlines) = match patience {
            Patience::Drawn(window) | Patience::Undrawn(window) => {
                (window.max(GLANCE), window * 2 + NAVIGATION_LIMIT, Deadlines::patient(window))
            }
            Patience::Glance => (GLANCE, REQUEST_LIMIT, Deadlines::brief()),
        };
        let has_title = timeout(overall, async {
            let report = self.wait_until_quiet(deadlines, window, matches!(patience, Patience::Drawn(_))).await?;
            let mut others = std::pin::pin!(self.page.popups_and_downloads());
            match poll_immediate(&mut others).await {
                Some(done) => done.map(|()| report.has_title),
                None => timeout(window, others).await.unwrap_or(Ok(())).map(|()| false),
            }
        });
        matches!(has_title.await, Ok(Ok(true)))
    }

    /// Gives the trackers' last report.
    async fn wait_until_quiet(&self, mut deadlines: Deadlines, window: Duration, draw: bool) -> Result<Report> {
        let page = &self.page;
        if self.last_heard.is_some_and(|heard| heard + deadlines.silence > self.began) {
            // A stream that was running already may never fall quiet.
            deadlines.quiet_by = deadlines.quiet_by.min(deadlines.horizon + deadlines.silence);
        }
        let mut seen_progress = page.state().traffic.progress;
        let mut commits = page.state().frames.main().commits;
        let mut has_asked = false;
        loop {
            let is_first = !std::mem::replace(&mut has_asked, true);
            let progress = page.update(|state| {
                state.traffic.early_until = Some(deadlines.early_until);
                state.traffic.progress
            });
            deadlines.follow_answer(page.state().traffic.early_answered);
            let has_response = std::mem::replace(&mut seen_progress, progress) != progress;
            // A round that a clock made while the action waited for its element is not the one that follows the input.
            let report = page.until_scripts_are_quiet(deadlines.horizon, draw, has_response || is_first).await;
            page.update(|State { effects, .. }| {
                effects.download_due |= report.expects_download && effects.downloads == self.downloads;
            });

            if self.has_navigated(commits, window).await {
                page.until_loaded().await?;
                commits = page.state().frames.main().commits;
                deadlines = deadlines.after_load();
                page.state().traffic.early_answered = None;
                continue;
            }
            if self.wait_for_traffic(&mut deadlines, &report, commits).await? {
                continue;
            }
            // A frame that was quiet when it was asked may have been given work by another one since.
            let frames_may_talk = report.frames > 1 && (is_first || report.was_busy);
            let has_news = page.state().traffic.progress != progress;
            deadlines.follow_answer(page.state().traffic.early_answered);
            if Instant::now() >= deadlines.horizon || !(frames_may_talk || has_news) {
                return Ok(report);
            }
        }
    }

    /// Whether the tab has another document than it had after `commits` of them, or is on its way to one.
    async fn has_navigated(&self, commits: u64, window: Duration) -> bool {
        let page = &self.page;
        // A navigation that was only asked for may never start, as with a `mailto:` link.
        let started = |state: &mut State| {
            state.frames.all().all(|(_, frame)| frame.navigation != Navigation::Requested).then_some(())
        };
        if timeout(window, page.until(started)).await.is_err() {
            page.state().frames.forget_requested_navigations();
        }
        page.is_navigating() || page.state().frames.main().commits != commits
    }

    /// Waits for one thing that the trackers cannot, and tells whether there was any.
    async fn wait_for_traffic(&self, deadlines: &mut Deadlines, report: &Report, commits: u64) -> Result<bool> {
        // An earlier call may have left a request behind. One that has been out for long is a poll.
        let recently = self.began.checked_sub(REQUEST_LIMIT).unwrap_or(self.began);
        let log = self.page.group().requests();
        let awaits_early = |state: &State| state.traffic.awaits_early_request(&log, &report.reading);
        let awaits_other = |state: &State| state.traffic.awaits_request_since(recently, &log, &report.reading);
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
        let has_relatives = !self.page.relatives().is_empty();
        let log = self.page.group().requests();
        let State { traffic, children, .. } = &*self.page.state();
        // A call just before this one, such as typing, may have sent it and not waited.
        let message_sent = traffic.last_message_sent.filter(|sent| *sent + BRIEF_REQUEST_LIMIT > self.began);
        let has_channel = report.listens || traffic.has_channel(&log) || children.values().any(|child| !child.is_frame);
        let is_open_ended =
            has_relatives || report.sent || message_sent.is_some() || traffic.has_requested && has_channel;
        let last_word = traffic.last_heard.max(report.last_heard).max(message_sent).unwrap_or(self.began);
        is_open_ended.then(|| deadlines.quiet_by.min(last_word + deadlines.silence))
    }

    /// Waits while `holds`, up to `deadline` or a navigation. Tells whether it waited at all.
    async fn wait_while(&self, deadline: Instant, commits: u64, holds: impl Fn(&State) -> bool) -> Result<bool> {
        if deadline <= Instant::now() || !holds(&self.page.state()) {
            return Ok(false);
        }
        let over = self.page.until(|state| {
            let main = state.frames.main();
            (main.is_navigating() || main.commits != commits || !holds(state)).then_some(())
        });
        timeout_at(deadline, over).await.unwrap_or(Ok(()))?;
        Ok(true)
    }
}

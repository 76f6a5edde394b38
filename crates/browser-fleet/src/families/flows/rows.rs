//! Runs a flow once for each row of a table, several at a time, and keeps the journal.

use std::{
    path::Path,
    sync::Arc,
    time::{Duration, Instant},
};

use futures_util::{FutureExt, future::join_all};
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use super::{
    evidence,
    fork::{Fork, Seed},
    player::Player,
    request::Run,
    verdict::Verdict,
};
use crate::{
    Error,
    answer::Answer,
    caller::Caller,
    error::Result,
    families::browser::BrowserFamily,
    flow::{Journal, RowReport, RowSource, RowStatus, RunProgress},
    fs::off_thread,
    session::Session,
};

/// After this many stops in a row, the cause is not in the rows.
const MAX_STOPS_IN_A_ROW: usize = 50;
/// A row that has written gets this long to finish once its run is cancelled.
const LAST_ROWS_LIMIT: Duration = Duration::from_secs(10);
/// The rows of a paused run wait, and get only the time that a call under way takes.
const PAUSED_ROWS_LIMIT: Duration = Duration::from_secs(1);
pub(super) const CALLED_OFF: &str = "A person has stopped the run.";
const PROGRESS_PAUSE: Duration = Duration::from_millis(100);

pub(super) struct Rows<'a> {
    pub run: &'a Arc<Run>,
    pub count: usize,
    pub journal: &'a Arc<Mutex<Journal>>,
    pub folder: &'a Path,
}

/// What the journal does not have.
#[derive(Default)]
pub(super) struct Ending {
    /// The first row that stopped in this run, with its page.
    pub first_stop: Option<(usize, Answer)>,
    /// Why rows were left that could have run.
    pub abandonment: Option<String>,
}

struct RowRunner<'a> {
    rows: &'a Rows<'a>,
    /// The browser family with the caller of the run.
    browser: BrowserFamily<'a>,
    /// The browser family for steps and for a look at a stopped row. Cancelling the call ends neither.
    players: BrowserFamily<'a>,
    onlookers: BrowserFamily<'a>,
    source: &'a Session,
    progress: Arc<Mutex<RunProgress>>,
    /// Fires when the call is cancelled, or a person stops the run.
    ending: CancellationToken,
    state: Mutex<State>,
}

struct State {
    next: usize,
    stops_in_a_row: usize,
    reported: Instant,
    ending: Ending,
}

impl Rows<'_> {
    pub async fn run(&self, browser: BrowserFamily<'_>, source: &Arc<Session>, seed: &Seed, parallel: usize) -> Ending {
        let plan = &self.run.plan;
        let player =
            Caller { records_steps: false, progress: browser.caller.progress.clone(), ..plan.caller.detached() };
        let onlooker = Caller { settings: browser.caller.settings.clone(), ..player.clone() };
        let progress = source.runs.begin(plan.name.as_str(), &source.id, self.count, browser.caller);
        let ending = progress.lock().ending.clone();
        let runner = RowRunner {
            rows: self,
            browser,
            players: BrowserFamily { caller: &player, ..browser },
            onlookers: BrowserFamily { caller: &onlooker, ..browser },
            source,
            progress,
            ending,
            state: Mutex::new(State {
                next: 0,
                stops_in_a_row: 0,
                reported: Instant::now(),
                ending: Ending::default(),
            }),
        };
        browser.caller.progress.send(runner.progress.lock().update());
        let calling_off = async {
            runner.ending.cancelled().await;
            tokio::time::sleep(if source.pause().is_some() { PAUSED_ROWS_LIMIT } else { LAST_ROWS_LIMIT }).await;
            player.cancelled.cancel();
            std::future::pending().await
        };
        tokio::select! {
            _ = join_all((0..parallel).map(|_| runner.work(seed))) => {}
            () = calling_off => {}
        }
        runner.progress.lock().end();
        if runner.progress.lock().is_called_off {
            runner.state.lock().ending.abandonment = Some(format!("{CALLED_OFF} Ask them before you run it again."));
        }
        browser.caller.progress.send(runner.progress.lock().update());
        runner.state.into_inner().ending
    }

    async fn in_journal<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Journal, &RowSource<'_>) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let journal = self.journal.clone();
        let run = self.run.clone();
        off_thread(move || work(&mut journal.lock(), &run.rows().expect("a run over rows has a table"))).await
    }
}

/// The start of the names of a row's evidence.
fn stem_of(row: usize) -> String {
    format!("row-{}-", row + 1)
}

impl RowRunner<'_> {
    async fn work(&self, seed: &Seed) {
        let mut fork = Fork::new(self.players, seed);
        while let Some(row) = self.next_row().await {
            match self.settle(row, &mut fork).await {
                Ok(report) => self.count(row, &report),
                Err(error) => drop(self.state.lock().ending.abandonment.get_or_insert(error.to_string())),
            }
        }
        fork.end().await;
    }

    async fn next_row(&self) -> Option<usize> {
        if self.state.lock().next < self.rows.count {
            self.ending.run_until_cancelled(self.source.attendance.until_unpaused()).await;
        }
        let mut state = self.state.lock();
        if state.stops_in_a_row >= MAX_STOPS_IN_A_ROW && state.next < self.rows.count {
            state.ending.abandonment.get_or_insert(format!("{MAX_STOPS_IN_A_ROW} rows in a row have stopped."));
        }
        let is_over =
            state.ending.abandonment.is_some() || self.ending.is_cancelled() || self.browser.sessions.is_stopping();
        let row = Some(state.next).filter(|row| !is_over && *row < self.rows.count)?;
        state.next += 1;
        Some(row)
    }

    fn count(&self, row: usize, report: &RowReport) {
        let mut progress = self.progress.lock();
        progress.end_row(row, report, evidence::picture_among(&report.files, self.rows.folder, &stem_of(row)));
        let mut state = self.state.lock();
        if state.reported.elapsed() > PROGRESS_PAUSE {
            state.reported = Instant::now();
            self.browser.caller.progress.send(progress.update());
        }
    }

    /// Runs a row unless it is used up. It fails only where no further row should be tried.
    async fn settle(&self, row: usize, fork: &mut Fork<'_>) -> Result<RowReport> {
        let earlier = self.rows.in_journal(move |it, _| (!it.may_run(row)).then(|| it.report(row)).transpose());
        if let Some(report) = earlier.await? {
            return Ok(report);
        }
        let mut verdict = self.attempt(row, fork).await?;
        if verdict.was_interrupted && verdict.report.status == RowStatus::Stopped && !self.ending.is_cancelled() {
            // A crash ended it before it had written anything.
            verdict = self.attempt(row, fork).await?;
        }
        let Verdict { report, is_spent, is_signed_out, .. } = verdict;
        let status = report.status;
        if is_signed_out {
            let cause = "The session is signed out. Sign in, and run the table again.";
            self.state.lock().ending.abandonment.get_or_insert(cause.into());
        }
        let journaled = report.clone();
        self.rows.in_journal(move |journal, rows| journal.end(row, rows, journaled, is_spent)).await?;
        let stops = &mut self.state.lock().stops_in_a_row;
        *stops = if matches!(status, RowStatus::Stopped | RowStatus::Unknown) { *stops + 1 } else { 0 };
        Ok(report)
    }

    async fn attempt(&self, row: usize, fork: &mut Fork<'_>) -> Result<Verdict> {
        let Rows { run, folder, .. } = *self.rows;
        let values = run.values(row);
        let part_of = Some(format!("the flow {}, row {}", run.plan.name.as_str(), row + 1).into());
        let caller = Caller { part_of, ..run.plan.hiding(&values, self.players.caller) };
        self.progress.lock().begin_row(row, &values, &caller);
        let session = fork.fresh(run.plan.name.as_str()).await?;
        let mut player =
            Player::new(&run.plan, BrowserFamily { caller: &caller, ..self.players }, &session, &values, 0)?;
        player.is_fork = true;
        player.dismissed = self.ending.clone();
        // The row is called off if another run has taken it meanwhile.
        let claim =
            self.rows.in_journal(move |journal, rows| journal.begin(row, rows)?.then_some(()).ok_or(Error::Cancelled));
        player.before_acting = Some(claim.boxed());
        let mut played = player.play(self.players.sessions.take_turn(&session, &caller).await?).await;
        let mut verdict = std::mem::take(&mut played.verdict);
        let report = &mut verdict.report;
        // They tell of what the policy has blocked, and nobody else would hear them.
        report.notes.extend(session.take_notes().into_iter().map(|note| caller.redact(note)));
        let has_finished = report.reason.is_none();
        if !has_finished && !verdict.was_interrupted {
            if session.engine().is_none() && !report.wrote {
                // No browser could be had, and so it will be for every row.
                return Err(Error::Refused(report.reason.take().unwrap_or_default()));
            }
            let onlooker = run.plan.hiding(&values, self.onlookers.caller);
            let onlookers = BrowserFamily { caller: &onlooker, ..self.onlookers };
            report.files.extend(evidence::keep(onlookers, &session, folder, &stem_of(row)).await);
            self.keep_first_page(row, onlookers, &session).await;
        }
        drop(played);
        if !has_finished {
            fork.end().await;
        }
        Ok(verdict)
    }

    async fn keep_first_page(&self, row: usize, onlookers: BrowserFamily<'_>, session: &Arc<Session>) {
        let is_first = || self.state.lock().ending.first_stop.as_ref().is_none_or(|(first, _)| row < *first);
        if is_first()
            && let Ok(page) = onlookers.snapshot(session).await
            && is_first()
        {
            self.state.lock().ending.first_stop = Some((row, page));
        }
    }
}

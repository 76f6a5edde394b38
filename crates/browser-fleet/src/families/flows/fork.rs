//! The sessions that rows run in: each row gets the login of the caller's session, and nothing of another row.

use std::sync::Arc;

use forge_primitives::random_id;

use super::plan::Plan;
use crate::{
    config::Policy,
    error::Result,
    families::{browser::BrowserFamily, sessions::seed_from},
    session::Session,
    store::{Kind, Record, Saved},
};

/// A renderer's memory grows with the pages that it has shown, so it is replaced after this many rows.
const MAX_ROWS: usize = 100;

/// What every fork starts from.
pub(super) struct Seed {
    source: Arc<Session>,
    state: Saved,
    /// Whether one session can be cleared for the next row, which spares it a new browser context and renderer.
    allows_reuse: bool,
    /// True for a dry run, whose forks are denied every write.
    is_read_only: bool,
}

/// The forked session in which one worker runs its rows.
pub(super) struct Fork<'a> {
    browser: BrowserFamily<'a>,
    seed: &'a Seed,
    /// The worker's session, with the number of rows that it has run.
    current: Option<(Arc<Session>, usize)>,
}

impl Seed {
    /// The caller has the turn of `source`.
    pub async fn of(browser: BrowserFamily<'_>, source: &Arc<Session>, plan: &Plan) -> Result<Self> {
        let state = seed_from(browser.sessions.whole_state(source, browser.caller).await?, !plan.begins_with_address());
        let allows_reuse =
            plan.begins_with_address() && plan.leaves_only_state() && state.forge.tabs.contexts.is_empty();
        Ok(Self { source: source.clone(), state, allows_reuse, is_read_only: plan.is_dry })
    }
}

impl<'a> Fork<'a> {
    pub fn new(browser: BrowserFamily<'a>, seed: &'a Seed) -> Self {
        Self { browser, seed, current: None }
    }

    /// Returns a session whose state equals the seed's.
    pub async fn fresh(&mut self, flow: &str) -> Result<Arc<Session>> {
        if let Some((session, rows)) = &mut self.current
            && self.seed.allows_reuse
            && *rows < MAX_ROWS
            && start_over(self.browser, session, &self.seed.state).await.is_some()
        {
            *rows += 1;
            return Ok(session.clone());
        }
        self.end().await;
        let BrowserFamily { sessions, caller, .. } = self.browser;
        let source = self.seed.source.record();
        let name = format!("{flow}-{:.6}", random_id());
        let mut record = Record::new(Kind::Instance, &name, &caller.slot, &caller.settings.client_id);
        record.follow_engine(&caller.config().browser);
        record.narrow(&self.seed.source.policies(caller));
        record.narrow(&self.seed.is_read_only.then(Policy::read_only).into_iter().collect());
        record.browser_type = source.browser_type;
        record.headless = source.headless;
        record.loan = source.loan;
        record.executable_path = source.executable_path;
        let session = sessions.register(record, Some(self.seed.state.clone())).await?;
        session.work_for(&self.seed.source);
        // A mock that keeps the caller's session from a real service has to keep its rows from it too.
        *session.retained.routes.lock() = self.seed.source.retained.routes.lock().clone();
        Ok(self.current.insert((session, 1)).0.clone())
    }

    pub async fn end(&mut self) {
        if let Some((session, _)) = self.current.take() {
            // It has no files that could be left behind.
            let _ = self.browser.sessions.discard(&session).await;
        }
    }
}

/// Gives nothing if the session cannot be made as new.
async fn start_over(browser: BrowserFamily<'_>, session: &Session, seed: &Saved) -> Option<()> {
    let _turn = browser.sessions.take_turn(session, browser.caller).await.ok()?;
    session.engine()?.start_over(seed).await.then_some(())
}

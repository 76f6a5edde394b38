//! Routes the events of service workers and shared workers to the group that they serve, and to its tabs.

use std::sync::Arc;

use parking_lot::Mutex;

use super::Browser;
use crate::{
    GroupContext, Page, Verdict,
    cdp::{self, CdpSession, Event},
    context::{Challenges, intercept},
    requests::{Change, Sender},
    tab::Attached,
    workers::Worker,
};

impl Browser {
    /// Takes charge of a worker that has attached, and lets it run.
    pub(super) fn on_worker(&self, worker: Attached) {
        let owner = self.targets.owner_by_context_id(&worker.info.browser_context_id);
        self.targets.workers.add(&worker, owner.as_ref().map(|owner| &owner.list.context));
        let browser = self.clone();
        let challenges = Mutex::default();
        let session = &worker.session;
        session.listen(move |session, event| browser.on_worker_event(session, event, &challenges));
        session.post(cdp::EnableNetwork::WITH_BODIES);
        drop(self.targets.workers.sync());
        // The page that asked for the worker's script is never told that it has come. The request has the worker's id.
        for owner in self.targets.owners() {
            owner.list.context.requests().entries().abandon(|request| request.id == worker.id());
            owner.list.context.log_changed.notify_waiters();
        }
        session.post(cdp::RunIfWaitingForDebugger {});
    }

    fn on_worker_event(&self, session: &CdpSession, event: &Event, challenges: &Mutex<Challenges>) {
        let Some(worker) = self.targets.workers.get(session) else { return };
        match event {
            Event::RequestPaused(event) => match worker.settings_from.upgrade() {
                Some(context) => intercept::on_paused(&context, session, event),
                None => intercept::carry_out(session, event, Verdict::Pass),
            },
            Event::AuthRequired(event) => {
                let again = challenges.lock().repeats(event);
                intercept::on_auth_required(worker.settings_from.upgrade().as_deref(), session, event, again);
            }
            // A worker that had stopped starts again, paused as a new one is.
            Event::TargetReloadedAfterCrash(_) => session.post(cdp::RunIfWaitingForDebugger {}),
            Event::ConsoleApiCalled(event) => {
                self.tabs_showing(&worker).iter().for_each(|tab| tab.console.log_for_service_worker(session, event));
            }
            _ if event.request_id().is_some() => {
                let Some(context) = worker.logged_by.upgrade() else { return };
                let source = context.source(Sender::Worker(worker.origin.clone()), session);
                let Some((change, number)) = context.requests().on_event(&source, event).change else { return };
                if matches!(change, Change::Began | Change::Redirected) {
                    self.tabs_showing(&worker).iter().for_each(|tab| tab.network.list_service_worker_request(number));
                }
                self.pages_of(&context).iter().for_each(|page| page.network.on_request_change(change, number));
            }
            _ => {}
        }
    }

    /// The tabs that list the worker's requests and console entries with their own.
    fn tabs_showing(&self, worker: &Worker) -> Vec<Page> {
        let pages = worker.shown_in().into_iter().flat_map(|context| self.pages_of(&context));
        pages.filter(|tab| tab.uses(&worker.origin)).collect()
    }

    fn pages_of(&self, context: &Arc<GroupContext>) -> Vec<Page> {
        self.targets.owner_of(context).map(|owner| owner.list.pages()).unwrap_or_default()
    }
}

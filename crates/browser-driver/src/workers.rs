//! Puts service workers and shared workers under the settings of the group whose tabs they serve, and logs their requests.
//!
//! On a shared profile one worker can serve several groups, and its requests do not tell which. If their settings
//! differ, the worker gets none, and the tabs that have settings bypass it. Its requests are logged only
//! while it serves one group.

use std::sync::Weak;

use futures_util::future::join_all;
use parking_lot::Mutex;
use serde_json::{Value, json};
use url::{Origin, Url};

use crate::{
    Browser, Page, PageGroup,
    browser::BROWSER_TIMEOUT,
    cdp::{CdpSession, Fields},
    group::Group,
    intercept,
    ownership::Attached,
    page::{network_conditions, user_agent_override},
    requests::{Change, Sender, Source},
};

pub(crate) struct Worker {
    pub session: CdpSession,
    target: String,
    origin: Origin,
    is_shared: bool,
    /// The group whose context it is in. Without one it is on the profile.
    owner: Option<Weak<Group>>,
    /// The group whose settings it has.
    ruler: Weak<Group>,
    /// The group whose log gets its requests.
    client: Weak<Group>,
    /// Whether it has been told to report its console.
    reports_console: bool,
    /// The commands that applied that group's settings.
    applied: Vec<(&'static str, Value)>,
}

impl Browser {
    /// Takes charge of a worker that has attached, and lets it run.
    pub(crate) fn on_worker(&self, Attached { session, info }: Attached, owner: Option<&PageGroup>) {
        let origin = origin_of(info.text("url"));
        let owner = owner.map(PageGroup::downgrade);
        self.targets().workers.push(Worker {
            session: session.clone(),
            target: info.text("targetId").to_owned(),
            origin,
            is_shared: info.text("type") == "shared_worker",
            owner,
            ruler: Weak::new(),
            client: Weak::new(),
            reports_console: false,
            applied: settings(None),
        });
        let browser = self.clone();
        let challenges = Mutex::default();
        session.listen(move |session, method, event| browser.on_worker_event(session, method, event, &challenges));
        session.post("Network.enable", json!({ "maxPostDataSize": 1 << 20 }));
        drop(self.sync_workers());
        // The page that asked for the worker's script is never told that it has come. The request has the worker's id.
        let pages: Vec<Page> = self.targets().pages.values().cloned().collect();
        for page in pages {
            page.group().requests().entries().abandon(|request| request.id == info.text("targetId"));
            page.update(|_| ());
        }
        session.post("Runtime.runIfWaitingForDebugger", json!({}));
    }

    pub(crate) fn owner_of_worker(&self, target: &str) -> Option<PageGroup> {
        PageGroup::upgrade(self.targets().workers.iter().find(|worker| worker.target == target)?.owner.as_ref()?)
    }

    fn on_worker_event(
        &self,
        session: &CdpSession,
        method: &str,
        event: &Value,
        challenges: &Mutex<intercept::Challenges>,
    ) {
        let ruler = || {
            let targets = self.targets();
            PageGroup::upgrade(&targets.workers.iter().find(|worker| worker.session.id == session.id)?.ruler)
        };
        match method {
            "Fetch.requestPaused" => match ruler() {
                Some(group) => intercept::on_paused(&group, session, event),
                None => intercept::carry_out(session, event, intercept::Verdict::Pass),
            },
            "Fetch.authRequired" => {
                intercept::on_auth_required(ruler().as_ref(), session, event, challenges.lock().repeats(event));
            }
            // A worker that had stopped starts again, paused as a new one is.
            "Inspector.targetReloadedAfterCrash" => session.post("Runtime.runIfWaitingForDebugger", json!({})),
            "Runtime.consoleAPICalled" => {
                self.tabs_showing(session).iter().for_each(|tab| tab.log_for_service_worker(session, event));
            }
            _ if method.starts_with("Network.") => self.log_worker_event(session, method, event),
            _ => {}
        }
    }

    fn log_worker_event(&self, session: &CdpSession, method: &str, event: &Value) {
        let known = self
            .targets()
            .workers
            .iter()
            .find(|worker| worker.session.id == session.id)
            .and_then(|worker| Some((PageGroup::upgrade(&worker.client)?, worker.origin.clone())));
        let Some((group, origin)) = known else { return };
        let source = Source { sender: Sender::Worker(origin), session, group: &group, notes_callers: false };
        if let Some((change, number)) = group.requests().on_event(&source, method, event).change {
            if matches!(change, Change::Began | Change::Redirected) {
                self.tabs_showing(session).iter().for_each(|tab| tab.list_service_worker_request(number));
            }
            group.pages().iter().for_each(|page| page.on_request_change(change, number));
        }
    }

    /// The tabs that show the requests and the console of the worker with this session.
    fn tabs_showing(&self, session: &CdpSession) -> Vec<Page> {
        let known = self
            .targets()
            .workers
            .iter()
            .find(|worker| worker.session.id == session.id)
            .and_then(|worker| Some((worker.shown_in()?, worker.origin.clone())));
        let Some((group, origin)) = known else { return Vec::new() };
        group.pages().into_iter().filter(|tab| tab.uses(&origin)).collect()
    }

    /// Gives every worker the settings of the groups that it serves now. The commands go out at once.
    pub(crate) fn sync_workers(&self) -> impl Future<Output = ()> + use<> {
        let mut replies = Vec::new();
        let mut workers = std::mem::take(&mut self.targets().workers);
        let mut tabs: Vec<Page> = Vec::new();
        if workers.iter().any(|worker| worker.owner.is_none()) {
            tabs.extend(self.targets().pages.values().filter(|page| page.group().context_id().is_none()).cloned());
        }
        let mut bypassing = Vec::new();
        for worker in &mut workers {
            let served: Vec<&Page> =
                tabs.iter().filter(|tab| worker.owner.is_none() && tab.uses(&worker.origin)).collect();
            let mut groups = served.iter().map(|tab| tab.group().downgrade());
            if let Some(first) = worker.owner.clone().or_else(|| groups.next()) {
                worker.client = if groups.all(|group| group.ptr_eq(&first)) { first } else { Weak::new() };
            }
            if !worker.reports_console && worker.shown_in().is_some() {
                worker.reports_console = true;
                worker.session.post("Runtime.enable", json!({}));
            }
            match (&worker.owner, &served[..]) {
                (Some(owner), _) => worker.ruler = owner.clone(),
                (None, []) => {}
                (None, [first, others @ ..]) if others.iter().all(|tab| agree(first.group(), tab.group())) => {
                    worker.ruler = first.group().downgrade();
                }
                (None, _) => {
                    worker.ruler = Weak::new();
                    bypassing.extend(served.into_iter().filter(|tab| settings(Some(tab.group())) != settings(None)));
                }
            }
            let wanted = settings(PageGroup::upgrade(&worker.ruler).as_ref());
            let changed = wanted.iter().filter(|command| !worker.applied.contains(command));
            replies.extend(changed.map(|(method, params)| worker.session.send(method, params.clone())));
            worker.applied = wanted;
        }
        self.targets().workers.append(&mut workers);
        tabs.iter().for_each(|tab| tab.bypass_service_workers(bypassing.contains(&tab)));
        async move {
            // A worker that is busy or has stopped gets them when it next runs.
            let _ = tokio::time::timeout(BROWSER_TIMEOUT / 30, join_all(replies)).await;
        }
    }
}

impl Worker {
    /// The group whose tabs show its requests and its console.
    fn shown_in(&self) -> Option<PageGroup> {
        PageGroup::upgrade(&self.client).filter(|group| !self.is_shared && group.options().shows_service_workers)
    }

    /// Stops waiting for the requests of a worker that has ended.
    pub fn abandon_requests(&self) {
        let Some(group) = PageGroup::upgrade(&self.client) else { return };
        group.requests().entries().abandon(|request| request.session.id == self.session.id);
    }
}

impl PageGroup {
    /// Whether a shared worker serves a tab of the group. Chromium intercepts its requests only now and then.
    pub fn has_shared_worker(&self) -> bool {
        let is_here = |worker: &&Worker| match &worker.owner {
            Some(owner) => owner.ptr_eq(&self.downgrade()),
            None => self.context_id().is_none(),
        };
        let targets = self.browser().targets();
        let shared = targets.workers.iter().filter(|worker| worker.is_shared).filter(is_here);
        let origins: Vec<Origin> = shared.map(|worker| worker.origin.clone()).collect();
        drop(targets);
        self.pages().iter().any(|page| origins.iter().any(|origin| page.uses(origin)))
    }
}

pub(crate) fn origin_of(url: &str) -> Origin {
    Url::parse(url).map_or_else(|_| Origin::new_opaque(), |url| url.origin())
}

/// Whether one worker can follow the settings of both groups.
fn agree(one: &PageGroup, other: &PageGroup) -> bool {
    let is_same = one.downgrade().ptr_eq(&other.downgrade());
    let intercepts = one.interceptor().is_some() || other.interceptor().is_some();
    is_same
        || !intercepts
            && one.options().http_credentials == other.options().http_credentials
            && settings(Some(one)) == settings(Some(other))
}

/// The commands that give a worker a group's settings, or take all settings away.
fn settings(group: Option<&PageGroup>) -> Vec<(&'static str, Value)> {
    let options = group.map(PageGroup::options);
    let headers = options.map_or(json!({}), |options| json!(options.extra_headers));
    let agent = options.and_then(user_agent_override).unwrap_or(json!({ "userAgent": "" }));
    vec![
        group.map_or(("Fetch.disable", json!({})), |group| intercept::command(group, false)),
        network_conditions(group.is_some_and(PageGroup::is_offline)),
        ("Network.setExtraHTTPHeaders", json!({ "headers": headers })),
        ("Network.setUserAgentOverride", agent),
    ]
}

//! Gives service workers and shared workers the settings of the group whose tabs they serve.
//!
//! On a shared profile one worker can serve several groups, and its requests do not tell which. If the groups' settings
//! differ, the worker gets none, and the tabs that have settings bypass it. Its requests are logged only while it serves
//! one group.

use std::sync::{Arc, Weak};

use futures_util::future::join_all;
use parking_lot::Mutex;
use url::Origin;

use crate::{
    GroupContext, Tab,
    cdp::{self, AnyCommand, CdpSession},
    context::intercept,
    link::BROWSER_TIMEOUT,
    location::url_origin,
    network_rules::{NetworkRules, network_conditions},
    options::user_agent_override,
    tab::Attached,
};

/// The service workers and shared workers of one browser.
#[derive(Default)]
pub(crate) struct Workers {
    list: Mutex<Vec<Worker>>,
    /// The tabs on the shared profile, which a worker there may serve.
    profile_tabs: Mutex<Vec<Arc<NetworkRules>>>,
}

#[derive(Clone)]
pub(crate) struct Worker {
    session: CdpSession,
    target: String,
    pub origin: Origin,
    is_shared: bool,
    /// The group whose browser context holds the worker, or `None` on the shared profile.
    owner: Option<Weak<GroupContext>>,
    /// The group whose settings the worker has.
    pub settings_from: Weak<GroupContext>,
    /// The group whose log gets the worker's requests.
    pub logged_by: Weak<GroupContext>,
    /// True once the worker's console events are enabled.
    reports_console: bool,
    /// The commands that last applied settings to the worker.
    applied: Arc<Vec<AnyCommand>>,
}

impl Workers {
    /// Adds a worker that has attached. `owner` is the group whose browser context it is in.
    pub fn add(&self, Attached { session, info }: &Attached, owner: Option<&Arc<GroupContext>>) {
        self.list.lock().push(Worker {
            session: session.clone(),
            target: info.target_id.clone(),
            origin: url_origin(&info.url),
            is_shared: info.kind == "shared_worker",
            owner: owner.map(Arc::downgrade),
            settings_from: Weak::new(),
            logged_by: Weak::new(),
            reports_console: false,
            applied: Arc::new(settings(None)),
        });
    }

    pub fn add_tab(&self, rules: &Arc<NetworkRules>) {
        self.profile_tabs.lock().extend(rules.tab.context().context_id().is_none().then(|| rules.clone()));
    }

    /// Forgets the worker or the tab of a session that has detached, and stops waiting for the worker's requests.
    pub fn remove(&self, session: &CdpSession) {
        self.profile_tabs.lock().retain(|rules| rules.tab.session().id != session.id);
        let worker = self.list.lock().extract_if(.., |worker| worker.session.id == session.id).next();
        if let Some(context) = worker.and_then(|worker| worker.logged_by.upgrade()) {
            context.requests().entries().abandon(|request| request.session.id == session.id);
        }
    }

    pub fn clear(&self) {
        self.list.lock().clear();
        self.profile_tabs.lock().clear();
    }

    pub fn get(&self, session: &CdpSession) -> Option<Worker> {
        self.list.lock().iter().find(|worker| worker.session.id == session.id).cloned()
    }

    /// The group whose browser context holds the worker with this target id.
    pub fn owner_of(&self, target: &str) -> Option<Arc<GroupContext>> {
        self.list.lock().iter().find(|worker| worker.target == target)?.owner.as_ref()?.upgrade()
    }

    /// The origins of the shared workers that can serve a group.
    pub fn shared_origins(&self, context: &Arc<GroupContext>) -> Vec<Origin> {
        let is_here = |worker: &&Worker| match &worker.owner {
            Some(owner) => owner.ptr_eq(&Arc::downgrade(context)),
            None => context.context_id().is_none(),
        };
        self.list.lock().iter().filter(|it| it.is_shared).filter(is_here).map(|it| it.origin.clone()).collect()
    }

    /// Gives every worker the settings of the groups that it serves now. The commands go out at once.
    pub fn sync(&self) -> impl Future<Output = ()> + use<> {
        let mut replies = Vec::new();
        let mut workers = self.list.lock();
        let is_any_on_profile = workers.iter().any(|worker| worker.owner.is_none());
        let tabs = if is_any_on_profile { self.profile_tabs.lock().clone() } else { Vec::new() };
        let mut bypassing = Vec::new();
        for worker in workers.iter_mut() {
            let served: Vec<&Tab> = tabs
                .iter()
                .map(|rules| &*rules.tab)
                .filter(|tab| worker.owner.is_none() && tab.uses(&worker.origin))
                .collect();
            let mut groups = served.iter().map(|tab| Arc::downgrade(tab.context()));
            if let Some(first) = worker.owner.clone().or_else(|| groups.next()) {
                worker.logged_by = if groups.all(|group| group.ptr_eq(&first)) { first } else { Weak::new() };
            }
            if !worker.reports_console && worker.shown_in().is_some() {
                worker.reports_console = true;
                worker.session.post(cdp::EnableRuntime {});
            }
            match (&worker.owner, &served[..]) {
                (Some(owner), _) => worker.settings_from = owner.clone(),
                (None, []) => {}
                (None, [first, others @ ..]) if others.iter().all(|tab| agree(first.context(), tab.context())) => {
                    worker.settings_from = Arc::downgrade(first.context());
                }
                (None, _) => {
                    worker.settings_from = Weak::new();
                    bypassing.extend(served.into_iter().filter(|tab| settings(Some(tab.context())) != settings(None)));
                }
            }
            let wanted = settings(worker.settings_from.upgrade().as_deref());
            let changed = wanted.iter().filter(|command| !worker.applied.contains(command));
            replies.extend(changed.map(|command| worker.session.send(command.clone())));
            worker.applied = Arc::new(wanted);
        }

        tabs.iter().for_each(|it| it.bypass_service_workers(bypassing.iter().any(|tab| tab.id() == it.tab.id())));
        async move {
            // A worker that is busy or has stopped gets them when it next runs.
            let _ = tokio::time::timeout(BROWSER_TIMEOUT / 30, join_all(replies)).await;
        }
    }
}

impl Worker {
    /// The group whose tabs list the worker's requests and console entries.
    pub fn shown_in(&self) -> Option<Arc<GroupContext>> {
        self.logged_by.upgrade().filter(|group| !self.is_shared && group.options().shows_service_workers)
    }
}

/// True if one worker can follow the settings of both groups.
fn agree(one: &GroupContext, other: &GroupContext) -> bool {
    let is_same = std::ptr::eq(one, other);
    let intercepts = one.interceptor().is_some() || other.interceptor().is_some();
    is_same
        || !intercepts
            && one.options().http_credentials == other.options().http_credentials
            && settings(Some(one)) == settings(Some(other))
}

/// The commands that give a worker a group's settings, or take all settings away.
fn settings(group: Option<&GroupContext>) -> Vec<AnyCommand> {
    let options = group.map(GroupContext::options);
    let headers = options.map(|options| options.extra_headers.clone()).unwrap_or_default();
    let cdp::SetUserAgent { user_agent, accept_language, user_agent_metadata } =
        options.and_then(user_agent_override).unwrap_or_default();
    vec![
        group.map_or(cdp::DisableFetch {}.into(), |group| intercept::command(group, false)),
        network_conditions(group.is_some_and(GroupContext::is_offline), None),
        cdp::SetExtraHeaders { headers }.into(),
        cdp::SetWorkerUserAgent { user_agent, accept_language, user_agent_metadata }.into(),
    ]
}

//! A session's network rules: mocked routes, allowed and blocked origins, and the offline switch.

use std::{
    collections::BTreeMap,
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use browser_driver::{ErrorReason, Interceptor, PageGroup, PausedRequest, Verdict};
use forge_primitives::Upstream;
use futures_util::FutureExt;
use parking_lot::Mutex;

use crate::{
    caller::{Caller, Files},
    error::Result,
    fs::{check_size, errno, off_thread},
    url_pattern::UrlGlob,
};

const MAX_BODY_FILE_BYTES: u64 = 50 << 20;
pub(crate) const MAX_ROUTES: usize = 1000;

/// The rules that tools have set.
#[derive(Clone, Default)]
pub(crate) struct Routes {
    pub list: Vec<Arc<Route>>,
    /// Which contexts are offline, by name. `None` is the session's own context.
    pub offline: BTreeMap<Option<String>, bool>,
}

pub(crate) struct Route {
    pub glob: UrlGlob,
    /// The only type of request that the route handles, as the request log calls it.
    pub resource_type: Option<String>,
    pub verdict: Verdict,
    /// Where the body of a mock comes from, if not from its verdict.
    pub body_file: Option<BodyFile>,
    /// The route's settings, as the list of routes shows them.
    pub summary: Vec<String>,
    /// How many requests it has handled.
    pub hits: AtomicU64,
    /// The last error in reading the route's file.
    pub last_error: Mutex<Option<String>>,
}

#[derive(Clone)]
pub(crate) struct BodyFile {
    pub path: PathBuf,
    /// What the caller who added the route may read.
    pub files: Files,
}

impl BodyFile {
    /// The path is checked each time, since a link may have taken its place. This blocks.
    fn read(&self) -> Result<Vec<u8>> {
        let path = self.files.resolve(&self.path)?;
        if path.exists() {
            check_size(&path, MAX_BODY_FILE_BYTES)?;
        }
        std::fs::read(&path).map_err(errno::failed("open", &path))
    }
}

impl Route {
    async fn handles(&self, request: &PausedRequest) -> bool {
        match self.resource_type.as_deref() {
            _ if !self.glob.matches(&request.url) => false,
            None => true,
            Some(wanted) if request.is_preflight => matches!(wanted, "fetch" | "xhr"),
            Some(wanted) => request.resource_type().await == wanted,
        }
    }

    async fn handle(&self) -> Verdict {
        self.hits.fetch_add(1, Ordering::Relaxed);
        match (self.verdict.clone(), self.body_file.clone()) {
            (Verdict::Answer { status, headers, .. }, Some(file)) => match off_thread(move || file.read()).await {
                Ok(body) => Verdict::Answer { status, headers, body: body.into() },
                Err(error) => {
                    *self.last_error.lock() = Some(error.to_string());
                    Verdict::Abort(ErrorReason::Failed)
                }
            },
            (verdict, _) => verdict,
        }
    }
}

impl Routes {
    /// Puts these rules, and the caller's origin lists, in force in each group, by the name of its isolated context.
    pub async fn apply(self, caller: &Caller, groups: Vec<(Option<String>, PageGroup)>) {
        let network = caller.config().network.clone();
        let chains = caller.follows(Upstream::V0_0_86);
        let compile = |origins: &[String]| {
            origins.iter().filter_map(|origin| UrlGlob::for_origin(origin).ok()).collect::<Vec<_>>()
        };
        let allowed = compile(&network.allowed_origins);
        let blocked = compile(&network.blocked_origins);
        let is_needed = !(self.list.is_empty() && network.allowed_origins.is_empty() && blocked.is_empty());
        let routes: Arc<[Arc<Route>]> = self.list.into();
        let interceptor: Interceptor = Arc::new(move |request| {
            let is_in = |origins: &[UrlGlob]| origins.iter().any(|origin| origin.matches(&request.url));
            let is_barred = is_in(&blocked) || !network.allowed_origins.is_empty() && !is_in(&allowed);
            let routes = routes.clone();
            async move {
                match combined(&routes, &request, chains).await {
                    // These reach no origin.
                    verdict @ (Verdict::Answer { .. } | Verdict::Abort(_)) => verdict,
                    _ if is_barred => Verdict::Block,
                    verdict => verdict,
                }
            }
            .boxed()
        });
        for (name, group) in groups {
            group.set_interceptor(is_needed.then(|| interceptor.clone())).await;
            if let Some(offline) = self.offline.get(&name) {
                group.set_offline(*offline).await;
            }
        }
    }
}

/// Asks the routes, newest first. With `chains`, a route that changes headers passes the request on to older routes.
async fn combined(routes: &[Arc<Route>], request: &PausedRequest, chains: bool) -> Verdict {
    let mut changes = BTreeMap::new();
    for route in routes.iter().rev() {
        if route.handles(request).await {
            match route.handle().await {
                Verdict::ChangeHeaders(more) if chains => changes.extend(more),
                last => return last,
            }
        }
    }
    if changes.is_empty() { Verdict::Pass } else { Verdict::ChangeHeaders(changes) }
}

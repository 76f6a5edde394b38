//! The dashboard: a web page on loopback that shows the fleet, and through which a person answers hand-offs.
//!
//! Every address is `/<secret>/...`. The fleet's own secret opens all of it, and only leaves this process through the
//! daemon's socket. A hand-off's secret passes through the agent's client, so it opens that one session, while it waits.

mod control;
mod guard;
mod pictures;
mod state;
mod timeline;
mod viewer;

use std::{
    io,
    net::{Ipv4Addr, SocketAddr},
    sync::Arc,
    time::{Duration, Instant},
};

use axum::{
    Extension, Router,
    extract::{Path, Query, State, WebSocketUpgrade},
    http::{HeaderMap, StatusCode, header},
    middleware,
    response::{IntoResponse, Response},
    routing::get,
};
use forge_primitives::random_id;
use parking_lot::Mutex;

use crate::{
    Error,
    desks::DeskLocation,
    error::Result,
    flow::RunProgress,
    handoff::{Links, Request},
    hosts::Hosts,
    session::{Session, Sessions},
};

/// How long a link that was just printed keeps an idle daemon running.
const TIME_TO_OPEN: Duration = Duration::from_secs(300);
/// Room for the 25 MiB of files that the page lets a person choose, in base64.
const MAX_MESSAGE_BYTES: usize = 35 << 20;

macro_rules! assets {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("../../page/dashboard/", $name)))),*] };
}

const ASSETS: &[(&str, &str)] = assets![
    "index.html",
    "icon.svg",
    "base.css",
    "overview.css",
    "stage.css",
    "timeline.css",
    "main.js",
    "banners.js",
    "dialogs.js",
    "dom.js",
    "drafts.js",
    "keyboard.js",
    "link.js",
    "loans.js",
    "marks.js",
    "mouse.js",
    "overview.js",
    "pickers.js",
    "pictures.js",
    "runs.js",
    "stage.js",
    "tabs.js",
    "timeline.js",
    "touch.js",
    "zoom.js"
];

/// The dashboard's web server, which starts on first use.
pub(crate) struct Dashboard {
    hosts: Arc<Hosts>,
    sessions: Arc<Sessions>,
    links: Arc<Links>,
    site: Mutex<Option<Arc<Site>>>,
    link_given: Mutex<Option<Instant>>,
    /// Each open page holds a clone.
    viewers: Arc<()>,
}

struct Site {
    port: u16,
    secret: String,
}

/// What a secret opens.
#[derive(Clone)]
enum Scope {
    Fleet,
    HandOff(Request),
}

impl Scope {
    /// The one hand-off that it opens, unless it opens all.
    fn own_request(&self) -> Option<&Request> {
        match self {
            Self::Fleet => None,
            Self::HandOff(request) => Some(request),
        }
    }

    /// A person who works in a session has to see the writes that wait there, since those may be their own.
    fn open_requests(&self, dashboard: &Dashboard) -> Vec<Request> {
        let Self::HandOff(request) = self else { return dashboard.sessions.open_requests() };
        let listed = request.listed();
        let is_at_work = !listed.annotate && listed.approval.is_none();
        let session = dashboard.sessions.registry.get(&listed.session_id).filter(|_| is_at_work);
        let writes = session.into_iter().flat_map(|session| session.retained.oversight.waiting());
        let made_since = writes.filter(|write| write.listed().since >= listed.since);
        [request.clone()].into_iter().chain(made_since).filter(|_| request.is_open()).collect()
    }

    /// The sessions whose tabs it may see.
    fn live_sessions(&self, dashboard: &Dashboard) -> Vec<Arc<Session>> {
        let session_of = |request: Request| dashboard.sessions.registry.get(&request.listed().session_id);
        match self {
            Self::Fleet => dashboard.sessions.at_desks(DeskLocation::ALL),
            Self::HandOff(_) => self.open_requests(dashboard).into_iter().take(1).filter_map(session_of).collect(),
        }
    }
}

impl Dashboard {
    /// Creates the dashboard, and makes `links` point to it.
    pub fn new(hosts: Arc<Hosts>, sessions: Arc<Sessions>, links: &Arc<Links>) -> Arc<Self> {
        let dashboard = Arc::new(Self {
            hosts,
            sessions,
            links: links.clone(),
            site: Mutex::default(),
            link_given: Mutex::default(),
            viewers: Arc::default(),
        });
        let weak = Arc::downgrade(&dashboard);
        links.make_with(Box::new(move |secret| {
            weak.upgrade().ok_or_else(|| Error::refused("The fleet has ended."))?.link_with(secret)
        }));
        dashboard
    }

    /// Whether a person has it open, or is about to.
    pub fn is_in_use(&self) -> bool {
        Arc::strong_count(&self.viewers) > 1 || self.link_given.lock().is_some_and(|at| at.elapsed() < TIME_TO_OPEN)
    }

    /// The link to the whole dashboard, which starts if need be. It is for a person, and never for an answer to a call.
    pub fn link(self: &Arc<Self>) -> Result<String> {
        *self.link_given.lock() = Some(Instant::now());
        self.link_with(&self.site()?.secret)
    }

    fn run(&self, id: &str) -> Option<Arc<Mutex<RunProgress>>> {
        self.sessions.registry.select(|_| true).iter().find_map(|session| session.runs.find(id))
    }

    fn link_with(self: &Arc<Self>, secret: &str) -> Result<String> {
        Ok(format!("http://127.0.0.1:{}/{secret}/", self.site()?.port))
    }

    fn site(self: &Arc<Self>) -> Result<Arc<Site>> {
        let mut site = self.site.lock();
        if let Some(running) = &*site {
            return Ok(running.clone());
        }
        let started = serve(self).map_err(|error| Error::Refused(format!("The dashboard cannot listen: {error}")))?;
        self.links.serve_on(started.port);
        Ok(site.insert(started).clone())
    }
}

fn serve(dashboard: &Arc<Dashboard>) -> io::Result<Arc<Site>> {
    let listener = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    listener.set_nonblocking(true)?;
    let listener = tokio::net::TcpListener::from_std(listener)?;
    let site = Arc::new(Site { port: listener.local_addr()?.port(), secret: random_id() });
    let state = (dashboard.clone(), site.clone());
    let routes = Router::new()
        .route("/{secret}/", get(async || asset("index.html")))
        .route("/{secret}/socket", get(socket))
        .route("/{secret}/picture", get(picture))
        .route("/{secret}/{name}", get(async |Path((_, name)): Path<(String, String)>| asset(&name)))
        .layer(middleware::from_fn_with_state(state.clone(), guard::admit))
        .with_state(state);
    tokio::spawn(axum::serve(listener, routes.into_make_service_with_connect_info::<SocketAddr>()).into_future());
    Ok(site)
}

fn asset(name: &str) -> Response {
    let Some((_, body)) = ASSETS.iter().find(|(known, _)| *known == name) else {
        return StatusCode::NOT_FOUND.into_response();
    };
    let kind = format!("{}; charset=utf-8", mime_guess::from_path(name).first_or_text_plain());
    ([(header::CONTENT_TYPE, kind)], *body).into_response()
}

/// An entry's picture, or with `row` that of a run's row.
#[derive(serde::Deserialize)]
struct PictureName {
    id: String,
    row: Option<usize>,
}

async fn picture(
    State((dashboard, _)): State<(Arc<Dashboard>, Arc<Site>)>,
    Extension(scope): Extension<Scope>,
    Query(PictureName { id, row }): Query<PictureName>,
) -> Response {
    match scope {
        Scope::Fleet => timeline::picture(&dashboard, &id, row).await,
        Scope::HandOff(_) => StatusCode::NOT_FOUND.into_response(),
    }
}

async fn socket(
    State((dashboard, site)): State<(Arc<Dashboard>, Arc<Site>)>,
    Extension(scope): Extension<Scope>,
    headers: HeaderMap,
    upgrade: WebSocketUpgrade,
) -> Response {
    if let Err(refusal) = guard::admit_socket(&dashboard, &site, &headers).await {
        return refusal.into_response();
    }
    let upgrade = upgrade.max_message_size(MAX_MESSAGE_BYTES).max_frame_size(MAX_MESSAGE_BYTES);
    upgrade.on_upgrade(|socket| viewer::serve(dashboard, scope, socket))
}

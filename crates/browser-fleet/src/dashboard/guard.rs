//! Who gets in. A secret is not enough: an agent learns its hand-off's link, and must not answer in the person's place.

use std::{
    net::{Ipv4Addr, SocketAddr},
    sync::Arc,
    time::Duration,
};

use axum::{
    extract::{ConnectInfo, Request, State},
    http::{HeaderMap, HeaderName, HeaderValue, StatusCode, header, uri::Authority},
    middleware::Next,
    response::{IntoResponse, Response},
};
use forge_system::{Caller, User};
use subtle::ConstantTimeEq;

use super::{Dashboard, Scope, Site};
use crate::{desks::DeskLocation, status};

type Refusal = (StatusCode, &'static str);

const LOOPBACK_NAMES: [&str; 2] = ["127.0.0.1", "localhost"];
const EVICTION_LIMIT: Duration = Duration::from_secs(2);

const WRONG_HOST: Refusal = (StatusCode::FORBIDDEN, "The dashboard answers only as 127.0.0.1 or localhost.");
const WRONG_ORIGIN: Refusal = (StatusCode::FORBIDDEN, "The dashboard takes no requests from other sites.");
const WRONG_USER: Refusal = (StatusCode::FORBIDDEN, "The dashboard is another user's.");
const UNKNOWN_PEER: Refusal = (StatusCode::SERVICE_UNAVAILABLE, "The caller cannot be checked just now. Try again.");
const IN_FLEET: Refusal =
    (StatusCode::FORBIDDEN, "The dashboard does not open in a browser that agents drive. Open the link in your own.");
const WRONG_SECRET: Refusal = (
    StatusCode::NOT_FOUND,
    "This link opens nothing. A hand-off's link ends with its answer. For the whole dashboard, run: forge-mcp dashboard",
);

const HEADERS: [(HeaderName, &str); 4] = [
    (
        header::CONTENT_SECURITY_POLICY,
        "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
    ),
    (header::REFERRER_POLICY, "no-referrer"),
    (header::CACHE_CONTROL, "no-store"),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
];

/// Checks every request, and gives it its [`Scope`].
pub(super) async fn admit(
    State((dashboard, site)): State<(Arc<Dashboard>, Arc<Site>)>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    mut request: Request,
    next: Next,
) -> Response {
    let secret = request.uri().path().split('/').nth(1).unwrap_or_default();
    let mut response = match check(&dashboard, &site, peer, secret, request.headers()).await {
        Ok(scope) => {
            request.extensions_mut().insert(scope);
            next.run(request).await
        }
        Err(refusal) => refusal.into_response(),
    };
    response.headers_mut().extend(HEADERS.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}

async fn check(
    dashboard: &Dashboard,
    site: &Site,
    peer: SocketAddr,
    secret: &str,
    headers: &HeaderMap,
) -> Result<Scope, Refusal> {
    // Any port will do, for a person who comes through a tunnel.
    let host: Authority = headers.get(header::HOST).and_then(|it| it.to_str().ok()?.parse().ok()).ok_or(WRONG_HOST)?;
    if !LOOPBACK_NAMES.contains(&host.host()) {
        return Err(WRONG_HOST);
    }
    if headers.get(header::ORIGIN).is_some_and(|origin| *origin != format!("http://{host}")) {
        return Err(WRONG_ORIGIN);
    }
    let scope = match bool::from(site.secret.as_bytes().ct_eq(secret.as_bytes())) {
        true => Scope::Fleet,
        false => {
            let mut open = dashboard.sessions.open_requests().into_iter();
            Scope::HandOff(open.find(|request| request.has_secret(secret)).ok_or(WRONG_SECRET)?)
        }
    };
    let (browsers, port): (Vec<_>, _) = (
        status::of_hosts(&dashboard.hosts, &dashboard.sessions).iter().filter_map(|host| host.pid).collect(),
        site.port,
    );
    tokio::task::spawn_blocking(move || check_peer(peer, port, &browsers)).await.unwrap_or(Err(IN_FLEET))?;
    Ok(scope)
}

/// The further checks for the socket, through which everything is seen and done.
///
/// A page of the fleet's that is on the dashboard's origin may be the one that is connecting, so it is sent away and
/// this attempt refused. The person's page tries again. This holds where processes cannot be told apart, too.
pub(super) async fn admit_socket(dashboard: &Dashboard, site: &Site, headers: &HeaderMap) -> Result<(), Refusal> {
    headers.get(header::ORIGIN).ok_or(WRONG_ORIGIN)?;
    let is_dashboard = |url: &String| {
        url::Url::parse(url).is_ok_and(|url| {
            let origin = url.origin().ascii_serialization();
            LOOPBACK_NAMES.iter().any(|name| origin == format!("http://{name}:{}", site.port))
        })
    };
    let mut verdict = Ok(());
    for session in dashboard.sessions.at_desks(DeskLocation::ALL) {
        let mut pages = session.visible_pages();
        pages.retain(|page| page.failure().is_none() && page.frame_urls().iter().any(is_dashboard));
        for page in pages {
            if page.navigation.navigate("about:blank", EVICTION_LIMIT).await.is_err() {
                page.close().await;
            }
            session.note("A tab was taken off the dashboard, which is for people only.".into());
            verdict = Err(IN_FLEET);
        }
    }
    verdict
}

/// Refuses a connection of another user's, or of one of these browsers.
fn check_peer(peer: SocketAddr, own_port: u16, browsers: &[u32]) -> Result<(), Refusal> {
    match Caller::of(peer, (Ipv4Addr::LOCALHOST, own_port).into()).map_err(|_| UNKNOWN_PEER)? {
        // Root is let in: it is whoever forwards a port into a container, and could read the secret anyway.
        Some(caller) if caller.user == User::Other => Err(WRONG_USER),
        Some(caller) if caller.is_under(browsers) => Err(IN_FLEET),
        _ => Ok(()),
    }
}

//! A session's network rules: mocked routes, allowed and blocked origins, and the offline switch.

use std::{collections::BTreeMap, sync::Arc};

use browser_driver::{Interceptor, Verdict};
use fancy_regex::Regex;
use forge_primitives::Upstream;
use url::Url;

use super::{Context, Nothing, arguments};
use crate::{Error, error::Result, reply::code::quote, session::Live};

const MAX_ROUTES: usize = 1000;
const SHOWN_BODY_CHARS: usize = 50;
const SHARED_WORKER_NOTE: &str =
    "A tab of this session uses a shared worker. The browser may send that worker's requests past the routes.";

arguments! {
    Add {
        pattern: String,
        status: Option<u16>,
        body: Option<String>,
        content_type: Option<String>,
        headers: Option<Vec<String>>,
        remove_headers: Option<String>,
    }
    Remove { pattern: Option<String> }
    SetNetworkState { state: String }
}

/// The rules that tools have set.
#[derive(Clone, Default)]
pub(crate) struct Routes {
    list: Vec<Arc<Route>>,
    /// By isolated context, where `None` is the session's own.
    offline: BTreeMap<Option<String>, bool>,
}

struct Route {
    pattern: String,
    matcher: Regex,
    verdict: Verdict,
    /// Its settings, as the list shows them.
    summary: Vec<String>,
}

impl Routes {
    /// Puts these rules, and the caller's origin lists, in force.
    pub async fn apply(self, live: &Live) {
        let network = live.caller.lock().config().network.clone();
        let chains = live.caller.lock().follows(Upstream::V0_0_86);
        let compile = |origins: &[String]| {
            origins.iter().filter_map(|origin| glob(&origin_glob(origin)).ok()).collect::<Vec<_>>()
        };
        let (allowed, blocked) = (compile(&network.allowed_origins), compile(&network.blocked_origins));
        let is_needed = !(self.list.is_empty() && network.allowed_origins.is_empty() && blocked.is_empty());
        let interceptor: Interceptor = Arc::new(move |url| {
            let matches = |matcher: &Regex| matcher.is_match(url).unwrap_or_default();
            let is_barred =
                blocked.iter().any(matches) || !network.allowed_origins.is_empty() && !allowed.iter().any(matches);
            let matching = self.list.iter().rev().filter(|route| matches(&route.matcher));
            match combined(matching.map(|route| &route.verdict).take(if chains { MAX_ROUTES } else { 1 })) {
                // A mock reaches no origin.
                mock @ Verdict::Answer { .. } => mock,
                _ if is_barred => Verdict::Block,
                verdict => verdict,
            }
        });
        let isolated = live.isolated_contexts().into_iter().map(|context| (Some(context.name), context.group));
        for (name, group) in [(None, live.group.clone())].into_iter().chain(isolated) {
            group.set_interceptor(is_needed.then(|| interceptor.clone())).await;
            if let Some(offline) = self.offline.get(&name) {
                group.set_offline(*offline).await;
            }
        }
    }

    /// Drops what was set for an isolated context that has ended.
    pub fn forget_context(&mut self, name: &str) {
        self.offline.remove(&Some(name.to_owned()));
    }
}

/// What routes come to, the latest first, when one that changes headers hands the request on to the one before it.
fn combined<'a>(verdicts: impl Iterator<Item = &'a Verdict>) -> Verdict {
    let mut changes = BTreeMap::new();
    for verdict in verdicts {
        match verdict {
            Verdict::ChangeHeaders(more) => changes.extend(more.clone()),
            last => return last.clone(),
        }
    }
    if changes.is_empty() { Verdict::Pass } else { Verdict::ChangeHeaders(changes) }
}

/// An origin, one with `*` for its port, or a bare host, as a glob over URLs.
fn origin_glob(origin: &str) -> String {
    match Url::parse(origin).map(|url| url.origin()) {
        _ if origin.contains("://") && origin.ends_with(":*") => format!("{origin}/**"),
        Ok(parsed) if parsed.is_tuple() => format!("{}/**", parsed.ascii_serialization()),
        _ => format!("*://{origin}/**"),
    }
}

/// Playwright's URL globs: `*` stays within a path segment, `**` does not, and `{a,b}` is either.
pub(crate) fn glob(pattern: &str) -> Result<Regex> {
    let invalid =
        |cause: &str| Error::Refused(format!("Invalid glob pattern {}: {cause}", serde_json::Value::from(pattern)));
    let (mut source, mut rest, mut in_braces) = (String::from("^"), pattern, false);
    while let Some(c) = rest.chars().next() {
        let stars = rest.len() - rest.trim_start_matches('*').len();
        let (piece, taken) = match c {
            '*' if stars == 1 => ("[^/]*".into(), 1),
            '*' if rest[stars..].starts_with('/') => {
                (if source.ends_with('/') { "(?:.+/)?" } else { ".*/" }.into(), stars + 1)
            }
            '*' => (".*".into(), stars),
            '{' if in_braces => return Err(invalid("nested '{' is not supported")),
            '}' if !in_braces => return Err(invalid("unmatched '}'")),
            '{' | '}' => {
                in_braces = c == '{';
                (if in_braces { "(?:" } else { ")" }.into(), 1)
            }
            ',' if in_braces => ("|".into(), 1),
            _ => {
                let skipped = usize::from(c == '\\' && rest.len() > 1);
                let end = skipped + rest[skipped..].chars().next().map_or(0, char::len_utf8);
                (fancy_regex::escape(&rest[skipped..end]), end)
            }
        };
        source += &piece;
        rest = &rest[taken..];
    }
    if in_braces {
        return Err(invalid("unmatched '{'"));
    }
    // A bare origin is requested with a slash.
    let is_bare_origin = pattern.split_once("://").is_some_and(|(_, rest)| !rest.contains('/'));
    Regex::new(&format!("{source}{}$", if is_bare_origin { "/?" } else { "" }))
        .map_err(|error| invalid(&error.to_string()))
}

async fn change<T>(cx: &Context<'_>, change: impl FnOnce(&mut Routes) -> T) -> T {
    let (result, routes) = {
        let routes = &mut cx.session.state().routes;
        (change(routes), routes.clone())
    };
    routes.apply(cx.live).await;
    result
}

pub(super) async fn add(
    cx: &mut Context<'_>,
    Add { pattern, status, body, content_type, headers, remove_headers }: Add,
) -> Result<()> {
    if cx.session.state().routes.list.len() >= MAX_ROUTES {
        return Err(Error::Refused(format!(
            "A session has at most {MAX_ROUTES} routes. Remove some with browser_unroute."
        )));
    }
    let mut added = serde_json::Map::new();
    for header in headers.iter().flatten() {
        let parts = header.split_once(':').filter(|(name, _)| !name.is_empty());
        let (name, value) =
            parts.ok_or_else(|| Error::Reported(format!("Invalid header \"{header}\": expected \"Name: Value\"")))?;
        added.insert(name.trim().to_owned(), value.trim().into());
    }
    let removed: Vec<&str> =
        remove_headers.iter().filter(|list| !list.is_empty()).flat_map(|list| list.split(',')).map(str::trim).collect();
    let shortened = |body: &String| {
        body.char_indices().nth(SHOWN_BODY_CHARS).map_or(body.clone(), |(end, _)| format!("{}...", &body[..end]))
    };
    let summary = [
        status.map(|status| format!("status={status}")),
        body.as_ref().map(|body| format!("body={}", shortened(body))),
        content_type.as_ref().map(|content_type| format!("contentType={content_type}")),
        headers.as_ref().map(|_| format!("addHeaders={}", serde_json::json!(added))),
        (!removed.is_empty()).then(|| format!("removeHeaders={}", removed.join(","))),
    ];
    let verdict = if status.is_some() || body.is_some() {
        let status = Some(status.unwrap_or(200)).filter(|status| (100..1000).contains(status));
        let status = status.ok_or_else(|| Error::Argument("status: an HTTP status has three digits".into()))?;
        let sent = added.iter().filter(|_| cx.caller.follows(Upstream::V0_0_86));
        let mut headers: BTreeMap<_, _> =
            sent.filter_map(|(name, value)| Some((name.to_lowercase(), value.as_str()?.to_owned()))).collect();
        headers.extend(content_type.map(|value| ("content-type".to_owned(), value)));
        Verdict::Answer { status, headers, body: body.unwrap_or_default() }
    } else {
        let added = added.iter().map(|(name, value)| (name.to_lowercase(), value.as_str().map(str::to_owned)));
        Verdict::ChangeHeaders(added.chain(removed.iter().map(|name| (name.to_lowercase(), None))).collect())
    };
    let route = Route {
        matcher: glob(&pattern)?,
        pattern: pattern.clone(),
        verdict,
        summary: summary.into_iter().flatten().collect(),
    };
    change(cx, |routes| routes.list.push(Arc::new(route))).await;
    if cx.live.group.has_shared_worker() || cx.live.isolated_contexts().iter().any(|own| own.group.has_shared_worker())
    {
        cx.session.note(SHARED_WORKER_NOTE.into());
    }
    cx.result(format!("Route added for pattern: {pattern}"));
    cx.code(format!("await page.context().route({}, async route => {{ /* route handler */ }});", quote(&pattern)));
    Ok(())
}

pub(super) async fn list(cx: &mut Context<'_>, _: Nothing) -> Result<()> {
    let routes = cx.session.state().routes.list.clone();
    for (index, route) in routes.iter().enumerate() {
        let details = if route.summary.is_empty() { String::new() } else { format!(" ({})", route.summary.join(", ")) };
        cx.result(format!("{}. {}{details}", index + 1, route.pattern));
    }
    if routes.is_empty() {
        cx.result("No active routes");
    }
    Ok(())
}

pub(super) async fn remove(cx: &mut Context<'_>, Remove { pattern }: Remove) -> Result<()> {
    let pattern = pattern.filter(|pattern| !pattern.is_empty());
    let doomed = |route: &mut Arc<Route>| pattern.as_ref().is_none_or(|pattern| route.pattern == *pattern);
    let count = change(cx, |routes| routes.list.extract_if(.., doomed).count()).await;
    cx.result(pattern.map_or(format!("Removed all {count} route(s)"), |pattern| {
        format!("Removed {count} route(s) for pattern: {pattern}")
    }));
    Ok(())
}

pub(super) async fn set_network_state(cx: &mut Context<'_>, SetNetworkState { state }: SetNetworkState) -> Result<()> {
    let offline = state == "offline";
    let context = cx.live.current_tab().and_then(|tab| tab.isolated_context);
    change(cx, |routes| routes.offline.insert(context, offline)).await;
    cx.result(format!("Network is now {state}"));
    cx.code(format!("await page.context().setOffline({offline});"));
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn globs_and_origins_match_as_playwrights_do() {
        let check = |pattern: &str, url, expected| {
            assert_eq!(glob(pattern).unwrap().is_match(url).unwrap(), expected, "{pattern} on {url}")
        };
        check("**/api/*", "http://a.example/api/x", true);
        check("**/api/*", "http://a.example/api/x/y", false);
        check("**/*.{png,jpg}", "http://a.example/b/c.jpg", true);
        check("http://a.example/**/c?d", "http://a.example/c?d", true);
        check(&origin_glob("http://localhost:*"), "http://localhost:81/a", true);
        check(&origin_glob("a.example"), "https://a.example/", true);
        check(&origin_glob("https://a.example"), "https://a.example.evil.example/", false);
        assert!(glob("{a").is_err());
    }
}

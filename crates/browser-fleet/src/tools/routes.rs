//! The tools that mock routes and switch the network off.

use std::{collections::BTreeMap, sync::Arc};

use browser_driver::Verdict;
use forge_primitives::Upstream;

use super::{Context, Nothing, arguments};
use crate::{
    Error,
    answer::code::quote,
    error::Result,
    glob::glob,
    network::{MAX_ROUTES, Route, Routes},
};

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

async fn change<T>(cx: &Context<'_>, change: impl FnOnce(&mut Routes) -> T) -> T {
    let result = change(&mut cx.session.retained.routes.lock());
    cx.live.apply_network_rules().await;
    result
}

pub(super) async fn add(
    cx: &mut Context<'_>,
    Add { pattern, status, body, content_type, headers, remove_headers }: Add,
) -> Result<()> {
    if cx.session.retained.routes.lock().list.len() >= MAX_ROUTES {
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
        // Redacted first, or the cut could leave the start of a secret.
        let body = cx.caller.redact(body.clone());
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
    if cx.live.has_shared_worker() {
        cx.session.note(SHARED_WORKER_NOTE.into());
    }
    cx.result(format!("Route added for pattern: {pattern}"));
    cx.code(format!("await page.context().route({}, async route => {{ /* route handler */ }});", quote(&pattern)));
    Ok(())
}

pub(super) async fn list(cx: &mut Context<'_>, _: Nothing) -> Result<()> {
    let routes = cx.session.retained.routes.lock().list.clone();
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

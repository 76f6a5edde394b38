//! The tools that mock routes and switch the network off.

use std::{
    collections::BTreeMap,
    sync::{Arc, atomic::Ordering},
};

use browser_driver::{ErrorReason, Verdict};
use forge_primitives::{
    Upstream,
    catalogue::{AddRoute, NetworkStateSet, Unroute},
};
use serde_json::{Map, Value, json};

use super::{Context, Nothing};
use crate::{
    Error,
    answer::code::quote,
    caller::Caller,
    error::Result,
    network::{BodyFile, MAX_ROUTES, Route, Routes},
    url_pattern::UrlGlob,
};

type Add = AddRoute<ErrorReason>;

const SHOWN_BODY_CHARS: usize = 50;
const SHARED_WORKER_NOTE: &str =
    "A tab of this session uses a shared worker. The browser may send that worker's requests past the routes.";

async fn change<T>(cx: &Context<'_>, change: impl FnOnce(&mut Routes) -> T) -> T {
    let result = change(&mut cx.session.retained.routes.lock());
    cx.live.apply_network_rules().await;
    result
}

fn is_mock(add: &Add) -> bool {
    add.status.is_some() || add.body.is_some() || add.body_file.is_some()
}

/// Refuses the arguments that contradict each other, and those that need the real response.
fn check(add: &Add) -> Result<()> {
    if add.body.is_some() && add.body_file.is_some() {
        return Err(Error::Reported(r#"Options "body" and "bodyFile" are mutually exclusive"#.into()));
    }
    if add.upstream.is_some() {
        return Err(Error::refused(
            "The argument upstream of browser_route is not supported. Mock the response with body or bodyFile.",
        ));
    }
    if add.allow_origin.is_some() && !is_mock(add) && add.abort.is_none() {
        return Err(Error::refused(
            "The argument allowOrigin of browser_route is supported only for a mock: add status, body or bodyFile.",
        ));
    }
    Ok(())
}

fn added_headers(add: &Add) -> Result<Map<String, Value>> {
    let parse = |header: &String| {
        let parts = header.split_once(':').filter(|(name, _)| !name.is_empty());
        let invalid = || Error::Reported(format!("Invalid header \"{header}\": expected \"Name: Value\""));
        parts.map(|(name, value)| (name.trim().to_owned(), value.trim().into())).ok_or_else(invalid)
    };
    add.headers.iter().flatten().map(parse).collect()
}

fn removed_headers(add: &Add) -> Vec<&str> {
    let list = add.remove_headers.iter().filter(|list| !list.is_empty());
    list.flat_map(|list| list.split(',')).map(str::trim).collect()
}

fn summary(add: &Add, caller: &Caller) -> Result<Vec<String>> {
    let shortened = |body: &String| {
        // Redacted first, or the cut could leave the start of a secret.
        let body = caller.redact(body.clone());
        body.char_indices().nth(SHOWN_BODY_CHARS).map_or(body.clone(), |(end, _)| format!("{}...", &body[..end]))
    };
    let added = json!(added_headers(add)?);
    let removed = removed_headers(add);
    let settings = [
        ("resourceType", add.resource_type.clone()),
        ("abort", add.abort.map(|reason| format!("{reason:?}").to_lowercase())),
        ("status", add.status.map(|status| status.to_string())),
        ("body", add.body.as_ref().map(shortened)),
        ("bodyFile", add.body_file.clone()),
        ("contentType", add.content_type.clone()),
        ("addHeaders", add.headers.as_ref().map(|_| added.to_string())),
        ("removeHeaders", (!removed.is_empty()).then(|| removed.join(","))),
        ("allowOrigin", add.allow_origin.clone()),
    ];
    Ok(settings.into_iter().filter_map(|(name, value)| Some(format!("{name}={}", value?))).collect())
}

fn verdict(add: &Add, caller: &Caller) -> Result<Verdict> {
    if let Some(reason) = add.abort {
        return Ok(Verdict::Abort(reason));
    }
    let added = added_headers(add)?;
    let added = added.iter().map(|(name, value)| (name.to_lowercase(), value.as_str().map(str::to_owned)));
    if !is_mock(add) {
        let removed = removed_headers(add).into_iter().map(|name| (name.to_lowercase(), None));
        return Ok(Verdict::ChangeHeaders(added.chain(removed).collect()));
    }
    let status = Some(add.status.unwrap_or(200)).filter(|status| (100..1000).contains(status));
    let status = status.ok_or_else(|| Error::Argument("status: an HTTP status has three digits".into()))?;
    let file_type = add.body_file.as_ref().map(|name| mime_guess::from_path(name).first_or_octet_stream());
    let mut headers = BTreeMap::from_iter(file_type.map(|it| ("content-type".to_owned(), it.to_string())));
    if caller.follows(Upstream::V0_0_86) {
        headers.extend(added.filter_map(|(name, value)| Some((name, value?))));
    }
    headers.extend(add.content_type.clone().map(|value| ("content-type".to_owned(), value)));
    headers.extend(add.allow_origin.clone().map(|value| ("access-control-allow-origin".to_owned(), value)));
    Ok(Verdict::Answer { status, headers, body: add.body.as_deref().unwrap_or_default().as_bytes().into() })
}

/// A resource type of `browser_route`, as the request log calls it.
fn logged_type(name: &str) -> &str {
    match name {
        "beacon" => "ping",
        "cspreport" => "cspviolationreport",
        other => other,
    }
}

pub(super) async fn add(cx: &mut Context<'_>, mut add: Add) -> Result<()> {
    if cx.session.retained.routes.lock().list.len() >= MAX_ROUTES {
        return Err(Error::Refused(format!(
            "A session has at most {MAX_ROUTES} routes. Remove some with browser_unroute."
        )));
    }
    // Clients also leave these out by sending them empty.
    for text in [&mut add.body_file, &mut add.allow_origin, &mut add.upstream] {
        text.take_if(|text| text.is_empty());
    }
    check(&add)?;
    let body_file = match &add.body_file {
        Some(name) => Some(BodyFile { path: cx.caller.resolve(name).await?, files: cx.caller.files.clone() }),
        None => None,
    };
    let pattern = &add.pattern;
    let route = Route {
        summary: summary(&add, cx.caller)?,
        verdict: verdict(&add, cx.caller)?,
        glob: UrlGlob::new(pattern)?,
        resource_type: add.resource_type.as_deref().map(|name| logged_type(name).to_owned()),
        body_file,
        hits: Default::default(),
        last_error: Default::default(),
    };
    change(cx, |routes| routes.list.push(Arc::new(route))).await;
    if cx.live.has_shared_worker() {
        cx.session.note(SHARED_WORKER_NOTE.into());
    }
    cx.result(format!("Route added for pattern: {pattern}"));
    cx.code(format!("await page.context().route({}, async route => {{ /* route handler */ }});", quote(pattern)));
    Ok(())
}

pub(super) async fn list(cx: &mut Context<'_>, _: Nothing) -> Result<()> {
    let routes = cx.session.retained.routes.lock().list.clone();
    for (index, route) in routes.iter().enumerate() {
        let mut facts = route.summary.clone();
        facts.extend(
            cx.caller.follows(Upstream::V0_0_88).then(|| format!("hits={}", route.hits.load(Ordering::Relaxed))),
        );
        facts.extend(route.last_error.lock().as_ref().map(|error| format!("lastError={error}")));
        let details = if facts.is_empty() { String::new() } else { format!(" ({})", facts.join(", ")) };
        cx.result(format!("{}. {}{details}", index + 1, route.glob.as_str()));
    }
    if routes.is_empty() {
        cx.result("No active routes");
    }
    Ok(())
}

pub(super) async fn remove(cx: &mut Context<'_>, Unroute { pattern }: Unroute) -> Result<()> {
    let pattern = pattern.filter(|pattern| !pattern.is_empty());
    let doomed = |route: &mut Arc<Route>| pattern.as_ref().is_none_or(|pattern| route.glob.as_str() == pattern);
    let count = change(cx, |routes| routes.list.extract_if(.., doomed).count()).await;
    cx.result(pattern.map_or(format!("Removed all {count} route(s)"), |pattern| {
        format!("Removed {count} route(s) for pattern: {pattern}")
    }));
    Ok(())
}

pub(super) async fn set_network_state(cx: &mut Context<'_>, NetworkStateSet { state }: NetworkStateSet) -> Result<()> {
    let offline = state == "offline";
    let context = cx.live.current_tab().and_then(|tab| tab.isolated_context);
    change(cx, |routes| routes.offline.insert(context, offline)).await;
    cx.result(format!("Network is now {state}"));
    cx.code(format!("await page.context().setOffline({offline});"));
    Ok(())
}

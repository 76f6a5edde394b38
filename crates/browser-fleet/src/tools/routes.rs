//! The tools that mock routes and switch the network off.

use std::{
    collections::BTreeMap,
    sync::{Arc, atomic::Ordering},
};

use browser_driver::{ErrorReason, Verdict};
use forge_primitives::Upstream;
use serde_json::{Map, Value, json};

use super::{Context, Nothing, arguments};
use crate::{
    Error,
    answer::code::quote,
    caller::Caller,
    error::Result,
    network::{BodyFile, MAX_ROUTES, Route, Routes},
    url_pattern::UrlGlob,
};

const SHOWN_BODY_CHARS: usize = 50;
const SHARED_WORKER_NOTE: &str =
    "A tab of this session uses a shared worker. The browser may send that worker's requests past the routes.";

arguments! {
    Add {
        pattern: String,
        resource_type: Option<String>,
        abort: Option<ErrorReason>,
        status: Option<u16>,
        body: Option<String>,
        body_file: Option<String>,
        content_type: Option<String>,
        headers: Option<Vec<String>>,
        remove_headers: Option<String>,
        allow_origin: Option<String>,
        upstream: Option<String>,
    }
    Remove { pattern: Option<String> }
    SetNetworkState { state: String }
}

async fn change<T>(cx: &Context<'_>, change: impl FnOnce(&mut Routes) -> T) -> T {
    let result = change(&mut cx.session.retained.routes.lock());
    cx.live.apply_network_rules().await;
    result
}

impl Add {
    fn is_mock(&self) -> bool {
        self.status.is_some() || self.body.is_some() || self.body_file.is_some()
    }

    /// Refuses the arguments that contradict each other, and those that need the real response.
    fn check(&self) -> Result<()> {
        if self.body.is_some() && self.body_file.is_some() {
            return Err(Error::Reported(r#"Options "body" and "bodyFile" are mutually exclusive"#.into()));
        }
        if self.upstream.is_some() {
            return Err(Error::refused(
                "The argument upstream of browser_route is not supported. Mock the response with body or bodyFile.",
            ));
        }
        if self.allow_origin.is_some() && !self.is_mock() && self.abort.is_none() {
            return Err(Error::refused(
                "The argument allowOrigin of browser_route is supported only for a mock: add status, body or bodyFile.",
            ));
        }
        Ok(())
    }

    fn added_headers(&self) -> Result<Map<String, Value>> {
        let parse = |header: &String| {
            let parts = header.split_once(':').filter(|(name, _)| !name.is_empty());
            let invalid = || Error::Reported(format!("Invalid header \"{header}\": expected \"Name: Value\""));
            parts.map(|(name, value)| (name.trim().to_owned(), value.trim().into())).ok_or_else(invalid)
        };
        self.headers.iter().flatten().map(parse).collect()
    }

    fn removed_headers(&self) -> Vec<&str> {
        let list = self.remove_headers.iter().filter(|list| !list.is_empty());
        list.flat_map(|list| list.split(',')).map(str::trim).collect()
    }

    fn summary(&self, caller: &Caller) -> Result<Vec<String>> {
        let shortened = |body: &String| {
            // Redacted first, or the cut could leave the start of a secret.
            let body = caller.redact(body.clone());
            body.char_indices().nth(SHOWN_BODY_CHARS).map_or(body.clone(), |(end, _)| format!("{}...", &body[..end]))
        };
        let added = json!(self.added_headers()?);
        let removed = self.removed_headers();
        let settings = [
            ("resourceType", self.resource_type.clone()),
            ("abort", self.abort.map(|reason| format!("{reason:?}").to_lowercase())),
            ("status", self.status.map(|status| status.to_string())),
            ("body", self.body.as_ref().map(shortened)),
            ("bodyFile", self.body_file.clone()),
            ("contentType", self.content_type.clone()),
            ("addHeaders", self.headers.as_ref().map(|_| added.to_string())),
            ("removeHeaders", (!removed.is_empty()).then(|| removed.join(","))),
            ("allowOrigin", self.allow_origin.clone()),
        ];
        Ok(settings.into_iter().filter_map(|(name, value)| Some(format!("{name}={}", value?))).collect())
    }

    fn verdict(&self, caller: &Caller) -> Result<Verdict> {
        if let Some(reason) = self.abort {
            return Ok(Verdict::Abort(reason));
        }
        let added = self.added_headers()?;
        let added = added.iter().map(|(name, value)| (name.to_lowercase(), value.as_str().map(str::to_owned)));
        if !self.is_mock() {
            let removed = self.removed_headers().into_iter().map(|name| (name.to_lowercase(), None));
            return Ok(Verdict::ChangeHeaders(added.chain(removed).collect()));
        }
        let status = Some(self.status.unwrap_or(200)).filter(|status| (100..1000).contains(status));
        let status = status.ok_or_else(|| Error::Argument("status: an HTTP status has three digits".into()))?;
        let file_type = self.body_file.as_ref().map(|name| mime_guess::from_path(name).first_or_octet_stream());
        let mut headers = BTreeMap::from_iter(file_type.map(|it| ("content-type".to_owned(), it.to_string())));
        if caller.follows(Upstream::V0_0_86) {
            headers.extend(added.filter_map(|(name, value)| Some((name, value?))));
        }
        headers.extend(self.content_type.clone().map(|value| ("content-type".to_owned(), value)));
        headers.extend(self.allow_origin.clone().map(|value| ("access-control-allow-origin".to_owned(), value)));
        Ok(Verdict::Answer { status, headers, body: self.body.as_deref().unwrap_or_default().as_bytes().into() })
    }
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
    add.check()?;
    let body_file = match &add.body_file {
        Some(name) => Some(BodyFile { path: cx.caller.resolve(name).await?, files: cx.caller.files.clone() }),
        None => None,
    };
    let pattern = &add.pattern;
    let route = Route {
        summary: add.summary(cx.caller)?,
        verdict: add.verdict(cx.caller)?,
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

pub(super) async fn remove(cx: &mut Context<'_>, Remove { pattern }: Remove) -> Result<()> {
    let pattern = pattern.filter(|pattern| !pattern.is_empty());
    let doomed = |route: &mut Arc<Route>| pattern.as_ref().is_none_or(|pattern| route.glob.as_str() == pattern);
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

//! The requests that the current tab has made.

use browser_driver::{Body, Headers, Page, Request, Response};
use forge_primitives::{
    Upstream,
    catalogue::{NetworkRequest, NetworkRequests, RequestPart as Part},
};

use super::{Context, pattern::Pattern};
use crate::{Error, answer::Line, caller::Syntax, error::Result};

/// From 0.0.88 on, only this many of the latest requests are listed.
const MAX_LISTED: usize = 1000;

/// True for a static resource that loaded successfully, which is rarely what an agent looks for.
fn is_static(request: &Request) -> bool {
    let succeeded =
        request.failure.is_none() && request.response.as_ref().is_some_and(|response| response.status < 400);
    succeeded && !matches!(request.resource_type.as_str(), "fetch" | "xhr")
}

fn has_body(request: &Request) -> bool {
    !matches!(request.body, Body::None)
}

fn outcome(request: &Request) -> Option<String> {
    let status = request.response.as_ref().map(|response| format!("[{}] {}", response.status, response.status_text));
    status.or_else(|| request.failure.as_ref().map(|failure| format!("[FAILED] {failure}")))
}

/// Whether the current tab's request numbers go on over a navigation, or start again as 0.0.83's do.
fn numbers_count_on(cx: &Context<'_>) -> bool {
    cx.caller.follows(Upstream::V0_0_86) || cx.live.current_tab().is_some_and(|tab| tab.log.lock().listed_all_requests)
}

fn listed_requests(cx: &Context<'_>, page: &Page, all: bool) -> Vec<(usize, Request)> {
    if let Some(tab) = cx.live.current_tab().filter(|_| all && !numbers_count_on(cx)) {
        tab.log.lock().listed_all_requests = true;
        cx.session.note("From now on this tab's requests are numbered from its first, as in this list.".into());
    }
    if numbers_count_on(cx) { page.network.requests_counted_on(all) } else { page.network.requests() }
}

pub(super) async fn list(
    cx: &mut Context<'_>,
    NetworkRequests { r#static, filter, all, filename }: NetworkRequests,
) -> Result<()> {
    let pattern = filter.map(|filter| Pattern::new(cx.tool.name, "filter", &filter, "")).transpose()?;
    let mut requests = listed_requests(cx, &cx.unblocked_page().await?, all == Some(true));
    if cx.caller.follows(Upstream::V0_0_88) {
        requests.drain(..requests.len().saturating_sub(MAX_LISTED));
    }
    let (mut shown, hidden): (Vec<_>, Vec<_>) =
        requests.iter().partition(|(_, request)| r#static || !is_static(request));
    if let Some(pattern) = pattern {
        let urls: Vec<_> = shown.iter().map(|(_, request)| request.url.clone()).collect();
        let urls = cx.caller.off_thread(|caller| Ok(urls.into_iter().map(|url| caller.redact(url)).collect())).await?;
        let matching = pattern.matching(urls).await?;
        shown = matching.into_iter().map(|index| shown[index]).collect();
    }
    let row = |(number, request): &&(usize, Request)| {
        let outcome = outcome(request).map(|outcome| format!(" => {outcome}")).unwrap_or_default();
        let sender = if request.is_from_service_worker() { " (service worker)" } else { "" };
        Line::labelled(format!("{number}. "), format!("[{}] {}{outcome}{sender}", request.method, request.url))
    };
    let mut lines: Vec<Line> = shown.iter().map(row).collect();
    if !hidden.is_empty() {
        let (plural, pronoun) = if hidden.len() == 1 { ("", "it") } else { ("s", "them") };
        lines.push(Line::own(format!(
            "\nNote: {} static request{plural} not shown, run with \"static\" option to see {pronoun}.",
            hidden.len()
        )));
    }
    cx.result_or_file("Network", lines, filename.as_deref()).await
}

pub(super) async fn show(cx: &mut Context<'_>, NetworkRequest { index, part, filename }: NetworkRequest) -> Result<()> {
    let page = cx.page().await?;
    let known = if numbers_count_on(cx) { page.network.requests_counted_on(true) } else { page.network.requests() };
    let Some((_, request)) = known.into_iter().find(|(number, _)| *number == index) else {
        return Err(Error::Reported(format!(
            "Request #{index} not found. Use browser_network_requests to see available indexes."
        )));
    };
    let name = filename.as_deref();
    let (title, text) = match (part, &request.response) {
        (None, _) => ("Request", details(index, &request)),
        (Some(Part::RequestHeaders), _) => ("Request headers", header_lines(&request.headers, "")),
        (Some(Part::RequestBody), _) if has_body(&request) => ("Request body", request.sent_text().await?),
        (Some(Part::ResponseHeaders), Some(response)) => ("Response headers", header_lines(&response.headers, "")),
        (Some(Part::ResponseBody), Some(response)) => return response_body(cx, &page, &request, response, name).await,
        _ => return Ok(()),
    };
    cx.result_or_file(title, vec![text.into()], name).await
}

async fn response_body(
    cx: &mut Context<'_>,
    page: &Page,
    request: &Request,
    response: &Response,
    name: Option<&str>,
) -> Result<()> {
    let whole = async { page.network.until_finished(request).await?.received_bytes().await };
    let body = match tokio::time::timeout(cx.timeouts().action(), whole).await {
        Ok(Ok(body)) => body,
        _ => {
            cx.session.note(
                "The browser has no body for that response: it had none, is still loading, or its page was left."
                    .into(),
            );
            return Ok(());
        }
    };
    let mime = mime_type(response).unwrap_or_default().to_lowercase();
    let (kind, subtype) = mime.split_once('/').unwrap_or_default();
    let format = subtype.rsplit('+').next().unwrap_or_default();
    let textual = ["json", "javascript", "x-javascript", "ecmascript", "graphql", "x-www-form-urlencoded"];
    if kind == "text"
        || kind == "application" && (textual.contains(&format) || format.starts_with("xml"))
        || mime.starts_with("image/svg")
    {
        return cx
            .result_or_file("Response body", vec![String::from_utf8_lossy(&body).into_owned().into()], name)
            .await;
    }
    if !body.is_empty() {
        let extension = match format.replace(|c: char| !c.is_ascii_alphanumeric(), "") {
            plain if plain.is_empty() || plain.len() > 64 => "bin".to_owned(),
            plain => plain.replace("jpeg", "jpg"),
        };
        // A body of another type can still be text.
        let body = match String::from_utf8(body) {
            Ok(text) if !text.contains('\0') => cx.caller.redact_long(text, Syntax::Prose).await?.into_bytes(),
            Ok(text) => text.into_bytes(),
            Err(binary) => binary.into_bytes(),
        };
        let (path, _) = cx.save("Response body", name, ("response", &extension), body).await?;
        cx.result(Line::own(cx.caller.files.show(&path)));
    }
    Ok(())
}

fn mime_type(response: &Response) -> Option<&str> {
    let (_, value) = response.headers.iter().find(|(name, _)| name == "content-type")?;
    value.split(';').next().map(str::trim)
}

fn header_lines(headers: &Headers, indent: &str) -> String {
    headers.iter().map(|(name, value)| format!("{indent}{name}: {value}")).collect::<Vec<_>>().join("\n")
}

fn details(index: usize, request: &Request) -> String {
    let response = request.response.as_ref();
    let general = [
        ("status:", outcome(request)),
        ("duration:", request.duration_ms().map(|duration| format!("{}ms", duration.round()))),
        ("type:", Some(request.resource_type.clone())),
        ("mimeType:", response.and_then(mime_type).map(str::to_owned)),
    ];
    let general: String =
        general.iter().filter_map(|(label, value)| Some(format!("\n    {label:11}{}", value.as_ref()?))).collect();
    let mut blocks = vec![format!("#{index} [{}] {}", request.method, request.url), format!("  General{general}")];
    for (title, headers) in
        [("Request", Some(&request.headers)), ("Response", response.map(|response| &response.headers))]
    {
        blocks.extend(
            headers
                .filter(|headers| !headers.is_empty())
                .map(|headers| format!("  {title} headers\n{}", header_lines(headers, "    "))),
        );
    }
    let bodies = [
        ("request", has_body(request)),
        ("response", response.is_some_and(|response| !matches!(response.status, 100..200 | 204 | 304))),
    ];
    let hints = bodies
        .iter()
        .filter(|(_, exists)| *exists)
        .map(|(side, _)| format!("Call browser_network_request with part=\"{side}-body\" to read the {side} body."));
    blocks.extend(Some(hints.collect::<Vec<_>>().join("\n")).filter(|hints| !hints.is_empty()));
    blocks.join("\n\n")
}

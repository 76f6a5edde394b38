//! What went wrong in a page since the last answer, and whether it is still at work.

use std::{
    collections::{HashMap, HashSet},
    time::Duration,
};

use browser_driver::{ConsoleLevel, ConsoleMessage, Page, Request, SourceLocation};
use futures_util::future::join_all;

use crate::{answer::Line, caller::Caller, engine::native::Tab, error::Result, tools::Context};

/// The most events of one kind that an answer lists.
const MOST_TOLD: usize = 3;
const LONGEST_TEXT: usize = 240;
/// The URLs of images and the like are often long, and say little.
const LONGEST_FILE_URL: usize = 80;
/// More than this is not searched for secrets, and is cut off in any case.
const LONGEST_READ: usize = 16 << 10;
const BODY_LIMIT: Duration = Duration::from_millis(500);
/// How the browser's own entry for a failed request begins.
const LOAD_FAILURE: &str = "[ERROR] Failed to load resource";

impl Context<'_> {
    /// A line for each exception, logged error and failed request that no answer has told.
    pub(super) async fn what_went_wrong(&self, tab: &Tab) -> Result<Vec<Line>> {
        let (mut messages, mut requests) = tab.log.lock().take_trouble(&tab.page);
        let mut known = HashSet::new();
        messages.retain(|it| {
            it.level == ConsoleLevel::Error && !it.line.starts_with(LOAD_FAILURE) && known.insert(gist_of(&it.line))
        });
        if messages.is_empty() && requests.is_empty() {
            return Ok(Vec::new());
        }
        messages.sort_by_key(|message| !message.uncaught);
        requests.sort_by_key(|request| !is_data(request));
        let more_messages = messages.drain(MOST_TOLD.min(messages.len())..).count();
        let more_requests = requests.drain(MOST_TOLD.min(requests.len())..).count();

        let page = &tab.page;
        let thrown: Vec<_> = messages.iter().filter(|message| message.uncaught).cloned().collect();
        let sources = page.dialogs.unless_modal(original_places(page, &thrown)).await.unwrap_or_default();
        let bodies = join_all(requests.iter().map(|request| error_body_of(page, request))).await;
        let address = page.url();
        self.caller
            .off_thread(move |caller| {
                let short = |text: &str| shortened(text, &address, caller);
                let mut lines: Vec<String> =
                    messages.iter().map(|message| error_line(message, &sources, &short)).collect();
                lines.extend(
                    (more_messages > 0).then(|| format!("{more_messages} more errors: see browser_console_messages")),
                );
                lines.extend(requests.iter().zip(bodies).map(|(request, body)| request_line(request, &body, &short)));
                lines.extend(
                    (more_requests > 0)
                        .then(|| format!("{more_requests} more requests failed: see browser_network_requests")),
                );
                Ok(lines.into_iter().map(|line| Line::own(format!("- {line}"))).collect())
            })
            .await
    }

    /// Has the stacks and places of console entries name their sources.
    pub(in crate::tools) async fn map_to_sources(&self, page: &Page, messages: &mut [ConsoleMessage]) {
        let sources = page.dialogs.unless_modal(original_places(page, messages)).await.unwrap_or_default();
        for message in messages.iter_mut().filter(|_| !sources.is_empty()) {
            let logged_at = message.place.as_ref().filter(|_| !message.uncaught).and_then(|place| sources.get(place));
            let (text, place) = message.line.rsplit_once(" @ ").filter(|_| !message.uncaught).unzip();
            let mapped = text.unwrap_or(&message.line).split('\n').map(|line| {
                let found = SourceLocation::in_stack_line(line)
                    .and_then(|(place, written)| Some((sources.get(&place)?, written)));
                found.map_or(line.to_owned(), |(it, written)| {
                    line.replace(written, &format!("{}:{}:{}", it.url, it.line, it.column))
                })
            });
            let mut line = mapped.collect::<Vec<_>>().join("\n");
            match (logged_at, place) {
                (Some(source), _) => line += &format!(" @ {}:{}:{}", source.url, source.line, source.column),
                (None, Some(place)) => line += &format!(" @ {place}"),
                (None, None) => {}
            }
            message.is_source_mapped = logged_at.is_some();
            message.line = line;
        }
    }
}

/// What messages have in common that differ only in a quoted URL, as the browser's do for each file that it blocks.
fn gist_of(message: &str) -> String {
    message.split('\'').filter(|part| !part.starts_with("http") || part.contains(' ')).collect()
}

fn places_of(message: &ConsoleMessage) -> impl Iterator<Item = SourceLocation> {
    let text = message.line.rsplit_once(" @ ").filter(|_| !message.uncaught).map_or(&*message.line, |(text, _)| text);
    text.lines().filter_map(|line| Some(SourceLocation::in_stack_line(line)?.0)).chain(message.place.clone())
}

async fn original_places(page: &Page, messages: &[ConsoleMessage]) -> HashMap<SourceLocation, SourceLocation> {
    page.source_maps.original_places(messages.iter().flat_map(places_of).collect()).await
}

fn is_data(request: &Request) -> bool {
    matches!(request.resource_type.as_str(), "fetch" | "xhr")
}

/// The body of an error that a script asked for, if it comes soon and is text.
pub(crate) async fn error_body_of(page: &Page, request: &Request) -> String {
    if !is_data(request) || request.response.is_none() {
        return String::new();
    }
    let body = tokio::time::timeout(BODY_LIMIT, page.network.start_of_response(request)).await;
    let mut bytes = body.ok().and_then(Result::ok).unwrap_or_default();
    bytes.truncate(LONGEST_READ);
    let text = String::from_utf8_lossy(&bytes);
    // An error page says it in its title, long before its body.
    let title = text.split_once("<title>").and_then(|(_, rest)| rest.split_once("</title>"));
    if text.contains('\0') { String::new() } else { title.map_or(&*text, |(title, _)| title).to_owned() }
}

/// One line with no secrets, in which addresses of the page's own origin are paths.
pub(in crate::tools) fn shortened(text: &str, page_address: &str, caller: &Caller) -> String {
    let text = caller.redact(text.chars().take(LONGEST_READ).collect());
    let origin = url::Url::parse(page_address).map(|url| url.origin().ascii_serialization() + "/");
    let text = origin.map_or(text.clone(), |origin| text.replace(&origin, "/"));
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    line.char_indices().nth(LONGEST_TEXT).map_or(line.clone(), |(end, _)| format!("{}…", &line[..end]))
}

fn error_line(
    message: &ConsoleMessage,
    sources: &HashMap<SourceLocation, SourceLocation>,
    short: &impl Fn(&str) -> String,
) -> String {
    let text = message.line.split("\n    at ").next().unwrap_or_default();
    if !message.uncaught {
        let text = text.rsplit_once(" @ ").map_or(text, |(text, _)| text);
        return format!("Console error: {}", short(text.trim_start_matches("[ERROR] ")));
    }
    let places: Vec<SourceLocation> =
        places_of(message).map(|place| sources.get(&place).cloned().unwrap_or(place)).collect();
    let own = places.iter().find(|place| !place.is_library()).or(places.first());
    let place = own.map(|place| format!(" at {}:{}", short(&place.url), place.line)).unwrap_or_default();
    format!("Exception: {}{place}", short(text))
}

fn request_line(request: &Request, body: &str, short: &impl Fn(&str) -> String) -> String {
    let status = request.response.as_ref().map(|response| response.status).filter(|status| *status >= 400);
    let outcome = status.map(|status| status.to_string()).or(request.failure.clone()).unwrap_or_default();
    let url = match short(&request.url) {
        url if is_data(request) || url.chars().count() <= LONGEST_FILE_URL => url,
        url => format!("{url:.LONGEST_FILE_URL$}…"),
    };
    format!("Request failed: {} {url} => {outcome} {}", request.method, short(body)).trim_end().to_owned()
}

/// What the page is still at work on: its requests, and `signs` from its documents.
pub(super) fn work_of(page: &Page, mut signs: Vec<String>) -> Vec<String> {
    let requests = page.network.awaited_requests().into_iter().map(|request| match request.age.as_secs() {
        0 => request.label,
        seconds => format!("{} (for {seconds} s)", request.label),
    });
    signs.splice(..0, requests);
    signs.dedup();
    signs
}

pub(super) fn still_busy(page: &Page, signs: Vec<String>, caller: &Caller) -> Option<Line> {
    let work = work_of(page, signs);
    let mut told: Vec<_> = work.iter().take(MOST_TOLD).map(|one| shortened(one, &page.url(), caller)).collect();
    told.extend((work.len() > MOST_TOLD).then(|| format!("{} more", work.len() - MOST_TOLD)));
    (!work.is_empty()).then(|| Line::own(format!("- Still busy: {}", told.join("; "))))
}

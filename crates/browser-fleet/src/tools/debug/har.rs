//! `browser_har`.

use base64::prelude::{BASE64_STANDARD, Engine};
use browser_driver::{Body, Dropped, Headers, Request, RequestLog};
use forge_primitives::catalogue::Har;
use serde_json::{Value, json};

use super::{counted, credentials::Credentials};
use crate::{
    Error,
    answer::Line,
    caller::{Caller, Syntax},
    error::Result,
    tools::Context,
};

/// Of the strings in an entry, those under these keys can hold what a page or a person wrote.
const CONTENT_KEYS: [&str; 4] = ["url", "redirectURL", "value", "text"];

pub(in crate::tools) async fn save(cx: &mut Context<'_>, Har { filename }: Har) -> Result<()> {
    cx.note_passwords().await;
    let log = &cx.session.retained.requests;
    let (exchanges, dropped) = log.with_bodies().await;
    let passwords = log.passwords();
    let losses = losses(&exchanges, dropped);
    let title = format!("HAR with {}", counted(exchanges.len(), "request"));
    let comment = losses.join(" ");
    let har = cx.caller.off_thread(move |caller| har_of(&exchanges, &passwords, &comment, caller)).await?;
    let (_, link) = cx.save(&title, Some(&filename), ("requests", "har"), har.into()).await?;
    cx.result(link);
    cx.reply.results.extend(losses.into_iter().map(|loss| Line::own(format!("- {loss}"))));
    Ok(())
}

fn reason(why: Dropped) -> String {
    let (one, all) = RequestLog::LIMITS;
    match why {
        Dropped::TooLarge => format!("over the limit of {} MiB", one >> 20),
        Dropped::ForRoom => format!("to stay within {} MiB", all >> 20),
        Dropped::Unavailable => "which the browser did not give".into(),
    }
}

fn losses(exchanges: &[Request], dropped: usize) -> Vec<String> {
    let bodies = || exchanges.iter().flat_map(|it| [&it.body, &it.response_body]);
    let of_bodies = [Dropped::TooLarge, Dropped::ForRoom, Dropped::Unavailable].into_iter().filter_map(|why| {
        let count = bodies().filter(|body| matches!(body, Body::Dropped(it) if *it == why)).count();
        (count > 0).then(|| format!("Dropped the body of {}, {}.", counted(count, "message"), reason(why)))
    });
    let oldest = (dropped > 0)
        .then(|| format!("Dropped the oldest {}, to stay within the limits.", counted(dropped, "request")));
    let open = exchanges.iter().filter(|it| it.ended.is_none()).count();
    let open = (open > 0).then(|| format!("{} had not finished.", counted(open, "request")));
    oldest.into_iter().chain(of_bodies).chain(open).collect()
}

/// This blocks.
fn har_of(exchanges: &[Request], passwords: &[String], comment: &str, caller: &Caller) -> Result<String> {
    let mut credentials = Credentials::with_passwords(passwords);
    let mut entries: Value = exchanges.iter().map(|exchange| entry(exchange, &mut credentials)).collect();
    let erase = credentials.eraser().map_err(|error| Error::Refused(format!("No HAR was written: {error}")))?;
    rewrite_content(&mut entries, &|text| caller.redactor.redact(erase(text), Syntax::Prose));
    for entry in entries.as_array_mut().into_iter().flatten() {
        // The schema takes only what is a URI by the letter, and a query is read from what is redacted.
        let url = entry["request"]["url"].as_str().unwrap_or_default().to_owned();
        let query =
            url::Url::parse(&url).map(|url| Headers::from_iter(url.query_pairs().into_owned())).unwrap_or_default();
        entry["request"]["queryString"] =
            query.iter().map(|(name, value)| json!({ "name": name, "value": value })).collect();
        entry["request"]["url"] = strict_uri(&url).into();
    }
    let creator = json!({ "name": "forge-mcp", "version": env!("CARGO_PKG_VERSION") });
    Ok(format!(
        "{:#}\n",
        json!({ "log": { "version": "1.2", "creator": creator, "entries": entries, "comment": comment } })
    ))
}

fn strict_uri(url: &str) -> String {
    use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
    const LOOSE: &AsciiSet =
        &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'\\').add(b'^').add(b'`').add(b'{').add(b'|').add(b'}');
    const IN_PATH: &AsciiSet = &LOOSE.add(b'[').add(b']');
    let (origin, rest) = url.split_at(url.match_indices('/').nth(2).map_or(0, |(at, _)| at));
    format!("{origin}{}", utf8_percent_encode(rest, IN_PATH))
}

fn rewrite_content(json: &mut Value, rewrite: &impl Fn(&str) -> String) {
    let is_binary = json.get("encoding").or(json.get("_encoding")).is_some();
    match json {
        Value::Array(items) => items.iter_mut().for_each(|item| rewrite_content(item, rewrite)),
        Value::Object(members) if !is_binary => members.iter_mut().for_each(|(key, member)| match member {
            Value::String(text) if CONTENT_KEYS.contains(&key.as_str()) => *text = rewrite(text),
            _ => rewrite_content(member, rewrite),
        }),
        _ => {}
    }
}

fn header<'a>(headers: &'a Headers, name: &str) -> &'a str {
    headers.iter().find(|(known, _)| known == name).map_or("", |(_, value)| value)
}

/// The headers that went over the wire, with those that only the page saw.
fn all_headers(own: &Headers, on_wire: Option<&Headers>) -> Headers {
    let on_wire = on_wire.map_or(&[][..], Vec::as_slice);
    let unseen = own.iter().filter(|(name, _)| on_wire.iter().all(|(known, _)| known != name));
    unseen.chain(on_wire).cloned().collect()
}

fn entry(exchange: &Request, credentials: &mut Credentials) -> Value {
    let Request { body: request_body, response_body, .. } = exchange;
    let response = exchange.response.clone().unwrap_or_default();
    let request_headers = &all_headers(&exchange.headers, exchange.wire_headers.as_ref());
    let response_headers = &all_headers(&response.headers, response.wire_headers.as_ref());
    let version = response.protocol.to_uppercase();
    let mut message = |headers: &Headers| {
        let headers =
            headers.iter().map(|(name, value)| json!({ "name": name, "value": credentials.header(name, value) }));
        json!({ "httpVersion": version, "cookies": [], "headers": Value::from_iter(headers), "headersSize": -1, "bodySize": -1 })
    };
    let mut sent = message(request_headers);
    let mut received = message(response_headers);
    sent["method"] = exchange.method.as_str().into();
    sent["url"] = credentials.address(&exchange.url).into();
    if !matches!(request_body, Body::None) {
        sent["postData"] = content(request_body, header(request_headers, "content-type"), "_encoding", credentials);
    }
    received["status"] = response.status.into();
    received["statusText"] = response.status_text.as_str().into();
    received["redirectURL"] = credentials.address(header(response_headers, "location")).into();
    received["content"] = content(response_body, header(response_headers, "content-type"), "encoding", credentials);
    received["content"]["size"] =
        if let Body::Kept(bytes) = response_body { bytes.len() } else { exchange.size }.into();
    if let Some(failure) = &exchange.failure {
        received["_error"] = failure.as_str().into();
    }
    let (time, timings) = timings(exchange);
    let started = jiff::Timestamp::from_millisecond((exchange.wall_time * 1000.0) as i64).unwrap_or_default();
    json!({
        "startedDateTime": format!("{started:.3}"),
        "time": time,
        "request": sent,
        "response": received,
        "cache": {},
        "timings": timings,
        "_resourceType": exchange.resource_type,
    })
}

/// `encoding_key` is where a body says that it is in base64. HAR has no such key for a request's.
fn content(body: &Body, content_type: &str, encoding_key: &str, credentials: &mut Credentials) -> Value {
    let mut content = json!({ "mimeType": content_type });
    match body {
        Body::Kept(bytes) => match str::from_utf8(bytes) {
            Ok(text) => content["text"] = credentials.body(text, content_type).into(),
            // Beside its files, a form has fields that have to be searched.
            Err(_) if content_type.contains("boundary=") => {
                content["text"] = credentials.body(&String::from_utf8_lossy(bytes), content_type).into();
                content["comment"] = "Bytes that are not text were replaced.".into();
            }
            Err(_) => {
                content["text"] = BASE64_STANDARD.encode(bytes).into();
                content[encoding_key] = "base64".into();
            }
        },
        Body::Dropped(why) => content["comment"] = format!("Dropped the body, {}.", reason(*why)).into(),
        Body::Due => content["comment"] = "The body had not come.".into(),
        Body::None => {}
    }
    content
}

/// The whole time and its phases, in milliseconds. A phase that did not happen is -1.
fn timings(Request { response, started, ended, .. }: &Request) -> (f64, Value) {
    let at = response.as_ref().and_then(|response| response.timing.clone()).unwrap_or_default();
    let mark = |ms: Option<f64>| ms.filter(|ms| *ms >= 0.0);
    let phase = |start, end| Some((mark(end)? - mark(start)?).max(0.0));
    let dns = phase(at.dns_start, at.dns_end);
    let connect = phase(at.connect_start, at.connect_end);
    let send = phase(at.send_start, at.send_end).unwrap_or(0.0);
    let wait = phase(at.send_end, at.receive_headers_end).unwrap_or(0.0);
    let known = dns.unwrap_or(0.0) + connect.unwrap_or(0.0) + send + wait;
    let queued = mark(at.request_time).map_or(0.0, |begun| (begun - started) * 1000.0);
    let blocked = (queued + mark(at.receive_headers_end).unwrap_or(0.0) - known).max(0.0);
    let receive = ended.map_or(0.0, |ended| (ended - started) * 1000.0 - blocked - known).max(0.0);
    let [dns, connect, ssl] = [dns, connect, phase(at.ssl_start, at.ssl_end)].map(|ms| ms.unwrap_or(-1.0));
    let phases = json!({ "blocked": blocked, "dns": dns, "connect": connect, "ssl": ssl, "send": send, "wait": wait, "receive": receive });
    (blocked + known + receive, phases)
}

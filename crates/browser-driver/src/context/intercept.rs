//! Requests that are paused for a decision: mocked, blocked, changed or authenticated.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::{FutureExt, future::BoxFuture};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::GroupContext;
use crate::{
    NotSent, RequestLog,
    cdp::{CdpSession, Fields},
    requests::Decision,
};

/// How long a paused request waits for the event that tells its exact type.
const TYPE_WAIT: Duration = Duration::from_secs(1);

/// Decides on a request. It must not block.
pub type Interceptor = Arc<dyn Fn(PausedRequest) -> BoxFuture<'static, Verdict> + Send + Sync>;

/// A request that waits for its verdict.
pub struct PausedRequest {
    /// The URL, without its fragment.
    pub url: String,
    /// True for a CORS preflight.
    pub is_preflight: bool,
    rough_type: String,
    network_id: String,
    log: RequestLog,
}

impl PausedRequest {
    /// The request's type, as in [`crate::Request::resource_type`].
    pub async fn resource_type(&self) -> String {
        // Interception calls `fetch` and `EventSource` an XHR, and a text track media. The log knows, perhaps a bit later.
        if matches!(&*self.rough_type, "xhr" | "media")
            && let Ok(exact) = tokio::time::timeout(TYPE_WAIT, self.log.resource_type_of(&self.network_id)).await
        {
            return exact;
        }
        self.rough_type.clone()
    }
}

/// The network error with which a route fails a request. It is read in lower case, and written as CDP spells it.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(rename_all(deserialize = "lowercase"))]
#[expect(missing_docs, reason = "they are CDP's names")]
pub enum ErrorReason {
    Failed,
    Aborted,
    AccessDenied,
    AddressUnreachable,
    BlockedByClient,
    BlockedByResponse,
    ConnectionAborted,
    ConnectionClosed,
    ConnectionFailed,
    ConnectionRefused,
    ConnectionReset,
    InternetDisconnected,
    NameNotResolved,
    TimedOut,
}

/// What becomes of a request.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "plain data")]
pub enum Verdict {
    Pass,
    /// The request is sent with changed headers: a value sets a header, and `None` removes it.
    ChangeHeaders(BTreeMap<String, Option<String>>),
    Block,
    Abort(ErrorReason),
    Answer {
        status: u16,
        /// The headers, by lower-case name.
        headers: BTreeMap<String, String>,
        body: Arc<[u8]>,
    },
}

/// The command that turns interception on or off, as the group's settings need it.
pub(crate) fn command(context: &GroupContext, forced: bool) -> (&'static str, Value) {
    let options = context.options();
    let authenticates =
        options.http_credentials.is_some() || options.proxy.as_ref().is_some_and(|proxy| proxy.username.is_some());
    if forced || authenticates || context.interceptor().is_some() {
        ("Fetch.enable", json!({ "handleAuthRequests": authenticates, "patterns": [{ "urlPattern": "*" }] }))
    } else {
        ("Fetch.disable", json!({}))
    }
}

pub(crate) fn on_paused(context: &Arc<GroupContext>, session: &CdpSession, event: &Value) {
    let Some(decide) = context.interceptor().filter(|_| event["redirectedRequestId"].is_null()) else {
        return carry_out(session, event, Verdict::Pass);
    };
    let request = &event["request"];
    let mut deciding = decide(PausedRequest {
        url: request.text("url").to_owned(),
        is_preflight: request["headers"]["Access-Control-Request-Method"].is_string(),
        rough_type: event.text("resourceType").to_lowercase(),
        network_id: event.text("networkId").to_owned(),
        log: context.requests(),
    });
    // Most verdicts need no wait, and those keep the order of their requests.
    if let Some(verdict) = (&mut deciding).now_or_never() {
        return conclude(context, session, event, verdict);
    }
    let (context, session, event) = (context.clone(), session.clone(), event.clone());
    tokio::spawn(async move { conclude(&context, &session, &event, deciding.await) });
}

fn conclude(context: &GroupContext, session: &CdpSession, event: &Value, verdict: Verdict) {
    match verdict {
        Verdict::Block | Verdict::Abort(_) => context.log_decision(event, Decision::Stopped(NotSent::Blocked)),
        Verdict::Answer { .. } => context.log_decision(event, Decision::Stopped(NotSent::Mocked)),
        Verdict::Pass | Verdict::ChangeHeaders(_) => {}
    }
    carry_out(session, event, verdict);
}

pub(crate) fn carry_out(session: &CdpSession, event: &Value, verdict: Verdict) {
    let id = &event["requestId"];
    let request = &event["request"];
    let header = |name: &str, value: &str| json!({ "name": name, "value": value });
    match verdict {
        Verdict::Pass => session.post("Fetch.continueRequest", json!({ "requestId": id })),
        Verdict::Block => carry_out(session, event, Verdict::Abort(ErrorReason::BlockedByClient)),
        Verdict::Abort(reason) => session.post("Fetch.failRequest", json!({ "requestId": id, "errorReason": reason })),
        Verdict::ChangeHeaders(changes) => {
            let sent = request["headers"].as_object().into_iter().flatten();
            let kept = sent.filter(|(name, _)| !changes.keys().any(|changed| changed.eq_ignore_ascii_case(name)));
            let kept = kept.map(|(name, value)| header(name, value.as_str().unwrap_or_default()));
            let added = changes.iter().filter_map(|(name, value)| Some(header(name, value.as_ref()?)));
            session.post(
                "Fetch.continueRequest",
                json!({ "requestId": id, "headers": kept.chain(added).collect::<Vec<_>>() }),
            );
        }
        Verdict::Answer { status, headers: given, body } => {
            let mut headers: Vec<Value> = given.iter().map(|(name, value)| header(name, value)).collect();
            if !given.contains_key("content-length") {
                headers.push(header("content-length", &body.len().to_string()));
            }
            // A mocked API on another origin should be readable, preflight included.
            if let Some(origin) = request["headers"]["Origin"].as_str()
                && !given.contains_key("access-control-allow-origin")
            {
                headers.push(header("access-control-allow-origin", origin));
                headers.push(header("access-control-allow-credentials", "true"));
            }
            let preflight = request["headers"]["Access-Control-Request-Method"].as_str();
            if let Some(method) = preflight {
                headers.push(header("access-control-allow-methods", method));
                headers.push(header(
                    "access-control-allow-headers",
                    request["headers"].text("Access-Control-Request-Headers"),
                ));
            }
            let status = if preflight.is_some() { 200 } else { status };
            let mut answer = json!({ "requestId": id, "responseCode": status, "responseHeaders": headers, "body": BASE64_STANDARD.encode(body) });
            if let Some(phrase) =
                http::StatusCode::from_u16(status).ok().map(|code| code.canonical_reason().unwrap_or("Unknown"))
            {
                answer["responsePhrase"] = phrase.into();
            }
            session.post("Fetch.fulfillRequest", answer);
        }
    }
}

/// The last authentication challenge of a tab or a worker.
#[derive(Default)]
pub(crate) struct Challenges(String);

impl Challenges {
    /// Records a challenge, and returns true if it repeats the previous one.
    pub fn repeats(&mut self, event: &Value) -> bool {
        let challenge = format!("{} {}", event.text("requestId"), event["authChallenge"].text("source"));
        std::mem::replace(&mut self.0, challenge.clone()) == challenge
    }
}

/// Answers an authentication challenge. With `again` the credentials were already refused, so it is cancelled.
pub(crate) fn on_auth_required(context: Option<&GroupContext>, session: &CdpSession, event: &Value, again: bool) {
    let credentials = context.filter(|_| !again).and_then(|context| credentials_for(context, &event["authChallenge"]));
    let response = match credentials {
        Some((username, password)) => {
            json!({ "response": "ProvideCredentials", "username": username, "password": password })
        }
        None => json!({ "response": "CancelAuth" }),
    };
    session
        .post("Fetch.continueWithAuth", json!({ "requestId": event["requestId"], "authChallengeResponse": response }));
}

fn credentials_for(context: &GroupContext, challenge: &Value) -> Option<(String, String)> {
    let options = context.options();
    if challenge.text("source") == "Proxy" {
        let proxy = options.proxy.as_ref()?;
        return Some((proxy.username.clone()?, proxy.password.clone().unwrap_or_default()));
    }
    let meant = |origin: &String| origin.eq_ignore_ascii_case(challenge.text("origin"));
    let given = options.http_credentials.clone().filter(|given| given.origin.as_ref().is_none_or(meant))?;
    Some((given.username, given.password))
}

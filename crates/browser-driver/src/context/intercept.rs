//! Requests that are paused for a decision: mocked, blocked, changed or authenticated.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::{FutureExt, future::BoxFuture};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::GroupContext;
use crate::{
    NotSent, RequestLog,
    cdp::{self, AnyCommand, CdpSession},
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
pub(crate) fn command(context: &GroupContext, forced: bool) -> AnyCommand {
    let options = context.options();
    let authenticates =
        options.http_credentials.is_some() || options.proxy.as_ref().is_some_and(|proxy| proxy.username.is_some());
    if forced || authenticates || context.interceptor().is_some() {
        cdp::EnableFetch { handle_auth_requests: authenticates }.into()
    } else {
        cdp::DisableFetch {}.into()
    }
}

pub(crate) fn on_paused(context: &Arc<GroupContext>, session: &CdpSession, event: &cdp::RequestPaused) {
    let Some(decide) = context.interceptor().filter(|_| event.redirected_request_id.is_none()) else {
        return carry_out(session, event, Verdict::Pass);
    };

    let mut deciding = decide(PausedRequest {
        url: event.request.url.clone(),
        is_preflight: event.request.headers.get("access-control-request-method").is_some(),
        rough_type: event.resource_type.to_lowercase(),
        network_id: event.network_id.clone(),
        log: context.requests(),
    });
    // Most verdicts need no wait, and those keep the order of their requests.
    if let Some(verdict) = (&mut deciding).now_or_never() {
        return conclude(context, session, event, verdict);
    }
    let (context, session, event) = (context.clone(), session.clone(), event.clone());
    tokio::spawn(async move { conclude(&context, &session, &event, deciding.await) });
}

fn conclude(context: &GroupContext, session: &CdpSession, event: &cdp::RequestPaused, verdict: Verdict) {
    match verdict {
        Verdict::Block | Verdict::Abort(_) => context.log_decision(event, Decision::Stopped(NotSent::Blocked)),
        Verdict::Answer { .. } => context.log_decision(event, Decision::Stopped(NotSent::Mocked)),
        Verdict::Pass | Verdict::ChangeHeaders(_) => {}
    }
    carry_out(session, event, verdict);
}

pub(crate) fn carry_out(session: &CdpSession, event: &cdp::RequestPaused, verdict: Verdict) {
    let request_id = event.request_id.clone();
    let sent = &event.request.headers;
    let header = |name: &str, value: &str| cdp::NameValue { name: name.into(), value: value.into() };
    match verdict {
        Verdict::Pass => session.post(cdp::ContinueRequest { request_id, headers: None }),
        Verdict::Block => carry_out(session, event, Verdict::Abort(ErrorReason::BlockedByClient)),
        Verdict::Abort(reason) => session.post(cdp::FailRequest { request_id, error_reason: json!(reason) }),
        Verdict::ChangeHeaders(changes) => {
            let kept =
                sent.iter().filter(|(name, _)| !changes.keys().any(|changed| changed.eq_ignore_ascii_case(name)));
            let kept = kept.map(|(name, value)| header(name, value));
            let added = changes.iter().filter_map(|(name, value)| Some(header(name, value.as_ref()?)));
            session.post(cdp::ContinueRequest { request_id, headers: Some(kept.chain(added).collect()) });
        }
        Verdict::Answer { status, headers: given, body } => {
            let mut headers: Vec<_> = given.iter().map(|(name, value)| header(name, value)).collect();
            if !given.contains_key("content-length") {
                headers.push(header("content-length", &body.len().to_string()));
            }
            // A mocked API on another origin should be readable, preflight included.
            if let Some(origin) = sent.get("origin")
                && !given.contains_key("access-control-allow-origin")
            {
                headers.push(header("access-control-allow-origin", origin));
                headers.push(header("access-control-allow-credentials", "true"));
            }
            let preflight = sent.get("access-control-request-method");
            if let Some(method) = preflight {
                let asked = sent.get("access-control-request-headers").unwrap_or_default();
                headers.push(header("access-control-allow-methods", method));
                headers.push(header("access-control-allow-headers", asked));
            }
            let response_code = if preflight.is_some() { 200 } else { status };
            let known = http::StatusCode::from_u16(response_code).ok();
            let response_phrase = known.map(|code| code.canonical_reason().unwrap_or("Unknown").into());
            let body = BASE64_STANDARD.encode(body);
            session.post(cdp::FulfillRequest {
                request_id,
                response_code,
                response_phrase,
                response_headers: headers,
                body,
            });
        }
    }
}

/// The last authentication challenge of a tab or a worker.
#[derive(Default)]
pub(crate) struct Challenges(Option<(String, cdp::AuthSource)>);

impl Challenges {
    /// Records a challenge, and returns true if it repeats the previous one.
    pub fn repeats(&mut self, event: &cdp::AuthRequired) -> bool {
        let challenge = (event.request_id.clone(), event.auth_challenge.source);
        self.0.replace(challenge.clone()) == Some(challenge)
    }
}

/// Answers an authentication challenge. With `again` the credentials were already refused, so it is cancelled.
pub(crate) fn on_auth_required(
    context: Option<&GroupContext>,
    session: &CdpSession,
    event: &cdp::AuthRequired,
    again: bool,
) {
    let credentials = context.filter(|_| !again).and_then(|context| credentials_for(context, &event.auth_challenge));
    let response =
        if credentials.is_some() { cdp::AuthDecision::ProvideCredentials } else { cdp::AuthDecision::CancelAuth };
    let (username, password) = credentials.unzip();
    let auth_challenge_response = cdp::AuthResponse { response, username, password };
    session.post(cdp::ContinueWithAuth { request_id: event.request_id.clone(), auth_challenge_response });
}

fn credentials_for(context: &GroupContext, challenge: &cdp::AuthChallenge) -> Option<(String, String)> {
    let options = context.options();
    if challenge.source == cdp::AuthSource::Proxy {
        let proxy = options.proxy.as_ref()?;
        return Some((proxy.username.clone()?, proxy.password.clone().unwrap_or_default()));
    }
    let meant = |origin: &String| origin.eq_ignore_ascii_case(&challenge.origin);
    let given = options.http_credentials.clone().filter(|given| given.origin.as_ref().is_none_or(meant))?;
    Some((given.username, given.password))
}

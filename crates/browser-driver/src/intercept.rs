//! Requests that are paused for a decision: mocked, blocked, changed or authenticated.

use std::{collections::BTreeMap, sync::Arc};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::{
    NotSent, PageGroup,
    cdp::{CdpSession, Fields},
    requests::Decision,
};

/// Decides on a request by its URL. It must not block.
pub type Interceptor = Arc<dyn Fn(&str) -> Verdict + Send + Sync>;

/// What becomes of a request.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "plain data")]
pub enum Verdict {
    Pass,
    /// It goes out with other headers: a value sets one, `None` removes it.
    ChangeHeaders(BTreeMap<String, Option<String>>),
    Block,
    Answer {
        status: u16,
        /// By name, in lower case.
        headers: BTreeMap<String, String>,
        body: String,
    },
}

/// The command that turns interception on or off, as the group's settings need it.
pub(crate) fn command(group: &PageGroup, forced: bool) -> (&'static str, Value) {
    let options = group.options();
    let authenticates =
        options.http_credentials.is_some() || options.proxy.as_ref().is_some_and(|proxy| proxy.username.is_some());
    if forced || authenticates || group.interceptor().is_some() {
        ("Fetch.enable", json!({ "handleAuthRequests": authenticates, "patterns": [{ "urlPattern": "*" }] }))
    } else {
        ("Fetch.disable", json!({}))
    }
}

pub(crate) fn on_paused(group: &PageGroup, session: &CdpSession, event: &Value) {
    let decide = group.interceptor().filter(|_| event["redirectedRequestId"].is_null());
    let verdict = decide.map_or(Verdict::Pass, |decide| decide(event["request"].text("url")));
    match verdict {
        Verdict::Block => group.log_decision(event, Decision::Stopped(NotSent::Blocked)),
        Verdict::Answer { .. } => group.log_decision(event, Decision::Stopped(NotSent::Mocked)),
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
        Verdict::Block => {
            session.post("Fetch.failRequest", json!({ "requestId": id, "errorReason": "BlockedByClient" }))
        }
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
    /// Notes a challenge, and tells whether it repeats the one before.
    pub fn repeats(&mut self, event: &Value) -> bool {
        let challenge = format!("{} {}", event.text("requestId"), event["authChallenge"].text("source"));
        std::mem::replace(&mut self.0, challenge.clone()) == challenge
    }
}

/// Answers a challenge. `again` says that these credentials were turned down before, so they must not loop.
pub(crate) fn on_auth_required(group: Option<&PageGroup>, session: &CdpSession, event: &Value, again: bool) {
    let credentials = group.filter(|_| !again).and_then(|group| credentials_for(group, &event["authChallenge"]));
    let response = match credentials {
        Some((username, password)) => {
            json!({ "response": "ProvideCredentials", "username": username, "password": password })
        }
        None => json!({ "response": "CancelAuth" }),
    };
    session
        .post("Fetch.continueWithAuth", json!({ "requestId": event["requestId"], "authChallengeResponse": response }));
}

fn credentials_for(group: &PageGroup, challenge: &Value) -> Option<(String, String)> {
    let options = group.options();
    if challenge.text("source") == "Proxy" {
        let proxy = options.proxy.as_ref()?;
        return Some((proxy.username.clone()?, proxy.password.clone().unwrap_or_default()));
    }
    let meant = |origin: &String| origin.eq_ignore_ascii_case(challenge.text("origin"));
    let given = options.http_credentials.clone().filter(|given| given.origin.as_ref().is_none_or(meant))?;
    Some((given.username, given.password))
}

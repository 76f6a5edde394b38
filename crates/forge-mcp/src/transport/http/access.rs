//! Authorizes callers. Every request but `/healthz` passes here first.

use std::{fmt::Display, sync::Arc};

use axum::http::{HeaderMap, StatusCode};

use super::{Refusal, TokenHolder, Tokens, peer::Peer};

pub(super) struct Gate {
    pub allowed_hosts: Vec<String>,
    pub tokens: Option<Arc<dyn Tokens>>,
    pub tokenless_project: Option<String>,
}

/// An authorized caller.
pub(super) enum Caller {
    Token { token: String, holder: TokenHolder },
    Local { project: String },
}

impl Caller {
    pub fn token(&self) -> Option<&str> {
        match self {
            Self::Token { token, .. } => Some(token),
            Self::Local { .. } => None,
        }
    }
}

impl Gate {
    pub async fn admit(&self, headers: &HeaderMap, peer: &Peer) -> Result<Caller, Refusal> {
        let header = |name| headers.get(name).map(|value| value.to_str().unwrap_or_default());
        self.check_site(header("host"), header("origin"))?;
        let unauthorized = |why: &str| (StatusCode::UNAUTHORIZED, why.to_owned());
        if let Some(credentials) = header("authorization") {
            let bearer = credentials.split_once(' ').filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
            let token =
                bearer.ok_or_else(|| unauthorized("Send the token as \"Authorization: Bearer TOKEN\"."))?.1.trim();
            let holder = self.tokens.as_ref().map_or(Ok(None), |tokens| tokens.try_holder(token));
            let holder = holder.map_err(|error| unchecked("token", error))?;
            let holder = holder.ok_or_else(|| unauthorized("The token is wrong, or has been revoked."))?;
            return Ok(Caller::Token { token: token.to_owned(), holder });
        }
        let needs_token =
            |why| unauthorized(&format!("{why} needs a bearer token. `forge-mcp token create` makes one."));
        let project = self.tokenless_project.clone().ok_or_else(|| needs_token("This server"))?;
        // Browsers and proxies may well run as this user, but they make requests on behalf of others.
        if header("origin").is_some() {
            return Err(needs_token("A web page"));
        }
        if header("forwarded").or(header("x-forwarded-for")).is_some() {
            return Err(needs_token("A caller behind a proxy"));
        }
        if !peer.is_this_user().await.map_err(|error| unchecked("caller", error))? {
            return Err(needs_token("A caller that is not known to be the server's own user"));
        }
        Ok(Caller::Local { project })
    }

    /// Keeps out pages of other sites, and those that reach us under a name of their own by DNS rebinding.
    fn check_site(&self, host: Option<&str>, origin: Option<&str>) -> Result<(), Refusal> {
        let is_listed = |host: &str| self.allowed_hosts.iter().any(|allowed| allowed.eq_ignore_ascii_case(host));
        let takes_any = self.allowed_hosts.iter().any(|allowed| allowed == "*");
        match host {
            _ if takes_any => {}
            None => return Err((StatusCode::BAD_REQUEST, "Missing host".to_owned())),
            Some(host) if is_listed(host) => {}
            Some(_) => {
                let allowed = self.allowed_hosts.join(", ").to_lowercase();
                return Err((StatusCode::FORBIDDEN, format!("Access is only allowed at {allowed}")));
            }
        }
        let is_ours = |origin: &str| {
            let site = origin.strip_prefix("http://").or(origin.strip_prefix("https://"));
            site.is_some_and(|site| is_listed(site) || host.is_some_and(|host| host.eq_ignore_ascii_case(site)))
        };
        match origin {
            Some(origin) if !is_ours(origin) => {
                Err((StatusCode::FORBIDDEN, "Access is not allowed from a page of another origin".to_owned()))
            }
            _ => Ok(()),
        }
    }
}

fn unchecked(what: &str, error: impl Display) -> Refusal {
    (StatusCode::SERVICE_UNAVAILABLE, format!("The {what} cannot be checked just now: {error}. Try again."))
}

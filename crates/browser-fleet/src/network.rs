//! A session's network rules: mocked routes, allowed and blocked origins, and the offline switch.

use std::{collections::BTreeMap, sync::Arc};

use browser_driver::{Interceptor, PageGroup, Verdict};
use fancy_regex::Regex;
use forge_primitives::Upstream;
use url::Url;

use crate::{caller::Caller, glob::glob};

pub(crate) const MAX_ROUTES: usize = 1000;

/// The rules that tools have set.
#[derive(Clone, Default)]
pub(crate) struct Routes {
    pub list: Vec<Arc<Route>>,
    /// By isolated context, where `None` is the session's own.
    pub offline: BTreeMap<Option<String>, bool>,
}

pub(crate) struct Route {
    pub pattern: String,
    pub matcher: Regex,
    pub verdict: Verdict,
    /// Its settings, as the list shows them.
    pub summary: Vec<String>,
}

impl Routes {
    /// Puts these rules, and the caller's origin lists, in force in each group, by the name of its isolated context.
    pub async fn apply(self, caller: &Caller, groups: Vec<(Option<String>, PageGroup)>) {
        let network = caller.config().network.clone();
        let chains = caller.follows(Upstream::V0_0_86);
        let compile = |origins: &[String]| {
            origins.iter().filter_map(|origin| glob(&origin_glob(origin)).ok()).collect::<Vec<_>>()
        };
        let allowed = compile(&network.allowed_origins);
        let blocked = compile(&network.blocked_origins);
        let is_needed = !(self.list.is_empty() && network.allowed_origins.is_empty() && blocked.is_empty());
        let interceptor: Interceptor = Arc::new(move |url| {
            let matches = |matcher: &Regex| matcher.is_match(url).unwrap_or_default();
            let is_barred =
                blocked.iter().any(matches) || !network.allowed_origins.is_empty() && !allowed.iter().any(matches);
            let matching = self.list.iter().rev().filter(|route| matches(&route.matcher));
            match combined(matching.map(|route| &route.verdict).take(if chains { MAX_ROUTES } else { 1 })) {
                // A mock reaches no origin.
                mock @ Verdict::Answer { .. } => mock,
                _ if is_barred => Verdict::Block,
                verdict => verdict,
            }
        });
        for (name, group) in groups {
            group.set_interceptor(is_needed.then(|| interceptor.clone())).await;
            if let Some(offline) = self.offline.get(&name) {
                group.set_offline(*offline).await;
            }
        }
    }
}

/// What routes come to, the latest first, when one that changes headers hands the request on to the one before it.
fn combined<'a>(verdicts: impl Iterator<Item = &'a Verdict>) -> Verdict {
    let mut changes = BTreeMap::new();
    for verdict in verdicts {
        match verdict {
            Verdict::ChangeHeaders(more) => changes.extend(more.clone()),
            last => return last.clone(),
        }
    }
    if changes.is_empty() { Verdict::Pass } else { Verdict::ChangeHeaders(changes) }
}

/// An origin, one with `*` for its port, or a bare host, as a glob over URLs.
fn origin_glob(origin: &str) -> String {
    match Url::parse(origin).map(|url| url.origin()) {
        _ if origin.contains("://") && origin.ends_with(":*") => format!("{origin}/**"),
        Ok(parsed) if parsed.is_tuple() => format!("{}/**", parsed.ascii_serialization()),
        _ => format!("*://{origin}/**"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn globs_and_origins_match_as_playwrights_do() {
        let check = |pattern: &str, url, expected| {
            assert_eq!(glob(pattern).unwrap().is_match(url).unwrap(), expected, "{pattern} on {url}")
        };
        check("**/api/*", "http://a.example/api/x", true);
        check("**/api/*", "http://a.example/api/x/y", false);
        check("**/*.{png,jpg}", "http://a.example/b/c.jpg", true);
        check("http://a.example/**/c?d", "http://a.example/c?d", true);
        check(&origin_glob("http://localhost:*"), "http://localhost:81/a", true);
        check(&origin_glob("a.example"), "https://a.example/", true);
        check(&origin_glob("https://a.example"), "https://a.example.evil.example/", false);
        assert!(glob("{a").is_err());
    }
}

//! Policies: where a session may connect, whether it may write there, and whether its callers may run code.

use std::path::Path;

use browser_driver::{Confinement, Destination};
use serde::{Deserialize, Deserializer, Serialize};
use url::Url;

use crate::{
    Error,
    error::Result,
    fs::{Format, check_size, read_text},
    url_pattern::{OriginPattern, UrlGlob},
};

const MAX_FILE_BYTES: u64 = 1 << 20;
const MAX_ORIGINS: usize = 1000;
const MAX_EXCEPTIONS: usize = 100;
const MAX_GLOB_CHARS: usize = 2000;
const MAX_POLICIES: usize = 32;

/// What a policy does with a write. The variants go from the most permissive to the strictest.
#[derive(Clone, Copy, Debug, Default, Deserialize, Eq, Ord, PartialEq, PartialOrd, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Writes {
    #[default]
    Allow,
    Ask,
    Deny,
}

#[derive(Clone, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[serde(default, deny_unknown_fields, expecting = "an object with allow, writes, except or code")]
pub struct Policy {
    #[serde(skip_serializing, deserialize_with = "known_version")]
    version: (),
    #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "not_null")]
    allow: Option<Vec<OriginPattern>>,
    writes: Writes,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    except: Vec<Exception>,
    code: bool,
}

/// A glob for the URLs whose requests do not count as writes.
#[derive(Clone, Debug, Deserialize, Eq, PartialEq, Serialize)]
#[serde(into = "String", try_from = "String")]
struct Exception(UrlGlob);

/// Policies that all apply at once. A policy that restricts nothing is left out.
#[derive(Clone, Debug, Default, Deserialize, Eq, PartialEq, Serialize)]
pub struct Policies(Vec<Policy>);

fn known_version<'de, D: Deserializer<'de>>(input: D) -> Result<(), D::Error> {
    let newest = Format::POLICY.version;
    match u64::deserialize(input)? {
        found if (1..=newest).contains(&found) => Ok(()),
        found => Err(serde::de::Error::custom(format!("it is {found}, and this forge-mcp reads {newest}"))),
    }
}

/// A null is more likely a list that went missing than a wish to allow everything.
fn not_null<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Vec<OriginPattern>>, D::Error> {
    Vec::deserialize(input).map(Some)
}

impl TryFrom<String> for Exception {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        if text.len() > MAX_GLOB_CHARS || !text.starts_with("**") && !text.contains("://") {
            return Err(format!(
                "{text:.80?} is no glob for a whole address, such as **/search or https://shop.example/api/*"
            ));
        }
        UrlGlob::new(&text).map(Self).map_err(|error| error.to_string())
    }
}

impl From<Exception> for String {
    fn from(exception: Exception) -> Self {
        exception.0.as_str().to_owned()
    }
}

impl Default for Policy {
    fn default() -> Self {
        Self { version: (), allow: None, writes: Writes::Allow, except: Vec::new(), code: true }
    }
}

impl Policy {
    pub fn read(path: &Path) -> Result<Self> {
        check_size(path, MAX_FILE_BYTES)?;
        Self::parse(&read_text(path)?).map_err(|fault| Error::Refused(format!("{}: {fault}", path.display())))
    }

    /// Parses a policy. An error names the key that is at fault.
    pub fn parse(json: &str) -> Result<Self, String> {
        if !json.trim_start().starts_with('{') {
            return Err("a policy is a JSON object with allow, writes, except or code".into());
        }
        let mut input = serde_json::Deserializer::from_str(json);
        let policy: Self = serde_path_to_error::deserialize(&mut input).map_err(|error| error.to_string())?;
        input.end().map_err(|error| error.to_string())?;
        if policy.allow.as_ref().is_some_and(|it| it.len() > MAX_ORIGINS) || policy.except.len() > MAX_EXCEPTIONS {
            return Err(format!("allow has at most {MAX_ORIGINS} origins, and except {MAX_EXCEPTIONS} globs"));
        }
        Ok(policy)
    }

    /// A policy that only denies writes.
    pub(crate) fn read_only() -> Self {
        Self { writes: Writes::Deny, ..Self::default() }
    }

    /// A policy that allows nothing. It is used in place of a policy that cannot be read.
    pub(crate) fn closed() -> Self {
        Self { allow: Some(Vec::new()), writes: Writes::Deny, code: false, ..Self::default() }
    }
}

impl FromIterator<Policy> for Policies {
    fn from_iter<All: IntoIterator<Item = Policy>>(all: All) -> Self {
        let mut kept = Vec::new();
        for policy in all {
            let restricts = policy.allow.is_some() || policy.writes != Writes::Allow || !policy.code;
            if restricts && !kept.contains(&policy) {
                kept.push(policy);
            }
        }
        Self(kept)
    }
}

impl Policies {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// True if one of them has a list of allowed origins.
    pub(crate) fn limit_origins(&self) -> bool {
        self.0.iter().any(|policy| policy.allow.is_some())
    }

    pub(crate) fn and(&self, more: &Self) -> Self {
        self.0.iter().chain(&more.0).cloned().collect()
    }

    pub(crate) fn check_count(&self) -> Result<()> {
        let refusal = || Error::Refused(format!("At most {MAX_POLICIES} policies hold together in one session."));
        (self.0.len() <= MAX_POLICIES).then_some(()).ok_or_else(refusal)
    }

    pub(crate) fn admit(&self, to: &Destination) -> bool {
        self.0.iter().flat_map(|it| &it.allow).all(|origins| origins.iter().any(|origin| origin.admits(to)))
    }

    /// The strictest rule for a write. `addresses` are the forms of its URL, and an exception may match any of them.
    pub(crate) fn on_write(&self, addresses: &[&str]) -> Writes {
        let is_excepted = |policy: &Policy| {
            policy.except.iter().any(|it| addresses.iter().any(|address| it.0.matches_untrusted(address)))
        };
        self.0.iter().filter(|policy| !is_excepted(policy)).map(|policy| policy.writes).max().unwrap_or_default()
    }

    pub(crate) fn confinement(&self) -> Confinement {
        match () {
            () if self.0.iter().any(|it| it.writes != Writes::Allow) => Confinement::Writes,
            () if self.0.iter().any(|it| it.allow.is_some()) => Confinement::Network,
            () => Confinement::None,
        }
    }

    /// True if a browser that obeys these policies also obeys `others`. `code` is ignored, since it is checked per call.
    pub(crate) fn keep_to(&self, others: &Self) -> bool {
        others.0.iter().all(|other| {
            let is_within = |ours: &Vec<OriginPattern>, theirs: &Vec<OriginPattern>| {
                ours.iter().all(|it| theirs.iter().any(|wide| wide.includes(it)))
            };
            let connects = other
                .allow
                .as_ref()
                .is_none_or(|theirs| self.0.iter().flat_map(|it| &it.allow).any(|ours| is_within(ours, theirs)));
            let is_as_strict =
                |ours: &Policy| ours.writes >= other.writes && ours.except.iter().all(|it| other.except.contains(it));
            connects && (other.writes == Writes::Allow || self.0.iter().any(is_as_strict))
        })
    }

    /// Refuses what runs the caller's code, or gives out cookies or storage.
    pub(crate) fn check_code(&self, what: &str) -> Result<()> {
        if self.0.iter().all(|policy| policy.code) {
            return Ok(());
        }
        Err(Error::Refused(format!(
            "The policy has \"code\": false, so {what} is refused: it could run code, or give out cookies or storage."
        )))
    }

    /// Refuses a URL that is not a web page. A page such as `chrome://settings` could change the settings of the fence.
    pub(crate) fn check_scheme(&self, address: &str) -> Result<()> {
        let Some(url) = Url::parse(address).ok().filter(|_| !self.is_empty()) else { return Ok(()) };
        match url.scheme() {
            "http" | "https" | "localhost" => Ok(()),
            "about" if url.path() == "blank" => Ok(()),
            scheme @ ("data" | "javascript" | "blob") => self.check_code(&format!("a {scheme}: address")),
            scheme => Err(Error::Refused(format!("Under a policy, no {scheme}: address is opened."))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn policies(all: &[&str]) -> Policies {
        all.iter().map(|json| Policy::parse(json).unwrap()).collect()
    }

    #[test]
    fn a_fault_is_named_with_its_place() {
        for (json, place) in [
            (r#"{"alow": []}"#, "unknown field `alow`"),
            (r#"{"allow": ["https://a.test", "b.test"]}"#, "allow[1]: \"b.test\" is no origin"),
            (r#"{"allow": null}"#, "allow: invalid type"),
            (r#"{"writes": "deny", "writes": "allow"}"#, "duplicate field `writes`"),
            (r#"{"except": ["/search"]}"#, "except[0]"),
            (r#"{"version": 2}"#, "version: it is 2"),
            (r#"{} {"code": false}"#, "trailing"),
            ("[]", "JSON object"),
        ] {
            let fault = Policy::parse(json).unwrap_err();
            assert!(fault.contains(place), "{fault}");
        }
    }

    #[test]
    fn an_exception_holds_only_in_its_own_policy_and_no_query_fakes_one() {
        let own = policies(&[r#"{"writes": "deny", "except": ["**/search", "**/api?op=read*"]}"#]);
        let rulings = [
            "http://a.test/search?q=1",
            "http://a.test/api?op=read",
            "http://a.test/pay?x=/search",
            "http://a.test/pay?x=/api?op=read",
        ];
        assert_eq!(rulings.map(|it| own.on_write(&[it])), [Writes::Allow, Writes::Allow, Writes::Deny, Writes::Deny]);
        assert_eq!(own.and(&policies(&[r#"{"writes": "ask"}"#])).on_write(&["http://a.test/search"]), Writes::Ask);
    }

    #[test]
    fn only_a_narrower_fence_keeps_to_a_wider() {
        let wide = policies(&[r#"{"allow": ["https://*.a.test:*"], "writes": "ask", "except": ["**/search"]}"#]);
        let narrow = policies(&[r#"{"allow": ["https://b.a.test"]}"#, r#"{"writes": "deny"}"#]);
        assert_eq!(
            [narrow.keep_to(&wide), wide.keep_to(&narrow), Policies::default().keep_to(&wide)],
            [true, false, false]
        );
    }
}

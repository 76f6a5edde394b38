//! Takes what signs a person in out of requests and responses.

use std::collections::BTreeSet;

use aho_corasick::{AhoCorasick, MatchKind};
use serde_json::Value;
use url::form_urlencoded;

use crate::caller::names_credential;

const REDACTED: &str = "<redacted>";
/// A shorter value is hidden only under its name, since it would match other words elsewhere.
const LEAST_SOUGHT_CHARS: usize = 8;
const PART_VALUE: &str = "\r\n\r\n";

/// What has to be hidden.
#[derive(Default)]
pub(super) struct Credentials {
    /// Values that are erased wherever they stand.
    sought: BTreeSet<String>,
    /// What password fields have held. A field with such a value is hidden whatever its name.
    passwords: Vec<String>,
}

impl Credentials {
    pub fn with_passwords(passwords: &[String]) -> Self {
        let mut credentials = Self { passwords: passwords.to_vec(), ..Self::default() };
        passwords.iter().for_each(|password| drop(credentials.hide(password)));
        credentials
    }

    fn is_credential(&self, name: &str, value: &str) -> bool {
        names_credential(name) || self.passwords.iter().any(|password| password == value)
    }

    fn hide(&mut self, value: &str) -> String {
        if value.chars().count() >= LEAST_SOUGHT_CHARS {
            let encoded = form_urlencoded::byte_serialize(value.as_bytes()).collect();
            let decoded = percent_encoding::percent_decode_str(value).decode_utf8_lossy().into_owned();
            let in_json = Value::from(value).to_string();
            let in_json = in_json[1..in_json.len() - 1].to_owned();
            let in_html = quick_xml::escape::escape(value).into_owned();
            self.sought.extend([value.to_owned(), encoded, decoded, in_json, in_html]);
        }
        if value.is_empty() { String::new() } else { REDACTED.to_owned() }
    }

    pub fn header(&mut self, name: &str, value: &str) -> String {
        let mut cookie = |pair: &str| match pair.split_once('=') {
            Some((name, value)) => format!("{name}={}", self.hide(value)),
            None => self.hide(pair),
        };
        match name {
            "cookie" => value.split("; ").map(cookie).collect::<Vec<_>>().join("; "),
            "set-cookie" => {
                let (pair, attributes) = value.split_at(value.find(';').unwrap_or(value.len()));
                cookie(pair) + attributes
            }
            "location" | "referer" => self.address(value),
            "authorization" | "proxy-authorization" if value.contains(' ') => {
                let (scheme, proof) = value.split_once(' ').unwrap_or_default();
                format!("{scheme} {}", self.hide(proof))
            }
            _ if self.is_credential(name, value) => self.hide(value),
            _ => value.to_owned(),
        }
    }

    pub fn address(&mut self, address: &str) -> String {
        let mut address = address.to_owned();
        if let Some(mut url) = url::Url::parse(&address).ok().filter(|url| url.password().is_some()) {
            self.hide(url.password().unwrap_or_default());
            let _ = url.set_password(Some("redacted"));
            address = url.into();
        }
        let start = address.find(['?', '#']).map_or(address.len(), |at| at + 1);
        let parts: Vec<_> = address[start..].split('#').map(|part| self.form(part)).collect();
        format!("{}{}", &address[..start], parts.join("#"))
    }

    /// A body stays as it was, byte for byte, unless it names a credential.
    pub fn body(&mut self, text: &str, content_type: &str) -> String {
        if let Some((_, boundary)) = content_type.split_once("boundary=") {
            let boundary = format!("\r\n--{}", boundary.split(';').next().unwrap_or_default().trim_matches('"'));
            return text.split(&boundary).map(|part| self.part(part)).collect::<Vec<_>>().join(&boundary);
        }
        match serde_json::from_str::<Value>(text) {
            Ok(mut json) => {
                if self.json(&mut json, false) {
                    json.to_string()
                } else {
                    text.to_owned()
                }
            }
            Err(_) if content_type.contains("urlencoded") || !text.contains([' ', '\n', '<', '{']) => self.form(text),
            Err(_) => text.to_owned(),
        }
    }

    fn form(&mut self, form: &str) -> String {
        let field = |pair: &str| match form_urlencoded::parse(pair.as_bytes()).next() {
            Some((name, value)) if self.is_credential(&name, &value) && !value.is_empty() => {
                format!("{}={}", pair.split('=').next().unwrap_or_default(), self.hide(&value))
            }
            _ => pair.to_owned(),
        };
        form.split('&').map(field).collect::<Vec<_>>().join("&")
    }

    fn part(&mut self, part: &str) -> String {
        let name = |head: &str| Some(head.split_once("; name=\"")?.1.split_once('"')?.0.to_owned());
        let is_hidden = |(head, value): &(&str, &str)| name(head).is_some_and(|name| self.is_credential(&name, value));
        match part.split_once(PART_VALUE).filter(is_hidden) {
            Some((head, value)) => format!("{head}{PART_VALUE}{}", self.hide(value)),
            None => part.to_owned(),
        }
    }

    /// Tells whether it has hidden anything.
    fn json(&mut self, json: &mut Value, is_named: bool) -> bool {
        let mut has_hidden = false;
        let is_named = is_named || json.as_str().is_some_and(|text| self.is_credential("", text));
        match json {
            Value::String(_) | Value::Number(_) if is_named => {
                let text = json.as_str().map_or_else(|| json.to_string(), str::to_owned);
                *json = self.hide(&text).into();
                has_hidden = true;
            }
            Value::Array(items) => items.iter_mut().for_each(|item| has_hidden |= self.json(item, is_named)),
            Value::Object(members) => {
                for (name, member) in members {
                    // A number under a name such as `max_tokens` is a count.
                    let is_count = member.is_number() && name.to_lowercase().contains("token");
                    has_hidden |= self.json(member, names_credential(name) && !is_count);
                }
            }
            _ => {}
        }
        has_hidden
    }

    /// What hides the values that were found wherever else they stand.
    pub fn eraser(&self) -> Result<impl Fn(&str) -> String + use<>, aho_corasick::BuildError> {
        let finder = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(&self.sought)?;
        let replacements = vec![REDACTED; self.sought.len()];
        Ok(move |text: &str| finder.replace_all(text, &replacements))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn credentials_go_by_their_names_and_then_wherever_they_stand() {
        let mut found = Credentials::default();
        assert_eq!(found.header("cookie", "user=adalovelace; dark=1"), "user=<redacted>; dark=<redacted>");
        assert_eq!(found.header("set-cookie", "id=7; Path=/"), "id=<redacted>; Path=/");
        assert_eq!(found.header("authorization", "Bearer abcdefgh1"), "Bearer <redacted>");
        assert_eq!(found.header("accept", "text/html"), "text/html");
        assert_eq!(
            found.address("/in?page=2&api_key=k#access_token=t"),
            "/in?page=2&api_key=<redacted>#access_token=<redacted>"
        );
        assert_eq!(
            found.body("author=ada&password=a+b", "application/x-www-form-urlencoded"),
            "author=ada&password=<redacted>"
        );
        assert_eq!(found.body(r#"{ "max_tokens": 5 }"#, ""), r#"{ "max_tokens": 5 }"#);
        assert_eq!(found.body(r#"{"a": [{"refreshToken": "r"}]}"#, ""), r#"{"a":[{"refreshToken":"<redacted>"}]}"#);
        assert_eq!(found.body(r#"{"otp": 123456}"#, ""), r#"{"otp":"<redacted>"}"#);
        let multipart = |value| format!("--b\r\nContent-Disposition: form-data; name=\"pwd\"\r\n\r\n{value}\r\n--b--");
        assert_eq!(found.body(&multipart("x"), "multipart/form-data; boundary=b"), multipart(REDACTED));
        assert_eq!(found.body(&multipart("x"), "multipart/form-data; boundary=b; charset=utf-8"), multipart(REDACTED));
        assert_eq!(found.eraser().unwrap()("Hello adalovelace, abcdefgh1 1"), "Hello <redacted>, <redacted> 1");
    }

    #[test]
    fn a_password_is_hidden_under_any_name() {
        let mut found = Credentials::with_passwords(&["a b1".into(), "long\"enough".into()]);
        assert_eq!(found.body("x=a+b1&y=a", "application/x-www-form-urlencoded"), "x=<redacted>&y=a");
        assert_eq!(found.body(r#"{"args":["ada","a b1"]}"#, ""), r#"{"args":["ada","<redacted>"]}"#);
        assert_eq!(found.eraser().unwrap()(r#"in(long\"enough)"#), "in(<redacted>)");
    }
}

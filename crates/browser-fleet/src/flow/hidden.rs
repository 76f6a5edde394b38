//! Takes passwords, and the credentials in a URL or a cookie, out of a recorded step.

use forge_primitives::catalogue::Role;
use percent_encoding::percent_decode_str;
use serde_json::Value;
use url::{Position, Url, form_urlencoded};

use super::Step;
use crate::caller::names_credential;

/// A credential. The step holds its [`mark`], and a flow makes a parameter of it.
#[derive(Clone)]
pub(crate) struct Hidden {
    /// What the parameter is called, unless the caller names it.
    pub name: String,
    pub value: String,
}

/// What stands in a step for its credential at this index.
pub(super) fn mark(index: usize) -> String {
    format!("<hidden {}>", index + 1)
}

impl Hidden {
    /// True if the value is unlike an ordinary word, so that any text that holds it gives it away.
    pub fn is_distinctive(&self) -> bool {
        let length = self.value.chars().count();
        length >= 16 || length >= 8 && !self.value.chars().all(char::is_alphabetic)
    }
}

#[derive(Default)]
struct Found(Vec<Hidden>);

/// Replaces each credential in a step by its mark. `is_password` is asked of each target with the text for it.
pub(crate) fn hide_credentials(step: &mut Step, is_password: impl Fn(&str, &str) -> bool) -> Vec<Hidden> {
    let mut found = Found::default();
    let (roles, controls) = step.roles().controls_mut(&mut step.arguments);
    for control in controls {
        let text = |role| roles.text(role, control).unwrap_or_default().to_owned();
        let [target, cookie, key] = [Role::Target, Role::CookieName, Role::StorageKey].map(text);
        for (name, value) in control {
            let given = value.as_str().unwrap_or_default();
            match roles.of(name) {
                Some(Role::Typed) if is_password(&target, given) => found.hide_value("password", value),
                Some(Role::Url) if value.is_string() => *value = found.hide_in_url(given).into(),
                Some(Role::CookieValue) => found.hide_value(&cookie, value),
                Some(Role::StorageValue) if names_credential(&key) => found.hide_value(&key, value),
                _ => {}
            }
        }
    }
    found.0
}

impl Found {
    fn hide(&mut self, name: &str, value: &str) -> String {
        let known = self.0.iter().position(|it| it.value == value);
        mark(known.unwrap_or_else(|| {
            let name = String::from_iter(name.chars().filter(|it| it.is_alphanumeric() || "_-".contains(*it)).take(40));
            let name = if name.contains(char::is_alphanumeric) { name } else { "credential".into() };
            self.0.push(Hidden { name, value: value.to_owned() });
            self.0.len() - 1
        }))
    }

    fn hide_value(&mut self, name: &str, value: &mut Value) {
        if let Some(text) = value.as_str().filter(|text| !text.is_empty()) {
            *value = self.hide(name, text).into();
        }
    }

    fn hide_in_url(&mut self, given: &str) -> String {
        let mut address = given.to_owned();
        if let Some(url) = Url::parse(given).ok().filter(|url| !url.username().is_empty() || url.password().is_some()) {
            let decoded = |text| percent_decode_str(text).decode_utf8_lossy();
            // A user name that stands alone is a token.
            let login = match url.password() {
                Some(password) => format!("{}:{}", url.username(), self.hide("password", &decoded(password))),
                None => self.hide("token", &decoded(url.username())),
            };
            address = format!("{}://{login}@{}", url.scheme(), &url[Position::BeforeHost..]);
        }
        let (path, rest) = address.split_at(address.find(['?', '#']).unwrap_or(address.len()));
        let pairs = rest.split_inclusive(['?', '#', '&']).map(|piece| {
            let pair = piece.trim_end_matches(['?', '#', '&']);
            match (form_urlencoded::parse(pair.as_bytes()).next(), pair.split_once('=')) {
                (Some((name, value)), Some((written, _))) if names_credential(&name) && !value.is_empty() => {
                    format!("{written}={}{}", self.hide(&name, &value), &piece[pair.len()..])
                }
                _ => piece.to_owned(),
            }
        });
        path.to_owned() + &String::from_iter(pairs)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_keeps_all_but_its_credentials() {
        let mut found = Found::default();
        assert_eq!(
            found.hide_in_url("https://ada:p%40ss@shop.test/a?page=2&api_key=k+1#access_token=t"),
            "https://ada:<hidden 1>@shop.test/a?page=2&api_key=<hidden 2>#access_token=<hidden 3>"
        );
        let named = Vec::from_iter(found.0.iter().map(|it| format!("{}={}", it.name, it.value)));
        assert_eq!(named, ["password=p@ss", "api_key=k 1", "access_token=t"]);
        assert_eq!(found.hide_in_url("shop.test/a?q=x&&y#top"), "shop.test/a?q=x&&y#top");
    }
}

//! What the dashboard shows of a call's arguments, and the typed text that it must not show.

use forge_primitives::{
    Arguments,
    catalogue::{Role, Roles, Tool},
};
use serde_json::Value;
use url::Url;

/// The roles of the arguments that name what a call acts on, best first.
const SUBJECTS: [Role; 5] = [Role::Description, Role::Target, Role::Url, Role::CookieName, Role::Operation];
/// A shorter piece would be found in any sentence, and is sought only between quotes.
const LEAST_PIECE_CHARS: usize = 3;
/// Errors quote long texts cut short, so only their start is sought.
const MAX_PIECE_CHARS: usize = 12;
const MAX_PIECES: usize = 256;

#[derive(Default)]
pub(crate) struct Gist {
    pub subject: Option<String>,
    pub typed: Typed,
}

/// The pieces by which typed text is known, however an error has escaped or shortened it.
#[derive(Clone, Default)]
pub(crate) struct Typed(Vec<String>);

impl Gist {
    pub fn of(tool: &str, arguments: &Arguments) -> Self {
        let mut gist = Self::default();
        match Tool::named(tool) {
            Some(Tool { roles, .. }) => {
                gist.subject = SUBJECTS.iter().find_map(|role| roles.text(*role, arguments)).map(str::to_owned);
                gist.typed.add_by_role(*roles, arguments);
            }
            // Nothing is known of a page's own tool, so all of its arguments count as typed.
            None => arguments.values().for_each(|value| gist.typed.add(value)),
        }
        gist
    }

    /// Joins the summaries of a batch's calls. The error says which call failed.
    pub fn of_all(steps: impl Iterator<Item = Self>) -> Self {
        Self { subject: None, typed: Typed(steps.flat_map(|step| step.typed.0).collect()) }
    }
}

impl Typed {
    /// The text up to the first thing that was typed.
    pub fn cut_from(&self, mut text: String) -> String {
        if let Some(start) = self.0.iter().filter_map(|piece| text.find(piece)).min() {
            text.replace_range(start.., "…");
        }
        text
    }

    fn add_by_role(&mut self, roles: Roles, arguments: &Arguments) {
        use Role::{CookieValue, Key, Options, StorageKey, StorageValue, Text, Typed, Url};
        let (roles, controls) = roles.controls(arguments);
        for (name, value) in controls.into_iter().flatten() {
            match roles.of(name) {
                Some(Url) => self.add_address(value.as_str().unwrap_or_default()),
                Some(Typed | Options | Key | Text | CookieValue | StorageKey | StorageValue) => self.add(value),
                _ => {}
            }
        }
    }

    fn add(&mut self, value: &Value) {
        match value {
            Value::Object(fields) => fields.values().for_each(|field| self.add(field)),
            Value::Array(items) => items.iter().for_each(|item| self.add(item)),
            Value::String(text) => self.add_text(text),
            _ => {}
        }
    }

    /// Logins and tokens travel in these parts of an address.
    fn add_address(&mut self, address: &str) {
        let password = Url::parse(address).ok().and_then(|url| url.password().map(str::to_owned));
        let rest = address.find(['?', '#']).map(|start| &address[start..]);
        password.as_deref().into_iter().chain(rest).for_each(|part| self.add_text(part));
    }

    fn add_text(&mut self, text: &str) {
        let runs = text.split(|it: char| it.is_control() || "\"'`\\<>&".contains(it)).filter(|run| !run.is_empty());
        let pieces = runs.map(|run| match run.chars().nth(LEAST_PIECE_CHARS - 1) {
            Some(_) => run.chars().take(MAX_PIECE_CHARS).collect(),
            None => format!("\"{run}\""),
        });
        self.0.extend(pieces.take(MAX_PIECES.saturating_sub(self.0.len())));
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[track_caller]
    fn check(tool: &str, arguments: Value, failure: &str, expected: &str) {
        assert_eq!(Gist::of(tool, arguments.as_object().unwrap()).typed.cut_from(failure.to_owned()), expected);
    }

    #[test]
    fn typed_text_is_cut_however_it_is_quoted() {
        check("browser_type", json!({ "text": "hunter2" }), "Unknown key: \"hunter2\"", "Unknown key: \"…");
        check("browser_type", json!({ "text": "pa\"ss word" }), r#"fill("pa\"ss word")"#, r#"fill("pa\"…"#);
        check(
            "browser_type",
            json!({ "text": "a long sentence, which is cut" }),
            "<input value=a long sentenc…>",
            "<input value=…",
        );
        check(
            "browser_fill_form",
            json!({ "fields": [{ "name": "PIN", "value": "4711" }] }),
            "PIN 4711 is wrong",
            "PIN …",
        );
        check(
            "browser_navigate",
            json!({ "url": "http://a.test/in?token=1" }),
            "failed at http://a.test/in?token=1",
            "failed at http://a.test/in…",
        );
        check("browser_type", json!({ "text": "e", "target": "e12" }), "Ref e12 not found", "Ref e12 not found");
    }
}

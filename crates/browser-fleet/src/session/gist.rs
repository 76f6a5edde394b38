//! What a call's arguments say of it to a person who looks on, and what in them is not for that person.

use forge_primitives::Arguments;
use serde_json::Value;
use url::Url;

/// The arguments that name what is acted on, best first.
const SUBJECTS: [&str; 7] = ["element", "target", "startElement", "startTarget", "url", "name", "action"];
/// The arguments whose text goes into a page, at any depth.
const TYPED: [&str; 8] = ["text", "value", "values", "promptText", "key", "data", "body", "headers"];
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
    /// Nothing is known of the arguments of a tool that is not `built_in`, so all of them count as typed.
    pub fn of(arguments: &Arguments, is_built_in: bool) -> Self {
        let named = |name: &&str| arguments.get(*name)?.as_str().filter(|_| is_built_in).map(str::to_owned);
        let mut gist = Self { subject: SUBJECTS.iter().find_map(named), typed: Typed::default() };
        gist.typed.add_fields(arguments, !is_built_in);
        gist
    }

    /// Of several calls in one. The error says which of them failed.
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

    fn add_fields(&mut self, fields: &Arguments, is_typed: bool) {
        for (name, value) in fields {
            match value.as_str() {
                Some(address) if name == "url" && !is_typed => self.add_address(address),
                _ => self.add(value, is_typed || TYPED.contains(&name.as_str())),
            }
        }
    }

    fn add(&mut self, value: &Value, is_typed: bool) {
        match value {
            Value::Object(fields) => self.add_fields(fields, is_typed),
            Value::Array(items) => items.iter().for_each(|item| self.add(item, is_typed)),
            Value::String(text) if is_typed => self.add_text(text),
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
    fn check(arguments: Value, failure: &str, expected: &str) {
        assert_eq!(Gist::of(arguments.as_object().unwrap(), true).typed.cut_from(failure.to_owned()), expected);
    }

    #[test]
    fn typed_text_is_cut_however_it_is_quoted() {
        check(json!({ "text": "hunter2" }), "Unknown key: \"hunter2\"", "Unknown key: \"…");
        check(json!({ "text": "pa\"ss word" }), r#"fill("pa\"ss word")"#, r#"fill("pa\"…"#);
        check(json!({ "text": "a long sentence, which is cut" }), "<input value=a long sentenc…>", "<input value=…");
        check(json!({ "fields": [{ "name": "PIN", "value": "4711" }] }), "PIN 4711 is wrong", "PIN …");
        check(
            json!({ "url": "http://a.test/in?token=1" }),
            "failed at http://a.test/in?token=1",
            "failed at http://a.test/in…",
        );
        check(json!({ "text": "e", "target": "e12" }), "Ref e12 not found", "Ref e12 not found");
    }
}

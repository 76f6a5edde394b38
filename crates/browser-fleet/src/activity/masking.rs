//! Keeps typed text and the values of queries out of the record.

use std::{collections::VecDeque, sync::LazyLock};

use fancy_regex::{Captures, Regex};
use forge_primitives::{
    Arguments,
    catalogue::{Role, Tool},
};
use serde_json::Value;
use url::{Position, Url};

const MASK: &str = "…";
/// A shorter text would be found in any sentence, and is sought only between quotes.
const LEAST_CHARS: usize = 3;
/// A shorter text is masked only where it is a whole word.
const LEAST_CHARS_INSIDE_WORDS: usize = 6;
/// Errors quote long texts cut short, so a text is known by this much of its start.
const START_CHARS: usize = 12;
const MAX_TEXT_CHARS: usize = 300;
const MAX_TEXTS: usize = 256;
const MAX_ADDRESS_CHARS: usize = 500;
static ADDRESS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"\b(?:https?|wss?|file|data):[^\s"'<>]+"#).expect("the expression is valid"));
static QUOTATION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#""((?:[^"\\]|\\.)*)""#).expect("the expression is valid"));

/// The latest texts that calls have typed, split at the characters that an error would escape.
#[derive(Clone, Default)]
pub(super) struct Typed(VecDeque<String>);

impl Typed {
    pub fn add_call(&mut self, tool: &Tool, name: &str, arguments: &Arguments) {
        use Role::{CookieValue, StorageValue, Text};
        if tool.name != name {
            // Nothing is known of a page's own tool, so all of its arguments count as typed.
            return arguments.values().for_each(|value| self.add(value));
        }
        let (roles, controls) = tool.roles.controls(arguments);
        for (name, value) in controls.into_iter().flatten() {
            match roles.of(name) {
                Some(Role::Typed | CookieValue | StorageValue) => self.add(value),
                // What a call only looks for is the page's own text.
                Some(Text) if !tool.only_looks() => self.add(value),
                Some(Role::Key) if value.as_str().is_some_and(|key| !is_named_key(key)) => self.add(value),
                _ => {}
            }
        }
    }

    fn add(&mut self, value: &Value) {
        match value {
            Value::Object(fields) => fields.values().for_each(|field| self.add(field)),
            Value::Array(items) => items.iter().for_each(|item| self.add(item)),
            Value::String(text) => {
                let runs = text.split(|it: char| it.is_control() || "\"'`\\<>&".contains(it)).map(str::trim);
                for run in runs.filter(|run| !run.is_empty()).take(MAX_TEXTS) {
                    let run = format!("{run:.MAX_TEXT_CHARS$}");
                    self.0.retain(|known| *known != run);
                    self.0.truncate(MAX_TEXTS - 1);
                    self.0.push_front(run);
                }
            }
            _ => {}
        }
    }

    /// The text without what was typed, and with each URL in it as the record has them.
    pub fn mask(&self, text: &str) -> String {
        let text = ADDRESS.replace_all(text, |found: &Captures<'_>| address(&found[0]));
        let mut is_hidden = vec![false; text.len()];
        for place in self.0.iter().flat_map(|typed| places_of(typed, &text)) {
            is_hidden[place].fill(true);
        }
        let mut masked = String::new();
        for (at, character) in text.char_indices() {
            if !is_hidden[at] {
                masked.push(character);
            } else if at == 0 || !is_hidden[at - 1] {
                masked += MASK;
            }
        }
        masked
    }
}

fn places_of<'a>(typed: &'a str, text: &'a str) -> impl Iterator<Item = std::ops::Range<usize>> + 'a {
    let length = typed.chars().count();
    let start = &typed[..typed.char_indices().nth(START_CHARS).map_or(typed.len(), |(at, _)| at)];
    text.match_indices(start).filter_map(move |(at, _)| {
        let same = text[at..].chars().zip(typed.chars()).take_while(|(one, other)| one == other);
        let end = at + same.map(|(character, _)| character.len_utf8()).sum::<usize>();
        let neighbours = [text[..at].chars().next_back(), text[end..].chars().next()];
        let is_meant = match length {
            ..LEAST_CHARS => neighbours == [Some('"'); 2],
            LEAST_CHARS..LEAST_CHARS_INSIDE_WORDS => !neighbours.iter().flatten().any(char::is_ascii_alphanumeric),
            _ => true,
        };
        is_meant.then_some(at..end)
    })
}

/// The text without what stands in quotes, unless that is `kept`. It is for a text that may quote unknown arguments.
pub(crate) fn without_quotations(text: &str, kept: &str) -> String {
    let masked = |found: &Captures<'_>| if found[1] == *kept { found[0].to_owned() } else { format!("\"{MASK}\"") };
    QUOTATION.replace_all(text, masked).into_owned()
}

/// True for a key that types no text, such as `Enter` or `Control+a`.
pub(super) fn is_named_key(key: &str) -> bool {
    const NAMES: &str = "Alt Arrow Backspace Control Delete End Enter Escape Home Meta Page Tab";
    let key = key.strip_prefix("Shift+").unwrap_or(key);
    NAMES.split(' ').any(|name| key.starts_with(name))
}

/// A URL without its credentials and the values of its query. A fragment stays if it is an application's route.
pub(super) fn address(url: &str) -> String {
    let Ok(parsed) = Url::parse(url) else {
        return format!("{:.MAX_ADDRESS_CHARS$}", url.split(['?', '#', '@']).next().unwrap_or_default());
    };
    let scheme = parsed.scheme();
    if parsed.cannot_be_a_base() && scheme != "about" {
        return format!("{scheme}:{MASK}");
    }
    let mut short = match parsed.has_host() {
        true => format!("{scheme}://{}", &parsed[Position::BeforeHost..Position::AfterPath]),
        false => parsed[..Position::AfterPath].to_owned(),
    };
    let pairs = parsed.query().unwrap_or_default().split('&');
    let names = Vec::from_iter(pairs.filter_map(|pair| Some(pair.split_once('=')?.0)));
    if !names.is_empty() {
        short += &format!("?{}=", names.join("=&"));
    }
    let route = parsed.fragment().and_then(|fragment| fragment.split(['?', '=', '&']).next());
    if let Some(route) = route.filter(|route| route.starts_with(['/', '!'])) {
        short += &format!("#{route}");
    }
    format!("{short:.MAX_ADDRESS_CHARS$}")
}

/// The first lines of a failure, and the last of a call log, which says what stood in the way.
pub(super) fn digest(text: &str) -> String {
    let (cause, log) = text.split_once("\nCall log:").unwrap_or((text, ""));
    let cause = cause.lines().take_while(|line| !line.starts_with("    at ")).take(3);
    let lines: Vec<_> = cause.chain(log.lines().last()).map(|line| line.trim_start_matches([' ', '-'])).collect();
    lines.join(" ").replacen("browserBackend.callTool: ", "", 1).trim_start_matches("Error: ").to_owned()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[track_caller]
    fn check(tool: &str, arguments: Value, text: &str, expected: &str) {
        let mut typed = Typed::default();
        typed.add_call(Tool::named(tool).unwrap(), tool, arguments.as_object().unwrap());
        assert_eq!(typed.mask(text), expected);
    }

    #[track_caller]
    fn after_typing(typed: &str, text: &str, expected: &str) {
        check("browser_type", json!({ "text": typed }), text, expected);
    }

    #[test]
    fn typed_text_is_masked_however_it_is_quoted() {
        after_typing("hunter2", "Unknown key: \"hunter2\"", "Unknown key: \"…\"");
        after_typing("pa\"ss word", r#"fill("pa\"ss word")"#, r#"fill("pa\"…")"#);
        after_typing(
            "a long sentence, which is cut",
            "<input value=a long sentenc> is hidden",
            "<input value=…> is hidden",
        );
        after_typing("7", "fill(\"7\") took 700 ms", "fill(\"…\") took 700 ms");
        after_typing("日本語", "「日本語です」", "「…です」");
        check("browser_fill_form", json!({ "fields": [{ "value": "4711" }] }), "PIN 4711 is wrong", "PIN … is wrong");
    }

    #[test]
    fn the_rest_of_a_reason_stays() {
        after_typing("Time", "Timeout 5000ms exceeded", "Timeout 5000ms exceeded");
        after_typing("Timeout", "Timeout 5000ms exceeded", "… 5000ms exceeded");
        after_typing("e", "Ref e12 not found", "Ref e12 not found");
        check("browser_press_key", json!({ "key": "Enter" }), "Enter a name", "Enter a name");
    }

    #[test]
    fn an_address_keeps_no_value() {
        for (url, expected) in [
            ("http://ada:pw@a.test:81/in?token=1&b=2#access_token=3", "http://a.test:81/in?token=&b="),
            ("https://a.test/?abc123#/orders/17?key=4", "https://a.test/#/orders/17"),
            ("data:text/html,<p>Zebulon", "data:…"),
            ("about:blank", "about:blank"),
        ] {
            assert_eq!(address(url), expected);
        }
        assert_eq!(
            Typed::default().mask("failed at http://a.test/in?t=1 twice"),
            "failed at http://a.test/in?t= twice"
        );
    }
}

//! Replaces secrets with their names, and leaves the refs, ids and other structure of answers as they are.

use std::{
    cmp::Reverse,
    fs, io,
    ops::Range,
    path::Path,
    sync::{Arc, LazyLock},
};

use fancy_regex::Regex;
use serde_json::Value;

use super::{files::STAMPED_NAME, secret::Secret, typed::TypedFilter, url_params};
use crate::{Error, config::Config, error::Result, fs::files_in, vault::StoredSecret};

/// A longer match is no coincidence, and is hidden wherever it stands.
const LONGEST_COINCIDENCE: usize = 10;

/// The kind of a text, which decides which of its parts are structure and so are not redacted.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Syntax {
    #[default]
    Prose,
    Snapshot,
    Code,
}

/// The groups of these expressions capture structure. This one holds for any text: refs, our own marks, the names of
/// output files, ids, hashes and times.
static COMMON: LazyLock<Regex> = LazyLock::new(|| {
    let time = r"[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9:.]{8,18}Z";
    let file = format!(r"(?:\.playwright-mcp/)?{STAMPED_NAME}(?:#L[0-9]+(?:-L[0-9]+)?)?");
    let marks = r"<secret>[A-Za-z0-9_.-]+</secret>|<redacted>";
    expression(&format!(r"([Rr]ef[= ](?:f[0-9]+)?e[0-9]+|{marks}|{file}|[0-9a-fA-F]{{32,}}|{time})"))
});
/// A node's role, and the marks after its name.
static SNAPSHOT: LazyLock<Regex> =
    LazyLock::new(|| expression(r#"(?m)^( *- '?/?[a-z]+)(?: "(?:[^"\\\n]|\\.)*")?((?: \[[a-z0-9=,-]+\])*'?:?)"#));
/// The calls of generated code, and the name of a secret that it reads from the environment.
static CODE: LazyLock<Regex> = LazyLock::new(|| {
    let variable = r#"(?:process\.env|os\.environ|System\.getenv|Environment\.GetEnvironmentVariable)[\[(]['"][^'"]+"#;
    expression(&format!(r"(?m)(^(?:await )?page\.[A-Za-z_.]+\(|\)\.[A-Za-z_]+\(|{variable})"))
});

fn expression(source: &str) -> Regex {
    Regex::new(source).expect("the expression is valid")
}

/// One caller's secrets and hidden URL parameters.
#[derive(Clone, Debug)]
pub(crate) struct Redactor {
    secrets: Vec<Arc<Secret>>,
    typed: Option<Arc<TypedFilter>>,
    url_params: Vec<String>,
}

impl Redactor {
    pub fn new(config: &Config) -> Self {
        let secrets = config.secrets.iter().filter(|(_, value)| !value.is_empty());
        let secrets = secrets.map(|(name, value)| Arc::new(Secret::new(name, value))).collect();
        Self { secrets, typed: None, url_params: config.redact_url_params.clone() }
    }

    pub(super) fn with(mut self, stored: &[Arc<StoredSecret>], typed: TypedFilter) -> Self {
        for secret in stored {
            let values = secret.value().map(str::to_owned).into_iter().chain(secret.codes());
            self.secrets.extend(values.map(|value| Arc::new(Secret::new(&secret.terms.name, &value))));
        }
        Self { typed: Some(Arc::new(typed)), ..self }
    }

    /// Makes the redactor also hide the stored secrets that anybody has typed in this session.
    pub fn cover_session(&self, id: &str) {
        self.typed.iter().for_each(|typed| typed.add_session(id));
    }

    /// The typed values that are not among the caller's own secrets.
    fn typed_secrets(&self) -> Vec<Arc<Secret>> {
        let mut typed = self.typed.as_deref().map(TypedFilter::secrets).unwrap_or_default();
        typed.retain(|typed| self.secrets.iter().all(|own| own.value != typed.value));
        typed
    }

    /// A redactor that also hides these values, each under its name.
    pub fn also_hiding<'a>(&self, values: impl Iterator<Item = (&'a str, &'a str)>) -> Self {
        let mut wider = self.clone();
        let values = values.filter(|(_, value)| !value.trim().is_empty());
        wider.secrets.extend(values.map(|(name, value)| Arc::new(Secret::new(name, value))));
        wider
    }

    /// True if there is anything to redact.
    pub fn is_active(&self) -> bool {
        !self.secrets.is_empty() || !self.url_params.is_empty() || !self.typed_secrets().is_empty()
    }

    /// Replaces each secret with its name, and hides the values of the URL parameters. Doing so twice changes nothing.
    pub fn redact(&self, text: String, syntax: Syntax) -> String {
        url_params::redact(self.hide_secrets(text, syntax), &self.url_params)
    }

    fn hide_secrets(&self, text: String, syntax: Syntax) -> String {
        let mut found = Vec::new();
        let typed = self.typed_secrets();
        for secret in self.secrets.iter().chain(&typed) {
            found.extend(secret.find(&text).into_iter().map(|place| (place, secret)));
        }
        if found.iter().any(|(place, _)| place.len() <= LONGEST_COINCIDENCE) {
            let spans = structure(&text, syntax);
            found.retain(|(place, _)| place.len() > LONGEST_COINCIDENCE || !spans.iter().any(|it| holds(it, place)));
        }
        if found.is_empty() {
            return text;
        }
        // If two secrets match at one place, the name of the one that matches completely is used.
        found.sort_by_key(|(place, secret)| (place.start, Reverse(place.end), text[place.clone()] != secret.value));
        let mut shown = String::with_capacity(text.len());
        let mut done = 0;
        for (place, secret) in found {
            if place.end > done {
                shown.extend([&text[done..place.start.max(done)], "<secret>", &secret.name, "</secret>"]);
                done = place.end;
            }
        }
        shown + &text[done..]
    }

    /// The names of the secrets that `text` shows.
    pub fn names_in(&self, text: &str) -> Vec<String> {
        let typed = self.typed_secrets();
        let shown = self.secrets.iter().chain(&typed).filter(|secret| !secret.find(text).is_empty());
        shown.map(|secret| secret.name.clone()).collect()
    }

    /// Undoes the redaction of `@playwright/mcp`, which replaces each exact value wherever it stands, refs included.
    pub fn reveal(&self, text: String) -> String {
        // A later replacement can lie inside the mark of an earlier one, so this repeats.
        let reveal_all = |text: String| {
            self.secrets.iter().fold(text, |text, it| text.replace(&format!("<secret>{}</secret>", it.name), &it.value))
        };
        (0..self.secrets.len()).fold(text, |text, _| if text.contains("<secret>") { reveal_all(text) } else { text })
    }

    /// Redacts JSON whose keys and numbers are structure.
    pub fn redact_strings(&self, json: &mut Value) {
        match json {
            Value::String(text) => *text = self.redact(std::mem::take(text), Syntax::Prose),
            Value::Array(items) => items.iter_mut().for_each(|item| self.redact_strings(item)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.redact_strings(field)),
            _ => {}
        }
    }

    /// Redacts JSON that is all a page's or a caller's. A number that shows a secret becomes a string.
    pub fn redact_json(&self, json: Value) -> Value {
        let redact = |text| self.redact(text, Syntax::Prose);
        match json {
            json if !self.is_active() => json,
            Value::String(text) => redact(text).into(),
            Value::Number(number) => match redact(number.to_string()) {
                shown if shown == number.to_string() => number.into(),
                shown => shown.into(),
            },
            Value::Array(items) => items.into_iter().map(|item| self.redact_json(item)).collect(),
            Value::Object(fields) => fields.into_iter().map(|(key, it)| (redact(key), self.redact_json(it))).collect(),
            other => other,
        }
    }

    /// Playwright writes a trace as it goes and knows of no secrets, so they are taken out of its text files afterwards.
    pub fn redact_trace(&self, trace: &Path) -> Result<()> {
        let redact_line = |line: &str| match serde_json::from_str(line) {
            Ok(mut event) => {
                self.redact_strings(&mut event);
                format!("{event}\n")
            }
            Err(_) => self.redact(format!("{line}\n"), Syntax::Prose),
        };
        for log in [trace.to_owned(), trace.with_extension("network")] {
            rewrite_text(&log, |text| text.lines().map(redact_line).collect())?;
        }
        files_in(&trace.with_file_name("resources"))
            .try_for_each(|resource| rewrite_text(&resource, |text| self.redact(text, Syntax::Prose)))
    }
}

/// Changes a text file in place. A missing file or a binary file is left alone.
pub(crate) fn rewrite_text(path: &Path, change: impl FnOnce(String) -> String) -> Result<()> {
    use io::ErrorKind::{InvalidData, IsADirectory, NotFound};
    let old = match fs::read_to_string(path) {
        Err(error) if matches!(error.kind(), InvalidData | IsADirectory | NotFound) => return Ok(()),
        read => read.map_err(Error::file("read", path))?,
    };
    let new = change(old.clone());
    if new == old { Ok(()) } else { fs::write(path, new).map_err(Error::file("write", path)) }
}

/// For each expression that applies, the spans of structure in order.
fn structure(text: &str, syntax: Syntax) -> Vec<Vec<Range<usize>>> {
    let special = match syntax {
        Syntax::Prose => None,
        Syntax::Snapshot => Some(&*SNAPSHOT),
        Syntax::Code => Some(&*CODE),
    };
    let spans = |expression: &Regex| {
        let mut spans = Vec::new();
        for groups in expression.captures_iter(text).flatten() {
            spans.extend(groups.iter().skip(1).flatten().map(|group| group.range()));
        }
        spans
    };
    special.into_iter().chain([&*COMMON]).map(spans).collect()
}

fn holds(spans: &[Range<usize>], place: &Range<usize>) -> bool {
    let started = spans.partition_point(|span| span.start <= place.start);
    spans[..started].last().is_some_and(|span| place.end <= span.end)
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use super::*;

    const LONG: &str = "sk-test-0123456789abcdefghijklmnopqrstuvwxyz@ABCDEFGH";

    fn redactor(secret: &str) -> Redactor {
        Redactor::new(&Config { secrets: [("KEY".into(), secret.into())].into(), ..Config::default() })
    }

    /// `§` in `expected` stands for the mark.
    #[track_caller]
    fn check(secret: &str, syntax: Syntax, text: &str, expected: &str) {
        let shown = redactor(secret).redact(text.into(), syntax);
        assert_eq!(shown, expected.replace('§', "<secret>KEY</secret>"));
        assert_eq!(redactor(secret).redact(shown.clone(), syntax), shown);
    }

    #[test]
    fn escapes_are_seen_through() {
        for (secret, text) in [
            ("P@ssw0rd!", "P%40ssw0rd!"),
            ("a b/é", "a+b%2f%C3%A9"),
            ("a b/é", "a%2520b/%25C3%25A9"),
            ("a b/é", r"a b\/\u00e9"),
            ("a b/é", "a&nbsp;b&#x2F;&eacute;"),
            ("a\"b<c", r#"a\\\"b\\u003cc"#),
            ("a\"b<c", "a%5C%22b%26lt%3Bc"),
            ("it's", "it''s"),
            ("it's", r"it\'s"),
            ("1a.b", r"\31 a\.b"),
            ("a😀b", r"a\ud83d\ude00b"),
            ("one  two\nthree", "one two↵three"),
            ("one\ntwo", "onetwo"),
            ("100%", "100%25"),
        ] {
            check(secret, Syntax::Prose, &format!("({text})"), "(§)");
        }
    }

    #[test]
    fn the_pieces_that_a_cut_leaves_are_hidden() {
        for (text, expected) in [
            ("<p>Key: sk-t…</p>", "<p>Key: §…</p>"),
            ("{key: sk-test-01…yz@ABCDEFGH}", "{key: §…§}"),
            ("sk-test-0123456789abcdefghijklmnopqrstuvwxyz%4…0ABCDEFGH", "§%4…0§"),
            (r#"token 's', "sk-test-01"... is not"#, r#"token 's', "§"... is not"#),
            (r#"token, ..."789abcdefghi"... is not"#, r#"token, ..."§"... is not"#),
            ("getByText('sk-test-01234')", "getByText('§')"),
            ("sk-test-0123456789abcdefghij and", "§ and"),
        ] {
            check(LONG, Syntax::Prose, text, expected);
        }
    }

    #[test]
    fn a_text_that_only_resembles_a_secret_stays() {
        for (secret, text) in [
            (LONG, "sk-test-9 and sk-test- and ABCDEFGH"),
            ("Password123!", "getByRole('textbox', { name: 'Password' })"),
            ("ada@shop.example", "help@shop.example"),
            ("ding123", "Loading..."),
            ("https://shop.example/reset/0123456789", "goto('https://shop.example/reset/')"),
        ] {
            check(secret, Syntax::Prose, text, text);
        }
    }

    #[test]
    fn a_short_secret_leaves_structure_alone() {
        let line = r#"- heading "1" [level=1] [ref=f1e1] [box=1,0,1,1]: a [level=1]"#;
        check("1", Syntax::Snapshot, line, r#"- heading "§" [level=1] [ref=f1e1] [box=1,0,1,1]: a [level=§]"#);
        check("button", Syntax::Snapshot, r#"  - button "button""#, r#"  - button "§""#);
        check(
            "12",
            Syntax::Prose,
            "Ref e12, page-2026-12-01T12-00-00-120Z.yml, 12",
            "Ref e12, page-2026-12-01T12-00-00-120Z.yml, §",
        );
        check("secret", Syntax::Prose, "a secret", "a §");
        check(
            "KEY",
            Syntax::Code,
            "await page.locator('a').fill(process.env['KEY']);",
            "await page.locator('a').fill(process.env['KEY']);",
        );
        check("page", Syntax::Code, "await page.goto('/page');", "await page.goto('/§');");
    }

    #[test]
    fn secrets_that_overlap_are_both_hidden() {
        let secrets = [("A", "tulip"), ("B", "tulip-field"), ("C", "field-mouse")];
        let secrets = secrets.map(|(name, value)| (name.into(), value.into())).into();
        let redactor = Redactor::new(&Config { secrets, ..Config::default() });
        assert_eq!(redactor.redact("tulip-field-mouse".into(), Syntax::Prose), "<secret>B</secret><secret>C</secret>");
    }

    /// One character in one of the ways to escape it.
    fn escape(character: char, way: u8) -> String {
        let mut units = [0; 2];
        match way {
            0 => character.to_string().bytes().map(|byte| format!("%{byte:02X}")).collect(),
            1 => character.encode_utf16(&mut units).iter().map(|unit| format!("\\u{unit:04x}")).collect(),
            2 => format!("&#{};", u32::from(character)),
            3 => format!("&#x{:x};", u32::from(character)),
            _ => character.to_string(),
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn any_mix_of_escapes_is_hidden(secret in r#"x[a-f0-9%&\\'"+;# é😀]{1,20}z"#, ways in vec(0..6u8, 22), outer in 0..3) {
            let inner: String = secret.chars().zip(ways).map(|(character, way)| escape(character, way)).collect();
            let text = match outer {
                0 => inner,
                1 => Value::from(inner).to_string(),
                _ => url::form_urlencoded::byte_serialize(inner.as_bytes()).collect(),
            };
            let shown = redactor(&secret).redact(text, Syntax::Prose);
            prop_assert_eq!(shown.trim_matches('"'), "<secret>KEY</secret>");
        }
    }
}

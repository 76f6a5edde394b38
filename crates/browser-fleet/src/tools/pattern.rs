//! Regular expressions from callers, in the dialect of JavaScript and at a bounded cost.

use std::{
    cell::Cell,
    time::{Duration, Instant},
};

use fancy_regex::{CompileError, Regex, RegexBuilder};

use crate::{Error, error::Result, fs::off_thread};

/// Only look-around and back-references backtrack, and they get this many steps a line.
const BACKTRACK_LIMIT: usize = 200_000;
const COMPILED_BYTES_LIMIT: usize = 2 << 20;
const TIME_LIMIT: Duration = Duration::from_secs(5);

pub(super) struct Pattern(Regex);

impl Pattern {
    /// `tool` and `argument` name where it came from, for the error.
    pub fn new(tool: &str, argument: &str, source: &str, flags: &str) -> Result<Self> {
        let invalid = |cause: String| {
            Error::Reported(format!(
                "Invalid arguments for tool \"{tool}\":\n✖ Invalid regular expression: {cause}\n  → at {argument}"
            ))
        };
        if let Some(flag) = flags.chars().find(|flag| !"dgimsuvy".contains(*flag)) {
            return Err(invalid(format!("unknown flag \"{flag}\"")));
        }
        let modes: String =
            flags.chars().filter(|flag| "ims".contains(*flag)).map(|flag| format!("(?{flag})")).collect();
        let anchor = if flags.contains('y') { r"\A" } else { "" };
        let mut builder = RegexBuilder::new(&format!("{modes}{anchor}(?:{})", from_javascript(source)));
        builder.backtrack_limit(BACKTRACK_LIMIT).delegate_size_limit(COMPILED_BYTES_LIMIT);
        builder.build().map(Self).map_err(|error| match error {
            fancy_regex::Error::CompileError(CompileError::InnerError(inner)) if inner.size_limit().is_some() => {
                invalid(format!("it is too large. Compiled, it may take {} MiB", COMPILED_BYTES_LIMIT >> 20))
            }
            other => invalid(other.to_string()),
        })
    }

    /// Tests texts, until the time for all of them is over. It blocks.
    pub fn matcher(self) -> impl Fn(&str) -> Result<bool> + Send {
        let spent = Cell::new(Duration::ZERO);
        move |text| {
            let started = Instant::now();
            let outcome = self.0.is_match(text);
            spent.set(spent.get() + started.elapsed());
            outcome
                .ok()
                .filter(|_| spent.get() < TIME_LIMIT)
                .ok_or_else(|| Error::refused("The regular expression takes too long to match. Simplify it."))
        }
    }

    /// The indexes of the lines that match.
    pub async fn matching(self, lines: Vec<String>) -> Result<Vec<usize>> {
        let matches = self.matcher();
        off_thread(move || {
            let mut found = Vec::new();
            for (index, line) in lines.iter().enumerate() {
                found.extend(matches(line)?.then_some(index));
            }
            Ok(found)
        })
        .await
    }
}

/// Escapes what JavaScript reads as a plain character and Rust's dialect does not.
fn from_javascript(source: &str) -> String {
    let mut out = String::new();
    let mut in_class = false;
    let mut rest = source.chars();
    while let Some(c) = rest.next() {
        let is_repetition = || {
            rest.as_str().split_once('}').is_some_and(|(counts, _)| {
                counts.starts_with(|c: char| c.is_ascii_digit())
                    && counts.chars().all(|c| c.is_ascii_digit() || c == ',')
            })
        };
        match c {
            '\\' => match rest.next() {
                Some(plain @ ('<' | '>' | '/')) => out.push(plain),
                escaped => {
                    out.extend([c].into_iter().chain(escaped));
                    if matches!(escaped, Some('p' | 'P' | 'u')) && rest.as_str().starts_with('{') {
                        out.extend(rest.next());
                    }
                }
            },
            '[' if !in_class && rest.as_str().starts_with("^]") => {
                rest.nth(1);
                out += r"[\s\S]";
            }
            '[' | '&' | '~' if in_class => out.extend(['\\', c]),
            '{' if !in_class && !is_repetition() => out += r"\{",
            _ => {
                in_class = c == '[' || in_class && c != ']';
                out.push(c);
            }
        }
    }
    out
}

#[cfg(test)]
mod tests {
    use super::Pattern;

    #[test]
    fn patterns_mean_what_they_mean_in_javascript() {
        let check = |source, flags, text, expected| {
            assert_eq!(
                Pattern::new("find", "regex", source, flags).unwrap().0.is_match(text).unwrap(),
                expected,
                "{source}"
            );
        };
        check("PAID", "i", "paid", true);
        check(r"\/api\/(?!old)", "", "/api/old", false);
        check("{a}", "", "{a}", true);
        check("a{2}", "", "aa", true);
        check("[[]ref", "", "[ref=e1]", true);
        check("a[^]b", "", "a\nb", true);
        check("(a+)+$", "", "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!", false);
        assert!(Pattern::new("find", "regex", "[", "").is_err());
    }
}

//! Patterns for addresses.

use fancy_regex::Regex;

use crate::{Error, error::Result};

/// Playwright's URL globs: `*` stays within a path segment, `**` does not, and `{a,b}` is either.
pub(crate) fn glob(pattern: &str) -> Result<Regex> {
    let invalid =
        |cause: &str| Error::Refused(format!("Invalid glob pattern {}: {cause}", serde_json::Value::from(pattern)));
    let mut source = String::from("^");
    let mut rest = pattern;
    let mut in_braces = false;
    while let Some(c) = rest.chars().next() {
        let stars = rest.len() - rest.trim_start_matches('*').len();
        let (piece, taken) = match c {
            '*' if stars == 1 => ("[^/]*".into(), 1),
            '*' if rest[stars..].starts_with('/') => {
                (if source.ends_with('/') { "(?:.+/)?" } else { ".*/" }.into(), stars + 1)
            }
            '*' => (".*".into(), stars),
            '{' if in_braces => return Err(invalid("nested '{' is not supported")),
            '}' if !in_braces => return Err(invalid("unmatched '}'")),
            '{' | '}' => {
                in_braces = c == '{';
                (if in_braces { "(?:" } else { ")" }.into(), 1)
            }
            ',' if in_braces => ("|".into(), 1),
            _ => {
                let skipped = usize::from(c == '\\' && rest.len() > 1);
                let end = skipped + rest[skipped..].chars().next().map_or(0, char::len_utf8);
                (fancy_regex::escape(&rest[skipped..end]), end)
            }
        };
        source += &piece;
        rest = &rest[taken..];
    }
    if in_braces {
        return Err(invalid("unmatched '{'"));
    }
    // A bare origin is requested with a slash.
    let is_bare_origin = pattern.split_once("://").is_some_and(|(_, rest)| !rest.contains('/'));
    Regex::new(&format!("{source}{}$", if is_bare_origin { "/?" } else { "" }))
        .map_err(|error| invalid(&error.to_string()))
}

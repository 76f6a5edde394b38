//! Playwright's URL globs: `*` stays within a path segment, `**` does not, and `{a,b}` is either.

use fancy_regex::Regex;
use url::Url;

use crate::{Error, error::Result};

/// A glob over a whole URL.
#[derive(Clone, Debug)]
pub(crate) struct UrlGlob {
    pattern: String,
    regex: Regex,
}

/// The URL that a caller waits for, given as a part of it or as a glob over all of it.
pub(crate) struct AwaitedUrl<'a> {
    pub pattern: &'a str,
    glob: Option<UrlGlob>,
}

impl UrlGlob {
    pub fn new(pattern: &str) -> Result<Self> {
        Ok(Self { pattern: pattern.to_owned(), regex: compile(pattern)? })
    }

    /// The glob for an entry of `--allowed-origins`: an origin, an origin with `*` for its port, or a bare host.
    pub fn for_origin(origin: &str) -> Result<Self> {
        Self::new(&match Url::parse(origin).map(|url| url.origin()) {
            _ if origin.contains("://") && origin.ends_with(":*") => format!("{origin}/**"),
            Ok(parsed) if parsed.is_tuple() => format!("{}/**", parsed.ascii_serialization()),
            _ => format!("*://{origin}/**"),
        })
    }

    pub fn as_str(&self) -> &str {
        &self.pattern
    }

    pub fn matches(&self, url: &str) -> bool {
        self.regex.is_match(url).unwrap_or(false)
    }

    /// Matches a URL whose query a hostile page may have chosen, for example to end in `?x=/search`.
    ///
    /// The query counts only if the glob has one, and nothing in the query can pass for a part of the path.
    pub fn matches_untrusted(&self, url: &str) -> bool {
        match url.split_once('?') {
            Some((path, query)) if self.pattern.contains('?') => {
                self.matches(&format!("{path}?{}", query.replace('/', "%2F").replace('?', "%3F")))
            }
            Some((path, _)) => self.matches(path),
            None => self.matches(url),
        }
    }
}

impl PartialEq for UrlGlob {
    fn eq(&self, other: &Self) -> bool {
        self.pattern == other.pattern
    }
}

impl Eq for UrlGlob {}

impl<'a> AwaitedUrl<'a> {
    /// Fails for an invalid glob. A pattern with no `*` never fails, since it may be meant as a part of the URL.
    pub fn new(pattern: &'a str) -> Result<Self> {
        let glob = UrlGlob::new(pattern);
        Ok(Self { pattern, glob: if pattern.contains('*') { Some(glob?) } else { glob.ok() } })
    }

    pub fn matches(&self, url: &str) -> bool {
        url.contains(self.pattern) || self.glob.as_ref().is_some_and(|glob| glob.matches(url))
    }
}

fn compile(pattern: &str) -> Result<Regex> {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn globs_match_as_playwrights_do() {
        let check = |pattern, url, expected| {
            assert_eq!(UrlGlob::new(pattern).unwrap().matches(url), expected, "{pattern} on {url}")
        };
        check("**/api/*", "http://a.example/api/x", true);
        check("**/api/*", "http://a.example/api/x/y", false);
        check("**/*.{png,jpg}", "http://a.example/b/c.jpg", true);
        check("http://a.example/**/c?d", "http://a.example/c?d", true);
        assert!(UrlGlob::new("{a").is_err());
    }

    #[test]
    fn an_origin_covers_its_own_urls_only() {
        let check = |origin, url, expected| {
            assert_eq!(UrlGlob::for_origin(origin).unwrap().matches(url), expected, "{origin} on {url}")
        };
        check("http://localhost:*", "http://localhost:81/a", true);
        check("a.example", "https://a.example/", true);
        check("https://a.example", "https://a.example.evil.example/", false);
    }

    #[test]
    fn a_wait_takes_a_part_of_the_url_or_a_glob_over_all_of_it() {
        let check = |pattern, expected| {
            let awaited = AwaitedUrl::new(pattern).unwrap();
            assert_eq!(awaited.matches("http://a.example/orders/7?q={"), expected, "{pattern}")
        };
        check("/orders/", true);
        check("q={", true);
        check("**/orders/*", true);
        check("/orders/*", false);
        assert!(AwaitedUrl::new("**/{a").is_err());
    }
}

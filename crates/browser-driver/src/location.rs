//! Origins of URLs, and positions in scripts and style sheets.

use url::Url;

use crate::{cdp, scripts::OWN_SOURCE};

const MAX_CALLERS: usize = 12;

/// The origin of a URL, which is opaque if the URL is invalid.
pub(crate) fn url_origin(url: &str) -> url::Origin {
    Url::parse(url).map_or_else(|_| url::Origin::new_opaque(), |url| url.origin())
}

/// A position in a script or a style sheet. Lines and columns count from 1.
#[derive(Clone, Debug, Eq, Hash, PartialEq)]
#[expect(missing_docs, reason = "the names say it")]
pub struct SourceLocation {
    pub url: String,
    pub line: u32,
    pub column: u32,
}

impl SourceLocation {
    /// The position at the end of a line of a stack trace, and the text that spells it.
    pub fn in_stack_line(line: &str) -> Option<(Self, &str)> {
        let call = line.trim_start().strip_prefix("at ")?;
        let written = match call.strip_suffix(')').and_then(|call| call.split_once(" (")) {
            Some((_, place)) => place,
            None => call.strip_prefix("async ").unwrap_or(call),
        };
        let mut parts = written.rsplitn(3, ':');
        let column = parts.next()?.parse().ok()?;
        let line = parts.next()?.parse().ok()?;
        Some((Self { url: parts.next()?.to_owned(), line, column }, written))
    }

    /// Takes a position as CDP gives it, counted from 0. Code with no URL has no location.
    pub(crate) fn from_cdp(url: &str, line: f64, column: f64) -> Option<Self> {
        (!url.is_empty()).then(|| Self { url: url.to_owned(), line: line as u32 + 1, column: column as u32 + 1 })
    }

    pub(crate) fn of_call_frame(frame: &cdp::CallFrame) -> Option<Self> {
        Self::from_cdp(&frame.url, frame.line_number, frame.column_number)
    }

    /// The call stack of a request's `Network.Initiator`, innermost first.
    pub(crate) fn of_initiator(initiator: &cdp::Initiator) -> Vec<Self> {
        let parser =
            initiator.line_number.and_then(|line| Self::from_cdp(&initiator.url, line, initiator.column_number));
        let places = initiator.stack.call_frames.iter().filter_map(Self::of_call_frame).chain(parser);
        places.filter(|place| place.url != OWN_SOURCE).take(MAX_CALLERS).collect()
    }

    /// True if the position is in a dependency. A problem there is usually fixed in the calling code.
    pub fn is_library(&self) -> bool {
        self.url.contains("/node_modules/")
    }
}

#[cfg(test)]
mod tests {
    use super::SourceLocation;

    #[test]
    fn a_stack_line_gives_its_place() {
        let place = |line| SourceLocation::in_stack_line(line).map(|(place, _)| (place.url, place.line, place.column));
        let expected = Some(("http://a.test:80/(x)/app.js".to_owned(), 3, 14));
        assert_eq!(place("    at gross (http://a.test:80/(x)/app.js:3:14)"), expected);
        assert_eq!(place("    at async http://a.test:80/(x)/app.js:3:14"), expected);
        assert_eq!([place("    at Array.map (<anonymous>)"), place("Error: at 10:30:00")], [None, None]);
    }
}

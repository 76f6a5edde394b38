//! A secrets file, read as Node's dotenv reads it. A `$` in a password is not a variable.

use std::path::Path;

use anyhow::{Result, ensure};
use browser_fleet::read_text;
use serde_json::{Map, Value};

const MAX_FILE_BYTES: usize = 1 << 20;
const QUOTES: [char; 3] = ['"', '\'', '`'];

/// The names and values in the file. Other lines are passed over with a warning.
pub fn read(path: &Path) -> Result<Value> {
    let text = read_text(path)?;
    ensure!(text.len() <= MAX_FILE_BYTES, "it is larger than {} MiB", MAX_FILE_BYTES >> 20);
    let (secrets, passed_over) = parse(&text);
    if !passed_over.is_empty() {
        // The lines themselves are not shown, since they may hold a secret.
        tracing::warn!(file = %path.display(), lines = ?passed_over, "lines that are not NAME=value were passed over");
    }
    Ok(secrets.into())
}

/// The secrets, and the numbers of the lines that are neither those nor comments.
fn parse(text: &str) -> (Map<String, Value>, Vec<usize>) {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let mut secrets = Map::new();
    let mut passed_over = Vec::new();
    let mut number = 1;
    let mut rest = text.as_str();
    while !rest.is_empty() {
        let start = rest.trim_start_matches(is_space_in_line);
        let exported = start.strip_prefix("export").filter(|after| after.starts_with(is_space));
        let assignment = exported.and_then(|after| name(after.trim_start_matches(is_space))).or_else(|| name(start));
        let end = match assignment {
            Some((name, written)) => {
                let (value, end) = value(written);
                secrets.insert(name.to_owned(), value.into());
                end
            }
            None if is_line_end(start) => start,
            None => {
                passed_over.push(number);
                start
            }
        };
        let next = end.split_once('\n').map_or("", |(_, next)| next);
        number += rest[..rest.len() - next.len()].matches('\n').count();
        rest = next;
    }
    (secrets, passed_over)
}

/// The name that `text` starts with, and what follows its `=`, or its `:` and a space.
fn name(text: &str) -> Option<(&str, &str)> {
    let after = text.trim_start_matches(|letter: char| letter.is_ascii_alphanumeric() || "_.-".contains(letter));
    let name = Some(&text[..text.len() - after.len()]).filter(|name| !name.is_empty())?;
    let after_colon = || after.strip_prefix(':')?.strip_prefix(is_space);
    Some((name, after.trim_start_matches(is_space).strip_prefix('=').or_else(after_colon)?))
}

/// The value that `written` starts with, and what follows it.
fn value(written: &str) -> (String, &str) {
    let (text, rest) = quoted(written.trim_start_matches(is_space))
        .unwrap_or_else(|| written.split_at(written.find(['#', '\n']).unwrap_or(written.len())));
    let text = text.trim_matches(is_space);
    let inner = QUOTES.iter().find_map(|quote| text.strip_prefix(*quote)?.strip_suffix(*quote)).unwrap_or(text);
    let value = if text.starts_with('"') { inner.replace("\\n", "\n").replace("\\r", "\r") } else { inner.to_owned() };
    (value, rest)
}

/// Splits `text` after a quotation that ends its line. That may span lines, and hold quotes that follow a backslash.
fn quoted(text: &str) -> Option<(&str, &str)> {
    let quote = text.chars().next().filter(|first| QUOTES.contains(first))?;
    let mut longest = None;
    for (at, _) in text.match_indices(quote).skip(1) {
        if is_line_end(text[at + 1..].trim_start_matches(is_space_in_line)) {
            longest = Some(text.split_at(at + 1));
        }
        if !text[..at].ends_with('\\') {
            break;
        }
    }
    longest
}

fn is_line_end(text: &str) -> bool {
    text.is_empty() || text.starts_with(['#', '\n'])
}

/// To JavaScript a byte-order mark is white space, and it stands inside files that were joined.
fn is_space(character: char) -> bool {
    character.is_whitespace() || character == '\u{feff}'
}

fn is_space_in_line(character: char) -> bool {
    character != '\n' && is_space(character)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[track_caller]
    fn check(text: &str, secrets: Value, passed_over: &[usize]) {
        let (found, lines) = parse(text);
        assert_eq!((Value::from(found), &lines[..]), (secrets, passed_over));
    }

    #[test]
    fn values_are_taken_as_they_stand() {
        check(
            "# note\r\nexport A = pa$$word # why\r\nB='x # y'\r\nC=\"two\r\nlines\"\r\nD=\r\nE=it's\nF: a:b\nG=a;b",
            json!({ "A": "pa$$word", "B": "x # y", "C": "two\nlines", "D": "", "E": "it's", "F": "a:b", "G": "a;b" }),
            &[],
        );
    }

    #[test]
    fn other_lines_are_passed_over_and_counted() {
        check(
            "[prod]\nsource ./common\nexport REGION\nA='1\n2'\nset B=2\nhttp://host\n; C=3\n=4\nA.b-c=5\nexport=6",
            json!({ "A": "1\n2", "A.b-c": "5", "export": "6" }),
            &[1, 2, 3, 6, 7, 8, 9],
        );
    }

    #[test]
    fn a_quotation_counts_only_if_it_ends_its_line() {
        check("A=\"open\nB=\"b\"", json!({ "A": "\"open", "B": "b" }), &[]);
        check("A='a'; x\nB='a' 'b'", json!({ "A": "'a'; x", "B": "a' 'b" }), &[]);
        check(r##"A="say \"#hi\"\n" # note"##, json!({ "A": "say \\\"#hi\\\"\n" }), &[]);
        check("A=`a\\n`\nA2=1\nA2=2", json!({ "A": "a\\n", "A2": "2" }), &[]);
    }
}

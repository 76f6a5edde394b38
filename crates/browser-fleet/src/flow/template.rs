//! Placeholders in the texts of a step. A value is put in so that it stays text where it stands.

use std::collections::BTreeMap;

use forge_primitives::catalogue::{Role, Tool};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

use super::address::{host_in, rebased};

/// What `encodeURIComponent` would escape, and a few more that are safe to.
const COMPONENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
/// The keys of a step, and of its elements, whose values are our own words.
const FIXED: [&str; 11] =
    ["tool", "at", "type", "role", "tag", "apartBy", "request", "operation", "redirectsTo", "necessity", "icon"];

/// Where a text is used.
#[derive(Clone, Copy, PartialEq)]
enum Usage {
    Text,
    /// What a page says back, in any letter case.
    Echo,
    Address,
    Code,
    Selector,
    Path,
    Number,
}

/// The usage of a text under this key of a step or of an element. Free-form arguments are read in the same way.
fn usage_of_key(key: &str) -> Option<Usage> {
    Some(match key {
        _ if FIXED.contains(&key) => return None,
        "url" | "href" | "address" | "tab" | "pattern" => Usage::Address,
        "heading" | "dialog" | "after" | "says" | "errors" => Usage::Echo,
        "selector" | "locator" => Usage::Selector,
        _ => Usage::Text,
    })
}

/// The usage of an argument. No parameter stands in a script, or in a word from a fixed set.
fn usage_of_role(role: Option<Role>) -> Option<Usage> {
    Some(match role {
        Some(
            Role::Script
            | Role::Keyword
            | Role::Operation
            | Role::Control
            | Role::Button
            | Role::Key
            | Role::StorageKey,
        ) => {
            return None;
        }
        Some(Role::Url | Role::UrlPattern) => Usage::Address,
        Some(Role::Code) => Usage::Code,
        Some(Role::Target) => Usage::Selector,
        Some(Role::File | Role::Input) => Usage::Path,
        Some(Role::Pixels) => Usage::Number,
        _ => Usage::Text,
    })
}

type Change<'a, E> = &'a mut dyn FnMut(&mut Value, Usage) -> Result<(), E>;

/// Visits each text of a step or of a part of one, and each number that may become a text.
fn visit<E>(json: &mut Value, usage: Option<Usage>, change: Change<'_, E>) -> Result<(), E> {
    let Some(usage) = usage else { return Ok(()) };
    match json {
        Value::Object(members) => {
            let tool = members.get("tool").and_then(|name| Tool::named(name.as_str()?));
            members.iter_mut().try_for_each(|(key, value)| match (tool, value) {
                (Some(tool), Value::Object(arguments)) if key == "arguments" => {
                    let (roles, controls) = tool.roles.controls_mut(arguments);
                    let mut all = controls.into_iter().flatten();
                    all.try_for_each(|(name, value)| visit(value, usage_of_role(roles.of(name)), change))
                }
                (_, value) => visit(value, usage_of_key(key), change),
            })
        }
        Value::Array(items) => items.iter_mut().try_for_each(|item| visit(item, Some(usage), change)),
        Value::Number(_) if usage != Usage::Number => Ok(()),
        Value::String(_) | Value::Number(_) => change(json, usage),
        _ => Ok(()),
    }
}

enum Piece<'a> {
    Literal(&'a str),
    Placeholder(&'a str),
}

pub(super) fn is_name(text: &str) -> bool {
    (1..=64).contains(&text.chars().count()) && text.chars().all(|it| it.is_alphanumeric() || "_- ".contains(it))
}

fn pieces(mut text: &str) -> Vec<Piece<'_>> {
    let mut all = Vec::new();
    while let Some(at) = text.find("{{") {
        all.push(Piece::Literal(&text[..at]));
        let rest = &text[at + 2..];
        let (piece, after) = match (rest.strip_prefix("{{"), rest.split_once("}}")) {
            (Some(after), _) => (Piece::Literal("{{"), after),
            (None, Some((name, after))) if is_name(name) => (Piece::Placeholder(name), after),
            _ => (Piece::Literal("{"), &text[at + 1..]),
        };
        all.push(piece);
        text = after;
    }
    all.push(Piece::Literal(text));
    all
}

pub(super) fn has_placeholder(text: &str) -> bool {
    pieces(text).iter().any(|piece| matches!(piece, Piece::Placeholder(_)))
}

pub(super) fn without_placeholders(text: &str) -> String {
    pieces(text).into_iter().map(|piece| if let Piece::Literal(literal) = piece { literal } else { " " }).collect()
}

/// Moves each address of a step from one origin to another.
pub(super) fn rebase(step: &mut Value, old: &str, new: &str) {
    let Ok(()) = visit::<std::convert::Infallible>(step, Some(Usage::Text), &mut |value, usage| {
        if let Some(moved) = value.as_str().filter(|_| usage == Usage::Address).and_then(|it| rebased(it, old, new)) {
            *value = moved.into();
        }
        Ok(())
    });
}

/// The names of the placeholders in a step.
pub(super) fn placeholders(mut step: Value) -> Vec<String> {
    let mut names = Vec::new();
    let Ok(()) = visit::<std::convert::Infallible>(&mut step, Some(Usage::Text), &mut |value, _| {
        for piece in pieces(value.as_str().unwrap_or_default()) {
            if let Piece::Placeholder(name) = piece {
                names.push(name.to_owned());
            }
        }
        Ok(())
    });
    names
}

/// Replaces each value in a recorded step by its placeholder, wherever it stands as a word of its own.
pub(super) fn generalise(step: &mut Value, values: &BTreeMap<String, String>) {
    let Ok(()) = visit::<std::convert::Infallible>(step, Some(Usage::Text), &mut |value, usage| {
        match value {
            Value::String(text) => *text = generalise_text(text, usage, values),
            number => {
                let named = values.iter().find(|(_, given)| given.parse::<f64>().ok() == number.as_f64());
                named.into_iter().for_each(|(name, _)| *number = format!("{{{{{name}}}}}").into());
            }
        }
        Ok(())
    });
}

/// The ways in which a value can be written there.
fn spellings(value: &str, usage: Usage) -> Vec<String> {
    let mut all = vec![value.to_owned()];
    match usage {
        Usage::Address => {
            let encoded = utf8_percent_encode(value, COMPONENT).to_string();
            all.extend([encoded.replace("%20", "+"), encoded, value.replace(' ', "%20"), value.replace(' ', "+")]);
        }
        Usage::Code | Usage::Selector => all.extend(['\'', '"'].map(|quote| escaped(value, quote))),
        _ => {}
    }
    all
}

fn escaped(value: &str, quote: char) -> String {
    value.replace('\\', "\\\\").replace(quote, &format!("\\{quote}"))
}

fn generalise_text(text: &str, usage: Usage, values: &BTreeMap<String, String>) -> String {
    let mut forms: Vec<_> =
        values.iter().flat_map(|(name, value)| spellings(value, usage).into_iter().map(move |it| (name, it))).collect();
    forms.sort_by_key(|(_, form)| std::cmp::Reverse(form.len()));
    // A host is never a value, though a whole origin or address may be.
    let host = host_in(text).filter(|_| usage == Usage::Address).unwrap_or_default();
    let login_start = text[..host.start].find("//").map_or(0, |slashes| slashes + 2);
    let spares_host =
        |start, end| start >= host.end || start == 0 && end >= host.end || start >= login_start && end < host.start;
    let mut made = String::new();
    let mut at = 0;
    while let Some(next) = text[at..].chars().next() {
        let stands_here = |form: &str| {
            let Some(here) = text.get(at..at + form.len()) else { return false };
            (here == form || usage == Usage::Echo && here.to_lowercase() == form.to_lowercase())
                && spares_host(at, at + form.len())
                && !is_within_word(text, at)
                && !is_within_word(text, at + form.len())
                && (usage != Usage::Code || may_stand_in_code(&text[..at], form))
        };
        let (written, length) = match forms.iter().find(|(_, form)| stands_here(form)) {
            Some((name, form)) => (format!("{{{{{name}}}}}"), form.len()),
            None if text[at..].starts_with("{{") => ("{{{{".to_owned(), 2),
            None => (next.to_string(), next.len_utf8()),
        };
        made += &written;
        at += length;
    }
    made
}

/// True if a word goes on over this place in a text. A number such as 5.99 is one word.
fn is_within_word(text: &str, at: usize) -> bool {
    let mut before = text[..at].chars().rev();
    let mut after = text[at..].chars();
    let is_digit = |it: Option<char>| it.is_some_and(|it| it.is_ascii_digit());
    match (before.next(), after.next()) {
        (last, Some('.' | ',')) => is_digit(last) && is_digit(after.next()),
        (Some('.' | ','), next) => is_digit(next) && is_digit(before.next()),
        (last, next) => last.is_some_and(is_in_word) && next.is_some_and(is_in_word),
    }
}

/// Scripts without spaces have no words that a value could be a part of.
fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() && character < '\u{2e80}'
}

/// Outside a string, a word of the code is no value, whatever it spells.
fn may_stand_in_code(before: &str, value: &str) -> bool {
    open_quote(before).is_some() || is_number(value) && !before.ends_with(['[', '.'])
}

pub(super) fn is_number(value: &str) -> bool {
    value.parse::<serde_json::Number>().is_ok()
}

/// The quote of the string that a piece of code ends in.
fn open_quote(code: &str) -> Option<char> {
    let mut open = None;
    let mut characters = code.chars();
    while let Some(character) = characters.next() {
        match (character, open) {
            ('\\', _) => drop(characters.next()),
            ('\'' | '"' | '`', None) => open = Some(character),
            _ if Some(character) == open => open = None,
            _ => {}
        }
    }
    open
}

/// Puts the values in. It fails with a sentence if one could not stay text.
pub(super) fn fill(step: &mut Value, values: &BTreeMap<String, String>) -> Result<(), String> {
    visit(step, Some(Usage::Text), &mut |json, usage| {
        let Value::String(template) = json else { return Ok(()) };
        let all = pieces(template);
        let is_alone = matches!(all[..], [Piece::Literal(""), _, Piece::Literal("")]);
        let mut text = String::new();
        for piece in all {
            text += &match piece {
                Piece::Literal(literal) => literal.to_owned(),
                Piece::Placeholder(name) => {
                    let value = values.get(name).ok_or_else(|| format!("{{{{{name}}}}} is no parameter"))?;
                    spell(value, usage, &text, is_alone).map_err(|rule| format!("the parameter {name} {rule}"))?
                }
            };
        }
        *json = match text.parse() {
            Ok(number) if usage == Usage::Number => Value::Number(number),
            _ => text.into(),
        };
        Ok(())
    })
}

fn spell(value: &str, usage: Usage, before: &str, is_alone: bool) -> Result<String, &'static str> {
    let is_step_in_path = matches!(value, "." | "..");
    Ok(match usage {
        Usage::Number if !is_number(value) => return Err("has to be a number"),
        Usage::Text | Usage::Echo | Usage::Number => value.to_owned(),
        Usage::Address if before.is_empty() => value.to_owned(),
        Usage::Address if is_step_in_path && !before.contains(['?', '#']) => {
            return Err("stands in a path, and cannot be only dots");
        }
        Usage::Address => utf8_percent_encode(value, COMPONENT).to_string(),
        Usage::Path if !is_alone && (is_step_in_path || value.contains(['/', '\\'])) => {
            return Err("stands in a file's name, and cannot hold a folder");
        }
        Usage::Path => value.to_owned(),
        Usage::Code if open_quote(before).is_none() && is_number(value) => format!("({value})"),
        // Were the quotes misread, as in a comment or a regular expression, this still could not run.
        Usage::Code if open_quote(before).is_none() => format!("\"{}\"", unicode_escaped(value)),
        Usage::Code => unicode_escaped(value),
        Usage::Selector => spell_in_selector(value, before)?,
    })
}

fn unicode_escaped(value: &str) -> String {
    let escape = |unit: u16| match u8::try_from(unit) {
        Ok(byte) if byte.is_ascii_alphanumeric() || byte == b' ' => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    value.encode_utf16().map(escape).collect()
}

fn spell_in_selector(value: &str, before: &str) -> Result<String, &'static str> {
    let is_plain = |extra: &str| value.chars().all(|it| it.is_alphanumeric() || extra.contains(it));
    // In `locator('[a="b"]')` the value is in two strings at once.
    let nested = |quote| before.rsplit(quote).next().and_then(open_quote);
    match open_quote(before) {
        _ if value.contains(char::is_control) => Err("stands in a selector, and cannot hold a line break"),
        Some(quote) => Ok(match nested(quote) {
            Some(inner) => escaped(&escaped(value, inner), quote),
            None if before.contains("locator(") && !is_plain("-_ ") => return Err(UNQUOTED),
            None => escaped(value, quote),
        }),
        None if is_plain("-_") || before.ends_with("text=") && is_plain("-_ .,@&") => Ok(value.to_owned()),
        None => Err(UNQUOTED),
    }
}

const UNQUOTED: &str = "stands in a selector without quotes, and so can hold only letters, digits, - and _";

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[track_caller]
    fn check(key: &str, recorded: &str, [was, now]: [&str; 2], expected: Result<&str, &str>) {
        let values = |value: &str| BTreeMap::from([("p".to_owned(), value.to_owned())]);
        let tool = match key {
            "url" => "browser_navigate",
            "text" => "browser_type",
            _ => "browser_evaluate",
        };
        let mut step = json!({ "tool": tool, "arguments": { key: recorded } });
        generalise(&mut step, &values(was));
        match (fill(&mut step, &values(now)), expected) {
            (Ok(()), Ok(expected)) => assert_eq!(step["arguments"][key], expected),
            (Err(rule), Err(part)) => assert!(rule.contains(part), "{rule}"),
            (outcome, _) => panic!("{outcome:?}: {step}"),
        }
    }

    #[test]
    fn a_value_is_replaced_only_as_a_word_of_its_own() {
        check("text", "Al and Alice", ["Al", "Bo"], Ok("Bo and Alice"));
        check("url", "http://127.0.0.1/a/1?n=11", ["1", "2"], Ok("http://127.0.0.1/a/2?n=11"));
        check("url", "shop.test/shop", ["shop", "x"], Ok("shop.test/x"));
        check("url", "http://a.test/b", ["http://a.test", "http://c.test"], Ok("http://c.test/b"));
        check("text", "5 at 5.99 or 1,5. Just 5.", ["5", "12"], Ok("12 at 5.99 or 1,5. Just 12."));
        check("function", "() => rows[1].title + 'title'", ["title", "x"], Ok("() => rows[1].title + 'x'"));
        check("text", "{{p}} {{{ Al", ["Al", "{{p}}"], Ok("{{p}} {{{ {{p}}"));
    }

    #[test]
    fn a_value_stays_text() {
        check("url", "http://a.test/?q=A+B", ["A B", "x&admin=1#"], Ok("http://a.test/?q=x%26admin%3D1%23"));
        check("url", "http://a.test/u/ada/edit", ["ada", ".."], Err("only dots"));
        check("function", "() => f('Al')", ["Al", "');x('"], Ok(r"() => f('\u0027\u0029\u003bx\u0028\u0027')"));
        check("function", "() => f(7)", ["7", "x()"], Ok(r#"() => f("x\u0028\u0029")"#));
        check("target", "[a=\"Al\"]", ["Al", "\"],b"], Ok("[a=\"\\\"],b\"]"));
        check("target", "locator('[a=\"Al\"]')", ["Al", "\"'"], Ok(r#"locator('[a="\\"\'"]')"#));
        check("target", "#row-Al a", ["Al", "x, button"], Err("without quotes"));
        check("filename", "out/Al.png", ["Al", "../x"], Err("folder"));
    }
}

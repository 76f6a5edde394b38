//! The body of a write, as the lines that a person approves.

use browser_driver::PausedWrite;
use serde_json::Value;

use crate::caller::{Caller, names_secret};

const MAX_FIELDS: usize = 200;
const MAX_FIELD_CHARS: usize = 2000;
const MAX_BODY_BYTES: usize = 4 << 20;
const MASK: &str = "••••••";
/// A shorter password is masked only where it is a whole field, since it would match other words.
const LEAST_SOUGHT_CHARS: usize = 6;

/// A line for each field. A last line says what was left out, so that nobody approves it unknowingly.
///
/// `passwords` are what the session's password fields have held.
pub(super) fn fields_of(write: &PausedWrite, passwords: &[String], caller: &Caller) -> Vec<String> {
    let body = String::from_utf8_lossy(&write.body[..write.body.len().min(MAX_BODY_BYTES)]);
    let boundary = write.content_type.split_once("boundary=").map(|(_, boundary)| boundary.trim_matches('"'));
    let mut fields = Vec::new();
    match (boundary, serde_json::from_str::<Value>(&body)) {
        (Some(boundary), _) => fields.extend(body.split(&format!("--{boundary}")).filter_map(part_of)),
        // A site may read the first of two members with one name, where we would show the last.
        (_, Ok(json @ (Value::Object(_) | Value::Array(_)))) if !repeats_a_name(&body, &json) => {
            flatten("", json, &mut fields)
        }
        _ if write.content_type.contains("urlencoded") || body.contains('=') && !body.contains(['\n', ' ', '{']) => {
            fields.extend(url::form_urlencoded::parse(body.as_bytes()).into_owned());
        }
        _ => fields.extend((!body.is_empty()).then(|| (String::new(), body.to_string()))),
    }
    let more = fields.len().saturating_sub(MAX_FIELDS);
    let mut lines = Vec::from_iter(
        fields
            .into_iter()
            .take(MAX_FIELDS)
            .map(|(name, value)| line_of(&name, masked(&name, caller.redact(value), passwords), caller)),
    );
    lines.extend((more > 0).then(|| format!("[{more} more fields are not shown]")));
    lines.extend(
        (write.has_more || write.body.len() > MAX_BODY_BYTES)
            .then(|| "[it has files or data that are not shown]".to_owned()),
    );
    lines
}

fn repeats_a_name(text: &str, json: &Value) -> bool {
    let members = |text: &str| text.replace(char::is_whitespace, "").matches("\":").count();
    members(text) > members(&json.to_string())
}

fn part_of(part: &str) -> Option<(String, String)> {
    let (head, value) = part.split_once("\r\n\r\n")?;
    let parameter = |name: &str| Some(head.split_once(&format!("; {name}=\""))?.1.split_once('"')?.0.to_owned());
    let value = parameter("filename")
        .map_or_else(|| value.trim_end_matches("\r\n").to_owned(), |file| format!("[the file {file}]"));
    Some((parameter("name").unwrap_or_default(), value))
}

fn flatten(path: &str, json: Value, fields: &mut Vec<(String, String)>) {
    match json {
        Value::Object(members) if !members.is_empty() => {
            let dot = if path.is_empty() { "" } else { "." };
            members.into_iter().for_each(|(name, value)| flatten(&format!("{path}{dot}{name}"), value, fields));
        }
        Value::Array(items) if !items.is_empty() => {
            items.into_iter().enumerate().for_each(|(index, item)| flatten(&format!("{path}[{index}]"), item, fields));
        }
        Value::String(text) => fields.push((path.to_owned(), text)),
        other => fields.push((path.to_owned(), other.to_string())),
    }
}

fn masked(name: &str, value: String, passwords: &[String]) -> String {
    if names_secret(name) && !value.is_empty() || passwords.contains(&value) {
        return MASK.to_owned();
    }
    let sought = passwords.iter().filter(|password| password.chars().count() >= LEAST_SOUGHT_CHARS);
    sought.fold(value, |value, password| value.replace(password, MASK))
}

fn line_of(name: &str, value: String, caller: &Caller) -> String {
    let line = caller.redact(if name.is_empty() { value } else { format!("{name}={value}") });
    let rest = line.chars().count().saturating_sub(MAX_FIELD_CHARS);
    // A line break or a change of direction could make one field look like another.
    let is_hidden = |it: char| it.is_control() || matches!(it, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let shown = line
        .chars()
        .take(MAX_FIELD_CHARS)
        .map(|it| if is_hidden(it) { it.escape_default().to_string() } else { it.into() });
    shown.chain((rest > 0).then(|| format!(" [{rest} more characters are not shown]"))).collect()
}

#[cfg(test)]
mod tests {
    use forge_primitives::{Role, SessionSlot};

    use super::*;

    #[track_caller]
    fn check(content_type: &str, body: &str, expected: &[&str]) {
        let caller =
            Caller::new(SessionSlot::named("p", "s", Role::Worker), Default::default(), None, Default::default());
        let write = PausedWrite {
            method: "POST".into(),
            url: String::new(),
            content_type: content_type.into(),
            body: body.into(),
            has_more: false,
        };
        assert_eq!(fields_of(&write, &["tulip-77".into()], &caller), expected);
    }

    #[test]
    fn each_kind_of_body_reads_as_its_fields() {
        check(
            "application/x-www-form-urlencoded",
            "to=A+B%0Aamount%3D1&new_password=x",
            &["to=A B\\namount=1", "new_password=••••••"],
        );
        check(
            "application/json",
            r#"{"a": {"b": [1, "x"], "api-key": "k"}}"#,
            &["a.b[0]=1", "a.b[1]=x", "a.api-key=••••••"],
        );
        check("application/json", r#"{"n": 900, "n": 1}"#, &[r#"{"n": 900, "n": 1}"#]);
        let parts = "--B\r\nContent-Disposition: form-data; name=\"n\"\r\n\r\n2\r\n--B\r\nContent-Disposition: form-data; name=\"f\"; filename=\"a.txt\"\r\n\r\nx\r\n--B--\r\n";
        check("multipart/form-data; boundary=B", parts, &["n=2", "f=[the file a.txt]"]);
        check("text/plain", "two words", &["two words"]);
    }

    #[test]
    fn a_password_is_masked_under_any_name_and_an_amount_is_not() {
        check(
            "",
            "u=tulip-77&tokenAmount=5000&access_token=a",
            &["u=••••••", "tokenAmount=5000", "access_token=••••••"],
        );
        check("text/plain", "login ada tulip-77", &["login ada ••••••"]);
    }
}

//! Hides the values of named parameters in the queries and fragments of the URLs in a text.

const STARTS: [char; 3] = ['?', '&', '#'];

/// Besides the next parameter, what surrounds a URL in prose, Markdown, code and JSON ends a value.
fn ends_value(c: char) -> bool {
    c.is_whitespace() || "&#\"'`<>()[]\\".contains(c)
}

/// The case of a name does not matter.
pub(crate) fn redact(text: String, names: &[String]) -> String {
    if names.is_empty() {
        return text;
    }
    let mut shown = String::with_capacity(text.len());
    let mut rest = text.as_str();
    while let Some(start) = rest.find(STARTS) {
        let (before, parameter) = rest.split_at(start + 1);
        shown += before;
        rest = parameter;
        let named = names.iter().filter(|name| !name.is_empty()).find_map(|name| {
            let (given, after) = parameter.split_at_checked(name.len())?;
            let value = after.strip_prefix('=').filter(|_| given.eq_ignore_ascii_case(name))?;
            Some((given, value))
        });
        let Some((name, value)) = named else { continue };
        let length = value.find(ends_value).unwrap_or(value.len());
        shown.extend([name, "=", if length == 0 { "" } else { "<redacted>" }]);
        rest = &value[length..];
    }
    shown + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_named_parameters_lose_their_values() {
        let check = |text: &str, expected| assert_eq!(redact(text.into(), &["code".into(), "key".into()]), expected);
        check("[a](/in?CODE=7&page=2#key=é/?)", "[a](/in?CODE=<redacted>&page=2#key=<redacted>)");
        check("/in?barcode=7&codes=8&code=&é code=9?", "/in?barcode=7&codes=8&code=&é code=9?");
        check("goto('/in?code=<redacted>');", "goto('/in?code=<redacted>');");
    }
}

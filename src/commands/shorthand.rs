//! A tool call as a shell writes it: `click e5`. Names and the order of arguments come from the tools' schemas.

use anyhow::{Context, Result, bail, ensure};
use forge_mcp::ToolSpec;
use forge_primitives::Arguments;
use serde_json::Value;

const PREFIX: &str = "browser_";
/// These describe a target or choose a session. They are given only by name, unless a tool is about that session.
const NAMED_ONLY: [&str; 5] = ["element", "startElement", "endElement", "sessionId", "instanceId"];
/// What a selector can have before its `=`.
const SELECTOR_ENGINES: [&str; 9] =
    ["aria-ref", "css", "data-test", "data-test-id", "data-testid", "id", "role", "text", "xpath"];
const TARGET: &str = "target";

/// The tool that `word` stands for: by its name, with or without the prefix, or by the one name that has that word.
pub fn tool<'a>(word: &str, specs: &[&'a ToolSpec]) -> Result<Option<&'a ToolSpec>> {
    // The debugging tools have a screenshot too.
    let word = if word == "screenshot" { "take_screenshot".to_owned() } else { word.replace('-', "_") };
    let short = |spec: &&ToolSpec| spec.name.strip_prefix(PREFIX).unwrap_or(&spec.name).to_owned();
    if let Some(spec) = specs.iter().find(|spec| spec.name == word || short(spec) == word) {
        return Ok(Some(spec));
    }
    let like: Vec<_> = specs.iter().copied().filter(|spec| short(spec).split('_').any(|part| part == word)).collect();
    match like[..] {
        [] => Ok(None),
        [only] => Ok(Some(only)),
        _ => bail!("{word:?} could be any of: {}", like.iter().map(short).collect::<Vec<_>>().join(", ")),
    }
}

/// Words that are not `KEY=VALUE` fill the required arguments in order, and then the others. A list takes all the rest.
pub fn arguments(words: &[String], schema: &Value) -> Result<Arguments> {
    let properties = schema["properties"].as_object().cloned().unwrap_or_default();
    let is_required = |name: &str| schema["required"].as_array().is_some_and(|all| all.iter().any(|it| it == name));
    let has_target = words.iter().any(|word| key_of(word) == Some(TARGET));
    let is_named = |(index, word): &(usize, &String)| {
        // In `type text=Name Ada` the first word is the target, although the tool has an argument `text`.
        let is_target = *index == 0 && is_required(TARGET) && !has_target && is_selector(word);
        !is_target && key_of(word).is_some_and(|key| properties.contains_key(key))
    };
    let (named, others): (Vec<_>, Vec<_>) = words.iter().enumerate().partition(is_named);
    let mut arguments: Arguments = named.into_iter().filter_map(|(_, word)| pair(word)).collect();
    let mut others: Vec<_> = others.into_iter().map(|(_, word)| word).collect();
    if properties.contains_key(TARGET)
        && !is_required(TARGET)
        && !has_target
        && let Some(index) = others.iter().position(|word| is_selector(word))
    {
        arguments.insert(TARGET.into(), others.remove(index).as_str().into());
    }

    let takes_word = |name: &str| !NAMED_ONLY.contains(&name) || is_required(name) || properties.len() == 1;
    let mut open: Vec<_> = properties.iter().collect();
    open.retain(|(name, _)| !arguments.contains_key(*name) && takes_word(name));
    open.sort_by_key(|(name, property)| !is_required(name) || property.get("default").is_some());
    let mut open = open.into_iter().peekable();
    for word in others {
        // A selector such as `text=Save` has this form too, so it is an unknown argument only if nothing is missing.
        let is_awaited = open.peek().is_some_and(|(name, it)| {
            is_required(name) && it.get("default").is_none() && !arguments.contains_key(*name)
        });
        if let Some((key, value)) = pair(word).filter(|_| !is_awaited) {
            arguments.insert(key, value);
            continue;
        }
        let (name, property) =
            *open.peek().with_context(|| format!("{word:?} is not KEY=VALUE, and no argument is left for it"))?;
        if property["type"] == "array" && !word.starts_with('[') {
            let items = arguments.entry(name).or_insert_with(|| Value::Array(Vec::new()));
            items.as_array_mut().into_iter().for_each(|items| items.push(word.as_str().into()));
        } else {
            ensure!(
                arguments.insert(name.clone(), word.as_str().into()).is_none(),
                "give {name} as words or as JSON, not both"
            );
            open.next();
        }
    }
    Ok(arguments)
}

fn key_of(word: &str) -> Option<&str> {
    let (key, _) = word.split_once('=')?;
    (!key.is_empty() && key.chars().all(|it| it.is_alphanumeric() || "_-".contains(it))).then_some(key)
}

fn is_selector(word: &str) -> bool {
    key_of(word).is_some_and(|key| SELECTOR_ENGINES.contains(&key) && !word[key.len()..].starts_with("=>"))
}

fn pair(word: &str) -> Option<(String, Value)> {
    let key = key_of(word)?;
    Some((key.to_owned(), word[key.len() + 1..].into()))
}

#[cfg(test)]
mod tests {
    use forge_mcp::{Family, McpServerBuilder};
    use serde_json::json;

    use super::*;

    fn parse(line: &[&str]) -> Result<Value> {
        let server =
            Family::ALL.iter().copied().fold(McpServerBuilder::new().lean(true), McpServerBuilder::family).build()?;
        let spec = tool(line[0], &server.specs())?.context("no such tool")?.clone();
        let words: Vec<String> = line[1..].iter().map(|word| (*word).to_owned()).collect();
        Ok(json!([spec.name, arguments(&words, &spec.input_schema)?]))
    }

    #[track_caller]
    fn check(line: &[&str], expected: Value) {
        assert_eq!(parse(line).unwrap(), expected);
    }

    #[test]
    fn words_fill_the_arguments_that_a_schema_requires() {
        check(&["click", "e5"], json!(["browser_click", { "target": "e5" }]));
        check(
            &["click", "text=Save", "button=right"],
            json!(["browser_click", { "target": "text=Save", "button": "right" }]),
        );
        check(&["browser_click", "target=e5", "speed=1"], json!(["browser_click", { "target": "e5", "speed": "1" }]));
        check(&["type", "e5", "a=b"], json!(["browser_type", { "target": "e5", "text": "a=b" }]));
        check(&["navigate", "http://a.test/?q=1"], json!(["browser_navigate", { "url": "http://a.test/?q=1" }]));
        check(
            &["select", "e5", "Red", "Blue"],
            json!(["browser_select_option", { "target": "e5", "values": ["Red", "Blue"] }]),
        );
        check(&["tabs", "select", "1"], json!(["browser_tabs", { "action": "select", "index": "1" }]));
        check(&["navigate-back"], json!(["browser_navigate_back", {}]));
    }

    #[test]
    fn a_word_names_the_session_only_for_a_tool_that_is_about_one() {
        check(&["close_session", "shop"], json!(["close_session", { "sessionId": "shop" }]));
        check(
            &["resume_session", "shop", "a.test"],
            json!(["resume_session", { "sessionId": "shop", "url": "a.test" }]),
        );
        check(&["instance_create", "one"], json!(["browser_instance_create", { "instanceId": "one" }]));
        check(&["instance_close", "one"], json!(["browser_instance_close", { "instanceId": "one" }]));
        assert!(parse(&["navigate_back", "shop"]).is_err());
    }

    #[test]
    fn a_selector_with_an_equals_sign_is_the_target() {
        check(&["read", "role=dialog"], json!(["browser_read", { "target": "role=dialog" }]));
        check(
            &["snapshot", "depth=2", "text=Cart"],
            json!(["browser_snapshot", { "depth": "2", "target": "text=Cart" }]),
        );
        check(&["type", "text=Name", "Ada"], json!(["browser_type", { "target": "text=Name", "text": "Ada" }]));
        check(&["type", "text=Ada", "target=e5"], json!(["browser_type", { "target": "e5", "text": "Ada" }]));
        check(&["wait", "text=Done"], json!(["browser_wait", { "text": "Done" }]));
        check(&["evaluate", "id=>1"], json!(["browser_evaluate", { "function": "id=>1" }]));
        check(
            &["evaluate", "e=>e.id", "id=a"],
            json!(["browser_evaluate", { "function": "e=>e.id", "target": "id=a" }]),
        );
        check(&["read", "maxchars=5"], json!(["browser_read", { "maxchars": "5" }]));
    }

    #[test]
    fn what_cannot_be_told_is_refused() {
        assert!(parse(&["network"]).unwrap_err().to_string().contains("network_requests, network_request"));
        assert!(parse(&["navigate", "a", "b"]).unwrap_err().to_string().contains("\"b\" is not KEY=VALUE"));
    }
}

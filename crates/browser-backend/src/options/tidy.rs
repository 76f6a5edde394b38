//! Brings a configuration file that upstream would take into the form that our types read.

use browser_fleet::config::{ContextConfig, LaunchConfig};
use serde_json::{Map, Value, json};

use super::{flags, set};

/// Editors add the first to get completion, and `browser_get_config` shows the second.
const INERT_KEYS: [&str; 2] = ["$schema", "configFile"];
/// Upstream once read these, or cannot get a value for them from a file, and passes them over.
const RETIRED_KEYS: [(&str, &str); 7] = [
    ("", "outputMode"),
    ("", "saveTrace"),
    ("", "saveVideo"),
    ("", "vision"),
    ("/browser/launchOptions", "assistantMode"),
    ("/browser/launchOptions", "logger"),
    ("/browser/contextOptions", "logger"),
];
/// The keys for which null has another meaning than a missing key.
const NULLABLE_KEYS: [&str; 5] = ["colorScheme", "contrast", "forcedColors", "reducedMotion", "viewport"];
/// Counts of milliseconds that no flag sets.
const DURATIONS: [&str; 3] = ["browser.launchOptions.slowMo", "browser.launchOptions.timeout", "timeouts.expect"];

pub fn tidy(layer: &mut Value) {
    if let Some(keys) = layer.as_object_mut() {
        keys.retain(|key, _| !INERT_KEYS.contains(&key.as_str()));
    }
    for (section, key) in RETIRED_KEYS {
        if layer.pointer_mut(section).and_then(|keys| keys.as_object_mut()?.shift_remove(key)).is_some() {
            tracing::warn!("the configuration key {key} has no effect, as in @playwright/mcp");
        }
    }
    sort_options(layer);
    tidy_values(layer, "");
}

/// On a profile, upstream gives Playwright its launch and context options as one object, so a key works in either.
fn sort_options(layer: &mut Value) {
    let launch = json!(LaunchConfig::default());
    let context = json!(ContextConfig::default());
    let is_for_launch = |key: &str| launch.get(key).is_some();
    let is_for_context = |key: &str| context.get(key).is_some() || NULLABLE_KEYS.contains(&key);
    for (key, value) in take(layer, "launchOptions", |key| is_for_context(key) && !is_for_launch(key)) {
        if layer["browser"]["contextOptions"].get(&key).is_none() {
            set(layer, &format!("browser.contextOptions.{key}"), value);
        }
    }
    for (key, value) in take(layer, "contextOptions", |key| is_for_launch(key) && !is_for_context(key)) {
        set(layer, &format!("browser.launchOptions.{key}"), value);
    }
}

fn take(layer: &mut Value, section: &str, is_wanted: impl Fn(&str) -> bool) -> Map<String, Value> {
    let Some(Value::Object(keys)) = layer.pointer_mut(&format!("/browser/{section}")) else { return Map::new() };
    let (taken, left) = std::mem::take(keys).into_iter().partition(|(key, _)| is_wanted(key));
    *keys = left;
    taken
}

/// Drops null keys, and makes numbers whole: to JavaScript `800.0` is `800`, and a port may be `"8931"`.
fn tidy_values(value: &mut Value, key: &str) {
    let is_count = DURATIONS.contains(&key) || matches!(flags::kind_of(key), Some(flags::Kind::Number));
    match value {
        Value::Object(keys) => {
            keys.retain(|name, value| !value.is_null() || NULLABLE_KEYS.contains(&name.as_str()));
            for (name, value) in keys {
                tidy_values(value, format!("{key}.{name}").trim_start_matches('.'));
            }
        }
        Value::Number(_) | Value::String(_) if is_count => {
            let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            // A value that is not a number is kept, so that the type check reports it.
            if let Ok(count) = flags::Kind::Number.parse(&[&text]) {
                *value = count;
            }
        }
        Value::Number(number) if key.starts_with("secrets.") => *value = number.to_string().into(),
        Value::Number(number) if number.is_f64() => {
            let whole = number.as_f64().filter(|number| number.fract() == 0.0 && number.abs() < 1e15);
            *number = whole.map_or(number.clone(), |whole| (whole as i64).into());
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_upstream_takes_keeps_its_meaning() {
        let mut layer = json!({
            "configFile": "a.json", "saveTrace": true, "outputDir": null, "secrets": { "PIN": 1234 },
            "server": { "port": "8931" }, "timeouts": { "action": 1500.4, "expect": "soon" },
            "browser": {
                "launchOptions": { "locale": "de", "timezoneId": "UTC", "args": null, "slowMo": 2.5, "typo": 1 },
                "contextOptions": { "locale": "fr", "headless": true, "viewport": null },
            },
        });
        tidy(&mut layer);
        let browser = json!({
            "launchOptions": { "slowMo": 3, "typo": 1, "headless": true },
            "contextOptions": { "locale": "fr", "timezoneId": "UTC", "viewport": null },
        });
        let timeouts = json!({ "action": 1500, "expect": "soon" });
        assert_eq!(
            layer,
            json!({ "secrets": { "PIN": "1234" }, "server": { "port": 8931 }, "timeouts": timeouts, "browser": browser })
        );
    }
}

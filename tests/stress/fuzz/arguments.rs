//! The first byte picks one of upstream's tools, and each line after it is the value of one argument.
#![no_main]

#[path = "../../../crates/forge-mcp/src/arguments.rs"]
mod arguments;

use std::sync::LazyLock;

use serde_json::Value;

static SCHEMAS: LazyLock<Vec<Value>> = LazyLock::new(|| {
    let capture: Value =
        serde_json::from_str(include_str!("../../../specs/playwright-mcp-tools.json")).expect("it is JSON");
    capture["tools"].as_array().into_iter().flatten().map(|entry| entry["tool"]["inputSchema"].clone()).collect()
});

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((tool, rest)) = data.split_first() else { return };
    let schema = &SCHEMAS[usize::from(*tool) % SCHEMAS.len()];
    let text = String::from_utf8_lossy(rest);
    let names = schema["properties"].as_object().into_iter().flatten().map(|(name, _)| name.as_str()).chain(["ref"]);
    let values = text.split('\n').map(|line| serde_json::from_str(line).unwrap_or_else(|_| line.into()));
    match arguments::conform(names.map(str::to_owned).zip(values).collect(), schema).arguments {
        Ok(once) => {
            let twice = arguments::conform(once.clone(), schema);
            assert_eq!((twice.arguments, twice.unknown), (Ok(once), Vec::new()));
        }
        Err(faults) => assert!(!faults.is_empty()),
    }
});

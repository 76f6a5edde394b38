//! The first byte is the size of each read, and the rest is what Chromium's pipe delivers.
#![no_main]

#[path = "../../../crates/browser-driver/src/cdp/framing.rs"]
mod framing;

use serde_json::Value;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((size, stream)) = data.split_first() else { return };
    let mut framer = framing::Framer::default();
    let mut messages = Vec::new();
    for chunk in stream.to_vec().chunks_mut(usize::from(*size) + 1) {
        framer.feed(chunk, |message| messages.push(message.to_vec()));
    }
    let mut expected: Vec<_> = stream.split(|byte| *byte == 0).collect();
    expected.pop();
    assert_eq!(messages, expected);

    for mut message in messages {
        let before = serde_json::from_slice::<Value>(&message);
        // This reading checks the grammar, and lets half a surrogate pair pass.
        let is_json =
            str::from_utf8(&message).is_ok_and(|text| serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok());
        framing::repair_surrogates(&mut message);
        match (before, serde_json::from_slice::<Value>(&message)) {
            (Ok(before), after) => assert_eq!(Some(before), after.ok()),
            (_, Err(error)) if is_json => {
                assert!(!error.to_string().contains("surrogate") && !error.to_string().contains("escape"))
            }
            _ => {}
        }
    }
});

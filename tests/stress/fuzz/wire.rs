//! The input is what arrives on the daemon's socket. Whatever is understood has to survive being sent on.
#![no_main]

#[expect(dead_code, reason = "only reading and writing are fuzzed")]
#[path = "../../../crates/browser-backend/src/daemon/wire.rs"]
mod wire;

use futures_util::FutureExt;
use serde::{Serialize, de::DeserializeOwned};

fn read<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    wire::Inbox::new(bytes).next().now_or_never().expect("memory does not block").ok()
}

fn check<T: DeserializeOwned + Serialize + PartialEq + std::fmt::Debug>(bytes: &[u8]) {
    let Some(message) = read::<T>(bytes) else { return };
    let mut sent = Vec::new();
    wire::send(&mut sent, &message).now_or_never().expect("memory does not block").expect("a message serializes");
    assert_eq!(read(&sent), Some(message));
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    check::<wire::Greeting>(data);
    check::<wire::Welcome>(data);
    check::<wire::ToDaemon>(data);
    check::<wire::FromDaemon>(data);
    if let Some(wire::Greeting::Calls { settings, .. }) = read(data) {
        let _ = serde_json::from_value::<browser_fleet::Settings>(settings);
    }
});

//! A scratch home with its agents, and a site for them to visit.

mod agent;
mod site;
mod theirs;
mod world;

use std::time::{Duration, Instant};

pub use agent::{Agent, Answer, Pending};
pub use site::{Reply, Site, everywhere};
pub use theirs::Theirs;
pub use world::{World, is_running, kill, signal};

pub const SESSIONS: &[&str] = &["--families", "sessions,instances"];

/// Generous, since it only ends a test that has failed.
pub const PATIENCE: Duration = Duration::from_secs(90);

/// Waits until `condition` gives a value.
#[track_caller]
pub fn until<T>(what: &str, mut condition: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(value) = condition() {
            return value;
        }
        assert!(start.elapsed() < PATIENCE, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

//! Serving over HTTP.

mod access;
mod client;
mod faults;
mod logins;
mod sessions;
mod tokens;

pub use client::Server;

use crate::support::{World, until};

fn create_token(world: &World, flags: &[&str]) -> String {
    world.output(&[&["token", "create"], flags].concat()).trim().to_owned()
}

fn session_count(world: &World) -> usize {
    world.status()["sessions"].as_array().map_or(0, Vec::len)
}

#[track_caller]
fn until_sessions(world: &World, count: usize) {
    until("the number of sessions", || (session_count(world) == count).then_some(()));
}

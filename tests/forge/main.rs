//! Drives the real binary and a real Chromium, as users do.

mod attached;
mod commands;
mod desks;
mod faults;
mod flags;
mod fleet;
mod healing;
mod http;
mod sessions;
mod settling;
mod state;
mod support;

//! Drives the real binary and a real Chromium, as users do.

mod attached;
mod commands;
mod desks;
mod extensions;
mod faults;
mod flags;
mod fleet;
mod healing;
mod http;
mod person;
mod relay;
mod sessions;
mod settling;
mod state;
mod support;

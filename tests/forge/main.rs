//! Drives the real binary and a real Chromium, as users do.

mod attached;
mod commands;
mod desks;
mod faults;
mod fleet;
mod healing;
mod sessions;
mod settling;
mod state;
mod support;

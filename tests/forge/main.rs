//! Drives the real binary and a real Chromium, as users do.

mod actions;
mod attached;
mod commands;
mod dashboard;
mod desks;
mod engine;
mod extensions;
mod faults;
mod flags;
mod fleet;
mod healing;
mod http;
mod page_tools;
mod person;
mod playwright;
mod relay;
mod sessions;
mod settling;
mod state;
mod support;
mod transcript;
mod video;
mod windows;

//! Drives the real binary and a real Chromium, as users do.

mod fleet;
mod support;

//! What each family of tools does with the fleet's sessions.

pub(crate) mod actions;
pub(crate) mod batch;
pub(crate) mod browser;
pub(crate) mod entries;
pub(crate) mod flows;
pub(crate) mod hand_off;
pub(crate) mod lending;
pub(crate) mod profile;
pub(crate) mod script;
pub(crate) mod sessions;
mod steps;

//! The `playwright` engine: a session that is live in an `@playwright/mcp` child, not in a browser of ours.

mod calls;
mod child;
mod keeping;
mod launch;
mod newer;
mod opening;

use std::{sync::Arc, time::Duration};

pub(crate) use child::Child;

use super::{Record, Session};
use crate::config::{BrowserConfig, Engine};

impl Record {
    /// Has the session run on the engine, and the kind of browser, that these settings ask for.
    pub fn follow_engine(&mut self, config: &BrowserConfig) {
        (self.engine, self.browser_name) = (config.engine(), config.browser_name);
    }
}

impl Session {
    pub fn uses_child(&self) -> bool {
        self.state().record.engine == Engine::Playwright
    }

    pub fn child(&self) -> Option<Arc<Child>> {
        self.state().child.clone()
    }

    /// Whether it has a browser, on either engine.
    pub fn is_open(&self) -> bool {
        self.live().is_some() || self.child().is_some()
    }

    /// How long its child may go unused.
    pub fn child_idle_timeout(&self) -> Option<Duration> {
        self.child().and_then(|child| child.caller.lock().idle_timeout(child.config.is_headless()))
    }
}

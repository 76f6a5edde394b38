//! The interception, offline mode and throttling that are in force in one tab.

use std::sync::Arc;

use parking_lot::Mutex;

use crate::{
    Result, Tab,
    cdp::{self, AnyCommand},
    context::intercept,
};

/// The CPU and network throttling of a tab.
#[derive(Clone, Copy)]
pub struct Throttling {
    /// The factor by which the CPU is slowed.
    pub slowdown: f64,
    /// The emulated network, or `None` for the real one.
    pub link: Option<NetworkSpeed>,
}

/// A slow network.
#[derive(Clone, Copy)]
#[expect(missing_docs, reason = "the names say it")]
pub struct NetworkSpeed {
    pub latency_ms: f64,
    pub down_bytes_per_second: f64,
    pub up_bytes_per_second: f64,
}

/// A throughput of -1 is unlimited.
pub(crate) fn network_conditions(offline: bool, link: Option<NetworkSpeed>) -> AnyCommand {
    cdp::EmulateNetworkConditions {
        offline,
        latency: link.map_or(0.0, |link| link.latency_ms),
        download_throughput: link.map_or(-1.0, |link| link.down_bytes_per_second),
        upload_throughput: link.map_or(-1.0, |link| link.up_bytes_per_second),
    }
    .into()
}

pub(crate) struct NetworkRules {
    pub tab: Arc<Tab>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    is_seeding: bool,
    was_offline: bool,
    throttling: Option<Throttling>,
    bypasses_service_workers: bool,
}

impl NetworkRules {
    pub fn new(tab: Arc<Tab>) -> Self {
        Self { tab, state: Mutex::default() }
    }

    /// The commands that put the rules in force in a session.
    pub fn commands(&self) -> Vec<AnyCommand> {
        let context = self.tab.context();
        let mut state = self.state.lock();
        let mut commands = vec![intercept::command(context, state.is_seeding)];
        // A page that was never offline or throttled needs no network conditions.
        state.was_offline |= context.is_offline();
        if state.was_offline || state.throttling.is_some() {
            commands.push(network_conditions(context.is_offline(), state.throttling.and_then(|it| it.link)));
        }
        commands.extend(state.throttling.map(|it| cdp::SetCpuThrottlingRate { rate: it.slowdown }.into()));
        commands.extend(state.bypasses_service_workers.then(|| cdp::SetBypassServiceWorker { bypass: true }.into()));
        commands
    }

    /// Brings the tab in line with its group's interceptor and offline setting.
    pub async fn apply(&self) {
        let _ = self.tab.broadcast(&self.commands()).await;
    }

    /// True while every request is answered with an empty page, so that storage can be restored.
    pub fn is_seeding(&self) -> bool {
        self.state.lock().is_seeding
    }

    pub async fn set_seeding(&self, is_seeding: bool) {
        self.state.lock().is_seeding = is_seeding;
        self.tab.session().post(cdp::SetBypassServiceWorker { bypass: is_seeding });
        self.apply().await;
    }

    /// Makes the tab's requests bypass service workers, or use them again.
    pub fn bypass_service_workers(&self, bypass: bool) {
        if std::mem::replace(&mut self.state.lock().bypasses_service_workers, bypass) != bypass {
            self.post(cdp::SetBypassServiceWorker { bypass }.into());
        }
    }

    pub async fn throttle(&self, throttling: Throttling) -> Result<()> {
        self.state.lock().throttling = Some(throttling);
        self.tab.broadcast(&self.commands()).await
    }

    pub fn unthrottle(&self) {
        if self.state.lock().throttling.take().is_some() {
            self.post(cdp::SetCpuThrottlingRate { rate: 1.0 }.into());
            self.post(network_conditions(self.tab.context().is_offline(), None));
        }
    }

    fn post(&self, command: AnyCommand) {
        self.tab.post_to_child_frames(&command);
        self.tab.session().post(command);
    }
}

//! The interception, offline mode and throttling that are in force in one tab.

use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::{Result, Tab, context::intercept, tab::Command};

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

impl Throttling {
    /// Adds the link to the parameters of `Network.emulateNetworkConditions`.
    fn slow(&self, conditions: &mut Value) {
        if let Some(link) = self.link {
            conditions["latency"] = link.latency_ms.into();
            conditions["downloadThroughput"] = link.down_bytes_per_second.into();
            conditions["uploadThroughput"] = link.up_bytes_per_second.into();
        }
    }

    fn processor_command(&self) -> Command {
        ("Emulation.setCPUThrottlingRate", json!({ "rate": self.slowdown }))
    }
}

pub(crate) fn network_conditions(offline: bool) -> Command {
    let conditions = json!({ "offline": offline, "latency": 0, "downloadThroughput": -1, "uploadThroughput": -1 });
    ("Network.emulateNetworkConditions", conditions)
}

fn service_worker_bypass(bypass: bool) -> Command {
    ("Network.setBypassServiceWorker", json!({ "bypass": bypass }))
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
    pub fn commands(&self) -> Vec<Command> {
        let context = self.tab.context();
        let mut state = self.state.lock();
        let mut commands = vec![intercept::command(context, state.is_seeding)];
        // A page that was never offline or throttled needs no network conditions.
        state.was_offline |= context.is_offline();
        if state.was_offline || state.throttling.is_some() {
            let (method, mut conditions) = network_conditions(context.is_offline());
            state.throttling.iter().for_each(|throttling| throttling.slow(&mut conditions));
            commands.push((method, conditions));
        }
        commands.extend(state.throttling.map(|throttling| throttling.processor_command()));
        commands.extend(state.bypasses_service_workers.then(|| service_worker_bypass(true)));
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
        let (method, params) = service_worker_bypass(is_seeding);
        self.tab.session().post(method, params);
        self.apply().await;
    }

    /// Makes the tab's requests bypass service workers, or use them again.
    pub fn bypass_service_workers(&self, bypass: bool) {
        if std::mem::replace(&mut self.state.lock().bypasses_service_workers, bypass) != bypass {
            self.post(service_worker_bypass(bypass));
        }
    }

    pub async fn throttle(&self, throttling: Throttling) -> Result<()> {
        self.state.lock().throttling = Some(throttling);
        self.tab.broadcast(&self.commands()).await
    }

    pub fn unthrottle(&self) {
        if self.state.lock().throttling.take().is_some() {
            self.post(Throttling { slowdown: 1.0, link: None }.processor_command());
            self.post(network_conditions(self.tab.context().is_offline()));
        }
    }

    fn post(&self, (method, params): Command) {
        self.tab.post_to_child_frames(method, &params);
        self.tab.session().post(method, params);
    }
}

//! Finds a session its host, here or on another machine, and its place in that browser.

use std::sync::Arc;

use browser_driver::{Confinement, Error as DriverError, Holder, PageGroup};
use forge_primitives::ProfileMode;
use parking_lot::Mutex;

use super::{
    Native,
    contexts::{Context, Contexts},
};
use crate::{
    Error,
    config::Config,
    desks::DeskLocation,
    engine::Start,
    error::Result,
    fence::Guard,
    handoff::Links,
    hosts::{Host, Hosts, Lease, Source, context_options},
    node::RunnerSlot,
    store::{Kind, Record},
};

pub(in crate::engine) async fn start(hosts: &Hosts, links: &Arc<Links>, request: Start<'_>) -> Result<Native> {
    let Start { record, caller, config, .. } = request;
    let mut options = context_options(config, &caller.settings).await?;
    options.has_secrets |= !caller.stored_secrets().is_empty();
    let last_caller = Arc::new(Mutex::new(caller.clone()));
    let mut gate = None;
    if config.policies.confinement() != Confinement::None {
        let guard = Guard {
            policies: config.policies.clone(),
            session_id: record.id.clone(),
            caller: last_caller.clone(),
            links: links.clone(),
            notes: request.retained.notes.clone(),
            oversight: request.retained.oversight.clone(),
            requests: request.retained.requests.clone(),
            trail: request.retained.trail.clone(),
        };
        gate = Some(guard.open_gate(config, &caller.settings).await?);
        options.proxy = None;
    }
    let (lease, host) = find_host(hosts, &request).await?;
    let group = if host.profile.is_some() || record.attached.is_some() {
        PageGroup::on_profile(&host.browser, options, gate).await?
    } else {
        // Named sessions come in bursts, which one spare would do little for. A person would see a spare window.
        let suits_spare = record.kind == Kind::Default && !host.is_attached() && !options.has_windows && gate.is_none();
        match suits_spare.then(|| host.spare.take(&options)).flatten() {
            Some(spare) => spare,
            None => PageGroup::isolated(&host.browser, options, gate).await?,
        }
    };
    group.set_holder(holder_of(record, caller.config()));
    let native = Native {
        host,
        config: config.clone(),
        downloads: Arc::default(),
        kind: record.kind,
        retained: request.retained.clone(),
        contexts: Contexts::new(Context { name: None, runner: RunnerSlot::new(hosts.scratch.clone(), &group), group }),
        tabs: Mutex::default(),
        caller: last_caller,
        lease: Mutex::new(Some(lease)),
        first_frame: Default::default(),
        owes_blank_tab: Default::default(),
        last_tabs: Mutex::default(),
        is_reviving: Default::default(),
        collected_after: Mutex::default(),
    };
    native.observe(native.own_group());
    Ok(native)
}

async fn find_host(hosts: &Hosts, request: &Start<'_>) -> Result<(Lease, Arc<Host>)> {
    let Start { record, caller, config, .. } = *request;
    let local = |profile| Source::local(config, &caller.settings, profile, &hosts.scratch);
    let source = match (&caller.settings.remote, &config.relay) {
        (Some(remote), _) if request.place == DeskLocation::Remote => {
            caller.progress.report("Waiting for a remote browser");
            Source::remote(config, remote, &caller.settings)
        }
        (_, Some(choice)) => hosts.relay.reach(choice, config, caller).await?,
        _ => local(record.profile.as_deref())?,
    };
    match join(hosts, &source, request).await {
        Err(locked @ Error::Browser(DriverError::ProfileLocked { .. }))
            if record.profile_mode == ProfileMode::FallbackIsolated =>
        {
            request.retained.notes.add(format!("This session goes on isolated, without its profile's login. {locked}"));
            join(hosts, &local(None)?, request).await
        }
        joined => joined,
    }
}

async fn join(hosts: &Hosts, source: &Source, request: &Start<'_>) -> Result<(Lease, Arc<Host>)> {
    let mut notes = Vec::new();
    let joined = hosts.join(source, request.member.clone(), &mut notes).await?;
    notes.into_iter().for_each(|note| request.retained.notes.add(note));
    Ok(joined)
}

/// How a session's tabs show in a person's browser.
fn holder_of(record: &Record, config: &Config) -> Holder {
    Holder {
        id: record.id.clone(),
        title: config.session_name.clone().unwrap_or_else(|| record.name.clone()),
        color: serde_json::json!(config.session_color).as_str().map(str::to_owned),
        ungrouped: config.tab_group == Some(false),
        background: config.background,
    }
}

//! `status` and `stop`. Neither starts a daemon.

use anyhow::Result;
use browser_fleet::FleetStatus;
use serde_json::json;

use super::say;
use crate::{
    daemon::{
        ensure_saved,
        link::{self, ask},
        wire::Greeting,
    },
    home::Home,
};

const NO_DAEMON: &str = "No daemon is running.";

pub async fn show(home: &Home, as_json: bool) -> Result<()> {
    let status = ask(home, &Greeting::Status).await?;
    if as_json {
        say(format_args!(
            "{:#}",
            status.unwrap_or_else(
                || json!({ "running": false, "pid": null, "hosts": [], "relays": [], "sessions": [], "handOffs": [] })
            )
        ));
        return Ok(());
    }
    let Some(status) = status else {
        say(NO_DAEMON);
        return Ok(());
    };
    say(format_args!(
        "Daemon: pid {}, version {}, {} clients, {}, in {}",
        status["pid"],
        status["version"].as_str().unwrap_or_default(),
        status["clients"],
        mebibytes(status["memoryBytes"].as_u64()),
        home.folder().display()
    ));
    let FleetStatus { hosts, relays, sessions, hand_offs, .. } = serde_json::from_value(status)?;
    say(format_args!("Hosts: {}", hosts.len()));
    for host in hosts {
        let profile = host.profile.map_or(host.browser, |profile| profile.display().to_string());
        let mode = if host.headless { "headless" } else { "headed" };
        let process = match host.pid {
            Some(pid) => format!("pid {pid}  {mode}  {}", mebibytes(host.memory_bytes)),
            None => if host.remote { "remote" } else { "attached" }.to_owned(),
        };
        say(format_args!("  {process}  {} sessions  {} queued  {profile}", host.sessions.len(), host.queued_calls));
        if !host.extensions.is_empty() {
            say(format_args!("    extensions: {}", host.extensions.join(", ")));
        }
    }
    if !relays.is_empty() {
        say(format_args!("Relays connected: {}", relays.join(", ")));
    }
    say(format_args!("Sessions: {}", sessions.len()));
    for session in sessions {
        say(format_args!(
            "  {:24} {:14} {} tabs  {} queued  {:>9}  {}",
            session.name,
            session.status.to_string(),
            session.tabs,
            session.queued_calls,
            mebibytes(session.memory_bytes),
            session.project
        ));
    }
    if !hand_offs.is_empty() {
        say(format_args!("Hand-offs waiting: {}. See `forge-mcp handoff list`.", hand_offs.len()));
    }
    Ok(())
}

fn mebibytes(bytes: Option<u64>) -> String {
    bytes.map_or("- MiB".to_owned(), |bytes| format!("{:.1} MiB", bytes as f64 / 1048576.0))
}

pub async fn stop(home: &Home) -> Result<()> {
    let unsaved = link::stop(home).await?;
    say(if unsaved.is_some() { "The daemon has stopped." } else { NO_DAEMON });
    ensure_saved(&unsaved.unwrap_or_default())
}

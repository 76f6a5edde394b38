//! `dashboard`: prints the link of each running fleet's dashboard, and opens it.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::Value;

use super::say;
use crate::{
    daemon::{self, Detach, link::ask, wire::Greeting},
    home::Home,
};

const START_LIMIT: Duration = Duration::from_secs(30);
const START_INTERVAL: Duration = Duration::from_millis(300);

pub async fn run(home: &Home, open: bool) -> Result<()> {
    let started = Instant::now();
    let mut links = running(home).await?;
    while links.is_empty() {
        ensure!(started.elapsed() < START_LIMIT, "the daemon did not start; see {}", home.join("daemon.log").display());
        // Each time, since a daemon gives up if one that is ending still holds the lock.
        daemon::spawn(home, Detach::Parent)?.wait()?;
        tokio::time::sleep(START_INTERVAL).await;
        links = running(home).await?;
    }
    for link in &links {
        say(link);
        if open {
            show(link);
        }
    }
    Ok(())
}

/// The daemon's link, then those of standalone servers.
async fn running(home: &Home) -> Result<Vec<String>> {
    let mut links = Vec::new();
    for home in home.with_standalones() {
        if let Some(Value::String(link)) = ask(&home, &Greeting::Dashboard).await? {
            links.push(link);
        }
    }
    Ok(links)
}

/// Hands the link to the person's browser, where there is a desktop.
fn show(link: &str) {
    let Some(mut command) = forge_system::SYSTEM.opening(link, &forge_system::own_environment()) else { return };
    if let Err(error) = command.spawn() {
        eprintln!("forge-mcp: cannot run {} ({error}), so open the link yourself", command.get_program().display());
    }
}
